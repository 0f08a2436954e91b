/* guess.h: the name that a user may have meant. */
#ifndef LIN_BASE_GUESS_H
#define LIN_BASE_GUESS_H

#include "base/status.h"

/* Start from `{.typed = name}`, and consider each candidate. */
typedef struct lin_guess {
    const char *typed;
    size_t distance;
    char note[96]; /* "\nDid you mean ...?", or empty */
} lin_guess;

void lin_consider(lin_guess *guess, const char *candidate);

/* `names` has a space between each two. */
bool lin_is_among(const char *names, const char *name);

#endif
