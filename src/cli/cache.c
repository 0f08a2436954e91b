/* `lineal cache`. */
#include "cache/folder.h"
#include "cli/subcommand.h"

#include <stdio.h>
#include <string.h>

typedef struct cache_flags {
    bool has_action, clear;
} cache_flags;

static const char *folder_of(const cli_command *command)
{
    return command->file ? command->file : command->cache_folder;
}

static lin_status run(lin_context *context, const cli_command *command, lin_error *err)
{
    (void)context;
    const cache_flags *own = command->own;
    const char *path = folder_of(command);
    lin_folder_usage usage;
    LIN_TRY(lin_folder_measure(path, &usage, err));
    if (own->clear) LIN_TRY(lin_folder_clear(path, err));
    printf("%s: %s%zu %s, %.1f MiB\n", path, own->clear ? "removed " : "", usage.entries,
           usage.entries == 1 ? "entry" : "entries", (double)usage.bytes / (1 << 20));
    return LIN_OK;
}

static lin_status take_word(cli_parser *line, const char *word)
{
    cache_flags *own = line->command->own;
    bool is_clear = strcmp(word, "clear") == 0;
    if (own->has_action || (!is_clear && strcmp(word, "show") != 0))
        return cli_set_file(line, word);
    *own = (cache_flags){.has_action = true, .clear = is_clear};
    return LIN_OK;
}

static lin_status parse_clear(cli_parser *line, const cli_flag *self)
{
    (void)self;
    return take_word(line, "clear");
}

static lin_status check(const cli_command *command, lin_error *err)
{
    if (command->file && command->cache_folder)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "cache takes show or clear, and one folder, not '%s'", command->file);
    if (folder_of(command)) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "cache needs a folder: --cache-dir DIR");
}

static const cli_flag flags[] = {{"--clear", parse_clear}, {0}};

const cli_subcommand cli_cache_subcommand = {
    .name = "cache",
    .flags = {flags},
    .own_bytes = sizeof(cache_flags),
    .word = take_word,
    .check = check,
    .run = run,
    .opens_no_cache_folder = true,
};
