/* expressions.c: the grammar of expressions. Each rule emits code that leaves its value. */
#include "dml/parser.h"

#include <string.h>

/* ---- Constants and variables --------------------------------------------------------------- */

static bool is_constant(const dml_token *name, double *value)
{
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"NaN", NAN}, {"Inf", INFINITY}, {"pi", M_PI}};

    for (size_t i = 0; i < LIN_COUNT(constants); i++) {
        *value = constants[i].value;
        if (dml_token_is(name, constants[i].name)) return true;
    }
    return false;
}

/* literal -> INTEGER | DOUBLE | STRING | TRUE | FALSE */
static void literal(dml_parser *p)
{
    const dml_token *token = dml_advance(p);
    const char *begin = token->text, *end = begin + token->where.length;
    dml_value value = dml_boolean(token->kind == TOKEN_TRUE);

    if (token->kind == TOKEN_INTEGER) {
        value.type = DML_INTEGER;
        if (!lin_parse_integer(begin, end, &value.integer))
            dml_refuse(p, token->where, "this integer needs more than 64 bits\n%s",
                       "Add .0 to make it a double.");
    } else if (token->kind == TOKEN_DOUBLE) {
        value.type = DML_DOUBLE;
        if (!lin_parse_double(begin, end, &value.real))
            dml_refuse(p, token->where, "malformed number");
    } else if (token->kind == TOKEN_STRING) {
        value.type = DML_STRING;
        value.string = dml_allocated(p, dml_unescape(p->program, begin + 1, end - begin - 2));
    }
    dml_emit_constant(p, value, token->where);
}

uint32_t dml_variable(dml_parser *p)
{
    const dml_token *name = dml_expect(p, TOKEN_NAME);
    double ignored;
    if (is_constant(name, &ignored))
        dml_refuse(p, name->where, "%s is a constant, not a variable", dml_token_text(p, name));
    return dml_slot(p, name->text, name->where.length);
}

/* bounds -> [expression [':' expression]] */
static void bounds(dml_parser *p)
{
    if (dml_sees(p, TOKEN_COMMA) || dml_sees(p, TOKEN_CLOSE_BRACKET))
        dml_emit_constant(p, dml_nothing(), p->token->where);
    else
        dml_expression(p);

    if (dml_accept(p, TOKEN_COLON))
        dml_expression(p);
    else
        dml_emit_constant(p, dml_nothing(), p->token->where);
}

/* index -> '[' bounds [',' bounds] ']' */
void dml_index(dml_parser *p)
{
    const dml_token *opening = dml_expect(p, TOKEN_OPEN_BRACKET);
    bounds(p);
    if (!dml_accept(p, TOKEN_COMMA) && !dml_sees(p, TOKEN_CLOSE_BRACKET))
        dml_refuse_token(p, "',' or ']'");
    bounds(p);
    dml_close(p, TOKEN_CLOSE_BRACKET, opening);
}

static bool sees_index(const dml_parser *p)
{
    return dml_sees(p, TOKEN_OPEN_BRACKET) && !dml_sees_targets(p);
}

/* reference -> NAME [index]
 * The matrix is loaded after its index, so that in X[nrow(X), ] the slice is its last use. */
static void reference(dml_parser *p)
{
    const dml_token *name = p->token;
    double constant;
    if (is_constant(name, &constant)) {
        dml_emit_constant(p, dml_double(constant), dml_advance(p)->where);
        return;
    }
    uint32_t slot = dml_variable(p);
    bool indexed = sees_index(p);
    if (indexed) dml_index(p);
    dml_emit_variable(p, DML_LOAD, slot, name->where);
    if (indexed) dml_emit_op(p, DML_SLICE, dml_span(p, name));
}

/* ---- Calls --------------------------------------------------------------------------------- */

static void operand(dml_parser *p, dml_call *call, const char *name)
{
    const dml_token *first = p->token;
    dml_expression(p);
    dml_argument argument = {name, DML_UNBOUND, dml_span(p, first)};
    DML_APPEND(p, &call->arguments, argument);
}

/* argument -> [NAME '='] expression */
static void argument(dml_parser *p, dml_call *call)
{
    const char *name = NULL;
    if (dml_sees(p, TOKEN_NAME) && dml_peek(p, 1)->kind == TOKEN_ASSIGN) {
        name = dml_token_text(p, dml_advance(p));
        dml_advance(p);
    }
    operand(p, call, name);
}

static dml_call *new_call(dml_parser *p, const char *name, size_t wanted)
{
    dml_call *call = dml_allocated(p, dml_add_call(p->program));
    if (call) *call = (dml_call){.name = name, .wanted = wanted};
    return call;
}

/* call -> NAME '(' [argument { ',' argument }] ')' */
void dml_call_expression(dml_parser *p, size_t wanted)
{
    const dml_token *name = dml_expect(p, TOKEN_NAME);
    dml_call *call = new_call(p, dml_token_text(p, name), wanted);
    if (!call) return;

    const dml_token *opening = dml_expect(p, TOKEN_OPEN_PAREN);
    if (!dml_sees(p, TOKEN_CLOSE_PAREN)) {
        do
            argument(p, call);
        while (dml_accept(p, TOKEN_COMMA));
    }
    dml_close(p, TOKEN_CLOSE_PAREN, opening);
    dml_emit(p, (dml_instruction){DML_CALL, name->where, .call = call});

    /* SystemDS accepts f(g(x);), and its library has such calls. */
    dml_token_kind after = dml_peek(p, 1)->kind;
    if (after == TOKEN_CLOSE_PAREN || after == TOKEN_COMMA) dml_accept(p, TOKEN_SEMICOLON);
}

/* list -> '[' expression { ',' expression } ']' */
static void list(dml_parser *p)
{
    const dml_token *opening = dml_advance(p);
    dml_call *call = new_call(p, "list", 1);
    if (!call) return;
    do
        operand(p, call, NULL);
    while (dml_accept(p, TOKEN_COMMA));
    dml_close(p, TOKEN_CLOSE_BRACKET, opening);
    dml_emit(p, (dml_instruction){DML_CALL, dml_span(p, opening), .call = call});
}

static void emit_argument(dml_parser *p, const dml_token *token)
{
    dml_emit(p, (dml_instruction){DML_ARGUMENT, token->where, .name = dml_token_text(p, token)});
}

/* ifdef -> 'ifdef' '(' ARGUMENT ',' expression ')' */
static void ifdef(dml_parser *p)
{
    dml_advance(p);
    const dml_token *opening = dml_advance(p);
    const dml_token *argument = dml_expect(p, TOKEN_ARGUMENT);
    dml_expect(p, TOKEN_COMMA);
    if (dml_find_argument(p->program, dml_token_text(p, argument))) {
        emit_argument(p, argument);
        dml_skip_expression(p);
    } else {
        dml_expression(p);
    }
    dml_close(p, TOKEN_CLOSE_PAREN, opening);
}

/* exists -> 'exists' '(' (NAME | STRING) ')' */
static void exists(dml_parser *p)
{
    dml_advance(p);
    const dml_token *opening = dml_advance(p);
    const dml_token *token = dml_expect(p, dml_sees(p, TOKEN_STRING) ? TOKEN_STRING : TOKEN_NAME);
    const char *name = dml_token_text(p, token);
    dml_close(p, TOKEN_CLOSE_PAREN, opening);
    dml_emit_variable(p, DML_EXISTS, dml_slot(p, name, strlen(name)), token->where);
}

/* named -> ifdef | exists | call | reference */
static void named(dml_parser *p)
{
    if (dml_sees_call(p, "ifdef"))
        ifdef(p);
    else if (dml_sees_call(p, "exists"))
        exists(p);
    else if (dml_peek(p, 1)->kind == TOKEN_OPEN_PAREN)
        dml_call_expression(p, 1);
    else
        reference(p);
}

/* primary -> literal | ARGUMENT | named | list | '(' expression ')' */
static void primary(dml_parser *p)
{
    const dml_token *first = p->token;
    switch (first->kind) {
    case TOKEN_INTEGER:
    case TOKEN_DOUBLE:
    case TOKEN_STRING:
    case TOKEN_TRUE:
    case TOKEN_FALSE: literal(p); break;
    case TOKEN_ARGUMENT: emit_argument(p, dml_advance(p)); break;
    case TOKEN_NAME: named(p); break;
    case TOKEN_OPEN_BRACKET: list(p); break;
    case TOKEN_OPEN_PAREN:
        dml_advance(p);
        dml_expression(p);
        dml_close(p, TOKEN_CLOSE_PAREN, first);
        break;
    default: dml_refuse_token(p, "an expression"); break;
    }
    if (sees_index(p) && p->token->where.line == p->previous->where.line)
        dml_refuse(p, p->token->where, "only a variable can be indexed\n%s",
                   "Give this value a name first.");
}

/* ---- Operators ----------------------------------------------------------------------------- */

/* From the loosest to the tightest. */
typedef enum level {
    NO_LEVEL,
    OR,
    AND,
    NOT,
    COMPARE,
    SUM,
    TIMES,
    MODULO,
    PRODUCT,
    SIGN,
    POWER
} level;

static const struct binary {
    level level;
    lin_cell_fn fn;
} binaries[TOKEN_KINDS] = {
    [TOKEN_OR] = {OR, LIN_CELL_OR},
    [TOKEN_AND] = {AND, LIN_CELL_AND},
    [TOKEN_EQUAL] = {COMPARE, LIN_CELL_EQUAL},
    [TOKEN_NOT_EQUAL] = {COMPARE, LIN_CELL_NOT_EQUAL},
    [TOKEN_LESS] = {COMPARE, LIN_CELL_LESS},
    [TOKEN_LESS_EQUAL] = {COMPARE, LIN_CELL_LESS_EQUAL},
    [TOKEN_GREATER] = {COMPARE, LIN_CELL_GREATER},
    [TOKEN_GREATER_EQUAL] = {COMPARE, LIN_CELL_GREATER_EQUAL},
    [TOKEN_PLUS] = {SUM, LIN_CELL_ADD},
    [TOKEN_MINUS] = {SUM, LIN_CELL_SUBTRACT},
    [TOKEN_TIMES] = {TIMES, LIN_CELL_MULTIPLY},
    [TOKEN_DIVIDE] = {TIMES, LIN_CELL_DIVIDE},
    [TOKEN_MODULO] = {MODULO, LIN_CELL_MODULO},
    [TOKEN_QUOTIENT] = {MODULO, LIN_CELL_QUOTIENT},
    [TOKEN_PRODUCT] = {.level = PRODUCT},
    [TOKEN_POWER] = {POWER, LIN_CELL_POWER},
};

/* SystemDS reads (a < b) == 0 and !(a < b) as a >= b. That is false for NaN, and its imputeByMode
 * relies on it. This turns the instruction `back` from the end into its opposite, if it is such a
 * comparison. */
static bool oppose_comparison(dml_parser *p, size_t back, bool only_strict)
{
    static const lin_cell_fn opposites[][2] = {{LIN_CELL_LESS, LIN_CELL_GREATER_EQUAL},
                                               {LIN_CELL_GREATER, LIN_CELL_LESS_EQUAL}};
    if (p->status != LIN_OK) return false;
    dml_instruction *comparison = &p->function->code.items[dml_here(p) - back];
    if (comparison->opcode != DML_CELLWISE) return false;
    for (size_t i = 0; i < LIN_COUNT(opposites); i++) {
        for (int side = 0; side < (only_strict ? 1 : 2); side++) {
            if (comparison->fn != opposites[i][side]) continue;
            comparison->fn = opposites[i][!side];
            return true;
        }
    }
    return false;
}

static bool has_just_emitted_zero(const dml_parser *p)
{
    if (p->status != LIN_OK) return false;
    const dml_instruction *last = &p->function->code.items[dml_here(p) - 1];
    return last->opcode == DML_CONSTANT &&
           (last->constant.type == DML_INTEGER || last->constant.type == DML_DOUBLE) &&
           dml_value_number(&last->constant) == 0;
}

static void subexpression(dml_parser *p, level limit);

/* prefixed -> ('!' | '-' | '+') subexpression | primary */
static void prefixed(dml_parser *p)
{
    lin_position where = p->token->where;
    if (dml_accept(p, TOKEN_NOT)) {
        subexpression(p, NOT);
        if (!oppose_comparison(p, 1, true)) dml_emit_cellwise(p, LIN_CELL_NOT, where);
    } else if (dml_accept(p, TOKEN_MINUS)) {
        subexpression(p, SIGN);
        dml_emit_cellwise(p, LIN_CELL_NEGATE, where);
    } else if (dml_accept(p, TOKEN_PLUS)) {
        subexpression(p, SIGN);
    } else {
        primary(p);
    }
}

/* subexpression -> prefixed { operator subexpression }
 * where each operator is tighter than `limit`. Only ^ groups to the right. */
static void subexpression(dml_parser *p, level limit)
{
    dml_descend(p);
    prefixed(p);
    while (binaries[p->token->kind].level > limit) {
        const dml_token *token = dml_advance(p);
        struct binary binary = binaries[token->kind];
        subexpression(p, binary.level == POWER ? SIGN : binary.level);
        if (token->kind == TOKEN_PRODUCT)
            dml_emit_op(p, DML_PRODUCT, token->where);
        else if (token->kind == TOKEN_EQUAL && has_just_emitted_zero(p) &&
                 oppose_comparison(p, 2, false))
            p->function->code.count--;
        else
            dml_emit_cellwise(p, binary.fn, token->where);
    }
    dml_ascend(p);
}

void dml_expression(dml_parser *p)
{
    subexpression(p, NO_LEVEL);
}

void dml_skip_expression(dml_parser *p)
{
    size_t before = dml_here(p);
    dml_expression(p);
    p->function->code.count = before;
}
