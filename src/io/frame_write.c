/* frame_write.c: the text of a frame. */
#include "io/frame_files.h"
#include "io/frame_records.h"
#include "io/source_input.h"

#include <inttypes.h>

enum { FLUSH_BYTES = 1 << 20 };

lin_status lin_check_frame_format(const char *path, lin_format format, lin_error *err)
{
    if (format == LIN_FORMAT_CSV || format == LIN_FORMAT_TEXT || format == LIN_FORMAT_BINARY)
        return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED,
                    "%s: the format \"%s\" is not supported for frames\n"
                    "Their formats are \"csv\", \"text\" and \"binary\".",
                    path, lin_format_name(format));
}

lin_status lin_describe_frame(const char *path, const lin_frame *frame, lin_spec *spec,
                              lin_error *err)
{
    if (spec->format == LIN_FORMAT_UNSTATED) spec->format = LIN_FORMAT_TEXT;
    LIN_TRY(lin_check_frame_format(path, spec->format, err));
    spec->data_type = LIN_DATA_FRAME;
    spec->rows = frame->rows;
    spec->cols = frame->cols;
    lin_text_free(&spec->schema);
    for (int64_t j = 0; j < frame->cols; j++)
        lin_text_printf(&spec->schema, "%s,", lin_frame_type_name(frame->columns[j]->type));
    return lin_text_status(&spec->schema, err);
}

static lin_status flush(lin_text *text, size_t least, lin_output *output, lin_error *err)
{
    LIN_TRY(lin_text_status(text, err));
    if (text->length < least) return LIN_OK;
    LIN_TRY(lin_output_write(output, text->data, text->length, err));
    text->length = 0;
    return LIN_OK;
}

static bool is_annotated(const lin_frame_column *column)
{
    return column->distinct > 0 || column->imputed;
}

static int64_t written_distinct(const lin_frame_column *column)
{
    return column->distinct > 0 ? column->distinct : -1;
}

/* ---- CSV ----------------------------------------------------------------------------------- */

static bool reads_as_one_field(lin_span cell, const char *separator, bool may_start_file)
{
    if (may_start_file && (lin_span_starts_with(cell, LIN_BYTE_ORDER_MARK) ||
                           lin_check_signature("", cell, NULL) != LIN_OK))
        return false;
    return lin_is_one_frame_field(cell, separator) && !lin_is_annotation(cell);
}

static void add_field(lin_text *text, const char *cell, const char *separator, bool last)
{
    if (cell && reads_as_one_field(lin_span_of(cell), separator, text->length == 0)) {
        lin_text_add(text, cell);
    } else if (cell) {
        lin_text_add(text, "\"");
        for (; *cell; cell++)
            lin_text_append(text, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
        lin_text_add(text, "\"");
    }
    lin_text_add(text, last ? "\n" : separator);
}

static void add_annotations(lin_text *text, const lin_frame *frame, const char *separator)
{
    bool any = false;
    for (int64_t j = 0; j < frame->cols; j++)
        any = any || is_annotated(frame->columns[j]);
    if (!any) return;
    lin_text_printf(text, LIN_IMPUTED_LINE "%s", separator);
    for (int64_t j = 0; j < frame->cols; j++) {
        const char *imputed = frame->columns[j]->imputed;
        add_field(text, imputed ? imputed : "null", separator, j + 1 == frame->cols);
    }
    lin_text_add(text, LIN_DISTINCT_LINE);
    for (int64_t j = 0; j < frame->cols; j++)
        lin_text_printf(text, "%s%" PRId64, separator, written_distinct(frame->columns[j]));
    lin_text_add(text, "\n");
}

static lin_status put_csv(const lin_csv_dialect *csv, const lin_frame *frame, lin_text *text,
                          lin_output *output, lin_error *err)
{
    char buffer[LIN_NUMBER_TEXT_SIZE];
    for (int64_t j = 0; csv->header && j < frame->cols; j++)
        add_field(text, lin_frame_name(frame, j, buffer), csv->separator, j + 1 == frame->cols);
    add_annotations(text, frame, csv->separator);
    for (int64_t i = 0; i < frame->rows; i++) {
        for (int64_t j = 0; j < frame->cols; j++)
            add_field(text, lin_frame_text(frame, i, j, buffer), csv->separator,
                      j + 1 == frame->cols);
        LIN_TRY(flush(text, FLUSH_BYTES, output, err));
    }
    return LIN_OK;
}

/* ---- Text ---------------------------------------------------------------------------------- */

static bool is_left_out(const lin_frame_column *column, int64_t row)
{
    if (!column->present[row]) return true;
    lin_frame_cell cell = column->cells[row];
    if (column->type == LIN_FRAME_STRING) return !*cell.text;
    return column->type >= LIN_FRAME_FP32 ? cell.real == 0 : cell.integer == 0;
}

static lin_status add_cell(lin_text *text, int64_t row, int64_t col, const char *cell,
                           const char *path, lin_error *err)
{
    if (strpbrk(cell, "\r\n"))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s: row %" PRId64 ", column %" PRId64 " has a line break\n"
                        "Pass format=\"csv\", which can hold one.",
                        path, row, col);
    lin_text_printf(text, "%" PRId64 " %" PRId64 " %s\n", row, col, cell);
    return LIN_OK;
}

static lin_status put_cells(const lin_frame *frame, lin_text *text, lin_output *output,
                            lin_error *err)
{
    for (int64_t j = 0; j < frame->cols; j++) {
        const lin_frame_column *column = frame->columns[j];
        if (!is_annotated(column)) continue;
        lin_text_printf(text, "%d %" PRId64 " %" PRId64 "\n", LIN_DISTINCT_ROW, j + 1,
                        written_distinct(column));
        LIN_TRY(add_cell(text, LIN_IMPUTED_ROW, j + 1, column->imputed ? column->imputed : "null",
                         output->path, err));
    }
    bool any = false;
    for (int64_t i = 0; i < frame->rows; i++) {
        for (int64_t j = 0; j < frame->cols; j++) {
            char buffer[LIN_NUMBER_TEXT_SIZE];
            if (is_left_out(frame->columns[j], i)) continue;
            LIN_TRY(add_cell(text, i + 1, j + 1, lin_frame_text(frame, i, j, buffer), output->path,
                             err));
            any = true;
        }
        LIN_TRY(flush(text, FLUSH_BYTES, output, err));
    }
    if (!any) lin_text_add(text, "0 0 0\n");
    return LIN_OK;
}

lin_status lin_put_frame_text(const lin_spec *spec, const lin_frame *frame, lin_output *output,
                              lin_error *err)
{
    lin_text text = {0};
    lin_status status = spec->format == LIN_FORMAT_CSV
                            ? put_csv(&spec->csv, frame, &text, output, err)
                            : put_cells(frame, &text, output, err);
    if (status == LIN_OK) status = flush(&text, 1, output, err);
    lin_text_free(&text);
    return status;
}
