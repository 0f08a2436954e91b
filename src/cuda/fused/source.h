/* source.h: the CUDA text of a fused program. */
#ifndef LIN_CUDA_FUSED_SOURCE_H
#define LIN_CUDA_FUSED_SOURCE_H

#include "base/text.h"
#include "graph/fused_layout.h"

/* Appends a kernel named "fused", which takes a lin_kernel_arguments. */
void lin_fused_source(const lin_fused_program *program, const lin_fused_layout *layout,
                      bool single_precision, lin_text *out);

#endif
