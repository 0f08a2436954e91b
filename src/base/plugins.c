#include "base/plugins.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

const char *lin_plugin_path(const char *variable, const char *file, char room[PATH_MAX])
{
    static const char landmark = 0;
    const char *named = secure_getenv(variable);
    if (named && *named) return named;

    Dl_info info;
    struct link_map *self = NULL;
    if (!dladdr1(&landmark, &info, (void **)&self, RTLD_DL_LINKMAP)) return file;
    if (!realpath(self->l_name[0] ? self->l_name : "/proc/self/exe", room)) return file;
    char *name = strrchr(room, '/') + 1;
    size_t size = strlen(file) + 1;
    if (size > (size_t)(room + PATH_MAX - name)) return file;
    memcpy(name, file, size);
    return room;
}
