#include "dml/show.h"

#include "dml/list.h"
#include "graph/operators.h"

#include <inttypes.h>

static int64_t limited(int64_t extent, int64_t limit)
{
    return limit < 0 ? extent : LIN_MIN(extent, limit);
}

static lin_status show_matrix(dml_machine *m, const dml_value *matrix, const dml_layout *layout,
                              lin_text *text)
{
    lin_shape shape = matrix->node->shape;
    dml_push_copy(m, matrix);

    /* Only the corner that is shown need reach the host. */
    int64_t rows = limited(shape.rows, layout->rows), cols = limited(shape.cols, layout->cols);
    if (rows > 0 && cols > 0 && (rows < shape.rows || cols < shape.cols)) {
        const lin_param range[LIN_MAX_PARAMS] = {[LIN_FIRST_ROW] = {.integer = 1},
                                                 [LIN_LAST_ROW] = {.integer = rows},
                                                 [LIN_FIRST_COL] = {.integer = 1},
                                                 [LIN_LAST_COL] = {.integer = cols}};
        LIN_TRY(dml_apply(m, m->ops.slice, range, DML_MATRIX));
    }

    lin_cells cells;
    LIN_TRY(lin_run_cells(m->run, dml_top(m, 1)->node, &cells, m->err));
    lin_tile corner = lin_tile_part(cells.tile, 0, 0, rows, cols);
    dml_format_matrix(text, &corner, layout);
    lin_cells_release(&cells);
    dml_pop(m, 1);
    return LIN_OK;
}

static void show_cell(const lin_frame *frame, int64_t row, int64_t col, const dml_layout *layout,
                      lin_text *text)
{
    char buffer[LIN_NUMBER_TEXT_SIZE];
    lin_scalar cell;
    if (!lin_frame_get(frame, row, col, &cell))
        lin_text_add(text, "null");
    else if (cell.type == LIN_BOOLEAN)
        lin_text_add(text, cell.boolean ? "TRUE" : "FALSE");
    else if (frame->columns[col]->type == LIN_FRAME_FP64)
        dml_format_cell(text, cell.real, layout->decimals);
    else
        lin_text_add(text, lin_frame_text(frame, row, col, buffer));
}

static void show_frame(const lin_frame *frame, const dml_layout *layout, lin_text *text)
{
    enum { NAMES = -2, TYPES = -1 };
    lin_text_printf(text, "# FRAME: nrow = %" PRId64 ", ncol = %" PRId64 "%s", frame->rows,
                    frame->cols, layout->line_end);
    for (int64_t i = NAMES; i < limited(frame->rows, layout->rows) && !dml_is_spoilt(text); i++) {
        if (i < 0) lin_text_printf(text, "#%s", layout->separator);
        for (int64_t j = 0; j < limited(frame->cols, layout->cols) && !dml_is_spoilt(text); j++) {
            char buffer[LIN_NUMBER_TEXT_SIZE];
            if (j > 0) lin_text_add(text, layout->separator);
            if (i == NAMES) lin_text_add(text, lin_frame_name(frame, j, buffer));
            if (i == TYPES) lin_text_add(text, lin_frame_type_name(frame->columns[j]->type));
            if (i >= 0) show_cell(frame, i, j, layout, text);
        }
        lin_text_add(text, layout->line_end);
    }
}

static lin_status show_list(dml_machine *m, const dml_list *list, const dml_layout *layout,
                            lin_text *text)
{
    lin_text_add(text, "List containing:\n[");
    for (size_t i = 0; i < list->count && !dml_is_spoilt(text); i++) {
        LIN_TRY(lin_run_check_cancel(m->run, m->err));
        const dml_value *item = &list->items[i].value;
        if (i > 0) lin_text_add(text, ", ");
        if (item->type == DML_MATRIX) lin_text_add(text, "\nMatrix:\n");
        if (item->type == DML_FRAME) lin_text_add(text, "\n");
        LIN_TRY(dml_show(m, item, layout, text));
    }
    lin_text_add(text, "]");
    return LIN_OK;
}

lin_status dml_show(dml_machine *m, const dml_value *value, const dml_layout *layout,
                    lin_text *text)
{
    if (value->type == DML_MATRIX) return show_matrix(m, value, layout, text);
    if (value->type == DML_LIST) return show_list(m, value->list, layout, text);
    if (value->type == DML_FRAME) {
        show_frame(value->frame, layout, text);
        return LIN_OK;
    }
    char buffer[LIN_NUMBER_TEXT_SIZE];
    dml_push_copy(m, value);
    LIN_TRY(dml_force(m, dml_top(m, 1)));
    lin_text_add(text, dml_value_text(dml_top(m, 1), buffer));
    dml_pop(m, 1);
    return LIN_OK;
}
