#include "cache/sightings.h"

/* A slot is the key's high word, with these two bits in place of its lowest. */
enum { ON_DEVICE = 1, TAKEN = 2 };

static _Atomic uint64_t *slot_of(lin_sightings *sightings, lin_key key)
{
    return &sightings->slots[key.low % LIN_SIGHTING_SLOTS];
}

static uint64_t mark_of(lin_key key, lin_side side)
{
    return key.high << 2 | TAKEN | (side == LIN_DEVICE ? ON_DEVICE : 0);
}

void lin_sightings_add(lin_sightings *sightings, lin_key key, lin_side side)
{
    atomic_store_explicit(slot_of(sightings, key), mark_of(key, side), memory_order_relaxed);
}

bool lin_sightings_find(lin_sightings *sightings, lin_key key, lin_side *side)
{
    uint64_t mark = atomic_load_explicit(slot_of(sightings, key), memory_order_relaxed);
    *side = mark & ON_DEVICE ? LIN_DEVICE : LIN_HOST;
    return mark == mark_of(key, *side);
}

void lin_sightings_clear(lin_sightings *sightings)
{
    for (size_t i = 0; i < LIN_SIGHTING_SLOTS; i++)
        atomic_store_explicit(&sightings->slots[i], 0, memory_order_relaxed);
}
