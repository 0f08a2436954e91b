#include "graph/fused_layout.h"

enum {
    WARP = 32,
    CHUNK_COLS = 128,
    MOST_CHUNKS = 65535,
    MOST_WIDTH = 1 << 14,
    MOST_THREAD_CELLS = 112,     /* of a thread's 255 registers, two for each cell */
    MOST_SHARED_CELLS = 99 << 7, /* 99 KiB, which cards have from compute capability 8.0 */
    CELLS_IN_FLIGHT = 4          /* that each thread must load at once to fill the bus */
};

static int width_of(const lin_fused_program *program, int index)
{
    return index < 0 ? 1 : program->instructions[index].width;
}

static bool is_product(const lin_fused_instruction *step)
{
    return step->code == LIN_FUSED_TIMES || step->code == LIN_FUSED_TIMES_T;
}

static int widest_of(const lin_fused_program *program)
{
    int widest = 1;
    for (int i = 0; i < program->instruction_count; i++)
        widest = LIN_MAX(widest, width_of(program, i));
    return widest;
}

/* Whether no column needs another, so that blocks may take some each. */
static bool splits_by_columns(const lin_fused_program *program, int widest)
{
    for (int i = 0; i < program->instruction_count; i++) {
        const lin_fused_instruction *step = &program->instructions[i];
        if (step->code == LIN_FUSED_FOLD || step->code == LIN_FUSED_INDEX || is_product(step) ||
            (step->width != 1 && step->width != widest))
            return false;
    }
    for (int i = 0; i < program->result_count; i++) {
        const lin_fused_result *result = &program->results[i];
        if ((int64_t)width_of(program, result->operand) * width_of(program, result->other) !=
            widest)
            return false;
    }
    return true;
}

static bool has_tiled_product(const lin_fused_program *program)
{
    for (int i = 0; i < program->instruction_count; i++) {
        const lin_fused_instruction *step = &program->instructions[i];
        if (is_product(step) && LIN_IS_TILED(width_of(program, step->operands[0]), step->width))
            return true;
    }
    for (int i = 0; i < program->result_count; i++)
        if (LIN_IS_TILED(width_of(program, program->results[i].operand),
                         width_of(program, program->results[i].other)))
            return true;
    return false;
}

/* At least a sector of memory for each row, then about four cells for each lane. More than a warp
 * must meet at barriers, so that waits until a lane would have sixteen. */
static int lanes_for(int width)
{
    int wanted = LIN_MAX(LIN_MIN(width, 4), width / 4), lanes = 1;
    while (lanes < LIN_FUSED_THREADS && (lanes < WARP ? 2 * lanes <= wanted : width > 16 * lanes))
        lanes *= 2;
    return lanes;
}

static int lane_cells(const lin_fused_layout *layout, int width)
{
    return (LIN_MIN(width, layout->chunk) + layout->lanes - 1) / layout->lanes;
}

/* Both return the cells that a thread keeps from row to row. */
static int place_instructions(const lin_fused_program *program, lin_fused_layout *layout)
{
    int loaded = 0;
    for (int i = 0; i < program->instruction_count; i++) {
        const lin_fused_instruction *step = &program->instructions[i];
        if (step->code == LIN_FUSED_LOAD) loaded += lane_cells(layout, step->width);
        if (!is_product(step)) continue;
        int from = width_of(program, step->operands[0]), to = step->width;
        layout->weights_at[i] = layout->shared_cells;
        layout->shared_cells +=
            LIN_IS_TILED(from, to)
                ? LIN_ROUND_UP(from, 4) * LIN_ROUND_UP(to, 8)
                : LIN_MIN(from, to) * LIN_ROUND_UP(LIN_MAX(from, to), layout->lanes);
        layout->shared_cells = LIN_MIN(layout->shared_cells, MOST_SHARED_CELLS + 1);
    }
    layout->unroll = layout->tiled ? 1 : LIN_MAX(1, CELLS_IN_FLIGHT / LIN_MAX(loaded, 1));
    return 2 * layout->unroll * loaded;
}

static int place_results(const lin_fused_program *program, lin_fused_layout *layout)
{
    int sums = 0;
    for (int i = 0; i < program->result_count; i++) {
        const lin_fused_result *result = &program->results[i];
        int left = width_of(program, result->operand), right = width_of(program, result->other);
        if (LIN_IS_TILED(left, right)) {
            layout->staging_at[i] = layout->shared_cells;
            layout->shared_cells += LIN_FUSED_THREADS / LIN_FUSED_TILED_LANES *
                                    (LIN_STAGING_PITCH(left) + LIN_STAGING_PITCH(right));
            sums += LIN_ROUND_UP(left, 16) * LIN_ROUND_UP(right, 16) / LIN_FUSED_THREADS;
        } else if (result->ending == LIN_FUSED_FOLD_COLS || result->ending == LIN_FUSED_CROSS) {
            sums += LIN_MIN(left, right) * lane_cells(layout, LIN_MAX(left, right));
        }
    }
    return sums;
}

static bool fits(const lin_fused_program *program, lin_fused_layout *layout)
{
    layout->shared_cells = LIN_FUSED_THREADS; /* through which threads exchange values */
    int kept = place_instructions(program, layout);
    kept += place_results(program, layout);
    return kept + 2 * lane_cells(layout, layout->chunk) <= MOST_THREAD_CELLS &&
           layout->shared_cells <= MOST_SHARED_CELLS;
}

bool lin_fused_lay_out(const lin_fused_program *program, lin_fused_layout *out)
{
    int widest = widest_of(program);
    *out = (lin_fused_layout){.chunk = widest, .chunks = 1, .tiled = has_tiled_product(program)};
    if (widest > CHUNK_COLS && splits_by_columns(program, widest)) {
        out->chunks = (widest - 1) / CHUNK_COLS + 1;
        out->chunk = LIN_ROUND_UP((widest - 1) / out->chunks + 1, WARP);
    }
    if (out->chunks > MOST_CHUNKS || out->chunk > MOST_WIDTH) return false;

    int most_lanes = out->tiled        ? LIN_FUSED_TILED_LANES
                     : out->chunks > 1 ? WARP
                                       : LIN_FUSED_THREADS;
    out->lanes = out->tiled || out->chunks > 1 ? most_lanes : lanes_for(widest);
    if (program->manner && out->chunks == 1) {
        out->lanes = 1 << (program->manner - 1);
        if (out->tiled && out->lanes != LIN_FUSED_TILED_LANES) return false;
        most_lanes = out->lanes;
    }
    for (; out->lanes <= most_lanes; out->lanes *= 2) {
        out->manner = 1 + __builtin_ctz((unsigned)out->lanes);
        if (fits(program, out)) return true;
    }
    return false;
}
