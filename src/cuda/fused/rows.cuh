/* rows.cuh: a fused program's registers, its instructions, and the loop over rows.
 *
 * NVRTC compiles it after the generated lines that define LIN_REAL, LANES, UNROLL, CHUNK and CHUNKS
 * (graph/fused_layout.h). All threads of a block reach every call, so any may hold a barrier. */
#include "cuda/fused/arguments.h"
#include "graph/fused_sizes.h"
#include "graph/row_index.h"

#define INLINE __device__ __forceinline__
#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

using real = lin_real;

constexpr int THREADS = LIN_FUSED_THREADS, WARP = 32, BLOCK_ROWS = THREADS / LANES;
constexpr unsigned ALL_LANES = ~0U;

/* Its first THREADS cells serve to exchange values. */
extern __shared__ real shared[];

template <int FN> INLINE real apply(real a, real b, real c = 0)
{
    return lin_cell(lin_cell_fn(FN), a, b, c);
}

INLINE int lane()
{
    return threadIdx.x % LANES;
}

/* One lane's cells of a register. Every lane has the cell of a register of width 1. Cells past
 * the width hold anything. */
template <int WIDTH> struct row {
    static constexpr int CELLS = ((WIDTH < CHUNK ? WIDTH : CHUNK) + LANES - 1) / LANES;
    real cells[CELLS];

    static INLINE int column(int cell)
    {
        return WIDTH == 1 ? 0 : (CHUNKS > 1 ? blockIdx.y * CHUNK : 0) + cell * LANES + lane();
    }

    static INLINE bool exists(int cell)
    {
        return WIDTH == 1 || (CHUNKS == 1 && (cell + 1) * LANES <= WIDTH) || column(cell) < WIDTH;
    }

    /* Each cell has one owner. */
    static INLINE bool owns(int cell)
    {
        return WIDTH == 1 ? lane() == 0 : exists(cell);
    }

    INLINE real stretched(int cell) const
    {
        return cells[WIDTH == 1 ? 0 : cell];
    }

    INLINE real or_zero(int cell) const
    {
        return exists(cell) ? cells[cell] : 0;
    }
};

/* ---- Across the lanes of a row --------------------------------------------------------------- */

INLINE real through_shared(real value, int thread)
{
    __syncthreads();
    shared[threadIdx.x] = value;
    __syncthreads();
    return shared[thread];
}

/* The value of the thread whose number differs in the bit `distance`. */
INLINE real from_partner(real value, int distance)
{
    return distance < WARP ? __shfl_xor_sync(ALL_LANES, value, distance)
                           : through_shared(value, threadIdx.x ^ distance);
}

INLINE real from_lane(real value, int source)
{
    if (LANES > WARP) return through_shared(value, threadIdx.x - lane() + source);
    return LANES == 1 ? value : __shfl_sync(ALL_LANES, value, source, LANES);
}

template <int WIDTH> INLINE real cell_at(const row<WIDTH> &x, int column)
{
    return WIDTH == 1 ? x.cells[0] : from_lane(x.cells[column / LANES], column % LANES);
}

/* Joins the threads whose numbers differ in the bits from FIRST to before END. All get the same
 * bits, even of a minimum of 0 and -0. */
template <int FN, int FIRST, int END> INLINE real fold_threads(real value)
{
#pragma unroll
    for (int distance = FIRST; distance < END; distance *= 2) {
        real other = from_partner(value, distance);
        bool swap = (FN == LIN_CELL_MIN || FN == LIN_CELL_MAX) && (threadIdx.x & distance);
        value = apply<FN>(swap ? other : value, swap ? value : other);
    }
    return value;
}

/* ---- Instructions ---------------------------------------------------------------------------- */

template <int WIDTH> INLINE row<WIDTH> load(lin_kernel_input input, int64_t at)
{
    row<WIDTH> out;
    const double *cells = input.data + at * input.stride;
    EACH(j, out.CELLS)
        out.cells[j] = out.exists(j) ? cells[out.column(j)] : 0;
    return out;
}

INLINE row<1> number(double value)
{
    return {{real(value)}};
}

template <int FN, int WIDTH, int A, int B = 1, int C = 1>
INLINE row<WIDTH> cellwise(const row<A> &a, const row<B> &b = {}, const row<C> &c = {})
{
    row<WIDTH> out;
    EACH(j, out.CELLS)
        out.cells[j] = apply<FN>(a.stretched(j), b.stretched(j), c.stretched(j));
    return out;
}

/* Folds the cells that this lane owns into `total`. */
template <int FN, int WIDTH> INLINE real fold_lane(real total, const row<WIDTH> &x)
{
    EACH(j, x.CELLS)
        total = x.owns(j) ? apply<FN>(total, x.cells[j]) : total;
    return total;
}

template <int FN, int WIDTH> INLINE row<1> fold(const row<WIDTH> &x)
{
    return {{fold_threads<FN, 1, LANES>(fold_lane<FN>(lin_cell_identity(lin_cell_fn(FN)), x))}};
}

template <int FN, int WIDTH> INLINE row<1> index_of_extreme(const row<WIDTH> &x)
{
    lin_extreme best = lin_extreme_start(lin_cell_fn(FN));
    EACH(j, x.CELLS)
        if (x.exists(j)) best = lin_extreme_join(lin_cell_fn(FN), best, {x.cells[j], x.column(j)});
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
        lin_extreme other = {from_partner(best.value, distance),
                             int64_t(from_partner(best.col, distance))};
        best = lin_extreme_join(lin_cell_fn(FN), best, other);
    }
    return {{real(best.col + 1)}};
}

/* ---- The loop -------------------------------------------------------------------------------- */

/* Blocks take runs of BLOCK_ROWS rows in turn. The next rows are loaded before these are worked
 * on, which keeps the bus busy. Threads past the last row repeat it, and have no effect.
 * Traffic: each input once, and each stored result. Limit: memory bandwidth, but for tiled
 *   products and long chains of transcendental functions. */
template <class program> INLINE void sweep(const lin_kernel_arguments &job)
{
    const int64_t step = int64_t(gridDim.x) * BLOCK_ROWS, last = job.rows - 1;
    const int offset = threadIdx.x / LANES;
    int64_t first = int64_t(blockIdx.x) * BLOCK_ROWS;
    program work;
    typename program::loaded now[UNROLL], next[UNROLL];
    EACH(u, UNROLL)
        next[u] = work.fetch(job, min(first + u * step + offset, last));
    work.start(job);
    __syncthreads();

    for (; first <= last; first += UNROLL * step) {
        EACH(u, UNROLL)
            now[u] = next[u];
        EACH(u, UNROLL)
            next[u] = work.fetch(job, min(first + (UNROLL + u) * step + offset, last));
        EACH(u, UNROLL) {
            int64_t at = first + u * step + offset;
            if (first + u * step <= last) work.run(job, now[u], at, at <= last);
        }
        /* A result may overwrite a cell that every lane of its row loads. */
        if (LANES > WARP)
            __syncthreads();
        else
            __syncwarp();
    }
    work.finish(job);
}
