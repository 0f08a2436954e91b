/* ops_factors.c: factorisations, and what follows from them. Each has a kernel of its own name.
 *
 * Several results are stacked in one matrix, of which a script gets views. So their shapes are
 * known before they run, and they are cached and traced as any other matrix is. */
#include "graph/operators.h"

static lin_status need_cells(const lin_signature *signature, lin_error *err)
{
    if (lin_shape_cells(signature->inputs[0]) > 0) return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE, "%s needs at least one cell, not %s", signature->op->name,
                    lin_describe_input(signature, 0).text);
}

static lin_status shape_square(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape a = signature->inputs[0];
    if (a.rows != a.cols)
        return lin_fail(err, LIN_ERR_SHAPE, "%s needs a square matrix, not %s", signature->op->name,
                        lin_describe_input(signature, 0).text);
    out->rows = out->cols = a.rows;
    return need_cells(signature, err);
}

static lin_status shape_det(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    LIN_TRY(shape_square(signature, out, err));
    out->rows = out->cols = 1;
    return LIN_OK;
}

static lin_status shape_eigen(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    LIN_TRY(shape_square(signature, out, err));
    out->rows++;
    return LIN_OK;
}

static lin_status shape_lu(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    LIN_TRY(shape_square(signature, out, err));
    out->rows *= 3;
    return LIN_OK;
}

static lin_status shape_qr(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    out->rows = 2 * signature->inputs[0].rows;
    out->cols = signature->inputs[0].cols;
    return need_cells(signature, err);
}

static lin_status shape_svd(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    lin_shape a = signature->inputs[0];
    out->cols = LIN_MIN(a.rows, a.cols);
    out->rows = a.rows + out->cols + a.cols;
    return need_cells(signature, err);
}

/* The row's variant is about how many flops it takes for each cell and pivot. */
static lin_cost cost_factors(const lin_signature *signature, lin_shape result)
{
    lin_shape a = signature->inputs[0];
    double flops = signature->op->variant * lin_shape_cells(a) * (double)LIN_MIN(a.rows, a.cols);
    return lin_cost_serial(signature, result, 2e-6 + flops / 20e9);
}

#define FACTORS(name, opcode, shape, flops, flags_, doc)                                           \
    {                                                                                              \
        LIN_KERNEL_ROW(name, opcode, 1, NULL, shape, cost_factors, name, doc),                     \
            .flags = LIN_OP_PURE | (flags_), .variant = (flops)                                    \
    }

static const lin_op rows[] = {
    FACTORS("inv", "inverse", shape_square, 2, LIN_OP_MAY_FAIL, "The inverse."),
    FACTORS("det", "det", shape_det, 1, 0, "The determinant."),
    FACTORS("cholesky", "cholesky", shape_square, 1, LIN_OP_MAY_FAIL,
            "The lower triangle `L` with `L %*% t(L)` equal to a positive definite matrix."),
    FACTORS("lu", "lu", shape_lu, 1, LIN_OP_MAY_FAIL,
            "`P`, `L` and `U`, with `P %*% A` equal to `L %*% U`."),
    FACTORS("qr", "qr", shape_qr, 2, 0, "Householder vectors `H`, and the upper triangle `R`."),
    FACTORS("eigen", "eigen", shape_eigen, 6, LIN_OP_MAY_FAIL,
            "Eigenvalues in rising order, and eigenvectors as columns."),
    FACTORS("svd", "svd", shape_svd, 12, LIN_OP_MAY_FAIL,
            "`U`, a diagonal `S` in falling order and `V`, with `U %*% S %*% t(V)` equal to `A`."),
    FACTORS("sqrtMatrixJava", "sqrt_matrix_java", shape_square, 8, LIN_OP_MAY_FAIL,
            "The square root of a positive definite matrix."),
};

lin_status lin_register_factors(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
