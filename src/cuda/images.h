/* images.h: the kernels of graph/images.h on a GPU.
 *
 * A convolution is one matrix product for a batch of images, which for that lie side by side: in
 * `patches` with a row for each cell of a filter, and in `flat` with a row for each filter. Both
 * have a column for each stop of the window in each image. */
#ifndef LIN_CUDA_IMAGES_H
#define LIN_CUDA_IMAGES_H

#include "graph/images.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const lin_kernel lin_gpu_image_kernels[];

cudaError_t lin_launch_patches(cudaStream_t stream, lin_sliding window, lin_tile images,
                               lin_tile patches);
/* Each cell of an image is the sum of the patches' cells that stand for it. */
cudaError_t lin_launch_unpatch(cudaStream_t stream, lin_sliding window, lin_tile patches,
                               lin_tile images);
/* From responses, an image to a row, to `flat`, or back. */
cudaError_t lin_launch_exchange(cudaStream_t stream, int stops, lin_tile from, lin_tile to);

cudaError_t lin_launch_pool(cudaStream_t stream, lin_sliding window, lin_cell_fn fn, lin_tile x,
                            lin_tile out);
/* lin_pool_winner, for each cell of the pooled images. */
cudaError_t lin_launch_pool_winners(cudaStream_t stream, lin_sliding window, lin_tile x,
                                    lin_tile out);
/* `winners` has no data for a mean. */
cudaError_t lin_launch_unpool(cudaStream_t stream, lin_sliding window, lin_tile winners,
                              lin_tile gradient, lin_tile out);
cudaError_t lin_launch_bias(cudaStream_t stream, lin_cell_fn fn, lin_tile x, lin_tile bias,
                            lin_tile out);

#ifdef __cplusplus
}
#endif

#endif
