/* boost.h: training, from a table to a model. */
#ifndef LIN_TREES_BOOST_H
#define LIN_TREES_BOOST_H

#include "data/batches.h"
#include "trees/model.h"

typedef struct lin_data_set {
    lin_table table;
    lin_targets targets;
    /* Or NULL. With batches, `targets` is unused, and `table` gives only `cols`, `columns` and, as
     * `rows`, a guess or 0. */
    const lin_batches *batches;
} lin_data_set;

/* A training in progress. */
typedef struct lin_boosting lin_boosting;

typedef struct lin_round_report {
    int round, rounds; /* `round` counts from 1 */
    int resumed;       /* the rounds that the checkpoint had */
    int outputs;
    /* The metrics of each validation set, [set][metric], or of the training set if there is none.
     * `scores` is NULL in a round for which none were wanted. */
    const char (*metrics)[LIN_METRIC_NAME_SIZE];
    int metric_count;
    const double *scores;
    lin_boosting *boosting;
} lin_round_report;

typedef struct lin_training {
    const lin_tree_params *params;
    const lin_data_set *train;
    const lin_data_set *valid; /* with the same columns; early stopping watches the last */
    size_t valid_count;
    const lin_model *start; /* to continue from, or NULL */
    /* A file, or NULL, that is saved atomically as rounds finish. If it holds rounds of this very
     * training, they are not grown again. */
    const char *checkpoint;
    /* Or NULL. Each then gives its own run of every set's rows, in their order, and all get the
     * model of all rows. A group is on one rank. Rank 0 alone reads and writes the checkpoint. If
     * `wants_scores` says yes, or `report` no, on any rank, that holds for all. */
    lin_ranks *ranks;
    bool uncached; /* its trees are neither taken from the cache nor given to it */
    bool is_fold;  /* of a search, so a report shows its time but not its curves */

    /* A custom objective, or NULL. All three arrays are [row][output] on the host; weights are
     * applied afterwards. It returns false to fail the training. */
    bool (*objective)(void *user, const float *margins, float *gradients, float *hessians);
    /* Asked before each round's report, unless early stopping needs the scores anyway. It may be
     * asked some rounds early, and a no then stands. NULL means always if there are validation
     * sets and a `report`, and else never. */
    bool (*wants_scores)(void *user, int round);
    /* After each round, or NULL. It returns false to stop with the trees so far. */
    bool (*report)(void *user, const lin_round_report *report);
    void *user;
} lin_training;

/* After early stopping the model ends at the best round, and has the attributes best_iteration
 * and best_score. */
LIN_CHECKED lin_status lin_boost(lin_engine *engine, const lin_training *training, lin_model **out,
                                 lin_error *err);

/* Any one thread may call these while `report` runs. */

/* Of all the rounds so far, after those of `start`. */
LIN_CHECKED lin_status lin_boosting_model(lin_boosting *self, lin_model **out, lin_error *err);
/* Of the validation set with that index: [row][output], on the host. */
LIN_CHECKED lin_status lin_boosting_margins(lin_boosting *self, size_t valid, float *out,
                                            lin_error *err);
/* For the rounds to come, in a training that is `uncached`. */
LIN_CHECKED lin_status lin_boosting_set_learning_rate(lin_boosting *self, double rate,
                                                      lin_error *err);

#endif
