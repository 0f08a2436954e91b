#include "engine/replay.h"

#include "base/number.h"
#include "base/vector.h"
#include "engine/leaves.h"
#include "engine/state.h"
#include "graph/trace.h"
#include "graph/trace_loops.h"

#include <stdlib.h>
#include <string.h>

typedef LIN_VECTOR(lin_file_option) option_list;

/* What a line stands for. */
typedef struct item {
    lin_node *node; /* made at first use for a literal */
    bool is_literal;
    lin_scalar literal;
} item;

/* Strings point into the trace's text, which is cut up in place. */
typedef struct replay {
    lin_run *run;
    LIN_VECTOR(item) items; /* by id, which is the line's number less one */
    const char *output_type;
    option_list output_options;
} replay;

static lin_status damaged(const char *what, lin_error *err)
{
    return lin_fail(err, LIN_ERR_FORMAT, "the trace is damaged: expected %s", what);
}

static lin_position this_line(const replay *trace)
{
    return (lin_position){.line = (uint32_t)trace->items.count + 1};
}

/* ---- Pieces of a line ---------------------------------------------------------------------- */

static char *take_field(char **rest)
{
    return lin_trace_take_field(rest, LIN_TRACE_FIELD);
}

static lin_status parse_param(const char *field, char kind, lin_param *out, lin_error *err)
{
    const char *end = field ? field + strlen(field) : NULL;
    if (kind == 'i')
        return field && lin_parse_integer(field, end, &out->integer) ? LIN_OK
                                                                     : damaged("an integer", err);
    return field && lin_parse_double(field, end, &out->real) ? LIN_OK : damaged("a number", err);
}

/* "(12)", and the space after it. */
static lin_status take_id(char **rest, size_t *out, lin_error *err)
{
    char *text = *rest, *close = strchr(text, ')');
    int64_t id = 0;
    if (text[0] != '(' || !close || !lin_parse_integer(text + 1, close, &id) || id < 0)
        return damaged("an id in brackets", err);
    *rest = close + 1 + (close[1] == ' ');
    *out = (size_t)id;
    return LIN_OK;
}

static lin_status take_item(replay *trace, char **rest, item **out, lin_error *err)
{
    size_t id = 0;
    LIN_TRY(take_id(rest, &id, err));
    if (id == 0 || id >= trace->items.count) return damaged("the id of an earlier line", err);
    *out = &trace->items.items[id];
    return LIN_OK;
}

static lin_status take_options(char *rest, option_list *options, lin_error *err)
{
    for (char *field; (field = take_field(&rest));) {
        char *equals = strchr(field, '=');
        if (!equals) return damaged("name=value", err);
        *equals = '\0';
        LIN_TRY(LIN_PUSH(options, ((lin_file_option){field, equals + 1}), err));
    }
    return LIN_OK;
}

static lin_status parse_type(const char *name, lin_scalar_type *out, lin_error *err)
{
    for (*out = LIN_BOOLEAN; name && *out <= LIN_STRING; (*out)++)
        if (strcmp(name, lin_trace_type_name(*out)) == 0) return LIN_OK;
    return damaged("a type", err);
}

/* ---- Literals and operations --------------------------------------------------------------- */

static lin_status parse_literal(char *rest, item *out, lin_error *err)
{
    char *text = lin_trace_take_field(&rest, LIN_TRACE_TYPE);
    (void)lin_trace_take_field(&rest, LIN_TRACE_TYPE);
    lin_scalar *literal = &out->literal;
    out->is_literal = true;
    LIN_TRY(parse_type(lin_trace_take_field(&rest, LIN_TRACE_TYPE), &literal->type, err));

    lin_param number = {0};
    if (literal->type == LIN_INTEGER || literal->type == LIN_DOUBLE)
        LIN_TRY(parse_param(text, literal->type == LIN_INTEGER ? 'i' : 'r', &number, err));
    switch (literal->type) {
    case LIN_BOOLEAN: literal->boolean = strcmp(text, "true") == 0; break;
    case LIN_INTEGER: literal->integer = number.integer; break;
    case LIN_DOUBLE: literal->real = number.real; break;
    case LIN_STRING: literal->string = text; break;
    }
    return LIN_OK;
}

static lin_status node_of(replay *trace, item *source, lin_node **out, lin_error *err)
{
    if (!source->node) {
        if (source->literal.type != LIN_DOUBLE) return damaged("a matrix or a double", err);
        LIN_TRY(
            lin_graph_literal(lin_run_graph(trace->run), source->literal.real, &source->node, err));
    }
    *out = source->node;
    return LIN_OK;
}

static lin_status find_operator(replay *trace, const char *opcode, lin_operation *out,
                                lin_error *err)
{
    out->op = lin_registry_find_opcode(lin_engine_registry(lin_run_engine(trace->run)), opcode);
    out->where = this_line(trace);
    if (out->op) return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED, "there is no operator '%.64s'", opcode);
}

static lin_status parse_operation(replay *trace, char *rest, lin_node **out, lin_error *err)
{
    lin_operation operation = {0};
    LIN_TRY(find_operator(trace, strsep(&rest, " "), &operation, err));
    if (!rest) return damaged("inputs", err);
    item *argument = NULL;
    for (int i = 0; i < operation.op->arity; i++) {
        LIN_TRY(take_item(trace, &rest, &argument, err));
        LIN_TRY(node_of(trace, argument, &operation.inputs[i], err));
    }
    for (int i = 0; i < lin_op_param_count(operation.op); i++) {
        bool integer = operation.op->params[i] == 'i';
        LIN_TRY(take_item(trace, &rest, &argument, err));
        if (!argument->is_literal || argument->literal.type != (integer ? LIN_INTEGER : LIN_DOUBLE))
            return damaged(integer ? "an integer" : "a double", err);
        operation.params[i] = integer ? (lin_param){.integer = argument->literal.integer}
                                      : (lin_param){.real = argument->literal.real};
    }
    if (*rest) return damaged("the end of the line", err);
    return lin_run_apply(trace->run, &operation, out, err);
}

/* ---- Creations ----------------------------------------------------------------------------- */

static lin_status parse_generator(replay *trace, const char *opcode, char *rest, lin_node **out,
                                  lin_error *err)
{
    lin_operation operation = {0};
    LIN_TRY(find_operator(trace, opcode, &operation, err));
    if (operation.op->arity > 0) return damaged("an operator without inputs", err);
    for (int i = 0; i < lin_op_param_count(operation.op); i++)
        LIN_TRY(parse_param(take_field(&rest), operation.op->params[i], &operation.params[i], err));
    return lin_run_apply(trace->run, &operation, out, err);
}

static lin_status parse_cells(replay *trace, char *rest, lin_node **out, lin_error *err)
{
    lin_param rows, cols;
    LIN_TRY(parse_param(take_field(&rest), 'i', &rows, err));
    LIN_TRY(parse_param(take_field(&rest), 'i', &cols, err));
    LIN_TRY(lin_matrix_check_size(rows.integer, cols.integer, err));

    LIN_VECTOR(double) cells = {0};
    lin_status status = LIN_OK;
    while (status == LIN_OK && cells.count < (size_t)(rows.integer * cols.integer)) {
        lin_param cell = {0};
        status = parse_param(take_field(&rest), 'r', &cell, err);
        if (status == LIN_OK) status = LIN_PUSH(&cells, cell.real, err);
    }
    lin_array array = {cells.items, rows.integer, cols.integer, cols.integer, 1};
    if (status == LIN_OK) status = lin_run_array(trace->run, &array, this_line(trace), out, err);
    free(cells.items);
    return status;
}

static bool spells(lin_key key, const char *text)
{
    char digits[LIN_KEY_TEXT_SIZE];
    lin_format_key(key, digits);
    return strcmp(digits, text) == 0;
}

static lin_status read_unchanged(replay *trace, const lin_file *file, const char *key,
                                 lin_node **out, lin_error *err)
{
    LIN_TRY(lin_run_read(trace->run, file, this_line(trace), out, err));
    if (spells((*out)->key, key)) return LIN_OK;
    lin_key other;
    lin_status status = lin_other_leaf_key(trace->run, *out, &other, err);
    if (status == LIN_OK && spells(other, key)) return LIN_OK;
    lin_node_release(*out);
    *out = NULL;
    if (status != LIN_OK) return status;
    return lin_fail(err, LIN_ERR_FORMAT, "%s has changed since the trace was written", file->path);
}

static lin_status parse_read(replay *trace, char *rest, lin_node **out, lin_error *err)
{
    const char *key = take_field(&rest), *as_written = take_field(&rest);
    const char *absolute = take_field(&rest);
    if (!absolute) return damaged("a key and two paths", err);

    option_list options = {0};
    lin_status status = take_options(rest, &options, err);
    lin_file file = {as_written, options.items, options.count};
    if (status == LIN_OK) {
        status = read_unchanged(trace, &file, key, out, err);
        file.path = absolute;
        lin_error second;
        if (status != LIN_OK && read_unchanged(trace, &file, key, out, &second) == LIN_OK)
            status = LIN_OK;
    }
    free(options.items);
    return status;
}

static lin_status parse_creation(replay *trace, char *rest, lin_node **out, lin_error *err)
{
    const char *version = take_field(&rest), *kind = take_field(&rest);
    if (strcmp(version, LIN_TRACE_VERSION) != 0 || !kind)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "this trace is not in a format that this version of Lineal writes");
    if ((strcmp(kind, "output") == 0) != (trace->items.count == 0))
        return damaged("the output on the first line, and only there", err);

    if (strcmp(kind, "output") == 0) {
        trace->output_type = take_field(&rest);
        return take_options(rest, &trace->output_options, err);
    }
    if (strcmp(kind, "read") == 0) return parse_read(trace, rest, out, err);
    if (strcmp(kind, "cells") == 0) return parse_cells(trace, rest, out, err);
    if (strcmp(kind, "array") == 0)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "an input was handed in from memory, and was too large for the trace");
    return parse_generator(trace, kind, rest, out, err);
}

/* ---- The whole ----------------------------------------------------------------------------- */

static lin_status parse_line(replay *trace, char *rest, lin_error *err)
{
    size_t id = 0;
    item parsed = {0};
    LIN_TRY(take_id(&rest, &id, err));
    if (strncmp(rest, "(C) ", 4) == 0)
        LIN_TRY(parse_creation(trace, rest + 4, &parsed.node, err));
    else if (strncmp(rest, "(L) ", 4) == 0)
        LIN_TRY(parse_literal(rest + 4, &parsed, err));
    else if (strncmp(rest, "(I) ", 4) == 0)
        LIN_TRY(parse_operation(trace, rest + 4, &parsed.node, err));
    else
        return damaged("(C), (L) or (I)", err);

    lin_status status = id == trace->items.count ? LIN_PUSH(&trace->items, parsed, err)
                                                 : damaged("ids that count up from 0", err);
    if (status != LIN_OK) lin_node_release(parsed.node);
    return status;
}

static lin_status parse_lines(replay *trace, lin_text *text, lin_error *err)
{
    char *rest = text->data;
    while (rest && *rest) {
        LIN_TRY(lin_run_check_cancel(trace->run, err));
        char *line = strsep(&rest, "\n");
        if (!rest) return damaged("a whole last line", err);
        line[strcspn(line, "\r")] = '\0';
        if (*line) LIN_TRY(parse_line(trace, line, err));
    }
    if (trace->items.count < 2 || !trace->output_type)
        return damaged("an output and its value", err);
    return LIN_OK;
}

const char *lin_replay_format(const lin_replay_request *request)
{
    if (request->format) return request->format;
    const char *dot = strrchr(request->output_path, '.');
    if (dot && strcmp(dot, ".npy") == 0) return "npy";
    if (dot && strcmp(dot, ".csv") == 0) return "csv";
    if (dot && (strcmp(dot, ".mtx") == 0 || strcmp(dot, ".mm") == 0)) return "mm";
    return NULL;
}

static bool was_written_as(const replay *trace, const char *format)
{
    for (size_t i = 0; i < trace->output_options.count; i++) {
        lin_file_option option = trace->output_options.items[i];
        if (strcmp(option.name, "format") == 0) return strcmp(option.value, format) == 0;
    }
    return false;
}

static lin_status write_scalar(replay *trace, const item *root, const lin_file *file,
                               lin_error *err)
{
    lin_scalar scalar = root->literal;
    if (!root->is_literal) {
        double number = 0;
        LIN_TRY(parse_type(trace->output_type, &scalar.type, err));
        LIN_TRY(lin_run_number(trace->run, root->node, &number, err));
        if (scalar.type == LIN_BOOLEAN)
            scalar.boolean = number != 0;
        else if (scalar.type == LIN_INTEGER && number >= -0x1p63 && number < 0x1p63)
            scalar.integer = (int64_t)number;
        else
            scalar = (lin_scalar){.type = LIN_DOUBLE, .real = number};
    }
    return lin_run_write_scalar(trace->run, &scalar, root->node, file, err);
}

static lin_status write_output(replay *trace, const char *path, const char *format, lin_error *err)
{
    /* Only the root is held now, so each value on the way is freed after its last use. */
    item *root = &trace->items.items[trace->items.count - 1];
    for (item *earlier = trace->items.items; earlier < root; earlier++) {
        lin_node_release(earlier->node);
        earlier->node = NULL;
    }
    /* As one plan: settling would run each solve ahead of the other readers of its inputs. */
    if (root->node) LIN_TRY(lin_run_evaluate(trace->run, &root->node, 1, err));
    lin_file file = {path, trace->output_options.items, trace->output_options.count};
    if (strcmp(trace->output_type, "MATRIX") != 0) return write_scalar(trace, root, &file, err);

    lin_file_option other_format = {"format", format};
    if (other_format.value && !was_written_as(trace, other_format.value))
        file = (lin_file){path, &other_format, 1};
    lin_node *node = NULL;
    LIN_TRY(node_of(trace, root, &node, err));
    return lin_run_write(trace->run, node, &file, LIN_NOWHERE, err);
}

lin_status lin_run_replay(lin_run *run, const lin_replay_request *request, lin_text *text,
                          lin_error *err)
{
    run->replaying = true;
    replay trace = {.run = run};
    lin_unfolding unfolding = {.path = request->trace_path, .most_lines = LIN_TRACE_MOST_LINES};
    lin_status status = lin_trace_unfold(text, &unfolding, err);
    uint32_t line = 0;
    if (status == LIN_OK) {
        status = parse_lines(&trace, text, err);
        line = this_line(&trace).line;
    }
    if (status == LIN_OK) {
        status = write_output(&trace, request->output_path, lin_replay_format(request), err);
        line = lin_run_fault(run).line;
    }
    if (status != LIN_OK && line > 0)
        lin_error_set(err, status, "%s:%zu: %s", request->trace_path,
                      lin_folded_line(&unfolding, line), err->message);

    for (size_t i = 0; i < trace.items.count; i++)
        lin_node_release(trace.items.items[i].node);
    free(unfolding.folds.items);
    free(trace.items.items);
    free(trace.output_options.items);
    return status;
}
