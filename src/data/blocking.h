/* blocking.h: how a matrix is cut into row blocks, so that it may exceed a budget or span devices.
 */
#ifndef LIN_DATA_BLOCKING_H
#define LIN_DATA_BLOCKING_H

#include "data/value.h"

typedef struct lin_blocking {
    size_t budget; /* the least of those of the sides where a matrix may go */
    int shards;
} lin_blocking;

enum { LIN_LEAST_BLOCK_BYTES = 64 << 10, LIN_MOST_BLOCK_BYTES = 256 << 20 };

/* Whether an operator could not count on having two such operands and a result at once. */
static inline bool lin_is_large(lin_blocking blocking, double bytes)
{
    return bytes > LIN_LEAST_BLOCK_BYTES && 3 * bytes > (double)blocking.budget;
}

/* The most that a block of a large matrix should take. */
double lin_block_bytes(lin_blocking blocking);
/* A power of two, so that the blocks of matrices of different widths nest. */
int64_t lin_block_rows(lin_blocking blocking, double row_bytes);

/* How many shards share the rows of a matrix of that size: one, or all. */
int lin_shards_for(lin_blocking blocking, double bytes);
/* The shard of `row`, and in *end the row at which its share ends. */
int lin_shard_of_row(int64_t row, int64_t rows, int shards, int64_t *end);

/* Refuses a matrix that memory and disk could not hold. */
LIN_CHECKED lin_status lin_matrix_check_room(lin_memory *memory, int64_t rows, int64_t cols,
                                             lin_error *err);
/* As lin_matrix_new, but in as many blocks as the blocking wants, each a buffer of its own. */
LIN_CHECKED lin_status lin_matrix_new_in_blocks(lin_memory *memory, lin_blocking blocking,
                                                int64_t rows, int64_t cols, lin_position origin,
                                                lin_value **out, lin_error *err);

#endif
