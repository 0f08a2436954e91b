/* result.h: a value, with what the cache must know of how it was made. */
#ifndef LIN_CACHE_RESULT_H
#define LIN_CACHE_RESULT_H

#include "data/value.h"

typedef struct lin_result {
    lin_value *value;
    double work;         /* modelled seconds to make it again */
    double unsaved_work; /* the same in a later run, which has only the folder; 0 if no more */
    uint32_t height;     /* 0 for what no budget or device can change, such as a parsed file */
    bool is_doubtful;    /* under any policy it leaves first, until it has had a hit */
    lin_key content;     /* of a parsed file: the hash of its cells */
} lin_result;

static inline lin_side lin_result_side(const lin_result *result)
{
    return lin_value_bytes_on(result->value, LIN_DEVICE) > 0 ? LIN_DEVICE : LIN_HOST;
}

#endif
