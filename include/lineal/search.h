/* search.h: parameter searches that share their work. Programs include lineal.h. */
#ifndef LINEAL_SEARCH_H
#define LINEAL_SEARCH_H

#include "lineal/trainer.h"

LIN_BEGIN_C

typedef struct lin_search lin_search;

LIN_END_C

#endif
