/* output.h: a file or a folder that appears whole or not at all.
 *
 * Bytes go to a file beside the target, which takes the target's place on commit. Until then it has
 * no name, where the file system allows, so that a killed process leaves nothing behind. What
 * cannot be replaced (a pipe, a device, /dev/stdout) is written straight through.
 *
 * Ownership: close every output that was passed to an open, whatever that returned.
 *   Closing one that was not committed leaves the target as it was. */
#ifndef LIN_IO_OUTPUT_H
#define LIN_IO_OUTPUT_H

#include "io/paths.h"

typedef struct lin_output {
    const char *path;   /* as the user gave it; borrowed */
    lin_path target;    /* where its symbolic links lead */
    lin_path temporary; /* empty unless something has that name */
    int descriptor;     /* or -1 */
    bool stream, is_folder;
    bool replaces_file, replaces_folder;
    bool syncs; /* waiting for the disk pays only where a power cut could cost an earlier output */
} lin_output;

#define LIN_OUTPUT_CLOSED ((lin_output){.descriptor = -1})

/* What may be replaced. A folder may only if it holds nothing but the parts of a matrix. */
typedef enum lin_replace { LIN_REPLACE_FILE, LIN_REPLACE_FILE_OR_PARTS } lin_replace;

/* Whether a write to the path would go straight through, so that nothing belongs beside it. */
bool lin_output_is_stream(const char *path);
/* Stops at a descriptor, such as /proc/self/fd/1. */
LIN_CHECKED lin_status lin_follow_links(const char *path, lin_path *target, lin_error *err);

/* Makes the folders that lead to the path. */
LIN_CHECKED lin_status lin_output_open(const char *path, lin_replace replace, lin_output *output,
                                       lin_error *err);
/* The caller fills the folder `temporary`, and must check that the target may be replaced. */
LIN_CHECKED lin_status lin_output_open_folder(const char *path, lin_output *output, lin_error *err);
LIN_CHECKED lin_status lin_output_write(lin_output *output, const char *bytes, size_t size,
                                        lin_error *err);
/* Ends the writing. After this, a commit needs no more space but for names. */
LIN_CHECKED lin_status lin_output_finish(lin_output *output, lin_error *err);
/* A step of committing: gives a finished output a `temporary` name that no other writer uses. */
LIN_CHECKED lin_status lin_output_name(lin_output *output, lin_error *err);
void lin_output_close(lin_output *output);

/* False, with errno, if not all could be written. A closed pipe or a size limit raises no signal.
 */
bool lin_write_all(int descriptor, const char *bytes, size_t size);

/* ---- output_commit.c ----------------------------------------------------------------------- */

LIN_CHECKED lin_status lin_output_commit(lin_output *output, lin_error *err);
/* Commits the data together with finished files that describe them. */
LIN_CHECKED lin_status lin_output_commit_with(lin_output *data, lin_output *companions,
                                              size_t count, lin_error *err);
/* Changes the path if the companion of these very data still has its pending name, because their
 * writer was killed or has not finished. */
void lin_find_companion(const char *data, lin_path *companion);

#endif
