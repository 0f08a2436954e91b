/* growth_splits.cuh: what the kernels that search for splits and choose among them share. */
#ifndef LIN_CUDA_TREES_GROWTH_SPLITS_CUH
#define LIN_CUDA_TREES_GROWTH_SPLITS_CUH

#include "cuda/trees/growth.cuh"

static __device__ int lane_of_warp()
{
    return threadIdx.x % WARP;
}

/* Gives every lane the best of the warp's splits. Gains order as their bits do. */
static __device__ lin_tree_split best_of_warp(const lin_tree_split &mine)
{
    const unsigned leading = __double2hiint(mine.gain);
    unsigned rivals = __ballot_sync(ALL_LANES, leading == warp_greatest(leading) && mine.gain > 0);
    lin_tree_split best = lin_no_split();
    for (; rivals; rivals &= rivals - 1) {
        auto theirs = [lane = __ffs(rivals) - 1](auto value) {
            return __shfl_sync(ALL_LANES, value, lane);
        };
        lin_tree_split rival = {{theirs(mine.left.g), theirs(mine.left.h)},
                                theirs(mine.gain),
                                theirs(mine.feature),
                                theirs(mine.bin),
                                (lin_split_kind)theirs((int)mine.kind),
                                (bool)theirs((int)mine.missing_left)};
        if (lin_split_beats(&rival, &best)) best = rival;
    }
    return best;
}

/* Whether this pass has a child to search in the histogram slot. */
static __device__ bool find_expansion(const lin_growth &job, int slot, lin_expansion &expansion)
{
    if (job.header->done || slot / 2 >= job.header->expansion_count) return false;
    expansion = job.expansions[slot / 2];
    return expansion.searched && slot % 2 < lin_child_count(&expansion);
}

#endif
