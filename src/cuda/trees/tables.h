/* tables.h: the kernels for trees, by family. */
#ifndef LIN_CUDA_TREES_TABLES_H
#define LIN_CUDA_TREES_TABLES_H

#include "graph/backend.h"

extern const lin_kernel lin_gpu_binning_kernels[];
extern const lin_kernel lin_gpu_objective_kernels[];
extern const lin_kernel lin_gpu_growth_kernels[];
extern const lin_kernel lin_gpu_predict_kernels[];

#endif
