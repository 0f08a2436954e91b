/* Loading and saving models. */
#include "base/json.h"
#include "cli/data.h"
#include "io/whole_file.h"

#include <stdlib.h>

lin_status cli_load_model(const char *path, lin_model **out, lin_error *err)
{
    return lin_model_load(path, out, err);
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
    if (status == LIN_OK) status = lin_text_status(&warnings, err);
    if (status == LIN_OK) status = lin_text_status(&bytes, err);
    if (status == LIN_OK)
        status = lin_write_whole_file(command->output, bytes.data, bytes.length, err);
    lin_text_free(&bytes);
    lin_text_free(&warnings);
    return status;
}

lin_status cli_get_classes(const lin_model *model, lin_column *out, lin_error *err)
{
    const char *text = lin_model_attribute(model, CLI_CLASSES);
    if (!text) return LIN_OK;
    lin_json parsed;
    LIN_TRY(lin_json_parse(text, &parsed, err));
    json_object *list = parsed.value;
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
    lin_text text = {0};
    lin_json_write(whole ? list : NULL, JSON_C_TO_STRING_NOSLASHESCAPE, &text);
    lin_status status = lin_text_status(&text, err);
    if (status == LIN_OK) status = lin_model_set_attribute(model, CLI_CLASSES, text.data, err);
    lin_text_free(&text);
    json_object_put(list);
    return status;
}
