/* A parsed table from the cache folder (cli/data_saved.c), which is then trained on or searched.
 *
 * The input is a byte of choices, and then the entry's parcels, each after a length of two bytes.
 * The file around them is fuzz_cache_entry.c's subject. */
#include "fuzz/tables.h"
#include "search/search.h"
#include "trees/params_text.h"

#include <math.h>

enum { SPOOLS = 1, SEARCHES = 2, RANKS_QUERIES = 4 };
/* A sparse table may be as wide as it likes, and each column costs time. */
enum { MOST_PARCELS = 1 + CLI_ARRAYS, MOST_COLUMNS = 200 };

static lin_value *parcel_of(const uint8_t *bytes, size_t size)
{
    lin_value *parcel = NULL;
    lin_tile tile;
    int64_t cells = (int64_t)(size / sizeof(double) + 1);
    lin_memory *memory = lin_engine_memory(fuzz_context()->engine);
    FUZZ_EXPECT(lin_matrix_new(memory, 1, cells, LIN_NOWHERE, &parcel, NULL) == LIN_OK &&
                lin_value_pin(parcel, LIN_HOST, LIN_WRITE, &tile, NULL) == LIN_OK);
    tile.data[cells - 1] = 0;
    memcpy(tile.data, bytes, size);
    lin_value_unpin(parcel, LIN_HOST);
    return parcel;
}

static lin_value *entry_of(const uint8_t *at, const uint8_t *end)
{
    lin_value *parcels[MOST_PARCELS], *entry = NULL;
    size_t count = 0;
    while (count < MOST_PARCELS && end - at >= 2) {
        size_t size = (size_t)LIN_MIN(at[0] | at[1] << 8, end - at - 2);
        parcels[count++] = parcel_of(at + 2, size);
        at += 2 + size;
    }
    FUZZ_EXPECT(lin_tuple_new(parcels, count, &entry, NULL) == LIN_OK);
    while (count > 0)
        lin_value_release(parcels[--count]);
    return entry;
}

static void expect_it_loads_again(const lin_model *model)
{
    lin_text bytes = {0};
    lin_model *again = NULL;
    lin_error err;
    if (fuzz_succeeded(lin_model_write(model, LIN_XGBOOST_UBJSON, &bytes, NULL, &err), &err))
        FUZZ_EXPECT(lin_model_parse(bytes.data, bytes.length, "model", &again, &err) == LIN_OK);
    lin_model_free(again);
    lin_text_free(&bytes);
}

static lin_status train(cli_data *table, lin_tree_params *params, lin_error *err)
{
    LIN_TRY(cli_store_serve(&table->store, &table->set, err));
    LIN_TRY(lin_tree_params_finish(params, table->features, table->set.table.cols, err));
    lin_model *model = NULL;
    lin_training training = {.params = params, .train = &table->set};
    lin_status status = lin_boost(table->engine, &training, &model, err);
    if (status == LIN_OK && table->classes.categorical)
        status = cli_set_classes(model, &table->classes, err);
    if (status == LIN_OK) expect_it_loads_again(model);
    lin_model_free(model);
    return status;
}

static lin_status search(cli_data *table, lin_space *space, lin_error *err)
{
    LIN_TRY(cli_store_serve_table(&table->store, &table->set, err));
    lin_cell_source spool = {&table->store, cli_store_read_cells};
    lin_searching request = {
        .data = &table->set, .source = table->store.spooled ? &spool : NULL, .space = space};
    LIN_TRY(lin_search_options_set(&request.options, "folds", "2", err));
    lin_findings found = {0};
    lin_status status = lin_cross_validate(table->engine, &request, &found, err);
    lin_findings_free(&found);
    return status;
}

static lin_status use(cli_data *table, unsigned choices, lin_space *space, lin_error *err)
{
    lin_tree_params *params = &space->base;
    params->rounds = 2;
    params->max_bin = 16;
    params->growth.max_depth = 2;
    table->set.table.missing = NAN;
    if (choices & SPOOLS)
        LIN_TRY(cli_store_spool(&table->store, lin_engine_memory(table->engine), err));
    if (choices & RANKS_QUERIES)
        LIN_TRY(lin_tree_params_set(params, "objective", "rank:ndcg", err));
    LIN_TRY(cli_settle_objective(table, params, err));
    return choices & SEARCHES ? search(table, space, err) : train(table, params, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) return 0;
    cli_command command = {.data = "table"};
    cli_data table = {.engine = fuzz_context()->engine, .command = &command, .path = command.data};
    lin_value *entry = entry_of(data + 1, data + size);
    if (cli_take_parsed(&table, entry) && table.set.table.cols <= MOST_COLUMNS) {
        lin_space space = {.base = lin_tree_params_default()};
        lin_error err = {0};
        fuzz_succeeded(use(&table, data[0], &space, &err), &err);
        lin_space_free(&space);
    }
    cli_data_free(&table);
    lin_value_release(entry);
    return 0;
}
