/* grower.c: the passes of one tree. */
#include "trees/grower.h"

#include "trees/expansion.h"

#include <stddef.h>

enum {
    EXTRA_PASSES = 4,
    GRID_BYTES = offsetof(lin_tree_header, node_count), /* all that lin_scale_of reads */
    WEIGHED = LIN_GRADIENTS | LIN_WEIGHTS,
    QUANTISED = LIN_POSITIONS | LIN_FIXED
};

/* ---- Kernels ------------------------------------------------------------------------------- */

static lin_status run_on_shards(lin_grower *grower, const char *kernel, lin_error *err)
{
    for (int shard = 0; shard < grower->shards->count; shard++) {
        grower->jobs[shard].pass = grower->pass;
        LIN_TRY(lin_workspace_run(&grower->shards->items[shard].space, kernel, &grower->jobs[shard],
                                  err));
    }
    return LIN_OK;
}

static lin_growth *job_on(lin_grower *grower, const lin_row_block *block)
{
    lin_growth *job = &grower->jobs[block->range.shard];
    job->pass = grower->pass;
    job->first_row = grower->rows->state.targets->first_row + block->range.first_row;
    job->rows = block->range.rows;
    job->gradients = lin_block_gradients(block, grower->output);
    job->margins = lin_block_margins(block, grower->output);
    job->weights = block->fields[LIN_ROW_WEIGHTS];
    job->fixed = block->fields[LIN_ROW_FIXED];
    job->positions = block->fields[LIN_ROW_POSITIONS];
    job->page_index = (int32_t)block->range.step;
    return job;
}

static lin_status run_on_blocks(lin_grower *grower, const char *kernel, unsigned reads,
                                unsigned writes, lin_error *err)
{
    lin_row_state *state = &grower->rows->state;
    for (lin_row_block *block = state->blocks; block < state->blocks + state->block_count;
         block++) {
        LIN_TRY(lin_row_state_visit(state, block, reads, writes, err));
        LIN_TRY(lin_workspace_run(block->space, kernel, job_on(grower, block), err));
    }
    return LIN_OK;
}

static lin_status run_on_page(lin_grower *grower, const lin_page_visit *at, const char *kernel,
                              lin_error *err)
{
    lin_growth *job = job_on(grower, at->block);
    job->page = at->page;
    job->page_index = at->step;
    return lin_workspace_run(at->block->space, kernel, job, err);
}

static lin_status run_on_pages(lin_grower *grower, const char *kernel, const char *then,
                               unsigned reads, unsigned writes, lin_error *err)
{
    for (size_t index = 0; index < grower->rows->bins->page_count; index++) {
        lin_page_visit at;
        LIN_TRY(lin_binned_rows_visit(grower->rows, index, reads, writes, &at, err));
        LIN_TRY(run_on_page(grower, &at, kernel, err));
        if (then) LIN_TRY(run_on_page(grower, &at, then, err));
    }
    return LIN_OK;
}

lin_status lin_grower_fetch(lin_grower *grower, int32_t nodes, lin_error *err)
{
    return lin_workspace_get(&grower->shards->items[0].space, grower->header,
                             grower->jobs[0].header, lin_grown_bytes(nodes), err);
}

/* ---- The root ------------------------------------------------------------------------------ */

static lin_status find_grid(lin_grower *grower, lin_error *err)
{
    LIN_TRY(run_on_blocks(grower, "tree_measure", WEIGHED, 0, err));
    LIN_TRY(lin_sum_measure(grower, err));
    if (!grower->jobs[0].may_narrow) return LIN_OK;
    LIN_TRY(run_on_blocks(grower, "tree_count", WEIGHED, 0, err));
    return lin_sum_count(grower, err);
}

static lin_status put_grid(lin_grower *grower, const lin_tree_header *header, lin_error *err)
{
    for (int shard = 0; shard < grower->shards->count; shard++)
        LIN_TRY(lin_workspace_put(&grower->shards->items[shard].space, grower->jobs[shard].header,
                                  header, GRID_BYTES, err));
    return LIN_OK;
}

static lin_status add_to_root(void *user, const lin_page_visit *at, lin_error *err)
{
    lin_grower *grower = user;
    if (grower->late_scorer) {
        LIN_TRY(lin_scorer_some_gradients(grower->late_scorer, at->block, at->page.first_row,
                                          at->page.rows, err));
        LIN_TRY(run_on_page(grower, at, "tree_quantise", err));
    }
    return run_on_page(grower, at, "tree_histogram", err);
}

static lin_status pass_over_root(lin_grower *grower, unsigned reads, unsigned writes,
                                 lin_error *err)
{
    return lin_binned_rows_pass(grower->rows, grower->rows->forest->trees.count,
                                (lin_page_pass){reads, writes, add_to_root, grower}, err);
}

/* Leaves the gradients made and their grid in the host's header, whether or not the guess was
 * *right. */
static lin_status sum_root_on_last_grid(lin_grower *grower, bool *right, lin_error *err)
{
    const lin_scale guess = lin_scale_of(grower->jobs, grower->header);
    LIN_TRY(run_on_shards(grower, "tree_begin", err));
    LIN_TRY(put_grid(grower, grower->header, err));
    LIN_TRY(pass_over_root(grower, LIN_SCORED_FIELDS, LIN_GRADIENTS | QUANTISED, err));
    grower->late_scorer = NULL;

    LIN_TRY(put_grid(grower, &(lin_tree_header){0}, err));
    LIN_TRY(find_grid(grower, err));
    LIN_TRY(lin_grower_fetch(grower, 0, err));
    const lin_scale own = lin_scale_of(grower->jobs, grower->header);
    *right = own.g_grid == guess.g_grid && own.h_grid == guess.h_grid && own.most == guess.most;
    return LIN_OK;
}

static lin_status sum_root(lin_grower *grower, lin_error *err)
{
    bool summed = false, late = grower->late_scorer != NULL;
    if (late) LIN_TRY(sum_root_on_last_grid(grower, &summed, err));
    if (!summed) {
        LIN_TRY(run_on_shards(grower, "tree_begin", err));
        /* Every rank finds the grid once, whether or not its gradients are late. */
        LIN_TRY(late ? put_grid(grower, grower->header, err) : find_grid(grower, err));
        LIN_TRY(run_on_pages(grower, "tree_quantise", NULL, WEIGHED, QUANTISED, err));
        LIN_TRY(pass_over_root(grower, QUANTISED, 0, err));
    }
    return lin_sum_quantise(grower, err);
}

/* ---- Passes -------------------------------------------------------------------------------- */

static lin_status queue_passes(lin_grower *grower, int32_t count, lin_error *err)
{
    for (int32_t end = grower->pass + count; grower->pass < end; grower->pass++) {
        LIN_TRY(grower->pass == 0 ? sum_root(grower, err)
                                  : run_on_pages(grower, "tree_route", "tree_histogram",
                                                 LIN_CELLS | LIN_FIXED, LIN_POSITIONS, err));
        LIN_TRY(lin_sum_histogram(grower, err));
        LIN_TRY(run_on_shards(grower, "tree_plan", err));
    }
    return LIN_OK;
}

/* If so, a pass too many costs far more than a look at the header. */
static bool passes_move_data(const lin_grower *grower)
{
    return lin_shards_are_several(grower->shards) || grower->rows->state.paged ||
           lin_binned_rows_stream(grower->rows);
}

static lin_status grow_levels(lin_grower *grower, lin_error *err)
{
    bool watched = passes_move_data(grower);
    for (grower->pass = 0; grower->pass < grower->jobs[0].rules.max_depth;) {
        LIN_TRY(queue_passes(grower, 1, err));
        if (watched) LIN_TRY(lin_grower_fetch(grower, 0, err));
        if (watched && grower->header->done) return LIN_OK;
    }
    /* The host reads a page faster than it walks a tree. */
    grower->left_unwalked = grower->shards->items[0].space.task.side == LIN_DEVICE &&
                            lin_binned_rows_stream(grower->rows);
    if (grower->left_unwalked) return LIN_OK;
    return run_on_pages(grower, "tree_route", NULL, LIN_CELLS | LIN_FIXED, LIN_POSITIONS, err);
}

/* Queues as many passes as the last tree took before it looks, so most trees need one look.
 * *fits is false if the tree outgrew its room. */
static lin_status pass_until_done(lin_grower *grower, bool *fits, lin_error *err)
{
    const lin_growth *job = &grower->jobs[0];
    int32_t nodes = 1, most = passes_move_data(grower) ? 1 : INT32_MAX;
    grower->pass = 0;
    for (int32_t wanted = grower->last_passes + 2;;
         wanted = LIN_MAX(EXTRA_PASSES, grower->pass / 2)) {
        int32_t safe = job->node_capacity == grower->most_nodes
                           ? wanted
                           : (job->node_capacity - nodes) / (2 * job->most_expansions);
        *fits = safe > 0;
        if (!*fits) return LIN_OK;
        LIN_TRY(queue_passes(grower, LIN_MIN(LIN_MIN(wanted, safe), most), err));
        LIN_TRY(lin_grower_fetch(grower, 0, err));
        nodes = grower->header->node_count;
        grower->last_passes = grower->header->passes;
        if (grower->header->done) return LIN_OK;
    }
}

static lin_status grow(lin_grower *grower, lin_error *err)
{
    if (grower->level_by_level) return grow_levels(grower, err);
    for (;;) {
        bool fits = false;
        LIN_TRY(pass_until_done(grower, &fits, err));
        if (fits) return LIN_OK;
        LIN_TRY(lin_grower_make_room(grower, 4 * (int64_t)grower->jobs[0].node_capacity, err));
    }
}

int lin_grower_places(const lin_grower *grower)
{
    return passes_move_data(grower) ? 1 : grower->places.count;
}

bool lin_grower_takes_late_gradients(const lin_grower *grower)
{
    return grower->left_unwalked && grower->rows->applied < grower->rows->forest->trees.count;
}

lin_status lin_grow_tree(lin_grower *grower, int round, int output, lin_scorer *late_scorer,
                         lin_error *err)
{
    for (lin_growth *job = grower->jobs; job < grower->jobs + grower->shards->count; job++) {
        job->round_key = lin_mix(lin_mix(job->rules.seed, 0), (uint64_t)round);
        job->tree_key = lin_mix(~job->round_key, (uint64_t)output);
    }
    grower->output = output;
    grower->late_scorer = late_scorer;
    grower->left_unwalked = false;
    lin_tree_places *places = &grower->places;
    lin_point_at_place(grower->jobs, places->headers, places->sets, places->filled++);
    LIN_TRY(grow(grower, err));
    if (grower->left_unwalked) return LIN_OK;
    LIN_TRY(run_on_blocks(grower, "tree_apply", LIN_POSITIONS, LIN_MARGINS, err));
    grower->rows->applied++;
    return LIN_OK;
}
