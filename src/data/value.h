/* value.h: the immutable results of operators.
 *
 * A dense matrix is a list of blocks, each a window on a buffer. A computed matrix has one,
 * unless blocking.h cuts it; a slice or a bind lists its pieces and copies nothing. Where a block
 * resides is its buffer's business.
 *
 * Ownership: values are counted, and a block holds a reference to its buffer.
 * Threads: any. Only a sole owner changes a value. */
#ifndef LIN_DATA_VALUE_H
#define LIN_DATA_VALUE_H

#include "base/hash.h"
#include "data/tile.h"
#include "memory/memory.h"

#include <stdatomic.h>

enum { LIN_UNKNOWN = -1 };

/* The most rows, or columns, that a matrix may have. */
#define LIN_MAX_EXTENT INT32_MAX

typedef enum lin_block_format {
    LIN_DENSE_F64,
    LIN_ON_RANK /* the same, but its buffer is a stand-in: see engine/rank_team.h */
} lin_block_format;

typedef struct lin_block {
    lin_block_format format;
    int shard;                    /* the device, of several, that works on its rows */
    int64_t row, col, rows, cols; /* its place in the matrix, from 0; never empty */
    int64_t nonzeros;             /* or LIN_UNKNOWN */
    lin_buffer *buffer;
    int64_t offset, stride; /* in cells */
} lin_block;

typedef enum lin_value_kind {
    LIN_MATRIX, /* a dense one */
    LIN_TUPLE,  /* the results of an operator that has several */
    LIN_OPAQUE, /* an object that only its own operators understand */
    LIN_SPARSE  /* a matrix without blocks: see sparse.h */
} lin_value_kind;

typedef struct lin_codec lin_codec;
typedef struct lin_value lin_value;
struct lin_value {
    atomic_size_t owners;
    lin_value_kind kind;
    int64_t rows, cols;
    size_t count; /* of blocks, or of a tuple's items */
    union {
        lin_block *blocks;
        lin_value **items;
        struct {
            lin_buffer *buffer;
            int64_t nonzeros;
        } sparse;
        struct {
            void *object;
            size_t bytes;
            void (*destroy)(void *object);
            /* The object's large parts, which it owns. Its maker lists them, for the budgets. */
            lin_buffer *const *buffers;
            size_t buffer_count;
            const lin_codec *codec; /* NULL if it cannot be saved for later runs */
        } opaque;
    };
};

/* Refuses a negative size, and one past the limits. */
LIN_CHECKED lin_status lin_matrix_check_size(int64_t rows, int64_t cols, lin_error *err);
/* A matrix of one contiguous block (none if it is empty), to be filled through lin_value_pin. */
LIN_CHECKED lin_status lin_matrix_new(lin_memory *memory, int64_t rows, int64_t cols,
                                      lin_position origin, lin_value **out, lin_error *err);
/* A matrix that its maker fills with at most `blocks` blocks, by the next two functions. */
LIN_CHECKED lin_status lin_matrix_with_room(int64_t rows, int64_t cols, size_t blocks,
                                            lin_value **out, lin_error *err);
void lin_matrix_add_block(lin_value *matrix, lin_block block);
/* Adds a block that spans all columns, in a new buffer. */
LIN_CHECKED lin_status lin_matrix_add_rows(lin_value *matrix, lin_memory *memory, int64_t row,
                                           int64_t rows, int shard, lin_position origin,
                                           lin_error *err);
/* A view of one block alone. */
LIN_CHECKED lin_status lin_matrix_of_block(lin_block block, lin_value **out, lin_error *err);
/* A view of rows [row, row + rows) and columns [col, col + cols), which must exist. */
LIN_CHECKED lin_status lin_matrix_slice(const lin_value *matrix, int64_t row, int64_t col,
                                        int64_t rows, int64_t cols, lin_value **out,
                                        lin_error *err);
/* A view of `second` below `first`, or beside it. */
LIN_CHECKED lin_status lin_matrix_bind(const lin_value *first, const lin_value *second, bool below,
                                       lin_value **out, lin_error *err);
/* Retains the items. */
LIN_CHECKED lin_status lin_tuple_new(lin_value *const *items, size_t count, lin_value **out,
                                     lin_error *err);
/* Takes the object over, and destroys it on failure too. */
LIN_CHECKED lin_status lin_opaque_new(void *object, size_t bytes, void (*destroy)(void *object),
                                      lin_value **out, lin_error *err);

lin_value *lin_value_retain(lin_value *value);
void lin_value_release(lin_value *value);

/* What the block has of a window, placed within that window. False if it has nothing. */
bool lin_block_within(const lin_block *block, int64_t row, int64_t col, int64_t rows, int64_t cols,
                      lin_block *part);
/* From its first cell to its last, with the gaps between its rows. */
static inline size_t lin_block_reach(const lin_block *block)
{
    return (size_t)((block->rows - 1) * block->stride + block->cols) * sizeof(double);
}

/* The caller unpins the block's buffer. */
LIN_CHECKED lin_status lin_block_pin(const lin_block *block, lin_side side, lin_access access,
                                     lin_tile *tile, lin_error *err);
/* For a matrix of at most one block. It refuses any other kind of value. */
LIN_CHECKED lin_status lin_value_pin(const lin_value *matrix, lin_side side, lin_access access,
                                     lin_tile *tile, lin_error *err);
void lin_value_unpin(const lin_value *matrix, lin_side side);

/* Moves its unpinned buffers off `side`, as far as the tier below takes them. */
void lin_value_evict(const lin_value *value, lin_side side);

/* The size of the cells shown, and of the buffers kept alive for them. */
size_t lin_value_bytes(const lin_value *value);
size_t lin_value_bytes_held(const lin_value *value);
/* The part of lin_value_bytes_held that the memory manager can move. */
size_t lin_value_bytes_in_buffers(const lin_value *value);
/* The sum of its blocks' reaches. */
size_t lin_matrix_reach(const lin_value *matrix);
/* The part of lin_value_bytes that resides on `side`. */
size_t lin_value_bytes_on(const lin_value *value, lin_side side);
/* What `side` would gain if the value were freed. */
size_t lin_value_bytes_owned(const lin_value *value, lin_side side);
/* LIN_UNKNOWN unless every block knows its own. */
int64_t lin_matrix_nonzeros(const lin_value *matrix);

#endif
