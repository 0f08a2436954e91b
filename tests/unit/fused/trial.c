#include "trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CELLS = 50000, MOST_TERMS = 1500000, LONGEST_DEPTH = 1100 };

static const int widths_to_try[] = {1,  2,  3,  5,  8,   13,  16,  31,  32,  33,
                                    48, 64, 65, 96, 100, 128, 250, 256, 300, 517};
static const int64_t rows_to_try[] = {1, 2, 7, 31, 33, 64, 128, 131, 500, 1025, 4099, 20011};
static const lin_cell_fn folds[] = {LIN_CELL_ADD, LIN_CELL_ADD, LIN_CELL_ADD,
                                    LIN_CELL_MIN, LIN_CELL_MAX, LIN_CELL_MULTIPLY};

typedef struct generator {
    trial *made;
    lin_fused_program *program;
    uint64_t state;
    int widths[3];
    bool is_cellwise, is_hostile;
    bool used[LIN_FUSED_INSTRUCTIONS];
} generator;

/* SplitMix64. */
static int below(generator *self, size_t bound)
{
    uint64_t bits = self->state += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return (int)((bits ^ (bits >> 31)) % bound);
}

#define ONE_OF(self, array) (array)[below(self, LIN_COUNT(array))]

/* Mostly quarters, whose sums are exact in any order, and so may be compared. */
static sheet random_sheet(generator *self, int64_t rows, int64_t cols)
{
    static const double awkward[] = {NAN, INFINITY, -INFINITY};
    sheet made = sheet_new(rows, cols);
    double unit = below(self, 5) == 0 ? 0.23 : 0.25;
    for (int64_t i = 0; i < rows * cols; i++)
        made.cells[i].value = unit * (below(self, 17) - 8);
    if (self->is_hostile && rows * cols > 4 && below(self, 2)) {
        made.cells[below(self, (size_t)(rows * cols))].value = ONE_OF(self, awkward);
        made.cells[rows * cols - 1].value = ONE_OF(self, awkward);
    }
    return made;
}

/* ---- Instructions -------------------------------------------------------------------------- */

static int width_of(const generator *self, int index)
{
    return self->program->instructions[index].width;
}

static bool append(generator *self, lin_fused_instruction instruction, sheet source)
{
    trial *made = self->made;
    sheet out = sheet_new(made->rows, instruction.width);
    if (!reference_instruction(&instruction, made->registers, source, out)) {
        free(out.cells);
        return false;
    }
    for (int k = 0; k < 3 && instruction.operands[k] >= 0; k++)
        self->used[instruction.operands[k]] = true;
    made->registers[self->program->instruction_count] = out;
    self->program->instructions[self->program->instruction_count++] = instruction;
    return true;
}

static void append_with_input(generator *self, lin_fused_instruction instruction, int64_t rows,
                              int64_t cols)
{
    instruction.source = self->program->input_count;
    sheet input = random_sheet(self, rows, cols);
    if (!append(self, instruction, input)) {
        free(input.cells);
        return;
    }
    self->made->margins[instruction.source] = below(self, 3) == 0 ? 1 + below(self, 2) : 0;
    self->made->inputs[self->program->input_count++] = input;
}

static void add_source(generator *self, lin_fused_code code, int width)
{
    lin_fused_instruction instruction = {code, 0, width, 0, {-1, -1, -1}};
    if (code != LIN_FUSED_NUMBER) {
        append_with_input(self, instruction, code == LIN_FUSED_LOAD ? self->made->rows : 1, width);
        return;
    }
    cell number = {0.5 * (below(self, 9) - 2), 0};
    instruction.width = 1;
    instruction.source = self->program->number_count++;
    self->made->numbers[instruction.source] = number.value;
    append(self, instruction, (sheet){1, 1, &number});
}

/* Most often one that nothing uses yet. */
static int any_register(generator *self)
{
    int count = self->program->instruction_count;
    for (int i = count - 1; i >= 0; i--)
        if (!self->used[i] && below(self, 4) > 0) return i;
    return below(self, (size_t)count);
}

static void add_cell(generator *self)
{
    static const lin_cell_fn common[] = {LIN_CELL_ADD, LIN_CELL_SUBTRACT, LIN_CELL_MULTIPLY};
    lin_cell_fn fn = below(self, 3) ? (lin_cell_fn)below(self, LIN_CELL_FNS) : ONE_OF(self, common);
    lin_fused_instruction instruction = {LIN_FUSED_CELL, fn, 1, 0, {-1, -1, -1}};
    for (int k = 0; k < 1 + (fn >= LIN_CELL_ADD) + (fn >= LIN_CELL_IF_ELSE); k++) {
        int operand = instruction.operands[k] = any_register(self);
        int width = width_of(self, operand);
        if (width > 1 && instruction.width > 1 && width != instruction.width) return;
        instruction.width = LIN_MAX(instruction.width, width);
    }
    /* The order of a fold decides the sign of a zero, which these would turn into an infinity's. */
    int zero_matters = instruction.operands[fn == LIN_CELL_POWER ? 0 : 1];
    if ((fn == LIN_CELL_DIVIDE || fn == LIN_CELL_QUOTIENT || fn == LIN_CELL_POWER) &&
        self->program->instructions[zero_matters].code >= LIN_FUSED_CELL)
        return;
    append(self, instruction, (sheet){0});
}

static bool is_affordable(const generator *self, int depth, int width)
{
    return self->made->rows * depth * width <= MOST_TERMS;
}

static void add_row_wise(generator *self, lin_fused_code code)
{
    lin_fused_instruction instruction = {code, 0, 1, 0, {any_register(self), -1, -1}};
    if (code == LIN_FUSED_FOLD || code == LIN_FUSED_INDEX) {
        instruction.fn = code == LIN_FUSED_FOLD ? ONE_OF(self, folds) : folds[3 + below(self, 2)];
        append(self, instruction, (sheet){0});
        return;
    }
    int depth = width_of(self, instruction.operands[0]);
    int width = instruction.width = ONE_OF(self, self->widths);
    if (!is_affordable(self, depth, width)) return;
    bool transposed = code == LIN_FUSED_TIMES_T;
    append_with_input(self, instruction, transposed ? width : depth, transposed ? depth : width);
}

static void add_instruction(generator *self)
{
    int draw = below(self, self->is_cellwise ? 11 : 16);
    bool has_room = self->program->input_count < LIN_FUSED_INPUTS &&
                    self->program->number_count < LIN_FUSED_NUMBERS;
    if (draw < 3 && has_room)
        add_source(self, (lin_fused_code)draw, ONE_OF(self, self->widths));
    else if (draw < 11 || !has_room)
        add_cell(self);
    else
        add_row_wise(self, (lin_fused_code)(LIN_FUSED_FOLD + below(self, 4)));
}

/* ---- Results ------------------------------------------------------------------------------- */

/* A loaded input of that width that no other result takes, or -1. */
static int spare_input(const generator *self, int width)
{
    for (int i = 0; i < self->program->instruction_count; i++) {
        const lin_fused_instruction *load = &self->program->instructions[i];
        bool spare = load->code == LIN_FUSED_LOAD && load->width == width &&
                     self->made->margins[load->source] == 0;
        for (int r = 0; r < self->program->result_count; r++)
            spare = spare && self->made->overwrites[r] != load->source;
        if (spare) return load->source;
    }
    return -1;
}

static void add_result(generator *self, int operand)
{
    trial *made = self->made;
    lin_fused_result result = {below(self, self->is_cellwise ? 3 : 4), 0, operand, -1};
    int64_t rows = 1, cols = width_of(self, operand);
    if (result.ending == LIN_FUSED_STORE) {
        rows = made->rows;
    } else if (result.ending == LIN_FUSED_CROSS) {
        result.other = any_register(self);
        rows = cols;
        cols = width_of(self, result.other);
        if (!is_affordable(self, (int)rows, (int)cols)) return;
    } else {
        result.fn = ONE_OF(self, folds);
        if (result.ending == LIN_FUSED_FOLD_ALL) cols = 1;
    }
    sheet out = sheet_new(rows, cols);
    if (!reference_result(&result, made->registers, out)) {
        free(out.cells);
        return;
    }
    int index = self->program->result_count;
    bool in_place = result.ending == LIN_FUSED_STORE && below(self, 2);
    made->overwrites[index] = in_place ? spare_input(self, (int)cols) : -1;
    made->results[index] = out;
    self->program->results[self->program->result_count++] = result;
    self->used[operand] = true;
    if (result.other >= 0) self->used[result.other] = true;
}

static int unused_count(const generator *self)
{
    int count = 0;
    for (int i = 0; i < self->program->instruction_count; i++)
        count += !self->used[i];
    return count;
}

/* ---- Trials -------------------------------------------------------------------------------- */

static void choose_shapes(generator *self)
{
    self->is_cellwise = below(self, 4) == 0;
    self->is_hostile = below(self, 3) == 0;
    self->widths[0] = ONE_OF(self, widths_to_try);
    self->widths[1] = self->is_cellwise ? self->widths[0] : ONE_OF(self, widths_to_try);
    self->widths[2] = 1;
    if (self->is_cellwise && below(self, 3) == 0)
        self->widths[0] = self->widths[1] = below(self, 2) ? 2049 + below(self, 9000) : 40001;
    else if (below(self, 25) == 0)
        self->widths[0] = LONGEST_DEPTH;
    int64_t rows = ONE_OF(self, rows_to_try);
    self->made->rows = LIN_MIN(rows, 1 + MOST_CELLS / LIN_MAX(self->widths[0], self->widths[1]));
}

void trial_make(uint64_t seed, trial *out)
{
    *out = (trial){0};
    generator self = {.made = out, .program = &out->program, .state = seed};
    choose_shapes(&self);
    add_source(&self, LIN_FUSED_LOAD, self.widths[0]);
    int length = 2 + below(&self, below(&self, 10) ? 12 : LIN_FUSED_INSTRUCTIONS - 1);
    while (out->program.instruction_count < length && unused_count(&self) < LIN_FUSED_RESULTS)
        add_instruction(&self);

    for (int i = 0; i < out->program.instruction_count; i++)
        while (!self.used[i])
            add_result(&self, i);
    while (out->program.result_count < LIN_FUSED_RESULTS && below(&self, 3) == 0)
        add_result(&self, any_register(&self));
}

void trial_print(const trial *made)
{
    static const char *const codes[] = {"load", "broadcast", "number", "cell",
                                        "fold", "index",     "times",  "times_t"};
    static const char *const endings[] = {"store", "fold_all", "fold_cols", "cross"};
    printf("  %" PRId64 " rows\n", made->rows);
    for (int i = 0; i < made->program.instruction_count; i++) {
        const lin_fused_instruction *at = &made->program.instructions[i];
        printf("  r%d[%d] = %s fn %d source %d (%d, %d, %d)\n", i, at->width, codes[at->code],
               at->fn, at->source, at->operands[0], at->operands[1], at->operands[2]);
    }
    for (int r = 0; r < made->program.result_count; r++) {
        const lin_fused_result *at = &made->program.results[r];
        printf("  result %d: %s fn %d (%d, %d) over input %d\n", r, endings[at->ending], at->fn,
               at->operand, at->other, made->overwrites[r]);
    }
}

void trial_free(trial *made)
{
    for (int i = 0; i < made->program.input_count; i++)
        free(made->inputs[i].cells);
    for (int i = 0; i < made->program.instruction_count; i++)
        free(made->registers[i].cells);
    for (int r = 0; r < made->program.result_count; r++)
        free(made->results[r].cells);
}
