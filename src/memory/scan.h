/* scan.h: passes, in a fixed order, over more data than a side may hold.
 *
 * As many spans as the side has room for stay there, and the same ones on every pass and in later
 * scans, so nothing thrashes. The others go through a few slots, and are fetched from the host or
 * from disk while the steps before them run.
 *
 * A span may be a part of its buffer, which may belong to another manager than `memory`. What stays
 * is then a copy in `memory`, which lasts as long as the buffer unless it is evicted.
 *
 * Ownership: the buffers must outlive the scan. After a flush, and before the next step, others may
 *   read and write them.
 * Threads: a scan belongs to one thread.
 * Failure: LIN_ERR_MEMORY if the side has no room for one step. */
#ifndef LIN_MEMORY_SCAN_H
#define LIN_MEMORY_SCAN_H

#include "memory/memory.h"

typedef struct lin_scan lin_scan;

/* A scan that is not resident takes up to this many slots of its largest step, on its side and,
 * unless the spans have locked pages, on the host. It makes do with one. */
enum { LIN_SCAN_SLOTS = 4 };

/* A part of a buffer. With no buffer, its address is NULL. */
typedef struct lin_scan_span {
    lin_buffer *buffer;
    size_t offset, bytes;
    /* LIN_WRITE and LIN_ZERO hold for the first pass, and then mean LIN_UPDATE. A span that is
     * written is its whole buffer, and in no other span. */
    lin_access access;
} lin_scan_span;

typedef struct lin_scan_plan {
    lin_side side;
    const lin_scan_span *spans; /* [step][width]; copied */
    size_t steps, width;
    size_t reserve; /* bytes of the side's budget to leave for others */
    bool repeated;  /* by this scan or by later ones, so staying and locking host pages pay */
    lin_position where;
} lin_scan_plan;

LIN_CHECKED lin_status lin_scan_open(lin_memory *memory, const lin_scan_plan *plan, lin_scan **out,
                                     lin_error *err);
/* Gives the addresses of a step's spans, for kernels queued before the scan's next call. Steps
 * may come in any order, but those after `step` are fetched ahead. A step that stays costs next to
 * nothing. */
LIN_CHECKED lin_status lin_scan_step(lin_scan *scan, size_t step, void **addresses, lin_error *err);
/* Says that the current step's kernels write nothing, which spares putting its spans back. */
void lin_scan_unchanged(lin_scan *scan);
/* Whether every step stays, so that all addresses last until the scan is closed. */
bool lin_scan_is_resident(const lin_scan *scan);
/* Ends the last step, and puts what was written into its buffers. More steps may follow. */
LIN_CHECKED lin_status lin_scan_flush(lin_scan *scan, lin_error *err);
/* Accepts NULL. What was written since the last flush may be lost. */
void lin_scan_close(lin_scan *scan);

#endif
