/* `lineal predict`. */
#include "api/context.h"
#include "cli/data.h"
#include "cli/subcommand.h"
#include "io/output.h"
#include "trees/objective.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { NUMBERS_PER_TASK = 1 << 14, TASKS_PER_WRITE = 64 };

typedef struct job {
    lin_model *model;
    lin_column classes;
    cli_data data;
    bool as_class;
    size_t width;   /* numbers for each row */
    float *numbers; /* [row][width] */
    lin_span *kept; /* [column][row] */
    lin_output output;

    /* Of one write. */
    size_t first_row, task_rows;
    lin_text texts[TASKS_PER_WRITE];
} job;

/* With as few digits as read back the same. */
static void add_float(lin_text *text, float value)
{
    char digits[32];
    for (int count = FLT_DIG + 1; count <= FLT_DECIMAL_DIG; count++) {
        (void)snprintf(digits, sizeof digits, "%.*g", count, (double)value);
        if (strtof(digits, NULL) == value) break;
    }
    lin_text_add(text, digits);
}

static void add_field(lin_text *text, const char *field)
{
    bool quoted = strpbrk(field, ",\"\r\n") != NULL;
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
    for (size_t k = 0; k < self->data.chosen[CLI_KEEP].count; k++) {
        char *field = lin_copy_field(self->kept[k * (size_t)self->data.set.table.rows + row]);
        text->failed |= !field;
        add_field(text, field ? field : "");
        lin_text_add(text, ",");
        free(field);
    }
    const float *numbers = self->numbers + row * self->width;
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
                add_float(text, numbers[k]);
        }
    }
    lin_text_add(text, "\n");
}

static void word_rows(void *user, size_t task, int worker)
{
    (void)worker;
    job *self = user;
    lin_text text = self->texts[task];
    size_t first = self->first_row + task * self->task_rows;
    text.length = 0;
    for (size_t row = first;
         row < LIN_MIN(first + self->task_rows, (size_t)self->data.set.table.rows); row++)
        add_row(self, &text, row);
    self->texts[task] = text;
}

static lin_status write_rows(job *self, const char *path, lin_error *err)
{
    LIN_TRY(lin_output_open(path, LIN_REPLACE_FILE, &self->output, err));
    self->task_rows = NUMBERS_PER_TASK / self->width + 1;
    for (; self->first_row < (size_t)self->data.set.table.rows;
         self->first_row += self->task_rows * TASKS_PER_WRITE) {
        LIN_TRY(cli_check_interrupt(err));
        lin_parallel_for(lin_engine_threads(self->data.engine), TASKS_PER_WRITE, word_rows, self);
        for (const lin_text *text = self->texts; text < self->texts + TASKS_PER_WRITE; text++) {
            LIN_TRY(lin_text_status(text, err));
            LIN_TRY(lin_output_write(&self->output, lin_text_string(text), text->length, err));
        }
    }
    LIN_TRY(lin_output_finish(&self->output, err));
    return lin_output_commit(&self->output, err);
}

static lin_status compute(job *self, const char *kind, lin_error *err)
{
    const lin_model_header *header = lin_model_describe(self->model);
    const lin_data_set *set = &self->data.set;
    if (set->targets.base_margins && set->targets.margin_columns != header->outputs)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "--base-margin names %d columns, but the model has %d outputs",
                        set->targets.margin_columns, header->outputs);
    lin_predicting request = {.table = &set->table,
                              .base_margins = set->targets.base_margins,
                              .kind = strcmp(kind, "shap") == 0    ? LIN_PREDICT_SHAP
                                      : strcmp(kind, "value") == 0 ? LIN_PREDICT_VALUE
                                                                   : LIN_PREDICT_MARGIN};
    self->width = (size_t)header->outputs *
                  (request.kind == LIN_PREDICT_SHAP ? (size_t)header->feature_count + 1 : 1);
    request.out = self->numbers = calloc((size_t)set->table.rows + 1, self->width * sizeof(float));
    if (!request.out) return lin_fail_memory(err);
    return set->table.rows > 0 ? lin_model_predict(self->data.engine, self->model, &request, err)
                               : LIN_OK;
}

static lin_status read_kept(job *self, lin_error *err)
{
    const cli_data *data = &self->data;
    size_t rows = (size_t)data->set.table.rows, count = data->chosen[CLI_KEEP].count;
    self->kept = calloc(rows * count + 1, sizeof *self->kept);
    if (!self->kept) return lin_fail_memory(err);
    for (size_t k = 0; k < count; k++)
        LIN_TRY(lin_sheet_read_text(lin_engine_threads(data->engine), &data->sheet,
                                    data->chosen[CLI_KEEP].items[k], self->kept + k * rows, err));
    return LIN_OK;
}

static lin_status predict(job *self, const cli_command *command, cli_schema *schema, lin_error *err)
{
    LIN_TRY(cli_load_model(command->file, &self->model, err));
    LIN_TRY(cli_get_classes(self->model, &self->classes, err));
    lin_objective objective = lin_model_describe(self->model)->loss.objective;
    const char *kind = command->format                      ? command->format
                       : objective == LIN_OBJECTIVE_SOFTMAX ? "class"
                                                            : "value";
    self->as_class = strcmp(kind, "class") == 0;
    if (self->as_class && !cli_is_binary(objective) && !cli_is_multiclass(objective))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "--output class needs a classifier, but %s is for %s", command->file,
                        lin_objective_name(objective));
    LIN_TRY(cli_check_output(command, command->file, err));

    *schema = cli_schema_of(self->model, &self->classes);
    self->data.missing = command->missing ? command->missing
                                          : lin_model_attribute(self->model, LIN_MISSING_ATTRIBUTE);
    LIN_TRY(cli_read_data(&self->data, err));
    LIN_TRY(read_kept(self, err));
    LIN_TRY(compute(self, kind, err));
    return write_rows(self, command->output ? command->output : "/dev/fd/1", err);
}

static lin_status run(lin_context *context, const cli_command *command, lin_error *err)
{
    cli_schema schema = {0};
    job self = {.data = {.engine = context->engine,
                         .command = command,
                         .path = command->data,
                         .schema = &schema,
                         .predicts = true},
                .output = LIN_OUTPUT_CLOSED};
    lin_status status = predict(&self, command, &schema, err);
    lin_output_close(&self.output);
    for (size_t i = 0; i < TASKS_PER_WRITE; i++)
        lin_text_free(&self.texts[i]);
    free(self.kept);
    free(self.numbers);
    cli_data_free(&self.data);
    cli_column_free(&self.classes);
    lin_model_free(self.model);
    return status;
}

static lin_status parse_prediction(cli_parser *line, const cli_flag *self)
{
    return cli_take_choice(line, self, "value|class|margin|shap", &line->command->format);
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
    .usage = "  lineal predict MODEL DATA [-o FILE] [--output class|margin|shap] [--keep COLUMN]\n",
    .flags = {flags, cli_table_flags},
    .word = add_word,
    .check = check,
    .run = run,
};
