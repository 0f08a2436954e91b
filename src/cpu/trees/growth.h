/* growth.h: what the CPU's growth kernels share.
 *
 * A page's part of `positions` lists its rows, counted from the page's first, so that each node's
 * rows lie together, and a leaf's ascend. LIN_OUT_OF_BAG marks an entry. `counts` has the length of
 * each node's list, and `lists` is work space for parting them. */
#ifndef LIN_CPU_TREES_GROWTH_H
#define LIN_CPU_TREES_GROWTH_H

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
