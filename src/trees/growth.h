/* growth.h: a tree while it grows, as kernels see it.
 *
 * The tree lives where the kernels run, so the host queues passes and reads nothing back between
 * them. A pass expands many leaves at once. For one tree the grower (grower.c) runs:
 *
 *   tree_begin       lin_begin_tree; zeroes histograms[0]'s first slot
 *   tree_measure     for each block: raises header->largest to each |gradient| of the rows that
 *                    weigh anything
 *   tree_count       for each block, if `may_narrow`: adds each lin_count_row to header->ample
 *   tree_quantise    for each page: `fixed` and `positions` from lin_fix_row and lin_in_bag; adds
 *                    the in-bag rows to the root's sums and rows; sets the page's count of the root
 *   and for each pass, from 0:
 *     tree_route     (not in pass 0) for each page: moves the rows of each expansion's parent to
 *                    its children, and adds the in-bag ones to their `rows`; prepares whatever
 *                    tree_histogram needs, zeroing on page 0
 *     tree_histogram for each page: adds the rows of the children that lin_is_built
 *     tree_plan      completes the histograms (implicit bins, then siblings by subtraction); gives
 *                    each child of an expansion that is `searched` its split, and its set; chooses
 *                    the next pass's expansions, or sets header->done
 *   tree_apply       for each block, with its first page's index: adds each row's lin_leaf_of
 *                    value to its margin
 *
 * A block is one or more pages of rows. Each shard has a job and a copy of the tree, and what its
 * kernels add up is summed over the shards before it is used.
 *
 * Once header->done is set, the kernels of a pass do nothing. All sums are integers, and all
 * choices have a total order, so no schedule can change a tree. split.h has that arithmetic. */
#ifndef LIN_TREES_GROWTH_H
#define LIN_TREES_GROWTH_H

#include "trees/page.h"
#include "trees/params.h"

enum { LIN_MOST_EXPANSIONS = 1024, LIN_NO_NODE = -1 };

/* Set in the position of a row that is routed but not summed. */
#define LIN_OUT_OF_BAG UINT32_C(0x80000000)

typedef struct __attribute__((aligned(8))) lin_gradient {
    float g, h;
} lin_gradient;

/* Gradients and hessians in fixed point. */
typedef struct __attribute__((aligned(16))) lin_sums {
    int64_t g, h;
} lin_sums;

typedef enum lin_split_kind {
    LIN_SPLIT_VALUE,        /* bins up to `bin` go left; a `bin` of -1 leaves only missing there */
    LIN_SPLIT_ONE_CATEGORY, /* `bin` goes right */
    LIN_SPLIT_LOW_SET,      /* the categories up to `bin`, by lin_category_rank, go right */
    LIN_SPLIT_HIGH_SET      /* the same, from the other end */
} lin_split_kind;

typedef struct lin_tree_split {
    lin_sums left;
    double gain; /* 0 if there is no split */
    int32_t feature, bin;
    lin_split_kind kind;
    bool missing_left;
} lin_tree_split;

typedef struct lin_grown_node {
    lin_sums sums;
    lin_tree_split split;
    double lower, upper; /* bounds on its weight, from monotone constraints */
    double weakest;      /* the least gain among its ancestors' splits */
    uint64_t path;       /* the turns from the root, the first in the top bit, as far as 64 */
    uint64_t key;        /* a hash of all its turns, for sampling */
    uint64_t groups;     /* the interaction groups that hold every feature on its path */
    unsigned long long rows;
    int32_t parent, depth;
    int32_t left;       /* LIN_NO_NODE until it is expanded; the right child is the next */
    int32_t pass, slot; /* of its histogram, which lasts for one more pass */
    float value;
    bool kept; /* its split is part of the final tree */
} lin_grown_node;

/* Expansion e has the histogram slots 2e and 2e + 1. */
typedef struct lin_expansion {
    int32_t parent;      /* LIN_NO_NODE in pass 0, where the root is the only child */
    int32_t left;        /* its first child */
    int32_t parent_slot; /* in the last pass's histograms, or -1 */
    int32_t smaller;     /* 0 or 1: the child that is built when the other can be subtracted */
    bool searched;       /* false if the children must stay leaves, and need no histograms */
} lin_expansion;

typedef struct __attribute__((aligned(16))) lin_tree_header {
    uint32_t largest[2];         /* the bits of the largest |g| and h */
    unsigned long long ample[2]; /* the weight of the rows whose |g|, or h, is near that */
    int32_t node_count, expansion_count;
    int32_t next_node; /* without a limit on leaves: the first that no pass has considered */
    int32_t passes;    /* that had work */
    int32_t done;
} lin_tree_header;

typedef struct lin_growth {
    lin_growth_rules rules; /* max_leaves is 0 if it cannot bind */
    uint64_t tree_key;      /* of the seed, round and output: for sampling features */
    uint64_t round_key;     /* of the seed and round: for sampling rows */

    const lin_feature *features;
    int32_t feature_count;
    int64_t total_bins;
    const int8_t *monotone;             /* for each feature, or NULL */
    const uint64_t *interaction_groups; /* for each feature, or NULL */

    double total_weight;
    int32_t weight_exponent; /* total_weight is below 2 to this power */
    bool weighted;
    bool may_narrow; /* there is enough data for 16-bit gradients */

    /* For each row of the block. Rows are numbered through all ranks. */
    int64_t first_row, rows;
    const lin_gradient *gradients;
    const float *weights; /* or NULL */
    void *fixed;          /* uint32_t if lin_scale.packed, and else lin_sums */
    uint32_t *positions;  /* the row's node */
    float *margins;

    lin_page page;
    int32_t page_index, page_count; /* of the shard */
    bool only_page;                 /* of all shards */
    uint64_t *lists;  /* the back end's own, from tree_route to tree_histogram: [row of the page] */
    uint32_t *counts; /* the back end's own: [page][node_capacity] */

    int32_t pass;
    int32_t most_expansions; /* in a pass */
    int32_t node_capacity;
    lin_tree_header *header;
    lin_grown_node *nodes;
    uint32_t *sets; /* [node][set_words]: the categorical bins that go right */
    int32_t set_words;
    lin_expansion *expansions;
    int32_t *by_rank;        /* work space for tree_plan: max_leaves nodes */
    lin_sums *histograms[2]; /* [slot][total_bins], for even and for odd passes */
} lin_growth;

/* A finished tree in terms of bins. */
typedef struct lin_bin_node {
    int32_t left; /* LIN_NO_NODE at a leaf; the right child is the next */
    int32_t feature, bin;
    int32_t set; /* the first word of its set, or -1 */
    bool missing_left;
    float value;
} lin_bin_node;

/* The job of tree_walk, which adds the value of each of the page's rows to its margin. */
typedef struct lin_walk {
    const lin_bin_node *nodes;
    const uint32_t *sets;
    const lin_feature *features;
    lin_page page;
    float *margins; /* for each row of the block */
} lin_walk;

/* The job of tree_fill, which sets `count` margins to `value`. */
typedef struct lin_fill {
    float *margins;
    int64_t count;
    float value;
} lin_fill;

#endif
