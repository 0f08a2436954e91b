/* kernel_folder.h: compiled GPU kernels, kept between runs in the user's own cache folder.
 *
 * Threads: any, and any number of processes.
 * Failure: a kernel that cannot be read or written is compiled again. */
#ifndef LIN_CACHE_KERNEL_FOLDER_H
#define LIN_CACHE_KERNEL_FOLDER_H

#include "base/hash.h"
#include "base/text.h"

enum { LIN_KERNEL_FOLDER_BYTES = 256 << 20 };

/* Fills `code`, which arrives empty and stays so on a miss. */
bool lin_kernel_folder_find(lin_key key, lin_text *code);
/* The kernels used longest ago go, so that all stay within `limit` bytes. */
void lin_kernel_folder_keep(lin_key key, const lin_text *code, size_t limit);

#endif
