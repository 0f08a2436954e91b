/* trees.h: what stands behind a lin_dataset and a lin_booster. */
#ifndef LIN_API_TREES_H
#define LIN_API_TREES_H

#include "lineal.h"
#include "trees/boost.h"

struct lin_dataset {
    lin_data_set data;
    /* What `data` points to and the data set owns. Each may be NULL. */
    lin_column *columns;
    int64_t *group_starts;
};

struct lin_booster {
    lin_model *model;
};

/* Takes over `model`, on failure too. */
LIN_CHECKED lin_status lin_booster_wrap(lin_model *model, lin_booster **out, lin_error *err);
/* The index of `typed` among NULL-ended names. */
LIN_CHECKED lin_status lin_choose(const char *what, const char *typed, const char *const *names,
                                  int *out, lin_error *err);
LIN_CHECKED lin_status lin_check_room(double needed, size_t capacity, lin_error *err);

#endif
