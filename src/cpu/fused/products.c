/* products.c: a block of the result stays in registers while a panel of the right factor passes. */
#include "cpu/fused/products.h"

#include "base/status.h"
#include "cpu/grid.h"
#include "cpu/simd.h"

#include <string.h>

enum {
    ROWS = LIN_BLOCK_ROWS,
    WIDEST_PANEL = 16,
    CROSS_DEPTH = 128 /* rows of a tile that are packed at once */
};

/* out = start + left %*% panel, for ROWS rows and a panel's columns. */
typedef struct block {
    const double *left[ROWS];
    int64_t left_step; /* from one term to the next */
    const double *panel;
    int64_t depth;
    double *out;
    int64_t out_stride;
    bool adds; /* `start` is `out`, and else zero */
} block;

typedef struct multiplier {
    int64_t panel_cols;
    void (*multiply)(const block *job);
} multiplier;

/* ---- One block ----------------------------------------------------------------------------- */

enum { PLAIN_PANEL = 4 };

static void multiply_plainly(const block *job)
{
    double sums[ROWS][PLAIN_PANEL] = {0};
    for (int64_t k = 0; k < job->depth; k++)
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < PLAIN_PANEL; j++)
                sums[i][j] += job->left[i][k * job->left_step] * job->panel[k * PLAIN_PANEL + j];
    for (int i = 0; i < ROWS; i++) {
        double *out = job->out + i * job->out_stride;
        for (int j = 0; j < PLAIN_PANEL; j++)
            out[j] = job->adds ? out[j] + sums[i][j] : sums[i][j];
    }
}

#ifdef __x86_64__
#include <immintrin.h>

#define UNROLLED _Pragma("GCC unroll 6")

__attribute__((target("avx2,fma"))) static void multiply_avx2(const block *job)
{
    __m256d low[ROWS], high[ROWS];
    for (int i = 0; i < ROWS; i++)
        low[i] = high[i] = _mm256_setzero_pd();
    const double *panel = job->panel, *end = panel + job->depth * 8;
    for (int64_t at = 0; panel < end; panel += 8, at += job->left_step) {
        __m256d first = _mm256_loadu_pd(panel), second = _mm256_loadu_pd(panel + 4);
        UNROLLED
        for (int i = 0; i < ROWS; i++) {
            __m256d factor = _mm256_set1_pd(job->left[i][at]);
            low[i] = _mm256_fmadd_pd(factor, first, low[i]);
            high[i] = _mm256_fmadd_pd(factor, second, high[i]);
        }
    }
    const block done = *job;
    UNROLLED
    for (int i = 0; i < ROWS; i++) {
        double *out = done.out + i * done.out_stride;
        if (done.adds) low[i] += _mm256_loadu_pd(out);
        if (done.adds) high[i] += _mm256_loadu_pd(out + 4);
        _mm256_storeu_pd(out, low[i]);
        _mm256_storeu_pd(out + 4, high[i]);
    }
}

__attribute__((target("avx512f"))) static void multiply_avx512(const block *job)
{
    __m512d low[ROWS], high[ROWS];
    for (int i = 0; i < ROWS; i++)
        low[i] = high[i] = _mm512_setzero_pd();
    const double *panel = job->panel, *end = panel + job->depth * 16;
    for (int64_t at = 0; panel < end; panel += 16, at += job->left_step) {
        __m512d first = _mm512_loadu_pd(panel), second = _mm512_loadu_pd(panel + 8);
        UNROLLED
        for (int i = 0; i < ROWS; i++) {
            __m512d factor = _mm512_set1_pd(job->left[i][at]);
            low[i] = _mm512_fmadd_pd(factor, first, low[i]);
            high[i] = _mm512_fmadd_pd(factor, second, high[i]);
        }
    }
    const block done = *job;
    UNROLLED
    for (int i = 0; i < ROWS; i++) {
        double *out = done.out + i * done.out_stride;
        if (done.adds) low[i] += _mm512_loadu_pd(out);
        if (done.adds) high[i] += _mm512_loadu_pd(out + 8);
        _mm512_storeu_pd(out, low[i]);
        _mm512_storeu_pd(out + 8, high[i]);
    }
}
#endif

static multiplier best_multiplier(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) return (multiplier){16, multiply_avx512};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return (multiplier){8, multiply_avx2};
#endif
    return (multiplier){PLAIN_PANEL, multiply_plainly};
}

/* ---- One panel ----------------------------------------------------------------------------- */

/* A block that overhangs `part` is made aside. */
static void multiply_edge(multiplier by, block job, lin_tile part)
{
    double aside[ROWS * WIDEST_PANEL];
    bool adds = job.adds;
    job.out = aside;
    job.out_stride = WIDEST_PANEL;
    job.adds = false;
    by.multiply(&job);
    for (int64_t i = 0; i < part.rows; i++) {
        double *out = part.data + i * part.stride;
        for (int64_t j = 0; j < part.cols; j++)
            out[j] = (adds ? out[j] : 0) + aside[i * WIDEST_PANEL + j];
    }
}

static void multiply_panel(multiplier by, lin_factor left, const double *panel, lin_tile out,
                           bool adds)
{
    int64_t down = left.transposed ? 1 : left.tile.stride;
    block job = {.left_step = left.transposed ? left.tile.stride : 1,
                 .panel = panel,
                 .depth = left.transposed ? left.tile.rows : left.tile.cols,
                 .out_stride = out.stride,
                 .adds = adds};
    for (int64_t row = 0; row < out.rows; row += ROWS) {
        int64_t rows = LIN_MIN(ROWS, out.rows - row);
        for (int64_t i = 0; i < ROWS; i++)
            job.left[i] = left.tile.data + (row + LIN_MIN(i, rows - 1)) * down;
        job.out = out.data + row * out.stride;
        if (rows == ROWS && out.cols == by.panel_cols)
            by.multiply(&job);
        else
            multiply_edge(by, job, lin_tile_part(out, row, 0, rows, out.cols));
    }
}

LIN_SPECIALISED void copy_panel(lin_tile from, double *panel, int64_t width)
{
    for (int64_t k = 0; k < from.rows; k++)
        memcpy(panel + k * width, from.data + k * from.stride, (size_t)width * sizeof *panel);
}

/* The columns from `col`, row after row, and padded with zeros. */
LIN_VECTORISED static void pack_panel(const lin_factor *right, int64_t col, int64_t width,
                                      double *panel)
{
    lin_tile from = right->tile;
    bool transposed = right->transposed;
    int64_t cols = LIN_MIN(width, (transposed ? from.rows : from.cols) - col);
    if (!transposed && cols == width && width != PLAIN_PANEL) {
        from.data += col;
        width == 8 ? copy_panel(from, panel, 8) : copy_panel(from, panel, WIDEST_PANEL);
        return;
    }
    int64_t depth = transposed ? from.cols : from.rows;
    int64_t down = transposed ? 1 : from.stride, across = transposed ? from.stride : 1;
    for (int64_t k = 0; k < depth; k++)
        for (int64_t j = 0; j < width; j++)
            panel[k * width + j] = j < cols ? from.data[k * down + (col + j) * across] : 0;
}

/* ---- Whole products ------------------------------------------------------------------------ */

static lin_tile columns_from(lin_tile tile, int64_t col, int64_t most)
{
    return lin_tile_part(tile, 0, col, tile.rows, LIN_MIN(most, tile.cols - col));
}

int64_t lin_packed_cells(int64_t depth, int64_t cols)
{
    return depth * lin_parts(cols, WIDEST_PANEL) * WIDEST_PANEL;
}

void lin_pack_factor(lin_factor right, double *packed)
{
    int64_t width = best_multiplier().panel_cols;
    int64_t depth = right.transposed ? right.tile.cols : right.tile.rows;
    int64_t cols = right.transposed ? right.tile.rows : right.tile.cols;
    for (int64_t col = 0; col < cols; col += width)
        pack_panel(&right, col, width, packed + col * depth);
}

void lin_tile_multiply(lin_tile left, const double *packed, lin_tile out)
{
    multiplier by = best_multiplier();
    for (int64_t col = 0; col < out.cols; col += by.panel_cols)
        multiply_panel(by, (lin_factor){left, false}, packed + col * left.cols,
                       columns_from(out, col, by.panel_cols), false);
}

void lin_tile_add_cross(lin_tile left, lin_tile right, lin_tile out)
{
    multiplier by = best_multiplier();
    _Alignas(64) double panel[CROSS_DEPTH * WIDEST_PANEL];
    for (int64_t row = 0; row < left.rows; row += CROSS_DEPTH) {
        int64_t depth = LIN_MIN(CROSS_DEPTH, left.rows - row);
        lin_factor upper = {lin_tile_part(left, row, 0, depth, left.cols), true};
        lin_factor lower = {lin_tile_part(right, row, 0, depth, right.cols), false};
        for (int64_t col = 0; col < out.cols; col += by.panel_cols) {
            pack_panel(&lower, col, by.panel_cols, panel);
            multiply_panel(by, upper, panel, columns_from(out, col, by.panel_cols), true);
        }
    }
}
