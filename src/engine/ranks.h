/* ranks.h: a script on several ranks.
 *
 * Rank 0 alone runs the script, and makes every choice of the cache, the rewrites and the loops.
 * All ranks, itself included, hold shards of the large matrices, and work on them as it orders. */
#ifndef LIN_ENGINE_RANKS_H
#define LIN_ENGINE_RANKS_H

#include "engine/engine.h"

/* On rank 0, before the runs that are to use the others. Without ranks both do nothing. */
LIN_CHECKED lin_status lin_lead_ranks(lin_engine *engine, lin_error *err);
/* After those runs, which came to `status`. The others end in the same way. */
void lin_dismiss_ranks(lin_engine *engine, lin_status status, const lin_error *err);

/* On each of the others, for as long as rank 0 leads. */
LIN_CHECKED lin_status lin_serve_rank_0(lin_engine *engine, lin_error *err);

#endif
