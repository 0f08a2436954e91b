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

lin_status lin_target_part(const lin_target_set *set, int64_t first, int64_t end, lin_targets *out,
                           lin_error *err)
{
    *out = set->all;
    out->group_starts = NULL;
    out->group_count = 0;
    int widest = LIN_MAX(out->columns, lin_has_base_margins(set) ? out->margin_columns : 1);
    out->rows = LIN_MIN(end - first, LIN_MAX(PART_FLOATS / LIN_MAX(widest, 1), 1));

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

lin_status lin_weigh_targets(lin_target_set *set, lin_error *err)
{
    lin_wide sum = 0;
    float range[2] = {1, 1};
    if (set->all.weights || set->weights) LIN_TRY(sum_weights(set, 0, &sum, range, err));
    set->weighted = range[0] != 1 || range[1] != 1;
    set->total_weight = (double)set->all.rows;
    if (set->weighted) {
        double grid = lin_power_of_two(lin_grid_exponent(lin_term_magnitude(range[1])));
        LIN_TRY(sum_weights(set, grid, &sum, range, err));
        set->total_weight = lin_double_of_wide(sum) / grid;
    }

    /* One bit less than a term's grid, so that the total's rounding cannot matter. */
    double scale = lin_power_of_two(lin_grid_exponent(lin_term_magnitude(set->total_weight)) - 1);
    if (set->weighted)
        LIN_TRY(sum_weights(set, scale, &sum, range, err));
    else
        sum = (lin_wide)set->all.rows * (int64_t)scale;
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

lin_status lin_hash_targets(const lin_target_set *set, lin_threads *threads, lin_key *key,
                            lin_error *err)
{
    lin_targets part;
    for (int64_t first = 0; first < set->all.rows; first += part.rows) {
        LIN_TRY(lin_target_part(set, first, set->all.rows, &part, err));
        size_t column = (size_t)part.rows * sizeof(float);
        LIN_TRY(mix_in(threads, part.labels, column * (size_t)part.columns, key, err));
        LIN_TRY(mix_in(threads, part.weights, column, key, err));
        LIN_TRY(mix_in(threads, part.base_margins, column * (size_t)part.margin_columns, key, err));
    }
    return mix_in(threads, set->all.group_starts,
                  (size_t)(set->all.group_count + 1) * sizeof(int64_t), key, err);
}
