/* worth.h: whether keeping a result further away beats making it again, by modelled costs. */
#ifndef LIN_CACHE_WORTH_H
#define LIN_CACHE_WORTH_H

#include "cache/result.h"

/* From the device to the host, or from the host to disk. */
bool lin_is_worth_moving_down(const lin_result *result, lin_side from);
/* For later runs, which have that many threads to read it. */
bool lin_is_worth_saving(const lin_result *result, int threads);

/* The same for a computed matrix, which need not exist yet. */
typedef struct lin_cells_worth {
    double bytes, work;
    lin_side side;
    bool is_doubtful;
} lin_cells_worth;

bool lin_is_worth_saving_cells(lin_cells_worth cells, int threads);

#endif
