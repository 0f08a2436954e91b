#include "cpu/trees/tables.h"

const lin_kernel lin_cpu_binning_kernels[] = {{0}};
