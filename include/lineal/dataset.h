/* dataset.h: rows for boosted trees. Programs include lineal.h. */
#ifndef LINEAL_DATASET_H
#define LINEAL_DATASET_H

#include "lineal/context.h"

LIN_BEGIN_C

/* It borrows cells, labels, weights, margins and query ids, which must not change while a call
 * reads them. It copies names, categories and groups. */
typedef struct lin_dataset lin_dataset;

/* In the machine's byte order. A function that takes no context takes only the first two. */
typedef enum lin_element {
    LIN_ELEMENT_FLOAT32 = 0,
    LIN_ELEMENT_FLOAT64 = 1,
    LIN_ELEMENT_FLOAT16 = 2,
    LIN_ELEMENT_BFLOAT16 = 3,
    LIN_ELEMENT_BOOL = 4, /* a byte; all but 0 are 1 */
    LIN_ELEMENT_INT8 = 5,
    LIN_ELEMENT_INT16 = 6,
    LIN_ELEMENT_INT32 = 7,
    LIN_ELEMENT_INT64 = 8,
    LIN_ELEMENT_UINT8 = 9,
    LIN_ELEMENT_UINT16 = 10,
    LIN_ELEMENT_UINT32 = 11,
    LIN_ELEMENT_UINT64 = 12
} lin_element;

/* GPU memory is that of the context's device. Work that writes it must have finished. */
typedef enum lin_location { LIN_IN_HOST_MEMORY = 0, LIN_IN_GPU_MEMORY = 1 } lin_location;

/* Cell (i, j), from 0, is cells[i * row_stride + j]. NaN is a missing value. */
LIN_API LIN_CHECKED lin_status lin_dataset_from_dense(const void *cells, lin_element element,
                                                      lin_location location, int64_t rows,
                                                      int64_t cols, int64_t row_stride,
                                                      lin_dataset **out, lin_error *err);
/* On the host, with rows + 1 starts and indices that ascend in each row. An absent entry is 0. */
LIN_API LIN_CHECKED lin_status lin_dataset_from_csr(const void *values, lin_element element,
                                                    const int64_t *row_starts,
                                                    const int32_t *indices, int64_t rows,
                                                    int64_t cols, lin_dataset **out,
                                                    lin_error *err);

/* The next three convert the cells at once, in parallel, into memory of the context. Free their
 * data sets before it. */

/* Cell (i, j) is i * row_bytes + j * col_bytes past `cells`; either may be negative or 0. Rows of
 * adjacent float32 or float64 cells are borrowed instead. Cells on the GPU stay there. */
LIN_API LIN_CHECKED lin_status lin_dataset_from_strided(lin_context *context, const void *cells,
                                                        lin_element element, lin_location location,
                                                        int64_t rows, int64_t cols,
                                                        int64_t row_bytes, int64_t col_bytes,
                                                        lin_dataset **out, lin_error *err);

typedef struct lin_column_cells {
    const void *cells; /* on the host */
    lin_element element;
    int64_t row_bytes;      /* from each cell to the next */
    const uint8_t *missing; /* a byte for each row, not 0 where its cell is missing; or NULL */
} lin_column_cells;

LIN_API LIN_CHECKED lin_status lin_dataset_from_columns(lin_context *context,
                                                        const lin_column_cells *columns,
                                                        int64_t rows, int64_t cols,
                                                        lin_dataset **out, lin_error *err);

/* Reads all the record batches of an Arrow C stream, and releases it, on failure too. Fields give
 * the names. Strings and dictionaries are categorical, and a null is a missing value. */
struct ArrowArrayStream;
LIN_API LIN_CHECKED lin_status lin_dataset_from_arrow(lin_context *context,
                                                      struct ArrowArrayStream *stream,
                                                      lin_dataset **out, lin_error *err);

/* Sets *batch to batch number `index`, or to NULL after the last, and returns 0 unless it fails.
 * Each pass counts up from 0, and may be left unfinished. A batch must last until the next call. */
typedef int lin_batch_fn(void *user, int64_t index, const lin_dataset **batch);

typedef enum lin_passes {
    LIN_PASSES_SEVERAL = 0, /* a fit makes about four, and fails if they differ */
    LIN_PASSES_ONE = 1      /* a fit keeps a copy, which goes to disk if memory is short */
} lin_passes;

/* Rows for training or validation that are never held whole. Each batch has its own targets and
 * categories, and may be empty. The first that has rows is read now, for its columns. `fetch` is
 * called on the thread that fits. */
LIN_API LIN_CHECKED lin_status lin_dataset_from_batches(lin_batch_fn *fetch, void *user,
                                                        lin_passes passes, lin_dataset **out,
                                                        lin_error *err);

LIN_API void lin_dataset_free(lin_dataset *dataset);

/* -1 for batches. */
LIN_API int64_t lin_dataset_rows(const lin_dataset *dataset);
LIN_API int64_t lin_dataset_cols(const lin_dataset *dataset);
/* NULL, and 0, for a column that has no name or does not exist. */
LIN_API const char *lin_dataset_name(const lin_dataset *dataset, int64_t column);
LIN_API int lin_dataset_is_categorical(const lin_dataset *dataset, int64_t column);

/* One more value that is read as missing. 0 covers absent entries too. */
LIN_API void lin_dataset_set_missing(lin_dataset *dataset, float missing);
/* XGBoost's reading of sparse rows: an absent entry is missing, and a stored 0 is a value. */
LIN_API void lin_dataset_set_absent_missing(lin_dataset *dataset, int absent_missing);
/* Columns count from 0. Where a data set and a booster both have names, they are matched by name.
 */
LIN_API LIN_CHECKED lin_status lin_dataset_set_name(lin_dataset *dataset, int64_t column,
                                                    const char *name, lin_error *err);
/* Makes the column categorical. Its cells index `names` or, if that is NULL, are the categories
 * themselves: whole numbers below 2^24. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_categories(lin_dataset *dataset, int64_t column,
                                                          const char *const *names, size_t count,
                                                          lin_error *err);

/* These five are on the host, row by row. NULL takes them away again. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_labels(lin_dataset *dataset, const float *labels,
                                                      int64_t rows, int targets, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_dataset_set_weights(lin_dataset *dataset, const float *weights,
                                                       int64_t rows, lin_error *err);
/* They replace the base score, in training and in prediction. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_base_margins(lin_dataset *dataset,
                                                            const float *margins, int64_t rows,
                                                            int outputs, lin_error *err);
/* For ranking: the number of consecutive rows in each query. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_groups(lin_dataset *dataset, const int64_t *sizes,
                                                      int64_t count, lin_error *err);
/* In place of groups: an id for each row, equal within a query, which may span batches. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_queries(lin_dataset *dataset, const int64_t *ids,
                                                       int64_t rows, lin_error *err);

LIN_END_C

#endif
