/* fuse_program.c: from a set of steps to a fused program. */
#include "engine/fuse.h"
#include "graph/cell_math.h"
#include "graph/fused_layout.h"

#include <string.h>

/* Past these, the host's tiles leave its caches, or OpenBLAS is the faster. */
enum {
    WIDEST_ROW = 1 << 15,
    LARGEST_FACTOR = 1 << 16,
    FEW_ROWS = 12, /* which repay packing a factor only if it is small */
    SMALL_FACTOR = 1 << 8,
    WIDEST_GRAM = 24 /* a program works out both of its triangles */
};

/* One by one, steps would free such an input before the next was made. */
enum { MOST_TEMPORARIES = 3, SMALL_BYTES = 256 << 10 };

enum { HOST_MANNER = 1 };

/* ---- Roles --------------------------------------------------------------------------------- */

static bool has_kernel(const lin_op *op, const char *name)
{
    return op->kernel && strcmp(op->kernel, name) == 0;
}

static bool is_fusable(const lin_op *op)
{
    static const char *const kernels[] = {"cellwise",    "product",    "row_index",
                                          "reduce_rows", "reduce_all", "reduce_cols"};
    if (op->params || op->aim || op->split == LIN_SPLIT_NONE) return false;
    for (size_t i = 0; i < LIN_COUNT(kernels); i++)
        if (has_kernel(op, kernels[i])) return true;
    return false;
}

static const lin_sketch *input_of(const lin_outline *outline, lin_use use)
{
    return &outline->sketches[outline->sketches[use.step].inputs[use.input]];
}

lin_role lin_role_of(const lin_outline *outline, int step, int64_t *rows)
{
    const lin_sketch *sketch = &outline->sketches[step];
    const lin_op *op = sketch->op;
    *rows = 0;
    if (sketch->manner == LIN_OWN_KERNEL || !is_fusable(op)) return LIN_ROLE_NONE;
    for (int k = 0; k < op->arity; k++) {
        const lin_sketch *input = &outline->sketches[sketch->inputs[k]];
        if (input->rows == 0 || input->cols == 0) return LIN_ROLE_NONE;
        if (input->is_literal && !(op->flags & LIN_OP_CELLWISE)) return LIN_ROLE_NONE;
    }
    bool folds = op->split == LIN_SPLIT_FOLD_ROWS;
    *rows = folds ? outline->sketches[sketch->inputs[0]].rows : sketch->rows;
    return folds ? LIN_ROLE_FOLD : LIN_ROLE_MAP;
}

bool lin_reads_by_rows(const lin_outline *outline, lin_use use, int64_t rows)
{
    if (use.input == 1 && (outline->sketches[use.step].op->flags & LIN_OP_WHOLE_RIGHT))
        return false;
    const lin_sketch *input = input_of(outline, use);
    return input->rows == rows && !input->is_literal;
}

/* ---- Writing ------------------------------------------------------------------------------- */

typedef struct writer {
    const lin_outline *outline;
    lin_step_set members;
    lin_group *group;
    bool is_full;
    /* For each sketch, from 1: its register, and which input it is when it is a factor. */
    uint8_t registers[LIN_COUNT(((lin_outline *)0)->sketches)];
    uint8_t factors[LIN_COUNT(((lin_outline *)0)->sketches)];
    uint8_t uses[LIN_WINDOW_STEPS]; /* of a member, by the others */
} writer;

/* The next index of a table. One that is full gives its first again, and fails the program. */
static int take(writer *self, int32_t *count, int most)
{
    if (*count < most) return (*count)++;
    self->is_full = true;
    return 0;
}

static int emit(writer *self, lin_fused_instruction instruction)
{
    lin_fused_program *program = &self->group->program;
    int index = take(self, &program->instruction_count, LIN_FUSED_INSTRUCTIONS);
    program->instructions[index] = instruction;
    return index;
}

static double bytes_of(const lin_sketch *sketch)
{
    return (double)sketch->rows * (double)sketch->cols * sizeof(double);
}

static int add_input(writer *self, lin_use use)
{
    lin_group *group = self->group;
    int index = take(self, &group->program.input_count, LIN_FUSED_INPUTS);
    group->inputs[index] = use;
    group->bytes += bytes_of(input_of(self->outline, use));
    return index;
}

/* A cell that the host has goes to a device as an argument, and not as an upload. */
static bool is_number(const lin_sketch *input, lin_side side)
{
    return input->is_literal ||
           (side == LIN_DEVICE && input->side == LIN_HOST && input->rows == 1 && input->cols == 1);
}

static int emit_source(writer *self, lin_use use)
{
    lin_group *group = self->group;
    const lin_sketch *input = input_of(self->outline, use);
    lin_fused_instruction source = {LIN_FUSED_NUMBER, 0, (int32_t)input->cols, 0, {-1, -1, -1}};
    if (is_number(input, group->side)) {
        source.source = take(self, &group->program.number_count, LIN_FUSED_NUMBERS);
        group->numbers[source.source] = use;
    } else {
        source.code = input->rows == group->rows ? LIN_FUSED_LOAD : LIN_FUSED_BROADCAST;
        source.source = add_input(self, use);
    }
    return emit(self, source);
}

static int operand(writer *self, int step, int input)
{
    lin_use use = {(uint8_t)step, (uint8_t)input};
    int sketch = self->outline->sketches[step].inputs[input];
    if (!self->registers[sketch]) self->registers[sketch] = (uint8_t)(1 + emit_source(self, use));
    int index = self->registers[sketch] - 1;
    const lin_fused_instruction *made = &self->group->program.instructions[index];
    if (made->code == LIN_FUSED_LOAD) self->group->loads[made->source]++;
    if (sketch < LIN_WINDOW_STEPS) self->uses[sketch]++;
    return index;
}

static int factor(writer *self, int step)
{
    int sketch = self->outline->sketches[step].inputs[1];
    if (!self->factors[sketch])
        self->factors[sketch] = (uint8_t)(1 + add_input(self, (lin_use){(uint8_t)step, 1}));
    return self->factors[sketch] - 1;
}

static void write_map(writer *self, int step)
{
    const lin_sketch *sketch = &self->outline->sketches[step];
    const lin_op *op = sketch->op;
    lin_fused_instruction made = {
        LIN_FUSED_CELL, op->variant, (int32_t)sketch->cols, 0, {operand(self, step, 0), -1, -1}};
    if (op->flags & LIN_OP_PRODUCT) {
        made.code = op->variant == LIN_PRODUCT_ABT ? LIN_FUSED_TIMES_T : LIN_FUSED_TIMES;
        made.fn = 0;
        made.source = factor(self, step);
    } else if (!(op->flags & LIN_OP_CELLWISE)) {
        made.code = has_kernel(op, "row_index") ? LIN_FUSED_INDEX : LIN_FUSED_FOLD;
    } else if (op->variant == LIN_CELL_POWER && self->outline->sketches[sketch->inputs[1]].is_two) {
        made.fn = LIN_CELL_MULTIPLY;
        made.operands[1] = made.operands[0];
    } else {
        for (int k = 1; k < op->arity; k++)
            made.operands[k] = operand(self, step, k);
    }
    self->registers[step] = (uint8_t)(1 + emit(self, made));
}

static lin_fused_result fold_of(writer *self, int step)
{
    const lin_op *op = self->outline->sketches[step].op;
    int first = operand(self, step, 0);
    if (op->flags & LIN_OP_PRODUCT)
        return (lin_fused_result){LIN_FUSED_CROSS, 0, first,
                                  op->arity == 1 ? first : operand(self, step, 1)};
    return (lin_fused_result){has_kernel(op, "reduce_all") ? LIN_FUSED_FOLD_ALL
                                                           : LIN_FUSED_FOLD_COLS,
                              op->variant, first, -1};
}

static void add_result(writer *self, int step, lin_fused_result result)
{
    lin_group *group = self->group;
    int index = take(self, &group->program.result_count, LIN_FUSED_RESULTS);
    group->program.results[index] = result;
    group->results[index] = (uint8_t)step;
    group->bytes += bytes_of(&self->outline->sketches[step]);
}

static void write_members(writer *self)
{
    lin_group *group = self->group;
    const lin_sketch *sketches = self->outline->sketches;
    lin_fused_result endings[LIN_COUNT(group->members)];
    for (lin_step_set rest = self->members; rest && !self->is_full; rest &= rest - 1) {
        int step = lin_first_of(rest);
        int index = take(self, &group->member_count, LIN_COUNT(group->members));
        group->members[index] = (uint8_t)step;
        if (sketches[step].op->split == LIN_SPLIT_FOLD_ROWS) {
            endings[index] = fold_of(self, step);
        } else {
            write_map(self, step);
            endings[index] = (lin_fused_result){LIN_FUSED_STORE, 0, self->registers[step] - 1, -1};
        }
    }
    for (int i = 0; i < group->member_count; i++) {
        int step = group->members[i];
        if (sketches[step].is_wanted || sketches[step].consumers > self->uses[step])
            add_result(self, step, endings[i]);
        else
            group->unstored_bytes = LIN_MAX(group->unstored_bytes, bytes_of(&sketches[step]));
    }
}

static bool holds_too_much(const lin_outline *outline, const lin_group *group)
{
    double temporary = 0, largest = 0;
    for (int i = 0; i < group->program.input_count; i++) {
        const lin_sketch *input = input_of(outline, group->inputs[i]);
        largest = LIN_MAX(largest, bytes_of(input));
        if (!input->is_wanted && !(input->op && input->op->flags & LIN_OP_VIEW))
            temporary += bytes_of(input);
    }
    return temporary > LIN_MAX(MOST_TEMPORARIES * largest, SMALL_BYTES);
}

/* ---- What each side does well -------------------------------------------------------------- */

static bool product_suits_host(int64_t rows, int64_t left, int64_t right)
{
    return left == 1 || right == 1 ||
           left * right <= (rows < FEW_ROWS ? SMALL_FACTOR : LARGEST_FACTOR);
}

/* Long rows must be free to be cut. */
static bool suits_host(const lin_fused_program *program, int64_t rows)
{
    const lin_fused_instruction *all = program->instructions;
    bool has_long_rows = false, needs_whole_rows = false;
    for (int i = 0; i < program->instruction_count; i++) {
        has_long_rows |= all[i].width > WIDEST_ROW;
        needs_whole_rows |= all[i].code > LIN_FUSED_CELL;
        if (all[i].code >= LIN_FUSED_TIMES &&
            !product_suits_host(rows, all[all[i].operands[0]].width, all[i].width))
            return false;
    }
    for (int r = 0; r < program->result_count; r++) {
        const lin_fused_result *result = &program->results[r];
        int64_t width = all[result->operand].width;
        needs_whole_rows |= width <= WIDEST_ROW || result->ending == LIN_FUSED_CROSS;
        if (result->ending != LIN_FUSED_CROSS) continue;
        if (result->other == result->operand && width > WIDEST_GRAM) return false;
        if (!product_suits_host(rows, width, all[result->other].width)) return false;
    }
    return !(has_long_rows && needs_whole_rows);
}

static bool suits_device(const lin_outline *outline, lin_group *group, int wanted_manner)
{
    lin_fused_layout layout;
    bool suits = lin_fused_lay_out(&group->program, &layout);
    if (wanted_manner > 0 && !(suits && layout.manner == wanted_manner)) {
        group->program.manner = wanted_manner;
        suits = lin_fused_lay_out(&group->program, &layout);
    }
    group->manner = layout.manner;
    group->is_tiled = layout.tiled;
    return suits && (outline->may_tile || !layout.tiled);
}

bool lin_write_program(const lin_outline *outline, lin_step_set members, lin_group *out)
{
    int first = lin_first_of(members), wanted_manner = 0;
    *out = (lin_group){.side = (lin_side)outline->sketches[first].side, .manner = HOST_MANNER};
    (void)lin_role_of(outline, first, &out->rows);
    writer self = {.outline = outline, .members = members, .group = out};
    write_members(&self);
    if (self.is_full || holds_too_much(outline, out)) return false;

    for (int i = 0; i < out->member_count; i++) {
        const lin_sketch *member = &outline->sketches[out->members[i]];
        if (member->manner == LIN_ANY_MANNER) continue;
        out->is_required = true;
        if (member->op->split == LIN_SPLIT_FOLD_ROWS) continue;
        if (wanted_manner > 0 && wanted_manner != member->manner) return false;
        wanted_manner = member->manner;
    }
    return out->side == LIN_HOST ? suits_host(&out->program, out->rows)
                                 : suits_device(outline, out, wanted_manner);
}
