/* tables.h: the kernels for trees, by family. */
#ifndef LIN_CPU_TREES_TABLES_H
#define LIN_CPU_TREES_TABLES_H

#include "graph/backend.h"

extern const lin_kernel lin_cpu_binning_kernels[];
extern const lin_kernel lin_cpu_objective_kernels[];
extern const lin_kernel lin_cpu_growth_kernels[];
extern const lin_kernel lin_cpu_predict_kernels[];

#endif
