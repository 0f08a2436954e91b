/* model.c: a model's header and attributes, and what can be asked of it. */
#include "trees/model_state.h"
#include "trees/objective.h"

#include <float.h>
#include <stdlib.h>

bool lin_columns_named(const lin_column *columns, int64_t count)
{
    if (!columns) return false;
    for (int64_t i = 0; i < count; i++)
        if (!columns[i].name) return false;
    return count > 0;
}

lin_link lin_link_of(const lin_loss *loss)
{
    switch (loss->objective) {
    case LIN_OBJECTIVE_LOGISTIC:
    case LIN_OBJECTIVE_BINARY: return LIN_LINK_SIGMOID;
    case LIN_OBJECTIVE_SOFTPROB:
    case LIN_OBJECTIVE_SOFTMAX: return LIN_LINK_SOFTMAX;
    case LIN_OBJECTIVE_POISSON:
    case LIN_OBJECTIVE_GAMMA:
    case LIN_OBJECTIVE_TWEEDIE: return LIN_LINK_EXP;
    case LIN_OBJECTIVE_QUANTILE: return loss->quantile_count > 1 ? LIN_LINK_SORT : LIN_LINK_NONE;
    default: return LIN_LINK_NONE;
    }
}

void lin_margins_to_values(const lin_loss *loss, int outputs, int64_t rows, float *margins)
{
    lin_link_job job = {lin_link_of(loss), 1, outputs, rows, margins};
    for (int64_t row = 0; row < rows; row++)
        lin_link_row(&job, row);
}

float lin_model_base_margin(const lin_model *model, int output)
{
    return lin_margin_of_base_score(&model->header.loss, model->base_scores[output]);
}

float lin_float_at_least(double value)
{
    float nearest = (float)value;
    return nearest < value ? nextafterf(nearest, INFINITY) : nearest;
}

double lin_double_threshold(float threshold)
{
    if (threshold == -INFINITY) return threshold;
    /* Rounding treats infinity as the next power of two. */
    double above = threshold == INFINITY ? 0x1p128 : threshold;
    double below = threshold == -FLT_MAX ? -0x1p128 : nextafterf(threshold, -INFINITY);
    double midpoint = (above + below) / 2;
    return (float)midpoint >= threshold ? midpoint : nextafter(midpoint, INFINITY);
}

/* ---- The header ---------------------------------------------------------------------------- */

lin_status lin_model_need_columns(lin_model *model, lin_error *err)
{
    if (!model->columns)
        model->columns = calloc((size_t)model->header.feature_count + 1, sizeof *model->columns);
    model->header.columns = model->columns;
    return model->columns ? LIN_OK : lin_fail_memory(err);
}

lin_status lin_model_add_category(lin_column *column, size_t *capacity, const char *name,
                                  size_t length, lin_error *err)
{
    if (column->category_count == LIN_CATEGORY_CODES)
        return lin_fail(err, LIN_ERR_FORMAT, "a column has more than %d categories",
                        LIN_CATEGORY_CODES);
    LIN_TRY(lin_reserve(&column->categories, capacity, column->category_count + 1,
                        sizeof *column->categories, err));
    char *copy = strndup(name, length);
    if (!copy) return lin_fail_memory(err);
    column->categories[column->category_count++] = copy;
    return LIN_OK;
}

static lin_status copy_columns(lin_model *model, const lin_column *columns, lin_error *err)
{
    LIN_TRY(lin_model_need_columns(model, err));
    for (int32_t i = 0; i < model->header.feature_count; i++) {
        const lin_column *from = &columns[i];
        lin_column *to = &model->columns[i];
        to->categorical = from->categorical;
        to->name = from->name ? strdup(from->name) : NULL;
        if (from->name && !to->name) return lin_fail_memory(err);
        size_t capacity = 0;
        for (size_t code = 0; from->categories && code < from->category_count; code++)
            LIN_TRY(lin_model_add_category(to, &capacity, from->categories[code],
                                           strlen(from->categories[code]), err));
    }
    return LIN_OK;
}

lin_status lin_model_new(const lin_model_header *header, lin_model **out, lin_error *err)
{
    *out = NULL;
    if (header->outputs < 1 || header->outputs > LIN_MOST_MODEL_OUTPUTS)
        return lin_fail(err, LIN_ERR_ARGUMENT, "a model has 1 to %d outputs, not %d",
                        LIN_MOST_MODEL_OUTPUTS, header->outputs);
    if (header->feature_count < 0 || header->feature_count > LIN_MOST_MODEL_FEATURES)
        return lin_fail(err, LIN_ERR_ARGUMENT, "a model has at most %d features, not %d",
                        LIN_MOST_MODEL_FEATURES, header->feature_count);
    lin_model *model = calloc(1, sizeof *model);
    if (!model) return lin_fail_memory(err);
    size_t bytes = (size_t)header->outputs * sizeof(float);
    model->base_scores = malloc(bytes);
    model->header = *header;
    model->header.columns = NULL;
    model->header.base_scores = model->base_scores;
    model->link = lin_link_of(&header->loss);
    model->link_scale = 1;

    lin_status status = model->base_scores ? LIN_OK : lin_fail_memory(err);
    if (status == LIN_OK) memcpy(model->base_scores, header->base_scores, bytes);
    if (status == LIN_OK && header->columns) status = copy_columns(model, header->columns, err);
    if (status == LIN_OK)
        *out = model;
    else
        lin_model_free(model);
    return status;
}

void lin_model_free(lin_model *model)
{
    if (!model) return;
    lin_model_forget_flat_forms(model);
    for (int32_t i = 0; model->columns && i < model->header.feature_count; i++) {
        lin_column *column = &model->columns[i];
        for (size_t code = 0; code < column->category_count; code++)
            free(column->categories[code]);
        free(column->categories);
        free(column->name);
    }
    for (size_t i = 0; i < model->trees.count; i++)
        lin_model_tree_free(&model->trees.items[i]);
    for (size_t i = 0; i < model->attributes.count; i++) {
        free(model->attributes.items[i].name);
        free(model->attributes.items[i].value);
    }
    free(model->attributes.items);
    free(model->round_ends.items);
    free(model->trees.items);
    free(model->peer_objective);
    free(model->base_scores);
    free(model->columns);
    free(model);
}

const lin_model_header *lin_model_describe(const lin_model *model)
{
    return &model->header;
}

int lin_model_rounds(const lin_model *model)
{
    return (int)model->round_ends.count;
}

size_t lin_model_trees_before(const lin_model *model, int round)
{
    return round > 0 ? model->round_ends.items[round - 1] : 0;
}

lin_status lin_model_set_feature_name(lin_model *model, int32_t feature, const char *name,
                                      lin_error *err)
{
    LIN_TRY(lin_model_need_columns(model, err));
    char *copy = name ? strdup(name) : NULL;
    if (name && !copy) return lin_fail_memory(err);
    free(model->columns[feature].name);
    model->columns[feature].name = copy;
    return LIN_OK;
}

/* ---- Attributes ---------------------------------------------------------------------------- */

/* Where the name is, or would go. */
static size_t attribute_place(const lin_model *model, const char *name, bool *found)
{
    size_t low = 0;
    for (size_t high = model->attributes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(model->attributes.items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *found = low < model->attributes.count && !strcmp(model->attributes.items[low].name, name);
    return low;
}

const char *lin_model_attribute(const lin_model *model, const char *name)
{
    bool found;
    size_t place = attribute_place(model, name, &found);
    return found ? model->attributes.items[place].value : NULL;
}

bool lin_attribute_is_reserved(const char *name)
{
    return !strcmp(name, LIN_FORMAT_ATTRIBUTE) || !strcmp(name, LIN_XGBOOST_TREES_ATTRIBUTE) ||
           !strcmp(name, LIN_LIGHTGBM_ATTRIBUTE);
}

const char *lin_model_attribute_name(const lin_model *model, size_t index)
{
    return index < model->attributes.count ? model->attributes.items[index].name : NULL;
}

void lin_model_remove_attribute(lin_model *model, const char *name)
{
    bool found;
    size_t place = attribute_place(model, name, &found);
    if (!found) return;
    lin_attribute *item = &model->attributes.items[place];
    free(item->name);
    free(item->value);
    memmove(item, item + 1, (--model->attributes.count - place) * sizeof *item);
}

void lin_model_forget_best_round(lin_model *model)
{
    lin_model_remove_attribute(model, "best_iteration");
    lin_model_remove_attribute(model, "best_score");
}

lin_status lin_model_set_attribute(lin_model *model, const char *name, const char *value,
                                   lin_error *err)
{
    bool found;
    size_t count = model->attributes.count, place = attribute_place(model, name, &found);
    LIN_TRY(lin_reserve(&model->attributes.items, &model->attributes.capacity, count + 1,
                        sizeof(lin_attribute), err));
    lin_attribute *items = model->attributes.items, added = {strdup(name), strdup(value)};
    if (!added.name || !added.value) {
        free(added.name);
        free(added.value);
        return lin_fail_memory(err);
    }
    if (found) {
        free(items[place].name);
        free(items[place].value);
    } else {
        memmove(items + place + 1, items + place, (count - place) * sizeof *items);
        model->attributes.count++;
    }
    items[place] = added;
    return LIN_OK;
}

lin_status lin_model_note_missing(lin_model *model, float missing, lin_error *err)
{
    char text[LIN_NUMBER_TEXT_SIZE];
    if (isnan(missing)) return LIN_OK;
    lin_number_as_name(missing, text);
    return lin_model_set_attribute(model, LIN_MISSING_ATTRIBUTE, text, err);
}
