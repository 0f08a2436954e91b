/* `lineal SCRIPT.dml`. */
#include "api/context.h"
#include "base/ranks.h"
#include "cli/subcommand.h"
#include "engine/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static lin_status set_arguments(lin_script *script, const cli_command *command, lin_error *err)
{
    for (int i = 0; i < command->argument_count; i++) {
        const char *word = command->arguments[i];
        if (command->named_arguments) {
            char *name = strndup(word, strcspn(word, "="));
            if (!name) return lin_fail_memory(err);
            lin_status status = lin_script_set_argument(script, name, word + strlen(name) + 1, err);
            free(name);
            if (status != LIN_OK) return status;
        } else {
            char position[16];
            (void)snprintf(position, sizeof position, "%d", i + 1);
            LIN_TRY(lin_script_set_argument(script, position, word, err));
        }
    }
    return LIN_OK;
}

static lin_status run_script(lin_context *context, const cli_command *command, lin_error *err)
{
    lin_script *script = NULL;
    LIN_TRY(command->file ? lin_script_from_file(context, command->file, &script, err)
                          : lin_script_from_text(context, command->script_text, &script, err));
    lin_status status = set_arguments(script, command, err);
    if (status == LIN_OK) status = lin_script_run(script, err);
    lin_script_free(script);
    return status;
}

static lin_status run(lin_context *context, const cli_command *command, lin_error *err)
{
    lin_engine *engine = context->engine;
    if (lin_own_rank(lin_engine_ranks(engine)) > 0) return lin_serve_rank_0(engine, err);
    LIN_TRY(lin_lead_ranks(engine, err));
    lin_status status = run_script(context, command, err);
    lin_dismiss_ranks(engine, status, err);
    return status;
}

static lin_status parse_file(cli_parser *line, const cli_flag *self)
{
    const char *path = NULL;
    LIN_TRY(cli_take_value(line, self, &path));
    return cli_set_file(line, path);
}

static lin_status take_word(cli_parser *line, const char *word)
{
    LIN_TRY(cli_set_file(line, word));
    return cli_check_script_name(word, line->err);
}

static lin_status parse_text(cli_parser *line, const cli_flag *self)
{
    if (line->command->file || line->command->script_text)
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "give one script, as a file or with -s");
    return cli_take_value(line, self, &line->command->script_text);
}

/* A word such as -1.5 is a value, and a word such as -statz a mistake. */
static bool ends_arguments(const char *word)
{
    if (!word) return true;
    return word[0] == '-' && word[1] && !strchr("0123456789.", word[1]) &&
           strncmp(word, "-Inf", 4) != 0;
}

static lin_status parse_arguments(cli_parser *line, const cli_flag *self)
{
    cli_command *command = line->command;
    if (command->arguments)
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "give -args or -nvargs, and only once");
    command->named_arguments = strcmp(self->name, "-nvargs") == 0;
    command->arguments = line->next;
    for (; !ends_arguments(*line->next); line->next++, command->argument_count++) {
        const char *equals = strchr(*line->next, '=');
        if (command->named_arguments && (!equals || equals == *line->next))
            return lin_fail(line->err, LIN_ERR_ARGUMENT, "-nvargs takes name=value, not '%s'",
                            *line->next);
    }
    return LIN_OK;
}

static lin_status check(const cli_command *command, lin_error *err)
{
    if (command->file || command->script_text) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "give a script, as a file or with -s, or a command\n" CLI_WAYS_TO_START);
}

static const cli_flag flags[] = {{"-f", parse_file},
                                 {"-s", parse_text},
                                 {"-args", parse_arguments},
                                 {"-nvargs", parse_arguments},
                                 {0}};

const cli_subcommand cli_script_subcommand = {
    .flags = {flags},
    .word = take_word,
    .check = check,
    .run = run,
    .runs_on_all_ranks = true,
    .times_itself = true,
};
