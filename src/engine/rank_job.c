#include "engine/rank_job.h"

#include "graph/operators.h"

#include <assert.h>
#include <stdlib.h>

typedef struct running {
    lin_team *team;
    const lin_job *job;
    lin_layout layout;
    lin_assignment *assignments; /* one for each rank */
    lin_error *err;
} running;

/* ---- Which rank takes which rows ----------------------------------------------------------- */

static lin_status add_stretch(running *self, lin_stretch stretch)
{
    lin_layout *layout = &self->layout;
    if (stretch.first == stretch.end) return LIN_OK;
    if (layout->count == 0 || layout->items[layout->count - 1].rank != stretch.rank)
        return LIN_PUSH(layout, stretch, self->err);
    layout->items[layout->count - 1].end = stretch.end;
    return LIN_OK;
}

static lin_status lay_out_evenly(running *self)
{
    int count = self->team->count;
    for (int rank = 0; rank < count; rank++)
        LIN_TRY(add_stretch(
            self, (lin_stretch){lin_first_row_of_rank(self->job->rows, rank, count),
                                lin_first_row_of_rank(self->job->rows, rank + 1, count), rank}));
    return LIN_OK;
}

/* That of the widest block that a rank has of the row. Where none has any, rank 0 does. */
static lin_stretch stretch_from(const lin_value *leader, int64_t first)
{
    lin_stretch stretch = {first, leader->rows, 0};
    int64_t widest = 0;
    for (const lin_block *block = leader->blocks; block < leader->blocks + leader->count; block++) {
        if (!lin_shard_of(block) || block->row + block->rows <= first) continue;
        stretch.end =
            LIN_MIN(stretch.end, block->row > first ? block->row : block->row + block->rows);
        if (block->row > first || block->cols <= widest) continue;
        widest = block->cols;
        stretch.rank = lin_shard_of(block)->rank;
    }
    return stretch;
}

static bool assigns(const lin_job *job)
{
    return job->operations->op->flags & LIN_OP_UPDATE;
}

static const lin_value *find_leader(const lin_job *job)
{
    if (assigns(job)) return job->operands->value;
    const lin_value *leader = NULL;
    for (const lin_job_operand *at = job->operands; at < job->operands + job->operand_count; at++)
        if (at->cut == LIN_CUT_ROWS && lin_is_sharded(at->value) &&
            (!leader || at->value->cols > leader->cols))
            leader = at->value;
    return leader;
}

static lin_status lay_out_like(running *self, const lin_value *leader)
{
    const lin_param *window = self->job->operations->params;
    for (lin_stretch stretch = {0}; stretch.end < leader->rows;) {
        stretch = stretch_from(leader, stretch.end);
        if (!assigns(self->job) || (stretch.end >= window[LIN_FIRST_ROW].integer &&
                                    stretch.first < window[LIN_LAST_ROW].integer))
            LIN_TRY(add_stretch(self, stretch));
    }
    return LIN_OK;
}

/* ---- Running ------------------------------------------------------------------------------- */

static lin_status compute(running *self, lin_turnout *turnout)
{
    lin_team *team = self->team;
    const lin_assignment *all = self->assignments;
    for (int rank = 0; rank < team->count; rank++)
        LIN_TRY(lin_write_assignment(team, self->job, &self->layout, rank, &self->assignments[rank],
                                     self->err));
    for (int rank = 1; rank < team->count; rank++) {
        lin_order order = {LIN_ORDER_COMPUTE, .progress = self->job->progress,
                           .bytes = all[rank].program.count * sizeof(lin_instruction)};
        if (all[rank].rows > 0) lin_team_order(team, rank, order, all[rank].program.items);
    }

    lin_status status = LIN_OK;
    for (int rank = 0; rank < team->count; rank++) {
        if (all[rank].rows == 0) continue;
        lin_answer news = {0};
        if (rank == 0)
            status =
                lin_blame_rank(0,
                               lin_share_compute(team->own, all->program.items, all->program.count,
                                                 self->job->progress, &news.used_device, self->err),
                               self->err);
        else
            status = lin_team_hear(team, rank, status, &news, self->err);
        turnout->ranks++;
        turnout->devices += news.used_device;
    }
    return status;
}

/* ---- Results ------------------------------------------------------------------------------- */

static void add_rows_of(lin_value *to, int64_t place, const lin_value *from, int64_t first,
                        int64_t rows)
{
    lin_block part;
    for (size_t i = 0; i < from->count; i++) {
        if (!lin_block_within(&from->blocks[i], first, 0, rows, from->cols, &part)) continue;
        part.row += place;
        lin_matrix_add_block(to, part);
    }
}

/* An assignment keeps its target's blocks above and below the ranks that it touches. */
static lin_status list_mapped(const running *self, int index, int64_t cols, lin_value **out)
{
    const lin_job *job = self->job;
    assert(self->layout.items);
    const lin_stretch *first = self->layout.items, *last = first + self->layout.count - 1;
    const lin_value *target = assigns(job) ? job->operands->value : &(lin_value){0};
    LIN_TRY(lin_matrix_with_room(job->rows, cols, self->layout.count + 2 * target->count, out,
                                 self->err));
    add_rows_of(*out, 0, target, 0, first->first);
    for (const lin_stretch *stretch = first; stretch <= last; stretch++) {
        int64_t above = 0;
        for (const lin_stretch *earlier = first; earlier < stretch; earlier++)
            if (earlier->rank == stretch->rank) above += earlier->end - earlier->first;
        add_rows_of(*out, stretch->first, self->assignments[stretch->rank].results[index], above,
                    stretch->end - stretch->first);
    }
    add_rows_of(*out, last->end, target, last->end, job->rows - last->end);
    return LIN_OK;
}

typedef struct folding {
    lin_task task;
    int fold;
    bool has_begun;
    lin_tile sums;
} folding;

static lin_status fold_band(void *job, int64_t first_row, lin_tile cells, lin_error *err)
{
    folding *self = job;
    lin_tile sums = lin_tile_part(self->sums, first_row, 0, cells.rows, cells.cols);
    if (!self->has_begun) return lin_task_copy(&self->task, cells, sums, err);
    lin_call call = {
        .variant = self->fold, .input_count = 2, .inputs = {sums, cells}, .output = sums};
    return lin_task_call(&self->task, "cellwise", &call, err);
}

static lin_status join_folded(const running *self, int index, const lin_job_operation *operation,
                              lin_value **out)
{
    lin_team *team = self->team;
    folding job = {.task = {.engine = team->engine, .side = LIN_HOST, .where = operation->where},
                   .fold = operation->op->fold};
    LIN_TRY(lin_matrix_new(team->engine->memory, operation->rows, operation->cols, operation->where,
                           out, self->err));
    LIN_TRY(lin_value_pin(*out, LIN_HOST, LIN_WRITE, &job.sums, self->err));
    lin_status status = LIN_OK;
    for (int rank = 0; rank < team->count && status == LIN_OK; rank++) {
        const lin_value *part = self->assignments[rank].results[index];
        if (!part) continue;
        status = lin_team_walk(team, part, fold_band, &job, self->err);
        job.has_begun = true;
    }
    lin_value_unpin(*out, LIN_HOST);
    return status;
}

static lin_status run_job(running *self, const lin_value *leader, lin_value **results,
                          lin_turnout *turnout)
{
    LIN_TRY(leader ? lay_out_like(self, leader) : lay_out_evenly(self));
    LIN_TRY(compute(self, turnout));
    for (int i = 0, index = 0; i < self->job->operation_count; i++) {
        const lin_job_operation *operation = &self->job->operations[i];
        if (!operation->is_result) continue;
        LIN_TRY(operation->split == LIN_SPLIT_FOLD_ROWS
                    ? join_folded(self, index, operation, &results[index])
                    : list_mapped(self, index, operation->cols, &results[index]));
        index++;
    }
    return LIN_OK;
}

static void free_assignment(lin_assignment *spent)
{
    for (size_t i = 0; i < spent->sent.count; i++)
        lin_value_release(spent->sent.items[i]);
    for (size_t i = 0; i < LIN_COUNT(spent->results); i++)
        lin_value_release(spent->results[i]);
    free((void *)spent->sent.items);
    free(spent->program.items);
}

static lin_status run_like(lin_team *team, const lin_job *job, const lin_value *leader,
                           lin_value **results, lin_turnout *turnout, lin_error *err)
{
    running self = {team, job, .assignments = calloc((size_t)team->count, sizeof(lin_assignment)),
                    .err = err};
    if (!self.assignments) return lin_fail_memory(err);
    *turnout = (lin_turnout){0};
    lin_team_enter(team);
    lin_status status = run_job(&self, leader, results, turnout);
    for (int rank = 0; rank < team->count; rank++)
        free_assignment(&self.assignments[rank]);
    lin_team_leave(team);
    free(self.assignments);
    free(self.layout.items);
    return status;
}

lin_status lin_job_run(lin_team *team, const lin_job *job, lin_value **results,
                       lin_turnout *turnout, lin_error *err)
{
    return run_like(team, job, find_leader(job), results, turnout, err);
}

/* ---- Copies -------------------------------------------------------------------------------- */

static lin_status copy_like(lin_team *team, const lin_value *leader, lin_value **matrix,
                            lin_position where, lin_error *err)
{
    lin_job job = {.rows = (*matrix)->rows,
                   .operand_count = 1,
                   .operation_count = 1,
                   .operands = {{*matrix, .cut = LIN_CUT_ROWS}},
                   .operations = {{lin_registry_find(&team->engine->registry, "copy"),
                                   .split = LIN_SPLIT_MAP_ROWS, .rows = (*matrix)->rows,
                                   .cols = (*matrix)->cols, .where = where, .is_result = true}}};
    lin_value *copy = NULL;
    lin_turnout turnout;
    lin_status status = run_like(team, &job, leader, &copy, &turnout, err);
    lin_value_release(status == LIN_OK ? *matrix : copy);
    if (status == LIN_OK) *matrix = copy;
    return status;
}

lin_status lin_deal_rows(lin_team *team, lin_value **matrix, lin_position where, lin_error *err)
{
    return copy_like(team, NULL, matrix, where, err);
}

lin_status lin_join_rows(lin_team *team, lin_value **matrix, lin_position where, lin_error *err)
{
    return copy_like(team, *matrix, matrix, where, err);
}
