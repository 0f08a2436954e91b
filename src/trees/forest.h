/* forest.h: the trees of one training, and their entry in the cache.
 *
 * The key leaves out the round count, so a longer training resumes from a shorter one, and a
 * shorter one is cut from a longer. */
#ifndef LIN_TREES_FOREST_H
#define LIN_TREES_FOREST_H

#include "trees/bin_tree.h"
#include "trees/target_set.h"

/* Set `outputs`, and leave the rest zero. */
typedef struct lin_forest {
    int outputs;
    LIN_VECTOR(lin_value *) trees; /* round by round, each a lin_bin_tree */
    lin_key params_key, data_key;
    bool recalled; /* else the cache is not given it */
    size_t cached; /* how many of the trees came from the cache */
} lin_forest;

/* Sets the keys. `rows` stands for the training rows' features. */
LIN_CHECKED lin_status lin_forest_identify(lin_forest *forest, lin_engine *engine, lin_key rows,
                                           const lin_target_set *targets,
                                           const lin_tree_params *params, int first_round,
                                           bool custom_objective, lin_error *err);
/* Of its entry in the cache. */
lin_key lin_forest_key(const lin_forest *forest);
/* Gives an empty forest what the cache has under its keys. */
LIN_CHECKED lin_status lin_forest_recall(lin_forest *forest, lin_engine *engine,
                                         const lin_cuts *cuts, lin_error *err);
/* Gives the cache the whole rounds, if there are more than it had. */
void lin_forest_remember(const lin_forest *forest, lin_engine *engine, double seconds_per_tree);

/* Takes the tree over, on failure too. */
LIN_CHECKED lin_status lin_forest_add(lin_forest *forest, lin_value *tree, lin_error *err);
void lin_forest_truncate(lin_forest *forest, size_t trees);
void lin_forest_free(lin_forest *forest);

/* The trees of whole rounds. */
static inline size_t lin_forest_whole_trees(const lin_forest *forest)
{
    return forest->trees.count - forest->trees.count % (size_t)forest->outputs;
}

static inline const lin_bin_tree *lin_forest_tree(const lin_forest *forest, size_t index)
{
    return forest->trees.items[index]->opaque.object;
}

#endif
