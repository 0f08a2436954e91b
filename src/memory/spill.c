#include "memory/spill.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, MOST_ADOPTED_DESCRIPTOR = 256 };

struct lin_spill_file {
    int descriptor;
    int64_t end;
    size_t extents;
    bool sealed;
    char folder[];
};

static bool is_memory(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 &&
           (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

/* A folder that is memory itself would free none. */
const char *lin_temporary_folder(void)
{
    static const char *const usual[] = {"/var/tmp", "/tmp"};
    const char *given = getenv("TMPDIR");
    if (given && !*given) given = NULL;
    if (given && !is_memory(given)) return given;
    for (size_t i = 0; i < LIN_COUNT(usual); i++)
        if (access(usual[i], W_OK) == 0 && !is_memory(usual[i])) return usual[i];
    return given ? given : "/tmp";
}

size_t lin_spill_room(void)
{
    struct statfs system;
    return statfs(lin_temporary_folder(), &system) == 0 ? system.f_bavail * (size_t)system.f_bsize
                                                        : 0;
}

int lin_open_nameless(const char *folder)
{
    int descriptor = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor >= 0) return descriptor;
    /* Some file systems need a name for a moment. */
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/lineal-XXXXXX", folder);
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) unlink(path);
    return descriptor;
}

static lin_status cannot_write(const char *folder, size_t bytes, int cause, lin_error *err)
{
    return lin_fail(err, LIN_ERR_IO,
                    "cannot move %.1f MiB from memory to a file in %s: %s\n"
                    "Set TMPDIR to a folder with room, or raise the budget (--memory).",
                    (double)bytes / (1 << 20), folder, strerror(cause));
}

/* Closes the descriptor if it fails. */
static lin_spill_file *file_of(int descriptor, const char *folder)
{
    size_t length = strlen(folder) + 1;
    lin_spill_file *file = calloc(1, sizeof *file + length);
    if (!file) {
        close(descriptor);
        return NULL;
    }
    file->descriptor = descriptor;
    memcpy(file->folder, folder, length);
    return file;
}

static lin_status open_file(lin_spill *spill, size_t bytes, lin_error *err)
{
    const char *folder = lin_temporary_folder();
    int descriptor = lin_open_nameless(folder);
    if (descriptor < 0) return cannot_write(folder, bytes, errno, err);
    spill->file = file_of(descriptor, folder);
    return spill->file ? LIN_OK : lin_fail_memory(err);
}

static void close_if_unused(lin_spill_file *file)
{
    if (!file->sealed || file->extents > 0) return;
    close(file->descriptor);
    free(file);
}

static int64_t whole_blocks(size_t bytes)
{
    return (int64_t)(bytes + -bytes % BLOCK_BYTES);
}

lin_status lin_spill_write(lin_spill *spill, const void *from, size_t bytes, lin_extent *extent,
                           lin_error *err)
{
    if (extent->file != spill->file) lin_extent_free(extent);
    if (!spill->file) LIN_TRY(open_file(spill, bytes, err));
    lin_spill_file *file = spill->file;
    if (!extent->file) {
        *extent = (lin_extent){file, file->end, bytes};
        file->end += whole_blocks(bytes);
        file->extents++;
    }
    int cause = lin_write_at(file->descriptor, extent->offset, from, bytes);
    if (cause == 0) return LIN_OK;
    lin_status status = cannot_write(file->folder, bytes, cause, err);
    lin_extent_free(extent);
    return status;
}

lin_status lin_extent_read(lin_extent extent, lin_threads *threads, size_t offset, void *to,
                           size_t bytes, lin_error *err)
{
    int cause =
        lin_read_at(threads, extent.file->descriptor, extent.offset + (int64_t)offset, to, bytes);
    if (cause == 0) return LIN_OK;
    return lin_fail(err, LIN_ERR_IO, "cannot read a value back from a file in %s: %s",
                    extent.file->folder, strerror(cause));
}

void lin_extent_free(lin_extent *extent)
{
    lin_spill_file *file = extent->file;
    if (!file) return;
    int64_t length = whole_blocks(extent->bytes);
    if (!file->sealed) {
        /* A file system without holes keeps the space until it is written again. */
        (void)fallocate(file->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                        extent->offset, length);
        if (extent->offset + length == file->end) file->end = extent->offset;
    }
    if (--file->extents == 0) file->end = 0;
    close_if_unused(file);
    *extent = (lin_extent){0};
}

lin_spill_file *lin_spill_adopt(int descriptor, const char *folder)
{
    int own = descriptor < MOST_ADOPTED_DESCRIPTOR ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    lin_spill_file *file = own >= 0 ? file_of(own, folder) : NULL;
    if (file) {
        file->sealed = true;
        file->extents = 1; /* the caller's hold */
    }
    return file;
}

void lin_spill_let_go(lin_spill_file *file)
{
    lin_extent_free(&(lin_extent){.file = file});
}

lin_extent lin_extent_in(lin_spill_file *adopted, size_t offset, size_t bytes)
{
    adopted->extents++;
    return (lin_extent){adopted, (int64_t)offset, bytes};
}

void lin_spill_seal(lin_spill *spill)
{
    if (!spill->file) return;
    spill->file->sealed = true;
    close_if_unused(spill->file);
    spill->file = NULL;
}
