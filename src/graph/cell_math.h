/* cell_math.h: what each cell-wise operator does to one cell.
 *
 * The interpreter and every back end compile this, so scalars and matrices agree on all devices.
 * Truth is 1 or 0, and anything but 0 is true. */
#ifndef LIN_GRAPH_CELL_MATH_H
#define LIN_GRAPH_CELL_MATH_H

#include "base/portable.h"

#include <math.h>

/* A generated kernel may choose float. */
#ifndef LIN_REAL
#define LIN_REAL double
#endif
typedef LIN_REAL lin_real;

typedef enum lin_cell_fn {
    /* One operand. */
    LIN_CELL_COPY,
    LIN_CELL_NEGATE,
    LIN_CELL_NOT,
    LIN_CELL_ABS,
    LIN_CELL_SIGN,
    LIN_CELL_ROUND,
    LIN_CELL_FLOOR,
    LIN_CELL_CEIL,
    LIN_CELL_SQRT,
    LIN_CELL_EXP,
    LIN_CELL_LOG,
    LIN_CELL_SIN,
    LIN_CELL_COS,
    LIN_CELL_TAN,
    LIN_CELL_ASIN,
    LIN_CELL_ACOS,
    LIN_CELL_ATAN,
    LIN_CELL_SINH,
    LIN_CELL_COSH,
    LIN_CELL_TANH,
    LIN_CELL_IS_NAN,
    LIN_CELL_IS_INFINITE,
    /* Two. */
    LIN_CELL_ADD,
    LIN_CELL_SUBTRACT,
    LIN_CELL_MULTIPLY,
    LIN_CELL_DIVIDE,
    LIN_CELL_POWER,
    LIN_CELL_MODULO,
    LIN_CELL_QUOTIENT,
    LIN_CELL_MIN,
    LIN_CELL_MAX,
    LIN_CELL_EQUAL,
    LIN_CELL_NOT_EQUAL,
    LIN_CELL_LESS,
    LIN_CELL_LESS_EQUAL,
    LIN_CELL_GREATER,
    LIN_CELL_GREATER_EQUAL,
    LIN_CELL_AND,
    LIN_CELL_OR,
    LIN_CELL_XOR,
    LIN_CELL_BIT_AND,
    LIN_CELL_BIT_OR,
    LIN_CELL_BIT_XOR,
    LIN_CELL_SHIFT_LEFT,
    LIN_CELL_SHIFT_RIGHT,
    /* Three. */
    LIN_CELL_IF_ELSE,
    LIN_CELL_REPLACE,
    LIN_CELL_FNS
} lin_cell_fn;

/* Toward zero, as SystemDS does it: what falls short of 1 by rounding alone counts as 1. */
LIN_PORTABLE lin_real lin_truncate(lin_real x)
{
    return copysign(floor(fabs(x) + (lin_real)0x1p-53), x) + 0;
}

/* Java's Math.round: halves go up, NaN gives 0, and the result stays within int64. */
LIN_PORTABLE lin_real lin_round(lin_real x)
{
    lin_real down = floor(x);
    lin_real nearest = x - down >= 0.5 ? down + 1 : down + 0;
    return x != x ? 0 : nearest > 0x1p63 ? 0x1p63 : nearest < -0x1p63 ? -0x1p63 : nearest;
}

/* Java's Math.pow, which differs from C's in giving NaN for 1 to the power NaN or infinity. */
LIN_PORTABLE lin_real lin_power(lin_real a, lin_real b)
{
    if (b == 2) return a * a;
    return fabs(a) == 1 && !(fabs(b) < INFINITY) ? NAN : pow(a, b);
}

/* Java's cast to a 32-bit integer: NaN gives 0, and what is out of range gives the nearest end. */
LIN_PORTABLE int lin_int32(lin_real x)
{
    lin_real whole = lin_truncate(x);
    return x != x            ? 0
           : whole >= 0x1p31 ? 0x7FFFFFFF
           : whole < -0x1p31 ? -0x7FFFFFFF - 1
                             : (int)whole;
}

/* As in SystemDS and R, the sign bit alone stands for a missing value. */
LIN_PORTABLE lin_real lin_shift_left(lin_real a, lin_real b)
{
    unsigned bits = (unsigned)lin_int32(a) << (lin_int32(b) & 31);
    return bits == 0x80000000U ? (lin_real)NAN : (lin_real)(int)bits;
}

/* Operands that `fn` does not take are ignored. With a constant `fn` this folds to one case. */
LIN_PORTABLE lin_real lin_cell(lin_cell_fn fn, lin_real a, lin_real b, lin_real c)
{
    switch (fn) {
    case LIN_CELL_COPY: return a;
    case LIN_CELL_NEGATE: return -a;
    case LIN_CELL_NOT: return a == 0 ? 1 : 0;
    case LIN_CELL_ABS: return fabs(a);
    case LIN_CELL_SIGN: return a > 0 ? 1 : a < 0 ? -1 : a;
    case LIN_CELL_ROUND: return lin_round(a);
    case LIN_CELL_FLOOR: return floor(a);
    case LIN_CELL_CEIL: return ceil(a);
    case LIN_CELL_SQRT: return sqrt(a);
    case LIN_CELL_EXP: return exp(a);
    case LIN_CELL_LOG: return log(a);
    case LIN_CELL_SIN: return sin(a);
    case LIN_CELL_COS: return cos(a);
    case LIN_CELL_TAN: return tan(a);
    case LIN_CELL_ASIN: return asin(a);
    case LIN_CELL_ACOS: return acos(a);
    case LIN_CELL_ATAN: return atan(a);
    case LIN_CELL_SINH: return sinh(a);
    case LIN_CELL_COSH: return cosh(a);
    case LIN_CELL_TANH: return tanh(a);
    case LIN_CELL_IS_NAN: return a != a ? 1 : 0;
    case LIN_CELL_IS_INFINITE: return fabs(a) == INFINITY ? 1 : 0;
    case LIN_CELL_ADD: return a + b;
    case LIN_CELL_SUBTRACT: return a - b;
    case LIN_CELL_MULTIPLY: return a * b;
    case LIN_CELL_DIVIDE: return a / b;
    case LIN_CELL_POWER: return lin_power(a, b);
    case LIN_CELL_MODULO: return b == 0 ? NAN : a - lin_truncate(a / b) * b;
    case LIN_CELL_QUOTIENT: return lin_truncate(a / b);
    case LIN_CELL_MIN: return a < b || a != a ? a : b;
    case LIN_CELL_MAX: return a > b || a != a ? a : b;
    case LIN_CELL_EQUAL: return a == b ? 1 : 0;
    case LIN_CELL_NOT_EQUAL: return a != b ? 1 : 0;
    case LIN_CELL_LESS: return a < b ? 1 : 0;
    case LIN_CELL_LESS_EQUAL: return a <= b ? 1 : 0;
    case LIN_CELL_GREATER: return a > b ? 1 : 0;
    case LIN_CELL_GREATER_EQUAL: return a >= b ? 1 : 0;
    case LIN_CELL_AND: return a != 0 && b != 0 ? 1 : 0;
    case LIN_CELL_OR: return a != 0 || b != 0 ? 1 : 0;
    case LIN_CELL_XOR: return (a != 0) != (b != 0) ? 1 : 0;
    case LIN_CELL_BIT_AND: return (lin_real)(lin_int32(a) & lin_int32(b));
    case LIN_CELL_BIT_OR: return (lin_real)(lin_int32(a) | lin_int32(b));
    case LIN_CELL_BIT_XOR: return (lin_real)(lin_int32(a) ^ lin_int32(b));
    case LIN_CELL_SHIFT_LEFT: return lin_shift_left(a, b);
    case LIN_CELL_SHIFT_RIGHT: return (lin_real)(lin_int32(a) >> (lin_int32(b) & 31));
    case LIN_CELL_IF_ELSE: return a != 0 ? b : c;
    case LIN_CELL_REPLACE: return a == b || (a != a && b != b) ? c : a;
    case LIN_CELL_FNS: break;
    }
    return NAN;
}

/* Where a reduction by ADD, MULTIPLY, MIN or MAX starts, and so what it gives for no cells. */
LIN_PORTABLE lin_real lin_cell_identity(lin_cell_fn fn)
{
    if (fn == LIN_CELL_ADD) return 0;
    if (fn == LIN_CELL_MULTIPLY) return 1;
    return fn == LIN_CELL_MIN ? INFINITY : -INFINITY;
}

#endif
