/* tables.h: tables with many kinds of column, and checks of their bins. */
#ifndef LIN_TESTS_TABLES_H
#define LIN_TESTS_TABLES_H

#include "engine/run.h"
#include "support/check.h"
#include "trees/bins.h"

/* Frees all that is made through it. */
typedef struct rig {
    lin_engine *engine;
    lin_run *run;
    LIN_VECTOR(lin_value *) values;
    LIN_VECTOR(void *) blocks;
    int warnings;
    char warning[256];
} rig;

/* `open_device` is NULL for CUDA. */
rig *rig_new(lin_settings settings, lin_plugin_open_fn *open_device);
void rig_free(rig *self);
void *rig_array(rig *self, int64_t count, size_t item_bytes);
const lin_bins *rig_bin(rig *self, lin_binning binning);
uint64_t rig_events(rig *self, lin_event_kind kind, lin_side side);

lin_table dense_table(const float *cells, int64_t rows, int64_t cols);
/* Column j is of kind j % COLUMN_KINDS. */
enum { COLUMN_KINDS = 16 };
lin_table mixed_table(rig *self, int64_t rows, int64_t cols);
/* Sets all but about one cell in `one_in` to `filler`. */
lin_table thinned(rig *self, const lin_table *table, unsigned one_in, float filler);
lin_table as_sparse(rig *self, const lin_table *table);
/* With a gap after each row. */
lin_table as_doubles(rig *self, const lin_table *table);
/* From 0 to 3 if `whole`, and else over many magnitudes, some 0. */
float *some_weights(rig *self, int64_t rows, bool whole);

/* [row][feature], read through lin_page_bin after checks of the pages' structure. */
int32_t *all_bins(rig *self, const lin_bins *bins);
/* `what` begins the message of a failure. */
void expect_same_cuts(const char *what, const lin_cuts *got, const lin_cuts *wanted);
void expect_same_bins(rig *self, const char *what, const lin_bins *got, const lin_bins *wanted);
/* Compares with a linear search of the cuts. The table is dense float32. */
void expect_bins_of(rig *self, const lin_bins *bins, const lin_table *table);

#endif
