#include "cpu/fused/schedule.h"

#include "cpu/fused/products.h"

enum {
    TILE_CELLS = 2048,              /* of the widest register, so that a few stay in L1 */
    GOOD_ROWS = 8 * LIN_BLOCK_ROWS, /* enough to repay products, and narrow instructions */
    MOST_TILE_CELLS = 1 << 15,      /* that those rows may take, to stay in L2 */
    TASK_WORK = 2 * LIN_TASK_CELLS, /* a task is not cut below this */
    MOST_TASKS = 256,
    LEAST_FOLDED_ROWS = 64, /* in a task, so that its partial result costs little */
    MOST_PARTIAL_CELLS = 1 << 22,
    TERMS_PER_CELL = 4 /* of a product, for the time of one cell-wise operation */
};

typedef struct survey {
    int64_t widest;
    double row_work;       /* in cell-wise operations */
    int64_t partial_cells; /* of the results that are folded over rows */
    bool is_cellwise;      /* no column needs another */
} survey;

static survey survey_of(const lin_fused_job *job)
{
    const lin_fused_program *program = job->program;
    const lin_fused_instruction *all = program->instructions;
    survey found = {.widest = 1, .is_cellwise = true};
    for (int i = 0; i < program->instruction_count; i++)
        found.widest = LIN_MAX(found.widest, all[i].width);

    for (int i = 0; i < program->instruction_count; i++) {
        double width = all[i].width;
        if (all[i].code > LIN_FUSED_CELL)
            width = all[all[i].operands[0]].width * LIN_MAX(width / TERMS_PER_CELL, 1);
        if (all[i].code >= LIN_FUSED_CELL) found.row_work += width;
        if (all[i].code > LIN_FUSED_CELL || (all[i].width > 1 && all[i].width < found.widest))
            found.is_cellwise = false;
    }
    for (int r = 0; r < program->result_count; r++) {
        const lin_fused_result *result = &program->results[r];
        int64_t width = all[result->operand].width;
        int64_t cells = job->results[r].rows * job->results[r].cols;
        bool crosses = result->ending == LIN_FUSED_CROSS;
        found.row_work += (double)(crosses ? LIN_MAX(cells / TERMS_PER_CELL, width) : width);
        if (result->ending != LIN_FUSED_STORE) found.partial_cells += cells;
        if (crosses || width < found.widest) found.is_cellwise = false;
    }
    return found;
}

/* ---- Cutting ------------------------------------------------------------------------------- */

/* Halves the rows while that pays, so that the tasks suit most numbers of threads. */
static int64_t rows_per_task(int64_t rows, int64_t across, const survey *found)
{
    int64_t least_rows = found->partial_cells > LIN_FUSED_RESULTS ? LEAST_FOLDED_ROWS : 1;
    double work = (double)rows * found->row_work / (double)across;
    int64_t down = 1;
    while (2 * down * across <= MOST_TASKS && work >= 2.0 * (double)down * TASK_WORK &&
           rows >= 2 * down * least_rows && 2 * down * found->partial_cells <= MOST_PARTIAL_CELLS)
        down *= 2;
    return lin_parts(rows, down);
}

static void cut(int64_t rows, const survey *found, lin_schedule *out)
{
    out->cuts_columns = found->is_cellwise && found->widest > TILE_CELLS;
    if (out->cuts_columns) {
        int64_t cols =
            lin_parts(lin_parts(found->widest, MOST_TASKS), LIN_TASK_CELLS) * LIN_TASK_CELLS;
        int64_t task_rows = rows_per_task(rows, lin_parts(found->widest, cols), found);
        out->tasks = lin_grid_of(rows, found->widest, task_rows, cols);
        out->tile_rows = 1;
        out->tile_cols = TILE_CELLS;
        return;
    }
    int64_t task_rows = rows_per_task(rows, 1, found);
    int64_t tile_rows = LIN_MAX(TILE_CELLS / found->widest, 1);
    if (!found->is_cellwise)
        tile_rows = LIN_MAX(tile_rows, LIN_MIN(GOOD_ROWS, MOST_TILE_CELLS / found->widest));
    if (tile_rows > LIN_BLOCK_ROWS && found->widest > 1) tile_rows -= tile_rows % LIN_BLOCK_ROWS;
    out->tasks = lin_grid_of(rows, found->widest, task_rows, found->widest);
    /* A short last tile would cost as many calls as a full one. */
    out->tile_rows = 2 * task_rows <= 3 * tile_rows ? task_rows : tile_rows;
    out->tile_cols = found->widest;
}

/* ---- Registers ----------------------------------------------------------------------------- */

typedef struct uses {
    int last[LIN_FUSED_INSTRUCTIONS];         /* results come after all instructions */
    bool unstretched[LIN_FUSED_INSTRUCTIONS]; /* something wants a row of it for each row */
} uses;

static void find_uses(const lin_fused_program *program, uses *out)
{
    for (int i = 0; i < program->instruction_count; i++) {
        const lin_fused_instruction *instruction = &program->instructions[i];
        out->last[i] = i;
        out->unstretched[i] = false;
        for (int k = 0; k < 3 && instruction->operands[k] >= 0; k++) {
            out->last[instruction->operands[k]] = i;
            out->unstretched[instruction->operands[k]] |= instruction->code != LIN_FUSED_CELL;
        }
    }
    for (int r = 0; r < program->result_count; r++) {
        const int32_t operands[] = {program->results[r].operand, program->results[r].other};
        for (int k = 0; k < 2 && operands[k] >= 0; k++) {
            out->last[operands[k]] = program->instruction_count;
            out->unstretched[operands[k]] = true;
        }
    }
}

/* Whether a result would overwrite the loaded cells while they are still wanted. */
static bool is_overwritten(const lin_fused_job *job, int load, int last_use)
{
    const lin_fused_program *program = job->program;
    const double *cells = job->inputs[program->instructions[load].source].data;
    for (int r = 0; r < program->result_count; r++) {
        int writer = program->results[r].operand;
        if (job->results[r].data != cells) continue;
        if (last_use > writer) return true;
        if (last_use == writer && program->instructions[writer].code != LIN_FUSED_CELL) return true;
    }
    return false;
}

static lin_register home_of(const lin_fused_job *job, const uses *used, int index)
{
    const lin_fused_program *program = job->program;
    int32_t code = program->instructions[index].code;
    if (code < LIN_FUSED_CELL) {
        bool copied = code == LIN_FUSED_LOAD ? is_overwritten(job, index, used->last[index])
                                             : used->unstretched[index];
        return (lin_register){copied ? LIN_HOME_SLOT : LIN_HOME_SOURCE, 0};
    }
    for (int r = 0; r < program->result_count; r++)
        if (program->results[r].ending == LIN_FUSED_STORE && program->results[r].operand == index)
            return (lin_register){LIN_HOME_RESULT, r};
    return (lin_register){LIN_HOME_SLOT, 0};
}

/* A register takes the slot of the latest one of its width that has died, since that is the most
 * likely to be in L1. Sources are fetched before all else, so they take none. */
static int slot_to_inherit(const lin_fused_program *program, const int *free_after, int index)
{
    const lin_fused_instruction *heir = &program->instructions[index];
    int died_by = heir->code == LIN_FUSED_CELL ? index : index - 1;
    int best = -1;
    for (int i = 0; i < index && heir->code >= LIN_FUSED_CELL; i++)
        if (free_after[i] <= died_by && program->instructions[i].width == heir->width &&
            (best < 0 || free_after[i] > free_after[best]))
            best = i;
    return best;
}

static void house_registers(const lin_fused_job *job, lin_schedule *out)
{
    enum { NEVER = LIN_FUSED_INSTRUCTIONS + 1 };
    const lin_fused_program *program = job->program;
    uses used;
    int free_after[LIN_FUSED_INSTRUCTIONS];
    find_uses(program, &used);
    out->worker_cells = 0;
    for (int i = 0; i < program->instruction_count; i++) {
        lin_register *housed = &out->registers[i];
        *housed = home_of(job, &used, i);
        free_after[i] = housed->home == LIN_HOME_SLOT ? used.last[i] : NEVER;
        if (housed->home != LIN_HOME_SLOT) continue;

        int previous = slot_to_inherit(program, free_after, i);
        if (previous >= 0) {
            housed->at = out->registers[previous].at;
            free_after[previous] = NEVER;
            continue;
        }
        housed->at = out->worker_cells;
        int64_t width = LIN_MIN(program->instructions[i].width, out->tile_cols);
        out->worker_cells += lin_whole_lines(out->tile_rows * width);
    }
}

void lin_schedule_job(const lin_fused_job *job, lin_schedule *out)
{
    survey found = survey_of(job);
    cut(job->rows, &found, out);
    house_registers(job, out);
}
