/* cache.h: results of pure operators, keyed by how they were computed.
 *
 * Ownership: the cache holds one reference per entry. Eviction drops only that one, so a value in
 *   use stays valid. Cached values are immutable.
 * Threads: any; one mutex guards the table, and is never held while a value is freed.
 * Failure: a put that does not fit is skipped. Results never depend on it. */
#ifndef LIN_CACHE_CACHE_H
#define LIN_CACHE_CACHE_H

#include "data/value.h"

typedef struct lin_cache lin_cache;

/* Which entry leaves a full cache first. */
typedef enum lin_cache_policy {
    LIN_POLICY_COST_AND_SIZE, /* the least work saved per byte, counting its hits */
    LIN_POLICY_LEAST_RECENT,
    LIN_POLICY_HEIGHT /* the one furthest from its leaves */
} lin_cache_policy;

typedef struct lin_result {
    lin_value *value;
    double work; /* modelled seconds to make it again */
    uint32_t height;
    bool is_doubtful; /* under any policy it leaves first, until it has had a hit */
    lin_key content;  /* of a parsed file: the hash of its cells */
} lin_result;

LIN_CHECKED lin_status lin_cache_new(size_t budget, lin_cache_policy policy, lin_events *events,
                                     lin_cache **out, lin_error *err);
void lin_cache_free(lin_cache *cache);
void lin_cache_clear(lin_cache *cache);
size_t lin_cache_bytes(lin_cache *cache);

/* On a hit, out->value is a new reference for the caller to release. Never waits. */
bool lin_cache_get(lin_cache *cache, lin_key key, lin_result *out);
/* Like lin_cache_get, but waits for an entry in flight. A miss marks the entry in flight, and the
 * caller must put or abandon it before claiming another. */
bool lin_cache_claim(lin_cache *cache, lin_key key, lin_result *out);
/* Retains the value; the caller keeps its own reference. */
void lin_cache_put(lin_cache *cache, lin_key key, const lin_result *result, lin_position where);
void lin_cache_abandon(lin_cache *cache, lin_key key);

/* Forgets the entry if it holds `value` and that has just one other owner, who may then change
 * it. Returns whether it did. */
bool lin_cache_surrender(lin_cache *cache, lin_key key, const lin_value *value);

/* A lin_reclaim_fn: drops the entry that saves the least work per byte it frees on `side`. */
bool lin_cache_reclaim(void *cache, lin_side side);

#endif
