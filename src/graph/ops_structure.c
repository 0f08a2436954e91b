/* ops_structure.c: operators that rearrange cells. Each is a view, or a copy aimed at a window. */
#include "graph/cell_math.h"
#include "graph/operators.h"
#include "graph/pieces.h"

#include <inttypes.h>

static lin_cost cost_nothing(const lin_signature *signature, lin_shape result)
{
    (void)signature, (void)result;
    return (lin_cost){0};
}

/* ---- Indexing ------------------------------------------------------------------------------ */

static lin_status check_range(const lin_signature *signature, const char *axis, int64_t first,
                              int64_t last, int64_t extent, lin_error *err)
{
    if (first >= 1 && first <= last && last <= extent) return LIN_OK;
    lin_phrase matrix = lin_describe_input(signature, 0);
    const char *note = first < 1 ? "\nIndices start at 1." : "";
    if (first == last)
        return lin_fail(err, LIN_ERR_SHAPE, "%s %" PRId64 " is outside %s%s", axis, first,
                        matrix.text, note);
    return lin_fail(err, LIN_ERR_SHAPE, "%ss %" PRId64 ":%" PRId64 " %s %s%s", axis, first, last,
                    first > last ? "run backwards in" : "are outside", matrix.text, note);
}

static lin_shape window_shape(const lin_param *range)
{
    return (lin_shape){range[LIN_LAST_ROW].integer - range[LIN_FIRST_ROW].integer + 1,
                       range[LIN_LAST_COL].integer - range[LIN_FIRST_COL].integer + 1, LIN_UNKNOWN};
}

static lin_status shape_slice(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    const lin_param *range = signature->params;
    lin_shape whole = signature->inputs[0];
    LIN_TRY(check_range(signature, "row", range[LIN_FIRST_ROW].integer, range[LIN_LAST_ROW].integer,
                        whole.rows, err));
    LIN_TRY(check_range(signature, "column", range[LIN_FIRST_COL].integer,
                        range[LIN_LAST_COL].integer, whole.cols, err));
    *out = window_shape(range);
    if (whole.nonzeros != LIN_UNKNOWN)
        out->nonzeros =
            (int64_t)((double)whole.nonzeros * lin_shape_cells(*out) / lin_shape_cells(whole));
    return LIN_OK;
}

static lin_status view_slice(lin_engine *engine, lin_value *const *inputs, const lin_param *range,
                             lin_value **out, lin_error *err)
{
    (void)engine;
    lin_shape window = window_shape(range);
    return lin_matrix_slice(inputs[0], range[LIN_FIRST_ROW].integer - 1,
                            range[LIN_FIRST_COL].integer - 1, window.rows, window.cols, out, err);
}

/* Without an estimate, placement by rules would count the whole target after each assignment. */
static int64_t nonzeros_after_assign(lin_shape target, lin_shape window, lin_shape source)
{
    if (target.nonzeros == LIN_UNKNOWN) return LIN_UNKNOWN;
    int64_t written = window.rows * window.cols;
    if (source.nonzeros != LIN_UNKNOWN)
        written = written / (source.rows * source.cols) * source.nonzeros;
    int64_t kept = LIN_MAX(target.nonzeros - window.nonzeros, 0);
    return LIN_MIN(kept + written, target.rows * target.cols);
}

static lin_status shape_assign(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape window, source = signature->inputs[1];
    LIN_TRY(shape_slice(signature, &window, err));
    if (lin_shape_cells(source) != 1 && (source.rows != window.rows || source.cols != window.cols))
        return lin_fail(err, LIN_ERR_SHAPE,
                        "cannot assign %s to a part of %s that is %" PRId64 " x %" PRId64,
                        lin_describe_input(signature, 1).text,
                        lin_describe_input(signature, 0).text, window.rows, window.cols);
    out->rows = signature->inputs[0].rows;
    out->cols = signature->inputs[0].cols;
    out->nonzeros = nonzeros_after_assign(signature->inputs[0], window, source);
    return LIN_OK;
}

/* In place. A copy of the whole, where one is needed, is the engine's own business. */
static lin_cost cost_assign(const lin_signature *signature, lin_shape result)
{
    (void)result;
    return (lin_cost){.bytes =
                          2 * sizeof(double) * lin_shape_cells(window_shape(signature->params))};
}

static void aim_assign(lin_call *call)
{
    lin_shape window = window_shape(call->params);
    call->output = lin_tile_part(call->output, call->params[LIN_FIRST_ROW].integer - 1,
                                 call->params[LIN_FIRST_COL].integer - 1, window.rows, window.cols);
}

/* ---- Binds --------------------------------------------------------------------------------- */

static lin_status shape_bind(const lin_signature *signature, bool below, lin_shape *out,
                             lin_error *err)
{
    lin_shape a = signature->inputs[0], b = signature->inputs[1];
    if (below ? a.cols != b.cols : a.rows != b.rows)
        return lin_fail(err, LIN_ERR_SHAPE, "cannot %s %s and %s\nBoth need as many %s.",
                        signature->op->name, lin_describe_input(signature, 0).text,
                        lin_describe_input(signature, 1).text, below ? "columns" : "rows");
    out->rows = below ? a.rows + b.rows : a.rows;
    out->cols = below ? a.cols : a.cols + b.cols;
    if (a.nonzeros != LIN_UNKNOWN && b.nonzeros != LIN_UNKNOWN)
        out->nonzeros = a.nonzeros + b.nonzeros;
    return LIN_OK;
}

static lin_status shape_rbind(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    return shape_bind(signature, true, out, err);
}

static lin_status shape_cbind(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    return shape_bind(signature, false, out, err);
}

static lin_status view_rbind(lin_engine *engine, lin_value *const *inputs, const lin_param *params,
                             lin_value **out, lin_error *err)
{
    (void)engine, (void)params;
    return lin_matrix_bind(inputs[0], inputs[1], true, out, err);
}

static lin_status view_cbind(lin_engine *engine, lin_value *const *inputs, const lin_param *params,
                             lin_value **out, lin_error *err)
{
    (void)engine, (void)params;
    return lin_matrix_bind(inputs[0], inputs[1], false, out, err);
}

/* ---- Reshaping and diagonals --------------------------------------------------------------- */

static lin_status shape_reshape(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape in = signature->inputs[0];
    *out = (lin_shape){signature->params[0].integer, signature->params[1].integer, in.nonzeros};
    LIN_TRY(lin_matrix_check_size(out->rows, out->cols, err));
    if (out->rows * out->cols != in.rows * in.cols)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "cannot reshape %s to %" PRId64 " x %" PRId64 "\nIt has %" PRId64
                        " cells, not %" PRId64 ".",
                        lin_describe_input(signature, 0).text, out->rows, out->cols,
                        in.rows * in.cols, out->rows * out->cols);
    return LIN_OK;
}

static void aim_reshape(lin_call *call)
{
    call->output.rows = call->inputs[0].rows;
    call->output.cols = call->output.stride = call->inputs[0].cols;
}

static lin_status refuse_diag(const lin_signature *signature, lin_error *err)
{
    return lin_fail(err, LIN_ERR_SHAPE, "diag needs a column or a square matrix, not %s",
                    lin_describe_input(signature, 0).text);
}

static lin_status shape_diag_matrix(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape column = signature->inputs[0];
    if (column.cols != 1) return refuse_diag(signature, err);
    *out = (lin_shape){column.rows, column.rows, column.rows};
    return LIN_OK;
}

static lin_status shape_diag_of(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    if (signature->inputs[0].rows != signature->inputs[0].cols) return refuse_diag(signature, err);
    out->rows = signature->inputs[0].rows;
    out->cols = 1;
    return LIN_OK;
}

static lin_tile diagonal(lin_tile square)
{
    square.cols = 1;
    square.stride++;
    return square;
}

static void aim_diag_matrix(lin_call *call)
{
    call->output = diagonal(call->output);
}

static void aim_diag_of(lin_call *call)
{
    call->inputs[0] = diagonal(call->inputs[0]);
}

/* ---- Several results ----------------------------------------------------------------------- */

static lin_status shape_unknown(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)signature, (void)out, (void)err;
    return LIN_OK;
}

static lin_status pick_result(lin_engine *engine, lin_value *const *inputs, const lin_param *params,
                              lin_value **out, lin_error *err)
{
    (void)engine;
    int64_t index = params[0].integer;
    if (inputs[0]->kind != LIN_TUPLE || index < 0 || (size_t)index >= inputs[0]->count)
        return lin_fail(err, LIN_ERR_TYPE, "the operator has no result number %" PRId64, index);
    *out = lin_value_retain(inputs[0]->items[index]);
    return LIN_OK;
}

#define VIEW(name_, opcode_, kind_, arity_, params_, flags_, shape_, compose_, doc_)               \
    {                                                                                              \
        .name = (name_), .opcode = (opcode_), .doc = (doc_), .arity = (arity_),                    \
        .params = (params_), .flags = LIN_OP_PURE | LIN_OP_VIEW | (flags_), .shape = (shape_),     \
        .cost = cost_nothing, .variant = (kind_), .compose = (compose_)                            \
    }
#define AIMED_COPY(name_, opcode_, arity_, params_, flags_, shape_, cost_, aim_, doc_)             \
    {                                                                                              \
        .name = (name_), .opcode = (opcode_), .doc = (doc_), .arity = (arity_),                    \
        .params = (params_), .flags = LIN_OP_PURE | (flags_), .shape = (shape_), .cost = (cost_),  \
        .kernel = "cellwise", .variant = LIN_CELL_COPY, .aim = (aim_)                              \
    }

static const lin_op rows[] = {
    VIEW("slice", "rightIndex", LIN_VIEW_SLICE, 1, "iiii", 0, shape_slice, view_slice,
         "`X[a:b, c:d]`."),
    VIEW("rbind", "rbind", LIN_VIEW_BELOW, 2, NULL, 0, shape_rbind, view_rbind,
         "One matrix below another."),
    VIEW("cbind", "cbind", LIN_VIEW_BESIDE, 2, NULL, 0, shape_cbind, view_cbind,
         "One matrix beside another."),
    VIEW("result", "result", 0, 1, "i", LIN_OP_ANY_VALUE, shape_unknown, pick_result,
         "One of an operator's several results."),
    AIMED_COPY("assign", "leftIndex", 2, "iiii", LIN_OP_UPDATE, shape_assign, cost_assign,
               aim_assign, "`X[a:b, c:d] = Y`."),
    AIMED_COPY("reshape", "rshape", 1, "ii", 0, shape_reshape, lin_cost_one_pass, aim_reshape,
               "The same cells, row by row, in another shape."),
    AIMED_COPY("diagMatrix", "rdiag", 1, NULL, LIN_OP_SPARSE, shape_diag_matrix, lin_cost_one_pass,
               aim_diag_matrix, "A square matrix with a column as its diagonal."),
    AIMED_COPY("diagOf", "diagOf", 1, NULL, 0, shape_diag_of, lin_cost_one_pass, aim_diag_of,
               "The diagonal of a square matrix, as a column."),
};

lin_status lin_register_structure(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
