/* programs.h: the fused programs that a GPU has loaded, and the kernel "fused" that runs them. */
#ifndef LIN_CUDA_FUSED_PROGRAMS_H
#define LIN_CUDA_FUSED_PROGRAMS_H

#include "base/vector.h"
#include "cuda/libraries.h"
#include "graph/backend.h"

typedef struct lin_loaded_program lin_loaded_program;

/* Start from `{0}`. */
typedef struct lin_programs {
    lin_driver driver;
    lin_nvrtc nvrtc;
    LIN_VECTOR(lin_loaded_program *) loaded;
} lin_programs;

void lin_programs_close(lin_programs *programs);

/* LIN_ERR_UNSUPPORTED, with nothing done, if this card or machine cannot run the program. */
lin_kernel_fn lin_gpu_fused;

#endif
