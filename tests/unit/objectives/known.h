/* known.h: every objective and metric, with what peers give for a sample of KNOWN_ROWS rows. */
#ifndef LIN_TESTS_OBJECTIVES_KNOWN_H
#define LIN_TESTS_OBJECTIVES_KNOWN_H

#include "sample.h"

enum { KNOWN_ROWS = 600, MOST_KNOWN_METRICS = 6 };

typedef struct known_metric {
    const char *name;
    double value;
} known_metric;

/* `start`, `g` and `h` are the last output's. The sums are weighted, and over the rows whose
 * sample_draw(4, row) is below a half. */
typedef struct known_case {
    recipe plan;
    double start, g, h;
    known_metric metrics[MOST_KNOWN_METRICS + 1];
} known_case;

extern const known_case known_cases[];
extern const size_t known_count;

#endif
