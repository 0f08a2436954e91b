/* user_folder.h: where things that last between runs are kept unasked. */
#ifndef LIN_BASE_USER_FOLDER_H
#define LIN_BASE_USER_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* Of compiled GPU kernels. It may not exist yet. False if the user has no home. */
bool lin_kernel_folder(char path[PATH_MAX]);

#endif
