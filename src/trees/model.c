/* model.c: building a model, and what can be asked of it. */
#include "trees/model_state.h"
#include "trees/objective.h"

#include <float.h>
#include <stdlib.h>

bool lin_columns_named(const lin_column *columns, int64_t count)
{
    if (!columns) return false;
    for (int64_t i = 0; i < count; i++)
        if (!columns[i].name) return false;
    return count > 0;
}

lin_link lin_link_of(const lin_loss *loss)
{
    switch (loss->objective) {
    case LIN_OBJECTIVE_LOGISTIC:
    case LIN_OBJECTIVE_BINARY: return LIN_LINK_SIGMOID;
    case LIN_OBJECTIVE_SOFTPROB:
    case LIN_OBJECTIVE_SOFTMAX: return LIN_LINK_SOFTMAX;
    case LIN_OBJECTIVE_POISSON:
    case LIN_OBJECTIVE_GAMMA:
    case LIN_OBJECTIVE_TWEEDIE: return LIN_LINK_EXP;
    case LIN_OBJECTIVE_QUANTILE: return loss->quantile_count > 1 ? LIN_LINK_SORT : LIN_LINK_NONE;
    default: return LIN_LINK_NONE;
    }
}

void lin_margins_to_values(const lin_loss *loss, int outputs, int64_t rows, float *margins)
{
    lin_link_job job = {lin_link_of(loss), 1, outputs, rows, margins};
    for (int64_t row = 0; row < rows; row++)
        lin_link_row(&job, row);
}

float lin_model_base_margin(const lin_model *model, int output)
{
    return lin_margin_of_base_score(&model->header.loss, model->base_scores[output]);
}

float lin_float_at_least(double value)
{
    float nearest = (float)value;
    return nearest < value ? nextafterf(nearest, INFINITY) : nearest;
}

double lin_double_threshold(float threshold)
{
    if (threshold == -INFINITY) return threshold;
    /* Rounding treats infinity as the next power of two. */
    double above = threshold == INFINITY ? 0x1p128 : threshold;
    double below = threshold == -FLT_MAX ? -0x1p128 : nextafterf(threshold, -INFINITY);
    double midpoint = (above + below) / 2;
    return (float)midpoint >= threshold ? midpoint : nextafter(midpoint, INFINITY);
}

/* ---- The header ---------------------------------------------------------------------------- */

lin_status lin_model_need_columns(lin_model *model, lin_error *err)
{
    if (!model->columns)
        model->columns = calloc((size_t)model->header.feature_count + 1, sizeof *model->columns);
    model->header.columns = model->columns;
    return model->columns ? LIN_OK : lin_fail_memory(err);
}

lin_status lin_model_add_category(lin_column *column, size_t *capacity, const char *name,
                                  size_t length, lin_error *err)
{
    if (column->category_count == LIN_CATEGORY_CODES)
        return lin_fail(err, LIN_ERR_FORMAT, "a column has more than %d categories",
                        LIN_CATEGORY_CODES);
    LIN_TRY(lin_reserve(&column->categories, capacity, column->category_count + 1,
                        sizeof *column->categories, err));
    char *copy = strndup(name, length);
    if (!copy) return lin_fail_memory(err);
    column->categories[column->category_count++] = copy;
    return LIN_OK;
}

static lin_status copy_columns(lin_model *model, const lin_column *columns, lin_error *err)
{
    LIN_TRY(lin_model_need_columns(model, err));
    for (int32_t i = 0; i < model->header.feature_count; i++) {
        const lin_column *from = &columns[i];
        lin_column *to = &model->columns[i];
        to->categorical = from->categorical;
        to->name = from->name ? strdup(from->name) : NULL;
        if (from->name && !to->name) return lin_fail_memory(err);
        size_t capacity = 0;
        for (size_t code = 0; from->categories && code < from->category_count; code++)
            LIN_TRY(lin_model_add_category(to, &capacity, from->categories[code],
                                           strlen(from->categories[code]), err));
    }
    return LIN_OK;
}

lin_status lin_model_new(const lin_model_header *header, lin_model **out, lin_error *err)
{
    *out = NULL;
    if (header->outputs < 1 || header->outputs > LIN_MOST_MODEL_OUTPUTS)
        return lin_fail(err, LIN_ERR_ARGUMENT, "a model has 1 to %d outputs, not %d",
                        LIN_MOST_MODEL_OUTPUTS, header->outputs);
    if (header->feature_count < 0 || header->feature_count > LIN_MOST_MODEL_FEATURES)
        return lin_fail(err, LIN_ERR_ARGUMENT, "a model has at most %d features, not %d",
                        LIN_MOST_MODEL_FEATURES, header->feature_count);
    lin_model *model = calloc(1, sizeof *model);
    if (!model) return lin_fail_memory(err);
    size_t bytes = (size_t)header->outputs * sizeof(float);
    model->base_scores = malloc(bytes);
    model->header = *header;
    model->header.columns = NULL;
    model->header.base_scores = model->base_scores;
    model->link = lin_link_of(&header->loss);
    model->link_scale = 1;

    lin_status status = model->base_scores ? LIN_OK : lin_fail_memory(err);
    if (status == LIN_OK) memcpy(model->base_scores, header->base_scores, bytes);
    if (status == LIN_OK && header->columns) status = copy_columns(model, header->columns, err);
    if (status == LIN_OK)
        *out = model;
    else
        lin_model_free(model);
    return status;
}

static void forget_flat_forms(lin_model *model)
{
    for (int form = 0; form < LIN_WALK_FORMS; form++)
        lin_flat_model_free(atomic_exchange(&model->flat[form], NULL));
}

void lin_model_free(lin_model *model)
{
    if (!model) return;
    forget_flat_forms(model);
    for (int32_t i = 0; model->columns && i < model->header.feature_count; i++) {
        lin_column *column = &model->columns[i];
        for (size_t code = 0; code < column->category_count; code++)
            free(column->categories[code]);
        free(column->categories);
        free(column->name);
    }
    for (size_t i = 0; i < model->trees.count; i++) {
        free(model->trees.items[i].nodes);
        free(model->trees.items[i].categories);
    }
    for (size_t i = 0; i < model->attributes.count; i++) {
        free(model->attributes.items[i].name);
        free(model->attributes.items[i].value);
    }
    free(model->attributes.items);
    free(model->round_ends.items);
    free(model->trees.items);
    free(model->peer_objective);
    free(model->base_scores);
    free(model->columns);
    free(model);
}

const lin_model_header *lin_model_describe(const lin_model *model)
{
    return &model->header;
}

int lin_model_rounds(const lin_model *model)
{
    return (int)model->round_ends.count;
}

size_t lin_model_trees_before(const lin_model *model, int round)
{
    return round > 0 ? model->round_ends.items[round - 1] : 0;
}

lin_status lin_model_set_feature_name(lin_model *model, int32_t feature, const char *name,
                                      lin_error *err)
{
    LIN_TRY(lin_model_need_columns(model, err));
    char *copy = name ? strdup(name) : NULL;
    if (name && !copy) return lin_fail_memory(err);
    free(model->columns[feature].name);
    model->columns[feature].name = copy;
    return LIN_OK;
}

/* ---- Attributes ---------------------------------------------------------------------------- */

const char *lin_model_attribute(const lin_model *model, const char *name)
{
    for (size_t i = 0; i < model->attributes.count; i++)
        if (!strcmp(model->attributes.items[i].name, name)) return model->attributes.items[i].value;
    return NULL;
}

bool lin_attribute_is_reserved(const char *name)
{
    return !strcmp(name, LIN_FORMAT_ATTRIBUTE) || !strcmp(name, LIN_XGBOOST_TREES_ATTRIBUTE) ||
           !strcmp(name, LIN_LIGHTGBM_ATTRIBUTE);
}

const char *lin_model_attribute_name(const lin_model *model, size_t index)
{
    return index < model->attributes.count ? model->attributes.items[index].name : NULL;
}

void lin_model_remove_attribute(lin_model *model, const char *name)
{
    lin_attribute *items = model->attributes.items;
    for (size_t i = 0; i < model->attributes.count; i++) {
        if (strcmp(items[i].name, name) != 0) continue;
        free(items[i].name);
        free(items[i].value);
        memmove(items + i, items + i + 1, (--model->attributes.count - i) * sizeof *items);
        return;
    }
}

void lin_model_forget_best_round(lin_model *model)
{
    lin_model_remove_attribute(model, "best_iteration");
    lin_model_remove_attribute(model, "best_score");
}

lin_status lin_model_set_attribute(lin_model *model, const char *name, const char *value,
                                   lin_error *err)
{
    size_t count = model->attributes.count, place = count;
    LIN_TRY(lin_reserve(&model->attributes.items, &model->attributes.capacity, count + 1,
                        sizeof(lin_attribute), err));
    lin_attribute *items = model->attributes.items, added = {strdup(name), strdup(value)};
    if (!added.name || !added.value) {
        free(added.name);
        free(added.value);
        return lin_fail_memory(err);
    }
    while (place > 0 && strcmp(items[place - 1].name, name) >= 0)
        place--;
    if (place < count && !strcmp(items[place].name, name)) {
        free(items[place].name);
        free(items[place].value);
    } else {
        memmove(items + place + 1, items + place, (count - place) * sizeof *items);
        model->attributes.count++;
    }
    items[place] = added;
    return LIN_OK;
}

lin_status lin_model_note_missing(lin_model *model, float missing, lin_error *err)
{
    char text[LIN_NUMBER_TEXT_SIZE];
    if (isnan(missing)) return LIN_OK;
    lin_number_as_name(missing, text);
    return lin_model_set_attribute(model, LIN_MISSING_ATTRIBUTE, text, err);
}

/* ---- Trees --------------------------------------------------------------------------------- */

typedef struct tree_copy {
    const lin_model *model;
    const lin_model_tree *from;
    lin_model_tree to;
    size_t category_capacity;
    bool *reached;
} tree_copy;

/* NULL if the split is sound. */
static const char *split_fault(const tree_copy *copy, const lin_model_node *node)
{
    const lin_model_tree *tree = copy->from;
    if (node->left < 0 || (size_t)node->left >= tree->node_count || node->right < 0 ||
        (size_t)node->right >= tree->node_count)
        return "a child is outside the tree";
    if (node->left == node->right || copy->reached[node->left] || copy->reached[node->right])
        return "a child is reached twice";
    if (node->feature < 0 || node->feature >= copy->model->header.feature_count)
        return "its feature is not one of the model's";
    if (!node->categorical) return isnan(node->threshold) ? "its threshold is NaN" : NULL;
    if ((size_t)node->set_start + node->set_count > tree->category_count)
        return "its set is outside the tree's categories";
    int32_t last = -1;
    for (uint32_t i = 0; i < node->set_count; i++) {
        int32_t code = tree->categories[node->set_start + i];
        if (code <= last || code >= LIN_CATEGORY_CODES)
            return "its categories are not ascending codes from 0 to 16777215";
        last = code;
    }
    return NULL;
}

static void swap_children(lin_model_node *node)
{
    int32_t left = node->left;
    node->left = node->right;
    node->right = left;
    node->missing_left = !node->missing_left;
}

/* An unknown code goes left, so our own sets are turned to send missing values left too. */
static lin_status copy_set(tree_copy *copy, lin_model_node *node, lin_error *err)
{
    const lin_model *model = copy->model;
    lin_model_tree *to = &copy->to;
    size_t known = model->columns ? model->columns[node->feature].category_count : 0;
    bool turn = model->maker == LIN_BY_LINEAL && !node->missing_left && known > 0;
    size_t start = to->category_count, at = node->set_start, end = at + node->set_count;
    LIN_TRY(lin_reserve(&to->categories, &copy->category_capacity,
                        start + (turn ? known : node->set_count), sizeof(int32_t), err));
    if (turn) {
        for (int32_t code = 0; (size_t)code < known; code++) {
            if (at < end && copy->from->categories[at] == code)
                at++;
            else
                to->categories[to->category_count++] = code;
        }
        swap_children(node);
    } else {
        while (at < end)
            to->categories[to->category_count++] = copy->from->categories[at++];
    }
    node->set_start = (uint32_t)start;
    node->set_count = (uint32_t)(to->category_count - start);
    node->threshold = 0;
    if (node->set_count == 0) { /* which no peer loads; this split does the same */
        swap_children(node);
        node->categorical = false;
        node->threshold = -INFINITY;
    }
    return LIN_OK;
}

static double finite_float(double value)
{
    return isnan(value) ? 0 : (float)fmax(-FLT_MAX, fmin(FLT_MAX, value));
}

/* Until its turn comes, a node of the copy holds just the number of its original, in `left`. */
static lin_status copy_nodes(tree_copy *copy, lin_error *err)
{
    lin_model_tree *to = &copy->to;
    to->nodes[to->node_count++].left = 0;
    copy->reached[0] = true;
    for (size_t i = 0; i < to->node_count; i++) {
        int32_t original = to->nodes[i].left;
        lin_model_node node = copy->from->nodes[original];
        bool leaf = node.left == -1;
        const char *fault = leaf ? NULL : split_fault(copy, &node);
        if (leaf && isnan(node.value)) fault = "its value is NaN";
        if (fault)
            return lin_fail(err, LIN_ERR_FORMAT, "tree %zu, node %d: %s", copy->model->trees.count,
                            original, fault);
        if (leaf) {
            node =
                (lin_model_node){.left = -1, .right = -1, .value = node.value, .cover = node.cover};
        } else {
            if (node.categorical) LIN_TRY(copy_set(copy, &node, err));
            copy->reached[node.left] = copy->reached[node.right] = true;
            int32_t first = (int32_t)to->node_count;
            to->nodes[to->node_count++].left = node.left;
            to->nodes[to->node_count++].left = node.right;
            node.left = first;
            node.right = first + 1;
        }
        if (copy->model->maker != LIN_BY_LIGHTGBM) { /* as a saved copy would have them */
            if (node.threshold != (float)node.threshold)
                node.threshold = lin_float_at_least(node.threshold);
            node.value = leaf ? (float)node.value : finite_float(node.value);
            node.cover = finite_float(node.cover);
            node.zero_missing = false;
        }
        node.gain = finite_float(node.gain);
        to->nodes[i] = node;
    }
    return LIN_OK;
}

lin_status lin_model_append(lin_model *model, const lin_model_tree *tree, lin_error *err)
{
    if (tree->output < 0 || tree->output >= model->header.outputs)
        return lin_fail(err, LIN_ERR_FORMAT, "tree %zu is for output %d, but the model has %d",
                        model->trees.count, tree->output, model->header.outputs);
    if (tree->node_count == 0 || tree->node_count > INT32_MAX)
        return lin_fail(err, LIN_ERR_FORMAT, "tree %zu has %zu nodes", model->trees.count,
                        tree->node_count);
    lin_model_node *nodes = malloc(tree->node_count * sizeof *nodes);
    bool *reached = calloc(tree->node_count, sizeof *reached);
    tree_copy copy = {model, tree, {.output = tree->output, .nodes = nodes}, 0, reached};
    lin_status status = nodes && reached ? copy_nodes(&copy, err) : lin_fail_memory(err);
    if (status == LIN_OK) status = LIN_PUSH(&model->trees, copy.to, err);
    if (status != LIN_OK) {
        free(nodes);
        free(copy.to.categories);
    }
    free(reached);
    forget_flat_forms(model);
    return status;
}

lin_status lin_model_end_round(lin_model *model, lin_error *err)
{
    return LIN_PUSH(&model->round_ends, model->trees.count, err);
}

lin_status lin_model_add_tree(lin_model *model, const lin_model_tree *tree, lin_error *err)
{
    LIN_TRY(lin_model_append(model, tree, err));
    return tree->output == model->header.outputs - 1 ? lin_model_end_round(model, err) : LIN_OK;
}

lin_status lin_model_importance(const lin_model *model, lin_importance kind, double *out,
                                lin_error *err)
{
    size_t features = (size_t)model->header.feature_count;
    size_t *splits = calloc(features + 1, sizeof *splits);
    if (!splits) return lin_fail_memory(err);
    memset(out, 0, features * sizeof *out);
    bool gain = kind == LIN_IMPORTANCE_GAIN || kind == LIN_IMPORTANCE_TOTAL_GAIN;
    for (size_t t = 0; t < model->trees.count; t++) {
        const lin_model_tree *tree = &model->trees.items[t];
        for (const lin_model_node *node = tree->nodes; node < tree->nodes + tree->node_count;
             node++) {
            if (node->left < 0) continue;
            splits[node->feature]++;
            out[node->feature] += gain ? node->gain : node->cover;
        }
    }
    for (size_t i = 0; i < features; i++) {
        if (kind == LIN_IMPORTANCE_WEIGHT) out[i] = (double)splits[i];
        if ((kind == LIN_IMPORTANCE_GAIN || kind == LIN_IMPORTANCE_COVER) && splits[i] > 0)
            out[i] /= (double)splits[i];
    }
    free(splits);
    return LIN_OK;
}

/* ---- Files --------------------------------------------------------------------------------- */

lin_status lin_model_parse(const char *bytes, size_t size, const char *name, lin_model **out,
                           lin_error *err)
{
    *out = NULL;
    size_t at = size >= 3 && !memcmp(bytes, "\xEF\xBB\xBF", 3) ? 3 : 0;
    while (at < size && bytes[at] && strchr(" \t\r\n", bytes[at]))
        at++;
    lin_status status;
    if (at == size)
        status = lin_fail(err, LIN_ERR_FORMAT, "the model is empty");
    else if (bytes[at] == '{')
        status = lin_xgboost_read(bytes + at, size - at, out, err);
    else if (size - at > 4 && !memcmp(bytes + at, "tree", 4))
        status = lin_lightgbm_read(bytes + at, size - at, out, err);
    else
        status = lin_fail(err, LIN_ERR_FORMAT,
                          "this is not a model in XGBoost's JSON or UBJSON, or LightGBM's text");
    if (status == LIN_OK) return status;
    if (status == LIN_ERR_ARGUMENT) status = LIN_ERR_FORMAT;
    return lin_fail(err, status, "%s: %s", name, err->message);
}

lin_status lin_model_write(const lin_model *model, lin_model_format format, lin_text *out,
                           lin_text *warnings, lin_error *err)
{
    lin_text unwanted = {0};
    if (!warnings) warnings = &unwanted;
    lin_status status =
        format == LIN_LIGHTGBM_TEXT
            ? lin_lightgbm_write(model, out, warnings, err)
            : lin_xgboost_write(model, format == LIN_XGBOOST_UBJSON, out, warnings, err);
    lin_text_free(&unwanted);
    LIN_TRY(status);
    LIN_TRY(lin_text_status(warnings, err));
    return lin_text_status(out, err);
}
