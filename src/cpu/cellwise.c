/* cellwise.c: a function of one to three cells, for every cell of a matrix.
 *
 * Each function has one loop, over runs of adjacent cells. An operand that is stretched or strided
 * is first laid out as such a run, in a buffer that stays in L1. So narrow matrices and broadcasts
 * get full vectors too, and a scalar or a row is laid out once for many runs. */
#include "cpu/cellwise.h"

#include "cpu/copy.h"
#include "cpu/grid.h"
#include "cpu/kernels.h"
#include "cpu/simd.h"

enum {
    RUN = 512,
    COSTLY_TASK_CELLS = LIN_TASK_CELLS / 8 /* for functions that take many cycles a cell */
};

typedef struct cellwise {
    lin_mapping mapping;
    lin_tile inputs[LIN_MAX_INPUTS];
    lin_tile output;
    lin_grid grid;
} cellwise;

/* ---- One run ------------------------------------------------------------------------------- */

typedef struct run {
    const double *inputs[LIN_MAX_INPUTS];
    double *output;
    int64_t count;
} run;

LIN_SPECIALISED void map(lin_cell_fn fn, const run *cells)
{
    const double *a = cells->inputs[0];
    const double *b = cells->inputs[1];
    const double *c = cells->inputs[2];
    double *out = cells->output;
    int64_t count = cells->count;
    LIN_INDEPENDENT
    for (int64_t i = 0; i < count; i++)
        out[i] = lin_cell(fn, a[i], b[i], c[i]);
}

/* A function that is listed gets a vector loop of its own. The others call libm for each cell. */
LIN_VECTORISED static void map_any(lin_cell_fn fn, const run *cells)
{
    switch (fn) {
    case LIN_CELL_COPY: map(LIN_CELL_COPY, cells); break;
    case LIN_CELL_NEGATE: map(LIN_CELL_NEGATE, cells); break;
    case LIN_CELL_NOT: map(LIN_CELL_NOT, cells); break;
    case LIN_CELL_ABS: map(LIN_CELL_ABS, cells); break;
    case LIN_CELL_SIGN: map(LIN_CELL_SIGN, cells); break;
    case LIN_CELL_ROUND: map(LIN_CELL_ROUND, cells); break;
    case LIN_CELL_FLOOR: map(LIN_CELL_FLOOR, cells); break;
    case LIN_CELL_CEIL: map(LIN_CELL_CEIL, cells); break;
    case LIN_CELL_SQRT: map(LIN_CELL_SQRT, cells); break;
    case LIN_CELL_IS_NAN: map(LIN_CELL_IS_NAN, cells); break;
    case LIN_CELL_IS_INFINITE: map(LIN_CELL_IS_INFINITE, cells); break;
    case LIN_CELL_ADD: map(LIN_CELL_ADD, cells); break;
    case LIN_CELL_SUBTRACT: map(LIN_CELL_SUBTRACT, cells); break;
    case LIN_CELL_MULTIPLY: map(LIN_CELL_MULTIPLY, cells); break;
    case LIN_CELL_DIVIDE: map(LIN_CELL_DIVIDE, cells); break;
    case LIN_CELL_MODULO: map(LIN_CELL_MODULO, cells); break;
    case LIN_CELL_QUOTIENT: map(LIN_CELL_QUOTIENT, cells); break;
    case LIN_CELL_MIN: map(LIN_CELL_MIN, cells); break;
    case LIN_CELL_MAX: map(LIN_CELL_MAX, cells); break;
    case LIN_CELL_EQUAL: map(LIN_CELL_EQUAL, cells); break;
    case LIN_CELL_NOT_EQUAL: map(LIN_CELL_NOT_EQUAL, cells); break;
    case LIN_CELL_LESS: map(LIN_CELL_LESS, cells); break;
    case LIN_CELL_LESS_EQUAL: map(LIN_CELL_LESS_EQUAL, cells); break;
    case LIN_CELL_GREATER: map(LIN_CELL_GREATER, cells); break;
    case LIN_CELL_GREATER_EQUAL: map(LIN_CELL_GREATER_EQUAL, cells); break;
    case LIN_CELL_AND: map(LIN_CELL_AND, cells); break;
    case LIN_CELL_OR: map(LIN_CELL_OR, cells); break;
    case LIN_CELL_XOR: map(LIN_CELL_XOR, cells); break;
    case LIN_CELL_IF_ELSE: map(LIN_CELL_IF_ELSE, cells); break;
    case LIN_CELL_REPLACE: map(LIN_CELL_REPLACE, cells); break;
    default: map(fn, cells);
    }
}

/* ---- One task ------------------------------------------------------------------------------ */

typedef struct staging {
    _Alignas(64) double cells[RUN];
    const double *source; /* where they were laid out from, and how many */
    int64_t count;
} staging;

/* The cells of an input that face a piece of the output, as a run. */
static const double *stage(const lin_tile *input, lin_piece piece, staging *buffer)
{
    bool one_row = input->rows == 1;
    bool one_col = input->cols == 1;
    lin_tile part = lin_tile_part(*input, one_row ? 0 : piece.row, one_col ? 0 : piece.col,
                                  one_row ? 1 : piece.rows, one_col ? 1 : piece.cols);
    int64_t count = piece.rows * piece.cols;
    if (part.rows * part.cols == count && lin_tile_is_contiguous(&part)) return part.data;

    if (part.data != buffer->source || count > buffer->count) {
        lin_copy_cells(part, lin_tile_over(buffer->cells, piece.rows, piece.cols));
        buffer->source = part.data;
        buffer->count = count;
    }
    return buffer->cells;
}

static void map_piece(const cellwise *job, lin_piece piece, staging *buffers)
{
    const lin_mapping *mapping = &job->mapping;
    lin_tile output = lin_tile_piece(job->output, piece);
    bool in_place = lin_tile_is_contiguous(&output);
    run cells = {.output = in_place ? output.data : buffers[LIN_MAX_INPUTS].cells,
                 .count = piece.rows * piece.cols};
    cells.inputs[0] = stage(&job->inputs[0], piece, &buffers[0]);
    for (int k = 1; k < LIN_MAX_INPUTS; k++)
        cells.inputs[k] =
            k < mapping->arity ? stage(&job->inputs[k], piece, &buffers[k]) : cells.inputs[0];

    if (mapping->vector_fn)
        lin_vector_math_apply(mapping->vector_math, mapping->vector_fn, cells.inputs[0],
                              cells.output, cells.count);
    else
        map_any(mapping->fn, &cells);
    if (!in_place) lin_copy_cells(lin_tile_over(cells.output, piece.rows, piece.cols), output);
}

static void map_runs(const cellwise *job, lin_piece mine)
{
    staging buffers[LIN_MAX_INPUTS + 1]; /* the last is the output's */
    for (int k = 0; k < LIN_MAX_INPUTS; k++) {
        buffers[k].source = NULL;
        buffers[k].count = 0;
    }

    lin_grid runs = lin_grid_of_cells(mine.rows, mine.cols, RUN);
    for (size_t i = 0; i < lin_grid_count(&runs); i++) {
        lin_piece piece = lin_grid_piece(&runs, i);
        piece.row += mine.row;
        piece.col += mine.col;
        map_piece(job, piece, buffers);
    }
}

static void map_task(void *shared, size_t task, int worker)
{
    (void)worker;
    const cellwise *job = shared;
    map_runs(job, lin_grid_piece(&job->grid, task));
}

/* ---- The kernel ---------------------------------------------------------------------------- */

static bool is_scalar(const lin_tile *tile)
{
    return tile->rows == 1 && tile->cols == 1;
}

static lin_tile as_one_row(lin_tile tile)
{
    return lin_tile_over(tile.data, 1, tile.rows * tile.cols);
}

/* Where rows do not matter, all cells become one row, so that every run is full. */
static void join_rows(cellwise *job)
{
    if (!lin_tile_is_contiguous(&job->output)) return;
    for (int k = 0; k < job->mapping.arity; k++) {
        const lin_tile *input = &job->inputs[k];
        bool whole = input->rows == job->output.rows && input->cols == job->output.cols;
        if (!is_scalar(input) && !(whole && lin_tile_is_contiguous(input))) return;
    }
    for (int k = 0; k < job->mapping.arity; k++)
        job->inputs[k] = as_one_row(job->inputs[k]);
    job->output = as_one_row(job->output);
}

lin_status lin_mapping_find(lin_call *call, lin_cell_fn fn, int arity, lin_mapping *out,
                            lin_error *err)
{
    lin_vector_math *math = &((lin_cpu *)call->state)->vector_math;
    *out = (lin_mapping){.fn = fn, .arity = arity, .vector_math = math};
    return lin_vector_math_find(math, fn, &out->vector_fn, &call->library_seconds, err);
}

static void prepare(cellwise *job, const lin_mapping *mapping, const lin_tile *inputs,
                    lin_tile output)
{
    job->mapping = *mapping;
    job->output = output;
    for (int k = 0; k < LIN_MAX_INPUTS; k++)
        job->inputs[k] = inputs[k < mapping->arity ? k : 0];
    if (mapping->fn == LIN_CELL_POWER && is_scalar(&job->inputs[1]) &&
        job->inputs[1].data[0] == 2) {
        job->mapping.fn = LIN_CELL_MULTIPLY; /* an absent operand repeats the first */
        job->mapping.arity = 1;
    }
    join_rows(job);
}

void lin_map_serial(const lin_mapping *mapping, const lin_tile *inputs, lin_tile output)
{
    cellwise job;
    prepare(&job, mapping, inputs, output);
    map_runs(&job, (lin_piece){0, 0, job.output.rows, job.output.cols});
}

/* out[i, j] = fn(a[i, j], b[i, j], c[i, j]); out is m by n.
 *
 * Traffic: reads 8mn bytes for each full-sized input, writes 8mn.
 * Limit: memory bandwidth, except for powers and the transcendental functions. */
lin_status lin_cpu_cellwise(lin_call *call, lin_error *err)
{
    lin_mapping mapping;
    LIN_TRY(lin_mapping_find(call, (lin_cell_fn)call->variant, call->input_count, &mapping, err));
    lin_tile inputs[LIN_MAX_INPUTS];
    for (int k = 0; k < LIN_MAX_INPUTS; k++)
        inputs[k] = lin_cpu_input(call, k < call->input_count ? k : 0);

    cellwise job;
    prepare(&job, &mapping, inputs, call->output);
    bool costly = mapping.vector_fn || job.mapping.fn == LIN_CELL_POWER;
    job.grid = lin_grid_of_cells(job.output.rows, job.output.cols,
                                 costly ? COSTLY_TASK_CELLS : LIN_TASK_CELLS);
    lin_parallel_for(call->threads, lin_grid_count(&job.grid), map_task, &job);
    return LIN_OK;
}
