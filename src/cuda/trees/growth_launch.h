/* growth_launch.h: the launchers of the kernels that trees/growth.h describes.
 *
 * Rows stay where they are. Each pass streams over their positions, and lists the rows of the
 * children whose histograms are built. `counts` has each node's in-bag rows in a page. An
 * expansion's part of `lists` is as long as its parent's count; the left child fills it from the
 * front and the right from the back. Atomics make that order vary, but every sum is of integers. */
#ifndef LIN_CUDA_TREES_GROWTH_LAUNCH_H
#define LIN_CUDA_TREES_GROWTH_LAUNCH_H

#include "trees/growth.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lin_launch_target {
    cudaStream_t stream;
    int processors, most_shared_bytes;
    bool early; /* a kernel may start before the last has ended, and wait for it on the GPU */
} lin_launch_target;

/* Whether the current GPU runs a build of these kernels that can wait so. */
bool lin_growth_kernels_wait(void);

typedef cudaError_t lin_growth_launcher(lin_launch_target queue, const lin_growth *job);

lin_growth_launcher lin_launch_tree_begin, lin_launch_tree_measure, lin_launch_tree_count,
    lin_launch_tree_quantise, lin_launch_tree_apply, lin_launch_tree_route,
    lin_launch_tree_histogram;

/* tree_plan is a search, and then a plan from what that has found. */
typedef struct lin_candidates {
    lin_tree_split *splits; /* [slots][per_slot] */
    int slots, per_slot;
} lin_candidates;

/* The room that the job's pass needs. */
lin_candidates lin_tree_candidates(const lin_growth *job);
cudaError_t lin_launch_tree_search(lin_launch_target queue, const lin_growth *job,
                                   lin_candidates found);
cudaError_t lin_launch_tree_plan(lin_launch_target queue, const lin_growth *job,
                                 lin_candidates found);

cudaError_t lin_launch_tree_walk(lin_launch_target queue, const lin_walk *job);
cudaError_t lin_launch_tree_fill(lin_launch_target queue, const lin_fill *job);

#ifdef __cplusplus
}
#endif

#endif
