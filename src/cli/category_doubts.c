/* What the user is told about a column of text. */
#include "cli/data.h"

#include "io/sheet_types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

static size_t length_without_stop(const char *word)
{
    size_t length = strlen(word);
    return length - (length > 1 && word[length - 1] == '.');
}

/* Without regard to case, or to a full stop at the end. */
static int compare_loosely(const char *a, const char *b)
{
    size_t a_length = length_without_stop(a), b_length = length_without_stop(b);
    int order = strncasecmp(a, b, LIN_MIN(a_length, b_length));
    return order != 0 ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_twins_together(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    int order = compare_loosely(a, b);
    return order != 0 ? order : strcmp(a, b);
}

static lin_status warn_of_twins(const cli_data *data, const lin_column *column, const char *title,
                                lin_error *err)
{
    size_t count = column->category_count;
    if (count < 2) return LIN_OK;
    char **names = calloc(count, sizeof *names);
    if (!names) return lin_fail_memory(err);
    memcpy(names, column->categories, count * sizeof *names);
    qsort(names, count, sizeof *names, compare_twins_together);
    for (size_t i = 1; i < count; i++)
        if (compare_loosely(names[i - 1], names[i]) == 0) {
            lin_engine_warn(data->engine, "%s has both '%s' and '%s', as two categories", title,
                            names[i - 1], names[i]);
            break;
        }
    free(names);
    return LIN_OK;
}

/* Unicode can write a letter in two ways that look the same. These are the first bytes of each. */
static void warn_of_twin_forms(const cli_data *data, const lin_column *column, const char *title)
{
    const char *apart = NULL, *joined = NULL, *wide = NULL, *narrow = NULL;
    for (size_t i = 0; i < column->category_count; i++) {
        const char *name = column->categories[i];
        if (strchr(name, '\xcc')) apart = name;
        if (strpbrk(name, "\xc3\xc4\xc5")) joined = name;
        if (lin_span_starts_with(lin_span_of(name), "\xef\xbc") ||
            (lin_span_starts_with(lin_span_of(name), "\xef\xbd") && (unsigned char)name[2] < 0x9b))
            wide = name;
        if ((*name | ' ') >= 'a' && (*name | ' ') <= 'z') narrow = name;
    }
    if (apart && joined)
        lin_engine_warn(data->engine,
                        "%s has accents as separate characters in '%s', but not in '%s'; the two "
                        "forms of a word are two categories",
                        title, apart, joined);
    if (wide && narrow)
        lin_engine_warn(data->engine,
                        "%s has full-width characters in '%s', but not in '%s'; the two forms of a "
                        "word are two categories",
                        title, wide, narrow);
}

/* As with "12 kg" and "7.5 kg". */
static void warn_of_units(const cli_data *data, const lin_column *column, const char *title)
{
    const char *unit = NULL;
    for (size_t i = 0; i < column->category_count; i++) {
        const char *name = column->categories[i];
        size_t sign = *name == '-', digits = strspn(name + sign, "0123456789.,");
        if (digits == 0 || (unit && strcmp(unit, name + sign + digits) != 0)) return;
        unit = name + sign + digits;
    }
    if (unit && *unit && column->category_count > 2)
        lin_engine_warn(data->engine,
                        "%s has numbers with a unit, such as '%s'; without it they would be read "
                        "as numbers",
                        title, column->categories[0]);
}

/* As with a zone by name: "2024-01-31 10:00 EST". */
static void warn_of_dates(const cli_data *data, const lin_column *column, const char *title)
{
    const char *unread = NULL;
    for (size_t i = 0; i < column->category_count; i++) {
        const char *name = column->categories[i];
        lin_date date;
        if (!lin_parse_date((lin_span){name, name + strcspn(name, " T")}, &date)) return;
        if (!unread && !lin_parse_date(lin_span_of(name), &date)) unread = name;
    }
    if (unread)
        lin_engine_warn(data->engine,
                        "%s has dates with an unknown form of time or zone, such as '%s'; in the "
                        "form 2024-01-31 14:30:05+01:00 they would be read as dates",
                        title, unread);
}

/* A spelling such as 1.0 for 1 must not pass for a missing value unannounced. */
static lin_status warn_of_unseen(const cli_data *data, const lin_column *column,
                                 const lin_column *known, const char *title, lin_error *err)
{
    size_t count = column->category_count, unseen = 0, first = 0;
    bool *seen = calloc(count + 1, sizeof *seen);
    if (!seen) return lin_fail_memory(err);
    for (size_t i = 0; i < known->category_count; i++)
        seen[cli_find_category(column, known->categories[i])] = true;
    for (size_t i = 0; i < count; i++)
        if (!seen[i] && unseen++ == 0) first = i;
    free(seen);
    if (unseen > 0)
        lin_engine_warn(data->engine,
                        "%s: %zu of the %zu categories in %s%s, such as '%s', are new to the model",
                        data->path, unseen, count,
                        data->pass.vocabulary_full ? "the first rows of " : "", title,
                        column->categories[first]);
    return LIN_OK;
}

lin_status cli_announce_categories(const cli_data *data, size_t feature, lin_error *err)
{
    int64_t j = data->feature_columns.items[feature];
    const lin_sheet_column *plan = &data->plan[j];
    const lin_column *column = &data->features[feature];
    lin_excerpt title = lin_sheet_title(&data->sheet, j);
    if (data->schema)
        return warn_of_unseen(data, column, &data->schema->features[feature], title.text, err);
    LIN_TRY(warn_of_twins(data, column, title.text, err));
    warn_of_twin_forms(data, column, title.text);
    if (plan->type != LIN_COLUMN_TEXT) {
        warn_of_units(data, column, title.text);
        warn_of_dates(data, column, title.text);
    }
    cli_note("%s is categorical, with %zu categories", title.text, column->category_count);
    int64_t dates = lin_count_dates(plan), numbers = lin_count_numbers(plan);
    if (numbers + dates > 0)
        lin_engine_warn(data->engine, "%s is mostly text, so its %" PRId64 " %s are categories too",
                        title.text, LIN_MAX(numbers, dates), dates > numbers ? "dates" : "numbers");
    return LIN_OK;
}
