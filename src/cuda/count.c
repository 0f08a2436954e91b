/* count.c: how many GPUs there are, for the ranks of a machine to divide. */
#include "lineal/status.h"

#include <cuda_runtime_api.h>

LIN_API int lin_count_gpus(void);

int lin_count_gpus(void)
{
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}
