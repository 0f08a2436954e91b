/* fit_note.h: what a report shows of a training: its learning curves and importances.
 *
 * All of it does nothing unless a report is being recorded.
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

/* After that many rounds, with whether `self->scores` are of the last. It keeps the first rounds
 * and ever fewer of the later ones, and scores what the training had no need to. That can fail as
 * the training's own scoring can. */
LIN_CHECKED lin_status lin_fit_note_round(lin_boosting *self, int rounds, bool scored,
                                          lin_error *err);
/* The training ends early, at a round that it has scored. */
void lin_fit_note_stop(lin_boosting *self);
/* `model` is NULL after a failure. Frees the curves. */
void lin_fit_note_finish(lin_boosting *self, const lin_model *model);

#endif
