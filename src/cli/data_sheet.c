/* Features and targets from delimited text. */
#include "cli/data.h"

#include "base/consensus.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_HINTS = 64 };

static lin_status find_layout(cli_data *data, lin_error *err)
{
    const char *names[MOST_HINTS];
    lin_sheet_options options = data->command->layout;
    options.missing = data->missing;
    options.names = names;
    options.keep_empty_rows = data->predicts && !options.skips.empty_rows;
    options.names_are_all = data->schema != NULL;
    for (int role = 0; role < CLI_ROLES; role++)
        for (size_t i = 0;
             i < data->command->columns[role].count && options.name_count < MOST_HINTS; i++)
            names[options.name_count++] = data->command->columns[role].items[i];
    const cli_schema *schema = data->schema;
    for (int64_t k = 0;
         schema && schema->features && k < schema->feature_count && options.name_count < MOST_HINTS;
         k++)
        if (schema->features[k].name) names[options.name_count++] = schema->features[k].name;

    LIN_TRY(lin_sheet_open(&data->feed, &options, &data->sheet, err));
    if (data->sheet.title_lines > 0)
        cli_note("%s: the header is taken to follow %d line%s of titles", data->path,
                 data->sheet.title_lines, data->sheet.title_lines == 1 ? "" : "s");
    if (data->sheet.style.decimal_comma) cli_note("%s: numbers have decimal commas", data->path);
    return LIN_OK;
}

static lin_status plan_features(cli_data *data, lin_error *err)
{
    size_t count = data->feature_columns.count;
    data->set.table.columns = data->features = calloc(count + 1, sizeof *data->features);
    if (!data->features) return lin_fail_memory(err);
    data->set.table.cols = (int64_t)count;

    for (size_t k = 0; k < count; k++) {
        int64_t j = data->feature_columns.items[k];
        const char *name = data->sheet.names ? data->sheet.names[j] : NULL;
        lin_sheet_column *plan = &data->plan[j];
        if (plan->values)
            return lin_fail(err, LIN_ERR_FORMAT, "%s: %s matches two of the model's features",
                            data->path, lin_sheet_title(&data->sheet, j).text);
        *plan = (lin_sheet_column){
            .type = cli_has_role(data, CLI_CATEGORICAL, j) ? LIN_COLUMN_TEXT : LIN_COLUMN_ANY,
            .stride = (int64_t)count,
            .values = &data->features[k],
            .advice = "--categorical reads the column as text, and --drop leaves it out."};
        if (data->schema) {
            lin_column known = data->schema->features ? data->schema->features[k] : (lin_column){0};
            name = known.name;
            data->features[k].categorical = known.categorical;
            plan->type = known.categories ? LIN_COLUMN_TEXT : LIN_COLUMN_NUMBERS;
            plan->advice = "The model was trained with numbers in this column.";
        }
        data->features[k].name = name ? strdup(name) : NULL;
        if (name && !data->features[k].name) return lin_fail_memory(err);
    }
    return LIN_OK;
}

static int first_target(const cli_data *data)
{
    return data->predicts ? CLI_BASE_MARGIN : CLI_LABEL;
}

static void plan_targets(cli_data *data)
{
    for (int role = first_target(data); role < CLI_DROP; role++) {
        size_t count = data->chosen[role].count;
        for (size_t k = 0; k < count; k++) {
            int64_t j = data->chosen[role].items[k];
            lin_sheet_column *plan = &data->plan[j];
            *plan = (lin_sheet_column){
                .type = role == CLI_GROUP ? LIN_COLUMN_TEXT : LIN_COLUMN_NUMBERS,
                .stride = (int64_t)count,
                .values = role == CLI_GROUP ? &data->group_names : &data->classes};
            if (role != CLI_LABEL || count > 1) continue;
            if (data->schema ? data->schema->classes->categorical
                             : cli_has_role(data, CLI_CATEGORICAL, j)) {
                plan->type = LIN_COLUMN_TEXT;
            } else if (!data->schema) {
                plan->type = LIN_COLUMN_EITHER;
                plan->advice = "--categorical reads the labels as classes.";
            }
        }
    }
}

lin_status cli_open_sheet(cli_data *data, lin_error *err)
{
    LIN_TRY(find_layout(data, err));
    LIN_TRY(cli_index_names(&data->sheet, &data->names, err));
    LIN_TRY(cli_choose_columns(data, err));
    data->plan = calloc((size_t)data->sheet.cols, sizeof *data->plan);
    data->vocabularies = calloc((size_t)data->sheet.cols, sizeof *data->vocabularies);
    if (!data->plan || !data->vocabularies) return lin_fail_memory(err);
    LIN_TRY(cli_choose_features(data, &data->feature_columns, err));
    LIN_TRY(plan_features(data, err));
    plan_targets(data);
    for (int64_t j = 0; !data->predicts && j < data->sheet.cols; j++)
        data->plan[j].refuses_totals = !cli_has_role(data, CLI_CATEGORICAL, j);
    return cli_plan_dates(data, err);
}

static void aim(cli_data *data, const cli_indices *columns, double *cells)
{
    for (size_t k = 0; k < columns->count; k++) {
        lin_sheet_column *plan = &data->plan[columns->items[k]];
        plan->cells = cells + k;
        cli_free_categories(plan->values);
    }
}

static void blank_missing_number(const cli_data *data, double *cells)
{
    float missing = cli_missing_number(data);
    for (int64_t i = 0; !isnan(missing) && i < data->sheet.rows; i++)
        for (size_t k = 0; k < data->feature_columns.count; k++, cells++) {
            const lin_sheet_column *plan = &data->plan[data->feature_columns.items[k]];
            if ((float)*cells == missing && !plan->is_text && !plan->is_dates) *cells = NAN;
        }
}

/* It may be a row of units, or one of the empty rows that a spreadsheet leaves below a table. */
static void warn_of_empty_row(cli_data *data, const double *cells)
{
    size_t width = data->feature_columns.count;
    for (int64_t i = 0; width > 1 && !data->pass.warned_of_empty_row && i < data->sheet.rows; i++) {
        size_t k = 0;
        while (k < width && isnan(cells[(size_t)i * width + k]))
            k++;
        if (k < width) continue;
        lin_place place = lin_sheet_cell(&data->sheet, i, 0);
        lin_error warning;
        lin_error_set_at(&warning, place.part, place.text,
                         "this row has no values, but gets a prediction; --skip '' passes over "
                         "rows of bare separators, and --skip TEXT those that start so");
        lin_engine_warn(data->engine, "%s", warning.message);
        data->pass.warned_of_empty_row = true;
    }
}

lin_status cli_read_sheet(cli_data *data, lin_error *err)
{
    lin_threads *threads = lin_engine_threads(data->engine);
    LIN_TRY(lin_sheet_find_rows(threads, &data->sheet, err));
    size_t rows = (size_t)(data->pass.window_rows = data->sheet.rows);
    double *cells = NULL;
    LIN_TRY(
        cli_store_extend(&data->store, CLI_CELLS, rows * data->feature_columns.count, &cells, err));
    aim(data, &data->feature_columns, cells);
    for (int role = first_target(data); role < CLI_DROP; role++) {
        if (data->chosen[role].count == 0) continue;
        data->values[role] = calloc(rows + 1, data->chosen[role].count * sizeof(double));
        if (!data->values[role]) return lin_fail_memory(err);
        aim(data, &data->chosen[role], data->values[role]);
    }
    LIN_TRY(lin_sheet_read(threads, &data->sheet, data->plan, err));
    if (data->predicts) warn_of_empty_row(data, cells);
    blank_missing_number(data, cells);
    return cli_gather_categories(data, err);
}

static lin_status refuse_late_text(const cli_data *data, int64_t column, lin_error *err)
{
    lin_status status = lin_sheet_check_cells(&data->sheet, column, &data->plan[column], err);
    if (status == LIN_ERR_MEMORY) return status;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s\nIt turns out to be mostly text, but a pipe cannot be read again.",
                    err->message);
}

lin_status cli_find_late_text(cli_data *data, bool *found, lin_error *err)
{
    *found = false;
    for (int64_t j = 0; j < data->sheet.cols; j++) {
        const lin_sheet_column *plan = &data->plan[j];
        if (!plan->is_text || !plan->read_as_numbers) continue;
        if (lin_feed_has_stream(&data->feed)) return refuse_late_text(data, j, err);
        cli_note("%s: %s turns out to be mostly text; --categorical spares the second reading",
                 data->path, lin_sheet_title(&data->sheet, j).text);
        *found = true;
    }
    LIN_TRY(lin_ranks_any(data->ranks, found, err));
    for (int64_t j = 0; *found && j < data->sheet.cols; j++) {
        lin_sheet_column_reset(&data->plan[j]);
        cli_vocabulary_free(&data->vocabularies[j]);
    }
    return LIN_OK;
}

void cli_close_sheet(cli_data *data)
{
    for (int64_t j = 0; data->plan && data->vocabularies && j < data->sheet.cols; j++) {
        lin_sheet_column_reset(&data->plan[j]);
        cli_vocabulary_free(&data->vocabularies[j]);
    }
    free(data->plan);
    free(data->vocabularies);
    data->plan = NULL;
    data->vocabularies = NULL;
    cli_free_categories(&data->group_names);
    cli_name_index_free(&data->names);
    lin_sheet_close(&data->sheet);
}
