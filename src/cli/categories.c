/* The categories of text columns. */
#include "cli/data.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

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
        if (column != &data->classes)
            LIN_TRY(cli_announce_categories(data, (size_t)recoding.column, err));
    }
    return LIN_OK;
}
