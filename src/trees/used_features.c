#include "trees/used_features.h"

#include <stdlib.h>

lin_status lin_used_features_new(int32_t feature_count, lin_used_features *out, lin_error *err)
{
    size_t count = (size_t)feature_count / 64 + 1;
    *out = (lin_used_features){.word_count = count,
                               .words = calloc(count, sizeof *out->words),
                               .before = calloc(count, sizeof *out->before)};
    return out->words && out->before ? LIN_OK : lin_fail_memory(err);
}

lin_status lin_used_features_list(lin_used_features *used, lin_error *err)
{
    for (size_t i = 0; i < used->word_count; i++) {
        uint64_t bits = atomic_load_explicit(&used->words[i], memory_order_relaxed);
        if (bits) used->before[i] = (int32_t)used->ascending.count;
        for (; bits; bits &= bits - 1)
            LIN_TRY(LIN_PUSH(&used->ascending, (int32_t)i * 64 + __builtin_ctzll(bits), err));
    }
    return LIN_OK;
}

void lin_used_features_free(lin_used_features *used)
{
    free(used->words);
    free(used->before);
    free(used->ascending.items);
    *used = (lin_used_features){0};
}
