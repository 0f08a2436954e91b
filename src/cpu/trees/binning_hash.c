/* binning_hash.c: adds a table's rows to a digest. */
#include "cpu/simd.h"
#include "cpu/trees/binning.h"
#include "trees/bins_digest.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { BLOCK_CELLS = 1 << 16, STEP = 8 };

typedef struct hasher {
    const lin_hash_job *job;
    int64_t block_rows;
    int64_t padded_cols;
    uint32_t *factors; /* [lane][padded column]; 0 for padding and for columns with names */
    int32_t *named_cols, named_count;
    lin_digest absent; /* a sparse row without entries */
} hasher;

LIN_SPECIALISED uint32_t *factors_of(const hasher *self, int lane)
{
    return self->factors + lane % LIN_DIGEST_LANES * self->padded_cols;
}

LIN_SPECIALISED void finish_row(const hasher *self, int64_t row, lin_digest cells, lin_digest *sum)
{
    const lin_hash_job *job = self->job;
    for (int32_t i = 0; i < self->named_count; i++)
        lin_digest_cell(job, self->named_cols[i], row * job->table.stride + self->named_cols[i],
                        &cells);
    lin_digest_row(job->first_row + row, &cells, sum);
}

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2")))

/* Adds the products of STEP words with as many factors, two to each part of `sum`. */
WITH_AVX2 LIN_SPECIALISED __m256i add_products(__m256i sum, __m256i words, const uint32_t *factors)
{
    __m256i even = _mm256_mul_epu32(words, _mm256_loadu_si256((const void *)factors));
    __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(words, 32),
                                   _mm256_loadu_si256((const void *)(factors + 1)));
    return _mm256_add_epi64(sum, _mm256_add_epi64(even, odd));
}

/* These two are lin_bits_of_float, and the `rest` of lin_bits_of_double in each low half. */
WITH_AVX2 LIN_SPECIALISED __m256i bits_of_floats(__m256 values)
{
    __m256 missing = _mm256_cmp_ps(values, values, _CMP_UNORD_Q);
    return _mm256_castps_si256(
        _mm256_blendv_ps(_mm256_add_ps(values, _mm256_setzero_ps()), _mm256_set1_ps(NAN), missing));
}

WITH_AVX2 LIN_SPECIALISED __m256 rests_of_doubles(__m256d values)
{
    __m256i lost = _mm256_sub_epi64(_mm256_castpd_si256(values),
                                    _mm256_castpd_si256(_mm256_cvtps_pd(_mm256_cvtpd_ps(values))));
    lost = _mm256_and_si256(lost, _mm256_castpd_si256(_mm256_cmp_pd(values, values, _CMP_ORD_Q)));
    return _mm256_castsi256_ps(_mm256_add_epi64(lost, _mm256_srli_epi64(lost, 32)));
}

WITH_AVX2 LIN_SPECIALISED lin_digest dot_products(const hasher *self, int64_t first,
                                                  lin_cell_type type)
{
    const void *cells = self->job->table.cells;
    __m256i sums[LIN_DIGEST_LANES] = {0};
    for (int64_t col = 0; col < self->padded_cols; col += STEP) {
        __m256 floats;
        if (type == LIN_FLOAT32) {
            floats = _mm256_loadu_ps((const float *)cells + first + col);
        } else {
            const double *doubles = (const double *)cells + first + col;
            __m256d low = _mm256_loadu_pd(doubles), high = _mm256_loadu_pd(doubles + STEP / 2);
            floats = _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
            __m256 mixed = _mm256_shuffle_ps(rests_of_doubles(low), rests_of_doubles(high), 0x88);
            __m256i rests = _mm256_permute4x64_epi64(_mm256_castps_si256(mixed), 0xD8);
            rests &= _mm256_set1_epi32(self->job->rounded ? 0 : -1);
            LIN_ACROSS_LANES
            for (int lane = 0; lane < LIN_DIGEST_LANES; lane++)
                sums[lane] = add_products(sums[lane], rests, factors_of(self, lane + 1) + col);
        }
        LIN_ACROSS_LANES
        for (int lane = 0; lane < LIN_DIGEST_LANES; lane++)
            sums[lane] =
                add_products(sums[lane], bits_of_floats(floats), factors_of(self, lane) + col);
    }
    __m256i ab = _mm256_add_epi64(_mm256_unpacklo_epi64(sums[0], sums[1]),
                                  _mm256_unpackhi_epi64(sums[0], sums[1]));
    __m256i cd = _mm256_add_epi64(_mm256_unpacklo_epi64(sums[2], sums[3]),
                                  _mm256_unpackhi_epi64(sums[2], sums[3]));
    lin_digest digest;
    _mm256_storeu_si256((void *)digest.lanes,
                        _mm256_add_epi64(_mm256_permute2x128_si256(ab, cd, 0x20),
                                         _mm256_permute2x128_si256(ab, cd, 0x31)));
    return digest;
}

/* Reads up to STEP - 1 cells past each row, so it leaves the table's last rows to the caller. */
WITH_AVX2 static int64_t hash_vectors(const hasher *self, int64_t row, int64_t end, lin_digest *out)
{
    const lin_table *table = &self->job->table;
    lin_digest sum = {0};
    for (end = LIN_MIN(end, table->rows - (STEP - 1) / table->cols - 1); row < end; row++)
        finish_row(self, row,
                   table->type == LIN_FLOAT32
                       ? dot_products(self, row * table->stride, LIN_FLOAT32)
                       : dot_products(self, row * table->stride, LIN_FLOAT64),
                   &sum);
    *out = sum;
    return row;
}
#endif

static lin_digest hash_dense(const hasher *self, int64_t first, int64_t end)
{
    const lin_hash_job *job = self->job;
    lin_digest sum = {0};
#ifdef __x86_64__
    if (!job->exact && __builtin_cpu_supports("avx2")) first = hash_vectors(self, first, end, &sum);
#endif
    for (int64_t row = first; row < end; row++) {
        lin_digest cells = {0};
        for (int64_t col = 0; col < job->table.cols; col++)
            lin_digest_cell(job, col, row * job->table.stride + col, &cells);
        lin_digest_row(job->first_row + row, &cells, &sum);
    }
    return sum;
}

static lin_digest hash_sparse(const hasher *self, int64_t first, int64_t end)
{
    const lin_hash_job *job = self->job;
    const lin_table *table = &job->table;
    lin_digest sum = {0};
    for (int64_t row = first; row < end; row++) {
        lin_digest cells = self->absent, replaced = {0};
        for (int64_t i = table->row_starts[row]; i < table->row_starts[row + 1]; i++) {
            lin_digest_cell(job, table->indices[i], i, &cells);
            lin_digest_cell(job, table->indices[i], -1, &replaced);
        }
        for (int lane = 0; lane < LIN_DIGEST_LANES; lane++)
            cells.lanes[lane] -= replaced.lanes[lane];
        lin_digest_row(job->first_row + row, &cells, &sum);
    }
    return sum;
}

static void hash_block(void *opaque, size_t block, int worker)
{
    (void)worker;
    const hasher *self = opaque;
    const lin_table *table = &self->job->table;
    int64_t first = (int64_t)block * self->block_rows;
    int64_t end = LIN_MIN(first + self->block_rows, table->rows);
    lin_digest sum =
        table->row_starts ? hash_sparse(self, first, end) : hash_dense(self, first, end);
    for (int lane = 0; lane < LIN_DIGEST_LANES; lane++)
        __atomic_fetch_add(&self->job->digest->lanes[lane], sum.lanes[lane], __ATOMIC_RELAXED);
}

static lin_status list_factors(lin_call *call, hasher *self, lin_error *err)
{
    const int64_t *starts = self->job->name_starts, cols = self->job->table.cols;
    self->padded_cols = (cols + STEP - 1) / STEP * STEP;
    size_t bytes = (size_t)self->padded_cols * (LIN_DIGEST_LANES + 1) * sizeof(uint32_t);
    void *space = NULL;
    LIN_TRY(call->scratch(call, bytes, &space, err));
    self->factors = memset(space, 0, bytes);
    self->named_cols = (int32_t *)self->factors + LIN_DIGEST_LANES * self->padded_cols;
    for (int32_t col = 0; col < cols; col++) {
        bool named = starts && starts[col + 1] > starts[col];
        if (named) self->named_cols[self->named_count++] = col;
        for (int lane = 0; !named && lane < LIN_DIGEST_LANES; lane++)
            factors_of(self, lane)[col] = lin_digest_factor(col, lane);
    }
    return LIN_OK;
}

lin_status lin_cpu_hash_rows(lin_call *call, lin_error *err)
{
    const lin_hash_job *job = call->job;
    const lin_table *table = &job->table;
    hasher self = {.job = job};
    if (!table->row_starts) LIN_TRY(list_factors(call, &self, err));
    for (int64_t col = 0; job->name_starts && col < table->cols; col++)
        lin_digest_cell(job, col, -1, &self.absent);
    self.block_rows = BLOCK_CELLS / (lin_stored_cells(table) / table->rows + 1) + 1;
    lin_parallel_for(call->threads, (size_t)((table->rows - 1) / self.block_rows + 1), hash_block,
                     &self);
    return LIN_OK;
}
