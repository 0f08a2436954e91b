/* sparse.h: the launchers that go before and after cuSPARSE. */
#ifndef LIN_CUDA_SPARSE_H
#define LIN_CUDA_SPARSE_H

#include "graph/sparse_product.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* cuSPARSE wants row starts as wide as the column indices. */
cudaError_t lin_launch_narrow_starts(cudaStream_t stream, const lin_csr *x, int32_t *starts);
/* Mends the result's columns whose dense column is not finite. `specials` is work space, with a
 * place for each column. */
cudaError_t lin_launch_mend_product(cudaStream_t stream, const lin_sparse_product *job,
                                    unsigned *specials);

#ifdef __cplusplus
}
#endif

#endif
