/* choose.c: operators that choose rows or columns of a sparse matrix. */
#include "graph/reordering.h"
#include "sparse/sparse.h"

typedef struct choice {
    const lin_csr *from;
    lin_picks rows;
    const int32_t *columns; /* for each of the source's, its place from 1, or 0; NULL keeps all */
} choice;

static void put_chosen(const void *shared, lin_band band, const lin_sink *to)
{
    const choice *job = shared;
    const lin_csr *from = job->from;
    for (int64_t i = band.first; i < band.end; i++) {
        int64_t row = lin_pick(&job->rows, i, from->rows);
        if (row < 0) continue;
        for (int64_t k = from->starts[row]; k < from->starts[row + 1]; k++) {
            int64_t col = job->columns ? job->columns[from->indices[k]] - 1 : from->indices[k];
            if (col >= 0) lin_put(to, i, col, from->values[k]);
        }
    }
}

static lin_status choose(const lin_sparse_call *call, choice job, lin_value **out, lin_error *err)
{
    double work = (double)job.from->nonzeros / (double)job.from->rows * (double)call->rows;
    return lin_sparse_result(call, put_chosen, &job, work, out, err);
}

lin_status lin_sparse_rotate(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    lin_call dense = {.variant = call->variant, .params = call->params, .output.rows = call->rows};
    return choose(call, (choice){&call->inputs[0].csr, lin_picks_of_rotation(&dense), NULL}, out,
                  err);
}

lin_status lin_sparse_take_rows(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    const lin_tile *places = &call->inputs[0].tile;
    lin_picks rows = {.places = places->data, .step = places->stride};
    return choose(call, (choice){&call->inputs[1].csr, rows, NULL}, out, err);
}

lin_status lin_sparse_compact(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    const lin_tile *select = &call->inputs[1].tile;
    bool of_columns = call->params[LIN_COMPACT_COLUMNS].integer;
    int64_t extent = select->rows * select->cols, most = call->params[LIN_COMPACT_KEPT].integer;
    lin_room room;
    LIN_TRY(lin_room_take(
        &call->builder,
        of_columns ? (size_t)extent * sizeof(int32_t) : (size_t)most * sizeof(double), &room, err));
    int32_t *columns = of_columns ? room.data : NULL;
    double *rows = of_columns ? NULL : room.data;
    for (int64_t i = 0, kept = 0; i < extent && kept < most; i++) {
        if (lin_stretched_cell(select, i, i) == 0) continue;
        if (of_columns)
            columns[i] = (int32_t)++kept;
        else
            rows[kept++] = (double)(i + 1);
    }
    choice job = {&call->inputs[0].csr, {.places = rows, .step = 1}, columns};
    lin_status status = choose(call, job, out, err);
    lin_room_release(&room);
    return status;
}
