/* model_importance.c: what each feature does in a model's splits. */
#include "trees/model_state.h"
#include "trees/used_features.h"

#include <stdlib.h>

static void add_splits(const lin_model_tree *tree, const lin_used_features *used,
                       lin_feature_use *uses)
{
    for (const lin_model_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        if (node->left < 0) continue;
        lin_feature_use *use = &uses[lin_used_feature_place(used, node->feature)];
        use->feature = node->feature;
        use->splits++;
        use->total_gain += node->gain;
        use->total_cover += node->cover;
    }
}

static lin_status find_uses(const lin_model *model, lin_used_features *used, lin_feature_use **out,
                            lin_error *err)
{
    LIN_TRY(lin_used_features_new(model->header.feature_count, used, err));
    for (size_t t = 0; t < model->trees.count; t++) {
        const lin_model_tree *tree = &model->trees.items[t];
        for (size_t i = 0; i < tree->node_count; i++)
            if (tree->nodes[i].left >= 0) lin_mark_feature(used, tree->nodes[i].feature);
    }
    LIN_TRY(lin_used_features_list(used, err));
    *out = calloc(used->ascending.count + 1, sizeof **out);
    if (!*out) return lin_fail_memory(err);
    for (size_t t = 0; t < model->trees.count; t++)
        add_splits(&model->trees.items[t], used, *out);
    return LIN_OK;
}

lin_status lin_model_feature_uses(const lin_model *model, lin_feature_use **out, size_t *count,
                                  lin_error *err)
{
    *out = NULL;
    lin_used_features used;
    lin_status status = find_uses(model, &used, out, err);
    *count = status == LIN_OK ? used.ascending.count : 0;
    lin_used_features_free(&used);
    return status;
}

static double importance_of(const lin_feature_use *use, lin_importance kind)
{
    switch (kind) {
    case LIN_IMPORTANCE_GAIN: return use->total_gain / use->splits;
    case LIN_IMPORTANCE_TOTAL_GAIN: return use->total_gain;
    case LIN_IMPORTANCE_COVER: return use->total_cover / use->splits;
    case LIN_IMPORTANCE_TOTAL_COVER: return use->total_cover;
    default: return use->splits;
    }
}

lin_status lin_model_importance(const lin_model *model, lin_importance kind, double *out,
                                lin_error *err)
{
    lin_feature_use *uses = NULL;
    size_t count = 0;
    LIN_TRY(lin_model_feature_uses(model, &uses, &count, err));
    memset(out, 0, (size_t)model->header.feature_count * sizeof *out);
    for (size_t i = 0; i < count; i++)
        out[uses[i].feature] = importance_of(&uses[i], kind);
    free(uses);
    return LIN_OK;
}
