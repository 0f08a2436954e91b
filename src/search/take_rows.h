/* take_rows.h: the job of the kernel "take_rows", which copies chosen rows next to each other. */
#ifndef LIN_SEARCH_TAKE_ROWS_H
#define LIN_SEARCH_TAKE_ROWS_H

#include <stdint.h>

/* Row i of `to` is row rows[i] of `from`. Widths count 4-byte words, and no count is 0. */
typedef struct lin_take_job {
    const void *from;
    void *to;
    const int32_t *rows;
    int64_t count, width, stride; /* `stride` is that of `from` */
} lin_take_job;

#endif
