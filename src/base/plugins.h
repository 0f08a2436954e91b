/* plugins.h: the libraries that are opened at run time, and never closed. */
#ifndef LIN_BASE_PLUGINS_H
#define LIN_BASE_PLUGINS_H

#include <limits.h>

#define LIN_QUOTE(name) #name
#define LIN_NAME_OF(symbol) LIN_QUOTE(symbol)

/* What the environment's `variable` names, or else `file` beside the library or program that this
 * code is part of, or where `make install` puts it. The result may point into `room`. */
const char *lin_plugin_path(const char *variable, const char *file, char room[PATH_MAX]);

#endif
