#include "data/batches.h"

#include <inttypes.h>
#include <stdlib.h>

lin_batch lin_batch_rows(lin_batch batch, int64_t first, int64_t count)
{
    lin_table *table = &batch.table;
    lin_targets *targets = &batch.targets;
    table->rows = targets->rows = count;
    table->key = NULL;
    if (table->row_starts)
        table->row_starts += first;
    else if (table->cells)
        table->cells = (const char *)table->cells +
                       (size_t)(first * table->stride) * lin_cell_bytes(table->type);
    if (targets->labels) targets->labels += first * targets->columns;
    if (targets->weights) targets->weights += first;
    if (targets->base_margins) targets->base_margins += first * targets->margin_columns;
    if (batch.queries) batch.queries += first;
    return batch;
}

lin_status lin_query_list_add(lin_query_list *list, const int64_t *ids, int64_t rows,
                              lin_error *err)
{
    for (int64_t i = 0; i < rows; i++) {
        size_t count = list->ids.count;
        if (count > 0 && ids[i] == list->ids.items[count - 1]) continue;
        LIN_TRY(LIN_PUSH(&list->ids, ids[i], err));
        LIN_TRY(LIN_PUSH(&list->starts, list->rows + i, err));
    }
    list->rows += rows;
    return LIN_OK;
}

static int compare_ids(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

lin_status lin_query_list_finish(lin_query_list *list, int64_t **starts, int64_t *count,
                                 lin_error *err)
{
    int64_t *ids = list->ids.items;
    if (ids) qsort(ids, list->ids.count, sizeof *ids, compare_ids);
    for (size_t i = 1; ids && i < list->ids.count; i++)
        if (ids[i] == ids[i - 1])
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "the rows of query %" PRId64
                            " are not consecutive\nSort the rows by query.",
                            ids[i]);
    LIN_TRY(LIN_PUSH(&list->starts, list->rows, err));
    *count = (int64_t)list->ids.count;
    *starts = list->starts.items;
    list->starts.items = NULL;
    return LIN_OK;
}

void lin_query_list_free(lin_query_list *list)
{
    free(list->ids.items);
    free(list->starts.items);
}
