#include "cpu/trees/tables.h"

const lin_kernel lin_cpu_objective_kernels[] = {{0}};
