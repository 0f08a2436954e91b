#include "base/user_folder.h"

#include <stdio.h>
#include <stdlib.h>

bool lin_kernel_folder(char path[PATH_MAX])
{
    const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    int length = -1;
    if (cache && *cache == '/')
        length = snprintf(path, PATH_MAX, "%s/lineal/kernels", cache);
    else if (home && *home == '/')
        length = snprintf(path, PATH_MAX, "%s/.cache/lineal/kernels", home);
    return length > 0 && length < PATH_MAX;
}
