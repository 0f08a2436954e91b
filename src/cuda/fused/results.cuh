/* results.cuh: a fused program's endings. Each takes every row, and is then finished.
 * `counts` is false for a thread past the last row. */
#include "cuda/fused/products.cuh"

INLINE void put_part(double *out, int64_t cell, real value)
{
    out[cell * gridDim.x + blockIdx.x] = value;
}

/* Folds each lane's cells over the block's rows, into the result's cells first + column * step. */
template <int FN, int WIDTH>
INLINE void put_columns(double *out, const row<WIDTH> &totals, int first, int step)
{
    EACH(j, totals.CELLS) {
        real total = fold_threads<FN, LANES, THREADS>(totals.cells[j]);
        if (threadIdx.x < LANES && totals.owns(j))
            put_part(out, first + int64_t(totals.column(j)) * step, total);
    }
}

template <int WIDTH> struct store {
    INLINE void take(double *out, int64_t at, bool counts, const row<WIDTH> &x)
    {
        EACH(j, x.CELLS)
            if (counts && x.owns(j)) out[at * WIDTH + x.column(j)] = x.cells[j];
    }

    INLINE void finish(double *)
    {
    }
};

template <int FN, int WIDTH> struct fold_all {
    real total = lin_cell_identity(lin_cell_fn(FN));

    INLINE void take(double *, int64_t, bool counts, const row<WIDTH> &x)
    {
        if (counts) total = fold_lane<FN>(total, x);
    }

    INLINE void finish(double *out)
    {
        total = fold_threads<FN, 1, THREADS>(total);
        if (threadIdx.x == 0) put_part(out, blockIdx.y, total);
    }
};

template <int FN, int WIDTH> struct fold_columns {
    row<WIDTH> totals = cellwise<LIN_CELL_COPY, WIDTH>(number(lin_cell_identity(lin_cell_fn(FN))));

    INLINE void take(double *, int64_t, bool counts, const row<WIDTH> &x)
    {
        if (counts) totals = cellwise<FN, WIDTH>(totals, x);
    }

    INLINE void finish(double *out)
    {
        put_columns<FN>(out, totals, 0, 1);
    }
};

template <int LEFT, int RIGHT> struct thin_cross {
    static constexpr bool TALL = LEFT > RIGHT;
    static constexpr int WIDE = TALL ? LEFT : RIGHT, NARROW = TALL ? RIGHT : LEFT;
    row<WIDE> sums[NARROW] = {};

    INLINE void add(bool counts, const row<WIDE> &wide, const row<NARROW> &narrow)
    {
        EACH(k, NARROW) {
            real factor = cell_at(narrow, k);
            EACH(j, wide.CELLS)
                if (counts) sums[k].cells[j] = fma(factor, wide.cells[j], sums[k].cells[j]);
        }
    }

    INLINE void take(double *, int64_t, bool counts, const row<LEFT> &a, const row<RIGHT> &b)
    {
        if constexpr (TALL)
            add(counts, a, b);
        else
            add(counts, b, a);
    }

    INLINE void finish(double *out)
    {
        EACH(k, NARROW)
            put_columns<LIN_CELL_ADD>(out, sums[k], TALL ? k : k * RIGHT, TALL ? RIGHT : 1);
    }
};

/* The block's rows of both operands are staged in shared memory from AT, and each of its four warps
 * sums a quarter of the result. */
template <int LEFT, int RIGHT, int AT> struct tiled_cross {
    static constexpr int A_PITCH = LIN_STAGING_PITCH(LEFT), B_PITCH = LIN_STAGING_PITCH(RIGHT);
    static constexpr int B_AT = AT + BLOCK_ROWS * A_PITCH;
    static constexpr int DOWN = (LEFT + 15) / 16, ACROSS = (RIGHT + 15) / 16;
    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
    const int top = threadIdx.x / WARP / 2 * DOWN * 8, left = threadIdx.x / WARP % 2 * ACROSS * 8;
    double sums[DOWN][ACROSS][2] = {};

    template <int WIDTH> static INLINE void stage(real *to, bool counts, const row<WIDTH> &x)
    {
        to += threadIdx.x / LANES * LIN_STAGING_PITCH(WIDTH);
        EACH(j, x.CELLS)
            to[x.column(j)] = counts ? x.cells[j] : 0;
    }

    INLINE void take(double *, int64_t, bool counts, const row<LEFT> &a, const row<RIGHT> &b)
    {
        __syncthreads();
        stage(&shared[AT], counts, a);
        stage(&shared[B_AT], counts, b);
        __syncthreads();
        EACH(k, BLOCK_ROWS / 4) {
            const real *a_row = &shared[AT + (4 * k + t) * A_PITCH + top + g];
            const real *b_row = &shared[B_AT + (4 * k + t) * B_PITCH + left + g];
            EACH(m, DOWN)
                EACH(n, ACROSS)
                    multiply_tiles(sums[m][n], a_row[8 * m], b_row[8 * n]);
        }
    }

    INLINE void finish(double *out)
    {
        EACH(m, DOWN)
            EACH(n, ACROSS)
                EACH(half, 2) {
                    int i = top + 8 * m + g, j = left + 8 * n + 2 * t + half;
                    if (i < LEFT && j < RIGHT) put_part(out, i * RIGHT + j, sums[m][n][half]);
                }
    }
};
