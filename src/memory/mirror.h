/* mirror.h: a copy of a span on one side, for a buffer that is too large to go there whole or is
 * another manager's. It lasts until the buffer changes or goes, or its room is wanted.
 *
 * Ownership: the manager's. A mirror is a buffer, which the caller has only until it unpins it. */
#ifndef LIN_MEMORY_MIRROR_H
#define LIN_MEMORY_MIRROR_H

#include "memory/scan.h"

bool lin_mirror_exists(lin_memory *memory, lin_side side, lin_scan_span span);
/* Finds or makes it, and pins it. */
LIN_CHECKED lin_status lin_mirror_pin(lin_memory *memory, lin_side side, lin_scan_span span,
                                      lin_buffer **out, void **address, lin_error *err);
/* Takes over the content that its buffer has now. */
LIN_CHECKED lin_status lin_mirror_refresh(lin_buffer *mirror, lin_side side, lin_error *err);
/* Says that it differs from its buffer, until it is written back. */
void lin_mirror_change(lin_buffer *mirror);
/* For a mirror of a whole buffer, on the device. */
LIN_CHECKED lin_status lin_mirror_write_back(lin_buffer *mirror, lin_error *err);

#endif
