/* types.h: plain types that cross the interface. Programs include lineal.h. */
#ifndef LINEAL_TYPES_H
#define LINEAL_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef enum lin_channel {
    LIN_CHANNEL_PRINT = 0,   /* the script's print() */
    LIN_CHANNEL_WARNING = 1, /* one warning a call */
    LIN_CHANNEL_EXPLAIN = 2  /* one operator a call: its device and the reason */
} lin_channel;

/* Receives text that ends in a newline. It is called on the thread that runs the script. */
typedef void lin_output_fn(void *user, lin_channel channel, const char *text, size_t length);

/* Cell (i, j), from 0, is data[i * row_stride + j * col_stride]. */
typedef struct lin_array {
    const double *data;
    int64_t rows, cols;
    int64_t row_stride, col_stride;
} lin_array;

/* Row i, from 0, has values[k] in column indices[k], for k from row_starts[i] up to
 * row_starts[i + 1]. Indices ascend within a row. Every other cell is 0. */
typedef struct lin_sparse_array {
    const double *values;
    const int64_t *row_starts;
    const int32_t *indices;
    int64_t rows, cols;
} lin_sparse_array;

#endif
