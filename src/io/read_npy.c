/* read_npy.c: the cells of .npy files, as doubles. The arrays of several parts are stacked. */
#include "io/npy.h"
#include "io/readers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    WAVE_CELLS = 2 << 20, /* after which the file's pages may leave memory */
    WAVE_COLUMNS = 64,    /* of an array that is stored by columns */
    TASK_CELLS = 1 << 15
};

typedef struct npy_reader {
    const lin_reading *reading;
    lin_npy_array *arrays; /* one for each part */
    int64_t rows, cols;
} npy_reader;

/* A window of an array, and its place in the matrix. */
typedef struct wave {
    const lin_npy_array *array;
    const char *from;
    int64_t row_bytes, col_bytes, task_rows;
    lin_tile to;
} wave;

static double half_to_double(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
}

#define NUMBER_AT(type, bytes) ((double)*(type *)memcpy(&(type){0}, (bytes), sizeof(type)))

static double to_double(const lin_npy_array *array, const char *at)
{
    char reversed[sizeof(long double)];
    for (int i = 0; array->swapped && i < array->size; i++)
        reversed[i] = at[array->size - 1 - i];
    if (array->swapped) at = reversed;

    bool real = array->kind == 'f', is_signed = array->kind == 'i';
    switch (array->size) {
    case 1:
        return array->kind == 'b' ? *at != 0
               : is_signed        ? NUMBER_AT(int8_t, at)
                                  : NUMBER_AT(uint8_t, at);
    case 2:
        return real        ? half_to_double((uint16_t)NUMBER_AT(uint16_t, at))
               : is_signed ? NUMBER_AT(int16_t, at)
                           : NUMBER_AT(uint16_t, at);
    case 4:
        return real        ? NUMBER_AT(float, at)
               : is_signed ? NUMBER_AT(int32_t, at)
                           : NUMBER_AT(uint32_t, at);
    case 8:
        return real        ? NUMBER_AT(double, at)
               : is_signed ? NUMBER_AT(int64_t, at)
                           : NUMBER_AT(uint64_t, at);
    default: return NUMBER_AT(long double, at);
    }
}

static void convert_rows(void *job, size_t task, int worker)
{
    (void)worker;
    const wave *run = job;
    const lin_npy_array *array = run->array;
    int64_t first = (int64_t)task * run->task_rows;
    int64_t end = LIN_MIN(first + run->task_rows, run->to.rows);
    if (array->kind == 'f' && array->size == sizeof(double) && !array->swapped &&
        !array->by_columns) {
        memcpy(run->to.data + first * run->to.stride, run->from + first * run->row_bytes,
               (size_t)((end - first) * run->row_bytes));
        return;
    }
    for (int64_t i = first; i < end; i++)
        for (int64_t j = 0; j < run->to.cols; j++)
            run->to.data[i * run->to.stride + j] =
                to_double(array, run->from + i * run->row_bytes + j * run->col_bytes);
}

/* Fills `to` from that row of the part on. */
static void convert(const npy_reader *reader, size_t part, int64_t first_row, lin_tile to)
{
    const lin_npy_array *array = &reader->arrays[part];
    int64_t wave_cols = array->by_columns ? LIN_MIN(to.cols, WAVE_COLUMNS) : to.cols;
    int64_t wave_rows = LIN_MAX(WAVE_CELLS / wave_cols, 1);
    wave run = {.array = array,
                .row_bytes = array->size * (array->by_columns ? 1 : array->cols),
                .col_bytes = array->size * (array->by_columns ? array->rows : 1),
                .task_rows = LIN_MAX(TASK_CELLS / wave_cols, 1)};
    for (int64_t i = 0; i < to.rows; i += wave_rows) {
        for (int64_t j = 0; j < to.cols; j += wave_cols) {
            run.to = lin_tile_part(to, i, j, LIN_MIN(wave_rows, to.rows - i),
                                   LIN_MIN(wave_cols, to.cols - j));
            run.from = array->cells + (first_row + i) * run.row_bytes + j * run.col_bytes;
            size_t tasks = (size_t)((run.to.rows + run.task_rows - 1) / run.task_rows);
            lin_parallel_for(reader->reading->io->threads, tasks, convert_rows, &run);
            const char *last =
                run.from + (run.to.rows - 1) * run.row_bytes + (run.to.cols - 1) * run.col_bytes;
            lin_part_forget(&reader->reading->source.parts.items[part],
                            (lin_span){run.from, last + array->size});
        }
    }
}

static lin_status fill_rows(void *job, int64_t first_row, lin_tile cells, int64_t *nonzeros,
                            lin_error *err)
{
    (void)err;
    const npy_reader *reader = job;
    *nonzeros = LIN_UNKNOWN;
    int64_t top = -first_row; /* of the part, within the block */
    for (size_t part = 0; cells.data && top < cells.rows; top += reader->arrays[part++].rows) {
        int64_t first = LIN_MAX(top, 0), end = LIN_MIN(top + reader->arrays[part].rows, cells.rows);
        if (first < end)
            convert(reader, part, first - top,
                    lin_tile_part(cells, first, 0, end - first, cells.cols));
    }
    return LIN_OK;
}

static lin_status survey(npy_reader *reader, lin_error *err)
{
    const lin_source *source = &reader->reading->source;
    for (size_t i = 0; i < source->parts.count; i++) {
        const lin_part *part = &source->parts.items[i];
        lin_npy_array *array = &reader->arrays[i];
        LIN_TRY(lin_npy_parse(part, array, err));
        lin_part_forget(part, part->text);
        if (i > 0 && array->cols != reader->cols)
            return lin_fail(err, LIN_ERR_SHAPE, "%s has %" PRId64 " columns, but %s has %" PRId64,
                            part->path, array->cols, source->parts.items->path, reader->cols);
        reader->cols = array->cols;
        if (__builtin_add_overflow(reader->rows, array->rows, &reader->rows))
            reader->rows = INT64_MAX;
    }
    return lin_check_declared_shape(reader->reading, reader->rows, reader->cols, err);
}

lin_status lin_read_npy(const lin_reading *reading, lin_value **out, lin_error *err)
{
    npy_reader reader = {.reading = reading,
                         .arrays = calloc(reading->source.parts.count + 1, sizeof(lin_npy_array))};
    lin_status status = reader.arrays ? survey(&reader, err) : lin_fail_memory(err);
    if (status == LIN_OK) {
        lin_filler filler = {reader.rows, reader.cols, LIN_WRITE,
                             fill_rows,   &reader,     .starts_anywhere = true};
        status = lin_fill_matrix(reading, filler, out, err);
    }
    free(reader.arrays);
    return status;
}
