/* sightings.h: which keys have been computed lately, and on which side, in eight bytes each.
 *
 * It is how the engine learns that a result it did not keep is wanted again. A new key may push an
 * old one out. Start from zeroed memory.
 * Threads: any. */
#ifndef LIN_CACHE_SIGHTINGS_H
#define LIN_CACHE_SIGHTINGS_H

#include "base/hash.h"
#include "base/side.h"

#include <stdatomic.h>

enum { LIN_SIGHTING_SLOTS = 1 << 16, LIN_MANNERS = 64 };

typedef struct lin_sightings {
    _Atomic uint64_t slots[LIN_SIGHTING_SLOTS];
} lin_sightings;

/* What decides how a result was rounded. */
typedef struct lin_sighting {
    lin_side side;
    int manner; /* below LIN_MANNERS; 0 for the operator's own kernel */
} lin_sighting;

void lin_sightings_note(lin_sightings *sightings, lin_key key, lin_sighting how);
bool lin_sightings_recall(lin_sightings *sightings, lin_key key, lin_sighting *how);
/* The same, where the manner is of no interest. */
void lin_sightings_add(lin_sightings *sightings, lin_key key, lin_side side);
bool lin_sightings_find(lin_sightings *sightings, lin_key key, lin_side *side);
void lin_sightings_clear(lin_sightings *sightings);

#endif
