/* whole_file.h: small files, read and written in one piece. */
#ifndef LIN_IO_WHOLE_FILE_H
#define LIN_IO_WHOLE_FILE_H

#include "base/text.h"

/* Appends the file's bytes to `text`. */
LIN_CHECKED lin_status lin_read_whole_file(const char *path, lin_text *text, lin_error *err);
/* The same, unless it has more than `most` bytes. `kind` is for that message: "a script". */
LIN_CHECKED lin_status lin_read_file_within(const char *path, size_t most, const char *kind,
                                            lin_text *text, lin_error *err);
/* That refusal. */
LIN_CHECKED lin_status lin_refuse_file_size(const char *path, size_t most, const char *kind,
                                            lin_error *err);

/* Replaces the file, whole or not at all, and makes the folders that lead to it. */
LIN_CHECKED lin_status lin_write_whole_file(const char *path, const char *bytes, size_t size,
                                            lin_error *err);

#endif
