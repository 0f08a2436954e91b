/* copy.h: memcpy and memset at the speed of all cores. */
#ifndef LIN_BASE_COPY_H
#define LIN_BASE_COPY_H

#include "base/threads.h"

/* A NULL `from` stands for zeros. */
void lin_parallel_copy(lin_threads *threads, void *to, const void *from, size_t bytes);

#endif
