#include "dml/parser.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_QUOTED = 40 };

/* ---- Failing ------------------------------------------------------------------------------- */

void dml_keep_status(dml_parser *p, lin_status status, lin_position where)
{
    if (status == LIN_OK) return;
    dml_locate(p->program, where, p->err);
    p->status = status;
    p->token = p->end;
}

void dml_refuse(dml_parser *p, lin_position where, const char *format, ...)
{
    if (p->status != LIN_OK) return;
    char message[sizeof p->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dml_keep_status(p, lin_fail(p->err, LIN_ERR_SYNTAX, "%s", message), where);
}

void dml_refuse_token(dml_parser *p, const char *what)
{
    const dml_token *found = p->token;
    if (found->kind == TOKEN_END || found->kind == TOKEN_STRING)
        dml_refuse(p, found->where, "expected %s, but found %s", what,
                   found->kind == TOKEN_END ? "the end of the script" : "a string");
    else
        dml_refuse(p, found->where, "expected %s, but found '%.*s'%s", what,
                   (int)LIN_MIN(found->where.length, LONGEST_QUOTED), found->text,
                   found->kind == TOKEN_ARROW ? "\nTo compare with a negative, write '< -'." : "");
}

void *dml_allocated(dml_parser *p, void *block)
{
    if (!block && p->status == LIN_OK) dml_keep_status(p, lin_fail_memory(p->err), p->token->where);
    return block;
}

/* ---- Reading ------------------------------------------------------------------------------- */

const dml_token *dml_peek(const dml_parser *p, size_t ahead)
{
    return ahead < (size_t)(p->end - p->token) ? p->token + ahead : p->end;
}

bool dml_sees(const dml_parser *p, dml_token_kind kind)
{
    return p->token->kind == kind;
}

bool dml_sees_call(const dml_parser *p, const char *name)
{
    return dml_peek(p, 1)->kind == TOKEN_OPEN_PAREN && dml_token_is(p->token, name);
}

bool dml_sees_targets(const dml_parser *p)
{
    if (!dml_sees(p, TOKEN_OPEN_BRACKET)) return false;
    size_t at = 1;
    while (dml_peek(p, at)->kind == TOKEN_NAME && dml_peek(p, at + 1)->kind == TOKEN_COMMA)
        at += 2;
    dml_token_kind after = dml_peek(p, at + 2)->kind;
    return dml_peek(p, at)->kind == TOKEN_NAME &&
           dml_peek(p, at + 1)->kind == TOKEN_CLOSE_BRACKET &&
           (after == TOKEN_ASSIGN || after == TOKEN_ARROW) &&
           dml_peek(p, at + 3)->kind == TOKEN_NAME;
}

const dml_token *dml_advance(dml_parser *p)
{
    p->previous = p->token;
    if (p->token < p->end) p->token++;
    return p->previous;
}

bool dml_accept(dml_parser *p, dml_token_kind kind)
{
    if (!dml_sees(p, kind)) return false;
    dml_advance(p);
    return true;
}

static void refuse_for_lack_of(dml_parser *p, dml_token_kind kind)
{
    char quoted[LONGEST_QUOTED];
    snprintf(quoted, sizeof quoted, "'%s'", dml_token_spelling(kind));
    dml_refuse_token(p, kind == TOKEN_NAME       ? "a name"
                        : kind == TOKEN_STRING   ? "a string"
                        : kind == TOKEN_ARGUMENT ? "a $ argument"
                                                 : quoted);
}

const dml_token *dml_expect(dml_parser *p, dml_token_kind kind)
{
    if (!dml_sees(p, kind)) refuse_for_lack_of(p, kind);
    return dml_advance(p);
}

void dml_close(dml_parser *p, dml_token_kind kind, const dml_token *opening)
{
    if (dml_accept(p, kind) || p->status != LIN_OK) return;
    bool far = p->token->where.line != opening->where.line;
    refuse_for_lack_of(p, kind);
    if (far) dml_note_place(p->program, "The bracket was opened at", opening->where, p->err);
}

lin_position dml_span(const dml_parser *p, const dml_token *first)
{
    lin_position span = first->where;
    if (p->previous > first)
        span.length = (uint32_t)(p->previous->text - first->text) + p->previous->where.length;
    return span;
}

const char *dml_token_text(dml_parser *p, const dml_token *token)
{
    size_t before = token->kind == TOKEN_ARGUMENT || token->kind == TOKEN_STRING ? 1 : 0;
    size_t after = token->kind == TOKEN_STRING ? 1 : 0;
    const char *copy = dml_allocated(
        p, dml_copy_text(p->program, token->text + before, token->where.length - before - after));
    return copy ? copy : "";
}

void dml_descend(dml_parser *p)
{
    if (++p->depth > DML_MOST_NESTING)
        dml_refuse(p, p->token->where, "this is nested more than %d levels deep", DML_MOST_NESTING);
}

void dml_ascend(dml_parser *p)
{
    p->depth--;
}

/* ---- Emitting ------------------------------------------------------------------------------ */

size_t dml_here(const dml_parser *p)
{
    return p->function->code.count;
}

void dml_emit(dml_parser *p, dml_instruction instruction)
{
    DML_APPEND(p, &p->function->code, instruction);
}

void dml_emit_op(dml_parser *p, dml_opcode opcode, lin_position where)
{
    dml_emit(p, (dml_instruction){opcode, where, .name = NULL});
}

void dml_emit_constant(dml_parser *p, dml_value constant, lin_position where)
{
    dml_emit(p, (dml_instruction){DML_CONSTANT, where, .constant = constant});
}

void dml_emit_cellwise(dml_parser *p, lin_cell_fn fn, lin_position where)
{
    dml_emit(p, (dml_instruction){DML_CELLWISE, where, .fn = fn});
}

void dml_emit_variable(dml_parser *p, dml_opcode opcode, uint32_t slot, lin_position where)
{
    dml_emit(p, (dml_instruction){opcode, where, .variable = {.slot = slot}});
}

uint32_t dml_slot(dml_parser *p, const char *name, size_t length)
{
    int32_t slot = 0;
    if (p->status == LIN_OK)
        dml_keep_status(p, lin_names_code(&p->function->variables, name, length, &slot, p->err),
                        p->token->where);
    return (uint32_t)slot;
}
