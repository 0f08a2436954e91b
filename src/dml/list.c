#include "dml/list.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 100 };

static dml_list *empty_list(void)
{
    dml_list *list = malloc(sizeof *list);
    if (list) *list = (dml_list){.owners = 1, .depth = 1};
    return list;
}

lin_status dml_list_new(dml_value *out, lin_error *err)
{
    dml_list *list = empty_list();
    if (!list) return lin_fail_memory(err);
    *out = (dml_value){.type = DML_LIST, .list = list};
    return LIN_OK;
}

static void clear_item(dml_item *item)
{
    dml_value_clear(&item->name);
    dml_value_clear(&item->value);
}

static void destroy(dml_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        clear_item(&list->items[i]);
    free(list->items);
    free(list);
}

void dml_list_release(dml_list *list)
{
    if (--list->owners == 0) destroy(list);
}

size_t dml_list_find(const dml_list *list, const char *name)
{
    size_t index = 0;
    while (index < list->count && !(dml_item_name(&list->items[index]) &&
                                    strcmp(dml_item_name(&list->items[index]), name) == 0))
        index++;
    return index;
}

static dml_list *copy_part(const dml_list *list, size_t first, size_t count, lin_error *err)
{
    dml_list *part = empty_list();
    if (!part) return NULL;
    lin_status status = LIN_OK;
    for (size_t i = first; status == LIN_OK && i < first + count; i++)
        status = dml_list_add(part, &list->items[i].name, &list->items[i].value, err);
    if (status == LIN_OK) return part;
    destroy(part);
    return NULL;
}

lin_status dml_list_part(const dml_list *list, size_t first, size_t count, dml_value *out,
                         lin_error *err)
{
    dml_list *part = copy_part(list, first, count, err);
    if (!part) return lin_fail_memory(err);
    *out = (dml_value){.type = DML_LIST, .list = part};
    return LIN_OK;
}

lin_status dml_list_own(dml_value *list, lin_error *err)
{
    dml_list *shared = list->list;
    if (shared->owners == 1) return LIN_OK;
    dml_list *copy = copy_part(shared, 0, shared->count, err);
    if (!copy) return lin_fail_memory(err);
    copy->finished = shared->finished;
    shared->owners--;
    list->list = copy;
    return LIN_OK;
}

static lin_status admit(dml_list *list, const dml_value *value, lin_error *err)
{
    if (value->type != DML_LIST) return LIN_OK;
    if (value->list->depth >= MAX_DEPTH)
        return lin_fail(err, LIN_ERR_MEMORY, "lists are nested more than %d deep", MAX_DEPTH);
    list->depth = LIN_MAX(list->depth, value->list->depth + 1);
    return LIN_OK;
}

static dml_value unlabelled_copy(const dml_value *value)
{
    dml_value copy = dml_value_copy(value);
    copy.label = NULL;
    return copy;
}

lin_status dml_list_add(dml_list *list, const dml_value *name, const dml_value *value,
                        lin_error *err)
{
    LIN_TRY(admit(list, value, err));
    LIN_TRY(lin_reserve(&list->items, &list->capacity, list->count + 1, sizeof(dml_item), err));
    list->items[list->count++] =
        (dml_item){name ? unlabelled_copy(name) : dml_nothing(), unlabelled_copy(value)};
    return LIN_OK;
}

lin_status dml_list_add_named(dml_list *list, const char *name, const dml_value *value,
                              lin_error *err)
{
    dml_value string = dml_nothing();
    if (name) LIN_TRY(dml_string_new(name, "", &string, err));
    lin_status status = dml_list_add(list, &string, value, err);
    dml_value_clear(&string);
    return status;
}

lin_status dml_list_set(dml_list *list, size_t index, const dml_value *value, lin_error *err)
{
    LIN_TRY(admit(list, value, err));
    dml_value_clear(&list->items[index].value);
    list->items[index].value = unlabelled_copy(value);
    list->finished = LIN_MIN(list->finished, index);
    return LIN_OK;
}

void dml_list_remove(dml_list *list, size_t index)
{
    clear_item(&list->items[index]);
    list->count--;
    memmove(&list->items[index], &list->items[index + 1], (list->count - index) * sizeof(dml_item));
    if (index < list->finished) list->finished--;
}
