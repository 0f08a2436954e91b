/* machine.h: what this process may use, after CPU affinity and cgroup limits. */
#ifndef LIN_BASE_MACHINE_H
#define LIN_BASE_MACHINE_H

#include <stddef.h>

int lin_machine_cores(void);
/* Bytes that could be taken now without swapping. */
size_t lin_machine_free_memory(void);
/* Bytes of memory and swap, beyond which no request can be met. */
size_t lin_machine_total_memory(void);

#endif
