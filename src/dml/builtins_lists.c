/* builtins_lists.c: making lists and taking them apart. */
#include "dml/builtins.h"
#include "dml/list.h"

static const dml_signature any_items = {.further = DML_FURTHER_ANY};

static lin_status make_list(dml_machine *m, const dml_invocation *in)
{
    dml_value list;
    LIN_TRY(dml_list_new(&list, m->err));
    dml_push(m, list);
    for (size_t i = 0; i < in->count; i++)
        LIN_TRY(dml_list_add_named(list.list, in->call->arguments.items[i].name, &in->values[i],
                                   m->err));
    return LIN_OK;
}

const dml_builtin dml_list_builtins[] = {
    {"list", &any_items, .run = make_list},
    {0},
};
