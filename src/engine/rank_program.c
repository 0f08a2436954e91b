/* rank_program.c: a job as one rank's program, whose operands are views of that rank's shards. */
#include "engine/rank_job.h"
#include "graph/operators.h"

enum { NOTHING = -1 };

typedef struct writer {
    lin_team *team;
    const lin_job *job;
    const lin_layout *layout;
    int rank;
    lin_assignment *out;
    lin_error *err;
} writer;

/* ---- Instructions -------------------------------------------------------------------------- */

static int last_written(const writer *self)
{
    return (int)self->out->program.count - 1;
}

static lin_status write_instruction(const writer *self, lin_instruction instruction)
{
    return LIN_PUSH(&self->out->program, instruction, self->err);
}

static const lin_op *named(const writer *self, const char *name)
{
    return lin_registry_find(&self->team->engine->registry, name);
}

static lin_instruction applying(const writer *self, const lin_op *op)
{
    const lin_registry *registry = &self->team->engine->registry;
    lin_instruction instruction = {LIN_APPLY, LIN_NO_SLOT, .where = self->job->operations->where};
    while (registry->ops[instruction.op] != op)
        instruction.op++;
    return instruction;
}

/* Binds the last instruction's matrix to *so_far. */
static lin_status append(const writer *self, const char *bind, int *so_far)
{
    if (*so_far != NOTHING) {
        lin_instruction instruction = applying(self, named(self, bind));
        instruction.inputs[0] = *so_far;
        instruction.inputs[1] = last_written(self);
        LIN_TRY(write_instruction(self, instruction));
    }
    *so_far = last_written(self);
    return LIN_OK;
}

/* ---- Operands ------------------------------------------------------------------------------ */

static bool is_here(const writer *self, const lin_block *block)
{
    return lin_shard_of(block) && lin_shard_of(block)->rank == self->rank;
}

static lin_status take_block(const writer *self, const lin_block *block, bool dies)
{
    bool is_whole =
        (size_t)(block->rows * block->cols) * sizeof(double) == lin_buffer_bytes(block->buffer);
    bool spends = is_whole && dies && lin_buffer_owners(block->buffer) == 1;
    LIN_TRY(
        write_instruction(self, (lin_instruction){.kind = spends ? LIN_SPEND_SHARD : LIN_TAKE_SHARD,
                                                  .slot = lin_shard_of(block)->slot}));
    if (is_whole) return LIN_OK;

    lin_window window = lin_window_on_shard(block);
    lin_instruction slice = applying(self, named(self, "slice"));
    slice.inputs[0] = last_written(self);
    slice.params[LIN_FIRST_ROW].integer = window.first[LIN_ROW_AXIS] + 1;
    slice.params[LIN_LAST_ROW].integer = window.first[LIN_ROW_AXIS] + block->rows;
    slice.params[LIN_FIRST_COL].integer = window.first[LIN_COL_AXIS] + 1;
    slice.params[LIN_LAST_COL].integer = window.first[LIN_COL_AXIS] + block->cols;
    return write_instruction(self, slice);
}

static lin_status send_and_take(const writer *self, const lin_value *matrix, int64_t row,
                                int64_t col, int64_t rows, int64_t cols)
{
    lin_assignment *out = self->out;
    lin_value *part = NULL;
    LIN_TRY(LIN_PUSH(&out->sent, NULL, self->err));
    lin_value **shard = &out->sent.items[out->sent.count - 1];
    LIN_TRY(lin_matrix_slice(matrix, row, col, rows, cols, &part, self->err));
    lin_status status = lin_team_send(self->team, self->rank, part, shard, self->err);
    lin_value_release(part);
    return status == LIN_OK ? take_block(self, (*shard)->blocks, false) : status;
}

static bool has_row(const lin_block *block, int64_t row)
{
    return block->row <= row && row < block->row + block->rows;
}

/* From `first` to here, the blocks that the rank has lie side by side. */
static int64_t end_of_strip(const writer *self, const lin_value *matrix, int64_t first, int64_t end)
{
    for (const lin_block *block = matrix->blocks; block < matrix->blocks + matrix->count; block++) {
        if (!is_here(self, block) || block->row + block->rows <= first) continue;
        end = LIN_MIN(end, block->row > first ? block->row : block->row + block->rows);
    }
    return end;
}

/* The leftmost such block from that column on, or NULL. */
static const lin_block *next_in_strip(const writer *self, const lin_value *matrix, int64_t row,
                                      int64_t col)
{
    const lin_block *next = NULL;
    for (const lin_block *block = matrix->blocks; block < matrix->blocks + matrix->count; block++)
        if (has_row(block, row) && block->col >= col && is_here(self, block) &&
            (!next || block->col < next->col))
            next = block;
    return next;
}

static lin_status take_strip(const writer *self, const lin_job_operand *operand, int64_t first,
                             int64_t rows)
{
    const lin_value *matrix = operand->value;
    int strip = NOTHING;
    for (int64_t col = 0, cols = 0; col < matrix->cols; col += cols) {
        const lin_block *next = next_in_strip(self, matrix, first, col);
        lin_block part;
        if (next && next->col == col &&
            lin_block_within(next, first, col, rows, next->cols, &part)) {
            cols = part.cols;
            LIN_TRY(take_block(self, &part, operand->dies));
        } else {
            cols = (next ? next->col : matrix->cols) - col;
            LIN_TRY(send_and_take(self, matrix, first, col, rows, cols));
        }
        LIN_TRY(append(self, "cbind", &strip));
    }
    return LIN_OK;
}

static lin_status take_stretch(const writer *self, const lin_job_operand *operand,
                               lin_stretch stretch, int *so_far)
{
    const lin_value *matrix = operand->value;
    if (operand->cut == LIN_CUT_COLUMNS) {
        LIN_TRY(send_and_take(self, matrix, 0, stretch.first, matrix->rows,
                              stretch.end - stretch.first));
        return append(self, "cbind", so_far);
    }
    int64_t end = LIN_MIN(stretch.end - operand->first_row, matrix->rows);
    for (int64_t first = LIN_MAX(stretch.first - operand->first_row, 0), next = 0; first < end;
         first = next) {
        next = end_of_strip(self, matrix, first, end);
        LIN_TRY(take_strip(self, operand, first, next - first));
        LIN_TRY(append(self, "rbind", so_far));
    }
    return LIN_OK;
}

/* It is the last instruction afterwards. */
static lin_status take_operand(const writer *self, const lin_job_operand *operand)
{
    const lin_value *matrix = operand->value;
    if (!matrix)
        return write_instruction(self, (lin_instruction){LIN_TAKE_LITERAL, LIN_NO_SLOT,
                                                         .params = {{.real = operand->literal}}});
    if (operand->cut == LIN_UNCUT)
        return send_and_take(self, matrix, 0, 0, matrix->rows, matrix->cols);
    int so_far = NOTHING;
    for (size_t i = 0; i < self->layout->count; i++)
        if (self->layout->items[i].rank == self->rank)
            LIN_TRY(take_stretch(self, operand, self->layout->items[i], &so_far));
    return LIN_OK;
}

/* ---- Operations ---------------------------------------------------------------------------- */

static int64_t own_rows_before(const writer *self, int64_t row)
{
    int64_t rows = 0;
    for (size_t i = 0; i < self->layout->count; i++) {
        lin_stretch stretch = self->layout->items[i];
        if (stretch.rank == self->rank && stretch.first < row)
            rows += LIN_MIN(stretch.end, row) - stretch.first;
    }
    return rows;
}

static bool generates(const lin_job *job)
{
    for (int i = 0; i < job->operand_count; i++)
        if (job->operands[i].cut != LIN_UNCUT) return false;
    return true;
}

/* Rows count from the rank's own first. */
static lin_instruction localised(const writer *self, const lin_job_operation *operation)
{
    lin_instruction instruction = applying(self, operation->op);
    lin_param *params = memcpy(instruction.params, operation->params, sizeof operation->params);
    instruction.key = operation->key;
    instruction.where = operation->where;
    if (operation->op->flags & LIN_OP_UPDATE) {
        params[LIN_FIRST_ROW].integer =
            own_rows_before(self, params[LIN_FIRST_ROW].integer - 1) + 1;
        params[LIN_LAST_ROW].integer = own_rows_before(self, params[LIN_LAST_ROW].integer);
    } else if (generates(self->job)) {
        instruction.first_row =
            lin_first_row_of_rank(self->job->rows, self->rank, self->team->count);
        instruction.rows = self->out->rows;
    }
    return instruction;
}

lin_status lin_write_assignment(lin_team *team, const lin_job *job, const lin_layout *layout,
                                int rank, lin_assignment *out, lin_error *err)
{
    const writer self = {team, job, layout, rank, out, err};
    out->rows = own_rows_before(&self, job->rows);
    if (out->rows == 0) return LIN_OK;

    int operands[LIN_JOB_OPERANDS];
    for (int i = 0; i < job->operand_count; i++) {
        LIN_TRY(take_operand(&self, &job->operands[i]));
        operands[i] = last_written(&self);
    }
    int first_operation = last_written(&self) + 1;
    lin_value **result = out->results;
    for (int i = 0; i < job->operation_count; i++) {
        const lin_job_operation *operation = &job->operations[i];
        lin_instruction instruction = localised(&self, operation);
        for (int k = 0; k < operation->op->arity; k++) {
            int input = operation->inputs[k];
            instruction.inputs[k] = input < 0 ? first_operation + ~input : operands[input];
        }
        if (operation->is_result) {
            int64_t rows = operation->split == LIN_SPLIT_FOLD_ROWS ? operation->rows : out->rows;
            LIN_TRY(lin_team_new_shard(team, rank, rows, operation->cols, result, err));
            instruction.slot = lin_shard_of((*result++)->blocks)->slot;
        }
        LIN_TRY(write_instruction(&self, instruction));
    }
    return LIN_OK;
}
