/* binned_rows.h: a data set's pages, dealt out to the shards, and its rows' state there.
 *
 * Margins may lag behind the forest. The trees that they lack are walked when somebody needs
 * them, many in one pass, or on a pass that is made anyway. */
#ifndef LIN_TREES_BINNED_ROWS_H
#define LIN_TREES_BINNED_ROWS_H

#include "trees/forest.h"
#include "trees/row_state.h"

/* Among the fields that a visit reads: the page's bins. */
enum { LIN_CELLS = 1 << LIN_ROW_FIELDS };

/* One shard's. */
typedef struct lin_dealt_pages {
    lin_shard_feed *cells; /* NULL if it has none */
    const lin_feature *features;
    int64_t rows, longest_page;
} lin_dealt_pages;

/* Set `bins`, `forest` and the state's own first members, and leave the rest zero. */
typedef struct lin_binned_rows {
    const lin_bins *bins;
    lin_forest *forest;
    lin_row_state state;
    size_t applied; /* how many of the forest's trees are in the margins */

    lin_row_range *pages; /* in the order of a pass */
    lin_dealt_pages shards[LIN_MOST_DEVICES];
} lin_binned_rows;

/* Deals out the pages, whose feeds get the claim. The state is left to be opened. */
LIN_CHECKED lin_status lin_binned_rows_deal(lin_binned_rows *rows, int claim, lin_error *err);
void lin_binned_rows_free(lin_binned_rows *rows);
/* Whether a pass moves pages. */
bool lin_binned_rows_stream(const lin_binned_rows *rows);

typedef struct lin_page_visit {
    lin_row_block *block;
    lin_page page; /* its rows count from the block's first */
    int32_t step;
} lin_page_visit;

/* As lin_row_state_visit, for page `index` of a pass. */
LIN_CHECKED lin_status lin_binned_rows_visit(lin_binned_rows *rows, size_t index, unsigned reads,
                                             unsigned writes, lin_page_visit *out, lin_error *err);

/* Gives each page, in one pass, the next of the trees that it lacks of the first `end`, and then
 * calls `then`, unless it is NULL. That may use the fields named. One tree is always within reach.
 */
typedef struct lin_page_pass {
    unsigned reads, writes;
    lin_status (*then)(void *user, const lin_page_visit *visit, lin_error *err);
    void *user;
} lin_page_pass;

LIN_CHECKED lin_status lin_binned_rows_pass(lin_binned_rows *rows, size_t end, lin_page_pass pass,
                                            lin_error *err);
/* Leaves the first `end` trees in the margins. */
LIN_CHECKED lin_status lin_binned_rows_catch_up(lin_binned_rows *rows, size_t end, lin_error *err);

#endif
