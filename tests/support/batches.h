/* batches.h: a table and its targets, served in batches. */
#ifndef LIN_TESTS_BATCHES_H
#define LIN_TESTS_BATCHES_H

#include "data/batches.h"

enum { MOST_BATCH_SIZES = 4 };

typedef struct test_batches {
    lin_table table;
    lin_targets targets;
    /* Taken in turn, up to the last that is not 0. */
    int64_t sizes[MOST_BATCH_SIZES];
    lin_rereading rereading;
    /* May change a batch before it is given, or NULL. */
    void (*alter)(struct test_batches *self, lin_batch *batch);
    void *user;

    lin_batches batches;
    int passes;              /* begun */
    int64_t given, next_row; /* batches and rows, in this pass */
    int64_t *queries;
} test_batches;

/* Set the members before `batches`, and leave the rest zero. It must not move afterwards. */
const lin_batches *test_batches_open(test_batches *self);
void test_batches_close(test_batches *self);

#endif
