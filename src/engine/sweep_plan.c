/* sweep_plan.c: where a sweep's rows are cut, and how each operand reaches the side. */
#include "engine/sweep_plan.h"

#include "engine/views.h"

#include <stdlib.h>

enum {
    SMALL_SHARE = 16,    /* an operand under this share of the budget stays whole */
    BLOCKS_IN_RANGE = 4, /* the room that all operands of a range may take */
    SLIVER_SHARE = 8     /* a range under this share of the usual one is too short for a block */
};

static int operand_count(const lin_sweep_plan *plan)
{
    return plan->sweep->input_count + plan->sweep->output_count;
}

/* ---- Weighing ------------------------------------------------------------------------------ */

/* A few columns of wide rows go to a device without the gaps between them. */
static bool is_compacted(const lin_value *matrix, lin_side side)
{
    return side == LIN_DEVICE && 2 * lin_value_bytes(matrix) < lin_matrix_reach(matrix);
}

static void weigh_inputs(lin_sweep_plan *plan, lin_side side)
{
    double heaviest = 0;
    for (int i = 0; i < plan->sweep->input_count; i++) {
        const lin_value *matrix = plan->inputs[i];
        double bytes = (double)(matrix->rows * matrix->cols) * sizeof(double);
        plan->weights[i] = 0;
        if (!plan->sweep->inputs[i].split) {
            plan->fixed_bytes += bytes;
            continue;
        }
        plan->weights[i] = is_compacted(matrix, side) ? bytes : (double)lin_matrix_reach(matrix);
        if (plan->blocking.shards == 1 || bytes <= heaviest) continue;
        heaviest = bytes;
        plan->leader = matrix;
    }
}

static void weigh_outputs(lin_sweep_plan *plan)
{
    const lin_sweep *sweep = plan->sweep;
    for (int i = 0; i < sweep->output_count; i++) {
        const lin_sweep_output *output = &sweep->outputs[i];
        double bytes = (double)(output->rows * output->cols) * sizeof(double);
        bool mapped = output->split == LIN_SPLIT_MAP_ROWS && !output->whole;
        plan->weights[sweep->input_count + i] = mapped ? bytes : 0;
        plan->fixed_bytes += mapped ? 0 : bytes;
    }
}

static bool is_all_on_first_shard(const lin_value *matrix)
{
    return !lin_spans_shards(matrix) && matrix->blocks[0].shard == 0;
}

void lin_sweep_weigh(lin_sweep_plan *plan, const lin_task *task, const lin_sweep *sweep,
                     lin_value *const *inputs)
{
    plan->sweep = sweep;
    plan->inputs = inputs;
    plan->blocking = lin_engine_blocking(task->engine);
    if (task->side == LIN_HOST) plan->blocking.shards = 1;
    plan->fixed_bytes = 0;
    plan->leader = NULL;
    weigh_inputs(plan, task->side);
    weigh_outputs(plan);

    double total = 0, heaviest = 0;
    for (int i = 0; i < operand_count(plan); i++) {
        total += plan->weights[i];
        heaviest = LIN_MAX(heaviest, plan->weights[i]);
    }
    bool spread = plan->leader && lin_spans_shards(plan->leader);
    plan->shard_count = spread ? plan->blocking.shards : lin_shards_for(plan->blocking, heaviest);
    if (plan->leader && (plan->shard_count == 1 || is_all_on_first_shard(plan->leader)))
        plan->leader = NULL;

    double budget = (double)lin_engine_budget(task->engine, task->side);
    plan->streams =
        lin_is_large(plan->blocking, heaviest) ||
        (total > LIN_LEAST_BLOCK_BYTES && total / plan->shard_count + plan->fixed_bytes > budget);
}

static bool is_small(const lin_sweep_plan *plan, int operand)
{
    return !plan->streams || plan->weights[operand] * SMALL_SHARE <= (double)plan->blocking.budget;
}

/* ---- Ranges -------------------------------------------------------------------------------- */

static int64_t usual_rows(const lin_sweep_plan *plan)
{
    if (!plan->streams) return plan->sweep->rows;
    double total = 0, heaviest = 0;
    for (int i = 0; i < operand_count(plan); i++) {
        total += plan->weights[i];
        heaviest = LIN_MAX(heaviest, plan->weights[i]);
    }
    double bytes = LIN_MAX(heaviest, total / BLOCKS_IN_RANGE);
    return lin_block_rows(plan->blocking, bytes / (double)plan->sweep->rows);
}

/* Ranges become the blocks of a result, so slivers would pile up as slices shift its rows. */
static int64_t least_rows(const lin_sweep_plan *plan, int64_t usual)
{
    for (int i = plan->sweep->input_count; i < operand_count(plan); i++)
        if (!is_small(plan, i)) return LIN_MAX(usual / SLIVER_SHARE, 1);
    return 1;
}

static int64_t first_block_end_from(const lin_sweep_plan *plan, int64_t row)
{
    int64_t end = plan->sweep->rows;
    for (int i = 0; i < plan->sweep->input_count; i++) {
        const lin_value *matrix = plan->inputs[i];
        for (size_t b = 0; plan->sweep->inputs[i].split && b < matrix->count; b++) {
            int64_t block_end = matrix->blocks[b].row + matrix->blocks[b].rows;
            if (block_end >= row) end = LIN_MIN(end, block_end);
        }
    }
    return end;
}

/* Moves range->end up to where that shard's rows end. */
static int shard_of(const lin_sweep_plan *plan, lin_range *range)
{
    if (!plan->leader) {
        int64_t end = 0;
        int shard = lin_shard_of_row(range->first, plan->sweep->rows, plan->shard_count, &end);
        range->end = LIN_MIN(range->end, end);
        return shard;
    }
    const lin_block *block = plan->leader->blocks;
    while (block->row >= range->end || block->row + block->rows < range->end)
        block++;
    return block->shard % plan->shard_count;
}

static lin_status cut_ranges(lin_sweep_plan *plan, lin_error *err)
{
    int64_t usual = usual_rows(plan), least = least_rows(plan, usual);
    for (lin_range range = {0}; range.end < plan->sweep->rows;) {
        range.first = range.end;
        range.end = first_block_end_from(plan, range.first + least);
        if (range.end - range.first >= usual + least) range.end = range.first + usual;
        range.shard = shard_of(plan, &range);
        LIN_TRY(LIN_PUSH(&plan->ranges, range, err));
    }
    return LIN_OK;
}

/* ---- Mapped results ------------------------------------------------------------------------ */

static lin_status add_block_for_each_range(lin_sweep_plan *plan, lin_value *result, lin_error *err)
{
    for (size_t r = 0; r < plan->ranges.count; r++) {
        lin_range range = plan->ranges.items[r];
        const lin_task *task = &plan->tasks[range.shard];
        LIN_TRY(lin_matrix_add_rows(result, task->engine->memory, range.first,
                                    range.end - range.first, range.shard, task->where, err));
    }
    return LIN_OK;
}

static lin_status add_block_for_each_share(lin_sweep_plan *plan, lin_value *result, lin_error *err)
{
    const lin_range *range = plan->ranges.items, *end = range + plan->ranges.count;
    for (int64_t first = 0; range < end; range++) {
        if (range + 1 < end && range[1].shard == range->shard) continue;
        const lin_task *task = &plan->tasks[range->shard];
        LIN_TRY(lin_matrix_add_rows(result, task->engine->memory, first, range->end - first,
                                    range->shard, task->where, err));
        first = range->end;
    }
    return LIN_OK;
}

static lin_status lay_out_result(lin_sweep_plan *plan, int index, lin_error *err)
{
    const lin_sweep_output *output = &plan->sweep->outputs[index];
    lin_value **result = &plan->mapped[index];
    LIN_TRY(lin_matrix_with_room(output->rows, output->cols, plan->ranges.count, result, err));
    return is_small(plan, plan->sweep->input_count + index)
               ? add_block_for_each_share(plan, *result, err)
               : add_block_for_each_range(plan, *result, err);
}

/* ---- Pieces -------------------------------------------------------------------------------- */

static const lin_value *split_operand(const lin_sweep_plan *plan, int operand)
{
    int inputs = plan->sweep->input_count;
    if (operand >= inputs) return plan->mapped[operand - inputs];
    return plan->sweep->inputs[operand].split ? plan->inputs[operand] : NULL;
}

/* A shard keeps one copy of its own rows, whichever slices of them are asked for. */
static bool is_widened(const lin_sweep_plan *plan, const lin_range *range, const lin_block *block)
{
    return !plan->streams && range->shard > 0 && block->shard == range->shard &&
           !lin_is_large(plan->blocking, (double)lin_buffer_bytes(block->buffer));
}

/* `compacted` has an entry for each operand. */
static lin_status list_pieces(lin_sweep_plan *plan, lin_range *range, const bool *compacted,
                              lin_error *err)
{
    const lin_task *task = &plan->tasks[range->shard];
    int64_t rows = range->end - range->first;
    double scanned = 0, unscanned = plan->fixed_bytes;
    range->first_piece = plan->pieces.count;
    for (int i = 0; i < operand_count(plan); i++) {
        const lin_value *matrix = split_operand(plan, i);
        if (!matrix) continue;
        size_t before = plan->pieces.count;
        lin_piece piece = {.operand = i};
        for (const lin_block *block = matrix->blocks; block < matrix->blocks + matrix->count;
             block++) {
            if (!lin_block_within(block, range->first, 0, rows, matrix->cols, &piece.block))
                continue;
            piece.scanned =
                !compacted[i] && (!is_small(plan, i) || lin_task_is_foreign(task, block->buffer));
            piece.widened = piece.scanned && is_widened(plan, range, block);
            scanned += piece.scanned ? (double)lin_block_reach(&piece.block) : 0;
            LIN_TRY(LIN_PUSH(&plan->pieces, piece, err));
        }
        if (is_small(plan, i)) unscanned += plan->weights[i] / plan->shard_count;
        if (compacted[i] || plan->pieces.count > before + 1)
            unscanned += (double)(rows * matrix->cols) * sizeof(double);
    }
    range->piece_count = plan->pieces.count - range->first_piece;
    plan->unscanned_bytes = LIN_MAX(plan->unscanned_bytes, unscanned);
    return plan->streams ? lin_task_check_room(task, scanned + unscanned, err) : LIN_OK;
}

lin_status lin_sweep_cut(lin_sweep_plan *plan, const lin_task *task, lin_error *err)
{
    const lin_sweep *sweep = plan->sweep;
    memset(plan->tasks, 0, sizeof *plan - offsetof(lin_sweep_plan, tasks));
    for (int s = 0; s < plan->shard_count; s++) {
        lin_engine *engine = task->engine;
        if (s > 0) LIN_TRY(lin_engine_shard(task->engine, s, &engine, err));
        plan->tasks[s] = lin_task_begin(engine, task->side, task->where);
    }
    for (int i = 0; i < sweep->output_count; i++)
        LIN_TRY(lin_matrix_check_room(task->engine->memory, sweep->outputs[i].rows,
                                      sweep->outputs[i].cols, err));
    LIN_TRY(cut_ranges(plan, err));
    plan->work_bytes = lin_block_bytes(plan->blocking);
    for (int i = 0; i < sweep->output_count; i++) {
        const lin_sweep_output *output = &sweep->outputs[i];
        if (output->split == LIN_SPLIT_MAP_ROWS)
            LIN_TRY(lay_out_result(plan, i, err));
        else /* for a range's part of it */
            plan->work_bytes += (double)(output->rows * output->cols) * sizeof(double);
    }

    bool compacted[LIN_SWEEP_OPERANDS] = {0};
    for (int i = 0; i < sweep->input_count; i++)
        compacted[i] = is_compacted(plan->inputs[i], task->side);
    for (size_t r = 0; r < plan->ranges.count; r++)
        LIN_TRY(list_pieces(plan, &plan->ranges.items[r], compacted, err));
    return LIN_OK;
}

void lin_sweep_plan_free(lin_sweep_plan *plan)
{
    for (int i = 0; i < plan->sweep->output_count; i++)
        lin_value_release(plan->mapped[i]);
    free(plan->ranges.items);
    free(plan->pieces.items);
}
