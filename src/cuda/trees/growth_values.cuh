/* growth_values.cuh: a warp's search for the best split on a numeric feature. */
#ifndef LIN_CUDA_TREES_GROWTH_VALUES_CUH
#define LIN_CUDA_TREES_GROWTH_VALUES_CUH

#include "cuda/trees/growth_splits.cuh"

constexpr int BINS_PER_LANE = 8;
constexpr int STAGED_BINS = BINS_PER_LANE * WARP;
constexpr int FEW_BINS = 2 * WARP;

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

/* `carry` and what the lanes before this one have. Adds the whole warp's to `carry`. */
static __device__ lin_sums sum_below(lin_sums own, lin_sums &carry)
{
    const lin_sums through = {carry.g + warp_prefix(own.g), carry.h + warp_prefix(own.h)};
    carry = {__shfl_sync(ALL_LANES, through.g, WARP - 1),
             __shfl_sync(ALL_LANES, through.h, WARP - 1)};
    return lin_sums_less(through, own);
}

/* A warp's next bins in shared memory, so that they come in together and each lane reads a run. */
struct staged_bins {
    lin_sums padded[STAGED_BINS + WARP];

    __device__ lin_sums &operator[](int bin)
    {
        return padded[bin + bin / BINS_PER_LANE];
    }
};

/* Pads `count` bins with empty ones. */
static __device__ void stage(const feature_bins &bins, int first, int count, bool store,
                             staged_bins &staged)
{
    const int lane = lane_of_warp();
    const lin_sums *whole = (bins.parent ? bins.parent : bins.own) + first;
    lin_sums loaded[BINS_PER_LANE];
#pragma unroll
    for (int k = 0; k < BINS_PER_LANE; k++) {
        const int bin = k * WARP + lane;
        loaded[k] = bin < count ? whole[bin] : lin_sums{0, 0};
    }
#pragma unroll
    for (int k = 0; k < BINS_PER_LANE; k++) {
        const int bin = k * WARP + lane;
        if (bins.parent && bin < count)
            loaded[k] = lin_sums_less(loaded[k], bins.sibling[first + bin]);
    }
    __syncwarp();
#pragma unroll
    for (int k = 0; k < BINS_PER_LANE; k++) {
        const int bin = k * WARP + lane;
        staged[bin] = loaded[k];
        if (store && bin < count) bins.own[first + bin] = loaded[k];
    }
    __syncwarp();
}

/* Scores in float32, in the units of the sums, which rule out all splits but the few near the best.
 * They hold where no weight is shrunk or clipped. */
struct screen {
    static constexpr float NEAR = 1 - 0x1p-16F; /* far beyond their rounding */
    lin_sums total;
    float lambda;
    int64_t ample_h; /* a child with this much is surely allowed */

    __device__ explicit screen(const lin_search &search) : total(search.total)
    {
        const double steps = 1 / search.h_unit, penalty = search.rules->lambda * steps;
        const bool holds = !search.clipped && search.rules->alpha == 0 && penalty < 0x1p80;
        lambda = (float)penalty;
        ample_h =
            holds ? (int64_t)fmin(search.least_h * steps * (1 + 1e-9), 0x1p62) + 1 : INT64_MAX;
    }

    /* Raises *bar to it if the split is surely allowed. */
    __device__ float score(lin_sums left, float *bar) const
    {
        const lin_sums right = lin_sums_less(total, left);
        const float gl = left.g, hl = left.h, gr = right.g, hr = right.h;
        const float score = __fdividef(gl * gl, hl + lambda) + __fdividef(gr * gr, hr + lambda);
        if (left.h >= ample_h && right.h >= ample_h) *bar = fmaxf(*bar, score);
        return left.h > 0 && right.h > 0 ? score : -1;
    }
};

/* Turns each staged bin into the sum of all below it, and `carry` into that of all. Gives a bit for
 * each of the lane's bins before which a split may be the best. The splits past the last bin are
 * the mirror image of one before the first, so they do no harm to the bar. */
static __device__ unsigned sum_and_screen(const screen &test, lin_sums missing, staged_bins &staged,
                                          lin_sums &carry)
{
    const int start = lane_of_warp() * BINS_PER_LANE;
    lin_sums within[BINS_PER_LANE], own = {0, 0};
    unsigned distinct = 1;
#pragma unroll
    for (int k = 0; k < BINS_PER_LANE; k++) {
        const lin_sums bin = staged[start + k];
        within[k] = own;
        own = lin_sums_add(own, bin);
        distinct |= !lin_sums_empty(bin) << (k + 1);
    }
    const lin_sums before = sum_below(own, carry);

    float scores[BINS_PER_LANE], bar = 0;
#pragma unroll
    for (int k = 0; k < BINS_PER_LANE; k++) {
        const lin_sums below = lin_sums_add(before, within[k]);
        staged[start + k] = below;
        scores[k] = test.score(below, &bar);
    }
    if (!lin_sums_empty(missing))
#pragma unroll
        for (int k = 0; k < BINS_PER_LANE; k++)
            scores[k] =
                fmaxf(scores[k], test.score(lin_sums_add(staged[start + k], missing), &bar));
    bar = __uint_as_float(warp_greatest(__float_as_uint(bar))) * screen::NEAR;
    unsigned near = 0;
#pragma unroll
    for (int k = 0; k < BINS_PER_LANE; k++)
        near |= !(scores[k] < bar) << k;
    return near & distinct;
}

/* For a feature of so few bins that the screen would cost more than it saves. */
static __device__ void try_each_value(const lin_search &search, int index,
                                      const lin_feature &feature, const feature_bins &bins,
                                      lin_sums missing, bool store, int direction,
                                      lin_tree_split &best)
{
    lin_sums carry = {0, 0};
#pragma unroll 1
    for (int first = 0; first < feature.value_bins; first += WARP) {
        const int bin = first + lane_of_warp();
        const bool exists = bin < feature.value_bins;
        const lin_sums own = exists ? bins[bin] : lin_sums{0, 0}, below = sum_below(own, carry);
        if (!exists) continue;
        if (store) bins.own[bin] = own;
        lin_try_value(&search, index, feature.zero_bin, bin - 1, below, missing, direction, &best);
    }
}

/* With `store`, a subtracted child's bins are written on the way. */
static __device__ void search_values(const lin_search &search, const screen &test, int index,
                                     const lin_feature &feature, const feature_bins &bins,
                                     bool store, int direction, staged_bins &staged,
                                     lin_tree_split &best)
{
    const int values = feature.value_bins;
    const lin_sums missing = feature.has_missing ? bins[values] : lin_sums{0, 0};
    if (store && feature.has_missing && lane_of_warp() == 0) bins.own[values] = missing;
    if (values <= FEW_BINS)
        return try_each_value(search, index, feature, bins, missing, store, direction, best);
    lin_sums carry = {0, 0};
    for (int first = 0; first < values; first += STAGED_BINS) {
        stage(bins, first, values - first, store, staged);
        unsigned near = sum_and_screen(test, missing, staged, carry);
        for (; near; near &= near - 1) {
            const int bin = lane_of_warp() * BINS_PER_LANE + __ffs(near) - 1;
            if (first + bin < values)
                lin_try_value(&search, index, feature.zero_bin, first + bin - 1, staged[bin],
                              missing, direction, &best);
        }
    }
}

#endif
