/* recall.h: skips a call whose results are in the cache.
 *
 * A function without loops needs none of this: it only adds nodes, and a hit on its result skips
 * all beneath. One that iterates must compute to learn when to stop, so its results are kept under
 * its code and its arguments, unless the call had an effect or took little work for their size. */
#ifndef LIN_DML_RECALL_H
#define LIN_DML_RECALL_H

#include "dml/machine.h"

typedef struct dml_open_call {
    size_t depth;
    lin_key key;
    bool has_key;
    uint64_t effects; /* these two are the machine's when it began */
    double work;
} dml_open_call;

typedef struct dml_callee {
    unsigned cheap_calls; /* how many in a row took next to no work */
    lin_gamble gamble;
} dml_callee;

/* Start from `{0}`. */
typedef struct dml_recall {
    LIN_VECTOR(dml_open_call) open;
    LIN_VECTOR(dml_callee) callees; /* by function */
} dml_recall;

/* arguments -- results, if they are found. Otherwise the call must be made, at `depth`. */
LIN_CHECKED lin_status dml_recall_call(dml_recall *recall, dml_machine *m, const dml_call *call,
                                       size_t depth, bool *found);
/* results -- results */
LIN_CHECKED lin_status dml_remember_call(dml_recall *recall, dml_machine *m, const dml_call *call,
                                         size_t depth);
void dml_recall_free(dml_recall *recall);

#endif
