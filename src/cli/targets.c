/* A window's labels, weights, groups and base margins. */
#include "cli/data.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const role_nouns[CLI_DROP] = {"label", "weight", "group", "base margin"};

static lin_status refuse_cell(const cli_data *data, cli_role role, int64_t row, size_t k,
                              const char *fault, lin_error *err)
{
    int64_t number = data->pass.rows_before + row + 1;
    const char *within = lin_own_rank(data->ranks) > 0 ? " of this rank's share" : "";
    if (data->chosen[role].count == 0)
        return lin_fail(err, LIN_ERR_FORMAT, "%s: the %s of row %" PRId64 "%s %s", data->path,
                        role_nouns[role], number, within, fault);
    int64_t column = data->chosen[role].items[k];
    lin_place place = lin_sheet_cell(&data->sheet, row, column);
    return lin_fail_at(err, place.part, place.text, "the %s of row %" PRId64 "%s, %s in %s, %s%s",
                       role_nouns[role], number, within, lin_quote(place.text).text,
                       lin_sheet_title(&data->sheet, column).text, fault,
                       number == 1 && !*within ? "\nIf the line holds units or the like, --skip "
                                                 "TEXT passes over lines that start with TEXT."
                                               : "");
}

static int64_t *find_slot(const cli_group_set *set, int64_t id)
{
    for (size_t at = (size_t)id >> 1;; at++) {
        int64_t *slot = &set->slots[at & (set->slot_count - 1)];
        if (*slot == 0 || *slot == id) return slot;
    }
}

static lin_status start_group(cli_group_set *set, int64_t id, lin_error *err)
{
    if (set->count * 4 >= set->slot_count * 3) {
        cli_group_set old = *set;
        int64_t *slots = calloc(LIN_MAX(old.slot_count * 2, (size_t)64), sizeof *slots);
        if (!slots) return lin_fail_memory(err);
        set->slots = slots;
        set->slot_count = LIN_MAX(old.slot_count * 2, (size_t)64);
        for (size_t i = 0; i < old.slot_count; i++)
            if (old.slots[i]) *find_slot(set, old.slots[i]) = old.slots[i];
        free(old.slots);
    }
    int64_t *slot = find_slot(set, id);
    set->scattered |= *slot != 0;
    set->count += *slot == 0;
    set->latest = *slot = id;
    return LIN_OK;
}

/* A hash, so that the names need not be kept. It is never 0. */
static int64_t group_id(const cli_data *data, double value)
{
    const char *name = data->sheet.cols ? data->group_names.categories[(size_t)value] : NULL;
    return (int64_t)((name ? lin_hash(name, strlen(name)) : lin_hash(&value, sizeof value)).low |
                     1);
}

static lin_status store_groups(cli_data *data, lin_error *err)
{
    const double *values = data->values[CLI_GROUP];
    cli_group_set *set = &data->pass.groups;
    int64_t *ids = NULL;
    LIN_TRY(cli_store_extend(&data->store, CLI_GROUP, (size_t)data->pass.window_rows, &ids, err));
    for (int64_t i = 0; i < data->pass.window_rows; i++) {
        if (isnan(values[i])) return refuse_cell(data, CLI_GROUP, i, 0, "is missing", err);
        ids[i] = i > 0 && values[i] == values[i - 1] ? ids[i - 1] : group_id(data, values[i]);
        if (ids[i] != set->latest) LIN_TRY(start_group(set, ids[i], err));
        if (set->scattered && !data->whole)
            return refuse_cell(data, CLI_GROUP, i, 0, "has ended before\nSort the rows by group.",
                               err);
    }
    return LIN_OK;
}

static lin_status renumber_classes(cli_data *data, const lin_column *known, lin_error *err)
{
    double *labels = data->values[CLI_LABEL];
    if (!data->classes.categorical)
        return lin_fail(err, LIN_ERR_TYPE, "the labels of %s are numbers, but the model's are text",
                        data->path);
    /* Each is the known code plus 1, or 0. */
    size_t *codes = calloc(data->classes.category_count + 1, sizeof *codes);
    if (!codes) return lin_fail_memory(err);
    for (size_t code = known->category_count; code > 0; code--) {
        size_t place = cli_find_category(&data->classes, known->categories[code - 1]);
        codes[place] = code;
    }
    lin_status status = LIN_OK;
    for (int64_t i = 0; status == LIN_OK && i < data->pass.window_rows; i++) {
        if (isnan(labels[i])) continue;
        labels[i] = (double)codes[(size_t)labels[i]] - 1;
        if (labels[i] < 0)
            status = refuse_cell(data, CLI_LABEL, i, 0, "is not a class of the training data", err);
    }
    free(codes);
    return status;
}

const char *cli_target_fault(cli_role role, float value)
{
    return isnan(value)                      ? "is missing"
           : isinf(value)                    ? "is beyond the range of float32"
           : role == CLI_WEIGHT && value < 0 ? "is negative"
                                             : NULL;
}

static lin_status store_floats(cli_data *data, cli_role role, lin_error *err)
{
    if (!data->values[role]) return LIN_OK;
    size_t width = LIN_MAX(data->chosen[role].count, (size_t)1),
           count = (size_t)data->pass.window_rows * width;
    float *floats = NULL;
    LIN_TRY(cli_store_extend(&data->store, role, count, &floats, err));
    for (size_t i = 0; i < count; i++) {
        floats[i] = (float)data->values[role][i];
        const char *fault = cli_target_fault(role, floats[i]);
        if (fault) return refuse_cell(data, role, (int64_t)(i / width), i % width, fault, err);
        if (role == CLI_LABEL && floats[i] != 0 && floats[i] != 1)
            data->pass.has_other_labels = true;
    }
    return LIN_OK;
}

lin_status cli_pad_weights(cli_data *data, int64_t rows, lin_error *err)
{
    enum { STEP_ROWS = 1 << 16 };
    for (int64_t left; (left = rows - cli_store_count(&data->store, CLI_WEIGHT)) > 0;) {
        float *weights = NULL;
        size_t count = (size_t)LIN_MIN(left, STEP_ROWS);
        LIN_TRY(cli_store_extend(&data->store, CLI_WEIGHT, count, &weights, err));
        for (size_t i = 0; i < count; i++)
            weights[i] = 1;
        LIN_TRY(cli_relieve_heap(data, err));
    }
    return LIN_OK;
}

lin_status cli_store_targets(cli_data *data, lin_error *err)
{
    const cli_pass *pass = &data->pass;
    LIN_TRY(store_floats(data, CLI_BASE_MARGIN, err));
    if (data->predicts) return LIN_OK;
    if (data->schema && data->schema->classes->categorical)
        LIN_TRY(renumber_classes(data, data->schema->classes, err));
    LIN_TRY(store_floats(data, CLI_LABEL, err));
    if (data->values[CLI_WEIGHT] || cli_store_count(&data->store, CLI_WEIGHT) > 0)
        LIN_TRY(cli_pad_weights(
            data, pass->rows_before + (data->values[CLI_WEIGHT] ? 0 : pass->window_rows), err));
    LIN_TRY(store_floats(data, CLI_WEIGHT, err));
    return data->values[CLI_GROUP] ? store_groups(data, err) : LIN_OK;
}
