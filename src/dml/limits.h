/* limits.h: how large a script and its values may be. docs/limits.md states them. */
#ifndef LIN_DML_LIMITS_H
#define LIN_DML_LIMITS_H

enum {
    DML_MOST_FILE_BYTES = 256 << 20,
    DML_MOST_TOKENS = 1 << 24, /* in a file */
    DML_MOST_FILES = 1000,
    DML_MOST_NESTING = 200,    /* the parser recurses */
    DML_MOST_DECLARED = 256,   /* a function's parameters, and its results */
    DML_MOST_DEATHS = 1 << 25, /* variables that a function's branches drop, added over them */

    DML_MOST_CALL_DEPTH = 10000,
    DML_MOST_STACK = 1 << 24, /* the variables of all the calls in progress */
    DML_MOST_STRING_BYTES = 256 << 20,
    DML_MOST_LIST_DEPTH = 100,    /* what walks a list recurses */
    DML_MOST_LIST_ITEMS = 1 << 24 /* those of the lists in it included */
};

#endif
