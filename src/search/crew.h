/* crew.h: runs a plan in every fold, on a layout's lanes, each with a thread.
 *
 * Threads: both callbacks, and the engine's output, run on the calling thread. */
#ifndef LIN_SEARCH_CREW_H
#define LIN_SEARCH_CREW_H

#include "search/fit.h"
#include "search/layout.h"

typedef struct lin_assignment {
    const lin_layout *layout;
    const lin_candidates *candidates;
    const lin_plan *plan;
    const lin_folds *folds;
    const lin_ranks *ranks; /* that divide the plan, or NULL */
    const char *scoring;    /* NULL if `receive` scores */

    /* Gets each fit, in no fixed order. */
    lin_status (*receive)(void *user, lin_fit *fit, lin_error *err);
    /* After each fit, and ten times a second. A failure of either ends the run. */
    lin_status (*poll)(void *user, lin_error *err);
    void *user;
} lin_assignment;

LIN_CHECKED lin_status lin_run_crew(const lin_assignment *assignment, lin_error *err);

#endif
