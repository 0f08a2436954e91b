/* The table of growth kernels, and the simplest of them. */
#include "cpu/trees/growth.h"

#include "cpu/trees/tables.h"

enum { WALK_ROWS = 4096, FILL_ROWS = 1 << 18 };

static lin_status begin(lin_call *call, lin_error *err)
{
    (void)err;
    lin_begin_tree(call->job);
    return LIN_OK;
}

static void walk_rows(void *opaque, size_t task, int worker)
{
    (void)worker;
    const lin_walk *job = opaque;
    int64_t first = (int64_t)task * WALK_ROWS, end = LIN_MIN(first + WALK_ROWS, job->page.rows);
    for (int64_t row = first; row < end; row++)
        job->margins[job->page.first_row + row] += lin_walk_row(job, row);
}

/* Adds each row's leaf value to its margin.
 * Traffic: a bin for each level of a row's path, and its margin.
 * Limit: the chain of loads from node to bin to node. */
static lin_status walk(lin_call *call, lin_error *err)
{
    (void)err;
    lin_walk job = *(const lin_walk *)call->job;
    lin_parallel_for(call->threads, lin_pieces(job.page.rows, WALK_ROWS), walk_rows, &job);
    return LIN_OK;
}

static lin_status plan(lin_call *call, lin_error *err)
{
    LIN_TRY(lin_cpu_tree_evaluate(call, err));
    return lin_cpu_tree_plan(call, err);
}

static void fill_rows(void *opaque, size_t task, int worker)
{
    (void)worker;
    lin_fill job = *(const lin_fill *)opaque;
    int64_t first = (int64_t)task * FILL_ROWS, end = LIN_MIN(first + FILL_ROWS, job.count);
    for (int64_t row = first; row < end; row++)
        job.margins[row] = job.value;
}

/* Sets the margins. Traffic: writes 4 bytes for each. Limit: memory bandwidth. */
static lin_status fill(lin_call *call, lin_error *err)
{
    (void)err;
    lin_fill job = *(const lin_fill *)call->job;
    lin_parallel_for(call->threads, lin_pieces(job.count, FILL_ROWS), fill_rows, &job);
    return LIN_OK;
}

const lin_kernel lin_cpu_growth_kernels[] = {{"tree_begin", begin},
                                             {"tree_measure", lin_cpu_tree_measure},
                                             {"tree_count", lin_cpu_tree_count},
                                             {"tree_quantise", lin_cpu_tree_quantise},
                                             {"tree_route", lin_cpu_tree_route},
                                             {"tree_histogram", lin_cpu_tree_histogram},
                                             {"tree_plan", plan},
                                             {"tree_apply", lin_cpu_tree_apply},
                                             {"tree_walk", walk},
                                             {"tree_fill", fill},
                                             {0}};
