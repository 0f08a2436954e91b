/* A pass's histograms and splits, as tasks.
 *
 * A task takes one expansion and one block of features, and builds, subtracts and searches while
 * the bins are in cache. A histogram reaches its slot only if the next pass is better off with it.
 * Rows that one task cannot have, since there are several pages or it would hold up the others,
 * are summed into the slot beforehand, in pieces. */
#include "cpu/simd.h"
#include "cpu/trees/growth.h"

#include <pthread.h>

enum {
    LINE_BYTES = 64,
    LOCKS = 16,
    LEAST_PIECE_ROWS = 2048,
    TASKS_PER_THREAD = 3,
    SPARSE_BLOCK_BINS = 1 << 18,
    CACHED_SLOT_BINS = 1 << 15
};

typedef enum child_source { NOT_NEEDED, BUILT, SUMMED_AHEAD, SUBTRACTED } child_source;

typedef struct child {
    child_source source;
    bool stored;
    lin_row_list rows;
} child;

typedef struct piece {
    int32_t slot;
    lin_row_list rows;
} piece;

/* One worker's own. */
typedef struct bench {
    void *adding;
    lin_sums *bins;
    lin_tree_split *bests; /* for each slot */
    uint32_t *sets;        /* the same */
    lin_rank *ranks;
} bench;

typedef struct pass {
    const lin_growth *job;
    lin_scale scale;
    int threads;
    int32_t slots, block_count, piece_count;
    int64_t most_bins; /* in a block */
    lin_feature_block *blocks;
    child *children; /* for each slot */
    piece *pieces;
    bench *benches;
    pthread_mutex_t locks[LOCKS];
} pass;

static const lin_grown_node *node_in(const lin_growth *job, int32_t slot)
{
    return &job->nodes[job->expansions[slot / 2].left + slot % 2];
}

static lin_sums *stored_bins(const lin_growth *job, int32_t slot, const lin_feature_block *block)
{
    return lin_histogram_at(job, job->pass, slot) + block->first_bin;
}

/* ---- Planning ------------------------------------------------------------------------------ */

static int64_t first_bin_of(const lin_growth *job, int32_t feature)
{
    return feature < job->feature_count ? job->features[feature].first_bin : job->total_bins;
}

static int32_t first_feature_from(const lin_growth *job, int64_t bin)
{
    int32_t low = 0;
    for (int32_t high = job->feature_count; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (job->features[middle].first_bin < bin)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void cut_blocks(pass *all)
{
    const lin_growth *job = all->job;
    for (int32_t index = 0, first = 0; index < all->block_count; index++) {
        int32_t end =
            index + 1 == all->block_count ? job->feature_count
            : job->page.layout != LIN_PAGE_SPARSE
                ? first + LIN_GROUP_FEATURES
                : first_feature_from(job, job->total_bins * (index + 1) / all->block_count);
        int64_t first_bin = first_bin_of(job, first), bins = first_bin_of(job, end) - first_bin;
        all->blocks[index] = (lin_feature_block){first, end, first_bin, bins};
        all->most_bins = LIN_MAX(all->most_bins, bins);
        first = end;
    }
}

/* Whether the node's histogram is left in its slot. To write and read it costs as much as to add
 * a few cells to each bin, so a node with fewer has both of its children built. */
static bool is_stored(const lin_growth *job, const lin_grown_node *node)
{
    if (job->rules.max_depth > 0 && node->depth + 1 >= job->rules.max_depth) return false;
    if (!job->only_page) return true;
    const lin_page *page = &job->page;
    double cells = page->layout == LIN_PAGE_SPARSE
                       ? (double)(page->row_starts[page->rows] - page->row_starts[0]) / page->rows
                       : job->feature_count;
    double cells_per_bin = job->total_bins > CACHED_SLOT_BINS ? 4 : 1;
    return (double)node->rows * cells >= cells_per_bin * (double)job->total_bins;
}

/* Returns the number of rows to add. */
static int64_t choose_sources(pass *all, bool with_rows)
{
    const lin_growth *job = all->job;
    int64_t rows = 0;
    for (int32_t slot = 0; slot < all->slots; slot++) {
        const lin_expansion *expansion = &job->expansions[slot / 2];
        child *next = &all->children[slot];
        *next = (child){NOT_NEEDED, false, {NULL, 0}};
        if (!expansion->searched || slot % 2 >= lin_child_count(expansion)) continue;
        const lin_grown_node *left = &job->nodes[expansion->left];
        next->stored = is_stored(job, left + slot % 2);
        next->source = job->only_page ? BUILT : SUMMED_AHEAD;
        if (expansion->parent_slot >= 0 && is_stored(job, &job->nodes[expansion->parent])) {
            int smaller = job->only_page ? left[1].rows < left[0].rows : expansion->smaller;
            if (slot % 2 != smaller) next->source = SUBTRACTED;
        }
        if (with_rows && next->source != SUBTRACTED)
            next->rows = lin_rows_of(job, expansion->left + slot % 2);
        rows += next->rows.count;
    }
    return rows;
}

static void cut_pieces(pass *all, int64_t rows)
{
    int64_t tasks = all->threads == 1 ? 1 : TASKS_PER_THREAD * all->threads;
    int64_t most_rows =
        LIN_MAX(LEAST_PIECE_ROWS, (int64_t)lin_pieces(rows * all->block_count, tasks));
    for (int32_t slot = 0; slot < all->slots; slot++) {
        child *next = &all->children[slot];
        if (next->rows.count > most_rows) next->source = SUMMED_AHEAD;
        if (next->source != SUMMED_AHEAD) continue;
        int64_t count = (int64_t)lin_pieces(next->rows.count, most_rows);
        /* Even shares, in a number that the threads can divide. */
        if (count > 1) count = (int64_t)lin_pieces(count, all->threads) * all->threads;
        for (int64_t i = 0; i < count; i++) {
            int64_t first = next->rows.count * i / count, end = next->rows.count * (i + 1) / count;
            all->pieces[all->piece_count++] =
                (piece){slot, {next->rows.entries + first, end - first}};
        }
    }
}

/* Takes whole cache lines from the end of `used` bytes. A NULL `space` only counts. */
static void *carve(char *space, size_t *used, size_t bytes)
{
    size_t start = *used;
    *used += lin_pieces((int64_t)bytes, LINE_BYTES) * LINE_BYTES;
    return space ? space + start : NULL;
}

static size_t carve_benches(pass *all, char *space)
{
    size_t used = 0, slots = (size_t)all->slots, set_words = (size_t)all->job->set_words;
    for (bench *own = all->benches; own < all->benches + all->threads; own++) {
        own->adding = carve(space, &used, lin_adding_bytes(all->most_bins));
        own->bins = carve(space, &used, (size_t)all->most_bins * sizeof(lin_sums));
        own->bests = carve(space, &used, slots * sizeof(lin_tree_split));
        own->sets = carve(space, &used, slots * set_words * sizeof(uint32_t));
        own->ranks = carve(space, &used, set_words * 32 * sizeof(lin_rank));
    }
    return used;
}

static size_t carve_plan(pass *all, char *space)
{
    size_t used = 0, slots = (size_t)all->slots, threads = (size_t)all->threads;
    /* At most TASKS_PER_THREAD * threads children are cut, and rounding adds `threads` to each. */
    size_t pieces = slots + TASKS_PER_THREAD * threads * (threads + 1);
    all->blocks = carve(space, &used, (size_t)all->block_count * sizeof(lin_feature_block));
    all->children = carve(space, &used, slots * sizeof(child));
    all->pieces = carve(space, &used, pieces * sizeof(piece));
    all->benches = carve(space, &used, threads * sizeof(bench));
    return used;
}

static bool has_work(const lin_growth *job)
{
    for (int32_t e = 0; !job->header->done && e < job->header->expansion_count; e++)
        if (job->expansions[e].searched) return job->total_bins > 0;
    return false;
}

static lin_status plan_pass(lin_call *call, bool with_rows, pass *all, lin_error *err)
{
    const lin_growth *job = call->job;
    size_t blocks = job->page.layout == LIN_PAGE_SPARSE
                        ? lin_pieces(job->total_bins, SPARSE_BLOCK_BINS)
                        : lin_pieces(job->feature_count, LIN_GROUP_FEATURES);
    *all = (pass){.job = job,
                  .scale = lin_scale_of(job, job->header),
                  .threads = lin_threads_count(call->threads),
                  .slots = 2 * job->header->expansion_count,
                  .block_count = (int32_t)blocks};
    void *space = NULL;
    LIN_TRY(call->scratch(call, carve_plan(all, NULL), &space, err));
    carve_plan(all, space);
    cut_blocks(all);
    cut_pieces(all, choose_sources(all, with_rows));
    LIN_TRY(call->scratch(call, carve_benches(all, NULL), &space, err));
    carve_benches(all, space);
    return LIN_OK;
}

/* ---- Summing ahead ------------------------------------------------------------------------- */

LIN_VECTORISED static void add_bins(lin_sums *restrict to, const lin_sums *restrict from,
                                    int64_t count)
{
    for (int64_t bin = 0; bin < count; bin++)
        to[bin] = lin_sums_add(to[bin], from[bin]);
}

static void clear_block(void *opaque, size_t task, int worker)
{
    (void)worker;
    const pass *all = opaque;
    const lin_feature_block *block = &all->blocks[task];
    for (int32_t slot = 0; slot < all->slots; slot++)
        if (all->children[slot].source == SUMMED_AHEAD)
            memset(stored_bins(all->job, slot, block), 0,
                   (size_t)block->bin_count * sizeof(lin_sums));
}

static void sum_piece(void *opaque, size_t task, int worker)
{
    pass *all = opaque;
    size_t index = task / (size_t)all->piece_count;
    const lin_feature_block *block = &all->blocks[index];
    const piece *part = &all->pieces[task % (size_t)all->piece_count];
    const bench *own = &all->benches[worker];
    lin_sums *stored = stored_bins(all->job, part->slot, block);
    if (part->rows.count == all->children[part->slot].rows.count) {
        lin_add_rows(all->job, all->scale.packed, part->rows, block, own->adding, stored);
        return;
    }
    memset(own->bins, 0, (size_t)block->bin_count * sizeof(lin_sums));
    lin_add_rows(all->job, all->scale.packed, part->rows, block, own->adding, own->bins);
    pthread_mutex_t *lock = &all->locks[(index + (size_t)part->slot) % LOCKS];
    pthread_mutex_lock(lock);
    add_bins(stored, own->bins, block->bin_count);
    pthread_mutex_unlock(lock);
}

static void sum_ahead(lin_threads *threads, pass *all, bool clear)
{
    if (clear) lin_parallel_for(threads, (size_t)all->block_count, clear_block, all);
    for (int i = 0; i < LOCKS; i++)
        pthread_mutex_init(&all->locks[i], NULL);
    lin_parallel_for(threads, (size_t)all->block_count * (size_t)all->piece_count, sum_piece, all);
    for (int i = 0; i < LOCKS; i++)
        pthread_mutex_destroy(&all->locks[i]);
}

/* Adds one of several pages to the slots of the built children. An only page is left to
 * tree_plan.
 * Traffic: the built rows' bins, and their gradients once for each block; the slots.
 * Limit: one load, add and store for each cell. */
lin_status lin_cpu_tree_histogram(lin_call *call, lin_error *err)
{
    const lin_growth *job = call->job;
    if (job->only_page || !has_work(job)) return LIN_OK;
    pass all;
    LIN_TRY(plan_pass(call, true, &all, err));
    sum_ahead(call->threads, &all, job->page_index == 0);
    return LIN_OK;
}

/* ---- Evaluating ---------------------------------------------------------------------------- */

/* Gives each feature's implicit bin what its other bins lack of the total. */
static void complete(const lin_growth *job, const lin_feature_block *block, lin_sums total,
                     lin_sums *bins)
{
    for (int32_t index = block->first; index < block->end; index++) {
        const lin_feature *feature = &job->features[index];
        lin_sum_pair *own = (lin_sum_pair *)(bins + (feature->first_bin - block->first_bin));
        int32_t count = lin_feature_bins(feature), bin = 0;
        lin_sum_pair rest = {total.g, total.h};
        for (; bin + 4 <= count; bin += 4)
            rest -= (own[bin] + own[bin + 1]) + (own[bin + 2] + own[bin + 3]);
        for (; bin < count; bin++)
            rest -= own[bin];
        if (lin_has_implicit_bin(feature)) own[feature->implicit_bin] += rest;
    }
}

/* `to` may be `sibling`. */
LIN_VECTORISED static void subtract(lin_sums *to, const lin_sums *parent, const lin_sums *sibling,
                                    int64_t count)
{
    LIN_INDEPENDENT
    for (int64_t bin = 0; bin < count; bin++)
        to[bin] = lin_sums_less(parent[bin], sibling[bin]);
}

static void search(const pass *all, const bench *own, int32_t slot, const lin_feature_block *block,
                   const lin_sums *bins)
{
    const lin_growth *job = all->job;
    lin_finding finding = {&own->bests[slot], own->sets + (int64_t)slot * job->set_words,
                           own->ranks};
    lin_search_block(job, &all->scale, node_in(job, slot), block, bins, finding);
}

/* Tasks go block by block, so that a block's cells are still in cache for the next expansion. */
static void evaluate_block(void *opaque, size_t task, int worker)
{
    const pass *all = opaque;
    const lin_growth *job = all->job;
    const bench *own = &all->benches[worker];
    int32_t expansion = (int32_t)(task % (size_t)(all->slots / 2));
    const lin_feature_block *block = &all->blocks[task / (size_t)(all->slots / 2)];

    for (int32_t slot = 2 * expansion; slot < 2 * expansion + 2; slot++) {
        const child *next = &all->children[slot], *sibling = &all->children[slot ^ 1];
        if (next->source != BUILT && next->source != SUMMED_AHEAD) continue;
        lin_sums *bins = next->stored || next->source == SUMMED_AHEAD
                             ? stored_bins(job, slot, block)
                             : own->bins;
        if (next->source == BUILT) {
            memset(bins, 0, (size_t)block->bin_count * sizeof *bins);
            lin_add_rows(job, all->scale.packed, next->rows, block, own->adding, bins);
        }
        if (job->page.layout == LIN_PAGE_SPARSE)
            complete(job, block, node_in(job, slot)->sums, bins);
        search(all, own, slot, block, bins);
        if (sibling->source != SUBTRACTED) continue;

        const lin_sums *parent =
            lin_histogram_at(job, job->pass - 1, job->expansions[expansion].parent_slot);
        lin_sums *rest = sibling->stored ? stored_bins(job, slot ^ 1, block) : own->bins;
        subtract(rest, parent + block->first_bin, bins, block->bin_count);
        search(all, own, slot ^ 1, block, rest);
    }
}

static void keep_best(const pass *all, int32_t slot)
{
    const lin_growth *job = all->job;
    const bench *winner = all->benches;
    for (const bench *other = winner + 1; other < all->benches + all->threads; other++)
        if (lin_split_beats(&other->bests[slot], &winner->bests[slot])) winner = other;
    int64_t node = node_in(job, slot) - job->nodes;
    job->nodes[node].split = winner->bests[slot];
    if (winner->bests[slot].kind != LIN_SPLIT_VALUE)
        memcpy(job->sets + node * job->set_words, winner->sets + (int64_t)slot * job->set_words,
               (size_t)job->set_words * sizeof *job->sets);
}

/* Gives each searched child its best split.
 * Traffic: as tree_histogram's, with one page; 16 bytes a bin for each slot written or read.
 * Limit: one load, add and store for each cell, and about a cycle for each bin of each child. */
lin_status lin_cpu_tree_evaluate(lin_call *call, lin_error *err)
{
    const lin_growth *job = call->job;
    if (!has_work(job)) return LIN_OK;
    pass all;
    LIN_TRY(plan_pass(call, job->only_page, &all, err));
    if (all.piece_count > 0) sum_ahead(call->threads, &all, true);

    for (int worker = 0; worker < all.threads; worker++)
        for (int32_t slot = 0; slot < all.slots; slot++)
            all.benches[worker].bests[slot] = lin_no_split();
    lin_parallel_for(call->threads, (size_t)all.block_count * (size_t)(all.slots / 2),
                     evaluate_block, &all);
    for (int32_t slot = 0; slot < all.slots; slot++)
        if (all.children[slot].source != NOT_NEEDED) keep_best(&all, slot);
    return LIN_OK;
}
