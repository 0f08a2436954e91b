/* used_features.h: numbers the features that a model's splits use, in order.
 *
 * A small file may claim 2^28 features, so each costs a bit here, not a word. */
#ifndef LIN_TREES_USED_FEATURES_H
#define LIN_TREES_USED_FEATURES_H

#include "base/vector.h"

#include <stdatomic.h>

typedef struct lin_used_features {
    size_t word_count;
    _Atomic uint64_t *words;
    int32_t *before; /* for each word with a mark, the marks in earlier words */
    LIN_VECTOR(int32_t) ascending;
} lin_used_features;

/* Free `out` on failure too. */
LIN_CHECKED lin_status lin_used_features_new(int32_t feature_count, lin_used_features *out,
                                             lin_error *err);
/* Fills `ascending`, once all are marked. */
LIN_CHECKED lin_status lin_used_features_list(lin_used_features *used, lin_error *err);
void lin_used_features_free(lin_used_features *used);

/* Any thread may mark. */
static inline void lin_mark_feature(lin_used_features *used, int32_t feature)
{
    _Atomic uint64_t *word = &used->words[feature / 64];
    uint64_t bit = UINT64_C(1) << feature % 64;
    if (!(atomic_load_explicit(word, memory_order_relaxed) & bit))
        atomic_fetch_or_explicit(word, bit, memory_order_relaxed);
}

/* Its place in `ascending`. */
static inline int32_t lin_used_feature_place(const lin_used_features *used, int32_t feature)
{
    uint64_t word = atomic_load_explicit(&used->words[feature / 64], memory_order_relaxed);
    return used->before[feature / 64] +
           __builtin_popcountll(word & ((UINT64_C(1) << feature % 64) - 1));
}

#endif
