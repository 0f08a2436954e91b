/* wraps.h: defines a function that the linker's --wrap puts in the place of another. */
#ifndef LIN_TESTS_WRAPS_H
#define LIN_TESTS_WRAPS_H

#define REAL(name) __real_##name
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
