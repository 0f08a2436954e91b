/* reference_cellwise.c: the operators that work on each cell alone. */
#include "reference.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* clang-format off */
static double identity(double x) { return x; }
static double negate(double x) { return -x; }
static double logical_not(double x) { return x == 0; }
static double is_nan(double x) { return isnan(x) != 0; }
static double is_infinite(double x) { return isinf(x) != 0; }
static double sign(double x) { return isnan(x) ? x : (x > 0) - (x < 0); }

double reference_add(double a, double b) { return a + b; }
double reference_multiply(double a, double b) { return a * b; }
double reference_min(double a, double b) { return isnan(a) || isnan(b) ? NAN : fmin(a, b); }
double reference_max(double a, double b) { return isnan(a) || isnan(b) ? NAN : fmax(a, b); }
static double subtract(double a, double b) { return a - b; }
static double divide(double a, double b) { return a / b; }
static double equal(double a, double b) { return a == b; }
static double not_equal(double a, double b) { return a != b; }
static double less(double a, double b) { return a < b; }
static double less_equal(double a, double b) { return a <= b; }
static double greater(double a, double b) { return a > b; }
static double greater_equal(double a, double b) { return a >= b; }
static double both(double a, double b) { return (bool)a && (bool)b; }
static double either(double a, double b) { return (bool)a || (bool)b; }
static double just_one(double a, double b) { return (bool)a != (bool)b; }
/* clang-format on */

/* Java's Math.round: halves go up, and the result is a 64-bit integer. */
static double java_round(double x)
{
    if (isnan(x)) return 0;
    double nearest = round(x);
    if (x - nearest == 0.5) nearest++;
    return fmax(-0x1p63, fmin(nearest, 0x1p63));
}

static double java_pow(double a, double b)
{
    return isnan(b) || (isinf(b) && fabs(a) == 1) ? NAN : pow(a, b);
}

static double quotient(double a, double b)
{
    double exact = a / b;
    return trunc(exact < 0 ? exact - DBL_EPSILON / 2 : exact + DBL_EPSILON / 2);
}

static double modulo(double a, double b)
{
    return b == 0 ? NAN : a - quotient(a, b) * b;
}

static int64_t java_int(double x)
{
    return isnan(x) ? 0 : (int64_t)fmax(INT32_MIN, fmin(quotient(x, 1), INT32_MAX));
}

/* clang-format off */
static double bits_of_both(double a, double b) { return (double)(java_int(a) & java_int(b)); }
static double bits_of_either(double a, double b) { return (double)(java_int(a) | java_int(b)); }
static double bits_of_one(double a, double b) { return (double)(java_int(a) ^ java_int(b)); }
/* clang-format on */

static double shift_left(double a, double b)
{
    double wrapped = remainder(ldexp((double)java_int(a), (int)(java_int(b) & 31)), 0x1p32);
    return fabs(wrapped) == 0x1p31 ? NAN : wrapped;
}

static double shift_right(double a, double b)
{
    return floor(ldexp((double)java_int(a), -(int)(java_int(b) & 31)));
}

static double stretched(matrix m, int64_t row, int64_t col)
{
    return *at(m, m.rows == 1 ? 0 : row, m.cols == 1 ? 0 : col);
}

static double one_cell(const question *asked, int64_t i, int64_t j)
{
    const matrix *in = asked->inputs;
    double first = stretched(in[0], i, j);
    if (asked->arity == 1) return asked->reference->unary(first);
    if (asked->arity == 2) return asked->reference->binary(first, stretched(in[1], i, j));
    if (!strcmp(asked->reference->name, "ifelse")) return stretched(in[first == 0 ? 2 : 1], i, j);
    double pattern = stretched(in[1], i, j);
    return (isnan(pattern) ? isnan(first) : first == pattern) ? stretched(in[2], i, j) : first;
}

static answer each_cell(const question *asked)
{
    int64_t rows = 1;
    int64_t cols = 1;
    for (int k = 0; k < asked->arity; k++) {
        if (asked->inputs[k].rows != 1) rows = asked->inputs[k].rows;
        if (asked->inputs[k].cols != 1) cols = asked->inputs[k].cols;
    }
    answer out = answer_new(rows, cols);
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < cols; j++) {
            double value = *at(out.value, i, j) = one_cell(asked, i, j);
            if (asked->reference->rounds)
                *at(out.slack, i, j) = 6 * DBL_EPSILON * fmax(fabs(value), DBL_MIN);
        }
    }
    return out;
}

const reference cellwise_references[] = {
    {"copy", unary_trials, each_cell, .unary = identity},
    {"neg", unary_trials, each_cell, .unary = negate},
    {"!", unary_trials, each_cell, .unary = logical_not},
    {"is.nan", unary_trials, each_cell, .unary = is_nan},
    {"is.infinite", unary_trials, each_cell, .unary = is_infinite},
    {"sign", unary_trials, each_cell, .unary = sign},
    {"abs", unary_trials, each_cell, .unary = fabs},
    {"round", unary_trials, each_cell, .unary = java_round},
    {"floor", unary_trials, each_cell, .unary = floor},
    {"ceil", unary_trials, each_cell, .unary = ceil},
    {"sqrt", unary_trials, each_cell, .unary = sqrt},
    {"exp", unary_trials, each_cell, .unary = exp, .rounds = true},
    {"log", unary_trials, each_cell, .unary = log, .rounds = true},
    {"sin", unary_trials, each_cell, .unary = sin, .rounds = true},
    {"cos", unary_trials, each_cell, .unary = cos, .rounds = true},
    {"tan", unary_trials, each_cell, .unary = tan, .rounds = true},
    {"asin", unary_trials, each_cell, .unary = asin, .rounds = true},
    {"acos", unary_trials, each_cell, .unary = acos, .rounds = true},
    {"atan", unary_trials, each_cell, .unary = atan, .rounds = true},
    {"sinh", unary_trials, each_cell, .unary = sinh, .rounds = true},
    {"cosh", unary_trials, each_cell, .unary = cosh, .rounds = true},
    {"tanh", unary_trials, each_cell, .unary = tanh, .rounds = true},

    {"^", binary_trials, each_cell, .binary = java_pow, .rounds = true},
    {"+", binary_trials, each_cell, .binary = reference_add},
    {"*", binary_trials, each_cell, .binary = reference_multiply},
    {"%%", binary_trials, each_cell, .binary = modulo},
    {"%/%", binary_trials, each_cell, .binary = quotient},
    {"min", binary_trials, each_cell, .binary = reference_min},
    {"max", binary_trials, each_cell, .binary = reference_max},
    {"-", binary_trials, each_cell, .binary = subtract},
    {"/", binary_trials, each_cell, .binary = divide},
    {"==", binary_trials, each_cell, .binary = equal},
    {"!=", binary_trials, each_cell, .binary = not_equal},
    {"<", binary_trials, each_cell, .binary = less},
    {"<=", binary_trials, each_cell, .binary = less_equal},
    {">", binary_trials, each_cell, .binary = greater},
    {">=", binary_trials, each_cell, .binary = greater_equal},
    {"&", binary_trials, each_cell, .binary = both},
    {"|", binary_trials, each_cell, .binary = either},
    {"xor", binary_trials, each_cell, .binary = just_one},
    {"bitwAnd", binary_trials, each_cell, .binary = bits_of_both},
    {"bitwOr", binary_trials, each_cell, .binary = bits_of_either},
    {"bitwXor", binary_trials, each_cell, .binary = bits_of_one},
    {"bitwShiftL", binary_trials, each_cell, .binary = shift_left},
    {"bitwShiftR", binary_trials, each_cell, .binary = shift_right},

    {"ifelse", ternary_trials, .compute = each_cell},
    {"replace", ternary_trials, .compute = each_cell},
    {0},
};
