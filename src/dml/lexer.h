/* lexer.h: cuts a file into tokens. Line ends are plain white space. */
#ifndef LIN_DML_LEXER_H
#define LIN_DML_LEXER_H

#include "dml/program.h"

typedef enum dml_token_kind {
    TOKEN_END,
    TOKEN_NAME,     /* x, as.scalar, ns::f */
    TOKEN_ARGUMENT, /* $1, $name */
    TOKEN_INTEGER,
    TOKEN_DOUBLE,
    TOKEN_STRING, /* with its quotes */

    TOKEN_ELSE,
    TOKEN_FALSE,
    TOKEN_FOR,
    TOKEN_FUNCTION,
    TOKEN_IF,
    TOKEN_IN,
    TOKEN_PARFOR,
    TOKEN_RETURN,
    TOKEN_TRUE,
    TOKEN_WHILE,

    TOKEN_OPEN_PAREN,
    TOKEN_CLOSE_PAREN,
    TOKEN_OPEN_BRACKET,
    TOKEN_CLOSE_BRACKET,
    TOKEN_OPEN_BRACE,
    TOKEN_CLOSE_BRACE,
    TOKEN_COMMA,
    TOKEN_COLON,
    TOKEN_SEMICOLON,
    TOKEN_ASSIGN,
    TOKEN_ARROW,
    TOKEN_ADD_ASSIGN,

    TOKEN_POWER,
    TOKEN_PRODUCT,
    TOKEN_MODULO,
    TOKEN_QUOTIENT,
    TOKEN_TIMES,
    TOKEN_DIVIDE,
    TOKEN_PLUS,
    TOKEN_MINUS,
    TOKEN_EQUAL,
    TOKEN_NOT_EQUAL,
    TOKEN_LESS,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER,
    TOKEN_GREATER_EQUAL,
    TOKEN_NOT,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_KINDS
} dml_token_kind;

typedef struct dml_token {
    dml_token_kind kind;
    lin_position where;
    const char *text; /* where.length bytes of the file */
} dml_token;

typedef LIN_VECTOR(dml_token) dml_tokens;

/* The last token is TOKEN_END. The caller frees tokens->items, on failure too. */
LIN_CHECKED lin_status dml_tokenize(const dml_program *program, uint32_t file, dml_tokens *tokens,
                                    lin_error *err);

bool dml_token_is(const dml_token *token, const char *text);
/* Of a keyword or a symbol. */
const char *dml_token_spelling(dml_token_kind kind);

#endif
