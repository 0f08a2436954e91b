/* model_check.c: what makes a model safe to apply, whoever made it.
 *
 * A tree that passes is a tree: from the root, each node is reached once, so a walk ends. Its
 * features, sets and output are the model's, so a walk stays in bounds. And no two sets share
 * their members, so a copy of the tree is no larger than the original. */
#include "trees/model_state.h"

#include <stdlib.h>

typedef struct inspection {
    const lin_model *model;
    const lin_model_tree *tree;
    int32_t *queue; /* the nodes that have been reached */
    size_t queued, members;
    bool *reached;
} inspection;

static lin_status check_set(inspection *self, const lin_model_node *node, lin_error *err)
{
    const lin_model_tree *tree = self->tree;
    if ((size_t)node->set_start + node->set_count > tree->category_count)
        return lin_fail(err, LIN_ERR_FORMAT, "its set is outside the tree's categories");
    self->members += node->set_count;
    if (self->members > tree->category_count)
        return lin_fail(err, LIN_ERR_FORMAT, "its set overlaps another node's");
    int32_t last = -1;
    for (uint32_t i = 0; i < node->set_count; i++) {
        int32_t code = tree->categories[node->set_start + i];
        if (code <= last || code >= LIN_CATEGORY_CODES)
            return lin_fail(err, LIN_ERR_FORMAT,
                            "its categories are not ascending codes from 0 to %d",
                            LIN_CATEGORY_CODES - 1);
        last = code;
    }
    size_t named = self->model->columns ? self->model->columns[node->feature].category_count : 0;
    if (named == 0 || last < (int32_t)named) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT, "its set has code %d, but feature %d has %zu categories",
                    last, node->feature, named);
}

static lin_status reach(inspection *self, int32_t child, lin_error *err)
{
    if (child < 0 || (size_t)child >= self->tree->node_count)
        return lin_fail(err, LIN_ERR_FORMAT, "a child is outside the tree");
    if (self->reached[child]) return lin_fail(err, LIN_ERR_FORMAT, "a child is reached twice");
    self->reached[child] = true;
    self->queue[self->queued++] = child;
    return LIN_OK;
}

static lin_status check_node(inspection *self, const lin_model_node *node, lin_error *err)
{
    if (isnan(node->cover)) return lin_fail(err, LIN_ERR_FORMAT, "its cover is NaN");
    if (node->left == -1)
        return isnan(node->value) ? lin_fail(err, LIN_ERR_FORMAT, "its value is NaN") : LIN_OK;
    LIN_TRY(reach(self, node->left, err));
    LIN_TRY(reach(self, node->right, err));
    if (node->feature < 0 || node->feature >= self->model->header.feature_count)
        return lin_fail(err, LIN_ERR_FORMAT, "its feature is not one of the model's %d",
                        self->model->header.feature_count);
    if (node->categorical) return check_set(self, node, err);
    return isnan(node->threshold) ? lin_fail(err, LIN_ERR_FORMAT, "its threshold is NaN") : LIN_OK;
}

static lin_status check_nodes(inspection *self, lin_tree_label label, lin_error *err)
{
    LIN_TRY(reach(self, 0, err));
    for (size_t i = 0; i < self->queued; i++)
        if (check_node(self, &self->tree->nodes[self->queue[i]], err) != LIN_OK)
            return lin_fail(err, LIN_ERR_FORMAT, "tree %zu, node %d: %s", label.number,
                            self->queue[i], err->message);
    size_t unreached = self->tree->node_count - self->queued, first = 0;
    if (unreached <= label.deleted_nodes) return LIN_OK;
    while (self->reached[first])
        first++;
    return lin_fail(err, LIN_ERR_FORMAT,
                    "tree %zu: no split leads to %zu of its nodes, such as node %zu", label.number,
                    unreached, first);
}

lin_status lin_model_check_tree(const lin_model *model, const lin_model_tree *tree,
                                lin_tree_label label, lin_error *err)
{
    if (tree->output < 0 || tree->output >= model->header.outputs)
        return lin_fail(err, LIN_ERR_FORMAT, "tree %zu is for output %d, but the model has %d",
                        label.number, tree->output, model->header.outputs);
    if (tree->node_count == 0 || tree->node_count > INT32_MAX || tree->category_count > INT32_MAX)
        return lin_fail(err, LIN_ERR_FORMAT, "tree %zu has %zu nodes and %zu categories",
                        label.number, tree->node_count, tree->category_count);
    int32_t *queue = calloc(tree->node_count, sizeof *queue);
    bool *reached = calloc(tree->node_count, sizeof *reached);
    inspection self = {model, tree, queue, .reached = reached};
    lin_status status = queue && reached ? check_nodes(&self, label, err) : lin_fail_memory(err);
    free(queue);
    free(reached);
    return status;
}

static lin_status check_categories(const lin_column *column, int32_t feature, lin_error *err)
{
    if (column->category_count < 2) return LIN_OK;
    lin_name_index index;
    LIN_TRY(lin_name_index_new(column->categories, column->category_count, &index, err));
    const char *twice = lin_repeated_name(&index);
    lin_name_index_free(&index);
    if (!twice) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT, "feature %d has the category '%.80s' twice", feature,
                    twice);
}

lin_status lin_model_check_header(const lin_model *model, lin_error *err)
{
    const lin_model_header *header = &model->header;
    for (int output = 0; output < header->outputs; output++)
        if (!isfinite(header->base_scores[output]))
            return lin_fail(err, LIN_ERR_FORMAT, "the base_score of output %d is not finite",
                            output);
    /* This also keeps the sorting of a row short. */
    if (header->loss.objective == LIN_OBJECTIVE_QUANTILE && header->loss.quantile_count > 1 &&
        header->loss.quantile_count != header->outputs)
        return lin_fail(err, LIN_ERR_FORMAT, "quantile_alpha has %d quantiles for %d outputs",
                        header->loss.quantile_count, header->outputs);
    for (int32_t i = 0; model->columns && i < header->feature_count; i++)
        LIN_TRY(check_categories(&model->columns[i], i, err));
    return LIN_OK;
}
