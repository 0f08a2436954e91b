/* The lists of each node's rows: parting them, and giving their rows the leaves' values. */
#include "cpu/simd.h"
#include "cpu/trees/growth.h"

enum {
    RANGE_ROWS = 16384,
    LEAST_PIECE_ROWS = 128,
    LEAST_SHARED_ROWS = 4096,
    ROWS_AHEAD = 32,
    MOST_GATHERED_ROWS = 1 << 28,
    APPLY_ROWS = 65536
};

lin_row_list lin_rows_of(const lin_growth *job, int32_t node)
{
    const uint32_t *counts = lin_page_counts(job, job->page_index);
    lin_row_list list = {job->positions + job->page.first_row, counts[node]};
    for (int32_t parent; (parent = job->nodes[node].parent) != LIN_NO_NODE; node = parent)
        if (node != job->nodes[parent].left) list.entries += counts[node - 1];
    return list;
}

/* How many of a leaf's rows are below `row`. */
static int64_t rows_below(lin_row_list rows, int64_t row)
{
    int64_t low = 0;
    for (int64_t high = row > 0 ? rows.count : 0; low < high;) {
        int64_t middle = (low + high) / 2;
        if ((rows.entries[middle] & ~LIN_OUT_OF_BAG) < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* ---- Routing ------------------------------------------------------------------------------- */

/* One parent's rows within one range of the page's. */
typedef struct piece {
    int32_t parent;
    lin_row_list rows;
    int64_t right_count, out_of_bag[2];
    uint32_t *to[2]; /* where its two sides belong */
} piece;

typedef struct routing {
    const lin_growth *job;
    lin_row_list *parents;
    size_t parent_count, range_count;
    piece *pieces; /* [range][parent] */
} routing;

/* Where one side of a piece waits until all have been counted. */
static uint32_t *waiting(const lin_growth *job, const piece *part, int side)
{
    int64_t place = part->rows.entries - (job->positions + job->page.first_row);
    return (uint32_t *)job->lists + (int64_t)side * job->page.rows + place;
}

LIN_SPECIALISED int32_t sparse_bin(const lin_page *page, const lin_feature *feature, float share,
                                   uint32_t row)
{
    const uint32_t *entries = (const uint32_t *)page->cells + page->row_starts[row];
    int64_t count = page->row_starts[row + 1] - page->row_starts[row];
    if (count == 0) return feature->implicit_bin;
    int64_t below = lin_entries_below(entries, count, (uint32_t)feature->first_bin, share);
    uint32_t bin = entries[LIN_MIN(below, count - 1)] - (uint32_t)feature->first_bin;
    return bin < (uint32_t)lin_feature_bins(feature) ? (int32_t)bin : feature->implicit_bin;
}

LIN_SPECIALISED void prefetch_bin(const lin_page *page, lin_page_layout layout, int64_t column,
                                  float share, lin_row_list rows, int64_t i)
{
    int64_t last = rows.count - 1,
            row = rows.entries[LIN_MIN(i + ROWS_AHEAD, last)] & ~LIN_OUT_OF_BAG;
    if (layout == LIN_PAGE_SPARSE) {
        __builtin_prefetch(&page->row_starts[row]);
        lin_prefetch_window(page, rows.entries[LIN_MIN(i + ROWS_AHEAD / 4, last)] & ~LIN_OUT_OF_BAG,
                            share);
    } else {
        int64_t cell = column + row * LIN_GROUP_FEATURES;
        __builtin_prefetch((const char *)page->cells + cell * (layout == LIN_PAGE_BYTES ? 1 : 2));
    }
}

/* How many bins go right, from the one after the split's. Missing is the last. */
static uint32_t right_bins(const lin_growth *job, const lin_tree_split *split)
{
    return (uint32_t)(job->features[split->feature].value_bins - split->missing_left - split->bin);
}

/* Parts the piece's rows from `first` on. */
LIN_SPECIALISED void part_rows(const lin_growth *job, piece *part, int64_t first,
                               lin_page_layout layout, const uint32_t *set)
{
    const lin_tree_split split = job->nodes[part->parent].split;
    const lin_feature feature = job->features[split.feature];
    const lin_page page = job->page;
    const lin_row_list rows = part->rows;
    int64_t column = lin_dense_index(&page, 0, split.feature), rights = part->right_count;
    float share = (float)feature.first_bin / (float)job->total_bins;
    uint32_t *left = waiting(job, part, 0), *right = waiting(job, part, 1);
    uint32_t span = right_bins(job, &split);

    for (int64_t i = first; i < rows.count; i++) {
        prefetch_bin(&page, layout, column, share, rows, i);
        uint32_t entry = rows.entries[i], row = entry & ~LIN_OUT_OF_BAG;
        int64_t cell = column + (int64_t)row * LIN_GROUP_FEATURES;
        int32_t bin = layout == LIN_PAGE_BYTES    ? ((const uint8_t *)page.cells)[cell]
                      : layout == LIN_PAGE_SHORTS ? ((const uint16_t *)page.cells)[cell]
                                                  : sparse_bin(&page, &feature, share, row);
        left[i - rights] = right[rights] = entry;
        rights += set ? lin_goes_right(bin, feature.value_bins, 0, split.missing_left, set)
                      : (uint32_t)(bin - split.bin - 1) < span;
    }
    part->right_count = rights;
}

#ifdef __x86_64__
/* Appends those of four entries whose bit is set. It writes four, whatever their number. */
LIN_WITH_AVX2 static inline uint32_t *append(uint32_t *to, __m128i entries, int chosen)
{
    static const int32_t lanes[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    __m128i order = _mm_loadu_si128((const __m128i *)lanes[chosen]);
    _mm_storeu_ps((float *)to, _mm_permutevar_ps(_mm_castsi128_ps(entries), order));
    return to + __builtin_popcount((unsigned)chosen);
}

/* Parts a dense page's rows by value, eight at a time, and returns how many that was. */
LIN_WITH_AVX2 static int64_t part_vectors(const lin_growth *job, piece *part)
{
    const lin_tree_split *split = &job->nodes[part->parent].split;
    const lin_row_list rows = part->rows;
    /* A bin is cut from the aligned word around it. Rows are counted in eights of bytes, a shift
     * that also drops LIN_OUT_OF_BAG. */
    int cell_bytes = job->page.layout == LIN_PAGE_BYTES ? 1 : 2, row_shift = 1 + cell_bytes;
    int64_t byte = lin_dense_index(&job->page, 0, split->feature) * cell_bytes;
    const char *column = (const char *)job->page.cells + byte / 4 * 4;
    __m256i bits = _mm256_set1_epi32((int)(byte % 4 * 8)), shift = _mm256_set1_epi32(row_shift);
    __m256i mask = _mm256_set1_epi32((1 << 8 * cell_bytes) - 1);
    __m256i last_left = _mm256_set1_epi32(split->bin);
    __m256i end = _mm256_set1_epi32(split->bin + 1 + (int32_t)right_bins(job, split));
    uint32_t *left = waiting(job, part, 0), *right = waiting(job, part, 1);

    int64_t i = 0;
    for (; i + 8 <= rows.count; i += 8) {
        if (i + ROWS_AHEAD + 8 <= rows.count)
            for (int k = 0; k < 8; k++)
                __builtin_prefetch(column +
                                   8 * (size_t)(rows.entries[i + ROWS_AHEAD + k] << row_shift));
        __m256i entries = _mm256_loadu_si256((const __m256i *)&rows.entries[i]);
        __m256i words =
            _mm256_i32gather_epi32((const int *)column, _mm256_sllv_epi32(entries, shift), 8);
        __m256i bins = _mm256_srlv_epi32(words, bits) & mask;
        int sides = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(bins, last_left) &
                                                           _mm256_cmpgt_epi32(end, bins)));
        __m128i low = _mm256_castsi256_si128(entries), high = _mm256_extracti128_si256(entries, 1);
        left = append(append(left, low, ~sides & 15), high, ~sides >> 4 & 15);
        right = append(append(right, low, sides & 15), high, sides >> 4);
    }
    part->right_count = right - waiting(job, part, 1);
    return i;
}
#endif

static void part_dense(const lin_growth *job, piece *part)
{
    int64_t done = 0;
#ifdef __x86_64__
    if (lin_has_avx2() && job->page.rows <= MOST_GATHERED_ROWS) done = part_vectors(job, part);
#endif
    if (job->page.layout == LIN_PAGE_BYTES)
        part_rows(job, part, done, LIN_PAGE_BYTES, NULL);
    else
        part_rows(job, part, done, LIN_PAGE_SHORTS, NULL);
}

static int64_t side_count(const piece *part, int side)
{
    return side ? part->right_count : part->rows.count - part->right_count;
}

LIN_VECTORISED static void part_piece(void *opaque, size_t task, int worker)
{
    (void)worker;
    const routing *all = opaque;
    const lin_growth *job = all->job;
    piece *part = &all->pieces[task];
    size_t range = task / all->parent_count, expansion = task % all->parent_count;
    int64_t range_rows = (int64_t)lin_pieces(job->page.rows, (int64_t)all->range_count);
    lin_row_list rows = all->parents[expansion];
    int64_t first = rows_below(rows, (int64_t)range * range_rows);
    int64_t end = rows_below(rows, (int64_t)(range + 1) * range_rows);
    *part = (piece){.parent = job->expansions[expansion].parent,
                    .rows = {rows.entries + first, end - first}};

    if (job->nodes[part->parent].split.kind != LIN_SPLIT_VALUE)
        part_rows(job, part, 0, job->page.layout,
                  job->sets + (int64_t)part->parent * job->set_words);
    else if (job->page.layout == LIN_PAGE_SPARSE)
        part_rows(job, part, 0, LIN_PAGE_SPARSE, NULL);
    else
        part_dense(job, part);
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
static void lay_out(const routing *all)
{
    uint32_t *counts = lin_page_counts(all->job, all->job->page_index);
    for (size_t e = 0; e < all->parent_count; e++) {
        uint32_t *next = all->parents[e].entries;
        for (int side = 0; side < 2; side++) {
            const uint32_t *start = next;
            for (size_t range = 0; range < all->range_count; range++) {
                piece *part = &all->pieces[range * all->parent_count + e];
                part->to[side] = next;
                next += side_count(part, side);
            }
            counts[all->job->expansions[e].left + side] = (uint32_t)(next - start);
        }
    }
}

static void run_pieces(lin_call *call, bool shared, lin_task_fn *run, routing *all)
{
    size_t count = all->range_count * all->parent_count;
    if (shared) lin_parallel_for(call->threads, count, run, all);
    for (size_t task = 0; !shared && task < count; task++)
        run(all, task, 0);
}

/* Parts each parent's list into its children's, keeping the order. All parents take one range of
 * rows before the next, since their rows share cache lines.
 * Traffic: for each row, the cache line of one bin, and 20 bytes of lists.
 * Limit: memory bandwidth, for those lines. */
lin_status lin_cpu_tree_route(lin_call *call, lin_error *err)
{
    const lin_growth *job = call->job;
    if (job->header->done) return LIN_OK;
    routing all = {.job = job, .parent_count = (size_t)job->header->expansion_count};
    void *space = NULL;
    LIN_TRY(call->scratch(call, all.parent_count * sizeof *all.parents, &space, err));
    all.parents = space;
    int64_t moved = 0;
    for (size_t e = 0; e < all.parent_count; e++) {
        all.parents[e] = lin_rows_of(job, job->expansions[e].parent);
        moved += all.parents[e].count;
    }
    size_t worthwhile =
        lin_pieces(moved + 1, LEAST_PIECE_ROWS * (int64_t)LIN_MAX(all.parent_count, 1));
    all.range_count = LIN_MIN(lin_pieces(job->page.rows, RANGE_ROWS), worthwhile);
    size_t count = all.range_count * all.parent_count;
    LIN_TRY(call->scratch(call, count * sizeof *all.pieces, &space, err));
    all.pieces = space;

    run_pieces(call, moved >= LEAST_SHARED_ROWS, part_piece, &all);
    lay_out(&all);
    run_pieces(call, moved > RANGE_ROWS, place_piece, &all);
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
        lin_row_list rows = {job->positions + all->first_row + all->placed[node].start,
                             all->counts[node]};
        float value = all->placed[node].value;
        for (int64_t i = rows_below(rows, first); i < rows.count; i++) {
            uint32_t row = rows.entries[i] & ~LIN_OUT_OF_BAG;
            if (row >= end) break;
            margins[row] += value;
        }
    }
}

/* Adds each row's leaf value to its margin, in all the block's pages.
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

    for (int32_t page = job->page_index; all.first_row < job->rows; page++) {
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
