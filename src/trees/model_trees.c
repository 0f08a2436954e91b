/* model_trees.c: copies trees into a model, in the one form that the model keeps. */
#include "trees/model_state.h"

#include <float.h>
#include <stdlib.h>

enum { TREES_IN_A_TASK = 16 };

typedef struct tree_copy {
    const lin_model *model;
    const lin_model_tree *from;
    bool just_grown;
    lin_model_tree to;
    size_t category_capacity;
} tree_copy;

static void swap_children(lin_model_node *node)
{
    int32_t left = node->left;
    node->left = node->right;
    node->right = left;
    node->missing_left = !node->missing_left;
}

/* An unknown code goes left, so the sets that we grow are turned to send missing values left too.
 * Any other set stays as it is, or unknown codes would change sides. */
static lin_status copy_set(tree_copy *copy, lin_model_node *node, lin_error *err)
{
    const lin_model *model = copy->model;
    lin_model_tree *to = &copy->to;
    size_t known = model->columns ? model->columns[node->feature].category_count : 0;
    bool turn = copy->just_grown && !node->missing_left && known > 0;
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

/* Within the range of float32. */
static double bounded(double value)
{
    return isnan(value) ? 0 : LIN_MAX(-FLT_MAX, LIN_MIN(FLT_MAX, value));
}

/* As a saved copy would have them. */
static void round_numbers(lin_model_node *node, lin_maker maker)
{
    node->gain = (float)bounded(node->gain);
    node->cover = bounded(node->cover);
    if (node->left >= 0) node->value = bounded(node->value);
    if (maker == LIN_BY_LIGHTGBM) return;
    if (node->threshold != (float)node->threshold)
        node->threshold = lin_float_at_least(node->threshold);
    node->value = (float)node->value;
    node->cover = (float)node->cover;
    node->zero_missing = false;
}

/* Until its turn comes, a node of the copy holds just the number of its original, in `left`. */
static lin_status copy_nodes(tree_copy *copy, lin_error *err)
{
    lin_model_tree *to = &copy->to;
    to->nodes[to->node_count++].left = 0;
    for (size_t i = 0; i < to->node_count; i++) {
        lin_model_node node = copy->from->nodes[to->nodes[i].left];
        if (node.left == -1) {
            node =
                (lin_model_node){.left = -1, .right = -1, .value = node.value, .cover = node.cover};
        } else {
            if (node.categorical) LIN_TRY(copy_set(copy, &node, err));
            int32_t first = (int32_t)to->node_count;
            to->nodes[to->node_count++].left = node.left;
            to->nodes[to->node_count++].left = node.right;
            node.left = first;
            node.right = first + 1;
        }
        round_numbers(&node, copy->model->maker);
        to->nodes[i] = node;
    }
    return LIN_OK;
}

void lin_model_tree_free(lin_model_tree *tree)
{
    free(tree->nodes);
    free(tree->categories);
}

/* The caller frees *out, on failure too. */
static lin_status copy_tree(const lin_model *model, const lin_model_tree *tree,
                            lin_tree_label label, bool just_grown, lin_model_tree *out,
                            lin_error *err)
{
    *out = (lin_model_tree){0};
    LIN_TRY(lin_model_check_tree(model, tree, label, err));
    lin_model_node *nodes = malloc(tree->node_count * sizeof *nodes);
    if (!nodes) return lin_fail_memory(err);
    tree_copy copy = {model, tree, just_grown, {.output = tree->output, .nodes = nodes}, 0};
    lin_status status = copy_nodes(&copy, err);
    *out = copy.to;
    return status;
}

static lin_status check_room(const lin_model *model, size_t more, lin_error *err)
{
    if (more <= LIN_MOST_MODEL_TREES - model->trees.count) return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED, "a model has at most %d trees", LIN_MOST_MODEL_TREES);
}

static lin_status append(lin_model *model, const lin_model_tree *tree, lin_tree_label label,
                         bool just_grown, lin_error *err)
{
    LIN_TRY(check_room(model, 1, err));
    lin_model_tree copy;
    lin_status status = copy_tree(model, tree, label, just_grown, &copy, err);
    if (status == LIN_OK) status = LIN_PUSH(&model->trees, copy, err);
    if (status != LIN_OK) lin_model_tree_free(&copy);
    lin_model_forget_flat_forms(model);
    return status;
}

lin_status lin_model_append_labelled(lin_model *model, const lin_model_tree *tree,
                                     lin_tree_label label, lin_error *err)
{
    return append(model, tree, label, false, err);
}

lin_status lin_model_append(lin_model *model, const lin_model_tree *tree, lin_error *err)
{
    return append(model, tree, (lin_tree_label){.number = model->trees.count}, false, err);
}

lin_status lin_model_end_round(lin_model *model, lin_error *err)
{
    return LIN_PUSH(&model->round_ends, model->trees.count, err);
}

lin_status lin_model_add_tree(lin_model *model, const lin_model_tree *tree, lin_error *err)
{
    LIN_TRY(append(model, tree, (lin_tree_label){.number = model->trees.count},
                   model->maker == LIN_BY_LINEAL, err));
    return tree->output == model->header.outputs - 1 ? lin_model_end_round(model, err) : LIN_OK;
}

typedef struct filling {
    lin_model *model;
    lin_tree_source_fn *make;
    const void *user;
} filling;

static lin_status fill_some(void *job, size_t task, lin_error *err)
{
    const filling *self = job;
    lin_model *model = self->model;
    size_t end = LIN_MIN((task + 1) * TREES_IN_A_TASK, model->trees.count);
    lin_status status = LIN_OK;
    for (size_t i = task * TREES_IN_A_TASK; status == LIN_OK && i < end; i++) {
        lin_model_tree made = {.output = (int)(i % (size_t)model->header.outputs)};
        status = self->make(self->user, i, &made, err);
        if (status == LIN_OK)
            status = copy_tree(model, &made, (lin_tree_label){.number = i}, true,
                               &model->trees.items[i], err);
        lin_model_tree_free(&made);
    }
    return status;
}

lin_status lin_model_fill(lin_model *model, int rounds, lin_tree_source_fn *make, const void *user,
                          lin_threads *threads, lin_error *err)
{
    size_t outputs = (size_t)model->header.outputs, count = (size_t)rounds * outputs;
    LIN_TRY(check_room(model, count, err));
    while (model->trees.count < count) {
        LIN_TRY(LIN_PUSH(&model->trees, (lin_model_tree){0}, err));
        if (model->trees.count % outputs == 0) LIN_TRY(lin_model_end_round(model, err));
    }
    return lin_parallel_try(threads, (count + TREES_IN_A_TASK - 1) / TREES_IN_A_TASK, fill_some,
                            &(filling){model, make, user}, err);
}

lin_status lin_model_group_trees(const lin_model *model, size_t first, size_t end,
                                 lin_tree_groups *out, lin_error *err)
{
    size_t outputs = (size_t)model->header.outputs;
    *out = (lin_tree_groups){calloc(end - first + 1, sizeof(int32_t)),
                             calloc(outputs + 2, sizeof(int32_t))};
    if (!out->trees || !out->starts) return lin_fail_memory(err);
    for (size_t i = first; i < end; i++)
        out->starts[model->trees.items[i].output + 2]++;
    for (size_t output = 0; output < outputs; output++)
        out->starts[output + 2] += out->starts[output + 1];
    for (size_t i = first; i < end; i++)
        out->trees[out->starts[model->trees.items[i].output + 1]++] = (int32_t)i;
    return LIN_OK;
}

void lin_tree_groups_free(lin_tree_groups *groups)
{
    free(groups->trees);
    free(groups->starts);
    *groups = (lin_tree_groups){0};
}
