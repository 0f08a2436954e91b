/* `lineal predict`. */
#include "api/context.h"
#include "base/clock.h"
#include "base/consensus.h"
#include "cli/data.h"
#include "cli/subcommand.h"
#include "io/fields.h"
#include "io/output.h"
#include "trees/objective.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
    NUMBERS_PER_TASK = 1 << 14,
    TASKS_PER_WRITE = 64,
    NUMBERS_PER_WRITE = NUMBERS_PER_TASK * TASKS_PER_WRITE,
    PIECE_BYTES = 4 << 20
};

typedef struct job {
    lin_model *model;
    lin_column classes;
    cli_data data;
    lin_prediction kind;
    bool as_class;
    size_t width; /* numbers for each row */
    size_t task_rows;
    lin_output output;
    lin_strip *waiting; /* in its place, the text of a rank after the first */

    /* Of one window. */
    lin_batch window;
    LIN_VECTOR(lin_span) kept; /* [row][column] */
    bool warned_of_formula;

    /* Of one write. */
    size_t first_row, rows;
    LIN_VECTOR(float) numbers; /* [row][width] */
    lin_text texts[TASKS_PER_WRITE];
} job;

static void add_field(lin_text *text, const char *field)
{
    /* A spreadsheet may part fields at a semicolon or a tab, too. */
    bool quoted = strpbrk(field, ",;\t\"\r\n") != NULL;
    if (quoted) lin_text_add(text, "\"");
    for (; *field; field++)
        lin_text_append(text, *field == '"' ? "\"\"" : field, *field == '"' ? 2 : 1);
    if (quoted) lin_text_add(text, "\"");
}

static void add_class(const job *self, lin_text *text, size_t code)
{
    if (self->classes.categorical)
        add_field(text, self->classes.categories[code]);
    else
        lin_text_printf(text, "%zu", code);
}

static void add_row(const job *self, lin_text *text, size_t row)
{
    size_t kept = self->data.chosen[CLI_KEEP].count;
    for (size_t k = 0; k < kept; k++) {
        char *field = lin_copy_field(self->kept.items[(self->first_row + row) * kept + k]);
        text->failed |= !field;
        add_field(text, field ? field : "");
        lin_text_add(text, ",");
        free(field);
    }
    const float *numbers = self->numbers.items + row * self->width;
    if (self->as_class && cli_is_multiclass(lin_model_describe(self->model)->loss.objective)) {
        size_t best = 0;
        for (size_t k = 1; k < self->width; k++)
            if (numbers[k] > numbers[best]) best = k;
        add_class(self, text, best);
    } else {
        for (size_t k = 0; k < self->width; k++) {
            if (k > 0) lin_text_add(text, ",");
            if (self->as_class)
                add_class(self, text, numbers[k] > 0);
            else
                cli_add_float(text, numbers[k]);
        }
    }
    lin_text_add(text, "\n");
}

static void word_rows(void *user, size_t task, int worker)
{
    (void)worker;
    job *self = user;
    lin_text text = self->texts[task];
    size_t first = task * self->task_rows;
    text.length = 0;
    for (size_t row = first; row < LIN_MIN(first + self->task_rows, self->rows); row++)
        add_row(self, &text, row);
    self->texts[task] = text;
}

static lin_status compute(job *self, lin_error *err)
{
    lin_table table = self->window.table;
    const lin_targets *targets = &self->window.targets;
    table.rows = (int64_t)self->rows;
    if (table.row_starts)
        table.row_starts += self->first_row;
    else
        table.cells = (const double *)table.cells + self->first_row * (size_t)table.stride;
    LIN_TRY(lin_reserve(&self->numbers.items, &self->numbers.capacity, self->rows * self->width,
                        sizeof(float), err));
    lin_predicting request = {.table = &table, .kind = self->kind, .out = self->numbers.items};
    if (targets->base_margins)
        request.base_margins =
            targets->base_margins + self->first_row * (size_t)targets->margin_columns;
    return lin_model_predict(self->data.engine, self->model, &request, err);
}

static lin_status write_rows(job *self, lin_error *err)
{
    size_t tasks = (self->rows + self->task_rows - 1) / self->task_rows;
    lin_parallel_for(lin_engine_threads(self->data.engine), tasks, word_rows, self);
    for (const lin_text *text = self->texts; text < self->texts + tasks; text++) {
        LIN_TRY(lin_text_status(text, err));
        LIN_TRY(
            self->waiting
                ? lin_strip_append(self->waiting, lin_text_string(text), (int64_t)text->length, err)
                : lin_output_write(&self->output, lin_text_string(text), text->length, err));
    }
    return cli_check_interrupt(err);
}

/* An apostrophe in front would disarm it, but the identifier would no longer match its source. */
static void warn_of_formula(job *self, lin_span text)
{
    if (self->warned_of_formula || lin_span_length(text) < 2 || !*text.begin ||
        !strchr("=@+-", *text.begin))
        return;
    double number;
    if (lin_parse_cell(text, &number)) return;
    self->warned_of_formula = true;
    lin_engine_warn(self->data.engine,
                    "%s is written as it is, and a spreadsheet may run it as a formula",
                    lin_quote(text).text);
}

static lin_status read_window(job *self, lin_error *err)
{
    cli_data *data = &self->data;
    cli_store_clear(&data->store);
    LIN_TRY(cli_read_window(data, err));
    lin_table shape = data->set.table;
    shape.rows = data->pass.window_rows;
    self->window = cli_store_view(&data->store, shape);

    size_t rows = (size_t)shape.rows, count = data->chosen[CLI_KEEP].count;
    LIN_TRY(lin_reserve(&self->kept.items, &self->kept.capacity, rows * count + 1, sizeof(lin_span),
                        err));
    LIN_TRY(lin_sheet_read_text(lin_engine_threads(data->engine), &data->sheet,
                                data->chosen[CLI_KEEP].items, count, self->kept.items, err));
    for (size_t i = 0; i < rows * count; i++)
        warn_of_formula(self, self->kept.items[i]);
    return LIN_OK;
}

static lin_status predict_windows(job *self, lin_error *err)
{
    self->task_rows = NUMBERS_PER_TASK / self->width + 1;
    size_t most_rows = NUMBERS_PER_WRITE / self->width + 1;
    do {
        double started = lin_clock_seconds();
        lin_status status = read_window(self, err);
        cli_record_stage(&self->data, "read", started);
        LIN_TRY(status);
        size_t rows = (size_t)self->window.table.rows;
        for (self->first_row = 0; self->first_row < rows; self->first_row += self->rows) {
            self->rows = LIN_MIN(rows - self->first_row, most_rows);
            LIN_TRY(compute(self, err));
            started = lin_clock_seconds();
            status = write_rows(self, err);
            cli_record_stage(&self->data, "write", started);
            LIN_TRY(status);
        }
    } while (!self->data.feed.last);
    return cli_end_data(&self->data, err);
}

static lin_status write_share_of(job *self, int rank, char *piece, lin_error *err)
{
    lin_ranks *ranks = self->data.ranks;
    int own = lin_own_rank(ranks);
    int64_t total = rank == own ? lin_strip_count(self->waiting) : 0;
    LIN_TRY(lin_ranks_broadcast(ranks, rank, &total, sizeof total, err));
    for (int64_t done = 0; done < total; done += PIECE_BYTES) {
        int64_t bytes = LIN_MIN(total - done, PIECE_BYTES);
        if (rank == own) LIN_TRY(lin_strip_read(self->waiting, done, bytes, piece, err));
        LIN_TRY(lin_ranks_broadcast(ranks, rank, piece, (size_t)bytes, err));
        if (own == 0) LIN_TRY(lin_output_write(&self->output, piece, (size_t)bytes, err));
    }
    return LIN_OK;
}

static lin_status write_other_shares(job *self, lin_error *err)
{
    char *piece = malloc(PIECE_BYTES);
    lin_status status = piece ? LIN_OK : lin_fail_memory(err);
    for (int rank = 1; status == LIN_OK && rank < lin_rank_count(self->data.ranks); rank++)
        status = write_share_of(self, rank, piece, err);
    free(piece);
    return status;
}

static lin_status choose_output(job *self, const cli_command *command, lin_error *err)
{
    const lin_model_header *header = lin_model_describe(self->model);
    lin_objective objective = header->loss.objective;
    const char *kind = command->format                      ? command->format
                       : objective == LIN_OBJECTIVE_SOFTMAX ? "class"
                                                            : "value";
    self->as_class = strcmp(kind, "class") == 0;
    if (self->as_class && !cli_is_binary(objective) && !cli_is_multiclass(objective))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "--output class needs a classifier, but %s is for %s", command->file,
                        lin_objective_name(objective));
    for (size_t k = 0; self->as_class && k < self->classes.category_count; k++)
        warn_of_formula(self, lin_span_of(self->classes.categories[k]));
    self->kind = strcmp(kind, "shap") == 0    ? LIN_PREDICT_SHAP
                 : strcmp(kind, "value") == 0 ? LIN_PREDICT_VALUE
                                              : LIN_PREDICT_MARGIN;
    self->width = (size_t)header->outputs *
                  (self->kind == LIN_PREDICT_SHAP ? (size_t)header->feature_count + 1 : 1);
    return LIN_OK;
}

static lin_status load_model(job *self, const cli_command *command, lin_error *err)
{
    lin_status status = cli_load_model(command->file, &self->model, err);
    bool swapped =
        fnmatch("*.json", command->data, 0) == 0 || fnmatch("*.ubj", command->data, 0) == 0;
    if (status != LIN_ERR_FORMAT || !swapped) return status;
    return lin_fail(err, status, "%s\nThe model comes first: lineal predict MODEL DATA.",
                    err->message);
}

static lin_status predict(job *self, const cli_command *command, cli_schema *schema, lin_error *err)
{
    LIN_TRY(load_model(self, command, err));
    LIN_TRY(cli_get_classes(self->model, &self->classes, err));
    LIN_TRY(choose_output(self, command, err));
    if (cli_speaks()) LIN_TRY(cli_check_output(command, command->file, err));
    LIN_TRY(lin_ranks_wait(self->data.ranks, err));

    *schema = cli_schema_of(self->model, &self->classes);
    self->data.missing = command->missing ? command->missing
                                          : lin_model_attribute(self->model, LIN_MISSING_ATTRIBUTE);
    LIN_TRY(cli_open_data(&self->data, err));
    int margins = (int)self->data.chosen[CLI_BASE_MARGIN].count,
        outputs = lin_model_describe(self->model)->outputs;
    if (margins > 0 && margins != outputs)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "--base-margin names %d columns, but the model has %d outputs", margins,
                        outputs);

    LIN_TRY(cli_speaks()
                ? lin_output_open(command->output ? command->output : "/dev/fd/1", LIN_REPLACE_FILE,
                                  &self->output, err)
                : lin_strip_new(lin_engine_memory(self->data.engine), 1, &self->waiting, err));
    LIN_TRY(predict_windows(self, err));
    if (self->data.ranks) LIN_TRY(write_other_shares(self, err));
    if (self->waiting) return LIN_OK;
    LIN_TRY(lin_output_finish(&self->output, err));
    return lin_output_commit(&self->output, err);
}

static lin_status run(lin_context *context, const cli_command *command, lin_error *err)
{
    cli_schema schema = {0};
    job self = {.data = {.engine = context->engine,
                         .command = command,
                         .path = command->data,
                         .schema = &schema,
                         .predicts = true,
                         .ranks = lin_engine_ranks(context->engine)},
                .output = LIN_OUTPUT_CLOSED};
    lin_status status = predict(&self, command, &schema, err);
    lin_output_close(&self.output);
    lin_strip_free(self.waiting);
    for (size_t i = 0; i < TASKS_PER_WRITE; i++)
        lin_text_free(&self.texts[i]);
    free(self.kept.items);
    free(self.numbers.items);
    cli_data_free(&self.data);
    cli_column_free(&self.classes);
    lin_model_free(self.model);
    return status;
}

static lin_status parse_prediction(cli_parser *line, const cli_flag *self)
{
    bool names_file = *line->next && strpbrk(*line->next, "./");
    lin_status status =
        cli_take_choice(line, self, "value|class|margin|shap", &line->command->format);
    if (status == LIN_OK || !names_file) return status;
    return lin_fail(line->err, status, "%s\nThe file is named by -o.", line->err->message);
}

static lin_status add_word(cli_parser *line, const char *word)
{
    const cli_command *command = line->command;
    if (!command->file && !cli_is_parameter(command, word)) return cli_set_file(line, word);
    LIN_TRY(cli_add_table_word(line, word));
    if (command->parameters.count == 0) return LIN_OK;
    return lin_fail(line->err, LIN_ERR_ARGUMENT, "'%s' belongs to 'lineal train'", word);
}

static lin_status check(const cli_command *command, lin_error *err)
{
    if (command->data) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "predict needs a model and a data file");
}

static const cli_flag flags[] = {
    {"-o", cli_parse_output}, {"--output", parse_prediction}, {"--keep", cli_parse_columns}, {0}};

const cli_subcommand cli_predict_subcommand = {
    .name = "predict",
    .flags = {flags, cli_table_flags},
    .word = add_word,
    .check = check,
    .run = run,
    .runs_on_all_ranks = true,
};
