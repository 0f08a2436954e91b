/* growth_search.cu: candidates for each child's split. A warp searches one feature of one child. */
#include "cuda/trees/growth_values.cuh"

namespace
{

constexpr int WARPS = THREADS / WARP;
constexpr int MOST_FEATURE_BLOCKS = 256;

/* Writes the child's own bins, and has it read those from then on. */
__device__ void store_bins(feature_bins &bins, const lin_feature &feature, lin_sums total,
                           bool sparse)
{
    int implicit = sparse ? feature.implicit_bin : -1;
    lin_sums stored = {0, 0};
    for (int bin = lane_of_warp(); bin < lin_feature_bins(&feature); bin += WARP) {
        if (bin == implicit) continue;
        lin_sums sums = bins[bin];
        if (bins.parent) bins.own[bin] = sums;
        stored = lin_sums_add(stored, sums);
    }
    if (implicit >= 0) {
        stored = {warp_total(stored.g), warp_total(stored.h)};
        if (lane_of_warp() == 0) bins.own[implicit] = lin_sums_less(total, stored);
    }
    bins.parent = nullptr;
    __syncwarp();
}

/* The non-empty bin that follows `last` by rank; its `bin` is -1 if there is none. */
__device__ lin_rank next_category(const lin_search &search, lin_split_kind kind,
                                  const lin_sums *bins, int values, lin_rank last)
{
    lin_rank next = {0, -1};
    auto consider = [&next](lin_rank rank) {
        if (rank.bin >= 0 && (next.bin < 0 || lin_rank_before(rank, next))) next = rank;
    };
    for (int bin = lane_of_warp(); bin < values; bin += WARP) {
        if (lin_sums_empty(bins[bin])) continue;
        lin_rank rank = lin_category_rank(&search, kind, bins[bin], bin);
        if (last.bin < 0 || lin_rank_before(last, rank)) consider(rank);
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        consider({__shfl_xor_sync(ALL_LANES, next.ratio, distance),
                  __shfl_xor_sync(ALL_LANES, next.bin, distance)});
    return next;
}

__device__ __noinline__ lin_tree_split search_categories(lin_search search, int index, int values,
                                                         const lin_sums *bins)
{
    lin_tree_split best = lin_no_split();
    if (values < search.rules->max_cat_to_onehot) {
        for (int bin = lane_of_warp(); bin < values; bin += WARP)
            lin_try_set(&search, index, LIN_SPLIT_ONE_CATEGORY, bin, bins[bin], &best);
        return best;
    }
    for (int high = 0; high < 2; high++) {
        lin_split_kind kind = high ? LIN_SPLIT_HIGH_SET : LIN_SPLIT_LOW_SET;
        lin_rank last = {0, -1};
        lin_sums right = {0, 0};
        for (int size = 0; size < search.rules->max_cat_threshold; size++) {
            last = next_category(search, kind, bins, values, last);
            if (last.bin < 0) break;
            right = lin_sums_add(right, bins[last.bin]);
            lin_try_set(&search, index, kind, last.bin, right, &best);
        }
    }
    return best;
}

/* candidates[slot, blockIdx.x] = the best split among every gridDim.x-th eight features.
 *
 * Traffic: 16 bytes a bin for a built child; 32 read and 16 written for its sibling.
 * Limit: that, or for few children, the latency of one warp's instructions. */
__global__ void __launch_bounds__(THREADS, 2) search(JOB lin_growth job, lin_tree_split *candidates)
{
    __shared__ staged_bins staged[WARPS];
    __shared__ lin_tree_split of_warp[WARPS];
    const int slot = blockIdx.y, warp = threadIdx.x / WARP;
    lin_expansion expansion;
    if (!find_expansion(job, slot, expansion)) return await_last_kernel();
    const lin_grown_node *node = &job.nodes[expansion.left + slot % 2];
    const lin_scale scale = lin_scale_of(&job, job.header);
    const lin_search terms = lin_search_of(&job, &scale, node);
    const screen test(terms);
    const bool built = lin_is_built(&expansion, slot % 2),
               sparse = job.page.layout == LIN_PAGE_SPARSE;
    const bool wanted_later = job.rules.max_depth == 0 || node->depth + 1 < job.rules.max_depth;

    lin_tree_split best = lin_no_split();
    bool waited = false;
    for (int index = blockIdx.x * WARPS + warp; index < job.feature_count;
         index += gridDim.x * WARPS) {
        if (!lin_tree_has_feature(&job, index)) continue;
        const lin_feature feature = job.features[index];
        feature_bins bins = {lin_histogram_at(&job, job.pass, slot) + feature.first_bin,
                             built ? nullptr
                                   : lin_histogram_at(&job, job.pass - 1, expansion.parent_slot) +
                                         feature.first_bin,
                             lin_histogram_at(&job, job.pass, slot ^ 1) + feature.first_bin};
        bool allowed = lin_may_split_on(&job, node, index);
        if (!waited) await_last_kernel();
        waited = true;
        if (sparse || (!built && (feature.categorical || !allowed)))
            store_bins(bins, feature, terms.total, sparse);
        if (!allowed) continue;
        if (feature.categorical) {
            lin_tree_split found = search_categories(terms, index, feature.value_bins, bins.own);
            if (lin_split_beats(&found, &best)) best = found;
        } else {
            search_values(terms, test, index, feature, bins, bins.parent && wanted_later,
                          job.monotone ? job.monotone[index] : 0, staged[warp], best);
        }
    }

    if (!waited) await_last_kernel();
    best = best_of_warp(best);
    if (lane_of_warp() == 0) of_warp[warp] = best;
    __syncthreads();
    if (warp > 0) return;
    best = best_of_warp(threadIdx.x < WARPS ? of_warp[threadIdx.x] : lin_no_split());
    if (threadIdx.x == 0) candidates[slot * gridDim.x + blockIdx.x] = best;
}

} // namespace

lin_candidates lin_tree_candidates(const lin_growth *job)
{
    /* A pass can at most double the leaves. */
    return {nullptr, LIN_MIN(2 * job->most_expansions, 1 << LIN_MIN(job->pass, 20)),
            (int)LIN_MIN(divide_up(job->feature_count, WARPS), MOST_FEATURE_BLOCKS)};
}

cudaError_t lin_launch_tree_search(lin_launch_target queue, const lin_growth *job,
                                   lin_candidates found)
{
    return launch(search, {dim3(found.per_slot, found.slots)}, queue, *job, found.splits);
}
