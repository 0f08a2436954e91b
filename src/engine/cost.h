/* cost.h: seconds by model, never by clock, so that a run's decisions repeat. */
#ifndef LIN_ENGINE_COST_H
#define LIN_ENGINE_COST_H

#include "graph/registry.h"

/* Creating a CUDA context, and loading the algebra libraries for a first product. */
#define LIN_DEVICE_START_SECONDS 0.35
#define LIN_LIBRARY_START_SECONDS 0.15
/* The first fused kernel of a run loads the compiler too. A kernel that is on disk costs less, but
 * what a run decides must not depend on that. */
#define LIN_FIRST_COMPILE_SECONDS 0.1
#define LIN_COMPILE_SECONDS 0.04

double lin_host_seconds(lin_cost cost, int threads);
/* Of a fused kernel that folds its rows, so that few rows keep few threads busy. */
double lin_host_fold_seconds(lin_cost cost, int64_t rows, int threads);
double lin_device_seconds(lin_cost cost, lin_rates rates);
/* In either direction, through pinned memory that `threads` fill or drain. */
double lin_transfer_seconds(double bytes, int threads);
/* Of a scan, whose host pages are locked. */
double lin_streaming_seconds(double bytes);
/* Of fresh host memory. */
double lin_first_touch_seconds(double bytes, int threads);
/* What keeping a result costs: the next one cannot have its memory, and must touch fresh pages. */
double lin_keeping_seconds(double bytes);
/* Of text that gives that many bytes of cells. */
double lin_parsing_seconds(double bytes, int threads);

#endif
