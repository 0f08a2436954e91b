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
} lin_launch_target;

typedef cudaError_t lin_growth_launcher(lin_launch_target queue, const lin_growth *job);

lin_growth_launcher lin_launch_tree_begin, lin_launch_tree_measure, lin_launch_tree_count,
    lin_launch_tree_quantise, lin_launch_tree_apply, lin_launch_tree_route,
    lin_launch_tree_histogram, lin_launch_tree_plan;

size_t lin_tree_candidate_count(const lin_growth *job);
cudaError_t lin_launch_tree_evaluate(lin_launch_target queue, const lin_growth *job,
                                     lin_tree_split *candidates);

cudaError_t lin_launch_tree_walk(lin_launch_target queue, const lin_walk *job);
cudaError_t lin_launch_tree_fill(lin_launch_target queue, const lin_fill *job);

#ifdef __cplusplus
}
#endif

#endif
