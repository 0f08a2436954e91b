/* clock.h: time for statistics and for time(). No decision ever reads it. */
#ifndef LIN_BASE_CLOCK_H
#define LIN_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t lin_clock_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline double lin_clock_seconds(void)
{
    return (double)lin_clock_nanoseconds() * 1e-9;
}

#endif
