/* dataset.h: rows for boosted trees. Programs include lineal.h. */
#ifndef LINEAL_DATASET_H
#define LINEAL_DATASET_H

#include "lineal/status.h"

LIN_BEGIN_C

/* It borrows cells, labels, weights and margins, which must not change while a call reads them.
 * It copies names, categories and groups. */
typedef struct lin_dataset lin_dataset;

typedef enum lin_element { LIN_ELEMENT_FLOAT32 = 0, LIN_ELEMENT_FLOAT64 = 1 } lin_element;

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
LIN_API void lin_dataset_free(lin_dataset *dataset);

/* One more value that is read as missing. 0 gives XGBoost's reading of absent entries. */
LIN_API void lin_dataset_set_missing(lin_dataset *dataset, float missing);
/* Columns count from 0. Where a data set and a booster both have names, they are matched by name.
 */
LIN_API LIN_CHECKED lin_status lin_dataset_set_name(lin_dataset *dataset, int64_t column,
                                                    const char *name, lin_error *err);
/* Makes the column categorical. Its cells index `names` or, if that is NULL, are the categories
 * themselves: whole numbers below 2^24. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_categories(lin_dataset *dataset, int64_t column,
                                                          const char *const *names, size_t count,
                                                          lin_error *err);

/* These four are on the host, row by row. NULL takes them away again. */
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

LIN_END_C

#endif
