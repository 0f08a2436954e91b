/* batch_source.h: rows that are cut and binned in passes, and never held whole.
 *
 * The first pass is a survey. It counts for the cuts too, unless there are weights, whose unit is
 * known only once all have been seen, or other ranks. Then come the passes that the cuts still
 * need, and one that fills the pages. */
#ifndef LIN_TREES_BATCH_SOURCE_H
#define LIN_TREES_BATCH_SOURCE_H

#include "data/names.h"
#include "trees/batch_reader.h"
#include "trees/cuts_counting.h"

/* What is known of the rows of all ranks. */
typedef struct lin_pooled_survey {
    int64_t rows, first_row; /* the second is this rank's */
    int leader;              /* the first rank with the most rows */
    bool weighted, uses_device;
    bool identifies; /* so the pass that fills the pages adds to `digest` */
    lin_digest digest;
} lin_pooled_survey;

/* Set the first four members, and leave the rest zero. */
struct lin_batch_source {
    lin_batch_reader reader;
    lin_stored_targets *targets; /* for the survey to fill, or NULL */
    int max_bin;                 /* 0 if there are cuts already */
    lin_ranks *ranks;            /* that have the other rows, or NULL */

    /* From the survey. */
    lin_table whole;  /* has no cells; its named categories are those of rows with weight */
    lin_names *names; /* for each column, if there are `whole.columns` */
    int64_t stored_cells;
    lin_weight_range weights;
    lin_census census;
    lin_key zeros;     /* of what a 0 or an absent cell stands for in the first slice */
    bool zeros_differ; /* in another, so no bin can be implicit */
    lin_query_list queries;
    lin_pooled_survey pooled; /* with ranks, the names, cells, weights and census are of all too */

    lin_counting *counting;
};

void lin_batch_source_close(lin_batch_source *source);

/* batch_survey.c. Does nothing the second time. */
LIN_CHECKED lin_status lin_survey_batches(lin_batch_source *source, lin_error *err);
/* Makes the names gathered so far the column's categories. */
void lin_show_names(lin_batch_source *source, int64_t col);

/* batch_ranks.c: a collective that does all the passes, outside the graph. `table_key` is NULL, or
 * gets lin_rounded_table_key of all ranks' rows. Release *out on failure too. */
LIN_CHECKED lin_status lin_bin_with_ranks(lin_batch_source *source, const lin_binning *binning,
                                          lin_value **out, lin_key *table_key, lin_error *err);

/* cuts_exchange.c: a collective that follows the pooled survey. It leaves *out alone if some rank's
 * rows or budget do not suit, so that the cuts must be counted. */
LIN_CHECKED lin_status lin_cut_by_exchange(lin_raw_table *whole, const lin_binning *binning,
                                           lin_value **out, lin_error *err);

/* bins_batches.c */
/* Counts a slice, and on the first plans the counting. */
lin_slice_fn lin_count_slice;
/* As lin_make_cuts and lin_make_bins, for a `whole` that has batches. */
LIN_CHECKED lin_status lin_cut_batches(lin_raw_table *whole, lin_value **out, lin_error *err);
LIN_CHECKED lin_status lin_page_batches(lin_raw_table *whole, lin_value *cuts, lin_paging paging,
                                        lin_value **out, lin_error *err);

#endif
