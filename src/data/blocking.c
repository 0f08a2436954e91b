#include "data/blocking.h"

#include <inttypes.h>
#include <math.h>

enum { BLOCKS_IN_BUDGET = 32, LEAST_SHARED_BYTES = 16 << 20 };

double lin_block_bytes(lin_blocking blocking)
{
    size_t bytes = LIN_MAX(blocking.budget / BLOCKS_IN_BUDGET, (size_t)LIN_LEAST_BLOCK_BYTES);
    return (double)LIN_MIN(bytes, (size_t)LIN_MOST_BLOCK_BYTES);
}

int64_t lin_block_rows(lin_blocking blocking, double row_bytes)
{
    double rows = lin_block_bytes(blocking) / LIN_MAX(row_bytes, sizeof(double));
    return rows < 1 ? 1 : INT64_C(1) << ilogb(rows);
}

int lin_shards_for(lin_blocking blocking, double bytes)
{
    if (blocking.shards <= 1) return 1;
    return bytes >= LIN_MIN(lin_block_bytes(blocking), LEAST_SHARED_BYTES) ? blocking.shards : 1;
}

int lin_shard_of_row(int64_t row, int64_t rows, int shards, int64_t *end)
{
    int64_t share = (rows + shards - 1) / shards, shard = row / share;
    *end = LIN_MIN((shard + 1) * share, rows);
    return (int)shard;
}

lin_status lin_matrix_check_room(lin_memory *memory, int64_t rows, int64_t cols, lin_error *err)
{
    LIN_TRY(lin_matrix_check_size(rows, cols, err));
    double needed = (double)rows * (double)cols * sizeof(double);
    if (needed <= (double)lin_memory_used(memory, LIN_HOST).budget) return LIN_OK;
    double room = (double)lin_memory_capacity(memory);
    if (needed <= room) return LIN_OK;
    return lin_fail(err, LIN_ERR_MEMORY,
                    "out of memory: a dense matrix of %" PRId64 " x %" PRId64
                    " needs %.1f GB, and memory and disk have room for %.1f GB",
                    rows, cols, needed / 1e9, room / 1e9);
}

lin_status lin_matrix_new_in_blocks(lin_memory *memory, lin_blocking blocking, int64_t rows,
                                    int64_t cols, lin_position origin, lin_value **out,
                                    lin_error *err)
{
    *out = NULL;
    LIN_TRY(lin_matrix_check_room(memory, rows, cols, err));
    double row_bytes = (double)cols * sizeof(double), bytes = (double)rows * row_bytes;
    if (bytes == 0) return lin_matrix_new(memory, rows, cols, origin, out, err);

    int64_t most_rows = lin_is_large(blocking, bytes) ? lin_block_rows(blocking, row_bytes) : rows;
    int shards = lin_shards_for(blocking, bytes);
    LIN_TRY(lin_matrix_with_room(rows, cols, (size_t)(rows / most_rows + shards), out, err));
    lin_status status = LIN_OK;
    for (int64_t first = 0, end = 0; first < rows && status == LIN_OK; first = end) {
        int shard = lin_shard_of_row(first, rows, shards, &end);
        end = LIN_MIN(end, first + most_rows);
        status = lin_matrix_add_rows(*out, memory, first, end - first, shard, origin, err);
    }
    if (status == LIN_OK) return LIN_OK;
    lin_value_release(*out);
    *out = NULL;
    return status;
}
