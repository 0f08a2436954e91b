#include "cuda/trees/tables.h"

const lin_kernel lin_gpu_binning_kernels[] = {{0}};
