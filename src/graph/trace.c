#include "graph/trace.h"

#include "base/number.h"
#include "base/vector.h"
#include "graph/history.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Fields -------------------------------------------------------------------------------- */

static void add_encoded(lin_text *text, const char *field)
{
    for (const char *at = field; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte < ' ' || byte == '%' || *at == LIN_TRACE_FIELD[0])
            lin_text_printf(text, "%%%02X", byte);
        else
            lin_text_append(text, at, 1);
    }
}

void lin_trace_add_field(lin_text *text, const char *field)
{
    lin_text_add(text, LIN_TRACE_FIELD);
    add_encoded(text, field);
}

char *lin_trace_take_field(char **rest, const char *separator)
{
    char *field = *rest;
    if (!field) return NULL;
    char *end = strstr(field, separator);
    if (end) *end = '\0';
    *rest = end ? end + strlen(separator) : NULL;

    char *to = field;
    for (const char *from = field; *from; from++) {
        if (from[0] == '%' && isxdigit((unsigned char)from[1]) &&
            isxdigit((unsigned char)from[2])) {
            *to++ = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return field;
}

const char *lin_trace_type_name(lin_scalar_type type)
{
    static const char *const names[] = {[LIN_BOOLEAN] = "BOOLEAN",
                                        [LIN_INTEGER] = "INT64",
                                        [LIN_DOUBLE] = "FP64",
                                        [LIN_STRING] = "STRING"};
    return names[type];
}

/* ---- Lines --------------------------------------------------------------------------------- */

typedef struct written {
    lin_key key;
    size_t id; /* 0 in a free slot */
} written;

typedef struct writer {
    lin_text *text;
    size_t next_id;
    written *table; /* open addressing; equal histories are written once */
    size_t count, capacity;
} writer;

static written *slot_for(written *table, size_t capacity, lin_key key)
{
    size_t index = key.low & (capacity - 1);
    while (table[index].id != 0 && !lin_key_equal(table[index].key, key))
        index = (index + 1) & (capacity - 1);
    return &table[index];
}

/* Each use of a literal has a line of its own, so that a loop's trips look alike. */
static bool is_literal(const lin_history *history)
{
    return !history->op && !history->origin[0];
}

static size_t id_of(const writer *out, const lin_history *history)
{
    return out->table ? slot_for(out->table, out->capacity, history->key)->id : 0;
}

static lin_status remember(writer *out, lin_key key, size_t id, lin_error *err)
{
    if (out->count * 2 >= out->capacity) {
        size_t capacity = LIN_MAX(out->capacity * 2, 64);
        written *table = calloc(capacity, sizeof *table);
        if (!table) return lin_fail_memory(err);
        for (size_t i = 0; i < out->capacity; i++)
            if (out->table[i].id != 0)
                *slot_for(table, capacity, out->table[i].key) = out->table[i];
        free(out->table);
        out->table = table;
        out->capacity = capacity;
    }
    *slot_for(out->table, out->capacity, key) = (written){key, id};
    out->count++;
    return LIN_OK;
}

static void add_scalar(lin_text *text, lin_scalar scalar)
{
    char number[LIN_NUMBER_TEXT_SIZE];
    switch (scalar.type) {
    case LIN_BOOLEAN: lin_text_add(text, scalar.boolean ? "true" : "false"); break;
    case LIN_INTEGER: lin_text_printf(text, "%" PRId64, scalar.integer); break;
    case LIN_DOUBLE: lin_text_append(text, number, lin_format_double(scalar.real, number)); break;
    case LIN_STRING: add_encoded(text, scalar.string); break;
    }
}

static lin_scalar param_of(const lin_history *history, int index)
{
    if (history->op && history->op->params[index] == 'i')
        return (lin_scalar){.type = LIN_INTEGER, .integer = history->params[index].integer};
    return (lin_scalar){.type = LIN_DOUBLE, .real = history->params[index].real};
}

static size_t write_literal(writer *out, lin_scalar scalar)
{
    lin_text_printf(out->text, "(%zu) (L) ", out->next_id);
    add_scalar(out->text, scalar);
    lin_text_printf(out->text, LIN_TRACE_TYPE "SCALAR" LIN_TRACE_TYPE "%s" LIN_TRACE_TYPE "true\n",
                    lin_trace_type_name(scalar.type));
    return out->next_id++;
}

static size_t write_creation(writer *out, const char *fields, const lin_history *history)
{
    lin_text_printf(out->text, "(%zu) (C) " LIN_TRACE_VERSION LIN_TRACE_FIELD "%s", out->next_id,
                    fields);
    for (int i = 0; history && i < lin_op_param_count(history->op); i++) {
        lin_text_add(out->text, LIN_TRACE_FIELD);
        add_scalar(out->text, param_of(history, i));
    }
    lin_text_add(out->text, "\n");
    return out->next_id++;
}

/* Its params become literals, listed after its inputs. */
static size_t write_operation(writer *out, const lin_history *history)
{
    size_t ids[LIN_MAX_INPUTS] = {0};
    for (int i = 0; i < history->op->arity; i++) {
        const lin_history *input = history->inputs[i];
        ids[i] = is_literal(input) ? write_literal(out, param_of(input, 0)) : id_of(out, input);
    }
    size_t first_param = out->next_id;
    for (int i = 0; i < lin_op_param_count(history->op); i++)
        write_literal(out, param_of(history, i));
    lin_text_printf(out->text, "(%zu) (I) %s", out->next_id, history->op->opcode);
    for (int i = 0; i < history->op->arity; i++)
        lin_text_printf(out->text, " (%zu)", ids[i]);
    for (size_t id = first_param; id < out->next_id; id++)
        lin_text_printf(out->text, " (%zu)", id);
    lin_text_add(out->text, "\n");
    return out->next_id++;
}

static size_t write_line(writer *out, const lin_history *history)
{
    if (history->origin[0]) return write_creation(out, history->origin, NULL);
    if (!history->op) return write_literal(out, param_of(history, 0));
    if (history->op->arity == 0) return write_creation(out, history->op->opcode, history);
    return write_operation(out, history);
}

static const lin_history *unwritten_input(const writer *out, const lin_history *history)
{
    for (int i = 0; i < LIN_MAX_INPUTS && history->inputs[i]; i++)
        if (!is_literal(history->inputs[i]) && id_of(out, history->inputs[i]) == 0)
            return history->inputs[i];
    return NULL;
}

typedef LIN_VECTOR(const lin_history *) history_list;

/* Gives an id to all of the root's ancestry that has none, inputs first. With `found`, it lists
 * them there and writes nothing. */
static lin_status walk(writer *out, const lin_history *root, history_list *found, lin_error *err)
{
    history_list path = {0};
    lin_status status = id_of(out, root) == 0 ? LIN_PUSH(&path, root, err) : LIN_OK;
    while (status == LIN_OK && path.count > 0) {
        const lin_history *top = path.items[path.count - 1], *input = unwritten_input(out, top);
        if (input) {
            status = LIN_PUSH(&path, input, err);
            continue;
        }
        status = remember(out, top->key, found ? found->count + 1 : write_line(out, top), err);
        if (status == LIN_OK && found) status = LIN_PUSH(found, top, err);
        path.count--;
    }
    free(path.items);
    return status;
}

static int compare_serials(const void *left, const void *right)
{
    uint64_t a = (*(const lin_history *const *)left)->serial,
             b = (*(const lin_history *const *)right)->serial;
    return (a > b) - (a < b);
}

/* In the script's order, so that a replay needs no more memory than the script did. A value that
 * was made twice may be listed at its later time, and is then written when it is first needed. */
static lin_status write_history(writer *out, const lin_history *root, lin_error *err)
{
    history_list lines = {0};
    writer survey = {0};
    lin_status status = walk(&survey, root, &lines, err);
    free(survey.table);
    if (lines.count > 1) qsort(lines.items, lines.count, sizeof(lin_history *), compare_serials);
    for (size_t i = 0; status == LIN_OK && i < lines.count; i++)
        status = walk(out, lines.items[i], NULL, err);
    free(lines.items);
    return status;
}

lin_status lin_trace_write(const char *output, const lin_node *node, const lin_scalar *scalar,
                           lin_text *text, lin_error *err)
{
    writer out = {.text = text};
    write_creation(&out, output, NULL);
    lin_status status = LIN_OK;
    if (node)
        status = write_history(&out, node->history, err);
    else
        write_literal(&out, *scalar);
    free(out.table);
    return status == LIN_OK ? lin_text_status(text, err) : status;
}
