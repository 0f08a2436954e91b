/* statements.c: the grammar of statements, functions and files. */
#include "base/text.h"
#include "dml/library.h"
#include "dml/parser.h"

#include <stdlib.h>
#include <string.h>

static void statement(dml_parser *p);

/* ---- Jumps --------------------------------------------------------------------------------- */

/* Jumps that wait for one target form a list, linked through their `target`. */
#define NO_JUMP SIZE_MAX

static size_t emit_jump(dml_parser *p, dml_opcode opcode, size_t target, lin_position where)
{
    dml_emit(p, (dml_instruction){opcode, where, .jump = {.target = target}});
    return dml_here(p) - 1;
}

static void land_here(dml_parser *p, size_t list)
{
    while (p->status == LIN_OK && list != NO_JUMP) {
        dml_instruction *jump = &p->function->code.items[list];
        list = jump->jump.target;
        jump->jump.target = dml_here(p);
    }
}

/* ---- Assignments --------------------------------------------------------------------------- */

static bool is_assignment(const dml_token *token)
{
    return token->kind == TOKEN_ASSIGN || token->kind == TOKEN_ARROW;
}

static void expect_assignment(dml_parser *p)
{
    if (!dml_accept(p, TOKEN_ARROW)) dml_expect(p, TOKEN_ASSIGN);
}

/* assignment -> NAME [index] ('=' | '<-' | '+=') expression
 * An indexed matrix is loaded last and stored at once, so the update holds its only reference. */
static void assignment(dml_parser *p)
{
    const dml_token *name = p->token;
    uint32_t slot = dml_variable(p);
    bool indexed = dml_sees(p, TOKEN_OPEN_BRACKET);
    if (indexed) dml_index(p);
    lin_position target = dml_span(p, name), sign = p->token->where;

    if (dml_accept(p, TOKEN_ADD_ASSIGN)) {
        if (indexed) dml_emit_op(p, DML_RERANGE, target);
        dml_emit_variable(p, DML_LOAD, slot, name->where);
        if (indexed) dml_emit_op(p, DML_SLICE, target);
        dml_expression(p);
        if (indexed)
            dml_emit_cellwise(p, LIN_CELL_ADD, sign);
        else
            dml_emit_op(p, DML_ADD_TO, sign);
    } else {
        expect_assignment(p);
        dml_expression(p);
    }
    if (indexed) {
        dml_emit_variable(p, DML_LOAD, slot, name->where);
        dml_emit_op(p, DML_ASSIGN, target);
    }
    dml_emit_variable(p, DML_STORE, slot, name->where);
}

/* unpacking -> '[' NAME { ',' NAME } ']' ('=' | '<-') call */
static void unpacking(dml_parser *p)
{
    const dml_token *opening = dml_advance(p);
    size_t count = 0;
    do {
        dml_variable(p);
        if (dml_sees(p, TOKEN_OPEN_BRACKET))
            dml_refuse(p, p->token->where, "several results go to whole variables\n%s",
                       "Give this result a name, and assign the part afterwards.");
        count++;
    } while (dml_accept(p, TOKEN_COMMA));
    dml_close(p, TOKEN_CLOSE_BRACKET, opening);
    expect_assignment(p);
    dml_call_expression(p, count);

    while (p->status == LIN_OK && count-- > 0) {
        const dml_token *name = opening + 1 + 2 * count;
        dml_emit_variable(p, DML_STORE, dml_slot(p, name->text, name->where.length), name->where);
    }
}

/* ---- Control flow -------------------------------------------------------------------------- */

static void skip_semicolons(dml_parser *p)
{
    while (dml_sees(p, TOKEN_SEMICOLON))
        dml_advance(p);
}

/* block -> '{' { statement } '}' */
static void block(dml_parser *p)
{
    const dml_token *opening = dml_expect(p, TOKEN_OPEN_BRACE);
    skip_semicolons(p);
    while (!dml_sees(p, TOKEN_CLOSE_BRACE) && !dml_sees(p, TOKEN_END))
        statement(p);
    dml_close(p, TOKEN_CLOSE_BRACE, opening);
}

/* body -> block | statement */
static void body(dml_parser *p)
{
    if (dml_sees(p, TOKEN_OPEN_BRACE))
        block(p);
    else
        statement(p);
}

/* condition -> '(' expression ')'
 * Returns the jump that is taken if it is false. */
static size_t condition(dml_parser *p)
{
    const dml_token *opening = dml_expect(p, TOKEN_OPEN_PAREN), *first = p->token;
    dml_expression(p);
    size_t if_false = emit_jump(p, DML_BRANCH, NO_JUMP, dml_span(p, first));
    dml_close(p, TOKEN_CLOSE_PAREN, opening);
    return if_false;
}

/* if -> 'if' condition body { 'else' 'if' condition body } ['else' body] */
static void if_statement(dml_parser *p)
{
    size_t to_end = NO_JUMP;
    bool has_else;
    do {
        dml_advance(p);
        size_t if_false = condition(p);
        body(p);
        has_else = dml_accept(p, TOKEN_ELSE);
        if (has_else) to_end = emit_jump(p, DML_JUMP, to_end, p->previous->where);
        land_here(p, if_false);
    } while (has_else && dml_sees(p, TOKEN_IF));
    if (has_else) body(p);
    land_here(p, to_end);
}

/* The body of a loop that starts at `top`. Each trip ends by flushing the variables it assigns. */
static void finish_loop(dml_parser *p, size_t top, size_t exit_jump, lin_position where)
{
    body(p);
    dml_emit(p, (dml_instruction){DML_FLUSH, where, .flush = {.first = top, .end = dml_here(p)}});
    emit_jump(p, DML_JUMP, top, where);
    land_here(p, exit_jump);
    dml_emit_op(p, DML_END_LOOP, where);
}

/* while -> 'while' condition body */
static void while_statement(dml_parser *p)
{
    lin_position where = dml_advance(p)->where;
    dml_emit_op(p, DML_WHILE, where);
    size_t top = dml_here(p);
    size_t if_false = condition(p);
    dml_emit_op(p, DML_TRIP, where);
    finish_loop(p, top, if_false, where);
}

/* sequence -> expression ':' expression
 *           | 'seq' '(' expression ',' expression [',' expression] ')' */
static void sequence(dml_parser *p)
{
    const dml_token *first = p->token;
    bool is_call = dml_sees_call(p, "seq");
    if (is_call) {
        dml_advance(p);
        dml_advance(p);
    }
    dml_expression(p);
    dml_expect(p, is_call ? TOKEN_COMMA : TOKEN_COLON);
    dml_expression(p);
    if (is_call && dml_accept(p, TOKEN_COMMA))
        dml_expression(p);
    else
        dml_emit_constant(p, dml_nothing(), first->where);
    if (is_call) dml_close(p, TOKEN_CLOSE_PAREN, first + 1);
    dml_emit_op(p, DML_FOR, dml_span(p, first));
}

/* options -> { ',' NAME '=' expression }
 * All but two only tune SystemDS's own runtime. */
static void loop_options(dml_parser *p)
{
    while (dml_accept(p, TOKEN_COMMA)) {
        const dml_token *name = dml_expect(p, TOKEN_NAME);
        dml_expect(p, TOKEN_ASSIGN);
        bool is_check = dml_token_is(name, "check");
        if (!is_check && !dml_token_is(name, "par")) {
            dml_skip_expression(p);
            continue;
        }
        dml_expression(p);
        dml_emit_op(p, is_check ? DML_SET_CHECK : DML_SET_WORKERS, name->where);
    }
}

/* for -> ('for' | 'parfor') '(' NAME 'in' sequence options ')' body */
static void for_statement(dml_parser *p)
{
    dml_parfor *parfor = dml_sees(p, TOKEN_PARFOR)
                             ? dml_allocated(p, dml_allocate(p->program, sizeof *parfor))
                             : NULL;
    lin_position where = dml_advance(p)->where;
    const dml_token *opening = dml_expect(p, TOKEN_OPEN_PAREN), *name = p->token;
    uint32_t counter = dml_variable(p);
    dml_expect(p, TOKEN_IN);
    sequence(p);
    loop_options(p);
    dml_close(p, TOKEN_CLOSE_PAREN, opening);

    if (parfor) dml_emit(p, (dml_instruction){DML_PARFOR, where, .parfor = parfor});
    size_t top = dml_here(p);
    dml_emit_op(p, DML_MORE, where);
    size_t if_done = emit_jump(p, DML_BRANCH, NO_JUMP, where);
    dml_emit_op(p, DML_TRIP, where);
    dml_emit_op(p, DML_COUNTER, where);
    dml_emit_variable(p, DML_STORE, counter, name->where);
    finish_loop(p, top, if_done, where);
    if (parfor) *parfor = (dml_parfor){.first = top, .end = dml_here(p) - 1, .counter = counter};
}

/* ---- Other files --------------------------------------------------------------------------- */

/* path -> NAME '(' STRING ')' */
static const dml_token *path_argument(dml_parser *p)
{
    dml_advance(p);
    const dml_token *opening = dml_advance(p);
    const dml_token *path = dml_expect(p, TOKEN_STRING);
    dml_close(p, TOKEN_CLOSE_PAREN, opening);
    return path;
}

/* As in SystemDS, a path starts at the setwd() folder, and never at the file that names it. */
static uint32_t load_source(dml_parser *p, const dml_token *token)
{
    const char *name = dml_token_text(p, token);
    bool in_folder = p->folder && name[0] != '/';
    lin_text path = {0};
    lin_text_printf(&path, "%s%s%s", in_folder ? p->folder : "", in_folder ? "/" : "", name);

    uint32_t file = 0;
    if (dml_allocated(p, path.failed ? NULL : path.data) && p->status == LIN_OK)
        dml_keep_status(p, dml_load_source(p->program, path.data, p->file, &file, p->err),
                        token->where);
    lin_text_free(&path);
    return file;
}

/* source -> 'source' '(' STRING ')' 'as' NAME */
static void source_statement(dml_parser *p)
{
    const dml_token *path = path_argument(p);
    if (!dml_token_is(p->token, "as")) dml_refuse_token(p, "'as' and a name for the file");
    dml_advance(p);
    const dml_token *token = dml_expect(p, TOKEN_NAME);
    const char *name = dml_token_text(p, token);
    uint32_t file = load_source(p, path);

    dml_directory *imports = &p->program->files.items[p->file].imports;
    const uint32_t *earlier = dml_directory_find(imports, name, strlen(name));
    if (earlier && *earlier != file)
        dml_refuse(p, token->where, "%s already stands for %s", name,
                   p->program->files.items[*earlier].name);
    if (!earlier && p->status == LIN_OK)
        dml_keep_status(p, dml_directory_add(imports, name, file, p->err), token->where);
}

/* ---- Statements ---------------------------------------------------------------------------- */

static bool sees_definition(const dml_parser *p)
{
    const dml_token *keyword = dml_peek(p, 2);
    return dml_sees(p, TOKEN_NAME) && is_assignment(dml_peek(p, 1)) &&
           (keyword->kind == TOKEN_FUNCTION || dml_token_is(keyword, "externalFunction"));
}

static bool sees_escape(const dml_parser *p)
{
    const dml_token *next = dml_peek(p, 1);
    bool is_word = dml_token_is(p->token, "break") || dml_token_is(p->token, "continue") ||
                   dml_token_is(p->token, "next");
    bool is_used = is_assignment(next) || next->kind == TOKEN_ADD_ASSIGN ||
                   next->kind == TOKEN_OPEN_BRACKET || next->kind == TOKEN_OPEN_PAREN;
    return dml_sees(p, TOKEN_RETURN) || (is_word && !is_used);
}

/* simple -> source | 'setwd' '(' STRING ')' | call | assignment */
static void simple_statement(dml_parser *p)
{
    if (sees_escape(p))
        dml_refuse(p, p->token->where, "DML has no %s statement\n%s", dml_token_text(p, p->token),
                   "Loops and functions end only at their last statement.");
    else if (!dml_sees(p, TOKEN_NAME))
        dml_refuse_token(p, "a statement");
    else if (sees_definition(p))
        dml_refuse(p, p->token->where, "a function can be defined only at the top level");
    else if (dml_sees_call(p, "source"))
        source_statement(p);
    else if (dml_sees_call(p, "setwd"))
        p->folder = dml_token_text(p, path_argument(p));
    else if (dml_peek(p, 1)->kind == TOKEN_OPEN_PAREN)
        dml_call_expression(p, 0);
    else
        assignment(p);
}

/* statement -> (if | while | for | unpacking | simple) { ';' } */
static void statement(dml_parser *p)
{
    dml_descend(p);
    switch (p->token->kind) {
    case TOKEN_IF: if_statement(p); break;
    case TOKEN_WHILE: while_statement(p); break;
    case TOKEN_FOR:
    case TOKEN_PARFOR: for_statement(p); break;
    case TOKEN_OPEN_BRACKET: unpacking(p); break;
    default: simple_statement(p); break;
    }
    skip_semicolons(p);
    dml_ascend(p);
}

/* ---- Functions ----------------------------------------------------------------------------- */

static dml_type scalar_type(dml_parser *p, const dml_token *token)
{
    static const struct {
        const char *name;
        dml_type type;
    } types[] = {{"boolean", DML_BOOLEAN}, {"double", DML_DOUBLE}, {"int", DML_INTEGER},
                 {"integer", DML_INTEGER}, {"string", DML_STRING}, {"unknown", DML_ANY}};

    const char *name = dml_token_text(p, token);
    for (size_t i = 0; i < LIN_COUNT(types); i++)
        if (strcasecmp(name, types[i].name) == 0) return types[i].type;
    dml_refuse(p, token->where, "unknown type %s\n%s", name,
               "The types are Matrix[Double], Double, Integer, Boolean, String, List[Unknown] and "
               "Frame[Unknown].");
    return DML_ANY;
}

/* type -> NAME ['[' NAME ']'] */
static dml_type type(dml_parser *p)
{
    const dml_token *first = dml_expect(p, TOKEN_NAME), *opening = p->token;
    if (!dml_accept(p, TOKEN_OPEN_BRACKET)) return scalar_type(p, first);
    dml_type cell_type = scalar_type(p, dml_expect(p, TOKEN_NAME));
    dml_close(p, TOKEN_CLOSE_BRACKET, opening);

    const char *name = dml_token_text(p, first);
    if (strcasecmp(name, "matrix") == 0) return DML_MATRIX;
    if (strcasecmp(name, "scalar") == 0) return cell_type;
    if (strcasecmp(name, "frame") == 0) return DML_FRAME;
    if (strcasecmp(name, "list") == 0) return DML_LIST;
    if (strcasecmp(name, "tensor") == 0)
        dml_refuse(p, first->where, "SystemDS's tensors are not supported");
    else if (strcasecmp(name, "unknown") != 0)
        dml_refuse(p, first->where, "unknown type %s\nDid you mean Matrix?", name);
    return DML_ANY;
}

/* declaration -> type NAME */
static dml_parameter declaration(dml_parser *p, const dml_parameter *earlier, size_t count)
{
    dml_parameter declared = {.type = type(p)};
    const dml_token *name = p->token;
    declared.slot = dml_variable(p);
    declared.name = dml_token_text(p, name);
    declared.where = name->where;
    if (count == DML_MOST_DECLARED)
        dml_refuse(p, name->where,
                   "a function may have at most %d parameters, and as many results\n%s",
                   DML_MOST_DECLARED, "A list can hold any number.");
    for (size_t i = 0; i < count; i++)
        if (earlier[i].slot == declared.slot)
            dml_refuse(p, name->where, "%s is declared twice", declared.name);
    return declared;
}

static void emit_convert(dml_parser *p, dml_parameter parameter)
{
    dml_emit(p, (dml_instruction){DML_CONVERT, parameter.where, .parameter = parameter});
}

/* parameter -> declaration ['=' expression]
 * A default is code at the start of the function, so it sees the other parameters. */
static void parameter(dml_parser *p)
{
    dml_function *function = p->function;
    dml_parameter declared = declaration(p, function->parameters.items, function->parameters.count);
    declared.optional = dml_accept(p, TOKEN_ASSIGN);
    if (declared.optional) {
        dml_emit_variable(p, DML_EXISTS, declared.slot, declared.where);
        dml_emit_cellwise(p, LIN_CELL_NOT, declared.where);
        size_t if_given = emit_jump(p, DML_BRANCH, NO_JUMP, declared.where);
        dml_expression(p);
        emit_convert(p, declared);
        dml_emit_variable(p, DML_STORE, declared.slot, declared.where);
        land_here(p, if_given);
    }
    DML_APPEND(p, &function->parameters, declared);
}

/* result -> declaration */
static void result(dml_parser *p)
{
    dml_function *function = p->function;
    dml_parameter declared = declaration(p, function->results.items, function->results.count);
    DML_APPEND(p, &function->results, declared);
}

/* declarations -> '(' [item { ',' item }] ')' */
static void declarations(dml_parser *p, void (*item)(dml_parser *p))
{
    const dml_token *opening = dml_expect(p, TOKEN_OPEN_PAREN);
    if (!dml_sees(p, TOKEN_CLOSE_PAREN)) {
        do
            item(p);
        while (dml_accept(p, TOKEN_COMMA));
    }
    dml_close(p, TOKEN_CLOSE_PAREN, opening);
}

/* SystemDS refuses a double for an integer result, unless a branch or loop hides it from its check.
 * Then it stays a double, as the distance does that its knnGraph returns in that way. */
static void spare_fractions(dml_function *function, size_t body)
{
    bool branches = false;
    for (size_t i = body; i < function->code.count; i++)
        branches |= function->code.items[i].opcode == DML_BRANCH;
    for (size_t i = 0; i < function->results.count; i++) {
        dml_parameter *declared = &function->results.items[i];
        declared->keeps_fraction = branches && declared->type == DML_INTEGER;
    }
}

static void emit_return(dml_parser *p)
{
    for (size_t i = 0; i < p->function->results.count; i++) {
        dml_parameter declared = p->function->results.items[i];
        dml_emit_variable(p, DML_LOAD, declared.slot, declared.where);
        emit_convert(p, declared);
    }
    dml_emit_op(p, DML_RETURN, p->function->where);
}

/* definition -> NAME ('=' | '<-') 'function' declarations ['return' declarations] block */
static void definition(dml_parser *p)
{
    const dml_token *token = dml_advance(p);
    const char *name = dml_token_text(p, token);
    const dml_function *earlier = dml_find_function(p->program, p->file, name);
    if (earlier)
        dml_refuse(p, token->where, "%s is already defined on line %u", name, earlier->where.line);
    dml_advance(p);
    if (dml_token_is(p->token, "externalFunction"))
        dml_refuse(p, p->token->where, "externalFunction is not supported, since it calls Java");
    dml_advance(p);

    dml_function *outer = p->function, *function = dml_allocated(p, dml_add_function(p->program));
    if (!function) return;
    function->name = name;
    function->where = token->where;
    dml_directory *functions = &p->program->files.items[p->file].functions;
    if (p->status == LIN_OK)
        dml_keep_status(p, dml_directory_add(functions, name, function->index, p->err),
                        token->where);
    p->function = function;
    declarations(p, parameter);
    if (dml_accept(p, TOKEN_RETURN)) declarations(p, result);
    size_t body = dml_here(p);
    block(p);
    spare_fractions(function, body);
    emit_return(p);
    p->function = outer;
    skip_semicolons(p);
}

/* ---- Files --------------------------------------------------------------------------------- */

static dml_parameter job_variable(dml_parser *p, const char *name)
{
    return (dml_parameter){.name = name, .type = DML_ANY, .slot = dml_slot(p, name, strlen(name))};
}

static void declare_job(dml_parser *p)
{
    const lin_dml_job *job = p->program->job;
    for (size_t i = 0; i < job->input_count; i++) {
        dml_parameter input = job_variable(p, job->inputs[i].name);
        DML_APPEND(p, &p->function->parameters, input);
    }
    for (size_t i = 0; i < job->output_count; i++) {
        dml_parameter output = job_variable(p, job->outputs[i].name);
        DML_APPEND(p, &p->function->results, output);
    }
}

/* file -> { definition | statement }
 * A sourced file lends its functions, and its statements never run. */
static void file(dml_parser *p)
{
    p->function = dml_allocated(p, dml_add_function(p->program));
    if (!p->function) return;
    if (p->file == 0) declare_job(p);

    skip_semicolons(p);
    while (!dml_sees(p, TOKEN_END)) {
        if (sees_definition(p))
            definition(p);
        else
            statement(p);
    }
    if (p->file != 0) p->function->code.count = 0;
    emit_return(p);
}

static lin_status parse_file(dml_program *program, uint32_t index, lin_error *err)
{
    dml_tokens tokens = {0};
    lin_status status = dml_tokenize(program, index, &tokens, err);
    if (status == LIN_OK) {
        dml_parser p = {.program = program,
                        .file = index,
                        .token = tokens.items,
                        .previous = tokens.items,
                        .end = tokens.items + tokens.count - 1,
                        .err = err};
        file(&p);
        status = p.status;
    }
    free(tokens.items);
    return status;
}

lin_status dml_parse(dml_program *program, lin_error *err)
{
    /* Parsing a file adds those that it sources. Each is added once, so they may form a cycle. */
    while (program->files_parsed < program->files.count)
        LIN_TRY(parse_file(program, (uint32_t)program->files_parsed++, err));
    return LIN_OK;
}
