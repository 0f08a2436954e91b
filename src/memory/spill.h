/* spill.h: the disk tier, in nameless files that only their user can open and that go with the
 * process, however it ends.
 *
 * Threads: reads are safe from any; the caller guards the rest. */
#ifndef LIN_MEMORY_SPILL_H
#define LIN_MEMORY_SPILL_H

#include "base/threads.h"

typedef struct lin_spill_file lin_spill_file;

/* Start from `{0}`. */
typedef struct lin_spill {
    lin_spill_file *file; /* where new extents go */
} lin_spill;

/* A place on disk. Start from `{0}`, which is none. */
typedef struct lin_extent {
    lin_spill_file *file;
    int64_t offset;
    size_t bytes;
} lin_extent;

/* Writes over the extent, which must then be of this size, or else makes one. */
LIN_CHECKED lin_status lin_spill_write(lin_spill *spill, const void *from, size_t bytes,
                                       lin_extent *extent, lin_error *err);
/* `threads` may be NULL. */
LIN_CHECKED lin_status lin_extent_read(lin_extent extent, lin_threads *threads, size_t offset,
                                       void *to, size_t bytes, lin_error *err);
void lin_extent_free(lin_extent *extent);
/* The first of TMPDIR, /var/tmp and /tmp that is not memory itself, if any. */
const char *lin_temporary_folder(void);
/* The free bytes of the disk that takes the files. */
size_t lin_spill_room(void);
/* A descriptor of a new such file in `folder`, or -1 with errno set. */
int lin_open_nameless(const char *folder);

/* Another's file, whose parts are to be extents; it is never written. NULL if the process has few
 * descriptors to spare. It stays open until it is let go and its last extent is freed. */
lin_spill_file *lin_spill_adopt(int descriptor, const char *folder);
/* Accepts NULL. */
void lin_spill_let_go(lin_spill_file *file);
lin_extent lin_extent_in(lin_spill_file *adopted, size_t offset, size_t bytes);

/* Leaves the file as it is for good, as both sides of a fork must. It closes with its last extent,
 * and later writes go to another. */
void lin_spill_seal(lin_spill *spill);

#endif
