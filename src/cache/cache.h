/* cache.h: results of pure operators, keyed by how they were computed.
 *
 * Ownership: the cache holds one reference per entry. Eviction drops only that one, so a value in
 *   use stays valid. Cached values are immutable.
 * Threads: any; one mutex guards the table, and is never held while a value is freed, moved,
 *   loaded or saved.
 * Failure: a put that does not fit is skipped. Results never depend on it. */
#ifndef LIN_CACHE_CACHE_H
#define LIN_CACHE_CACHE_H

#include "cache/result.h"

typedef struct lin_cache lin_cache;
typedef struct lin_folder lin_folder;
typedef struct lin_destination lin_destination;

/* Which entry leaves a full cache first. */
typedef enum lin_cache_policy {
    LIN_POLICY_COST_AND_SIZE, /* the least work saved per byte, counting its hits */
    LIN_POLICY_LEAST_RECENT,
    LIN_POLICY_HEIGHT /* the one furthest from its leaves */
} lin_cache_policy;

/* What lies beneath a cache. It must all outlive the cache. */
typedef struct lin_cache_backing {
    size_t disk_budget; /* for costly results that the cache's own budget has no room for */
    lin_folder *folder; /* or NULL. A miss looks there, and a put saves there. */
    lin_destination (*destination)(void *user); /* of what is loaded from it */
    void *user;
} lin_cache_backing;

LIN_CHECKED lin_status lin_cache_new(size_t budget, lin_cache_policy policy, lin_events *events,
                                     lin_cache **out, lin_error *err);
/* Before the first use. */
void lin_cache_set_backing(lin_cache *cache, lin_cache_backing backing);
void lin_cache_free(lin_cache *cache);
/* Leaves the folder as it is. */
void lin_cache_clear(lin_cache *cache);
/* Those that count against its budget. */
size_t lin_cache_bytes(lin_cache *cache);

/* On a hit, out->value is a new reference for the caller to release. Never waits for another
 * thread. */
bool lin_cache_get(lin_cache *cache, lin_key key, lin_result *out);
/* Whether lin_cache_get would hit. It counts as no use of the entry. */
bool lin_cache_has(lin_cache *cache, lin_key key);
/* Like lin_cache_get, but waits for an entry in flight. A miss marks the entry in flight, and the
 * caller must put or abandon it before claiming another. */
bool lin_cache_claim(lin_cache *cache, lin_key key, lin_result *out);
/* Retains the value; the caller keeps its own reference. */
void lin_cache_put(lin_cache *cache, lin_key key, const lin_result *result, lin_position where);
void lin_cache_abandon(lin_cache *cache, lin_key key);

/* Forgets the entry if it holds `value` and that has just one other owner, who may then change
 * it. Returns whether it did. */
bool lin_cache_surrender(lin_cache *cache, lin_key key, const lin_value *value);

/* A lin_reclaim_fn. The entry that saves the least work per byte it frees on `side` moves down a
 * tier if reading it back beats making it again, and else is dropped. */
bool lin_cache_reclaim(void *cache, lin_side side);

#endif
