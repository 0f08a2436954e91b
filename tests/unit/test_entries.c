/* test_entries.c: values as files, and files whose content is wrong although their checksum is
 * right. */
#include "base/descriptor.h"
#include "cache/entry_file.h"
#include "cpu/cpu.h"
#include "data/builder.h"
#include "engine/run.h"
#include "engine/storage.h"
#include "support/check.h"
#include "trees/bin_tree.h"
#include "trees/codecs.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROWS = 6, COLS = 3 };

typedef struct rig {
    lin_engine *engine;
    lin_entry_file file;
    lin_destination to;
} rig;

static int open_rig(void **state)
{
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    lin_backend host;
    CHECK(lin_cpu_open(&host, &err));
    CHECK(lin_engine_new(&(lin_settings){.device = LIN_DEVICE_NEVER, .threads = 1}, host, NULL,
                         &self->engine, &err));
    CHECK(lin_register_binning(lin_engine_registry(self->engine), &err));
    self->file = (lin_entry_file){memfd_create("entry", MFD_CLOEXEC), "the test", {1, 2}, 1};
    self->to = (lin_destination){
        lin_engine_memory(self->engine), lin_engine_threads(self->engine), {SIZE_MAX, 1}};
    return self->file.descriptor < 0;
}

static int close_rig(void **state)
{
    rig *self = *state;
    close(self->file.descriptor);
    lin_engine_free(self->engine);
    free(self);
    return 0;
}

/* Returns the size of the file. */
static size_t save(rig *self, lin_value *value)
{
    lin_packer packed = {0};
    lin_pack_value(&packed, value);
    assert_false(packed.description.failed);
    assert_int_equal(ftruncate(self->file.descriptor, 0), 0);
    assert_int_equal(lin_entry_file_write(&self->file, &(lin_result){.value = value}, &packed), 0);
    size_t bytes = lin_entry_file_bytes(&packed);
    assert_int_equal(lseek(self->file.descriptor, 0, SEEK_END), bytes);
    lin_packer_free(&packed);
    return bytes;
}

/* NULL if the file is refused. */
static lin_value *load(rig *self)
{
    lin_result result = {0};
    return lin_entry_file_read(&self->file, self->to, lin_tree_codecs, &result) ? result.value
                                                                                : NULL;
}

/* Each cell is its own index. */
static lin_value *counting_matrix(rig *self, int64_t rows, int64_t cols)
{
    lin_value *matrix = NULL;
    lin_tile tile;
    CHECK(lin_matrix_new(self->to.memory, rows, cols, LIN_NOWHERE, &matrix, &err));
    CHECK(lin_value_pin(matrix, LIN_HOST, LIN_WRITE, &tile, &err));
    for (int64_t i = 0; i < rows * cols; i++)
        tile.data[i] = (double)i;
    lin_value_unpin(matrix, LIN_HOST);
    return matrix;
}

static void a_view_comes_back_in_blocks_that_suit_the_reader(void **state)
{
    enum { TALL = 5000, WIDE = 120, SKIPPED = 100 };
    rig *self = *state;
    lin_value *whole = counting_matrix(self, TALL, WIDE), *part = NULL, *view = NULL;
    CHECK(lin_matrix_slice(whole, 0, SKIPPED, TALL, WIDE - SKIPPED, &part, &err));
    CHECK(lin_matrix_bind(whole, part, false, &view, &err));
    save(self, view);
    self->to.blocking.budget = 8 << 20;
    lin_value *back = load(self);
    assert_non_null(back);
    assert_true(back->count > 1 && back->rows == TALL && back->cols == view->cols);
    assert_int_equal(lin_value_bytes_on(back, LIN_HOST), 0);

    for (const lin_block *block = back->blocks; block < back->blocks + back->count; block++) {
        lin_tile tile;
        CHECK(lin_block_pin(block, LIN_HOST, LIN_READ, &tile, &err));
        for (int64_t i = 0; i < tile.rows * tile.cols; i++) {
            int64_t row = block->row + i / tile.cols, col = i % tile.cols;
            assert_int_equal(tile.data[i], row * WIDE + (col < WIDE ? col : col - WIDE + SKIPPED));
        }
        lin_buffer_unpin(block->buffer, LIN_HOST);
    }
    lin_value_release(back);
    lin_value_release(view);
    lin_value_release(part);
    lin_value_release(whole);
}

/* ---- Wrong content ------------------------------------------------------------------------- */

static lin_status bin_rows(rig *self, bool sparse, int64_t rows, lin_value **out, lin_error *why)
{
    enum { SPARSE_COLS = 20 };
    static const float cells[ROWS * COLS] = {1, 0, 5,   2, 1, 6, 3, 0, 7,
                                             4, 1, NAN, 5, 0, 9, 6, 1, 8};
    static const int64_t row_starts[ROWS + 1] = {0, 1, 3, 3, 4, 5, 6};
    static const int32_t indices[] = {0, 2, 19, 2, 2, 7};
    lin_column columns[COLS] = {{.name = "a"}, {"b", true, (char *[]){"no", "yes"}, 2}, {0}};
    lin_table table = {.rows = rows,
                       .cols = sparse ? SPARSE_COLS : COLS,
                       .type = LIN_FLOAT32,
                       .cells = cells,
                       .stride = COLS,
                       .row_starts = sparse ? row_starts : NULL,
                       .indices = sparse ? indices : NULL,
                       .columns = sparse ? NULL : columns,
                       .missing = NAN};
    lin_run *run = NULL;
    CHECK(lin_run_new(self->engine, &run, &err));
    lin_status status = lin_bin_table(
        run, &(lin_binning){.table = &table, .max_bin = 16, .page_rows = 4}, out, why);
    lin_run_free(run);
    return status;
}

static lin_value *small_bins(rig *self, bool sparse)
{
    lin_value *bins = NULL;
    CHECK(bin_rows(self, sparse, ROWS, &bins, &err));
    assert_int_equal(((const lin_bins *)bins->opaque.object)->layout == LIN_PAGE_SPARSE, sparse);
    return bins;
}

static lin_value *one_leaf(void)
{
    lin_value *value = NULL;
    CHECK(lin_bin_tree_blank(1, 0, &value, &err));
    lin_bin_tree *tree = value->opaque.object;
    tree->nodes[0] = (lin_bin_node){.left = LIN_NO_NODE, .set = -1, .value = 0.5F};
    tree->facts[0] = (lin_node_facts){0, ROWS};
    return value;
}

static void check_bins_are_in_range(const lin_bins *bins)
{
    for (const lin_stored_page *at = bins->pages; at < bins->pages + bins->page_count; at++) {
        void *cells = NULL, *starts = NULL;
        CHECK(lin_buffer_pin(at->cells, LIN_HOST, LIN_READ, &cells, &err));
        if (at->row_starts)
            CHECK(lin_buffer_pin(at->row_starts, LIN_HOST, LIN_READ, &starts, &err));
        if (!starts && bins->layout != LIN_PAGE_BYTES && bins->layout != LIN_PAGE_SHORTS) abort();
        lin_page page = {bins->layout, at->first_row, at->rows, cells, starts};
        for (int32_t row = 0; row < at->rows; row++)
            for (int32_t col = 0; col < bins->cuts->feature_count; col++)
                assert_true(lin_page_bin(&page, bins->features, row, col) <
                            LIN_MAX(lin_feature_bins(&bins->features[col]), 1));
        lin_buffer_unpin(at->cells, LIN_HOST);
        if (at->row_starts) lin_buffer_unpin(at->row_starts, LIN_HOST);
    }
}

static void check_is_usable(const lin_value *value)
{
    if (value->kind == LIN_TUPLE)
        for (size_t i = 0; i < value->count; i++)
            check_is_usable(value->items[i]);
    if (value->kind == LIN_MATRIX)
        assert_int_equal(lin_value_bytes_held(value), value->rows * value->cols * sizeof(double));
    if (value->kind == LIN_OPAQUE && value->opaque.codec == &lin_bins_codec)
        check_bins_are_in_range(value->opaque.object);
}

/* Saves a value of every kind, and returns the file's content. */
static char *save_every_kind(rig *self, size_t *bytes)
{
    lin_value *items[] = {counting_matrix(self, 2, 3), small_bins(self, false),
                          small_bins(self, true), one_leaf()};
    lin_value *tuple = NULL;
    CHECK(lin_tuple_new(items, LIN_COUNT(items), &tuple, &err));
    *bytes = save(self, tuple);
    lin_value_release(tuple);
    for (size_t i = 0; i < LIN_COUNT(items); i++)
        lin_value_release(items[i]);
    char *content = malloc(*bytes);
    if (!content) abort();
    assert_int_equal(lin_read_at(NULL, self->file.descriptor, 0, content, *bytes), 0);
    return content;
}

static void what_is_read_back_saves_as_the_same_bytes(void **state)
{
    rig *self = *state;
    size_t bytes = 0;
    char *first = save_every_kind(self, &bytes), *second = malloc(bytes);
    lin_value *back = load(self);
    assert_non_null(back);
    assert_int_equal(save(self, back), bytes);
    assert_int_equal(lin_read_at(NULL, self->file.descriptor, 0, second, bytes), 0);
    assert_memory_equal(first, second, bytes);
    lin_value_release(back);
    free(first);
    free(second);
}

static void any_changed_byte_and_any_lost_end_is_refused(void **state)
{
    rig *self = *state;
    size_t bytes = 0;
    char *content = save_every_kind(self, &bytes);
    for (size_t at = 0; at < bytes; at++) {
        const char wrong = (char)(content[at] ^ 1);
        assert_int_equal(lin_write_at(self->file.descriptor, (int64_t)at, &wrong, 1), 0);
        assert_null(load(self));
        assert_int_equal(lin_write_at(self->file.descriptor, (int64_t)at, content + at, 1), 0);
    }
    while (bytes > 0) {
        assert_int_equal(ftruncate(self->file.descriptor, (off_t)--bytes), 0);
        assert_null(load(self));
    }
    free(content);
}

/* As if the file changed between its check and its reading. */
static void wrong_content_under_a_right_checksum_stays_in_bounds(void **state)
{
    static const unsigned char masks[] = {0x01, 0x40, 0xFF};
    rig *self = *state;
    size_t bytes = 0, refused = 0;
    char *content = save_every_kind(self, &bytes);
    for (size_t trial = 0; trial < (bytes - LIN_SEAL_BYTES) * LIN_COUNT(masks); trial++) {
        unsigned char *byte = (unsigned char *)content + trial / LIN_COUNT(masks);
        lin_sealer out = {.descriptor = self->file.descriptor};
        *byte ^= masks[trial % LIN_COUNT(masks)];
        lin_seal_bytes(&out, content, bytes - LIN_SEAL_BYTES);
        assert_int_equal(lin_seal_finish(&out), 0);
        *byte ^= masks[trial % LIN_COUNT(masks)];

        lin_value *value = load(self);
        if (value) check_is_usable(value);
        refused += !value;
        lin_value_release(value);
    }
    assert_in_range(refused, bytes,
                    bytes * LIN_COUNT(masks) - LIN_SEAL_BYTES * LIN_COUNT(masks) - 1);
    free(content);
}

static bool loads(rig *self, lin_value *value)
{
    save(self, value);
    lin_value *back = load(self);
    lin_value_release(back);
    return back != NULL;
}

static void overwrite(lin_buffer *buffer, const void *start, size_t bytes)
{
    void *room = NULL;
    CHECK(lin_buffer_pin(buffer, LIN_HOST, LIN_WRITE, &room, &err));
    memcpy(room, start, bytes);
    lin_buffer_unpin(buffer, LIN_HOST);
}

static void cuts_and_sparse_rows_must_keep_their_rules(void **state)
{
    rig *self = *state;
    lin_value *value = small_bins(self, true);
    lin_bins *bins = value->opaque.object;
    lin_feature *third = &bins->features[2];
    assert_true(loads(self, value));

    float *greatest = &bins->cuts->values[third->first_bin + third->value_bins - 1],
          kept = *greatest;
    for (int nan = 0; nan < 2; nan++) {
        *greatest = nan ? NAN : -1;
        assert_false(loads(self, value));
    }
    *greatest = kept;

    int32_t implicit = third->implicit_bin;
    third->implicit_bin = -1; /* although some rows have no entry */
    assert_false(loads(self, value));
    third->implicit_bin = implicit + 1; /* which some row stores */
    assert_false(loads(self, value));
    third->implicit_bin = implicit;

    overwrite(bins->pages[0].row_starts, (int64_t[]){0, 2}, 2 * sizeof(int64_t));
    assert_true(loads(self, value));
    const uint32_t two_of_a_feature[] = {third->first_bin + 1, third->first_bin + 2};
    assert_true(lin_feature_bins(third) == 3 && implicit == 0);
    overwrite(bins->pages[0].cells, two_of_a_feature, sizeof two_of_a_feature);
    assert_false(loads(self, value));
    lin_value_release(value);
}

static void sound_cuts_or_bins_of_other_data_are_refused(void **state)
{
    rig *self = *state;
    lin_cache *cache = lin_engine_cache(self->engine);
    lin_value *own = small_bins(self, false), *wider = small_bins(self, true), *shorter = NULL;
    CHECK(bin_rows(self, false, ROWS - 1, &shorter, &err));
    const lin_bins *bins = own->opaque.object;
    const struct {
        lin_key key;
        lin_value *value;
        const char *words;
    } swaps[] = {
        {bins->key, wider, "has bins that are not"},
        {bins->key, shorter, "has bins that are not"},
        {bins->key, bins->cuts_value, "has bins that are not"},
        {bins->cuts->key, ((lin_bins *)wider->opaque.object)->cuts_value, "has cuts that"}};
    for (size_t i = 0; i < LIN_COUNT(swaps); i++) {
        lin_value *got = NULL;
        lin_cache_clear(cache);
        lin_cache_put(cache, swaps[i].key, &(lin_result){.value = swaps[i].value, .work = 1},
                      LIN_NOWHERE);
        CHECK_FAILS(bin_rows(self, false, ROWS, &got, &err), LIN_ERR_FORMAT, swaps[i].words);
    }
    lin_cache_clear(cache);
    lin_value_release(own);
    lin_value_release(wider);
    lin_value_release(shorter);
}

static void a_wrong_count_of_nonzeros_overruns_nothing(void **state)
{
    rig *self = *state;
    lin_value *matrix = counting_matrix(self, 300, 300);
    matrix->blocks[0].nonzeros = 1;
    lin_builder builder = lin_engine_builder(self->engine, LIN_NOWHERE);
    CHECK_FAILS(lin_compress_if_sparse(&builder, &matrix, &err), LIN_ERR_FORMAT, "wrong count");
    lin_value_release(matrix);
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_comes_back_in_blocks_that_suit_the_reader),
        cmocka_unit_test(what_is_read_back_saves_as_the_same_bytes),
        cmocka_unit_test(any_changed_byte_and_any_lost_end_is_refused),
        cmocka_unit_test(wrong_content_under_a_right_checksum_stays_in_bounds),
        cmocka_unit_test(cuts_and_sparse_rows_must_keep_their_rules),
        cmocka_unit_test(sound_cuts_or_bins_of_other_data_are_refused),
        cmocka_unit_test(a_wrong_count_of_nonzeros_overruns_nothing),
    };
    return cmocka_run_group_tests(tests, open_rig, close_rig);
}
