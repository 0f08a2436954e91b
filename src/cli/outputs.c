/* Checks, before any work, that a command's outputs can be written and destroy nothing. */
#include "cli/data.h"
#include "io/output.h"
#include "io/whole_file.h"

#include <stdio.h>
#include <sys/stat.h>

static bool is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool is_same_entry(const char *first, const char *second)
{
    int i = lin_path_folder_length(first), j = lin_path_folder_length(second);
    lin_path a, b;
    lin_error ignored;
    return strcmp(first + i, second + j) == 0 &&
           lin_path_format(&a, &ignored, "%.*s.", i, first) == LIN_OK &&
           lin_path_format(&b, &ignored, "%.*s.", j, second) == LIN_OK &&
           is_same_file(a.text, b.text);
}

/* Either may not exist yet, and may be a link to what does not. */
static bool is_same_place(const char *first, const char *second)
{
    if (strcmp(first, second) == 0 || is_same_file(first, second)) return true;
    lin_path a, b;
    lin_error ignored;
    return lin_follow_links(first, &a, &ignored) == LIN_OK &&
           lin_follow_links(second, &b, &ignored) == LIN_OK && is_same_entry(a.text, b.text);
}

static bool is_side_file(const char *path, const char *data, cli_role role)
{
    lin_path side;
    return cli_find_side_file(data, role, &side, &(lin_error){0}) == LIN_OK &&
           is_same_file(path, side.text);
}

/* Data that cannot be listed are left for their reader to report. */
static lin_status look_among_parts(const char *path, const char *data, bool *found, lin_error *err)
{
    lin_part_paths parts = {0};
    lin_status listed = lin_list_parts(data, &parts, &(lin_error){0});
    *found |= is_same_file(path, data) || is_side_file(path, data, CLI_WEIGHT) ||
              is_side_file(path, data, CLI_GROUP);
    for (size_t i = 0; listed == LIN_OK && i < parts.count; i++)
        *found |= is_same_file(path, parts.items[i]);
    lin_part_paths_free(&parts);
    return listed == LIN_ERR_MEMORY ? lin_fail_memory(err) : LIN_OK;
}

static lin_status look_among_inputs(const cli_command *command, const char *model, const char *path,
                                    bool *found, lin_error *err)
{
    *found = model && is_same_file(path, model);
    if (command->data) LIN_TRY(look_among_parts(path, command->data, found, err));
    for (size_t i = 0; i < command->valid.count; i++)
        LIN_TRY(look_among_parts(path, command->valid.items[i], found, err));
    return LIN_OK;
}

static lin_status check_writable(const char *path, lin_error *err)
{
    lin_output trial;
    lin_status status = lin_output_open(path, LIN_REPLACE_FILE, &trial, err);
    lin_output_close(&trial);
    return status;
}

/* The word before an argument of the line. */
static const char *flag_of(const cli_command *command, const char *value)
{
    for (char **word = command->words; word && *word; word++)
        if (word[1] == value) return *word;
    return "-o";
}

lin_status cli_spare_inputs(const cli_command *command, const char *model, lin_error *err)
{
    const char *path = command->output;
    bool is_input = false;
    if (!lin_output_is_stream(path))
        LIN_TRY(look_among_inputs(command, model, path, &is_input, err));
    if (!is_input) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "%s %s would replace an input", flag_of(command, path),
                    path);
}

lin_status cli_check_output(const cli_command *command, const char *model, lin_error *err)
{
    if (!command->output || lin_output_is_stream(command->output)) return LIN_OK;
    LIN_TRY(cli_spare_inputs(command, model, err));
    return check_writable(command->output, err);
}

/* Any other word may name a file: a configuration, a checkpoint, or what a script reads. */
static bool is_named_twice(const cli_command *command, const char *path)
{
    for (char **word = command->words + 1; *word; word++) {
        if (*word == path) continue;
        const char *equals = strchr(*word, '=');
        if (is_same_place(path, *word) || (equals && is_same_place(path, equals + 1))) return true;
    }
    return false;
}

lin_status cli_check_extra_output(const cli_command *command, const char *path, lin_error *err)
{
    if (!path || lin_output_is_stream(path)) return LIN_OK;
    cli_command writer = *command;
    writer.output = path;
    LIN_TRY(cli_check_output(&writer, command->file, err));
    if (!is_named_twice(command, path)) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "%s %s would replace a file that the command names elsewhere",
                    flag_of(command, path), path);
}

static bool is_empty_or_report(FILE *file)
{
    static const char *const starts[] = {"<!doctype html>", "{\"traceEvents\"",
                                         "{\n  \"elapsed_seconds\""};
    char start[32];
    lin_span head = {start, start + fread(start, 1, sizeof start, file)};
    for (size_t i = 0; i < LIN_COUNT(starts); i++)
        if (lin_span_starts_with(head, starts[i])) return true;
    return lin_span_is_empty(head);
}

lin_status cli_spare_all_but_reports(const cli_command *command, const char *path, lin_error *err)
{
    FILE *file = path && !lin_output_is_stream(path) ? fopen(path, "re") : NULL;
    if (!file) return LIN_OK;
    bool may_go = is_empty_or_report(file);
    (void)fclose(file);
    if (may_go) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "%s %s would replace a file that is not a report\n"
                    "Choose another name, or remove that file.",
                    flag_of(command, path), path);
}

lin_status cli_check_reports(const cli_command *command, lin_error *err)
{
    const char *paths[] = {command->stats_json, command->report, command->trace};
    for (size_t i = 0; i < LIN_COUNT(paths); i++) {
        LIN_TRY(cli_check_extra_output(command, paths[i], err));
        LIN_TRY(cli_spare_all_but_reports(command, paths[i], err));
    }
    return LIN_OK;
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
    bool is_input = false;
    lin_status status = look_among_inputs(command, command->file, path, &is_input, err);
    const char *clash = is_input ? "be read as an input"
                        : command->output && is_same_file(path, command->output)
                            ? "be replaced by the model"
                            : NULL;
    if (absent) (void)remove(path);
    return clash ? lin_fail(err, LIN_ERR_ARGUMENT, "--checkpoint %s would %s", path, clash)
                 : status;
}
