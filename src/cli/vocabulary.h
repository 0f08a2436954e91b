/* vocabulary.h: the categories of a column, gathered from window after window. */
#ifndef LIN_CLI_VOCABULARY_H
#define LIN_CLI_VOCABULARY_H

#include "base/status.h"
#include "data/table.h"

/* Start from zeros. A word's provisional code is the number of words that came before it. */
typedef struct cli_vocabulary {
    char **words; /* in byte order */
    uint32_t *codes;
    size_t count, bytes;
} cli_vocabulary;

/* Adds a window's categories, and gives the provisional code of each. */
LIN_CHECKED lin_status cli_vocabulary_add(cli_vocabulary *vocabulary, const lin_column *window,
                                          uint32_t *codes, lin_error *err);
/* Makes the words the column's categories. *codes gets the place of each provisional code among
 * them, for the caller to free; or NULL if the two are the same. */
LIN_CHECKED lin_status cli_vocabulary_hand_over(cli_vocabulary *vocabulary, lin_column *column,
                                                uint32_t **codes, lin_error *err);
void cli_vocabulary_free(cli_vocabulary *vocabulary);

/* The word's place among categories that are in byte order, or their count if it has none. */
size_t cli_find_category(const lin_column *column, const char *word);
void cli_free_categories(lin_column *column);

#endif
