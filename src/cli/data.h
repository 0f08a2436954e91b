/* data.h: a data file as features and targets, with its columns in the roles that flags give. */
#ifndef LIN_CLI_DATA_H
#define LIN_CLI_DATA_H

#include "cli/column_names.h"
#include "cli/store.h"
#include "cli/trees.h"
#include "cli/vocabulary.h"
#include "io/libsvm.h"
#include "io/paths.h"

/* The features and classes that a file must be read as: a model's, or the training file's. */
typedef struct cli_schema {
    int64_t feature_count;
    const lin_column *features; /* or NULL */
    const lin_column *classes;
    const char *unused;  /* as in CLI_UNUSED, or NULL */
    const char *dates;   /* as in CLI_DATES, or NULL */
    const char *missing; /* as in LIN_MISSING_ATTRIBUTE, or NULL */
} cli_schema;

typedef LIN_VECTOR(int64_t) cli_indices;

/* The groups that have been seen. */
typedef struct cli_group_set {
    int64_t *slots; /* open addressing; 0 is free */
    size_t count, slot_count;
    int64_t latest;
    bool scattered; /* one of them has come again */
} cli_group_set;

/* What one pass over the file gathers, beside the rows. */
typedef struct cli_pass {
    int64_t windows, rows_before, window_rows;
    int64_t sparse_cols;
    lin_answer has_queries;
    bool warned_of_empty_row;
    bool has_other_labels; /* than 0 and 1 */
    bool vocabulary_full;  /* so predict has stopped adding to it */
    cli_group_set groups;
    lin_error fault; /* the first in a target; it may yet turn out to have another cause */
} cli_pass;

typedef struct cli_data {
    lin_engine *engine;
    const cli_command *command;
    const char *path, *missing;
    const cli_schema *schema; /* NULL if the file decides */
    bool predicts;
    bool whole; /* `set` is as cli_store_serve_table gives it, and a group's rows may lie apart */

    lin_ranks *ranks; /* among which the rows are divided, or NULL */

    int64_t first_row, others_rows; /* of this rank's share as it was read, and beside it */
    lin_data_set set;               /* table.rows is set with batches too */
    const int64_t *groups;          /* without batches: an id for each row, or NULL */
    lin_column classes;             /* of text labels */
    lin_text unused;                /* as in CLI_UNUSED */
    lin_text dates;                 /* as in CLI_DATES */
    cli_indices chosen[CLI_ROLES];
    cli_indices roles; /* all those, as column * CLI_ROLES + role, in order */
    lin_column *features;
    cli_store store;
    cli_pass pass;
    bool rounding_checked;

    lin_feed feed;
    double
        *values[CLI_DROP]; /* the window's [row][column] for each role that is a target, or NULL */
    lin_sheet sheet;       /* has no columns for libsvm */
    cli_name_index names;
    cli_indices feature_columns;
    lin_sheet_column *plan;       /* for each of the sheet's columns */
    cli_vocabulary *vocabularies; /* likewise */
    lin_column group_names;       /* in the window */
} cli_data;

/* Reads a file to train on or to score. The caller sets the first eight members, and frees the data
 * whether or not this succeeds. The data must not move. */
LIN_CHECKED lin_status cli_read_data(cli_data *data, lin_error *err);

/* Or the caller opens it, and takes the windows. Each adds its rows to the store. For predict, the
 * only targets are the base margins, and the categories are the window's own. */
LIN_CHECKED lin_status cli_open_data(cli_data *data, lin_error *err);
LIN_CHECKED lin_status cli_read_window(cli_data *data, lin_error *err);
/* After the window that the feed calls the last. */
LIN_CHECKED lin_status cli_end_data(cli_data *data, lin_error *err);

/* For reports: work on a file began then, and ends now. */
void cli_record_stage(const cli_data *data, const char *name, double started);

static inline int64_t cli_total_rows(const cli_data *data)
{
    return data->set.table.rows + data->others_rows;
}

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

LIN_CHECKED lin_status cli_open_sheet(cli_data *data, lin_error *err);
LIN_CHECKED lin_status cli_read_sheet(cli_data *data, lin_error *err);
/* Whether a column has proved to be text after some of it was read as numbers. If so, it prepares
 * the columns for another pass. */
LIN_CHECKED lin_status cli_find_late_text(cli_data *data, bool *found, lin_error *err);
void cli_close_sheet(cli_data *data);
/* Adds the window's categories to the vocabularies, and gives the cells provisional codes. */
LIN_CHECKED lin_status cli_gather_categories(cli_data *data, lin_error *err);
LIN_CHECKED lin_status cli_settle_categories(cli_data *data, lin_error *err);
/* Says that a feature is categorical, and warns of what is doubtful about it. */
LIN_CHECKED lin_status cli_announce_categories(const cli_data *data, size_t feature,
                                               lin_error *err);

/* data_dates.c. The first gives the plan the schema's dates; the second records a training file's.
 */
LIN_CHECKED lin_status cli_plan_dates(cli_data *data, lin_error *err);
LIN_CHECKED lin_status cli_record_dates(cli_data *data, lin_error *err);

/* data_ranks.c: collectives, which follow the last window. */
LIN_CHECKED lin_status cli_pool_types(cli_data *data, lin_error *err);
LIN_CHECKED lin_status cli_pool_rows(cli_data *data, lin_error *err);
LIN_CHECKED lin_status cli_pool_vocabulary(lin_ranks *ranks, cli_vocabulary *vocabulary,
                                           lin_error *err);
/* Moves the rows of a group that two shares divide to the rank on which it begins. */
LIN_CHECKED lin_status cli_keep_groups_whole(cli_data *data, lin_error *err);

LIN_CHECKED lin_status cli_open_libsvm(cli_data *data, lin_error *err);
LIN_CHECKED lin_status cli_read_libsvm(cli_data *data, lin_error *err);
LIN_CHECKED lin_status cli_end_libsvm(cli_data *data, lin_error *err);

/* Checks the window's `values`, and stores them. */
LIN_CHECKED lin_status cli_store_targets(cli_data *data, lin_error *err);
/* A libsvm line without a weight has 1, if any line has one. */
LIN_CHECKED lin_status cli_pad_weights(cli_data *data, int64_t rows, lin_error *err);
/* What is wrong with a target, or NULL. */
const char *cli_target_fault(cli_role role, float value);
/* Where a data file's weights or groups would be. */
LIN_CHECKED lin_status cli_find_side_file(const char *data, cli_role role, lin_path *out,
                                          lin_error *err);
LIN_CHECKED lin_status cli_read_side_files(cli_data *data, lin_error *err);

/* What the files parse to, before side files, is kept in the cache folder under this key. False if
 * they cannot be read twice, or at all. */
bool cli_data_key(const cli_data *data, lin_key *out);
/* A miss leaves the data as the caller set them. */
bool cli_load_parsed(cli_data *data, lin_key key);
/* The same, of an entry that the folder gave. One that is not a sound table is a miss. */
bool cli_take_parsed(cli_data *data, const lin_value *entry);
void cli_save_parsed(const cli_data *data, lin_key key);

/* Looks at a training sheet's rows in the heap, the first time that it is called. */
void cli_warn_of_rounding(cli_data *data);

/* The number that stands for a missing value, or NaN. */
float cli_missing_number(const cli_data *data);
/* The sizes that suit the memory budget. */
lin_feed_options cli_feed_options(const cli_data *data);
/* Spools the store if it has outgrown its share of the heap. */
LIN_CHECKED lin_status cli_relieve_heap(cli_data *data, lin_error *err);

#endif
