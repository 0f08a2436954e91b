#include "dml/machine.h"

#include "dml/list.h"

#include <stdlib.h>
#include <string.h>

lin_status dml_find_operator(const lin_registry *registry, const char *name, const lin_op **out,
                             lin_error *err)
{
    *out = lin_registry_find(registry, name);
    return *out ? LIN_OK : lin_fail(err, LIN_ERR_UNSUPPORTED, "no operator is named %s", name);
}

lin_status dml_machine_init(dml_machine *m, lin_run *run, lin_error *err)
{
    lin_engine *engine = lin_run_engine(run);
    const lin_registry *registry = lin_engine_registry(engine);
    *m = (dml_machine){.run = run, .tracing = lin_engine_settings(engine)->trace, .err = err};

    for (lin_cell_fn fn = 0; fn < LIN_CELL_FNS; fn++)
        if (dml_cellwise_name(fn))
            LIN_TRY(dml_find_operator(registry, dml_cellwise_name(fn), &m->ops.cellwise[fn], err));
    LIN_TRY(dml_find_operator(registry, "%*%", &m->ops.product, err));
    LIN_TRY(dml_find_operator(registry, "t", &m->ops.transpose, err));
    LIN_TRY(dml_find_operator(registry, "slice", &m->ops.slice, err));
    LIN_TRY(dml_find_operator(registry, "assign", &m->ops.assign, err));
    LIN_TRY(dml_find_operator(registry, "fill", &m->ops.fill, err));
    return dml_find_operator(registry, "diagOf", &m->ops.diagonal_of, err);
}

void dml_machine_free(dml_machine *m)
{
    dml_pop(m, m->stack.count);
    free(m->stack.items);
}

void dml_remove_beneath(dml_machine *m, size_t kept, size_t count)
{
    dml_value *removed = dml_top(m, kept + count);
    for (size_t i = 0; i < count; i++)
        dml_value_clear(&removed[i]);
    memmove(removed, removed + count, kept * sizeof *removed);
    m->stack.count -= count;
}

/* ---- The engine ---------------------------------------------------------------------------- */

lin_status dml_apply(dml_machine *m, const lin_op *op, const lin_param *params, dml_type type)
{
    lin_operation operation = {.op = op, .where = m->where};
    if (params) memcpy(operation.params, params, sizeof operation.params);

    dml_value *inputs = dml_top(m, (size_t)op->arity);
    for (int i = 0; i < op->arity; i++) {
        dml_value *input = &inputs[i];
        if (input->type == DML_STRING)
            return lin_fail(m->err, LIN_ERR_TYPE, "cannot combine a string with a matrix\n%s",
                            "toString() gives a matrix's text, and as.double() a string's number.");
        if (input->type > DML_STRING)
            return lin_fail(m->err, LIN_ERR_TYPE, "%s needs matrices or numbers, but %s is %s\n%s",
                            op->name, input->label ? input->label : "this",
                            dml_type_name(input->type),
                            "as.matrix() and as.scalar() give what it holds.");
        if (!input->node)
            LIN_TRY(lin_graph_literal(lin_run_graph(m->run), dml_value_number(input), &input->node,
                                      m->err));
        operation.inputs[i] = input->node;
        operation.labels[i] = input->label;
    }

    lin_node *node;
    LIN_TRY(lin_run_apply(m->run, &operation, &node, m->err));
    dml_replace(m, (size_t)op->arity, (dml_value){.type = type, .node = node});
    return LIN_OK;
}

typedef struct pending_nodes {
    lin_node **nodes;
    size_t count, room; /* it goes on counting when it is full */
} pending_nodes;

static void gather(pending_nodes *pending, const dml_value *value)
{
    if (value->node && value->node->state != LIN_FINISHED) {
        if (pending->count < pending->room) pending->nodes[pending->count] = value->node;
        pending->count++;
    }
    if (value->type != DML_LIST) return;
    dml_list *list = value->list;
    for (size_t i = list->unsettled.first, before = pending->count; i < list->unsettled.end; i++) {
        gather(pending, &list->items[i].value);
        if (pending->count == before) list->unsettled.first = i + 1;
    }
}

lin_status dml_evaluate(dml_machine *m, const dml_value *values, const uint32_t *slots,
                        size_t count)
{
    /* This runs for every trip of every loop, so the usual case allocates nothing. */
    lin_node *few[32];
    pending_nodes pending = {few, 0, LIN_COUNT(few)};
    for (;;) {
        for (size_t i = 0; i < count; i++)
            gather(&pending, &values[slots ? slots[i] : i]);
        if (pending.count <= pending.room) break;
        pending =
            (pending_nodes){(lin_node **)calloc(pending.count, sizeof *few), 0, pending.count};
        if (!pending.nodes) return lin_fail_memory(m->err);
    }
    lin_status status =
        pending.count ? lin_run_evaluate(m->run, pending.nodes, pending.count, m->err) : LIN_OK;
    if (pending.nodes != few) free((void *)pending.nodes);
    return status;
}

void dml_say(dml_machine *m, const lin_text *lines)
{
    if (m->printed)
        lin_text_append(m->printed, lines->data, lines->length);
    else
        lin_engine_say(lin_run_engine(m->run), LIN_CHANNEL_PRINT, lines->data, lines->length);
}

/* ---- Types --------------------------------------------------------------------------------- */

lin_status dml_force(dml_machine *m, dml_value *value)
{
    if (!value->node || value->type == DML_MATRIX) return LIN_OK;
    double number;
    LIN_TRY(lin_run_number(m->run, value->node, &number, m->err));
    lin_node_release(value->node);
    *value = value->type == DML_BOOLEAN ? dml_boolean(number != 0) : dml_double(number);
    return LIN_OK;
}

static lin_status refuse_matrix(dml_machine *m, const dml_value *matrix, dml_type wanted,
                                const char *what)
{
    lin_shape shape = matrix->node->shape;
    bool one_cell = shape.rows == 1 && shape.cols == 1 && dml_is_scalar(wanted);
    return lin_fail(m->err, LIN_ERR_TYPE, "%s must be %s, not a matrix (%lld x %lld)%s", what,
                    dml_type_name(wanted), (long long)shape.rows, (long long)shape.cols,
                    one_cell ? "\nas.scalar() gives the cell of a 1 x 1 matrix." : "");
}

/* Replaces a string by the number that it spells. */
static lin_status parse_number(dml_machine *m, dml_value *value, dml_type wanted, const char *what)
{
    const char *begin = value->string->text + strspn(value->string->text, " \t\r\n");
    const char *end = begin + strlen(begin);
    while (end > begin && strchr(" \t\r\n", end[-1]))
        end--;

    dml_value number = dml_integer(0);
    if (!lin_parse_integer(begin, end, &number.integer)) {
        number.type = DML_DOUBLE;
        if (!lin_parse_double(begin, end, &number.real))
            return lin_fail(m->err, LIN_ERR_TYPE, "%s must be %s, not the string \"%.40s\"", what,
                            dml_type_name(wanted), value->string->text);
    }
    dml_value_clear(value);
    *value = number;
    return LIN_OK;
}

static bool truth(const dml_value *plain)
{
    if (plain->type != DML_STRING) return dml_value_number(plain) != 0;
    return strcmp(plain->string->text, "TRUE") == 0 || strcmp(plain->string->text, "true") == 0;
}

lin_status dml_convert(dml_machine *m, dml_value *value, dml_type type, const char *what)
{
    if (value->type == type) return LIN_OK;
    if (value->type == DML_MATRIX) return refuse_matrix(m, value, type, what);
    if (!dml_is_scalar(value->type) || !dml_is_scalar(type))
        return lin_fail(m->err, LIN_ERR_TYPE, "%s must be %s, not %s%s", what, dml_type_name(type),
                        dml_type_name(value->type),
                        dml_is_scalar(type) ? "\nas.scalar() gives the one value that it holds."
                                            : "");
    if (value->node && type == DML_DOUBLE) {
        value->type = DML_DOUBLE;
        return LIN_OK;
    }
    LIN_TRY(dml_force(m, value));

    if (type == DML_STRING) {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        return dml_string_new(dml_value_text(value, buffer), value, m->err);
    }
    if (type == DML_BOOLEAN) {
        bool boolean = truth(value);
        dml_value_clear(value);
        *value = dml_boolean(boolean);
        return LIN_OK;
    }
    if (value->type == DML_STRING) LIN_TRY(parse_number(m, value, type, what));
    if (value->type == type) return LIN_OK;
    double number = dml_value_number(value);
    *value = type == DML_DOUBLE ? dml_double(number) : dml_integer(dml_truncate(number));
    return LIN_OK;
}

lin_status dml_convert_now(dml_machine *m, dml_value *value, dml_type type, const char *what)
{
    LIN_TRY(dml_force(m, value));
    return dml_convert(m, value, type, what);
}

lin_status dml_decide(dml_machine *m, dml_value *condition)
{
    if (condition->type == DML_STRING)
        return lin_fail(m->err, LIN_ERR_TYPE, "a condition must be a boolean, not a string");
    return dml_convert_now(m, condition, DML_BOOLEAN, "a condition");
}

lin_status dml_need_matrix(dml_machine *m, const dml_value *value, const char *what)
{
    if (value->type == DML_MATRIX) return LIN_OK;
    return lin_fail(m->err, LIN_ERR_TYPE, "%s needs a matrix, but %s is %s", what,
                    value->label ? value->label : "this", dml_type_name(value->type));
}
