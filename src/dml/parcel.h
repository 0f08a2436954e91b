/* parcel.h: a value that belongs to no run, on its way to another thread or through the cache. */
#ifndef LIN_DML_PARCEL_H
#define LIN_DML_PARCEL_H

#include "dml/machine.h"

typedef struct dml_parcel {
    dml_value plain;  /* for a matrix, only its type */
    lin_value *cells; /* these two are a matrix's */
    lin_key key;
} dml_parcel;

/* Evaluates the value, which stays the caller's. */
LIN_CHECKED lin_status dml_pack(dml_machine *m, dml_value *value, dml_parcel *out);
/* A matrix keeps its key, so what is made from it is found in the cache. The parcel stays full. */
LIN_CHECKED lin_status dml_unpack(dml_machine *m, const dml_parcel *parcel, dml_value *out);
/* Accepts `{0}`. */
void dml_parcel_clear(dml_parcel *parcel);

#endif
