#include "transform/transform.h"

#include <stdlib.h>

lin_status lin_words_find(lin_words *words, const char *text, lin_error *err)
{
    if (!words->gaps) LIN_TRY(lin_pattern_new("\\P{L}+", &words->gaps, err));
    words->lowered.length = 0;
    LIN_TRY(lin_change_case(text, false, &words->lowered, err));
    lin_spans *list = &words->list;
    LIN_TRY(lin_pattern_split(words->gaps, words->lowered.data, list, err));
    if (list->count > 0 && lin_span_is_empty(list->items[0]))
        memmove(list->items, list->items + 1, --list->count * sizeof *list->items);
    return LIN_OK;
}

void lin_words_free(lin_words *words)
{
    free(words->list.items);
    lin_text_free(&words->lowered);
    lin_pattern_free(words->gaps);
}
