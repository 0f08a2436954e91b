#include "cuda/trees/tables.h"

const lin_kernel lin_gpu_objective_kernels[] = {{0}};
