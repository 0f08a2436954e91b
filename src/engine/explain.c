#include "engine/passes.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const outcomes[] = {
    [LIN_RAN_ON_HOST] = "CPU", [LIN_RAN_ON_DEVICE] = "GPU", [LIN_RAN_ON_RANKS] = "ranks",
    [LIN_GATHERED] = "gather", [LIN_VIEWED] = "view",       [LIN_REUSED] = "reused"};

static bool is_news(const lin_run *run, lin_site *site, lin_outcome outcome)
{
    if (!run->engine->settings.explain || site->explained & 1U << outcome) return false;
    site->explained |= 1U << outcome;
    return true;
}

static void say(lin_run *run, lin_position where, const char *name, const char *shape,
                lin_outcome outcome, const char *reason)
{
    char place[32], line[512];
    (void)snprintf(place, sizeof place, "%" PRIu32 ":%" PRIu32, where.line, where.column);
    int length = snprintf(line, sizeof line, "# %-8s %-12s %-18s %-7s %.400s\n", place, name, shape,
                          outcomes[outcome], reason);
    lin_engine_say(run->engine, LIN_CHANNEL_EXPLAIN, line, (size_t)length);
}

void lin_explain(lin_run *run, lin_site *site, const lin_node *node, lin_outcome outcome,
                 const char *reason)
{
    if (!is_news(run, site, outcome)) return;
    char shape[48] = "-";
    if (node->shape.rows != LIN_UNKNOWN)
        (void)snprintf(shape, sizeof shape, "%" PRId64 " x %" PRId64 "%s", node->shape.rows,
                       node->shape.cols, node->is_sparse ? " sparse" : "");
    say(run, node->where, node->op->name, shape, outcome, reason);
}

/* The members by name, those that are stored in brackets. */
void lin_explain_group(lin_run *run, const lin_step *steps, const uint8_t *members, int count,
                       int64_t rows)
{
    if (!run->engine->settings.explain) return;
    char shape[48], names[400];
    size_t length = 0;
    for (int i = 0; i < count && length < sizeof names; i++) {
        const lin_step *member = &steps[members[i]];
        length += (size_t)snprintf(names + length, sizeof names - length,
                                   member->unstored ? " %s" : " [%s]", member->node->op->name);
    }
    const lin_step *last = &steps[members[count - 1]];
    uint32_t shown =
        (uint32_t)lin_hash(names, LIN_MIN(length, sizeof names)).low + lin_where_it_ran(last);
    for (size_t i = 0; i < LIN_COUNT(last->site->groups_shown); i++) {
        uint32_t *slot = &last->site->groups_shown[i];
        if (*slot == shown) return;
        if (*slot != 0) continue;
        *slot = shown;
        (void)snprintf(shape, sizeof shape, "%" PRId64 " row%s", rows, rows == 1 ? "" : "s");
        say(run, last->node->where, "fused", shape, lin_where_it_ran(last), names + 1);
        return;
    }
}
