/* vector.h: growth for plain arrays. */
#ifndef LIN_BASE_VECTOR_H
#define LIN_BASE_VECTOR_H

#include "base/status.h"

/* Makes room for `wanted` items in the array that `items_address` points to, doubling as it goes.
 * On failure the array is as it was. */
LIN_CHECKED lin_status lin_reserve(void *items_address, size_t *capacity, size_t wanted,
                                   size_t item_size, lin_error *err);

/* The members of a growing array: start from `{0}`, and pass `items` to free(). */
#define LIN_VECTOR(type)                                                                           \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Appends the item and yields a status. */
#define LIN_PUSH(vector, item, err)                                                                \
    ((vector)->count < (vector)->capacity ||                                                       \
             lin_reserve(&(vector)->items, &(vector)->capacity, (vector)->count + 1,               \
                         sizeof(__typeof__(*(vector)->items)), (err)) == LIN_OK                    \
         ? ((vector)->items[(vector)->count++] = (item), LIN_OK)                                   \
         : LIN_ERR_MEMORY)

#endif
