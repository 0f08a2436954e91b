/* builtins_cleaning.c: frames' schemas, and changing their cells. */
#include "dml/builtins_cleaning.h"

#include "transform/cleaning.h"
#include "transform/lambda.h"

static const dml_signature one_frame = {.parameters = {DML_NEEDS("x", DML_FRAME)}};
static const dml_signature frame_and_schema = {
    .parameters = {DML_NEEDS("x", DML_FRAME), DML_NEEDS("schema", DML_FRAME)}};
static const dml_signature frame_and_row = {
    .parameters = {DML_NEEDS("x", DML_FRAME), DML_NEEDS("row", DML_FRAME)}};

/* The frame is NULL unless `status` is LIN_OK. */
static lin_status push_made(dml_machine *m, lin_status status, lin_frame *const *frame)
{
    if (status == LIN_OK) dml_push(m, dml_frame(*frame));
    return status;
}

/* -- a copy of the first argument that may be changed */
static lin_status push_own(dml_machine *m, const dml_invocation *in, lin_frame **out)
{
    dml_push_copy(m, in->given[0]);
    LIN_TRY(lin_frame_own(&dml_top(m, 1)->frame, m->err));
    *out = dml_top(m, 1)->frame;
    return LIN_OK;
}

static lin_status declared_schema(dml_machine *m, const dml_invocation *in)
{
    lin_frame *schema;
    return push_made(m, lin_frame_declared_schema(in->given[0]->frame, &schema, m->err), &schema);
}

static lin_status detect_schema(dml_machine *m, const dml_invocation *in)
{
    lin_frame *schema;
    return push_made(m, lin_frame_detect_schema(in->given[0]->frame, &schema, m->err), &schema);
}

static lin_status change_by_row(dml_machine *m, const dml_invocation *in,
                                lin_status (*change)(lin_frame *, const lin_frame *, lin_error *))
{
    lin_frame *frame;
    LIN_TRY(push_own(m, in, &frame));
    return change(frame, in->given[1]->frame, m->err);
}

static lin_status apply_schema(dml_machine *m, const dml_invocation *in)
{
    return change_by_row(m, in, lin_frame_apply_schema);
}

static lin_status drop_misfits(dml_machine *m, const dml_invocation *in)
{
    return change_by_row(m, in, lin_frame_drop_misfits);
}

static lin_status swap_misfits(dml_machine *m, const dml_invocation *in)
{
    return change_by_row(m, in, lin_frame_swap_misfits);
}

static lin_status fill_rows(dml_machine *m, const dml_invocation *in)
{
    return change_by_row(m, in, lin_frame_fill_rows);
}

static const dml_signature frame_and_lengths = {
    .parameters = {DML_NEEDS("x", DML_FRAME), DML_NEEDS("lengths", DML_MATRIX)}};

static lin_status drop_long(dml_machine *m, const dml_invocation *in)
{
    lin_frame *frame;
    lin_cells limits;
    LIN_TRY(push_own(m, in, &frame));
    LIN_TRY(lin_run_cells(m->run, in->given[1]->node, &limits, m->err));
    lin_status status = lin_frame_drop_long(frame, &limits.tile, m->err);
    lin_cells_release(&limits);
    return status;
}

lin_status dml_replace_in_frame(dml_machine *m, const dml_invocation *in)
{
    lin_frame *frame;
    LIN_TRY(dml_convert_now(m, in->given[1], DML_STRING, "pattern"));
    LIN_TRY(dml_convert_now(m, in->given[2], DML_STRING, "replacement"));
    LIN_TRY(push_own(m, in, &frame));
    return lin_frame_replace(frame, in->given[1]->string->text, in->given[2]->string->text, m->err);
}

lin_status dml_remove_empty_from_frame(dml_machine *m, const dml_invocation *in, bool columns)
{
    const dml_value *select = in->given[2];
    lin_cells cells = {0};
    lin_frame *smaller;
    if (select) LIN_TRY(lin_run_cells(m->run, select->node, &cells, m->err));
    lin_status status =
        lin_frame_remove_empty(in->given[0]->frame, columns, select ? &cells.tile : NULL,
                               dml_boolean_or(in->given[3], true), &smaller, m->err);
    lin_cells_release(&cells);
    return push_made(m, status, &smaller);
}

static const dml_signature map_signature = {.parameters = {DML_NEEDS("x", DML_FRAME),
                                                           DML_NEEDS("lambda", DML_STRING),
                                                           DML_TAKES("margin", DML_INTEGER)}};

static lin_status map(dml_machine *m, const dml_invocation *in)
{
    lin_frame *mapped;
    lin_status status = lin_frame_map(in->given[0]->frame, in->given[1]->string->text,
                                      dml_integer_or(in->given[2], 0), &mapped, m->err);
    return push_made(m, status, &mapped);
}

const dml_builtin dml_cleaning_builtins[] = {
    {"typeof", &one_frame, declared_schema, .doc = "The columns' types, as a frame of one row."},
    {"detectSchema", &one_frame, detect_schema, .doc = "The narrowest types that the cells spell."},
    {"applySchema", &frame_and_schema, apply_schema, .doc = "The frame, converted to those types."},
    {"dropInvalidType", &frame_and_schema, drop_misfits,
     .doc = "The frame without the cells that spell another type."},
    {"dropInvalidLength", &frame_and_lengths, drop_long,
     .doc = "The frame without the cells that are longer than their column's limit, unless that "
            "is -1."},
    {"valueSwap", &frame_and_schema, swap_misfits,
     .doc = "The frame with cells swapped, within their rows, into columns of their types."},
    {"freplicate", &frame_and_row, fill_rows, .doc = "The frame with each row set to `row`."},
    {"map", &map_signature, map,
     .doc = "[A Java lambda](transform.md#map) of each cell, or with `margin` of each row (1) or "
            "column (2)."},
    {0},
};
