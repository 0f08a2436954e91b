/* row_index.h: which cell rowIndexMax and rowIndexMin pick.
 *
 * As in SystemDS, the last of equal extremes wins, NaN never does, and a row of nothing else gives
 * its first column. Joining is associative and commutative, so any order of search will do. */
#ifndef LIN_GRAPH_ROW_INDEX_H
#define LIN_GRAPH_ROW_INDEX_H

#include "graph/cell_math.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct lin_extreme {
    double value;
    int64_t col; /* from 0 */
} lin_extreme;

/* Where a search starts. `fn` is LIN_CELL_MIN or LIN_CELL_MAX. */
LIN_PORTABLE lin_extreme lin_extreme_start(lin_cell_fn fn)
{
    lin_extreme start = {lin_cell_identity(fn), 0};
    return start;
}

/* `best` must stem from lin_extreme_start. `other` may be any cell. */
LIN_PORTABLE lin_extreme lin_extreme_join(lin_cell_fn fn, lin_extreme best, lin_extreme other)
{
    bool better = fn == LIN_CELL_MIN ? other.value < best.value : other.value > best.value;
    return better || (other.value == best.value && other.col > best.col) ? other : best;
}

#endif
