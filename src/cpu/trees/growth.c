#include "cpu/trees/tables.h"

const lin_kernel lin_cpu_growth_kernels[] = {{0}};
