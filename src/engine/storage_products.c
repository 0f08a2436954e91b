/* storage_products.c: every product with a sparse factor, in terms of three kernels: sparse times
 * sparse, sparse times dense, and the transpose of sparse times dense. */
#include "engine/storage.h"
#include "engine/views.h"
#include "graph/sparse_product.h"

typedef struct factor {
    lin_node *node;
    bool transposed;
} factor;

/* The node keeps it, since a solver wants it in every trip. The node owns *out. */
static lin_status sparse_cells(const lin_task *task, factor of, lin_value **out, lin_error *err)
{
    lin_node *node = of.node;
    if (of.transposed && !node->transposed) {
        lin_task host = {.engine = task->engine, .side = LIN_HOST, .where = task->where};
        lin_sparse_call call = {.input_count = 1,
                                .rows = node->shape.cols,
                                .cols = node->shape.rows,
                                .storage = LIN_AS_SPARSE};
        LIN_TRY(lin_call_sparse(&host, lin_sparse_transpose, call, &node->value, &node->transposed,
                                err));
    }
    *out = of.transposed ? node->transposed : node->value;
    return LIN_OK;
}

static lin_status times_sparse(lin_task *task, const lin_node *node, const factor *pair,
                               lin_value **out, lin_error *err)
{
    lin_value *inputs[2];
    for (int i = 0; i < 2; i++)
        LIN_TRY(sparse_cells(task, pair[i], &inputs[i], err));
    /* Counting doubles the work, and a result that is expected to be full would only confirm it. */
    bool is_full =
        !node->is_sparse && !lin_is_large(lin_engine_blocking(task->engine), lin_node_bytes(node));
    lin_sparse_call call = {.input_count = 2,
                            .rows = node->shape.rows,
                            .cols = node->shape.cols,
                            .storage = is_full ? LIN_AS_DENSE : LIN_BY_DENSITY};
    return lin_call_sparse(task, lin_sparse_times_sparse, call, inputs, out, err);
}

/* ---- With a dense factor ------------------------------------------------------------------- */

static lin_status transpose(lin_task *task, lin_tile from, lin_tile to, lin_error *err)
{
    lin_call call = {.input_count = 1, .inputs = {from}, .output = to};
    return lin_task_call(task, "transpose", &call, err);
}

static lin_status borrow_dense(lin_run *run, lin_task *task, factor of, lin_loan *out,
                               lin_error *err)
{
    lin_value *whole = NULL;
    LIN_TRY(lin_node_whole(run, of.node, task->side, &whole, err));
    if (!of.transposed) return lin_task_borrow_whole(task, whole, out, err);
    lin_loan given = {0};
    LIN_TRY(lin_task_borrow_whole(task, whole, &given, err));
    lin_status status = lin_task_scratch(task, whole->cols, whole->rows, out, err);
    if (status == LIN_OK) status = transpose(task, given.tile, out->tile, err);
    lin_loan_release(&given);
    return status;
}

/* A device's only repeatable way with a transpose is to form it. */
static lin_status call_kernel(lin_task *task, factor sparse, lin_sparse_product job, lin_error *err)
{
    bool scatters = sparse.transposed && task->side == LIN_HOST && lin_tile_is_finite(job.dense);
    lin_value *cells = NULL;
    sparse.transposed &= !scatters;
    LIN_TRY(sparse_cells(task, sparse, &cells, err));
    if (lin_task_is_foreign(task, cells->sparse.buffer))
        return lin_fail(err, LIN_ERR_MEMORY, "the matrix belongs to another device");
    LIN_TRY(lin_sparse_pin(cells, task->side, LIN_READ, &job.x, err));
    lin_status status = lin_task_call(task, scatters ? "sparse_crossprod" : "sparse_product",
                                      &(lin_call){.job = &job}, err);
    lin_sparse_unpin(cells, task->side);
    return status;
}

/* D %*% S is the transpose of t(S) %*% t(D). */
static lin_status times_dense(lin_run *run, lin_task *task, const factor *pair,
                              const lin_value *result, lin_error *err)
{
    bool flips = !pair[0].node->is_sparse;
    factor sparse = {pair[flips].node, pair[flips].transposed != flips};
    factor dense = {pair[!flips].node, pair[!flips].transposed != flips};
    lin_loan cells = {0}, output = {0}, flipped = {0};
    lin_status status = borrow_dense(run, task, dense, &cells, err);
    if (status == LIN_OK) status = lin_task_hold(task, result->blocks, LIN_WRITE, &output, err);
    if (status == LIN_OK && flips)
        status = lin_task_scratch(task, result->cols, result->rows, &flipped, err);
    lin_sparse_product job = {.dense = cells.tile, .out = flips ? flipped.tile : output.tile};
    if (status == LIN_OK) status = call_kernel(task, sparse, job, err);
    if (status == LIN_OK && flips) status = transpose(task, flipped.tile, output.tile, err);
    lin_loan_release(&cells);
    lin_loan_release(&output);
    lin_loan_release(&flipped);
    return status;
}

lin_status lin_multiply_sparse(lin_run *run, lin_task *task, const lin_node *node, lin_value **out,
                               lin_error *err)
{
    lin_product kind = (lin_product)node->op->variant;
    const factor pair[] = {{node->inputs[0], kind == LIN_PRODUCT_ATB || kind == LIN_PRODUCT_ATA},
                           {node->inputs[node->op->arity - 1], kind == LIN_PRODUCT_ABT}};
    if (pair[0].node->is_sparse && pair[1].node->is_sparse)
        return times_sparse(task, node, pair, out, err);
    LIN_TRY(lin_matrix_new(task->engine->memory, node->shape.rows, node->shape.cols, node->where,
                           out, err));
    lin_status status = times_dense(run, task, pair, *out, err);
    if (status == LIN_OK) return LIN_OK;
    lin_value_release(*out);
    *out = NULL;
    return status;
}
