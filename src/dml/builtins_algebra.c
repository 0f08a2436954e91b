/* builtins_algebra.c: factorisations and Fourier transforms, whose operators stack their results.
 */
#include "dml/operations.h"

static const dml_signature one_result = {.parameters = {DML_NEEDS("A", DML_MATRIX)}};
static const dml_signature two_results = {.parameters = {DML_NEEDS("A", DML_MATRIX)}, .results = 2};
static const dml_signature three_results = {.parameters = {DML_NEEDS("A", DML_MATRIX)},
                                            .results = 3};

/* X -- the results, which each have the rows of the first argument */
static lin_status unstack_evenly(dml_machine *m, const dml_invocation *in)
{
    int64_t rows = in->given[0]->node->shape.rows;
    return dml_unstack(m, in->call->builtin->signature->results,
                       (const int64_t[]){rows, rows, rows});
}

static lin_status determinant(dml_machine *m, const dml_invocation *in)
{
    dml_push_copy(m, in->given[0]);
    return dml_apply(m, in->call->op, NULL, DML_DOUBLE);
}

static lin_status factor(dml_machine *m, const dml_invocation *in)
{
    LIN_TRY(dml_run_operator(m, in));
    return unstack_evenly(m, in);
}

static lin_status eigen(dml_machine *m, const dml_invocation *in)
{
    LIN_TRY(dml_run_operator(m, in));
    dml_value *stacked = dml_top(m, 1);
    dml_push_copy(m, stacked);
    LIN_TRY(dml_keep_rows(m, 1, 1));
    LIN_TRY(dml_apply(m, m->ops.transpose, NULL, DML_MATRIX));
    dml_push_copy(m, stacked);
    LIN_TRY(dml_keep_rows(m, 2, stacked->node->shape.rows));
    dml_remove_beneath(m, 2, 1);
    return LIN_OK;
}

static lin_status svd(dml_machine *m, const dml_invocation *in)
{
    lin_shape a = in->given[0]->node->shape;
    LIN_TRY(dml_run_operator(m, in));
    return dml_unstack(m, 3, (const int64_t[]){a.rows, LIN_MIN(a.rows, a.cols), a.cols});
}

static const dml_signature complex_matrix = {
    .parameters = {DML_NEEDS("re", DML_MATRIX), DML_TAKES("im", DML_MATRIX)}, .results = 2};

static lin_status fourier(dml_machine *m, const dml_invocation *in)
{
    dml_push_copy(m, in->given[0]);
    dml_push_or(m, in->given[1], 0);
    LIN_TRY(dml_apply(m, in->call->op, NULL, DML_MATRIX));
    return unstack_evenly(m, in);
}

static const dml_signature windowed_signature = {
    .parameters = {DML_NEEDS("re", DML_MATRIX), DML_TAKES("im", DML_ANY),
                   DML_TAKES("window", DML_ANY), DML_TAKES("overlap", DML_ANY)},
    .results = 2};

/* By position, the window comes second if there is no imaginary part. */
static lin_status windowed(dml_machine *m, const dml_invocation *in)
{
    bool moved = !in->given[3];
    dml_value *im = moved ? NULL : in->given[1], *window = in->given[2 - moved],
              *overlap = in->given[3 - moved];
    if (!window || !overlap)
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "stft needs a window and an overlap");
    if (im) LIN_TRY(dml_need_matrix(m, im, "stft"));
    LIN_TRY(dml_convert_now(m, window, DML_INTEGER, "window"));
    LIN_TRY(dml_convert_now(m, overlap, DML_INTEGER, "overlap"));
    const lin_param params[LIN_MAX_PARAMS] = {{.integer = window->integer},
                                              {.integer = overlap->integer}};
    dml_push_copy(m, in->given[0]);
    dml_push_or(m, im, 0);
    LIN_TRY(dml_apply(m, in->call->op, params, DML_MATRIX));
    return unstack_evenly(m, in);
}

const dml_builtin dml_algebra_builtins[] = {
    {"inv", &one_result, dml_run_operator, .op = "inv"},
    {"inverse", &one_result, dml_run_operator, .op = "inv"},
    {"det", &one_result, determinant, .op = "det"},
    {"cholesky", &one_result, dml_run_operator, .op = "cholesky"},
    {"sqrtMatrixJava", &one_result, dml_run_operator, .op = "sqrtMatrixJava"},
    {"lu", &three_results, factor, .op = "lu"},
    {"qr", &two_results, factor, .op = "qr"},
    {"eigen", &two_results, eigen, .op = "eigen"},
    {"svd", &three_results, svd, .op = "svd"},
    {"fft", &complex_matrix, fourier, .op = "fft"},
    {"ifft", &complex_matrix, fourier, .op = "ifft"},
    {"fft_linearized", &complex_matrix, fourier, .op = "fft_linearized"},
    {"ifft_linearized", &complex_matrix, fourier, .op = "ifft_linearized"},
    {"stft", &windowed_signature, windowed, .op = "stft"},
    {0},
};
