/* source_parts.h: the files that a path stands for. */
#ifndef LIN_IO_SOURCE_PARTS_H
#define LIN_IO_SOURCE_PARTS_H

#include "base/vector.h"

typedef LIN_VECTOR(char *) lin_part_paths;

/* Lists a file or a pipe, a folder's files, or the matches of a glob if nothing has that very name.
 * Folders and globs go by the bytes of the names, without hidden files and markers.
 * Free the list whether or not this succeeds. */
LIN_CHECKED lin_status lin_list_parts(const char *path, lin_part_paths *out, lin_error *err);
void lin_part_paths_free(lin_part_paths *paths);

#endif
