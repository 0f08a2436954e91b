#include "trees/forest.h"

#include "trees/codecs.h"

#include <stdlib.h>

lin_status lin_forest_identify(lin_forest *forest, lin_engine *engine, lin_key rows,
                               const lin_target_set *targets, const lin_tree_params *params,
                               int first_round, bool custom_objective, lin_error *err)
{
    const int64_t more[] = {first_round, custom_objective};
    forest->params_key = lin_hash_after(lin_tree_params_key(params), more, sizeof more);
    const int64_t shape[] = {targets->all.columns, forest->outputs};
    forest->data_key = lin_hash_after(rows, shape, sizeof shape);
    return lin_hash_targets(targets, lin_engine_threads(engine), &forest->data_key, err);
}

lin_key lin_forest_key(const lin_forest *forest)
{
    const lin_key parts[] = {forest->params_key, forest->data_key};
    return lin_hash_after(lin_hash(parts, sizeof parts), "boost", sizeof "boost");
}

/* The trees may come from the cache folder. */
static bool all_fit(const lin_value *trees, int outputs, const lin_cuts *cuts)
{
    if (trees->kind != LIN_TUPLE || trees->count % (size_t)outputs != 0) return false;
    for (size_t i = 0; i < trees->count; i++) {
        const lin_value *tree = trees->items[i];
        if (tree->kind != LIN_OPAQUE || tree->opaque.codec != &lin_bin_tree_codec ||
            !lin_bin_tree_fits(tree->opaque.object, cuts))
            return false;
    }
    return true;
}

lin_status lin_forest_recall(lin_forest *forest, lin_engine *engine, const lin_cuts *cuts,
                             lin_error *err)
{
    forest->recalled = true;
    lin_result found;
    if (!lin_cache_get(lin_engine_cache(engine), lin_forest_key(forest), &found)) return LIN_OK;
    if (!all_fit(found.value, forest->outputs, cuts)) {
        (void)lin_cache_surrender(lin_engine_cache(engine), lin_forest_key(forest), found.value);
        lin_value_release(found.value);
        return LIN_OK;
    }
    lin_status status = LIN_OK;
    for (size_t i = 0; status == LIN_OK && i < found.value->count; i++)
        status = lin_forest_add(forest, lin_value_retain(found.value->items[i]), err);
    forest->cached = forest->trees.count;
    lin_events_record(lin_engine_events(engine),
                      (lin_event){.kind = LIN_EVENT_HIT, .opcode = "boost", .seconds = found.work});
    lin_value_release(found.value);
    return status;
}

void lin_forest_remember(const lin_forest *forest, lin_engine *engine, double seconds_per_tree)
{
    size_t count = lin_forest_whole_trees(forest);
    if (!forest->recalled || count <= forest->cached) return;
    lin_cache *cache = lin_engine_cache(engine);
    lin_key key = lin_forest_key(forest);
    lin_result shorter = {0}, longer = {.work = seconds_per_tree * (double)count};
    if (lin_cache_get(cache, key, &shorter) && shorter.value->count < count)
        (void)lin_cache_surrender(cache, key, shorter.value);
    lin_value_release(shorter.value);

    if (lin_tuple_new(forest->trees.items, count, &longer.value, NULL) != LIN_OK) return;
    lin_cache_put(cache, key, &longer, LIN_NOWHERE);
    lin_value_release(longer.value);
}

lin_status lin_forest_add(lin_forest *forest, lin_value *tree, lin_error *err)
{
    lin_status status = LIN_PUSH(&forest->trees, tree, err);
    if (status != LIN_OK) lin_value_release(tree);
    return status;
}

void lin_forest_truncate(lin_forest *forest, size_t trees)
{
    while (forest->trees.count > trees)
        lin_value_release(forest->trees.items[--forest->trees.count]);
}

void lin_forest_free(lin_forest *forest)
{
    for (size_t i = 0; i < forest->trees.count; i++)
        lin_value_release(forest->trees.items[i]);
    free(forest->trees.items);
    *forest = (lin_forest){0};
}
