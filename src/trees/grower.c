#include "trees/grower.h"

#include "trees/expansion.h"

#include <stdlib.h>

enum {
    FIRST_NODE_CAPACITY = 1 << 15,
    SMALL_TREE_BYTES = 256 << 10, /* fetched whole, which is quicker than asking for its size */
    EXTRA_PASSES = 4
};

static size_t tree_bytes(int32_t nodes)
{
    return sizeof(lin_tree_header) + (size_t)nodes * sizeof(lin_grown_node);
}

static size_t set_bytes(const lin_growth *job, int32_t nodes)
{
    return (size_t)nodes * (size_t)job->set_words * sizeof(uint32_t);
}

/* ---- Setting up ---------------------------------------------------------------------------- */

static lin_status share_constraints(lin_grower *grower, const lin_tree_params *params,
                                    lin_error *err)
{
    lin_growth *job = &grower->job;
    const lin_feature *features = grower->rows->bins->features;
    size_t count = (size_t)job->feature_count;
    grower->monotone = calloc(count + 1, sizeof *grower->monotone);
    grower->groups = calloc(count + 1, sizeof *grower->groups);
    if (!grower->monotone || !grower->groups) return lin_fail_memory(err);

    bool monotone = false;
    for (size_t i = 0; i < count; i++) {
        if (i < params->monotone_count) grower->monotone[i] = params->monotone[i];
        if (i < params->interaction_count) grower->groups[i] = params->interaction_groups[i];
        if (grower->monotone[i] && features[i].categorical)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "feature %zu (from 0) is categorical, so it cannot be monotone", i);
        monotone |= grower->monotone[i] != 0;
        if (features[i].categorical)
            job->set_words = LIN_MAX(job->set_words, (features[i].value_bins + 31) / 32);
    }
    LIN_TRY(lin_workspace_share(grower->space, monotone ? grower->monotone : NULL, count,
                                &job->monotone, err));
    return lin_workspace_share(grower->space, params->interaction_count ? grower->groups : NULL,
                               count * sizeof *grower->groups, &job->interaction_groups, err);
}

static lin_status prepare_rows(lin_grower *grower, const float *weights, lin_error *err)
{
    lin_growth *job = &grower->job;
    lin_workspace *space = grower->space;
    size_t rows = (size_t)job->rows;
    bool all_one = true;
    job->total_weight = weights ? 0 : (double)rows;
    for (size_t i = 0; weights && i < rows; i++) {
        job->total_weight += weights[i];
        all_one &= weights[i] == 1;
    }
    int exponent = 0;
    (void)frexp(job->total_weight, &exponent);
    job->weight_exponent = exponent;
    job->may_narrow =
        job->total_weight >= LIN_AMPLE_WEIGHT && job->total_weight <= LIN_COUNTABLE_WEIGHT;

    LIN_TRY(lin_workspace_share(space, all_one ? NULL : weights, rows * sizeof *weights,
                                &job->weights, err));
    LIN_TRY(lin_workspace_take(space, rows * sizeof(lin_sums), &job->fixed, err));
    LIN_TRY(lin_workspace_take(space, rows * sizeof *job->positions, &job->positions, err));
    return lin_workspace_take(space, rows * sizeof *job->lists, &job->lists, err);
}

/* Beyond these, larger passes gain little. Sparse data have few rows for so many bins. */
static double histogram_budget(const lin_grower *grower)
{
    const lin_task *task = &grower->space->task;
    double budget = (double)lin_memory_used(lin_engine_memory(task->engine), task->side).budget;
    return LIN_MIN(budget / 4, grower->rows->bins->layout == LIN_PAGE_SPARSE ? 0x1p29 : 0x1p32);
}

static lin_status plan_passes(lin_grower *grower, lin_error *err)
{
    lin_growth *job = &grower->job;
    lin_growth_rules *rules = &job->rules;
    double leaves =
        fmin((double)job->rows, rules->max_depth ? ldexp(1, rules->max_depth) : INFINITY);
    if (rules->max_leaves >= leaves) rules->max_leaves = 0;
    double nodes = rules->max_leaves ? (double)LIN_NODES_PER_LEAF * rules->max_leaves : INFINITY;
    grower->most_nodes = (int32_t)fmin(fmin(nodes, 2 * leaves), 0x1p30) + 1;

    double slot_bytes = (double)LIN_MAX(job->total_bins, 1) * sizeof(lin_sums);
    double affordable = histogram_budget(grower) / slot_bytes;
    double widest = rules->max_depth ? ldexp(1, rules->max_depth - 1) : INFINITY;
    grower->level_by_level =
        !rules->max_leaves && widest <= LIN_MOST_EXPANSIONS && 1.5 * widest <= affordable;

    double slots[2];
    if (grower->level_by_level) {
        /* The deepest level needs no histograms, and each other has half as many as the next. */
        job->most_expansions = (int32_t)widest;
        slots[(rules->max_depth - 1) % 2] = widest;
        slots[rules->max_depth % 2] = fmax(widest / 2, 1);
    } else {
        double useful =
            fmin(fmin(widest, leaves), rules->max_leaves ? rules->max_leaves : INFINITY);
        job->most_expansions =
            (int32_t)fmax(1, fmin(fmin(useful, affordable / 4), LIN_MOST_EXPANSIONS));
        slots[0] = slots[1] = 2.0 * job->most_expansions;
    }
    for (int i = 0; i < 2; i++)
        LIN_TRY(lin_workspace_take(grower->space, (size_t)(slots[i] * slot_bytes),
                                   &job->histograms[i], err));
    LIN_TRY(lin_workspace_take(grower->space, (size_t)rules->max_leaves * sizeof *job->by_rank,
                               &job->by_rank, err));
    return lin_workspace_take(grower->space, (size_t)job->most_expansions * sizeof *job->expansions,
                              &job->expansions, err);
}

static lin_status make_room(lin_grower *grower, int64_t nodes, lin_error *err)
{
    lin_growth *job = &grower->job;
    lin_workspace *space = grower->space;
    int32_t capacity = job->node_capacity = (int32_t)LIN_MIN(nodes, grower->most_nodes);
    LIN_TRY(lin_workspace_take_zeros(space, tree_bytes(capacity), &job->header, err));
    job->nodes = (lin_grown_node *)(job->header + 1);
    LIN_TRY(lin_workspace_take_zeros(space, set_bytes(job, capacity), &job->sets, err));
    LIN_TRY(lin_workspace_take(space,
                               (size_t)capacity * (size_t)job->page_count * sizeof *job->counts,
                               &job->counts, err));

    free(grower->header);
    free(grower->sets);
    grower->header = malloc(tree_bytes(capacity));
    grower->sets = malloc(set_bytes(job, capacity) + 1);
    return grower->header && grower->sets ? LIN_OK : lin_fail_memory(err);
}

lin_status lin_grower_open(lin_grower *grower, lin_workspace *space, const lin_binned_rows *rows,
                           const lin_tree_params *params, const float *weights, lin_error *err)
{
    const lin_bins *bins = rows->bins;
    *grower = (lin_grower){.space = space,
                           .rows = rows,
                           .job = {.rules = params->growth,
                                   .features = rows->features,
                                   .feature_count = bins->cuts->feature_count,
                                   .total_bins = bins->cuts->total_bins,
                                   .rows = bins->rows,
                                   .page_count = (int32_t)bins->page_count}};
    LIN_TRY(share_constraints(grower, params, err));
    LIN_TRY(prepare_rows(grower, weights, err));
    LIN_TRY(plan_passes(grower, err));
    return make_room(grower, FIRST_NODE_CAPACITY, err);
}

void lin_grower_close(lin_grower *grower)
{
    free(grower->header);
    free(grower->sets);
    free(grower->monotone);
    free(grower->groups);
    *grower = (lin_grower){0};
}

/* ---- Growing ------------------------------------------------------------------------------- */

static lin_status run(lin_grower *grower, const char *kernel, lin_error *err)
{
    return lin_workspace_run(grower->space, kernel, &grower->job, err);
}

static lin_status run_on_pages(lin_grower *grower, const char *kernel, const char *then,
                               lin_error *err)
{
    lin_growth *job = &grower->job;
    for (job->page_index = 0;; job->page_index++) {
        job->page = grower->rows->pages[job->page_index];
        LIN_TRY(run(grower, kernel, err));
        if (then) LIN_TRY(run(grower, then, err));
        if (job->page_index == job->page_count - 1) return LIN_OK;
    }
}

static lin_status queue_start(lin_grower *grower, lin_error *err)
{
    grower->job.pass = 0;
    LIN_TRY(run(grower, "tree_begin", err));
    LIN_TRY(run(grower, "tree_measure", err));
    if (grower->job.may_narrow) LIN_TRY(run(grower, "tree_count", err));
    return run_on_pages(grower, "tree_quantise", NULL, err);
}

static lin_status queue_passes(lin_grower *grower, int32_t count, lin_error *err)
{
    lin_growth *job = &grower->job;
    for (int32_t end = job->pass + count; job->pass < end; job->pass++) {
        LIN_TRY(job->pass == 0 ? run_on_pages(grower, "tree_histogram", NULL, err)
                               : run_on_pages(grower, "tree_route", "tree_histogram", err));
        LIN_TRY(run(grower, "tree_evaluate", err));
        LIN_TRY(run(grower, "tree_plan", err));
    }
    return LIN_OK;
}

static lin_status fetch(lin_grower *grower, int32_t nodes, lin_error *err)
{
    return lin_workspace_get(grower->space, grower->header, grower->job.header, tree_bytes(nodes),
                             err);
}

/* Queues as many passes as the last tree took before it looks, so most trees need one look.
 * *fits is false if the tree outgrew its room. */
static lin_status pass_until_done(lin_grower *grower, bool *fits, lin_error *err)
{
    const lin_growth *job = &grower->job;
    int32_t nodes = 1;
    for (int32_t wanted = grower->last_passes + 2;; wanted = LIN_MAX(EXTRA_PASSES, job->pass / 2)) {
        int32_t safe = job->node_capacity == grower->most_nodes
                           ? wanted
                           : (job->node_capacity - nodes) / (2 * job->most_expansions);
        *fits = safe > 0;
        if (!*fits) return LIN_OK;
        LIN_TRY(queue_passes(grower, LIN_MIN(wanted, safe), err));
        LIN_TRY(fetch(grower, 0, err));
        nodes = grower->header->node_count;
        grower->last_passes = grower->header->passes;
        if (grower->header->done) return LIN_OK;
    }
}

static lin_status grow(lin_grower *grower, lin_error *err)
{
    if (grower->level_by_level) {
        LIN_TRY(queue_start(grower, err));
        LIN_TRY(queue_passes(grower, grower->job.rules.max_depth, err));
        return run_on_pages(grower, "tree_route", NULL, err);
    }
    for (;;) {
        bool fits = false;
        LIN_TRY(queue_start(grower, err));
        LIN_TRY(pass_until_done(grower, &fits, err));
        if (fits) return LIN_OK;
        LIN_TRY(make_room(grower, 4 * (int64_t)grower->job.node_capacity, err));
    }
}

static lin_status fetch_tree(lin_grower *grower, lin_error *err)
{
    const lin_growth *job = &grower->job;
    bool small = tree_bytes(job->node_capacity) <= SMALL_TREE_BYTES;
    if (grower->level_by_level && !small) LIN_TRY(fetch(grower, 0, err));
    LIN_TRY(fetch(grower,
                  grower->level_by_level && small ? job->node_capacity : grower->header->node_count,
                  err));
    return lin_workspace_get(grower->space, grower->sets, job->sets,
                             set_bytes(job, grower->header->node_count), err);
}

static lin_status check_finite(const lin_growth *grown, int round, lin_error *err)
{
    const uint32_t *largest = grown->header->largest;
    const char *what =
        lin_bits_are_finite(largest[0]) && lin_bits_are_finite(largest[1]) ? NULL : "gradient";
    for (int32_t i = 0; !what && i < grown->header->node_count; i++)
        if (!isfinite(grown->nodes[i].value)) what = "leaf";
    if (!what) return LIN_OK;
    return lin_fail(err, LIN_ERR_NUMERIC,
                    "a %s in round %d is not finite\n"
                    "A lower learning_rate, or a max_delta_step, may keep training stable.",
                    what, round + 1);
}

lin_status lin_grow_tree(lin_grower *grower, int round, int output, const lin_gradient *gradients,
                         lin_value **out, lin_error *err)
{
    lin_growth *job = &grower->job;
    job->round_key = lin_mix(lin_mix(job->rules.seed, 0), (uint64_t)round);
    job->tree_key = lin_mix(~job->round_key, (uint64_t)output);
    job->gradients = gradients;
    job->margins = lin_margins_of(grower->rows, output);
    LIN_TRY(grow(grower, err));
    LIN_TRY(run(grower, "tree_apply", err));
    LIN_TRY(fetch_tree(grower, err));

    lin_growth on_host = *job;
    on_host.header = grower->header;
    on_host.nodes = (lin_grown_node *)(grower->header + 1);
    on_host.sets = grower->sets;
    LIN_TRY(check_finite(&on_host, round, err));
    return lin_bin_tree_new(&on_host, grower->rows->bins->cuts, out, err);
}
