/* descriptor.h: whole reads and writes at a place in a file. Each returns 0 or an errno. */
#ifndef LIN_BASE_DESCRIPTOR_H
#define LIN_BASE_DESCRIPTOR_H

#include "base/threads.h"

/* In parallel, unless `threads` is NULL. A file that ends too soon is ENODATA. */
int lin_read_at(lin_threads *threads, int descriptor, int64_t offset, void *to, size_t bytes);
int lin_write_at(int descriptor, int64_t offset, const void *from, size_t bytes);

#endif
