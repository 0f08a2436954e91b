/* A slow grower in doubles, which shares nothing with the real one: it has no bins, sums the rows
 * anew for each candidate, and takes one leaf at a time from a plain queue. */
#include "cases.h"
#include "training.h"

#include <math.h>
#include <stdio.h>

typedef struct totals {
    double g, h;
} totals;

typedef struct rule {
    int feature;
    float threshold;
    unsigned set; /* the categories that go right, or 0 for a numeric rule */
    bool missing_left;
} rule;

typedef struct node {
    int *rows, count;
    int depth, left; /* `left` is 0 at a leaf */
    double place;    /* from 0 to 1 along its level */
    double lower, upper;
    totals sums;
    rule best;
    totals best_sides[2];
    double gain;
} node;

typedef struct grower {
    const sample *on;
    lin_tree_params params;
    float *g, *h;
    float *margins; /* the last that the objective was given */
    node *nodes;
    int node_count;
} grower;

static totals add_row(const grower *self, totals sums, int row)
{
    double weight = self->on->weights ? self->on->weights[row] : 1;
    return (totals){sums.g + weight * self->g[row], sums.h + weight * self->h[row]};
}

static double weight_of(const grower *self, const node *bounds, totals sums)
{
    const lin_growth_rules *rules = &self->params.growth;
    double weight =
        -copysign(fmax(fabs(sums.g) - rules->alpha, 0), sums.g) / (sums.h + rules->lambda);
    if (rules->max_delta_step > 0)
        weight = fmin(fmax(weight, -rules->max_delta_step), rules->max_delta_step);
    return fmin(fmax(weight, bounds->lower), bounds->upper);
}

/* Twice the second-order loss of a leaf. */
static double loss_of(const grower *self, const node *bounds, totals sums)
{
    const lin_growth_rules *rules = &self->params.growth;
    double w = weight_of(self, bounds, sums);
    return 2 * (sums.g * w + rules->alpha * fabs(w)) + (sums.h + rules->lambda) * w * w;
}

static bool goes_right(const grower *self, rule by, int row)
{
    float x = sample_row(self->on, row)[by.feature];
    return isnan(x) ? !by.missing_left : by.set ? by.set >> (int)x & 1 : x >= by.threshold;
}

static int direction_of(const grower *self, int feature)
{
    return (size_t)feature < self->params.monotone_count ? self->params.monotone[feature] : 0;
}

static void try_rule(const grower *self, node *leaf, rule by)
{
    const lin_growth_rules *rules = &self->params.growth;
    totals sides[2] = {{0, 0}, {0, 0}};
    for (int i = 0; i < leaf->count; i++) {
        totals *side = &sides[goes_right(self, by, leaf->rows[i])];
        *side = add_row(self, *side, leaf->rows[i]);
    }
    double lighter = fmin(sides[0].h, sides[1].h);
    if (lighter <= 0 || lighter < rules->min_child_weight) return;
    double rise = weight_of(self, leaf, sides[1]) - weight_of(self, leaf, sides[0]);
    double gain = loss_of(self, leaf, leaf->sums) -
                  (loss_of(self, leaf, sides[0]) + loss_of(self, leaf, sides[1]));
    if (direction_of(self, by.feature) * rise < 0 || gain < rules->gamma ||
        gain <= leaf->gain + 1e-11)
        return;
    leaf->gain = gain;
    leaf->best = by;
    memcpy(leaf->best_sides, sides, sizeof sides);
}

/* The least of the column's values that is above `floor`, or infinity. */
static float next_value(const grower *self, int feature, float floor)
{
    float next = INFINITY;
    for (int row = 0; row < self->on->shape.rows; row++) {
        float x = sample_row(self->on, row)[feature];
        if (x > floor && x < next) next = x;
    }
    return next;
}

static void find_split(const grower *self, node *leaf)
{
    for (int feature = 0; feature < self->on->shape.cols; feature++) {
        if (self->on->columns && self->on->columns[feature].categorical) {
            for (unsigned set = 1; set < 1U << self->on->shape.categories; set++)
                try_rule(self, leaf, (rule){feature, 0, set, true});
            continue;
        }
        rule by = {feature, -INFINITY, 0, false};
        while ((by.threshold = next_value(self, feature, by.threshold)) < INFINITY)
            for (int missing_left = 0; missing_left < 2; missing_left++) {
                by.missing_left = missing_left;
                try_rule(self, leaf, by);
            }
    }
}

static void add_leaf(grower *self, node leaf)
{
    for (int i = 0; i < leaf.count; i++)
        leaf.sums = add_row(self, leaf.sums, leaf.rows[i]);
    int most = self->params.growth.max_depth;
    if (most == 0 || leaf.depth < most) find_split(self, &leaf);
    self->nodes[self->node_count++] = leaf;
}

static void split_leaf(grower *self, node *parent)
{
    parent->left = self->node_count;
    int direction = direction_of(self, parent->best.feature);
    double middle = (weight_of(self, parent, parent->best_sides[0]) +
                     weight_of(self, parent, parent->best_sides[1])) /
                    2;
    for (int side = 0; side < 2; side++) {
        node child = {.rows = zeroed((size_t)parent->count, sizeof(int)),
                      .depth = parent->depth + 1,
                      .place = parent->place + ldexp(side, -1 - parent->depth),
                      .lower = parent->lower,
                      .upper = parent->upper};
        if (direction) *((direction > 0) == side ? &child.lower : &child.upper) = middle;
        for (int i = 0; i < parent->count; i++)
            if (goes_right(self, parent->best, parent->rows[i]) == side)
                child.rows[child.count++] = parent->rows[i];
        add_leaf(self, child);
    }
}

static bool comes_first(const grower *self, const node *a, const node *b)
{
    if (self->params.growth.best_first) return a->gain > b->gain;
    return a->depth != b->depth ? a->depth < b->depth : a->place < b->place;
}

static void grow(grower *self)
{
    int rows = self->on->shape.rows, most = self->params.growth.max_leaves;
    self->nodes = zeroed(2 * (size_t)rows, sizeof *self->nodes);
    node root = {zeroed((size_t)rows, sizeof(int)), rows, .lower = -INFINITY, .upper = INFINITY};
    for (int row = 0; row < rows; row++)
        root.rows[row] = row;
    add_leaf(self, root);
    for (int leaves = 1; most == 0 || leaves < most; leaves++) {
        node *first = NULL;
        for (node *leaf = self->nodes; leaf < self->nodes + self->node_count; leaf++)
            if (!leaf->left && leaf->gain > 0 && (!first || comes_first(self, leaf, first)))
                first = leaf;
        if (!first) return;
        split_leaf(self, first);
    }
}

/* ---- Comparing ----------------------------------------------------------------------------- */

static bool near(double got, double wanted)
{
    return fabs(got - wanted) <= 1e-6 * fabs(wanted) + 1e-9;
}

/* A set of categories may be stored as its complement, with the children exchanged. */
static bool matches(const grower *self, const node *wanted, const lin_model_tree *tree,
                    int32_t index)
{
    const lin_model_node *got = &tree->nodes[index];
    double value = self->params.growth.learning_rate * weight_of(self, wanted, wanted->sums);
    bool same =
        near(got->value, value) && near(got->cover, wanted->sums.h) &&
        (got->left >= 0) == (wanted->left > 0) &&
        (!wanted->left || (got->feature == wanted->best.feature && near(got->gain, wanted->gain)));
    if (!same) {
        print_error("node %d has value %g, cover %g, feature %d and gain %g, not %g, %g, %d, %g\n",
                    index, got->value, got->cover, got->feature, got->gain, value, wanted->sums.h,
                    wanted->best.feature, wanted->left ? wanted->gain : 0);
        return false;
    }
    for (int side = 0; wanted->left && side < 2; side++) {
        const node *child = &self->nodes[wanted->left + side];
        int32_t next = child_for(tree, index, sample_row(self->on, child->rows[0]));
        if (!wanted->best.set && next != (side ? got->right : got->left)) return false;
        for (int i = 1; i < child->count; i++)
            if (child_for(tree, index, sample_row(self->on, child->rows[i])) != next) return false;
        if (!matches(self, child, tree, next)) return false;
    }
    return true;
}

static bool give_gradients(void *user, const float *margins, float *gradients, float *hessians)
{
    grower *self = user;
    size_t bytes = (size_t)self->on->shape.rows * sizeof(float);
    memcpy(self->margins, margins, bytes);
    memcpy(gradients, self->g, bytes);
    memcpy(hessians, self->h, bytes);
    return true;
}

/* The gradients have so few bits that fixed point keeps them all. */
static void draw_gradients(grower *self)
{
    size_t rows = (size_t)self->on->shape.rows;
    self->g = zeroed(rows, sizeof(float));
    self->h = zeroed(rows, sizeof(float));
    self->margins = zeroed(rows, sizeof(float));
    uint64_t state = rows;
    for (size_t row = 0; row < rows; row++) {
        self->g[row] = (float)(round(sin((double)self->on->labels[row]) * 16000) / 16384);
        self->h[row] = (float)(round(uniform(&state) * 12000 + 4000) / 16384);
    }
}

static bool confirms(lin_engine *engine, const sample *on, const char *params)
{
    grower self = {.on = on, .params = params_of(params, on)};
    draw_gradients(&self);
    grow(&self);
    assert_true(self.node_count > 3);

    char text[256];
    (void)snprintf(text, sizeof text, "n_estimators=2 base_score=0 %s", params);
    lin_model *model =
        train_with(engine, on, text, (lin_training){.objective = give_gradients, .user = &self});
    const lin_model_tree *tree = tree_at(model, 0);
    bool same = matches(&self, self.nodes, tree, 0);
    /* The second round saw the first tree's values. */
    for (int row = 0; same && row < on->shape.rows; row++)
        same = self.margins[row] == (float)tree->nodes[leaf_for(tree, sample_row(on, row))].value;
    if (!same) print_error("%d x %d, %s: differs\n", on->shape.rows, on->shape.cols, params);

    lin_model_free(model);
    for (int i = 0; i < self.node_count; i++)
        free(self.nodes[i].rows);
    free(self.nodes);
    free(self.g);
    free(self.h);
    free(self.margins);
    lin_tree_params_free(&self.params);
    return same;
}

void splits_match_an_exact_grower(void **state)
{
    (void)state;
    static const sample_shape shapes[] = {
        {400, 5, .levels = 50},
        {400, 5, .levels = 30, .missing = 0.3},
        {400, 5, .levels = 30, .missing = 0.1, .weights = WHOLE_WEIGHTS},
        {400, 40, .levels = 6, .flags = 21},
        {900, 8, .levels = 20, .missing = 0.2, .zeros = 0.88}};
    static const char *const rules[] = {
        "max_depth=4",
        "max_depth=0 lambda=0 min_child_weight=0",
        "max_depth=5 lambda=7 min_child_weight=9",
        "max_depth=5 alpha=1.3",
        "max_depth=7 gamma=0.4",
        "max_depth=4 max_delta_step=0.6 learning_rate=1",
        "max_depth=5 monotone_constraints=[1,-1,0,1]",
        "max_depth=6 max_leaves=11",
        "max_depth=0 max_leaves=23 grow_policy=lossguide",
        "max_depth=4 max_leaves=13 grow_policy=lossguide gpu_batch_nrows=64"};
    static const struct {
        sample_shape shape;
        const char *params;
    } others[] = {
        /* Without lambda, the best set is among the sorted ones. */
        {{500, 4, .levels = 9, .categories = 6}, "max_depth=3 lambda=0 min_child_weight=0"},
        {{500, 4, .levels = 9, .categories = 3}, "max_depth=3"},
        {{400, 5, .levels = 30, .weights = HUGE_WEIGHTS}, "max_depth=2"},
        {{1500, 2, .levels = 600, .missing = 0.1}, "max_depth=3 max_bin=1024"},
        {{140000, 3, .levels = 4, .flags = 1}, "max_depth=3"},
        {{70000, 4, .levels = 4, .zeros = 0.85}, "max_depth=3"}};

    lin_engine *engine = plain_engine();
    int failures = 0;
    for (size_t i = 0; i < LIN_COUNT(shapes); i++) {
        sample on = sample_new(shapes[i], i);
        for (size_t k = 0; k < LIN_COUNT(rules); k++)
            failures += !confirms(engine, &on, rules[k]);
        sample_free(&on);
    }
    for (size_t i = 0; i < LIN_COUNT(others); i++) {
        sample on = sample_new(others[i].shape, i);
        failures += !confirms(engine, &on, others[i].params);
        sample_free(&on);
    }
    lin_engine_free(engine);
    assert_int_equal(failures, 0);
}
