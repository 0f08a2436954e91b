/* codecs.c: what is read back is checked for all that kernels take on trust. A tree is checked
 * against its cuts when its forest is recalled. */
#include "trees/codecs.h"

#include "trees/bin_tree.h"
#include "trees/bins_source.h"

#include <stdlib.h>

/* ---- Cuts ---------------------------------------------------------------------------------- */

static void pack_features(lin_packer *packer, const lin_feature *features, int32_t count)
{
    for (const lin_feature *feature = features; feature < features + count; feature++) {
        LIN_PACK(packer, feature->value_bins);
        LIN_PACK(packer, feature->zero_bin);
        LIN_PACK(packer, feature->implicit_bin);
        LIN_PACK(packer, feature->has_missing);
        LIN_PACK(packer, feature->categorical);
    }
}

void lin_pack_column(lin_packer *packer, const lin_column *column)
{
    const bool has_names = column->categories != NULL;
    lin_pack_string(packer, column->name);
    LIN_PACK(packer, column->categorical);
    LIN_PACK(packer, has_names);
    if (!has_names) return;
    LIN_PACK(packer, column->category_count);
    for (size_t code = 0; code < column->category_count; code++)
        lin_pack_string(packer, column->categories[code]);
}

static void pack_cuts(lin_packer *packer, const void *object)
{
    const lin_cuts *cuts = object;
    const bool has_columns = cuts->columns != NULL;
    LIN_PACK(packer, cuts->key);
    LIN_PACK(packer, cuts->feature_count);
    pack_features(packer, cuts->features, cuts->feature_count);
    lin_pack_bytes(packer, cuts->values, (size_t)cuts->total_bins * sizeof(float));
    LIN_PACK(packer, has_columns);
    for (int32_t col = 0; has_columns && col < cuts->feature_count; col++)
        lin_pack_column(packer, &cuts->columns[col]);
}

static bool is_sound(const lin_feature *feature)
{
    if (feature->value_bins < 0 || feature->value_bins > LIN_MOST_BINS) return false;
    int32_t bins = LIN_MAX(lin_feature_bins(feature), 1);
    return bins <= LIN_MOST_BINS && feature->zero_bin >= 0 && feature->zero_bin < bins &&
           feature->implicit_bin >= -1 && feature->implicit_bin < bins &&
           (feature->has_missing || !feature->categorical);
}

static void unpack_features(lin_unpacker *from, lin_cuts *cuts)
{
    cuts->features = lin_unpack_room(from, (size_t)cuts->feature_count, sizeof(lin_feature), 1);
    for (int32_t col = 0; cuts->features && col < cuts->feature_count; col++) {
        lin_feature *feature = &cuts->features[col];
        feature->first_bin = cuts->total_bins;
        LIN_UNPACK(from, feature->value_bins);
        LIN_UNPACK(from, feature->zero_bin);
        LIN_UNPACK(from, feature->implicit_bin);
        feature->has_missing = lin_unpack_flag(from);
        feature->categorical = lin_unpack_flag(from);
        if (!lin_unpack_expect(from, is_sound(feature))) return;
        cuts->total_bins += lin_feature_bins(feature);
    }
}

void lin_unpack_column(lin_unpacker *from, lin_column *column)
{
    column->name = lin_unpack_string(from);
    column->categorical = lin_unpack_flag(from);
    if (!lin_unpack_flag(from)) return;
    size_t count = 0;
    LIN_UNPACK(from, count);
    column->categories = lin_unpack_room(from, count, sizeof(char *), 1);
    while (column->categories && column->category_count < count) {
        char *name = column->categories[column->category_count++] = lin_unpack_string(from);
        from->failed |= !name;
    }
}

static bool describes(const lin_column *column, const lin_feature *feature)
{
    return column->categorical == feature->categorical &&
           (!column->categories || column->category_count == (size_t)feature->value_bins);
}

/* They ascend, and are codes where they should be. */
static bool has_sound_values(const lin_cuts *cuts, int32_t col)
{
    const lin_feature *feature = &cuts->features[col];
    const float *values = cuts->values + feature->first_bin;
    int32_t limit = lin_has_names(cuts->columns, col) ? feature->value_bins : LIN_CATEGORY_NUMBERS;
    for (int32_t bin = 0; bin < feature->value_bins; bin++)
        if (isnan(values[bin]) || (bin > 0 && values[bin] <= values[bin - 1]) ||
            (feature->categorical && !lin_is_code(values[bin], limit)))
            return false;
    return true;
}

static lin_value *unpack_cuts(lin_unpacker *from)
{
    lin_cuts *cuts = calloc(1, sizeof *cuts);
    if (!cuts) return NULL;
    LIN_UNPACK(from, cuts->key);
    LIN_UNPACK(from, cuts->feature_count);
    unpack_features(from, cuts);
    cuts->values = lin_unpack_array(from, (size_t)cuts->total_bins, sizeof(float));
    if (lin_unpack_flag(from))
        cuts->columns = lin_unpack_room(from, (size_t)cuts->feature_count, sizeof(lin_column), 1);
    for (int32_t col = 0; !from->failed && col < cuts->feature_count; col++) {
        if (cuts->columns) {
            lin_unpack_column(from, &cuts->columns[col]);
            from->failed |= !describes(&cuts->columns[col], &cuts->features[col]);
        }
        from->failed |= !has_sound_values(cuts, col);
    }
    lin_value *value = NULL;
    return lin_value_of_cuts(cuts, &value, NULL) == LIN_OK ? value : NULL;
}

/* ---- Bins ---------------------------------------------------------------------------------- */

static void pack_bins(lin_packer *packer, const void *object)
{
    const lin_bins *bins = object;
    const uint32_t layout = bins->layout;
    lin_pack_value(packer, bins->cuts_value);
    LIN_PACK(packer, bins->key);
    LIN_PACK(packer, layout);
    LIN_PACK(packer, bins->entries);
    for (int32_t col = 0; col < bins->cuts->feature_count; col++)
        LIN_PACK(packer, bins->features[col].implicit_bin);
    LIN_PACK(packer, bins->page_count);
    for (size_t i = 0; i < bins->page_count; i++) {
        LIN_PACK(packer, bins->pages[i].rows);
        lin_pack_buffer(packer, bins->pages[i].cells);
        lin_pack_buffer(packer, bins->pages[i].row_starts);
    }
}

static bool is_sound_dense(const lin_bins *bins, const lin_page *page, size_t bytes)
{
    int32_t features = bins->cuts->feature_count;
    size_t cell_bytes = page->layout == LIN_PAGE_BYTES ? sizeof(uint8_t) : sizeof(uint16_t);
    size_t row_bytes = (size_t)lin_feature_groups(features) * LIN_GROUP_FEATURES * cell_bytes;
    if (bytes != (size_t)page->rows * row_bytes) return false;
    for (int32_t first = 0; first < features; first += LIN_GROUP_FEATURES) {
        const uint8_t *narrow = (const uint8_t *)page->cells + lin_dense_index(page, 0, first);
        const uint16_t *wide = (const uint16_t *)page->cells + lin_dense_index(page, 0, first);
        uint16_t most[LIN_GROUP_FEATURES] = {0};
        for (int64_t at = 0; at < (int64_t)page->rows * LIN_GROUP_FEATURES;
             at += LIN_GROUP_FEATURES)
            for (int lane = 0; lane < LIN_GROUP_FEATURES; lane++) {
                uint16_t bin = page->layout == LIN_PAGE_BYTES ? narrow[at + lane] : wide[at + lane];
                most[lane] = LIN_MAX(most[lane], bin);
            }
        for (int32_t col = first; col < first + LIN_GROUP_FEATURES; col++)
            if (most[col - first] > 0 &&
                (col >= features || most[col - first] >= lin_feature_bins(&bins->features[col])))
                return false;
    }
    return true;
}

typedef struct bin_owners {
    int32_t *features; /* of each bin */
    int32_t without_implicit_bin;
} bin_owners;

static bin_owners find_owners(const lin_bins *bins)
{
    bin_owners owners = {calloc((size_t)bins->cuts->total_bins + 1, sizeof(int32_t)), 0};
    for (int32_t col = 0; owners.features && col < bins->cuts->feature_count; col++) {
        const lin_feature *feature = &bins->features[col];
        owners.without_implicit_bin += feature->implicit_bin < 0;
        for (int32_t bin = 0; bin < lin_feature_bins(feature); bin++)
            owners.features[feature->first_bin + bin] = col;
    }
    return owners;
}

/* A row has at most one entry for a feature, and has one wherever no bin is implicit. */
static bool is_sound_row(const lin_bins *bins, const bin_owners *owners, const uint32_t *entry,
                         const uint32_t *end)
{
    int32_t needed = owners->without_implicit_bin;
    for (int32_t last = -1; entry < end; last = owners->features[*entry++]) {
        if (*entry >= bins->cuts->total_bins || owners->features[*entry] <= last) return false;
        const lin_feature *feature = &bins->features[owners->features[*entry]];
        if (*entry - feature->first_bin == feature->implicit_bin) return false;
        needed -= feature->implicit_bin < 0;
    }
    return needed == 0;
}

static bool is_sound_sparse(const lin_bins *bins, const bin_owners *owners, const lin_page *page,
                            size_t bytes)
{
    const uint32_t *entries = page->cells;
    const int64_t *starts = page->row_starts;
    if (starts[0] != 0) return false;
    for (int32_t row = 0; row < page->rows; row++)
        if (starts[row + 1] < starts[row] || starts[row + 1] > (int64_t)(bytes / sizeof *entries) ||
            !is_sound_row(bins, owners, entries + starts[row], entries + starts[row + 1]))
            return false;
    return true;
}

static bool is_sound_page(const lin_bins *bins, const bin_owners *owners,
                          const lin_stored_page *stored)
{
    bool is_sparse = bins->layout == LIN_PAGE_SPARSE;
    if (stored->rows <= 0 || !stored->cells || is_sparse != (stored->row_starts != NULL) ||
        (is_sparse &&
         lin_buffer_bytes(stored->row_starts) != ((size_t)stored->rows + 1) * sizeof(int64_t)))
        return false;
    void *cells = NULL, *starts = NULL;
    if (lin_buffer_pin(stored->cells, LIN_HOST, LIN_READ, &cells, NULL) != LIN_OK) return false;
    lin_page page = {.layout = bins->layout, .rows = stored->rows, .cells = cells};
    bool sound = !is_sparse && is_sound_dense(bins, &page, lin_buffer_bytes(stored->cells));
    if (is_sparse &&
        lin_buffer_pin(stored->row_starts, LIN_HOST, LIN_READ, &starts, NULL) == LIN_OK) {
        page.row_starts = starts;
        sound = is_sound_sparse(bins, owners, &page, lin_buffer_bytes(stored->cells));
        lin_buffer_unpin(stored->row_starts, LIN_HOST);
    }
    lin_buffer_unpin(stored->cells, LIN_HOST);
    return sound;
}

static void unpack_pages(lin_unpacker *from, lin_bins *bins)
{
    size_t count = 0;
    LIN_UNPACK(from, count);
    bins->pages = lin_unpack_room(from, count, sizeof *bins->pages, 1);
    bin_owners owners = {0};
    if (!from->failed && bins->layout == LIN_PAGE_SPARSE) {
        owners = find_owners(bins);
        from->failed = !owners.features;
    }
    while (!from->failed && bins->page_count < count) {
        lin_stored_page *page = &bins->pages[bins->page_count++];
        page->first_row = bins->rows;
        LIN_UNPACK(from, page->rows);
        page->cells = lin_unpack_buffer(from);
        page->row_starts = lin_unpack_buffer(from);
        from->failed = from->failed || !is_sound_page(bins, &owners, page);
        bins->rows += page->rows;
    }
    free(owners.features);
}

static void unpack_layout(lin_unpacker *from, lin_bins *bins)
{
    uint32_t layout = 0;
    LIN_UNPACK(from, bins->key);
    LIN_UNPACK(from, layout);
    LIN_UNPACK(from, bins->entries);
    if (!lin_unpack_expect(from, layout <= LIN_PAGE_SPARSE && bins->entries >= 0)) return;
    bins->layout = (lin_page_layout)layout;
    bins->features =
        lin_unpack_room(from, (size_t)bins->cuts->feature_count, sizeof(lin_feature), 1);
    for (int32_t col = 0; !from->failed && col < bins->cuts->feature_count; col++) {
        bins->features[col] = bins->cuts->features[col];
        LIN_UNPACK(from, bins->features[col].implicit_bin);
        from->failed |=
            !is_sound(&bins->features[col]) ||
            (layout == LIN_PAGE_BYTES && lin_feature_bins(&bins->features[col]) > UINT8_MAX + 1);
    }
}

static lin_value *unpack_bins(lin_unpacker *from)
{
    lin_value *cuts = lin_unpack_value(from), *value = NULL;
    if (!cuts || cuts->kind != LIN_OPAQUE || cuts->opaque.codec != &lin_cuts_codec) {
        lin_value_release(cuts);
        return NULL;
    }
    lin_bins bins = {.cuts_value = cuts, .cuts = cuts->opaque.object};
    unpack_layout(from, &bins);
    unpack_pages(from, &bins);
    return lin_value_of_bins(&bins, &value, NULL) == LIN_OK ? value : NULL;
}

/* ---- Trees --------------------------------------------------------------------------------- */

static void pack_tree(lin_packer *packer, const void *object)
{
    const lin_bin_tree *tree = object;
    LIN_PACK(packer, tree->node_count);
    LIN_PACK(packer, tree->set_word_count);
    for (const lin_bin_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        const int32_t fields[] = {node->left, node->feature, node->bin, node->set,
                                  node->missing_left};
        LIN_PACK(packer, fields);
        LIN_PACK(packer, node->value);
    }
    lin_pack_bytes(packer, tree->facts, tree->node_count * sizeof *tree->facts);
    lin_pack_bytes(packer, tree->sets, tree->set_word_count * sizeof *tree->sets);
}

static lin_value *unpack_tree(lin_unpacker *from)
{
    size_t nodes = 0, words = 0;
    lin_value *value = NULL;
    LIN_UNPACK(from, nodes);
    LIN_UNPACK(from, words);
    size_t left = (size_t)(from->end - from->next);
    if (nodes > left || words > left || lin_bin_tree_blank(nodes, words, &value, NULL) != LIN_OK)
        return NULL;
    lin_bin_tree *tree = value->opaque.object;
    for (lin_bin_node *node = tree->nodes; node < tree->nodes + nodes; node++) {
        int32_t fields[5];
        LIN_UNPACK(from, fields);
        *node = (lin_bin_node){fields[0], fields[1], fields[2], fields[3], fields[4] != 0, 0};
        LIN_UNPACK(from, node->value);
    }
    lin_unpack_bytes(from, tree->facts, nodes * sizeof *tree->facts);
    lin_unpack_bytes(from, tree->sets, words * sizeof *tree->sets);
    return value;
}

const lin_codec lin_cuts_codec = {"cuts", pack_cuts, unpack_cuts};
const lin_codec lin_bins_codec = {"bins", pack_bins, unpack_bins};
const lin_codec lin_bin_tree_codec = {"tree", pack_tree, unpack_tree};
const lin_codec *const lin_tree_codecs[] = {&lin_cuts_codec, &lin_bins_codec, &lin_bin_tree_codec,
                                            NULL};
