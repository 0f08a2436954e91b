/* From float gradients to fixed point. */
#include "cpu/simd.h"
#include "cpu/trees/growth.h"

#include <stdatomic.h>

enum { TASK_ROWS = 8192 };

typedef struct sweep {
    const lin_growth *job;
    lin_scale scale;
    _Atomic uint32_t largest[2];
    _Atomic int64_t sums[2], rows;
} sweep;

static void raise_to(_Atomic uint32_t *largest, uint32_t value)
{
    uint32_t seen = atomic_load(largest);
    while (seen < value && !atomic_compare_exchange_weak(largest, &seen, value)) {
    }
}

LIN_VECTORISED static void measure_rows(void *opaque, size_t task, int worker)
{
    (void)worker;
    sweep *all = opaque;
    const lin_growth *job = all->job;
    int64_t first = (int64_t)task * TASK_ROWS, end = LIN_MIN(first + TASK_ROWS, job->rows);
    uint32_t most_g = 0, most_h = 0;
    for (int64_t row = first; row < end; row++) {
        uint32_t counted = lin_row_weight(job, row) != 0 ? UINT32_MAX : 0;
        uint32_t g = lin_magnitude_bits(job->gradients[row].g) & counted;
        uint32_t h = lin_magnitude_bits(job->gradients[row].h) & counted;
        most_g = LIN_MAX(most_g, g);
        most_h = LIN_MAX(most_h, h);
    }
    raise_to(&all->largest[0], most_g);
    raise_to(&all->largest[1], most_h);
}

/* Finds the largest |g| and |h|. Traffic: reads 8 bytes a row. Limit: memory bandwidth. */
lin_status lin_cpu_tree_measure(lin_call *call, lin_error *err)
{
    (void)err;
    sweep all = {.job = call->job};
    lin_parallel_for(call->threads, lin_pieces(all.job->rows, TASK_ROWS), measure_rows, &all);
    uint32_t *largest = all.job->header->largest;
    for (int which = 0; which < 2; which++)
        largest[which] = LIN_MAX(largest[which], atomic_load(&all.largest[which]));
    return LIN_OK;
}

LIN_VECTORISED static void count_rows(void *opaque, size_t task, int worker)
{
    (void)worker;
    sweep *all = opaque;
    const lin_growth *job = all->job;
    int64_t first = (int64_t)task * TASK_ROWS, end = LIN_MIN(first + TASK_ROWS, job->rows);
    uint32_t most_g = job->header->largest[0], most_h = job->header->largest[1];
    uint64_t g = 0, h = 0;
    if (job->weights) {
        for (int64_t row = first; row < end; row++) {
            g += lin_count_row(job, most_g, job->gradients[row].g, job->weights[row]);
            h += lin_count_row(job, most_h, job->gradients[row].h, job->weights[row]);
        }
    } else {
        for (int64_t row = first; row < end; row++) {
            g += lin_count_row(job, most_g, job->gradients[row].g, 1);
            h += lin_count_row(job, most_h, job->gradients[row].h, 1);
        }
    }
    all->sums[0] += (int64_t)g;
    all->sums[1] += (int64_t)h;
}

/* Weighs the rows near the largest. Traffic: reads 8 bytes a row. Limit: memory bandwidth. */
lin_status lin_cpu_tree_count(lin_call *call, lin_error *err)
{
    (void)err;
    sweep all = {.job = call->job};
    lin_parallel_for(call->threads, lin_pieces(all.job->rows, TASK_ROWS), count_rows, &all);
    for (int which = 0; which < 2; which++)
        all.job->header->ample[which] += (uint64_t)all.sums[which];
    return LIN_OK;
}

LIN_SPECIALISED void quantise(sweep *all, int64_t first, int64_t end, bool packed, bool plain)
{
    const lin_growth job = *all->job;
    const lin_scale scale = all->scale;
    int64_t g = 0, h = 0, rows = 0;
    for (int64_t row = first; row < end; row++) {
        const float *weight = !plain && job.weights ? &job.weights[row] : NULL;
        lin_sums fixed = lin_fix_row(&scale, job.gradients[row], weight);
        if (packed)
            ((uint32_t *)job.fixed)[row] = lin_pack(fixed);
        else
            ((lin_sums *)job.fixed)[row] = fixed;
        int64_t in_bag = plain || lin_in_bag(&job, row);
        job.positions[row] = (uint32_t)(row - job.page.first_row) | (in_bag ? 0 : LIN_OUT_OF_BAG);
        g += fixed.g & -in_bag;
        h += fixed.h & -in_bag;
        rows += in_bag;
    }
    all->sums[0] += g;
    all->sums[1] += h;
    all->rows += rows;
}

LIN_VECTORISED static void quantise_rows(void *opaque, size_t task, int worker)
{
    (void)worker;
    sweep *all = opaque;
    const lin_growth *job = all->job;
    int64_t first = job->page.first_row + (int64_t)task * TASK_ROWS;
    int64_t end = LIN_MIN(first + TASK_ROWS, job->page.first_row + job->page.rows);
    if (job->weights || job->rules.subsample < 1)
        quantise(all, first, end, all->scale.packed, false);
    else if (all->scale.packed)
        quantise(all, first, end, true, true);
    else
        quantise(all, first, end, false, true);
}

/* Rounds the page's gradients, and puts its rows in the root.
 * Traffic: reads 8 bytes a row, and writes 8, or 20 unless they are packed.
 * Limit: rounding and converting doubles. */
lin_status lin_cpu_tree_quantise(lin_call *call, lin_error *err)
{
    (void)err;
    const lin_growth *job = call->job;
    sweep all = {.job = job, .scale = lin_scale_of(job, job->header)};
    lin_parallel_for(call->threads, lin_pieces(job->page.rows, TASK_ROWS), quantise_rows, &all);
    lin_grown_node *root = &job->nodes[0];
    root->sums = lin_sums_add(root->sums, (lin_sums){all.sums[0], all.sums[1]});
    root->rows += (uint64_t)all.rows;
    lin_page_counts(job, job->page_index)[0] = (uint32_t)job->page.rows;
    return LIN_OK;
}
