/* builder_entries.c: a matrix from cells that come in any order. */
#include "data/builder.h"

#include <stdlib.h>

enum { SORT_TASK_ROWS = 1024 };

typedef struct placed {
    double value;
    int32_t col;
    uint32_t turn; /* within its row, so that sorting keeps the order of equal columns */
} placed;

typedef struct sorted {
    lin_entry_list list;
    int64_t *starts;
    placed *cells;
} sorted;

static void group_by_row(const sorted *job)
{
    const lin_entry *begin = job->list.entries;
    for (size_t k = 0; k < job->list.count; k++)
        job->starts[begin[k].row]++;
    for (int64_t i = 0; i < job->list.rows; i++)
        job->starts[i + 1] += job->starts[i];
    for (size_t k = job->list.count; k-- > 0;)
        job->cells[--job->starts[begin[k].row]] = (placed){begin[k].value, begin[k].col, 0};
}

static int compare_placed(const void *left, const void *right)
{
    const placed *a = left, *b = right;
    if (a->col != b->col) return a->col > b->col ? 1 : -1;
    return (a->turn > b->turn) - (a->turn < b->turn);
}

static void sort_rows(void *shared, size_t task, int worker)
{
    (void)worker;
    const sorted *job = shared;
    int64_t first = (int64_t)task * SORT_TASK_ROWS;
    for (int64_t i = first; i < LIN_MIN(first + SORT_TASK_ROWS, job->list.rows); i++) {
        placed *row = job->cells + job->starts[i];
        size_t count = (size_t)(job->starts[i + 1] - job->starts[i]);
        bool ascends = true;
        for (size_t k = 1; k < count; k++) {
            row[k].turn = (uint32_t)k;
            ascends &= row[k - 1].col <= row[k].col;
        }
        if (!ascends) qsort(row, count, sizeof *row, compare_placed);
    }
}

static void put_merged(const void *shared, lin_band band, const lin_sink *to)
{
    const sorted *job = shared;
    for (int64_t i = band.first; i < band.end; i++) {
        const placed *end = job->cells + job->starts[i + 1];
        for (const placed *cell = job->cells + job->starts[i]; cell < end;) {
            int32_t col = cell->col;
            double value = 0;
            for (; cell < end && cell->col == col; cell++)
                value = job->list.adds ? value + cell->value : cell->value;
            lin_put(to, i, col, value);
        }
    }
}

lin_status lin_build_from_entries(const lin_builder *builder, lin_entry_list list, lin_value **out,
                                  lin_error *err)
{
    *out = NULL;
    lin_room room;
    LIN_TRY(lin_sparse_check_room(builder->memory, list.rows, list.cols, 0, err));
    size_t start_bytes = (size_t)(list.rows + 1) * sizeof(int64_t);
    LIN_TRY(lin_room_take(builder, start_bytes + list.count * sizeof(placed), &room, err));
    sorted job = {list, room.data, (placed *)((int64_t *)room.data + list.rows + 1)};
    group_by_row(&job);
    lin_parallel_for(builder->threads, (size_t)(list.rows / SORT_TASK_ROWS + 1), sort_rows, &job);
    lin_recipe recipe = {list.rows, list.cols, put_merged, &job, .work = (double)list.count};
    lin_status status = lin_build(builder, recipe, out, err);
    lin_room_release(&room);
    return status;
}
