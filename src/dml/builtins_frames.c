/* builtins_frames.c: making frames, and their columns' names. */
#include "dml/builtins.h"
#include "dml/casts.h"
#include "dml/list.h"

#include <inttypes.h>

/* A scalar stands for a list of one. */
static int64_t count_items(const dml_value *given)
{
    return given->type == DML_LIST ? (int64_t)given->list->count : 1;
}

/* -- item, as a plain scalar. The items repeat. */
static lin_status push_item(dml_machine *m, const dml_value *given, int64_t index, const char *what)
{
    dml_push_copy(m, given->type == DML_LIST ? &given->list->items[index % count_items(given)].value
                                             : given);
    dml_value *item = dml_top(m, 1);
    return dml_convert_now(m, item, dml_is_scalar(item->type) ? item->type : DML_STRING, what);
}

static lin_status push_text(dml_machine *m, const dml_value *given, int64_t index, const char *what)
{
    LIN_TRY(push_item(m, given, index, what));
    return dml_convert(m, dml_top(m, 1), DML_STRING, what);
}

/* ---- frame() ------------------------------------------------------------------------------- */

enum { FRAME_DATA, FRAME_ROWS, FRAME_COLS, FRAME_SCHEMA };
static const dml_signature frame_signature = {
    .parameters = {DML_NEEDS("data", DML_ANY), DML_NEEDS("rows", DML_INTEGER),
                   DML_NEEDS("cols", DML_INTEGER), DML_TAKES("schema", DML_ANY)}};

static lin_status set_types(dml_machine *m, lin_frame *frame, const dml_value *schema)
{
    if (count_items(schema) != 1 && count_items(schema) != frame->cols)
        return lin_fail(m->err, LIN_ERR_SHAPE,
                        "the schema has %" PRId64 " types, but the frame has %" PRId64 " columns",
                        count_items(schema), frame->cols);
    for (int64_t j = 0; j < frame->cols; j++) {
        lin_frame_type type;
        LIN_TRY(push_text(m, schema, j, "a column's type"));
        LIN_TRY(lin_frame_type_parse(dml_top(m, 1)->string->text, &type, m->err));
        frame->columns[j]->type = type;
        dml_pop(m, 1);
    }
    return LIN_OK;
}

static lin_status set_cells(dml_machine *m, lin_frame *frame, const dml_value *data)
{
    int64_t count = count_items(data), cells = frame->rows * frame->cols;
    if (count != 1 && count != frame->cols && count != cells)
        return lin_fail(m->err, LIN_ERR_SHAPE,
                        "cannot fill a %" PRId64 " x %" PRId64 " frame with %" PRId64 " values\n%s",
                        frame->rows, frame->cols, count,
                        "Give one, one for each column, or one for each cell.");
    for (int64_t at = 0; at < cells; at++) {
        LIN_TRY(lin_run_check_cancel(m->run, m->err));
        LIN_TRY(push_item(m, data, at, "a frame's cell"));
        lin_scalar cell = dml_value_to_scalar(dml_top(m, 1));
        LIN_TRY(lin_frame_set(frame, at / frame->cols, at % frame->cols, &cell, m->err));
        dml_pop(m, 1);
    }
    return LIN_OK;
}

static lin_status make_frame(dml_machine *m, const dml_invocation *in)
{
    lin_frame *frame = NULL;
    LIN_TRY(lin_frame_new(in->given[FRAME_ROWS]->integer, in->given[FRAME_COLS]->integer, NULL,
                          &frame, m->err));
    dml_push(m, dml_frame(frame));
    if (in->given[FRAME_SCHEMA]) LIN_TRY(set_types(m, frame, in->given[FRAME_SCHEMA]));
    return set_cells(m, frame, in->given[FRAME_DATA]);
}

/* ---- Names --------------------------------------------------------------------------------- */

static const dml_signature value_and_names = {
    .parameters = {DML_NEEDS("x", DML_ANY), DML_TAKES("colnames", DML_LIST)}};

static lin_status as_frame(dml_machine *m, const dml_invocation *in)
{
    const dml_value *names = in->given[1];
    dml_push_copy(m, in->given[0]);
    LIN_TRY(dml_as_frame(m));
    if (!names) return LIN_OK;

    LIN_TRY(lin_frame_own(&dml_top(m, 1)->frame, m->err));
    lin_frame *frame = dml_top(m, 1)->frame;
    if (count_items(names) < frame->cols)
        return lin_fail(m->err, LIN_ERR_SHAPE,
                        "%" PRId64 " columns need as many names, not %" PRId64, frame->cols,
                        count_items(names));
    for (int64_t j = 0; j < frame->cols; j++) {
        LIN_TRY(push_text(m, names, j, "a column's name"));
        LIN_TRY(lin_frame_set_name(frame, j, dml_top(m, 1)->string->text, m->err));
        dml_pop(m, 1);
    }
    return LIN_OK;
}

static const dml_signature one_frame = {.parameters = {DML_NEEDS("x", DML_FRAME)}};

static lin_status column_names(dml_machine *m, const dml_invocation *in)
{
    const lin_frame *frame = in->given[0]->frame;
    lin_frame *names = NULL;
    LIN_TRY(lin_frame_new(1, frame->cols, NULL, &names, m->err));
    dml_push(m, dml_frame(names));
    for (int64_t j = 0; j < frame->cols; j++) {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        lin_scalar name = {LIN_STRING, .string = (char *)lin_frame_name(frame, j, buffer)};
        LIN_TRY(lin_frame_set(names, 0, j, &name, m->err));
    }
    return LIN_OK;
}

const dml_builtin dml_frame_builtins[] = {
    {"frame", &frame_signature, .run = make_frame,
     .doc = "A table whose columns each have a type."},
    {"as.frame", &value_and_names, .run = as_frame, .doc = "A value as a frame."},
    {"colnames", &one_frame, .run = column_names, .doc = "A frame's names of columns."},
    {0},
};
