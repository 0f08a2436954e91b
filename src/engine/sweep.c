/* sweep.c: the form in which a sweep takes its inputs, and the sweep of a single range. */
#include "engine/sweep_plan.h"

#include "base/clock.h"
#include "engine/views.h"

/* Below this many cells a block, gathering is faster than a kernel for each. */
enum { LEAST_BLOCK_CELLS = 4096 };

/* ---- One range ----------------------------------------------------------------------------- */

static bool is_one_range(const lin_sweep_plan *plan)
{
    for (int i = 0; i < plan->sweep->input_count; i++)
        if (plan->inputs[i]->count > 1) return false;
    return !plan->streams && plan->shard_count == 1;
}

static lin_status hold_result(const lin_task *task, const lin_sweep_output *output,
                              lin_value **result, lin_loan *loan, lin_error *err)
{
    if (output->spare && !lin_task_is_foreign(task, output->spare->blocks[0].buffer)) {
        *result = lin_value_retain(output->spare);
        (*result)->blocks[0].nonzeros = LIN_UNKNOWN;
        return lin_task_hold(task, (*result)->blocks, LIN_UPDATE, loan, err);
    }
    LIN_TRY(
        lin_matrix_new(task->engine->memory, output->rows, output->cols, task->where, result, err));
    return lin_task_hold(task, (*result)->blocks, LIN_WRITE, loan, err);
}

static lin_status run_at_once(lin_task *task, const lin_sweep *sweep, lin_value *const *inputs,
                              lin_value **results, lin_error *err)
{
    lin_loan loans[LIN_SWEEP_OPERANDS];
    lin_tile tiles[LIN_SWEEP_OPERANDS];
    int first_output = sweep->input_count, count = first_output + sweep->output_count;
    lin_status status = LIN_OK;
    for (int i = count - 1; i >= 0; i--) {
        int output = i - first_output;
        loans[i] = (lin_loan){0};
        if (status == LIN_OK)
            status = output < 0 ? lin_task_borrow_whole(task, inputs[i], &loans[i], err)
                                : hold_result(task, &sweep->outputs[output], &results[output],
                                              &loans[i], err);
        tiles[i] = loans[i].tile;
    }
    if (status == LIN_OK)
        status = sweep->run(sweep->user, task, 0, tiles, tiles + first_output, err);
    for (int i = 0; i < count; i++)
        lin_loan_release(&loans[i]);
    for (int i = 0; status == LIN_OK && i < sweep->output_count; i++)
        if (results[i] == sweep->outputs[i].spare) lin_task_note_in_place(task);
    return status;
}

/* ---- Several ------------------------------------------------------------------------------- */

static void release_results(const lin_sweep *sweep, lin_value **results)
{
    for (int i = 0; i < sweep->output_count; i++) {
        lin_value_release(results[i]);
        results[i] = NULL;
    }
}

/* Only a kernel knows how much work space it takes. If the blocks that stay on a device have left
 * too little, the second try leaves half of it free. */
static lin_status run_with_room(lin_run *run, const lin_task *task, lin_sweep_plan *plan,
                                lin_value **results, lin_error *err)
{
    lin_status status = lin_sweep_run_ranges(run, plan, results, err);
    if (status != LIN_ERR_MEMORY || task->side == LIN_HOST || !plan->streams) return status;
    release_results(plan->sweep, results);
    plan->work_bytes += (double)lin_engine_budget(task->engine, LIN_DEVICE) / 2;
    return lin_sweep_run_ranges(run, plan, results, err);
}

/* No spare input is used here, because a late failure would leave it half overwritten. */
static lin_status run_in_ranges(lin_run *run, lin_task *task, lin_sweep_plan *plan,
                                lin_value **results, lin_error *err)
{
    lin_status status = lin_sweep_cut(plan, task, err);
    if (status == LIN_OK) status = run_with_room(run, task, plan, results, err);
    for (int s = 0; s < plan->shard_count; s++) {
        task->library_seconds += plan->tasks[s].library_seconds;
        task->compile_seconds += plan->tasks[s].compile_seconds;
    }
    lin_sweep_plan_free(plan);
    return status;
}

lin_status lin_sweep_values(lin_run *run, lin_task *task, const lin_sweep *sweep,
                            lin_value *const *inputs, lin_value **results, lin_error *err)
{
    for (int i = 0; i < sweep->output_count; i++)
        results[i] = NULL;
    lin_sweep_plan plan;
    lin_sweep_weigh(&plan, task, sweep, inputs);
    LIN_TRY(lin_task_check_room(task, plan.fixed_bytes, err));
    lin_status status = is_one_range(&plan) ? run_at_once(task, sweep, inputs, results, err)
                                            : run_in_ranges(run, task, &plan, results, err);
    if (status != LIN_OK) release_results(sweep, results);
    return status;
}

/* ---- Inputs -------------------------------------------------------------------------------- */

static bool has_long_row_blocks(const lin_sweep *sweep)
{
    size_t cuts = 0;
    double cells = 0;
    for (int i = 0; i < sweep->input_count; i++) {
        if (!sweep->inputs[i].split) continue;
        const lin_node *node = sweep->inputs[i].node;
        if (node->value->count > 0 && lin_is_row_blocked(node->value))
            cuts += node->value->count - 1;
        cells = LIN_MAX(cells, lin_shape_cells(node->shape));
    }
    return cells / (double)(cuts + 1) >= LEAST_BLOCK_CELLS;
}

static bool stays_in_blocks(const lin_task *task, const lin_sweep *sweep, const lin_node *input)
{
    return lin_is_large(lin_engine_blocking(task->engine), lin_node_bytes(input)) ||
           lin_spans_shards(input->value) ||
           (lin_is_row_blocked(input->value) && has_long_row_blocks(sweep));
}

static lin_status take_input(lin_run *run, lin_task *task, const lin_sweep *sweep,
                             lin_sweep_input input, lin_value **out, lin_error *err)
{
    lin_node *node = input.node;
    *out = node->value;
    if (*out && !node->is_sparse &&
        ((*out)->count <= 1 || (input.split && stays_in_blocks(task, sweep, node))))
        return LIN_OK;
    LIN_TRY(lin_task_check_room(task, lin_node_bytes(node), err));
    double started = lin_clock_seconds();
    LIN_TRY(lin_node_whole(run, node, task->side, out, err));
    task->started += lin_clock_seconds() - started; /* a gather is an operator of its own */
    return LIN_OK;
}

lin_status lin_sweep_rows(lin_run *run, lin_task *task, const lin_sweep *sweep, lin_value **results,
                          lin_error *err)
{
    lin_value *inputs[LIN_SWEEP_INPUTS];
    for (int i = 0; i < sweep->output_count; i++)
        results[i] = NULL;
    for (int i = 0; i < sweep->input_count; i++)
        LIN_TRY(take_input(run, task, sweep, sweep->inputs[i], &inputs[i], err));
    return lin_sweep_values(run, task, sweep, inputs, results, err);
}
