#include "trees/target_set.h"

#include <stdlib.h>

/* Checkpoints hold hashes of parts of this size. */
enum { PART_FLOATS = 1 << 20, STRIPS = 3 };

lin_status lin_target_set_of_strips(const lin_stored_targets *stored, lin_target_set *out,
                                    lin_error *err)
{
    if (LIN_MAX(stored->columns, stored->margin_columns) > PART_FLOATS)
        return lin_fail(err, LIN_ERR_SHAPE, "the targets have over %d columns", PART_FLOATS);
    *out = (lin_target_set){.all = {.rows = stored->rows,
                                    .columns = stored->columns,
                                    .margin_columns = stored->margin_columns,
                                    .group_starts = stored->group_starts,
                                    .group_count = stored->group_count},
                            .labels = stored->labels,
                            .weights = stored->weights,
                            .base_margins = stored->base_margins,
                            .spare = malloc(sizeof(float) * STRIPS * PART_FLOATS)};
    return out->spare ? LIN_OK : lin_fail_memory(err);
}

void lin_target_set_free(lin_target_set *set)
{
    free(set->spare);
    set->spare = NULL;
}

int64_t lin_part_rows(int columns, int margin_columns)
{
    return LIN_MAX(PART_FLOATS / LIN_MAX(LIN_MAX(columns, margin_columns), 1), 1);
}

lin_status lin_target_part(const lin_target_set *set, int64_t first, int64_t end, lin_targets *out,
                           lin_error *err)
{
    *out = set->all;
    out->group_starts = NULL;
    out->group_count = 0;
    int margin_columns = lin_has_base_margins(set) ? out->margin_columns : 0;
    out->rows = LIN_MIN(end - first, lin_part_rows(out->columns, margin_columns));

    const lin_strip *strips[STRIPS] = {set->labels, set->weights, set->base_margins};
    const float **arrays[STRIPS] = {&out->labels, &out->weights, &out->base_margins};
    const int columns[STRIPS] = {out->columns, 1, out->margin_columns};
    for (size_t i = 0; i < STRIPS; i++) {
        if (*arrays[i]) *arrays[i] += first * columns[i];
        if (!strips[i]) continue;
        float *spare = set->spare + i * PART_FLOATS;
        LIN_TRY(lin_strip_read(strips[i], first, out->rows, spare, err));
        *arrays[i] = spare;
    }
    return LIN_OK;
}

/* Of a number that is not negative. */
static lin_status sum_over_ranks(lin_ranks *ranks, lin_wide *sum, lin_error *err)
{
    int64_t digits[LIN_TOTAL_DIGITS];
    for (int i = 0; i < LIN_TOTAL_DIGITS; i++)
        digits[i] = lin_wide_digit(*sum, i);
    LIN_TRY(lin_ranks_reduce(ranks, LIN_COMBINE_SUM, digits, LIN_TOTAL_DIGITS, err));
    *sum = 0;
    for (int i = LIN_TOTAL_DIGITS - 1; i >= 0; i--)
        *sum = (*sum << 32) + digits[i];
    return LIN_OK;
}

/* The sum of each weight's whole steps, and the weights' range. */
static lin_status sum_weights(const lin_target_set *set, double scale, lin_wide *sum,
                              float range[2], lin_error *err)
{
    const lin_target_set weights = {
        .all = {.weights = set->all.weights}, .weights = set->weights, .spare = set->spare};
    float least = FLT_MAX, largest = 0;
    lin_targets part;
    *sum = 0;
    for (int64_t first = 0; first < set->all.rows; first += part.rows) {
        LIN_TRY(lin_target_part(&weights, first, set->all.rows, &part, err));
        lin_wide steps = 0;
        for (int64_t row = 0; part.weights && row < part.rows; row++) {
            steps += (int64_t)(part.weights[row] * scale);
            least = LIN_MIN(least, part.weights[row]);
            largest = LIN_MAX(largest, part.weights[row]);
        }
        *sum += steps;
    }
    range[0] = least;
    range[1] = largest;
    return LIN_OK;
}

static lin_status sum_all_weights(const lin_target_set *set, double scale, lin_wide *sum,
                                  lin_error *err)
{
    float unused[2];
    LIN_TRY(sum_weights(set, scale, sum, unused, err));
    return sum_over_ranks(set->ranks, sum, err);
}

static lin_status find_range(const lin_target_set *set, float range[2], lin_error *err)
{
    lin_wide unused = 0;
    range[0] = range[1] = 1;
    if (set->all.weights || set->weights || set->all.rows == 0)
        LIN_TRY(sum_weights(set, 0, &unused, range, err));
    double ends[] = {-range[0], range[1]};
    LIN_TRY(lin_ranks_reduce_doubles(set->ranks, LIN_COMBINE_MAX, ends, 2, err));
    range[0] = (float)-ends[0];
    range[1] = (float)ends[1];
    return LIN_OK;
}

lin_status lin_weigh_targets(lin_target_set *set, lin_error *err)
{
    lin_wide sum = 0;
    float range[2];
    LIN_TRY(find_range(set, range, err));
    set->weighted = range[0] != 1 || range[1] != 1;
    set->total_weight = (double)lin_total_rows(set);
    if (set->weighted) {
        double grid = lin_power_of_two(lin_grid_exponent(lin_term_magnitude(range[1])));
        LIN_TRY(sum_all_weights(set, grid, &sum, err));
        set->total_weight = lin_double_of_wide(sum) / grid;
    }

    /* One bit less than a term's grid, so that the total's rounding cannot matter. */
    double scale = lin_power_of_two(lin_grid_exponent(lin_term_magnitude(set->total_weight)) - 1);
    if (set->weighted)
        LIN_TRY(sum_all_weights(set, scale, &sum, err));
    else
        sum = (lin_wide)lin_total_rows(set) * (int64_t)scale;
    set->weighting = (lin_weighting){.scale = scale, .total = (int64_t)sum};
    return LIN_OK;
}

/* An absent array differs from every present one. */
static lin_status mix_in(lin_threads *threads, const void *bytes, size_t size, lin_key *key,
                         lin_error *err)
{
    lin_key part = {0};
    if (bytes) LIN_TRY(lin_hash_parallel(threads, bytes, size, &part, err));
    *key = lin_hash_after(*key, &part, sizeof part);
    return LIN_OK;
}

static lin_status hash_part(const lin_targets *part, lin_threads *threads, lin_key *key,
                            lin_error *err)
{
    size_t column = (size_t)part->rows * sizeof(float);
    LIN_TRY(mix_in(threads, part->labels, column * (size_t)part->columns, key, err));
    LIN_TRY(mix_in(threads, part->weights, column, key, err));
    return mix_in(threads, part->base_margins, column * (size_t)part->margin_columns, key, err);
}

/* By the same parts as one process would, so that a checkpoint suits any number of ranks. */
static lin_status hash_with_ranks(const lin_target_set *set, lin_threads *threads, lin_key *key,
                                  lin_error *err)
{
    lin_status status = LIN_OK;
    lin_targets part = {0};
    for (int64_t first = 0; status == LIN_OK && first < lin_total_rows(set); first += part.rows) {
        status = lin_gather_targets(set, first, lin_total_rows(set), true, &part, err);
        if (status == LIN_OK) status = hash_part(&part, threads, key, err);
        lin_gathered_targets_free(&part);
    }
    LIN_TRY(status);
    if (!set->grouped) return mix_in(threads, NULL, 0, key, err);
    lin_gathered groups = {0};
    status = lin_gather_group_starts(set, &groups, err);
    if (status == LIN_OK)
        status = mix_in(threads, groups.data, groups.starts[lin_rank_count(set->ranks)], key, err);
    lin_gathered_free(&groups);
    return status;
}

lin_status lin_hash_targets(const lin_target_set *set, lin_threads *threads, lin_key *key,
                            lin_error *err)
{
    if (set->ranks) return hash_with_ranks(set, threads, key, err);
    lin_targets part;
    for (int64_t first = 0; first < set->all.rows; first += part.rows) {
        LIN_TRY(lin_target_part(set, first, set->all.rows, &part, err));
        LIN_TRY(hash_part(&part, threads, key, err));
    }
    return mix_in(threads, set->all.group_starts,
                  (size_t)(set->all.group_count + 1) * sizeof(int64_t), key, err);
}
