/* builder.h: a matrix from its non-zeros, stored as its density asks.
 *
 * A recipe puts the cells of any range of rows into a sink. The builder runs it on bands of rows in
 * parallel: once to count, and once to fill a result of the exact size, which is sparse if
 * lin_is_worth_sparse says so and the budget holds it, and otherwise dense. */
#ifndef LIN_DATA_BUILDER_H
#define LIN_DATA_BUILDER_H

#include "data/blocking.h"
#include "data/sparse.h"

typedef struct lin_builder {
    lin_memory *memory;
    lin_threads *threads;
    lin_position origin;
    lin_blocking blocking; /* of a dense result */
} lin_builder;

/* ---- Recipes ------------------------------------------------------------------------------- */

typedef struct lin_sink {
    int64_t *next; /* for each row, its count so far or its next place; NULL if dense */
    int32_t *indices;
    double *values; /* NULL while counting. If dense, zeroed rows from `first_row` */
    int64_t first_row, stride;
} lin_sink;

static inline bool lin_sink_counts(const lin_sink *to)
{
    return !to->values;
}

/* Rows may take turns, but within one the columns must ascend. A zero is passed over. */
static inline void lin_put(const lin_sink *to, int64_t row, int64_t col, double value)
{
    if (value == 0) return;
    if (!to->next) {
        to->values[(row - to->first_row) * to->stride + col] = value;
        return;
    }
    int64_t place = to->next[row]++;
    if (!to->indices || !to->values) return;
    to->indices[place] = (int32_t)col;
    to->values[place] = value;
}

typedef struct lin_band {
    int64_t first, end; /* rows */
    int worker;         /* as in lin_task_fn */
} lin_band;

typedef enum lin_storage { LIN_BY_DENSITY, LIN_AS_DENSE, LIN_AS_SPARSE } lin_storage;

typedef struct lin_recipe {
    int64_t rows, cols;
    /* It must put the same cells each time. */
    void (*put_band)(const void *job, lin_band band, const lin_sink *to);
    const void *job;
    double work;       /* cells visited in all, by which bands are cut... */
    int64_t band_rows; /* ...unless this is given */
    lin_storage storage;
} lin_recipe;

LIN_CHECKED lin_status lin_build(const lin_builder *builder, lin_recipe recipe, lin_value **out,
                                 lin_error *err);

/* ---- Common ones --------------------------------------------------------------------------- */

typedef struct lin_entry {
    int32_t row, col; /* from 0 */
    double value;
} lin_entry;

typedef struct lin_entry_list {
    int64_t rows, cols;
    const lin_entry *entries; /* in any order, and all within the matrix */
    size_t count;
    bool adds; /* entries for one cell are summed in their order; otherwise the last wins */
} lin_entry_list;

LIN_CHECKED lin_status lin_build_from_entries(const lin_builder *builder, lin_entry_list list,
                                              lin_value **out, lin_error *err);

LIN_CHECKED lin_status lin_sparse_to_dense(const lin_builder *builder, const lin_value *matrix,
                                           lin_value **out, lin_error *err);
/* Replaces a matrix from lin_matrix_new_in_blocks by a sparse one, if its blocks know their
 * non-zeros and those are few. On failure it stays as it was. */
LIN_CHECKED lin_status lin_compress_if_sparse(const lin_builder *builder, lin_value **matrix,
                                              lin_error *err);

/* ---- Work space ---------------------------------------------------------------------------- */

/* Zeroed, on the host and within its budget. Release accepts `{0}`. */
typedef struct lin_room {
    void *data;
    lin_buffer *buffer;
} lin_room;

LIN_CHECKED lin_status lin_room_take(const lin_builder *builder, size_t bytes, lin_room *out,
                                     lin_error *err);
void lin_room_release(lin_room *room);

#endif
