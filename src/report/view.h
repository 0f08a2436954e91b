/* view.h: a record as both the page and the trace present it. */
#ifndef LIN_REPORT_VIEW_H
#define LIN_REPORT_VIEW_H

#include "base/journal.h"
#include "report/report.h"

#include <math.h>

typedef struct lin_view {
    lin_engine *engine;
    const lin_record *record;
    size_t budgets[LIN_SIDES]; /* of all devices together */
} lin_view;

typedef lin_status lin_view_writer(const lin_view *view, lin_text *text, lin_error *err);

/* Holds the journal still while `write` runs. */
LIN_CHECKED lin_status lin_view_write(lin_engine *engine, lin_view_writer *write, lin_text *text,
                                      lin_error *err);

/* The rows of a timeline, from the top. */
typedef enum lin_row {
    LIN_ROW_START_UP,
    LIN_ROW_CPU,
    LIN_ROW_GPU,
    LIN_ROW_TRANSFERS,
    LIN_ROW_FILES,
    LIN_ROW_DISK,
    LIN_ROW_RANKS,
    LIN_ROW_REUSE,
    LIN_ROW_EVICTIONS,
    LIN_ROW_ALLOCATION,
    LIN_ROWS
} lin_row;

extern const char *const lin_row_names[LIN_ROWS];

lin_row lin_row_of(const lin_journal_site *site);
/* One word, such as "upload". */
const char *lin_kind_name(lin_event_kind kind);
/* As a script would spell it, such as "sum" for uak+. NULL if the site has no opcode. */
const char *lin_operator_name(const lin_view *view, const lin_journal_site *site);
const char *lin_outcome_name(const lin_record *record);

static inline int64_t lin_whole_nanoseconds(double seconds)
{
    return llround(seconds * 1e9);
}

#endif
