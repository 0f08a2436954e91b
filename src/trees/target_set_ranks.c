/* target_set_ranks.c: targets of which each rank has a run of the rows. */
#include "trees/target_set.h"

#include "base/consensus.h"

#include <stdlib.h>

enum { LABELS, WEIGHTS, BASE_MARGINS, GROUPS, KINDS };

/* How many of each kind a row has, on all ranks that have rows. */
static lin_status agree_on_widths(const lin_target_set *set, int64_t widths[KINDS], lin_error *err)
{
    static const char *const nouns[KINDS] = {"labels", "weights", "base margins", "groups"};
    widths[LABELS] = set->all.columns;
    widths[WEIGHTS] = set->all.weights || set->weights;
    widths[BASE_MARGINS] = lin_has_base_margins(set) ? set->all.margin_columns : 0;
    widths[GROUPS] = set->all.group_starts != NULL;
    size_t disputed = 0;
    LIN_TRY(lin_ranks_compare(set->ranks, set->all.rows > 0, widths, KINDS, &disputed, err));
    if (disputed == KINDS) return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE,
                    "some ranks have %s that others lack, or have in another number of columns",
                    nouns[disputed]);
}

lin_status lin_target_set_join(lin_target_set *set, lin_ranks *ranks, lin_error *err)
{
    int64_t widths[KINDS];
    size_t before = 0, total = 0;
    set->ranks = ranks;
    LIN_TRY(agree_on_widths(set, widths, err));
    LIN_TRY(lin_ranks_offset(ranks, (size_t)set->all.rows, &before, &total, err));
    set->all.columns = (int)widths[LABELS];
    set->grouped = widths[GROUPS];
    set->first_row = (int64_t)before;
    set->others_rows = (int64_t)total - set->all.rows;
    return LIN_OK;
}

/* ---- Gathering ----------------------------------------------------------------------------- */

static const float **array_of(lin_targets *targets, int kind)
{
    return kind == LABELS    ? &targets->labels
           : kind == WEIGHTS ? &targets->weights
                             : &targets->base_margins;
}

/* `first` and `end` are this rank's own row numbers. */
static lin_status gather_array(const lin_target_set *set, int kind, size_t width, int64_t first,
                               int64_t end, const float **out, lin_error *err)
{
    size_t row_bytes = width * sizeof(float);
    char *own = malloc((size_t)(end - first) * row_bytes + 1);
    lin_status status = own ? LIN_OK : lin_fail_memory(err);
    lin_targets part = {0};
    for (int64_t row = first; status == LIN_OK && row < end; row += part.rows) {
        status = lin_target_part(set, row, end, &part, err);
        if (status == LIN_OK)
            memcpy(own + (size_t)(row - first) * row_bytes, *array_of(&part, kind),
                   (size_t)part.rows * row_bytes);
    }
    lin_gathered all = {0};
    if (status == LIN_OK)
        status = lin_ranks_gather(set->ranks, own, (size_t)(end - first) * row_bytes, &all, err);
    *out = (const float *)all.data;
    free(all.starts);
    free(own);
    return status;
}

static int64_t own_row(const lin_target_set *set, int64_t row)
{
    return LIN_MIN(LIN_MAX(row - set->first_row, 0), set->all.rows);
}

lin_status lin_gather_targets(const lin_target_set *set, int64_t first, int64_t end, bool as_part,
                              lin_targets *out, lin_error *err)
{
    int64_t widths[KINDS];
    *out = (lin_targets){0};
    LIN_TRY(agree_on_widths(set, widths, err));
    out->columns = (int)widths[LABELS];
    out->margin_columns = (int)widths[BASE_MARGINS];
    if (as_part) end = LIN_MIN(end, first + lin_part_rows(out->columns, out->margin_columns));
    out->rows = end - first;
    for (int kind = 0; kind < GROUPS; kind++)
        if (widths[kind] > 0)
            LIN_TRY(gather_array(set, kind, (size_t)widths[kind], own_row(set, first),
                                 own_row(set, end), array_of(out, kind), err));
    return LIN_OK;
}

void lin_gathered_targets_free(lin_targets *targets)
{
    for (int kind = 0; kind < GROUPS; kind++)
        free((void *)*array_of(targets, kind));
}

lin_status lin_gather_group_starts(const lin_target_set *set, lin_gathered *out, lin_error *err)
{
    size_t count = set->all.rows > 0 ? (size_t)set->all.group_count : 0;
    int64_t *own = malloc((count + 1) * sizeof *own);
    if (!own) return lin_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        own[i] = set->first_row + set->all.group_starts[i];
    if (lin_own_rank(set->ranks) == lin_rank_count(set->ranks) - 1)
        own[count++] = lin_total_rows(set);
    lin_status status = lin_ranks_gather(set->ranks, own, count * sizeof *own, out, err);
    free(own);
    return status;
}
