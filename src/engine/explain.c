#include "engine/passes.h"

#include <inttypes.h>
#include <stdio.h>

void lin_explain(lin_run *run, lin_site *site, const lin_node *node, lin_outcome outcome,
                 const char *reason)
{
    static const char *const names[] = {[LIN_RAN_ON_HOST] = "CPU",
                                        [LIN_RAN_ON_DEVICE] = "GPU",
                                        [LIN_VIEWED] = "view",
                                        [LIN_REUSED] = "reused"};
    if (!run->engine->settings.explain || site->explained & 1U << outcome) return;
    site->explained |= 1U << outcome;

    char place[32], shape[48] = "-", line[256];
    (void)snprintf(place, sizeof place, "%" PRIu32 ":%" PRIu32, node->where.line,
                   node->where.column);
    if (node->shape.rows != LIN_UNKNOWN)
        (void)snprintf(shape, sizeof shape, "%" PRId64 " x %" PRId64, node->shape.rows,
                       node->shape.cols);
    int length = snprintf(line, sizeof line, "# %-8s %-12s %-18s %-7s %s\n", place, node->op->name,
                          shape, names[outcome], reason);
    lin_engine_say(run->engine, LIN_CHANNEL_EXPLAIN, line, (size_t)length);
}
