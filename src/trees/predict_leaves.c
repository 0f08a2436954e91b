/* predict_leaves.c: the leaf that each row reaches in each tree. */
#include "trees/predict.h"

enum { TASK_ROWS = 256 };

typedef struct finding {
    const lin_tree_entry *trees;
    int64_t tree_count;
    const lin_walk_job *job;
} finding;

static void find_for_rows(void *opaque, size_t task, int worker)
{
    (void)worker;
    const finding *all = opaque;
    const lin_walk_job *job = all->job;
    int64_t first = (int64_t)task * TASK_ROWS, end = LIN_MIN(job->rows.count, first + TASK_ROWS);
    for (int64_t t = 0; t < all->tree_count; t++) {
        const lin_exact_node *root = (const lin_exact_node *)job->nodes + all->trees[t].root;
        for (int64_t row = first; row < end; row++)
            job->out[row * all->tree_count + t] =
                (float)(lin_exact_leaf(job, all->trees[t], row) - root);
    }
}

void lin_find_leaves(const lin_flat_model *flat, size_t first, size_t end, const lin_walk_job *job,
                     lin_threads *threads)
{
    finding all = {flat->trees + first, (int64_t)(end - first), job};
    lin_parallel_for(threads, (size_t)(job->rows.count + TASK_ROWS - 1) / TASK_ROWS, find_for_rows,
                     &all);
}
