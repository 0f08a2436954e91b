/* ops_cellwise.c: operators that work on each cell alone. cell_math.h has the arithmetic. */
#include "graph/cell_math.h"
#include "graph/operators.h"

static bool stretches(int64_t *extent, int64_t other)
{
    if (*extent == 1) *extent = other;
    return other == 1 || other == *extent;
}

static lin_status refuse_shapes(const lin_signature *signature, lin_error *err)
{
    const char *rule = "Rows must be equal in number or one, and so must columns.";
    lin_phrase first = lin_describe_input(signature, 0), second = lin_describe_input(signature, 1);
    if (signature->op->arity == 3)
        return lin_fail(err, LIN_ERR_SHAPE, "cannot apply %s to %s, %s and %s\n%s",
                        signature->op->name, first.text, second.text,
                        lin_describe_input(signature, 2).text, rule);

    bool meant_product = signature->op->variant == LIN_CELL_MULTIPLY &&
                         signature->inputs[0].cols == signature->inputs[1].rows;
    return lin_fail(err, LIN_ERR_SHAPE, "cannot apply %s to %s and %s\n%s%s", signature->op->name,
                    first.text, second.text, rule, meant_product ? " Did you mean %*%?" : "");
}

/* Known only where a zero in the first input must stay a zero. */
static int64_t estimate_nonzeros(const lin_signature *signature, lin_shape result)
{
    lin_cell_fn fn = (lin_cell_fn)signature->op->variant;
    bool keeps_zeros = signature->op->arity == 1 ? lin_cell(fn, 0, 0, 0) == 0
                                                 : fn == LIN_CELL_MULTIPLY || fn == LIN_CELL_AND;
    lin_shape first = signature->inputs[0];
    bool stretched = first.rows != result.rows || first.cols != result.cols;
    return keeps_zeros && !stretched ? first.nonzeros : LIN_UNKNOWN;
}

static lin_status shape_stretched(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    *out = signature->inputs[0];
    for (int i = 1; i < signature->op->arity; i++)
        if (!stretches(&out->rows, signature->inputs[i].rows) ||
            !stretches(&out->cols, signature->inputs[i].cols))
            return refuse_shapes(signature, err);
    out->nonzeros = estimate_nonzeros(signature, *out);
    return LIN_OK;
}

static lin_cost cost_of_series(const lin_signature *signature, lin_shape result)
{
    lin_cost cost = lin_cost_one_pass(signature, result);
    cost.cell_flops *= 12;
    return cost;
}

#define CELLWISE(name_, opcode_, arity_, fn, flags_, cost_, doc_)                                  \
    {                                                                                              \
        .name = (name_), .opcode = (opcode_), .doc = (doc_), .arity = (arity_),                    \
        .flags = LIN_OP_PURE | LIN_OP_CELLWISE | (flags_), .shape = shape_stretched,               \
        .cost = (cost_), .split = LIN_SPLIT_MAP_ROWS, .kernel = "cellwise", .variant = (fn)        \
    }
/* IEEE 754 fixes the result of the first kind; the second is as good as a side's library. */
#define EXACT(name, opcode, arity, fn, doc)                                                        \
    CELLWISE(name, opcode, arity, fn, 0, lin_cost_one_pass, doc)
#define SERIES(name, arity, fn, doc)                                                               \
    CELLWISE(name, name, arity, fn, LIN_OP_ROUNDS, cost_of_series, doc)

static const lin_op rows[] = {
    EXACT("copy", "copy", 1, LIN_CELL_COPY, "The same cells, in one block of their own."),
    EXACT("neg", "neg", 1, LIN_CELL_NEGATE, "Negation."),
    EXACT("!", "!", 1, LIN_CELL_NOT, "1 where a cell is 0."),
    EXACT("abs", "abs", 1, LIN_CELL_ABS, "Absolute value."),
    EXACT("sign", "sign", 1, LIN_CELL_SIGN, "-1, 0 or 1."),
    EXACT("round", "round", 1, LIN_CELL_ROUND, "The nearest integer; halves go up."),
    EXACT("floor", "floor", 1, LIN_CELL_FLOOR, "Rounds down."),
    EXACT("ceil", "ceil", 1, LIN_CELL_CEIL, "Rounds up."),
    EXACT("sqrt", "sqrt", 1, LIN_CELL_SQRT, "Square root."),
    SERIES("exp", 1, LIN_CELL_EXP, "Exponential."),
    SERIES("log", 1, LIN_CELL_LOG, "Natural logarithm."),
    SERIES("sin", 1, LIN_CELL_SIN, "Sine."),
    SERIES("cos", 1, LIN_CELL_COS, "Cosine."),
    SERIES("tan", 1, LIN_CELL_TAN, "Tangent."),
    SERIES("asin", 1, LIN_CELL_ASIN, "Inverse sine."),
    SERIES("acos", 1, LIN_CELL_ACOS, "Inverse cosine."),
    SERIES("atan", 1, LIN_CELL_ATAN, "Inverse tangent."),
    SERIES("sinh", 1, LIN_CELL_SINH, "Hyperbolic sine."),
    SERIES("cosh", 1, LIN_CELL_COSH, "Hyperbolic cosine."),
    SERIES("tanh", 1, LIN_CELL_TANH, "Hyperbolic tangent."),
    EXACT("is.nan", "isnan", 1, LIN_CELL_IS_NAN, "1 where a cell is NaN."),
    EXACT("is.infinite", "isinf", 1, LIN_CELL_IS_INFINITE, "1 where a cell is infinite."),

    EXACT("+", "+", 2, LIN_CELL_ADD, "Sum."),
    EXACT("-", "-", 2, LIN_CELL_SUBTRACT, "Difference."),
    EXACT("*", "*", 2, LIN_CELL_MULTIPLY, "Cell-wise product."),
    EXACT("/", "/", 2, LIN_CELL_DIVIDE, "Quotient."),
    SERIES("^", 2, LIN_CELL_POWER, "Power."),
    EXACT("%%", "%%", 2, LIN_CELL_MODULO, "Remainder, with the sign of the dividend."),
    EXACT("%/%", "%/%", 2, LIN_CELL_QUOTIENT, "Quotient, rounded toward zero."),
    EXACT("min", "min", 2, LIN_CELL_MIN, "The smaller cell, or NaN if either is."),
    EXACT("max", "max", 2, LIN_CELL_MAX, "The larger cell, or NaN if either is."),
    EXACT("==", "==", 2, LIN_CELL_EQUAL, "1 where equal."),
    EXACT("!=", "!=", 2, LIN_CELL_NOT_EQUAL, "1 where not equal."),
    EXACT("<", "<", 2, LIN_CELL_LESS, "1 where less."),
    EXACT("<=", "<=", 2, LIN_CELL_LESS_EQUAL, "1 where less or equal."),
    EXACT(">", ">", 2, LIN_CELL_GREATER, "1 where greater."),
    EXACT(">=", ">=", 2, LIN_CELL_GREATER_EQUAL, "1 where greater or equal."),
    EXACT("&", "&&", 2, LIN_CELL_AND, "1 where neither cell is 0."),
    EXACT("|", "||", 2, LIN_CELL_OR, "1 where either cell is not 0."),
    EXACT("xor", "xor", 2, LIN_CELL_XOR, "1 where exactly one cell is 0."),
    EXACT("bitwAnd", "bitwAnd", 2, LIN_CELL_BIT_AND, "The bits that both 32-bit integers have."),
    EXACT("bitwOr", "bitwOr", 2, LIN_CELL_BIT_OR, "The bits that either 32-bit integer has."),
    EXACT("bitwXor", "bitwXor", 2, LIN_CELL_BIT_XOR, "The bits that just one 32-bit integer has."),
    EXACT("bitwShiftL", "bitwShiftL", 2, LIN_CELL_SHIFT_LEFT, "A 32-bit integer, shifted left."),
    EXACT("bitwShiftR", "bitwShiftR", 2, LIN_CELL_SHIFT_RIGHT,
          "A 32-bit integer, shifted right with its sign."),

    EXACT("ifelse", "ifelse", 3, LIN_CELL_IF_ELSE,
          "The third input where the first is 0, and else the second."),
    EXACT("replace", "replace", 3, LIN_CELL_REPLACE,
          "The first input, with the third where it equals the second. NaN equals NaN."),
};

lin_status lin_register_cellwise(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
