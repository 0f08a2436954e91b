/* cell_source.h: stands in for the `cells` and `indices` of a table that is never held whole.
 *
 * The table has all else, and a dense one has no gaps between its rows.
 * Threads: several may read at once. */
#ifndef LIN_SEARCH_CELL_SOURCE_H
#define LIN_SEARCH_CELL_SOURCE_H

#include "data/table.h"

typedef struct lin_cell_source {
    void *state;
    /* Copies out `count` stored cells from number `first` on; `indices` is NULL if dense. */
    lin_status (*read)(void *state, int64_t first, int64_t count, void *cells, int32_t *indices,
                       lin_error *err);
} lin_cell_source;

/* How folds get their cells. */
typedef struct lin_gathering {
    const lin_cell_source *source; /* or NULL */
    int64_t batch_rows;            /* more rows than these come in batches, unless it is 0 */
} lin_gathering;

#endif
