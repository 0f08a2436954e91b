#include "trees/bin_tree.h"

#include "trees/codecs.h"
#include "trees/fixed_point.h"

#include <stdlib.h>

static int32_t words_of(const lin_feature *feature)
{
    return feature->categorical ? (feature->value_bins + 31) / 32 : 0;
}

/* Lists the grown nodes that remain, level by level, and counts them and their sets' words. */
static lin_bin_tree list_kept(const lin_growth *grown, const lin_cuts *cuts, int32_t *order)
{
    lin_bin_tree sizes = {.node_count = 1};
    order[0] = 0;
    for (size_t i = 0; i < sizes.node_count; i++) {
        const lin_grown_node *node = &grown->nodes[order[i]];
        if (!node->kept) continue;
        order[sizes.node_count++] = node->left;
        order[sizes.node_count++] = node->left + 1;
        sizes.set_word_count += (size_t)words_of(&cuts->features[node->split.feature]);
    }
    return sizes;
}

static void copy_kept(const lin_growth *grown, const lin_cuts *cuts, const int32_t *order,
                      lin_bin_tree *tree)
{
    double h_unit = lin_scale_of(grown, grown->header).h_unit;
    int32_t next_child = 1, next_word = 0;
    for (size_t i = 0; i < tree->node_count; i++) {
        const lin_grown_node *from = &grown->nodes[order[i]];
        const lin_tree_split *split = &from->split;
        tree->facts[i] =
            (lin_node_facts){from->kept ? split->gain : 0, (double)from->sums.h * h_unit};
        tree->nodes[i] = (lin_bin_node){.left = LIN_NO_NODE, .set = -1, .value = from->value};
        if (!from->kept) continue;

        int32_t words = words_of(&cuts->features[split->feature]);
        tree->nodes[i] =
            (lin_bin_node){next_child,          split->feature, split->bin, words ? next_word : -1,
                           split->missing_left, from->value};
        for (int32_t word = 0; word < words; word++)
            tree->sets[next_word++] = grown->sets[(int64_t)order[i] * grown->set_words + word];
        next_child += 2;
    }
}

lin_status lin_bin_tree_blank(size_t node_count, size_t set_word_count, lin_value **out,
                              lin_error *err)
{
    size_t bytes = sizeof(lin_bin_tree) +
                   node_count * (sizeof(lin_node_facts) + sizeof(lin_bin_node)) +
                   set_word_count * sizeof(uint32_t);
    lin_bin_tree *tree = malloc(bytes);
    if (!tree) return lin_fail_memory(err);
    *tree = (lin_bin_tree){node_count, set_word_count, .facts = (lin_node_facts *)(tree + 1)};
    tree->nodes = (lin_bin_node *)(tree->facts + node_count);
    tree->sets = (uint32_t *)(tree->nodes + node_count);
    LIN_TRY(lin_opaque_new(tree, bytes, free, out, err));
    (*out)->opaque.codec = &lin_bin_tree_codec;
    return LIN_OK;
}

lin_status lin_bin_tree_new(const lin_growth *grown, const lin_cuts *cuts, lin_value **out,
                            lin_error *err)
{
    int32_t *order = calloc((size_t)grown->header->node_count, sizeof *order);
    if (!order) return lin_fail_memory(err);
    lin_bin_tree sizes = list_kept(grown, cuts, order);
    lin_status status = lin_bin_tree_blank(sizes.node_count, sizes.set_word_count, out, err);
    if (status == LIN_OK) copy_kept(grown, cuts, order, (*out)->opaque.object);
    free(order);
    return status;
}

bool lin_bin_tree_fits(const lin_bin_tree *tree, const lin_cuts *cuts)
{
    int64_t next_child = 1, next_word = 0;
    for (const lin_bin_node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        ptrdiff_t index = node - tree->nodes;
        if (index >= next_child || isnan(node->value) || isnan(tree->facts[index].cover))
            return false;
        if (node->left == LIN_NO_NODE) continue;
        if (node->left != next_child || (uint32_t)node->feature >= (uint32_t)cuts->feature_count)
            return false;
        const lin_feature *feature = &cuts->features[node->feature];
        int32_t words = words_of(feature), last_bits = feature->value_bins % 32;
        if (node->set != (words ? next_word : -1) || node->bin < -1) return false;
        if (!words && node->bin >= feature->value_bins - 1) return false;
        next_child += 2;
        next_word += words;
        if (next_word > (int64_t)tree->set_word_count) return false;
        if (words && last_bits && tree->sets[next_word - 1] >> last_bits) return false;
    }
    return next_child == (int64_t)tree->node_count;
}

static void export_split(const lin_bin_tree *tree, const lin_bin_node *from, const lin_cuts *cuts,
                         lin_model_node *node, lin_model_tree *out)
{
    const lin_feature *feature = &cuts->features[from->feature];
    const float *values = cuts->values + feature->first_bin;
    node->left = from->left;
    node->right = from->left + 1;
    node->feature = from->feature;
    node->missing_left = from->missing_left;
    node->categorical = feature->categorical;
    if (!feature->categorical) {
        node->threshold = from->bin < 0 ? -INFINITY : values[from->bin + 1];
        return;
    }
    node->set_start = (uint32_t)out->category_count;
    for (int32_t word = 0; word < words_of(feature); word++)
        for (uint32_t rest = tree->sets[from->set + word]; rest; rest &= rest - 1)
            out->categories[out->category_count++] =
                (int32_t)values[32 * word + __builtin_ctz(rest)];
    node->set_count = (uint32_t)out->category_count - node->set_start;
}

lin_status lin_bin_tree_export(const lin_bin_tree *tree, const lin_cuts *cuts, lin_model_tree *out,
                               lin_error *err)
{
    size_t members = 0;
    for (size_t i = 0; i < tree->set_word_count; i++)
        members += (size_t)__builtin_popcount(tree->sets[i]);
    out->node_count = tree->node_count;
    out->nodes = calloc(tree->node_count, sizeof *out->nodes);
    out->categories = calloc(members + 1, sizeof *out->categories);
    if (!out->nodes || !out->categories) return lin_fail_memory(err);
    for (size_t i = 0; i < tree->node_count; i++) {
        out->nodes[i] = (lin_model_node){.left = -1,
                                         .right = -1,
                                         .value = tree->nodes[i].value,
                                         .gain = tree->facts[i].gain,
                                         .cover = tree->facts[i].cover};
        if (tree->nodes[i].left != LIN_NO_NODE)
            export_split(tree, &tree->nodes[i], cuts, &out->nodes[i], out);
    }
    return LIN_OK;
}
