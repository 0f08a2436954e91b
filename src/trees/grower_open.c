/* grower_open.c: how wide a grower's passes are, and its memory on each shard. */
#include "trees/grower.h"

#include "trees/expansion.h"

#include <stdlib.h>

enum { FIRST_NODE_CAPACITY = 1 << 15, MOST_WAITING_BYTES = 1 << 20 };

static lin_status list_constraints(lin_grower *grower, const lin_tree_params *params,
                                   lin_growth *job, lin_error *err)
{
    const lin_feature *features = grower->rows->bins->features;
    size_t count = (size_t)job->feature_count;
    grower->monotone = calloc(count + 1, sizeof *grower->monotone);
    grower->groups = calloc(count + 1, sizeof *grower->groups);
    if (!grower->monotone || !grower->groups) return lin_fail_memory(err);

    for (size_t i = 0; i < count; i++) {
        if (i < params->monotone_count) grower->monotone[i] = params->monotone[i];
        if (i < params->interaction_count) grower->groups[i] = params->interaction_groups[i];
        if (grower->monotone[i] && features[i].categorical)
            return lin_fail(err, LIN_ERR_ARGUMENT,
                            "feature %zu (from 0) is categorical, so it cannot be monotone", i);
        if (grower->monotone[i]) job->monotone = grower->monotone;
        if (features[i].categorical)
            job->set_words = LIN_MAX(job->set_words, (features[i].value_bins + 31) / 32);
    }
    if (params->interaction_count) job->interaction_groups = grower->groups;
    return LIN_OK;
}

static void describe_weights(const lin_target_set *targets, lin_growth *job)
{
    int exponent = 0;
    (void)frexp(targets->total_weight, &exponent);
    job->total_weight = targets->total_weight;
    job->weight_exponent = exponent;
    job->weighted = targets->weighted;
    job->may_narrow =
        job->total_weight >= LIN_AMPLE_WEIGHT && job->total_weight <= LIN_COUNTABLE_WEIGHT;
}

/* Beyond these, larger passes gain little. Sparse data have few rows for so many bins. */
static lin_status find_histogram_budget(const lin_grower *grower, double *out, lin_error *err)
{
    double budget = grower->rows->bins->layout == LIN_PAGE_SPARSE ? 0x1p29 : 0x1p32;
    for (int shard = 0; shard < grower->shards->count; shard++)
        budget = LIN_MIN(budget, (double)grower->shards->items[shard].room / 4);
    *out = budget;
    return lin_ranks_reduce_doubles(grower->shards->ranks, LIN_COMBINE_MIN, out, 1, err);
}

/* Gives the bytes of the histograms of even and of odd passes. */
static void plan_passes(lin_grower *grower, lin_growth *job, double budget, size_t bytes[2])
{
    lin_growth_rules *rules = &job->rules;
    double leaves = fmin((double)lin_total_rows(grower->rows->state.targets),
                         rules->max_depth ? ldexp(1, rules->max_depth) : INFINITY);
    if (rules->max_leaves >= leaves) rules->max_leaves = 0;
    double nodes = rules->max_leaves ? (double)LIN_NODES_PER_LEAF * rules->max_leaves : INFINITY;
    grower->most_nodes = (int32_t)fmin(fmin(nodes, 2 * leaves), 0x1p30) + 1;

    double slot_bytes = (double)LIN_MAX(job->total_bins, 1) * sizeof(lin_sums);
    double affordable = budget / slot_bytes;
    double widest = rules->max_depth ? ldexp(1, rules->max_depth - 1) : INFINITY;
    grower->level_by_level =
        !rules->max_leaves && widest <= LIN_MOST_EXPANSIONS && 1.5 * widest <= affordable;

    if (grower->level_by_level) {
        /* The deepest level needs no histograms, and each other has half as many as the next. */
        job->most_expansions = (int32_t)widest;
        bytes[(rules->max_depth - 1) % 2] = (size_t)(widest * slot_bytes);
        bytes[rules->max_depth % 2] = (size_t)(fmax(widest / 2, 1) * slot_bytes);
        return;
    }
    double useful = fmin(fmin(widest, leaves), rules->max_leaves ? rules->max_leaves : INFINITY);
    job->most_expansions =
        (int32_t)fmax(1, fmin(fmin(useful, affordable / 4), LIN_MOST_EXPANSIONS));
    bytes[0] = bytes[1] = (size_t)(2.0 * job->most_expansions * slot_bytes);
}

static lin_status place_job(lin_grower *grower, int shard, const size_t histogram_bytes[2],
                            lin_error *err)
{
    lin_growth *job = &grower->jobs[shard];
    lin_workspace *space = &grower->shards->items[shard].space;
    const lin_dealt_pages *pages = &grower->rows->shards[shard];
    size_t features = (size_t)job->feature_count;
    job->features = pages->features;
    job->page_count = pages->cells ? (int32_t)pages->cells->steps : 0;
    if (!pages->cells) job->features = grower->rows->bins->features;
    LIN_TRY(lin_workspace_share(space, job->monotone, features, &job->monotone, err));
    LIN_TRY(lin_workspace_share(space, job->interaction_groups, features * sizeof *grower->groups,
                                &job->interaction_groups, err));
    for (int i = 0; i < 2; i++)
        LIN_TRY(lin_workspace_take(space, histogram_bytes[i], &job->histograms[i], err));
    LIN_TRY(lin_workspace_take(space, (size_t)pages->longest_page * sizeof *job->lists, &job->lists,
                               err));
    LIN_TRY(lin_workspace_take(space, (size_t)job->rules.max_leaves * sizeof *job->by_rank,
                               &job->by_rank, err));
    return lin_workspace_take(space, (size_t)job->most_expansions * sizeof *job->expansions,
                              &job->expansions, err);
}

/* A tree whose passes are not known beforehand is watched as it grows, so it has no need to wait.
 */
static int count_places(const lin_grower *grower, int most_waiting)
{
    const lin_shard *shard = grower->shards->items;
    if (shard->space.task.side == LIN_HOST || lin_shards_are_several(grower->shards) ||
        !grower->level_by_level)
        return 1;
    size_t tree_bytes =
        lin_grown_bytes(grower->most_nodes) + lin_grown_set_bytes(grower->jobs, grower->most_nodes);
    size_t fitting = LIN_MIN(shard->room / 256, MOST_WAITING_BYTES) / tree_bytes;
    return LIN_MAX(1, LIN_MIN((int)fitting, most_waiting));
}

lin_status lin_grower_make_room(lin_grower *grower, int64_t nodes, lin_error *err)
{
    int32_t capacity = (int32_t)LIN_MIN(nodes, grower->most_nodes);
    size_t tree_bytes = (size_t)grower->places.count * lin_grown_bytes(capacity);
    size_t set_bytes = (size_t)grower->places.count * lin_grown_set_bytes(grower->jobs, capacity);
    for (int shard = 0; shard < grower->shards->count; shard++) {
        lin_growth *job = &grower->jobs[shard];
        lin_workspace *space = &grower->shards->items[shard].space;
        job->node_capacity = capacity;
        LIN_TRY(lin_workspace_take_zeros(space, tree_bytes, &job->header, err));
        job->nodes = (lin_grown_node *)(job->header + 1);
        LIN_TRY(lin_workspace_take_zeros(space, set_bytes, &job->sets, err));
        LIN_TRY(lin_workspace_take(space,
                                   (size_t)capacity * (size_t)job->page_count * sizeof *job->counts,
                                   &job->counts, err));
    }
    grower->places.headers = grower->jobs[0].header;
    grower->places.sets = grower->jobs[0].sets;
    free(grower->header);
    free(grower->sets);
    grower->header = malloc(tree_bytes);
    grower->sets = malloc(set_bytes + 1);
    return grower->header && grower->sets ? LIN_OK : lin_fail_memory(err);
}

lin_status lin_grower_open(lin_grower *grower, lin_binned_rows *rows, const lin_tree_params *params,
                           int most_waiting, lin_error *err)
{
    const lin_bins *bins = rows->bins;
    *grower = (lin_grower){.rows = rows, .shards = rows->state.shards};
    lin_growth job = {.rules = params->growth,
                      .feature_count = bins->cuts->feature_count,
                      .total_bins = bins->cuts->total_bins,
                      .page.layout = bins->layout,
                      .only_page = bins->page_count == 1 && !grower->shards->ranks};
    size_t histogram_bytes[2] = {0};
    LIN_TRY(list_constraints(grower, params, &job, err));
    describe_weights(rows->state.targets, &job);
    double budget = 0;
    LIN_TRY(find_histogram_budget(grower, &budget, err));
    plan_passes(grower, &job, budget, histogram_bytes);
    for (int shard = 0; shard < grower->shards->count; shard++) {
        grower->jobs[shard] = job;
        LIN_TRY(place_job(grower, shard, histogram_bytes, err));
    }
    grower->expansions = malloc((size_t)job.most_expansions * sizeof *grower->expansions);
    grower->ranges = malloc(2 * (size_t)job.most_expansions * sizeof *grower->ranges);
    if (!grower->expansions || !grower->ranges) return lin_fail_memory(err);
    grower->places.count = count_places(grower, most_waiting);
    return lin_grower_make_room(grower, FIRST_NODE_CAPACITY, err);
}

void lin_grower_close(lin_grower *grower)
{
    free(grower->header);
    free(grower->sets);
    free(grower->monotone);
    free(grower->groups);
    free(grower->expansions);
    free(grower->ranges);
    *grower = (lin_grower){0};
}

void lin_grower_set_learning_rate(lin_grower *grower, double rate)
{
    for (size_t shard = 0; shard < LIN_COUNT(grower->jobs); shard++)
        grower->jobs[shard].rules.learning_rate = rate;
}
