/* check.h: cmocka, and checks of a status. */
#ifndef LIN_TESTS_CHECK_H
#define LIN_TESTS_CHECK_H

#include "base/status.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The call is given `&err`, which this declares. The abort tells analysers that cmocka leaves. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        lin_error err = {0};                                                                       \
        if ((call) != LIN_OK) {                                                                    \
            fail_msg("%s: %s", #call, err.message);                                                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define CHECK_FAILS(call, wanted, words)                                                           \
    do {                                                                                           \
        lin_error err = {0};                                                                       \
        assert_int_equal((call), (wanted));                                                        \
        if (!strstr(err.message, (words))) fail_msg("no '%s' in: %s", (words), err.message);       \
    } while (0)

#endif
