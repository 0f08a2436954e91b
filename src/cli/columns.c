/* Which column of a file plays which part. */
#include "cli/data.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ABSENT = CLI_NO_COLUMN, MOST_LISTED = 30 };

static int64_t find_column(const cli_data *data, lin_span word)
{
    int64_t index = cli_find_name(&data->names, word).column;
    if (index != ABSENT) return index;
    int64_t count = data->sheet.cols ? data->sheet.cols : data->set.table.cols;
    word = lin_trim(word);
    return lin_parse_integer(word.begin, word.end, &index) && index >= 0 && index < count ? index
                                                                                          : ABSENT;
}

static lin_status check_unambiguous(const cli_data *data, lin_span name, lin_error *err)
{
    cli_name_match match = cli_find_name(&data->names, name);
    if (!match.rivals[0]) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "%s: '%.*s' may mean the column '%s' or '%s'\nOne must be spelled just so.",
                    data->path, (int)lin_span_length(name), name.begin, match.rivals[0],
                    match.rivals[1]);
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

static int compare_indices(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

bool cli_has_role(const cli_data *data, cli_role role, int64_t column)
{
    int64_t wanted = column * CLI_ROLES + role;
    return data->roles.count > 0 &&
           bsearch(&wanted, data->roles.items, data->roles.count, sizeof wanted, compare_indices);
}

static lin_status sort_roles(cli_data *data, lin_error *err)
{
    int64_t *roles = data->roles.items;
    if (data->roles.count > 0) qsort(roles, data->roles.count, sizeof *roles, compare_indices);
    for (size_t i = 1; i < data->roles.count; i++)
        if (roles[i] / CLI_ROLES == roles[i - 1] / CLI_ROLES && roles[i] % CLI_ROLES < CLI_DROP)
            return lin_fail(err, LIN_ERR_ARGUMENT, "%s names %s, which has another role already",
                            cli_role_flags[roles[i] % CLI_ROLES],
                            lin_sheet_title(&data->sheet, roles[i] / CLI_ROLES).text);
    return LIN_OK;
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
    if (column == ABSENT && needed) LIN_TRY(check_unambiguous(data, word, err));
    if (column == ABSENT && !needed) return LIN_OK;
    if (column == ABSENT)
        return with_columns(data,
                            lin_fail(err, LIN_ERR_ARGUMENT, "%s has no column '%.*s' for %s",
                                     data->path, (int)lin_span_length(word), word.begin,
                                     cli_role_flags[role]),
                            err);
    LIN_TRY(LIN_PUSH(&data->roles, column * CLI_ROLES + role, err));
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

/* Equal names are neighbours in the index. */
static lin_status check_names(const cli_data *data, lin_error *err)
{
    const char *previous = "";
    for (size_t i = 0; i < data->names.count; i++) {
        const cli_name *entry = &data->names.entries[i];
        if (cli_has_role(data, CLI_DROP, entry->column)) continue;
        if (*entry->name && strcmp(entry->name, previous) == 0)
            return lin_fail(
                err, LIN_ERR_FORMAT,
                "%s has two columns named '%s'\nRename one, or pass its index to --drop.",
                data->path, entry->name);
        previous = entry->name;
    }
    return LIN_OK;
}

lin_status cli_choose_columns(cli_data *data, lin_error *err)
{
    data->roles.count = 0;
    for (int role = 0; role < CLI_ROLES; role++) {
        const cli_words *words = &data->command->columns[role];
        data->chosen[role].count = 0;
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
    LIN_TRY(sort_roles(data, err));
    if (data->chosen[CLI_WEIGHT].count > 1 || data->chosen[CLI_GROUP].count > 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "--weight and --group take one column each");
    if (data->sheet.names) LIN_TRY(check_names(data, err));
    if (data->sheet.cols == 0 || data->predicts || data->chosen[CLI_LABEL].count > 0) return LIN_OK;
    if (!data->sheet.names && is_set_aside(data, 0))
        return lin_fail(
            err, LIN_ERR_ARGUMENT,
            "column 0 of %s has another role, so --label must name the column to predict",
            data->path);
    if (!data->sheet.names) {
        LIN_TRY(choose(data, CLI_LABEL, lin_span_of("0"), err));
        return sort_roles(data, err);
    }
    return with_columns(data,
                        lin_fail(err, LIN_ERR_ARGUMENT,
                                 "%s has a header, so --label must name the column to predict",
                                 data->path),
                        err);
}

/* So that dropping one of two like columns leaves the other. */
static void set_dropped_names_aside(cli_data *data)
{
    cli_name_index *names = &data->names;
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        const cli_name *entry = &names->entries[i];
        bool has_twin = (kept > 0 && lin_key_equal(names->entries[kept - 1].loose, entry->loose)) ||
                        (i + 1 < names->count && lin_key_equal(entry[1].loose, entry->loose));
        if (!has_twin || !cli_has_role(data, CLI_DROP, entry->column))
            names->entries[kept++] = *entry;
    }
    names->count = kept;
}

static lin_status match_by_name(cli_data *data, cli_indices *out, lin_error *err)
{
    set_dropped_names_aside(data);
    for (int64_t k = 0; k < data->schema->feature_count; k++) {
        const char *name = data->schema->features[k].name ? data->schema->features[k].name : "";
        int64_t column = cli_find_name(&data->names, lin_span_of(name)).column;
        if (column == ABSENT) LIN_TRY(check_unambiguous(data, lin_span_of(name), err));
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

/* All columns but those with a role, those in the ascending list, and if asked, those of --keep. */
static lin_status take_rest(const cli_data *data, const char *unused, bool without_kept,
                            cli_indices *out, lin_error *err)
{
    out->count = 0;
    int64_t listed = ABSENT;
    for (int64_t j = 0; j < data->sheet.cols; j++) {
        for (char *end; listed < j && unused && *unused; unused = end + (*end != '\0'))
            listed = strtoll(unused, &end, 10);
        if (!is_set_aside(data, j) && j != listed &&
            !(without_kept && cli_has_role(data, CLI_KEEP, j)))
            LIN_TRY(LIN_PUSH(out, j, err));
    }
    return LIN_OK;
}

static bool is_ascending_list(const char *list)
{
    for (int64_t last = ABSENT, index;; last = index) {
        const char *end = strchrnul(list, ',');
        if (!lin_parse_integer(list, end, &index) || index <= last) return false;
        if (!*end) return true;
        list = end + 1;
    }
}

static lin_status match_by_position(const cli_data *data, bool model_has_names, cli_indices *out,
                                    lin_error *err)
{
    size_t wanted = (size_t)data->schema->feature_count;
    const char *unused = data->schema->unused ? data->schema->unused : "0";
    if (!is_ascending_list(unused))
        return lin_fail(err, LIN_ERR_FORMAT,
                        "the model's " CLI_UNUSED " is not a rising list of column numbers");
    LIN_TRY(take_rest(data, NULL, false, out, err));
    size_t found = out->count;
    if (found > wanted) LIN_TRY(take_rest(data, NULL, true, out, err));
    if (out->count > wanted && !model_has_names && !data->sheet.names && data->predicts)
        LIN_TRY(take_rest(data, unused, false, out, err));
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
