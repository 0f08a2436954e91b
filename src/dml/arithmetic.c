/* arithmetic.c: the operators, on any mix of matrices, pending scalars and plain ones. */
#include "dml/machine.h"

#include <string.h>

/* What a function gives when its operands are scalars. These are SystemDS's rules. */
typedef enum result {
    DOUBLE,
    BOOLEAN,
    WHOLE /* an integer, if one operand is an integer and none is a double */
} result;

static const struct cellwise {
    const char *name;
    result result;
} cellwise[LIN_CELL_FNS] = {
    [LIN_CELL_NEGATE] = {"neg", WHOLE},
    [LIN_CELL_NOT] = {"!", BOOLEAN},
    [LIN_CELL_ABS] = {"abs", DOUBLE},
    [LIN_CELL_SIGN] = {"sign", DOUBLE},
    [LIN_CELL_ROUND] = {"round", DOUBLE},
    [LIN_CELL_FLOOR] = {"floor", DOUBLE},
    [LIN_CELL_CEIL] = {"ceil", DOUBLE},
    [LIN_CELL_SQRT] = {"sqrt", DOUBLE},
    [LIN_CELL_EXP] = {"exp", DOUBLE},
    [LIN_CELL_LOG] = {"log", DOUBLE},
    [LIN_CELL_SIN] = {"sin", DOUBLE},
    [LIN_CELL_COS] = {"cos", DOUBLE},
    [LIN_CELL_TAN] = {"tan", DOUBLE},
    [LIN_CELL_ASIN] = {"asin", DOUBLE},
    [LIN_CELL_ACOS] = {"acos", DOUBLE},
    [LIN_CELL_ATAN] = {"atan", DOUBLE},
    [LIN_CELL_SINH] = {"sinh", DOUBLE},
    [LIN_CELL_COSH] = {"cosh", DOUBLE},
    [LIN_CELL_TANH] = {"tanh", DOUBLE},
    [LIN_CELL_IS_NAN] = {"is.nan", DOUBLE},
    [LIN_CELL_IS_INFINITE] = {"is.infinite", DOUBLE},
    [LIN_CELL_ADD] = {"+", WHOLE},
    [LIN_CELL_SUBTRACT] = {"-", WHOLE},
    [LIN_CELL_MULTIPLY] = {"*", WHOLE},
    [LIN_CELL_DIVIDE] = {"/", DOUBLE},
    [LIN_CELL_POWER] = {"^", DOUBLE},
    [LIN_CELL_MODULO] = {"%%", WHOLE},
    [LIN_CELL_QUOTIENT] = {"%/%", WHOLE},
    [LIN_CELL_MIN] = {"min", WHOLE},
    [LIN_CELL_MAX] = {"max", WHOLE},
    [LIN_CELL_EQUAL] = {"==", BOOLEAN},
    [LIN_CELL_NOT_EQUAL] = {"!=", BOOLEAN},
    [LIN_CELL_LESS] = {"<", BOOLEAN},
    [LIN_CELL_LESS_EQUAL] = {"<=", BOOLEAN},
    [LIN_CELL_GREATER] = {">", BOOLEAN},
    [LIN_CELL_GREATER_EQUAL] = {">=", BOOLEAN},
    [LIN_CELL_AND] = {"&", BOOLEAN},
    [LIN_CELL_OR] = {"|", BOOLEAN},
    [LIN_CELL_XOR] = {"xor", BOOLEAN},
    [LIN_CELL_BIT_AND] = {"bitwAnd", WHOLE},
    [LIN_CELL_BIT_OR] = {"bitwOr", WHOLE},
    [LIN_CELL_BIT_XOR] = {"bitwXor", WHOLE},
    [LIN_CELL_SHIFT_LEFT] = {"bitwShiftL", WHOLE},
    [LIN_CELL_SHIFT_RIGHT] = {"bitwShiftR", WHOLE},
    [LIN_CELL_IF_ELSE] = {"ifelse", DOUBLE},
    [LIN_CELL_REPLACE] = {"replace", DOUBLE},
};

const char *dml_cellwise_name(lin_cell_fn fn)
{
    return cellwise[fn].name;
}

static bool is_comparison(lin_cell_fn fn)
{
    return fn >= LIN_CELL_EQUAL && fn <= LIN_CELL_GREATER_EQUAL;
}

/* `order` is negative, zero or positive, as from strcmp. */
static dml_value compare(lin_cell_fn fn, int order)
{
    return dml_boolean(lin_cell(fn, order, 0, 0) != 0);
}

/* Whether scalar work on this value must join the graph. Reading a finished node is cheaper than
 * adding another, but it would cut the trace short. */
static bool defers(const dml_machine *m, const dml_value *value)
{
    return value->node && (value->node->state != LIN_FINISHED || m->tracing);
}

/* The next three take a pointer to each end of the operands, which are one for a unary `fn`. */

static lin_status on_strings(dml_machine *m, lin_cell_fn fn, dml_value *a, dml_value *b)
{
    if (fn != LIN_CELL_ADD && !is_comparison(fn))
        return lin_fail(m->err, LIN_ERR_TYPE, "cannot apply %s to a string",
                        fn == LIN_CELL_NEGATE ? "-" : cellwise[fn].name);
    LIN_TRY(dml_force(m, a));
    LIN_TRY(dml_force(m, b));

    char a_buffer[LIN_NUMBER_TEXT_SIZE], b_buffer[LIN_NUMBER_TEXT_SIZE];
    const char *b_text = dml_value_text(b, b_buffer);
    if (fn != LIN_CELL_ADD) {
        dml_replace(m, 2, compare(fn, strcmp(dml_value_text(a, a_buffer), b_text)));
        return LIN_OK;
    }
    LIN_TRY(dml_convert(m, a, DML_STRING, "what is joined to a string"));
    LIN_TRY(dml_string_extend(a, b_text, m->err));
    dml_pop(m, 1);
    return LIN_OK;
}

static dml_type number_type(lin_cell_fn fn, const dml_value *a, const dml_value *b)
{
    if (cellwise[fn].result == BOOLEAN) return DML_BOOLEAN;
    bool whole = cellwise[fn].result == WHOLE && a->type != DML_DOUBLE && b->type != DML_DOUBLE &&
                 (a->type == DML_INTEGER || b->type == DML_INTEGER);
    return whole ? DML_INTEGER : DML_DOUBLE;
}

/* As in SystemDS, integers are compared exactly, but their arithmetic passes through a double. */
static lin_status on_numbers(dml_machine *m, lin_cell_fn fn, dml_value *a, dml_value *b)
{
    dml_type type = number_type(fn, a, b);
    if (a->node || b->node) {
        if (type != DML_INTEGER && (defers(m, a) || defers(m, b)))
            return dml_apply(m, m->ops.cellwise[fn], NULL, type);
        LIN_TRY(dml_force(m, a));
        LIN_TRY(dml_force(m, b));
    }

    double number = lin_cell(fn, dml_value_number(a), dml_value_number(b), 0);
    if (type == DML_DOUBLE)
        dml_value_put(a, dml_double(number));
    else if (a->type == DML_INTEGER && b->type == DML_INTEGER && is_comparison(fn))
        dml_value_put(a, compare(fn, (a->integer > b->integer) - (a->integer < b->integer)));
    else if (type == DML_BOOLEAN)
        dml_value_put(a, dml_boolean(number != 0));
    else if (fabs(number) > 0x1p63)
        return lin_fail(m->err, LIN_ERR_NUMERIC, "%s",
                        fn == LIN_CELL_QUOTIENT ? "integer division by zero"
                                                : "integer overflow\nDoubles have more range.");
    else
        dml_value_put(a, dml_integer(dml_truncate(number)));
    dml_pop(m, (size_t)(b - a));
    return LIN_OK;
}

/* ifelse on scalars gives one of them as it is, so it can wait only if their types agree. */
static lin_status choose(dml_machine *m, dml_value *condition)
{
    dml_value *if_true = condition + 1, *if_false = condition + 2;
    dml_type type = if_true->type;
    if (defers(m, condition) && type == if_false->type &&
        (type == DML_DOUBLE || type == DML_BOOLEAN))
        return dml_apply(m, m->ops.cellwise[LIN_CELL_IF_ELSE], NULL, type);

    LIN_TRY(dml_decide(m, condition));
    dml_value chosen = dml_value_take(condition->boolean ? if_true : if_false);
    chosen.label = NULL;
    dml_replace(m, 3, chosen);
    return LIN_OK;
}

static lin_status compare_frames(dml_machine *m, lin_cell_fn fn, const dml_value *a)
{
    unsigned outcomes = (compare(fn, -1).boolean ? LIN_IF_LESS : 0) |
                        (compare(fn, 0).boolean ? LIN_IF_EQUAL : 0) |
                        (compare(fn, 1).boolean ? LIN_IF_GREATER : 0) |
                        (fn == LIN_CELL_NOT_EQUAL ? LIN_IF_UNORDERED : 0);
    lin_frame *truths = NULL;
    LIN_TRY(lin_frame_compare(a[0].frame, a[1].frame, outcomes, &truths, m->err));
    dml_replace(m, 2, dml_frame(truths));
    return LIN_OK;
}

lin_status dml_cellwise(dml_machine *m, lin_cell_fn fn)
{
    const lin_op *op = m->ops.cellwise[fn];
    dml_value *first = dml_top(m, (size_t)op->arity), *last = dml_top(m, 1);
    if (first->type == DML_FRAME && last->type == DML_FRAME && is_comparison(fn))
        return compare_frames(m, fn, first);
    for (const dml_value *operand = first; operand <= last; operand++)
        if (!dml_is_scalar(operand->type)) return dml_apply(m, op, NULL, DML_MATRIX);

    if (fn == LIN_CELL_IF_ELSE) return choose(m, first);
    if (first->type == DML_STRING || last->type == DML_STRING)
        return on_strings(m, fn, first, last);
    return on_numbers(m, fn, first, last);
}

lin_status dml_cellwise_with(dml_machine *m, lin_cell_fn fn, double number)
{
    dml_push(m, dml_double(number));
    return dml_cellwise(m, fn);
}

lin_status dml_product(dml_machine *m)
{
    const dml_value *a = dml_top(m, 2), *b = a + 1;
    const dml_value *odd = a->type != DML_MATRIX ? a : b;
    if (odd->type != DML_MATRIX)
        return lin_fail(m->err, LIN_ERR_TYPE, "%%*%% needs two matrices, but %s is %s\n%s",
                        odd->label ? odd->label
                        : odd == a ? "its left side"
                                   : "its right side",
                        dml_type_name(odd->type), "To scale a matrix, use *.");
    return dml_apply(m, m->ops.product, NULL, DML_MATRIX);
}
