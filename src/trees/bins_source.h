/* bins_source.h: the table that is being cut and binned, and the steps that read it. */
#ifndef LIN_TREES_BINS_SOURCE_H
#define LIN_TREES_BINS_SOURCE_H

#include "trees/bins.h"
#include "trees/bins_digest.h"

#include <stdatomic.h>

typedef struct lin_batch_source lin_batch_source;

/* It lasts for one lin_bin_table, so that both operators share one upload, or for one slice. */
typedef struct lin_raw_table {
    lin_engine *engine;
    const lin_table *table;
    lin_side side;                   /* the host, once the device has had no room */
    lin_workspace copies[LIN_SIDES]; /* hold the cells on the side where the caller has none */
    const void *cells[LIN_SIDES];
    lin_run *run;              /* whose cancellation ends the work, or NULL */
    lin_key result_key;        /* of the operator that is running */
    lin_batch_source *batches; /* NULL unless the rows are read in passes */
    int64_t first_row;         /* of a slice of those */
} lin_raw_table;

/* bins_source.c */
lin_raw_table lin_raw_of(lin_engine *engine, const lin_table *table, lin_side side);
/* The same, and checks the table's structure. Close the source on failure too. */
LIN_CHECKED lin_status lin_raw_open(lin_raw_table *source, lin_engine *engine,
                                    const lin_table *table, lin_side side, lin_error *err);
void lin_raw_close(lin_raw_table *source);
/* The table with its cells on `side`. */
LIN_CHECKED lin_status lin_raw_view(lin_raw_table *source, lin_side side, lin_table *out,
                                    lin_error *err);
LIN_CHECKED lin_status lin_raw_check_cancel(const lin_raw_table *source, lin_error *err);
/* Whether work that ended so should be done again, now that the source has moved to the host. */
bool lin_raw_falls_back(lin_raw_table *source, lin_status status);
/* The index of a cell in table->cells, or -1 if it is absent. */
int64_t lin_find_cell(const lin_table *table, int64_t row, int64_t col);
/* "column 'age'", or "column 3", counting from 1. */
lin_phrase lin_raw_column(const lin_raw_table *source, int64_t col);

/* bins_hash.c */
LIN_CHECKED lin_status lin_raw_key(const lin_raw_table *source, lin_key *out, lin_error *err);
/* Adds rows that start at `first_row` of a whole, whose key then comes from its description. */
LIN_CHECKED lin_status lin_digest_rows(lin_engine *engine, const lin_table *table,
                                       int64_t first_row, bool rounded, lin_digest *digest,
                                       lin_error *err);
lin_key lin_key_of_digest(const lin_table *table, const lin_digest *digest);

/* cuts_weights.c. Start from `{0}`. */
typedef struct lin_weight_range {
    float largest;
    int64_t weighed; /* rows above 0 */
} lin_weight_range;

LIN_CHECKED lin_status lin_weight_range_add(lin_weight_range *range, const float *weights,
                                            int64_t first_row, int64_t rows, lin_error *err);
/* Once all have been added. */
LIN_CHECKED lin_status lin_weight_range_check(lin_weight_range range, lin_error *err);
/* As lin_cut_job has them. Returns their sum. */
uint64_t lin_fix_weights(lin_weight_range range, const float *weights, int64_t rows, uint64_t *out);

/* cuts_draft.c: each column's cuts as the rule leaves them, on the host. */
typedef struct lin_cut_draft {
    lin_workspace space; /* owns the arrays */
    lin_cut_job job;
    int64_t room; /* in job.values */
} lin_cut_draft;

/* `column_starts` is NULL, or running counts of the cells that are stored. */
LIN_CHECKED lin_status lin_cut_draft_make_room(lin_cut_draft *draft, const lin_table *table,
                                               const int64_t *column_starts, lin_error *err);
/* For a table that names just the categories that were seen: each gets a bin. */
void lin_cut_draft_take_names(lin_cut_draft *draft, const lin_table *table);
/* *out is an opaque value whose object is a lin_cuts. */
LIN_CHECKED lin_status lin_cut_draft_finish(lin_cut_draft *draft, const lin_raw_table *source,
                                            lin_value **out, lin_error *err);
/* Takes the cuts over, on failure too. */
LIN_CHECKED lin_status lin_value_of_cuts(lin_cuts *cuts, lin_value **out, lin_error *err);
/* Words the fault of a column that has too many. */
LIN_CHECKED lin_status lin_fail_categories(const lin_raw_table *source, int64_t col,
                                           lin_error *err);

/* cuts.c */
LIN_CHECKED lin_status lin_make_cuts(lin_raw_table *source, const float *weights, int max_bin,
                                     lin_value **out, lin_error *err);
/* Whether that would crowd the source's side, so that counting in passes is the better way. */
bool lin_sorting_crowds(const lin_raw_table *source, bool weighted);

/* cuts_precision.c: for float64 columns that have bins to spare, but whose values float32 runs
 * together. Set the first two members, and leave the rest zero. */
typedef struct lin_collapse_search {
    const lin_cuts *cuts;
    int max_bin;
    _Atomic uint64_t *witnesses; /* for each bin, the inverted bits of a value seen in it, or 0 */
    atomic_bool *collapsed;      /* for each column */
} lin_collapse_search;

LIN_CHECKED lin_status lin_collapse_search_add(lin_collapse_search *search, lin_raw_table *rows,
                                               const float *weights, lin_error *err);
void lin_collapse_search_warn(const lin_collapse_search *search, const lin_raw_table *source);
void lin_collapse_search_free(lin_collapse_search *search);

/* bins_encoding.c */
/* A sample of dense rows. Start from `{0}`, and free `columns`. */
typedef struct lin_census {
    int64_t rows;
    struct {
        int64_t zeros, missing;
    } * columns;
} lin_census;

/* Samples about that many cells, if the table is dense and on the host. */
LIN_CHECKED lin_status lin_census_add(lin_census *census, const lin_table *table, int64_t cells,
                                      lin_error *err);

typedef struct lin_encoding {
    lin_encoder *encoders;
    int32_t *code_bins;
    size_t code_count;
    double density; /* about what share of the cells is not in an implicit bin */
} lin_encoding;

/* Free it on failure too. */
LIN_CHECKED lin_status lin_encoding_new(lin_raw_table *source, const lin_cuts *cuts,
                                        const lin_census *census, lin_encoding *out,
                                        lin_error *err);
void lin_encoding_free(lin_encoding *encoding);
/* Words the fault of the cell that a kernel found. */
LIN_CHECKED lin_status lin_fail_bad_code(lin_raw_table *source, const lin_encoding *encoding,
                                         uint64_t bad_cell, lin_error *err);

/* bins_pages.c */
typedef struct lin_paging {
    int64_t rows; /* these two are as in lin_binning */
    size_t bytes;
    lin_side side; /* which the layout suits, and where the pages are left if it has room */
} lin_paging;

bool lin_pages_are_sparse(double density, lin_side side);
LIN_CHECKED lin_status lin_make_bins(lin_raw_table *source, lin_value *cuts, lin_paging paging,
                                     lin_value **out, lin_error *err);
/* Takes over all that the bins point to, on failure too. */
LIN_CHECKED lin_status lin_value_of_bins(const lin_bins *bins, lin_value **out, lin_error *err);

/* The same, some rows at a time. The encoding that it starts with sets the layout. */
typedef struct lin_page_writer lin_page_writer;

/* Free it on failure too. */
LIN_CHECKED lin_status lin_page_writer_new(lin_value *cuts, int64_t rows,
                                           const lin_encoding *encoding, lin_paging paging,
                                           lin_page_writer **out, lin_error *err);
/* The rows come in order. */
LIN_CHECKED lin_status lin_page_writer_add(lin_page_writer *writer, lin_raw_table *rows,
                                           const lin_encoding *encoding, lin_error *err);
LIN_CHECKED lin_status lin_page_writer_finish(lin_page_writer *writer, const lin_raw_table *whole,
                                              lin_value **out, lin_error *err);
void lin_page_writer_free(lin_page_writer *writer);

static inline bool lin_has_names(const lin_column *columns, int64_t col)
{
    return columns && columns[col].categorical && columns[col].categories;
}

static inline size_t lin_count_names(const lin_column *columns, int64_t cols)
{
    size_t count = 0;
    for (int64_t col = 0; columns && col < cols; col++)
        if (lin_has_names(columns, col)) count += columns[col].category_count;
    return count;
}

#endif
