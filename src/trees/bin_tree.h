/* bin_tree.h: a finished tree in terms of bins, which is how the cache keeps it. */
#ifndef LIN_TREES_BIN_TREE_H
#define LIN_TREES_BIN_TREE_H

#include "trees/bins.h"
#include "trees/growth.h"
#include "trees/model.h"

typedef struct lin_node_facts {
    double gain, cover;
} lin_node_facts;

/* Nodes are numbered level by level, so the order in which they grew leaves no mark. */
typedef struct lin_bin_tree {
    size_t node_count, set_word_count;
    lin_bin_node *nodes;
    lin_node_facts *facts;
    uint32_t *sets;
} lin_bin_tree;

/* The kept part of a grown tree, whose header, nodes and sets `grown` points to on the host.
 * *out is an opaque value whose object is a lin_bin_tree. */
LIN_CHECKED lin_status lin_bin_tree_new(const lin_growth *grown, const lin_cuts *cuts,
                                        lin_value **out, lin_error *err);

/* The same, with its arrays left to be filled in. */
LIN_CHECKED lin_status lin_bin_tree_blank(size_t node_count, size_t set_word_count, lin_value **out,
                                          lin_error *err);
/* Whether a tree from outside is safe to walk and to export with these cuts. */
bool lin_bin_tree_fits(const lin_bin_tree *tree, const lin_cuts *cuts);

/* As a lin_tree_source_fn. */
LIN_CHECKED lin_status lin_bin_tree_export(const lin_bin_tree *tree, const lin_cuts *cuts,
                                           lin_model_tree *out, lin_error *err);

#endif
