/* output.h: a file that appears whole or not at all.
 *
 * Bytes go to a temporary file beside the target, which takes the target's place on commit. What
 * cannot be replaced (a pipe, a device, /dev/stdout) is written straight through.
 *
 * Ownership: close every output that was passed to lin_output_open, whatever that returned.
 *   Closing one that was not committed leaves the target as it was. */
#ifndef LIN_IO_OUTPUT_H
#define LIN_IO_OUTPUT_H

#include "io/paths.h"

typedef struct lin_output {
    const char *path;   /* as the user gave it; borrowed */
    lin_path target;    /* where its symbolic links lead */
    lin_path temporary; /* empty unless that file exists */
    int descriptor;     /* or -1 */
    bool stream;
    bool replaces_file, replaces_folder;
} lin_output;

#define LIN_OUTPUT_CLOSED ((lin_output){.descriptor = -1})

/* What may be replaced. A folder may only if it holds nothing but the parts of a matrix. */
typedef enum lin_replace { LIN_REPLACE_FILE, LIN_REPLACE_FILE_OR_PARTS } lin_replace;

/* Whether a write to the path would go straight through, so that nothing belongs beside it. */
bool lin_output_is_stream(const char *path);

/* Makes the folders that lead to the path. */
LIN_CHECKED lin_status lin_output_open(const char *path, lin_replace replace, lin_output *output,
                                       lin_error *err);
LIN_CHECKED lin_status lin_output_write(lin_output *output, const char *bytes, size_t size,
                                        lin_error *err);
/* Ends the writing. After this, a commit needs no more space. */
LIN_CHECKED lin_status lin_output_finish(lin_output *output, lin_error *err);
LIN_CHECKED lin_status lin_output_commit(lin_output *output, lin_error *err);
void lin_output_close(lin_output *output);

/* False, with errno, if not all could be written. A closed pipe or a size limit raises no signal.
 */
bool lin_write_all(int descriptor, const char *bytes, size_t size);

#endif
