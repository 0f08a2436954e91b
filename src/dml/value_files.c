#include "dml/value_files.h"

#include "dml/list.h"
#include "io/frame_files.h"
#include "io/list_folder.h"

#include <stdlib.h>

enum { DEEPEST_LIST = 32 }; /* a folder may link to itself */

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
    if (depth == DEEPEST_LIST)
        return lin_fail(m->err, LIN_ERR_FORMAT, "%s: the lists nest too deeply", file->path);
    dml_value list;
    lin_part_paths items = {0};
    LIN_TRY(dml_list_new(&list, m->err));
    lin_status status = lin_list_folder_items(file, &items, m->err);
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
        LIN_TRY(lin_read_frame(file, &frame, m->err));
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

static lin_status write_item(dml_machine *m, const dml_list *list, size_t index,
                             const lin_file *file, lin_part_paths *written)
{
    const dml_item *item = &list->items[index];
    LIN_TRY(lin_list_folder_add(file->path, dml_item_name(item), written, m->err));
    lin_file own = *file;
    own.path = written->items[index];
    return dml_write_file(m, &item->value, &own);
}

static lin_status write_list(dml_machine *m, const dml_list *list, const lin_file *file)
{
    lin_part_paths written = {0};
    lin_status status = LIN_OK;
    for (size_t i = 0; status == LIN_OK && i < list->count; i++)
        status = write_item(m, list, i, file, &written);
    if (status == LIN_OK) status = lin_list_folder_finish(file, &written, m->err);
    lin_part_paths_free(&written);
    return status;
}

lin_status dml_write_file(dml_machine *m, const dml_value *x, const lin_file *file)
{
    if (x->type == DML_MATRIX) return lin_run_write(m->run, x->node, file, m->where, m->err);
    if (!dml_is_scalar(x->type)) {
        LIN_TRY(lin_run_settle(m->run, m->err));
        return x->type == DML_LIST ? write_list(m, x->list, file)
                                   : lin_write_frame(file, x->frame, m->err);
    }
    dml_push_copy(m, x);
    LIN_TRY(dml_force(m, dml_top(m, 1)));
    lin_scalar scalar = dml_value_to_scalar(dml_top(m, 1));
    LIN_TRY(lin_run_write_scalar(m->run, &scalar, x->node, file, m->err));
    dml_pop(m, 1);
    return LIN_OK;
}
