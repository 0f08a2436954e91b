/* predict_flatten.c: lays a model's trees out for the kernels, once. */
#include "trees/predict.h"
#include "trees/used_features.h"

#include <stdlib.h>

typedef struct tree_survey {
    uint32_t longest_distance;
    size_t first_set, set_words;
} tree_survey;

typedef struct flattening {
    const lin_model *model;
    lin_walk_form form;
    lin_flat_model *flat;
    tree_survey *surveys;
    lin_used_features used; /* which are the slots */
} flattening;

static void free_flat(lin_flat_model *flat)
{
    if (!flat) return;
    free(flat->nodes);
    free(flat->trees);
    free(flat->sets.items);
    free(flat->slot_features);
    free(flat);
}

void lin_model_forget_flat_forms(lin_model *model)
{
    for (int form = 0; form < LIN_WALK_FORMS; form++)
        free_flat(atomic_exchange(&model->flat[form], NULL));
}

/* The first word of the node's set. A few large codes make a list. */
static uint32_t set_header(const lin_model_tree *tree, const lin_model_node *node)
{
    uint32_t words = (uint32_t)tree->categories[node->set_start + node->set_count - 1] / 32 + 1;
    return words <= 32 + node->set_count ? words : LIN_SET_IS_LIST | node->set_count;
}

static size_t set_size(uint32_t header)
{
    return 1 + (size_t)(header & ~LIN_SET_IS_LIST);
}

static size_t write_set(const lin_model_tree *tree, const lin_model_node *node, uint32_t *out)
{
    out[0] = set_header(tree, node);
    for (uint32_t i = 0; i < node->set_count; i++) {
        uint32_t code = (uint32_t)tree->categories[node->set_start + i];
        if (out[0] & LIN_SET_IS_LIST)
            out[1 + i] = code;
        else
            out[1 + code / 32] |= 1U << code % 32;
    }
    return set_size(out[0]);
}

static void survey_tree(void *job, size_t index, int worker)
{
    (void)worker;
    flattening *self = job;
    const lin_model_tree *tree = &self->model->trees.items[index];
    tree_survey survey = {0};
    uint32_t depth = 0;
    for (size_t i = 0, level_end = 1, reached = 1; i < tree->node_count; i++) {
        if (i == level_end) {
            depth++;
            level_end = reached;
        }
        const lin_model_node *node = &tree->nodes[i];
        if (node->left < 0) continue;
        reached += 2;
        survey.longest_distance =
            LIN_MAX(survey.longest_distance, (uint32_t)node->left - (uint32_t)i);
        if (node->categorical) survey.set_words += set_size(set_header(tree, node));
        lin_mark_feature(&self->used, node->feature);
    }
    self->surveys[index] = survey;
    self->flat->trees[index] =
        (lin_tree_entry){.depth = depth, .absent_missing = index < self->model->xgboost_trees};
}

static lin_packed_node packed_of(const lin_flat_model *flat, lin_exact_node node)
{
    if (node.distance == 0)
        return (lin_packed_node){lin_bits_of_f32((float)node.number), (uint32_t)flat->slots << 2};
    uint32_t last_left =
        lin_cell_key((float)node.number) - 1 + (node.flags & LIN_NODE_MISSING_LEFT);
    return (lin_packed_node){node.flags & LIN_NODE_SET ? node.set : last_left,
                             node.distance << flat->distance_shift | node.slot << 2 | node.flags};
}

static void lay_out_tree(void *job, size_t index, int worker)
{
    (void)worker;
    flattening *self = job;
    lin_flat_model *flat = self->flat;
    const lin_model_tree *tree = &self->model->trees.items[index];
    size_t root = flat->trees[index].root, set = self->surveys[index].first_set;
    for (size_t i = 0; i < tree->node_count; i++) {
        const lin_model_node *node = &tree->nodes[i];
        lin_exact_node exact = {.number = node->value};
        if (node->left >= 0) {
            exact = (lin_exact_node){
                .number = node->threshold,
                .distance = (uint32_t)node->left - (uint32_t)i,
                .slot = (uint32_t)lin_used_feature_place(&self->used, node->feature),
                .set = (uint32_t)set,
                .flags = node->missing_left * LIN_NODE_MISSING_LEFT |
                         node->categorical * LIN_NODE_SET |
                         node->zero_missing * LIN_NODE_ZERO_MISSING};
            if (node->categorical) set += write_set(tree, node, flat->sets.items + set);
        }
        if (self->form == LIN_EXACT)
            ((lin_exact_node *)flat->nodes)[root + i] = exact;
        else
            ((lin_packed_node *)flat->nodes)[root + i] = packed_of(flat, exact);
    }
}

static lin_status number_slots(flattening *self, lin_error *err)
{
    lin_flat_model *flat = self->flat;
    LIN_TRY(lin_used_features_list(&self->used, err));
    flat->slots = (int32_t)self->used.ascending.count;
    flat->slot_features = self->used.ascending.items;
    self->used.ascending.items = NULL;
    flat->distance_shift = 2;
    while (flat->slots >> (flat->distance_shift - 2))
        flat->distance_shift++;
    return LIN_OK;
}

static lin_status flatten(flattening *self, lin_threads *threads, lin_error *err)
{
    const lin_model *model = self->model;
    lin_flat_model *flat = self->flat;
    LIN_TRY(lin_used_features_new(model->header.feature_count, &self->used, err));
    lin_parallel_for(threads, model->trees.count, survey_tree, self);
    LIN_TRY(number_slots(self, err));
    uint64_t longest = 0;
    for (size_t i = 0; i < model->trees.count; i++) {
        flat->trees[i].root = (uint32_t)flat->node_count;
        flat->node_count += model->trees.items[i].node_count;
        self->surveys[i].first_set = flat->sets.count;
        flat->sets.count += self->surveys[i].set_words;
        longest = LIN_MAX(longest, self->surveys[i].longest_distance);
    }
    if (flat->node_count > INT32_MAX || flat->sets.count > INT32_MAX)
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "the model has over %d nodes or categories",
                        INT32_MAX);
    if (self->form == LIN_PACKED &&
        (flat->slots > LIN_MOST_PACKED_SLOTS || longest << flat->distance_shift > UINT32_MAX))
        return LIN_OK;

    flat->node_size = self->form == LIN_PACKED ? sizeof(lin_packed_node) : sizeof(lin_exact_node);
    flat->nodes = malloc((flat->node_count + 1) * flat->node_size);
    flat->sets.items = calloc(flat->sets.count + 1, sizeof(uint32_t));
    if (!flat->nodes || !flat->sets.items) return lin_fail_memory(err);
    lin_parallel_for(threads, model->trees.count, lay_out_tree, self);
    return LIN_OK;
}

lin_status lin_model_flatten(const lin_model *model, lin_walk_form form, lin_threads *threads,
                             const lin_flat_model **out, lin_error *err)
{
    _Atomic(lin_flat_model *) *kept = &((lin_model *)model)->flat[form];
    *out = atomic_load(kept);
    if (*out) return LIN_OK;

    lin_flat_model *flat = calloc(1, sizeof *flat);
    if (!flat) return lin_fail_memory(err);
    flat->trees = calloc(model->trees.count + 1, sizeof *flat->trees);
    flattening self = {model, form, flat,
                       .surveys = calloc(model->trees.count + 1, sizeof(tree_survey))};
    lin_status status =
        flat->trees && self.surveys ? flatten(&self, threads, err) : lin_fail_memory(err);
    free(self.surveys);
    lin_used_features_free(&self.used);
    /* Of threads that race here, the first one's is kept. */
    lin_flat_model *none = NULL;
    if (status != LIN_OK || !atomic_compare_exchange_strong(kept, &none, flat)) free_flat(flat);
    *out = atomic_load(kept);
    return status;
}
