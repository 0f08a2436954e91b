/* decode.c: features as the cells that they came from, or as the middles of their bins. */
#include "transform/transform.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static double code_at(const lin_column_coder *column, const lin_tile *matrix, int64_t row)
{
    if (!column->recipe->dummy) return lin_tile_cell(matrix, row, column->first);
    for (int64_t k = 0; k < column->width; k++)
        if (lin_tile_cell(matrix, row, column->first + k) != 0) return (double)k + 1;
    return NAN;
}

static lin_status decode_tokens(const lin_column_coder *column, const lin_tile *matrix,
                                lin_frame *frame, int64_t col, lin_error *err)
{
    const char **by_code = calloc((size_t)column->range + 1, sizeof *by_code);
    if (!by_code) return lin_fail_memory(err);
    for (size_t i = 0; i < column->codes.count; i++)
        by_code[column->codes.items[i]] = column->tokens.list.items[i];
    lin_status status = LIN_OK;
    for (int64_t i = 0; status == LIN_OK && i < matrix->rows; i++) {
        double code = floor(code_at(column, matrix, i) + 0x1p-53);
        if (code >= 1 && code <= (double)column->range)
            status = lin_frame_set_text(frame, i, col, by_code[(int64_t)code], err);
    }
    free(by_code);
    return status;
}

/* A fraction moves the result within its bin. */
static lin_status decode_bin(const lin_column_coder *column, int64_t row, int64_t col,
                             double *number, lin_error *err)
{
    double nearest = floor(*number + 0.5);
    if (nearest < 0 || nearest > (double)column->range)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "row %" PRId64 " has the code %g for column %" PRId64 ", which has %" PRId64
                        " bins",
                        row + 1, *number, col + 1, column->range);
    lin_bin bin = column->bins.items[LIN_MAX((int64_t)nearest - 1, 0)];
    double width = bin.high - bin.low;
    *number = nearest == 0 ? bin.low : bin.low + width / 2 + (*number - nearest) * width;
    return LIN_OK;
}

static lin_status decode_column(const lin_column_coder *column, const lin_tile *matrix,
                                lin_frame *frame, int64_t col, lin_error *err)
{
    lin_coding coding = column->recipe->coding;
    if (coding == LIN_CODING_RECODE) return decode_tokens(column, matrix, frame, col, err);
    if (coding >= LIN_CODING_WORDS)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "column %" PRId64 " is a bag of words, which cannot be decoded", col + 1);
    if (coding != LIN_CODING_BIN) frame->columns[col]->type = LIN_FRAME_FP64;
    for (int64_t i = 0; i < matrix->rows; i++) {
        double number = code_at(column, matrix, i);
        if (coding == LIN_CODING_BIN && !isnan(number))
            LIN_TRY(decode_bin(column, i, col, &number, err));
        LIN_TRY(lin_frame_set_number(frame, i, col, number, err));
    }
    return LIN_OK;
}

lin_status lin_coder_decode(const lin_coder *coder, const lin_frame *metadata,
                            const lin_tile *matrix, lin_frame **out, lin_error *err)
{
    /* Without dummy codes, the matrix may have just the first columns. */
    *out = NULL;
    if (coder->width > coder->cols && matrix->cols < coder->width)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the spec and the metadata describe %" PRId64
                        " features, but the matrix has %" PRId64 " columns",
                        coder->width, matrix->cols);
    lin_frame *frame = NULL;
    lin_status status =
        lin_frame_new(matrix->rows, LIN_MIN(coder->cols, matrix->cols), NULL, &frame, err);
    for (int64_t j = 0; status == LIN_OK && j < frame->cols; j++) {
        status = lin_frame_set_name(frame, j, metadata->names[j], err);
        if (status == LIN_OK) status = decode_column(&coder->columns[j], matrix, frame, j, err);
    }
    return lin_frame_deliver(frame, status, out);
}
