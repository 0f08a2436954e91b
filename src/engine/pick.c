/* pick.c: the operator that reads a small result out of a cached larger one, on the host. */
#include "engine/pick.h"

#include "engine/kernels.h"

enum { SOURCE, ROWS, COLS, INPUTS };

static lin_status shape_pick(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)err;
    out->rows = signature->inputs[ROWS].rows;
    out->cols = signature->inputs[COLS].rows;
    return LIN_OK;
}

static lin_cost cost_pick(const lin_signature *signature, lin_shape result)
{
    (void)signature;
    return (lin_cost){.bytes = 2 * sizeof(double) * lin_shape_cells(result)};
}

static lin_status copy_cells(const lin_loan *inputs, const lin_value *result, lin_error *err)
{
    lin_tile from = inputs[SOURCE].tile, rows = inputs[ROWS].tile, cols = inputs[COLS].tile, to;
    LIN_TRY(lin_value_pin(result, LIN_HOST, LIN_WRITE, &to, err));
    for (int64_t i = 0; i < to.rows; i++) {
        const double *row = from.data + ((int64_t)rows.data[i * rows.stride] - 1) * from.stride;
        for (int64_t j = 0; j < to.cols; j++)
            to.data[i * to.stride + j] = row[(int64_t)cols.data[j * cols.stride] - 1];
    }
    lin_value_unpin(result, LIN_HOST);
    return LIN_OK;
}

static lin_status pick(lin_engine *engine, lin_value *const *inputs, const lin_param *params,
                       lin_value **out, lin_error *err)
{
    (void)params;
    lin_task task = {.engine = engine, .side = LIN_HOST};
    lin_loan loans[INPUTS] = {0};
    lin_status status = lin_matrix_new(engine->memory, inputs[ROWS]->rows, inputs[COLS]->rows,
                                       task.where, out, err);
    for (int i = 0; i < INPUTS && status == LIN_OK; i++)
        status = lin_task_borrow_whole(&task, inputs[i], &loans[i], err);
    if (status == LIN_OK) status = copy_cells(loans, *out, err);
    for (int i = 0; i < INPUTS; i++)
        lin_loan_release(&loans[i]);
    return status;
}

const lin_op lin_pick_op = {
    .name = "pick",
    .opcode = "pick",
    .arity = INPUTS,
    .flags = LIN_OP_PURE,
    .shape = shape_pick,
    .cost = cost_pick,
    .compose = pick,
};
