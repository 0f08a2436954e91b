/* csr.h: the borrowed arrays of a sparse matrix, on the host or on a device. */
#ifndef LIN_DATA_CSR_H
#define LIN_DATA_CSR_H

#include "base/portable.h"

#include <stdint.h>

/* Row i has values[k] in column indices[k], for k from starts[i] up to starts[i + 1]. */
typedef struct lin_csr {
    int64_t rows, cols, nonzeros;
    int64_t *starts;
    double *values;
    int32_t *indices;
} lin_csr;

/* The place of the row's first non-zero in `col` or beyond, or else the row's end. */
LIN_PORTABLE int64_t lin_csr_find(const lin_csr *csr, int64_t row, int64_t col)
{
    int64_t low = csr->starts[row], high = csr->starts[row + 1];
    if (col <= 0) return low;
    if (col >= csr->cols) return high;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (csr->indices[middle] < col)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
