#include "base/descriptor.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TASK_BYTES = 1 << 20 };

static int read_alone(int descriptor, int64_t offset, char *to, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(descriptor, to + done, bytes - done, offset + (int64_t)done);
        if (got == 0) return ENODATA;
        if (got < 0 && errno != EINTR) return errno;
        done += (size_t)LIN_MAX(got, 0);
    }
    return 0;
}

typedef struct read_job {
    int descriptor;
    int64_t offset;
    char *to;
    size_t bytes;
    atomic_int cause;
} read_job;

static void read_part(void *opaque, size_t part, int worker)
{
    (void)worker;
    read_job *job = opaque;
    size_t start = part * TASK_BYTES;
    int cause = read_alone(job->descriptor, job->offset + (int64_t)start, job->to + start,
                           LIN_MIN(job->bytes - start, TASK_BYTES));
    if (cause != 0) job->cause = cause;
}

int lin_read_at(lin_threads *threads, int descriptor, int64_t offset, void *to, size_t bytes)
{
    if (!threads) return read_alone(descriptor, offset, to, bytes);
    read_job job = {descriptor, offset, to, bytes, 0};
    lin_parallel_for(threads, (bytes + TASK_BYTES - 1) / TASK_BYTES, read_part, &job);
    return job.cause;
}

int lin_write_at(int descriptor, int64_t offset, const void *from, size_t bytes)
{
    /* A write past `ulimit -f` would end the process with a signal. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)offset + bytes > limit.rlim_cur)
        return EFBIG;
    for (size_t done = 0; done < bytes;) {
        ssize_t written =
            pwrite(descriptor, (const char *)from + done, bytes - done, offset + (int64_t)done);
        if (written == 0) return ENOSPC;
        if (written < 0 && errno != EINTR) return errno;
        done += (size_t)LIN_MAX(written, 0);
    }
    return 0;
}
