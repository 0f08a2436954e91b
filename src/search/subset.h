/* subset.h: chosen rows of a data set, gathered on the side where its cells lie. */
#ifndef LIN_SEARCH_SUBSET_H
#define LIN_SEARCH_SUBSET_H

#include "search/folds.h"
#include "trees/boost.h"
#include "trees/workspace.h"

/* Start from `{0}`. It must not move while open. */
typedef struct lin_subset {
    lin_data_set data;
    lin_key key;
    lin_workspace cells, targets;
} lin_subset;

/* `rows` holds whole queries. Close the subset on failure too. */
LIN_CHECKED lin_status lin_subset_open(lin_subset *subset, lin_engine *engine,
                                       const lin_data_set *whole, const int32_t *rows, size_t count,
                                       lin_error *err);
/* Hashes the cells now, so that no fit need do it. */
LIN_CHECKED lin_status lin_subset_key(lin_subset *subset, lin_error *err);
void lin_subset_close(lin_subset *subset);

static inline size_t lin_cell_size(const lin_table *table)
{
    return table->type == LIN_FLOAT32 ? sizeof(float) : sizeof(double);
}

#endif
