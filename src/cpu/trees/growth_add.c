/* Adding rows to the histogram of one block of features.
 *
 * Dense rows are gathered in tiles, which are then swept four features at a time, so that the bins
 * in use fit the first cache. Packed gradients are summed in one word a bin, which halves them.
 * Flags, the features of two bins, are added eight at a time, to the sum of their pattern. */
#include "cpu/simd.h"
#include "cpu/trees/growth.h"

enum {
    TILE_ROWS = 2048,
    ROWS_AHEAD = 48,
    SPARSE_ROWS_AHEAD = 6,
    SWEEP_LANES = 4,
    PLANE_BYTES = 8,
    MOST_PLANES = LIN_GROUP_FEATURES * sizeof(uint16_t) / PLANE_BYTES,
    BYTE_PLANES = LIN_GROUP_FEATURES / PLANE_BYTES,
    PATTERNS = 1 << PLANE_BYTES,
    LEAST_FLAG_ROWS = 128,
    WORD_ROWS = 65536 /* whose packed gradients cannot overflow half a word */
};

typedef struct tile {
    /* Eight bytes of each row. The padding keeps the planes in different sets of the cache. */
    uint64_t planes[MOST_PLANES][TILE_ROWS + 8];
    union {
        lin_sum_pair pairs[TILE_ROWS];
        uint64_t words[TILE_ROWS];
    };
    lin_sum_pair patterns[BYTE_PLANES][PATTERNS]; /* a word is the first of a pair */
} tile;

/* How gradients are stored, and how they are summed. */
typedef enum sum_form { WIDE_TO_PAIRS, PACKED_TO_PAIRS, PACKED_TO_WORDS } sum_form;

/* One feature's first cell in the tile, and its first bin. */
typedef struct lane {
    const uint8_t *cells;
    void *bins;
} lane;

typedef struct adding {
    const lin_growth *job;
    const lin_feature_block *block;
    tile *tile;
    void *bins; /* pairs or words */
    int lane_count;
    uint8_t places[LIN_GROUP_FEATURES]; /* in the group, of the features that the tree may use */
    uint64_t flags[BYTE_PLANES];        /* a 1 in the byte of each, in place of a lane */
} adding;

size_t lin_adding_bytes(int64_t bin_count)
{
    return sizeof(tile) + (size_t)bin_count * sizeof(uint64_t);
}

LIN_SPECIALISED const void *gradient_at(const lin_growth *job, sum_form form, int64_t row)
{
    row += job->page.first_row;
    if (form == WIDE_TO_PAIRS) return (const lin_sums *)job->fixed + row;
    return (const uint32_t *)job->fixed + row;
}

LIN_SPECIALISED lin_sum_pair pair_of(const void *gradient, sum_form form)
{
    if (form == WIDE_TO_PAIRS) return *(const lin_sum_pair *)gradient;
    lin_sums row = lin_unpack(*(const uint32_t *)gradient);
    return (lin_sum_pair){row.g, row.h};
}

LIN_SPECIALISED uint64_t word_of(const void *gradient)
{
    lin_sums row = lin_unpack(*(const uint32_t *)gradient);
    return (uint64_t)row.g << 32 | (uint64_t)row.h;
}

LIN_SPECIALISED void add_to(void *bins, int64_t bin, bool words, uint64_t word, lin_sum_pair pair)
{
    if (words)
        ((uint64_t *)bins)[bin] += word;
    else
        ((lin_sum_pair *)bins)[bin] += pair;
}

/* ---- Dense pages --------------------------------------------------------------------------- */

/* Returns how many of the rows are in the bag. */
LIN_SPECIALISED int64_t gather(const adding *add, lin_row_list rows, int64_t count, sum_form form,
                               int cell_bytes)
{
    const lin_growth job = *add->job;
    const int64_t row_bytes = LIN_GROUP_FEATURES * cell_bytes;
    const char *cells = (const char *)job.page.cells +
                        lin_dense_index(&job.page, 0, add->block->first) * cell_bytes;
    tile *into = add->tile;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t ahead = rows.entries[LIN_MIN(i + ROWS_AHEAD, rows.count - 1)] & ~LIN_OUT_OF_BAG;
        __builtin_prefetch(cells + ahead * row_bytes);
        __builtin_prefetch(gradient_at(&job, form, ahead));
        uint32_t entry = rows.entries[i];
        int64_t row = entry & ~LIN_OUT_OF_BAG;
        for (int plane = 0; plane < row_bytes / PLANE_BYTES; plane++)
            memcpy(&into->planes[plane][kept], cells + row * row_bytes + plane * PLANE_BYTES,
                   PLANE_BYTES);
        if (form == PACKED_TO_WORDS)
            into->words[kept] = word_of(gradient_at(&job, form, row));
        else
            into->pairs[kept] = pair_of(gradient_at(&job, form, row), form);
        kept += entry < LIN_OUT_OF_BAG;
    }
    return kept;
}

LIN_SPECIALISED void sweep(const adding *add, const lane *lanes, int lane_count, int64_t count,
                           bool words, int cell_bytes)
{
    const tile *from = add->tile;
    lane held[SWEEP_LANES];
    memcpy(held, lanes, (size_t)lane_count * sizeof *held);
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = words ? from->words[i] : 0;
        lin_sum_pair pair = words ? (lin_sum_pair){0, 0} : from->pairs[i];
        int64_t bins[SWEEP_LANES];
        for (int k = 0; k < lane_count; k++) {
            uint16_t bin = held[k].cells[i * PLANE_BYTES];
            if (cell_bytes == 2) memcpy(&bin, &held[k].cells[i * PLANE_BYTES], sizeof bin);
            bins[k] = bin;
        }
        for (int k = 0; k < lane_count; k++)
            add_to(held[k].bins, bins[k], words, word, pair);
    }
}

LIN_SPECIALISED void sweep_flags(const adding *add, int plane, int64_t count, bool words)
{
    const uint64_t byte_k_to_bit_56_k = UINT64_C(0x0102040810204080);
    tile *from = add->tile;
    uint64_t flags = add->flags[plane];
    for (int64_t i = 0; i < count; i++)
        from->patterns[plane][(from->planes[plane][i] & flags) * byte_k_to_bit_56_k >> 56] +=
            words ? (lin_sum_pair){(int64_t)from->words[i], 0} : from->pairs[i];
}

/* The halves of the patterns are the last flag's bins, and their sum the other flags' patterns. */
LIN_SPECIALISED void fold_patterns(const adding *add, int plane, bool words)
{
    lin_sum_pair *patterns = add->tile->patterns[plane];
    for (int flag = PLANE_BYTES - 1; flag >= 0; flag--) {
        lin_sum_pair sums[2] = {{0, 0}, {0, 0}};
        for (int i = 0, half = 1 << flag; i < half; i++) {
            sums[0] += patterns[i];
            sums[1] += patterns[half + i];
            patterns[i] += patterns[half + i];
        }
        if (!(add->flags[plane] >> 8 * flag & 1)) continue;
        int32_t feature = add->block->first + plane * PLANE_BYTES + flag;
        int64_t first = add->job->features[feature].first_bin - add->block->first_bin;
        for (int bin = 0; bin < 2; bin++)
            add_to(add->bins, first + bin, words, (uint64_t)sums[bin][0], sums[bin]);
    }
}

LIN_SPECIALISED void add_dense(const adding *add, lin_row_list rows, sum_form form, int cell_bytes)
{
    bool words = form == PACKED_TO_WORDS;
    lane lanes[LIN_GROUP_FEATURES];
    for (int k = 0; k < add->lane_count; k++) {
        int byte = add->places[k] * cell_bytes;
        int64_t first = add->job->features[add->block->first + add->places[k]].first_bin -
                        add->block->first_bin;
        lanes[k] =
            (lane){(const uint8_t *)add->tile->planes[byte / PLANE_BYTES] + byte % PLANE_BYTES,
                   (char *)add->bins + first * (words ? sizeof(uint64_t) : sizeof(lin_sum_pair))};
    }
    for (int plane = 0; plane < BYTE_PLANES; plane++)
        if (add->flags[plane])
            memset(add->tile->patterns[plane], 0, sizeof(lin_sum_pair[PATTERNS]));
    while (rows.count > 0) {
        int64_t taken = LIN_MIN(rows.count, TILE_ROWS);
        int64_t count = gather(add, rows, taken, form, cell_bytes);
        int next = 0;
        for (; next + SWEEP_LANES <= add->lane_count; next += SWEEP_LANES)
            sweep(add, lanes + next, SWEEP_LANES, count, words, cell_bytes);
        if (add->lane_count - next >= 2) sweep(add, lanes + next, 2, count, words, cell_bytes);
        if (add->lane_count % 2)
            sweep(add, lanes + add->lane_count - 1, 1, count, words, cell_bytes);
        for (int plane = 0; plane < BYTE_PLANES; plane++)
            if (add->flags[plane]) sweep_flags(add, plane, count, words);
        rows = (lin_row_list){rows.entries + taken, rows.count - taken};
    }
    for (int plane = 0; plane < BYTE_PLANES; plane++)
        if (add->flags[plane]) fold_patterns(add, plane, words);
}

/* Returns the number of features to add. */
static int choose_lanes(adding *add, int64_t rows)
{
    const lin_growth *job = add->job;
    bool with_flags = job->page.layout == LIN_PAGE_BYTES && rows >= LEAST_FLAG_ROWS &&
                      __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    int flag_count = 0;
    for (int place = 0; place < add->block->end - add->block->first; place++) {
        int32_t feature = add->block->first + place,
                bins = lin_feature_bins(&job->features[feature]);
        if (bins < 2 || !lin_tree_has_feature(job, feature)) continue;
        if (bins == 2 && with_flags) {
            add->flags[place / PLANE_BYTES] |= UINT64_C(1) << 8 * (place % PLANE_BYTES);
            flag_count++;
        } else {
            add->places[add->lane_count++] = (uint8_t)place;
        }
    }
    return add->lane_count + flag_count;
}

/* ---- Sparse pages -------------------------------------------------------------------------- */

LIN_SPECIALISED void add_sparse(const adding *add, lin_row_list rows, sum_form form)
{
    const lin_growth job = *add->job;
    const uint32_t *cells = job.page.cells;
    const int64_t *starts = job.page.row_starts;
    int64_t first_bin = add->block->first_bin, end_bin = first_bin + add->block->bin_count;
    float low_share = (float)first_bin / (float)job.total_bins;
    float high_share = (float)end_bin / (float)job.total_bins;
    void *bins = add->bins;
    for (int64_t i = 0; i < rows.count; i++) {
        int64_t ahead = rows.entries[LIN_MIN(i + ROWS_AHEAD, rows.count - 1)] & ~LIN_OUT_OF_BAG;
        __builtin_prefetch(&starts[ahead]);
        __builtin_prefetch(gradient_at(&job, form, ahead));
        ahead = rows.entries[LIN_MIN(i + SPARSE_ROWS_AHEAD, rows.count - 1)] & ~LIN_OUT_OF_BAG;
        lin_prefetch_window(&job.page, ahead, low_share);
        float length = (float)(starts[ahead + 1] - starts[ahead]);
        for (int64_t at = (int64_t)(high_share * length); at > (int64_t)(low_share * length) + 16;
             at -= 16)
            __builtin_prefetch(cells + starts[ahead] + at - 1);

        uint32_t row = rows.entries[i];
        if (row & LIN_OUT_OF_BAG) continue;
        const uint32_t *entry = cells + starts[row], *end = cells + starts[row + 1];
        if (first_bin > 0)
            entry += lin_entries_below(entry, end - entry, (uint32_t)first_bin, low_share);
        uint64_t word = form == PACKED_TO_WORDS ? word_of(gradient_at(&job, form, row)) : 0;
        lin_sum_pair pair = pair_of(gradient_at(&job, form, row), form);
        for (; end - entry >= SWEEP_LANES && entry[SWEEP_LANES - 1] < end_bin; entry += SWEEP_LANES)
            for (int k = 0; k < SWEEP_LANES; k++)
                add_to(bins, entry[k] - first_bin, form == PACKED_TO_WORDS, word, pair);
        for (; entry < end && *entry < end_bin; entry++)
            add_to(bins, *entry - first_bin, form == PACKED_TO_WORDS, word, pair);
    }
}

/* ---- Either -------------------------------------------------------------------------------- */

LIN_SPECIALISED void add_as(const adding *add, lin_row_list rows, sum_form form)
{
    if (add->job->page.layout == LIN_PAGE_BYTES)
        add_dense(add, rows, form, sizeof(uint8_t));
    else if (add->job->page.layout == LIN_PAGE_SHORTS)
        add_dense(add, rows, form, sizeof(uint16_t));
    else
        add_sparse(add, rows, form);
}

LIN_VECTORISED static void add_rows(const adding *add, lin_row_list rows, sum_form form)
{
    if (form == WIDE_TO_PAIRS)
        add_as(add, rows, WIDE_TO_PAIRS);
    else if (form == PACKED_TO_PAIRS)
        add_as(add, rows, PACKED_TO_PAIRS);
    else
        add_as(add, rows, PACKED_TO_WORDS);
}

LIN_VECTORISED static void add_words(lin_sums *restrict bins, const uint64_t *restrict words,
                                     int64_t count)
{
    for (int64_t bin = 0; bin < count; bin++) {
        bins[bin].g += (int32_t)(words[bin] >> 32);
        bins[bin].h += (uint32_t)words[bin];
    }
}

void lin_add_rows(const lin_growth *job, bool packed, lin_row_list rows,
                  const lin_feature_block *block, void *space, lin_sums *bins)
{
    adding add = {.job = job, .block = block, .tile = space, .bins = bins};
    double cells = 0; /* that a row has in the block */
    if (job->page.layout == LIN_PAGE_SPARSE) {
        int64_t entries = job->page.row_starts[job->page.rows] - job->page.row_starts[0];
        cells =
            (double)entries / job->page.rows * (double)block->bin_count / (double)job->total_bins;
    } else {
        cells = choose_lanes(&add, rows.count);
    }
    if (!(cells > 0)) return;

    /* Words have to be cleared and widened, which only enough rows repay. */
    if (!packed || cells * (double)rows.count < 4 * (double)block->bin_count) {
        add_rows(&add, rows, packed ? PACKED_TO_PAIRS : WIDE_TO_PAIRS);
        return;
    }
    add.bins = add.tile + 1;
    for (int64_t at = 0; at < rows.count; at += WORD_ROWS) {
        memset(add.bins, 0, (size_t)block->bin_count * sizeof(uint64_t));
        add_rows(&add, (lin_row_list){rows.entries + at, LIN_MIN(WORD_ROWS, rows.count - at)},
                 PACKED_TO_WORDS);
        add_words(bins, add.bins, block->bin_count);
    }
}
