/* gpu_matrix.h: a script's input that lies on the GPU, copied and hashed without leaving it. */
#ifndef LIN_API_GPU_MATRIX_H
#define LIN_API_GPU_MATRIX_H

#include "data/foreign.h"
#include "engine/engine.h"

/* `first` describes column 0, and the others follow `col_bytes` apart. The cells have been read
 * when it returns. The caller releases *out. */
LIN_CHECKED lin_status lin_matrix_from_gpu(lin_engine *engine, lin_foreign_column first,
                                           int64_t rows, int64_t cols, int64_t col_bytes,
                                           lin_value **out, lin_key *key, lin_error *err);

#endif
