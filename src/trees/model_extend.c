/* model_extend.c: one model's trees after another's. */
#include "trees/model_state.h"

#include <stdlib.h>

/* What the features and category codes of the later model are in the joint one. */
typedef struct translation {
    int32_t *features;
    int32_t **codes; /* for each feature; NULL where they stay */
} translation;

/* Categories that `joint` lacks go after its own. */
static lin_status merge_names(lin_column *joint, const lin_column *later, int32_t *codes,
                              lin_error *err)
{
    lin_name_index index;
    LIN_TRY(lin_name_index_new(joint->categories, joint->category_count, &index, err));
    size_t capacity = joint->category_count;
    lin_status status = LIN_OK;
    for (size_t i = 0; i < later->category_count && status == LIN_OK; i++) {
        const char *name = later->categories[i];
        codes[i] = (int32_t)lin_category_find(&index, name);
        if (codes[i] >= 0) continue;
        codes[i] = (int32_t)joint->category_count;
        status = lin_model_add_category(joint, &capacity, name, strlen(name), err);
    }
    lin_name_index_free(&index);
    return status;
}

static lin_status names_as_codes(const lin_column *later, int32_t feature, int32_t *codes,
                                 lin_error *err)
{
    for (size_t i = 0; i < later->category_count; i++) {
        double code;
        if (!lin_name_as_number(later->categories[i], &code) || code != floor(code) || code < 0 ||
            code >= LIN_CATEGORY_CODES)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "feature %d has the category '%s', but the model to continue has codes",
                            feature, later->categories[i]);
        codes[i] = (int32_t)code;
    }
    return LIN_OK;
}

static lin_status translate_columns(lin_model *joint, const lin_model *more, translation *words,
                                    lin_error *err)
{
    int32_t count = more->header.feature_count;
    for (int32_t i = 0; i < count; i++)
        words->features[i] = i;
    if (lin_columns_named(joint->columns, count) && lin_columns_named(more->columns, count)) {
        int32_t *places = malloc((size_t)count * sizeof *places);
        if (!places) return lin_fail_memory(err);
        lin_status status = lin_model_match_names(joint, more->columns, count, places, err);
        for (int32_t i = 0; i < count && status == LIN_OK; i++)
            words->features[places[i]] = i;
        free(places);
        LIN_TRY(status);
    }
    for (int32_t i = 0; i < count; i++) {
        const lin_column *later = more->columns ? &more->columns[i] : NULL;
        bool categorical = later && later->categorical;
        if (categorical) LIN_TRY(lin_model_need_columns(joint, err));
        lin_column *column = joint->columns ? &joint->columns[words->features[i]] : NULL;
        if (!column) continue;
        if (column->categories && !(categorical && later->categories))
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "feature %d has named categories in the model to continue, but not in "
                            "the data",
                            words->features[i]);
        column->categorical |= categorical;
        if (!categorical || !later->categories) continue;
        words->codes[i] = malloc(later->category_count * sizeof(int32_t));
        if (!words->codes[i]) return lin_fail_memory(err);
        LIN_TRY(column->categories ? merge_names(column, later, words->codes[i], err)
                                   : names_as_codes(later, i, words->codes[i], err));
    }
    return LIN_OK;
}

static int compare_codes(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* Rewrites the set in place. */
static void translate_set(int32_t *set, uint32_t *count, const int32_t *codes, size_t known)
{
    uint32_t kept = 0, distinct = 0;
    for (uint32_t i = 0; i < *count; i++)
        if ((size_t)set[i] < known) set[kept++] = codes[set[i]];
    qsort(set, kept, sizeof *set, compare_codes);
    for (uint32_t i = 0; i < kept; i++)
        if (i == 0 || set[i] != set[i - 1]) set[distinct++] = set[i];
    *count = distinct;
}

static lin_status append_translated(lin_model *joint, const lin_model *more,
                                    const lin_model_tree *from, const translation *words,
                                    lin_error *err)
{
    lin_model_tree tree = *from;
    tree.nodes = malloc(tree.node_count * sizeof *tree.nodes);
    tree.categories = malloc((tree.category_count + 1) * sizeof *tree.categories);
    lin_status status = tree.nodes && tree.categories ? LIN_OK : lin_fail_memory(err);
    for (size_t i = 0; i < tree.category_count && status == LIN_OK; i++)
        tree.categories[i] = from->categories[i];
    for (size_t i = 0; i < tree.node_count && status == LIN_OK; i++) {
        lin_model_node *node = &tree.nodes[i];
        *node = from->nodes[i];
        if (node->left < 0) continue;
        if (node->categorical && words->codes[node->feature])
            translate_set(tree.categories + node->set_start, &node->set_count,
                          words->codes[node->feature], more->columns[node->feature].category_count);
        if (joint->maker == LIN_BY_LIGHTGBM && more->maker != LIN_BY_LIGHTGBM)
            node->threshold = lin_double_threshold((float)node->threshold);
        node->feature = words->features[node->feature];
    }
    if (status == LIN_OK) status = lin_model_append(joint, &tree, err);
    lin_model_tree_free(&tree);
    return status;
}

static lin_status append_model(lin_model *joint, const lin_model *more, translation *words,
                               lin_error *err)
{
    LIN_TRY(translate_columns(joint, more, words, err));
    size_t before = joint->trees.count;
    for (size_t i = 0; i < more->trees.count; i++)
        LIN_TRY(append_translated(joint, more, &more->trees.items[i], words, err));
    for (size_t i = 0; i < more->round_ends.count; i++)
        LIN_TRY(LIN_PUSH(&joint->round_ends, before + more->round_ends.items[i], err));
    for (size_t i = 0; i < more->attributes.count; i++)
        LIN_TRY(lin_model_set_attribute(joint, more->attributes.items[i].name,
                                        more->attributes.items[i].value, err));
    if (joint->header.loss.objective == more->header.loss.objective)
        joint->header.loss = more->header.loss;
    if (joint->xgboost_trees == before) joint->xgboost_trees += more->xgboost_trees;
    if (joint->maker == LIN_BY_XGBOOST && more->maker == LIN_BY_LINEAL) {
        joint->maker = LIN_BY_LINEAL;
        if (!joint->peer_objective) joint->link = lin_link_of(&joint->header.loss);
    }
    return LIN_OK;
}

lin_status lin_model_check_trainable(const lin_model *model, lin_error *err)
{
    const char *name = model->peer_objective;
    if (!name) return LIN_OK;
    bool censored = strncmp(name, "survival:", strlen("survival:")) == 0;
    if (!censored && model->link == lin_link_of(&model->header.loss) && model->link_scale == 1)
        return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED,
                    "Lineal predicts with the objective '%s' but does not train it, so the model "
                    "cannot be continued",
                    name);
}

lin_status lin_model_extend(const lin_model *start, const lin_model *more, lin_model **out,
                            lin_error *err)
{
    *out = NULL;
    int32_t count = more->header.feature_count;
    if (start->header.outputs != more->header.outputs || start->header.feature_count != count)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the model to continue has %d features and %d outputs, not %d and %d",
                        start->header.feature_count, start->header.outputs, count,
                        more->header.outputs);
    if (start->averaged)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "a LightGBM random forest averages its trees, so it cannot be continued");
    translation words = {calloc((size_t)count + 1, sizeof(int32_t)),
                         calloc((size_t)count + 1, sizeof(int32_t *))};
    lin_model *joint = NULL;
    lin_rounds all = {0, lin_model_rounds(start), 1};
    lin_status status = words.features && words.codes ? lin_model_slice(start, all, &joint, err)
                                                      : lin_fail_memory(err);
    if (status == LIN_OK) lin_model_forget_best_round(joint);
    if (status == LIN_OK) status = append_model(joint, more, &words, err);
    for (int32_t i = 0; words.codes && i < count; i++)
        free(words.codes[i]);
    free(words.codes);
    free(words.features);
    if (status == LIN_OK)
        *out = joint;
    else
        lin_model_free(joint);
    return status;
}
