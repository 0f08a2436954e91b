/* scalar.h: one of DML's four kinds of plain value. */
#ifndef LIN_DATA_SCALAR_H
#define LIN_DATA_SCALAR_H

#include <stdbool.h>
#include <stdint.h>

typedef enum lin_scalar_type { LIN_BOOLEAN, LIN_INTEGER, LIN_DOUBLE, LIN_STRING } lin_scalar_type;

typedef struct lin_scalar {
    lin_scalar_type type;
    union {
        bool boolean;
        int64_t integer;
        double real;
        char *string; /* whoever passes a scalar says who owns this */
    };
} lin_scalar;

#endif
