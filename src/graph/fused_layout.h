/* fused_layout.h: how a GPU's threads would share a fused program's rows, and whether they can. */
#ifndef LIN_GRAPH_FUSED_LAYOUT_H
#define LIN_GRAPH_FUSED_LAYOUT_H

#include "graph/fused.h"

/* Whether one generated kernel does the program well. A part of a program that suits, suits. */
bool lin_fused_suits_device(const lin_fused_program *program, int64_t rows);

#endif
