/* consensus.h: small questions that all ranks answer together. Each is a collective. */
#ifndef LIN_BASE_CONSENSUS_H
#define LIN_BASE_CONSENSUS_H

#include "base/ranks.h"

enum { LIN_MOST_FACTS = 8 };

/* Returns once all have come. */
LIN_CHECKED lin_status lin_ranks_wait(lin_ranks *ranks, lin_error *err);
/* *flag becomes whether it is set on any rank. */
LIN_CHECKED lin_status lin_ranks_any(lin_ranks *ranks, bool *flag, lin_error *err);

/* Compares the `facts` of the ranks that know them, and tells the others. *disputed is the first on
 * which they differ, or `count`. A rank that `knows` keeps its own. */
LIN_CHECKED lin_status lin_ranks_compare(lin_ranks *ranks, bool knows, int64_t *facts, size_t count,
                                         size_t *disputed, lin_error *err);

#endif
