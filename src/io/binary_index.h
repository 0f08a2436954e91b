/* binary_index.h: where each block of a matrix in SystemDS's binary format lies, in its file and in
 * the matrix. A record's key is the block's row and column among the blocks, from 1. */
#ifndef LIN_IO_BINARY_INDEX_H
#define LIN_IO_BINARY_INDEX_H

#include "io/binary_block.h"
#include "io/readers.h"
#include "io/sequence_file.h"

typedef struct lin_placed_block {
    lin_binary_block block;
    int64_t row, col; /* of its first cell, from 0 */
    lin_keyed_record record;
} lin_placed_block;

typedef struct lin_binary_index {
    LIN_VECTOR(lin_placed_block) blocks; /* by row, then by column; within the matrix, and apart */
    int64_t rows, cols;
    int64_t block_size;
} lin_binary_index;

/* The caller frees the blocks' `items`, whether or not this succeeds. */
LIN_CHECKED lin_status lin_index_binary(const lin_reading *reading, lin_binary_index *out,
                                        lin_error *err);
/* The sum of the blocks' `stored`: a bound on the non-zeros. */
int64_t lin_binary_index_stored(const lin_binary_index *index);
/* Whether no block is left out. */
bool lin_binary_index_is_full(const lin_binary_index *index);
/* Empty blocks may be left out, so only the count of non-zeros shows that no other is missing. */
LIN_CHECKED lin_status lin_check_none_missing(const lin_reading *reading,
                                              const lin_binary_index *index, int64_t nonzeros,
                                              lin_error *err);

#endif
