/* arguments.h: what the host passes to a generated kernel. NVRTC compiles this too. */
#ifndef LIN_CUDA_FUSED_ARGUMENTS_H
#define LIN_CUDA_FUSED_ARGUMENTS_H

#include <stdint.h>

enum { LIN_KERNEL_INPUTS = 16, LIN_KERNEL_NUMBERS = 16, LIN_KERNEL_RESULTS = 8 };

typedef struct lin_kernel_input {
    const double *data;
    int64_t stride;
} lin_kernel_input;

typedef struct lin_kernel_arguments {
    int64_t rows;
    lin_kernel_input inputs[LIN_KERNEL_INPUTS];
    double numbers[LIN_KERNEL_NUMBERS];
    /* A stored result is [row][column]. A folded one is [cell][part], with a part for each block
     * that works on the cell. */
    double *results[LIN_KERNEL_RESULTS];
} lin_kernel_arguments;

#endif
