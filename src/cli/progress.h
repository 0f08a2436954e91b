/* progress.h: a bar on a terminal, and ten plain lines elsewhere. */
#ifndef LIN_CLI_PROGRESS_H
#define LIN_CLI_PROGRESS_H

#include "cli/trees.h"
#include "trees/boost.h"

typedef struct cli_progress {
    const cli_words *valid;
    int rounds, round, resumed;
    double first_round_ended, next_drawing, scoring_started;
    lin_text scores; /* the latest, in words; the caller frees it */
} cli_progress;

/* For lin_training, with a cli_progress as `user`. */
bool cli_wants_scores(void *user, int round);
bool cli_report_round(void *user, const lin_round_report *report);

#endif
