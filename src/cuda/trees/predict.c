#include "cuda/trees/tables.h"

const lin_kernel lin_gpu_predict_kernels[] = {{0}};
