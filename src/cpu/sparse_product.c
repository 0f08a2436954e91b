/* sparse_product.c: a sparse matrix, or its transpose, times a dense one. */
#include "graph/sparse_product.h"
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/simd.h"

#include <math.h>

enum { MOST_PARTS = 16, MOST_PART_BYTES = 64 << 20, STRIP_COLS = 32 };

/* Bands of rows that have about as many non-zeros each. */
static int64_t band_start(const lin_csr *x, int64_t band, int64_t bands)
{
    if (band == bands) return x->rows;
    double wanted = (double)(x->nonzeros + x->rows) * (double)band / (double)bands;
    int64_t low = 0, high = x->rows;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if ((double)(x->starts[middle] + middle) < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

LIN_SPECIALISED void add_scaled(double *restrict to, double factor, const double *restrict from,
                                int64_t count)
{
    for (int64_t j = 0; j < count; j++)
        to[j] += factor * from[j];
}

/* ---- x %*% dense --------------------------------------------------------------------------- */

typedef struct gathering {
    const lin_sparse_product *product;
    int64_t bands;
    const int64_t *specials; /* how many cells of each dense column are not finite, or NULL */
} gathering;

static void gather_column(const lin_sparse_product *job, int64_t first, int64_t end)
{
    const lin_csr x = job->x;
    const lin_tile dense = job->dense;
    for (int64_t i = first; i < end; i++) {
        double sum = 0;
        for (int64_t k = x.starts[i]; k < x.starts[i + 1]; k++)
            sum += x.values[k] * dense.data[x.indices[k] * dense.stride];
        job->out.data[i] = sum;
    }
}

LIN_VECTORISED static void gather_rows(const lin_sparse_product *job, int64_t first, int64_t end)
{
    const lin_csr x = job->x;
    const lin_tile dense = job->dense;
    for (int64_t i = first; i < end; i++) {
        double *row = memset(job->out.data + i * dense.cols, 0, (size_t)dense.cols * sizeof *row);
        for (int64_t k = x.starts[i]; k < x.starts[i + 1]; k++)
            add_scaled(row, x.values[k], dense.data + x.indices[k] * dense.stride, dense.cols);
    }
}

static void gather_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const gathering *job = shared;
    const lin_sparse_product *product = job->product;
    int64_t first = band_start(&product->x, (int64_t)task, job->bands);
    int64_t end = band_start(&product->x, (int64_t)task + 1, job->bands);
    (product->out.cols == 1 ? gather_column : gather_rows)(product, first, end);
    for (int64_t i = first; job->specials && i < end; i++)
        for (int64_t j = 0; j < product->out.cols; j++)
            lin_mend_product(product, i, j, job->specials[j]);
}

static lin_status count_specials(lin_call *call, lin_tile dense, const int64_t **out,
                                 lin_error *err)
{
    void *space = NULL;
    size_t bytes = (size_t)dense.cols * sizeof(int64_t);
    LIN_TRY(call->scratch(call, bytes, &space, err));
    int64_t *counts = memset(space, 0, bytes);
    for (int64_t i = 0; i < dense.rows; i++)
        for (int64_t j = 0; j < dense.cols; j++)
            counts[j] += !isfinite(dense.data[i * dense.stride + j]);
    *out = counts;
    return LIN_OK;
}

/* Each row of the result sums its terms from left to right.
 *
 * Traffic: 12 bytes a non-zero, and the dense row that it names.
 * Limit: the latency of those rows, once the dense factor has left the cache. */
static lin_status multiply(lin_call *call, lin_error *err)
{
    const lin_sparse_product *product = call->job;
    const lin_csr *x = &product->x;
    double work = (double)(x->nonzeros + x->rows) * (double)product->out.cols;
    gathering job = {product, (int64_t)fmin(1 + work / LIN_TASK_CELLS, (double)x->rows), NULL};
    if (!lin_tile_is_finite(product->dense))
        LIN_TRY(count_specials(call, product->dense, &job.specials, err));
    lin_parallel_for(call->threads, (size_t)job.bands, gather_task, &job);
    return LIN_OK;
}

/* ---- t(x) %*% dense ------------------------------------------------------------------------ */

typedef struct scattering {
    const lin_sparse_product *product;
    int64_t parts, strips, cells;
    double *later_parts; /* the first is the result itself */
} scattering;

static void scatter_column(const lin_sparse_product *job, lin_piece piece, double *sums)
{
    const lin_csr x = job->x;
    memset(sums, 0, (size_t)x.cols * sizeof *sums);
    for (int64_t i = piece.row; i < piece.row + piece.rows; i++) {
        double factor = job->dense.data[i * job->dense.stride];
        for (int64_t k = x.starts[i]; k < x.starts[i + 1]; k++)
            sums[x.indices[k]] += x.values[k] * factor;
    }
}

LIN_VECTORISED static void scatter_rows(const lin_sparse_product *job, lin_piece piece,
                                        double *sums)
{
    const lin_csr x = job->x;
    const lin_tile dense = job->dense;
    for (int64_t i = 0; i < x.cols; i++)
        memset(sums + i * dense.cols + piece.col, 0, (size_t)piece.cols * sizeof *sums);
    for (int64_t i = piece.row; i < piece.row + piece.rows; i++)
        for (int64_t k = x.starts[i]; k < x.starts[i + 1]; k++)
            add_scaled(sums + x.indices[k] * dense.cols + piece.col, x.values[k],
                       dense.data + i * dense.stride + piece.col, piece.cols);
}

static void scatter_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const scattering *job = shared;
    const lin_sparse_product *product = job->product;
    int64_t part = (int64_t)task / job->strips, col = (int64_t)task % job->strips * STRIP_COLS;
    int64_t first = band_start(&product->x, part, job->parts);
    lin_piece piece = {first, col, band_start(&product->x, part + 1, job->parts) - first,
                       LIN_MIN(product->out.cols - col, STRIP_COLS)};
    double *sums = part == 0 ? product->out.data : job->later_parts + (part - 1) * job->cells;
    (product->out.cols == 1 ? scatter_column : scatter_rows)(product, piece, sums);
}

static void join_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const scattering *job = shared;
    int64_t size = LIN_TASK_CELLS / MOST_PARTS, first = (int64_t)task * size;
    for (int64_t part = 0; part < job->parts - 1; part++)
        add_scaled(job->product->out.data + first, 1, job->later_parts + part * job->cells + first,
                   LIN_MIN(size, job->cells - first));
}

/* Bands of rows add into results of their own, which are then joined in order. Their number follows
 * from the shape and the non-zeros.
 *
 * Traffic: 12 bytes a non-zero, and the row of the result that it names, read and written.
 * Limit: with few non-zeros in a column and a narrow dense factor, there is one task. */
static lin_status multiply_transposed(lin_call *call, lin_error *err)
{
    const lin_sparse_product *product = call->job;
    const lin_csr *x = &product->x;
    scattering job = {product, .strips = lin_parts(product->out.cols, STRIP_COLS),
                      .cells = product->out.rows * product->out.cols};
    int64_t repaid = x->nonzeros / (4 * x->cols + LIN_TASK_CELLS / product->out.cols);
    int64_t affordable = MOST_PART_BYTES / (int64_t)sizeof(double) / job.cells;
    job.parts = 1 + LIN_MIN(LIN_MIN(repaid, affordable), MOST_PARTS - 1);
    void *space = NULL;
    if (job.parts > 1)
        LIN_TRY(call->scratch(call, (size_t)((job.parts - 1) * job.cells) * sizeof(double), &space,
                              err));
    job.later_parts = space;
    lin_parallel_for(call->threads, (size_t)(job.parts * job.strips), scatter_task, &job);
    if (job.parts > 1)
        lin_parallel_for(call->threads, (size_t)lin_parts(job.cells, LIN_TASK_CELLS / MOST_PARTS),
                         join_task, &job);
    return LIN_OK;
}

const lin_kernel lin_cpu_sparse_kernels[] = {
    {"sparse_product", multiply}, {"sparse_crossprod", multiply_transposed}, {0}};
