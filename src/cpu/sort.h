/* sort.h: a stable sort of row numbers by keys. */
#ifndef LIN_CPU_SORT_H
#define LIN_CPU_SORT_H

#include "graph/backend.h"

typedef struct lin_keyed_row {
    uint64_t key;
    int64_t row;
} lin_keyed_row;

/* Its arrays last for the kernel's call. `count` may be lowered between sorts. */
typedef struct lin_sorting {
    lin_threads *threads;
    lin_keyed_row *items, *spare; /* a sort may exchange the two */
    int64_t count;
    int64_t *tallies;
} lin_sorting;

/* Lists rows 0 to count - 1 in order. Asks for the call's scratch space once. */
LIN_CHECKED lin_status lin_sorting_new(lin_call *call, int64_t count, lin_sorting *out,
                                       lin_error *err);
/* By the items' keys. */
void lin_sort(lin_sorting *sorting);
/* By each item's cell of a column. Both zeros are equal, and NaN is above infinity. */
void lin_sort_by(lin_sorting *sorting, lin_tile column, bool decreasing);

#endif
