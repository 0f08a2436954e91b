#include "dml/systemds_trace.h"

#include "base/number.h"
#include "data/names.h"
#include "graph/trace.h"

#include <stdlib.h>

/* With each call of a patch written out. The steps become a script, which has limits too. */
enum { MOST_LINES = 1 << 21, MOST_BYTES = 128 << 20 };

/* Lines up to a blank one: the main trace, or a patch. */
typedef struct section {
    lin_span text;
    uint32_t lines_before;
} section;

typedef struct parser {
    sds_trace *trace;
    lin_names patch_names;
    LIN_VECTOR(section) patches; /* by the codes of their names */
    uint32_t line, main_line;
    size_t lines_read, bytes_read;
    lin_error *err;
} parser;

typedef LIN_VECTOR(sds_operand) operand_list;

typedef struct line_value {
    sds_operand operand;
    bool used;
} line_value;

/* One pass through a section. */
typedef struct scope {
    lin_names ids;
    LIN_VECTOR(line_value) values; /* by the codes of their ids */
    const operand_list *arguments; /* NULL for the main trace */
    operand_list inputs;           /* of the present line */
} scope;

static lin_status expand(parser *p, section lines, const operand_list *arguments, sds_operand *out);

static lin_status damaged(const parser *p, const char *wanted)
{
    return lin_fail(p->err, LIN_ERR_FORMAT, "%s:%u: the trace is damaged: expected %s",
                    p->trace->path, p->line, wanted);
}

static bool take_prefix(lin_span *text, const char *prefix)
{
    if (!lin_span_starts_with(*text, prefix)) return false;
    text->begin += strlen(prefix);
    return true;
}

/* ---- Operands ------------------------------------------------------------------------------ */

static sds_operand guess_type(lin_span text)
{
    sds_operand out = {.text = text, .type = {text.end, text.end}};
    if (lin_parse_integer(text.begin, text.end, &out.integer)) {
        out.kind = SDS_INTEGER;
    } else if (lin_parse_double(text.begin, text.end, &out.real)) {
        out.kind = SDS_DOUBLE;
    } else {
        out.integer = lin_span_spells(text, "true");
        out.kind = out.integer || lin_span_spells(text, "false") ? SDS_BOOLEAN : SDS_UNRECORDED;
    }
    return out;
}

/* Cuts the last middle dot, and what follows it, off *text. */
static bool take_suffix(lin_span *text, lin_span *suffix)
{
    size_t length = strlen(LIN_TRACE_TYPE);
    for (size_t at = lin_span_length(*text); at-- >= length;) {
        const char *dot = text->begin + at + 1 - length;
        if (memcmp(dot, LIN_TRACE_TYPE, length) != 0) continue;
        *suffix = (lin_span){dot + length, text->end};
        text->end = dot;
        return true;
    }
    return false;
}

/* "value·SCALAR·type·is-literal", or else a bare value. */
static sds_operand parse_operand(lin_span whole)
{
    lin_span text = whole, is_literal, type, data_type;
    if (!take_suffix(&text, &is_literal) || !take_suffix(&text, &type) ||
        !take_suffix(&text, &data_type) ||
        !(lin_span_spells(data_type, "SCALAR") || lin_span_spells(data_type, "MATRIX")))
        return guess_type(whole);
    sds_operand out = guess_type(text);
    out.type = type;
    if (lin_span_spells(data_type, "MATRIX")) {
        out.kind = lin_span_spells(text, "-1") ? SDS_OMITTED : SDS_UNRECORDED;
    } else if (lin_span_spells(type, "STRING")) {
        out.kind = lin_span_spells(is_literal, "true") ? SDS_STRING : SDS_UNRECORDED;
    } else if (lin_span_spells(type, "FP64") && out.kind == SDS_INTEGER) {
        out.kind = SDS_DOUBLE;
        out.real = (double)out.integer;
    }
    return out;
}

/* ---- Steps --------------------------------------------------------------------------------- */

static lin_status add_step(parser *p, lin_span opcode, const operand_list *inputs, sds_operand *out)
{
    sds_trace *trace = p->trace;
    sds_step step = {opcode, p->main_line, trace->operands.count, 0, false};
    for (size_t i = 0; i < inputs->count; i++) {
        sds_operand input = inputs->items[i];
        /* A quantile takes the column and the weights, not their sorted form. */
        if (input.kind == SDS_RESULT &&
            lin_span_spells(trace->steps.items[input.step].opcode, "qsort") &&
            trace->steps.items[input.step].operand_count <= 2) {
            const sds_step *source = &trace->steps.items[input.step];
            step.has_weights = source->operand_count > 1;
            for (size_t k = 0; k < source->operand_count; k++) {
                sds_operand unsorted = sds_operands(trace, source)[k];
                LIN_TRY(LIN_PUSH(&trace->operands, unsorted, p->err));
            }
        } else if (input.kind != SDS_OMITTED) {
            LIN_TRY(LIN_PUSH(&trace->operands, input, p->err));
        }
    }
    step.operand_count = trace->operands.count - step.first_operand;
    lin_span none = lin_span_of("");
    *out =
        (sds_operand){.kind = SDS_RESULT, .text = none, .type = none, .step = trace->steps.count};
    return LIN_PUSH(&trace->steps, step, p->err);
}

static lin_span take_field(lin_span *rest)
{
    size_t length = strlen(LIN_TRACE_FIELD);
    const char *stop = memmem(rest->begin, lin_span_length(*rest), LIN_TRACE_FIELD, length);
    lin_span field = {rest->begin, stop ? stop : rest->end};
    rest->begin = stop ? stop + length : rest->end;
    return field;
}

static lin_status parse_creation(parser *p, scope *s, lin_span rest, sds_operand *out)
{
    if (take_prefix(&rest, "IN#")) {
        int64_t place = 0;
        if (!s->arguments || !lin_parse_integer(rest.begin, rest.end, &place) || place < 0 ||
            (size_t)place >= s->arguments->count)
            return damaged(p, "one of the patch's inputs");
        *out = s->arguments->items[place];
        return LIN_OK;
    }
    (void)take_field(&rest); /* where it ran */
    lin_span opcode = take_field(&rest);
    while (!lin_span_is_empty(rest))
        LIN_TRY(LIN_PUSH(&s->inputs, parse_operand(take_field(&rest)), p->err));
    return add_step(p, opcode, &s->inputs, out);
}

/* An id that is new gets the next code. */
static lin_status code_of_id(parser *p, scope *s, lin_span word, size_t *out)
{
    int64_t number;
    int32_t code = 0;
    if (lin_span_length(word) < 3 || *word.begin != '(' || word.end[-1] != ')' ||
        !lin_parse_integer(word.begin + 1, word.end - 1, &number))
        return damaged(p, "an id in brackets");
    LIN_TRY(lin_names_code(&s->ids, word.begin, lin_span_length(word), &code, p->err));
    *out = (size_t)code;
    return LIN_OK;
}

/* The debugger adds a word in square brackets. */
static lin_status take_inputs(parser *p, scope *s, lin_span rest)
{
    for (lin_span word;
         word = lin_next_word(&rest), !lin_span_is_empty(word) && *word.begin != '[';) {
        size_t code = 0;
        LIN_TRY(code_of_id(p, s, word, &code));
        if (code >= s->values.count) return damaged(p, "the id of an earlier line");
        s->values.items[code].used = true;
        LIN_TRY(LIN_PUSH(&s->inputs, s->values.items[code].operand, p->err));
    }
    return LIN_OK;
}

static lin_status call_patch(parser *p, const scope *s, lin_span name, sds_operand *out)
{
    int32_t code = 0;
    if (s->arguments || !take_prefix(&name, "dedup_")) return damaged(p, "a patch's name");
    LIN_TRY(lin_names_code(&p->patch_names, name.begin, lin_span_length(name), &code, p->err));
    if ((size_t)code >= p->patches.count) return damaged(p, "the name of a patch that follows");
    p->trace->has_patches = true;
    return expand(p, p->patches.items[code], &s->inputs, out);
}

static lin_status parse_body(parser *p, scope *s, lin_span rest, sds_operand *out)
{
    s->inputs.count = 0;
    if (take_prefix(&rest, " (L) ")) {
        *out = parse_operand(rest);
        return lin_span_is_empty(out->type) && out->kind != SDS_UNRECORDED ? damaged(p, "a type")
                                                                           : LIN_OK;
    }
    if (take_prefix(&rest, " (C) ")) return parse_creation(p, s, rest, out);
    bool is_call = take_prefix(&rest, " (D) ");
    if (!is_call && !take_prefix(&rest, " (I) ")) return damaged(p, "(C), (L), (I) or (D)");
    lin_span opcode = lin_next_word(&rest);
    LIN_TRY(take_inputs(p, s, rest));
    return is_call ? call_patch(p, s, opcode, out) : add_step(p, opcode, &s->inputs, out);
}

/* ---- Sections ------------------------------------------------------------------------------ */

static lin_status parse_lines(parser *p, scope *s, section lines)
{
    uint32_t number = lines.lines_before;
    for (lin_span line; lin_next_line(&lines.text, &line) && !lin_is_blank(line);) {
        p->line = ++number;
        if (!s->arguments) p->main_line = number;
        p->bytes_read += lin_span_length(line);
        if (++p->lines_read > MOST_LINES || p->bytes_read > MOST_BYTES)
            return lin_fail(p->err, LIN_ERR_UNSUPPORTED,
                            "%s:%u: a trace of SystemDS's may have at most %d lines and %d bytes, "
                            "with its patches written out",
                            p->trace->path, p->main_line, MOST_LINES, MOST_BYTES);
        size_t code = 0;
        line_value value = {0};
        LIN_TRY(code_of_id(p, s, lin_next_word(&line), &code));
        if (code != s->values.count) return damaged(p, "a new id");
        LIN_TRY(parse_body(p, s, line, &value.operand));
        LIN_TRY(LIN_PUSH(&s->values, value, p->err));
    }
    p->line = number + 1;
    if (s->values.count == 0) return damaged(p, "a line");
    for (size_t i = 0; i + 1 < s->values.count; i++)
        if (!s->values.items[i].used) return damaged(p, "more lines, as not all have been used");
    return LIN_OK;
}

/* Gives the value of the section's last line. */
static lin_status expand(parser *p, section lines, const operand_list *arguments, sds_operand *out)
{
    scope s = {.arguments = arguments};
    lin_status status = parse_lines(p, &s, lines);
    if (status == LIN_OK) *out = s.values.items[s.values.count - 1].operand;
    lin_names_free(&s.ids);
    free(s.values.items);
    free(s.inputs.items);
    return status;
}

static lin_status find_patches(parser *p, lin_span rest)
{
    bool after_blank = false;
    for (lin_span line; lin_next_line(&rest, &line); after_blank = lin_is_blank(line)) {
        p->line++;
        if (memchr(line.begin, '\0', lin_span_length(line))) return damaged(p, "text");
        if (!after_blank || lin_is_blank(line)) continue;
        int32_t code = 0;
        lin_span name = line;
        if (!take_prefix(&name, "patch_")) return damaged(p, "a patch");
        LIN_TRY(lin_names_code(&p->patch_names, name.begin, lin_span_length(name), &code, p->err));
        if ((size_t)code < p->patches.count) return damaged(p, "a patch with a new name");
        LIN_TRY(LIN_PUSH(&p->patches, ((section){rest, p->line}), p->err));
    }
    return LIN_OK;
}

bool sds_is_trace(lin_span text)
{
    (void)lin_next_word(&text);
    return take_prefix(&text, " (L) ") ||
           (take_prefix(&text, " (C) ") && !lin_span_starts_with(text, "lineal"));
}

lin_status sds_trace_parse(const char *path, lin_span text, sds_trace *out, lin_error *err)
{
    *out = (sds_trace){.path = path};
    parser p = {.trace = out, .err = err};
    sds_operand output = {0};
    lin_status status = find_patches(&p, text);
    if (status == LIN_OK) status = expand(&p, (section){text, 0}, NULL, &output);
    if (status == LIN_OK)
        status =
            add_step(&p, lin_span_of("cpvar"), &(operand_list){&output, 1, 1}, &(sds_operand){0});
    lin_names_free(&p.patch_names);
    free(p.patches.items);
    return status;
}

void sds_trace_free(sds_trace *trace)
{
    free(trace->steps.items);
    free(trace->operands.items);
    *trace = (sds_trace){0};
}
