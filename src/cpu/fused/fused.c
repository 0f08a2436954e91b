/* fused.c: a fused program, interpreted a tile at a time.
 *
 * An instruction is one call of the loops that its own kernel uses, on cells that are in the cache.
 * Each task folds its rows into partial results of its own, which are joined in order. */
#include "cpu/cellwise.h"
#include "cpu/copy.h"
#include "cpu/fold.h"
#include "cpu/fused/products.h"
#include "cpu/fused/schedule.h"
#include "cpu/kernels.h"

enum { STACK_CELLS = 4096 }; /* work space that is not worth a buffer */

typedef struct pass {
    const lin_fused_job *job;
    const lin_fused_program *program;
    lin_threads *threads;
    lin_schedule schedule;
    union {
        lin_mapping mapping; /* of a CELL */
        double *packed;      /* the factor of a product; NULL for a vector */
    } prepared[LIN_FUSED_INSTRUCTIONS];
    lin_tile partials[LIN_FUSED_RESULTS]; /* of a folded result, a row each */
    double *slots;                        /* worker after worker */
} pass;

/* ---- One tile ------------------------------------------------------------------------------ */

/* The cells of a matrix that face a tile. */
static lin_tile facing(const pass *self, lin_tile matrix, lin_piece tile)
{
    bool across = self->schedule.cuts_columns && matrix.cols > 1;
    return lin_tile_part(matrix, tile.row, across ? tile.col : 0, tile.rows,
                         across ? tile.cols : matrix.cols);
}

static lin_tile source_of(const pass *self, const lin_fused_instruction *instruction,
                          lin_piece tile)
{
    if (instruction->code == LIN_FUSED_NUMBER)
        return lin_tile_over((double *)&self->job->numbers[instruction->source], 1, 1);
    if (instruction->code == LIN_FUSED_BROADCAST) tile = (lin_piece){0, tile.col, 1, tile.cols};
    return facing(self, self->job->inputs[instruction->source], tile);
}

/* Finds each register's cells, and fetches the sources before any result overwrites one. */
static void lay_out(const pass *self, lin_piece tile, double *slots, lin_tile *registers)
{
    for (int i = 0; i < self->program->instruction_count; i++) {
        const lin_fused_instruction *instruction = &self->program->instructions[i];
        lin_register housed = self->schedule.registers[i];
        if (housed.home == LIN_HOME_SOURCE) {
            registers[i] = source_of(self, instruction, tile);
        } else if (housed.home == LIN_HOME_RESULT) {
            registers[i] = facing(self, self->job->results[housed.at], tile);
        } else {
            int64_t cols = LIN_MIN(instruction->width, tile.cols);
            registers[i] = lin_tile_over(slots + housed.at, tile.rows, cols);
            if (instruction->code < LIN_FUSED_CELL)
                lin_copy_cells(source_of(self, instruction, tile), registers[i]);
        }
    }
}

static void multiply(const pass *self, int index, lin_tile left, lin_tile out)
{
    const lin_fused_instruction *instruction = &self->program->instructions[index];
    lin_tile right = self->job->inputs[instruction->source];
    if (self->prepared[index].packed)
        lin_tile_multiply(left, self->prepared[index].packed, out);
    else
        lin_fold_rows(self->threads, &(lin_fold){LIN_CELL_ADD, left, right}, out.data);
}

static void compute(const pass *self, int index, const lin_tile *registers)
{
    const lin_fused_instruction *instruction = &self->program->instructions[index];
    lin_cell_fn fn = (lin_cell_fn)instruction->fn;
    lin_tile operands[3], out = registers[index];
    for (int k = 0; k < 3; k++)
        operands[k] = registers[LIN_MAX(instruction->operands[k], 0)];

    if (instruction->code == LIN_FUSED_CELL)
        lin_map_serial(&self->prepared[index].mapping, operands, out);
    else if (instruction->code == LIN_FUSED_FOLD)
        lin_fold_rows(self->threads, &(lin_fold){.fn = fn, .cells = operands[0]}, out.data);
    else if (instruction->code == LIN_FUSED_INDEX)
        lin_index_rows(fn, operands[0], out.data);
    else
        multiply(self, index, operands[0], out);
}

static void fold_onto(const pass *self, lin_fold fold, bool all, double *totals)
{
    if (all || fold.cells.cols == 1)
        *totals = lin_fold_step(fold.fn, *totals, lin_fold_all(self->threads, &fold));
    else
        lin_fold_cols_onto(&fold, totals);
}

static void add_cross(const pass *self, lin_tile left, lin_tile right, double *totals)
{
    if (right.cols == 1)
        fold_onto(self, (lin_fold){LIN_CELL_ADD, left, right}, false, totals);
    else if (left.cols == 1)
        fold_onto(self, (lin_fold){LIN_CELL_ADD, right, left}, false, totals);
    else
        lin_tile_add_cross(left, right, lin_tile_over(totals, left.cols, right.cols));
}

/* `totals` are those of the tile's columns. */
static void end(const pass *self, int index, lin_piece tile, const lin_tile *registers,
                double *totals)
{
    const lin_fused_result *result = &self->program->results[index];
    lin_tile cells = registers[result->operand];
    if (result->ending == LIN_FUSED_STORE) {
        lin_tile stored = facing(self, self->job->results[index], tile);
        if (stored.data != cells.data) lin_copy_cells(cells, stored);
    } else if (result->ending == LIN_FUSED_CROSS) {
        add_cross(self, cells, registers[result->other], totals);
    } else {
        bool all = result->ending == LIN_FUSED_FOLD_ALL;
        fold_onto(self, (lin_fold){.fn = (lin_cell_fn)result->fn, .cells = cells}, all,
                  all ? totals : totals + tile.col);
    }
}

/* ---- One task ------------------------------------------------------------------------------ */

static lin_cell_fn joiner_of(const lin_fused_result *result)
{
    return result->ending == LIN_FUSED_CROSS ? LIN_CELL_ADD : (lin_cell_fn)result->fn;
}

/* Tasks side by side share a row of partial results, unless each folds all its cells into one. */
static double *start_totals(const pass *self, int index, size_t task, lin_piece mine)
{
    const lin_fused_result *result = &self->program->results[index];
    if (result->ending == LIN_FUSED_STORE) return NULL;
    lin_tile partials = self->partials[index];
    bool shared = self->schedule.cuts_columns && result->ending == LIN_FUSED_FOLD_COLS;
    int64_t row = shared ? (int64_t)task / self->schedule.tasks.across : (int64_t)task;
    double *totals = partials.data + row * partials.stride;
    lin_fold_start(joiner_of(result), totals + (shared ? mine.col : 0),
                   shared ? mine.cols : partials.cols);
    return totals;
}

static void run_task(void *shared, size_t task, int worker)
{
    const pass *self = shared;
    const lin_fused_program *program = self->program;
    const lin_schedule *schedule = &self->schedule;
    lin_piece mine = lin_grid_piece(&schedule->tasks, task);
    double *totals[LIN_FUSED_RESULTS];
    for (int r = 0; r < program->result_count; r++)
        totals[r] = start_totals(self, r, task, mine);

    lin_tile registers[LIN_FUSED_INSTRUCTIONS];
    lin_grid tiles = lin_grid_of(mine.rows, mine.cols, schedule->tile_rows, schedule->tile_cols);
    for (size_t t = 0; t < lin_grid_count(&tiles); t++) {
        lin_piece tile = lin_grid_piece(&tiles, t);
        tile.row += mine.row;
        tile.col += mine.col;
        lay_out(self, tile, self->slots + worker * schedule->worker_cells, registers);
        for (int i = 0; i < program->instruction_count; i++)
            if (program->instructions[i].code >= LIN_FUSED_CELL) compute(self, i, registers);
        for (int r = 0; r < program->result_count; r++)
            end(self, r, tile, registers, totals[r]);
    }
}

/* ---- The kernel ---------------------------------------------------------------------------- */

static int64_t packed_cells(const lin_fused_program *program, int index)
{
    const lin_fused_instruction *instruction = &program->instructions[index];
    if (instruction->code < LIN_FUSED_TIMES || instruction->width == 1) return 0;
    return lin_packed_cells(program->instructions[instruction->operands[0]].width,
                            instruction->width);
}

/* With one part, a result is its own partial result. Returns the cells that the others need. */
static int64_t shape_partials(pass *self, int index)
{
    int32_t ending = self->program->results[index].ending;
    const lin_grid *tasks = &self->schedule.tasks;
    lin_tile result = self->job->results[index];
    int64_t parts = ending == LIN_FUSED_STORE      ? 1
                    : ending == LIN_FUSED_FOLD_ALL ? tasks->down * tasks->across
                                                   : tasks->down;
    int64_t cells = result.rows * result.cols;
    self->partials[index] = (lin_tile){result.data, parts, cells, lin_whole_lines(cells), 0};
    return parts > 1 ? parts * lin_whole_lines(cells) : 0;
}

static lin_status prepare(lin_call *call, pass *self, int index, double *packed, lin_error *err)
{
    const lin_fused_instruction *instruction = &self->program->instructions[index];
    if (instruction->code == LIN_FUSED_CELL) {
        int arity = 1 + (instruction->operands[1] >= 0) + (instruction->operands[2] >= 0);
        return lin_mapping_find(call, (lin_cell_fn)instruction->fn, arity,
                                &self->prepared[index].mapping, err);
    }
    self->prepared[index].packed = packed_cells(self->program, index) > 0 ? packed : NULL;
    if (self->prepared[index].packed)
        lin_pack_factor((lin_factor){self->job->inputs[instruction->source],
                                     instruction->code == LIN_FUSED_TIMES_T},
                        packed);
    return LIN_OK;
}

/* The results of graph/fused.h.
 *
 * Traffic: reads each loaded input once, and writes each stored result once.
 * Limit: memory bandwidth for a short program, L1 for a long one, and the FMA units for products.
 */
lin_status lin_cpu_fused(lin_call *call, lin_error *err)
{
    pass self;
    self.job = call->job;
    self.threads = call->threads;
    const lin_fused_program *program = self.program = self.job->program;
    lin_schedule_job(self.job, &self.schedule);
    size_t tasks = lin_grid_count(&self.schedule.tasks);

    int64_t cells = (tasks > 1 ? lin_threads_count(call->threads) : 1) * self.schedule.worker_cells;
    for (int i = 0; i < program->instruction_count; i++)
        cells += packed_cells(program, i);
    for (int r = 0; r < program->result_count; r++)
        cells += shape_partials(&self, r);
    _Alignas(64) double on_stack[STACK_CELLS];
    void *space = on_stack;
    if (cells > STACK_CELLS)
        LIN_TRY(call->scratch(call, (size_t)cells * sizeof(double), &space, err));

    double *next = space;
    for (int i = 0; i < program->instruction_count; i++) {
        LIN_TRY(prepare(call, &self, i, next, err));
        next += packed_cells(program, i);
    }
    for (int r = 0; r < program->result_count; r++) {
        if (self.partials[r].rows == 1) continue;
        self.partials[r].data = next;
        next += self.partials[r].rows * self.partials[r].stride;
    }
    self.slots = next;

    lin_parallel_for(call->threads, tasks, run_task, &self);
    for (int r = 0; r < program->result_count; r++)
        if (self.partials[r].rows > 1)
            lin_fold_partials(call->threads, joiner_of(&program->results[r]), self.partials[r],
                              self.job->results[r].data);
    return LIN_OK;
}
