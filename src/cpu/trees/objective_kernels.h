/* objective_kernels.h: what the files of lin_cpu_objective_kernels share. */
#ifndef LIN_CPU_TREES_OBJECTIVE_KERNELS_H
#define LIN_CPU_TREES_OBJECTIVE_KERNELS_H

#include "cpu/simd.h"
#include "graph/backend.h"
#include "trees/gradients.h"

/* A block's temporaries stay in the first cache, and a task repays handing it to a thread. */
enum { LIN_SCORE_BLOCK = 512, LIN_SCORE_TASK = 32 * LIN_SCORE_BLOCK };

static inline size_t lin_score_tasks(int64_t rows)
{
    return (size_t)((rows + LIN_SCORE_TASK - 1) / LIN_SCORE_TASK);
}

/* The output's labels for `count` rows, copied to `spare` if they are not side by side. */
static inline const float *lin_block_labels(const lin_scored_rows *rows, int output, int64_t first,
                                            int count, float *spare)
{
    if (rows->columns == 1) return rows->labels + first;
    for (int i = 0; i < count; i++)
        spare[i] = lin_label_of(rows, output, first + i);
    return spare;
}

/* lin_softmax_of, for `count` rows. Unless `shares` is NULL, each class's share goes to its g. */
LIN_SPECIALISED void lin_block_softmax(const lin_scored_rows *rows, int64_t first, int count,
                                       float *restrict tops, float *restrict sums,
                                       lin_gradient *restrict shares)
{
    for (int i = 0; i < count; i++) {
        tops[i] = -FLT_MAX;
        sums[i] = 0;
    }
    for (int k = 0; k < rows->outputs; k++) {
        const float *margins = rows->margins + k * rows->count + first;
        for (int i = 0; i < count; i++)
            tops[i] = lin_softmax_raise(tops[i], margins[i]);
    }
    for (int k = 0; k < rows->outputs; k++) {
        int64_t start = k * rows->count + first;
        const float *margins = rows->margins + start;
        for (int i = 0; i < count; i++) {
            float share = lin_softmax_share(margins[i], tops[i]);
            sums[i] += share;
            if (shares) shares[start + i] = lin_gradient_of(share, share);
        }
    }
}

lin_kernel_fn lin_cpu_score_means;
lin_kernel_fn lin_cpu_score_sort, lin_cpu_score_pairs, lin_cpu_score_queries, lin_cpu_score_curve;

#endif
