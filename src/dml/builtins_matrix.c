/* builtins_matrix.c: making and rearranging matrices. */
#include "dml/builtins.h"
#include "dml/casts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static const dml_signature one_matrix = {.parameters = {DML_NEEDS("x", DML_MATRIX)}};
static const dml_signature linear_system = {
    .parameters = {DML_NEEDS("A", DML_MATRIX), DML_NEEDS("b", DML_MATRIX)}};

/* ---- Rearranging --------------------------------------------------------------------------- */

static lin_status diagonal(dml_machine *m, const dml_invocation *in)
{
    bool is_column = in->given[0]->node->shape.cols == 1;
    dml_push_copy(m, in->given[0]);
    return dml_apply(m, is_column ? in->call->op : m->ops.diagonal_of, NULL, DML_MATRIX);
}

/* ---- matrix() ------------------------------------------------------------------------------ */

enum { MATRIX_DATA, MATRIX_ROWS, MATRIX_COLS, MATRIX_BY_ROW };
static const dml_signature matrix_signature = {
    .parameters = {DML_NEEDS("data", DML_ANY), DML_NEEDS("rows", DML_INTEGER),
                   DML_NEEDS("cols", DML_INTEGER), DML_TAKES("byrow", DML_BOOLEAN)}};

typedef LIN_VECTOR(double) numbers;

static lin_status parse_numbers(const char *text, numbers *out, lin_error *err)
{
    static const char blanks[] = " \t\r\n";
    for (text += strspn(text, blanks); *text; text += strspn(text, blanks)) {
        size_t length = strcspn(text, blanks);
        double number;
        if (!lin_parse_double(text, text + length, &number))
            return lin_fail(err, LIN_ERR_FORMAT, "\"%.*s\" is not a number\n%s",
                            (int)LIN_MIN(length, 40), text, "Separate the cells with spaces.");
        LIN_TRY(LIN_PUSH(out, number, err));
        text += length;
    }
    return LIN_OK;
}

static lin_status matrix_of_text(dml_machine *m, const char *text, int64_t rows, int64_t cols)
{
    numbers cells = {0};
    lin_node *node = NULL;
    lin_status status = parse_numbers(text, &cells, m->err);
    if (status == LIN_OK && (double)rows * (double)cols != (double)cells.count)
        status =
            lin_fail(m->err, LIN_ERR_SHAPE, "cannot fill a %lld x %lld matrix with %zu number%s",
                     (long long)rows, (long long)cols, cells.count, cells.count == 1 ? "" : "s");
    if (status == LIN_OK) {
        lin_array array = {cells.items, rows, cols, .row_stride = cols, .col_stride = 1};
        status = lin_run_array(m->run, &array, m->where, &node, m->err);
    }
    if (status == LIN_OK) dml_push(m, dml_matrix(node));
    free(cells.items);
    return status;
}

static lin_status apply_with_shape(dml_machine *m, const lin_op *op, int64_t rows, int64_t cols)
{
    const lin_param shape[LIN_MAX_PARAMS] = {{.integer = rows}, {.integer = cols}};
    return dml_apply(m, op, shape, DML_MATRIX);
}

static lin_status matrix(dml_machine *m, const dml_invocation *in)
{
    const dml_value *data = in->given[MATRIX_DATA];
    int64_t rows = in->given[MATRIX_ROWS]->integer, cols = in->given[MATRIX_COLS]->integer;
    if (data->type == DML_STRING) return matrix_of_text(m, data->string->text, rows, cols);

    dml_push_copy(m, data);
    if (dml_is_scalar(data->type)) return apply_with_shape(m, m->ops.fill, rows, cols);
    if (data->type == DML_LIST) LIN_TRY(dml_as_matrix(m));
    if (dml_boolean_or(in->given[MATRIX_BY_ROW], true))
        return apply_with_shape(m, in->call->op, rows, cols);

    /* The plain reshape checks the shapes as the user wrote them. The next reads and fills by
     * columns. */
    dml_push_copy(m, dml_top(m, 1));
    LIN_TRY(apply_with_shape(m, in->call->op, rows, cols));
    dml_pop(m, 1);
    LIN_TRY(dml_apply(m, m->ops.transpose, NULL, DML_MATRIX));
    LIN_TRY(apply_with_shape(m, in->call->op, /*rows=*/cols, /*cols=*/rows));
    return dml_apply(m, m->ops.transpose, NULL, DML_MATRIX);
}

/* ---- seq() --------------------------------------------------------------------------------- */

static const dml_signature seq_signature = {.parameters = {DML_NEEDS("from", DML_DOUBLE),
                                                           DML_NEEDS("to", DML_DOUBLE),
                                                           DML_TAKES("incr", DML_DOUBLE)}};

/* SystemDS's count, rounding and all: seq(0, 0.3, 0.1) has three rows. */
static double seq_length(double from, double to, double step)
{
    double length = floor(to / step - from / step) + 1;
    double beyond = from + length * step;
    return (step > 0 ? beyond <= to : beyond >= to) ? length + 1 : length;
}

static lin_status seq(dml_machine *m, const dml_invocation *in)
{
    double from = in->given[0]->real, to = in->given[1]->real;
    double step = dml_double_or(in->given[2], 1);
    if (step == 1 && from > to) step = -1;

    if (!isfinite(from) || !isfinite(to) || !isfinite(step))
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "seq needs finite numbers");
    if (step == 0 || (step > 0 ? from > to : from < to))
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "steps of %g do not lead from %g to %g", step,
                        from, to);
    double length = seq_length(from, to, step);
    if (!(length <= LIN_MAX_EXTENT))
        return lin_fail(m->err, LIN_ERR_SHAPE, "this sequence has more than %d rows",
                        LIN_MAX_EXTENT);

    const lin_param params[LIN_MAX_PARAMS] = {[LIN_SEQ_ROWS] = {.integer = (int64_t)length},
                                              [LIN_SEQ_FROM] = {.real = from},
                                              [LIN_SEQ_STEP] = {.real = step}};
    return dml_apply(m, in->call->op, params, DML_MATRIX);
}

/* ---- rand() -------------------------------------------------------------------------------- */

static const dml_signature rand_signature = {
    .parameters = {[LIN_RAND_ROWS] = DML_TAKES("rows", DML_INTEGER),
                   [LIN_RAND_COLS] = DML_TAKES("cols", DML_INTEGER),
                   [LIN_RAND_MIN] = DML_TAKES("min", DML_DOUBLE),
                   [LIN_RAND_MAX] = DML_TAKES("max", DML_DOUBLE),
                   [LIN_RAND_SPARSITY] = DML_TAKES("sparsity", DML_DOUBLE),
                   [LIN_RAND_PDF] = DML_TAKES("pdf", DML_STRING),
                   [LIN_RAND_LAMBDA] = DML_TAKES("lambda", DML_DOUBLE),
                   [LIN_RAND_SEED] = DML_TAKES("seed", DML_INTEGER)}};

enum { NO_SEED = -1 };

static lin_status find_pdf(const char *name, int64_t *pdf, lin_error *err)
{
    static const char *const names[] = {
        [LIN_PDF_UNIFORM] = "uniform", [LIN_PDF_NORMAL] = "normal", [LIN_PDF_POISSON] = "poisson"};
    for (*pdf = 0; *pdf < (int64_t)LIN_COUNT(names); ++*pdf)
        if (strcasecmp(name, names[*pdf]) == 0) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "unknown pdf \"%s\"\n%s", name,
                    "The choices are \"uniform\", \"normal\" and \"poisson\".");
}

lin_status dml_seed(dml_machine *m, const dml_value *given, int64_t *seed)
{
    *seed = dml_integer_or(given, NO_SEED);
    if (*seed != NO_SEED) return LIN_OK;
    m->effects++;
    if (getrandom(seed, sizeof *seed, 0) != (ssize_t)sizeof *seed)
        return lin_fail(m->err, LIN_ERR_IO, "cannot draw a seed: %s", strerror(errno));
    *seed &= INT64_MAX;
    return LIN_OK;
}

static lin_status random_matrix(dml_machine *m, const dml_invocation *in)
{
    dml_value *const *given = in->given;
    lin_param params[LIN_MAX_PARAMS] = {
        [LIN_RAND_ROWS] = {.integer = dml_integer_or(given[LIN_RAND_ROWS], 1)},
        [LIN_RAND_COLS] = {.integer = dml_integer_or(given[LIN_RAND_COLS], 1)},
        [LIN_RAND_MIN] = {.real = dml_double_or(given[LIN_RAND_MIN], 0)},
        [LIN_RAND_MAX] = {.real = dml_double_or(given[LIN_RAND_MAX], 1)},
        [LIN_RAND_SPARSITY] = {.real = dml_double_or(given[LIN_RAND_SPARSITY], 1)},
        [LIN_RAND_LAMBDA] = {.real = dml_double_or(given[LIN_RAND_LAMBDA], 1)},
    };
    LIN_TRY(find_pdf(dml_string_or(given[LIN_RAND_PDF], "uniform"), &params[LIN_RAND_PDF].integer,
                     m->err));
    LIN_TRY(dml_seed(m, given[LIN_RAND_SEED], &params[LIN_RAND_SEED].integer));
    return dml_apply(m, in->call->op, params, DML_MATRIX);
}

const dml_builtin dml_matrix_builtins[] = {
    {"t", &one_matrix, dml_run_operator, .op = "t"},
    {"solve", &linear_system, dml_run_operator, .op = "solve"},
    {"diag", &one_matrix, diagonal, .op = "diagMatrix",
     .doc = "A column as a diagonal, or a square matrix's diagonal."},
    {"matrix", &matrix_signature, matrix, .op = "reshape",
     .doc = "Fills with a number, reads a string of numbers, or reshapes a matrix."},
    {"seq", &seq_signature, seq, .op = "seq"},
    {"rand", &rand_signature, random_matrix, .op = "rand"},
    {"Rand", &rand_signature, random_matrix, .op = "rand"},
    {0},
};
