/* cuts_summary.h: what counting has shown of one column, and where to count next.
 *
 * A summary parts the column's values into buckets. The rule for cuts runs on those as if each were
 * one value. Where it had to look into a mixed bucket, that one and those within its likely error
 * are counted again, more finely. Once it looks into none, the cuts are those of the sorted column.
 */
#ifndef LIN_TREES_CUTS_SUMMARY_H
#define LIN_TREES_CUTS_SUMMARY_H

#include "trees/cuts_counters.h"

/* `low` and `high` are the orders of cells that it holds. It is mixed if they differ. */
typedef struct lin_bucket {
    uint32_t low, high;
    uint64_t cells, weight;
} lin_bucket;

typedef struct lin_summary {
    lin_bucket *buckets; /* ascending */
    uint64_t *sums;      /* work space: one for each bucket */
    uint32_t *wanted;    /* the buckets to count again; it has room for all */
    int64_t count, wanted_count;
    uint64_t demand; /* the counters that would leave none of those mixed */
    int recounts;
    bool has_missing, is_cut;
} lin_summary;

/* What a pass has counted of a column. */
typedef struct lin_column_counts {
    const lin_zone *zones;
    uint32_t zone_count;
    lin_counter *counters; /* of all columns; those that list cells get sorted */
    bool weighted;
} lin_column_counts;

enum { LIN_MOST_FIRST_ZONES = 256, LIN_LEAST_FIRST_ZONES = 4 };

/* Zones that hold everything, with about equal shares of `sample`, which is sorted and may be
 * empty. Returns their number, which is at most `most_zones`, as that is at most `counters`. */
uint32_t lin_first_zones(const uint32_t *sample, uint32_t sample_count, uint32_t most_zones,
                         uint32_t first_counter, uint32_t counters, lin_zone *out);
/* From the counts of those zones. What they lack of `total_weight` has the value `absent`. The
 * summary's arrays need room for a bucket for each counter, and one. Returns the number of cells
 * counted. */
uint64_t lin_summary_start(lin_summary *summary, lin_column_counts counts, uint64_t total_weight,
                           float absent);
/* Gives the summary the `earlier` buckets, but for those that the counts replace. */
void lin_summary_refine(lin_summary *summary, const lin_bucket *earlier, lin_column_counts counts);

/* Fills in the job's results for the column and sets is_cut, or else says what is wanted. */
void lin_summary_cut(lin_summary *summary, const lin_cut_job *job, int64_t col);
/* Writes zones for as many wanted buckets as `allowance` counters can serve, from *next_counter on,
 * which it advances. Returns their number. */
uint32_t lin_summary_plan(const lin_summary *summary, uint64_t allowance, uint32_t *next_counter,
                          lin_zone *out);

#endif
