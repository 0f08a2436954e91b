/* lineal.h: the C interface of Lineal.
 *
 * Failure: a function that can fail returns a status and words the cause in the caller's
 *   lin_error. The library never exits, aborts or prints.
 * Ownership: what a *_new or *_from_* function makes, its *_free frees; each accepts NULL.
 * Threads: any number of threads may work on one context, and they share its cache. Options,
 *   scripts and trainers belong to one thread at a time. Any may read a data set or a booster. */
#ifndef LINEAL_H
#define LINEAL_H

#include "lineal/booster.h"
#include "lineal/context.h"
#include "lineal/dataset.h"
#include "lineal/script.h"
#include "lineal/search.h"
#include "lineal/status.h"
#include "lineal/trainer.h"

#endif
