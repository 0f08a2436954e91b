/* position.h: a span of script text. */
#ifndef LIN_BASE_POSITION_H
#define LIN_BASE_POSITION_H

#include <stdint.h>

typedef struct lin_position {
    uint32_t file;         /* index among the program's source files; the main script is 0 */
    uint32_t line, column; /* from 1; line 0 means "not from a script" */
    uint32_t length;       /* in bytes */
} lin_position;

#define LIN_NOWHERE ((lin_position){0})

#endif
