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

static int by_falling_gain(const void *first, const void *second)
{
    const lin_feature_use *a = first, *b = second;
    if (a->total_gain != b->total_gain) return a->total_gain < b->total_gain ? 1 : -1;
    return (a->feature > b->feature) - (a->feature < b->feature);
}

static lin_status print_importance(const lin_model *model, lin_error *err)
{
    const lin_model_header *header = lin_model_describe(model);
    lin_feature_use *uses = NULL;
    size_t count = 0;
    LIN_TRY(lin_model_feature_uses(model, &uses, &count, err));
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += uses[i].total_gain;
    qsort(uses, count, sizeof *uses, by_falling_gain);
    printf("features: %d, of which %zu are used\n\n%7s %12s %12s %8s  feature\n",
           header->feature_count, count, "share", "total_gain", "total_cover", "splits");
    for (const lin_feature_use *use = uses; use < uses + count; use++) {
        printf("%6.1f%% %12.6g %12.6g %8.0f  ", total > 0 ? 100 * use->total_gain / total : 0,
               use->total_gain, use->total_cover, use->splits);
        if (header->columns && header->columns[use->feature].name)
            puts(header->columns[use->feature].name);
        else
            printf("f%d\n", use->feature);
    }
    free(uses);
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
    lin_status status = print_importance(model, err);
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
