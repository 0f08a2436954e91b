#include "base/guess.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_GUESS = 64 };

static bool same_letter(char a, char b)
{
    return (a | ' ') == (b | ' ');
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_GUESS + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            size_t changed = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            row[j] = LIN_MIN(LIN_MIN(above[j], row[j - 1]) + 1, changed);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = LIN_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void lin_consider(lin_guess *guess, const char *candidate)
{
    size_t typed_length = strlen(guess->typed), length = strlen(candidate);
    if (typed_length > LONGEST_GUESS || length > LONGEST_GUESS) return;
    size_t distance = edit_distance(guess->typed, typed_length, candidate, length);
    if (distance > typed_length / 3 || (guess->note[0] && distance >= guess->distance)) return;
    guess->distance = distance;
    snprintf(guess->note, sizeof guess->note, "\nDid you mean %s?", candidate);
}

bool lin_is_among(const char *names, const char *name)
{
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (strlen(name) == length && memcmp(names, name, length) == 0) return true;
    }
    return false;
}
