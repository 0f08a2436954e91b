/* `lineal convert`. */
#include "api/context.h"
#include "cli/subcommand.h"
#include "cli/trees.h"

static lin_status run(lin_context *context, const cli_command *command, lin_error *err)
{
    lin_model *model = NULL;
    LIN_TRY(cli_check_output(command, command->file, err));
    LIN_TRY(cli_load_model(command->file, &model, err));
    lin_status status = cli_save_model(context->engine, command, model, err);
    lin_model_free(model);
    return status;
}

static lin_status parse_target(cli_parser *line, const cli_flag *self)
{
    return cli_take_choice(line, self, "xgboost|lightgbm", &line->command->format);
}

static lin_status check(const cli_command *command, lin_error *err)
{
    if (command->file && command->format && command->output) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "convert needs a model, --to xgboost|lightgbm and -o FILE");
}

static const cli_flag flags[] = {{"-o", cli_parse_output}, {"--to", parse_target}, {0}};

const cli_subcommand cli_convert_subcommand = {
    .name = "convert",
    .flags = {flags},
    .check = check,
    .run = run,
};
