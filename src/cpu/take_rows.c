#include "cpu/take_rows.h"

#include "search/take_rows.h"

enum { WORD = 4, WORDS_PER_TASK = 1 << 16 };

static int64_t rows_per_task(const lin_take_job *job)
{
    return WORDS_PER_TASK / job->width + 1;
}

static void take_some(void *user, size_t task, int worker)
{
    (void)worker;
    const lin_take_job *job = user;
    int64_t first = (int64_t)task * rows_per_task(job);
    int64_t end = LIN_MIN(first + rows_per_task(job), job->count);
    for (int64_t i = first; i < end; i++)
        memcpy((char *)job->to + i * job->width * WORD,
               (const char *)job->from + job->rows[i] * job->stride * WORD,
               (size_t)job->width * WORD);
}

lin_status lin_cpu_take_rows(lin_call *call, lin_error *err)
{
    (void)err;
    lin_take_job job = *(const lin_take_job *)call->job;
    lin_parallel_for(call->threads, (size_t)((job.count - 1) / rows_per_task(&job) + 1), take_some,
                     &job);
    return LIN_OK;
}
