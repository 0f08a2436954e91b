/* builtins_values.c: what serves several kinds of value: sizes, casts and binding. */
#include "dml/builtins.h"
#include "dml/casts.h"
#include "dml/list.h"

#include <stdlib.h>
#include <string.h>

static const dml_signature one_value = {.parameters = {DML_NEEDS("x", DML_ANY)}};

/* ---- Sizes --------------------------------------------------------------------------------- */

static lin_status push_size(dml_machine *m, const dml_invocation *in, bool rows, bool cols)
{
    if (dml_is_scalar(in->given[0]->type)) {
        m->where = in->call->arguments.items[0].where;
        return dml_need_matrix(m, in->given[0], in->call->name);
    }
    lin_shape shape = dml_shape_of(in->given[0]);
    dml_push(m, dml_integer((rows ? shape.rows : 1) * (cols ? shape.cols : 1)));
    return LIN_OK;
}

static lin_status row_count(dml_machine *m, const dml_invocation *in)
{
    return push_size(m, in, true, false);
}

static lin_status column_count(dml_machine *m, const dml_invocation *in)
{
    return push_size(m, in, false, true);
}

static lin_status cell_count(dml_machine *m, const dml_invocation *in)
{
    return push_size(m, in, true, true);
}

/* ---- Casts --------------------------------------------------------------------------------- */

static lin_status converted(dml_machine *m, const dml_invocation *in, dml_type type)
{
    dml_push_copy(m, in->given[0]);
    return dml_convert(m, dml_top(m, 1), type, "the argument");
}

static lin_status as_double(dml_machine *m, const dml_invocation *in)
{
    return converted(m, in, DML_DOUBLE);
}

static lin_status as_integer(dml_machine *m, const dml_invocation *in)
{
    return converted(m, in, DML_INTEGER);
}

static lin_status as_logical(dml_machine *m, const dml_invocation *in)
{
    return converted(m, in, DML_BOOLEAN);
}

static lin_status as_scalar(dml_machine *m, const dml_invocation *in)
{
    dml_push_copy(m, in->given[0]);
    return dml_as_scalar(m);
}

static lin_status as_matrix(dml_machine *m, const dml_invocation *in)
{
    dml_push_copy(m, in->given[0]);
    return dml_as_matrix(m);
}

/* ---- Binding ------------------------------------------------------------------------------- */

static const dml_signature several_parts = {.parameters = {DML_NEEDS("x", DML_ANY)},
                                            .further = DML_FURTHER_UNNAMED};

/* Strings are joined as lines. */
static lin_status bind_strings(dml_machine *m, const dml_invocation *in)
{
    dml_push(m, dml_value_take(&in->values[0]));
    for (size_t i = 1; i < in->count; i++) {
        LIN_TRY(dml_convert(m, &in->values[i], DML_STRING, "what is added to a string"));
        LIN_TRY(dml_string_extend(dml_top(m, 1), "\n", m->err));
        LIN_TRY(dml_string_extend(dml_top(m, 1), in->values[i].string->text, m->err));
    }
    return LIN_OK;
}

/* As in SystemDS, a list of one item stands for that item, with its name. */
static lin_status extend_list(dml_machine *m, const dml_invocation *in)
{
    dml_push(m, dml_value_take(&in->values[0]));
    LIN_TRY(dml_list_own(dml_top(m, 1), m->err));
    for (const dml_value *added = in->values + 1; added < in->values + in->count; added++) {
        const dml_item *only =
            added->type == DML_LIST && added->list->count == 1 ? added->list->items : NULL;
        LIN_TRY(dml_list_add(dml_top(m, 1)->list, only ? &only->name : NULL,
                             only ? &only->value : added, m->err));
    }
    return LIN_OK;
}

/* A bind may copy what it has so far. So matrices are bound in groups, those in larger groups, and
 * so on, and each cell is copied only a few times however many parts there are. */
enum { GROUP_PARTS = 64, GROUP_LEVELS = 4 };

typedef struct binder {
    dml_machine *m;
    const dml_call *call;
    bool below;
    int64_t seam;      /* the columns, or the rows, that each matrix must have */
    dml_type type;     /* of the parts; DML_NOTHING before the first */
    dml_value *groups; /* of matrices: on the stack, the smallest and latest first */
    size_t counts[GROUP_LEVELS];
    LIN_VECTOR(lin_frame *) frames; /* borrowed, and bound all at once */
} binder;

/* part -- the group of that level, which is left empty, with the part after it. Either may be
 * nothing. */
static lin_status bind_to_group(const binder *all, int level)
{
    dml_machine *m = all->m;
    if (all->groups[level].type == DML_NOTHING) return LIN_OK;
    dml_value part = dml_value_take(dml_top(m, 1));
    dml_replace(m, 1, dml_value_take(&all->groups[level]));
    if (part.type == DML_NOTHING) return LIN_OK;
    dml_push(m, part);
    return dml_apply(m, all->call->op, NULL, DML_MATRIX);
}

/* -- all the matrices so far, bound */
static lin_status bind_groups(const binder *all)
{
    dml_push(all->m, dml_nothing());
    for (int level = 0; level < GROUP_LEVELS; level++)
        LIN_TRY(bind_to_group(all, level));
    return LIN_OK;
}

static lin_status add_matrix(binder *all, const dml_value *part)
{
    lin_shape shape = dml_shape_of(part);
    int64_t seam = all->below ? shape.cols : shape.rows;
    if (all->counts[0] == 0) all->seam = seam;
    if (seam != all->seam) {
        /* The operator refuses it. Its message is to show all that came before, not one group. */
        LIN_TRY(bind_groups(all));
        dml_push_copy(all->m, part);
        return dml_apply(all->m, all->call->op, NULL, DML_MATRIX);
    }
    dml_push_copy(all->m, part);
    for (int level = 0;; level++) {
        LIN_TRY(bind_to_group(all, level));
        if (level + 1 < GROUP_LEVELS && ++all->counts[level] % GROUP_PARTS == 0) continue;
        all->groups[level] = dml_value_take(dml_top(all->m, 1));
        dml_pop(all->m, 1);
        return LIN_OK;
    }
}

static lin_status add_part(binder *all, const dml_value *part, lin_position where)
{
    dml_machine *m = all->m;
    if (part->type == DML_LIST) {
        LIN_TRY(lin_run_check_cancel(m->run, m->err));
        for (size_t i = 0; i < part->list->count; i++)
            LIN_TRY(add_part(all, &part->list->items[i].value, where));
        return LIN_OK;
    }
    if (all->type == DML_NOTHING) all->type = part->type == DML_FRAME ? DML_FRAME : DML_MATRIX;
    if (part->type != all->type) {
        m->where = where;
        return lin_fail(m->err, LIN_ERR_TYPE, "%s needs %s, but %s is %s", all->call->name,
                        dml_type_name(all->type), part->label ? part->label : "this",
                        dml_type_name(part->type));
    }
    if (all->type == DML_FRAME) return LIN_PUSH(&all->frames, part->frame, m->err);
    return add_matrix(all, part);
}

/* -- all the parts, bound */
static lin_status push_bound(const binder *all)
{
    dml_machine *m = all->m;
    if (all->type == DML_FRAME) {
        lin_frame *frame = NULL;
        LIN_TRY(lin_frame_bind(all->frames.items, all->frames.count, all->below, &frame, m->err));
        dml_push(m, dml_frame(frame));
        return LIN_OK;
    }
    if (all->type == DML_MATRIX) return bind_groups(all);
    const lin_param no_cells[LIN_MAX_PARAMS] = {0};
    dml_push(m, dml_double(0));
    return dml_apply(m, m->ops.fill, no_cells, DML_MATRIX);
}

static lin_status bind(dml_machine *m, const dml_invocation *in)
{
    if (in->values[0].type == DML_STRING) return bind_strings(m, in);
    if (in->values[0].type == DML_LIST && in->count > 1) return extend_list(m, in);
    for (int level = 0; level < GROUP_LEVELS; level++)
        dml_push(m, dml_nothing());
    binder all = {m, in->call, .below = strcmp(in->call->builtin->op, "rbind") == 0,
                  .groups = dml_top(m, GROUP_LEVELS)};
    lin_status status = LIN_OK;
    for (size_t i = 0; status == LIN_OK && i < in->count; i++)
        status = add_part(&all, &in->values[i], in->call->arguments.items[i].where);
    if (status == LIN_OK) status = push_bound(&all);
    free((void *)all.frames.items);
    if (status == LIN_OK) dml_remove_beneath(m, 1, GROUP_LEVELS);
    return status;
}

const dml_builtin dml_value_builtins[] = {
    {"nrow", &one_value, .run = row_count, .doc = "The number of rows."},
    {"ncol", &one_value, .run = column_count, .doc = "The number of columns."},
    {"length", &one_value, .run = cell_count, .doc = "The number of cells, or of a list's items."},

    {"as.double", &one_value, .run = as_double, .doc = "A scalar as a double."},
    {"as.integer", &one_value, .run = as_integer,
     .doc = "A scalar as an integer, rounded toward zero."},
    {"as.logical", &one_value, .run = as_logical, .doc = "A scalar as a boolean."},
    {"as.boolean", &one_value, .run = as_logical},
    {"as.scalar", &one_value, .run = as_scalar,
     .doc = "The one cell of a matrix or frame, or item of a list."},
    {"castAsScalar", &one_value, .run = as_scalar},
    {"as.matrix", &one_value, .run = as_matrix, .doc = "A scalar, a frame or a list as a matrix."},

    {"rbind", &several_parts, bind, .op = "rbind"},
    {"cbind", &several_parts, bind, .op = "cbind"},
    {"append", &several_parts, bind, .op = "cbind"},
    {0},
};
