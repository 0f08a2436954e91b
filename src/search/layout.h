/* layout.h: where a plan runs: its side, how many fits go at once, and where the table lies. */
#ifndef LIN_SEARCH_LAYOUT_H
#define LIN_SEARCH_LAYOUT_H

#include "search/cell_source.h"
#include "search/plan.h"
#include "trees/boost.h"
#include "trees/workspace.h"

typedef struct lin_workload {
    const lin_data_set *data;
    const lin_candidates *candidates;
    const lin_plan *plan;
    int folds;
    int jobs;                      /* fits at once, where memory allows; 0 for the default */
    const lin_cell_source *source; /* of the data's cells, or NULL */
} lin_workload;

/* Start from `{0}`. Lane i works on device i % places, or on the host. */
typedef struct lin_layout {
    lin_engine *engine;
    lin_side side;
    int lanes, places;
    lin_gathering gathering; /* in batches, if a copy of a fold would crowd the host */
    size_t room[LIN_SIDES];  /* of each lane, if they do not share */
    /* What the lanes of each place gather their folds from, and the copies that this took. */
    lin_data_set data[LIN_MOST_DEVICES];
    lin_workspace copies[LIN_MOST_DEVICES];
} lin_layout;

/* Sends the table once to each device that has room for it. Close the layout on failure too. */
LIN_CHECKED lin_status lin_layout_open(lin_layout *layout, lin_engine *engine,
                                       const lin_workload *work, lin_error *err);
void lin_layout_close(lin_layout *layout);

/* Lanes share the engine's memory and cache, unless they need device queues of their own. */
bool lin_layout_is_shared(const lin_layout *layout);
/* The caller frees *out. */
LIN_CHECKED lin_status lin_layout_new_lane(const lin_layout *layout, int lane,
                                           lin_output_fn *output, void *user, lin_engine **out,
                                           lin_error *err);

#endif
