/* unpack.c: every size is checked against what is left of the entry before it is used. */
#include "base/descriptor.h"
#include "cache/pack.h"
#include "data/sparse.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 8 };

static bool has_left(lin_unpacker *unpacker, size_t count, size_t size)
{
    return lin_unpack_expect(unpacker, count <= (size_t)(unpacker->end - unpacker->next) / size);
}

void lin_unpack_bytes(lin_unpacker *unpacker, void *out, size_t size)
{
    if (!has_left(unpacker, size, 1)) {
        memset(out, 0, size);
        return;
    }
    memcpy(out, unpacker->next, size);
    unpacker->next += size;
}

bool lin_unpack_flag(lin_unpacker *unpacker)
{
    uint8_t flag = 0;
    LIN_UNPACK(unpacker, flag);
    return flag != 0;
}

void *lin_unpack_room(lin_unpacker *unpacker, size_t count, size_t size, size_t least_bytes)
{
    void *room = has_left(unpacker, count, least_bytes) ? calloc(count + 1, size) : NULL;
    unpacker->failed |= !room;
    return room;
}

void *lin_unpack_array(lin_unpacker *unpacker, size_t count, size_t size)
{
    void *array = lin_unpack_room(unpacker, count, size, size);
    if (array) lin_unpack_bytes(unpacker, array, count * size);
    return array;
}

char *lin_unpack_string(lin_unpacker *unpacker)
{
    size_t size = 0;
    LIN_UNPACK(unpacker, size);
    return size > 0 ? lin_unpack_array(unpacker, size, 1) : NULL;
}

/* ---- The bulk ------------------------------------------------------------------------------ */

static bool has_bulk_left(lin_unpacker *unpacker, size_t bytes)
{
    return lin_unpack_expect(unpacker, bytes <= unpacker->bulk_end - unpacker->bulk_next);
}

static void copy_bulk(lin_unpacker *unpacker, lin_buffer *buffer)
{
    void *to = NULL;
    if (!lin_unpack_expect(unpacker,
                           lin_buffer_pin(buffer, LIN_HOST, LIN_WRITE, &to, NULL) == LIN_OK))
        return;
    unpacker->failed |=
        lin_read_at(unpacker->to.threads, unpacker->descriptor, (int64_t)unpacker->bulk_next, to,
                    lin_buffer_bytes(buffer)) != 0;
    lin_buffer_unpin(buffer, LIN_HOST);
}

lin_buffer *lin_unpack_buffer(lin_unpacker *unpacker)
{
    size_t bytes = 0;
    lin_buffer *buffer = NULL;
    LIN_UNPACK(unpacker, bytes);
    if (bytes == 0 || !has_bulk_left(unpacker, bytes) ||
        !lin_unpack_expect(unpacker, lin_buffer_new(unpacker->to.memory, bytes, LIN_NOWHERE,
                                                    &buffer, NULL) == LIN_OK))
        return NULL;
    copy_bulk(unpacker, buffer);
    unpacker->bulk_next += bytes;
    return buffer;
}

/* ---- Values -------------------------------------------------------------------------------- */

static lin_value *unpack_matrix(lin_unpacker *unpacker)
{
    struct {
        int64_t rows, cols, nonzeros;
    } shape;
    lin_value *matrix = NULL;
    LIN_UNPACK(unpacker, shape);
    if (lin_matrix_check_size(shape.rows, shape.cols, NULL) != LIN_OK ||
        shape.nonzeros < LIN_UNKNOWN || shape.nonzeros > shape.rows * shape.cols ||
        !has_bulk_left(unpacker, (size_t)(shape.rows * shape.cols) * sizeof(double)) ||
        lin_matrix_new_in_blocks(unpacker->to.memory, unpacker->to.blocking, shape.rows, shape.cols,
                                 LIN_NOWHERE, &matrix, NULL) != LIN_OK)
        return NULL;
    if (matrix->count == 1) matrix->blocks[0].nonzeros = shape.nonzeros;
    for (size_t i = 0; i < matrix->count && !unpacker->failed; i++) {
        lin_buffer *buffer = matrix->blocks[i].buffer;
        if (unpacker->lasting)
            lin_buffer_lay_on_disk(buffer, lin_extent_in(unpacker->lasting, unpacker->bulk_next,
                                                         lin_buffer_bytes(buffer)));
        else
            copy_bulk(unpacker, buffer);
        unpacker->bulk_next += lin_buffer_bytes(buffer);
    }
    return matrix;
}

static lin_value *unpack_sparse(lin_unpacker *unpacker)
{
    struct {
        int64_t rows, cols, nonzeros;
    } shape;
    LIN_UNPACK(unpacker, shape);
    if (lin_matrix_check_size(shape.rows, shape.cols, NULL) != LIN_OK || shape.nonzeros < 0)
        return NULL;
    lin_value *matrix = NULL;
    lin_buffer *buffer = lin_unpack_buffer(unpacker);
    lin_csr csr;
    bool is_pinned =
        buffer && !unpacker->failed &&
        (double)lin_buffer_bytes(buffer) == lin_sparse_bytes(shape.rows, (double)shape.nonzeros) &&
        lin_sparse_of_buffer(buffer, shape.rows, shape.cols, shape.nonzeros, &matrix, NULL) ==
            LIN_OK &&
        lin_sparse_pin(matrix, LIN_HOST, LIN_READ, &csr, NULL) == LIN_OK;
    unpacker->failed |= !is_pinned || !lin_csr_is_valid(&csr);
    if (is_pinned) lin_sparse_unpin(matrix, LIN_HOST);
    lin_buffer_release(buffer);
    return matrix;
}

static lin_value *unpack_tuple(lin_unpacker *unpacker)
{
    size_t count = 0;
    LIN_UNPACK(unpacker, count);
    lin_value *tuple = NULL, **items = lin_unpack_room(unpacker, count, sizeof(lin_value *), 1);
    if (!items) return NULL;
    for (size_t i = 0; i < count; i++)
        items[i] = lin_unpack_value(unpacker);
    if (!unpacker->failed) unpacker->failed = lin_tuple_new(items, count, &tuple, NULL) != LIN_OK;
    for (size_t i = 0; i < count; i++)
        lin_value_release(items[i]);
    free(items);
    return tuple;
}

static lin_value *unpack_opaque(lin_unpacker *unpacker)
{
    lin_codec wanted;
    LIN_UNPACK(unpacker, wanted.name);
    for (const lin_codec *const *codec = unpacker->codecs; codec && *codec; codec++)
        if (memcmp((*codec)->name, wanted.name, sizeof wanted.name) == 0)
            return (*codec)->unpack(unpacker);
    return NULL;
}

lin_value *lin_unpack_value(lin_unpacker *unpacker)
{
    uint32_t kind = 0;
    LIN_UNPACK(unpacker, kind);
    if (!lin_unpack_expect(unpacker, unpacker->depth < MOST_DEPTH)) return NULL;
    unpacker->depth++;
    lin_value *value = kind == LIN_MATRIX   ? unpack_matrix(unpacker)
                       : kind == LIN_SPARSE ? unpack_sparse(unpacker)
                       : kind == LIN_TUPLE  ? unpack_tuple(unpacker)
                       : kind == LIN_OPAQUE ? unpack_opaque(unpacker)
                                            : NULL;
    unpacker->depth--;
    if (lin_unpack_expect(unpacker, value != NULL)) return value;
    lin_value_release(value);
    return NULL;
}
