#include "search/folds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const part_names[LIN_FOLD_PARTS] = {"training", "held-out"};

static lin_status copy_rows(const int64_t *rows, int64_t count, int fold, lin_fold_part part,
                            lin_row_list *out, lin_error *err)
{
    if (!rows || count < 1)
        return lin_fail(err, LIN_ERR_SHAPE, "fold %d has no %s rows", fold + 1, part_names[part]);
    for (int64_t i = 0; i < count; i++) {
        if (rows[i] < 0 || rows[i] > INT32_MAX)
            return lin_fail(err, LIN_ERR_SHAPE,
                            "fold %d has the index %" PRId64 " among its %s rows", fold + 1,
                            rows[i], part_names[part]);
        LIN_TRY(LIN_PUSH(out, (int32_t)rows[i], err));
    }
    return LIN_OK;
}

lin_status lin_folds_add(lin_folds *folds, const int64_t *const rows[LIN_FOLD_PARTS],
                         const int64_t counts[LIN_FOLD_PARTS], lin_error *err)
{
    lin_row_list lists[LIN_FOLD_PARTS] = {0};
    lin_status status = lin_reserve(&folds->given.items, &folds->given.capacity,
                                    folds->given.count + LIN_FOLD_PARTS, sizeof *lists, err);
    for (int part = 0; status == LIN_OK && part < LIN_FOLD_PARTS; part++)
        status = copy_rows(rows[part], counts[part], folds->count, part, &lists[part], err);
    for (int part = 0; part < LIN_FOLD_PARTS; part++)
        if (status == LIN_OK)
            folds->given.items[folds->given.count++] = lists[part];
        else
            free(lists[part].items);
    folds->count += status == LIN_OK;
    return status;
}

int64_t lin_query_of(const lin_targets *targets, int64_t row)
{
    int64_t low = 0, high = targets->group_count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(targets->group_starts[middle] <= row ? &low : &high) = middle;
    }
    return low;
}

static lin_status check_list(const lin_row_list *list, size_t fold, const lin_targets *targets,
                             lin_error *err)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] >= targets->rows)
            return lin_fail(err, LIN_ERR_SHAPE,
                            "fold %zu has the index %d, but there are %" PRId64 " rows", fold + 1,
                            list->items[i], targets->rows);
    for (size_t i = 0; targets->group_starts && i < list->count;) {
        int64_t query = lin_query_of(targets, list->items[i]);
        for (int64_t row = targets->group_starts[query]; row < targets->group_starts[query + 1];
             row++)
            if (i == list->count || list->items[i++] != row)
                return lin_fail(err, LIN_ERR_ARGUMENT,
                                "fold %zu parts the rows of query %" PRId64
                                "\nA fold must take a query whole, and in order.",
                                fold + 1, query + 1);
    }
    return LIN_OK;
}

lin_status lin_folds_check_given(const lin_folds *folds, const lin_targets *targets, lin_error *err)
{
    for (size_t i = 0; i < folds->given.count; i++)
        LIN_TRY(check_list(&folds->given.items[i], i / LIN_FOLD_PARTS, targets, err));
    return LIN_OK;
}

void lin_folds_free(lin_folds *folds)
{
    for (size_t i = 0; i < folds->given.count; i++)
        free(folds->given.items[i].items);
    free(folds->given.items);
    free(folds->held_out_by);
    *folds = (lin_folds){0};
}

lin_status lin_folds_list(const lin_folds *folds, int fold, lin_fold_part part, lin_row_list *out,
                          lin_error *err)
{
    out->count = 0;
    if (folds->given.count > 0) {
        const lin_row_list *given = &folds->given.items[fold * LIN_FOLD_PARTS + part];
        LIN_TRY(lin_reserve(&out->items, &out->capacity, given->count, sizeof *out->items, err));
        memcpy(out->items, given->items, given->count * sizeof *out->items);
        out->count = given->count;
        return LIN_OK;
    }
    for (int32_t row = 0; row < folds->rows; row++) {
        int32_t own = folds->held_out_by[row];
        bool trains = folds->rule == LIN_SPLIT_TIME ? own < fold : own != fold;
        if (part == LIN_TRAINING_ROWS ? trains : own == fold) LIN_TRY(LIN_PUSH(out, row, err));
    }
    return LIN_OK;
}
