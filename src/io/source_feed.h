/* source_feed.h: the text behind a path as UTF-8, a window of whole lines at a time.
 *
 * A window has a piece of each file that it reaches. A file's first piece is the whole file, or
 * has half a window's bytes, so a reader finds its header there.
 * Ownership: spans into a window last until the next. */
#ifndef LIN_IO_SOURCE_FEED_H
#define LIN_IO_SOURCE_FEED_H

#include "io/decode.h"
#include "io/source.h"
#include "io/source_input.h"
#include "io/source_parts.h"

enum { LIN_MOST_LINE_BYTES = 64 << 20 };

typedef struct lin_feed_options {
    size_t window_bytes;
    size_t most_bytes;    /* to which long lines may stretch a window */
    const char *encoding; /* NULL to detect it */
} lin_feed_options;

/* The start of a line. Only in a file that needs no unpacking may the byte be above 0. */
typedef struct lin_feed_place {
    size_t part, byte;
} lin_feed_place;

typedef struct lin_feed_range {
    lin_feed_place first, end;
    size_t lines_before; /* in the first's file */
} lin_feed_range;

typedef struct lin_feed {
    lin_source window; /* may be empty */
    bool last;         /* no window follows */
    /* Where the next window starts, if the last piece's file goes on; else NULL. A reader may move
     * it back to an earlier line of that piece. */
    const char *unread;
    const char *converted; /* an encoding that was detected, other than UTF-8; or NULL */

    lin_feed_options options;
    lin_part_paths paths;
    lin_feed_range range;
    bool partial;     /* there may be text outside it */
    size_t opened;    /* the first of the paths that is still to come */
    lin_input *input; /* NULL between files */
    lin_decoder decoder;
    lin_part mapped;
    lin_text bytes;
    LIN_VECTOR(size_t) starts; /* of the pieces, in `bytes` */
} lin_feed;

/* Reads the first window. Borrows the path. Close the feed whether or not this succeeds. */
LIN_CHECKED lin_status lin_feed_open(const char *path, const lin_feed_options *options,
                                     lin_feed *feed, lin_error *err);
LIN_CHECKED lin_status lin_feed_next(lin_feed *feed, lin_error *err);
/* Reads the first window of a range, and none beyond it. */
LIN_CHECKED lin_status lin_feed_restart(lin_feed *feed, lin_feed_range range, lin_error *err);
/* Whether a part is a pipe, which cannot be read again. */
bool lin_feed_has_stream(const lin_feed *feed);
void lin_feed_close(lin_feed *feed);

#endif
