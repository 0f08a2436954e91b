#include "dml/value_files.h"

#include "base/machine.h"
#include "dml/list.h"
#include "io/frame_files.h"
#include "io/list_folder.h"

#include <stdlib.h>

static lin_status read_value(dml_machine *m, const lin_file *file, int depth);

static lin_status read_scalar(dml_machine *m, const lin_file *file)
{
    lin_scalar scalar;
    dml_value value;
    LIN_TRY(lin_read_scalar(file, &scalar, m->err));
    lin_status status = dml_value_from_scalar(&scalar, &value, m->err);
    if (status == LIN_OK) dml_push(m, value);
    if (scalar.type == LIN_STRING) free(scalar.string);
    return status;
}

static lin_status read_list(dml_machine *m, const lin_file *file, int depth)
{
    dml_value list;
    lin_part_paths items = {0};
    LIN_TRY(dml_list_new(&list, m->err));
    lin_status status = lin_list_folder_items(file, depth, &items, m->err);
    for (size_t i = 0; status == LIN_OK && i < items.count; i++) {
        status = read_value(m, &(lin_file){.path = items.items[i]}, depth + 1);
        if (status != LIN_OK) break;
        status = dml_list_add_named(list.list, lin_list_item_name(items.items[i]), dml_top(m, 1),
                                    m->err);
        dml_pop(m, 1);
    }
    lin_part_paths_free(&items);
    if (status == LIN_OK) dml_push_copy(m, &list);
    dml_value_clear(&list);
    return status;
}

static lin_status read_value(dml_machine *m, const lin_file *file, int depth)
{
    lin_data_type type;
    LIN_TRY(lin_file_data_type(file, &type, m->err));
    if (type == LIN_DATA_SCALAR) return read_scalar(m, file);
    if (type == LIN_DATA_LIST) return read_list(m, file, depth);
    if (type == LIN_DATA_FRAME) {
        lin_frame *frame;
        LIN_TRY(lin_read_frame(file, lin_machine_total_memory(), lin_run_warner(m->run), &frame,
                               m->err));
        dml_push(m, dml_frame(frame));
        return LIN_OK;
    }
    lin_node *node;
    LIN_TRY(lin_run_read(m->run, file, m->where, &node, m->err));
    dml_push(m, dml_matrix(node));
    return LIN_OK;
}

lin_status dml_read_file(dml_machine *m, const lin_file *file)
{
    LIN_TRY(lin_run_settle(m->run, m->err));
    return read_value(m, file, 0);
}

static lin_status write_value(dml_machine *m, const dml_value *x, const lin_file *file, int depth);

static lin_status write_list(dml_machine *m, const dml_list *list, const lin_file *file, int depth)
{
    lin_list_writer *writer = malloc(sizeof *writer); /* too large for the stack of a recursion */
    if (!writer) return lin_fail_memory(m->err);
    lin_status status = lin_list_writer_open(file, depth, writer, m->err);
    for (size_t i = 0; status == LIN_OK && i < list->count; i++) {
        lin_file own;
        status = lin_list_writer_next(writer, dml_item_name(&list->items[i]), &own, m->err);
        if (status == LIN_OK) status = write_value(m, &list->items[i].value, &own, depth + 1);
    }
    status = lin_list_writer_finish(writer, status, m->err);
    free(writer);
    return status;
}

static lin_status write_value(dml_machine *m, const dml_value *x, const lin_file *file, int depth)
{
    if (x->type == DML_MATRIX) return lin_run_write(m->run, x->node, file, m->where, m->err);
    if (!dml_is_scalar(x->type)) {
        LIN_TRY(lin_run_settle(m->run, m->err));
        return x->type == DML_LIST ? write_list(m, x->list, file, depth)
                                   : lin_write_frame(file, x->frame, m->err);
    }
    dml_push_copy(m, x);
    LIN_TRY(dml_force(m, dml_top(m, 1)));
    lin_scalar scalar = dml_value_to_scalar(dml_top(m, 1));
    LIN_TRY(lin_run_write_scalar(m->run, &scalar, x->node, file, m->err));
    dml_pop(m, 1);
    return LIN_OK;
}

lin_status dml_write_file(dml_machine *m, const dml_value *x, const lin_file *file)
{
    return write_value(m, x, file, 0);
}
