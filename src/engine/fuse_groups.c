/* fuse_groups.c: steps that pass over the same rows are merged into groups, greedily.
 *
 * First a step joins its consumers, the widest first, since that spares storing it. Then steps that
 * read the same input join, which spares reading it twice. A merge is made if the group needs none
 * of its own results finished, and its side does its program well. */
#include "engine/cost.h"
#include "engine/fuse.h"
#include "engine/kernels.h"

#include <stdlib.h>

typedef struct edge {
    int64_t width; /* of the result that need not be stored; 0 for a shared input */
    int first, second;
} edge;

typedef struct planner {
    const lin_outline *outline;
    struct {
        lin_role role;
        int64_t rows;
        lin_step_set mates; /* its group, itself included */
        lin_step_set needs; /* the steps that must run before that group */
    } steps[LIN_WINDOW_STEPS];
    edge edges[3 * LIN_MAX_INPUTS * LIN_WINDOW_STEPS];
    int edge_count;
} planner;

/* ---- Candidates ---------------------------------------------------------------------------- */

/* A device compiles what it runs, so there a loop's first trip must get the same groups as the
 * rest. */
static bool may_meet(const planner *self, int a, int b)
{
    const lin_sketch *first = &self->outline->sketches[a], *second = &self->outline->sketches[b];
    return self->steps[a].role != LIN_ROLE_NONE && self->steps[a].rows == self->steps[b].rows &&
           first->side == second->side &&
           (first->side == LIN_HOST || first->is_early == second->is_early);
}

static bool reads_by_rows(const planner *self, int step, int input)
{
    return self->steps[step].role != LIN_ROLE_NONE &&
           lin_reads_by_rows(self->outline, (lin_use){(uint8_t)step, (uint8_t)input},
                             self->steps[step].rows);
}

/* Whether a row of the input could be handed to the step as soon as it is made. */
static bool flows(const planner *self, int step, int input)
{
    int source = self->outline->sketches[step].inputs[input];
    return source < self->outline->step_count && self->steps[source].role == LIN_ROLE_MAP &&
           reads_by_rows(self, step, input);
}

static void add_edge(planner *self, int64_t width, int first, int second)
{
    if (first != second && may_meet(self, first, second))
        self->edges[self->edge_count++] = (edge){width, first, second};
}

static int compare_edges(const void *left, const void *right)
{
    const edge *a = left, *b = right;
    if (a->width != b->width) return a->width > b->width ? -1 : 1;
    return a->second != b->second ? a->second - b->second : a->first - b->first;
}

static void find_edges(planner *self)
{
    const lin_outline *outline = self->outline;
    /* For each sketch, from 1: the first and the latest step that reads it row by row. */
    uint8_t readers[LIN_COUNT(outline->sketches)][2] = {0};
    self->edge_count = 0;
    for (int step = 0; step < outline->step_count; step++) {
        const lin_sketch *sketch = &outline->sketches[step];
        self->steps[step].role = lin_role_of(outline, step, &self->steps[step].rows);
        self->steps[step].mates = lin_only(step);
        self->steps[step].needs = 0;
        for (int k = 0; k < sketch->op->arity; k++) {
            int input = sketch->inputs[k];
            if (input < outline->step_count)
                self->steps[step].needs |= lin_only(input) | self->steps[input].needs;
            if (!reads_by_rows(self, step, k)) continue;
            if (flows(self, step, k)) add_edge(self, outline->sketches[input].cols, input, step);
            for (int r = 0; r < 2 && readers[input][r]; r++)
                add_edge(self, 0, readers[input][r] - 1, step);
            readers[input][readers[input][0] > 0] = (uint8_t)(step + 1);
        }
    }
    qsort(self->edges, (size_t)self->edge_count, sizeof(edge), compare_edges);
}

/* ---- Merging ------------------------------------------------------------------------------- */

static bool is_one_pass(const planner *self, lin_step_set members)
{
    for (lin_step_set rest = members; rest; rest &= rest - 1) {
        int step = lin_first_of(rest);
        const lin_sketch *sketch = &self->outline->sketches[step];
        for (int k = 0; k < sketch->op->arity; k++) {
            int input = sketch->inputs[k];
            if (input >= self->outline->step_count) continue;
            if (members & lin_only(input) ? !flows(self, step, k)
                                          : (self->steps[input].needs & members) != 0)
                return false;
        }
    }
    return true;
}

static bool try_merge(planner *self, edge along)
{
    lin_step_set members = self->steps[along.first].mates | self->steps[along.second].mates;
    lin_group trial;
    if (members == self->steps[along.first].mates || !is_one_pass(self, members) ||
        !lin_write_program(self->outline, members, &trial))
        return false;

    lin_step_set needs = self->steps[along.first].needs | self->steps[along.second].needs;
    for (int step = 0; step < self->outline->step_count; step++) {
        if (members & lin_only(step)) {
            self->steps[step].mates = members;
            self->steps[step].needs = needs & ~members;
        } else if (self->steps[step].needs & members) {
            self->steps[step].needs |= needs | members;
        }
    }
    return true;
}

/* A merge that had too many results may have fewer after others, so those are tried again. */
static void merge_along(planner *self, const edge *edges, int count)
{
    for (bool merged = true; merged;) {
        merged = false;
        for (int i = 0; i < count; i++)
            merged |= try_merge(self, edges[i]);
    }
}

/* ---- The grouping -------------------------------------------------------------------------- */

static bool may_be_group(const planner *self, int step)
{
    return self->steps[step].mates != lin_only(step) ||
           (self->steps[step].role != LIN_ROLE_NONE &&
            self->outline->sketches[step].manner != LIN_ANY_MANNER);
}

static void weigh(const lin_engine *engine, const lin_step *steps, lin_group *group)
{
    double apart = 0;
    group->cost.bytes = group->bytes;
    for (int i = 0; i < group->member_count; i++) {
        lin_cost cost = steps[group->members[i]].cost;
        group->cost.cell_flops += cost.cell_flops;
        group->cost.product_flops += cost.product_flops;
        apart += lin_seconds_on(engine, group->side, cost);
    }
    bool folds = false;
    for (int r = 0; r < group->program.result_count; r++)
        folds |= group->program.results[r].ending != LIN_FUSED_STORE;
    group->seconds = folds && group->side == LIN_HOST
                         ? lin_host_fold_seconds(group->cost, group->rows, engine->settings.threads)
                         : lin_seconds_on(engine, group->side, group->cost);
    group->saved_seconds = apart - group->seconds;
    group->program_key = lin_hash(&group->program, sizeof group->program);
}

typedef struct ordering {
    const planner *planner;
    const lin_engine *engine;
    lin_grouping *out;
    lin_step_set done;
    int group_count;
} ordering;

static void add_turn(ordering *order, int step)
{
    const planner *self = order->planner;
    if (order->done & lin_only(step)) return;
    order->done |= self->steps[step].mates;
    for (lin_step_set rest; (rest = self->steps[step].needs & ~order->done);)
        add_turn(order, lin_first_of(rest));

    lin_grouping *out = order->out;
    int turn = out->turn_count++;
    out->turns[turn].step = (int16_t)step;
    out->turns[turn].group = -1;
    lin_group *group = &out->groups[order->group_count];
    if (!may_be_group(self, step) ||
        !lin_write_program(self->outline, self->steps[step].mates, group))
        return;
    weigh(order->engine, self->outline->steps, group);
    out->turns[turn].group = (int16_t)order->group_count++;
}

static bool is_last_of_group(const planner *self, int step)
{
    return self->steps[step].mates >> step == 1;
}

lin_status lin_group_steps(const lin_engine *engine, const lin_outline *outline, lin_grouping **out,
                           size_t *bytes, lin_error *err)
{
    planner self;
    self.outline = outline;
    find_edges(&self);
    int flowing = 0;
    while (flowing < self.edge_count && self.edges[flowing].width > 0)
        flowing++;
    merge_along(&self, self.edges, flowing);
    merge_along(&self, self.edges + flowing, self.edge_count - flowing);

    *bytes = sizeof **out;
    for (int step = 0; step < outline->step_count; step++)
        if (is_last_of_group(&self, step) && may_be_group(&self, step)) *bytes += sizeof(lin_group);
    ordering order = {.planner = &self, .engine = engine, .out = *out = calloc(1, *bytes)};
    if (!*out) return lin_fail_memory(err);
    /* A group runs where its last member would, unless something needs it sooner. */
    for (int step = 0; step < outline->step_count; step++)
        if (is_last_of_group(&self, step)) add_turn(&order, step);
    return LIN_OK;
}
