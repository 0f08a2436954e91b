#include "matrix.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const double awkward[AWKWARD_NUMBERS] = {
    NAN, INFINITY, -INFINITY, 0.0, -0.0, 1, -1, 2, -3, 7,
    0.5, -2.5, 0.49999999999999994, 0.9999999999999999, /* where rounding turns */
    0x1p52 + 1, 0x1p63, -1e19,                          /* where integers end */
    709.7, 710, -745,                                   /* where exp does */
    DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN};
/* clang-format on */

/* SplitMix64. */
static uint64_t next_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

static int64_t next_below(uint64_t *state, int64_t bound)
{
    return (int64_t)(next_bits(state) % (uint64_t)bound);
}

static double next_ordinary(uint64_t *state)
{
    double number = (double)(next_bits(state) >> 11) * 0x1p-53 * 6 - 3;
    switch (next_bits(state) % 8) {
    case 0: return 0;
    case 1: return trunc(number);
    case 2: return trunc(2 * number) / 2;
    default: return number;
    }
}

static double next_cell(uint64_t *state, flavour kind, int64_t index)
{
    double number = next_ordinary(state);
    switch (kind) {
    case HOSTILE:
        return next_bits(state) % 2 ? number : awkward[next_below(state, AWKWARD_NUMBERS)];
    case EACH_AWKWARD: return awkward[index % AWKWARD_NUMBERS];
    case NEAR_ONE:
    case NEAR_ONE_SPRINKLED: return (next_bits(state) % 2 ? 1 : -1) * (1 + number / 1024);
    case TWOS: return 2;
    case LABELS: return index % 5 ? floor(number + 4) : number + 4;
    case COUNTS: return index ? (double)next_below(state, 4) : 1;
    case SHARES: return index % 7 == 3 ? 1 : fabs(number) / 3;
    default: return number;
    }
}

/* The last cell is always one, since that is where a loop's tail goes wrong. */
static void sprinkle(matrix m, uint64_t *state)
{
    int64_t count = matrix_count(m);
    if (count == 0) return;
    if (next_bits(state) % 2) m.cells[next_below(state, count)] = NAN;
    if (next_bits(state) % 2) m.cells[next_below(state, count)] = -INFINITY;
    m.cells[count - 1] = next_bits(state) % 4 ? INFINITY : NAN;
}

/* Each row is ruled by one cell, which lies off the diagonal. */
static void make_regular(matrix m)
{
    for (int64_t i = 0; i < m.rows; i++) {
        *at(m, i, i) = 0;
        *at(m, i, (i + m.rows / 2) % m.rows) = 4 * (double)m.rows;
    }
}

static void make_definite(matrix m)
{
    for (int64_t i = 0; i < m.rows; i++) {
        for (int64_t j = 0; j < i; j++)
            *at(m, i, j) = *at(m, j, i);
        *at(m, i, i) += 4 * (double)m.rows;
    }
}

static void make_ranked(matrix m)
{
    for (int64_t i = 0; i < m.rows; i++) {
        *at(m, i, 0) = i == 0 ? -2 : *at(m, i - 1, 0) + floor(fabs(*at(m, i, 0)));
        *at(m, i, 1) = i == 0 ? 1 : *at(m, i - 1, 1) + floor(fabs(*at(m, i, 1)));
    }
}

matrix matrix_zeros(int64_t rows, int64_t cols)
{
    matrix m = {rows, cols, calloc((size_t)(rows * cols) + 1, sizeof(double))};
    if (!m.cells) abort();
    return m;
}

matrix matrix_random(int64_t rows, int64_t cols, flavour kind, uint64_t seed)
{
    matrix m = matrix_zeros(rows, cols);
    uint64_t state = seed;
    for (int64_t i = 0; i < matrix_count(m); i++)
        m.cells[i] = next_cell(&state, kind, i);

    if (kind == SPRINKLED || kind == NEAR_ONE_SPRINKLED) sprinkle(m, &state);
    if (kind == REGULAR || kind == REGULAR_WITH_NAN || kind == SINGULAR) make_regular(m);
    if (kind == DEFINITE) make_definite(m);
    if (kind == RANKED) make_ranked(m);
    if (kind == REGULAR_WITH_NAN) *at(m, rows / 3, cols / 2) = NAN;
    for (int64_t i = 0; kind == SINGULAR && i < rows; i++)
        *at(m, i, cols * 2 / 3) = 0;
    return m;
}

bool matrix_identical(matrix a, matrix b)
{
    if (a.rows != b.rows || a.cols != b.cols) return false;
    const void *bits = a.cells;
    return matrix_count(a) == 0 || !memcmp(bits, b.cells, (size_t)matrix_count(a) * sizeof(double));
}
