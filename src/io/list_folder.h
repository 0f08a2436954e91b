/* list_folder.h: a list as SystemDS keeps it: a folder with a file "index_name" for each item.
 *
 * Free a lin_part_paths whether or not the call that filled it succeeds. */
#ifndef LIN_IO_LIST_FOLDER_H
#define LIN_IO_LIST_FOLDER_H

#include "io/files.h"
#include "io/source_parts.h"

/* The items' paths, in order. */
LIN_CHECKED lin_status lin_list_folder_items(const lin_file *file, lin_part_paths *out,
                                             lin_error *err);
/* Of one of those paths; NULL if the item has none. */
const char *lin_list_item_name(const char *path);

/* Adds the path of the next item, whose name may be NULL, for the caller to write. */
LIN_CHECKED lin_status lin_list_folder_add(const char *folder, const char *name,
                                           lin_part_paths *items, lin_error *err);
/* Writes the .mtd file, and removes what an earlier list of that path had besides the items. */
LIN_CHECKED lin_status lin_list_folder_finish(const lin_file *file, const lin_part_paths *items,
                                              lin_error *err);

#endif
