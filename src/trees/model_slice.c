/* model_slice.c: copies of a model, with all its rounds or some. */
#include "trees/model_state.h"

#include <stdlib.h>

static lin_status copy_round(const lin_model *from, int round, lin_model *to, lin_error *err)
{
    for (size_t i = lin_model_trees_before(from, round); i < from->round_ends.items[round]; i++) {
        LIN_TRY(lin_model_append(to, &from->trees.items[i], err));
        to->xgboost_trees += i < from->xgboost_trees;
    }
    return lin_model_end_round(to, err);
}

static lin_status fill(const lin_model *from, lin_rounds rounds, lin_model *to, lin_error *err)
{
    to->maker = from->maker;
    to->link = from->link;
    to->link_scale = from->link_scale;
    to->averaged = from->averaged;
    to->peer_objective = from->peer_objective ? strdup(from->peer_objective) : NULL;
    if (from->peer_objective && !to->peer_objective) return lin_fail_memory(err);
    for (int64_t round = rounds.first; round < rounds.end; round += rounds.step)
        LIN_TRY(copy_round(from, (int)round, to, err));
    for (size_t i = 0; i < from->attributes.count; i++)
        LIN_TRY(lin_model_set_attribute(to, from->attributes.items[i].name,
                                        from->attributes.items[i].value, err));
    if (lin_model_rounds(to) < lin_model_rounds(from)) lin_model_forget_best_round(to);
    return LIN_OK;
}

lin_status lin_model_slice(const lin_model *model, lin_rounds rounds, lin_model **out,
                           lin_error *err)
{
    LIN_TRY(lin_model_new(&model->header, out, err));
    lin_status status = fill(model, rounds, *out, err);
    if (status != LIN_OK) {
        lin_model_free(*out);
        *out = NULL;
    }
    return status;
}
