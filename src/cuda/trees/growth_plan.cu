/* growth_plan.cu: each child's split, and the next pass's expansions as trees/expansion.h has them.
 */
#include "cuda/trees/growth_splits.cuh"

namespace
{

constexpr int PLAN_THREADS = 512;
constexpr int WARPS = PLAN_THREADS / WARP;
/* For so few, choosing in the block that plans is quicker than a launch of its own. */
constexpr int FEW_SLOTS = 2 * WARPS;

/* A warp gives one child the best of its candidates, and the set that goes with it. */
__device__ void choose_split(const lin_growth &job, lin_candidates found, int slot)
{
    lin_expansion expansion;
    const bool searched = find_expansion(job, slot, expansion);
    await_last_kernel();
    if (!searched) return;
    lin_tree_split best = lin_no_split();
    for (int i = lane_of_warp(); i < found.per_slot; i += WARP) {
        lin_tree_split candidate = found.splits[slot * found.per_slot + i];
        if (lin_split_beats(&candidate, &best)) best = candidate;
    }
    best = best_of_warp(best);
    const int child = expansion.left + slot % 2;
    if (lane_of_warp() == 0) job.nodes[child].split = best;
    if (best.gain == 0 || best.kind == LIN_SPLIT_VALUE) return;

    const lin_scale scale = lin_scale_of(&job, job.header);
    const lin_search terms = lin_search_of(&job, &scale, &job.nodes[child]);
    const lin_feature feature = job.features[best.feature];
    const lin_sums *bins = lin_histogram_at(&job, job.pass, slot) + feature.first_bin;
    for (int word = lane_of_warp(); word < job.set_words; word += WARP)
        job.sets[(int64_t)child * job.set_words + word] =
            lin_set_word(&terms, &best, bins, feature.value_bins, word);
}

__global__ void __launch_bounds__(WARP) choose(JOB lin_growth job, lin_candidates found)
{
    choose_split(job, found, blockIdx.x);
}

/* A warp ranks each node that has a split by counting those before it, so that no queue is needed.
 * Limit: the square of the node count, which shows from some thousands of leaves. */
__global__ void __launch_bounds__(PLAN_THREADS) rank_nodes(JOB lin_growth job)
{
    await_last_kernel();
    if (job.header->done) return;
    const int count = job.header->node_count, splits = job.rules.max_leaves - 1;
    for (int node = blockIdx.x * WARPS + threadIdx.x / WARP; node < count;
         node += gridDim.x * WARPS) {
        if (job.nodes[node].split.gain == 0) continue;
        int rank = 0;
        for (int first = 0; first < count && rank < splits; first += WARP) {
            int other = first + threadIdx.x % WARP;
            bool before = other < count && job.nodes[other].split.gain > 0 &&
                          lin_splits_before(&job, other, node);
            rank += __popc(__ballot_sync(ALL_LANES, before));
        }
        if (threadIdx.x % WARP > 0) continue;
        job.nodes[node].kept = rank < splits;
        if (rank < splits) job.by_rank[rank] = node;
    }
}

/* How many threads before this one have the flag, and in *total how many have it in all. */
__device__ int count_before(bool flag, int *total)
{
    __shared__ uint32_t of_warp[WARPS + 1];
    unsigned flags = __ballot_sync(ALL_LANES, flag);
    __syncthreads();
    if (threadIdx.x % WARP == 0) of_warp[threadIdx.x / WARP] = __popc(flags);
    make_offsets(of_warp, WARPS);
    *total = of_warp[WARPS];
    return of_warp[threadIdx.x / WARP] + __popc(flags & ((1U << threadIdx.x % WARP) - 1));
}

__device__ int count_ranked(const lin_growth &job, int node_count)
{
    int ranked = 0;
    for (int first = 0; first < node_count; first += PLAN_THREADS) {
        int node = first + threadIdx.x;
        ranked += __syncthreads_count(node < node_count && job.nodes[node].kept);
    }
    return ranked;
}

/* One block, which first chooses among the candidates that it is given. Limit: latency. */
__global__ void __launch_bounds__(PLAN_THREADS) plan(JOB lin_growth job, lin_candidates found)
{
    lin_tree_header *header = job.header;
    if (header->done) return await_last_kernel();
    const lin_scale scale = lin_scale_of(&job, header);
    const int node_count = header->node_count, next = header->next_node;
    for (int slot = threadIdx.x / WARP; slot < found.slots; slot += WARPS)
        choose_split(job, found, slot);
    await_last_kernel();
    __syncthreads();
    if (job.pass == 0 && threadIdx.x == 0) lin_set_value(&job, &scale, &job.nodes[0]);

    const bool limited = job.rules.max_leaves > 0;
    const int offered =
        limited ? count_ranked(job, node_count) : min(job.most_expansions, node_count - next);
    const int most = limited ? lin_speculation_limit(&job, node_count) : job.most_expansions;
    int chosen = 0;
    for (int first = 0; first < offered && chosen < most; first += PLAN_THREADS) {
        int i = first + threadIdx.x, node = i >= offered ? -1 : limited ? job.by_rank[i] : next + i;
        bool waiting =
            node >= 0 && job.nodes[node].split.gain > 0 && job.nodes[node].left == LIN_NO_NODE;
        int more = 0, index = chosen + count_before(waiting, &more);
        chosen = min(chosen + more, most);
        if (!waiting || index >= most) continue;
        lin_expand(&job, &scale, node, index, node_count);
        for (int page = 0; page < job.page_count; page++) {
            uint32_t *counts =
                job.counts + (int64_t)page * job.node_capacity + node_count + 2 * index;
            counts[0] = counts[1] = 0;
        }
    }

    __syncthreads();
    if (threadIdx.x > 0) return;
    header->expansion_count = chosen;
    header->node_count = node_count + 2 * chosen;
    header->next_node = limited ? 0 : next + offered;
    header->done = chosen == 0 && (limited || header->next_node == node_count);
    if (!header->done) header->passes = job.pass + 1;
}

} // namespace

cudaError_t lin_launch_tree_plan(lin_launch_target queue, const lin_growth *job,
                                 lin_candidates found)
{
    const bool limited = job->rules.max_leaves > 0;
    const int64_t nodes = LIN_MIN(job->node_capacity, (int64_t)2 << LIN_MIN(job->pass, 30));
    cudaError_t result = cudaSuccess;
    if (limited || found.slots > FEW_SLOTS) {
        result = launch(choose, {(unsigned)found.slots, WARP}, queue, *job, found);
        found = {};
    }
    if (limited && result == cudaSuccess)
        result = launch(rank_nodes, {resident_blocks(queue, nodes, WARPS, 4), PLAN_THREADS}, queue,
                        *job);
    return result == cudaSuccess ? launch(plan, {1, PLAN_THREADS}, queue, *job, found) : result;
}
