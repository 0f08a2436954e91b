#include "trees/cuts_summary.h"

#include "base/status.h"

#include <stdlib.h>

enum {
    LEAST_PARTS = 8,     /* of a bucket that is counted again */
    KEPT_MARGINS = 3,    /* around a guess, where buckets are not merged */
    MERGED_IN_A_BIN = 16 /* at least */
};

/* While the rule runs, `wanted` holds these flags for each bucket. */
enum { KEPT = 1, WANTED = 2 };

#define ORDER_OF_ZERO UINT32_C(0x80000000)

static uint64_t range_of(uint32_t low, uint32_t high)
{
    return (uint64_t)high - low + 1;
}

static bool is_mixed(const lin_bucket *bucket)
{
    return bucket->low != bucket->high;
}

static uint64_t most_values(const lin_bucket *bucket)
{
    return LIN_MIN(bucket->cells, range_of(bucket->low, bucket->high));
}

static lin_zone even_zone(uint32_t low, uint32_t high, uint32_t first_counter, uint64_t counters)
{
    uint64_t range = LIN_MAX(range_of(low, high), 1);
    counters = LIN_MIN(counters, range);
    return (lin_zone){low, high, first_counter, (uint32_t)counters, (counters << 32) / range};
}

uint32_t lin_first_zones(const uint32_t *sample, uint32_t sample_count, uint32_t most_zones,
                         uint32_t first_counter, uint32_t counters, lin_zone *out)
{
    uint32_t marks = sample_count ? most_zones - LIN_LEAST_FIRST_ZONES : 0, mark = 0, count = 0;
    /* Negative values, zero, positive values, and the missing. */
    const uint32_t lows[] = {lin_order_of(-INFINITY), ORDER_OF_ZERO, ORDER_OF_ZERO + 1,
                             LIN_ORDER_MISSING};
    const uint32_t highs[] = {ORDER_OF_ZERO - 1, ORDER_OF_ZERO, lin_order_of(INFINITY),
                              LIN_ORDER_MISSING};
    for (int kind = 0; kind < LIN_LEAST_FIRST_ZONES; kind++) {
        out[count++] = (lin_zone){.low = lows[kind], .high = highs[kind]};
        for (; mark < marks; mark++) {
            uint32_t low = sample[(uint64_t)mark * (sample_count - 1) / LIN_MAX(marks - 1, 1)];
            if (low > highs[kind]) break;
            if (low <= out[count - 1].low) continue;
            out[count - 1].high = low - 1;
            out[count++] = (lin_zone){.low = low, .high = highs[kind]};
        }
    }
    uint32_t each = (counters - 2) / (count - 2); /* zero and the missing take one */
    for (uint32_t i = 0; i < count; i++) {
        out[i] = even_zone(out[i].low, out[i].high, first_counter, each);
        first_counter += out[i].counters;
    }
    return count;
}

/* ---- Taking counts in ---------------------------------------------------------------------- */

static int compare_listed(const void *left, const void *right)
{
    uint32_t a = ((const lin_counter *)left)->high, b = ((const lin_counter *)right)->high;
    return (a > b) - (a < b);
}

static void append_listed(lin_summary *summary, const lin_zone *zone, lin_counter *listed)
{
    size_t count = LIN_MIN(listed->cells, zone->counters);
    qsort(listed, count, sizeof *listed, compare_listed);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || listed[i].high != listed[i - 1].high)
            summary->buckets[summary->count++] = (lin_bucket){listed[i].high, listed[i].high, 0, 0};
        summary->buckets[summary->count - 1].cells++;
        summary->buckets[summary->count - 1].weight += listed[i].weight;
    }
}

static void append_zone(lin_summary *summary, lin_column_counts counts, const lin_zone *zone)
{
    lin_counter *counters = counts.counters + zone->first_counter;
    if (zone->factor == 0) {
        append_listed(summary, zone, counters);
        return;
    }
    for (const lin_counter *each = counters; each < counters + zone->counters; each++)
        if (each->cells > 0)
            summary->buckets[summary->count++] =
                (lin_bucket){~each->inverted_low, each->high, each->cells,
                             counts.weighted ? each->weight : each->cells};
}

uint64_t lin_summary_start(lin_summary *summary, lin_column_counts counts, uint64_t total_weight,
                           float absent)
{
    lin_bucket *buckets = summary->buckets;
    uint64_t cells = 0;
    for (uint32_t i = 0; i < counts.zone_count; i++)
        append_zone(summary, counts, &counts.zones[i]);
    for (int64_t i = 0; i < summary->count; i++) {
        cells += buckets[i].cells;
        total_weight -= buckets[i].weight;
    }
    summary->has_missing =
        summary->count > 0 && buckets[summary->count - 1].low == LIN_ORDER_MISSING;
    summary->count -= summary->has_missing;
    summary->has_missing |= total_weight > 0 && isnan(absent);
    if (total_weight == 0 || isnan(absent)) return cells;

    lin_bucket *zero = buckets, *end = buckets + summary->count;
    while (zero < end && zero->low < ORDER_OF_ZERO)
        zero++;
    if (zero == end || zero->low != ORDER_OF_ZERO) {
        memmove(zero + 1, zero, (size_t)(end - zero) * sizeof *zero);
        *zero = (lin_bucket){ORDER_OF_ZERO, ORDER_OF_ZERO, 1, 0};
        summary->count++;
    }
    zero->weight += total_weight;
    return cells;
}

void lin_summary_refine(lin_summary *summary, const lin_bucket *earlier, lin_column_counts counts)
{
    const lin_bucket *end = earlier + summary->count;
    uint32_t zone = 0;
    for (summary->count = 0; earlier < end; earlier++) {
        if (zone < counts.zone_count && counts.zones[zone].low == earlier->low)
            append_zone(summary, counts, &counts.zones[zone++]);
        else
            summary->buckets[summary->count++] = *earlier;
    }
    summary->recounts += counts.zone_count > 0;
}

/* ---- Cutting ------------------------------------------------------------------------------- */

/* A run of the rule. */
typedef struct rehearsal {
    lin_sorted_column column; /* first, so that the rule's pointer leads back here */
    lin_summary *summary;
    int steps; /* from the first guess on */
    /* The weight of one value, summed over the buckets looked into: [whether they are mixed]. */
    double value_weights[2], looks[2];
    double error; /* of one guess, at most; 0 while it is being estimated */
    int64_t kept_until, wanted_until;
} rehearsal;

static int64_t bucket_at(const lin_summary *summary, double position)
{
    int64_t low = 0;
    for (int64_t high = summary->count - 1; low < high;) {
        int64_t middle = (low + high) / 2;
        if ((double)summary->sums[middle] <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void flag_around(lin_summary *summary, uint64_t position, double margin, uint32_t flag,
                        int64_t *until)
{
    int64_t last = bucket_at(summary, (double)position + margin);
    for (int64_t i = LIN_MAX(bucket_at(summary, (double)position - margin), *until); i <= last; i++)
        summary->wanted[i] |= flag;
    *until = LIN_MAX(last, *until);
}

static bool must_guess(const lin_sorted_column *column, uint64_t position)
{
    rehearsal *self = (rehearsal *)column;
    int64_t index = lin_cell_at(column, position);
    const lin_bucket *bucket = &self->summary->buckets[index];
    bool mixed = is_mixed(bucket);
    self->value_weights[mixed] += (double)bucket->weight / (double)most_values(bucket);
    self->looks[mixed]++;
    self->steps += mixed || self->steps > 0;
    self->summary->wanted[index] |= KEPT | WANTED;
    if (self->steps == 0) return false;
    /* Guesses err independently, so their sum strays as the root of their number. */
    double margin = self->error * sqrt(self->steps - 1);
    flag_around(self->summary, position, margin, WANTED, &self->wanted_until);
    flag_around(self->summary, position, KEPT_MARGINS * margin, KEPT, &self->kept_until);
    return mixed;
}

/* Returns whether there were any. */
static bool want_guessed(lin_summary *summary, lin_sorted_column column, int32_t bins,
                         float *values)
{
    column.must_guess = must_guess;
    rehearsal first = {.column = column, .summary = summary}, second = first;
    lin_cut_around_heavy(&first.column, bins, values);
    if (first.steps == 0) return false;
    double value_weight = fmax(first.value_weights[0] / fmax(first.looks[0], 1),
                               first.value_weights[1] / first.looks[1]);
    second.error = 2 * value_weight * (1 + summary->recounts);
    lin_cut_around_heavy(&second.column, bins, values);
    return true;
}

/* Keeps the summary from growing with every pass. */
static void merge_unflagged(lin_summary *summary, uint64_t most_weight)
{
    int64_t count = 1;
    for (int64_t i = 1; i < summary->count; i++) {
        lin_bucket next = summary->buckets[i], *last = &summary->buckets[count - 1];
        if (summary->wanted[i] || summary->wanted[count - 1] ||
            last->weight + next.weight > most_weight) {
            summary->buckets[count] = next;
            summary->wanted[count++] = summary->wanted[i];
        } else {
            *last = (lin_bucket){last->low, next.high, last->cells + next.cells,
                                 last->weight + next.weight};
        }
    }
    summary->count = count;
}

/* Returns whether there is any. */
static bool want_mixed(lin_summary *summary, uint64_t least_weight)
{
    bool any = false;
    for (int64_t i = 0; i < summary->count; i++) {
        const lin_bucket *bucket = &summary->buckets[i];
        summary->wanted[i] = is_mixed(bucket) && bucket->weight >= least_weight ? WANTED : 0;
        any |= summary->wanted[i];
    }
    return any;
}

static void list_wanted(lin_summary *summary)
{
    summary->wanted_count = 0;
    summary->demand = 0;
    for (int64_t i = 0; i < summary->count; i++) {
        if (!(summary->wanted[i] & WANTED) || !is_mixed(&summary->buckets[i])) continue;
        summary->wanted[summary->wanted_count++] = (uint32_t)i;
        summary->demand += most_values(&summary->buckets[i]);
    }
}

void lin_summary_cut(lin_summary *summary, const lin_cut_job *job, int64_t col)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < summary->count; i++)
        summary->sums[i] = sum += summary->buckets[i].weight;
    const lin_sorted_column column = {.orders = &summary->buckets->low,
                                      .step = sizeof(lin_bucket) / sizeof(uint32_t),
                                      .count = summary->count,
                                      .sums = summary->sums,
                                      .has_missing = summary->has_missing};
    const lin_column_cuts *cuts = &job->columns[col];
    int32_t bins = lin_bins_to_fill(job, col, &column);
    if (summary->count <= bins || cuts->categorical) {
        /* With more categories than bins, any of them will do for the error. */
        want_mixed(summary, summary->count <= bins ? 0 : UINT64_MAX);
    } else {
        /* A mixed bucket that could hide a heavy value throws all guesses off. */
        uint64_t heavy = lin_find_heavy(&column, bins).least;
        if (want_mixed(summary, heavy))
            want_mixed(summary, heavy / LEAST_PARTS);
        else if (want_guessed(summary, column, bins, job->values + cuts->first_value) &&
                 summary->recounts > 0)
            merge_unflagged(summary, heavy / MERGED_IN_A_BIN);
    }
    list_wanted(summary);
    summary->is_cut = summary->wanted_count == 0;
    if (summary->is_cut) lin_cut_column(job, col, &column);
}

/* ---- Planning ------------------------------------------------------------------------------ */

/* How many wanted buckets the allowance serves, if none gets more than `most` counters. */
static int64_t buckets_served(const lin_summary *summary, uint64_t allowance, uint64_t most)
{
    for (int64_t i = 0; i < summary->wanted_count; i++) {
        uint64_t needed = LIN_MIN(most_values(&summary->buckets[summary->wanted[i]]), most);
        if (needed > allowance) return i;
        allowance -= needed;
    }
    return summary->wanted_count;
}

uint32_t lin_summary_plan(const lin_summary *summary, uint64_t allowance, uint32_t *next_counter,
                          lin_zone *out)
{
    uint64_t most = allowance;
    while (most > LEAST_PARTS && buckets_served(summary, allowance, most) < summary->wanted_count)
        most = LIN_MAX(most / 4 * 3, (uint64_t)LEAST_PARTS);
    int64_t count = buckets_served(summary, allowance, most);
    for (int64_t i = 0; i < count; i++) {
        const lin_bucket *bucket = &summary->buckets[summary->wanted[i]];
        uint64_t counters = LIN_MIN(most_values(bucket), most);
        out[i] = even_zone(bucket->low, bucket->high, *next_counter, counters);
        if (counters == bucket->cells) out[i].factor = 0;
        *next_counter += out[i].counters;
    }
    return (uint32_t)count;
}
