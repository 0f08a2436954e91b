/* reference_factors.c: factorisations and Fourier transforms.
 *
 * Factors must multiply back to their matrix, and SystemDS's record has their signs. Any that is
 * not of its promised form is first made so, which spoils the product. */
#include "reference.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past 25, LAPACK divides and conquers. */
static const int64_t sizes[] = {1, 2, 5, 67};

static void add_squares(trial_list *list, flavour kind)
{
    for (size_t i = 0; i < LIN_COUNT(sizes); i++)
        add_trial(list,
                  (trial){.operands = {{sizes[i], sizes[i], kind, i % 2 ? STRIDED : STACKED}}});
}

static void definite_trials(trial_list *list)
{
    add_squares(list, DEFINITE);
}

static void square_trials(trial_list *list)
{
    add_squares(list, DEFINITE);
    add_squares(list, REGULAR);
}

static void oblong_trials(trial_list *list)
{
    add_squares(list, TWOS);
    for (size_t i = 0; i < LIN_COUNT(sizes); i++)
        for (size_t k = 0; k < LIN_COUNT(sizes); k++)
            add_trial(list, (trial){.operands = {{sizes[i], sizes[k], ORDINARY, STRIDED}}});
}

static void eigen_trials(trial_list *list)
{
    add_squares(list, DEFINITE);
    add_squares(list, TWOS);
}

static answer same_matrix(const question *asked)
{
    matrix a = asked->inputs[0];
    answer out = answer_new(a.rows, a.cols);
    memcpy(out.value.cells, a.cells, (size_t)matrix_count(a) * sizeof(double));
    return answer_roughly(out, 1e-12);
}

static matrix rows_of(matrix m, int64_t first, int64_t count)
{
    return (matrix){count, m.cols, at(m, first, 0)};
}

/* a %*% diag(scales) %*% b, or with t(b). `scales` are `step` apart, or NULL. */
static matrix times(matrix a, const double *scales, int64_t step, matrix b, bool transposed)
{
    matrix out = matrix_zeros(a.rows, transposed ? b.rows : b.cols);
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.cols; j++)
            for (int64_t k = 0; k < a.cols; k++)
                *at(out, i, j) += *at(a, i, k) * (scales ? scales[k * step] : 1) *
                                  *(transposed ? at(b, j, k) : at(b, k, j));
    return out;
}

static matrix triangle(matrix m, bool lower)
{
    for (int64_t i = 0; i < m.rows; i++)
        for (int64_t j = 0; j < m.cols; j++)
            if (lower ? j > i : j < i) *at(m, i, j) = 0;
    return m;
}

/* 0 if the columns are orthonormal, and else NaN. */
static double skew_of(matrix q)
{
    for (int64_t i = 0; i < q.cols; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double product = 0;
            for (int64_t k = 0; k < q.rows; k++)
                product += *at(q, k, i) * *at(q, k, j);
            if (!(fabs(product - (i == j)) < 1e-13)) return NAN;
        }
    }
    return 0;
}

static matrix from_inverse(const question *asked, matrix inverse)
{
    matrix one = times(asked->inputs[0], NULL, 0, inverse, false),
           a = times(one, NULL, 0, asked->inputs[0], false);
    free(one.cells);
    return a;
}

static matrix from_cholesky(const question *asked, matrix l)
{
    (void)asked;
    return times(triangle(l, true), NULL, 0, l, true);
}

static matrix from_root(const question *asked, matrix root)
{
    (void)asked;
    return times(root, NULL, 0, root, false);
}

static matrix from_lu(const question *asked, matrix stacked)
{
    int64_t n = asked->inputs[0].rows;
    matrix lu = times(triangle(rows_of(stacked, n, n), true), NULL, 0,
                      triangle(rows_of(stacked, 2 * n, n), false), false);
    matrix a = matrix_zeros(n, n);
    for (int64_t k = 0; k < n * n; k++)
        for (int64_t j = 0; j < n; j++)
            *at(a, k % n, j) += stacked.cells[k] * *at(lu, k / n, j);
    free(lu.cells);
    return a;
}

/* Column k of H reflects by I - h t(h) / h[k]. */
static matrix from_qr(const question *asked, matrix stacked)
{
    int64_t rows = asked->inputs[0].rows;
    matrix h = rows_of(stacked, 0, rows), a = matrix_zeros(rows, stacked.cols);
    memcpy(a.cells, triangle(rows_of(stacked, rows, rows), false).cells,
           (size_t)matrix_count(a) * sizeof(double));
    for (int64_t k = LIN_MIN(rows, a.cols); k-- > 0;) {
        for (int64_t j = 0; j < a.cols && *at(h, k, k) != 0; j++) {
            double along = 0;
            for (int64_t i = 0; i < rows; i++)
                along += *at(h, i, k) * *at(a, i, j) / *at(h, k, k);
            for (int64_t i = 0; i < rows; i++)
                *at(a, i, j) -= along * *at(h, i, k);
        }
    }
    return a;
}

static matrix from_eigen(const question *asked, matrix stacked)
{
    matrix vectors = rows_of(stacked, 1, asked->inputs[0].rows),
           a = times(vectors, stacked.cells, 1, vectors, true);
    a.cells[0] += skew_of(vectors);
    for (int64_t k = 1; k < stacked.cols; k++)
        if (stacked.cells[k] < stacked.cells[k - 1]) a.cells[0] = NAN;
    return a;
}

static matrix from_svd(const question *asked, matrix stacked)
{
    int64_t rows = asked->inputs[0].rows, rank = stacked.cols;
    matrix u = rows_of(stacked, 0, rows), s = rows_of(stacked, rows, rank),
           v = rows_of(stacked, rows + rank, asked->inputs[0].cols);
    matrix a = times(u, s.cells, rank + 1, v, true);
    a.cells[0] += skew_of(u) + skew_of(v);
    for (int64_t k = 0; k < rank; k++)
        if (*at(s, k, k) < (k + 1 < rank ? *at(s, k + 1, k + 1) : 0)) a.cells[0] = NAN;
    return a;
}

static void det_trials(trial_list *list)
{
    for (int64_t n = 1; n <= 6; n++)
        for (int repeat = 0; repeat < 3; repeat++)
            add_trial(list, (trial){.operands = {{n, n, repeat ? ORDINARY : TWOS, STRIDED}}});
}

/* Of the rows from `row`, and the columns that are not among the bits of `used`. */
static double expansion(matrix a, int64_t row, unsigned used)
{
    double sum = row == a.rows, sign = 1;
    for (int64_t j = 0; j < a.cols; j++) {
        if (used >> j & 1) continue;
        sum += sign * *at(a, row, j) * expansion(a, row + 1, used | 1U << j);
        sign = -sign;
    }
    return sum;
}

static answer det(const question *asked)
{
    answer out = answer_new(1, 1);
    out.value.cells[0] = expansion(asked->inputs[0], 0, 0);
    return answer_roughly(out, 1e-12);
}

/* ---- Fourier transforms -------------------------------------------------------------------- */

static void fourier_trials(trial_list *list)
{
    static const int64_t shapes[][2] = {{1, 1}, {1, 64}, {8, 1}, {4, 32}};
    for (size_t i = 0; i < LIN_COUNT(shapes); i++) {
        operand part = {shapes[i][0], shapes[i][1], ORDINARY, STRIDED};
        add_trial(list, (trial){.operands = {part, part}});
        add_trial(list, (trial){.operands = {part, {1, 1, TWOS, LITERAL}}});
    }
}

static void stft_trials(trial_list *list)
{
    static const int64_t windows[][2] = {{1, 0}, {4, 3}, {8, 2}, {32, 0}};
    operand part = {3, 21, ORDINARY, STRIDED};
    for (size_t i = 0; i < LIN_COUNT(windows); i++)
        add_trial(list, (trial){{part, part}, {{windows[i][0]}, {windows[i][1]}}});
}

static double complex signal_at(const question *asked, int64_t row, int64_t col)
{
    matrix re = asked->inputs[0], im = asked->inputs[1];
    return col >= re.cols ? 0 : *at(re, row, col) + I * *at(im, row % im.rows, col % im.cols);
}

static void put(answer *out, int64_t row, int64_t col, double complex value)
{
    *at(out->value, row, col) = creal(value);
    *at(out->value, out->value.rows / 2 + row, col) = cimag(value);
}

static answer fourier(const question *asked)
{
    const char *name = asked->reference->name;
    bool inverse = name[0] == 'i', each_row = strchr(name, '_');
    int64_t rows = asked->inputs[0].rows, cols = asked->inputs[0].cols, depth = each_row ? 1 : rows;
    answer out = answer_new(2 * rows, cols);
    for (int64_t k = 0; k < rows * cols; k++) {
        int64_t row = k / cols, col = k % cols;
        double complex sum = 0;
        for (int64_t i = 0; i < depth; i++) {
            for (int64_t j = 0; j < cols; j++) {
                double turns = (double)(i * row) / (double)rows + (double)(j * col) / (double)cols;
                sum += signal_at(asked, each_row ? row : i, j) *
                       cexp((inverse ? 2 : -2) * M_PI * I * turns);
            }
        }
        put(&out, row, col, inverse ? sum / (double)(depth * cols) : sum);
    }
    return answer_roughly(out, 1e-12);
}

static answer stft(const question *asked)
{
    int64_t window = asked->params[0].integer, step = window - asked->params[1].integer, frames = 1;
    while ((frames - 1) * step + window < asked->inputs[0].cols)
        frames++;
    answer out = answer_new(2 * asked->inputs[0].rows, frames * window);
    for (int64_t i = 0; i < asked->inputs[0].rows; i++) {
        for (int64_t col = 0; col < out.value.cols; col++) {
            double complex sum = 0;
            for (int64_t j = 0; j < window; j++)
                sum += signal_at(asked, i, col / window * step + j) *
                       cexp(-2 * M_PI * I * (double)(j * col % window) / (double)window);
            put(&out, i, col, sum);
        }
    }
    return answer_roughly(out, 1e-12);
}

const reference factor_references[] = {
    {"inv", square_trials, same_matrix, .host_only = true, .restate = from_inverse},
    {"det", det_trials, det, .host_only = true},
    {"cholesky", definite_trials, same_matrix, .host_only = true, .restate = from_cholesky},
    {"lu", square_trials, same_matrix, .host_only = true, .restate = from_lu},
    {"qr", oblong_trials, same_matrix, .host_only = true, .restate = from_qr},
    {"eigen", eigen_trials, same_matrix, .host_only = true, .restate = from_eigen},
    {"svd", oblong_trials, same_matrix, .host_only = true, .restate = from_svd},
    {"sqrtMatrixJava", definite_trials, same_matrix, .host_only = true, .restate = from_root},
    {"fft", fourier_trials, fourier, .host_only = true},
    {"ifft", fourier_trials, fourier, .host_only = true},
    {"fft_linearized", fourier_trials, fourier, .host_only = true},
    {"ifft_linearized", fourier_trials, fourier, .host_only = true},
    {"stft", stft_trials, stft, .host_only = true},
    {0},
};
