/* list_folder.h: a list as SystemDS keeps it: a folder with a file "index_name" for each item. */
#ifndef LIN_IO_LIST_FOLDER_H
#define LIN_IO_LIST_FOLDER_H

#include "io/files.h"
#include "io/output.h"
#include "io/source_parts.h"

enum { LIN_DEEPEST_LIST = 32 };

/* The items' paths, in order, of a list within `depth` others. Free them whether or not this
 * succeeds. */
LIN_CHECKED lin_status lin_list_folder_items(const lin_file *file, int depth, lin_part_paths *out,
                                             lin_error *err);
/* Of one of those paths; NULL if the item has none. */
const char *lin_list_item_name(const char *path);

/* The items go to a hidden folder, which replaces an earlier list in one step. */
typedef struct lin_list_writer {
    const lin_file *file;
    lin_output folder;
    lin_path item;
    int64_t count;
} lin_list_writer;

/* Finish the writer whether or not this succeeds. */
LIN_CHECKED lin_status lin_list_writer_open(const lin_file *file, int depth, lin_list_writer *out,
                                            lin_error *err);
/* Where the caller is to write the next item, whose name may be NULL. */
LIN_CHECKED lin_status lin_list_writer_next(lin_list_writer *writer, const char *name,
                                            lin_file *item, lin_error *err);
/* Commits the list if `status` is LIN_OK, and else discards it. */
LIN_CHECKED lin_status lin_list_writer_finish(lin_list_writer *writer, lin_status status,
                                              lin_error *err);

#endif
