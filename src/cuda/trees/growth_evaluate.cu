/* growth_evaluate.cu: each child's best split. A warp searches one feature of one child. */
#include "cuda/trees/growth.cuh"

namespace
{

constexpr int WARPS = THREADS / WARP;
constexpr int MOST_FEATURE_BLOCKS = 256;
constexpr int CHUNKS_AT_ONCE = 4;

/* One feature of one child: its own bins if it was built, and else its parent's less its sibling's.
 */
struct feature_bins {
    lin_sums *own;
    const lin_sums *parent, *sibling;

    __device__ lin_sums operator[](int bin) const
    {
        return parent ? lin_sums_less(parent[bin], sibling[bin]) : own[bin];
    }
};

__device__ int lane_of_warp()
{
    return threadIdx.x % WARP;
}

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

/* With `store`, a subtracted child's bins are written on the way. */
__device__ void search_values(const lin_search &search, int index, const lin_feature &feature,
                              const feature_bins &bins, bool store, int direction,
                              lin_tree_split &best)
{
    const int lane = lane_of_warp(), values = feature.value_bins;
    const lin_sums missing = feature.has_missing ? bins[values] : lin_sums{0, 0};
    if (store && feature.has_missing && lane == 0) bins.own[values] = missing;
    lin_sums carry = {0, 0};
    for (int first = 0; first < values; first += CHUNKS_AT_ONCE * WARP) {
        lin_sums loaded[CHUNKS_AT_ONCE];
#pragma unroll
        for (int k = 0; k < CHUNKS_AT_ONCE; k++) {
            int bin = first + k * WARP + lane;
            loaded[k] = bin < values ? bins[bin] : lin_sums{0, 0};
        }
#pragma unroll
        for (int k = 0; k < CHUNKS_AT_ONCE; k++) {
            int bin = first + k * WARP + lane;
            if (bin - lane >= values) break;
            if (store && bin < values) bins.own[bin] = loaded[k];
            lin_sums through = {carry.g + warp_prefix(loaded[k].g),
                                carry.h + warp_prefix(loaded[k].h)};
            carry = {__shfl_sync(ALL_LANES, through.g, WARP - 1),
                     __shfl_sync(ALL_LANES, through.h, WARP - 1)};
            /* Each lane tries the split just before its bin. */
            if (bin < values)
                lin_try_value(&search, index, feature.zero_bin, bin - 1,
                              lin_sums_less(through, loaded[k]), missing, direction, &best);
        }
    }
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

/* Gives every lane the best of the warp's splits. */
__device__ lin_tree_split best_of_warp(lin_tree_split mine)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        auto across = [distance](auto value) {
            return __shfl_xor_sync(ALL_LANES, value, distance);
        };
        lin_tree_split other = {{across(mine.left.g), across(mine.left.h)},
                                across(mine.gain),
                                across(mine.feature),
                                across(mine.bin),
                                (lin_split_kind)across((int)mine.kind),
                                (bool)across((int)mine.missing_left)};
        if (lin_split_beats(&other, &mine)) mine = other;
    }
    return mine;
}

/* Whether this pass has a child to search in the histogram slot. */
__device__ bool find_expansion(const lin_growth &job, int slot, lin_expansion &expansion)
{
    if (job.header->done || slot / 2 >= job.header->expansion_count) return false;
    expansion = job.expansions[slot / 2];
    return expansion.searched && slot % 2 < lin_child_count(&expansion);
}

/* candidates[slot, blockIdx.x] = the best split among every gridDim.x-th eight features.
 *
 * Traffic: 16 bytes a bin for a built child; 32 read and 16 written for its sibling.
 * Limit: that, and a float64 division for each bin. */
__global__ void __launch_bounds__(THREADS, 2) search(JOB lin_growth job, lin_tree_split *candidates)
{
    __shared__ lin_tree_split of_warp[WARPS];
    const int slot = blockIdx.y, warp = threadIdx.x / WARP;
    lin_expansion expansion;
    if (!find_expansion(job, slot, expansion)) return;
    const lin_grown_node *node = &job.nodes[expansion.left + slot % 2];
    const lin_scale scale = lin_scale_of(&job, job.header);
    const lin_search terms = lin_search_of(&job, &scale, node);
    const bool built = lin_is_built(&expansion, slot % 2),
               sparse = job.page.layout == LIN_PAGE_SPARSE;
    const bool wanted_later = job.rules.max_depth == 0 || node->depth + 1 < job.rules.max_depth;

    lin_tree_split best = lin_no_split();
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
        if (sparse || (!built && (feature.categorical || !allowed)))
            store_bins(bins, feature, terms.total, sparse);
        if (!allowed) continue;
        if (feature.categorical) {
            lin_tree_split found = search_categories(terms, index, feature.value_bins, bins.own);
            if (lin_split_beats(&found, &best)) best = found;
        } else {
            search_values(terms, index, feature, bins, bins.parent && wanted_later,
                          job.monotone ? job.monotone[index] : 0, best);
        }
    }

    best = best_of_warp(best);
    if (lane_of_warp() == 0) of_warp[warp] = best;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (int i = 1; i < WARPS; i++)
        if (lin_split_beats(&of_warp[i], &best)) best = of_warp[i];
    candidates[slot * gridDim.x + blockIdx.x] = best;
}

/* A warp gives one child the best of its candidates, and the set that goes with it. */
__global__ void __launch_bounds__(WARP)
    choose(JOB lin_growth job, const lin_tree_split *candidates, int count)
{
    const int slot = blockIdx.x;
    lin_expansion expansion;
    if (!find_expansion(job, slot, expansion)) return;
    lin_tree_split best = lin_no_split();
    for (int i = threadIdx.x; i < count; i += WARP) {
        lin_tree_split candidate = candidates[slot * count + i];
        if (lin_split_beats(&candidate, &best)) best = candidate;
    }
    best = best_of_warp(best);
    const int child = expansion.left + slot % 2;
    if (threadIdx.x == 0) job.nodes[child].split = best;
    if (best.gain == 0 || best.kind == LIN_SPLIT_VALUE) return;

    const lin_scale scale = lin_scale_of(&job, job.header);
    const lin_search terms = lin_search_of(&job, &scale, &job.nodes[child]);
    const lin_feature feature = job.features[best.feature];
    const lin_sums *bins = lin_histogram_at(&job, job.pass, slot) + feature.first_bin;
    for (int word = threadIdx.x; word < job.set_words; word += WARP)
        job.sets[(int64_t)child * job.set_words + word] =
            lin_set_word(&terms, &best, bins, feature.value_bins, word);
}

/* A pass can at most double the leaves. */
dim3 search_grid(const lin_growth *job)
{
    unsigned slots = LIN_MIN(2 * job->most_expansions, 1 << LIN_MIN(job->pass, 20));
    return dim3(LIN_MIN(divide_up(job->feature_count, WARPS), MOST_FEATURE_BLOCKS), slots);
}

} // namespace

size_t lin_tree_candidate_count(const lin_growth *job)
{
    dim3 grid = search_grid(job);
    return (size_t)grid.x * grid.y;
}

cudaError_t lin_launch_tree_evaluate(lin_launch_target queue, const lin_growth *job,
                                     lin_tree_split *candidates)
{
    dim3 grid = search_grid(job);
    search<<<grid, THREADS, 0, queue.stream>>>(*job, candidates);
    choose<<<grid.y, WARP, 0, queue.stream>>>(*job, candidates, grid.x);
    return cudaGetLastError();
}
