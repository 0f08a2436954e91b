#include "engine/sweep.h"

#include "engine/views.h"

/* Below this many cells a block, gathering is faster than a kernel for each. */
enum { LEAST_BLOCK_CELLS = 4096 };

typedef struct pass {
    const lin_sweep *sweep;
    lin_task *task;
    const lin_value *inputs[LIN_SWEEP_INPUTS];
    bool in_ranges;
    lin_value *held[2 * LIN_SWEEP_OUTPUTS]; /* pinned: the results, then their parts */
    lin_tile tiles[2 * LIN_SWEEP_OUTPUTS];
} pass;

static bool has_large_row_blocks(const lin_sweep *sweep)
{
    size_t cuts = 0;
    double cells = 0;
    for (int i = 0; i < sweep->input_count; i++) {
        if (!sweep->inputs[i].split) continue;
        const lin_node *node = sweep->inputs[i].node;
        if (node->value->count == 0) return false;
        if (lin_is_row_blocked(node->value)) cuts += node->value->count - 1;
        cells = LIN_MAX(cells, lin_shape_cells(node->shape));
    }
    return cuts > 0 && cells / (double)(cuts + 1) >= LEAST_BLOCK_CELLS;
}

static const lin_block *block_at(const lin_value *matrix, int64_t row)
{
    const lin_block *block = matrix->blocks;
    while (block->row + block->rows <= row)
        block++;
    return block;
}

static int64_t range_end(const pass *job, int64_t first)
{
    int64_t end = job->sweep->rows;
    for (int i = 0; job->in_ranges && i < job->sweep->input_count; i++) {
        if (!job->sweep->inputs[i].split) continue;
        const lin_block *block = block_at(job->inputs[i], first);
        end = LIN_MIN(end, block->row + block->rows);
    }
    return end;
}

static lin_status borrow(pass *job, int input, int64_t first, int64_t end, lin_loan *out,
                         lin_error *err)
{
    const lin_value *value = job->inputs[input];
    if (value->count == 0) return lin_value_pin(value, LIN_HOST, LIN_READ, &out->tile, err);
    if (!job->sweep->inputs[input].split)
        return lin_task_borrow(job->task, value->blocks, out, err);
    lin_block part = *block_at(value, first);
    part.offset += (first - part.row) * part.stride;
    part.rows = end - first;
    return lin_task_borrow(job->task, &part, out, err);
}

static lin_status run_range(pass *job, int64_t first, int64_t end, lin_error *err)
{
    const lin_sweep *sweep = job->sweep;
    lin_loan loans[LIN_SWEEP_INPUTS];
    lin_tile inputs[LIN_SWEEP_INPUTS], outputs[LIN_SWEEP_OUTPUTS];
    lin_status status = LIN_OK;
    for (int i = 0; i < sweep->input_count; i++) {
        loans[i] = (lin_loan){0};
        if (status == LIN_OK) status = borrow(job, i, first, end, &loans[i], err);
        inputs[i] = loans[i].tile;
    }
    for (int i = 0; i < sweep->output_count; i++) {
        lin_tile whole = job->tiles[i];
        outputs[i] = sweep->outputs[i].split == LIN_SPLIT_MAP_ROWS
                         ? lin_tile_part(whole, first, 0, end - first, whole.cols)
                         : job->tiles[first > 0 ? LIN_SWEEP_OUTPUTS + i : i];
    }
    if (status == LIN_OK) status = sweep->run(sweep->user, job->task, first, inputs, outputs, err);
    for (int i = 0; i < sweep->input_count; i++)
        lin_loan_release(&loans[i]);
    for (int i = 0; status == LIN_OK && first > 0 && i < sweep->output_count; i++) {
        if (sweep->outputs[i].split == LIN_SPLIT_MAP_ROWS) continue;
        lin_call fold = {.variant = sweep->outputs[i].fold,
                         .input_count = 2,
                         .inputs = {job->tiles[i], outputs[i]},
                         .output = job->tiles[i]};
        status = lin_task_call(job->task, "cellwise", &fold, err);
    }
    return status;
}

static lin_status hold(pass *job, int slot, lin_sweep_output output, lin_error *err)
{
    const lin_task *task = job->task;
    /* In ranges, a late failure would leave the input half overwritten. */
    lin_value *value = output.spare && !job->in_ranges ? lin_value_retain(output.spare) : NULL;
    lin_access access = value ? LIN_UPDATE : LIN_WRITE;
    if (!value)
        LIN_TRY(lin_matrix_new(task->engine->memory, output.rows, output.cols, task->where, &value,
                               err));
    lin_status status = lin_value_pin(value, task->side, access, &job->tiles[slot], err);
    if (status == LIN_OK)
        job->held[slot] = value;
    else
        lin_value_release(value);
    return status;
}

static lin_status run_pass(lin_run *run, pass *job, lin_error *err)
{
    const lin_sweep *sweep = job->sweep;
    for (int i = 0; i < sweep->input_count; i++) {
        lin_node *node = sweep->inputs[i].node;
        lin_value *value = node->value;
        if (!job->in_ranges || !sweep->inputs[i].split || !lin_is_row_blocked(value))
            LIN_TRY(lin_node_whole(run, node, job->task->side, &value, err));
        job->inputs[i] = value;
    }
    for (int i = 0; i < sweep->output_count; i++) {
        LIN_TRY(hold(job, i, sweep->outputs[i], err));
        if (job->in_ranges && sweep->outputs[i].split == LIN_SPLIT_FOLD_ROWS)
            LIN_TRY(hold(job, LIN_SWEEP_OUTPUTS + i, sweep->outputs[i], err));
    }
    int64_t first = 0;
    do {
        int64_t end = range_end(job, first);
        LIN_TRY(run_range(job, first, end, err));
        first = end;
    } while (first < sweep->rows);
    return LIN_OK;
}

lin_status lin_sweep_rows(lin_run *run, lin_task *task, const lin_sweep *sweep, lin_value **results,
                          lin_error *err)
{
    pass job = {.sweep = sweep, .task = task, .in_ranges = has_large_row_blocks(sweep)};
    lin_status status = run_pass(run, &job, err);
    for (int i = 0; i < sweep->output_count; i++) {
        results[i] = status == LIN_OK ? lin_value_retain(job.held[i]) : NULL;
        if (!results[i] || results[i] != sweep->outputs[i].spare) continue;
        results[i]->blocks[0].nonzeros = LIN_UNKNOWN;
        lin_task_note_in_place(task);
    }
    for (size_t i = 0; i < LIN_COUNT(job.held); i++) {
        if (job.held[i]) lin_value_unpin(job.held[i], task->side);
        lin_value_release(job.held[i]);
    }
    return status;
}
