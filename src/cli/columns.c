/* Which column of a file plays which part. */
#include "cli/data.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ABSENT = -1, MOST_LISTED = 30 };

/* An exact match, or else the only one in another letter case. The search starts at `likely`. */
static int64_t find_name(const lin_sheet *sheet, lin_span name, int64_t likely)
{
    int64_t similar = ABSENT, similar_count = 0;
    for (int64_t i = 0; sheet->names && i < sheet->cols; i++) {
        int64_t j = (likely + i) % sheet->cols;
        if (!lin_span_spells(name, sheet->names[j])) continue;
        if (lin_span_starts_with(name, sheet->names[j])) return j;
        similar = j;
        similar_count++;
    }
    return similar_count == 1 ? similar : ABSENT;
}

static int64_t find_column(const cli_data *data, lin_span word)
{
    int64_t index = find_name(&data->sheet, lin_trim(word), 0);
    if (index != ABSENT) return index;
    int64_t count = data->sheet.cols ? data->sheet.cols : data->set.table.cols;
    return lin_parse_integer(word.begin, word.end, &index) && index >= 0 && index < count ? index
                                                                                          : ABSENT;
}

/* Adds a line that lists the columns to the message. */
static lin_status with_columns(const cli_data *data, lin_status status, lin_error *err)
{
    const lin_sheet *sheet = &data->sheet;
    if (!sheet->cols && data->set.table.cols == INT32_MAX)
        return lin_fail(err, status, "%s\nA libsvm file's columns are its indices.", err->message);
    if (!sheet->names)
        return lin_fail(err, status,
                        "%s\nIt has no header, and its columns count from 0 to %" PRId64 ".",
                        err->message, (sheet->cols ? sheet->cols : data->set.table.cols) - 1);
    for (int64_t j = 0; j < LIN_MIN(sheet->cols, MOST_LISTED); j++)
        lin_error_set(err, status, "%s%s%.60s", err->message, j ? ", " : "\nIts columns are ",
                      sheet->names[j]);
    return lin_fail(err, status, "%s%s", err->message, sheet->cols > MOST_LISTED ? ", ..." : ".");
}

bool cli_has_role(const cli_data *data, cli_role role, int64_t column)
{
    for (size_t i = 0; i < data->chosen[role].count; i++)
        if (data->chosen[role].items[i] == column) return true;
    return false;
}

static bool is_set_aside(const cli_data *data, int64_t column)
{
    for (int role = 0; role <= CLI_DROP; role++)
        if (cli_has_role(data, role, column)) return true;
    return false;
}

static lin_status choose(cli_data *data, cli_role role, lin_span word, lin_error *err)
{
    int64_t column = find_column(data, word);
    bool needed = role == CLI_KEEP || role == CLI_BASE_MARGIN ||
                  (!data->predicts && (role < CLI_DROP || !data->schema));
    if (column == ABSENT && !needed) return LIN_OK;
    if (column == ABSENT)
        return with_columns(data,
                            lin_fail(err, LIN_ERR_ARGUMENT, "%s has no column '%.*s' for %s",
                                     data->path, (int)lin_span_length(word), word.begin,
                                     cli_role_flags[role]),
                            err);
    if (role < CLI_DROP && is_set_aside(data, column))
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s names %s, which has another role already",
                        cli_role_flags[role], lin_sheet_title(&data->sheet, column).text);
    return LIN_PUSH(&data->chosen[role], column, err);
}

/* A word is one column if it can be, and else a list with commas. */
static lin_status choose_all(cli_data *data, cli_role role, const char *word, lin_error *err)
{
    if (find_column(data, lin_span_of(word)) != ABSENT)
        return choose(data, role, lin_span_of(word), err);
    for (const char *end;; word = end + 1) {
        end = strchrnul(word, ',');
        LIN_TRY(choose(data, role, (lin_span){word, end}, err));
        if (!*end) return LIN_OK;
    }
}

static int compare_names(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static lin_status check_names(const cli_data *data, lin_error *err)
{
    const lin_sheet *sheet = &data->sheet;
    char **sorted = calloc((size_t)sheet->cols, sizeof *sorted);
    if (!sorted) return lin_fail_memory(err);
    size_t count = 0;
    for (int64_t j = 0; j < sheet->cols; j++)
        if (*sheet->names[j] && !cli_has_role(data, CLI_DROP, j)) sorted[count++] = sheet->names[j];
    qsort(sorted, count, sizeof *sorted, compare_names);
    lin_status status = LIN_OK;
    for (size_t i = 1; i < count && status == LIN_OK; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            status =
                lin_fail(err, LIN_ERR_FORMAT,
                         "%s has two columns named '%s'\nRename one, or pass its index to --drop.",
                         data->path, sorted[i]);
    free(sorted);
    return status;
}

lin_status cli_choose_columns(cli_data *data, lin_error *err)
{
    for (int role = 0; role < CLI_ROLES; role++) {
        const cli_words *words = &data->command->columns[role];
        for (size_t i = 0; i < words->count; i++) {
            if (data->sheet.cols == 0 && role == CLI_LABEL && strcmp(words->items[i], "0") == 0)
                continue;
            if (data->sheet.cols == 0 && role != CLI_DROP && role != CLI_CATEGORICAL)
                return lin_fail(err, LIN_ERR_ARGUMENT,
                                "%s is a libsvm file, which has no column for %s", data->path,
                                cli_role_flags[role]);
            LIN_TRY(choose_all(data, role, words->items[i], err));
        }
    }
    if (data->chosen[CLI_WEIGHT].count > 1 || data->chosen[CLI_GROUP].count > 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "--weight and --group take one column each");
    if (data->sheet.names) LIN_TRY(check_names(data, err));
    if (data->sheet.cols == 0 || data->predicts || data->chosen[CLI_LABEL].count > 0) return LIN_OK;
    if (!data->sheet.names) return choose(data, CLI_LABEL, lin_span_of("0"), err);
    return with_columns(data,
                        lin_fail(err, LIN_ERR_ARGUMENT,
                                 "%s has a header, so --label must name the column to predict",
                                 data->path),
                        err);
}

static lin_status match_by_name(const cli_data *data, cli_indices *out, lin_error *err)
{
    const lin_sheet *sheet = &data->sheet;
    int64_t column = ABSENT;
    for (int64_t k = 0; k < data->schema->feature_count; k++) {
        const char *name = data->schema->features[k].name ? data->schema->features[k].name : "";
        column = find_name(sheet, lin_trim(lin_span_of(name)), column + 1);
        /* LightGBM writes a name's spaces as underscores. */
        for (int64_t j = 0; column == ABSENT && j < sheet->cols; j++) {
            const char *a = name, *b = sheet->names[j];
            for (; *a && (*a == *b || (*a == '_' && *b == ' ')); a++)
                b++;
            if (!*a && !*b) column = j;
        }
        if (column == ABSENT)
            return with_columns(
                data,
                lin_fail(err, LIN_ERR_SHAPE, "%s lacks the model's feature '%s'", data->path, name),
                err);
        if (is_set_aside(data, column))
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "'%s' is a feature of the model, but a flag gives it another role",
                            name);
        LIN_TRY(LIN_PUSH(out, column, err));
    }
    return LIN_OK;
}

static bool is_listed(const char *list, int64_t column)
{
    for (char *end; list && *list; list = end + (*end != '\0'))
        if (strtoll(list, &end, 10) == column) return true;
    return false;
}

/* All columns but those with a role, those in the list, and if asked, those of --keep. */
static lin_status take_rest(const cli_data *data, const char *unused, bool without_kept,
                            cli_indices *out, lin_error *err)
{
    out->count = 0;
    for (int64_t j = 0; j < data->sheet.cols; j++)
        if (!is_set_aside(data, j) && !is_listed(unused, j) &&
            !(without_kept && cli_has_role(data, CLI_KEEP, j)))
            LIN_TRY(LIN_PUSH(out, j, err));
    return LIN_OK;
}

static lin_status match_by_position(const cli_data *data, bool model_has_names, cli_indices *out,
                                    lin_error *err)
{
    size_t wanted = (size_t)data->schema->feature_count;
    LIN_TRY(take_rest(data, NULL, false, out, err));
    size_t found = out->count;
    if (found > wanted) LIN_TRY(take_rest(data, NULL, true, out, err));
    if (out->count > wanted && !model_has_names && !data->sheet.names && data->predicts)
        LIN_TRY(
            take_rest(data, data->schema->unused ? data->schema->unused : "0", false, out, err));
    if (out->count == wanted) return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE, "%s has %zu columns of features, but the model has %zu%s",
                    data->path, found, wanted,
                    found > wanted ? "\nName the others with --label or --drop." : "");
}

lin_status cli_choose_features(cli_data *data, cli_indices *out, lin_error *err)
{
    const cli_schema *schema = data->schema;
    if (schema) {
        bool named = schema->features && schema->feature_count > 0 && schema->features[0].name;
        return named && data->sheet.names ? match_by_name(data, out, err)
                                          : match_by_position(data, named, out, err);
    }
    for (int64_t j = 0; j < data->sheet.cols; j++) {
        if (is_set_aside(data, j)) {
            if (!data->sheet.names)
                lin_text_printf(&data->unused, "%s%" PRId64, data->unused.length ? "," : "", j);
        } else if (data->sheet.names && !*data->sheet.names[j]) {
            cli_note("%s: column %" PRId64 " has no name, and is left out", data->path, j);
        } else {
            LIN_TRY(LIN_PUSH(out, j, err));
        }
    }
    if (out->count > 0) return lin_text_status(&data->unused, err);
    return with_columns(
        data, lin_fail(err, LIN_ERR_SHAPE, "%s has no column left as a feature", data->path), err);
}
