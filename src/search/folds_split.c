/* folds_split.c: the four rules. Unshuffled, each gives the folds that scikit-learn's does.
 *
 * They deal out units: queries where there are any, and else rows. */
#include "search/folds.h"

#include "trees/sampling.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_CLASSES = 1 << 16 };

const char *const lin_split_names[] = {"auto", "plain", "stratified", "grouped", "time", NULL};

typedef struct dealer {
    const lin_splitting *splitting;
    const lin_targets *targets;
    int32_t units;
    int32_t *held_out_by;
} dealer;

static int64_t first_row(const dealer *self, int32_t unit)
{
    return self->targets->group_starts ? self->targets->group_starts[unit] : unit;
}

static void deal(const dealer *self, int32_t unit, int32_t fold)
{
    for (int64_t row = first_row(self, unit); row < first_row(self, unit + 1); row++)
        self->held_out_by[row] = fold;
}

static int32_t unit_at(const dealer *self, int32_t turn)
{
    const lin_splitting *splitting = self->splitting;
    return splitting->shuffle ? lin_shuffled(splitting->seed, turn, self->units) : turn;
}

/* How many of the numbers below `end` leave the remainder `fold`. */
static int64_t share_below(int64_t end, int fold, int count)
{
    return end / count + (fold < end % count);
}

static void deal_plain(const dealer *self)
{
    int32_t turn = 0;
    for (int fold = 0; fold < self->splitting->count; fold++)
        for (int64_t left = share_below(self->units, fold, self->splitting->count); left > 0;
             left--)
            deal(self, unit_at(self, turn++), fold);
}

/* The first of count + 1 stretches, which takes the remainder, is never held out. */
static void deal_in_time(const dealer *self)
{
    int count = self->splitting->count;
    int32_t stretch = self->units / (count + 1), first = self->units - count * stretch;
    for (int32_t unit = 0; unit < self->units; unit++)
        deal(self, unit, unit < first ? -1 : (unit - first) / stretch);
}

/* ---- Stratified ---------------------------------------------------------------------------- */

/* Were the rows lined up by class and dealt round, a class would span `start` to `end`. */
typedef struct stratum {
    int32_t size, start, end;
    int32_t folds_begun, left; /* rows that the latest fold has yet to get */
} stratum;

static int64_t first_without_class(const lin_targets *targets)
{
    int64_t row = 0;
    for (; row < targets->rows; row++) {
        float label = targets->labels[row];
        if (!(label >= 0 && label < MOST_CLASSES && label == floorf(label))) break;
    }
    return row;
}

static lin_status deal_stratified(const dealer *self, lin_error *err)
{
    const lin_targets *targets = self->targets;
    if (targets->group_starts || targets->columns > 1)
        return lin_fail(err, LIN_ERR_ARGUMENT, "stratified folds need %s",
                        targets->group_starts ? "rows that have no queries" : "one target");
    int64_t bad = first_without_class(targets);
    if (bad < targets->rows)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "stratified folds need classes, but the label in row %" PRId64 " is %.7g",
                        bad + 1, (double)targets->labels[bad]);
    stratum *strata = calloc(MOST_CLASSES, sizeof *strata);
    if (!strata) return lin_fail_memory(err);
    for (int32_t row = 0; row < self->units; row++)
        strata[(int)targets->labels[row]].size++;

    int count = self->splitting->count;
    for (int32_t turn = 0, lined_up = 0; turn < self->units; turn++) {
        int32_t row = unit_at(self, turn);
        stratum *own = &strata[(int)targets->labels[row]];
        if (own->folds_begun == 0) {
            own->start = lined_up;
            own->end = lined_up += own->size;
        }
        for (; own->left == 0; own->folds_begun++)
            own->left = (int32_t)(share_below(own->end, own->folds_begun, count) -
                                  share_below(own->start, own->folds_begun, count));
        own->left--;
        deal(self, row, own->folds_begun - 1);
    }
    free(strata);
    return LIN_OK;
}

/* ---- Grouped ------------------------------------------------------------------------------- */

/* A unit by its group's id, and then a group by its turn. */
typedef struct member {
    int64_t key;
    int32_t at; /* the unit; for a group, the place of its first among the sorted units */
} member;

static int by_key_then_place(const void *first, const void *second)
{
    const member *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->at > b->at) - (a->at < b->at);
}

static lin_status sort_units(const dealer *self, member *units, lin_error *err)
{
    const int64_t *ids = self->splitting->groups;
    for (int32_t unit = 0; unit < self->units; unit++) {
        units[unit] = (member){ids ? ids[first_row(self, unit)] : unit, unit};
        for (int64_t row = first_row(self, unit); ids && row < first_row(self, unit + 1); row++)
            if (ids[row] != units[unit].key)
                return lin_fail(err, LIN_ERR_ARGUMENT, "the rows of query %d are of several groups",
                                unit + 1);
    }
    qsort(units, (size_t)self->units, sizeof *units, by_key_then_place);
    return LIN_OK;
}

static int64_t size_of(const dealer *self, int32_t unit)
{
    return first_row(self, unit + 1) - first_row(self, unit);
}

/* Each group goes to the fold with the fewest rows: the largest first, or else at random. */
static lin_status deal_groups(const dealer *self, member *units, member *groups, int64_t *loads,
                              lin_error *err)
{
    const lin_splitting *splitting = self->splitting;
    LIN_TRY(sort_units(self, units, err));
    int32_t count = 0;
    for (int32_t i = 0; i < self->units; i++) {
        if (i == 0 || units[i].key != units[i - 1].key) groups[count++] = (member){0, i};
        groups[count - 1].key = splitting->shuffle
                                    ? (int64_t)(lin_mix(splitting->seed, (uint64_t)count) >> 1)
                                    : groups[count - 1].key + size_of(self, units[i].at);
    }
    if (count < splitting->count)
        return lin_fail(err, LIN_ERR_SHAPE, "%d groups cannot make %d folds", count,
                        splitting->count);
    qsort(groups, (size_t)count, sizeof *groups, by_key_then_place);

    while (count-- > 0) {
        int lightest = 0;
        for (int fold = 1; fold < splitting->count; fold++)
            if (loads[fold] < loads[lightest]) lightest = fold;
        const member *first = &units[groups[count].at];
        for (const member *unit = first; unit < units + self->units && unit->key == first->key;
             unit++) {
            deal(self, unit->at, lightest);
            loads[lightest] += size_of(self, unit->at);
        }
    }
    return LIN_OK;
}

static lin_status deal_grouped(const dealer *self, lin_error *err)
{
    if (!self->splitting->groups && !self->targets->group_starts)
        return lin_fail(err, LIN_ERR_ARGUMENT, "grouped folds need a group for each row");
    member *members = calloc(2 * (size_t)self->units, sizeof *members);
    int64_t *loads = calloc((size_t)self->splitting->count, sizeof *loads);
    lin_status status = members && loads
                            ? deal_groups(self, members, members + self->units, loads, err)
                            : lin_fail_memory(err);
    free(members);
    free(loads);
    return status;
}

/* ---- The choice ---------------------------------------------------------------------------- */

static lin_split_rule rule_for(const lin_splitting *splitting, const lin_targets *targets,
                               bool classes)
{
    if (splitting->rule != LIN_SPLIT_AUTO) return splitting->rule;
    if (splitting->groups || targets->group_starts) return LIN_SPLIT_GROUPED;
    return classes && targets->columns == 1 && first_without_class(targets) == targets->rows
               ? LIN_SPLIT_STRATIFIED
               : LIN_SPLIT_PLAIN;
}

lin_status lin_folds_split(lin_folds *folds, const lin_splitting *splitting,
                           const lin_targets *targets, bool classes, lin_error *err)
{
    lin_split_rule rule = rule_for(splitting, targets, classes);
    int32_t units = (int32_t)(targets->group_starts ? targets->group_count : targets->rows);
    if (units - (rule == LIN_SPLIT_TIME) < splitting->count)
        return lin_fail(err, LIN_ERR_SHAPE, "%d %s cannot make %d %s folds", units,
                        targets->group_starts ? "queries" : "rows", splitting->count,
                        lin_split_names[rule]);
    if (splitting->groups && rule != LIN_SPLIT_GROUPED)
        return lin_fail(err, LIN_ERR_ARGUMENT, "groups are given, but %s folds would part them",
                        lin_split_names[rule]);
    if (splitting->shuffle && rule == LIN_SPLIT_TIME)
        return lin_fail(err, LIN_ERR_ARGUMENT, "time folds cannot be shuffled");

    *folds = (lin_folds){.count = splitting->count,
                         .rule = rule,
                         .rows = targets->rows,
                         .held_out_by = calloc((size_t)targets->rows, sizeof(int32_t))};
    if (!folds->held_out_by) return lin_fail_memory(err);
    dealer self = {splitting, targets, units, folds->held_out_by};
    if (rule == LIN_SPLIT_STRATIFIED) return deal_stratified(&self, err);
    if (rule == LIN_SPLIT_GROUPED) return deal_grouped(&self, err);
    (rule == LIN_SPLIT_TIME ? deal_in_time : deal_plain)(&self);
    return LIN_OK;
}
