/* spill.h: the disk tier, one nameless file in $TMPDIR that goes with the process. */
#ifndef LIN_MEMORY_SPILL_H
#define LIN_MEMORY_SPILL_H

#include "base/status.h"

/* Start from `{0}`. */
typedef struct lin_spill {
    bool open;
    int descriptor;
    int64_t end;
} lin_spill;

/* False if the disk will not take it. */
bool lin_spill_write(lin_spill *spill, const void *bytes, size_t size, int64_t *offset);
LIN_CHECKED lin_status lin_spill_read(lin_spill *spill, int64_t offset, void *bytes, size_t size,
                                      lin_error *err);
void lin_spill_discard(lin_spill *spill, int64_t offset, size_t size);
void lin_spill_close(lin_spill *spill);

#endif
