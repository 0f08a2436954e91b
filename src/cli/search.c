/* `lineal search`. */
#include "api/context.h"
#include "base/consensus.h"
#include "cli/data.h"
#include "cli/search_report.h"
#include "cli/subcommand.h"
#include "io/output.h"
#include "trees/scorer.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct search_flags {
    lin_search_options options;
    const char *out_of_fold, *ranking;
} search_flags;

typedef struct job {
    const cli_command *command;
    const search_flags *flags;
    cli_data data;
    lin_space space;
    lin_findings found;
} job;

/* Cuts the text at each comma that no bracket holds. */
static lin_status split_values(char *text, cli_words *values, lin_error *err)
{
    LIN_TRY(LIN_PUSH(values, text, err));
    for (int depth = 0; *text; text++) {
        depth += !!strchr("[({", *text) - !!strchr("])}", *text);
        if (*text != ',' || depth > 0) continue;
        *text = '\0';
        LIN_TRY(LIN_PUSH(values, text + 1, err));
    }
    return LIN_OK;
}

/* The base has each key's first value, so that the choice of objective sees them. */
static lin_status add_parameter(lin_space *space, char *key, cli_words *values, lin_error *err)
{
    char *text = strchr(key, '=');
    *text = '\0';
    LIN_TRY(split_values(text + 1, values, err));
    bool ranged = lin_is_range(values->items[0]);
    if (values->count > 1 || ranged)
        LIN_TRY(lin_space_vary(space, key, values->items, values->count, err));
    return ranged ? LIN_OK : lin_tree_params_set(&space->base, key, values->items[0], err);
}

static lin_status set_parameters(job *self, lin_error *err)
{
    for (size_t i = 0; i < self->command->parameters.count; i++) {
        char *word = strdup(self->command->parameters.items[i]);
        cli_words values = {0};
        lin_status status =
            word ? add_parameter(&self->space, word, &values, err) : lin_fail_memory(err);
        free(values.items);
        free(word);
        LIN_TRY(status);
    }
    return LIN_OK;
}

static lin_status check_outputs(const job *self, lin_error *err)
{
    if (cli_speaks()) {
        LIN_TRY(cli_check_output(self->command, NULL, err));
        LIN_TRY(cli_check_extra_output(self->command, self->flags->out_of_fold, err));
        LIN_TRY(cli_check_extra_output(self->command, self->flags->ranking, err));
    }
    return lin_ranks_wait(lin_engine_ranks(self->data.engine), err);
}

static lin_status read_data(job *self, lin_error *err)
{
    cli_data *data = &self->data;
    LIN_TRY(cli_read_data(data, err));
    cli_note("%s has %" PRId64 " rows and %" PRId64 " features", data->path, data->set.table.rows,
             data->set.table.cols);
    LIN_TRY(cli_settle_objective(data, &self->space.base, err));
    if (data->groups && !data->set.targets.group_starts &&
        lin_loss_has_queries(&self->space.base.loss))
        return lin_fail(err, LIN_ERR_FORMAT,
                        "%s: the rows of a query must be adjacent\nSort the rows by group.",
                        data->path);
    return LIN_OK;
}

static bool goes_to_stream(const char *path)
{
    return path && lin_output_is_stream(path);
}

static lin_status search(job *self, lin_error *err)
{
    const char *model = self->command->output, *predictions = self->flags->out_of_fold;
    const lin_data_set *set = &self->data.set;
    size_t shown = 0;
    lin_cell_source spool = {&self->data.store, cli_store_read_cells};
    lin_searching request = {.data = set,
                             .source = self->data.store.spooled ? &spool : NULL,
                             .space = &self->space,
                             .options = self->flags->options,
                             .groups = set->targets.group_starts ? NULL : self->data.groups,
                             .refit = model != NULL,
                             .ranks = lin_engine_ranks(self->data.engine),
                             .report = cli_report_fits,
                             .user = &shown};
    lin_status status = lin_cross_validate(self->data.engine, &request, &self->found, err);
    (void)fputs(cli_clear_line(), stderr);
    LIN_TRY(status);
    if (!cli_speaks()) return LIN_OK;

    const lin_scoreboard *board = &self->found.board;
    cli_note("the scores are over %d %s folds, and %s is better", board->folds,
             lin_split_names[self->found.split], board->maximise ? "higher" : "lower");
    /* The table comes first, so that a full disk does not lose it. */
    const char *ranking = self->flags->ranking;
    bool is_taken = goes_to_stream(model) || goes_to_stream(predictions) || goes_to_stream(ranking);
    cli_print_ranking(&self->found, is_taken ? stderr : stdout);
    if (model)
        LIN_TRY(cli_save_trained(&self->data, self->found.model, err));
    else
        cli_note("there is no refit; -o MODEL fits the best to all rows, and saves it");
    if (ranking) LIN_TRY(cli_write_ranking(&self->found, ranking, err));
    return predictions ? cli_write_out_of_fold(&self->found, set->table.rows, predictions, err)
                       : LIN_OK;
}

static lin_status run(lin_context *context, const cli_command *command, lin_error *err)
{
    job self = {.command = command,
                .flags = command->own,
                .data = {.engine = context->engine,
                         .command = command,
                         .path = command->data,
                         .missing = command->missing,
                         .whole = true},
                .space.base = lin_tree_params_default()};
    lin_status status = set_parameters(&self, err);
    if (status == LIN_OK) status = check_outputs(&self, err);
    if (status == LIN_OK) status = read_data(&self, err);
    if (status == LIN_OK) status = search(&self, err);
    lin_findings_free(&self.found);
    lin_space_free(&self.space);
    cli_data_free(&self.data);
    return status;
}

static lin_status parse_option(cli_parser *line, const cli_flag *self)
{
    search_flags *own = line->command->own;
    const char *key = self->name + strlen("--"), *value = "true";
    if (strcmp(key, "shuffle") != 0) LIN_TRY(cli_take_value(line, self, &value));
    return lin_search_options_set(&own->options, key, value, line->err);
}

static lin_status parse_out_of_fold(cli_parser *line, const cli_flag *self)
{
    search_flags *own = line->command->own;
    return cli_take_value(line, self, &own->out_of_fold);
}

static lin_status parse_ranking(cli_parser *line, const cli_flag *self)
{
    search_flags *own = line->command->own;
    return cli_take_value(line, self, &own->ranking);
}

static bool are_one_file(const char *first, const char *second)
{
    return first && second && strcmp(first, second) == 0;
}

static lin_status check(const cli_command *command, lin_error *err)
{
    const search_flags *own = command->own;
    if (!command->data) return lin_fail(err, LIN_ERR_ARGUMENT, "search needs a data file");
    if (are_one_file(own->ranking, command->output) || are_one_file(own->ranking, own->out_of_fold))
        return lin_fail(err, LIN_ERR_ARGUMENT, "--ranking names the file of another output");
    if (are_one_file(own->out_of_fold, command->output))
        return lin_fail(err, LIN_ERR_ARGUMENT, "-o and --out-of-fold name the same file");
    return LIN_OK;
}

static const cli_flag flags[] = {{"-o", cli_parse_output},
                                 {"--out-of-fold", parse_out_of_fold},
                                 {"--folds", parse_option},
                                 {"--split", parse_option},
                                 {"--shuffle", parse_option},
                                 {"--seed", parse_option},
                                 {"--draws", parse_option},
                                 {"--scoring", parse_option},
                                 {"--jobs", parse_option},
                                 {"--ranking", parse_ranking},
                                 {0}};

const cli_subcommand cli_search_subcommand = {
    .name = "search",
    .flags = {flags, cli_table_flags},
    .own_bytes = sizeof(search_flags),
    .word = cli_add_table_word,
    .check = check,
    .run = run,
    .runs_on_all_ranks = true,
};
