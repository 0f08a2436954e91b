/* shelf.h: the files of a cache folder, and the limit on their size, which any number of processes
 * keep together. Other files in the folder are left alone.
 *
 * Each function that returns an int returns 0 or an errno. */
#ifndef LIN_CACHE_SHELF_H
#define LIN_CACHE_SHELF_H

#include "base/hash.h"
#include "base/vector.h"

#include <time.h>

enum { LIN_SHELF_NAME_SIZE = 80 };

typedef struct lin_shelf_file {
    char name[LIN_SHELF_NAME_SIZE];
    lin_key key;
    bool is_draft; /* being written, or left by a process that was killed */
    size_t bytes;
    struct timespec used;
} lin_shelf_file;

typedef LIN_VECTOR(lin_shelf_file) lin_shelf_files;

/* Makes the folder, private to the user, and those that lead to it. `path` is left as it was. */
int lin_shelf_make(char *path);

/* `folder` is a descriptor. The caller frees out->items regardless. */
int lin_shelf_list(int folder, bool with_sizes, lin_shelf_files *out);
/* Removes the entries and the ledger. */
int lin_shelf_clear(int folder);

/* A descriptor, or -1. The entry counts as used. */
int lin_shelf_open(int folder, lin_key key);

typedef struct lin_draft {
    int descriptor;
    char name[LIN_SHELF_NAME_SIZE];
} lin_draft;

/* Removes the entries used longest ago, until `bytes` more are within `limit`. */
int lin_shelf_begin(int folder, lin_key key, size_t bytes, size_t limit, lin_draft *out);
/* The draft becomes the key's entry in one step if it `is_whole`, and else goes. */
int lin_shelf_finish(int folder, lin_key key, const lin_draft *draft, bool is_whole);

#endif
