/* ops_algebra.c: products, the transpose and linear systems. */
#include "graph/cell_math.h"
#include "graph/operators.h"

#include <inttypes.h>
#include <stdio.h>

static lin_shape transposed(lin_shape shape)
{
    return (lin_shape){shape.cols, shape.rows, shape.nonzeros};
}

/* The two factors as they are multiplied. */
static void factors(const lin_signature *signature, lin_shape *left, lin_shape *right)
{
    lin_product product = (lin_product)signature->op->variant;
    lin_shape a = signature->inputs[0], b = signature->inputs[signature->op->arity - 1];
    *left = product == LIN_PRODUCT_ATB || product == LIN_PRODUCT_ATA ? transposed(a) : a;
    *right = product == LIN_PRODUCT_ABT ? transposed(b) : b;
}

static lin_status refuse_product(const lin_signature *signature, lin_shape left, lin_shape right,
                                 lin_error *err)
{
    const char *a = signature->labels[0], *b = signature->labels[1];
    char hint[192] = "";
    if (a && b && left.rows == right.rows)
        (void)snprintf(hint, sizeof hint, " Did you mean t(%.64s) %%*%% %.64s?", a, b);
    else if (a && b && left.cols == right.cols)
        (void)snprintf(hint, sizeof hint, " Did you mean %.64s %%*%% t(%.64s)?", a, b);
    return lin_fail(err, LIN_ERR_SHAPE,
                    "cannot multiply %s by %s\n%s has %" PRId64 " column%s but %s has %" PRId64
                    " row%s.%s",
                    lin_describe_input(signature, 0).text, lin_describe_input(signature, 1).text,
                    a ? a : "The left side", left.cols, left.cols == 1 ? "" : "s",
                    b ? b : "the right side", right.rows, right.rows == 1 ? "" : "s", hint);
}

static lin_status shape_product(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape left, right;
    factors(signature, &left, &right);
    if (left.cols != right.rows) return refuse_product(signature, left, right, err);
    out->rows = left.rows;
    out->cols = right.cols;
    return LIN_OK;
}

static lin_cost cost_product(const lin_signature *signature, lin_shape result)
{
    lin_shape left, right;
    factors(signature, &left, &right);
    double flops_per_term = signature->op->variant == LIN_PRODUCT_ATA ? 1 : 2;
    return (lin_cost){.bytes = lin_cost_one_pass(signature, result).bytes,
                      .product_flops =
                          flops_per_term * lin_shape_cells(result) * (double)left.cols};
}

static lin_status shape_transpose(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)err;
    *out = transposed(signature->inputs[0]);
    return LIN_OK;
}

static lin_status shape_solve(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape a = signature->inputs[0], b = signature->inputs[1];
    if (a.rows != a.cols)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "solve needs a square matrix, not %s\n"
                        "For least squares, write solve(t(A) %%*%% A, t(A) %%*%% b).",
                        lin_describe_input(signature, 0).text);
    if (a.rows != b.rows)
        return lin_fail(err, LIN_ERR_SHAPE, "cannot solve %s for %s\nBoth need as many rows.",
                        lin_describe_input(signature, 0).text,
                        lin_describe_input(signature, 1).text);
    out->rows = b.rows;
    out->cols = b.cols;
    return LIN_OK;
}

static lin_cost cost_solve(const lin_signature *signature, lin_shape result)
{
    double n = (double)result.rows;
    return (lin_cost){.bytes = 3 * lin_cost_one_pass(signature, result).bytes,
                      .product_flops = 2 * n * n * (n / 3 + (double)result.cols),
                      .serial_steps = n};
}

#define PRODUCT(name_, opcode_, arity_, variant_, split_, flags_, doc_)                            \
    {                                                                                              \
        .name = (name_), .opcode = (opcode_), .doc = (doc_), .arity = (arity_),                    \
        .flags = LIN_OP_PURE | LIN_OP_ROUNDS | LIN_OP_PRODUCT | (flags_), .shape = shape_product,  \
        .cost = cost_product, .split = (split_), .fold = LIN_CELL_ADD, .kernel = "product",        \
        .variant = (variant_)                                                                      \
    }

static const lin_op rows[] = {
    PRODUCT("%*%", "ba+*", 2, LIN_PRODUCT_AB, LIN_SPLIT_MAP_ROWS, LIN_OP_WHOLE_RIGHT,
            "Matrix product."),
    PRODUCT("crossprod", "tba+*", 2, LIN_PRODUCT_ATB, LIN_SPLIT_FOLD_ROWS, 0,
            "`t(A) %*% B`, without forming the transpose."),
    PRODUCT("tcrossprod", "bat+*", 2, LIN_PRODUCT_ABT, LIN_SPLIT_MAP_ROWS, LIN_OP_WHOLE_RIGHT,
            "`A %*% t(B)`, without forming the transpose."),
    PRODUCT("gram", "tsmm", 1, LIN_PRODUCT_ATA, LIN_SPLIT_FOLD_ROWS, 0,
            "`t(A) %*% A`, without forming the transpose."),
    {
        .name = "t",
        .opcode = "r'",
        .doc = "Transpose.",
        .arity = 1,
        .flags = LIN_OP_PURE,
        .shape = shape_transpose,
        .cost = lin_cost_one_pass,
        .kernel = "transpose",
    },
    {
        .name = "solve",
        .opcode = "solve",
        .doc = "The `x` of `A %*% x = b`, by LU factorisation with partial pivoting.",
        .arity = 2,
        .flags = LIN_OP_PURE | LIN_OP_ROUNDS | LIN_OP_MAY_FAIL,
        .shape = shape_solve,
        .cost = cost_solve,
        .kernel = "solve",
    },
};

lin_status lin_register_algebra(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
