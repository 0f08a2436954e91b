/* list.h: a sequence of values, each of which may have a name.
 *
 * Ownership: a list is counted, and owns its items. Only a sole owner changes one.
 * Threads: a list holds nodes, so it belongs to their thread. A parcel takes it to another. */
#ifndef LIN_DML_LIST_H
#define LIN_DML_LIST_H

#include "data/names.h"
#include "dml/value.h"

typedef struct dml_item {
    dml_value name; /* a string, or nothing */
    dml_value value;
} dml_item;

struct dml_list {
    size_t owners;
    int depth;     /* of the lists in it, itself included */
    size_t weight; /* its items, and those of the lists in it */
    struct {
        size_t first, end;
    } unsettled; /* no item outside these holds a pending node */
    dml_item *items;
    size_t count;
    size_t skipped, capacity; /* of their array: the places before them, and all */

    /* Of a long list that has been searched by name. */
    struct {
        lin_names names;
        LIN_VECTOR(size_t) places; /* by code: the first item of that name */
        size_t covered;            /* how many items have been entered */
    } index;
};

LIN_CHECKED lin_status dml_list_new(dml_value *out, lin_error *err);
void dml_list_release(dml_list *list);
/* Makes `list` the sole owner of its items, by copying them if it is not. */
LIN_CHECKED lin_status dml_list_own(dml_value *list, lin_error *err);

/* These copy the values. `name` may be NULL. */
LIN_CHECKED lin_status dml_list_add(dml_list *list, const dml_value *name, const dml_value *value,
                                    lin_error *err);
LIN_CHECKED lin_status dml_list_add_named(dml_list *list, const char *name, const dml_value *value,
                                          lin_error *err);
LIN_CHECKED lin_status dml_list_set(dml_list *list, size_t index, const dml_value *value,
                                    lin_error *err);
void dml_list_rename(dml_list *list, size_t index, const dml_value *name);
void dml_list_remove(dml_list *list, size_t index);

/* The first item of that name, or the count. */
LIN_CHECKED lin_status dml_list_find(dml_list *list, const char *name, size_t *out, lin_error *err);
/* The list of `count` items from `first`. */
LIN_CHECKED lin_status dml_list_part(const dml_list *list, size_t first, size_t count,
                                     dml_value *out, lin_error *err);

static inline const char *dml_item_name(const dml_item *item)
{
    return item->name.type == DML_STRING ? item->name.string->text : NULL;
}

#endif
