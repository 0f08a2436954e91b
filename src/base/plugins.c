#include "base/plugins.h"

#include "base/status.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef LIN_BIN_TO_LIB
#define LIN_BIN_TO_LIB "../lib"
#endif

static bool find_own_folder(char folder[PATH_MAX])
{
    static const char landmark = 0;
    Dl_info info;
    struct link_map *self = NULL;
    if (!dladdr1(&landmark, &info, (void **)&self, RTLD_DL_LINKMAP)) return false;
    if (!realpath(self->l_name[0] ? self->l_name : "/proc/self/exe", folder)) return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

static bool join(const char *folder, const char *place, const char *file, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/%s%s", folder, place, file) < PATH_MAX;
}

const char *lin_plugin_path(const char *variable, const char *file, char room[PATH_MAX])
{
    /* From a build or a wheel, from an installed library, and from an installed program. */
    static const char *const places[] = {"", "lineal/", LIN_BIN_TO_LIB "/lineal/"};
    const char *named = secure_getenv(variable);
    if (named && *named) return named;

    char folder[PATH_MAX];
    if (!find_own_folder(folder)) return file;
    for (size_t i = 0; i < LIN_COUNT(places); i++)
        if (join(folder, places[i], file, room) && access(room, F_OK) == 0) return room;
    /* The loader then words the failure. */
    return join(folder, places[0], file, room) ? room : file;
}
