/* builtins_lists.c: making lists and taking them apart. eval.c runs eval and evalList. */
#include "dml/builtins.h"
#include "dml/list.h"

#include <inttypes.h>

static const dml_signature any_items = {.further = DML_FURTHER_ANY};

/* The bucket of a name in Java's HashMap. */
static uint32_t bucket_of(const char *name, uint32_t buckets)
{
    uint32_t hash = 0;
    for (; *name; name++)
        hash = 31 * hash + (unsigned char)*name;
    return (hash ^ hash >> 16) % buckets;
}

/* SystemDS passes named items through a HashMap, and its scripts index them in that order. */
static void order_as_systemds(dml_list *list)
{
    uint32_t buckets = 16;
    while (4 * list->count > 3 * (size_t)buckets)
        buckets *= 2;
    for (size_t i = 1; i < list->count; i++) {
        dml_item moved = list->items[i];
        uint32_t bucket = bucket_of(moved.name.string->text, buckets);
        size_t at = i;
        for (; at > 0 && bucket_of(list->items[at - 1].name.string->text, buckets) > bucket; at--)
            list->items[at] = list->items[at - 1];
        list->items[at] = moved;
    }
}

static lin_status make_list(dml_machine *m, const dml_invocation *in)
{
    dml_value list;
    LIN_TRY(dml_list_new(&list, m->err));
    dml_push(m, list);
    bool all_named = true;
    for (size_t i = 0; i < in->count; i++) {
        const char *name = in->call->arguments.items[i].name;
        LIN_TRY(dml_list_add_named(list.list, name, &in->values[i], m->err));
        all_named = all_named && name;
    }
    if (all_named) order_as_systemds(list.list);
    return LIN_OK;
}

static const dml_signature one_list = {.parameters = {DML_NEEDS("x", DML_LIST)}};

/* An index gives a list, so this takes a list that is an item out of it. */
static lin_status as_list(dml_machine *m, const dml_invocation *in)
{
    const dml_list *list = in->given[0]->list;
    bool wraps = list->count == 1 && list->items[0].value.type == DML_LIST;
    dml_push_copy(m, wraps ? &list->items[0].value : in->given[0]);
    return LIN_OK;
}

static const dml_signature remove_signature = {
    .parameters = {DML_NEEDS("x", DML_LIST), DML_NEEDS("position", DML_INTEGER)}, .results = 2};

/* Gives the rest, and a list of the item. */
static lin_status remove_item(dml_machine *m, const dml_invocation *in)
{
    int64_t position = in->given[1]->integer;
    size_t count = in->given[0]->list->count;
    if (position < 1 || (size_t)position > count)
        return lin_fail(m->err, LIN_ERR_SHAPE, "cannot remove item %" PRId64 " from a list of %zu",
                        position, count);
    dml_push(m, dml_value_take(in->given[0]));
    LIN_TRY(dml_list_own(dml_top(m, 1), m->err));
    dml_list *rest = dml_top(m, 1)->list;
    dml_value removed;
    LIN_TRY(dml_list_part(rest, (size_t)position - 1, 1, &removed, m->err));
    dml_push(m, removed);
    dml_value_clear(&removed.list->items[0].name);
    dml_list_remove(rest, (size_t)position - 1);
    return LIN_OK;
}

const dml_builtin dml_list_builtins[] = {
    {"list", &any_items, .run = make_list, .doc = "A list, whose items may have names."},
    {"as.list", &one_list, .run = as_list, .doc = "The list inside a list of one item."},
    {"remove", &remove_signature, .run = remove_item,
     .doc = "A list without an item, and that item."},
    {"eval", &any_items, .run = NULL,
     .doc = "The first result of the function that a string names."},
    {"evalList", &any_items, .run = NULL, .doc = "All its results, as a list."},
    {0},
};
