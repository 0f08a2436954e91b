/* parcel.h: a value that belongs to no run, on its way to another thread or through the cache. */
#ifndef LIN_DML_PARCEL_H
#define LIN_DML_PARCEL_H

#include "dml/machine.h"

typedef struct dml_parcel dml_parcel;
struct dml_parcel {
    dml_value plain;  /* a scalar or a frame */
    lin_value *cells; /* these two are a matrix's */
    lin_key key;
    dml_parcel *parts; /* these two are a list's: each item's name, then its value */
    size_t part_count;
};

/* Evaluates the value, which stays the caller's. Clear the parcel whatever this returns. */
LIN_CHECKED lin_status dml_pack(dml_machine *m, const dml_value *value, dml_parcel *out);
/* With empty parts, for the caller to fill. */
LIN_CHECKED lin_status dml_parcel_of_list(size_t items, dml_parcel *out, lin_error *err);
/* A matrix keeps its key, so what is made from it is found in the cache. The parcel stays full. */
LIN_CHECKED lin_status dml_unpack(dml_machine *m, const dml_parcel *parcel, dml_value *out);
/* Accepts `{0}`. */
void dml_parcel_clear(dml_parcel *parcel);

#endif
