/* boost_ranks.c: keeps the ranks of one training in step. */
#include "trees/boosting.h"

#include "base/consensus.h"

lin_status lin_boosting_compare_requests(const lin_boosting *self, lin_error *err)
{
    static const char *const nouns[] = {
        "parameters",           "numbers of rounds", "early stopping", "numbers of validation sets",
        "models to go on from", "objectives",        "checkpoints",    "metrics"};
    const lin_training *training = self->training;
    const lin_tree_params *params = self->params;
    if (!training->ranks) return LIN_OK;
    lin_key metrics = {0};
    for (int i = 0; i < params->metric_count; i++)
        metrics = lin_hash_after(metrics, params->metrics[i], strlen(params->metrics[i]));
    int64_t facts[] = {(int64_t)lin_tree_params_key(params).low,
                       params->rounds,
                       params->early_stopping_rounds,
                       (int64_t)training->valid_count,
                       training->start ? lin_model_rounds(training->start) : -1,
                       training->objective != NULL,
                       training->checkpoint != NULL,
                       (int64_t)metrics.low};
    size_t disputed = 0;
    LIN_TRY(lin_ranks_compare(training->ranks, true, facts, LIN_COUNT(facts), &disputed, err));
    if (disputed == LIN_COUNT(facts)) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "the ranks were given different %s", nouns[disputed]);
}

lin_status lin_boosting_regroup(lin_boosting *self, lin_status status, lin_error *err)
{
    lin_ranks *ranks = self->training->ranks;
    if (!ranks) return status;
    bool may_recover = status == LIN_ERR_MEMORY && self->side == LIN_DEVICE;
    status = (may_recover ? lin_ranks_regroup : lin_ranks_settle)(ranks, status, err);
    if (status != LIN_ERR_MEMORY) return status;

    int64_t least[] = {(int64_t)self->forest.trees.count, self->rounds_done};
    LIN_TRY(lin_ranks_reduce(ranks, LIN_COMBINE_MIN, least, LIN_COUNT(least), err));
    lin_forest_truncate(&self->forest, (size_t)least[0]);
    self->rounds_done = (int)least[1];
    return status;
}
