/* An entry of the cache folder, or a checkpoint, without its checksum, which is added here. Cuts,
 * bins and trees that load are offered to two small trainings in place of their own. */
#include "cache/entry_file.h"
#include "cpu/cpu.h"
#include "data/builder.h"
#include "data/sparse.h"
#include "engine/storage.h"
#include "fuzz/harness.h"
#include "trees/boosting.h"
#include "trees/codecs.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROWS = 8, DENSE_COLS = 3, SPARSE_COLS = 9, ENTRY_KEY_AT = 16, CHECKPOINT_KEYS_AT = 12 };

/* A training, and the keys under which it looks for its parts. */
typedef struct consumer {
    lin_data_set data;
    lin_value *bins;
    lin_forest forest;
} consumer;

static const float labels[ROWS] = {1, 5, 2, 7, 3, 9, 0, 4};
static const float cells[ROWS * DENSE_COLS] = {1, 0, 5, 2, 1, 6, 3, 0,   7, 4, 1, NAN,
                                               5, 2, 9, 6, 1, 8, 7, NAN, 5, 8, 2, 0};
static const int64_t row_starts[ROWS + 1] = {0, 1, 3, 3, 4, 5, 6, 7, 9};
static const int32_t indices[] = {0, 2, 8, 2, 2, 7, 0, 2, 8};
static char *woods[] = {"ash", "elm", "oak"};
static const lin_column columns[DENSE_COLS] = {{.name = "a"}, {"b", true, woods, 3}, {.name = "c"}};

static lin_engine *engine;
static int file;
static consumer consumers[2];

static bool note_keys(void *user, const lin_round_report *report)
{
    consumer *self = user;
    if (self->bins) return true;
    self->bins = lin_value_retain(report->boosting->sets[0].bins);
    self->forest = (lin_forest){.outputs = 1,
                                .params_key = report->boosting->forest.params_key,
                                .data_key = report->boosting->forest.data_key,
                                .recalled = true};
    return true;
}

static const lin_bins *bins_of(const consumer *self)
{
    return self->bins->opaque.object;
}

static bool train(consumer *self)
{
    lin_tree_params params = lin_tree_params_default();
    params.rounds = 3;
    params.max_bin = 16;
    params.page_rows = 5;
    params.growth.max_depth = 2;
    lin_training training = {
        .params = &params, .train = &self->data, .report = note_keys, .user = self};
    lin_model *model = NULL;
    lin_error err;
    bool trained = fuzz_succeeded(lin_boost(engine, &training, &model, &err), &err);
    float values[ROWS];
    lin_predicting request = {.table = &self->data.table, .out = values};
    if (trained) fuzz_succeeded(lin_model_predict(engine, model, &request, &err), &err);
    lin_model_free(model);
    return trained;
}

static void close_all(void)
{
    for (size_t i = 0; i < LIN_COUNT(consumers); i++)
        lin_value_release(consumers[i].bins);
    lin_engine_free(engine);
}

static void open_all(void)
{
    lin_error err;
    lin_backend host;
    lin_settings settings = {.device = LIN_DEVICE_NEVER, .threads = 1, .host_budget = 64 << 20};
    FUZZ_EXPECT(lin_cpu_open(&host, &err) == LIN_OK &&
                lin_engine_new(&settings, host, NULL, &engine, &err) == LIN_OK &&
                lin_register_binning(lin_engine_registry(engine), &err) == LIN_OK);
    file = memfd_create("entry", MFD_CLOEXEC);
    FUZZ_EXPECT(file >= 0 && atexit(close_all) == 0);
    for (size_t sparse = 0; sparse < LIN_COUNT(consumers); sparse++) {
        consumers[sparse].data =
            (lin_data_set){.table = {.rows = ROWS,
                                     .cols = sparse ? SPARSE_COLS : DENSE_COLS,
                                     .cells = cells,
                                     .stride = DENSE_COLS,
                                     .row_starts = sparse ? row_starts : NULL,
                                     .indices = sparse ? indices : NULL,
                                     .columns = sparse ? NULL : columns,
                                     .missing = NAN},
                           .targets = {.rows = ROWS, .columns = 1, .labels = labels}};
        FUZZ_EXPECT(train(&consumers[sparse]));
    }
}

/* ---- Using what has loaded ----------------------------------------------------------------- */

static void offer(lin_key key, lin_value *value)
{
    lin_cache_put(lin_engine_cache(engine), key, &(lin_result){.value = value, .work = 1},
                  LIN_NOWHERE);
}

static void train_with(consumer *self, lin_value *value)
{
    lin_cache_clear(lin_engine_cache(engine));
    bool is_cuts = value->kind == LIN_OPAQUE && value->opaque.codec == &lin_cuts_codec;
    if (value->kind == LIN_TUPLE) {
        offer(lin_forest_key(&self->forest), value);
    } else {
        offer(bins_of(self)->cuts->key, is_cuts ? value : bins_of(self)->cuts_value);
        if (!is_cuts) offer(bins_of(self)->key, value);
    }
    train(self);
}

static void change_storage(lin_value *matrix)
{
    lin_error err;
    lin_builder builder = lin_engine_builder(engine, LIN_NOWHERE);
    lin_value *other = NULL;
    if (matrix->kind == LIN_MATRIX) {
        other = lin_value_retain(matrix);
        fuzz_succeeded(lin_compress_if_sparse(&builder, &other, &err), &err);
    } else if (matrix->rows * matrix->cols <= 1 << 16) {
        fuzz_succeeded(lin_sparse_to_dense(&builder, matrix, &other, &err), &err);
    }
    lin_value_release(other);
}

/* ---- Loading ------------------------------------------------------------------------------- */

static lin_key key_at(const uint8_t *data, size_t size, size_t place)
{
    lin_key key = {0};
    if (size >= place + sizeof key) memcpy(&key, data + place, sizeof key);
    return key;
}

/* NULL if it is refused. */
static lin_value *load_entry(lin_key key)
{
    lin_destination to = {lin_engine_memory(engine), lin_engine_threads(engine), {SIZE_MAX, 1}};
    lin_result result = {0};
    lin_entry_file entry = {file, "the folder", key, 1};
    return lin_entry_file_read(&entry, to, lin_tree_codecs, &result) ? result.value : NULL;
}

static void expect_it_loads_again(lin_value *value, lin_key key)
{
    lin_packer packed = {0};
    lin_pack_value(&packed, value);
    FUZZ_EXPECT(!packed.description.failed && ftruncate(file, 0) == 0);
    FUZZ_EXPECT(lin_entry_file_write(&(lin_entry_file){file, "the folder", key, 1},
                                     &(lin_result){.value = value}, &packed) == 0);
    lin_packer_free(&packed);
    lin_value *again = load_entry(key);
    FUZZ_EXPECT(again && lin_value_bytes(again) == lin_value_bytes(value));
    lin_value_release(again);
}

static void try_entry(const uint8_t *data, size_t size)
{
    lin_sealer out = {.descriptor = file};
    lin_seal_bytes(&out, data, size);
    FUZZ_EXPECT(lin_seal_finish(&out) == 0);
    lin_key key = key_at(data, size, ENTRY_KEY_AT);
    lin_value *value = load_entry(key);
    if (!value) return;
    if (value->kind == LIN_MATRIX || value->kind == LIN_SPARSE) change_storage(value);
    train_with(&consumers[key.low % LIN_COUNT(consumers)], value);
    expect_it_loads_again(value, key);
    lin_value_release(value);
}

static void try_checkpoint(const uint8_t *data, size_t size)
{
    lin_key seal = lin_hash(data, size);
    FUZZ_EXPECT(pwrite(file, data, size, 0) == (ssize_t)size &&
                pwrite(file, &seal, sizeof seal, (off_t)size) == sizeof seal);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    lin_forest forest = {.outputs = 1,
                         .params_key = key_at(data, size, CHECKPOINT_KEYS_AT),
                         .data_key = key_at(data, size, CHECKPOINT_KEYS_AT + sizeof(lin_key))};
    consumer *self = &consumers[forest.data_key.low % LIN_COUNT(consumers)];
    lin_error err;
    lin_value *trees = NULL;
    lin_status status =
        lin_checkpoint_load(&(lin_checkpoint){.path = path}, bins_of(self)->cuts, &forest, &err);
    if (fuzz_succeeded(status, &err) && forest.trees.count > 0) {
        FUZZ_EXPECT(lin_tuple_new(forest.trees.items, forest.trees.count, &trees, &err) == LIN_OK);
        train_with(self, trees);
    }
    lin_value_release(trees);
    lin_forest_free(&forest);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!engine) open_all();
    FUZZ_EXPECT(ftruncate(file, 0) == 0);
    if (size >= 8 && memcmp(data, "LINEALCK", 8) == 0)
        try_checkpoint(data, size);
    else
        try_entry(data, size);
    return 0;
}
