/* slot_set.h: sets of a function's variables, as trees that share what they have in common.
 *
 * An operation on two sets costs in proportion to where they differ, not to the number of
 * variables, so a long script can keep a set for each of its branches.
 *
 * Ownership: the store owns all its sets. NULL is the empty set.
 * Failure: running out of memory sets `failed`, and the sets are wrong from then on. */
#ifndef LIN_DML_SLOT_SET_H
#define LIN_DML_SLOT_SET_H

#include "base/vector.h"

typedef struct dml_slot_set dml_slot_set;
typedef LIN_VECTOR(uint32_t) dml_slot_list;

typedef struct dml_set_store {
    int height;     /* of every tree, above its leaves */
    uint64_t epoch; /* nodes of an earlier one may be shared, and never change */
    LIN_VECTOR(dml_slot_set *) chunks;
    size_t used; /* of the last chunk */
    bool failed;
} dml_set_store;

dml_set_store dml_set_store_for(size_t slots);
void dml_set_store_free(dml_set_store *store);

bool dml_set_has(const dml_set_store *store, const dml_slot_set *set, uint32_t slot);
/* These two may change `set` in place, unless it has been kept. */
dml_slot_set *dml_set_put(dml_set_store *store, dml_slot_set *set, uint32_t slot, bool member);
dml_slot_set *dml_set_unite(dml_set_store *store, dml_slot_set *set, dml_slot_set *kept);
/* Returns `set`, which stays as it is from now on. */
dml_slot_set *dml_set_keep(dml_set_store *store, dml_slot_set *set);

/* Appends the members of `set` that `without` lacks, in order. */
void dml_set_list(dml_set_store *store, const dml_slot_set *set, const dml_slot_set *without,
                  dml_slot_list *out);

#endif
