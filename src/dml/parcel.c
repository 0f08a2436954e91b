#include "dml/parcel.h"

#include "dml/list.h"

#include <stdlib.h>

lin_status dml_parcel_of_list(size_t items, dml_parcel *out, lin_error *err)
{
    *out = (dml_parcel){.parts = calloc(2 * items + 1, sizeof(dml_parcel))};
    if (!out->parts) return lin_fail_memory(err);
    out->part_count = 2 * items;
    return LIN_OK;
}

static lin_status pack_list(dml_machine *m, const dml_list *list, dml_parcel *out)
{
    LIN_TRY(dml_parcel_of_list(list->count, out, m->err));
    for (size_t i = 0; i < list->count; i++) {
        LIN_TRY(dml_pack(m, &list->items[i].name, &out->parts[2 * i]));
        LIN_TRY(dml_pack(m, &list->items[i].value, &out->parts[2 * i + 1]));
    }
    return LIN_OK;
}

lin_status dml_pack(dml_machine *m, const dml_value *value, dml_parcel *out)
{
    *out = (dml_parcel){0};
    LIN_TRY(dml_evaluate(m, value, NULL, 1));
    if (value->type == DML_LIST) return pack_list(m, value->list, out);
    if (value->type == DML_MATRIX) {
        out->cells = lin_value_retain(value->node->value);
        out->key = value->node->key;
        return LIN_OK;
    }
    out->plain = dml_value_copy(value);
    lin_status status = dml_force(m, &out->plain);
    if (status != LIN_OK) dml_value_clear(&out->plain);
    return status;
}

static lin_status unpack_list(dml_machine *m, const dml_parcel *parcel, dml_value *out)
{
    LIN_TRY(dml_list_new(out, m->err));
    lin_status status = LIN_OK;
    for (size_t i = 0; status == LIN_OK && i < parcel->part_count; i += 2) {
        dml_value item = dml_nothing();
        status = dml_unpack(m, &parcel->parts[i + 1], &item);
        if (status == LIN_OK)
            status = dml_list_add(out->list, &parcel->parts[i].plain, &item, m->err);
        dml_value_clear(&item);
    }
    if (status != LIN_OK) dml_value_clear(out);
    return status;
}

lin_status dml_unpack(dml_machine *m, const dml_parcel *parcel, dml_value *out)
{
    if (parcel->parts) return unpack_list(m, parcel, out);
    lin_node *node = NULL;
    if (parcel->cells)
        LIN_TRY(lin_graph_leaf(lin_run_graph(m->run), parcel->cells, parcel->key, NULL, m->where,
                               &node, m->err));
    *out = node ? dml_matrix(node) : dml_value_copy(&parcel->plain);
    return LIN_OK;
}

void dml_parcel_clear(dml_parcel *parcel)
{
    dml_value_clear(&parcel->plain);
    lin_value_release(parcel->cells);
    for (size_t i = 0; i < parcel->part_count; i++)
        dml_parcel_clear(&parcel->parts[i]);
    free(parcel->parts);
    *parcel = (dml_parcel){0};
}
