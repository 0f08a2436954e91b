/* product.c: matrix products, cut into tasks that each call OpenBLAS on one thread.
 *
 * A product is `rows` by `cols`, and sums over `depth`. A deep one is cut into slabs of depth, each
 * with a partial result, and the partials are added in order. */
#include "cpu/copy.h"
#include "cpu/fold.h"
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/simd.h"

#include <string.h>

/* Work is counted in multiply-adds. */
enum {
    PLAIN_WORK = 1 << 10, /* up to here, plain loops beat a call to OpenBLAS */
    TASK_WORK = 1 << 20,  /* a task is not cut below this */
    ENOUGH_TASKS = 32,
    LEAST_EDGE = 64, /* of a piece, while there are too few tasks */
    GOOD_EDGE = 512, /* of a piece whose packing costs next to nothing */
    LEAST_SLAB = 256,
    MOST_SLABS = 64,
    MOST_PARTIAL_CELLS = 1 << 24
};

typedef struct product {
    lin_factor left, right;
    int64_t rows, cols, depth;
    bool symmetric;
    lin_blas *blas; /* NULL for plain loops */

    lin_grid grid;
    int64_t slab_depth, slabs;
    double *partials; /* one after another; the output itself if there is one slab */
} product;

static product product_of(lin_call *call)
{
    lin_product kind = (lin_product)call->variant;
    bool symmetric = kind == LIN_PRODUCT_ATA;
    lin_factor left = {lin_cpu_input(call, 0), symmetric || kind == LIN_PRODUCT_ATB};
    lin_factor right = {lin_cpu_input(call, symmetric ? 0 : 1), kind == LIN_PRODUCT_ABT};
    return (product){.left = left,
                     .right = right,
                     .rows = call->output.rows,
                     .cols = call->output.cols,
                     .depth = left.transposed ? left.tile.rows : left.tile.cols,
                     .symmetric = symmetric};
}

/* ---- One piece ----------------------------------------------------------------------------- */

static lin_factor factor_part(lin_factor factor, int64_t row, int64_t col, int64_t rows,
                              int64_t cols)
{
    lin_piece piece = {row, col, rows, cols};
    if (factor.transposed) piece = (lin_piece){col, row, cols, rows};
    return (lin_factor){lin_tile_piece(factor.tile, piece), factor.transposed};
}

LIN_VECTORISED static void multiply_plainly(const lin_factor *left, const lin_factor *right,
                                            int64_t depth, const lin_tile *out)
{
    int64_t left_down = left->transposed ? 1 : left->tile.stride;
    int64_t left_across = left->transposed ? left->tile.stride : 1;
    int64_t right_down = right->transposed ? 1 : right->tile.stride;
    int64_t right_across = right->transposed ? right->tile.stride : 1;

    for (int64_t i = 0; i < out->rows; i++) {
        double *restrict sums = out->data + i * out->stride;
        for (int64_t k = 0; k < depth; k++) {
            double a = left->tile.data[i * left_down + k * left_across];
            const double *b = right->tile.data + k * right_down;
            for (int64_t j = 0; j < out->cols; j++)
                sums[j] = (k == 0 ? 0 : sums[j]) + a * b[j * right_across];
        }
    }
}

/* Copies a square's upper triangle to its lower. */
static void mirror(lin_tile square)
{
    int64_t half = square.rows / 2;
    int64_t rest = square.rows - half;
    if (half == 0) return;
    mirror(lin_tile_part(square, 0, 0, half, half));
    mirror(lin_tile_part(square, half, half, rest, rest));
    lin_transpose_serial(lin_tile_part(square, 0, half, half, rest),
                         lin_tile_part(square, half, 0, rest, half));
}

static void multiply_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const product *job = shared;
    size_t pieces = lin_grid_count(&job->grid);
    lin_piece piece = lin_grid_piece(&job->grid, task % pieces);
    if (job->symmetric && piece.col < piece.row) return;

    int64_t slab = (int64_t)(task / pieces);
    int64_t first = slab * job->slab_depth;
    int64_t depth = LIN_MIN(job->slab_depth, job->depth - first);
    lin_factor left = factor_part(job->left, piece.row, first, piece.rows, depth);
    lin_factor right = factor_part(job->right, first, piece.col, depth, piece.cols);
    lin_tile partial =
        lin_tile_over(job->partials + slab * job->rows * job->cols, job->rows, job->cols);
    lin_tile out = lin_tile_piece(partial, piece);

    if (!job->blas) {
        multiply_plainly(&left, &right, depth, &out);
    } else if (job->symmetric && piece.col == piece.row) {
        lin_blas_gram(job->blas, right.tile, out);
        mirror(out);
    } else {
        lin_blas_multiply(job->blas, left, right, out);
    }
    if (job->symmetric && piece.col > piece.row)
        lin_transpose_serial(out,
                             lin_tile_part(partial, piece.col, piece.row, piece.cols, piece.rows));
}

/* ---- Cutting ------------------------------------------------------------------------------- */

static double work_of(int64_t rows, int64_t cols, int64_t depth)
{
    return (double)rows * (double)cols * (double)depth;
}

/* Rounded up to whole vectors. */
static int64_t halved(int64_t extent)
{
    return lin_parts(extent, 16) * 8;
}

/* Slabs stay deep enough that adding up their partials costs little beside making them. */
static void cut_depth(product *job)
{
    int64_t least_depth = LIN_MAX(2 * LIN_MAX(job->rows, job->cols), LEAST_SLAB);
    int64_t depth = job->depth;
    for (int64_t slabs = 2; slabs <= MOST_SLABS; slabs *= 2) {
        if (depth < 2 * least_depth || work_of(job->rows, job->cols, depth) <= TASK_WORK ||
            work_of(job->rows, job->cols, slabs) > MOST_PARTIAL_CELLS)
            break;
        depth = lin_parts(job->depth, slabs);
    }
    job->slab_depth = depth;
    job->slabs = lin_parts(job->depth, depth);
}

/* Halves the longer edge of the pieces while that pays. Those of a symmetric result stay square. */
static void cut_result(product *job)
{
    int64_t rows = job->rows;
    int64_t cols = job->cols;
    for (;;) {
        job->grid = lin_grid_of(job->rows, job->cols, rows, cols);
        bool enough = (int64_t)lin_grid_count(&job->grid) * job->slabs >= ENOUGH_TASKS;
        if (work_of(rows, cols, job->slab_depth) <= TASK_WORK ||
            LIN_MAX(rows, cols) <= (enough ? GOOD_EDGE : LEAST_EDGE))
            return;
        if (job->symmetric)
            rows = cols = halved(rows);
        else if (rows >= cols)
            rows = halved(rows);
        else
            cols = halved(cols);
    }
}

/* ---- The kernel ---------------------------------------------------------------------------- */

static lin_status multiply_matrices(lin_call *call, product *job, lin_error *err)
{
    if (job->depth > 1 && work_of(job->rows, job->cols, job->depth) > PLAIN_WORK) {
        job->blas = &((lin_cpu *)call->state)->blas;
        LIN_TRY(lin_blas_require(job->blas, &call->library_seconds, err));
    }
    cut_depth(job);
    cut_result(job);

    int64_t cells = job->rows * job->cols;
    void *partials = call->output.data;
    if (job->slabs > 1)
        LIN_TRY(call->scratch(call, (size_t)(job->slabs * cells) * sizeof(double), &partials, err));
    job->partials = partials;
    lin_parallel_for(call->threads, lin_grid_count(&job->grid) * (size_t)job->slabs, multiply_task,
                     job);
    if (job->slabs == 1) return LIN_OK;

    lin_fold sum = {.fn = LIN_CELL_ADD, .cells = lin_tile_over(partials, job->slabs, cells)};
    return lin_fold_cols(call, &sum, call->output.data, err);
}

/* A product with a vector is a weighted sum along the matrix's rows, or down its columns. */
static lin_status multiply_by_vector(lin_call *call, const product *job, lin_error *err)
{
    bool vector_is_right = job->cols == 1;
    lin_factor matrix = vector_is_right ? job->left : job->right;
    lin_factor vector = vector_is_right ? job->right : job->left;
    lin_fold sum = {LIN_CELL_ADD, matrix.tile, vector.tile};
    if (matrix.transposed == vector_is_right)
        return lin_fold_cols(call, &sum, call->output.data, err);
    lin_fold_rows(call->threads, &sum, call->output.data);
    return LIN_OK;
}

/* out = A %*% B, with either side read transposed; out is m by n, and the sum runs over k.
 * No term is skipped for being zero, so NaN and Inf spread as they do in three plain loops.
 *
 * Traffic: reads 8k(m + n) bytes, writes 8mn, and 16mn more for each slab.
 * Limit: the FMA units (2mnk flops; half that for t(A) %*% A). With a vector, memory bandwidth. */
lin_status lin_cpu_product(lin_call *call, lin_error *err)
{
    product job = product_of(call);
    if (job.depth == 0) {
        memset(call->output.data, 0, (size_t)(job.rows * job.cols) * sizeof(double));
        return LIN_OK;
    }
    if (job.rows == 1 || job.cols == 1) return multiply_by_vector(call, &job, err);
    return multiply_matrices(call, &job, err);
}
