#include "dml/lexer.h"

#include "dml/report.h"

#include <string.h>

static const struct spelling {
    const char *text;
    dml_token_kind kind;
} spellings[] = {
    {"else", TOKEN_ELSE},
    {"FALSE", TOKEN_FALSE},
    {"for", TOKEN_FOR},
    {"function", TOKEN_FUNCTION},
    {"if", TOKEN_IF},
    {"in", TOKEN_IN},
    {"parfor", TOKEN_PARFOR},
    {"return", TOKEN_RETURN},
    {"TRUE", TOKEN_TRUE},
    {"while", TOKEN_WHILE},
    {"(", TOKEN_OPEN_PAREN},
    {")", TOKEN_CLOSE_PAREN},
    {"[", TOKEN_OPEN_BRACKET},
    {"]", TOKEN_CLOSE_BRACKET},
    {"{", TOKEN_OPEN_BRACE},
    {"}", TOKEN_CLOSE_BRACE},
    {",", TOKEN_COMMA},
    {":", TOKEN_COLON},
    {";", TOKEN_SEMICOLON},
    {"=", TOKEN_ASSIGN},
    {"<-", TOKEN_ARROW},
    {"+=", TOKEN_ADD_ASSIGN},
    {"^", TOKEN_POWER},
    {"%*%", TOKEN_PRODUCT},
    {"%%", TOKEN_MODULO},
    {"%/%", TOKEN_QUOTIENT},
    {"*", TOKEN_TIMES},
    {"/", TOKEN_DIVIDE},
    {"+", TOKEN_PLUS},
    {"-", TOKEN_MINUS},
    {"==", TOKEN_EQUAL},
    {"!=", TOKEN_NOT_EQUAL},
    {"<", TOKEN_LESS},
    {"<=", TOKEN_LESS_EQUAL},
    {">", TOKEN_GREATER},
    {">=", TOKEN_GREATER_EQUAL},
    {"!", TOKEN_NOT},
    {"&", TOKEN_AND},
    {"&&", TOKEN_AND},
    {"|", TOKEN_OR},
    {"||", TOKEN_OR},
    {".", TOKEN_SEMICOLON}, /* SystemDS skips a stray one, and its library has one */
};

const char *dml_token_spelling(dml_token_kind kind)
{
    for (size_t i = 0; i < LIN_COUNT(spellings); i++)
        if (spellings[i].kind == kind) return spellings[i].text;
    return "";
}

bool dml_token_is(const dml_token *token, const char *text)
{
    return strncmp(text, token->text, token->where.length) == 0 &&
           strlen(text) == token->where.length;
}

typedef struct lexer {
    const dml_program *program;
    const char *at, *end;
    lin_position here;
    dml_token token; /* the one being read */
    lin_error *err;
} lexer;

/* ---- Characters ---------------------------------------------------------------------------- */

/* Not <ctype.h>, which follows the locale. */
static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(int c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_word(int c)
{
    return is_letter(c) || is_digit(c) || c == '_';
}

static bool is_space(int c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '\f';
}

static bool continues_character(int c)
{
    return c >= 0x80 && c < 0xC0;
}

enum { END_OF_FILE = -1 };

static int peek(const lexer *lex, size_t ahead)
{
    return ahead < (size_t)(lex->end - lex->at) ? (unsigned char)lex->at[ahead] : END_OF_FILE;
}

static bool sees(const lexer *lex, const char *text)
{
    for (size_t i = 0; text[i]; i++)
        if (peek(lex, i) != text[i]) return false;
    return true;
}

static void skip(lexer *lex, size_t count)
{
    for (; count > 0 && lex->at < lex->end; count--) {
        if (*lex->at++ == '\n') {
            lex->here.line++;
            lex->here.column = 0;
        }
        lex->here.column++;
        lex->token.where.length++;
    }
}

static void skip_while(lexer *lex, bool (*test)(int c))
{
    while (test(peek(lex, 0)))
        skip(lex, 1);
}

/* ---- Tokens -------------------------------------------------------------------------------- */

#define fail(lex, ...)                                                                             \
    dml_fail_at((lex)->program, (lex)->token.where, (lex)->err, LIN_ERR_SYNTAX, __VA_ARGS__)

static void begin_token(lexer *lex)
{
    lex->token = (dml_token){TOKEN_END, lex->here, lex->at};
}

static lin_status skip_blanks(lexer *lex)
{
    for (;;) {
        skip_while(lex, is_space);
        begin_token(lex);
        if (sees(lex, "#")) {
            while (lex->at < lex->end && !sees(lex, "\n"))
                skip(lex, 1);
        } else if (sees(lex, "/*")) {
            for (skip(lex, 2); !sees(lex, "*/"); skip(lex, 1))
                if (lex->at == lex->end) return fail(lex, "this comment is never closed");
            skip(lex, 2);
        } else {
            return LIN_OK;
        }
    }
}

/* name -> word { ('.' | '::') word } */
static void read_name(lexer *lex)
{
    skip_while(lex, is_word);
    while ((sees(lex, ".") && is_letter(peek(lex, 1))) ||
           (sees(lex, "::") && is_letter(peek(lex, 2)))) {
        skip(lex, 2);
        skip_while(lex, is_word);
    }
    lex->token.kind = TOKEN_NAME;
    for (size_t i = 0; i < LIN_COUNT(spellings); i++)
        if (*spellings[i].text == *lex->token.text && dml_token_is(&lex->token, spellings[i].text))
            lex->token.kind = spellings[i].kind;
}

/* argument -> '$' word */
static lin_status read_argument(lexer *lex)
{
    skip(lex, 1);
    if (!is_word(peek(lex, 0))) return fail(lex, "expected a name or a number after '$'");
    skip_while(lex, is_word);
    lex->token.kind = TOKEN_ARGUMENT;
    return LIN_OK;
}

/* number -> (digits ['.' [digits]] | '.' digits) [('e' | 'E') ['+' | '-'] digits] */
static lin_status read_number(lexer *lex)
{
    lex->token.kind = TOKEN_INTEGER;
    skip_while(lex, is_digit);
    if (sees(lex, ".")) {
        lex->token.kind = TOKEN_DOUBLE;
        skip(lex, 1);
        skip_while(lex, is_digit);
    }
    size_t before_digits = peek(lex, 1) == '+' || peek(lex, 1) == '-' ? 2 : 1;
    if ((sees(lex, "e") || sees(lex, "E")) && is_digit(peek(lex, before_digits))) {
        lex->token.kind = TOKEN_DOUBLE;
        skip(lex, before_digits);
        skip_while(lex, is_digit);
    }
    if (!is_word(peek(lex, 0))) return LIN_OK;
    skip_while(lex, is_word);
    return fail(lex, "malformed number");
}

/* string -> quote { character | '\' character } the same quote */
static lin_status read_string(lexer *lex)
{
    int quote = peek(lex, 0);
    for (skip(lex, 1); peek(lex, 0) != quote; skip(lex, sees(lex, "\\") ? 2 : 1))
        if (lex->at == lex->end) return fail(lex, "this string is never closed");
    skip(lex, 1);
    if (memchr(lex->token.text, '\0', lex->token.where.length))
        return fail(lex, "this string holds a NUL byte");
    lex->token.kind = TOKEN_STRING;
    return LIN_OK;
}

static lin_status refuse_character(lexer *lex)
{
    int c = peek(lex, 0);
    skip(lex, 1);
    if (c == '%') return fail(lex, "unexpected '%%'\nThe operators are %%*%%, %%%% and %%/%%.");
    if (c > ' ' && c <= '~') return fail(lex, "unexpected '%c'", c);
    skip_while(lex, continues_character);
    return fail(lex, "unexpected byte 0x%02X\nOutside strings and comments, a script is ASCII.", c);
}

/* The longest symbol that matches. */
static lin_status read_symbol(lexer *lex)
{
    size_t longest = 0;
    for (size_t i = 0; i < LIN_COUNT(spellings); i++) {
        if (*spellings[i].text != *lex->at) continue;
        if (sees(lex, spellings[i].text) && strlen(spellings[i].text) > longest) {
            longest = strlen(spellings[i].text);
            lex->token.kind = spellings[i].kind;
        }
    }
    skip(lex, longest);
    return longest ? LIN_OK : refuse_character(lex);
}

static lin_status read_token(lexer *lex)
{
    LIN_TRY(skip_blanks(lex));
    int c = peek(lex, 0);
    if (c == END_OF_FILE) return LIN_OK;
    if (c == '$') return read_argument(lex);
    if (c == '"' || c == '\'') return read_string(lex);
    if (is_digit(c) || (c == '.' && is_digit(peek(lex, 1)))) return read_number(lex);
    if (!is_letter(c)) return read_symbol(lex);
    read_name(lex);
    return LIN_OK;
}

lin_status dml_tokenize(const dml_program *program, uint32_t file, dml_tokens *tokens,
                        lin_error *err)
{
    const dml_file *source = &program->files.items[file];
    lexer lex = {.program = program,
                 .at = source->text,
                 .end = source->text + source->length,
                 .here = {.file = file, .line = 1, .column = 1},
                 .err = err};
    do {
        /* An early end is best shown just after the last token, not on a blank line. */
        lin_position after_previous = lex.here;
        LIN_TRY(read_token(&lex));
        if (lex.token.kind == TOKEN_END) lex.token.where = after_previous;
        if (tokens->count == DML_MOST_TOKENS && lex.token.kind != TOKEN_END)
            return fail(&lex, "a file may have at most %d names, values and symbols",
                        DML_MOST_TOKENS);
        LIN_TRY(LIN_PUSH(tokens, lex.token, err));
    } while (lex.token.kind != TOKEN_END);
    return LIN_OK;
}
