/* take_rows.h: the host's kernel for a lin_take_job. */
#ifndef LIN_CPU_TAKE_ROWS_H
#define LIN_CPU_TAKE_ROWS_H

#include "graph/backend.h"

lin_kernel_fn lin_cpu_take_rows;

#endif
