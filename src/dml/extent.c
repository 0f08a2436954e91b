#include "dml/extent.h"

static dml_bound bound_sum(dml_bound a, dml_bound b)
{
    return (dml_bound){a.slope + b.slope, a.offset + b.offset};
}

static dml_extent sum(dml_extent a, dml_extent b)
{
    return (dml_extent){bound_sum(a.low, b.low), bound_sum(a.high, b.high)};
}

static dml_extent scaled(dml_extent x, double factor)
{
    if (factor == 0) return dml_exactly(0);
    dml_bound low = {x.low.slope * factor, x.low.offset * factor};
    dml_bound high = {x.high.slope * factor, x.high.offset * factor};
    return factor > 0 ? (dml_extent){low, high} : (dml_extent){high, low};
}

/* Either operand bounds a minimum from above. The one that moves with the trips tells more. */
static dml_extent least(dml_extent a, dml_extent b)
{
    return (dml_extent){dml_unknown.low, a.high.slope != 0 ? a.high : b.high};
}

static bool is_whole(dml_bound bound)
{
    return bound.slope == floor(bound.slope) && bound.offset == floor(bound.offset);
}

static dml_extent combined(lin_cell_fn fn, dml_extent a, dml_extent b)
{
    switch (fn) {
    case LIN_CELL_NEGATE: return scaled(a, -1);
    case LIN_CELL_ADD: return sum(a, b);
    case LIN_CELL_SUBTRACT: return sum(a, scaled(b, -1));
    case LIN_CELL_MIN: return least(a, b);
    case LIN_CELL_MAX: return scaled(least(scaled(a, -1), scaled(b, -1)), -1);
    case LIN_CELL_MULTIPLY:
        if (dml_is_constant(a)) return scaled(b, a.low.offset);
        return dml_is_constant(b) ? scaled(a, b.low.offset) : dml_unknown;
    case LIN_CELL_DIVIDE: return dml_is_constant(b) ? scaled(a, 1 / b.low.offset) : dml_unknown;
    case LIN_CELL_ROUND:
    case LIN_CELL_FLOOR:
    case LIN_CELL_CEIL: return is_whole(a.low) && is_whole(a.high) ? a : dml_unknown;
    default: return dml_unknown;
    }
}

dml_extent dml_extent_of(lin_cell_fn fn, dml_extent a, dml_extent b)
{
    dml_extent out = dml_is_constant(a) && (fn < LIN_CELL_ADD || dml_is_constant(b))
                         ? dml_exactly(lin_cell(fn, a.low.offset, b.low.offset, 0))
                         : combined(fn, a, b);
    if (!isfinite(out.low.slope + out.low.offset)) out.low = dml_unknown.low;
    if (!isfinite(out.high.slope + out.high.offset)) out.high = dml_unknown.high;
    return out;
}

dml_extent dml_whole_extent(dml_extent x)
{
    x.low.offset = x.low.slope == floor(x.low.slope) ? floor(x.low.offset) : x.low.offset - 1;
    if (x.high.slope == floor(x.high.slope)) x.high.offset = floor(x.high.offset);
    return x;
}
