/* fit_note.h: what a report shows of a training: its learning curves and importances.
 *
 * All of it does nothing unless a report is being recorded, and none of it can fail the training.
 */
#ifndef LIN_TREES_FIT_NOTE_H
#define LIN_TREES_FIT_NOTE_H

#include "base/vector.h"
#include "trees/boost.h"

typedef struct lin_fit_curves {
    LIN_VECTOR(int) rounds;
    LIN_VECTOR(double) scores; /* [point][set][metric]; NaN where there is none */
    bool failed;               /* for want of memory */
} lin_fit_curves;

/* After each round, with whether `self->scores` are of that round. It keeps the first rounds, ever
 * fewer of the later ones, and the last, and scores what the training had no need to. */
void lin_fit_note_round(lin_boosting *self, bool scored, bool is_last);
/* `model` is NULL after a failure. Frees the curves. */
void lin_fit_note_finish(lin_boosting *self, const lin_model *model);

#endif
