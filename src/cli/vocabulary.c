#include "cli/vocabulary.h"

#include <stdlib.h>
#include <string.h>

/* What a word takes beside its letters: its places in the arrays, and malloc's share. */
enum { WORD_BYTES = 48 };

lin_status cli_vocabulary_add(cli_vocabulary *vocabulary, const lin_column *window, uint32_t *codes,
                              lin_error *err)
{
    cli_vocabulary old = *vocabulary;
    size_t most = old.count + window->category_count + 1;
    cli_vocabulary merged = {malloc(most * sizeof(char *)), malloc(most * sizeof(uint32_t)), 0,
                             old.bytes};
    if (!merged.words || !merged.codes) {
        cli_vocabulary_free(&merged);
        return lin_fail_memory(err);
    }
    bool copied = true;
    uint32_t next_code = (uint32_t)old.count;
    for (size_t i = 0, k = 0; i < old.count || k < window->category_count;) {
        int order = k == window->category_count ? -1
                    : i == old.count            ? 1
                                                : strcmp(old.words[i], window->categories[k]);
        char *word = order <= 0 ? old.words[i] : strdup(window->categories[k]);
        uint32_t code = order <= 0 ? old.codes[i++] : next_code++;
        if (order >= 0) codes[k++] = code;
        copied &= word != NULL;
        if (order > 0 && word) merged.bytes += strlen(word) + WORD_BYTES;
        merged.words[merged.count] = word;
        merged.codes[merged.count++] = code;
    }
    free(old.words);
    free(old.codes);
    *vocabulary = merged;
    return copied ? LIN_OK : lin_fail_memory(err);
}

lin_status cli_vocabulary_hand_over(cli_vocabulary *vocabulary, lin_column *column,
                                    uint32_t **codes, lin_error *err)
{
    size_t count = vocabulary->count, same = 0;
    while (same < count && vocabulary->codes[same] == same)
        same++;
    *codes = same < count ? calloc(count, sizeof **codes) : NULL;
    if (same < count && !*codes) return lin_fail_memory(err);
    for (size_t place = 0; *codes && place < count; place++)
        (*codes)[vocabulary->codes[place]] = (uint32_t)place;

    cli_free_categories(column);
    if (count > 0) {
        column->categories = vocabulary->words;
        column->category_count = count;
        *vocabulary = (cli_vocabulary){.codes = vocabulary->codes};
    }
    return LIN_OK;
}

void cli_vocabulary_free(cli_vocabulary *vocabulary)
{
    cli_free_categories(
        &(lin_column){.categories = vocabulary->words, .category_count = vocabulary->count});
    free(vocabulary->codes);
    *vocabulary = (cli_vocabulary){0};
}

static int compare_word(const void *word, const void *category)
{
    return strcmp(word, *(char *const *)category);
}

size_t cli_find_category(const lin_column *column, const char *word)
{
    size_t count = column->category_count;
    char **found =
        count ? bsearch(word, column->categories, count, sizeof *found, compare_word) : NULL;
    return found ? (size_t)(found - column->categories) : count;
}

void cli_free_categories(lin_column *column)
{
    for (size_t i = 0; i < column->category_count; i++)
        free(column->categories[i]);
    free(column->categories);
    column->categories = NULL;
    column->category_count = 0;
}
