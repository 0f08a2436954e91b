/* bins_source.h: the table that is being cut and binned, and the steps that read it. */
#ifndef LIN_TREES_BINS_SOURCE_H
#define LIN_TREES_BINS_SOURCE_H

#include "trees/bins.h"
#include "trees/bins_digest.h"

/* It lasts for one lin_bin_table, so that both operators share one upload. */
typedef struct lin_raw_table {
    lin_engine *engine;
    const lin_table *table;
    lin_side side;                   /* the host, once the device has had no room */
    lin_workspace copies[LIN_SIDES]; /* hold the cells on the side where the caller has none */
    const void *cells[LIN_SIDES];
    lin_key result_key; /* of the operator that is running */
} lin_raw_table;

/* bins_source.c */
/* Checks the table's structure. Close the source on failure too. */
LIN_CHECKED lin_status lin_raw_open(lin_raw_table *source, lin_engine *engine,
                                    const lin_table *table, lin_side side, lin_error *err);
void lin_raw_close(lin_raw_table *source);
/* The table with its cells on `side`. */
LIN_CHECKED lin_status lin_raw_view(lin_raw_table *source, lin_side side, lin_table *out,
                                    lin_error *err);
/* Whether work that ended so should be done again, now that the source has moved to the host. */
bool lin_raw_falls_back(lin_raw_table *source, lin_status status);
/* "column 'age'", or "column 3", counting from 1. */
lin_phrase lin_raw_column(const lin_raw_table *source, int64_t col);

/* bins_hash.c */
LIN_CHECKED lin_status lin_raw_key(const lin_raw_table *source, lin_key *out, lin_error *err);
/* Adds rows that start at `first_row` of a whole, whose key then comes from its description. */
LIN_CHECKED lin_status lin_digest_rows(lin_engine *engine, const lin_table *table,
                                       int64_t first_row, lin_digest *digest, lin_error *err);
lin_key lin_key_of_digest(const lin_table *table, const lin_digest *digest);

/* cuts.c */
LIN_CHECKED lin_status lin_make_cuts(lin_raw_table *source, const float *weights, int max_bin,
                                     lin_value **out, lin_error *err);
/* Takes the cuts over, on failure too. */
LIN_CHECKED lin_status lin_value_of_cuts(lin_cuts *cuts, lin_value **out, lin_error *err);

/* cuts_precision.c */
/* Warns of float64 columns that have bins to spare, but whose values float32 runs together. */
LIN_CHECKED lin_status lin_warn_of_collapse(lin_raw_table *source, const lin_cuts *cuts,
                                            const float *weights, int max_bin, lin_error *err);

/* bins_encoding.c */
typedef struct lin_encoding {
    lin_encoder *encoders;
    int32_t *code_bins;
    size_t code_count;
    double density; /* about what share of the cells is not in an implicit bin */
} lin_encoding;

/* Free it on failure too. */
LIN_CHECKED lin_status lin_encoding_new(lin_raw_table *source, const lin_cuts *cuts,
                                        lin_encoding *out, lin_error *err);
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

LIN_CHECKED lin_status lin_make_bins(lin_raw_table *source, lin_value *cuts, lin_paging paging,
                                     lin_value **out, lin_error *err);
/* Takes over all that the bins point to, on failure too. */
LIN_CHECKED lin_status lin_value_of_bins(const lin_bins *bins, lin_value **out, lin_error *err);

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
