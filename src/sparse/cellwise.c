/* cellwise.c: cell-wise operators with a sparse input.
 *
 * The background is what the operator gives where no sparse input has a cell. It is mostly zero,
 * but need not be: X / rowSums(X) is NaN along an empty row. So a row visits the columns that its
 * sparse inputs have, and those where its background may not be zero. */
#include "sparse/sparse.h"

#include <stdatomic.h>

enum { SCAN_TASK_CELLS = 1 << 16 };

typedef enum background {
    BY_COLUMN, /* zero but in the listed columns, of which there may be none */
    BY_ROW,    /* one value along each row */
    BY_CELL
} background;

typedef struct mapping {
    const lin_sparse_call *call;
    lin_cell_fn fn;
    int only_sparse; /* which input, or -1 if there are several */
    background background;
    const int32_t *columns;
    int64_t column_count;
    atomic_bool has_background;
} mapping;

static double background_at(const mapping *job, int64_t row, int64_t col)
{
    double cells[LIN_MAX_INPUTS] = {0};
    for (int n = 0; n < job->call->input_count; n++) {
        const lin_operand *input = &job->call->inputs[n];
        if (!input->csr.starts) cells[n] = lin_stretched_cell(&input->tile, row, col);
    }
    return lin_cell(job->fn, cells[0], cells[1], cells[2]);
}

/* ---- Rows ---------------------------------------------------------------------------------- */

/* What is left of a row of each input. A dense input has nothing. */
typedef struct cursors {
    int64_t at[LIN_MAX_INPUTS], end[LIN_MAX_INPUTS];
} cursors;

static int64_t next_stored(const lin_sparse_call *call, const cursors *of, int64_t limit)
{
    for (int n = 0; n < call->input_count; n++)
        if (of->at[n] < of->end[n]) limit = LIN_MIN(limit, call->inputs[n].csr.indices[of->at[n]]);
    return limit;
}

static double take_cell(const mapping *job, cursors *of, int64_t row, int64_t col)
{
    double cells[LIN_MAX_INPUTS] = {0};
    for (int n = 0; n < job->call->input_count; n++) {
        const lin_operand *input = &job->call->inputs[n];
        if (!input->csr.starts)
            cells[n] = lin_stretched_cell(&input->tile, row, col);
        else if (of->at[n] < of->end[n] && input->csr.indices[of->at[n]] == col)
            cells[n] = input->csr.values[of->at[n]++];
    }
    return lin_cell(job->fn, cells[0], cells[1], cells[2]);
}

static void put_row(const mapping *job, int64_t row, const lin_sink *to)
{
    const lin_sparse_call *call = job->call;
    cursors of = {0};
    for (int n = 0; n < call->input_count; n++) {
        const int64_t *starts = call->inputs[n].csr.starts;
        of.at[n] = starts ? starts[row] : 0;
        of.end[n] = starts ? starts[row + 1] : 0;
    }
    if (job->background == BY_CELL ||
        (job->background == BY_ROW && background_at(job, row, 0) != 0)) {
        for (int64_t col = 0; col < call->cols; col++)
            lin_put(to, row, col, take_cell(job, &of, row, col));
        return;
    }
    for (int64_t listed = 0;;) {
        int64_t limit = listed < job->column_count ? job->columns[listed] : call->cols;
        int64_t col = next_stored(call, &of, limit);
        if (col == call->cols) return;
        listed += col == limit;
        lin_put(to, row, col, take_cell(job, &of, row, col));
    }
}

/* The usual case needs no merge: one sparse input, whose zeros all stay. */
static void put_stored(const mapping *job, int64_t row, const lin_sink *to)
{
    const lin_sparse_call *call = job->call;
    const lin_csr x = call->inputs[job->only_sparse].csr;
    const double zero = 0, *cells[LIN_MAX_INPUTS] = {&zero, &zero, &zero};
    int64_t steps[LIN_MAX_INPUTS] = {0};
    for (int n = 0; n < call->input_count; n++) {
        const lin_tile *tile = &call->inputs[n].tile;
        if (n == job->only_sparse) continue;
        cells[n] = tile->data + (tile->rows == 1 ? 0 : row * tile->stride);
        steps[n] = tile->cols > 1;
    }
    for (int64_t k = x.starts[row]; k < x.starts[row + 1]; k++) {
        int64_t col = x.indices[k];
        cells[job->only_sparse] = &x.values[k];
        lin_put(to, row, col,
                lin_cell(job->fn, cells[0][col * steps[0]], cells[1][col * steps[1]],
                         cells[2][col * steps[2]]));
    }
}

static void put_rows(const void *shared, lin_band band, const lin_sink *to)
{
    const mapping *job = shared;
    bool is_plain = job->only_sparse >= 0 && job->background == BY_COLUMN && job->column_count == 0;
    for (int64_t i = band.first; i < band.end; i++)
        (is_plain ? put_stored : put_row)(job, i, to);
}

/* ---- The background ------------------------------------------------------------------------ */

static int64_t scan_task_rows(const lin_sparse_call *call)
{
    return SCAN_TASK_CELLS / call->cols + 1;
}

/* The common case, X * D, needs only that D be finite. */
static bool row_has_background(const mapping *job, int64_t row)
{
    const lin_sparse_call *call = job->call;
    bool found = false;
    if (job->fn == LIN_CELL_MULTIPLY) {
        const lin_tile *dense = &call->inputs[call->inputs[0].csr.starts != NULL].tile;
        for (int64_t j = 0; j < call->cols; j++)
            found |= !(fabs(dense->data[row * dense->stride + j]) < INFINITY);
        return found;
    }
    for (int64_t j = 0; j < call->cols && !found; j++)
        found = background_at(job, row, j) != 0;
    return found;
}

static void scan_rows(void *shared, size_t task, int worker)
{
    (void)worker;
    mapping *job = shared;
    int64_t count = scan_task_rows(job->call), first = (int64_t)task * count;
    for (int64_t i = first; i < LIN_MIN(first + count, job->call->rows); i++)
        if (!job->has_background && row_has_background(job, i)) job->has_background = true;
}

/* These three give the number of cells whose background is not zero, where that is known. */

static double survey_cells(mapping *job)
{
    size_t tasks = (size_t)(job->call->rows / scan_task_rows(job->call) + 1);
    lin_parallel_for(job->call->builder.threads, tasks, scan_rows, job);
    job->background = job->has_background ? BY_CELL : BY_COLUMN;
    return 0;
}

static double survey_rows(mapping *job)
{
    double rows = 0;
    for (int64_t i = 0; i < job->call->rows; i++)
        rows += background_at(job, i, 0) != 0;
    job->background = rows > 0 ? BY_ROW : BY_COLUMN;
    return rows * (double)job->call->cols;
}

static double survey_columns(mapping *job, int32_t *columns)
{
    for (int64_t j = 0; j < job->call->cols; j++)
        if (background_at(job, 0, j) != 0) columns[job->column_count++] = (int32_t)j;
    job->columns = columns;
    return (double)job->column_count * (double)job->call->rows;
}

lin_status lin_sparse_cellwise(const lin_sparse_call *call, lin_value **out, lin_error *err)
{
    bool varies_down = false, varies_across = false;
    mapping job = {.call = call, .fn = (lin_cell_fn)call->variant};
    for (int n = 0, sparse = 0; n < call->input_count; n++) {
        const lin_operand *input = &call->inputs[n];
        if (input->csr.starts) job.only_sparse = sparse++ == 0 ? n : -1;
        varies_down |= !input->csr.starts && input->tile.rows > 1;
        varies_across |= !input->csr.starts && input->tile.cols > 1;
    }
    lin_room columns = {0};
    if (varies_across && !varies_down)
        LIN_TRY(lin_room_take(&call->builder, (size_t)call->cols * sizeof(int32_t), &columns, err));
    double filled = !varies_across ? survey_rows(&job)
                    : varies_down  ? survey_cells(&job)
                                   : survey_columns(&job, columns.data);
    lin_status status = LIN_OK;
    if (lin_is_worth_sparse(call->rows, call->cols, filled))
        status = lin_sparse_result(call, put_rows, &job, filled + lin_stored_cells(call), out, err);
    lin_room_release(&columns);
    return status;
}
