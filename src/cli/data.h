/* data.h: a data file as features and targets, with its columns in the roles that flags give. */
#ifndef LIN_CLI_DATA_H
#define LIN_CLI_DATA_H

#include "cli/trees.h"
#include "io/libsvm.h"
#include "trees/boost.h"

/* The features and classes that a file must be read as: a model's, or the training file's. */
typedef struct cli_schema {
    int64_t feature_count;
    const lin_column *features; /* or NULL */
    const lin_column *classes;
    const char *unused; /* as in CLI_UNUSED, or NULL */
} cli_schema;

typedef LIN_VECTOR(int64_t) cli_indices;

typedef struct cli_data {
    lin_engine *engine;
    const cli_command *command;
    const char *path, *missing;
    const cli_schema *schema; /* NULL if the file decides */
    bool predicts;
    bool whole; /* `set` must be one table, however large, and a group's rows may lie apart */

    lin_data_set set;
    int64_t *groups;    /* with `whole`: an id for each row, or NULL */
    lin_column classes; /* of text labels */
    lin_text unused;    /* as in CLI_UNUSED */
    cli_indices chosen[CLI_ROLES];

    /* What `set` borrows, and what that is made from. */
    lin_source source;
    lin_sheet sheet; /* has no columns for libsvm */
    lin_libsvm sparse;
    double *cells;
    lin_column *features;
    double *values[CLI_DROP]; /* [row][column] for each role that is a target, or NULL */
    float *floats[CLI_DROP];
    cli_indices group_starts;
} cli_data;

/* The caller sets the first seven members, and frees the data whether or not this succeeds.
 * For predict, the only targets are the base margins, and the sheet stays open. */
LIN_CHECKED lin_status cli_read_data(cli_data *data, lin_error *err);
void cli_data_free(cli_data *data);
void cli_column_free(lin_column *column);
cli_schema cli_schema_of(const lin_model *model, const lin_column *classes);
cli_schema cli_schema_of_data(const cli_data *data);

/* Chooses an objective if none is set, and checks it against the classes. */
LIN_CHECKED lin_status cli_settle_objective(const cli_data *data, lin_tree_params *params,
                                            lin_error *err);
/* Records in the model how the data were read, and saves it to the command's output. */
LIN_CHECKED lin_status cli_save_trained(const cli_data *data, lin_model *model, lin_error *err);

/* The steps of reading. */
LIN_CHECKED lin_status cli_choose_columns(cli_data *data, lin_error *err);
bool cli_has_role(const cli_data *data, cli_role role, int64_t column);
/* The sheet's column for each feature. */
LIN_CHECKED lin_status cli_choose_features(cli_data *data, cli_indices *out, lin_error *err);
LIN_CHECKED lin_status cli_make_targets(cli_data *data, lin_error *err);

#endif
