/* powers_of_ten.h: 128-bit approximations of 10^k, for number.c. */
#ifndef LIN_BASE_POWERS_OF_TEN_H
#define LIN_BASE_POWERS_OF_TEN_H

#include <stdint.h>

enum { LIN_LEAST_POWER = -326, LIN_GREATEST_POWER = 324 };

typedef struct lin_power_of_ten {
    uint64_t high, low;
} lin_power_of_ten;

/* Entry k - LIN_LEAST_POWER is the 128 leading bits of 10^k, rounded down. */
extern const lin_power_of_ten lin_powers_of_ten[LIN_GREATEST_POWER - LIN_LEAST_POWER + 1];

#endif
