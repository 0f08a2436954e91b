/* shelf.c: a ledger, changed under a lock on it, holds a bound on the size of all entries. They are
 * listed only when it passes the limit or makes no sense. */
#include "cache/shelf.h"

#include "base/clock.h"
#include "base/descriptor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, WORD_DIGITS = 16, KEY_DIGITS = 2 * WORD_DIGITS };

static const char entry_suffix[] = ".lineal", ledger_name[] = "lineal.ledger";

static void name_entry(lin_key key, char name[LIN_SHELF_NAME_SIZE])
{
    (void)snprintf(name, LIN_SHELF_NAME_SIZE, "%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low,
                   entry_suffix);
}

static uint64_t parse_word(const char *digits)
{
    char word[WORD_DIGITS + 1] = "";
    memcpy(word, digits, WORD_DIGITS);
    return strtoull(word, NULL, 16);
}

/* What follows a dash and a number, or else the text itself. */
static const char *after_number(const char *text)
{
    size_t digits = *text == '-' ? strspn(text + 1, "0123456789") : 0;
    return digits > 0 ? text + 1 + digits : text;
}

/* An entry is KEY.lineal, and a draft is KEY.lineal-PROCESS-TIME. */
static bool parse_name(const char *name, lin_shelf_file *out)
{
    if (strlen(name) >= sizeof out->name || strspn(name, "0123456789abcdef") != KEY_DIGITS ||
        strncmp(name + KEY_DIGITS, entry_suffix, strlen(entry_suffix)) != 0)
        return false;
    const char *rest = name + KEY_DIGITS + strlen(entry_suffix), *time = after_number(rest);
    *out =
        (lin_shelf_file){.key = {.high = parse_word(name), .low = parse_word(name + WORD_DIGITS)},
                         .is_draft = *rest != '\0'};
    memcpy(out->name, name, strlen(name) + 1);
    return !out->is_draft || (*time != '\0' && *after_number(time) == '\0');
}

static size_t whole_blocks(size_t bytes)
{
    return bytes + -bytes % BLOCK_BYTES;
}

int lin_shelf_make(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0777);
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST ? 0 : errno;
}

int lin_shelf_list(int folder, bool with_sizes, lin_shelf_files *out)
{
    *out = (lin_shelf_files){0};
    int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (own < 0) return errno;
    DIR *listing = fdopendir(own);
    int cause = listing ? 0 : ENOMEM;
    for (const struct dirent *found; cause == 0 && (found = readdir(listing));) {
        lin_shelf_file file;
        struct stat status = {0};
        if (!parse_name(found->d_name, &file) ||
            (with_sizes && (fstatat(folder, file.name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
                            !S_ISREG(status.st_mode))))
            continue;
        file.bytes = whole_blocks((size_t)status.st_size);
        file.used = status.st_mtim;
        if (LIN_PUSH(out, file, NULL) != LIN_OK) cause = ENOMEM;
    }
    (void)(listing ? closedir(listing) : close(own));
    return cause;
}

static int remove_file(int folder, const char *name)
{
    return unlinkat(folder, name, 0) == 0 || errno == ENOENT ? 0 : errno;
}

int lin_shelf_clear(int folder)
{
    lin_shelf_files files;
    int cause = lin_shelf_list(folder, true, &files);
    for (size_t i = 0; i < files.count && cause == 0; i++)
        cause = remove_file(folder, files.items[i].name);
    free(files.items);
    return cause == 0 ? remove_file(folder, ledger_name) : cause;
}

int lin_shelf_open(int folder, lin_key key)
{
    char name[LIN_SHELF_NAME_SIZE];
    name_entry(key, name);
    int descriptor = openat(folder, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor >= 0) (void)futimens(descriptor, NULL);
    return descriptor;
}

/* ---- Making room --------------------------------------------------------------------------- */

static int by_last_use(const void *first, const void *second)
{
    struct timespec a = ((const lin_shelf_file *)first)->used,
                    b = ((const lin_shelf_file *)second)->used;
    if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

/* Counts the entries, and if they exceed `most`, leaves a tenth of that free as well. */
static int take_stock(int folder, size_t most, uint64_t *total)
{
    lin_shelf_files files;
    int cause = lin_shelf_list(folder, true, &files);
    *total = 0;
    for (size_t i = 0; i < files.count; i++)
        *total += files.items[i].bytes;
    if (cause == 0 && files.count > 0 && *total > most) {
        qsort(files.items, files.count, sizeof *files.items, by_last_use);
        for (size_t i = 0; cause == 0 && *total > most - most / 10; i++) {
            cause = remove_file(folder, files.items[i].name);
            *total -= files.items[i].bytes;
        }
    }
    free(files.items);
    return cause;
}

static int charge(int folder, int ledger, size_t bytes, size_t limit)
{
    uint64_t words[2]; /* the total and its complement */
    if (lin_read_at(NULL, ledger, 0, words, sizeof words) != 0 || words[0] != ~words[1] ||
        words[0] > limit - bytes) {
        int cause = take_stock(folder, limit - bytes, &words[0]);
        if (cause != 0) return cause;
    }
    words[0] += bytes;
    words[1] = ~words[0];
    return lin_write_at(ledger, 0, words, sizeof words);
}

/* At its full size from the start, so that another process counts it right. */
static int create_draft(int folder, lin_key key, size_t bytes, lin_draft *out)
{
    name_entry(key, out->name);
    size_t length = strlen(out->name);
    (void)snprintf(out->name + length, sizeof out->name - length, "-%d-%" PRId64, (int)getpid(),
                   lin_clock_nanoseconds());
    out->descriptor = openat(folder, out->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (out->descriptor < 0) return errno;
    int cause = ftruncate(out->descriptor, (off_t)bytes) == 0 ? 0 : errno;
    if (cause != 0) (void)lin_shelf_finish(folder, key, out, false);
    return cause;
}

int lin_shelf_begin(int folder, lin_key key, size_t bytes, size_t limit, lin_draft *out)
{
    if (whole_blocks(bytes) > limit) return E2BIG;
    int ledger = openat(folder, ledger_name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (ledger < 0) return errno;
    /* Where the file system has no locks, only the limit suffers. */
    while (flock(ledger, LOCK_EX) != 0 && errno == EINTR)
        continue;
    int cause = charge(folder, ledger, whole_blocks(bytes), limit);
    if (cause == 0) cause = create_draft(folder, key, bytes, out);
    (void)flock(ledger, LOCK_UN); /* closing is not enough, if a fork has shared the descriptor */
    close(ledger);
    return cause;
}

int lin_shelf_finish(int folder, lin_key key, const lin_draft *draft, bool is_whole)
{
    char name[LIN_SHELF_NAME_SIZE];
    name_entry(key, name);
    int cause = close(draft->descriptor) == 0 ? 0 : errno;
    if (cause == 0 && is_whole) {
        /* A draft that is gone was removed to make room. */
        if (renameat(folder, draft->name, folder, name) == 0 || errno == ENOENT) return 0;
        cause = errno;
    }
    (void)remove_file(folder, draft->name);
    return cause;
}
