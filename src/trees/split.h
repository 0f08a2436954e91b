/* split.h: the arithmetic that decides a split. A back end may try candidates in any order. */
#ifndef LIN_TREES_SPLIT_H
#define LIN_TREES_SPLIT_H

#include "trees/fixed_point.h"

/* ---- Weights and scores -------------------------------------------------------------------- */

LIN_PORTABLE double lin_shrunk(double g, double alpha)
{
    return g > alpha ? g - alpha : g < -alpha ? g + alpha : 0;
}

/* Before the learning rate. */
LIN_PORTABLE double lin_leaf_weight(const lin_growth_rules *rules, double g, double h, double lower,
                                    double upper)
{
    double weight = h > 0 ? -lin_shrunk(g, rules->alpha) / (h + rules->lambda) : 0;
    double step = rules->max_delta_step;
    if (step > 0) weight = weight > step ? step : weight < -step ? -step : weight;
    return weight > upper ? upper : weight < lower ? lower : weight;
}

LIN_PORTABLE double lin_score_at(const lin_growth_rules *rules, double g, double h, double weight)
{
    return -(2 * g * weight + (h + rules->lambda) * weight * weight +
             2 * rules->alpha * fabs(weight));
}

/* What the search for one node's split needs. */
typedef struct lin_search {
    const lin_growth_rules *rules;
    lin_sums total;
    double g_unit, h_unit;
    double lower, upper;
    double least_h; /* of a child */
    double score;   /* of the node as a leaf */
    bool clipped;   /* weights may be, so scores need the long formula */
} lin_search;

LIN_PORTABLE lin_search lin_search_of(const lin_growth *job, const lin_scale *scale,
                                      const lin_grown_node *node)
{
    const lin_growth_rules *rules = &job->rules;
    double g = (double)node->sums.g * scale->g_unit, h = (double)node->sums.h * scale->h_unit;
    lin_search search = {rules,
                         node->sums,
                         scale->g_unit,
                         scale->h_unit,
                         node->lower,
                         node->upper,
                         rules->min_child_weight,
                         0,
                         rules->max_delta_step > 0 || job->monotone};
    /* As in LightGBM, a child's rows are estimated by its share of the hessian. */
    if (rules->min_child_samples > 0 && node->rows > 0)
        search.least_h =
            LIN_MAX(search.least_h, (rules->min_child_samples - 0.5) * h / (double)node->rows);
    search.score =
        lin_score_at(rules, g, h, lin_leaf_weight(rules, g, h, node->lower, node->upper));
    return search;
}

/* The gain of sending `left` to the left, or 0 if that is not allowed or gains nothing.
 * `direction` is the feature's monotone constraint. */
LIN_PORTABLE double lin_gain(const lin_search *search, lin_sums left, int direction)
{
    const lin_growth_rules *rules = search->rules;
    lin_sums right = lin_sums_less(search->total, left);
    double gl = (double)left.g * search->g_unit, hl = (double)left.h * search->h_unit;
    double gr = (double)right.g * search->g_unit, hr = (double)right.h * search->h_unit;
    if (left.h <= 0 || right.h <= 0 || hl < search->least_h || hr < search->least_h) return 0;

    double score;
    if (search->clipped) {
        double wl = lin_leaf_weight(rules, gl, hl, search->lower, search->upper);
        double wr = lin_leaf_weight(rules, gr, hr, search->lower, search->upper);
        if (direction * (wr - wl) < 0) return 0;
        score = lin_score_at(rules, gl, hl, wl) + lin_score_at(rules, gr, hr, wr);
    } else {
        gl = lin_shrunk(gl, rules->alpha);
        gr = lin_shrunk(gr, rules->alpha);
        hl += rules->lambda;
        hr += rules->lambda;
        score = (gl * gl * hr + gr * gr * hl) / (hl * hr);
    }
    /* Relative, so that the label's unit does not matter. Less than this is rounding. */
    double gain = score - search->score;
    return gain > 1e-12 * fabs(score) && gain >= rules->gamma ? gain : 0;
}

/* ---- Candidates ---------------------------------------------------------------------------- */

LIN_PORTABLE lin_tree_split lin_no_split(void)
{
    lin_tree_split none = {{0, 0}, 0, 0, 0, LIN_SPLIT_VALUE, false};
    return none;
}

/* Ties go to the lower feature, kind and bin, and then to sending missing values right. */
LIN_PORTABLE bool lin_split_beats(const lin_tree_split *a, const lin_tree_split *b)
{
    if (a->gain != b->gain || a->gain == 0) return a->gain > b->gain;
    if (a->feature != b->feature) return a->feature < b->feature;
    if (a->kind != b->kind) return a->kind < b->kind;
    return a->bin != b->bin ? a->bin < b->bin : !a->missing_left && b->missing_left;
}

LIN_PORTABLE void lin_try_split(const lin_search *search, lin_tree_split candidate, int direction,
                                lin_tree_split *best)
{
    candidate.gain = lin_gain(search, candidate.left, direction);
    if (candidate.gain >= best->gain && lin_split_beats(&candidate, best)) *best = candidate;
}

/* A numeric feature's candidates are this for each `bin` from -1 to value_bins - 2, where `below`
 * sums the bins up to it. An empty bin can be skipped, since it only ties with the one before. */
LIN_PORTABLE void lin_try_value(const lin_search *search, int32_t feature, int32_t zero_bin,
                                int32_t bin, lin_sums below, lin_sums missing, int direction,
                                lin_tree_split *best)
{
    /* Where the node has no missing values, they will go the way of zero. */
    bool none = lin_sums_empty(missing);
    lin_tree_split candidate = {below, 0, feature, bin, LIN_SPLIT_VALUE, none && zero_bin <= bin};
    lin_try_split(search, candidate, direction, best);
    if (none) return;
    candidate.left = lin_sums_add(below, missing);
    candidate.missing_left = true;
    lin_try_split(search, candidate, direction, best);
}

/* A categorical feature with fewer value bins than max_cat_to_onehot tries each bin alone, as
 * LIN_SPLIT_ONE_CATEGORY. Any other orders its non-empty value bins by rank, for each of the two
 * kinds of set, and tries the first 1, 2, ... max_cat_threshold of them. `right` sums the bins
 * that go right; missing values, and the categories that the node lacks, go left. */
LIN_PORTABLE void lin_try_set(const lin_search *search, int32_t feature, lin_split_kind kind,
                              int32_t last_bin, lin_sums right, lin_tree_split *best)
{
    lin_tree_split candidate = {
        lin_sums_less(search->total, right), 0, feature, last_bin, kind, true};
    lin_try_split(search, candidate, 0, best);
}

typedef struct lin_rank {
    double ratio;
    int32_t bin;
} lin_rank;

LIN_PORTABLE lin_rank lin_category_rank(const lin_search *search, lin_split_kind kind,
                                        lin_sums sums, int32_t bin)
{
    double h = (double)sums.h * search->h_unit + search->rules->lambda;
    double ratio = h > 0 ? (double)sums.g * search->g_unit / h : 0;
    lin_rank rank = {kind == LIN_SPLIT_LOW_SET ? ratio : -ratio, bin};
    return rank;
}

LIN_PORTABLE bool lin_rank_before(lin_rank a, lin_rank b)
{
    return a.ratio != b.ratio ? a.ratio < b.ratio : a.bin < b.bin;
}

/* One word of a categorical split's set. `bins` is its feature's part of the node's histogram. */
LIN_PORTABLE uint32_t lin_set_word(const lin_search *search, const lin_tree_split *split,
                                   const lin_sums *bins, int32_t value_bins, int32_t word)
{
    lin_rank last = lin_category_rank(search, split->kind, bins[split->bin], split->bin);
    uint32_t members = 0;
    for (int32_t bin = word * 32; bin < value_bins && bin < word * 32 + 32; bin++) {
        bool member =
            bin == split->bin ||
            (split->kind != LIN_SPLIT_ONE_CATEGORY && !lin_sums_empty(bins[bin]) &&
             lin_rank_before(lin_category_rank(search, split->kind, bins[bin], bin), last));
        members |= (uint32_t)member << bin % 32;
    }
    return members;
}

/* ---- Routing ------------------------------------------------------------------------------- */

/* `set` is NULL for a numeric feature. */
LIN_PORTABLE bool lin_goes_right(int32_t bin, int32_t value_bins, int32_t last_left,
                                 bool missing_left, const uint32_t *set)
{
    if (bin >= value_bins) return !missing_left;
    return set ? set[bin / 32] >> bin % 32 & 1 : bin > last_left;
}

LIN_PORTABLE float lin_walk_row(const lin_walk *job, int64_t row)
{
    const lin_bin_node *node = job->nodes;
    while (node->left != LIN_NO_NODE) {
        int32_t bin = lin_page_bin(&job->page, job->features, row, node->feature);
        node = job->nodes + node->left +
               lin_goes_right(bin, job->features[node->feature].value_bins, node->bin,
                              node->missing_left, node->set < 0 ? NULL : job->sets + node->set);
    }
    return node->value;
}

#endif
