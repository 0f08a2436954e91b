#include "cli/data.h"

#include "io/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_HINTS = 64 };

static lin_status open_sheet(cli_data *data, lin_error *err)
{
    const char *names[MOST_HINTS];
    lin_sheet_options options = data->command->layout;
    options.missing = data->missing;
    options.names = names;
    options.keep_empty_rows = data->predicts;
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

    LIN_TRY(lin_sheet_open(lin_engine_threads(data->engine), &data->source, &options, &data->sheet,
                           err));
    if (data->sheet.title_lines > 0)
        cli_note("%s: the header is taken to follow %d line%s of titles", data->path,
                 data->sheet.title_lines, data->sheet.title_lines == 1 ? "" : "s");
    if (data->sheet.style.decimal_comma) cli_note("%s: numbers have decimal commas", data->path);
    return LIN_OK;
}

static lin_status plan_features(cli_data *data, const cli_indices *features, lin_sheet_column *plan,
                                lin_error *err)
{
    size_t count = features->count;
    data->cells = reallocarray(NULL, (size_t)data->sheet.rows + 1, (count + 1) * sizeof(double));
    data->features = calloc(count + 1, sizeof *data->features);
    if (!data->cells || !data->features) return lin_fail_memory(err);
    data->set.table = (lin_table){.rows = data->sheet.rows,
                                  .cols = (int64_t)count,
                                  .type = LIN_FLOAT64,
                                  .cells = data->cells,
                                  .stride = (int64_t)count,
                                  .columns = data->features};

    for (size_t k = 0; k < count; k++) {
        int64_t j = features->items[k];
        const char *name = data->sheet.names ? data->sheet.names[j] : NULL;
        if (plan[j].cells)
            return lin_fail(err, LIN_ERR_FORMAT, "%s: %s matches two of the model's features",
                            data->path, lin_sheet_title(&data->sheet, j).text);
        plan[j] = (lin_sheet_column){
            .type = cli_has_role(data, CLI_CATEGORICAL, j) ? LIN_COLUMN_TEXT : LIN_COLUMN_EITHER,
            .cells = data->cells + k,
            .stride = (int64_t)count,
            .values = &data->features[k],
            .advice = "--categorical reads the column as text, and --drop leaves it out."};
        if (data->schema) {
            lin_column known = data->schema->features ? data->schema->features[k] : (lin_column){0};
            name = known.name;
            data->features[k].categorical = known.categorical;
            plan[j].type = known.categories ? LIN_COLUMN_TEXT : LIN_COLUMN_NUMBERS;
            plan[j].advice = "The model was trained with numbers in this column.";
        }
        data->features[k].name = name ? strdup(name) : NULL;
        if (name && !data->features[k].name) return lin_fail_memory(err);
    }
    return LIN_OK;
}

static lin_status plan_targets(cli_data *data, lin_sheet_column *plan, lin_column *groups,
                               lin_error *err)
{
    for (int role = data->predicts ? CLI_BASE_MARGIN : 0; role < CLI_DROP; role++) {
        size_t count = data->chosen[role].count;
        if (count == 0) continue;
        data->values[role] = calloc((size_t)data->sheet.rows + 1, count * sizeof(double));
        if (!data->values[role]) return lin_fail_memory(err);
        for (size_t k = 0; k < count; k++) {
            int64_t j = data->chosen[role].items[k];
            plan[j] =
                (lin_sheet_column){.type = role == CLI_GROUP ? LIN_COLUMN_TEXT : LIN_COLUMN_NUMBERS,
                                   .cells = data->values[role] + k,
                                   .stride = (int64_t)count,
                                   .values = role == CLI_GROUP ? groups : &data->classes};
            if (role != CLI_LABEL || count > 1) continue;
            if (data->schema ? data->schema->classes->categorical
                             : cli_has_role(data, CLI_CATEGORICAL, j)) {
                plan[j].type = LIN_COLUMN_TEXT;
            } else if (!data->schema) {
                plan[j].type = LIN_COLUMN_EITHER;
                plan[j].advice = "--categorical reads the labels as classes.";
            }
        }
    }
    return LIN_OK;
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static int compare_without_case(const void *first, const void *second)
{
    int order = strcasecmp(*(char *const *)first, *(char *const *)second);
    return order != 0 ? order : compare_names(first, second);
}

static lin_status warn_of_twins(const cli_data *data, const lin_column *column, const char *title,
                                lin_error *err)
{
    size_t count = column->category_count;
    if (count < 2) return LIN_OK;
    char **names = calloc(count, sizeof *names);
    if (!names) return lin_fail_memory(err);
    memcpy(names, column->categories, count * sizeof *names);
    qsort(names, count, sizeof *names, compare_without_case);
    for (size_t i = 1; i < count; i++)
        if (strcasecmp(names[i - 1], names[i]) == 0) {
            lin_engine_warn(data->engine, "%s has both '%s' and '%s', as two categories", title,
                            names[i - 1], names[i]);
            break;
        }
    free(names);
    return LIN_OK;
}

/* A spelling such as 1.0 for 1 must not pass for a missing value unannounced. */
static lin_status warn_of_unseen(const cli_data *data, const lin_column *column,
                                 const lin_column *known, const char *title, lin_error *err)
{
    size_t count = column->category_count, unseen = 0, first = 0;
    if (count == 0) return LIN_OK;
    bool *seen = calloc(count, sizeof *seen);
    if (!seen) return lin_fail_memory(err);
    for (size_t i = 0; i < known->category_count; i++) {
        char **found =
            bsearch(&known->categories[i], column->categories, count, sizeof *found, compare_names);
        if (found) seen[found - column->categories] = true;
    }
    for (size_t i = 0; i < count; i++)
        if (!seen[i] && unseen++ == 0) first = i;
    free(seen);
    if (unseen > 0)
        lin_engine_warn(data->engine,
                        "%s: %zu of the %zu categories in %s, such as '%s', are new to the model",
                        data->path, unseen, count, title, column->categories[first]);
    return LIN_OK;
}

static lin_status announce_categories(const cli_data *data, const cli_indices *features,
                                      const lin_sheet_column *plan, lin_error *err)
{
    for (size_t k = 0; k < features->count; k++) {
        int64_t j = features->items[k];
        if (plan[j].type != LIN_COLUMN_TEXT) continue;
        lin_excerpt title = lin_sheet_title(&data->sheet, j);
        if (data->schema) {
            LIN_TRY(warn_of_unseen(data, &data->features[k], &data->schema->features[k], title.text,
                                   err));
            continue;
        }
        LIN_TRY(warn_of_twins(data, &data->features[k], title.text, err));
        cli_note("%s is categorical, with %zu categories", title.text,
                 data->features[k].category_count);
        if (plan[j].numbers > 0)
            lin_engine_warn(data->engine,
                            "%s is mostly text, so its %" PRId64 " numbers are categories too",
                            title.text, plan[j].numbers);
    }
    return LIN_OK;
}

static lin_status read_sheet(cli_data *data, lin_error *err)
{
    LIN_TRY(open_sheet(data, err));
    LIN_TRY(cli_choose_columns(data, err));
    lin_sheet_column *plan = calloc((size_t)data->sheet.cols, sizeof *plan);
    if (!plan) return lin_fail_memory(err);
    cli_indices features = {0};
    lin_column groups = {0};
    lin_status status = cli_choose_features(data, &features, err);
    if (status == LIN_OK) status = plan_features(data, &features, plan, err);
    if (status == LIN_OK) status = plan_targets(data, plan, &groups, err);
    if (status == LIN_OK)
        status = lin_sheet_read(lin_engine_threads(data->engine), &data->sheet, plan, err);
    if (status == LIN_OK) status = announce_categories(data, &features, plan, err);
    cli_column_free(&groups);
    free(features.items);
    free(plan);
    return status;
}

/* Dropped entries, and those past the model's features, go. The others keep their indices. */
static void filter_entries(cli_data *data)
{
    lin_libsvm *sparse = &data->sparse;
    int64_t kept = 0, at = 0;
    for (int64_t i = 1; i <= sparse->rows; i++) {
        for (; at < sparse->row_starts[i]; at++) {
            int32_t index = sparse->indices[at];
            if (index >= data->set.table.cols || cli_has_role(data, CLI_DROP, index)) continue;
            sparse->indices[kept] = index;
            sparse->values[kept++] = sparse->values[at];
        }
        sparse->row_starts[i] = kept;
    }
}

static lin_status describe_sparse_columns(cli_data *data, lin_error *err)
{
    const lin_column *known = data->schema ? data->schema->features : NULL;
    if (data->schema ? !known : data->chosen[CLI_CATEGORICAL].count == 0) return LIN_OK;
    data->set.table.columns = data->features =
        calloc((size_t)data->set.table.cols + 1, sizeof *data->features);
    if (!data->features) return lin_fail_memory(err);
    for (int64_t j = 0; j < data->set.table.cols; j++) {
        if (known && known[j].categories)
            return lin_fail(err, LIN_ERR_TYPE,
                            "%s is a libsvm file, but the model's feature %" PRId64 " is text",
                            data->path, j);
        data->features[j].categorical =
            known ? known[j].categorical : cli_has_role(data, CLI_CATEGORICAL, j);
    }
    return LIN_OK;
}

static lin_status read_libsvm(cli_data *data, lin_error *err)
{
    lin_libsvm *sparse = &data->sparse;
    LIN_TRY(lin_read_libsvm(lin_engine_threads(data->engine), &data->source, sparse, err));
    data->set.table = (lin_table){.rows = sparse->rows,
                                  .cols = data->schema ? data->schema->feature_count : sparse->cols,
                                  .type = LIN_FLOAT64,
                                  .cells = sparse->values,
                                  .row_starts = sparse->row_starts,
                                  .indices = sparse->indices};
    LIN_TRY(cli_choose_columns(data, err));
    if (sparse->cols > data->set.table.cols)
        lin_engine_warn(data->engine,
                        "%s has indices up to %" PRId64 "; the model ignores those above %" PRId64,
                        data->path, sparse->cols - 1, data->set.table.cols - 1);
    if (sparse->cols > data->set.table.cols || data->chosen[CLI_DROP].count > 0)
        filter_entries(data);
    if (!data->predicts) {
        data->values[CLI_LABEL] = sparse->labels;
        data->values[CLI_WEIGHT] = sparse->weights;
        data->values[CLI_GROUP] = sparse->queries;
        sparse->labels = sparse->weights = sparse->queries = NULL;
    }
    return describe_sparse_columns(data, err);
}

lin_status cli_read_data(cli_data *data, lin_error *err)
{
    LIN_TRY(lin_source_open_as_utf8(data->path, &data->source, err));
    if (data->source.encoding) cli_note("%s is read as %s text", data->path, data->source.encoding);
    bool sparse = !data->command->layout.separator && lin_is_libsvm(&data->source);
    LIN_TRY(sparse ? read_libsvm(data, err) : read_sheet(data, err));
    double missing;
    bool is_number = data->missing && lin_parse_cell(lin_span_of(data->missing), &missing);
    data->set.table.missing = is_number ? (float)missing : NAN;
    LIN_TRY(cli_make_targets(data, err));
    if (!data->predicts) {
        lin_sheet_close(&data->sheet);
        lin_source_close(&data->source);
    }
    return cli_check_interrupt(err);
}

cli_schema cli_schema_of(const lin_model *model, const lin_column *classes)
{
    const lin_model_header *header = lin_model_describe(model);
    return (cli_schema){header->feature_count, header->columns, classes,
                        lin_model_attribute(model, CLI_UNUSED)};
}

cli_schema cli_schema_of_data(const cli_data *data)
{
    const lin_table *table = &data->set.table;
    if (data->schema) return *data->schema;
    return (cli_schema){table->cols, table->columns, &data->classes, data->unused.data};
}

void cli_column_free(lin_column *column)
{
    for (size_t i = 0; i < column->category_count; i++)
        free(column->categories[i]);
    free(column->categories);
    free(column->name);
}

void cli_data_free(cli_data *data)
{
    for (int64_t j = 0; data->features && j < data->set.table.cols; j++)
        cli_column_free(&data->features[j]);
    for (int role = 0; role < CLI_ROLES; role++)
        free(data->chosen[role].items);
    for (int role = 0; role < CLI_DROP; role++) {
        free(data->values[role]);
        free(data->floats[role]);
    }
    cli_column_free(&data->classes);
    lin_text_free(&data->unused);
    lin_libsvm_free(&data->sparse);
    lin_sheet_close(&data->sheet);
    lin_source_close(&data->source);
    free(data->features);
    free(data->cells);
    free(data->groups);
    free(data->group_starts.items);
}
