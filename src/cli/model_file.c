/* Loading, saving, converting and describing models. */
#include "cli/data.h"
#include "io/output.h"
#include "io/whole_file.h"
#include "trees/objective.h"

#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

lin_status cli_load_model(const char *path, lin_model **out, lin_error *err)
{
    lin_text bytes = {0};
    lin_status status = lin_read_whole_file(path, &bytes, err);
    if (status == LIN_OK)
        status = lin_model_parse(lin_text_string(&bytes), bytes.length, path, out, err);
    lin_text_free(&bytes);
    return status;
}

lin_status cli_save_model(lin_engine *engine, const cli_command *command, const lin_model *model,
                          lin_error *err)
{
    const char *ending = strrchr(command->output, '.');
    lin_model_format format =
        command->format && strcmp(command->format, "lightgbm") == 0 ? LIN_LIGHTGBM_TEXT
        : ending && lin_span_spells(lin_span_of(ending), ".ubj")    ? LIN_XGBOOST_UBJSON
                                                                    : LIN_XGBOOST_JSON;
    lin_text bytes = {0}, warnings = {0};
    lin_status status = lin_model_write(model, format, &bytes, &warnings, err);
    for (lin_span rest = lin_span_of(lin_text_string(&warnings)), line;
         lin_next_line(&rest, &line);)
        lin_engine_warn(engine, "%.*s", (int)lin_span_length(line), line.begin);
    if (status == LIN_OK) status = lin_text_status(&bytes, err);
    if (status == LIN_OK)
        status = lin_write_whole_file(command->output, bytes.data, bytes.length, err);
    lin_text_free(&bytes);
    lin_text_free(&warnings);
    return status;
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

lin_status cli_check_output(const cli_command *command, lin_error *err)
{
    const char *path = command->output;
    if (!path || lin_output_is_stream(path)) return LIN_OK;
    bool is_input = (command->data && is_same_file(path, command->data)) ||
                    (command->action != CLI_TRAIN && is_same_file(path, command->file));
    for (size_t i = 0; i < command->valid.count; i++)
        is_input |= is_same_file(path, command->valid.items[i]);
    if (is_input) return lin_fail(err, LIN_ERR_ARGUMENT, "-o %s would replace an input", path);
    lin_output trial;
    lin_status status = lin_output_open(path, LIN_REPLACE_FILE, &trial, err);
    lin_output_close(&trial);
    return status;
}

lin_status cli_get_classes(const lin_model *model, lin_column *out, lin_error *err)
{
    const char *text = lin_model_attribute(model, CLI_CLASSES);
    if (!text) return LIN_OK;
    json_object *list = json_tokener_parse(text);
    size_t count = (size_t)LIN_MAX(lin_model_describe(model)->outputs, 2);
    bool sound =
        json_object_is_type(list, json_type_array) && json_object_array_length(list) == count;
    out->categorical = true;
    out->categories = calloc(count, sizeof *out->categories);
    bool copied = out->categories != NULL;
    for (size_t i = 0; sound && copied && i < count; i++) {
        const char *name = json_object_get_string(json_object_array_get_idx(list, i));
        sound = name != NULL;
        if (sound) out->categories[out->category_count++] = strdup(name);
        copied = !sound || out->categories[i];
    }
    json_object_put(list);
    if (!copied) return lin_fail_memory(err);
    if (sound) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT, "the model's %s is not a list of %zu names", CLI_CLASSES,
                    count);
}

lin_status cli_set_classes(lin_model *model, const lin_column *classes, lin_error *err)
{
    json_object *list = json_object_new_array();
    bool whole = list != NULL;
    for (size_t i = 0; whole && i < classes->category_count; i++) {
        json_object *name = json_object_new_string(classes->categories[i]);
        whole = name && json_object_array_add(list, name) == 0;
        if (!whole) json_object_put(name);
    }
    const char *text =
        whole ? json_object_to_json_string_ext(list, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
    lin_status status =
        text ? lin_model_set_attribute(model, CLI_CLASSES, text, err) : lin_fail_memory(err);
    json_object_put(list);
    return status;
}

lin_status cli_convert(lin_engine *engine, const cli_command *command, lin_error *err)
{
    lin_model *model = NULL;
    LIN_TRY(cli_check_output(command, err));
    LIN_TRY(cli_load_model(command->file, &model, err));
    lin_status status = cli_save_model(engine, command, model, err);
    lin_model_free(model);
    return status;
}

static int by_falling_gain(const void *first, const void *second, void *gains)
{
    int32_t a = *(const int32_t *)first, b = *(const int32_t *)second;
    const double *gain = gains;
    return gain[a] != gain[b] ? (gain[a] < gain[b]) - (gain[a] > gain[b]) : (a > b) - (a < b);
}

static lin_status print_importance(const lin_model *model, double *gains, int32_t *order,
                                   lin_error *err)
{
    const lin_model_header *header = lin_model_describe(model);
    double *covers = gains + header->feature_count, *splits = covers + header->feature_count,
           total = 0;
    LIN_TRY(lin_model_importance(model, LIN_IMPORTANCE_TOTAL_GAIN, gains, err));
    LIN_TRY(lin_model_importance(model, LIN_IMPORTANCE_TOTAL_COVER, covers, err));
    LIN_TRY(lin_model_importance(model, LIN_IMPORTANCE_WEIGHT, splits, err));
    size_t used = 0;
    for (int32_t j = 0; j < header->feature_count; j++) {
        total += gains[j];
        if (splits[j] > 0) order[used++] = j;
    }
    qsort_r(order, used, sizeof *order, by_falling_gain, gains);
    printf("features: %d, of which %zu are used\n\n%7s %12s %12s %8s  feature\n",
           header->feature_count, used, "share", "total_gain", "total_cover", "splits");
    for (size_t i = 0; i < used; i++) {
        int32_t j = order[i];
        printf("%6.1f%% %12.6g %12.6g %8.0f  ", total > 0 ? 100 * gains[j] / total : 0, gains[j],
               covers[j], splits[j]);
        if (header->columns && header->columns[j].name)
            puts(header->columns[j].name);
        else
            printf("f%d\n", j);
    }
    return LIN_OK;
}

lin_status cli_describe_model(const cli_command *command, lin_error *err)
{
    static const char *const attributes[][2] = {
        {CLI_CLASSES, "classes"}, {LIN_MISSING_ATTRIBUTE, "missing"}, {"best_score", "best score"}};
    lin_model *model = NULL;
    LIN_TRY(cli_load_model(command->file, &model, err));
    const lin_model_header *header = lin_model_describe(model);
    printf("objective: %s\nrounds: %d\noutputs: %d\n", lin_objective_name(header->loss.objective),
           lin_model_rounds(model), header->outputs);
    for (size_t i = 0; i < LIN_COUNT(attributes); i++) {
        const char *value = lin_model_attribute(model, attributes[i][0]);
        if (value) printf("%s: %s\n", attributes[i][1], value);
    }
    double *figures = calloc((size_t)header->feature_count + 1, 3 * sizeof *figures);
    int32_t *order = calloc((size_t)header->feature_count + 1, sizeof *order);
    lin_status status =
        figures && order ? print_importance(model, figures, order, err) : lin_fail_memory(err);
    free(figures);
    free(order);
    lin_model_free(model);
    return status;
}
