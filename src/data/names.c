#include "data/names.h"

#include "data/table.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_SLOTS = 16 };

static uint32_t *find_slot(const lin_names *names, const char *text, size_t length)
{
    for (size_t at = lin_hash(text, length).low;; at++) {
        uint32_t *slot = &names->slots[at & (names->slot_count - 1)];
        if (*slot == 0) return slot;
        const char *held = names->list.items[*slot - 1];
        if (strncmp(held, text, length) == 0 && held[length] == '\0') return slot;
    }
}

static lin_status grow(lin_names *names, lin_error *err)
{
    size_t count = LIN_MAX(names->slot_count * 4, LEAST_SLOTS);
    uint32_t *slots = calloc(count, sizeof *slots);
    if (!slots) return lin_fail_memory(err);
    free(names->slots);
    names->slots = slots;
    names->slot_count = count;
    for (uint32_t code = 0; code < names->list.count; code++)
        *find_slot(names, names->list.items[code], strlen(names->list.items[code])) = code + 1;
    return LIN_OK;
}

lin_status lin_names_code(lin_names *names, const char *text, size_t length, int32_t *out,
                          lin_error *err)
{
    if (names->list.count * 2 >= names->slot_count) LIN_TRY(grow(names, err));
    uint32_t *slot = find_slot(names, text, length);
    if (*slot == 0) {
        if (names->list.count == LIN_CATEGORY_NUMBERS)
            return lin_fail(err, LIN_ERR_ARGUMENT, "there are over %d categories",
                            LIN_CATEGORY_NUMBERS);
        char *copy = strndup(text, length);
        if (!copy || LIN_PUSH(&names->list, copy, err) != LIN_OK) {
            free(copy);
            return lin_fail_memory(err);
        }
        *slot = (uint32_t)names->list.count;
    }
    *out = (int32_t)*slot - 1;
    return LIN_OK;
}

int32_t lin_names_find(const lin_names *names, const char *text, size_t length)
{
    return names->slots ? (int32_t)*find_slot(names, text, length) - 1 : -1;
}

void lin_names_free(lin_names *names)
{
    for (size_t code = 0; code < names->list.count; code++)
        free(names->list.items[code]);
    free(names->list.items);
    free(names->slots);
    *names = (lin_names){0};
}
