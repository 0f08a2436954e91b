/* cpu.h: the host's back end. Opening it is instant; OpenBLAS is loaded at first use.
 *
 * Threads: kernels may be called from several threads at once. */
#ifndef LIN_CPU_CPU_H
#define LIN_CPU_CPU_H

#include "graph/backend.h"

LIN_CHECKED lin_status lin_cpu_open(lin_backend *out, lin_error *err);

#endif
