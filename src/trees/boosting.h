/* boosting.h: one call of lin_boost, as the files behind boost.h share it. */
#ifndef LIN_TREES_BOOSTING_H
#define LIN_TREES_BOOSTING_H

#include "trees/boost.h"
#include "trees/checkpoint.h"
#include "trees/fit_note.h"
#include "trees/grower.h"

/* The training set, or a validation set. */
typedef struct lin_scored_set {
    const lin_data_set *data;
    lin_target_set targets;
    bool checked;
    lin_stored_targets stored; /* of batches */
    /* From the model that is continued, for a table or for batches. */
    float *start_margins;
    lin_strip *start_strip;

    lin_value *bins;
    lin_binned_rows rows; /* open if it has a scorer */
    lin_scorer *scorer;
} lin_scored_set;

struct lin_boosting {
    const lin_training *training;
    const lin_tree_params *params;
    lin_engine *engine;
    lin_run *run;
    lin_loss loss;
    int outputs, first_round;
    float *base_scores;
    char metrics[LIN_MOST_METRICS][LIN_METRIC_NAME_SIZE];
    int metric_count;
    bool maximise; /* the last metric */
    double *scores;
    lin_scored_set *sets; /* the training set, then the others */
    size_t set_count;

    lin_forest forest;
    lin_checkpoint checkpoint;
    double learning_rate;
    int rounds_done, best_round, resumed, rounds_at_hand; /* all count rounds */
    double best_score;
    lin_fit_curves curves;

    /* Of one attempt. */
    lin_side side;
    double share; /* of the side's budgets, to count on */
    lin_shards shards;
    lin_grower grower;
};

/* Names a validation set in the message of a failure, which it passes on. */
lin_status lin_boosting_blame(const lin_boosting *self, const lin_scored_set *set,
                              lin_status status, lin_error *err);

static inline const lin_bins *lin_bins_of(const lin_scored_set *set)
{
    return set->bins->opaque.object;
}

/* boost_request.c */
/* Checks and weighs the targets that are at hand, which those of batches are once binned. */
LIN_CHECKED lin_status lin_boosting_check(lin_boosting *self, lin_error *err);
/* Sets the base scores, and the margins that a continued model gives. */
LIN_CHECKED lin_status lin_boosting_choose_start(lin_boosting *self, lin_error *err);
LIN_CHECKED lin_status lin_boosting_bin_share(lin_boosting *self, lin_scored_set *set,
                                              const lin_binning *binning, lin_error *err);
/* Bins a set's batches, and has a continued model predict them as they go by. */
LIN_CHECKED lin_status lin_boosting_read_batches(lin_boosting *self, lin_scored_set *set,
                                                 lin_binning binning, lin_error *err);

/* boost_ranks.c: collectives, which do nothing without ranks. */
LIN_CHECKED lin_status lin_boosting_compare_requests(const lin_boosting *self, lin_error *err);
/* After an attempt that came to `status` here. Gives the status of all, and takes them back to the
 * last round that all have. */
LIN_CHECKED lin_status lin_boosting_regroup(lin_boosting *self, lin_status status, lin_error *err);

/* boost_place.c */
double lin_boosting_seconds_per_tree(const lin_boosting *self, lin_side side);
LIN_CHECKED lin_status lin_boosting_choose_side(lin_boosting *self, lin_error *err);
/* In pages that suit the side and the share. Batches are read once, and keep their first pages. */
LIN_CHECKED lin_status lin_boosting_bin(lin_boosting *self, lin_error *err);
/* Opens the shards, and on them the sets and the grower, as far as they are needed. */
LIN_CHECKED lin_status lin_boosting_open(lin_boosting *self, lin_error *err);
void lin_boosting_close(lin_boosting *self);

#endif
