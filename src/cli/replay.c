/* `lineal replay`. */
#include "cli/subcommand.h"
#include "cli/trees.h"

static lin_status run(lin_context *context, const cli_command *command, lin_error *err)
{
    LIN_TRY(cli_spare_inputs(command, command->file, err));
    return lin_replay(context, command->file, command->output, command->format, err);
}

static lin_status parse_format(cli_parser *line, const cli_flag *self)
{
    return cli_take_value(line, self, &line->command->format);
}

static lin_status check(const cli_command *command, lin_error *err)
{
    if (command->file && command->output) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "replay needs a trace, and -o FILE");
}

static const cli_flag flags[] = {{"-o", cli_parse_output}, {"--format", parse_format}, {0}};

const cli_subcommand cli_replay_subcommand = {
    .name = "replay",
    .flags = {flags},
    .check = check,
    .run = run,
    .times_itself = true,
};
