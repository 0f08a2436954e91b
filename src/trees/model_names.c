/* model_names.c: finding columns and categories by name. */
#include "base/number.h"
#include "trees/model_state.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct lin_indexed_name {
    const char *name;
    int64_t position;
} lin_indexed_name;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const lin_indexed_name *)a)->name, ((const lin_indexed_name *)b)->name);
}

/* LightGBM stores each space of a name as an underscore. */
static int compare_lightgbm_names(const void *a, const void *b)
{
    const char *x = ((const lin_indexed_name *)a)->name, *y = ((const lin_indexed_name *)b)->name;
    for (;; x++, y++) {
        int difference = (*x == ' ' ? '_' : *x) - (*y == ' ' ? '_' : *y);
        if (difference || !*x) return difference;
    }
}

static int compare_numbers(const void *a, const void *b)
{
    const lin_recoding *x = a, *y = b;
    if (x->from != y->from) return x->from < y->from ? -1 : 1;
    return (x->to > y->to) - (x->to < y->to);
}

bool lin_name_as_number(const char *name, double *out)
{
    const char *end = name + strlen(name);
    /* The last test keeps "3d" and "NaN" as text. */
    return lin_parse_double(name, end, out) && end[-1] <= '9';
}

bool lin_has_integer_names(const lin_column *column)
{
    for (size_t i = 0; i < column->category_count; i++) {
        const char *name = column->categories[i];
        char printed[LIN_NUMBER_TEXT_SIZE];
        int64_t value;
        if (strlen(name) > 15 || !lin_parse_integer(name, name + strlen(name), &value))
            return false;
        snprintf(printed, sizeof printed, "%lld", (long long)value);
        if (strcmp(name, printed) != 0) return false;
    }
    return column->category_count > 0;
}

bool lin_has_ascii_names(const lin_column *column)
{
    for (size_t i = 0; i < column->category_count; i++)
        for (const char *at = column->categories[i]; *at; at++)
            if ((unsigned char)*at > 0x7F) return false;
    return true;
}

void lin_number_as_name(double value, char name[LIN_NUMBER_TEXT_SIZE])
{
    if (value == floor(value) && fabs(value) < 0x1p63)
        snprintf(name, LIN_NUMBER_TEXT_SIZE, "%lld", (long long)value);
    else
        lin_format_double(value, name);
}

lin_status lin_name_index_new(char *const *names, size_t count, lin_name_index *out, lin_error *err)
{
    *out = (lin_name_index){.names = malloc((count + 1) * sizeof *out->names),
                            .numbers = malloc((count + 1) * sizeof *out->numbers),
                            .count = count};
    if (!out->names || !out->numbers) {
        lin_name_index_free(out);
        return lin_fail_memory(err);
    }
    for (size_t i = 0; i < count; i++) {
        out->names[i] = (lin_indexed_name){names[i], (int64_t)i};
        double number;
        if (lin_name_as_number(names[i], &number))
            out->numbers[out->number_count++] = (lin_recoding){number, (double)i};
    }
    qsort(out->names, count, sizeof *out->names, compare_names);
    qsort(out->numbers, out->number_count, sizeof *out->numbers, compare_numbers);
    return LIN_OK;
}

void lin_name_index_free(lin_name_index *index)
{
    free(index->names);
    free(index->numbers);
    *index = (lin_name_index){0};
}

const char *lin_repeated_name(const lin_name_index *index)
{
    for (size_t i = 1; i < index->count; i++)
        if (!compare_names(&index->names[i - 1], &index->names[i])) return index->names[i].name;
    return NULL;
}

int64_t lin_category_find(const lin_name_index *index, const char *name)
{
    lin_indexed_name wanted = {name, 0};
    const lin_indexed_name *found =
        bsearch(&wanted, index->names, index->count, sizeof wanted, compare_names);
    if (found) return found->position;
    double number;
    /* Longer numbers are identifiers, which doubles would confuse. */
    if (!lin_name_as_number(name, &number) || fabs(number) >= 0x1p53) return -1;
    return (int64_t)lin_recode(index->numbers, (int32_t)index->number_count, number, -1);
}

int64_t lin_peer_category_find(const lin_name_index *index, const char *name)
{
    int64_t found = lin_category_find(index, name);
    if (found >= 0) return found;
    double number = strcmp(name, "True") == 0;
    if (number == 0 && strcmp(name, "False") != 0 && !lin_name_as_number(name, &number)) return -1;
    char stored[LIN_NUMBER_TEXT_SIZE];
    lin_number_as_name(number, stored);
    return lin_category_find(index, stored);
}

static bool in_same_order(const lin_model *model, const lin_column *columns, int64_t count)
{
    if (count < model->header.feature_count) return false;
    for (int32_t i = 0; i < model->header.feature_count; i++)
        if (strcmp(model->columns[i].name, columns[i].name) != 0) return false;
    return true;
}

lin_status lin_model_match_names(const lin_model *model, const lin_column *columns, int64_t count,
                                 int32_t *out, lin_error *err)
{
    int32_t features = model->header.feature_count;
    for (int32_t i = 0; i < features; i++)
        out[i] = i;
    if (in_same_order(model, columns, count)) return LIN_OK;

    int (*compare)(const void *, const void *) =
        model->maker == LIN_BY_LIGHTGBM ? compare_lightgbm_names : compare_names;
    lin_indexed_name *names = malloc(((size_t)count + 1) * sizeof *names);
    if (!names) return lin_fail_memory(err);
    for (int64_t i = 0; i < count; i++)
        names[i] = (lin_indexed_name){columns[i].name, i};
    qsort(names, (size_t)count, sizeof *names, compare);

    lin_status status = LIN_OK;
    for (int32_t i = 0; i < features && status == LIN_OK; i++) {
        lin_indexed_name wanted = {model->columns[i].name, 0};
        lin_indexed_name *found = bsearch(&wanted, names, (size_t)count, sizeof wanted, compare);
        if (!found) {
            status = lin_fail(err, LIN_ERR_SHAPE,
                              "the data has no column '%s', which the model needs", wanted.name);
        } else if (found->position < 0 || (found > names && !compare(found - 1, found)) ||
                   (found + 1 < names + count && !compare(found + 1, found))) {
            status =
                lin_fail(err, LIN_ERR_SHAPE, "more than one column is named '%s'", wanted.name);
        } else {
            out[i] = (int32_t)found->position;
            found->position = -1;
        }
    }
    free(names);
    return status;
}
