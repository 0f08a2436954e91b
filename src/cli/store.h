/* store.h: the parsed rows of a file. They collect in the heap, and if they outgrow it, move to a
 * spool in the memory manager, from which they are served in batches. */
#ifndef LIN_CLI_STORE_H
#define LIN_CLI_STORE_H

#include "base/text.h"
#include "cli/command.h"
#include "data/strip.h"
#include "trees/boost.h"

/* The arrays. Each role that is a target is one too: of floats, or for groups, of int64 ids. */
enum {
    CLI_CELLS = CLI_DROP, /* float64 in the heap, and float32, which trees compare, in the spool */
    CLI_INDICES,
    CLI_ROW_STARTS,
    CLI_ARRAYS
};

typedef struct cli_array {
    char *items; /* those that follow the spooled ones */
    size_t count, capacity;
    lin_strip *spooled;
} cli_array;

/* The final code for each of a column's provisional ones. */
typedef struct cli_recoding {
    int array;
    int64_t column;
    uint32_t *codes;
    size_t count;
} cli_recoding;

/* Start from zeros. */
typedef struct cli_store {
    cli_array arrays[CLI_ARRAYS];
    bool spooled;
    LIN_VECTOR(cli_recoding) recodings; /* owns their codes */

    int64_t skipped_rows; /* the first ones, which have gone to another rank and are not served */
    lin_table shape;
    int64_t next_row;
    lin_batches batches;
    LIN_VECTOR(int64_t) group_starts;
} cli_store;

/* Adds room for `count` items, and stores its address in the pointer that `address` points to. */
LIN_CHECKED lin_status cli_store_extend(cli_store *store, int array, size_t count, void *address,
                                        lin_error *err);
LIN_CHECKED lin_status cli_store_append(cli_store *store, int array, const void *items,
                                        size_t count, lin_error *err);
/* The same, but may take over the array from malloc that `address` points to, and leave NULL. */
LIN_CHECKED lin_status cli_store_move(cli_store *store, int array, void *address, size_t count,
                                      lin_error *err);
int64_t cli_store_count(const cli_store *store, int array);
/* In the heap. */
size_t cli_store_item_bytes(int array);
/* Copies out items as they are stored, but with their final codes. For a table of `rows` that is
 * whole and not yet served. */
LIN_CHECKED lin_status cli_store_copy_out(const cli_store *store, int array, int64_t rows,
                                          int64_t first, int64_t count, void *out, lin_error *err);
/* store_transfer.c. The first is for a table as above; the second adds what it gave. */
LIN_CHECKED lin_status cli_store_pack(const cli_store *store, int64_t rows, int64_t first_rows,
                                      lin_text *out, lin_error *err);
LIN_CHECKED lin_status cli_store_unpack(cli_store *store, const char *packed, int64_t rows,
                                        lin_error *err);
/* Forgets the rows in the heap. */
void cli_store_clear(cli_store *store);
size_t cli_store_heap_bytes(const cli_store *store);
/* Moves the rows in the heap to the spool. All later ones must follow them. */
LIN_CHECKED lin_status cli_store_spool(cli_store *store, lin_memory *memory, lin_error *err);

/* The rows in the heap, in a table with the size, the columns and the missing value of `shape`. */
lin_batch cli_store_view(const cli_store *store, lin_table shape);
/* Ends the storing. The set, whose table has its shape, gets the rows or their batches. */
LIN_CHECKED lin_status cli_store_serve(cli_store *store, lin_data_set *set, lin_error *err);
/* The same, but never batches. If the store is spooled, the table lacks its cells and indices. */
LIN_CHECKED lin_status cli_store_serve_table(cli_store *store, lin_data_set *set, lin_error *err);
/* Those, as a lin_cell_source reads them. */
LIN_CHECKED lin_status cli_store_read_cells(void *store, int64_t first, int64_t count, void *cells,
                                            int32_t *indices, lin_error *err);
void cli_store_free(cli_store *store);

#endif
