/* sample.h: seeded tables to train on. */
#ifndef LIN_TESTS_GROWTH_SAMPLE_H
#define LIN_TESTS_GROWTH_SAMPLE_H

#include "trees/boost.h"

typedef enum label_kind {
    REAL_LABELS,
    NOISE_LABELS,
    OUTLIER_LABELS, /* one is a million times the others */
    TWO_TARGETS,
    COUNT_LABELS, /* whole numbers from 1 */
    BINARY_LABELS,
    CLASS_LABELS, /* 0 to 2 */
    RANKED_LABELS /* 0 to 2, in queries */
} label_kind;

typedef enum weight_kind {
    NO_WEIGHTS,
    WHOLE_WEIGHTS, /* 1 to 3 */
    SOME_ZERO_WEIGHTS,
    UNEVEN_WEIGHTS, /* fractions, over six orders of magnitude */
    HUGE_WEIGHTS    /* 1, and for one row in ten 1e8 */
} weight_kind;

typedef struct sample_shape {
    int rows, cols;
    int levels;     /* distinct values in a numeric column; 0 for no limit */
    int categories; /* if not 0, every third column, from the first, has this many */
    int flags;      /* the last columns, which hold 0 or 1 */
    double missing; /* the share of cells, in all but every fourth column */
    double zeros;   /* the share of cells that are absent, which makes the table sparse */
    label_kind labels;
    weight_kind weights;
} sample_shape;

typedef struct sample {
    sample_shape shape;
    lin_data_set data;
    float *cells; /* dense, whatever the table is */
    float *labels, *weights, *stored;
    int64_t *row_starts, *group_starts;
    int32_t *indices;
    lin_column *columns;
} sample;

/* Zeroed, and never NULL. */
void *zeroed(size_t count, size_t size);
/* In [0, 1). */
double uniform(uint64_t *state);

sample sample_new(sample_shape shape, uint64_t seed);
/* A dense copy without weights, in which each row occurs as often as its weight says. */
sample sample_repeated(const sample *weighted);
void sample_free(sample *made);

static inline const float *sample_row(const sample *made, int64_t row)
{
    return made->cells + row * made->shape.cols;
}

#endif
