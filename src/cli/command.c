/* Parsing the line. Each subcommand brings its own flags. */
#include "cli/subcommand.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const cli_flag *find_in(const cli_flag *list, const char *word)
{
    for (; list && list->name; list++)
        if (strcmp(word, list->name) == 0) return list;
    return NULL;
}

const cli_flag *cli_find_flag(const cli_subcommand *subcommand, const char *word)
{
    const cli_flag *found = find_in(cli_common_flags, word);
    for (size_t i = 0; !found && i < LIN_COUNT(subcommand->flags); i++)
        found = find_in(subcommand->flags[i], word);
    return found;
}

const cli_subcommand *cli_find_subcommand(const char *word)
{
    for (const cli_subcommand *const *each = cli_subcommands + 1; word && *each; each++)
        if (strcmp(word, (*each)->name) == 0) return *each;
    return NULL;
}

bool cli_is_flag(const char *word)
{
    for (const cli_subcommand *const *each = cli_subcommands; *each; each++)
        if (cli_find_flag(*each, word)) return true;
    return false;
}

lin_status cli_take_value(cli_parser *line, const cli_flag *self, const char **out)
{
    if (!*line->next || cli_is_flag(*line->next))
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "%s needs a value", self->name);
    *out = *line->next++;
    return LIN_OK;
}

lin_status cli_take_choice(cli_parser *line, const cli_flag *self, const char *choices,
                           const char **out)
{
    LIN_TRY(cli_take_value(line, self, out));
    for (const char *at = choices; *at; at += *at == '|') {
        size_t length = strcspn(at, "|");
        if (strlen(*out) == length && strncmp(at, *out, length) == 0) return LIN_OK;
        at += length;
    }
    return lin_fail(line->err, LIN_ERR_ARGUMENT, "%s takes %s, not '%s'", self->name, choices,
                    *out);
}

lin_status cli_take_another(cli_parser *line, const cli_flag *self, cli_words *words)
{
    const char *value = NULL;
    LIN_TRY(cli_take_value(line, self, &value));
    return LIN_PUSH(words, value, line->err);
}

lin_status cli_set(cli_parser *line, const char *key, const char *value)
{
    return lin_options_set(line->options, key, value, line->err);
}

lin_status cli_set_file(cli_parser *line, const char *path)
{
    cli_command *command = line->command;
    if (command->file || command->script_text)
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "unexpected '%s'%s", path,
                        !command->subcommand->name && strchr(path, '=')
                            ? "; named arguments follow -nvargs"
                            : "");
    command->file = path;
    return LIN_OK;
}

lin_status cli_parse_output(cli_parser *line, const cli_flag *self)
{
    return cli_take_value(line, self, &line->command->output);
}

static lin_status load_config(cli_parser *line)
{
    static const char default_path[] = "SystemDS-config.xml";
    for (char **word = line->next; *word; word++)
        if (strcmp(*word, "-config") == 0 && word[1] && !cli_is_flag(word[1]))
            return lin_options_load(line->options, word[1], line->err);
    if (access(default_path, F_OK) != 0) return LIN_OK;
    return lin_options_load(line->options, default_path, line->err);
}

lin_status cli_parse(int argc, char **argv, cli_command *command, lin_options *options,
                     lin_error *err)
{
    bool wants_help = argc > 1 && strcmp(argv[1], "help") == 0;
    const cli_subcommand *chosen = argc > 1 ? cli_find_subcommand(argv[1 + wants_help]) : NULL;
    if (!chosen) chosen = cli_subcommands[0];
    *command =
        (cli_command){.subcommand = chosen, .own = calloc(1, chosen->own_bytes + 1), .words = argv};
    if (!command->own) return lin_fail_memory(err);
    if (argc < 2) return chosen->check(command, err);
    if (wants_help) {
        command->request = CLI_HELP;
        return LIN_OK;
    }

    cli_parser line = {argv + (chosen->name ? 2 : 1), command, options, err};
    LIN_TRY(load_config(&line));
    while (*line.next && command->request == CLI_ACT) {
        const char *word = *line.next++;
        const cli_flag *known = cli_find_flag(chosen, word);
        if (!known && word[0] == '-') return cli_refuse_flag(chosen, word, err);
        LIN_TRY(known          ? known->parse(&line, known)
                : chosen->word ? chosen->word(&line, word)
                               : cli_set_file(&line, word));
    }
    return command->request == CLI_ACT ? chosen->check(command, err) : LIN_OK;
}

void cli_command_free(cli_command *command)
{
    if (command->own && command->subcommand->free_own) command->subcommand->free_own(command->own);
    free(command->own);
    free(command->valid.items);
    free(command->parameters.items);
    for (int role = 0; role < CLI_ROLES; role++)
        free(command->columns[role].items);
}
