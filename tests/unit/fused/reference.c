#include "reference.h"

#include <float.h>
#include <stdlib.h>

static const cell unbounded = {0, INFINITY};

sheet sheet_new(int64_t rows, int64_t cols)
{
    sheet made = {rows, cols, calloc((size_t)(rows * cols), sizeof(cell))};
    if (!made.cells) abort();
    return made;
}

/* Within this range nothing overflows or underflows, in whatever order it is summed. */
static bool is_bounded(sheet of)
{
    for (int64_t i = 0; i < of.rows * of.cols; i++) {
        double size = fabs(of.cells[i].value), slack = of.cells[i].slack;
        if (!(slack <= 1e-6 * fmax(size, 1))) return false;
        if (isfinite(size) && size != 0 && (size > 1e30 || size < 1e-60)) return false;
    }
    return true;
}

/* ---- Cells --------------------------------------------------------------------------------- */

static cell rounded(double value, double slack)
{
    return (cell){value, isfinite(value) ? slack + 8 * DBL_EPSILON * fabs(value) : 0};
}

static cell times(cell a, cell b)
{
    double value = a.value * b.value;
    if (a.slack == 0 && b.slack == 0) return (cell){value, 0};
    bool sign_known =
        (a.slack == 0 || fabs(a.value) > a.slack) && (b.slack == 0 || fabs(b.value) > b.slack);
    if (!isfinite(value) && !sign_known) return unbounded;
    return rounded(value, a.slack * (fabs(b.value) + b.slack) + b.slack * fabs(a.value));
}

static cell apply(lin_cell_fn fn, cell a, cell b, cell c)
{
    double value = lin_cell(fn, a.value, b.value, c.value);
    double slack = a.slack + b.slack + c.slack;
    if (slack == 0) {
        bool is_from_library = (fn >= LIN_CELL_EXP && fn <= LIN_CELL_TANH) || fn == LIN_CELL_POWER;
        return is_from_library ? rounded(value, 0) : (cell){value, 0};
    }
    switch (fn) {
    case LIN_CELL_MULTIPLY: return times(a, b);
    case LIN_CELL_COPY:
    case LIN_CELL_NEGATE:
    case LIN_CELL_ABS:
    case LIN_CELL_SIN:
    case LIN_CELL_COS:
    case LIN_CELL_ATAN:
    case LIN_CELL_TANH:
    case LIN_CELL_ADD:
    case LIN_CELL_SUBTRACT:
    case LIN_CELL_MIN:
    case LIN_CELL_MAX: return rounded(value, slack); /* their slope is at most 1 */
    default: return unbounded;
    }
}

/* ---- Folds --------------------------------------------------------------------------------- */

typedef struct folding {
    lin_cell_fn fn;
    double value, slack, count;
    double size; /* of the finite terms: their sum, or for a product that of their logarithms */
    bool rounds; /* some term is not a short binary fraction */
} folding;

static folding start(lin_cell_fn fn)
{
    return (folding){.fn = fn, .value = lin_cell_identity(fn)};
}

static void take(folding *fold, cell term)
{
    double size = fabs(term.value);
    fold->value = lin_cell(fold->fn, fold->value, term.value, 0);
    fold->slack += term.slack;
    fold->count++;
    if (!isfinite(size) || size == 0) return;
    fold->size += fold->fn == LIN_CELL_MULTIPLY ? fabs(log(size)) : size;
    fold->rounds |= size * 0x1p12 != floor(size * 0x1p12);
}

static cell finish(const folding *fold)
{
    double error = fold->count * DBL_EPSILON, slack = fold->slack;
    if (fold->fn == LIN_CELL_MULTIPLY)
        return slack > 0 || fold->size > 600 ? unbounded
                                             : rounded(fold->value, error * fabs(fold->value));
    if (fold->fn == LIN_CELL_ADD && (fold->rounds || slack > 0 || fold->size > 0x1p40))
        slack += error * fold->size;
    return (cell){fold->value, isfinite(fold->value) || isinf(slack) ? slack : 0};
}

static cell fold_part(lin_cell_fn fn, sheet of, int64_t row, int64_t col, int64_t rows,
                      int64_t cols)
{
    folding fold = start(fn);
    for (int64_t i = row; i < row + rows; i++)
        for (int64_t j = col; j < col + cols; j++)
            take(&fold, *sheet_at(of, i, j));
    return finish(&fold);
}

static cell index_in_row(lin_cell_fn fn, sheet of, int64_t row)
{
    double best = lin_cell_identity(fn);
    cell index = {1, 0};
    for (int64_t j = 0; j < of.cols; j++) {
        cell next = *sheet_at(of, row, j);
        if (next.slack > 0) return unbounded;
        if (fn == LIN_CELL_MIN ? next.value <= best : next.value >= best) {
            best = next.value;
            index.value = (double)(j + 1);
        }
    }
    return index;
}

static cell product_cell(sheet a, bool a_transposed, sheet b, bool b_transposed, int64_t row,
                         int64_t col)
{
    folding sum = start(LIN_CELL_ADD);
    for (int64_t k = 0; k < (a_transposed ? a.rows : a.cols); k++)
        take(&sum, times(a_transposed ? *sheet_at(a, k, row) : *sheet_at(a, row, k),
                         b_transposed ? *sheet_at(b, col, k) : *sheet_at(b, k, col)));
    return finish(&sum);
}

/* ---- Instructions and results -------------------------------------------------------------- */

static cell instruction_cell(const lin_fused_instruction *instruction, const sheet *registers,
                             sheet source, int64_t i, int64_t j)
{
    lin_cell_fn fn = (lin_cell_fn)instruction->fn;
    if (instruction->operands[0] < 0) return *sheet_at(source, i, j);
    sheet first = registers[instruction->operands[0]];
    if (instruction->code == LIN_FUSED_FOLD) return fold_part(fn, first, i, 0, 1, first.cols);
    if (instruction->code == LIN_FUSED_INDEX) return index_in_row(fn, first, i);
    if (instruction->code != LIN_FUSED_CELL)
        return product_cell(first, false, source, instruction->code == LIN_FUSED_TIMES_T, i, j);

    cell operands[3] = {0};
    for (int k = 0; k < 3 && instruction->operands[k] >= 0; k++)
        operands[k] = *sheet_at(registers[instruction->operands[k]], i, j);
    return apply(fn, operands[0], operands[1], operands[2]);
}

bool reference_instruction(const lin_fused_instruction *instruction, const sheet *registers,
                           sheet source, sheet out)
{
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.cols; j++)
            *sheet_at(out, i, j) = instruction_cell(instruction, registers, source, i, j);
    return is_bounded(out);
}

static cell result_cell(const lin_fused_result *result, const sheet *registers, int64_t i,
                        int64_t j)
{
    lin_cell_fn fn = (lin_cell_fn)result->fn;
    sheet of = registers[result->operand];
    switch (result->ending) {
    case LIN_FUSED_STORE: return *sheet_at(of, i, j);
    case LIN_FUSED_FOLD_ALL: return fold_part(fn, of, 0, 0, of.rows, of.cols);
    case LIN_FUSED_FOLD_COLS: return fold_part(fn, of, 0, j, of.rows, 1);
    default: return product_cell(of, true, registers[result->other], false, i, j);
    }
}

bool reference_result(const lin_fused_result *result, const sheet *registers, sheet out)
{
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.cols; j++)
            *sheet_at(out, i, j) = result_cell(result, registers, i, j);
    return is_bounded(out);
}
