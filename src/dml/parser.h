/* parser.h: what the grammar's rules share: a cursor over the tokens, and the code being emitted.
 *
 * Failure: the first is kept, and from then on the cursor sees only the end of the file. So every
 *   rule winds down by itself, and none returns a status. */
#ifndef LIN_DML_PARSER_H
#define LIN_DML_PARSER_H

#include "dml/lexer.h"
#include "dml/report.h"

typedef struct dml_parser {
    dml_program *program;
    uint32_t file;
    const char *folder;           /* from setwd(), or NULL */
    const dml_token *token, *end; /* the next one, and TOKEN_END */
    const dml_token *previous;
    dml_function *function; /* that receives the code */
    int depth;
    lin_status status;
    lin_error *err;
} dml_parser;

/* ---- Failing ------------------------------------------------------------------------------- */

void dml_refuse(dml_parser *p, lin_position where, const char *format, ...) LIN_PRINTF(3, 4);
/* "expected `what`, but found" the next token. */
void dml_refuse_token(dml_parser *p, const char *what);
/* Keeps the failure that a callee has worded in p->err. Call such a callee only while all is well.
 */
void dml_keep_status(dml_parser *p, lin_status status, lin_position where);
/* Fails if the block is NULL, and returns it. */
void *dml_allocated(dml_parser *p, void *block);

/* LIN_PUSH, for a parser. */
#define DML_APPEND(p, vector, item)                                                                \
    do {                                                                                           \
        if ((p)->status == LIN_OK)                                                                 \
            dml_keep_status((p), LIN_PUSH((vector), (item), (p)->err), (p)->token->where);         \
    } while (0)

/* ---- Reading ------------------------------------------------------------------------------- */

const dml_token *dml_peek(const dml_parser *p, size_t ahead);
bool dml_sees(const dml_parser *p, dml_token_kind kind);
/* Whether the next tokens are this name and an opening parenthesis. */
bool dml_sees_call(const dml_parser *p, const char *name);
/* Whether the next tokens are `[a, b] =`, which start a statement and are not an index. */
bool dml_sees_targets(const dml_parser *p);

/* These return the token that they passed. */
const dml_token *dml_advance(dml_parser *p);
const dml_token *dml_expect(dml_parser *p, dml_token_kind kind);
bool dml_accept(dml_parser *p, dml_token_kind kind);
/* Expects the partner of a bracket, and says where that was if it is missing. */
void dml_close(dml_parser *p, dml_token_kind kind, const dml_token *opening);

/* From `first` to the token last passed, or to the end of its line. */
lin_position dml_span(const dml_parser *p, const dml_token *first);
/* The program's copy of a name, of an argument without its `$`, or of a string's contents. */
const char *dml_token_text(dml_parser *p, const dml_token *token);

/* Around each rule that can contain itself, to bound the C stack. */
void dml_descend(dml_parser *p);
void dml_ascend(dml_parser *p);

/* ---- Emitting ------------------------------------------------------------------------------ */

/* Where the next instruction goes. */
size_t dml_here(const dml_parser *p);
void dml_emit(dml_parser *p, dml_instruction instruction);
void dml_emit_op(dml_parser *p, dml_opcode opcode, lin_position where);
void dml_emit_constant(dml_parser *p, dml_value constant, lin_position where);
void dml_emit_cellwise(dml_parser *p, lin_cell_fn fn, lin_position where);
void dml_emit_variable(dml_parser *p, dml_opcode opcode, uint32_t slot, lin_position where);

/* The slot of a variable of the current function, which is added if it is new. */
uint32_t dml_slot(dml_parser *p, const char *name, size_t length);

/* ---- Rules of expressions.c that statements use -------------------------------------------- */

void dml_expression(dml_parser *p);
/* Parses an expression and keeps none of its code. */
void dml_skip_expression(dml_parser *p);
/* A call that leaves `wanted` results. */
void dml_call_expression(dml_parser *p, size_t wanted);
/* Leaves a range. */
void dml_index(dml_parser *p);
/* The slot of the variable that the next token must name. */
uint32_t dml_variable(dml_parser *p);

#endif
