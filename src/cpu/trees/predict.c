#include "cpu/trees/tables.h"

const lin_kernel lin_cpu_predict_kernels[] = {{0}};
