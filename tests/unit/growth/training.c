#include "training.h"

#include "cpu/cpu.h"
#include "trees/bins.h"
#include "trees/model_state.h"
#include "trees/params_text.h"

#include <math.h>
#include <stdio.h>

lin_engine *engine_new(lin_settings settings, lin_plugin_open_fn *open_device)
{
    lin_backend host;
    lin_engine *engine = NULL;
    CHECK(lin_cpu_open(&host, &err));
    CHECK(lin_engine_new(&settings, host, open_device, &engine, &err));
    CHECK(lin_register_binning(lin_engine_registry(engine), &err));
    return engine;
}

lin_engine *plain_engine(void)
{
    return engine_new((lin_settings){.device = LIN_DEVICE_NEVER, .threads = 2, .no_reuse = true},
                      NULL);
}

uint64_t boost_runs(lin_engine *engine, lin_side side)
{
    lin_event_sum *sums = NULL;
    size_t count = 0;
    CHECK(lin_events_by_site(lin_engine_events(engine), &sums, &count, &err));
    uint64_t runs = 0;
    for (size_t i = 0; i < count; i++)
        if (sums[i].kind == LIN_EVENT_OPERATOR && sums[i].side == side &&
            !strcmp(sums[i].opcode, "boost"))
            runs += sums[i].tally.count;
    free(sums);
    return runs;
}

void require_cuda(void)
{
    lin_engine *engine = engine_new((lin_settings){0}, NULL);
    lin_error err = {0};
    lin_status status = lin_engine_start_device(engine, &err);
    lin_engine_free(engine);
    if (status == LIN_OK) return;
    print_message("skipped: %s\n", err.message);
    skip();
}

lin_data_set in_batches(test_batches *source)
{
    return (lin_data_set){.table = {.cols = source->table.cols, .columns = source->table.columns},
                          .batches = test_batches_open(source)};
}

/* ---- Training ------------------------------------------------------------------------------ */

lin_tree_params params_of(const char *text, const sample *on)
{
    lin_tree_params params = lin_tree_params_default();
    char key[64], value[128];
    for (int length = 0; sscanf(text, " %63[^=]=%127s%n", key, value, &length) == 2; text += length)
        CHECK(lin_tree_params_set(&params, key, value, &err));
    assert_int_equal(strspn(text, " "), strlen(text));
    CHECK(lin_tree_params_finish(&params, on->columns, on->shape.cols, &err));
    return params;
}

lin_status try_training(lin_engine *engine, const sample *on, const char *params,
                        lin_training training, lin_model **out, lin_error *err)
{
    lin_tree_params parsed = params_of(params, on);
    training.params = &parsed;
    training.train = &on->data;
    lin_status status = lin_boost(engine, &training, out, err);
    lin_tree_params_free(&parsed);
    return status;
}

lin_model *train_with(lin_engine *engine, const sample *on, const char *params,
                      lin_training training)
{
    lin_model *model = NULL;
    CHECK(try_training(engine, on, params, training, &model, &err));
    return model;
}

lin_model *train(lin_engine *engine, const sample *on, const char *params)
{
    return train_with(engine, on, params, (lin_training){0});
}

/* ---- Trees --------------------------------------------------------------------------------- */

size_t tree_count(const lin_model *model)
{
    return (size_t)lin_model_rounds(model) * (size_t)lin_model_describe(model)->outputs;
}

const lin_model_tree *tree_at(const lin_model *model, size_t index)
{
    return &model->trees.items[index];
}

int32_t child_for(const lin_model_tree *tree, int32_t node, const float *row)
{
    const lin_model_node *split = &tree->nodes[node];
    float x = row[split->feature];
    if (isnan(x)) return split->missing_left ? split->left : split->right;
    if (!split->categorical) return x < split->threshold ? split->left : split->right;
    for (uint32_t i = 0; i < split->set_count; i++)
        if (tree->categories[split->set_start + i] == (int32_t)x) return split->right;
    return split->left;
}

int32_t leaf_for(const lin_model_tree *tree, const float *row)
{
    int32_t node = 0;
    while (tree->nodes[node].left >= 0)
        node = child_for(tree, node, row);
    return node;
}

int *depths_of(const lin_model_tree *tree)
{
    int *depths = zeroed(tree->node_count, sizeof *depths);
    for (size_t i = 0; i < tree->node_count; i++)
        if (tree->nodes[i].left >= 0)
            depths[tree->nodes[i].left] = depths[tree->nodes[i].right] = depths[i] + 1;
    return depths;
}

/* ---- Comparing ----------------------------------------------------------------------------- */

static bool same_node(const lin_model_tree *first, const lin_model_tree *second, size_t node)
{
    const lin_model_node *a = &first->nodes[node], *b = &second->nodes[node];
    bool same = a->left == b->left && a->right == b->right && a->feature == b->feature &&
                a->missing_left == b->missing_left && a->categorical == b->categorical &&
                a->threshold == b->threshold && a->set_count == b->set_count &&
                a->value == b->value && a->gain == b->gain && a->cover == b->cover;
    for (uint32_t i = 0; same && i < a->set_count; i++)
        same = first->categories[a->set_start + i] == second->categories[b->set_start + i];
    return same;
}

static void print_node(const char *whose, const lin_model_tree *tree, size_t index)
{
    const lin_model_node *node = &tree->nodes[index];
    print_error("  %s left %d, feature %d, threshold %.9g, set of %u, missing %s, gain %.17g, "
                "cover %.17g, value %.9g; %zu nodes\n",
                whose, node->left, node->feature, node->threshold, node->set_count,
                node->missing_left ? "left" : "right", node->gain, node->cover, node->value,
                tree->node_count);
}

bool same_trees(const lin_model *wanted, const lin_model *got, const char *what)
{
    if (tree_count(wanted) != tree_count(got)) {
        print_error("%s: %zu trees, not %zu\n", what, tree_count(got), tree_count(wanted));
        return false;
    }
    for (size_t index = 0; index < tree_count(wanted); index++) {
        const lin_model_tree *a = tree_at(wanted, index), *b = tree_at(got, index);
        /* Trees of unequal size differ in a node that both have. */
        for (size_t node = 0; node < a->node_count && node < b->node_count; node++) {
            if (same_node(a, b, node)) continue;
            int *depths = depths_of(a);
            print_error("%s: tree %zu differs at node %zu, of depth %d\n", what, index, node,
                        depths[node]);
            free(depths);
            print_node("wanted", a, node);
            print_node("got   ", b, node);
            return false;
        }
    }
    return true;
}

bool same_bytes(const lin_model *wanted, const lin_model *got, const char *what)
{
    if (!same_trees(wanted, got, what)) return false;
    lin_text first = {0}, second = {0}, warnings = {0};
    CHECK(lin_model_write(wanted, LIN_XGBOOST_UBJSON, &first, &warnings, &err));
    CHECK(lin_model_write(got, LIN_XGBOOST_UBJSON, &second, &warnings, &err));
    bool same = first.length == second.length && !memcmp(first.data, second.data, first.length);
    if (!same)
        print_error("%s: the trees are equal, but the files are not; base scores %.9g and %.9g\n",
                    what, (double)lin_model_describe(wanted)->base_scores[0],
                    (double)lin_model_describe(got)->base_scores[0]);
    lin_text_free(&first);
    lin_text_free(&second);
    lin_text_free(&warnings);
    return same;
}
