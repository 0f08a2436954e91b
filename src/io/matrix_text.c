/* matrix_text.c: pieces of the matrix are formatted in parallel, a wave at a time, and written in
 * order. A piece is a run of cells in row order, so a wide matrix splits as well as a tall one. */
#include "io/matrix_text.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIECE_CELLS = 4096,
    WAVE_PIECES = 64,
    MOST_CELL_BYTES = LIN_NUMBER_TEXT_SIZE + 32 /* with a separator, or two indices */
};

typedef struct wave {
    lin_threads *threads;
    const lin_spec *spec;
    lin_output *output;
    lin_tile cells;
    int64_t first_row, first_cell; /* of the tile in the matrix, and of the wave in the tile */
    _Atomic int64_t nonzeros;
    char *text; /* PIECE_CELLS * MOST_CELL_BYTES for each piece */
    size_t lengths[WAVE_PIECES];
} wave;

static char *put_field(char *out, const lin_csv_dialect *csv, double value, bool ends_row)
{
    if (value != 0)
        out += lin_format_double(value, out);
    else if (!csv->sparse)
        *out++ = '0';
    for (const char *after = ends_row ? "\n" : csv->separator; *after; after++)
        *out++ = *after;
    return out;
}

static char *put_index(char *out, int64_t index)
{
    char digits[20];
    int count = 0;
    for (; index > 0; index /= 10)
        digits[count++] = (char)('0' + index % 10);
    while (count > 0)
        *out++ = digits[--count];
    *out++ = ' ';
    return out;
}

static char *put_entry(char *out, int64_t row, int64_t col, double value)
{
    out = put_index(out, row + 1);
    out = put_index(out, col + 1);
    out += lin_format_double(value, out);
    *out++ = '\n';
    return out;
}

static char *piece_text(const wave *run, size_t piece)
{
    return run->text + piece * PIECE_CELLS * MOST_CELL_BYTES;
}

static void format_piece(void *job, size_t piece, int worker)
{
    (void)worker;
    wave *run = job;
    const lin_tile cells = run->cells;
    int64_t first = run->first_cell + (int64_t)piece * PIECE_CELLS;
    int64_t count = LIN_MIN(cells.rows * cells.cols - first, PIECE_CELLS);
    int64_t row = first / cells.cols, col = first % cells.cols, nonzeros = 0;
    char *out = piece_text(run, piece);
    for (int64_t i = 0; i < count; i++) {
        double value = cells.data[row * cells.stride + col];
        bool ends_row = col + 1 == cells.cols;
        if (run->spec->format == LIN_FORMAT_CSV)
            out = put_field(out, &run->spec->csv, value, ends_row);
        else if (value != 0)
            out = put_entry(out, run->first_row + row, col, value);
        nonzeros += value != 0;
        row += ends_row;
        col = ends_row ? 0 : col + 1;
    }
    run->nonzeros += nonzeros;
    run->lengths[piece] = (size_t)(out - piece_text(run, piece));
}

static lin_status put_rows(void *job, int64_t first_row, lin_tile cells, lin_error *err)
{
    wave *run = job;
    run->cells = cells;
    run->first_row = first_row;
    int64_t total = cells.rows * cells.cols;
    for (run->first_cell = 0; run->first_cell < total;
         run->first_cell += WAVE_PIECES * PIECE_CELLS) {
        int64_t pieces_left = (total - run->first_cell + PIECE_CELLS - 1) / PIECE_CELLS;
        size_t pieces = (size_t)LIN_MIN(pieces_left, WAVE_PIECES);
        lin_parallel_for(run->threads, pieces, format_piece, run);
        for (size_t i = 0; i < pieces; i++)
            LIN_TRY(lin_output_write(run->output, piece_text(run, i), run->lengths[i], err));
    }
    return LIN_OK;
}

static lin_status put_cells(wave *run, const lin_rows *matrix, lin_error *err)
{
    int64_t total = matrix->rows * matrix->cols;
    if (total == 0) return LIN_OK;
    run->text = malloc((size_t)LIN_MIN(total, WAVE_PIECES * PIECE_CELLS) * MOST_CELL_BYTES);
    if (!run->text) return lin_fail_memory(err);
    lin_status status = matrix->walk(matrix->matrix, put_rows, run, err);
    free(run->text);
    return status;
}

static lin_status count_nonzeros(void *count, int64_t first_row, lin_tile cells, lin_error *err)
{
    (void)first_row, (void)err;
    for (int64_t row = 0; row < cells.rows; row++)
        for (int64_t col = 0; col < cells.cols; col++)
            *(int64_t *)count += cells.data[row * cells.stride + col] != 0;
    return LIN_OK;
}

static void add_heading(const lin_spec *spec, lin_text *text)
{
    if (spec->format == LIN_FORMAT_MM) {
        lin_text_add(text, "%%MatrixMarket matrix coordinate real general\n");
        lin_text_printf(text, "%" PRId64 " %" PRId64 " %" PRId64 "\n", spec->rows, spec->cols,
                        spec->nonzeros);
    } else if (spec->format == LIN_FORMAT_CSV && spec->csv.header) {
        for (int64_t col = 1; col <= spec->cols; col++)
            lin_text_printf(text, "C%" PRId64 "%s", col,
                            col < spec->cols ? spec->csv.separator : "\n");
    }
}

static lin_status put_heading(const lin_spec *spec, lin_output *output, lin_error *err)
{
    lin_text heading = {0};
    add_heading(spec, &heading);
    lin_status status = lin_text_status(&heading, err);
    if (status == LIN_OK) status = lin_output_write(output, heading.data, heading.length, err);
    lin_text_free(&heading);
    return status;
}

lin_status lin_put_matrix_text(lin_threads *threads, lin_spec *spec, const lin_rows *matrix,
                               lin_output *output, lin_error *err)
{
    spec->nonzeros = 0;
    if (spec->format == LIN_FORMAT_MM) /* its heading gives the count */
        LIN_TRY(matrix->walk(matrix->matrix, count_nonzeros, &spec->nonzeros, err));
    LIN_TRY(put_heading(spec, output, err));
    wave run = {.threads = threads, .spec = spec, .output = output};
    LIN_TRY(put_cells(&run, matrix, err));
    spec->nonzeros = run.nonzeros;
    if (spec->format != LIN_FORMAT_TEXT || spec->nonzeros > 0) return LIN_OK;
    static const char no_cells[] = "0 0 0\n"; /* SystemDS refuses an empty file */
    return lin_output_write(output, no_cells, sizeof no_cells - 1, err);
}
