/* java_evaluate.c: Java's operators and conversions. */
#include "data/frame.h"
#include "transform/java.h"
#include "transform/java_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* ---- Memory -------------------------------------------------------------------------------- */

void *java_allocate(java_lambda *lambda, size_t size)
{
    void *memory = calloc(size + 1, 1);
    if (memory && LIN_PUSH(&lambda->made, memory, lambda->err) == LIN_OK) return memory;
    free(memory);
    (void)lin_fail_memory(lambda->err);
    return NULL;
}

void java_forget(java_lambda *lambda)
{
    while (lambda->made.count > lambda->constants)
        free(lambda->made.items[--lambda->made.count]);
}

lin_status java_string(java_lambda *lambda, lin_span text, const char **out)
{
    char *copy = java_allocate(lambda, lin_span_length(text));
    if (!copy) return LIN_ERR_MEMORY;
    *out = memcpy(copy, text.begin, lin_span_length(text));
    return LIN_OK;
}

lin_status java_take_text(java_lambda *lambda, lin_text *text, lin_status status, const char **out)
{
    if (status == LIN_OK) status = lin_text_status(text, lambda->err);
    if (status == LIN_OK) status = java_string(lambda, lin_span_of(lin_text_string(text)), out);
    lin_text_free(text);
    return status;
}

/* ---- Conversions --------------------------------------------------------------------------- */

int64_t java_truncate(double real, java_type type)
{
    if (isnan(real)) return 0;
    if (type != JAVA_LONG) return (int64_t)fmin(fmax(real, INT32_MIN), INT32_MAX);
    return real >= 0x1p63 ? INT64_MAX : (int64_t)fmax(real, -0x1p63);
}

/* Integers wrap around. */
static java_value narrowed(java_value value, java_type type)
{
    if (type == JAVA_CHAR) value.integer = (uint16_t)value.integer;
    if (type == JAVA_INT) value.integer = (int32_t)value.integer;
    if (type == JAVA_FLOAT) value.real = (float)value.real;
    return value;
}

static lin_status print(java_lambda *lambda, java_type type, java_value *value)
{
    if (type == JAVA_STRING || type == JAVA_NULL || type == JAVA_BOOLEAN) {
        if (type == JAVA_BOOLEAN) value->text = value->integer ? "true" : "false";
        if (!value->text) value->text = "null";
        return LIN_OK;
    }
    lin_text text = {0};
    if (java_is_real(type)) {
        char digits[LIN_NUMBER_TEXT_SIZE];
        lin_format_double(type == JAVA_FLOAT ? lin_as_float(value->real) : value->real, digits);
        lin_text_add(&text, digits);
    } else if (type == JAVA_CHAR) {
        lin_text_add_character(&text, (uint32_t)value->integer);
    } else {
        lin_text_printf(&text, "%" PRId64, value->integer);
    }
    return java_take_text(lambda, &text, LIN_OK, &value->text);
}

static lin_status convert(java_lambda *lambda, java_type from, java_type to, java_value *value)
{
    if (to == JAVA_STRING) return print(lambda, from, value);
    if (java_is_real(from) && !java_is_real(to)) value->integer = java_truncate(value->real, to);
    if (!java_is_real(from) && java_is_real(to)) value->real = (double)value->integer;
    *value = narrowed(*value, to);
    return LIN_OK;
}

/* ---- Operators ----------------------------------------------------------------------------- */

static bool compare(const char *symbol, bool less, bool equal, bool greater)
{
    if (*symbol == '!') return !equal;
    return (*symbol == '<' && less) || (*symbol == '>' && greater) || (symbol[1] == '=' && equal);
}

static java_value of_reals(const char *symbol, double a, double b)
{
    switch (*symbol) {
    case '+': return (java_value){.real = a + b};
    case '-': return (java_value){.real = a - b};
    case '*': return (java_value){.real = a * b};
    case '/': return (java_value){.real = a / b};
    case '%': return (java_value){.real = fmod(a, b)};
    default: return (java_value){.integer = compare(symbol, (a < b), a == b, (a > b))};
    }
}

static lin_status of_integers(const char *symbol, int64_t a, int64_t b, int64_t *out,
                              lin_error *err)
{
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (*symbol) {
    case '+': *out = (int64_t)(x + y); break;
    case '-': *out = (int64_t)(x - y); break;
    case '*': *out = (int64_t)(x * y); break;
    case '&': *out = a & b; break;
    case '|': *out = a | b; break;
    case '^': *out = a ^ b; break;
    case '/':
    case '%':
        if (b == 0) return lin_fail(err, LIN_ERR_ARGUMENT, "an integer is divided by zero");
        if (b == -1)
            *out = *symbol == '/' ? (int64_t)(0 - x) : 0;
        else
            *out = *symbol == '/' ? a / b : a % b;
        break;
    default: *out = compare(symbol, (a < b), a == b, (a > b));
    }
    return LIN_OK;
}

/* *out arrives as the first operand. */
static lin_status binary(java_lambda *lambda, const java_node *node, const java_value *arguments,
                         java_value *out)
{
    const char *symbol = node->symbol;
    if (strcmp(symbol, "&&") == 0 && !out->integer) return LIN_OK;
    if (strcmp(symbol, "||") == 0 && out->integer) return LIN_OK;
    java_value second;
    LIN_TRY(java_evaluate(lambda, node->operands->next, arguments, &second));

    java_type type = node->operands->type;
    if (node->type == JAVA_STRING) {
        lin_text text = {0};
        lin_text_add(&text, out->text);
        lin_text_add(&text, second.text);
        return java_take_text(lambda, &text, LIN_OK, &out->text);
    }
    if (type == JAVA_STRING || type == JAVA_NULL)
        out->integer = compare(symbol, false, out->text == second.text, false);
    else if (java_is_real(type))
        *out = of_reals(symbol, out->real, second.real);
    else
        LIN_TRY(of_integers(symbol, out->integer, second.integer, &out->integer, lambda->err));
    *out = narrowed(*out, node->type);
    return LIN_OK;
}

static java_value negated(java_value value, java_type type)
{
    if (java_is_real(type)) return (java_value){.real = -value.real};
    value.integer = type == JAVA_BOOLEAN ? !value.integer : (int64_t)(0 - (uint64_t)value.integer);
    return narrowed(value, type);
}

/* ---- Arrays and calls ---------------------------------------------------------------------- */

/* *out arrives as the array. */
static lin_status item(java_lambda *lambda, const java_node *node, const java_value *arguments,
                       java_value *out)
{
    java_value index;
    LIN_TRY(java_evaluate(lambda, node->operands->next, arguments, &index));
    if (index.integer < 0 || index.integer >= out->count)
        return lin_fail(lambda->err, LIN_ERR_ARGUMENT,
                        "the index %" PRId64 " is outside an array of length %" PRId64,
                        index.integer, out->count);
    out->text = out->items[index.integer];
    return LIN_OK;
}

static lin_status new_array(java_lambda *lambda, const java_node *node, const java_value *arguments,
                            java_value *out)
{
    size_t count = 0;
    for (const java_node *operand = node->operands; operand; operand = operand->next)
        count++;
    *out = (java_value){.items = java_allocate(lambda, count * sizeof *out->items)};
    if (!out->items) return LIN_ERR_MEMORY;
    for (java_node *operand = node->operands; operand; operand = operand->next) {
        java_value value;
        LIN_TRY(java_evaluate(lambda, operand, arguments, &value));
        out->items[out->count++] = value.text;
    }
    return LIN_OK;
}

static lin_status call(java_lambda *lambda, java_node *node, const java_value *arguments,
                       java_value *out)
{
    const java_function *function = node->function;
    java_value given[JAVA_MOST_ARGUMENTS] = {0}, *next = given;
    for (java_node *operand = node->operands; operand; operand = operand->next, next++) {
        LIN_TRY(java_evaluate(lambda, operand, arguments, next));
        if ((operand->type == JAVA_STRING || operand->type == JAVA_NULL) && !next->text)
            return lin_fail(lambda->err, LIN_ERR_ARGUMENT, "%s meets a string that is null",
                            function->name + (*function->name == '.'));
    }
    java_call made = {lambda, node, given, .result = given[0]};
    if (function->run) LIN_TRY(function->run(&made));
    if (function->real) made.result.real = function->real(made.result.real);
    *out = narrowed(made.result, node->type);
    return LIN_OK;
}

lin_status java_evaluate(java_lambda *lambda, java_node *node, const java_value *arguments,
                         java_value *out)
{
    if (node->form == JAVA_CALL) return call(lambda, node, arguments, out);
    if (node->form == JAVA_NEW_ARRAY) return new_array(lambda, node, arguments, out);
    java_node *first = node->operands;
    if (!first) {
        *out = node->form == JAVA_PARAMETER ? arguments[node->constant.integer] : node->constant;
        return LIN_OK;
    }
    LIN_TRY(java_evaluate(lambda, first, arguments, out));
    switch (node->form) {
    case JAVA_CONVERSION: return convert(lambda, first->type, node->type, out);
    case JAVA_BINARY: return binary(lambda, node, arguments, out);
    case JAVA_ITEM: return item(lambda, node, arguments, out);
    case JAVA_CHOICE:
        return java_evaluate(lambda, out->integer ? first->next : first->next->next, arguments,
                             out);
    default: *out = negated(*out, node->type); return LIN_OK;
    }
}
