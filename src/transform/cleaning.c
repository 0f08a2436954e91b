#include "transform/cleaning.h"

#include "io/fields.h"
#include "transform/java_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static lin_status check_shape(const char *what, int64_t rows, int64_t cols, int64_t wanted_rows,
                              int64_t wanted_cols, lin_error *err)
{
    if (rows == wanted_rows && cols == wanted_cols) return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE,
                    "for this frame, %s must be %" PRId64 " x %" PRId64 ", not %" PRId64
                    " x %" PRId64,
                    what, wanted_rows, wanted_cols, rows, cols);
}

lin_status lin_frame_check_row(const lin_frame *frame, const lin_frame *row, const char *what,
                               lin_error *err)
{
    return check_shape(what, row->rows, row->cols, 1, frame->cols, err);
}

lin_status lin_frame_fill_rows(lin_frame *frame, const lin_frame *row, lin_error *err)
{
    LIN_TRY(lin_frame_check_row(frame, row, "the row", err));
    for (int64_t i = 0; i < frame->rows; i++)
        LIN_TRY(lin_frame_assign(frame, i, 0, row, err));
    return LIN_OK;
}

lin_status lin_frame_drop_long(lin_frame *frame, const lin_tile *limits, lin_error *err)
{
    LIN_TRY(check_shape("the lengths", limits->rows, limits->cols, 1, frame->cols, err));
    for (int64_t j = 0; j < frame->cols; j++) {
        double limit = lin_tile_cell(limits, 0, j);
        for (int64_t i = 0; limit != -1 && i < frame->rows; i++) {
            char buffer[LIN_NUMBER_TEXT_SIZE];
            const char *text = lin_frame_text(frame, i, j, buffer);
            if (text && (double)lin_java_length(lin_span_of(text)) > limit)
                LIN_TRY(lin_frame_set(frame, i, j, NULL, err));
        }
    }
    return LIN_OK;
}

/* ---- Replacing ----------------------------------------------------------------------------- */

/* Columns of INT32 count as INT64, and those of FP32 as FP64. */
static lin_frame_type widest_like(lin_frame_type type)
{
    return type == LIN_FRAME_INT32 || type == LIN_FRAME_FP32 ? type + 1 : type;
}

/* The type of the columns, besides those of strings, in which the pattern is sought. */
static lin_frame_type parse_pattern(const char *pattern, lin_frame_cell *out)
{
    lin_span text = lin_span_of(pattern);
    bool truth;
    if (lin_parse_boolean(text, &truth)) {
        out->integer = truth;
        return LIN_FRAME_BOOLEAN;
    }
    if (lin_parse_integer(text.begin, text.end, &out->integer)) return LIN_FRAME_INT64;
    return lin_parse_double(text.begin, text.end, &out->real) ? LIN_FRAME_FP64 : LIN_FRAME_STRING;
}

lin_status lin_frame_replace(lin_frame *frame, const char *pattern, const char *replacement,
                             lin_error *err)
{
    lin_frame_cell sought = {0};
    lin_frame_type type = parse_pattern(pattern, &sought);
    for (int64_t j = 0; j < frame->cols; j++) {
        lin_frame_type own = widest_like(frame->columns[j]->type);
        for (int64_t i = 0; (own == type || own == LIN_FRAME_STRING) && i < frame->rows; i++) {
            if (!frame->columns[j]->present[i]) continue;
            lin_frame_cell cell = frame->columns[j]->cells[i];
            bool same = own == LIN_FRAME_STRING ? strcmp(cell.text, pattern) == 0
                        : own == LIN_FRAME_FP64 && isnan(sought.real)
                            ? isnan(cell.real)
                            : cell.integer == sought.integer;
            if (same) LIN_TRY(lin_frame_set_text(frame, i, j, replacement, err));
        }
    }
    return LIN_OK;
}

/* ---- Removing ------------------------------------------------------------------------------ */

static bool is_filled(const lin_frame_column *column, int64_t row)
{
    if (!column->present[row]) return false;
    lin_frame_cell cell = column->cells[row];
    if (column->type == LIN_FRAME_STRING) return strcmp(cell.text, "0") != 0;
    return column->type >= LIN_FRAME_FP32 ? cell.real != 0 : cell.integer != 0;
}

static bool is_kept(const lin_frame *frame, bool columns, const lin_tile *select, int64_t index)
{
    if (select) return lin_tile_cell(select, columns ? 0 : index, columns ? index : 0) != 0;
    for (int64_t k = 0; k < (columns ? frame->rows : frame->cols); k++)
        if (is_filled(frame->columns[columns ? index : k], columns ? k : index)) return true;
    return false;
}

static lin_status take_columns(const lin_frame *frame, const int64_t *kept, int64_t count,
                               lin_frame *out, lin_error *err)
{
    for (int64_t j = 0; j < count; j++) {
        lin_frame_share_column(out, j, frame, kept[j]);
        LIN_TRY(lin_frame_set_name(out, j, frame->names[kept[j]], err));
    }
    return LIN_OK;
}

static lin_status take_rows(const lin_frame *frame, const int64_t *kept, int64_t count,
                            lin_frame *out, lin_error *err)
{
    for (int64_t j = 0; j < frame->cols; j++) {
        out->columns[j]->type = frame->columns[j]->type;
        LIN_TRY(lin_frame_set_name(out, j, frame->names[j], err));
        for (int64_t i = 0; i < count; i++) {
            lin_scalar cell;
            if (lin_frame_get(frame, kept[i], j, &cell))
                LIN_TRY(lin_frame_set(out, i, j, &cell, err));
        }
    }
    return LIN_OK;
}

lin_status lin_frame_remove_empty(const lin_frame *frame, bool columns, const lin_tile *select,
                                  bool at_least_one, lin_frame **out, lin_error *err)
{
    *out = NULL;
    int64_t extent = columns ? frame->cols : frame->rows, count = 0;
    if (select)
        LIN_TRY(check_shape("select", select->rows, select->cols, columns ? 1 : extent,
                            columns ? extent : 1, err));
    int64_t *kept = calloc((size_t)extent + 1, sizeof *kept);
    if (!kept) return lin_fail_memory(err);
    for (int64_t i = 0; i < extent; i++)
        if (is_kept(frame, columns, select, i)) kept[count++] = i;

    lin_frame *smaller = NULL;
    int64_t size = LIN_MAX(count, at_least_one);
    lin_status status = lin_frame_new(columns ? frame->rows : size, columns ? size : frame->cols,
                                      NULL, &smaller, err);
    if (status == LIN_OK)
        status = (columns ? take_columns : take_rows)(frame, kept, count, smaller, err);
    free(kept);
    return lin_frame_deliver(smaller, status, out);
}
