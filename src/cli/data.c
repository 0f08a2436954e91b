#include "cli/data.h"

#include "base/clock.h"
#include "base/journal.h"
#include "io/fields.h"
#include "io/source_share.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    LEAST_WINDOW_BYTES = 2 << 20,
    MOST_WINDOW_BYTES = 16 << 20,
    LEAST_STRETCH_BYTES = LIN_MOST_LINE_BYTES + (2 << 20)
};

/* The text and the numbers of a window lie outside the budget, so they are a small share of it. */
lin_feed_options cli_feed_options(const cli_data *data)
{
    size_t budget = lin_engine_settings(data->engine)->host_budget;
    return (lin_feed_options){
        .window_bytes =
            LIN_MAX(LIN_MIN(budget / 64, (size_t)MOST_WINDOW_BYTES), (size_t)LEAST_WINDOW_BYTES),
        .most_bytes = LIN_MAX(budget / 4, (size_t)LEAST_STRETCH_BYTES),
        .encoding = data->command->encoding};
}

lin_status cli_relieve_heap(cli_data *data, lin_error *err)
{
    size_t share =
        lin_engine_settings(data->engine)->host_budget / 8 / (data->command->valid.count + 1);
    if (!data->store.spooled && cli_store_heap_bytes(&data->store) <= share) return LIN_OK;
    cli_warn_of_rounding(data);
    return cli_store_spool(&data->store, lin_engine_memory(data->engine), err);
}

static lin_status open_feed(cli_data *data, lin_error *err)
{
    lin_feed_options options = cli_feed_options(data);
    size_t window_bytes = options.window_bytes;
    if (lin_engine_ranks(data->engine)) LIN_TRY(lin_check_shareable(data->path, err));
    /* A rank reads the first window only for the layout. */
    if (data->ranks) options.window_bytes = LEAST_WINDOW_BYTES;
    LIN_TRY(lin_feed_open(data->path, &options, &data->feed, err));
    data->feed.options.window_bytes = window_bytes;
    return LIN_OK;
}

static void note_encoding(const cli_data *data)
{
    cli_note("%s is read as %s text", data->path, data->feed.converted);
}

float cli_missing_number(const cli_data *data)
{
    const char *const given[] = {data->missing, data->schema ? data->schema->missing : NULL};
    double number;
    for (size_t i = 0; i < LIN_COUNT(given); i++)
        if (given[i] && lin_parse_cell(lin_span_of(given[i]), &number)) return (float)number;
    return NAN;
}

/* A sheet has that number made NaN as it is read, since a category's code or a date may equal it.
 * Its table then names one that no cell has: NaN would bring back the model's. */
static void set_missing(cli_data *data, bool sparse)
{
    float number = cli_missing_number(data);
    data->set.table.missing = sparse || isnan(number) ? number : -FLT_TRUE_MIN;
}

lin_status cli_open_data(cli_data *data, lin_error *err)
{
    LIN_TRY(open_feed(data, err));
    if (data->feed.converted) note_encoding(data);
    bool sparse = !data->command->layout.separator && lin_is_libsvm(&data->feed.window);
    set_missing(data, sparse);
    LIN_TRY(sparse ? cli_open_libsvm(data, err) : cli_open_sheet(data, err));
    if (!data->ranks) return LIN_OK;
    return lin_feed_take_share(&data->feed, data->ranks, sparse ? NULL : &data->sheet, err);
}

static void free_values(cli_data *data)
{
    for (int role = 0; role < CLI_DROP; role++) {
        free(data->values[role]);
        data->values[role] = NULL;
    }
}

lin_status cli_read_window(cli_data *data, lin_error *err)
{
    cli_pass *pass = &data->pass;
    const char *converted = data->feed.converted;
    if (pass->windows++ > 0) LIN_TRY(lin_feed_next(&data->feed, err));
    if (!converted && data->feed.converted) note_encoding(data);
    LIN_TRY(data->sheet.cols ? cli_read_sheet(data, err) : cli_read_libsvm(data, err));
    if (pass->fault.status == LIN_OK && cli_store_targets(data, &pass->fault) != LIN_OK &&
        data->predicts)
        return lin_fail(err, pass->fault.status, "%s", pass->fault.message);
    free_values(data);
    pass->rows_before += pass->window_rows;
    return cli_check_interrupt(err);
}

lin_status cli_end_data(cli_data *data, lin_error *err)
{
    data->set.table.rows = data->pass.rows_before;
    if (data->ranks) LIN_TRY(cli_pool_rows(data, err));
    if (!data->sheet.cols) return cli_end_libsvm(data, err);
    LIN_TRY(cli_settle_categories(data, err));
    return cli_record_dates(data, err);
}

static lin_status read_windows(cli_data *data, lin_error *err)
{
    do {
        LIN_TRY(cli_read_window(data, err));
        if (data->pass.fault.status != LIN_OK) cli_store_clear(&data->store);
        LIN_TRY(cli_relieve_heap(data, err));
    } while (!data->feed.last);
    return LIN_OK;
}

static lin_status read_again(cli_data *data, lin_error *err)
{
    cli_store_free(&data->store);
    free(data->pass.groups.slots);
    data->pass = (cli_pass){0};
    if (!data->ranks) lin_feed_close(&data->feed);
    LIN_TRY(data->ranks ? lin_feed_restart(&data->feed, data->feed.range, err)
                        : open_feed(data, err));
    LIN_TRY(read_windows(data, err));
    return cli_pool_types(data, err);
}

static void close_file(cli_data *data)
{
    cli_close_sheet(data);
    lin_feed_close(&data->feed);
    free(data->pass.groups.slots);
    data->pass.groups.slots = NULL;
}

static lin_status parse_data(cli_data *data, lin_error *err)
{
    const cli_pass *pass = &data->pass;
    bool late_text = false;
    LIN_TRY(cli_open_data(data, err));
    LIN_TRY(read_windows(data, err));
    LIN_TRY(cli_pool_types(data, err));
    LIN_TRY(cli_find_late_text(data, &late_text, err));
    if (late_text) LIN_TRY(read_again(data, err));
    LIN_TRY(cli_end_data(data, err));
    if (cli_total_rows(data) == 0)
        return lin_fail(err, LIN_ERR_SHAPE, "%s has no rows", data->path);
    if (pass->fault.status != LIN_OK)
        return lin_fail(err, pass->fault.status, "%s", pass->fault.message);
    cli_close_sheet(data);
    lin_feed_close(&data->feed);
    return LIN_OK;
}

static lin_status parse_or_load(cli_data *data, lin_error *err)
{
    lin_key key;
    bool has_key = !data->ranks && lin_engine_folder(data->engine) && cli_data_key(data, &key);
    if (has_key && cli_load_parsed(data, key)) {
        set_missing(data, cli_store_count(&data->store, CLI_ROW_STARTS) > 0);
        cli_note("%s is unchanged, and is taken from the cache folder", data->path);
        return LIN_OK;
    }
    LIN_TRY(parse_data(data, err));
    if (has_key) cli_save_parsed(data, key);
    return LIN_OK;
}

void cli_record_stage(const cli_data *data, const char *name, double started)
{
    lin_journal_add_stage(lin_events_recording(lin_engine_events(data->engine)), name, LIN_HOST,
                          started);
}

lin_status cli_read_data(cli_data *data, lin_error *err)
{
    double started = lin_clock_seconds();
    lin_status status = parse_or_load(data, err);
    cli_record_stage(data, "read", started);
    LIN_TRY(status);
    LIN_TRY(cli_read_side_files(data, err));
    LIN_TRY(cli_keep_groups_whole(data, err));
    close_file(data);
    LIN_TRY((data->whole ? cli_store_serve_table : cli_store_serve)(&data->store, &data->set, err));
    data->groups = cli_store_view(&data->store, data->set.table).queries;
    if (data->pass.groups.scattered) {
        data->set.targets.group_starts = NULL;
        data->set.targets.group_count = 0;
    }
    return LIN_OK;
}

cli_schema cli_schema_of(const lin_model *model, const lin_column *classes)
{
    const lin_model_header *header = lin_model_describe(model);
    return (cli_schema){header->feature_count,
                        header->columns,
                        classes,
                        lin_model_attribute(model, CLI_UNUSED),
                        lin_model_attribute(model, CLI_DATES),
                        lin_model_attribute(model, LIN_MISSING_ATTRIBUTE)};
}

cli_schema cli_schema_of_data(const cli_data *data)
{
    const lin_table *table = &data->set.table;
    if (data->schema) return *data->schema;
    return (cli_schema){table->cols,       table->columns,   &data->classes,
                        data->unused.data, data->dates.data, data->missing};
}

void cli_column_free(lin_column *column)
{
    cli_free_categories(column);
    free(column->name);
}

void cli_data_free(cli_data *data)
{
    for (int64_t j = 0; data->features && j < data->set.table.cols; j++)
        cli_column_free(&data->features[j]);
    for (int role = 0; role < CLI_ROLES; role++)
        free(data->chosen[role].items);
    free_values(data);
    close_file(data);
    cli_store_free(&data->store);
    cli_column_free(&data->classes);
    lin_text_free(&data->unused);
    lin_text_free(&data->dates);
    free(data->roles.items);
    free(data->features);
    free(data->feature_columns.items);
}
