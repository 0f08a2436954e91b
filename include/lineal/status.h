/* status.h: how every function reports a failure. Programs include lineal.h. */
#ifndef LINEAL_STATUS_H
#define LINEAL_STATUS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define LIN_BEGIN_C extern "C" {
#define LIN_END_C }
#else
#define LIN_BEGIN_C
#define LIN_END_C
#endif

#define LIN_API __attribute__((visibility("default")))
#define LIN_CHECKED __attribute__((warn_unused_result))

typedef enum lin_status {
    LIN_OK = 0,
    LIN_ERR_ARGUMENT = 1,    /* a bad option or argument */
    LIN_ERR_SYNTAX = 2,      /* a script that does not parse, or names what does not exist */
    LIN_ERR_TYPE = 3,        /* a value of the wrong type */
    LIN_ERR_SHAPE = 4,       /* dimensions that do not agree, or an index out of range */
    LIN_ERR_NUMERIC = 5,     /* a singular system, an integer overflow */
    LIN_ERR_IO = 6,          /* a file that cannot be opened, read or written */
    LIN_ERR_FORMAT = 7,      /* a file whose content is wrong */
    LIN_ERR_MEMORY = 8,      /* an allocation was refused */
    LIN_ERR_DEVICE = 9,      /* no usable GPU, or a fault on it */
    LIN_ERR_STOPPED = 10,    /* the script called stop() or failed an assert() */
    LIN_ERR_CANCELLED = 11,  /* lin_context_cancel was called */
    LIN_ERR_UNSUPPORTED = 12 /* a feature of SystemDS that Lineal lacks */
} lin_status;

typedef struct lin_error {
    lin_status status;
    uint32_t line, column; /* in the script, from 1; 0 when the fault is not in a script */
    char message[2048];    /* ready to show; may span lines */
} lin_error;

#endif
