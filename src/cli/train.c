/* `lineal train`. */
#include "api/context.h"
#include "base/consensus.h"
#include "cli/data.h"
#include "cli/progress.h"
#include "cli/subcommand.h"
#include "io/output.h"
#include "trees/objective.h"
#include "trees/params_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct train_flags {
    const char *checkpoint;
} train_flags;

typedef struct job {
    lin_engine *engine;
    const cli_command *command;
    lin_tree_params params;
    lin_model *start, *model;
    lin_column start_classes;
    cli_schema schema;
    const char *missing;
    cli_data *files; /* the training file, then the others */
    lin_data_set *valid;
    cli_progress progress;
} job;

static lin_status set_parameters(job *self, lin_error *err)
{
    for (size_t i = 0; i < self->command->parameters.count; i++) {
        const char *word = self->command->parameters.items[i];
        char *key = strndup(word, strcspn(word, "="));
        if (!key) return lin_fail_memory(err);
        lin_status status = lin_tree_params_set(&self->params, key, word + strlen(key) + 1, err);
        free(key);
        LIN_TRY(status);
    }
    return LIN_OK;
}

/* The model's objective holds, with its settings, unless the command names others. */
static lin_status load_start(job *self, lin_error *err)
{
    LIN_TRY(cli_load_model(self->command->file, &self->start, err));
    LIN_TRY(cli_get_classes(self->start, &self->start_classes, err));
    self->schema = cli_schema_of(self->start, &self->start_classes);
    if (!self->missing) self->missing = lin_model_attribute(self->start, LIN_MISSING_ATTRIBUTE);
    self->params.loss = lin_model_describe(self->start)->loss;
    return lin_tree_params_set(&self->params, "objective",
                               lin_objective_name(self->params.loss.objective), err);
}

static lin_status read_file(job *self, size_t index, const char *path, lin_error *err)
{
    cli_data *data = &self->files[index];
    *data = (cli_data){.engine = self->engine,
                       .command = self->command,
                       .path = path,
                       .missing = self->missing,
                       .schema = self->schema.classes ? &self->schema : NULL,
                       .ranks = lin_engine_ranks(self->engine)};
    LIN_TRY(cli_read_data(data, err));
    cli_note("%s has %" PRId64 " rows and %" PRId64 " features", path, cli_total_rows(data),
             data->set.table.cols);
    self->schema = cli_schema_of_data(data);
    return LIN_OK;
}

static lin_status prepare(job *self, lin_error *err)
{
    const cli_command *command = self->command;
    const train_flags *own = command->own;
    if (command->file) LIN_TRY(load_start(self, err));
    LIN_TRY(set_parameters(self, err));
    if (cli_speaks()) LIN_TRY(cli_check_output(command, NULL, err));
    if (cli_speaks() && own->checkpoint)
        LIN_TRY(cli_check_checkpoint(command, own->checkpoint, err));
    /* No rank may list the parts while those checks have files among them. */
    LIN_TRY(lin_ranks_wait(lin_engine_ranks(self->engine), err));
    LIN_TRY(read_file(self, 0, command->data, err));
    LIN_TRY(cli_settle_objective(self->files, &self->params, err));
    LIN_TRY(lin_tree_params_finish(&self->params, self->schema.features, self->schema.feature_count,
                                   err));
    for (size_t i = 0; i < command->valid.count; i++) {
        LIN_TRY(read_file(self, i + 1, command->valid.items[i], err));
        self->valid[i] = self->files[i + 1].set;
    }
    return LIN_OK;
}

static lin_status train(job *self, lin_error *err)
{
    const cli_command *command = self->command;
    const train_flags *own = command->own;
    self->progress = (cli_progress){.valid = &command->valid, .rounds = self->params.rounds};
    lin_training training = {.params = &self->params,
                             .train = &self->files[0].set,
                             .valid = self->valid,
                             .valid_count = command->valid.count,
                             .start = self->start,
                             .checkpoint = own->checkpoint,
                             .ranks = lin_engine_ranks(self->engine),
                             .wants_scores = cli_wants_scores,
                             .report = cli_report_round,
                             .user = &self->progress};
    lin_status status = lin_boost(self->engine, &training, &self->model, err);
    (void)fputs(cli_clear_line(), stderr);
    LIN_TRY(status);
    LIN_TRY(cli_check_interrupt(err));
    if (!cli_speaks()) return LIN_OK;
    if (command->output)
        LIN_TRY(cli_save_trained(self->files, self->model, err));
    else
        cli_note("the model is not saved; -o MODEL saves it");

    LIN_TRY(lin_text_status(&self->progress.scores, err));
    /* The model itself may have gone to standard output. */
    FILE *stream = command->output && lin_output_is_stream(command->output) ? stderr : stdout;
    const char *best =
        self->params.early_stopping_rounds ? lin_model_attribute(self->model, "best_score") : NULL;
    if (best)
        (void)fprintf(stream, "%d rounds, the best: valid score %.6g\n",
                      lin_model_rounds(self->model), strtod(best, NULL));
    else
        (void)fprintf(stream, "%d rounds%s%s\n", lin_model_rounds(self->model),
                      self->progress.scores.length ? ": " : "",
                      lin_text_string(&self->progress.scores));
    return LIN_OK;
}

static lin_status run(lin_context *context, const cli_command *command, lin_error *err)
{
    size_t count = command->valid.count + 1;
    job self = {.engine = context->engine,
                .command = command,
                .params = lin_tree_params_default(),
                .missing = command->missing,
                .files = calloc(count, sizeof(cli_data)),
                .valid = calloc(count, sizeof(lin_data_set))};
    lin_status status = self.files && self.valid ? prepare(&self, err) : lin_fail_memory(err);
    if (status == LIN_OK) status = train(&self, err);
    for (size_t i = 0; self.files && i < count; i++)
        cli_data_free(&self.files[i]);
    free(self.files);
    free(self.valid);
    lin_text_free(&self.progress.scores);
    cli_column_free(&self.start_classes);
    lin_model_free(self.start);
    lin_model_free(self.model);
    lin_tree_params_free(&self.params);
    return status;
}

static lin_status parse_valid(cli_parser *line, const cli_flag *self)
{
    return cli_take_another(line, self, &line->command->valid);
}

static lin_status parse_continue(cli_parser *line, const cli_flag *self)
{
    return cli_take_value(line, self, &line->command->file);
}

static lin_status parse_checkpoint(cli_parser *line, const cli_flag *self)
{
    train_flags *own = line->command->own;
    return cli_take_value(line, self, &own->checkpoint);
}

static lin_status check(const cli_command *command, lin_error *err)
{
    if (command->data) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "train needs a data file");
}

static const cli_flag flags[] = {{"-o", cli_parse_output},
                                 {"--valid", parse_valid},
                                 {"--continue", parse_continue},
                                 {"--checkpoint", parse_checkpoint},
                                 {0}};

const cli_subcommand cli_train_subcommand = {
    .name = "train",
    .flags = {flags, cli_table_flags},
    .own_bytes = sizeof(train_flags),
    .word = cli_add_table_word,
    .check = check,
    .run = run,
    .runs_on_all_ranks = true,
};
