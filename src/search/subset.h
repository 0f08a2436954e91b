/* subset.h: chosen rows of a data set, gathered on the side where its cells lie. */
#ifndef LIN_SEARCH_SUBSET_H
#define LIN_SEARCH_SUBSET_H

#include "search/cell_source.h"
#include "search/folds.h"
#include "trees/boost.h"
#include "trees/workspace.h"

/* Start from `{0}`. It must not move while open. */
typedef struct lin_subset {
    lin_engine *engine;
    lin_data_set data; /* it has its targets and its number of rows, even with batches */

    const lin_table *whole;
    const int32_t *rows;
    lin_key key;
    lin_workspace cells, targets;
    lin_batches batches;
    lin_gathering gathering;
    int64_t next_row;
} lin_subset;

/* It borrows `whole` and `rows`, which holds whole queries. Cells that do not come in batches
 * are gathered and hashed now, so that no fit need do it. Close the subset on failure too. */
LIN_CHECKED lin_status lin_subset_open(lin_subset *subset, lin_engine *engine,
                                       const lin_data_set *whole, const lin_row_list *rows,
                                       lin_gathering gathering, lin_error *err);
void lin_subset_close(lin_subset *subset);

/* [row][output], on the host. */
LIN_CHECKED lin_status lin_subset_predict(lin_subset *subset, const lin_model *model,
                                          lin_prediction kind, float *out, lin_error *err);

static inline size_t lin_cell_size(const lin_table *table)
{
    return table->type == LIN_FLOAT32 ? sizeof(float) : sizeof(double);
}

#endif
