/* matrix_text.c: pieces of the matrix are formatted in parallel, a wave at a time, and written in
 * order. A piece is a run of cells in row order, so a wide matrix splits as well as a tall one.
 * A sparse matrix counts its non-zeros as cells, and one more that ends each row. */
#include "io/matrix_text.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIECE_CELLS = 4096,
    WAVE_PIECES = 64,
    /* With libsvm's label, index and separators. */
    MOST_CELL_BYTES = 2 * (LIN_NUMBER_TEXT_SIZE + LIN_SEPARATOR_SIZE) + 16
};

typedef struct wave {
    lin_threads *threads;
    const lin_spec *spec;
    lin_output *output;
    lin_tile cells;
    const lin_csr *sparse; /* in place of the tile, or NULL */
    int64_t cell_count;
    int64_t first_row, first_cell; /* of the tile in the matrix, and of the wave in the tile */
    _Atomic int64_t nonzeros;
    char *text; /* PIECE_CELLS * MOST_CELL_BYTES for each piece */
    size_t lengths[WAVE_PIECES];
} wave;

static char *put_text(char *out, const char *text)
{
    while (*text)
        *out++ = *text++;
    return out;
}

static char *put_field(char *out, const lin_csv_dialect *csv, double value, bool ends_row)
{
    if (value != 0)
        out += lin_format_double(value, out);
    else if (!csv->sparse)
        *out++ = '0';
    return put_text(out, ends_row ? "\n" : csv->separator);
}

static char *put_index(char *out, int64_t index, const char *after)
{
    char digits[20];
    int count = 0;
    for (; index > 0; index /= 10)
        digits[count++] = (char)('0' + index % 10);
    while (count > 0)
        *out++ = digits[--count];
    return put_text(out, after);
}

/* In libsvm, the last column is the label, which has been written already. */
static char *put_entry(char *out, const lin_spec *spec, int64_t row, int64_t col, double value)
{
    if (spec->format == LIN_FORMAT_LIBSVM) {
        if (col == spec->cols - 1) return out;
        out = put_index(put_text(out, spec->csv.separator), col + 1, spec->index_separator);
        return out + lin_format_double(value, out);
    }
    out = put_index(out, row + 1, " ");
    out = put_index(out, col + 1, " ");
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
    int64_t count = LIN_MIN(run->cell_count - first, PIECE_CELLS);
    bool has_labels = run->spec->format == LIN_FORMAT_LIBSVM;
    int64_t row = first / cells.cols, col = first % cells.cols, nonzeros = 0;
    char *out = piece_text(run, piece);
    for (int64_t i = 0; i < count; i++) {
        double value = cells.data[row * cells.stride + col];
        bool ends_row = col + 1 == cells.cols;
        if (has_labels && col == 0)
            out += lin_format_double(cells.data[row * cells.stride + cells.cols - 1], out);
        if (run->spec->format == LIN_FORMAT_CSV)
            out = put_field(out, &run->spec->csv, value, ends_row);
        else if (value != 0)
            out = put_entry(out, run->spec, run->first_row + row, col, value);
        if (has_labels && ends_row) *out++ = '\n';
        nonzeros += value != 0;
        row += ends_row;
        col = ends_row ? 0 : col + 1;
    }
    run->nonzeros += nonzeros;
    run->lengths[piece] = (size_t)(out - piece_text(run, piece));
}

static int64_t row_of_cell(const lin_csr *csr, int64_t cell)
{
    int64_t low = 0, high = csr->rows - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (csr->starts[middle + 1] + middle < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double label_of(const lin_csr *csr, int64_t row)
{
    int64_t place = lin_csr_find(csr, row, csr->cols - 1);
    return place < csr->starts[row + 1] ? csr->values[place] : 0;
}

static void format_sparse_piece(void *job, size_t piece, int worker)
{
    (void)worker;
    wave *run = job;
    const lin_csr *csr = run->sparse;
    bool has_labels = run->spec->format == LIN_FORMAT_LIBSVM;
    int64_t first = run->first_cell + (int64_t)piece * PIECE_CELLS, row = row_of_cell(csr, first);
    char *out = piece_text(run, piece);
    for (int64_t cell = first; cell < LIN_MIN(first + PIECE_CELLS, run->cell_count); cell++) {
        int64_t k = cell - row;
        bool ends_row = k == csr->starts[row + 1];
        if (has_labels && k == csr->starts[row]) out += lin_format_double(label_of(csr, row), out);
        if (!ends_row) out = put_entry(out, run->spec, row, csr->indices[k], csr->values[k]);
        if (has_labels && ends_row) *out++ = '\n';
        row += ends_row;
    }
    run->lengths[piece] = (size_t)(out - piece_text(run, piece));
}

static lin_status put_waves(wave *run, int64_t total, lin_error *err)
{
    run->cell_count = total;
    for (run->first_cell = 0; run->first_cell < total;
         run->first_cell += WAVE_PIECES * PIECE_CELLS) {
        int64_t pieces_left = (total - run->first_cell + PIECE_CELLS - 1) / PIECE_CELLS;
        size_t pieces = (size_t)LIN_MIN(pieces_left, WAVE_PIECES);
        lin_parallel_for(run->threads, pieces, run->sparse ? format_sparse_piece : format_piece,
                         run);
        for (size_t i = 0; i < pieces; i++)
            LIN_TRY(lin_output_write(run->output, piece_text(run, i), run->lengths[i], err));
    }
    return LIN_OK;
}

static lin_status put_rows(void *job, int64_t first_row, lin_tile cells, lin_error *err)
{
    wave *run = job;
    run->cells = cells;
    run->first_row = first_row;
    return put_waves(run, cells.rows * cells.cols, err);
}

static lin_status put_cells(wave *run, const lin_rows *matrix, lin_error *err)
{
    if (matrix->sparse && run->spec->format != LIN_FORMAT_CSV) {
        run->sparse = matrix->sparse;
        run->nonzeros = matrix->sparse->nonzeros;
    }
    int64_t total = run->sparse ? run->nonzeros + matrix->rows : matrix->rows * matrix->cols;
    if (total == 0) return LIN_OK;
    run->text = malloc((size_t)LIN_MIN(total, WAVE_PIECES * PIECE_CELLS) * MOST_CELL_BYTES);
    if (!run->text) return lin_fail_memory(err);
    lin_status status =
        run->sparse ? put_waves(run, total, err) : matrix->walk(matrix->matrix, put_rows, run, err);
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
    spec->nonzeros = matrix->sparse ? matrix->sparse->nonzeros : 0;
    if (spec->format == LIN_FORMAT_MM && !matrix->sparse) /* its heading gives the count */
        LIN_TRY(matrix->walk(matrix->matrix, count_nonzeros, &spec->nonzeros, err));
    LIN_TRY(put_heading(spec, output, err));
    wave run = {.threads = threads, .spec = spec, .output = output};
    LIN_TRY(put_cells(&run, matrix, err));
    spec->nonzeros = run.nonzeros;
    if (spec->format != LIN_FORMAT_TEXT || spec->nonzeros > 0) return LIN_OK;
    static const char no_cells[] = "0 0 0\n"; /* SystemDS refuses an empty file */
    return lin_output_write(output, no_cells, sizeof no_cells - 1, err);
}
