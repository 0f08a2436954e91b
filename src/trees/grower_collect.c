/* grower_collect.c: the way of grown trees from their places to the forest. */
#include "trees/grower.h"

#include "trees/fixed_point.h"

/* Fetched whole, which is quicker than asking for its size. */
enum { SMALL_TREE_BYTES = 256 << 10 };

static lin_status fetch_sets(lin_grower *grower, int32_t nodes, lin_error *err)
{
    return lin_workspace_get(&grower->shards->items[0].space, grower->sets, grower->places.sets,
                             lin_grown_set_bytes(grower->jobs, nodes), err);
}

static lin_status fetch_one(lin_grower *grower, lin_error *err)
{
    int32_t capacity = grower->jobs[0].node_capacity;
    bool whole = grower->level_by_level && lin_grown_bytes(capacity) <= SMALL_TREE_BYTES;
    if (grower->level_by_level && !whole) LIN_TRY(lin_grower_fetch(grower, 0, err));
    LIN_TRY(lin_grower_fetch(grower, whole ? capacity : grower->header->node_count, err));
    return fetch_sets(grower, grower->header->node_count, err);
}

static lin_status fetch_several(lin_grower *grower, lin_error *err)
{
    int32_t capacity = grower->jobs[0].node_capacity;
    LIN_TRY(lin_workspace_get(&grower->shards->items[0].space, grower->header,
                              grower->places.headers,
                              (size_t)grower->places.filled * lin_grown_bytes(capacity), err));
    return fetch_sets(grower, grower->places.filled * capacity, err);
}

static lin_status check_finite(const lin_growth *grown, int round, lin_error *err)
{
    const uint32_t *largest = grown->header->largest;
    const char *what =
        lin_bits_are_finite(largest[0]) && lin_bits_are_finite(largest[1]) ? NULL : "gradient";
    for (int32_t i = 0; !what && i < grown->header->node_count; i++)
        if (!isfinite(grown->nodes[i].value)) what = "leaf";
    if (!what) return LIN_OK;
    return lin_fail(err, LIN_ERR_NUMERIC,
                    "a %s in round %d is not finite\n"
                    "A lower learning_rate, or a max_delta_step, may keep training stable.",
                    what, round + 1);
}

lin_status lin_collect_tree(lin_grower *grower, int round, lin_error *err)
{
    lin_tree_places *places = &grower->places;
    if (places->collected == 0)
        LIN_TRY(places->filled == 1 ? fetch_one(grower, err) : fetch_several(grower, err));
    lin_growth on_host = grower->jobs[0];
    lin_point_at_place(&on_host, grower->header, grower->sets, places->collected++);
    if (places->collected == places->filled) places->collected = places->filled = 0;

    lin_value *tree = NULL;
    LIN_TRY(check_finite(&on_host, round, err));
    LIN_TRY(lin_bin_tree_new(&on_host, grower->rows->bins->cuts, &tree, err));
    return lin_forest_add(grower->rows->forest, tree, err);
}
