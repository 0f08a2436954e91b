#include "engine/rearrange.h"

#include "engine/sweep.h"
#include "graph/operators.h"

/* ---- Assignment ---------------------------------------------------------------------------- */

/* `part` is placed within the window, which the source fills. */
static lin_status write_part(lin_task *task, const lin_node *source, const lin_block *part,
                             lin_tile to, lin_error *err)
{
    if (source->is_literal)
        return lin_task_copy(task, (lin_tile){NULL, 1, 1, 1, source->params[0].real}, to, err);
    lin_status status = LIN_OK;
    if (lin_shape_cells(source->shape) == 1) {
        lin_loan cell = {0};
        LIN_TRY(lin_task_borrow_whole(task, source->value, &cell, err));
        status = lin_task_copy(task, cell.tile, to, err);
        lin_loan_release(&cell);
        return status;
    }
    lin_value *cells = NULL;
    LIN_TRY(
        lin_matrix_slice(source->value, part->row, part->col, part->rows, part->cols, &cells, err));
    status = lin_task_copy_blocks(task, cells, to, err);
    lin_value_release(cells);
    return status;
}

static bool meets_window(const lin_block *block, const lin_param *window, lin_block *part)
{
    int64_t row = window[LIN_FIRST_ROW].integer - 1, col = window[LIN_FIRST_COL].integer - 1;
    return lin_block_within(block, row, col, window[LIN_LAST_ROW].integer - row,
                            window[LIN_LAST_COL].integer - col, part);
}

/* A block is written where it lies, since moving it would cost more than the writing. */
static lin_status assign_block(lin_task task, const lin_node *node, bool target_dies,
                               lin_block *block, lin_error *err)
{
    lin_block part;
    if (!meets_window(block, node->params, &part)) return LIN_OK;
    if (!lin_buffer_resides(block->buffer, LIN_DEVICE) || lin_task_is_foreign(&task, block->buffer))
        task.side = LIN_HOST;
    enum { TARGET_AND_RESULT = 2 };
    if (!target_dies || lin_buffer_owners(block->buffer) != TARGET_AND_RESULT) {
        LIN_TRY(lin_block_detach(task.engine, block, task.side, task.where, err));
        meets_window(block, node->params, &part);
    }
    block->nonzeros = LIN_UNKNOWN;
    lin_loan window = {0};
    LIN_TRY(lin_task_hold(&task, &part, LIN_UPDATE, &window, err));
    lin_status status = write_part(&task, node->inputs[1], &part, window.tile, err);
    lin_loan_release(&window);
    return status;
}

lin_status lin_assign_in_blocks(lin_task *task, const lin_node *node, lin_value **out,
                                lin_error *err)
{
    const lin_value *target = node->inputs[0]->value;
    bool dies = node->inputs[0]->owners == 1 && target->owners == 1;
    LIN_TRY(lin_matrix_slice(target, 0, 0, target->rows, target->cols, out, err));
    for (size_t i = 0; i < (*out)->count; i++)
        LIN_TRY(assign_block(*task, node, dies, &(*out)->blocks[i], err));
    return LIN_OK;
}

/* ---- The transpose ------------------------------------------------------------------------- */

static lin_status transpose_range(void *user, lin_task *task, int64_t first_row,
                                  const lin_tile *inputs, const lin_tile *outputs, lin_error *err)
{
    (void)user, (void)first_row;
    lin_tile from = inputs[0], to = {outputs[0].data, from.cols, from.rows, from.rows, 0};
    lin_call call = {.input_count = 1, .inputs = {from}, .output = to};
    return lin_task_call(task, "transpose", &call, err);
}

/* Each range of a large result is a block, which is filled with its own transpose. */
lin_status lin_transpose_in_blocks(lin_run *run, lin_task *task, const lin_node *node,
                                   lin_value **out, lin_error *err)
{
    lin_shape shape = node->inputs[0]->shape;
    lin_sweep sweep = {.rows = shape.rows,
                       .inputs = {{node->inputs[0], true}},
                       .outputs = {{shape.rows, shape.cols, .split = LIN_SPLIT_MAP_ROWS}},
                       .input_count = 1,
                       .output_count = 1,
                       .run = transpose_range};
    LIN_TRY(lin_sweep_rows(run, task, &sweep, out, err));
    lin_value *result = *out;
    result->rows = shape.cols;
    result->cols = shape.rows;
    for (lin_block *block = result->blocks; block < result->blocks + result->count; block++) {
        block->col = block->row;
        block->cols = block->stride = block->rows;
        block->row = 0;
        block->shard = 0;
        block->rows = result->rows;
    }
    return LIN_OK;
}
