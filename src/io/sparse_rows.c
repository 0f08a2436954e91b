/* sparse_rows.c: a sparse matrix, for the formats that spell out every cell. */
#include "io/files.h"

#include <stdlib.h>
#include <string.h>

enum { BAND_CELLS = 1 << 18 };

static lin_status walk_bands(void *matrix, lin_rows_fn *visit, void *job, lin_error *err)
{
    const lin_csr *csr = matrix;
    int64_t band_rows = BAND_CELLS / csr->cols + 1;
    double *cells = calloc((size_t)(band_rows * csr->cols), sizeof *cells);
    lin_status status = cells ? LIN_OK : lin_fail_memory(err);
    for (int64_t first = 0; first < csr->rows && status == LIN_OK; first += band_rows) {
        lin_tile band = {cells, LIN_MIN(band_rows, csr->rows - first), csr->cols, csr->cols, 0};
        for (int64_t i = 0; i < band.rows; i++)
            for (int64_t k = csr->starts[first + i]; k < csr->starts[first + i + 1]; k++)
                cells[i * csr->cols + csr->indices[k]] = csr->values[k];
        status = visit(job, first, band, err);
        memset(cells, 0, (size_t)(band.rows * band.cols) * sizeof *cells);
    }
    free(cells);
    return status;
}

lin_rows lin_rows_of_csr(lin_csr *csr)
{
    return (lin_rows){csr->rows, csr->cols, walk_bands, csr, .sparse = csr};
}
