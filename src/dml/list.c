#include "dml/list.h"

#include <stdlib.h>
#include <string.h>

enum { FEW_ITEMS = 32 }; /* are searched one by one */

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

static void forget_index(dml_list *list)
{
    lin_names_free(&list->index.names);
    free(list->index.places.items);
    memset(&list->index, 0, sizeof list->index);
}

static dml_item *array_of(const dml_list *list)
{
    return list->skipped ? list->items - list->skipped : list->items;
}

static void destroy(dml_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        clear_item(&list->items[i]);
    forget_index(list);
    free(array_of(list));
    free(list);
}

void dml_list_release(dml_list *list)
{
    if (--list->owners == 0) destroy(list);
}

static lin_status complete_index(dml_list *list, lin_error *err)
{
    for (; list->index.covered < list->count; list->index.covered++) {
        const char *name = dml_item_name(&list->items[list->index.covered]);
        int32_t code = 0;
        if (!name) continue;
        LIN_TRY(lin_names_code(&list->index.names, name, strlen(name), &code, err));
        if ((size_t)code == list->index.places.count)
            LIN_TRY(LIN_PUSH(&list->index.places, list->index.covered, err));
    }
    return LIN_OK;
}

lin_status dml_list_find(dml_list *list, const char *name, size_t *out, lin_error *err)
{
    if (list->count > FEW_ITEMS) {
        LIN_TRY(complete_index(list, err));
        int32_t code = lin_names_find(&list->index.names, name, strlen(name));
        *out = code < 0 ? list->count : list->index.places.items[code];
        return LIN_OK;
    }
    *out = 0;
    while (*out < list->count && !(dml_item_name(&list->items[*out]) &&
                                   strcmp(dml_item_name(&list->items[*out]), name) == 0))
        ++*out;
    return LIN_OK;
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
    copy->unsettled = shared->unsettled;
    shared->owners--;
    list->list = copy;
    return LIN_OK;
}

static size_t weight_of(const dml_value *value)
{
    return 1 + (value->type == DML_LIST ? value->list->weight : 0);
}

/* Lists share what they hold, so a few steps could otherwise make one too large to walk. */
static lin_status admit(dml_list *list, size_t index, const dml_value *value, lin_error *err)
{
    int depth = value->type == DML_LIST ? value->list->depth + 1 : 1;
    size_t weight = list->weight + weight_of(value) -
                    (index < list->count ? weight_of(&list->items[index].value) : 0);
    if (depth > DML_MOST_LIST_DEPTH)
        return lin_fail(err, LIN_ERR_MEMORY, "lists are nested more than %d deep",
                        DML_MOST_LIST_DEPTH);
    if (weight > DML_MOST_LIST_ITEMS)
        return lin_fail(err, LIN_ERR_MEMORY,
                        "a list may have at most %d items, with those of the lists in it",
                        DML_MOST_LIST_ITEMS);
    list->depth = LIN_MAX(list->depth, depth);
    list->weight = weight;
    if (!value->node && value->type != DML_LIST) return LIN_OK;
    bool is_settled = list->unsettled.first >= list->unsettled.end;
    list->unsettled.first = is_settled ? index : LIN_MIN(list->unsettled.first, index);
    list->unsettled.end = is_settled ? index + 1 : LIN_MAX(list->unsettled.end, index + 1);
    return LIN_OK;
}

static lin_status make_room(dml_list *list, lin_error *err)
{
    if (list->skipped + list->count < list->capacity) return LIN_OK;
    dml_item *array = array_of(list);
    if (list->skipped > list->count) {
        memmove(array, list->items, list->count * sizeof(dml_item));
        list->skipped = 0;
    } else {
        LIN_TRY(lin_reserve(&array, &list->capacity, list->capacity + 1, sizeof(dml_item), err));
    }
    list->items = array + list->skipped;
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
    LIN_TRY(make_room(list, err));
    LIN_TRY(admit(list, list->count, value, err));
    list->items[list->count++] =
        (dml_item){name ? unlabelled_copy(name) : dml_nothing(), unlabelled_copy(value)};
    return LIN_OK;
}

lin_status dml_list_add_named(dml_list *list, const char *name, const dml_value *value,
                              lin_error *err)
{
    dml_value string = dml_nothing();
    if (name) LIN_TRY(dml_string_new(name, &string, err));
    lin_status status = dml_list_add(list, &string, value, err);
    dml_value_clear(&string);
    return status;
}

lin_status dml_list_set(dml_list *list, size_t index, const dml_value *value, lin_error *err)
{
    LIN_TRY(admit(list, index, value, err));
    dml_value_clear(&list->items[index].value);
    list->items[index].value = unlabelled_copy(value);
    return LIN_OK;
}

void dml_list_rename(dml_list *list, size_t index, const dml_value *name)
{
    dml_item *item = &list->items[index];
    if (dml_item_name(item) && strcmp(dml_item_name(item), name->string->text) == 0) return;
    dml_value_clear(&item->name);
    item->name = unlabelled_copy(name);
    forget_index(list);
}

/* The shorter side moves, so that a list can serve as a queue. */
void dml_list_remove(dml_list *list, size_t index)
{
    list->weight -= weight_of(&list->items[index].value);
    clear_item(&list->items[index]);
    size_t after = --list->count - index;
    if (index < after) {
        memmove(list->items + 1, list->items, index * sizeof(dml_item));
        list->items++;
        list->skipped++;
    } else {
        memmove(&list->items[index], &list->items[index + 1], after * sizeof(dml_item));
    }
    list->unsettled.first -= index < list->unsettled.first;
    list->unsettled.end -= index < list->unsettled.end;
    forget_index(list);
}
