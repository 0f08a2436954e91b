/* table.h: features and targets for trees. Both structs only borrow what they point to. */
#ifndef LIN_DATA_TABLE_H
#define LIN_DATA_TABLE_H

#include "base/hash.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LIN_CATEGORY_NUMBERS = 1 << 24 };

/* A categorical cell holds a code: an index into `categories` or, where that is NULL, the category
 * itself, a whole number from 0 to 2^24 - 1. Codes mean nothing across tables; names do. */
typedef struct lin_column {
    char *name; /* UTF-8, or NULL */
    bool categorical;
    char **categories;
    size_t category_count;
} lin_column;

typedef enum lin_cell_type { LIN_FLOAT32, LIN_FLOAT64 } lin_cell_type;

static inline size_t lin_cell_bytes(lin_cell_type type)
{
    return type == LIN_FLOAT32 ? sizeof(float) : sizeof(double);
}

typedef struct lin_table {
    int64_t rows, cols;
    lin_cell_type type;
    const void *cells; /* dense: cell (i, j) is cells[i * stride + j]; sparse: the stored values */
    int64_t stride;
    const int64_t *row_starts; /* NULL if dense; else rows + 1 offsets (CSR) */
    const int32_t *indices;    /* ascending within a row; an absent entry is 0 */
    float missing;             /* a value that is read as NaN; NaN for none */
    bool absent_missing;       /* an absent entry is NaN instead, though a stored 0 is not */
    bool on_device;            /* `cells` of a dense table is the GPU's memory */
    const lin_column *columns; /* `cols` of them, or NULL for nameless numbers */
    /* Or NULL. The hash that lin_table_key gave for all the above, which spares hashing again. */
    const lin_key *key;
} lin_table;

/* On the host. */
typedef struct lin_targets {
    int64_t rows;
    int columns;               /* of labels */
    const float *labels;       /* [row][column] */
    const float *weights;      /* one for each row, or NULL */
    const float *base_margins; /* [row][output], or NULL; they replace the base score */
    int margin_columns;
    const int64_t *group_starts; /* group_count + 1 rows at which queries start, or NULL */
    int64_t group_count;
} lin_targets;

#endif
