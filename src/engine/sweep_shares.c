/* sweep_shares.c: runs a sweep's ranges. The shards take turns, so that their queues run side by
 * side. Each folds its own parts in the order of their rows, and the shards' totals are then folded
 * in the order of the shards. */
#include "engine/sweep_plan.h"

#include "memory/scan.h"

#include <stdlib.h>

/* One shard's ranges, and what it holds for all of them. */
typedef struct share {
    const lin_sweep_plan *plan;
    lin_task *task;
    LIN_VECTOR(const lin_range *) ranges;
    lin_scan *scan;   /* NULL if no piece is scanned */
    void **addresses; /* of the current range's pieces */
    lin_loan wholes[LIN_SWEEP_INPUTS];
    lin_value *totals[LIN_SWEEP_OUTPUTS];
} share;

static lin_status fold_into(lin_task *task, const lin_value *total, int fold, bool is_first,
                            lin_tile part, lin_error *err)
{
    lin_loan held = {0};
    LIN_TRY(lin_task_hold(task, total->blocks, is_first ? LIN_WRITE : LIN_UPDATE, &held, err));
    lin_call call = {
        .variant = fold, .input_count = 2, .inputs = {held.tile, part}, .output = held.tile};
    lin_status status = is_first ? lin_task_copy(task, part, held.tile, err)
                                 : lin_task_call(task, "cellwise", &call, err);
    lin_loan_release(&held);
    return status;
}

/* ---- Opening and closing ------------------------------------------------------------------- */

/* Returns whether any of the range's pieces is scanned. */
static bool list_spans(const lin_sweep_plan *plan, const lin_range *range, lin_scan_span *spans)
{
    bool any = false;
    for (size_t i = 0; i < range->piece_count; i++) {
        const lin_piece *piece = &plan->pieces.items[range->first_piece + i];
        if (!piece->scanned) continue;
        const lin_block *block = &piece->block;
        spans[i] = (lin_scan_span){
            block->buffer, piece->widened ? 0 : (size_t)block->offset * sizeof(double),
            piece->widened ? lin_buffer_bytes(block->buffer) : lin_block_reach(block),
            piece->operand < plan->sweep->input_count ? LIN_READ : LIN_WRITE};
        any = true;
    }
    return any;
}

static lin_status open_scan(share *own, bool repeated, lin_error *err)
{
    const lin_sweep_plan *plan = own->plan;
    lin_scan_plan scan = {.side = own->task->side,
                          .steps = own->ranges.count,
                          .width = 1,
                          .reserve = (size_t)(plan->unscanned_bytes + plan->work_bytes),
                          .repeated = repeated,
                          .where = own->task->where};
    for (size_t r = 0; r < scan.steps; r++)
        scan.width = LIN_MAX(scan.width, own->ranges.items[r]->piece_count);
    own->addresses = calloc(scan.width, sizeof *own->addresses);
    lin_scan_span *spans =
        own->addresses ? calloc(scan.steps * scan.width + 1, sizeof *spans) : NULL;
    if (!spans) return lin_fail_memory(err);

    bool any = false;
    for (size_t r = 0; r < scan.steps; r++)
        any |= list_spans(plan, own->ranges.items[r], &spans[r * scan.width]);
    scan.spans = spans;
    lin_status status =
        any ? lin_scan_open(own->task->engine->memory, &scan, &own->scan, err) : LIN_OK;
    free(spans);
    return status;
}

static lin_status open_share(share *own, int shard, bool repeated, lin_error *err)
{
    const lin_sweep_plan *plan = own->plan;
    const lin_sweep *sweep = plan->sweep;
    for (size_t r = 0; r < plan->ranges.count; r++)
        if (plan->ranges.items[r].shard == shard)
            LIN_TRY(LIN_PUSH(&own->ranges, &plan->ranges.items[r], err));
    if (own->ranges.count == 0) return LIN_OK;

    for (int i = 0; i < sweep->input_count; i++)
        if (!sweep->inputs[i].split)
            LIN_TRY(lin_task_borrow_whole(own->task, plan->inputs[i], &own->wholes[i], err));
    for (int i = 0; i < sweep->output_count; i++)
        if (!plan->mapped[i])
            LIN_TRY(lin_matrix_new(own->task->engine->memory, sweep->outputs[i].rows,
                                   sweep->outputs[i].cols, own->task->where, &own->totals[i], err));
    return open_scan(own, repeated, err);
}

static void close_share(share *own)
{
    lin_scan_close(own->scan);
    for (size_t i = 0; i < LIN_COUNT(own->wholes); i++)
        lin_loan_release(&own->wholes[i]);
    for (size_t i = 0; i < LIN_COUNT(own->totals); i++)
        lin_value_release(own->totals[i]);
    free(own->ranges.items);
    free(own->addresses);
}

/* ---- One range ----------------------------------------------------------------------------- */

static lin_status take_piece(share *own, const lin_range *range, size_t index, lin_loan *out,
                             lin_error *err)
{
    const lin_piece *piece = &own->plan->pieces.items[range->first_piece + index];
    const lin_block *block = &piece->block;
    if (piece->scanned) {
        double *cells = (double *)own->addresses[index] + (piece->widened ? block->offset : 0);
        out->tile = (lin_tile){cells, block->rows, block->cols,
                               block->rows == 1 ? block->cols : block->stride, 0};
        return LIN_OK;
    }
    if (piece->operand < own->plan->sweep->input_count)
        return lin_task_borrow(own->task, block, out, err);
    return lin_task_hold(own->task, block, block->offset == 0 ? LIN_WRITE : LIN_UPDATE, out, err);
}

/* An input that has several pieces in the range is gathered. */
static lin_status place_piece(share *own, const lin_range *range, size_t index, lin_loan *loans,
                              lin_error *err)
{
    const lin_piece *piece = &own->plan->pieces.items[range->first_piece + index];
    const lin_block *block = &piece->block;
    lin_loan *operand = &loans[piece->operand];
    lin_tile shape = operand->tile;
    if (block->rows == shape.rows && block->cols == shape.cols)
        return take_piece(own, range, index, operand, err);

    if (!operand->buffer)
        LIN_TRY(lin_task_scratch(own->task, shape.rows, shape.cols, operand, err));
    lin_loan part = {0};
    LIN_TRY(take_piece(own, range, index, &part, err));
    lin_status status = lin_task_copy(
        own->task, part.tile,
        lin_tile_part(operand->tile, block->row, block->col, block->rows, block->cols), err);
    lin_loan_release(&part);
    return status;
}

static lin_status take_operands(share *own, size_t step, lin_loan *loans, lin_error *err)
{
    const lin_sweep *sweep = own->plan->sweep;
    const lin_range *range = own->ranges.items[step];
    int64_t rows = range->end - range->first;
    if (own->scan) LIN_TRY(lin_scan_step(own->scan, step, own->addresses, err));
    for (int i = 0; i < sweep->input_count; i++) {
        int64_t cols = own->plan->inputs[i]->cols;
        loans[i].tile =
            sweep->inputs[i].split ? (lin_tile){NULL, rows, cols, cols, 0} : own->wholes[i].tile;
    }
    for (int i = 0; i < sweep->output_count; i++) {
        const lin_sweep_output *output = &sweep->outputs[i];
        lin_loan *loan = &loans[sweep->input_count + i];
        if (own->totals[i])
            LIN_TRY(lin_task_scratch(own->task, output->rows, output->cols, loan, err));
        else
            loan->tile = (lin_tile){NULL, rows, output->cols, output->cols, 0};
    }
    for (size_t i = 0; i < range->piece_count; i++)
        LIN_TRY(place_piece(own, range, i, loans, err));
    return LIN_OK;
}

static lin_status run_range(share *own, size_t step, lin_error *err)
{
    const lin_sweep *sweep = own->plan->sweep;
    lin_loan loans[LIN_SWEEP_OPERANDS] = {0};
    lin_tile tiles[LIN_SWEEP_OPERANDS], *outputs = tiles + sweep->input_count;
    lin_status status = take_operands(own, step, loans, err);
    for (size_t i = 0; i < LIN_COUNT(loans); i++)
        tiles[i] = loans[i].tile;
    if (status == LIN_OK)
        status =
            sweep->run(sweep->user, own->task, own->ranges.items[step]->first, tiles, outputs, err);
    for (int i = 0; i < sweep->output_count && status == LIN_OK; i++)
        if (own->totals[i])
            status = fold_into(own->task, own->totals[i], sweep->outputs[i].fold, step == 0,
                               outputs[i], err);
    for (size_t i = 0; i < LIN_COUNT(loans); i++)
        lin_loan_release(&loans[i]);
    return status;
}

/* ---- All of them --------------------------------------------------------------------------- */

static lin_status join_totals(lin_sweep_plan *plan, share *shares, int output, lin_value **out,
                              lin_error *err)
{
    const lin_sweep_output *wanted = &plan->sweep->outputs[output];
    lin_task *task = &plan->tasks[0];
    bool is_first = !shares[0].totals[output];
    if (is_first)
        LIN_TRY(lin_matrix_new(task->engine->memory, wanted->rows, wanted->cols, task->where, out,
                               err));
    else
        *out = lin_value_retain(shares[0].totals[output]);
    for (int s = 1; s < plan->shard_count; s++) {
        if (!shares[s].totals[output]) continue;
        lin_loan part = {0};
        LIN_TRY(lin_task_borrow_whole(task, shares[s].totals[output], &part, err));
        lin_status status = fold_into(task, *out, wanted->fold, is_first, part.tile, err);
        lin_loan_release(&part);
        if (status != LIN_OK) return status;
        is_first = false;
    }
    return LIN_OK;
}

static lin_status run_shares(lin_run *run, lin_sweep_plan *plan, share *shares, lin_value **results,
                             lin_error *err)
{
    size_t steps = 0;
    for (int s = 0; s < plan->shard_count; s++) {
        LIN_TRY(open_share(&shares[s], s, run->trips_left > 0 || !plan->streams, err));
        steps = LIN_MAX(steps, shares[s].ranges.count);
    }
    for (size_t step = 0; step < steps; step++) {
        LIN_TRY(lin_run_check_cancel(run, err));
        for (int s = 0; s < plan->shard_count; s++)
            if (step < shares[s].ranges.count) LIN_TRY(run_range(&shares[s], step, err));
    }
    for (int s = 0; s < plan->shard_count; s++)
        if (shares[s].scan) LIN_TRY(lin_scan_flush(shares[s].scan, err));
    for (int i = 0; i < plan->sweep->output_count; i++) {
        if (plan->mapped[i])
            results[i] = lin_value_retain(plan->mapped[i]);
        else
            LIN_TRY(join_totals(plan, shares, i, &results[i], err));
    }
    return LIN_OK;
}

lin_status lin_sweep_run_ranges(lin_run *run, lin_sweep_plan *plan, lin_value **results,
                                lin_error *err)
{
    share *shares = calloc((size_t)plan->shard_count, sizeof *shares);
    if (!shares) return lin_fail_memory(err);
    for (int s = 0; s < plan->shard_count; s++)
        shares[s] = (share){.plan = plan, .task = &plan->tasks[s]};
    lin_status status = run_shares(run, plan, shares, results, err);
    for (int s = 0; s < plan->shard_count; s++)
        close_share(&shares[s]);
    free(shares);
    return status;
}
