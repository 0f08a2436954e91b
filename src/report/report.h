/* report.h: an engine's latest recording (base/journal.h), as a page or as a trace.
 *
 * Each appends to `text`, and fails if nothing was recorded. */
#ifndef LIN_REPORT_REPORT_H
#define LIN_REPORT_REPORT_H

#include "base/text.h"
#include "engine/engine.h"

/* HTML that needs no other file. It carries the record as JSON, which page/ lays out. */
LIN_CHECKED lin_status lin_report_page(lin_engine *engine, lin_text *text, lin_error *err);
/* In Chrome's trace-event format. */
LIN_CHECKED lin_status lin_report_timeline(lin_engine *engine, lin_text *text, lin_error *err);

#endif
