/* lightgbm_write.c: a model as LightGBM's text. */
#include "base/number.h"
#include "trees/lightgbm.h"
#include "trees/model_document.h"
#include "trees/model_state.h"

#include <stdlib.h>

/* The text spells out what XGBoost's formats leave implicit: a name for each feature, and a bit for
 * each code up to a set's greatest. These keep a small model from becoming gigabytes. */
enum { MOST_MADE_UP_NAMES = 1 << 22, SPARE_WORDS = 1 << 24, WORDS_FOR_EACH_MEMBER = 1 << 10 };

typedef enum field {
    FEATURE,
    GAIN,
    THRESHOLD,
    DECISION,
    LEFT,
    RIGHT,
    LEAF_VALUE,
    LEAF_WEIGHT,
    LEAF_COUNT,
    INNER_VALUE,
    INNER_WEIGHT,
    INNER_COUNT,
    BOUNDARIES,
    WORDS,
    FIELDS
} field;

static const char *const keys[FIELDS] = {
    "split_feature",   "split_gain",     "threshold",      "decision_type", "left_child",
    "right_child",     "leaf_value",     "leaf_weight",    "leaf_count",    "internal_value",
    "internal_weight", "internal_count", "cat_boundaries", "cat_threshold"};

typedef struct tree_writer {
    const lin_model *model;
    size_t id;
    const lin_model_tree *tree;
    double start, count_scale;
    bool zero_missing;
    int32_t *numbers; /* LightGBM's for each node: from 0 for splits, and from -1 down for leaves */
    lin_text lines[FIELDS];
    int64_t sets, words;
} tree_writer;

/* A model trained with missing=0, which is LightGBM's zero_as_missing. */
static bool reads_zero_as_missing(const lin_model *model)
{
    const char *text = lin_model_attribute(model, LIN_MISSING_ATTRIBUTE);
    double missing = 0;
    return text && lin_parse_double(text, text + strlen(text), &missing) && missing == 0;
}

static void add_word(lin_text *line, const char *word)
{
    if (line->length > 0) lin_text_add(line, " ");
    lin_text_add(line, word);
}

static void add_real(lin_text *line, double value)
{
    char text[LIN_NUMBER_TEXT_SIZE];
    lin_number_as_name(value, text);
    add_word(line, isinf(value) ? (value < 0 ? "-inf" : "inf") : text);
}

static void add_children(tree_writer *w, const lin_model_node *node, bool swapped)
{
    add_real(&w->lines[swapped ? RIGHT : LEFT], w->numbers[node->left]);
    add_real(&w->lines[swapped ? LEFT : RIGHT], w->numbers[node->right]);
}

static void add_threshold(tree_writer *w, const lin_model_node *node)
{
    double least_right = w->model->maker == LIN_BY_LIGHTGBM
                             ? node->threshold
                             : lin_double_threshold((float)node->threshold);
    bool all_right = least_right == -INFINITY;
    add_real(&w->lines[THRESHOLD], all_right ? INFINITY : nextafter(least_right, -INFINITY));
    add_real(&w->lines[DECISION],
             (node->zero_missing || w->zero_missing ? LIN_LIGHTGBM_ZERO_MISSING
                                                    : LIN_LIGHTGBM_NAN_MISSING) |
                 (node->missing_left != all_right ? LIN_LIGHTGBM_DEFAULT_LEFT : 0));
    add_children(w, node, all_right);
}

/* LightGBM sends the set left and missing values right, so it gets the side that they avoid. This
 * is above its codes, or 0 if they are not known. */
static int64_t set_limit(const lin_model *model, const lin_model_tree *tree,
                         const lin_model_node *node)
{
    if (node->missing_left) return tree->categories[node->set_start + node->set_count - 1] + 1;
    return model->columns ? (int64_t)model->columns[node->feature].category_count : 0;
}

static lin_status add_set(tree_writer *w, const lin_model_node *node, lin_error *err)
{
    const int32_t *code = w->tree->categories + node->set_start, *end = code + node->set_count;
    int64_t limit = set_limit(w->model, w->tree, node);
    if (limit == 0)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "LightGBM cannot express tree %zu: on feature %d, it parts missing values "
                        "from unknown category codes",
                        w->id, node->feature);
    for (int64_t first = 0; first < limit; first += 32, w->words++) {
        uint32_t bits = 0;
        for (; code < end && *code < first + 32; code++)
            bits |= 1U << (*code - first);
        if (!node->missing_left) bits = ~bits & UINT32_MAX >> (32 - LIN_MIN(limit - first, 32));
        add_real(&w->lines[WORDS], bits);
    }
    if (w->sets == 0) add_real(&w->lines[BOUNDARIES], 0);
    add_real(&w->lines[BOUNDARIES], (double)w->words);
    add_real(&w->lines[THRESHOLD], (double)w->sets++);
    add_real(&w->lines[DECISION], LIN_LIGHTGBM_CATEGORICAL | LIN_LIGHTGBM_NAN_MISSING);
    add_children(w, node, node->missing_left);
    return LIN_OK;
}

static lin_status add_node(tree_writer *w, const lin_model_node *node, lin_error *err)
{
    bool leaf = node->left < 0;
    double count = fmin(fmax(round(node->cover * w->count_scale), 0), INT32_MAX);
    add_real(&w->lines[leaf ? LEAF_VALUE : INNER_VALUE], node->value + w->start);
    add_real(&w->lines[leaf ? LEAF_WEIGHT : INNER_WEIGHT], node->cover);
    add_real(&w->lines[leaf ? LEAF_COUNT : INNER_COUNT], count);
    if (leaf) return LIN_OK;
    add_real(&w->lines[FEATURE], node->feature);
    add_real(&w->lines[GAIN], node->gain);
    if (node->categorical) return add_set(w, node, err);
    add_threshold(w, node);
    return LIN_OK;
}

static lin_status add_tree(const lin_model *model, size_t id, size_t place, lin_text *out,
                           lin_error *err)
{
    const lin_model_tree *tree = &model->trees.items[id];
    tree_writer w = {model,
                     id,
                     tree,
                     .count_scale = 1,
                     .zero_missing = reads_zero_as_missing(model),
                     .numbers = calloc(tree->node_count, sizeof(int32_t))};
    if (!w.numbers) return lin_fail_memory(err);
    if (place < (size_t)model->header.outputs) w.start = lin_model_base_margin(model, tree->output);
    int32_t splits = 0, leaves = 0;
    for (size_t i = 0; i < tree->node_count; i++) {
        w.numbers[i] = tree->nodes[i].left < 0 ? -++leaves : splits++;
        /* LightGBM's SHAP values go by whole counts, which must keep the covers' proportions. */
        double cover = tree->nodes[i].cover;
        if ((cover != round(cover) || cover > INT32_MAX) && tree->nodes[0].cover > 0)
            w.count_scale = 1e9 / tree->nodes[0].cover;
    }
    lin_status status = LIN_OK;
    for (size_t i = 0; i < tree->node_count && status == LIN_OK; i++)
        status = add_node(&w, &tree->nodes[i], err);
    lin_text_printf(out, "Tree=%zu\nnum_leaves=%d\nnum_cat=%lld\n", place, leaves,
                    (long long)w.sets);
    for (int f = 0; f < FIELDS; f++) {
        if (f < BOUNDARIES || w.sets > 0)
            lin_text_printf(out, "%s=%s\n", keys[f], lin_text_string(&w.lines[f]));
        out->failed |= w.lines[f].failed;
        lin_text_free(&w.lines[f]);
    }
    lin_text_add(out, "is_linear=0\nshrinkage=1\n\n\n");
    free(w.numbers);
    return status;
}

/* Tree i must serve output i mod K, whatever order parallel trees are in. */
static lin_status add_trees(const lin_model *model, lin_text *out, lin_error *err)
{
    size_t outputs = (size_t)model->header.outputs, count = model->trees.count;
    lin_tree_groups groups;
    lin_status status = lin_model_group_trees(model, 0, count, &groups, err);
    for (size_t output = 0; output < outputs && status == LIN_OK; output++)
        if ((size_t)(groups.starts[output + 1] - groups.starts[output]) * outputs != count)
            status = lin_fail(err, LIN_ERR_UNSUPPORTED,
                              "LightGBM cannot express outputs with different numbers of trees");
    for (size_t place = 0; place < count && status == LIN_OK; place++) {
        size_t at = (size_t)groups.starts[place % outputs] + place / outputs;
        status = add_tree(model, (size_t)groups.trees[at], place, out, err);
    }
    lin_tree_groups_free(&groups);
    return status;
}

static lin_status check_size(const lin_model *model, lin_error *err)
{
    if (!model->columns && model->header.feature_count > MOST_MADE_UP_NAMES)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "LightGBM's text names each feature, and the model has %d nameless ones\n"
                        "The limit is %d.",
                        model->header.feature_count, MOST_MADE_UP_NAMES);
    double words = 0, allowed = SPARE_WORDS;
    for (size_t t = 0; t < model->trees.count; t++) {
        const lin_model_tree *tree = &model->trees.items[t];
        allowed += (double)tree->category_count * WORDS_FOR_EACH_MEMBER;
        for (size_t i = 0; tree->category_count > 0 && i < tree->node_count; i++)
            if (tree->nodes[i].categorical)
                words += (double)set_limit(model, tree, &tree->nodes[i]) / 32;
    }
    if (words <= allowed || model->maker == LIN_BY_LIGHTGBM) return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED,
                    "LightGBM's text has a bit for each category code, and these sets would take "
                    "%.0f MB\nNumber the categories from 0, without gaps.",
                    2 * words / 1e6);
}

static lin_status add_objective(const lin_model *model, lin_text *out, lin_text *warnings,
                                lin_error *err)
{
    static const char *const names[LIN_OBJECTIVES] = {[LIN_OBJECTIVE_SQUARED] = "regression",
                                                      [LIN_OBJECTIVE_ABSOLUTE] = "regression_l1",
                                                      [LIN_OBJECTIVE_HUBER] = "huber",
                                                      [LIN_OBJECTIVE_QUANTILE] = "quantile",
                                                      [LIN_OBJECTIVE_LOGISTIC] = "cross_entropy",
                                                      [LIN_OBJECTIVE_BINARY] = "binary sigmoid:1",
                                                      [LIN_OBJECTIVE_POISSON] = "poisson",
                                                      [LIN_OBJECTIVE_GAMMA] = "gamma",
                                                      [LIN_OBJECTIVE_TWEEDIE] = "tweedie",
                                                      [LIN_OBJECTIVE_PAIRWISE] = "lambdarank",
                                                      [LIN_OBJECTIVE_NDCG] = "lambdarank"};
    int outputs = model->header.outputs;
    const char *name = model->maker == LIN_BY_LIGHTGBM ? model->peer_objective
                                                       : names[model->header.loss.objective];
    if (model->maker == LIN_BY_LIGHTGBM ||
        (outputs == 1 && model->link != LIN_LINK_SOFTMAX && model->link != LIN_LINK_STEP)) {
        /* Without an objective, LightGBM gives the margins. */
        if (name && *name) lin_text_printf(out, "objective=%s\n", name);
    } else if (model->link == LIN_LINK_SOFTMAX) {
        lin_text_printf(out, "objective=multiclass num_class:%d\n", outputs);
    } else if (model->link == LIN_LINK_SIGMOID) {
        lin_text_printf(out, "objective=multiclassova num_class:%d sigmoid:1\n", outputs);
    } else if (model->link == LIN_LINK_SORT) {
        lin_text_add(warnings, "LightGBM does not sort quantiles that cross\n");
    } else if (model->link != LIN_LINK_NONE) {
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "LightGBM cannot express %s",
                        model->link == LIN_LINK_STEP ? "the output of binary:hinge"
                                                     : "several outputs with a log link");
    }
    return LIN_OK;
}

static void add_features(const lin_model *model, lin_text *out, lin_text *warnings)
{
    int32_t count = model->header.feature_count;
    bool named = lin_columns_named(model->columns, count), warned = false;
    lin_text_add(out, "feature_names=");
    for (int32_t i = 0; i < count; i++) {
        if (i > 0) lin_text_add(out, " ");
        const char *name = named ? model->columns[i].name : "";
        if (!*name) lin_text_printf(out, "Column_%d", i);
        for (const char *at = name; *at; at++)
            lin_text_append(out, (unsigned char)*at <= ' ' ? "_" : at, 1);
        if (warned || !strpbrk(name, " \t\r\n")) continue;
        lin_text_printf(
            warnings,
            "LightGBM's names hold no spaces, so those of '%s' and the like become underscores\n",
            name);
        warned = true;
    }
    lin_text_add(out, "\nfeature_infos=");
    for (int32_t i = 0; i < count; i++) {
        const lin_column *column = model->columns ? &model->columns[i] : NULL;
        lin_text_add(out, i > 0 ? " " : "");
        lin_text_add(out, column && column->categorical ? "-1" : "[-1e308:1e308]");
        for (size_t code = 0; column && code < column->category_count; code++)
            lin_text_printf(out, ":%zu", code);
    }
    lin_text_add(out, "\n\n");
}

/* One list for each categorical column, or none at all. */
static lin_status add_pandas_categories(const lin_model *model, lin_text *out, lin_error *err)
{
    size_t named = 0, bare = 0;
    for (int32_t i = 0; model->columns && i < model->header.feature_count; i++) {
        named += model->columns[i].category_count > 0;
        bare += model->columns[i].categorical && model->columns[i].category_count == 0;
    }
    lin_text_add(out, named > 0 ? "\npandas_categorical:" : "\npandas_categorical:null\n");
    if (named == 0) return LIN_OK;
    lin_emitter json = {.out = out};
    lin_emit_array(&json, NULL, named + bare);
    for (int32_t i = 0; i < model->header.feature_count; i++) {
        const lin_column *column = &model->columns[i];
        if (!column->categorical && column->category_count == 0) continue;
        bool integers = lin_has_integer_names(column);
        lin_emit_array(&json, NULL, column->category_count);
        for (size_t code = 0; code < column->category_count; code++) {
            if (integers)
                lin_emit_integer(&json, NULL, strtoll(column->categories[code], NULL, 10));
            else
                lin_emit_string(&json, NULL, column->categories[code]);
        }
        lin_emit_array_end(&json);
    }
    lin_emit_array_end(&json);
    lin_text_add(out, "\n");
    return lin_text_status(out, err);
}

static bool parts_tiny_values(const lin_model *model)
{
    for (size_t t = 0; t < model->trees.count; t++) {
        const lin_model_tree *tree = &model->trees.items[t];
        for (const lin_model_node *node = tree->nodes; node < tree->nodes + tree->node_count;
             node++)
            if (node->threshold != 0 && fabs(node->threshold) <= LIN_LIGHTGBM_ZERO) return true;
    }
    return false;
}

static void warn_of_attributes(const lin_model *model, lin_text *warnings)
{
    bool categorical = false;
    for (int32_t i = 0; model->columns && i < model->header.feature_count; i++)
        categorical |= model->columns[i].categorical;
    for (size_t i = 0; i < model->attributes.count; i++) {
        lin_attribute attribute = model->attributes.items[i];
        if (strcmp(attribute.name, LIN_MISSING_ATTRIBUTE) == 0) {
            bool zero = reads_zero_as_missing(model);
            if (!zero || categorical)
                lin_text_printf(warnings,
                                "LightGBM does not read %s as missing%s, so give it NaN there\n",
                                attribute.value, zero ? " in a categorical column" : "");
        } else if (strncmp(attribute.name, "best_", 5) != 0) {
            lin_text_printf(warnings, "LightGBM has no place for the attribute '%s'\n",
                            attribute.name);
        }
    }
}

lin_status lin_lightgbm_write(const lin_model *model, lin_text *out, lin_text *warnings,
                              lin_error *err)
{
    const lin_model_header *header = &model->header;
    if (model->trees.count == 0 && model->maker != LIN_BY_LIGHTGBM)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "LightGBM cannot express a base score without trees");
    LIN_TRY(check_size(model, err));
    lin_text_printf(out,
                    "tree\nversion=v4\nnum_class=%d\nnum_tree_per_iteration=%d\nlabel_index=0\nmax_"
                    "feature_idx=%d\n",
                    header->outputs, header->outputs, header->feature_count - 1);
    LIN_TRY(add_objective(model, out, warnings, err));
    if (model->averaged) lin_text_add(out, "average_output\n");
    add_features(model, out, warnings);
    LIN_TRY(add_trees(model, out, err));
    lin_text_add(out, "end of trees\n");
    if (model->xgboost_trees > 0)
        lin_text_add(warnings,
                     "LightGBM reads an absent sparse entry as 0, and XGBoost as missing\n");
    if (model->maker != LIN_BY_LIGHTGBM && parts_tiny_values(model))
        lin_text_add(warnings,
                     "LightGBM reads values within 1e-35 of 0 as 0, and the model splits there\n");
    warn_of_attributes(model, warnings);
    return add_pandas_categories(model, out, err);
}
