/* `lineal info`. */
#include "cli/subcommand.h"
#include "cli/trees.h"
#include "trees/objective.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct info_flags {
    const cli_flag *reference; /* the flag that asks for one, or NULL */
    lin_report page;
} info_flags;

static int by_falling_gain(const void *first, const void *second, void *gains)
{
    int32_t a = *(const int32_t *)first, b = *(const int32_t *)second;
    const double *gain = gains;
    return gain[a] != gain[b] ? (gain[a] < gain[b]) - (gain[a] > gain[b]) : (a > b) - (a < b);
}

static lin_status print_importance(const lin_model *model, double *gains, int32_t *order,
                                   lin_error *err)
{
    const lin_model_header *header = lin_model_describe(model);
    double *covers = gains + header->feature_count, *splits = covers + header->feature_count,
           total = 0;
    LIN_TRY(lin_model_importance(model, LIN_IMPORTANCE_TOTAL_GAIN, gains, err));
    LIN_TRY(lin_model_importance(model, LIN_IMPORTANCE_TOTAL_COVER, covers, err));
    LIN_TRY(lin_model_importance(model, LIN_IMPORTANCE_WEIGHT, splits, err));
    size_t used = 0;
    for (int32_t j = 0; j < header->feature_count; j++) {
        total += gains[j];
        if (splits[j] > 0) order[used++] = j;
    }
    qsort_r(order, used, sizeof *order, by_falling_gain, gains);
    printf("features: %d, of which %zu are used\n\n%7s %12s %12s %8s  feature\n",
           header->feature_count, used, "share", "total_gain", "total_cover", "splits");
    for (size_t i = 0; i < used; i++) {
        int32_t j = order[i];
        printf("%6.1f%% %12.6g %12.6g %8.0f  ", total > 0 ? 100 * gains[j] / total : 0, gains[j],
               covers[j], splits[j]);
        if (header->columns && header->columns[j].name)
            puts(header->columns[j].name);
        else
            printf("f%d\n", j);
    }
    return LIN_OK;
}

static lin_status describe_model(const cli_command *command, lin_error *err)
{
    static const char *const attributes[][2] = {{CLI_CLASSES, "classes"},
                                                {LIN_MISSING_ATTRIBUTE, "missing"},
                                                {CLI_DATES, "dates"},
                                                {"best_score", "best score"}};
    lin_model *model = NULL;
    LIN_TRY(cli_load_model(command->file, &model, err));
    const lin_model_header *header = lin_model_describe(model);
    printf("objective: %s\nrounds: %d\noutputs: %d\n", lin_objective_name(header->loss.objective),
           lin_model_rounds(model), header->outputs);
    for (size_t i = 0; i < LIN_COUNT(attributes); i++) {
        const char *value = lin_model_attribute(model, attributes[i][0]);
        if (value) printf("%s: %s\n", attributes[i][1], value);
    }
    double *figures = calloc((size_t)header->feature_count + 1, 3 * sizeof *figures);
    int32_t *order = calloc((size_t)header->feature_count + 1, sizeof *order);
    lin_status status =
        figures && order ? print_importance(model, figures, order, err) : lin_fail_memory(err);
    free(figures);
    free(order);
    lin_model_free(model);
    return status;
}

static lin_status run(lin_context *context, const cli_command *command, lin_error *err)
{
    const info_flags *own = command->own;
    if (command->file) return describe_model(command, err);
    return cli_print_report(context, own->reference ? own->page : LIN_REPORT_MACHINE, err);
}

static lin_status parse_reference(cli_parser *line, const cli_flag *self)
{
    info_flags *own = line->command->own;
    own->reference = self;
    own->page = strcmp(self->name, "--builtins") == 0 ? LIN_REPORT_BUILTINS : LIN_REPORT_OPERATORS;
    return LIN_OK;
}

static lin_status check(const cli_command *command, lin_error *err)
{
    const info_flags *own = command->own;
    if (!command->file || !own->reference) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "info takes a model or %s, not both",
                    own->reference->name);
}

static const cli_flag flags[] = {
    {"--operators", parse_reference}, {"--builtins", parse_reference}, {0}};

const cli_subcommand cli_info_subcommand = {
    .name = "info",
    .flags = {flags},
    .own_bytes = sizeof(info_flags),
    .check = check,
    .run = run,
};
