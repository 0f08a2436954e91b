/* builtins_lists.c: making lists and taking them apart. eval.c runs eval and evalList. */
#include "dml/builtins.h"
#include "dml/list.h"

#include <inttypes.h>
#include <stdlib.h>

static const dml_signature any_items = {.further = DML_FURTHER_ANY};

/* The bucket of a name in Java's HashMap. */
static uint32_t bucket_of(const char *name, uint32_t buckets)
{
    uint32_t hash = 0;
    for (; *name; name++)
        hash = 31 * hash + (unsigned char)*name;
    return (hash ^ hash >> 16) % buckets;
}

typedef struct place {
    uint32_t bucket;
    size_t argument;
} place;

static int compare_places(const void *left, const void *right)
{
    const place *a = left, *b = right;
    if (a->bucket != b->bucket) return a->bucket > b->bucket ? 1 : -1;
    return (a->argument > b->argument) - (a->argument < b->argument);
}

static lin_status add_argument(dml_machine *m, const dml_invocation *in, size_t index)
{
    return dml_list_add_named(dml_top(m, 1)->list, in->call->arguments.items[index].name,
                              &in->values[index], m->err);
}

/* SystemDS passes named items through a HashMap, and its scripts index them in that order. */
static lin_status add_in_order_of_systemds(dml_machine *m, const dml_invocation *in)
{
    uint32_t buckets = 16;
    while (4 * in->count > 3 * (size_t)buckets)
        buckets *= 2;
    place *places = calloc(in->count, sizeof *places);
    if (!places) return lin_fail_memory(m->err);
    for (size_t i = 0; i < in->count; i++)
        places[i] = (place){bucket_of(in->call->arguments.items[i].name, buckets), i};
    qsort(places, in->count, sizeof *places, compare_places);
    lin_status status = LIN_OK;
    for (size_t i = 0; status == LIN_OK && i < in->count; i++)
        status = add_argument(m, in, places[i].argument);
    free(places);
    return status;
}

static lin_status make_list(dml_machine *m, const dml_invocation *in)
{
    dml_value list;
    LIN_TRY(dml_list_new(&list, m->err));
    dml_push(m, list);
    size_t named = 0;
    while (named < in->count && in->call->arguments.items[named].name)
        named++;
    if (named > 1 && named == in->count) return add_in_order_of_systemds(m, in);
    for (size_t i = 0; i < in->count; i++)
        LIN_TRY(add_argument(m, in, i));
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
