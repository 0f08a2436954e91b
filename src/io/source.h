/* source.h: the text behind a path, be it a file, a pipe or several parts, gzipped or not.
 *
 * All but a few megabytes are mapped, from a nameless temporary file where need be.
 * Ownership: spans into a source last until it is closed. */
#ifndef LIN_IO_SOURCE_H
#define LIN_IO_SOURCE_H

#include "base/hash.h"
#include "base/vector.h"
#include "io/lines.h"

typedef struct lin_part {
    char *path;
    lin_span text;       /* never empty, and without a byte-order mark */
    size_t lines_before; /* 0 unless the text is a later piece of its file */
    void *storage;
    size_t mapped_bytes; /* 0 if `storage` is from malloc */
} lin_part;

typedef struct lin_source {
    const char *path;           /* borrowed */
    LIN_VECTOR(lin_part) parts; /* in the order of their names */
    lin_key stamp;              /* of the files' sizes, dates and inodes */
} lin_source;

/* Whether opening the path uses its content up, as with a pipe. */
bool lin_source_is_stream(const char *path);
/* Close the source whether or not this succeeds. */
LIN_CHECKED lin_status lin_source_open(const char *path, lin_source *source, lin_error *err);
void lin_source_close(lin_source *source);
/* Whether a file has come, gone or been written to since the source was opened. */
bool lin_source_has_changed(const lin_source *source);

/* Maps the part's file as its text, unless that is small, packed or no regular file. */
bool lin_part_map(lin_part *part, size_t least_bytes);
void lin_part_free_text(lin_part *part);
/* Lets the pages around the text leave memory. Spans stay valid. Any thread may call it. */
void lin_part_forget(const lin_part *part, lin_span text);

/* A walk through the lines of all parts. */
typedef struct lin_cursor {
    const lin_source *source;
    const lin_part *part; /* that of the line last taken; NULL if the source is empty */
    lin_span rest;        /* of that part */
} lin_cursor;

lin_cursor lin_cursor_at_start(const lin_source *source);
bool lin_cursor_next_part(lin_cursor *cursor);
bool lin_cursor_next_line(lin_cursor *cursor, lin_span *line);
/* The same, but passes over blank lines. */
bool lin_cursor_next_filled_line(lin_cursor *cursor, lin_span *line);

/* Words a fault in the line that holds `place`, as "path:line: cause". It counts the lines only
 * then, so that no reader has to. */
void lin_error_set_at(lin_error *err, const lin_part *part, lin_span place, const char *format, ...)
    LIN_PRINTF(4, 5);
#define lin_fail_at(err, part, place, ...)                                                         \
    (lin_error_set_at((err), (part), (place), __VA_ARGS__), LIN_ERR_FORMAT)

#endif
