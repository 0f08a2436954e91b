#include "trees/forest.h"

#include <stdlib.h>

/* An absent array differs from every present one. */
static lin_status mix_in(lin_engine *engine, const void *bytes, size_t size, lin_key *key,
                         lin_error *err)
{
    lin_key part = {0};
    if (bytes) LIN_TRY(lin_hash_parallel(lin_engine_threads(engine), bytes, size, &part, err));
    *key = lin_hash_after(*key, &part, sizeof part);
    return LIN_OK;
}

lin_status lin_forest_recall(lin_forest *forest, lin_engine *engine, const lin_bins *bins,
                             const lin_tree_params *params, const lin_targets *targets,
                             const float *start_margins, int outputs, int first_round,
                             lin_error *err)
{
    if (lin_engine_settings(engine)->no_reuse) return LIN_OK;
    lin_key parts[] = {
        bins->key, lin_tree_params_key(params), {(uint64_t)first_round, (uint64_t)outputs}};
    lin_key *key = &forest->key;
    *key = lin_hash_after(lin_hash(parts, sizeof parts), "boost", sizeof "boost");
    size_t column = (size_t)targets->rows * sizeof(float);
    LIN_TRY(mix_in(engine, targets->labels, column * (size_t)targets->columns, key, err));
    LIN_TRY(mix_in(engine, targets->weights, column, key, err));
    LIN_TRY(mix_in(engine, start_margins, column * (size_t)outputs, key, err));
    LIN_TRY(mix_in(engine, targets->group_starts,
                   (size_t)(targets->group_count + 1) * sizeof(int64_t), key, err));
    forest->keyed = true;

    lin_result found;
    if (!lin_cache_get(lin_engine_cache(engine), *key, &found)) return LIN_OK;
    lin_status status = LIN_OK;
    for (size_t i = 0; status == LIN_OK && i < found.value->count; i++) {
        status = LIN_PUSH(&forest->trees, found.value->items[i], err);
        if (status == LIN_OK) lin_value_retain(found.value->items[i]);
    }
    forest->cached = forest->trees.count;
    lin_events_record(lin_engine_events(engine),
                      (lin_event){.kind = LIN_EVENT_HIT, .opcode = "boost", .seconds = found.work});
    lin_value_release(found.value);
    return status;
}

void lin_forest_remember(const lin_forest *forest, lin_engine *engine, int outputs,
                         double seconds_per_tree)
{
    size_t count = forest->trees.count - forest->trees.count % (size_t)outputs;
    if (!forest->keyed || count <= forest->cached) return;
    lin_cache *cache = lin_engine_cache(engine);
    lin_result shorter = {0}, longer = {.work = seconds_per_tree * (double)count};
    if (lin_cache_get(cache, forest->key, &shorter) && shorter.value->count < count)
        (void)lin_cache_surrender(cache, forest->key, shorter.value);
    lin_value_release(shorter.value);

    if (lin_tuple_new(forest->trees.items, count, &longer.value, NULL) != LIN_OK) return;
    lin_cache_put(cache, forest->key, &longer, LIN_NOWHERE);
    lin_value_release(longer.value);
}

void lin_forest_free(lin_forest *forest)
{
    for (size_t i = 0; i < forest->trees.count; i++)
        lin_value_release(forest->trees.items[i]);
    free(forest->trees.items);
    *forest = (lin_forest){0};
}
