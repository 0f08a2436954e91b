/* product.c: the product of two sparse matrices, by Gustavson's method: a row of the result is the
 * sum of the rows of the right factor that the row of the left one names, in that order.
 *
 * A cell is NaN if an infinity or a NaN in its row or column has no stored partner. So each cell
 * counts those that it meets, and compares the count with all that there are. */
#include "sparse/sparse.h"

#include <stdlib.h>

typedef struct slot {
    double sum;
    uint32_t met; /* factors that are not finite */
    bool is_open;
} slot;

typedef struct product {
    const lin_csr *left, *right;
    /* For each worker, a slot and a place in a list for every column. */
    slot *slots;
    int32_t *lists;
    /* The right factor's cells that are not finite: how many in each column, and which columns. */
    uint32_t *specials;
    int32_t *special_columns;
    int64_t special_count;
} product;

typedef struct accumulator {
    slot *slots;
    int32_t *open;
    int64_t count;
} accumulator;

static slot *open_slot(accumulator *row, int32_t col)
{
    slot *cell = &row->slots[col];
    if (!cell->is_open) row->open[row->count++] = col;
    cell->is_open = true;
    return cell;
}

/* Returns how many of the left row's cells are not finite. */
static uint32_t accumulate(const product *job, int64_t i, accumulator *row)
{
    const lin_csr *left = job->left, *right = job->right;
    uint32_t specials = 0;
    for (int64_t k = left->starts[i]; k < left->starts[i + 1]; k++) {
        double factor = left->values[k];
        uint32_t is_special = !isfinite(factor);
        int64_t end = right->starts[left->indices[k] + 1];
        for (int64_t r = right->starts[left->indices[k]]; r < end; r++) {
            slot *cell = open_slot(row, right->indices[r]);
            cell->sum += factor * right->values[r];
            cell->met += is_special + !isfinite(right->values[r]);
        }
        specials += is_special;
    }
    for (int64_t n = 0; n < job->special_count; n++)
        open_slot(row, job->special_columns[n]);
    for (int32_t j = 0; specials > 0 && j < right->cols; j++)
        open_slot(row, j);
    return specials;
}

static int compare_columns(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

static void order_columns(accumulator *row, int64_t cols)
{
    const int64_t scan_advantage = 32;
    if (row->count * scan_advantage < cols) {
        qsort(row->open, (size_t)row->count, sizeof *row->open, compare_columns);
        return;
    }
    for (int32_t j = 0, n = 0; j < cols; j++)
        if (row->slots[j].is_open) row->open[n++] = j;
}

static void put_products(const void *shared, lin_band band, const lin_sink *to)
{
    const product *job = shared;
    int64_t cols = job->right->cols;
    for (int64_t i = band.first; i < band.end; i++) {
        accumulator row = {job->slots + band.worker * cols, job->lists + band.worker * cols, 0};
        uint32_t specials = accumulate(job, i, &row);
        if (to->indices) order_columns(&row, cols);
        for (int64_t n = 0; n < row.count; n++) {
            int32_t j = row.open[n];
            uint32_t due = job->special_count > 0 ? specials + job->specials[j] : specials;
            lin_put(to, i, j, row.slots[j].met < due ? NAN : row.slots[j].sum);
            row.slots[j] = (slot){0};
        }
    }
}

static double count_terms(const product *job)
{
    const int64_t *starts = job->right->starts;
    double terms = 0;
    for (int64_t k = 0; k < job->left->nonzeros; k++)
        terms += (double)(1 + starts[job->left->indices[k] + 1] - starts[job->left->indices[k]]);
    return terms;
}

lin_status lin_sparse_times_sparse(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    size_t cols = (size_t)call->cols;
    size_t slots = cols * (size_t)lin_threads_count(call->builder.threads);
    lin_room room;
    LIN_TRY(lin_room_take(&call->builder,
                          slots * sizeof(slot) + (slots + 2 * cols) * sizeof(int32_t), &room, err));
    product job = {&call->inputs[0].csr, &call->inputs[1].csr, .slots = room.data};
    job.lists = (int32_t *)(job.slots + slots);
    job.special_columns = job.lists + slots;
    job.specials = (uint32_t *)(job.special_columns + cols);
    for (int64_t k = 0; k < job.right->nonzeros; k++)
        if (!isfinite(job.right->values[k]) && job.specials[job.right->indices[k]]++ == 0)
            job.special_columns[job.special_count++] = job.right->indices[k];
    lin_status status = lin_sparse_result(call, put_products, &job, count_terms(&job), out, err);
    lin_room_release(&room);
    return status;
}
