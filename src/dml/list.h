/* list.h: a sequence of values, each of which may have a name.
 *
 * Ownership: a list is counted, and owns its items. Only a sole owner changes one.
 * Threads: a list holds nodes, so it belongs to their thread. A parcel takes it to another. */
#ifndef LIN_DML_LIST_H
#define LIN_DML_LIST_H

#include "base/vector.h"
#include "dml/value.h"

typedef struct dml_item {
    dml_value name; /* a string, or nothing */
    dml_value value;
} dml_item;

struct dml_list {
    size_t owners;
    int depth;       /* of the lists in it, itself included; what walks a list may recurse */
    size_t finished; /* how many of its first items are known to hold no pending node */
    dml_item *items;
    size_t count, capacity;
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
void dml_list_remove(dml_list *list, size_t index);

/* The first item of that name, or the count. */
size_t dml_list_find(const dml_list *list, const char *name);
/* The list of `count` items from `first`. */
LIN_CHECKED lin_status dml_list_part(const dml_list *list, size_t first, size_t count,
                                     dml_value *out, lin_error *err);

static inline const char *dml_item_name(const dml_item *item)
{
    return item->name.type == DML_STRING ? item->name.string->text : NULL;
}

#endif
