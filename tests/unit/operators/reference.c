#include "reference.h"

#include "graph/random.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* A sum in another order may differ by this share of its terms' magnitudes. */
static const double sum_slack = 1e-13;

answer answer_new(int64_t rows, int64_t cols)
{
    return (answer){LIN_OK, matrix_zeros(rows, cols), matrix_zeros(rows, cols)};
}

answer answer_roughly(answer expected, double share)
{
    double largest = 1;
    for (int64_t i = 0; i < matrix_count(expected.value); i++)
        if (isfinite(expected.value.cells[i]))
            largest = fmax(largest, fabs(expected.value.cells[i]));
    for (int64_t i = 0; i < matrix_count(expected.value); i++)
        expected.slack.cells[i] = share * largest;
    return expected;
}

void answer_free(answer *expected)
{
    free(expected->value.cells);
    free(expected->slack.cells);
}

/* ---- Aggregates ---------------------------------------------------------------------------- */

/* Folds `count` cells, `step` apart, into cell `index` of the answer. */
static void fold(const question *asked, const double *cells, int64_t count, int64_t step,
                 answer *out, int64_t index)
{
    double (*join)(double, double) = asked->reference->binary;
    double result = join == reference_add        ? 0
                    : join == reference_multiply ? 1
                    : join == reference_min      ? INFINITY
                                                 : -INFINITY;
    double magnitude = 0;
    for (int64_t k = 0; k < count; k++) {
        result = join(result, cells[k * step]);
        magnitude += fabs(cells[k * step]);
    }
    out->value.cells[index] = result;
    if (join == reference_add) out->slack.cells[index] = sum_slack * magnitude;
    if (join == reference_multiply)
        out->slack.cells[index] = (double)count * DBL_EPSILON * fabs(result);
}

static answer fold_all(const question *asked)
{
    answer out = answer_new(1, 1);
    fold(asked, asked->inputs[0].cells, matrix_count(asked->inputs[0]), 1, &out, 0);
    return out;
}

static answer fold_rows(const question *asked)
{
    matrix x = asked->inputs[0];
    answer out = answer_new(x.rows, 1);
    for (int64_t i = 0; i < x.rows; i++)
        fold(asked, at(x, i, 0), x.cols, 1, &out, i);
    return out;
}

static answer fold_cols(const question *asked)
{
    matrix x = asked->inputs[0];
    answer out = answer_new(1, x.cols);
    for (int64_t j = 0; j < x.cols; j++)
        fold(asked, at(x, 0, j), x.rows, x.cols, &out, j);
    return out;
}

/* The last column that holds the extreme of the row's numbers, or 1 if it has none. */
static answer row_index(const question *asked)
{
    matrix x = asked->inputs[0];
    answer out = answer_new(x.rows, 1);
    for (int64_t i = 0; i < x.rows; i++) {
        double extreme = NAN;
        for (int64_t j = 0; j < x.cols; j++)
            extreme = asked->reference->binary(extreme, *at(x, i, j));
        out.value.cells[i] = 1;
        for (int64_t j = 0; j < x.cols; j++)
            if (*at(x, i, j) == extreme) out.value.cells[i] = (double)j + 1;
    }
    return out;
}

/* ---- Algebra ------------------------------------------------------------------------------- */

static double cell_of(matrix m, bool transposed, int64_t row, int64_t col)
{
    return transposed ? *at(m, col, row) : *at(m, row, col);
}

static answer multiply(matrix a, bool transpose_a, matrix b, bool transpose_b)
{
    int64_t depth = transpose_a ? a.rows : a.cols;
    answer out = answer_new(transpose_a ? a.cols : a.rows, transpose_b ? b.rows : b.cols);
    for (int64_t i = 0; i < out.value.rows; i++) {
        for (int64_t j = 0; j < out.value.cols; j++) {
            double sum = 0;
            double magnitude = 0;
            for (int64_t k = 0; k < depth; k++) {
                double term = cell_of(a, transpose_a, i, k) * cell_of(b, transpose_b, k, j);
                sum += term;
                magnitude += fabs(term);
            }
            *at(out.value, i, j) = sum;
            *at(out.slack, i, j) = sum_slack * magnitude;
        }
    }
    return out;
}

static answer product(const question *asked)
{
    return multiply(asked->inputs[0], false, asked->inputs[1], false);
}

static answer crossprod(const question *asked)
{
    return multiply(asked->inputs[0], true, asked->inputs[1], false);
}

static answer tcrossprod(const question *asked)
{
    return multiply(asked->inputs[0], false, asked->inputs[1], true);
}

static answer gram(const question *asked)
{
    return multiply(asked->inputs[0], true, asked->inputs[0], false);
}

static answer transpose(const question *asked)
{
    matrix x = asked->inputs[0];
    answer out = answer_new(x.cols, x.rows);
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t j = 0; j < x.cols; j++)
            *at(out.value, j, i) = *at(x, i, j);
    return out;
}

static void paste(matrix from, matrix to, int64_t row, int64_t col)
{
    for (int64_t i = 0; i < from.rows; i++)
        for (int64_t j = 0; j < from.cols; j++)
            *at(to, row + i, col + j) = *at(from, i, j);
}

/* One step of Gauss and Jordan's method. Returns false if the column has no pivot. */
static bool clear_column(matrix system, int64_t col)
{
    int64_t best = col;
    for (int64_t i = col; i < system.rows; i++)
        if (fabs(*at(system, i, col)) > fabs(*at(system, best, col)) || isnan(*at(system, i, col)))
            best = i;
    double pivot = *at(system, best, col);
    if (pivot == 0) return false;

    for (int64_t j = col; j < system.cols; j++) {
        double scaled = *at(system, best, j) / pivot;
        *at(system, best, j) = *at(system, col, j);
        *at(system, col, j) = scaled;
    }
    for (int64_t i = 0; i < system.rows; i++) {
        double factor = *at(system, i, col);
        for (int64_t j = col; i != col && j < system.cols; j++)
            *at(system, i, j) -= factor * *at(system, col, j);
    }
    return true;
}

static answer solve(const question *asked)
{
    matrix a = asked->inputs[0];
    matrix b = asked->inputs[1];
    matrix system = matrix_zeros(a.rows, a.cols + b.cols);
    paste(a, system, 0, 0);
    paste(b, system, 0, a.cols);

    answer out = answer_new(b.rows, b.cols);
    for (int64_t col = 0; col < a.cols && out.status == LIN_OK; col++)
        if (!clear_column(system, col)) out.status = LIN_ERR_NUMERIC;
    for (int64_t i = 0; i < b.rows; i++) {
        for (int64_t j = 0; j < b.cols; j++) {
            *at(out.value, i, j) = *at(system, i, a.cols + j);
            *at(out.slack, i, j) = 1e-13 / (double)a.rows; /* x is of the order of 1 / n */
        }
    }
    free(system.cells);
    return out;
}

/* ---- Structure ----------------------------------------------------------------------------- */

static answer same(const question *asked)
{
    answer out = answer_new(asked->inputs[0].rows, asked->inputs[0].cols);
    paste(asked->inputs[0], out.value, 0, 0);
    return out;
}

static answer slice(const question *asked)
{
    int64_t row = asked->params[0].integer - 1;
    int64_t col = asked->params[2].integer - 1;
    answer out = answer_new(asked->params[1].integer - row, asked->params[3].integer - col);
    for (int64_t i = 0; i < out.value.rows; i++)
        for (int64_t j = 0; j < out.value.cols; j++)
            *at(out.value, i, j) = *at(asked->inputs[0], row + i, col + j);
    return out;
}

static answer assign(const question *asked)
{
    answer out = same(asked);
    matrix source = asked->inputs[1];
    int64_t next = 0;
    for (int64_t i = asked->params[0].integer; i <= asked->params[1].integer; i++)
        for (int64_t j = asked->params[2].integer; j <= asked->params[3].integer; j++)
            *at(out.value, i - 1, j - 1) = source.cells[next++ % matrix_count(source)];
    return out;
}

static answer bind(const question *asked, int64_t row, int64_t col)
{
    answer out = answer_new(row + asked->inputs[1].rows, col + asked->inputs[1].cols);
    paste(asked->inputs[0], out.value, 0, 0);
    paste(asked->inputs[1], out.value, row, col);
    return out;
}

static answer rbind(const question *asked)
{
    return bind(asked, asked->inputs[0].rows, 0);
}

static answer cbind(const question *asked)
{
    return bind(asked, 0, asked->inputs[0].cols);
}

static answer zeros(const question *asked)
{
    return answer_new(asked->params[0].integer, asked->params[1].integer);
}

/* Repeats the input's cells, row by row, until the result is full. */
static answer pour(const question *asked)
{
    answer out = zeros(asked);
    for (int64_t i = 0; i < matrix_count(out.value); i++)
        out.value.cells[i] = asked->inputs[0].cells[i % matrix_count(asked->inputs[0])];
    return out;
}

static answer diag_matrix(const question *asked)
{
    matrix column = asked->inputs[0];
    answer out = answer_new(column.rows, column.rows);
    for (int64_t i = 0; i < column.rows; i++)
        *at(out.value, i, i) = column.cells[i];
    return out;
}

static answer diag_of(const question *asked)
{
    matrix square = asked->inputs[0];
    answer out = answer_new(square.rows, 1);
    for (int64_t i = 0; i < square.rows; i++)
        out.value.cells[i] = *at(square, i, i);
    return out;
}

/* ---- Generators ---------------------------------------------------------------------------- */

static answer seq(const question *asked)
{
    answer out = answer_new(asked->params[LIN_SEQ_ROWS].integer, 1);
    for (int64_t i = 0; i < out.value.rows; i++)
        out.value.cells[i] = i == 0 ? asked->params[LIN_SEQ_FROM].real
                                    : out.value.cells[i - 1] + asked->params[LIN_SEQ_STEP].real;
    return out;
}

static answer random_cells(const question *asked)
{
    answer out = zeros(asked);
    lin_rand spec = lin_rand_of(asked->params);
    lin_rand_range all = {
        {out.value.cells, out.value.rows, out.value.cols, out.value.cols, 0}, 0, out.value.rows};
    lin_well seeds;
    lin_rand_block_seeds(&seeds, spec.seed, all);
    for (int64_t i = 0; i < lin_rand_part_count(all); i++)
        lin_rand_fill_part(&spec, lin_well_next64(&seeds), lin_rand_part_at(all, i));
    for (int64_t i = 0; spec.pdf == LIN_PDF_NORMAL && i < matrix_count(out.value); i++)
        out.slack.cells[i] = 6 * DBL_EPSILON * fabs(out.value.cells[i]);
    return out;
}

/* ---- By name ------------------------------------------------------------------------------- */

static const reference rows[] = {
    {"sum", aggregate_trials, fold_all, .binary = reference_add},
    {"prod", prod_trials, fold_all, .binary = reference_multiply},
    {"allMin", aggregate_trials, fold_all, .binary = reference_min},
    {"allMax", aggregate_trials, fold_all, .binary = reference_max},
    {"rowSums", aggregate_trials, fold_rows, .binary = reference_add},
    {"rowProds", prod_trials, fold_rows, .binary = reference_multiply},
    {"rowMins", aggregate_trials, fold_rows, .binary = reference_min},
    {"rowMaxs", aggregate_trials, fold_rows, .binary = reference_max},
    {"colSums", aggregate_trials, fold_cols, .binary = reference_add},
    {"colProds", prod_trials, fold_cols, .binary = reference_multiply},
    {"colMins", aggregate_trials, fold_cols, .binary = reference_min},
    {"colMaxs", aggregate_trials, fold_cols, .binary = reference_max},
    {"rowIndexMin", row_index_trials, row_index, .binary = fmin},
    {"rowIndexMax", row_index_trials, row_index, .binary = fmax},

    {"%*%", product_trials, .compute = product},
    {"crossprod", crossprod_trials, .compute = crossprod},
    {"tcrossprod", tcrossprod_trials, .compute = tcrossprod},
    {"gram", gram_trials, .compute = gram},
    {"t", transpose_trials, .compute = transpose},
    {"solve", solve_trials, .compute = solve},

    {"slice", slice_trials, .compute = slice},
    {"assign", assign_trials, .compute = assign},
    {"rbind", rbind_trials, .compute = rbind},
    {"cbind", cbind_trials, .compute = cbind},
    {"reshape", reshape_trials, .compute = pour},
    {"diagMatrix", diag_matrix_trials, .compute = diag_matrix},
    {"diagOf", diag_of_trials, .compute = diag_of},
    {"result", result_trials, .compute = same},

    {"fill", fill_trials, .compute = pour},
    {"zeros", fill_trials, .compute = zeros},
    {"seq", seq_trials, .compute = seq},
    {"rand", rand_trials, .compute = random_cells},
    {0},
};

const reference *reference_find(const char *name)
{
    const reference *const families[] = {rows,
                                         cellwise_references,
                                         reordering_references,
                                         group_references,
                                         factor_references,
                                         image_references};
    for (size_t i = 0; i < LIN_COUNT(families); i++)
        for (const reference *row = families[i]; row->name; row++)
            if (!strcmp(row->name, name)) return row;
    return NULL;
}
