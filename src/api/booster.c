/* booster.c: trained trees, read, written and applied. */
#include "api/context.h"
#include "api/trees.h"
#include "io/whole_file.h"
#include "trees/objective.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The index of `typed` among NULL-ended names. */
static lin_status choose(const char *what, const char *typed, const char *const *names, int *out,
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
    lin_text text = {0};
    lin_model *model = NULL;
    lin_status status = lin_read_whole_file(path, &text, err);
    if (status == LIN_OK)
        status = lin_model_parse(lin_text_string(&text), text.length, path, &model, err);
    lin_text_free(&text);
    return status == LIN_OK ? lin_booster_wrap(model, out, err) : status;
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
    lin_status status = choose("model format", format, formats, &chosen, err);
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

const char *lin_booster_feature_name(const lin_booster *booster, int64_t feature)
{
    const lin_model_header *header = lin_model_describe(booster->model);
    bool exists = header->columns && feature >= 0 && feature < header->feature_count;
    return exists ? header->columns[feature].name : NULL;
}

const char *lin_booster_attribute(const lin_booster *booster, const char *name)
{
    return lin_model_attribute(booster->model, name);
}

static lin_status check_room(double needed, size_t capacity, lin_error *err)
{
    if (needed <= (double)capacity) return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE, "the result has %.0f numbers, but there is room for %zu",
                    needed, capacity);
}

lin_status lin_booster_predict(lin_context *context, const lin_booster *booster,
                               const lin_dataset *dataset, const char *kind, int first_round,
                               int end_round, float *out, size_t capacity, lin_location location,
                               lin_error *err)
{
    static const char *const kinds[] = {[LIN_PREDICT_VALUE] = "value",
                                        [LIN_PREDICT_MARGIN] = "margin",
                                        [LIN_PREDICT_SHAP] = "shap",
                                        NULL};
    const lin_data_set *data = &dataset->data;
    int chosen = 0, outputs = lin_booster_outputs(booster), rounds = lin_booster_rounds(booster);
    LIN_TRY(choose("kind of prediction", kind, kinds, &chosen, err));
    double width = chosen == LIN_PREDICT_SHAP ? (double)lin_booster_features(booster) + 1 : 1;
    LIN_TRY(check_room((double)data->table.rows * outputs * width, capacity, err));
    if (first_round < 0 || end_round < first_round || end_round > rounds)
        return lin_fail(err, LIN_ERR_ARGUMENT, "cannot use rounds %d to %d of a model that has %d",
                        first_round, end_round, rounds);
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
    LIN_TRY(choose("kind of importance", kind, kinds, &chosen, err));
    LIN_TRY(check_room((double)lin_booster_features(booster), capacity, err));
    return lin_model_importance(booster->model, (lin_importance)chosen, out, err);
}
