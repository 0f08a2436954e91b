#include "engine/storage.h"

#include "engine/cost.h"
#include "engine/views.h"

#include <inttypes.h>

static lin_sparse_fn *const forms[] = {[LIN_SPARSE_ZEROS] = lin_sparse_zeros,
                                       [LIN_SPARSE_RAND] = lin_sparse_rand,
                                       [LIN_SPARSE_DIAGONAL] = lin_sparse_diagonal,
                                       [LIN_SPARSE_TABLE] = lin_sparse_table,
                                       [LIN_SPARSE_ONE_HOT] = lin_sparse_one_hot,
                                       [LIN_SPARSE_CELLWISE] = lin_sparse_cellwise,
                                       [LIN_SPARSE_BIND] = lin_sparse_bind,
                                       [LIN_SPARSE_ASSIGN] = lin_sparse_assign,
                                       [LIN_SPARSE_SLICE] = lin_sparse_slice,
                                       [LIN_SPARSE_RESHAPE] = lin_sparse_reshape,
                                       [LIN_SPARSE_TRANSPOSE] = lin_sparse_transpose,
                                       [LIN_SPARSE_DIAGONAL_OF] = lin_sparse_diagonal_of,
                                       [LIN_SPARSE_ROTATE] = lin_sparse_rotate,
                                       [LIN_SPARSE_TAKE_ROWS] = lin_sparse_take_rows,
                                       [LIN_SPARSE_COMPACT] = lin_sparse_compact,
                                       [LIN_SPARSE_FOLD_ALL] = lin_sparse_fold_all,
                                       [LIN_SPARSE_FOLD_ROWS] = lin_sparse_fold_rows,
                                       [LIN_SPARSE_FOLD_COLS] = lin_sparse_fold_cols,
                                       [LIN_SPARSE_ROW_INDEX] = lin_sparse_row_index};

lin_builder lin_engine_builder(const lin_engine *engine, lin_position where)
{
    return (lin_builder){engine->memory, engine->threads, where, lin_engine_blocking(engine)};
}

static double dense_bytes(const lin_node *node)
{
    return lin_shape_cells(node->shape) * sizeof(double);
}

static bool has_room_if_dense(const lin_run *run, const lin_node *node)
{
    return lin_matrix_check_room(run->engine->memory, node->shape.rows, node->shape.cols, NULL) ==
           LIN_OK;
}

/* ---- Planning ------------------------------------------------------------------------------ */

/* An assignment copies a sparse matrix, but changes a dense one in place. */
static bool is_filled_by_loop(const lin_run *run, const lin_step *step)
{
    const double disk_penalty = 10;
    const lin_node *node = step->node;
    double trips = 1 + run->trips_left + (double)step->site->runs, price = dense_bytes(node);
    if (price > (double)run->engine->settings.host_budget) price *= disk_penalty;
    return trips * lin_node_bytes(node) > price && has_room_if_dense(run, node);
}

static double bytes_at_once(const lin_node *node)
{
    /* The builder makes a dense result in blocks. */
    bool in_blocks = !node->is_sparse && !(node->op->flags & LIN_OP_PRODUCT);
    double bytes = in_blocks ? 0 : lin_node_bytes(node);
    for (int i = 0; i < node->op->arity; i++)
        if (i == 0 || node->inputs[i] != node->inputs[0]) bytes += lin_node_bytes(node->inputs[i]);
    return bytes;
}

/* A sparse form needs its operands whole, while dense ones stream past a budget. */
static bool must_stream(const lin_run *run, const lin_node *node)
{
    lin_task task = {.engine = run->engine, .side = LIN_HOST};
    if (lin_task_check_room(&task, bytes_at_once(node), NULL) == LIN_OK) return false;
    for (int i = 0; i < node->op->arity; i++)
        if (!has_room_if_dense(run, node->inputs[i])) return false;
    return has_room_if_dense(run, node);
}

void lin_plan_storage(lin_run *run, lin_step *step)
{
    lin_node *node = step->node;
    lin_expect_storage(node);
    lin_sparse_form form = lin_sparse_form_of(node);
    step->meets_sparse = lin_meets_sparse(node);
    step->runs_sparse = node->is_sparse || (form >= LIN_SPARSE_SLICE && step->meets_sparse);
    if (step->runs_sparse &&
        (must_stream(run, node) || (form == LIN_SPARSE_ASSIGN && is_filled_by_loop(run, step))))
        step->runs_sparse = node->is_sparse = false;
    lin_signature signature = lin_node_signature(node);
    step->cost =
        step->runs_sparse ? lin_sparse_cost(node) : node->op->cost(&signature, node->shape);
}

const char *lin_sparse_obstacle(const lin_run *run, const lin_step *step)
{
    const lin_node *node = step->node;
    if (!(node->op->flags & LIN_OP_PRODUCT) || node->op->arity != 2 ||
        node->inputs[0]->is_sparse == node->inputs[1]->is_sparse)
        return "it works on the non-zeros alone, which only the CPU does";
    if (node->inputs[node->inputs[1]->is_sparse]->shape.nonzeros >= INT32_MAX)
        return "it has too many non-zeros for cuSPARSE";
    double bytes = 2 * bytes_at_once(node); /* with their transposes */
    return bytes > (double)lin_engine_budget(run->engine, LIN_DEVICE)
               ? "it cannot stream, and its operands exceed the GPU's budget"
               : NULL;
}

/* ---- The way to dense ---------------------------------------------------------------------- */

static lin_status make_dense(lin_run *run, const lin_node *node, lin_builder builder,
                             lin_value **out, lin_error *err)
{
    lin_task task = lin_task_begin(run->engine, LIN_HOST, builder.origin);
    LIN_TRY(lin_sparse_to_dense(&builder, node->value, out, err));
    return lin_task_end(&task, "dense", (lin_cost){.bytes = dense_bytes(node)}, err);
}

lin_status lin_dense_whole(lin_run *run, const lin_node *node, lin_value **out, lin_error *err)
{
    lin_task task = {.engine = run->engine, .side = LIN_HOST};
    if (lin_task_check_room(&task, dense_bytes(node), NULL) != LIN_OK)
        return lin_fail(err, LIN_ERR_MEMORY,
                        "out of memory: this needs all the cells of a sparse matrix of %" PRId64
                        " x %" PRId64 ", which take %.1f GB\nTake a part of it, or raise --memory.",
                        node->shape.rows, node->shape.cols, dense_bytes(node) / 1e9);
    lin_builder builder = lin_engine_builder(run->engine, node->where);
    builder.blocking = (lin_blocking){SIZE_MAX, 1};
    return make_dense(run, node, builder, out, err);
}

/* The cache keeps the dense copy of a matrix that has other readers. */
static lin_status find_dense(lin_run *run, const lin_node *reader, const lin_node *input,
                             lin_key key, lin_value **out, lin_error *err)
{
    lin_engine *engine = run->engine;
    lin_result result = {.height = input->height};
    if (!engine->settings.no_reuse && lin_cache_get(engine->cache, key, &result)) {
        *out = result.value;
        return LIN_OK;
    }
    lin_status status = make_dense(run, input, lin_engine_builder(engine, reader->where), out, err);
    if (status == LIN_ERR_MEMORY)
        return lin_fail(err, status,
                        "%s\nThe matrix is sparse, but here \"%s\" needs all its cells.",
                        err->message, reader->op->name);
    if (status != LIN_OK || engine->settings.no_reuse || input->owners == 1 ||
        (reader->op->flags & LIN_OP_UPDATE))
        return status;
    result.value = *out;
    result.work =
        lin_host_seconds((lin_cost){.bytes = dense_bytes(input)}, engine->settings.threads);
    lin_cache_put(engine->cache, key, &result, reader->where);
    return LIN_OK;
}

static lin_status take_as_dense(lin_run *run, lin_node *node, int index, lin_error *err)
{
    lin_node *input = node->inputs[index], *twin = NULL;
    if (!input->is_sparse) return LIN_OK;
    lin_key key = lin_hash_after(input->key, "dense", sizeof "dense");
    lin_value *dense = NULL;
    LIN_TRY(find_dense(run, node, input, key, &dense, err));
    lin_status status = lin_graph_leaf(run->graph, dense, key, NULL, node->where, &twin, err);
    lin_value_release(dense);
    if (status == LIN_OK) lin_node_exchange_input(node, input, twin);
    lin_node_release(twin);
    return status;
}

/* ---- Sparse forms -------------------------------------------------------------------------- */

static lin_status pin_operand(lin_task *task, const lin_value *value, lin_operand *out,
                              lin_loan *loan, lin_error *err)
{
    *out = (lin_operand){.tile = {.rows = value->rows, .cols = value->cols}};
    if (value->kind == LIN_SPARSE) {
        LIN_TRY(lin_sparse_pin(value, LIN_HOST, LIN_READ, &out->csr, err));
        *loan = (lin_loan){.buffer = lin_buffer_retain(value->sparse.buffer), .side = LIN_HOST};
        return LIN_OK;
    }
    LIN_TRY(lin_task_borrow_whole(task, value, loan, err));
    out->tile = loan->tile;
    return LIN_OK;
}

lin_status lin_call_sparse(lin_task *task, lin_sparse_fn *form, lin_sparse_call call,
                           lin_value *const *inputs, lin_value **out, lin_error *err)
{
    lin_loan loans[LIN_MAX_INPUTS] = {0};
    lin_status status = LIN_OK;
    const int count = call.input_count;
    call.builder = lin_engine_builder(task->engine, task->where);
    for (int i = 0; i < count && status == LIN_OK; i++)
        status = pin_operand(task, inputs[i], &call.inputs[i], &loans[i], err);
    if (status == LIN_OK) status = form(&call, out, err);
    for (int i = 0; i < count; i++)
        lin_loan_release(&loans[i]);
    return status;
}

static bool is_stretched(const lin_node *node, const lin_node *input)
{
    return input->shape.rows != node->shape.rows || input->shape.cols != node->shape.cols;
}

static bool needs_dense(const lin_node *node, lin_sparse_form form, int index)
{
    if (form == LIN_SPARSE_CELLWISE) return is_stretched(node, node->inputs[index]);
    return form < LIN_SPARSE_CELLWISE || (form == LIN_SPARSE_COMPACT && index == 1);
}

static lin_status run_form(lin_run *run, lin_task *task, lin_node *node, lin_value **out,
                           lin_error *err)
{
    lin_sparse_form form = lin_sparse_form_of(node);
    if (form == LIN_SPARSE_PRODUCT) return lin_multiply_sparse(run, task, node, out, err);
    lin_value *inputs[LIN_MAX_INPUTS] = {0};
    int arity = node->op->arity;
    for (int i = 0; i < arity; i++) {
        if (needs_dense(node, form, i)) LIN_TRY(take_as_dense(run, node, i, err));
        inputs[i] = node->inputs[i]->value;
        if (!node->inputs[i]->is_sparse)
            LIN_TRY(lin_node_whole(run, node->inputs[i], LIN_HOST, &inputs[i], err));
    }
    if (form >= LIN_SPARSE_CELLWISE && !lin_has_sparse_input(node)) return LIN_OK;
    lin_sparse_call call = {.variant = node->op->variant,
                            .params = node->params,
                            .input_count = arity,
                            .rows = node->shape.rows,
                            .cols = node->shape.cols};
    return lin_call_sparse(task, forms[form], call, inputs, out, err);
}

static lin_status run_on(lin_run *run, lin_step *step, lin_side side, lin_value **out,
                         lin_error *err)
{
    lin_node *node = step->node;
    lin_task task = lin_task_begin(run->engine, side, node->where);
    if (side == LIN_HOST && step->runs_sparse)
        LIN_TRY(lin_task_check_room(&task, bytes_at_once(node), err));
    LIN_TRY(run_form(run, &task, node, out, err));
    if (!*out) return LIN_OK;
    if (side != step->side) step->reason = "it works on the non-zeros alone";
    step->side = side;
    return lin_task_end(&task, node->op->opcode, step->cost, err);
}

/* Whether X < s, or X + v, keeps zeros shows only in the cells of s or v, which are few. */
static bool may_keep_zeros(const lin_run *run, const lin_node *node)
{
    if (lin_sparse_form_of(node) != LIN_SPARSE_CELLWISE) return false;
    for (int i = 0; i < node->op->arity; i++)
        if (!node->inputs[i]->is_sparse && !is_stretched(node, node->inputs[i])) return false;
    return lin_has_sparse_input(node) && !must_stream(run, node);
}

lin_status lin_compute_sparse(lin_run *run, lin_step *step, lin_value **out, lin_error *err)
{
    lin_node *node = step->node;
    if (node->shape.rows == 0 || node->shape.cols == 0)
        return lin_matrix_new(run->engine->memory, node->shape.rows, node->shape.cols, node->where,
                              out, err);
    lin_plan_storage(run, step);
    if (step->runs_sparse && step->side == LIN_DEVICE && !lin_sparse_obstacle(run, step)) {
        lin_status status = run_on(run, step, LIN_DEVICE, out, err);
        if (status != LIN_ERR_MEMORY && status != LIN_ERR_UNSUPPORTED) return status;
        step->side = LIN_HOST;
        step->reason = status == LIN_ERR_MEMORY ? "the GPU had no room for it"
                                                : "cuSPARSE is missing, or declined it";
    }
    if (step->runs_sparse || may_keep_zeros(run, node))
        LIN_TRY(run_on(run, step, LIN_HOST, out, err));
    step->runs_sparse = *out != NULL;
    if (*out) return LIN_OK;
    node->is_sparse = false;
    for (int i = 0; i < node->op->arity; i++)
        LIN_TRY(take_as_dense(run, node, i, err));
    return LIN_OK;
}
