/* Labels, weights, groups and base margins, from columns or from the files beside the data. */
#include "cli/data.h"

#include "io/fields.h"
#include "io/paths.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const role_nouns[CLI_DROP] = {"label", "weight", "group", "base margin"};

static lin_status refuse_cell(const cli_data *data, cli_role role, int64_t row, size_t k,
                              const char *fault, lin_error *err)
{
    if (data->chosen[role].count == 0)
        return lin_fail(err, LIN_ERR_FORMAT, "%s: the %s of row %" PRId64 " %s", data->path,
                        role_nouns[role], row + 1, fault);
    int64_t column = data->chosen[role].items[k];
    lin_place place = lin_sheet_cell(&data->sheet, row, column);
    return lin_fail_at(err, place.part, place.text, "the %s of row %" PRId64 ", %s in %s, %s",
                       role_nouns[role], row + 1, lin_quote(place.text).text,
                       lin_sheet_title(&data->sheet, column).text, fault);
}

typedef LIN_VECTOR(double) number_list;

static lin_status list_numbers(const lin_source *source, bool counts, number_list *out,
                               lin_error *err)
{
    lin_cursor cursor = lin_cursor_at_start(source);
    for (lin_span line; lin_cursor_next_filled_line(&cursor, &line);) {
        double value;
        if (!lin_parse_cell(lin_trim(line), &value) ||
            (counts && !(value >= 1 && value <= INT32_MAX && value == floor(value))))
            return lin_fail_at(err, cursor.part, line, "%s is not %s", lin_quote(line).text,
                               counts ? "a number of rows" : "a number");
        LIN_TRY(LIN_PUSH(out, value, err));
    }
    return LIN_OK;
}

/* Reads DATA.query or DATA.weight, if the data have no such column and the file exists. */
static lin_status read_side_file(cli_data *data, cli_role role, lin_error *err)
{
    const char *ending = role == CLI_GROUP ? "query" : "weight", *dot = strrchr(data->path, '.');
    lin_path path;
    LIN_TRY(lin_path_format(&path, err, "%s.%s", data->path, ending));
    if (access(path.text, F_OK) != 0 && dot && strcmp(dot, ".gz") == 0)
        LIN_TRY(
            lin_path_format(&path, err, "%.*s.%s", (int)(dot - data->path), data->path, ending));
    if (data->values[role] || access(path.text, F_OK) != 0) return LIN_OK;

    lin_source source;
    number_list numbers = {0};
    lin_status status = lin_source_open_as_utf8(path.text, &source, err);
    if (status == LIN_OK) status = list_numbers(&source, role == CLI_GROUP, &numbers, err);
    lin_source_close(&source);
    int64_t rows = 0;
    for (size_t i = 0; status == LIN_OK && i < numbers.count; i++) {
        if (role == CLI_GROUP) status = LIN_PUSH(&data->group_starts, rows, err);
        rows += role == CLI_GROUP ? (int64_t)numbers.items[i] : 1;
    }
    if (role == CLI_GROUP)
        free(numbers.items);
    else
        data->values[role] = numbers.items;
    LIN_TRY(status);
    if (rows != data->set.table.rows)
        return lin_fail(err, LIN_ERR_SHAPE, "%s covers %" PRId64 " rows, but %s has %" PRId64,
                        path.text, rows, data->path, data->set.table.rows);
    cli_note("%ss are read from %s", role_nouns[role], path.text);
    return LIN_OK;
}

static int by_group_then_row(const void *first, const void *second, void *groups)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    const double *group = groups;
    return group[a] != group[b] ? (group[a] > group[b]) - (group[a] < group[b]) : (a > b) - (a < b);
}

static lin_status find_groups(cli_data *data, lin_error *err)
{
    double *groups = data->values[CLI_GROUP];
    cli_indices *starts = &data->group_starts;
    for (int64_t i = 0; i < data->set.table.rows; i++) {
        if (isnan(groups[i])) return refuse_cell(data, CLI_GROUP, i, 0, "is missing", err);
        if (i == 0 || groups[i] != groups[i - 1]) LIN_TRY(LIN_PUSH(starts, i, err));
    }
    int64_t *sorted = calloc(starts->count + 1, sizeof *sorted), again = INT64_MAX;
    if (!sorted) return lin_fail_memory(err);
    for (size_t i = 0; i < starts->count; i++)
        sorted[i] = starts->items[i];
    qsort_r(sorted, starts->count, sizeof *sorted, by_group_then_row, groups);
    for (size_t i = 1; i < starts->count; i++)
        if (groups[sorted[i]] == groups[sorted[i - 1]]) again = LIN_MIN(again, sorted[i]);
    free(sorted);
    if (data->whole) {
        data->groups = calloc((size_t)data->set.table.rows, sizeof *data->groups);
        if (!data->groups) return lin_fail_memory(err);
        for (int64_t i = 0; i < data->set.table.rows; i++)
            data->groups[i] = (int64_t)groups[i];
        if (again != INT64_MAX) starts->count = 0;
    }
    if (again == INT64_MAX || data->whole) return LIN_OK;
    return refuse_cell(data, CLI_GROUP, again, 0, "has ended before\nSort the rows by group.", err);
}

static lin_status renumber_classes(cli_data *data, const lin_column *known, lin_error *err)
{
    double *labels = data->values[CLI_LABEL];
    if (!data->classes.categorical)
        return lin_fail(err, LIN_ERR_TYPE, "the labels of %s are numbers, but the model's are text",
                        data->path);
    for (int64_t i = 0; i < data->set.table.rows; i++) {
        if (isnan(labels[i])) continue;
        const char *name = data->classes.categories[(size_t)labels[i]];
        size_t code = 0;
        while (code < known->category_count && strcmp(name, known->categories[code]) != 0)
            code++;
        if (code == known->category_count)
            return refuse_cell(data, CLI_LABEL, i, 0, "is not a class of the training data", err);
        labels[i] = (double)code;
    }
    return LIN_OK;
}

static lin_status make_floats(cli_data *data, cli_role role, int *columns, lin_error *err)
{
    if (!data->values[role]) return LIN_OK;
    size_t width = LIN_MAX(data->chosen[role].count, (size_t)1),
           count = (size_t)data->set.table.rows * width;
    *columns = (int)width;
    float *floats = data->floats[role] = calloc(count + 1, sizeof *floats);
    if (!floats) return lin_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        floats[i] = (float)data->values[role][i];
        const char *fault = isnan(floats[i])                      ? "is missing"
                            : isinf(floats[i])                    ? "is beyond the range of float32"
                            : role == CLI_WEIGHT && floats[i] < 0 ? "is negative"
                                                                  : NULL;
        if (fault) return refuse_cell(data, role, (int64_t)(i / width), i % width, fault, err);
    }
    return LIN_OK;
}

lin_status cli_make_targets(cli_data *data, lin_error *err)
{
    lin_targets *targets = &data->set.targets;
    targets->rows = data->set.table.rows;
    LIN_TRY(make_floats(data, CLI_BASE_MARGIN, &targets->margin_columns, err));
    targets->base_margins = data->floats[CLI_BASE_MARGIN];
    if (data->predicts) return LIN_OK;
    if (targets->rows == 0) return lin_fail(err, LIN_ERR_SHAPE, "%s has no rows", data->path);

    int weight_columns = 0;
    if (data->schema && data->schema->classes->categorical)
        LIN_TRY(renumber_classes(data, data->schema->classes, err));
    LIN_TRY(make_floats(data, CLI_LABEL, &targets->columns, err));
    LIN_TRY(read_side_file(data, CLI_WEIGHT, err));
    LIN_TRY(make_floats(data, CLI_WEIGHT, &weight_columns, err));
    LIN_TRY(data->values[CLI_GROUP] ? find_groups(data, err)
                                    : read_side_file(data, CLI_GROUP, err));
    targets->group_count = (int64_t)data->group_starts.count;
    if (targets->group_count > 0) LIN_TRY(LIN_PUSH(&data->group_starts, targets->rows, err));
    targets->labels = data->floats[CLI_LABEL];
    targets->weights = data->floats[CLI_WEIGHT];
    targets->group_starts = targets->group_count > 0 ? data->group_starts.items : NULL;
    return LIN_OK;
}
