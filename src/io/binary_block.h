/* binary_block.h: one block of a matrix in SystemDS's binary format. Indices count from 0, and
 * ascend.
 *
 *   block        = rows:i32 cols:i32 layout:u8, and then by layout:
 *   ultra-sparse = count:i32 (row:i32 col:i32 value:f64)...      no `col` if there is one column
 *   sparse       = count:i32 (count:i32 (col:i32 value:f64)...)...  i64 first, past 2^31 cells
 *   dense        = value:f64...
 *   deduplicated = runs-per-row:i32 run-length:i32 which-run:i32... value:f64...
 */
#ifndef LIN_IO_BINARY_BLOCK_H
#define LIN_IO_BINARY_BLOCK_H

#include "data/builder.h"
#include "io/lines.h"

typedef enum lin_binary_layout {
    LIN_BINARY_EMPTY,
    LIN_BINARY_ULTRA_SPARSE,
    LIN_BINARY_SPARSE,
    LIN_BINARY_DENSE,
    LIN_BINARY_DEDUPLICATED
} lin_binary_layout;

typedef struct lin_binary_block {
    lin_binary_layout layout;
    int32_t rows, cols;
    int32_t run_length; /* if it is deduplicated */
    int64_t stored;     /* how many values it lists, or stands for if it is deduplicated */
    int64_t next_row;   /* a sparse block drops the rows before it from `cells` */
    lin_span cells;     /* what follows the counts */
} lin_binary_block;

/* The functions that decode return what is wrong with the block, or NULL. */

/* Checks all but the indices. */
const char *lin_binary_block_open(lin_span record, lin_binary_block *out);

static inline bool lin_binary_lists_cells(const lin_binary_block *block)
{
    return block->layout < LIN_BINARY_DENSE;
}

/* Rows [first, end) of a block whose first cell is at (top, left) in its matrix. */
typedef struct lin_binary_rows {
    int64_t first, end, top, left;
} lin_binary_rows;

/* Puts the rows, and counts their non-zeros. A block that lists its cells must be asked for its
 * rows in order, by one thread at a time. Any other stores zeros too, if the sink is dense. */
const char *lin_binary_block_decode(lin_binary_block *block, lin_binary_rows rows,
                                    const lin_sink *to, int64_t *nonzeros);

/* The layout that SystemDS would take. `stored` is the count of non-zeros. */
lin_binary_block lin_binary_block_plan(int64_t rows, int64_t cols, int64_t nonzeros);
size_t lin_binary_block_bytes(const lin_binary_block *plan);
void lin_binary_block_encode(const lin_binary_block *plan, lin_tile cells, char *to);
/* The same from its non-zeros, in order. */
void lin_binary_block_encode_entries(const lin_binary_block *plan, const lin_entry *entries,
                                     char *to);

#endif
