#include "io/npy.h"

#include "io/fields.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAGIC_BYTES = sizeof LIN_NPY_MAGIC - 1, VERSION_BYTES = 2 };

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

/* ---- Reading the header -------------------------------------------------------------------- */

static bool find_header(lin_span file, lin_span *header)
{
    const unsigned char *bytes = (const unsigned char *)file.begin;
    size_t start = MAGIC_BYTES + VERSION_BYTES, length = 0;
    if (lin_span_length(file) < start) return false;
    size_t length_bytes = bytes[MAGIC_BYTES] == 1 ? 2 : 4;
    if (lin_span_length(file) < start + length_bytes) return false;
    for (size_t i = 0; i < length_bytes; i++)
        length |= (size_t)bytes[start++] << 8 * i;
    if (lin_span_length(file) - start < length) return false;
    *header = (lin_span){file.begin + start, file.begin + start + length};
    return true;
}

/* The rest of the header from the key's value on; empty if the key is absent. */
static lin_span value_of(lin_span header, const char *key)
{
    const char *at = memmem(header.begin, lin_span_length(header), key, strlen(key));
    if (at) at = memchr(at, ':', (size_t)(header.end - at));
    return lin_trim((lin_span){at ? at + 1 : header.end, header.end});
}

/* What lies between the first character, which must be among `opening`, and one of `closing`. */
static bool take_enclosed(lin_span *text, const char *opening, const char *closing)
{
    if (lin_span_is_empty(*text) || !strchr(opening, *text->begin)) return false;
    const char *at = ++text->begin;
    while (at < text->end && !strchr(closing, *at))
        at++;
    if (at == text->end) return false;
    text->end = at;
    return true;
}

static bool parse_type(lin_span type, lin_npy_array *out)
{
    int64_t size = 0;
    if (!take_enclosed(&type, "'\"", "'\"") || lin_span_length(type) < 3 ||
        !lin_parse_whole((lin_span){type.begin + 2, type.end}, &size))
        return false;
    out->swapped = (*type.begin == '<' || *type.begin == '>') && *type.begin != native_order;
    out->kind = type.begin[1];
    out->size = (int)size;
    bool usual = size == 2 || size == 4 || size == 8;
    if (out->kind == 'f') return usual || size == sizeof(long double);
    if (out->kind == 'i' || out->kind == 'u') return usual || size == 1;
    return out->kind == 'b' && size == 1;
}

/* Returns the number of dimensions, or -1. */
static int parse_shape(lin_span shape, lin_npy_array *out)
{
    if (!take_enclosed(&shape, "(", ")")) return -1;
    int dimensions = 0;
    lin_fields fields = lin_fields_of(shape, lin_span_of(","));
    for (lin_span field; lin_next_field(&fields, &field);) {
        int64_t extent = 0;
        if (lin_is_blank(field)) continue;
        if (!lin_parse_whole(lin_trim(field), &extent) || extent < 0) return -1;
        *(dimensions++ == 0 ? &out->rows : &out->cols) = extent;
    }
    return dimensions;
}

static lin_status check_length(const lin_part *part, const lin_npy_array *array, lin_error *err)
{
    double needed = (double)array->rows * (double)array->cols * array->size;
    double present = (double)(part->text.end - array->cells);
    if (present == needed) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s has %.0f bytes of cells, but its %" PRId64 " x %" PRId64
                    " array needs %.0f",
                    part->path, present, array->rows, array->cols, needed);
}

lin_status lin_npy_parse(const lin_part *part, lin_npy_array *out, lin_error *err)
{
    const char *path = part->path;
    lin_span header;
    if (!lin_span_starts_with(part->text, LIN_NPY_MAGIC))
        return lin_fail(err, LIN_ERR_FORMAT, "%s is not a NumPy file", path);
    if (!find_header(part->text, &header))
        return lin_fail(err, LIN_ERR_FORMAT, "%s ends within its header", path);

    lin_span order = value_of(header, "fortran_order");
    *out = (lin_npy_array){.cells = header.end,
                           .rows = 1,
                           .cols = 1,
                           .by_columns = lin_span_starts_with(order, "True")};
    if (!parse_type(value_of(header, "descr"), out))
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "%s does not hold real numbers, by its header %s\n"
                        "Save an array of floats, integers or booleans.",
                        path, lin_quote(lin_trim(header)).text);
    int dimensions = parse_shape(value_of(header, "shape"), out);
    if (dimensions < 0 || !(out->by_columns || lin_span_starts_with(order, "False")))
        return lin_fail(err, LIN_ERR_FORMAT, "%s has a damaged header, %s", path,
                        lin_quote(lin_trim(header)).text);
    if (dimensions > 2)
        return lin_fail(err, LIN_ERR_SHAPE, "%s has %d dimensions, and a matrix has two", path,
                        dimensions);
    return check_length(part, out, err);
}

/* ---- Writing ------------------------------------------------------------------------------- */

static lin_status put_rows(void *output, int64_t first_row, lin_tile cells, lin_error *err)
{
    (void)first_row;
    if (lin_tile_is_contiguous(&cells))
        return lin_output_write(output, (const char *)cells.data,
                                (size_t)(cells.rows * cells.cols) * sizeof(double), err);
    double packed[8192];
    size_t count = 0;
    for (int64_t i = 0; i < cells.rows; i++) {
        for (int64_t j = 0; j < cells.cols; j++) {
            packed[count++] = cells.data[i * cells.stride + j];
            if (count < LIN_COUNT(packed)) continue;
            LIN_TRY(lin_output_write(output, (const char *)packed, sizeof packed, err));
            count = 0;
        }
    }
    return lin_output_write(output, (const char *)packed, count * sizeof(double), err);
}

lin_status lin_npy_put(const lin_rows *matrix, lin_output *output, lin_error *err)
{
    enum { START = MAGIC_BYTES + VERSION_BYTES + 2, HEADER_BYTES = 128 };
    char header[HEADER_BYTES] = LIN_NPY_MAGIC "\1";
    header[START - 2] = HEADER_BYTES - START;
    int length =
        snprintf(header + START, HEADER_BYTES - START,
                 "{'descr': '%cf8', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 "), }",
                 native_order, matrix->rows, matrix->cols);
    memset(header + START + length, ' ', (size_t)(HEADER_BYTES - START - length));
    header[HEADER_BYTES - 1] = '\n';
    LIN_TRY(lin_output_write(output, header, sizeof header, err));
    return matrix->walk(matrix->matrix, put_rows, output, err);
}
