/* entry_file.h: one result as a file. docs/reference/reuse.md has the layout. */
#ifndef LIN_CACHE_ENTRY_FILE_H
#define LIN_CACHE_ENTRY_FILE_H

#include "cache/pack.h"
#include "cache/result.h"

/* Changes with this layout, with a codec, and with what an operator gives for a key. */
enum { LIN_ENTRY_FORMAT = 1 };

typedef struct lin_entry_file {
    int descriptor;
    const char *folder; /* for messages */
    lin_key key;
    uint64_t rounding; /* stands for the settings that decide how a computed matrix is rounded */
} lin_entry_file;

size_t lin_entry_file_bytes(const lin_packer *packed);
/* Returns 0 or an errno. */
int lin_entry_file_write(const lin_entry_file *file, const lin_result *result,
                         const lin_packer *packed);
/* False unless it is whole, and of this key and rounding. The cells of a large entry stay in the
 * file until they are wanted. */
bool lin_entry_file_read(const lin_entry_file *file, lin_destination to,
                         const lin_codec *const *codecs, lin_result *out);

#endif
