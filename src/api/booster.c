/* booster.c: trained trees, read, written and applied. */
#include "api/context.h"
#include "api/trees.h"
#include "io/whole_file.h"
#include "trees/objective.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

lin_status lin_choose(const char *what, const char *typed, const char *const *names, int *out,
                      lin_error *err)
{
    for (*out = 0; typed && names[*out]; ++*out)
        if (strcmp(typed, names[*out]) == 0) return LIN_OK;
    lin_error_set(err, LIN_ERR_ARGUMENT, "there is no %s '%s'", what, typed ? typed : "");
    for (int i = 0; names[i]; i++)
        lin_error_set(err, LIN_ERR_ARGUMENT, "%s%s%s", err->message,
                      i ? ", " : "\nThe choices are ", names[i]);
    return LIN_ERR_ARGUMENT;
}

static lin_status check_rounds(const lin_booster *booster, int first, int end, lin_error *err)
{
    int rounds = lin_booster_rounds(booster);
    if (first >= 0 && first <= end && end <= rounds) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "cannot use rounds %d to %d of a model that has %d",
                    first, end, rounds);
}

/* ---- Reading and writing ------------------------------------------------------------------- */

lin_status lin_booster_wrap(lin_model *model, lin_booster **out, lin_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) {
        lin_model_free(model);
        return lin_fail_memory(err);
    }
    (*out)->model = model;
    return LIN_OK;
}

lin_status lin_booster_from_bytes(const void *bytes, size_t size, lin_booster **out, lin_error *err)
{
    *out = NULL;
    lin_model *model = NULL;
    LIN_TRY(lin_model_parse(bytes, size, "the model", &model, err));
    return lin_booster_wrap(model, out, err);
}

lin_status lin_booster_from_file(const char *path, lin_booster **out, lin_error *err)
{
    *out = NULL;
    lin_model *model = NULL;
    LIN_TRY(lin_model_load(path, &model, err));
    return lin_booster_wrap(model, out, err);
}

lin_status lin_booster_slice(const lin_booster *booster, int first_round, int end_round, int step,
                             lin_booster **out, lin_error *err)
{
    *out = NULL;
    LIN_TRY(check_rounds(booster, first_round, end_round, err));
    if (step < 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the step must be 1 or more, not %d", step);
    lin_model *model = NULL;
    LIN_TRY(
        lin_model_slice(booster->model, (lin_rounds){first_round, end_round, step}, &model, err));
    return lin_booster_wrap(model, out, err);
}

void lin_booster_free(lin_booster *booster)
{
    if (booster) lin_model_free(booster->model);
    free(booster);
}

static void warn_of_each_line(lin_engine *engine, const char *lines)
{
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        lin_engine_warn(engine, "%.*s", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

lin_status lin_booster_to_bytes(lin_context *context, const lin_booster *booster,
                                const char *format, char **bytes, size_t *size, lin_error *err)
{
    static const char *const formats[] = {[LIN_XGBOOST_JSON] = "json",
                                          [LIN_XGBOOST_UBJSON] = "ubjson",
                                          [LIN_LIGHTGBM_TEXT] = "lightgbm",
                                          NULL};
    lin_text text = {0}, warnings = {0};
    int chosen = 0;
    lin_status status = lin_choose("model format", format, formats, &chosen, err);
    if (status == LIN_OK)
        status = lin_model_write(booster->model, (lin_model_format)chosen, &text, &warnings, err);
    if (status == LIN_OK) status = lin_text_status(&text, err);
    if (status == LIN_OK)
        warn_of_each_line(context->engine, lin_text_string(&warnings));
    else
        lin_text_free(&text);
    lin_text_free(&warnings);
    *bytes = text.data;
    *size = text.length;
    return status;
}

lin_status lin_booster_save(lin_context *context, const lin_booster *booster, const char *path,
                            const char *format, lin_error *err)
{
    const char *suffix = strrchr(path, '.');
    if (!format) format = suffix && strcmp(suffix, ".ubj") == 0 ? "ubjson" : "json";
    char *bytes = NULL;
    size_t size = 0;
    LIN_TRY(lin_booster_to_bytes(context, booster, format, &bytes, &size, err));
    lin_status status = lin_write_whole_file(path, bytes, size, err);
    free(bytes);
    return status;
}

/* ---- Questions ----------------------------------------------------------------------------- */

int64_t lin_booster_features(const lin_booster *booster)
{
    return lin_model_describe(booster->model)->feature_count;
}

int lin_booster_outputs(const lin_booster *booster)
{
    return lin_model_describe(booster->model)->outputs;
}

int lin_booster_rounds(const lin_booster *booster)
{
    return lin_model_rounds(booster->model);
}

const char *lin_booster_objective(const lin_booster *booster)
{
    return lin_objective_name(lin_model_describe(booster->model)->loss.objective);
}

int64_t lin_booster_trees(const lin_booster *booster, int end_round)
{
    if (end_round < 0 || end_round > lin_booster_rounds(booster)) return -1;
    return (int64_t)lin_model_trees_before(booster->model, end_round);
}

/* ---- Features and attributes --------------------------------------------------------------- */

static lin_column column_of(const lin_booster *booster, int64_t feature)
{
    const lin_model_header *header = lin_model_describe(booster->model);
    bool exists = header->columns && feature >= 0 && feature < header->feature_count;
    return exists ? header->columns[feature] : (lin_column){0};
}

const char *lin_booster_feature_name(const lin_booster *booster, int64_t feature)
{
    return column_of(booster, feature).name;
}

int lin_booster_is_categorical(const lin_booster *booster, int64_t feature)
{
    return column_of(booster, feature).categorical;
}

const char *lin_booster_category(const lin_booster *booster, int64_t feature, size_t code)
{
    lin_column column = column_of(booster, feature);
    return code < column.category_count ? column.categories[code] : NULL;
}

lin_status lin_booster_set_feature_name(lin_booster *booster, int64_t feature, const char *name,
                                        lin_error *err)
{
    if (feature < 0 || feature >= lin_booster_features(booster))
        return lin_fail(err, LIN_ERR_SHAPE,
                        "there is no feature %" PRId64 " among the model's %" PRId64, feature,
                        lin_booster_features(booster));
    return lin_model_set_feature_name(booster->model, (int32_t)feature, name, err);
}

const char *lin_booster_attribute(const lin_booster *booster, const char *name)
{
    return lin_model_attribute(booster->model, name);
}

const char *lin_booster_attribute_name(const lin_booster *booster, size_t index)
{
    return lin_model_attribute_name(booster->model, index);
}

lin_status lin_booster_set_attribute(lin_booster *booster, const char *name, const char *value,
                                     lin_error *err)
{
    if (lin_attribute_is_reserved(name))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the attribute %s belongs to the file format", name);
    if (value) return lin_model_set_attribute(booster->model, name, value, err);
    lin_model_remove_attribute(booster->model, name);
    return LIN_OK;
}

/* ---- Predictions and importance ------------------------------------------------------------ */

lin_status lin_check_room(double needed, size_t capacity, lin_error *err)
{
    if (needed <= (double)capacity) return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE, "the result has %.0f numbers, but there is room for %zu",
                    needed, capacity);
}

static double row_width(const lin_booster *booster, lin_prediction kind, int first, int end)
{
    if (kind == LIN_PREDICT_LEAF)
        return (double)(lin_booster_trees(booster, end ? end : lin_booster_rounds(booster)) -
                        lin_booster_trees(booster, first));
    double per_output = kind == LIN_PREDICT_SHAP ? (double)lin_booster_features(booster) + 1 : 1;
    return per_output * lin_booster_outputs(booster);
}

lin_status lin_booster_predict(lin_context *context, const lin_booster *booster,
                               const lin_dataset *dataset, const char *kind, int first_round,
                               int end_round, float *out, size_t capacity, lin_location location,
                               lin_error *err)
{
    static const char *const kinds[] = {[LIN_PREDICT_VALUE] = "value",
                                        [LIN_PREDICT_MARGIN] = "margin",
                                        [LIN_PREDICT_SHAP] = "shap",
                                        [LIN_PREDICT_LEAF] = "leaf",
                                        NULL};
    const lin_data_set *data = &dataset->data;
    int chosen = 0, outputs = lin_booster_outputs(booster);
    LIN_TRY(lin_choose("kind of prediction", kind, kinds, &chosen, err));
    if (data->batches)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "predict each batch by itself, not a data set of batches");
    LIN_TRY(check_rounds(booster, first_round, end_round, err));
    double width = row_width(booster, (lin_prediction)chosen, first_round, end_round);
    LIN_TRY(lin_check_room((double)data->table.rows * width, capacity, err));
    if (data->targets.base_margins && data->targets.margin_columns != outputs)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the base margins have %d columns, but the model has %d outputs",
                        data->targets.margin_columns, outputs);
    if (location != LIN_IN_HOST_MEMORY && !(location == LIN_IN_GPU_MEMORY && data->table.on_device))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "predictions go to host memory, or to GPU memory if the cells are there");

    lin_predicting request = {.table = &data->table,
                              .kind = (lin_prediction)chosen,
                              .base_margins = data->targets.base_margins,
                              .first_round = first_round,
                              .end_round = end_round,
                              .out = out,
                              .out_on_device = location == LIN_IN_GPU_MEMORY};
    return lin_model_predict(context->engine, booster->model, &request, err);
}

lin_status lin_booster_importance(const lin_booster *booster, const char *kind, double *out,
                                  size_t capacity, lin_error *err)
{
    static const char *const kinds[] = {
        [LIN_IMPORTANCE_GAIN] = "gain",     [LIN_IMPORTANCE_TOTAL_GAIN] = "total_gain",
        [LIN_IMPORTANCE_COVER] = "cover",   [LIN_IMPORTANCE_TOTAL_COVER] = "total_cover",
        [LIN_IMPORTANCE_WEIGHT] = "weight", NULL};
    int chosen = 0;
    LIN_TRY(lin_choose("kind of importance", kind, kinds, &chosen, err));
    LIN_TRY(lin_check_room((double)lin_booster_features(booster), capacity, err));
    return lin_model_importance(booster->model, (lin_importance)chosen, out, err);
}
