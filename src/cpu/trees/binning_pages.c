/* binning_pages.c: turns cells into bins, a block of rows at a time. */
#include "cpu/simd.h"
#include "cpu/trees/binning.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* A block's rows meet one group's cuts while those are in the cache. */
enum { BLOCK_ROWS = 512, TILE_ROWS = 64, LISTED_CELLS = 256 };

typedef void rows_fn(const lin_bin_job *job, int64_t first, int64_t end);

typedef struct blocks {
    const lin_bin_job *job;
    rows_fn *run;
} blocks;

static void run_block(void *opaque, size_t block, int worker)
{
    (void)worker;
    const blocks *self = opaque;
    int64_t first = (int64_t)block * BLOCK_ROWS;
    self->run(self->job, first, LIN_MIN(first + BLOCK_ROWS, self->job->rows));
}

/* Rows count from the job's first. */
static void for_each_block(lin_call *call, rows_fn *run)
{
    blocks self = {call->job, run};
    lin_parallel_for(call->threads, ((size_t)self.job->rows + BLOCK_ROWS - 1) / BLOCK_ROWS,
                     run_block, &self);
}

static void note_bad_cell(const lin_bin_job *job, int64_t row, int64_t col)
{
    uint64_t cell = (uint64_t)((job->first_row + row) * job->table.cols + col);
    uint64_t first = __atomic_load_n(job->bad_cell, __ATOMIC_RELAXED);
    while (cell < first && !__atomic_compare_exchange_n(job->bad_cell, &first, cell, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
}

LIN_SPECIALISED int32_t encode(const lin_bin_job *job, int64_t row, int64_t col, float value)
{
    int32_t bin = lin_encode_cell(job, &job->encoders[col], value);
    if (bin >= 0) return bin;
    note_bad_cell(job, row, col);
    return job->encoders[col].missing_bin;
}

/* ---- Dense pages --------------------------------------------------------------------------- */

LIN_SPECIALISED void store(const lin_bin_job *job, int64_t row, int64_t col, int32_t bin)
{
    int64_t index = lin_dense_index(&(lin_page){.rows = job->page_rows}, row, (int32_t)col);
    if (job->layout == LIN_PAGE_BYTES)
        ((uint8_t *)job->cells)[index] = (uint8_t)bin;
    else
        ((uint16_t *)job->cells)[index] = (uint16_t)bin;
}

#ifdef __x86_64__
enum { WINDOW = 16 };

/* How many of WINDOW cuts are at most `value`. */
__attribute__((target("avx2"))) static inline int32_t count_up_to(const float *cuts, __m256 value)
{
    __m256i low = _mm256_castps_si256(_mm256_cmp_ps(_mm256_loadu_ps(cuts), value, _CMP_LE_OQ));
    __m256i high = _mm256_castps_si256(_mm256_cmp_ps(_mm256_loadu_ps(cuts + 8), value, _CMP_LE_OQ));
    return __builtin_popcount((unsigned)_mm256_movemask_epi8(_mm256_packs_epi32(low, high))) >> 1;
}

/* Two comparisons with WINDOW cuts each: one finds the window, and one the bin in it. */
__attribute__((target("avx2"))) static void search_windows(const float *cuts, int32_t count,
                                                           const float *values, int32_t *bins)
{
    float window_ends[WINDOW];
    for (int i = 0; i < WINDOW; i++)
        window_ends[i] = (i + 1) * WINDOW < count ? cuts[(i + 1) * WINDOW] : NAN;
    for (int i = 0; i < TILE_ROWS; i++) {
        __m256 value = _mm256_set1_ps(values[i]);
        int32_t first = count_up_to(window_ends, value) * WINDOW;
        first = LIN_MIN(first, count - WINDOW);
        int32_t bin = first + count_up_to(cuts + first, value) - 1;
        bins[i] = LIN_MAX(bin, 0);
    }
}
#endif

/* lin_search_cuts for a tile, in step, so that no search waits for its own last comparison. */
LIN_SPECIALISED void search_tile(const float *restrict cuts, int32_t count,
                                 const float *restrict values, int32_t *restrict bins)
{
#ifdef __x86_64__
    if (count >= WINDOW && count <= WINDOW * WINDOW && __builtin_cpu_supports("avx2")) {
        search_windows(cuts, count, values, bins);
        return;
    }
#endif
    memset(bins, 0, TILE_ROWS * sizeof *bins);
    while (count > 1) {
        int32_t half = count / 2;
        for (int i = 0; i < TILE_ROWS; i++)
            bins[i] += half & -(int32_t)(cuts[bins[i] + half] <= values[i]);
        count -= half;
    }
}

/* The job is a copy, so that the bytes stored cannot be taken to change it. */
LIN_SPECIALISED void bin_tile(const lin_bin_job *job, int64_t row, int rows, int64_t col)
{
    float values[TILE_ROWS] = {0};
    int32_t bins[TILE_ROWS];
    if (col >= job->table.cols) {
        for (int i = 0; i < rows; i++)
            store(job, row + i, col, 0);
        return;
    }
    const lin_encoder *encoder = &job->encoders[col];
    for (int i = 0; i < rows; i++)
        values[i] =
            lin_training_cell(&job->table, (job->first_row + row + i) * job->table.stride + col);
    if (encoder->code_count < 0) {
        int32_t missing_bin = encoder->missing_bin;
        search_tile(job->values + encoder->first_bin, encoder->value_bins, values, bins);
        for (int i = 0; i < TILE_ROWS; i++)
            bins[i] = isnan(values[i]) ? missing_bin : bins[i];
    } else {
        for (int i = 0; i < rows; i++)
            bins[i] = encode(job, row + i, col, values[i]);
    }
    for (int i = 0; i < rows; i++)
        store(job, row + i, col, bins[i]);
}

LIN_VECTORISED static void dense_from_dense(const lin_bin_job *shared, int64_t first, int64_t end)
{
    const lin_bin_job job = *shared;
    for (int64_t group = 0; group < job.table.cols; group += LIN_GROUP_FEATURES)
        for (int64_t row = first; row < end; row += TILE_ROWS)
            for (int64_t col = group; col < group + LIN_GROUP_FEATURES; col++)
                bin_tile(&job, row, (int)LIN_MIN(TILE_ROWS, end - row), col);
}

static void dense_from_sparse(const lin_bin_job *job, int64_t first, int64_t end)
{
    const lin_table *table = &job->table;
    const int64_t *starts = table->row_starts + job->first_row;
    for (int64_t group = 0; group < table->cols; group += LIN_GROUP_FEATURES) {
        for (int64_t col = group; col < group + LIN_GROUP_FEATURES; col++)
            store(job, first, col, col < table->cols ? job->encoders[col].implicit_bin : 0);
        size_t cell_bytes = job->layout == LIN_PAGE_BYTES ? sizeof(uint8_t) : sizeof(uint16_t);
        size_t row_bytes = LIN_GROUP_FEATURES * cell_bytes;
        char *implicit = (char *)job->cells + (size_t)(group * job->page_rows) * cell_bytes +
                         (size_t)first * row_bytes;
        for (size_t row = 1; row < (size_t)(end - first); row++)
            memcpy(implicit + row * row_bytes, implicit, row_bytes);
    }
    for (int64_t row = first; row < end; row++)
        for (int64_t i = starts[row]; i < starts[row + 1]; i++)
            store(job, row, table->indices[i],
                  encode(job, row, table->indices[i], lin_training_cell(table, i)));
}

lin_status lin_cpu_bin_dense(lin_call *call, lin_error *err)
{
    (void)err;
    const lin_bin_job *job = call->job;
    for_each_block(call, job->table.row_starts ? dense_from_sparse : dense_from_dense);
    return LIN_OK;
}

/* ---- Sparse pages -------------------------------------------------------------------------- */

/* The cells that the table stores for one row. */
typedef struct row_cells {
    int64_t first, count;
    const int32_t *cols; /* NULL if it has them all */
} row_cells;

LIN_SPECIALISED row_cells cells_of(const lin_bin_job *job, int64_t row)
{
    const lin_table *table = &job->table;
    row += job->first_row;
    if (!table->row_starts) return (row_cells){row * table->stride, table->cols, NULL};
    int64_t first = table->row_starts[row], count = table->row_starts[row + 1] - first;
    return (row_cells){first, count, count > 0 ? table->indices + first : NULL};
}

/* For a number it takes no search, and no branch that the value decides. */
LIN_SPECIALISED bool needs_entry(const lin_bin_job *job, int64_t row, row_cells cells, int64_t i)
{
    int64_t col = cells.cols ? cells.cols[i] : i;
    const lin_encoder *encoder = &job->encoders[col];
    float value = lin_training_cell(&job->table, cells.first + i);
    if (encoder->code_count >= 0) return encode(job, row, col, value) != encoder->implicit_bin;
    int inside = (value >= encoder->implicit_low) & (value <= encoder->implicit_high);
    int missing = (isnan(value) != 0) & (encoder->missing_bin == encoder->implicit_bin);
    return !(inside | missing);
}

static void count_rows(const lin_bin_job *shared, int64_t first, int64_t end)
{
    const lin_bin_job job = *shared;
    for (int64_t row = first; row < end; row++) {
        row_cells cells = cells_of(&job, row);
        int64_t entries = 0;
        for (int64_t i = 0; i < cells.count; i++)
            entries += needs_entry(&job, row, cells, i);
        job.row_starts[row + 1] = entries;
    }
}

lin_status lin_cpu_count_entries(lin_call *call, lin_error *err)
{
    (void)err;
    const lin_bin_job *job = call->job;
    for_each_block(call, count_rows);
    job->row_starts[0] = 0;
    for (int64_t row = 0; row < job->rows; row++)
        job->row_starts[row + 1] += job->row_starts[row];
    return LIN_OK;
}

/* The searches go in step here too, which in a wide table overlaps their cache misses. */
static void encode_listed(const lin_bin_job *job, int64_t row, row_cells cells,
                          const int32_t *listed, int count, uint32_t *entries)
{
    struct {
        const float *cuts;
        int32_t count;
        float value;
    } searches[LISTED_CELLS];
    int32_t longest = 0;
    for (int i = 0; i < count; i++) {
        int64_t col = cells.cols ? cells.cols[listed[i]] : listed[i];
        const lin_encoder *encoder = &job->encoders[col];
        float value = lin_training_cell(&job->table, cells.first + listed[i]);
        bool is_number = encoder->code_count < 0 && !isnan(value);
        searches[i].cuts =
            job->values + encoder->first_bin + (is_number ? 0 : encode(job, row, col, value));
        searches[i].count = is_number ? encoder->value_bins : 0;
        searches[i].value = value;
        longest = LIN_MAX(longest, searches[i].count);
    }
    for (; longest > 1; longest -= longest / 2) {
        for (int i = 0; i < count; i++) {
            int32_t half = searches[i].count >> 1;
            searches[i].cuts += half & -(int32_t)(searches[i].cuts[half] <= searches[i].value);
            searches[i].count -= half;
        }
    }
    for (int i = 0; i < count; i++)
        entries[i] = (uint32_t)(searches[i].cuts - job->values);
}

static void fill_rows(const lin_bin_job *shared, int64_t first, int64_t end)
{
    const lin_bin_job job = *shared;
    uint32_t *entries = (uint32_t *)job.cells + job.row_starts[first];
    int32_t listed[LISTED_CELLS] = {0};
    for (int64_t row = first; row < end; row++) {
        row_cells cells = cells_of(&job, row);
        for (int64_t i = 0; i < cells.count;) {
            int count = 0;
            for (int64_t stop = LIN_MIN(i + LISTED_CELLS, cells.count); i < stop; i++) {
                listed[count] = (int32_t)i;
                count += needs_entry(&job, row, cells, i);
            }
            encode_listed(&job, row, cells, listed, count, entries);
            entries += count;
        }
    }
}

lin_status lin_cpu_bin_sparse(lin_call *call, lin_error *err)
{
    (void)err;
    for_each_block(call, fill_rows);
    return LIN_OK;
}
