/* growth.h: what the CPU's growth kernels share.
 *
 * A page's part of `positions` lists its rows, counted from the page's first, so that each node's
 * rows lie together, and a leaf's ascend. LIN_OUT_OF_BAG marks an entry. `counts` has the length of
 * each node's list, and `lists` is work space for parting them. */
#ifndef LIN_CPU_TREES_GROWTH_H
#define LIN_CPU_TREES_GROWTH_H

#include "cpu/simd.h"
#include "graph/backend.h"
#include "trees/expansion.h"

#ifdef __x86_64__
#include <immintrin.h>

/* Such a function may be called only if lin_has_avx2. */
#define LIN_WITH_AVX2 __attribute__((target("avx2,fma")))

static inline bool lin_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#endif

lin_kernel_fn lin_cpu_tree_measure, lin_cpu_tree_count, lin_cpu_tree_quantise, lin_cpu_tree_route,
    lin_cpu_tree_histogram, lin_cpu_tree_evaluate, lin_cpu_tree_plan, lin_cpu_tree_apply;

typedef struct lin_row_list {
    uint32_t *entries;
    int64_t count;
} lin_row_list;

static inline size_t lin_pieces(int64_t count, int64_t piece)
{
    return (size_t)((count + piece - 1) / piece);
}

static inline uint32_t *lin_page_counts(const lin_growth *job, int32_t page)
{
    return job->counts + (int64_t)page * job->node_capacity;
}

/* A lin_sums, in one register. */
typedef int64_t lin_sum_pair __attribute__((vector_size(16), may_alias));

/* It may lack one if no row needs it. */
static inline bool lin_has_implicit_bin(const lin_feature *feature)
{
    return (uint32_t)feature->implicit_bin < (uint32_t)lin_feature_bins(feature);
}

enum { LIN_WINDOW_ENTRIES = 32 };

/* Where a sparse row of `count` entries is likely to have a bin that is `share` of the way through
 * all bins: the start of a window of entries. */
static inline int64_t lin_window_start(int64_t count, float share)
{
    int64_t start = (int64_t)(share * (float)count) - LIN_WINDOW_ENTRIES / 2;
    return LIN_MAX(0, LIN_MIN(start, count - LIN_WINDOW_ENTRIES));
}

/* GCC drops a call of a function that only prefetches, so this must be inlined. */
LIN_SPECIALISED void lin_prefetch_window(const lin_page *page, int64_t row, float share)
{
    int64_t start = page->row_starts[row], count = page->row_starts[row + 1] - start;
    const uint32_t *window = (const uint32_t *)page->cells + start;
    if (count >= LIN_WINDOW_ENTRIES) {
        window += lin_window_start(count, share);
        __builtin_prefetch(window + LIN_WINDOW_ENTRIES / 2);
        __builtin_prefetch(window + LIN_WINDOW_ENTRIES - 1);
    }
    __builtin_prefetch(window);
}

/* How many of a sparse row's entries are below `bin`. Neither search has a branch to mispredict. */
LIN_SPECIALISED int64_t lin_entries_below(const uint32_t *entries, int64_t count, uint32_t bin,
                                          float share)
{
    if (count >= LIN_WINDOW_ENTRIES) {
        int64_t start = lin_window_start(count, share);
        int32_t below = 0;
        LIN_ACROSS_LANES
        for (int i = 0; i < LIN_WINDOW_ENTRIES; i++)
            below += entries[start + i] < bin;
        if ((below > 0 || start == 0) && (below < LIN_WINDOW_ENTRIES || start + below == count))
            return start + below;
    }
    if (count == 0) return 0;
    int64_t last = 0;
    for (; count > 1; count -= count / 2)
        last += entries[last + count / 2] < bin ? count / 2 : 0;
    return last + (entries[last] < bin);
}

/* The node's rows in the job's page. */
lin_row_list lin_rows_of(const lin_growth *job, int32_t node);

/* Features `first` to `end` - 1, whose histogram is built and searched in one go. In a dense page
 * they are one group. */
typedef struct lin_feature_block {
    int32_t first, end;
    int64_t first_bin, bin_count;
} lin_feature_block;

/* The work space that lin_add_rows needs for a block of that many bins. */
size_t lin_adding_bytes(int64_t bin_count);
/* Adds the in-bag rows to `bins`, which start at the block's first. `packed` is lin_scale's. */
void lin_add_rows(const lin_growth *job, bool packed, lin_row_list rows,
                  const lin_feature_block *block, void *space, lin_sums *bins);

typedef struct lin_finding {
    lin_tree_split *best; /* so far */
    uint32_t *set;        /* of `best`, if that is categorical */
    lin_rank *ranks;      /* work space: one for each bin of a categorical feature */
} lin_finding;

/* Tries the node's splits on the block's features. `bins` start at the block's first. */
void lin_search_block(const lin_growth *job, const lin_scale *scale, const lin_grown_node *node,
                      const lin_feature_block *block, const lin_sums *bins, lin_finding finding);

#endif
