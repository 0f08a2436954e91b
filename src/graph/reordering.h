/* reordering.h: the kernels that choose rows, columns or cells, and what back ends share of them.
 *
 *   kernel        inputs       params                result
 *   rotate        X            shift, unless it is   X's rows in reverse, or each moved down by
 *                              LIN_ROTATE_REVERSE    `shift` and around
 *   take_rows_at  places, X                          row places[i] of X, from 1; zeros if it has
 * none compact       X, select    lin_compact_param     the rows or columns where the vector
 * `select` is not 0, and then zeros order         X, by        lin_order_param       X's rows, or
 * their numbers, sorted stably by the columns that `by` lists. NaN is the largest triangle      X
 * lin_triangle_param    zeros outside the lin_triangle_side sample lin_sample_param      a column
 * of whole numbers from 1 */
#ifndef LIN_GRAPH_REORDERING_H
#define LIN_GRAPH_REORDERING_H

#include "graph/backend.h"
#include "graph/cell_math.h"

typedef enum lin_rotation { LIN_ROTATE_REVERSE, LIN_ROTATE_SHIFT } lin_rotation;
typedef enum lin_triangle_side { LIN_LOWER_TRIANGLE, LIN_UPPER_TRIANGLE } lin_triangle_side;

/* All are integers. */
typedef enum lin_compact_param { LIN_COMPACT_COLUMNS, LIN_COMPACT_KEPT } lin_compact_param;
typedef enum lin_order_param { LIN_ORDER_DECREASING, LIN_ORDER_INDEXES } lin_order_param;
typedef enum lin_triangle_param { LIN_TRIANGLE_DIAGONAL, LIN_TRIANGLE_VALUES } lin_triangle_param;
typedef enum lin_sample_param {
    LIN_SAMPLE_RANGE,
    LIN_SAMPLE_SIZE,
    LIN_SAMPLE_REPLACE,
    LIN_SAMPLE_SEED
} lin_sample_param;

/* Where each row, or column, of a result comes from. */
typedef struct lin_picks {
    bool columns;
    const double *places; /* from 1, `step` apart; or NULL for first + i * step, and around */
    int64_t first, step;
} lin_picks;

/* From 0, or -1 if it is not among the `extent` that there are. */
LIN_PORTABLE int64_t lin_pick(const lin_picks *picks, int64_t i, int64_t extent)
{
    if (picks->places) {
        double place = lin_truncate(picks->places[i * picks->step]);
        return place >= 1 && place <= (double)extent ? (int64_t)place - 1 : -1;
    }
    int64_t place = picks->first + i * picks->step;
    return place < extent ? place : place - extent;
}

static inline lin_picks lin_picks_of_rotation(const lin_call *call)
{
    int64_t rows = call->output.rows;
    lin_picks picks = {false, NULL, rows - 1, -1};
    if (call->variant == LIN_ROTATE_REVERSE) return picks;
    picks.first = (rows - call->params[0].integer % rows) % rows;
    picks.step = 1;
    return picks;
}

typedef struct lin_triangle_rule {
    bool upper, diagonal, values;
} lin_triangle_rule;

static inline lin_triangle_rule lin_triangle_rule_of(const lin_call *call)
{
    lin_triangle_rule rule = {call->variant == LIN_UPPER_TRIANGLE,
                              call->params[LIN_TRIANGLE_DIAGONAL].integer != 0,
                              call->params[LIN_TRIANGLE_VALUES].integer != 0};
    return rule;
}

LIN_PORTABLE double lin_triangle_cell(lin_triangle_rule rule, int64_t row, int64_t col, double cell)
{
    bool inside = row == col ? rule.diagonal : (col > row) == rule.upper;
    return !inside ? 0 : rule.values ? cell : 1;
}

#endif
