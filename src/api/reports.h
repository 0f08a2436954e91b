/* reports.h: the event log and the registry, put into words. Each appends to `text`. */
#ifndef LIN_API_REPORTS_H
#define LIN_API_REPORTS_H

#include "base/text.h"
#include "engine/engine.h"
#include "lineal.h"

LIN_CHECKED lin_status lin_report_stats(lin_engine *engine, int heavy_hitters, lin_text *text,
                                        lin_error *err);
LIN_CHECKED lin_status lin_report_stats_json(lin_engine *engine, lin_text *text, lin_error *err);
void lin_report_machine(lin_engine *engine, lin_text *text);
void lin_report_operators(lin_engine *engine, lin_text *text);

/* What one operator did on one side. */
typedef struct lin_hitter {
    const char *opcode;
    lin_side side;
    uint64_t count, hits;
    double seconds;
} lin_hitter;

/* Slowest first. The caller frees *hitters. */
LIN_CHECKED lin_status lin_heavy_hitters(lin_engine *engine, lin_hitter **hitters, size_t *count,
                                         lin_error *err);

static inline lin_tally lin_total(lin_engine *engine, lin_event_kind kind, lin_side side)
{
    return lin_events_total(lin_engine_events(engine), kind, side);
}

static inline lin_tally lin_total_of_both(lin_engine *engine, lin_event_kind kind)
{
    lin_tally host = lin_total(engine, kind, LIN_HOST),
              device = lin_total(engine, kind, LIN_DEVICE);
    return (lin_tally){host.count + device.count, host.bytes + device.bytes,
                       host.seconds + device.seconds};
}

static inline double lin_mebibytes(size_t bytes)
{
    return (double)bytes / (1 << 20);
}

#endif
