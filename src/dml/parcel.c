#include "dml/parcel.h"

lin_status dml_pack(dml_machine *m, dml_value *value, dml_parcel *out)
{
    *out = (dml_parcel){0};
    if (value->type != DML_MATRIX) {
        LIN_TRY(dml_force(m, value));
        out->plain = dml_value_copy(value);
        return LIN_OK;
    }
    LIN_TRY(dml_evaluate(m, value, NULL, 1));
    *out = (dml_parcel){dml_matrix(NULL), lin_value_retain(value->node->value), value->node->key};
    return LIN_OK;
}

lin_status dml_unpack(dml_machine *m, const dml_parcel *parcel, dml_value *out)
{
    lin_node *node = NULL;
    if (parcel->cells)
        LIN_TRY(lin_graph_leaf(lin_run_graph(m->run), parcel->cells, parcel->key, NULL, m->where,
                               &node, m->err));
    *out = dml_value_copy(&parcel->plain);
    out->node = node;
    return LIN_OK;
}

void dml_parcel_clear(dml_parcel *parcel)
{
    dml_value_clear(&parcel->plain);
    lin_value_release(parcel->cells);
    parcel->cells = NULL;
}
