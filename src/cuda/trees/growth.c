#include "cuda/trees/tables.h"

const lin_kernel lin_gpu_growth_kernels[] = {{0}};
