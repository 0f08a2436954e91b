#include "dml/systemds_script.h"

#include "base/number.h"
#include "graph/trace.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct result_place {
    size_t last_user; /* a step */
    size_t variable;
} result_place;

/* Variables are used again, so that a long trace compiles in linear time. */
typedef struct writer {
    const sds_trace *trace;
    const sds_step *step;
    sds_script *script;
    result_place *places; /* by step */
    LIN_VECTOR(size_t) free_variables;
    size_t variable_count;
    lin_error *err;
} writer;

static lin_status add_string(writer *w, lin_span text)
{
    sds_script *script = w->script;
    int32_t code = 0;
    LIN_TRY(lin_names_code(&script->strings, text.begin, lin_span_length(text), &code, w->err));
    if ((size_t)code == script->inputs.count) {
        lin_dml_variable input = {
            .scalar = {LIN_STRING, .string = script->strings.list.items[code]}};
        LIN_TRY(LIN_PUSH(&script->inputs, input, w->err));
        char name[LIN_NUMBER_TEXT_SIZE];
        (void)snprintf(name, sizeof name, "text%d", code + 1);
        script->inputs.items[code].name = strdup(name);
        if (!script->inputs.items[code].name) return lin_fail_memory(w->err);
    }
    lin_text_add(&script->text, script->inputs.items[code].name);
    return LIN_OK;
}

/* A list of naStrings ends in its separator. */
static lin_span without_last_dot(lin_span text)
{
    size_t dot = strlen(LIN_TRACE_TYPE);
    if (lin_span_length(text) > dot && memcmp(text.end - dot, LIN_TRACE_TYPE, dot) == 0)
        text.end -= dot;
    return text;
}

static void add_double(lin_text *text, double number)
{
    char digits[LIN_NUMBER_TEXT_SIZE] = "Inf";
    if (!isinf(number)) lin_format_double(fabs(number), digits);
    lin_text_printf(text, signbit(number) ? "(-%s)" : "%s", digits);
}

static lin_status add_operand(writer *w, char mark, sds_operand operand)
{
    lin_text *text = &w->script->text;
    if (mark == '@') return add_string(w, without_last_dot(operand.text));
    switch (operand.kind) {
    case SDS_RESULT:
        lin_text_printf(text, mark == '#' ? "as.scalar(v%zu)" : "v%zu",
                        w->places[operand.step].variable);
        return LIN_OK;
    case SDS_BOOLEAN: lin_text_add(text, operand.integer ? "TRUE" : "FALSE"); return LIN_OK;
    case SDS_INTEGER:
        lin_text_printf(text, operand.integer < 0 ? "(%" PRId64 ")" : "%" PRId64, operand.integer);
        return LIN_OK;
    case SDS_DOUBLE: add_double(text, operand.real); return LIN_OK;
    case SDS_STRING: return add_string(w, operand.text);
    default:
        return lin_fail(w->err, LIN_ERR_UNSUPPORTED,
                        "%s:%u: the trace has the name %s in place of a value", w->trace->path,
                        w->step->line, lin_quote(operand.text).text);
    }
}

static lin_status add_all_operands(writer *w, lin_span separator)
{
    for (size_t i = 0; i < w->step->operand_count; i++) {
        if (i > 0) lin_text_append(&w->script->text, separator.begin, lin_span_length(separator));
        LIN_TRY(add_operand(w, '$', sds_operands(w->trace, w->step)[i]));
    }
    return LIN_OK;
}

/* Takes one of the marks that systemds_opcodes.h lists off *rest. */
static lin_status fill_mark(writer *w, const char **rest)
{
    const sds_step *step = w->step;
    char mark = *(*rest)++, *end;
    if (**rest == '?') {
        ++*rest;
        lin_text_append(&w->script->text, step->opcode.begin, lin_span_length(step->opcode));
        return LIN_OK;
    }
    if (**rest == '{') {
        lin_span separator = {*rest + 1, *rest + strcspn(*rest, "}")};
        *rest = separator.end + 1;
        return add_all_operands(w, separator);
    }
    size_t place = strtoul(*rest, &end, 10);
    *rest = end;
    if (place > step->operand_count)
        return lin_fail(w->err, LIN_ERR_FORMAT, "%s:%u: the trace is damaged: expected more fields",
                        w->trace->path, step->line);
    if (place > 0) return add_operand(w, mark, sds_operands(w->trace, step)[place - 1]);
    lin_text_printf(&w->script->text, "v%zu", w->places[step - w->trace->steps.items].variable);
    return LIN_OK;
}

static lin_status add_statement(writer *w, size_t index, const char *dml)
{
    lin_text *text = &w->script->text;
    size_t variable = w->free_variables.count > 0
                          ? w->free_variables.items[--w->free_variables.count]
                          : ++w->variable_count;
    w->places[index].variable = variable;
    if (index + 1 == w->trace->steps.count)
        lin_text_add(text, "result = ");
    else if (!strstr(dml, "$0"))
        lin_text_printf(text, "v%zu = ", variable);
    while (*dml) {
        size_t plain = strcspn(dml, "$#@");
        lin_text_append(text, dml, plain);
        dml += plain;
        if (*dml) LIN_TRY(fill_mark(w, &dml));
    }
    lin_text_add(text, "; ");

    for (size_t i = 0; i < w->step->operand_count; i++) {
        sds_operand operand = sds_operands(w->trace, w->step)[i];
        if (operand.kind != SDS_RESULT || w->places[operand.step].last_user != index) continue;
        w->places[operand.step].last_user = 0;
        LIN_TRY(LIN_PUSH(&w->free_variables, w->places[operand.step].variable, w->err));
    }
    return LIN_OK;
}

static lin_status add_statements(writer *w, const sds_meaning *const *meanings)
{
    const sds_trace *trace = w->trace;
    for (size_t i = 0; i < trace->steps.count; i++) {
        const sds_operand *operands = sds_operands(trace, &trace->steps.items[i]);
        for (size_t k = 0; k < trace->steps.items[i].operand_count; k++)
            if (operands[k].kind == SDS_RESULT) w->places[operands[k].step].last_user = i;
    }
    uint32_t line = 1;
    for (size_t i = 0; i < trace->steps.count; i++) {
        w->step = &trace->steps.items[i];
        for (; line < w->step->line; line++)
            lin_text_add(&w->script->text, "\n");
        LIN_TRY(add_statement(w, i, meanings[i]->dml));
    }
    return lin_text_status(&w->script->text, w->err);
}

lin_status sds_script_write(const sds_trace *trace, const sds_meaning *const *meanings,
                            sds_script *out, lin_error *err)
{
    *out = (sds_script){0};
    writer w = {.trace = trace,
                .script = out,
                .places = calloc(trace->steps.count, sizeof(result_place)),
                .err = err};
    lin_status status = w.places ? add_statements(&w, meanings) : lin_fail_memory(err);
    free(w.places);
    free(w.free_variables.items);
    return status;
}

void sds_script_free(sds_script *script)
{
    for (size_t i = 0; i < script->inputs.count; i++)
        free(script->inputs.items[i].name);
    free(script->inputs.items);
    lin_names_free(&script->strings);
    lin_text_free(&script->text);
}
