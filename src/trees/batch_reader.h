/* batch_reader.h: passes over a source of batches, in slices that suit the memory.
 *
 * It checks that the batches agree with each other, and each later pass with the first. */
#ifndef LIN_TREES_BATCH_READER_H
#define LIN_TREES_BATCH_READER_H

#include "trees/bins_source.h"

/* Some rows of one batch, at least one. */
typedef struct lin_slice {
    lin_batch batch; /* after the first pass, weights are the only targets to count on */
    lin_raw_table raw;
} lin_slice;

typedef lin_status lin_slice_fn(void *user, lin_slice *slice, lin_error *err);

/* What a pass gave, whatever its batches' sizes. */
typedef struct lin_pass_digest {
    int64_t rows;
    lin_digest cells, weights, other_targets;
} lin_pass_digest;

typedef struct lin_batch_copy lin_batch_copy;

/* Set the first five members, and leave the rest zero. */
typedef struct lin_batch_reader {
    lin_run *run;
    const lin_batches *batches;
    const lin_table *described; /* gives `cols` and `columns` */
    lin_side side;              /* of dense slices; the host, once the device has had no room */
    bool identifies;            /* `first` is to have the digests of cells and weights */

    int passes; /* that have ended */
    lin_pass_digest first;
    int64_t known_rows; /* to the end of the furthest batch so far */
    lin_batch model;    /* the first batch that had rows; its pointers only say what it had */
    bool has_sparse, absent_missing; /* the second is of all sparse batches */
    lin_batch_copy *copy;
} lin_batch_reader;

LIN_CHECKED lin_status lin_batch_reader_pass(lin_batch_reader *reader, lin_slice_fn *visit,
                                             void *user, lin_error *err);
void lin_batch_reader_close(lin_batch_reader *reader);

/* batch_copy.c: the cells, categories and weights of slices, in the memory manager. */
LIN_CHECKED lin_status lin_batch_copy_new(lin_engine *engine, const lin_table *described,
                                          lin_batch_copy **out, lin_error *err);
void lin_batch_copy_free(lin_batch_copy *copy);
LIN_CHECKED lin_status lin_batch_copy_add(lin_batch_copy *copy, lin_slice *slice, lin_error *err);
/* Gives each slice as a batch. */
lin_batches lin_batch_copy_replay(lin_batch_copy *copy);

#endif
