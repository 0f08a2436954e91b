/* Running results along chains, which are the columns or the rows of a matrix.
 *
 * A thread takes one link, a few cells of one chain. It totals its link, the totals are run through
 * in the same way, and it then goes over its cells again from the total before them.
 * Traffic: reads each cell twice and writes it once.
 * Limit: memory bandwidth for many columns. Otherwise neighbouring threads are a link apart, and
 *   the first-level cache sets the pace. */
#include "graph/cumulative.h"

#include "cuda/grid.cuh"
#include "cuda/reordering.h"

namespace
{

constexpr int64_t LINK_CELLS = 32;
constexpr int64_t ENOUGH_CHAINS = 1 << 15; /* to fill a GPU with one thread for each */

struct chains {
    int64_t count, length;

    __host__ __device__ int64_t link_cells() const
    {
        return count >= ENOUGH_CHAINS ? length : LINK_CELLS;
    }
    __host__ __device__ int64_t links() const
    {
        return divide_up(length, link_cells());
    }
};

/* The two things that are run through: a matrix's cells, and the totals of links. */
struct cells {
    const double *from;
    double *to;
    int64_t from_chain, from_step, to_chain, to_step;

    __device__ lin_dd add(lin_cell_fn fn, lin_dd so_far, int64_t chain, int64_t i) const
    {
        return lin_running_add(fn, so_far, from[chain * from_chain + i * from_step]);
    }
    __device__ void put(lin_cell_fn fn, lin_dd so_far, int64_t chain, int64_t i) const
    {
        to[chain * to_chain + i * to_step] = lin_running_result(fn, so_far);
    }
};

struct totals {
    lin_dd *items; /* [link][chain] */
    int64_t chain_count;

    __device__ lin_dd add(lin_cell_fn fn, lin_dd so_far, int64_t chain, int64_t i) const
    {
        return lin_running_join(fn, so_far, items[i * chain_count + chain]);
    }
    __device__ void put(lin_cell_fn, lin_dd so_far, int64_t chain, int64_t i) const
    {
        items[i * chain_count + chain] = so_far;
    }
};

/* The first pass fills `links`. The last finds there what each link and those before it come to. */
template <lin_cell_fn fn, bool last, typename series>
__global__ void __launch_bounds__(THREADS) run_links(chains shape, series terms, lin_dd *links)
{
    int64_t index = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    int64_t link = index / shape.count, chain = index % shape.count;
    int64_t first = link * shape.link_cells(), end = min(first + shape.link_cells(), shape.length);
    if (first >= end) return;

    lin_dd so_far = last && link > 0 ? links[index - shape.count] : lin_running_start(fn);
    for (int64_t i = first; i < end; i++) {
        so_far = terms.add(fn, so_far, chain, i);
        if (last) terms.put(fn, so_far, chain, i);
    }
    if (!last) links[index] = so_far;
}

template <lin_cell_fn fn, typename series>
void run(cudaStream_t stream, chains shape, series terms, lin_dd *space)
{
    int64_t threads = shape.count * shape.links();
    unsigned blocks = divide_up(threads, THREADS);
    if (shape.links() > 1) {
        run_links<fn, false><<<blocks, THREADS, 0, stream>>>(shape, terms, space);
        run<fn>(stream, chains{shape.count, shape.links()}, totals{space, shape.count},
                space + threads);
    }
    run_links<fn, true><<<blocks, THREADS, 0, stream>>>(shape, terms, space);
}

chains chains_of(lin_tile x, bool down)
{
    return down ? chains{x.cols, x.rows} : chains{x.rows, x.cols};
}

} // namespace

size_t lin_cumulation_bytes(lin_tile x, bool down)
{
    size_t bytes = 0;
    for (chains shape = chains_of(x, down); shape.links() > 1; shape.length = shape.links())
        bytes += (size_t)(shape.count * shape.links()) * sizeof(lin_dd);
    return bytes;
}

cudaError_t lin_launch_cumulate(cudaStream_t stream, lin_cell_fn fn, bool down, lin_tile x,
                                void *space, lin_tile out)
{
    cells terms = down ? cells{x.data, out.data, 1, x.stride, 1, out.stride}
                       : cells{x.data, out.data, x.stride, 1, out.stride, 1};
    auto start = fn == LIN_CELL_ADD   ? run<LIN_CELL_ADD, cells>
                 : fn == LIN_CELL_MIN ? run<LIN_CELL_MIN, cells>
                                      : run<LIN_CELL_MAX, cells>;
    start(stream, chains_of(x, down), terms, static_cast<lin_dd *>(space));
    return cudaGetLastError();
}
