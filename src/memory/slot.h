/* slot.h: room for one step of a scan, and that step's way in and out.
 *
 *   empty ─ load ─> filling ─ begin ─> in use ─ end ─> draining ─ settle ─> full
 *
 * A slot that is filling, draining or full may be begun, or loaded with another step. On a device,
 * it fills in the upload queue and drains in the download queue, beside the kernels. Spans that lie
 * on disk are read by a thread of the slot's own. */
#ifndef LIN_MEMORY_SLOT_H
#define LIN_MEMORY_SLOT_H

#include "memory/scan.h"

typedef struct lin_slot lin_slot;

/* `sizes` gives the most bytes of each of the plan's `width` spans. The plan must outlive it. */
LIN_CHECKED lin_status lin_slot_new(lin_memory *memory, const lin_scan_plan *plan,
                                    const size_t *sizes, lin_slot **out, lin_error *err);
/* Accepts NULL. */
void lin_slot_free(lin_slot *slot);

/* Whether it was loaded with these spans, and none of them has changed since. */
bool lin_slot_holds(const lin_slot *slot, const lin_scan_span *spans);
/* Adds what it will move to *bytes. The spans must last, and a written one becomes LIN_UPDATE. */
LIN_CHECKED lin_status lin_slot_load(lin_slot *slot, lin_scan_span *spans, size_t *bytes,
                                     lin_error *err);
LIN_CHECKED lin_status lin_slot_begin(lin_slot *slot, void **addresses, lin_error *err);
void lin_slot_unchanged(lin_slot *slot);
LIN_CHECKED lin_status lin_slot_end(lin_slot *slot, lin_error *err);
/* Returns once what was written is in its buffers. */
LIN_CHECKED lin_status lin_slot_settle(lin_slot *slot, lin_error *err);

#endif
