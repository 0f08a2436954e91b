/* java_parse.c: a lambda's text as a tree, with Java's conversions written out. */
#include "transform/java.h"
#include "transform/java_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST = 200, MOST_PARAMETERS = 2 };

typedef struct parser {
    java_lambda *lambda;
    const char *at;
    lin_span parameters[MOST_PARAMETERS];
    java_type parameter_type;
    int depth;
    lin_status status;
} parser;

/* Functions that give a node give NULL after a failure, and pass on a NULL that they get. */
#define fail(p, code, ...) ((p)->status = lin_fail((p)->lambda->err, code, __VA_ARGS__), NULL)

static java_node *expression(parser *p);

/* ---- Tokens -------------------------------------------------------------------------------- */

static const char digits[] = "0123456789";

static bool next_is(parser *p, const char *symbol)
{
    p->at += strspn(p->at, " \t\r\n");
    return strncmp(p->at, symbol, strlen(symbol)) == 0;
}

static bool take(parser *p, const char *symbol)
{
    if (!next_is(p, symbol)) return false;
    p->at += strlen(symbol);
    return true;
}

static lin_span take_name(parser *p)
{
    next_is(p, "");
    lin_span name = {p->at, p->at};
    p->at += strspn(p->at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$0123456789");
    name.end = p->at;
    return name;
}

static bool same(lin_span a, lin_span b)
{
    return lin_span_length(a) == lin_span_length(b) &&
           memcmp(a.begin, b.begin, lin_span_length(a)) == 0;
}

static bool is(lin_span name, const char *word)
{
    return same(name, lin_span_of(word));
}

static java_node *unexpected(parser *p)
{
    if (!*p->at) return fail(p, LIN_ERR_ARGUMENT, "the lambda ends too soon");
    return fail(p, LIN_ERR_UNSUPPORTED, "map does not support the Java from here on: %.40s", p->at);
}

static java_node *closed_by(parser *p, java_node *node, const char *symbol)
{
    return !node || take(p, symbol) ? node : unexpected(p);
}

/* ---- Nodes and types ----------------------------------------------------------------------- */

static const char *type_name(java_type type)
{
    static const char *const names[] = {"boolean", "char",   "int",      "long", "float",
                                        "double",  "String", "String[]", "null"};
    static const char letters[] = "ZCIJFDSAN";
    return names[strchr(letters, (int)type) - letters];
}

/* From 1 for a char to 5 for a double; 0 for what is no number. */
static int rank_of(java_type type)
{
    static const char numbers[] = "CIJFD";
    const char *found = strchr(numbers, (int)type);
    return found ? (int)(found - numbers) + 1 : 0;
}

static java_type promoted(java_type a, java_type b)
{
    java_type wider = rank_of(a) > rank_of(b) ? a : b;
    return wider == JAVA_CHAR ? JAVA_INT : wider;
}

static bool is_text(java_type type)
{
    return type == JAVA_STRING || type == JAVA_NULL;
}

static bool widens(java_type from, java_type to)
{
    if (to == JAVA_PRINTED) return from != JAVA_ARRAY;
    if (to == JAVA_LETTERS) return from == JAVA_STRING || from == JAVA_CHAR;
    if (to == JAVA_STRING) return is_text(from);
    return from == to || (rank_of(from) > 0 && rank_of(from) < rank_of(to));
}

static java_node *refuse_depth(parser *p)
{
    return fail(p, LIN_ERR_ARGUMENT, "the lambda nests too deeply: more than %d levels", DEEPEST);
}

static java_node *node_new(parser *p, java_form form, java_type type, java_node *operands)
{
    int height = 0;
    for (const java_node *operand = operands; operand; operand = operand->next)
        height = LIN_MAX(height, operand->height);
    if (height == DEEPEST) return refuse_depth(p);
    java_node *node = malloc(sizeof *node);
    if (!node || LIN_PUSH(&p->lambda->nodes, node, p->lambda->err) != LIN_OK) {
        free(node);
        return fail(p, LIN_ERR_MEMORY, "out of memory");
    }
    *node = (java_node){form, type, height + 1, .operands = operands};
    return node;
}

static java_node *constant(parser *p, java_type type, java_value value)
{
    java_node *node = node_new(p, JAVA_CONSTANT, type, NULL);
    if (node) node->constant = value;
    return node;
}

/* Of a node that is no operand yet. */
static java_node *converted(parser *p, java_node *node, java_type type)
{
    if (!node || node->type == type || (type == JAVA_STRING && node->type == JAVA_NULL))
        return node;
    if ((type == JAVA_PRINTED || type == JAVA_LETTERS) && node->type != JAVA_ARRAY)
        return node_new(p, JAVA_CONVERSION, JAVA_STRING, node);
    if (rank_of(node->type) > 0 && rank_of(type) > 0)
        return node_new(p, JAVA_CONVERSION, type, node);
    return fail(p, LIN_ERR_TYPE, "in the lambda, %s cannot serve as %s", type_name(node->type),
                type_name(type == JAVA_PRINTED ? JAVA_STRING : type));
}

static java_node *pair(java_node *first, java_node *second)
{
    if (!first || !second) return NULL;
    first->next = second;
    return first;
}

static java_node *operation(parser *p, java_form form, java_type type, const char *symbol,
                            java_node *operands)
{
    java_node *node = operands ? node_new(p, form, type, operands) : NULL;
    if (node) node->symbol = symbol;
    return node;
}

/* ---- Literals ------------------------------------------------------------------------------ */

static java_node *number(parser *p)
{
    const char *begin = p->at;
    p->at += strspn(p->at, digits);
    const char *whole = p->at;
    if (*p->at == '.') p->at += 1 + strspn(p->at + 1, digits);
    if (*p->at == 'e' || *p->at == 'E') {
        p->at += 1 + (p->at[1] == '-' || p->at[1] == '+');
        p->at += strspn(p->at, digits);
    }
    const char *end = p->at, *suffix = *end ? strchr("fFdDlL", *end) : NULL;
    p->at += suffix != NULL;
    int letter = suffix ? *suffix | ' ' : end == whole ? 'i' : 'd';
    java_value value = {0};
    if ((letter == 'f' || letter == 'd') && lin_parse_double(begin, end, &value.real)) {
        if (letter == 'f') value.real = (float)value.real;
        return constant(p, letter == 'f' ? JAVA_FLOAT : JAVA_DOUBLE, value);
    }
    bool octal = *begin == '0' && end > begin + 1;
    if (!octal && lin_parse_integer(begin, end, &value.integer) &&
        (letter == 'l' || value.integer <= INT32_MAX))
        return constant(p, letter == 'l' ? JAVA_LONG : JAVA_INT, value);
    p->at = begin;
    return unexpected(p);
}

/* What is no escape in Java keeps its backslash, for a regular expression. */
static void add_escape(parser *p, lin_text *text)
{
    static const char escapes[] = "btnfr\"'\\", meanings[] = "\b\t\n\f\r\"'\\";
    const char *known = *p->at ? strchr(escapes, *p->at) : NULL;
    if (*p->at == 'u' && strspn(p->at + 1, "0123456789abcdefABCDEF") >= 4) {
        char code[5] = {0};
        memcpy(code, p->at + 1, 4);
        lin_text_add_character(text, (uint32_t)strtoul(code, NULL, 16));
        p->at += 5;
        return;
    }
    lin_text_append(text, known ? &meanings[known - escapes] : "\\", 1);
    p->at += known != NULL;
}

static java_node *quoted(parser *p)
{
    const char *begin = p->at++;
    lin_text text = {0};
    while (*p->at && *p->at != *begin) {
        if (*p->at++ == '\\')
            add_escape(p, &text);
        else
            lin_text_append(&text, p->at - 1, 1);
    }
    java_value value = {0};
    p->status = java_take_text(p->lambda, &text, LIN_OK, &value.text);
    if (p->status != LIN_OK) return NULL;
    if (!*p->at) return unexpected(p);
    p->at++;
    if (*begin == '"') return constant(p, JAVA_STRING, value);
    lin_span letter = lin_span_of(value.text);
    if (lin_java_length(letter) == 1)
        return constant(p, JAVA_CHAR, (java_value){.integer = lin_next_character(&letter)});
    p->at = begin;
    return unexpected(p);
}

/* ---- Calls --------------------------------------------------------------------------------- */

static bool accepts(const java_function *function, java_node *const *arguments, size_t count)
{
    if (strlen(function->parameters) != count) return false;
    for (size_t i = 0; i < count; i++)
        if (!widens(arguments[i]->type, (java_type)function->parameters[i])) return false;
    return true;
}

static java_node *bind(parser *p, const char *name, java_node **arguments, size_t count)
{
    const java_function *function = java_functions;
    while (function->name &&
           (strcmp(function->name, name) != 0 || !accepts(function, arguments, count)))
        function++;
    if (!function->name)
        return fail(p, LIN_ERR_UNSUPPORTED, "map does not support %s%s with these arguments",
                    *name == '.' && arguments[0] ? type_name(arguments[0]->type) : "", name);
    java_node *operands = NULL;
    while (count-- > 0) {
        java_node *argument =
            converted(p, arguments[count], (java_type)function->parameters[count]);
        if (!argument) return NULL;
        argument->next = operands;
        operands = argument;
    }
    java_node *node = node_new(p, JAVA_CALL, function->result, operands);
    if (node) node->function = function;
    return node;
}

/* call: "." name "(" [expression {"," expression}] ")", after a receiver or a class */
static java_node *call(parser *p, lin_span owner, java_node *receiver)
{
    lin_span member = take_name(p);
    char name[96];
    (void)snprintf(name, sizeof name, "%.*s.%.*s", (int)lin_span_length(owner), owner.begin,
                   (int)lin_span_length(member), member.begin);
    if (strcmp(name, "Math.PI") == 0) return constant(p, JAVA_DOUBLE, (java_value){.real = M_PI});
    const java_function *function = java_functions;
    while (function->name && strcmp(function->name, name) != 0)
        function++;
    if (!function->name)
        return fail(p, LIN_ERR_UNSUPPORTED, "map does not support %s%s",
                    receiver ? type_name(receiver->type) : "", name);

    java_node *arguments[JAVA_MOST_ARGUMENTS + 1] = {receiver};
    size_t count = receiver != NULL;
    if (receiver && receiver->type == JAVA_ARRAY) return bind(p, name, arguments, count);
    if (!take(p, "(")) return unexpected(p);
    for (bool more = !next_is(p, ")"); more && count < LIN_COUNT(arguments); more = take(p, ",")) {
        arguments[count] = expression(p);
        if (!arguments[count++]) return NULL;
    }
    return closed_by(p, bind(p, name, arguments, count), ")");
}

/* new_array: "new" "String" "[" "]" "{" [expression {"," expression}] "}" */
static java_node *new_array(parser *p)
{
    lin_span type = take_name(p);
    if (!is(type, "String") || !take(p, "[") || !take(p, "]") || !take(p, "{"))
        return fail(p, LIN_ERR_UNSUPPORTED, "map does not support new %.*s, only new String[]{...}",
                    (int)lin_span_length(type), type.begin);
    java_node *items = NULL, **last = &items;
    for (bool more = !next_is(p, "}"); more; more = take(p, ",")) {
        *last = converted(p, expression(p), JAVA_STRING);
        if (!*last) return NULL;
        last = &(*last)->next;
    }
    return closed_by(p, node_new(p, JAVA_NEW_ARRAY, JAVA_ARRAY, items), "}");
}

/* ---- Expressions --------------------------------------------------------------------------- */

/* primary: literal | "(" expression ")" | new_array | parameter | class call */
static java_node *primary(parser *p)
{
    if (take(p, "(")) return closed_by(p, expression(p), ")");
    if (*p->at == '"' || *p->at == '\'') return quoted(p);
    if (strspn(p->at + (*p->at == '.'), digits) > 0) return number(p);
    lin_span name = take_name(p);
    if (lin_span_is_empty(name)) return unexpected(p);
    if (is(name, "new")) return new_array(p);
    if (is(name, "null")) return constant(p, JAVA_NULL, (java_value){.text = NULL});
    if (is(name, "true") || is(name, "false"))
        return constant(p, JAVA_BOOLEAN, (java_value){.integer = is(name, "true")});
    for (int i = 0; i < p->lambda->arity; i++) {
        if (!same(name, p->parameters[i])) continue;
        java_node *node = node_new(p, JAVA_PARAMETER, p->parameter_type, NULL);
        if (node) node->constant.integer = i;
        return node;
    }
    if (take(p, ".")) return call(p, name, NULL);
    return fail(p, LIN_ERR_ARGUMENT, "%.*s is not a parameter of the lambda",
                (int)lin_span_length(name), name.begin);
}

/* postfix: primary {call | "[" expression "]"} */
static java_node *postfix(parser *p)
{
    java_node *node = primary(p);
    while (node && (next_is(p, ".") || next_is(p, "["))) {
        if (*p->at++ == '.') {
            node = call(p, lin_span_of(""), node);
        } else if (converted(p, node, JAVA_ARRAY)) {
            java_node *index = closed_by(p, converted(p, expression(p), JAVA_INT), "]");
            node = operation(p, JAVA_ITEM, JAVA_STRING, NULL, pair(node, index));
        } else {
            return NULL;
        }
    }
    return node;
}

static bool take_cast(parser *p, java_type *type)
{
    const char *start = p->at;
    if (!take(p, "(")) return false;
    lin_span name = take_name(p);
    for (const char *letter = "CIJFDS"; *letter; letter++) {
        *type = (java_type)*letter;
        if (is(name, type_name(*type)) && take(p, ")")) return true;
    }
    p->at = start;
    return false;
}

static java_node *nested(parser *p, java_node *(*rule)(parser *))
{
    if (p->depth >= DEEPEST) return refuse_depth(p);
    p->depth++;
    java_node *node = rule(p);
    p->depth--;
    return node;
}

/* unary: ("!" | "-" | "+" | "(" type ")") unary | postfix */
static java_node *unary(parser *p)
{
    java_type type;
    if (take_cast(p, &type)) return converted(p, nested(p, unary), type);
    if (take(p, "!"))
        return operation(p, JAVA_UNARY, JAVA_BOOLEAN, "!",
                         converted(p, nested(p, unary), JAVA_BOOLEAN));
    if (!next_is(p, "-") && !next_is(p, "+")) return postfix(p);
    bool negated = *p->at++ == '-';
    java_node *operand = nested(p, unary);
    if (!operand) return NULL;
    type = promoted(operand->type, JAVA_INT);
    operand = converted(p, operand, type);
    return negated ? operation(p, JAVA_UNARY, type, "-", operand) : operand;
}

enum { EITHER = 1, BOTH, OR, XOR, AND, EQUALITY, ORDER, SUM, PRODUCT };

/* A symbol stands before any that it starts with. */
static const struct infix {
    const char *symbol;
    int level;
} infixes[] = {{"||", EITHER}, {"&&", BOTH},     {"|", OR},        {"^", XOR},
               {"&", AND},     {"==", EQUALITY}, {"!=", EQUALITY}, {"<=", ORDER},
               {">=", ORDER},  {"<", ORDER},     {">", ORDER},     {"+", SUM},
               {"-", SUM},     {"*", PRODUCT},   {"/", PRODUCT},   {"%", PRODUCT}};

/* The type that both operands take, or 0. */
static java_type common_type(const struct infix *infix, java_type a, java_type b)
{
    int level = infix->level;
    if (*infix->symbol == '+' && (a == JAVA_STRING || b == JAVA_STRING)) return JAVA_PRINTED;
    if (a == JAVA_BOOLEAN && b == JAVA_BOOLEAN) return level <= EQUALITY ? a : 0;
    /* Java compares two strings by their addresses. */
    if (level == EQUALITY && is_text(a) && is_text(b))
        return a == JAVA_NULL || b == JAVA_NULL ? JAVA_STRING : 0;
    if (rank_of(a) == 0 || rank_of(b) == 0 || level <= BOTH) return 0;
    return level <= AND && java_is_real(promoted(a, b)) ? 0 : promoted(a, b);
}

static java_node *combine(parser *p, const struct infix *infix, java_node *left, java_node *right)
{
    if (!right) return NULL;
    java_type type = common_type(infix, left->type, right->type);
    if (!type)
        return fail(p, LIN_ERR_TYPE, "map does not support %s %s %s%s", type_name(left->type),
                    infix->symbol, type_name(right->type),
                    is_text(left->type) && infix->level == EQUALITY ? "\nUse equals()." : "");
    left = converted(p, left, type);
    right = left ? converted(p, right, type) : NULL;
    if (type == JAVA_PRINTED) type = JAVA_STRING;
    if (infix->level == EQUALITY || infix->level == ORDER) type = JAVA_BOOLEAN;
    return operation(p, JAVA_BINARY, type, infix->symbol, pair(left, right));
}

/* binary: unary {infix binary}, for the infixes from `least` up */
static java_node *binary(parser *p, int least)
{
    java_node *left = unary(p);
    while (left) {
        size_t i = 0;
        while (i < LIN_COUNT(infixes) && !next_is(p, infixes[i].symbol))
            i++;
        if (i == LIN_COUNT(infixes) || infixes[i].level < least) break;
        p->at += strlen(infixes[i].symbol);
        p->depth++;
        left = combine(p, &infixes[i], left, binary(p, infixes[i].level + 1));
        p->depth--;
    }
    return left;
}

/* choice: binary ["?" expression ":" expression] */
static java_node *choice(parser *p)
{
    java_node *condition = binary(p, EITHER);
    if (!condition || !take(p, "?")) return condition;
    condition = converted(p, condition, JAVA_BOOLEAN);
    java_node *yes = condition ? closed_by(p, expression(p), ":") : NULL;
    java_node *no = yes ? expression(p) : NULL;
    if (!no) return NULL;
    java_type type = yes->type == no->type                     ? yes->type
                     : rank_of(yes->type) && rank_of(no->type) ? promoted(yes->type, no->type)
                                                               : JAVA_STRING;
    yes = converted(p, yes, type);
    no = yes ? converted(p, no, type) : NULL;
    return operation(p, JAVA_CHOICE, type, NULL, pair(condition, pair(yes, no)));
}

static java_node *expression(parser *p)
{
    return nested(p, choice);
}

/* lambda: (name | "(" name ["," name] ")") "->" expression */
static java_node *lambda(parser *p)
{
    const char *source = p->at;
    bool bracketed = take(p, "(");
    int *arity = &p->lambda->arity;
    do
        p->parameters[(*arity)++] = take_name(p);
    while (*arity < MOST_PARAMETERS && take(p, ","));
    if ((bracketed && !take(p, ")")) || !take(p, "->"))
        return fail(p, LIN_ERR_UNSUPPORTED, "map does not support %.*s\n%s",
                    (int)LIN_MIN(strcspn(source + bracketed, "(") + bracketed, 80), source,
                    "It takes a lambda, such as \"x -> x.length()\".");
    java_node *body = expression(p);
    if (body && (next_is(p, ""), *p->at)) return unexpected(p);
    return converted(p, body, p->parameter_type == JAVA_ARRAY ? JAVA_ARRAY : JAVA_PRINTED);
}

lin_status java_parse(const char *source, java_type parameters, java_lambda *out, lin_error *err)
{
    *out = (java_lambda){.err = err};
    parser p = {.lambda = out, .at = source, .parameter_type = parameters};
    out->body = lambda(&p);
    out->constants = out->made.count;
    return p.status;
}

void java_free(java_lambda *lambda)
{
    lambda->constants = 0;
    java_forget(lambda);
    for (size_t i = 0; i < lambda->nodes.count; i++) {
        lin_pattern_free(lambda->nodes.items[i]->pattern);
        free(lambda->nodes.items[i]);
    }
    free(lambda->nodes.items);
    free(lambda->made.items);
}
