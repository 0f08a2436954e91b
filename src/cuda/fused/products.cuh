/* products.cuh: a row times a small matrix, which each block keeps in shared memory from AT. */
#include "cuda/fused/rows.cuh"

/* sums += a * b, for a warp's tiles of 8 x 4 and 4 x 8. Thread 4g + t has a[g][t], b[t][g], and
 * sums[g][2t] and the cell after it. */
INLINE void multiply_tiles(double (&sums)[2], double a, double b)
{
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sums[0]), "+d"(sums[1])
        : "d"(a), "d"(b));
}

template <int FROM, int TO, bool TRANSPOSED>
INLINE real weight_or_zero(lin_kernel_input matrix, int from, int to)
{
    if (from >= FROM || to >= TO) return 0;
    return matrix.data[TRANSPOSED ? to * matrix.stride + from : from * matrix.stride + to];
}

/* One side has a few cells. The weights lie as [narrow][wide]. */
template <int FROM, int TO, bool TRANSPOSED, int AT> struct thin_product {
    static constexpr bool NARROWS = TO < FROM;
    static constexpr int PITCH = LIN_ROUND_UP(NARROWS ? FROM : TO, LANES);

    static INLINE void start(lin_kernel_input matrix)
    {
        for (int i = threadIdx.x; i < (NARROWS ? TO : FROM) * PITCH; i += THREADS)
            shared[AT + i] = weight_or_zero<FROM, TO, TRANSPOSED>(
                matrix, NARROWS ? i % PITCH : i / PITCH, NARROWS ? i / PITCH : i % PITCH);
    }

    static INLINE row<TO> of(const row<FROM> &x)
    {
        row<TO> out = {};
        if constexpr (NARROWS) {
            EACH(k, TO) {
                real sum = 0;
                EACH(j, x.CELLS)
                    sum = fma(x.or_zero(j), shared[AT + k * PITCH + x.column(j)], sum);
                sum = fold_threads<LIN_CELL_ADD, 1, LANES>(sum);
                if (out.column(k / LANES) == k) out.cells[k / LANES] = sum;
            }
        } else {
            EACH(k, FROM) {
                real factor = cell_at(x, k);
                EACH(j, out.CELLS)
                    out.cells[j] =
                        fma(factor, shared[AT + k * PITCH + out.column(j)], out.cells[j]);
            }
        }
        return out;
    }
};

/* With four lanes a row, a warp's cells are the left tiles as they lie. The weights lie tile by
 * tile, with their columns so ordered that the sums are the result's cells as they lie. */
template <int FROM, int TO, bool TRANSPOSED, int AT> struct tiled_product {
    static constexpr int TILES = (TO + 7) / 8;

    static INLINE void start(lin_kernel_input matrix)
    {
        for (int i = threadIdx.x; i < row<FROM>::CELLS * TILES * WARP; i += THREADS) {
            int tile = i / WARP, g = i % WARP / 4, t = i % 4;
            shared[AT + i] = weight_or_zero<FROM, TO, TRANSPOSED>(
                matrix, tile / TILES * 4 + t, tile % TILES * 8 + g / 2 + g % 2 * 4);
        }
    }

    static INLINE row<TO> of(const row<FROM> &x)
    {
        double sums[TILES][2] = {};
        const real *weights = &shared[AT + threadIdx.x % WARP];
        EACH(j, x.CELLS)
            EACH(n, TILES)
                multiply_tiles(sums[n], x.or_zero(j), weights[(j * TILES + n) * WARP]);
        row<TO> out;
        EACH(j, out.CELLS)
            out.cells[j] = sums[j / 2][j % 2];
        return out;
    }
};
