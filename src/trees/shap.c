/* shap.c: exact, path-dependent Shapley values of trees.
 *
 * On the way to a leaf of value v, feature j lets a share z_j of the cover through, and the row
 * through (o_j = 1) or not (0). With f_j(t) = z_j (1 - t) + o_j t, the leaf gives feature i
 *
 *     v (o_i - z_i) * the integral from 0 to 1 of the product of f_j(t) over all j but i.
 *
 * That product is a polynomial, so Gauss-Legendre quadrature is exact. Products are carried down
 * the tree and sums over leaves back up, so a row costs nodes x depth / 2 operations. */
#include "trees/predict.h"

#include <stdlib.h>

enum { DEEPEST = 2000, TASK_ROWS = 8 };

typedef struct passage {
    double share, row; /* z and o */
} passage;

typedef struct explaining {
    const lin_model *model;
    const lin_flat_model *flat;
    const lin_walk_job *job;
    const lin_tree_groups *groups;
    int points;
    double *places, *weights; /* of the quadrature */
    double *expected;         /* the trees' mean for each output */
    double *work;
    size_t work_size; /* of each worker */
} explaining;

typedef struct descent {
    const explaining *all;
    const lin_model_node *nodes;
    const lin_exact_node *exact;
    bool absent_missing;
    int64_t row;
    passage *passages; /* these two are by slot */
    double *values;
} descent;

/* The roots of the Legendre polynomial, by Newton's method, moved to [0, 1]. */
static void make_quadrature(int count, double *places, double *weights)
{
    for (int i = 0; i < count; i++) {
        double x = cos(M_PI * (i + 0.75) / (count + 0.5)), slope = 1;
        for (int step = 0; step < 8; step++) {
            double lower = 1, value = x;
            for (int degree = 2; degree <= count; degree++) {
                double higher = ((2 * degree - 1) * x * value - (degree - 1) * lower) / degree;
                lower = value;
                value = higher;
            }
            slope = count * (x * value - lower) / (x * x - 1);
            x -= value / slope;
        }
        places[i] = (1 + x) / 2;
        weights[i] = 1 / ((1 - x * x) * slope * slope);
    }
}

static double left_share(const lin_model_node *nodes, const lin_model_node *node)
{
    double left = fmax(nodes[node->left].cover, 0), right = fmax(nodes[node->right].cover, 0);
    return left + right > 0 ? left / (left + right) : 0.5;
}

static double mean_below(const lin_model_node *nodes, int32_t index)
{
    const lin_model_node *node = &nodes[index];
    if (node->left < 0) return node->value;
    double share = left_share(nodes, node);
    return share * mean_below(nodes, node->left) + (1 - share) * mean_below(nodes, node->right);
}

/* `products` holds the product of all f at each point, and becomes the sum over the leaves below
 * of v times their products. What follows it is work space. */
static void descend(const descent *self, int32_t index, double *products)
{
    const explaining *all = self->all;
    const lin_model_node *node = &self->nodes[index];
    int points = all->points;
    if (node->left < 0) {
        for (int q = 0; q < points; q++)
            products[q] *= node->value;
        return;
    }
    const lin_exact_node *split = &self->exact[index];
    double cell = lin_slot_value(&all->job->rows, self->row, split->slot, self->absent_missing);
    int taken = lin_exact_goes_right(all->job, split, cell);
    passage before = self->passages[split->slot];
    double *inverses = products + points, *others = inverses + points, *below = others + points;
    for (int q = 0; q < points; q++) {
        inverses[q] = 1 / (before.share + (before.row - before.share) * all->places[q]);
        others[q] = products[q] * inverses[q];
        products[q] = 0;
    }
    double left = left_share(self->nodes, node), value = 0;
    for (int side = 0; side < 2; side++) {
        passage now = {before.share * (side ? 1 - left : left), side == taken ? before.row : 0};
        if (now.row == 0 && now.share < 1e-280) continue;
        for (int q = 0; q < points; q++)
            below[q] = others[q] * (now.share + (now.row - now.share) * all->places[q]);
        self->passages[split->slot] = now;
        descend(self, node->left + side, below);
        /* The feature's earlier split counted these leaves with its own terms, which go. */
        for (int q = 0; q < points; q++) {
            double term =
                (now.row - now.share) / (now.share + (now.row - now.share) * all->places[q]);
            value +=
                all->weights[q] * below[q] * (term - (before.row - before.share) * inverses[q]);
            products[q] += below[q];
        }
    }
    self->passages[split->slot] = before;
    self->values[split->slot] += value;
}

static void explain_output(descent *self, int output, double *products)
{
    const explaining *all = self->all;
    const lin_walk_job *job = all->job;
    size_t features = (size_t)all->model->header.feature_count;
    for (int32_t at = all->groups->starts[output]; at < all->groups->starts[output + 1]; at++) {
        int32_t i = all->groups->trees[at];
        self->nodes = all->model->trees.items[i].nodes;
        self->exact = (const lin_exact_node *)job->nodes + all->flat->trees[i].root;
        self->absent_missing = all->flat->trees[i].absent_missing;
        for (int q = 0; q < all->points; q++)
            products[q] = 1;
        descend(self, 0, products);
    }
    float *out = job->out + (size_t)(self->row * job->outputs + output) * (features + 1);
    memset(out, 0, features * sizeof *out);
    for (int32_t slot = 0; slot < all->flat->slots; slot++) {
        out[all->flat->slot_features[slot]] = (float)self->values[slot];
        self->values[slot] = 0;
    }
    out[features] =
        (float)(all->expected[output] + job->starts[self->row * job->start_stride + output]);
}

static void explain_rows(void *job, size_t task, int worker)
{
    const explaining *all = job;
    size_t slots = (size_t)all->flat->slots;
    double *work = all->work + (size_t)worker * all->work_size;
    descent self = {.all = all, .passages = (passage *)work, .values = work + 2 * slots};
    for (size_t slot = 0; slot < slots; slot++)
        self.passages[slot] = (passage){1, 1};
    int64_t end = LIN_MIN(all->job->rows.count, (int64_t)(task + 1) * TASK_ROWS);
    for (self.row = (int64_t)task * TASK_ROWS; self.row < end; self.row++)
        for (int output = 0; output < all->job->outputs; output++)
            explain_output(&self, output, work + 3 * slots);
}

lin_status lin_shap(const lin_model *model, const lin_flat_model *flat,
                    const lin_tree_groups *groups, const lin_walk_job *job, lin_threads *threads,
                    lin_error *err)
{
    int depth = 0;
    const int32_t *end = groups->trees + groups->starts[job->outputs];
    for (const int32_t *at = groups->trees; at < end; at++) {
        size_t i = (size_t)*at;
        depth = LIN_MAX(depth, (int)flat->trees[i].depth);
        if (depth > DEEPEST)
            return lin_fail(err, LIN_ERR_UNSUPPORTED,
                            "tree %zu has depth %d, and SHAP values need at most %d", i, depth,
                            DEEPEST);
        if (flat->trees[i].depth > 0 && !(model->trees.items[i].nodes[0].cover > 0))
            return lin_fail(err, LIN_ERR_FORMAT, "tree %zu has no covers, which SHAP values need",
                            i);
    }
    explaining all = {model, flat, job, groups,
                      .points = LIN_MAX((LIN_MIN(depth, flat->slots) + 1) / 2, 1)};
    size_t points = (size_t)all.points, outputs = (size_t)job->outputs;
    /* The last term keeps workers off each other's cache lines. */
    all.work_size = 3 * ((size_t)flat->slots + points * (size_t)(depth + 1)) + 16;
    all.places = calloc(2 * points + outputs + all.work_size * (size_t)lin_threads_count(threads),
                        sizeof(double));
    if (!all.places) return lin_fail_memory(err);
    all.weights = all.places + points;
    all.expected = all.weights + points;
    all.work = all.expected + outputs;
    make_quadrature(all.points, all.places, all.weights);
    for (const int32_t *at = groups->trees; at < end; at++)
        all.expected[model->trees.items[*at].output] +=
            mean_below(model->trees.items[*at].nodes, 0);
    lin_parallel_for(threads, (size_t)(job->rows.count + TASK_ROWS - 1) / TASK_ROWS, explain_rows,
                     &all);
    free(all.places);
    return LIN_OK;
}
