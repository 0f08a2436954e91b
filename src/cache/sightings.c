#include "cache/sightings.h"

/* A slot's lowest byte is these two bits and the manner. The rest is the key's high word mixed with
 * that byte, so that damage to a slot in a file makes it match nothing. */
enum { ON_DEVICE = 1, TAKEN = 2, MANNER_SHIFT = 2 };

static _Atomic uint64_t *slot_of(lin_sightings *sightings, lin_key key)
{
    return &sightings->slots[key.low % LIN_SIGHTING_SLOTS];
}

static uint64_t mark_of(lin_key key, lin_sighting how)
{
    uint64_t facts =
        (uint64_t)how.manner << MANNER_SHIFT | TAKEN | (how.side == LIN_DEVICE ? ON_DEVICE : 0);
    return (key.high ^ facts) << 8 | facts;
}

void lin_sightings_note(lin_sightings *sightings, lin_key key, lin_sighting how)
{
    atomic_store_explicit(slot_of(sightings, key), mark_of(key, how), memory_order_relaxed);
}

bool lin_sightings_recall(lin_sightings *sightings, lin_key key, lin_sighting *how)
{
    uint64_t mark = atomic_load_explicit(slot_of(sightings, key), memory_order_relaxed);
    *how = (lin_sighting){mark & ON_DEVICE ? LIN_DEVICE : LIN_HOST,
                          (int)((mark >> MANNER_SHIFT) % LIN_MANNERS)};
    return mark == mark_of(key, *how);
}

void lin_sightings_add(lin_sightings *sightings, lin_key key, lin_side side)
{
    lin_sightings_note(sightings, key, (lin_sighting){side, 0});
}

bool lin_sightings_find(lin_sightings *sightings, lin_key key, lin_side *side)
{
    lin_sighting how;
    bool seen = lin_sightings_recall(sightings, key, &how);
    *side = how.side;
    return seen;
}

void lin_sightings_clear(lin_sightings *sightings)
{
    for (size_t i = 0; i < LIN_SIGHTING_SLOTS; i++)
        atomic_store_explicit(&sightings->slots[i], 0, memory_order_relaxed);
}
