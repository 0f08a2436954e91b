/* context.h: what stands behind a lin_context. */
#ifndef LIN_API_CONTEXT_H
#define LIN_API_CONTEXT_H

#include "engine/engine.h"
#include "lineal.h"

struct lin_context {
    lin_engine *engine;
    int heavy_hitters;
    lin_ranks *ranks; /* of the caller's communicator, or NULL; a branch borrows them */
    bool owns_ranks;
};

#endif
