/* sample.h: made-up targets and margins, and a scorer for them on either side of an engine. */
#ifndef LIN_TESTS_OBJECTIVES_SAMPLE_H
#define LIN_TESTS_OBJECTIVES_SAMPLE_H

#include "support/check.h"
#include "trees/objective.h"

typedef enum label_kind { REAL, POSITIVE, BINARY, COUNTS } label_kind;

/* Members of `loss` that are 0 get their defaults. */
typedef struct recipe {
    lin_loss loss;
    label_kind labels;
    int columns; /* 0 for 1 */
} recipe;

/* Weights are 0 to 3, or 1 to 3 for whole queries. Many margins tie. */
typedef struct sample {
    lin_loss loss;
    lin_targets targets;
    int outputs;
    float *labels, *weights, *margins;
    int64_t *starts;
} sample;

/* A multiple of 1/1024 below 1. */
float sample_draw(uint32_t stream, int64_t index);
lin_loss sample_loss(lin_loss given);
sample sample_new(recipe plan, int64_t rows);
void sample_free(sample *self);

typedef struct place {
    lin_engine *engine;
    lin_side side;
    int64_t block_rows; /* 0 for one block */
} place;

/* NULL for `open_device` means CUDA. The device is not started. */
lin_engine *engine_new(int threads, lin_plugin_open_fn *open_device);
/* The caller frees them. */
lin_gradient *gradients_at(place where, const sample *data);
lin_status try_metric_at(place where, const sample *data, const char *name, double *out,
                         lin_error *err);
double metric_at(place where, const sample *data, const char *name);

/* sides.c: prints each gradient or metric whose bits differ, and counts them. */
int count_differences(place first, place second, int64_t rows);

#endif
