/* names.h: the names of a column's categories, numbered as they come. Start from `{0}`. */
#ifndef LIN_DATA_NAMES_H
#define LIN_DATA_NAMES_H

#include "base/vector.h"

typedef struct lin_names {
    LIN_VECTOR(char *) list; /* by code */
    uint32_t *slots;         /* open addressing: 0, or a code plus 1 */
    size_t slot_count;
} lin_names;

/* Copies `text`, which has no NUL, if it is new. */
LIN_CHECKED lin_status lin_names_code(lin_names *names, const char *text, size_t length,
                                      int32_t *out, lin_error *err);
/* The code, or -1 for a stranger. */
int32_t lin_names_find(const lin_names *names, const char *text, size_t length);
void lin_names_free(lin_names *names);

#endif
