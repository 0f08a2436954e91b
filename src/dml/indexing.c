/* indexing.c: reading and replacing a part of a matrix, a frame or a list. */
#include "base/guess.h"
#include "dml/casts.h"
#include "dml/list.h"
#include "graph/operators.h"

#include <inttypes.h>

/* ---- Ranges -------------------------------------------------------------------------------- */

/* With neither bound given, the range is all of `extent`. With one, it is that row or column. */
static lin_status resolve_bounds(dml_machine *m, dml_value *given, int64_t extent, lin_param *out)
{
    for (int i = 0; i < 2; i++)
        if (given[i].type != DML_NOTHING)
            LIN_TRY(dml_convert_now(m, &given[i], DML_INTEGER, "an index"));

    bool all = given[0].type == DML_NOTHING, single = given[1].type == DML_NOTHING;
    out[0].integer = all ? 1 : given[0].integer;
    out[1].integer = all ? extent : single ? given[0].integer : given[1].integer;
    return LIN_OK;
}

static lin_status find_name(dml_machine *m, const dml_value *list, dml_value *bound)
{
    lin_guess guess = {.typed = bound->string->text};
    size_t index;
    LIN_TRY(dml_list_find(list->list, guess.typed, &index, m->err));
    if (index < list->list->count) {
        dml_value_clear(bound);
        *bound = dml_integer((int64_t)index + 1);
        return LIN_OK;
    }
    for (size_t i = 0; i < list->list->count; i++)
        if (dml_item_name(&list->list->items[i]))
            lin_consider(&guess, dml_item_name(&list->list->items[i]));
    return lin_fail(m->err, LIN_ERR_ARGUMENT, "%s has no item named \"%.40s\"%s", list->label,
                    guess.typed, guess.note);
}

static lin_status resolve_range(dml_machine *m, dml_value *range, const dml_value *whole,
                                lin_param *params)
{
    if (dml_is_scalar(whole->type)) return dml_need_matrix(m, whole, "indexing");
    for (int i = LIN_FIRST_ROW; whole->type == DML_LIST && i <= LIN_LAST_ROW; i++)
        if (range[i].type == DML_STRING) LIN_TRY(find_name(m, whole, &range[i]));
    lin_shape shape = dml_shape_of(whole);
    LIN_TRY(resolve_bounds(m, &range[LIN_FIRST_ROW], shape.rows, &params[LIN_FIRST_ROW]));
    return resolve_bounds(m, &range[LIN_FIRST_COL], shape.cols, &params[LIN_FIRST_COL]);
}

/* A part of a frame or a list, from 0. A matrix's bounds are left to the shape rules. */
typedef struct part {
    int64_t row, col, rows, cols;
} part;

static lin_status check_bounds(dml_machine *m, const dml_value *whole, const lin_param *bounds,
                               int64_t extent, const char *unit)
{
    int64_t first = bounds[0].integer, last = bounds[1].integer;
    if (first >= 1 && first <= last && last <= extent) return LIN_OK;
    if (first == 1 && last == 0 && extent == 0) return LIN_OK;
    if (first > last)
        return lin_fail(m->err, LIN_ERR_SHAPE, "the range %" PRId64 ":%" PRId64 " runs backwards",
                        first, last);
    return lin_fail(m->err, LIN_ERR_SHAPE, "%s has no %s %" PRId64 "\nIt has %" PRId64 ", %s",
                    whole->label, unit, first < 1 ? first : last, extent, "and they count from 1.");
}

static lin_status check_part(dml_machine *m, const dml_value *whole, const lin_param *params,
                             part *out)
{
    lin_shape shape = dml_shape_of(whole);
    const lin_param *rows = &params[LIN_FIRST_ROW], *cols = &params[LIN_FIRST_COL];
    LIN_TRY(check_bounds(m, whole, rows, shape.rows, whole->type == DML_LIST ? "item" : "row"));
    LIN_TRY(check_bounds(m, whole, cols, shape.cols, "column"));
    *out = (part){rows[0].integer - 1, cols[0].integer - 1, rows[1].integer - rows[0].integer + 1,
                  cols[1].integer - cols[0].integer + 1};
    return LIN_OK;
}

/* ---- Reading ------------------------------------------------------------------------------- */

/* whole -- part */
static lin_status slice_object(dml_machine *m, const lin_param *params)
{
    const dml_value *whole = dml_top(m, 1);
    dml_value result = dml_frame(NULL);
    part at;
    LIN_TRY(check_part(m, whole, params, &at));
    if (whole->type == DML_LIST)
        LIN_TRY(dml_list_part(whole->list, (size_t)at.row, (size_t)at.rows, &result, m->err));
    else
        LIN_TRY(
            lin_frame_slice(whole->frame, at.row, at.col, at.rows, at.cols, &result.frame, m->err));
    dml_replace(m, 1, result);
    return LIN_OK;
}

lin_status dml_slice(dml_machine *m)
{
    lin_param params[LIN_MAX_PARAMS] = {0};
    LIN_TRY(resolve_range(m, dml_top(m, DML_RANGE + 1), dml_top(m, 1), params));
    LIN_TRY(dml_top(m, 1)->type == DML_MATRIX ? dml_apply(m, m->ops.slice, params, DML_MATRIX)
                                              : slice_object(m, params));
    dml_remove_beneath(m, 1, DML_RANGE);
    return LIN_OK;
}

/* ---- Replacing ----------------------------------------------------------------------------- */

/* A list gives its items, and their names if it has any. Anything else is one item. */
static lin_status assign_items(dml_machine *m, dml_value *whole, dml_value *source, part at)
{
    int64_t count = source->type == DML_LIST ? (int64_t)source->list->count : 1;
    if (count != at.rows)
        return lin_fail(m->err, LIN_ERR_SHAPE,
                        "cannot replace %" PRId64 " of the items of %s with %" PRId64 "%s", at.rows,
                        whole->label, count,
                        at.rows == 1 ? "\nTo make a list one item, wrap it: list(L)." : "");
    LIN_TRY(dml_list_own(whole, m->err));
    if (source->type != DML_LIST) return dml_list_set(whole->list, (size_t)at.row, source, m->err);
    for (int64_t i = 0; i < count; i++) {
        const dml_item *item = &source->list->items[i];
        LIN_TRY(dml_list_set(whole->list, (size_t)(at.row + i), &item->value, m->err));
        if (dml_item_name(item) && dml_item_name(&whole->list->items[at.row + i]))
            dml_list_rename(whole->list, (size_t)(at.row + i), &item->name);
    }
    return LIN_OK;
}

static lin_status fill_cells(dml_machine *m, lin_frame *frame, dml_value *source, part at)
{
    /* A script's booleans are spelt in capitals. */
    bool as_text = source->type == DML_BOOLEAN && frame->columns[at.col]->type == LIN_FRAME_STRING;
    LIN_TRY(dml_convert_now(m, source, as_text ? DML_STRING : source->type, "a cell"));
    lin_scalar cell = dml_value_to_scalar(source);
    for (int64_t j = 0; j < at.cols; j++)
        for (int64_t i = 0; i < at.rows; i++)
            LIN_TRY(lin_frame_set(frame, at.row + i, at.col + j, &cell, m->err));
    return LIN_OK;
}

/* The source is the top of the stack. As in SystemDS, it may be narrower than the part. */
static lin_status assign_cells(dml_machine *m, dml_value *whole, dml_value *source, part at)
{
    if (at.rows == 0 || at.cols == 0) return LIN_OK;
    LIN_TRY(lin_frame_own(&whole->frame, m->err));
    if (dml_is_scalar(source->type)) return fill_cells(m, whole->frame, source, at);
    LIN_TRY(dml_as_frame(m));
    const lin_frame *cells = source->frame;
    if (cells->rows != at.rows || cells->cols > at.cols)
        return lin_fail(m->err, LIN_ERR_SHAPE,
                        "cannot put a %" PRId64 " x %" PRId64 " frame in a %" PRId64 " x %" PRId64
                        " part of %s",
                        cells->rows, cells->cols, at.rows, at.cols, whole->label);
    return lin_frame_assign(whole->frame, at.row, at.col, cells, m->err);
}

/* whole source -- whole */
static lin_status assign_object(dml_machine *m, const lin_param *params)
{
    dml_value *whole = dml_top(m, 2);
    part at;
    LIN_TRY(check_part(m, whole, params, &at));
    LIN_TRY((whole->type == DML_LIST ? assign_items : assign_cells)(m, whole, whole + 1, at));
    dml_pop(m, 1);
    return LIN_OK;
}

/* As in R, assigning to a name that a list lacks adds an item. */
static lin_status add_if_new(dml_machine *m, const dml_value *range, dml_value *list)
{
    const dml_value *name = &range[LIN_FIRST_ROW], placeholder = dml_integer(0);
    if (name->type != DML_STRING || range[LIN_LAST_ROW].type != DML_NOTHING) return LIN_OK;
    size_t index;
    LIN_TRY(dml_list_find(list->list, name->string->text, &index, m->err));
    if (index < list->list->count) return LIN_OK;
    LIN_TRY(dml_list_own(list, m->err));
    return dml_list_add(list->list, name, &placeholder, m->err);
}

lin_status dml_assign(dml_machine *m)
{
    lin_param params[LIN_MAX_PARAMS] = {0};
    if (dml_top(m, 1)->type == DML_LIST)
        LIN_TRY(add_if_new(m, dml_top(m, DML_RANGE + 2), dml_top(m, 1)));
    LIN_TRY(resolve_range(m, dml_top(m, DML_RANGE + 2), dml_top(m, 1), params));

    /* The operator takes the target first. */
    dml_value *inputs = dml_top(m, 2), source = inputs[0];
    inputs[0] = inputs[1];
    inputs[1] = source;
    LIN_TRY(inputs[0].type == DML_MATRIX ? dml_apply(m, m->ops.assign, params, DML_MATRIX)
                                         : assign_object(m, params));
    dml_remove_beneath(m, 1, DML_RANGE);
    return LIN_OK;
}
