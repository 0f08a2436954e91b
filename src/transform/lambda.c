#include "transform/lambda.h"

#include "transform/java.h"

#include <inttypes.h>

enum { CELLS, ROWS, COLUMNS };

/* `second` is NULL unless the lambda takes pairs. */
static lin_status map_cell(java_lambda *lambda, const char *first, const char *second,
                           lin_frame *mapped, int64_t row, int64_t col)
{
    const java_value arguments[] = {{.text = first}, {.text = second}};
    java_value result;
    lin_error *err = lambda->err;
    lin_status status = java_evaluate(lambda, lambda->body, arguments, &result);
    if (status != LIN_OK)
        return lin_fail(err, status, "map fails at row %" PRId64 ", %s %" PRId64 ": %s", row + 1,
                        second ? "paired with row" : "column", col + 1, err->message);
    LIN_TRY(lin_frame_set_text(mapped, row, col, result.text, err));
    java_forget(lambda);
    return LIN_OK;
}

static lin_status map_cells(java_lambda *lambda, const lin_frame *frame, lin_frame *mapped)
{
    for (int64_t j = 0; j < frame->cols; j++) {
        for (int64_t i = 0; i < frame->rows; i++) {
            char buffer[LIN_NUMBER_TEXT_SIZE];
            const char *text = lin_frame_text(frame, i, j, buffer);
            if (text) LIN_TRY(map_cell(lambda, text, NULL, mapped, i, j));
        }
    }
    return LIN_OK;
}

static lin_status map_pairs(java_lambda *lambda, const lin_frame *frame, lin_frame *mapped)
{
    for (int64_t j = 0; j < frame->rows; j++) {
        char one[LIN_NUMBER_TEXT_SIZE], other[LIN_NUMBER_TEXT_SIZE];
        const char *second = frame->cols > 0 ? lin_frame_text(frame, j, 0, other) : NULL;
        for (int64_t i = 0; i < frame->rows; i++) {
            const char *first = second && i < j ? lin_frame_text(frame, i, 0, one) : NULL;
            LIN_TRY(first ? map_cell(lambda, first, second, mapped, i, j)
                          : lin_frame_set_text(mapped, i, j, "0.0", lambda->err));
        }
    }
    return LIN_OK;
}

/* As in SystemDS, a missing cell is "null" in a row, and null in a column. */
static lin_status gather_line(java_lambda *lambda, const lin_frame *frame, bool is_row,
                              int64_t index, java_value *line)
{
    line->count = is_row ? frame->cols : frame->rows;
    line->items = java_allocate(lambda, (size_t)line->count * sizeof *line->items);
    if (!line->items) return LIN_ERR_MEMORY;
    for (int64_t k = 0; k < line->count; k++) {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        const char *text = lin_frame_text(frame, is_row ? index : k, is_row ? k : index, buffer);
        if (!text && is_row) text = "null";
        if (text) LIN_TRY(java_string(lambda, lin_span_of(text), &line->items[k]));
    }
    return LIN_OK;
}

static lin_status map_line(java_lambda *lambda, const lin_frame *frame, bool is_row, int64_t index,
                           lin_frame *mapped)
{
    java_value line, result;
    LIN_TRY(gather_line(lambda, frame, is_row, index, &line));
    LIN_TRY(java_evaluate(lambda, lambda->body, &line, &result));
    if (result.count != line.count)
        return lin_fail(lambda->err, LIN_ERR_SHAPE,
                        "the lambda must give %" PRId64 " strings, not %" PRId64, line.count,
                        result.count);
    for (int64_t k = 0; k < line.count; k++)
        LIN_TRY(lin_frame_set_text(mapped, is_row ? index : k, is_row ? k : index, result.items[k],
                                   lambda->err));
    java_forget(lambda);
    return LIN_OK;
}

static lin_status map_all(java_lambda *lambda, const lin_frame *frame, int64_t margin,
                          lin_frame **out)
{
    lin_error *err = lambda->err;
    bool pairs = lambda->arity == 2;
    if (pairs && margin != CELLS)
        return lin_fail(err, LIN_ERR_ARGUMENT, "with a margin, the lambda takes one parameter");
    LIN_TRY(lin_frame_new(frame->rows, pairs ? frame->rows : frame->cols, NULL, out, err));
    if (margin == CELLS) return (pairs ? map_pairs : map_cells)(lambda, frame, *out);
    for (int64_t i = 0; i < (margin == ROWS ? frame->rows : frame->cols); i++) {
        lin_status status = map_line(lambda, frame, margin == ROWS, i, *out);
        if (status != LIN_OK)
            return lin_fail(err, status, "map fails at %s %" PRId64 ": %s",
                            margin == ROWS ? "row" : "column", i + 1, err->message);
    }
    return LIN_OK;
}

lin_status lin_frame_map(const lin_frame *frame, const char *lambda, int64_t margin,
                         lin_frame **out, lin_error *err)
{
    *out = NULL;
    if (margin < CELLS || margin > COLUMNS)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "margin must be 0 for cells, 1 for rows or 2 for columns, not %" PRId64,
                        margin);
    java_lambda parsed;
    lin_frame *mapped = NULL;
    lin_status status =
        java_parse(lambda, margin == CELLS ? JAVA_STRING : JAVA_ARRAY, &parsed, err);
    if (status == LIN_OK) status = map_all(&parsed, frame, margin, &mapped);
    java_free(&parsed);
    return lin_frame_deliver(mapped, status, out);
}
