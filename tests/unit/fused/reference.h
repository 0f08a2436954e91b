/* reference.h: what a fused program must give, in plain loops over whole matrices.
 *
 * Each cell carries how far rounding may have moved it. Where no bound can be given, as for a
 * comparison of rounded sums, a function here returns false and the generator draws again. */
#ifndef LIN_TESTS_FUSED_REFERENCE_H
#define LIN_TESTS_FUSED_REFERENCE_H

#include "graph/cell_math.h"
#include "graph/fused.h"

typedef struct cell {
    double value, slack;
} cell;

/* Row-major. Pass `cells` to free(). */
typedef struct sheet {
    int64_t rows, cols;
    cell *cells;
} sheet;

sheet sheet_new(int64_t rows, int64_t cols);

/* A sheet of one row or one column is stretched. */
static inline cell *sheet_at(sheet of, int64_t row, int64_t col)
{
    return &of.cells[(of.rows == 1 ? 0 : row) * of.cols + (of.cols == 1 ? 0 : col)];
}

/* Both fill in `out`, which has its shape. `source` is the instruction's input or number. */
bool reference_instruction(const lin_fused_instruction *instruction, const sheet *registers,
                           sheet source, sheet out);
bool reference_result(const lin_fused_result *result, const sheet *registers, sheet out);

#endif
