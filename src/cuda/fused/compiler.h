/* compiler.h: from CUDA text to machine code, which is kept on disk.
 *
 * NVRTC is not even loaded for a kernel that an earlier run has compiled. */
#ifndef LIN_CUDA_FUSED_COMPILER_H
#define LIN_CUDA_FUSED_COMPILER_H

#include "base/text.h"
#include "cuda/libraries.h"

/* Both fill `code`, which arrives empty. `architecture` is 90 for compute capability 9.0. */
bool lin_find_compiled(const char *source, int architecture, lin_text *code);
/* LIN_ERR_UNSUPPORTED if NVRTC is missing, or does not know the card. */
LIN_CHECKED lin_status lin_compile(lin_nvrtc *nvrtc, const char *source, int architecture,
                                   lin_text *code, lin_error *err);

#endif
