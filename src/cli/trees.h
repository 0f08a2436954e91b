/* trees.h: what the commands for boosted trees share. */
#ifndef LIN_CLI_TREES_H
#define LIN_CLI_TREES_H

#include "cli/command.h"
#include "trees/model.h"

/* Attributes of a model that say how its training file was read. */
#define CLI_CLASSES "lineal_classes"       /* the text of each class, as a JSON array */
#define CLI_UNUSED "lineal_unused_columns" /* of a file without a header, unless that is just 0 */
#define CLI_DATES "lineal_dates"           /* features with their origins: 0=2024-01-31,3=... */

LIN_CHECKED lin_status cli_load_model(const char *path, lin_model **out, lin_error *err);
/* To the command's output, in the format that it and --to ask for. */
LIN_CHECKED lin_status cli_save_model(lin_engine *engine, const cli_command *command,
                                      const lin_model *model, lin_error *err);
/* Refuses a checkpoint that is one of the command's other files, or cannot be written. */
LIN_CHECKED lin_status cli_check_checkpoint(const cli_command *command, const char *path,
                                            lin_error *err);
/* Refuses an output beside -o that is another of the command's files, or cannot be written. */
LIN_CHECKED lin_status cli_check_extra_output(const cli_command *command, const char *path,
                                              lin_error *err);
/* Refuses a report's path if a file of another kind is there. A script's files are not on the
 * command line, so only their content protects them. */
LIN_CHECKED lin_status cli_spare_all_but_reports(const cli_command *command, const char *path,
                                                 lin_error *err);
/* Both of those, for each report. */
LIN_CHECKED lin_status cli_check_reports(const cli_command *command, lin_error *err);
/* Refuses an output that is `model` or one of the command's data files. */
LIN_CHECKED lin_status cli_spare_inputs(const cli_command *command, const char *model,
                                        lin_error *err);
/* The same, and one that cannot be written. */
LIN_CHECKED lin_status cli_check_output(const cli_command *command, const char *model,
                                        lin_error *err);

/* A model's classes are the categories of its label. Without text labels there are none. */
LIN_CHECKED lin_status cli_get_classes(const lin_model *model, lin_column *out, lin_error *err);
LIN_CHECKED lin_status cli_set_classes(lin_model *model, const lin_column *classes, lin_error *err);

static inline bool cli_is_multiclass(lin_objective objective)
{
    return objective == LIN_OBJECTIVE_SOFTPROB || objective == LIN_OBJECTIVE_SOFTMAX;
}

static inline bool cli_is_binary(lin_objective objective)
{
    return objective == LIN_OBJECTIVE_BINARY || objective == LIN_OBJECTIVE_LOGISTIC ||
           objective == LIN_OBJECTIVE_LOGIT_RAW;
}

/* With as few digits as read back the same. */
void cli_add_float(lin_text *text, float value);
/* What wipes a progress bar off standard error; empty unless that is a terminal. */
const char *cli_clear_line(void);

#endif
