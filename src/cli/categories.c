/* The categories of text columns, and what is doubtful about them. */
#include "cli/data.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* Codes are stored as float32. */
enum { LEAST_VOCABULARY_BYTES = 32 << 20, MOST_CATEGORIES = 1 << 24 };

/* Groups are told apart by a hash, and known classes have their codes already. */
static bool has_vocabulary(const cli_data *data, const lin_sheet_column *plan)
{
    return plan->is_text && plan->values != &data->group_names &&
           !(data->schema && plan->values == &data->classes);
}

static lin_status gather(cli_data *data, int64_t column, lin_error *err)
{
    const lin_sheet_column *plan = &data->plan[column];
    uint32_t *codes = calloc(plan->values->category_count + 1, sizeof *codes);
    if (!codes) return lin_fail_memory(err);
    bool recodes = !data->predicts && data->vocabularies[column].count > 0;
    lin_status status = cli_vocabulary_add(&data->vocabularies[column], plan->values, codes, err);
    for (int64_t i = 0; recodes && status == LIN_OK && i < data->sheet.rows; i++) {
        double *cell = &plan->cells[i * plan->stride];
        if (!isnan(*cell)) *cell = codes[(size_t)*cell];
    }
    free(codes);
    return status;
}

lin_status cli_gather_categories(cli_data *data, lin_error *err)
{
    const cli_vocabulary *vocabularies = data->vocabularies;
    size_t bytes = 0;
    int64_t largest = 0;
    for (int64_t j = 0; j < data->sheet.cols && !data->pass.vocabulary_full; j++) {
        if (has_vocabulary(data, &data->plan[j])) LIN_TRY(gather(data, j, err));
        bytes += vocabularies[j].bytes;
        if (vocabularies[j].count > vocabularies[largest].count) largest = j;
    }
    size_t room =
        LIN_MAX(lin_engine_settings(data->engine)->host_budget / 4, (size_t)LEAST_VOCABULARY_BYTES);
    if (bytes <= room && vocabularies[largest].count <= MOST_CATEGORIES) return LIN_OK;
    data->pass.vocabulary_full = true;
    if (data->predicts) return LIN_OK;
    return lin_fail(err, LIN_ERR_MEMORY,
                    "%s: %s has %zu categories in the first %" PRId64 " rows, which is too many\n"
                    "--drop leaves the column out%s.",
                    data->path, lin_sheet_title(&data->sheet, largest).text,
                    vocabularies[largest].count, data->pass.rows_before + data->sheet.rows,
                    bytes > room ? ", and a larger --memory makes room for more" : "");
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
                        "%s: %zu of the %zu categories in %s%s, such as '%s', are new to the model",
                        data->path, unseen, count,
                        data->pass.vocabulary_full ? "the first rows of " : "", title,
                        column->categories[first]);
    return LIN_OK;
}

static lin_status announce(const cli_data *data, size_t feature, lin_error *err)
{
    int64_t j = data->feature_columns.items[feature];
    const lin_column *column = &data->features[feature];
    lin_excerpt title = lin_sheet_title(&data->sheet, j);
    if (data->schema)
        return warn_of_unseen(data, column, &data->schema->features[feature], title.text, err);
    LIN_TRY(warn_of_twins(data, column, title.text, err));
    cli_note("%s is categorical, with %zu categories", title.text, column->category_count);
    int64_t numbers = data->plan[j].seen[LIN_CELL_NUMBER];
    if (numbers > 0)
        lin_engine_warn(data->engine,
                        "%s is mostly text, so its %" PRId64 " numbers are categories too",
                        title.text, numbers);
    return LIN_OK;
}

lin_status cli_settle_categories(cli_data *data, lin_error *err)
{
    for (int64_t j = 0; j < data->sheet.cols; j++) {
        lin_column *column = data->plan[j].values;
        if (!has_vocabulary(data, &data->plan[j])) continue;
        LIN_TRY(cli_pool_vocabulary(data->ranks, &data->vocabularies[j], err));
        cli_recoding recoding = {.array = CLI_LABEL, .count = data->vocabularies[j].count};
        if (column == &data->classes)
            data->pass.has_other_labels |= recoding.count > 2;
        else
            recoding = (cli_recoding){CLI_CELLS, column - data->features, NULL, recoding.count};
        LIN_TRY(cli_vocabulary_hand_over(&data->vocabularies[j], column, &recoding.codes, err));
        if (recoding.codes && LIN_PUSH(&data->store.recodings, recoding, err) != LIN_OK) {
            free(recoding.codes);
            return LIN_ERR_MEMORY;
        }
        if (column != &data->classes) LIN_TRY(announce(data, (size_t)recoding.column, err));
    }
    return LIN_OK;
}
