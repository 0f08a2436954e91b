/* checkpoint.h: a forest in a file, from which a training that was killed goes on.
 *
 * Trees are all that it needs: margins and scores follow from them, and samples from counters. */
#ifndef LIN_TREES_CHECKPOINT_H
#define LIN_TREES_CHECKPOINT_H

#include "trees/forest.h"

/* Set the first two members, or leave them NULL, and leave the rest zero. */
typedef struct lin_checkpoint {
    const char *path;
    lin_ranks *ranks; /* of which the first has the file, so loading is a collective */
    size_t saved;     /* trees in the file */
    double due;       /* by lin_clock_seconds */
} lin_checkpoint;

/* Gives a keyed forest the file's trees that it lacks. A missing or empty file has none. One of
 * another training, or that is no checkpoint, is an error. */
LIN_CHECKED lin_status lin_checkpoint_load(lin_checkpoint *checkpoint, const lin_cuts *cuts,
                                           lin_forest *forest, lin_error *err);
/* Replaces the file if the forest has more whole rounds. */
LIN_CHECKED lin_status lin_checkpoint_save(lin_checkpoint *checkpoint, const lin_forest *forest,
                                           lin_error *err);
/* The same, but only so often that saving takes a fiftieth of the time. */
LIN_CHECKED lin_status lin_checkpoint_save_if_due(lin_checkpoint *checkpoint,
                                                  const lin_forest *forest, lin_error *err);

#endif
