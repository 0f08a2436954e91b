#include "base/vector.h"

#include <stdlib.h>
#include <string.h>

lin_status lin_reserve(void *items_address, size_t *capacity, size_t wanted, size_t item_size,
                       lin_error *err)
{
    if (wanted <= *capacity) return LIN_OK;
    size_t grown = LIN_MAX(wanted, LIN_MAX(*capacity * 2, 8));

    /* Copied, because the pointer's own type is the caller's. */
    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    void *moved = reallocarray(items, grown, item_size);
    if (!moved) return lin_fail_memory(err);
    memcpy(items_address, &moved, sizeof moved);
    *capacity = grown;
    return LIN_OK;
}
