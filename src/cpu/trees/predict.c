/* predict.c: the CPU's kernels of trees/predict_walk.h. */
#include "cpu/simd.h"
#include "cpu/trees/tables.h"
#include "trees/predict_walk.h"

/* A block of rows goes through one tree at a time, LANES rows at once so that their loads overlap.
 * Its keys should stay in the second-level cache beside the tree. */
enum { LANES = 8, MOST_BLOCK_ROWS = 256, BLOCK_BYTES = 128 << 10, LINK_ROWS = 4096 };
/* So many levels are walked without asking whether all lanes have arrived. */
enum { UNASKED_LEVELS = 8 };

typedef struct blocks {
    const lin_walk_job *job;
    int64_t rows;   /* in a block; a multiple of LANES */
    size_t pitch;   /* keys in a row, the spare slot included */
    uint32_t *keys; /* a block for each worker, as [row / LANES][slot][row % LANES] */
    bool plain;     /* dense float32 cells that need no recoding */
} blocks;

static size_t tasks_for(int64_t rows, int64_t each)
{
    return (size_t)((rows + each - 1) / each);
}

static int64_t block_rows(const lin_call *call, int64_t rows, int64_t most)
{
    int64_t share = (int64_t)tasks_for(rows, (int64_t)LANES * lin_threads_count(call->threads));
    return LANES * LIN_MAX(LIN_MIN(LIN_MIN(most, MOST_BLOCK_ROWS) / LANES, share), 1);
}

/* ---- Packed nodes -------------------------------------------------------------------------- */

static uint32_t *row_keys(const blocks *self, uint32_t *keys, int64_t row)
{
    return keys + (size_t)(row / LANES) * self->pitch * LANES + row % LANES;
}

static void stage_dense(const blocks *self, int64_t first, int64_t count, uint32_t *keys)
{
    const lin_walk_rows rows = self->job->rows;
    for (int64_t i = 0; i < count && rows.slots > 0; i++) {
        uint32_t *to = row_keys(self, keys, i);
        const float *cells = (const float *)rows.cells + (first + i) * rows.stride;
        if (self->plain)
            for (int64_t slot = 0; slot < rows.slots; slot++)
                to[slot * LANES] = lin_cell_key(cells[rows.sources[slot].column]);
        else
            for (int64_t slot = 0; slot < rows.slots; slot++)
                to[slot * LANES] =
                    lin_cell_key((float)lin_slot_value(&rows, first + i, (uint32_t)slot, false));
    }
}

static void stage_sparse(const blocks *self, int64_t first, int64_t count, uint32_t *keys)
{
    const lin_walk_rows *rows = &self->job->rows;
    for (int32_t slot = 0; slot < rows->slots; slot++) {
        uint32_t absent = self->job->absent_missing
                              ? LIN_MISSING_KEY
                              : lin_cell_key((float)lin_cell_value(rows, rows->sources[slot], 0));
        for (int lane = 0; lane < LANES; lane++)
            keys[slot * LANES + lane] = absent;
    }
    for (int64_t i = LANES; i < count; i += LANES)
        memcpy(row_keys(self, keys, i), keys, (size_t)rows->slots * LANES * sizeof *keys);
    for (int64_t i = 0; i < count; i++) {
        uint32_t *to = row_keys(self, keys, i);
        int64_t end = rows->row_starts[first + i + 1] - rows->first_entry;
        for (int64_t at = rows->row_starts[first + i] - rows->first_entry; at < end; at++) {
            int64_t slot = rows->column_slots[rows->indices[at]];
            if (slot < 0) continue;
            double cell = lin_cell_value(rows, rows->sources[slot], lin_stored_cell(rows, at));
            to[slot * LANES] = lin_cell_key((float)cell);
        }
    }
}

/* Adds one tree's leaves to the sums of LANES rows. */
LIN_SPECIALISED void walk_lanes(const lin_walk_job *job, bool has_sets, lin_tree_entry tree,
                                const uint32_t *keys, float *sums)
{
    const int shift = job->distance_shift;
    const uint32_t slot_bits = (1U << shift) - 4;
    const lin_packed_node *at[LANES];
    for (int lane = 0; lane < LANES; lane++)
        at[lane] = (const lin_packed_node *)job->nodes + tree.root;
    for (uint32_t level = 0; level < tree.depth; level++) {
        if (level >= UNASKED_LEVELS) {
            uint32_t words = 0;
#pragma GCC unroll 8
            for (int lane = 0; lane < LANES; lane++)
                words |= at[lane]->word;
            if (words >> shift == 0) break;
        }
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            lin_packed_node node = {at[lane]->test, at[lane]->word};
            uint32_t key = keys[(size_t)(node.word & slot_bits) * (LANES / 4) + (size_t)lane];
            at[lane] +=
                (node.word >> shift) + lin_packed_goes_right(node, key, has_sets, job->sets);
        }
    }
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
        sums[lane] += lin_f32_of_bits(at[lane]->test);
}

LIN_SPECIALISED void walk_trees(const blocks *self, bool has_sets, int output, int64_t count,
                                const uint32_t *keys, float *sums)
{
    const lin_walk_job *job = self->job;
    for (int32_t t = job->output_starts[output]; t < job->output_starts[output + 1]; t++)
        for (int64_t i = 0; i < count; i += LANES)
            walk_lanes(job, has_sets, job->trees[t], keys + (size_t)i * self->pitch, sums + i);
}

static void packed_block(void *state, size_t task, int worker)
{
    const blocks *self = state;
    const lin_walk_job *job = self->job;
    int64_t first = (int64_t)task * self->rows,
            count = LIN_MIN(self->rows, job->rows.count - first);
    uint32_t *keys = self->keys + (size_t)worker * (size_t)self->rows * self->pitch;
    /* Lanes past the last row walk too. */
    memset(row_keys(self, keys, (count - 1) / LANES * LANES), 0,
           self->pitch * LANES * sizeof *keys);
    for (int64_t i = 0; i < count; i++)
        row_keys(self, keys, i)[(size_t)job->rows.slots * LANES] = 0;
    (job->rows.row_starts ? stage_sparse : stage_dense)(self, first, count, keys);

    float sums[MOST_BLOCK_ROWS] = {0};
    for (int output = 0; output < job->outputs; output++) {
        for (int64_t i = 0; i < count; i++)
            sums[i] = job->starts[(first + i) * job->start_stride + output];
        if (job->has_sets)
            walk_trees(self, true, output, count, keys, sums);
        else
            walk_trees(self, false, output, count, keys, sums);
        for (int64_t i = 0; i < count; i++)
            job->out[(first + i) * job->outputs + output] = sums[i];
    }
}

static lin_status predict_packed(lin_call *call, lin_error *err)
{
    const lin_walk_job *job = call->job;
    blocks self = {.job = job, .pitch = (size_t)job->rows.slots + 1};
    self.rows =
        block_rows(call, job->rows.count, (int64_t)LIN_MAX(BLOCK_BYTES / 4 / self.pitch, 32));
    self.plain = !job->rows.doubles && isnan(job->rows.missing);
    for (int32_t slot = 0; slot < job->rows.slots; slot++)
        if (job->rows.sources[slot].recoding_count >= 0) self.plain = false;
    size_t keys = (size_t)lin_threads_count(call->threads) * (size_t)self.rows * self.pitch;
    void *scratch = NULL;
    LIN_TRY(call->scratch(call, keys * sizeof *self.keys, &scratch, err));
    self.keys = scratch;
    lin_parallel_for(call->threads, tasks_for(job->rows.count, self.rows), packed_block, &self);
    return LIN_OK;
}

/* ---- Exact nodes, and links ---------------------------------------------------------------- */

static void exact_block(void *state, size_t task, int worker)
{
    (void)worker;
    const blocks *self = state;
    const lin_walk_job job = *self->job;
    int64_t first = (int64_t)task * self->rows, count = LIN_MIN(self->rows, job.rows.count - first);
    double sums[MOST_BLOCK_ROWS];
    for (int output = 0; output < job.outputs; output++) {
        for (int64_t i = 0; i < count; i++)
            sums[i] = job.starts[(first + i) * job.start_stride + output];
        for (int32_t t = job.output_starts[output]; t < job.output_starts[output + 1]; t++)
            for (int64_t i = 0; i < count; i++)
                sums[i] = lin_exact_add(&job, job.trees[t], first + i, sums[i]);
        for (int64_t i = 0; i < count; i++)
            job.out[(first + i) * job.outputs + output] = (float)sums[i];
    }
}

static lin_status predict_exact(lin_call *call, lin_error *err)
{
    (void)err;
    const lin_walk_job *job = call->job;
    blocks self = {.job = job, .rows = block_rows(call, job->rows.count, 64)};
    lin_parallel_for(call->threads, tasks_for(job->rows.count, self.rows), exact_block, &self);
    return LIN_OK;
}

static void link_block(void *state, size_t task, int worker)
{
    (void)worker;
    const lin_link_job *job = state;
    int64_t end = LIN_MIN(job->rows, (int64_t)(task + 1) * LINK_ROWS);
    for (int64_t row = (int64_t)task * LINK_ROWS; row < end; row++)
        lin_link_row(job, row);
}

static lin_status predict_link(lin_call *call, lin_error *err)
{
    (void)err;
    lin_link_job job = *(const lin_link_job *)call->job;
    lin_parallel_for(call->threads, tasks_for(job.rows, LINK_ROWS), link_block, &job);
    return LIN_OK;
}

const lin_kernel lin_cpu_predict_kernels[] = {
    {"predict_packed", predict_packed},
    {"predict_exact", predict_exact},
    {"predict_link", predict_link},
    {0},
};
