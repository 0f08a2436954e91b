#include "dml/casts.h"

#include "dml/list.h"

#include <inttypes.h>

static lin_status take_first_item(dml_machine *m)
{
    const dml_value *x = dml_top(m, 1);
    if (x->list->count == 0)
        return lin_fail(m->err, LIN_ERR_SHAPE, "%s is empty", x->label ? x->label : "this list");
    dml_replace(m, 1, dml_value_copy(&x->list->items[0].value));
    return LIN_OK;
}

/* ---- To a scalar --------------------------------------------------------------------------- */

static lin_status take_only_cell(dml_machine *m)
{
    const lin_frame *frame = dml_top(m, 1)->frame;
    if (frame->rows != 1 || frame->cols != 1)
        return lin_fail(m->err, LIN_ERR_SHAPE,
                        "as.scalar needs a 1 x 1 frame, not one of %" PRId64 " x %" PRId64,
                        frame->rows, frame->cols);
    lin_scalar cell;
    dml_value value = dml_double(NAN);
    if (lin_frame_get(frame, 0, 0, &cell))
        LIN_TRY(dml_value_from_scalar(&cell, &value, m->err));
    else if (cell.type == LIN_STRING)
        LIN_TRY(dml_string_new("null", &value, m->err));
    dml_replace(m, 1, value);
    return LIN_OK;
}

lin_status dml_as_scalar(dml_machine *m)
{
    dml_value *x = dml_top(m, 1);
    bool is_item = x->type == DML_LIST;
    if (is_item) LIN_TRY(take_first_item(m));
    if (x->type != DML_MATRIX && x->type != DML_FRAME) return LIN_OK;

    lin_shape shape = dml_shape_of(x);
    bool one_cell = shape.rows == 1 && shape.cols == 1;
    /* Scripts use it to take any item out of a list. */
    if (is_item && !one_cell) return LIN_OK;
    if (x->type == DML_FRAME) return take_only_cell(m);
    if (!one_cell) {
        lin_signature signature = {.inputs = {shape}, .labels = {x->label}};
        return lin_fail(m->err, LIN_ERR_SHAPE, "as.scalar needs a 1 x 1 matrix, not %s",
                        lin_describe_input(&signature, 0).text);
    }
    x->type = DML_DOUBLE;
    return LIN_OK;
}

/* ---- To a matrix --------------------------------------------------------------------------- */

static lin_status fill_from_items(dml_machine *m, const dml_list *list, const lin_tile *cells)
{
    for (size_t i = 0; i < list->count; i++) {
        dml_push_copy(m, &list->items[i].value);
        LIN_TRY(dml_convert_now(m, dml_top(m, 1), DML_DOUBLE, "each of several items"));
        cells->data[i] = dml_top(m, 1)->real;
        dml_pop(m, 1);
    }
    return LIN_OK;
}

/* Of a frame, or of a list of scalars. */
static lin_status copy_numbers(dml_machine *m)
{
    const dml_value *x = dml_top(m, 1);
    lin_shape shape = dml_shape_of(x);
    lin_value *matrix = NULL;
    lin_node *node = NULL;
    lin_tile cells;
    LIN_TRY(dml_evaluate(m, x, NULL, 1));
    LIN_TRY(lin_matrix_new(lin_engine_memory(lin_run_engine(m->run)), shape.rows, shape.cols,
                           m->where, &matrix, m->err));
    lin_status status = lin_value_pin(matrix, LIN_HOST, LIN_WRITE, &cells, m->err);
    if (status == LIN_OK) {
        status = x->type == DML_FRAME ? lin_frame_to_tile(x->frame, &cells, m->err)
                                      : fill_from_items(m, x->list, &cells);
        lin_value_unpin(matrix, LIN_HOST);
    }
    if (status == LIN_OK) status = lin_run_matrix(m->run, matrix, m->where, &node, m->err);
    if (status == LIN_OK) dml_replace(m, 1, dml_matrix(node));
    lin_value_release(matrix);
    return status;
}

lin_status dml_as_matrix(dml_machine *m)
{
    dml_value *x = dml_top(m, 1);
    if (x->type == DML_LIST && x->list->count == 1) {
        LIN_TRY(take_first_item(m));
        if (x->type == DML_STRING) return LIN_OK; /* as in SystemDS */
    }
    if (x->type == DML_LIST || x->type == DML_FRAME) return copy_numbers(m);
    if (x->node) {
        x->type = DML_MATRIX;
        return LIN_OK;
    }
    const lin_param one_cell[LIN_MAX_PARAMS] = {{.integer = 1}, {.integer = 1}};
    LIN_TRY(dml_convert(m, x, DML_DOUBLE, "the argument"));
    return dml_apply(m, m->ops.fill, one_cell, DML_MATRIX);
}

/* ---- To a frame ---------------------------------------------------------------------------- */

static lin_status frame_of_matrix(dml_machine *m)
{
    lin_cells cells;
    lin_frame *frame = NULL;
    LIN_TRY(lin_run_cells(m->run, dml_top(m, 1)->node, &cells, m->err));
    lin_status status = lin_frame_from_tile(&cells.tile, &frame, m->err);
    lin_cells_release(&cells);
    if (status == LIN_OK) dml_replace(m, 1, dml_frame(frame));
    return status;
}

static lin_status frame_of_scalar(dml_machine *m)
{
    static const lin_frame_type types[] = {[LIN_BOOLEAN] = LIN_FRAME_BOOLEAN,
                                           [LIN_INTEGER] = LIN_FRAME_INT64,
                                           [LIN_DOUBLE] = LIN_FRAME_FP64,
                                           [LIN_STRING] = LIN_FRAME_STRING};
    LIN_TRY(dml_force(m, dml_top(m, 1)));
    lin_scalar cell = dml_value_to_scalar(dml_top(m, 1));
    lin_frame *frame = NULL;
    LIN_TRY(lin_frame_new(1, 1, &types[cell.type], &frame, m->err));
    dml_push(m, dml_frame(frame));
    LIN_TRY(lin_frame_set(frame, 0, 0, &cell, m->err));
    dml_remove_beneath(m, 1, 1);
    return LIN_OK;
}

lin_status dml_as_frame(dml_machine *m)
{
    const dml_value *x = dml_top(m, 1);
    while (x->type == DML_LIST)
        LIN_TRY(take_first_item(m));
    if (x->type == DML_FRAME) return LIN_OK;
    return x->type == DML_MATRIX ? frame_of_matrix(m) : frame_of_scalar(m);
}
