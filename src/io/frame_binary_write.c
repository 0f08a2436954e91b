#include "io/big_endian.h"
#include "io/frame_binary.h"

#include <inttypes.h>

lin_column_coding lin_column_coding_of(lin_frame_type type)
{
    static const lin_column_coding codings[] = {
        [LIN_FRAME_FP32] = {3, LIN_ARRAY_FP32},       [LIN_FRAME_FP64] = {4, LIN_ARRAY_FP64},
        [LIN_FRAME_INT32] = {5, LIN_ARRAY_INT32},     [LIN_FRAME_INT64] = {6, LIN_ARRAY_INT64},
        [LIN_FRAME_BOOLEAN] = {7, LIN_ARRAY_BOOLEAN}, [LIN_FRAME_STRING] = {8, LIN_ARRAY_STRING}};
    return codings[type];
}

int lin_array_cell_bytes(lin_array_layout layout)
{
    static const int bytes[] = {
        [LIN_ARRAY_BOOLEAN] = 1, [LIN_ARRAY_CHARACTER] = 2, [LIN_ARRAY_INT32] = 4,
        [LIN_ARRAY_FP32] = 4,    [LIN_ARRAY_HASH32] = 4,    [LIN_ARRAY_INT64] = 8,
        [LIN_ARRAY_FP64] = 8,    [LIN_ARRAY_HASH64] = 8};
    return (size_t)layout < LIN_COUNT(bytes) ? bytes[layout] : 0;
}

static void add_integer(lin_text *to, int64_t number, int size)
{
    char bytes[8];
    lin_store_int64(bytes, number);
    lin_text_append(to, bytes + sizeof bytes - size, (size_t)size);
}

static void add_surrogate(lin_text *to, int unit)
{
    char bytes[] = {(char)0xed, (char)(0x80 | (unit >> 6 & 0x3f)), (char)(0x80 | (unit & 0x3f))};
    lin_text_append(to, bytes, sizeof bytes);
}

/* Java writes a character of four bytes as two of three. False if the text is too long. */
static bool add_text(lin_text *to, const char *text)
{
    size_t start = to->length;
    add_integer(to, 0, 2);
    for (const char *at = text ? text : ""; *at;) {
        size_t plain = strcspn(at, "\xf0\xf1\xf2\xf3\xf4");
        if (strnlen(at + plain, 4) < 4) plain = strlen(at);
        lin_text_append(to, at, plain);
        at += plain;
        if (!*at) break;
        int code = (at[0] & 7) << 18 | (at[1] & 0x3f) << 12 | (at[2] & 0x3f) << 6 | (at[3] & 0x3f);
        add_surrogate(to, 0xd7c0 + (code >> 10));
        add_surrogate(to, 0xdc00 + (code & 0x3ff));
        at += 4;
    }
    if (to->failed) return true;
    size_t length = to->length - start - 2;
    to->data[start] = (char)(length >> 8);
    to->data[start + 1] = (char)length;
    return length <= UINT16_MAX;
}

static int64_t bits_of(const lin_frame_column *column, int64_t row)
{
    if (!column->present[row]) return 0;
    if (column->type != LIN_FRAME_FP32) return column->cells[row].integer;
    float single = (float)column->cells[row].real;
    int32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return bits;
}

static void add_numbers(lin_text *to, const lin_frame_column *column, int64_t first, int64_t end)
{
    lin_array_layout layout = lin_column_coding_of(column->type).layout;
    bool has_gaps = memchr(column->present + first, false, (size_t)(end - first));
    if (has_gaps) add_integer(to, LIN_ARRAY_OPTIONAL, 1);
    add_integer(to, layout, 1);
    for (int64_t i = first; i < end; i++)
        add_integer(to, bits_of(column, i), lin_array_cell_bytes(layout));
    if (!has_gaps) return;
    add_integer(to, LIN_ARRAY_BOOLEAN, 1);
    lin_text_append(to, (const char *)column->present + first, (size_t)(end - first));
}

static bool add_strings(lin_text *to, const lin_frame_column *column, int64_t first, int64_t end)
{
    add_integer(to, LIN_ARRAY_STRING, 1);
    add_integer(to, LIN_UNKNOWN, 8);
    for (int64_t i = first; i < end; i++)
        if (!add_text(to, column->present[i] ? column->cells[i].text : NULL)) return false;
    return true;
}

/* False if a text is too long. */
static bool add_column(lin_text *to, const lin_frame *frame, int64_t col, int64_t first,
                       int64_t end)
{
    const lin_frame_column *column = frame->columns[col];
    char buffer[LIN_NUMBER_TEXT_SIZE];
    add_integer(to, lin_column_coding_of(column->type).type, 1);
    if (!add_text(to, lin_frame_name(frame, col, buffer))) return false;
    add_integer(to, column->distinct > 0 ? column->distinct : LIN_UNKNOWN, 8);
    if (!add_text(to, column->imputed)) return false;
    if (first == end) return true;
    if (column->type == LIN_FRAME_STRING) return add_strings(to, column, first, end);
    add_numbers(to, column, first, end);
    return true;
}

static lin_status put_block(lin_sequence_writer *file, const lin_frame *frame, int64_t first,
                            lin_text *record, lin_error *err)
{
    int64_t end = LIN_MIN(first + LIN_USUAL_BLOCK_SIZE, frame->rows);
    record->length = 0;
    add_integer(record, 0, LIN_RECORD_HEAD_BYTES);
    add_integer(record, first + 1, 8);
    add_integer(record, end - first, 4);
    add_integer(record, frame->cols, 4);
    add_integer(record, false, 1);
    for (int64_t j = 0; j < frame->cols; j++)
        if (!add_column(record, frame, j, first, end))
            return lin_fail(err, LIN_ERR_UNSUPPORTED,
                            "cannot write %s: column %" PRId64
                            " has a text of over 65,535 bytes\nPass format=\"csv\".",
                            file->output->path, j + 1);
    LIN_TRY(lin_text_status(record, err));
    return lin_sequence_put_record(file, record->data, record->length, err);
}

lin_status lin_put_frame_binary(const lin_frame *frame, lin_output *output, lin_error *err)
{
    lin_sequence_writer file = {.output = output, .kind = LIN_FRAME_RECORDS};
    lin_text record = {0};
    lin_status status = lin_sequence_put_header(&file, err);
    for (int64_t first = 0; status == LIN_OK && first < LIN_MAX(frame->rows, 1);
         first += LIN_USUAL_BLOCK_SIZE)
        status = put_block(&file, frame, first, &record, err);
    lin_text_free(&record);
    return status;
}
