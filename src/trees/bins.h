/* bins.h: a table's cuts and bins, both operators of the graph, so a search makes each once. */
#ifndef LIN_TREES_BINS_H
#define LIN_TREES_BINS_H

#include "data/batches.h"
#include "data/strip.h"
#include "trees/page.h"
#include "trees/workspace.h"

/* They depend only on each column's multiset of (value, weight). All of it is on the host. */
typedef struct lin_cuts {
    int32_t feature_count;
    int64_t total_bins;
    lin_feature *features;
    /* For each bin, its smallest training value: x goes to the last bin whose value is at most x,
     * or else to bin 0. For a categorical feature it is the bin's code in `columns`. A missing
     * bin has NaN. */
    float *values;
    /* As a model describes them, or NULL. Named categories are in byte order, and are those that
     * training saw. */
    lin_column *columns;
    lin_key key;
} lin_cuts;

typedef struct lin_stored_page {
    int64_t first_row;
    int32_t rows;
    lin_buffer *cells, *row_starts; /* the second is NULL for a dense page */
} lin_stored_page;

typedef struct lin_bins {
    lin_key key;
    lin_value *cuts_value; /* keeps `cuts` alive */
    const lin_cuts *cuts;
    lin_feature *features; /* the cuts', with implicit_bin set for these pages */
    int64_t rows, entries; /* `entries` is the number of cells that the pages store */
    lin_page_layout layout;
    size_t page_count;
    lin_stored_page *pages;
} lin_bins;

typedef struct lin_binning {
    const lin_table *table;
    const float *weights;       /* on the host, or NULL; a row of weight 0 shapes no cut */
    int max_bin;                /* missing included */
    const lin_bins *reference;  /* whose cuts to use, matching categories by name; or NULL */
    int64_t page_rows;          /* 0 for the default */
    lin_side side;              /* where to work, and to leave the pages */
    const lin_batches *batches; /* for lin_bin_batches; `table` is as in lin_data_set */
    size_t page_bytes;          /* about the most that a page's cells take; 0 for the default */
} lin_binning;

/* The hash of a table's content, computed where it lies. It is the same for every stride, cell
 * type, sparsity, side and numbering of named categories. */
LIN_CHECKED lin_status lin_table_key(lin_engine *engine, const lin_table *table, lin_key *out,
                                     lin_error *err);

/* The same of the cells as float32, for a table that is known to be sound. */
LIN_CHECKED lin_status lin_rounded_table_key(lin_engine *engine, const lin_table *table,
                                             lin_key *out, lin_error *err);

/* *out is an opaque value whose object is a lin_bins. The caller releases it. A table too large to
 * sort within the budgets is read in passes, as batches are. */
LIN_CHECKED lin_status lin_bin_table(lin_run *run, const lin_binning *binning, lin_value **out,
                                     lin_error *err);

/* The targets of all batches. A strip is NULL where the batches lack it, and its item is a row. */
typedef struct lin_stored_targets {
    int64_t rows;
    int columns, margin_columns;
    lin_strip *labels, *weights, *base_margins; /* of floats */
    int64_t *group_starts, group_count;         /* as in lin_targets */
    lin_key table_key;                          /* as from lin_rounded_table_key */
} lin_stored_targets;

/* The same cuts and bins as lin_bin_table gives for all the rows at once. Free *targets on
 * failure too. */
LIN_CHECKED lin_status lin_bin_batches(lin_run *run, const lin_binning *binning, lin_value **out,
                                       lin_stored_targets *targets, lin_error *err);
/* A collective for a table or batches of which each rank has a run of the rows, perhaps empty. The
 * cuts are those of all rows. *targets gets those of batches, and its key if `identifies`. Nothing
 * is cached. Release both results on failure too. */
LIN_CHECKED lin_status lin_bin_share(lin_run *run, lin_ranks *ranks, const lin_binning *binning,
                                     bool identifies, lin_value **out, lin_stored_targets *targets,
                                     lin_error *err);
void lin_stored_targets_free(lin_stored_targets *targets);

/* Says that the column has distinct values that are equal as float32. */
void lin_warn_of_collapse(lin_engine *engine, const lin_table *table, int64_t col);

/* Adds the rows "cuts" and "bin". */
LIN_CHECKED lin_status lin_register_binning(lin_registry *registry, lin_error *err);

#endif
