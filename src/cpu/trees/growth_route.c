/* The lists of each node's rows: parting them, and giving their rows the leaves' values. */
#include "cpu/simd.h"
#include "cpu/trees/growth.h"

enum { PIECE_ROWS = 16384, LEAST_SHARED_ROWS = 4096, ROWS_AHEAD = 32, APPLY_ROWS = 65536 };

lin_row_list lin_rows_of(const lin_growth *job, int32_t node)
{
    const uint32_t *counts = lin_page_counts(job, job->page_index);
    lin_row_list list = {job->positions + job->page.first_row, counts[node]};
    for (int32_t parent; (parent = job->nodes[node].parent) != LIN_NO_NODE; node = parent)
        if (node != job->nodes[parent].left) list.entries += counts[node - 1];
    return list;
}

/* ---- Routing ------------------------------------------------------------------------------- */

/* Some of one parent's rows. */
typedef struct piece {
    int32_t parent;
    lin_row_list rows;
    int64_t right_count, out_of_bag[2];
    uint32_t *to[2]; /* where its two sides belong */
} piece;

typedef struct routing {
    const lin_growth *job;
    piece *pieces;
} routing;

/* Where one side of a piece waits until all have been counted. */
static uint32_t *waiting(const lin_growth *job, const piece *part, int side)
{
    return (uint32_t *)job->lists + side * job->rows + (part->rows.entries - job->positions);
}

static inline int32_t sparse_bin(const lin_page *page, const lin_feature *feature, uint32_t row)
{
    const uint32_t *entry = (const uint32_t *)page->cells + page->row_starts[row];
    int64_t count = page->row_starts[row + 1] - page->row_starts[row];
    if (count == 0) return feature->implicit_bin;
    uint32_t first_bin = (uint32_t)feature->first_bin, bins = (uint32_t)lin_feature_bins(feature);
    /* To the last entry that is not past the feature, without a branch to mispredict. */
    for (; count > 1; count -= count / 2)
        entry += entry[count / 2] < first_bin + bins ? count / 2 : 0;
    return *entry - first_bin < bins ? (int32_t)(*entry - first_bin) : feature->implicit_bin;
}

/* In a sparse row, a feature is likely to be `share` of the way along. */
LIN_SPECIALISED void prefetch_bin(const lin_page *page, lin_page_layout layout, int64_t column,
                                  float share, uint32_t row)
{
    if (layout == LIN_PAGE_SPARSE) {
        const uint32_t *entry = (const uint32_t *)page->cells + page->row_starts[row];
        int64_t count = page->row_starts[row + 1] - page->row_starts[row];
        __builtin_prefetch(entry + count / 2);
        __builtin_prefetch(entry + count / (share < 0.5F ? 4 : 1) - (share < 0.5F ? 0 : count / 4));
        __builtin_prefetch(entry + (int64_t)(share * (float)count));
    } else {
        int64_t cell = column + (int64_t)row * LIN_GROUP_FEATURES;
        __builtin_prefetch((const char *)page->cells + cell * (layout == LIN_PAGE_BYTES ? 1 : 2));
    }
}

LIN_SPECIALISED int64_t part_rows(const lin_growth *job, const piece *part, lin_page_layout layout,
                                  const uint32_t *set)
{
    const lin_tree_split split = job->nodes[part->parent].split;
    const lin_feature feature = job->features[split.feature];
    const lin_page page = job->page;
    const lin_row_list rows = part->rows;
    int64_t column = lin_dense_index(&page, 0, split.feature), rights = 0;
    float share = (float)split.feature / (float)job->feature_count;
    uint32_t *left = waiting(job, part, 0), *right = waiting(job, part, 1);
    /* Missing is the last bin, and the others wrap around it if it goes left. */
    int32_t last_right = feature.value_bins - split.missing_left;
    uint32_t right_bins = (uint32_t)(last_right - split.bin);

    for (int64_t i = 0; i < rows.count; i++) {
        if (i + ROWS_AHEAD < rows.count)
            prefetch_bin(&page, layout, column, share,
                         rows.entries[i + ROWS_AHEAD] & ~LIN_OUT_OF_BAG);
        uint32_t entry = rows.entries[i], row = entry & ~LIN_OUT_OF_BAG;
        int64_t cell = column + (int64_t)row * LIN_GROUP_FEATURES;
        int32_t bin = layout == LIN_PAGE_BYTES    ? ((const uint8_t *)page.cells)[cell]
                      : layout == LIN_PAGE_SHORTS ? ((const uint16_t *)page.cells)[cell]
                                                  : sparse_bin(&page, &feature, row);
        left[i - rights] = right[rights] = entry;
        rights += set ? lin_goes_right(bin, feature.value_bins, 0, split.missing_left, set)
                      : (uint32_t)(bin - split.bin - 1) < right_bins;
    }
    return rights;
}

static int64_t side_count(const piece *part, int side)
{
    return side ? part->right_count : part->rows.count - part->right_count;
}

static void part_piece(void *opaque, size_t task, int worker)
{
    (void)worker;
    const routing *all = opaque;
    const lin_growth *job = all->job;
    piece *part = &all->pieces[task];
    lin_page_layout layout = job->page.layout;
    if (job->nodes[part->parent].split.kind != LIN_SPLIT_VALUE)
        part->right_count =
            part_rows(job, part, layout, job->sets + (int64_t)part->parent * job->set_words);
    else if (layout == LIN_PAGE_BYTES)
        part->right_count = part_rows(job, part, LIN_PAGE_BYTES, NULL);
    else if (layout == LIN_PAGE_SHORTS)
        part->right_count = part_rows(job, part, LIN_PAGE_SHORTS, NULL);
    else
        part->right_count = part_rows(job, part, LIN_PAGE_SPARSE, NULL);
}

LIN_VECTORISED static void place_piece(void *opaque, size_t task, int worker)
{
    (void)worker;
    const routing *all = opaque;
    piece *part = &all->pieces[task];
    for (int side = 0; side < 2; side++) {
        const uint32_t *from = waiting(all->job, part, side);
        uint32_t *to = part->to[side], out_of_bag = 0;
        int64_t count = side_count(part, side);
        LIN_INDEPENDENT
        for (int64_t i = 0; i < count; i++) {
            to[i] = from[i];
            out_of_bag += from[i] / LIN_OUT_OF_BAG;
        }
        part->out_of_bag[side] = out_of_bag;
    }
}

/* Sets the children's counts, and each piece's place among their rows. */
static void lay_out(const lin_growth *job, piece *pieces, size_t count)
{
    uint32_t *counts = lin_page_counts(job, job->page_index);
    for (size_t first = 0, end = 0; first < count; first = end) {
        int32_t parent = pieces[first].parent;
        uint32_t *next = pieces[first].rows.entries;
        for (int side = 0; side < 2; side++) {
            const uint32_t *start = next;
            for (end = first; end < count && pieces[end].parent == parent; end++) {
                pieces[end].to[side] = next;
                next += side_count(&pieces[end], side);
            }
            counts[job->nodes[parent].left + side] = (uint32_t)(next - start);
        }
    }
}

static void run_pieces(lin_call *call, bool shared, size_t count, lin_task_fn *run, routing *all)
{
    if (shared) lin_parallel_for(call->threads, count, run, all);
    for (size_t task = 0; !shared && task < count; task++)
        run(all, task, 0);
}

/* Parts each parent's list into its children's, keeping the order.
 * Traffic: for each row, the cache line of one bin, and 20 bytes of lists.
 * Limit: those cache lines, which are fetched ahead. */
lin_status lin_cpu_tree_route(lin_call *call, lin_error *err)
{
    const lin_growth *job = call->job;
    if (job->header->done) return LIN_OK;
    size_t most = (size_t)job->header->expansion_count + lin_pieces(job->page.rows, PIECE_ROWS);
    void *space = NULL;
    LIN_TRY(call->scratch(call, most * sizeof(piece), &space, err));
    routing all = {job, space};

    size_t count = 0;
    int64_t moved = 0;
    uint32_t *counts = lin_page_counts(job, job->page_index);
    for (int32_t e = 0; e < job->header->expansion_count; e++) {
        const lin_expansion *expansion = &job->expansions[e];
        lin_row_list rows = lin_rows_of(job, expansion->parent);
        counts[expansion->left] = counts[expansion->left + 1] = 0;
        moved += rows.count;
        for (int64_t at = 0; at < rows.count; at += PIECE_ROWS)
            all.pieces[count++] =
                (piece){.parent = expansion->parent,
                        .rows = {rows.entries + at, LIN_MIN(PIECE_ROWS, rows.count - at)}};
    }
    run_pieces(call, moved >= LEAST_SHARED_ROWS, count, part_piece, &all);
    lay_out(job, all.pieces, count);
    run_pieces(call, moved > PIECE_ROWS, count, place_piece, &all);

    for (const piece *part = all.pieces; part < all.pieces + count; part++)
        for (int side = 0; side < 2; side++)
            job->nodes[job->nodes[part->parent].left + side].rows +=
                (uint64_t)(side_count(part, side) - part->out_of_bag[side]);
    return LIN_OK;
}

/* ---- Margins ------------------------------------------------------------------------------- */

typedef struct placed_node {
    uint32_t start; /* of its list, in the page's */
    float value;    /* of the final tree's leaf above it */
} placed_node;

typedef struct applying {
    const lin_growth *job;
    placed_node *placed;
    const uint32_t *counts;
    int64_t first_row, task_rows;
} applying;

/* A task takes a range of rows from every leaf, so its margins stay in its own cache. */
static void apply_range(void *opaque, size_t task, int worker)
{
    (void)worker;
    const applying *all = opaque;
    const lin_growth *job = all->job;
    int64_t first = (int64_t)task * all->task_rows, end = first + all->task_rows;
    float *margins = job->margins + all->first_row;
    for (int32_t node = 0; node < job->header->node_count; node++) {
        if (job->nodes[node].left != LIN_NO_NODE) continue;
        const uint32_t *entries = job->positions + all->first_row + all->placed[node].start;
        int64_t count = all->counts[node], low = 0;
        for (int64_t high = first > 0 ? count : 0; low < high;) {
            int64_t middle = (low + high) / 2;
            if ((entries[middle] & ~LIN_OUT_OF_BAG) < first)
                low = middle + 1;
            else
                high = middle;
        }
        float value = all->placed[node].value;
        for (; low < count && (entries[low] & ~LIN_OUT_OF_BAG) < end; low++)
            margins[entries[low] & ~LIN_OUT_OF_BAG] += value;
    }
}

/* Adds each row's leaf value to its margin, in all pages.
 * Traffic: reads 8 bytes a row, and writes 4. Limit: scattered additions in the second cache. */
lin_status lin_cpu_tree_apply(lin_call *call, lin_error *err)
{
    const lin_growth *job = call->job;
    int32_t node_count = job->header->node_count;
    void *space = NULL;
    LIN_TRY(call->scratch(call, (size_t)node_count * sizeof(placed_node), &space, err));
    applying all = {job, space, NULL, 0, LIN_MAX(APPLY_ROWS, 16 * (int64_t)node_count)};
    for (int32_t node = 0; node < node_count; node++)
        all.placed[node] = (placed_node){0, lin_leaf_of(job, (uint32_t)node)->value};

    for (int32_t page = 0; page < job->page_count; page++) {
        all.counts = lin_page_counts(job, page);
        for (int32_t node = 0; node < node_count; node++) {
            int32_t left = job->nodes[node].left;
            if (left == LIN_NO_NODE) continue;
            all.placed[left].start = all.placed[node].start;
            all.placed[left + 1].start = all.placed[node].start + all.counts[left];
        }
        lin_parallel_for(call->threads, lin_pieces(all.counts[0], all.task_rows), apply_range,
                         &all);
        all.first_row += all.counts[0];
    }
    return LIN_OK;
}
