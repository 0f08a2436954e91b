/* output_folder.h: what output.c does to folders: those that it replaces, and those that it makes.
 */
#ifndef LIN_IO_OUTPUT_FOLDER_H
#define LIN_IO_OUTPUT_FOLDER_H

#include "io/paths.h"

#include <stdbool.h>

typedef bool lin_entry_test(const char *folder, const char *name, const void *user);

/* Whether SystemDS or Spark would have put the entry in a folder of parts. */
lin_entry_test lin_is_part_file;
/* Refuses to let a write replace a folder that has an entry which fails the test. */
LIN_CHECKED lin_status lin_check_entries(const char *folder, lin_entry_test *belongs,
                                         const void *user, lin_error *err);

/* These follow no symbolic link. Each returns false, with errno, on failure. */
bool lin_empty_folder(const char *folder);
bool lin_remove_tree(const char *path);
bool lin_sync_tree(const char *path);

/* Renames `fresh` over `target` where either is a folder, and leaves the old one at `fresh`. It is
 * one step where the file system can do that. */
LIN_CHECKED lin_status lin_exchange(const char *fresh, const char *target, lin_error *err);

#endif
