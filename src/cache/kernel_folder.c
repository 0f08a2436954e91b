/* kernel_folder.c: a file holds the code, and then a hash of its key and the code. */
#include "cache/kernel_folder.h"

#include "base/descriptor.h"
#include "cache/shelf.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* -1 if the user has no home, or the folder cannot be used. */
static int open_folder(bool may_make)
{
    const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    char path[PATH_MAX];
    int length = -1;
    if (cache && *cache == '/')
        length = snprintf(path, sizeof path, "%s/lineal/kernels", cache);
    else if (home && *home == '/')
        length = snprintf(path, sizeof path, "%s/.cache/lineal/kernels", home);
    if (length < 0 || length >= PATH_MAX) return -1;
    if (may_make) (void)lin_shelf_make(path);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool read_code(int file, lin_key key, lin_text *code)
{
    struct stat status;
    lin_key sum;
    if (fstat(file, &status) != 0 || status.st_size <= (off_t)sizeof sum ||
        status.st_size > LIN_KERNEL_FOLDER_BYTES)
        return false;
    size_t size = (size_t)status.st_size - sizeof sum;
    char *bytes = malloc(size);
    if (bytes && lin_read_at(NULL, file, 0, bytes, size) == 0 &&
        lin_read_at(NULL, file, (int64_t)size, &sum, sizeof sum) == 0 &&
        lin_key_equal(sum, lin_hash_after(key, bytes, size)))
        lin_text_append(code, bytes, size);
    free(bytes);
    return code->length == size;
}

bool lin_kernel_folder_find(lin_key key, lin_text *code)
{
    int folder = open_folder(false);
    if (folder < 0) return false;
    int file = lin_shelf_open(folder, key);
    close(folder);
    if (file < 0) return false;
    bool found = read_code(file, key, code);
    close(file);
    if (!found) lin_text_free(code);
    return found;
}

void lin_kernel_folder_keep(lin_key key, const lin_text *code, size_t limit)
{
    int folder = open_folder(true);
    if (folder < 0) return;
    lin_key sum = lin_hash_after(key, code->data, code->length);
    lin_draft draft;
    if (lin_shelf_begin(folder, key, code->length + sizeof sum, limit, &draft) == 0) {
        bool is_whole =
            lin_write_at(draft.descriptor, 0, code->data, code->length) == 0 &&
            lin_write_at(draft.descriptor, (int64_t)code->length, &sum, sizeof sum) == 0;
        (void)lin_shelf_finish(folder, key, &draft, is_whole);
    }
    close(folder);
}
