/* Loading and saving models. */
#include "cli/data.h"
#include "io/output.h"
#include "io/whole_file.h"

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

static bool is_part_of(const char *path, const char *data)
{
    lin_part_paths parts = {0};
    bool found = is_same_file(path, data);
    if (lin_list_parts(data, &parts, &(lin_error){0}) == LIN_OK)
        for (size_t i = 0; i < parts.count; i++)
            found |= is_same_file(path, parts.items[i]);
    lin_part_paths_free(&parts);
    return found;
}

static bool is_input(const cli_command *command, const char *model, const char *path)
{
    bool found =
        (command->data && is_part_of(path, command->data)) || (model && is_same_file(path, model));
    for (size_t i = 0; i < command->valid.count; i++)
        found |= is_part_of(path, command->valid.items[i]);
    return found;
}

static lin_status check_writable(const char *path, lin_error *err)
{
    lin_output trial;
    lin_status status = lin_output_open(path, LIN_REPLACE_FILE, &trial, err);
    lin_output_close(&trial);
    return status;
}

lin_status cli_check_output(const cli_command *command, const char *model, lin_error *err)
{
    const char *path = command->output;
    if (!path || lin_output_is_stream(path)) return LIN_OK;
    if (is_input(command, model, path))
        return lin_fail(err, LIN_ERR_ARGUMENT, "-o %s would replace an input", path);
    return check_writable(path, err);
}

/* The file is there for a moment, to show whether a folder or a pattern would take it for data. */
lin_status cli_check_checkpoint(const cli_command *command, const char *path, lin_error *err)
{
    if (lin_output_is_stream(path))
        return lin_fail(err, LIN_ERR_ARGUMENT, "--checkpoint %s must be a plain file", path);
    LIN_TRY(check_writable(path, err));
    struct stat info;
    bool absent = lstat(path, &info) != 0;
    if (absent) LIN_TRY(lin_write_whole_file(path, "", 0, err));
    const char *clash = is_input(command, command->file, path) ? "be read as an input"
                        : command->output && is_same_file(path, command->output)
                            ? "be replaced by the model"
                            : NULL;
    if (absent) (void)remove(path);
    return clash ? lin_fail(err, LIN_ERR_ARGUMENT, "--checkpoint %s would %s", path, clash)
                 : LIN_OK;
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
