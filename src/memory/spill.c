#include "memory/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool open_file(lin_spill *spill)
{
    /* Not /tmp, which is often memory itself. */
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/lineal-XXXXXX", folder && *folder ? folder : "/var/tmp");
    spill->descriptor = mkostemp(path, O_CLOEXEC);
    spill->open = spill->descriptor >= 0;
    if (spill->open) unlink(path);
    return spill->open;
}

bool lin_spill_write(lin_spill *spill, const void *bytes, size_t size, int64_t *offset)
{
    if (!spill->open && !open_file(spill)) return false;
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(spill->descriptor, (const char *)bytes + done, size - done,
                                 spill->end + (int64_t)done);
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) {
            lin_spill_discard(spill, spill->end, done);
            return false;
        }
        done += (size_t)written;
    }
    *offset = spill->end;
    spill->end += (int64_t)size;
    return true;
}

lin_status lin_spill_read(lin_spill *spill, int64_t offset, void *bytes, size_t size,
                          lin_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(spill->descriptor, (char *)bytes + done, size - done, offset + (int64_t)done);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0)
            return lin_fail(err, LIN_ERR_IO, "cannot read a value back from disk: %s",
                            got < 0 ? strerror(errno) : "the temporary file was cut short");
        done += (size_t)got;
    }
    return LIN_OK;
}

void lin_spill_discard(lin_spill *spill, int64_t offset, size_t size)
{
    /* A file system without holes keeps the space until the process ends. */
    (void)fallocate(spill->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset,
                    (off_t)size);
}

void lin_spill_close(lin_spill *spill)
{
    if (spill->open) close(spill->descriptor);
    *spill = (lin_spill){0};
}
