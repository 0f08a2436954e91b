#include "base/copy.h"

#include <string.h>

enum { TASK_BYTES = 512 << 10 };

typedef struct copy_job {
    char *to;
    const char *from;
    size_t bytes;
} copy_job;

static void copy_part(void *opaque, size_t part, int worker)
{
    (void)worker;
    const copy_job *job = opaque;
    size_t start = part * TASK_BYTES, bytes = LIN_MIN(job->bytes - start, TASK_BYTES);
    if (job->from)
        memcpy(job->to + start, job->from + start, bytes);
    else
        memset(job->to + start, 0, bytes);
}

void lin_parallel_copy(lin_threads *threads, void *to, const void *from, size_t bytes)
{
    copy_job job = {to, from, bytes};
    lin_parallel_for(threads, (bytes + TASK_BYTES - 1) / TASK_BYTES, copy_part, &job);
}
