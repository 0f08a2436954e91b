#include "cache/cache.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_ENTRIES = 1 << 14, /* so that endless small results take bounded room and time */
    ENTRY_BYTES = 512       /* the structs behind an entry, charged to the budget */
};

typedef struct entry {
    lin_key key;
    lin_result result; /* without a value while in flight */
    lin_position where;
    size_t bytes;
    uint64_t hits, last_use;
    double score; /* the lowest leaves first */
    size_t heap_index;
    struct entry *next; /* in its bucket, or among those to be freed */
} entry;

struct lin_cache {
    pthread_mutex_t mutex;
    pthread_cond_t landed; /* an entry is no longer in flight */
    lin_events *events;
    lin_cache_policy policy;
    size_t budget, bytes;
    uint64_t uses;
    size_t count;
    entry *heap[MOST_ENTRIES + 1]; /* the entries that have values */
    entry *buckets[MOST_ENTRIES];
};

/* ---- The order of eviction ----------------------------------------------------------------- */

static double work_per_byte(const entry *item, size_t bytes)
{
    return item->result.work * (double)(1 + item->hits) / (double)bytes;
}

static double score_of(const lin_cache *cache, const entry *item)
{
    switch (cache->policy) {
    case LIN_POLICY_COST_AND_SIZE: return work_per_byte(item, item->bytes);
    case LIN_POLICY_HEIGHT: return -(double)item->result.height;
    case LIN_POLICY_LEAST_RECENT: break;
    }
    return 0; /* all tie, and ties go by last use */
}

static bool is_doubtful(const entry *item)
{
    return item->result.is_doubtful && item->hits == 0;
}

static bool leaves_before(const entry *a, const entry *b)
{
    if (is_doubtful(a) != is_doubtful(b)) return is_doubtful(a);
    return a->score != b->score ? a->score < b->score : a->last_use < b->last_use;
}

static void heap_set(lin_cache *cache, size_t index, entry *item)
{
    cache->heap[index] = item;
    item->heap_index = index;
}

/* Puts the entry where it belongs, starting from the vacant `index`. */
static void heap_settle(lin_cache *cache, size_t index, entry *item)
{
    for (; index > 0 && leaves_before(item, cache->heap[(index - 1) / 2]); index = (index - 1) / 2)
        heap_set(cache, index, cache->heap[(index - 1) / 2]);
    for (size_t child; (child = 2 * index + 1) < cache->count; index = child) {
        if (child + 1 < cache->count && leaves_before(cache->heap[child + 1], cache->heap[child]))
            child++;
        if (!leaves_before(cache->heap[child], item)) break;
        heap_set(cache, index, cache->heap[child]);
    }
    heap_set(cache, index, item);
}

static void touch(lin_cache *cache, entry *item)
{
    item->last_use = ++cache->uses;
    item->score = score_of(cache, item);
    heap_settle(cache, item->heap_index, item);
}

/* ---- The table ----------------------------------------------------------------------------- */

/* The link that points to the key's entry, or the NULL at the end of its bucket. */
static entry **link_to(lin_cache *cache, lin_key key)
{
    entry **link = &cache->buckets[key.low % MOST_ENTRIES];
    while (*link && !lin_key_equal((*link)->key, key))
        link = &(*link)->next;
    return link;
}

/* NULL without memory, which only means that nothing is cached. */
static entry *find_or_add(lin_cache *cache, lin_key key)
{
    entry **link = link_to(cache, key);
    if (!*link) {
        *link = calloc(1, sizeof **link);
        if (*link) (*link)->key = key;
    }
    return *link;
}

/* Moves the entry to a list that is freed once the lock is gone. */
static void take_out(lin_cache *cache, entry *item, entry **dead)
{
    *link_to(cache, item->key) = item->next;
    item->next = *dead;
    *dead = item;
    if (!item->result.value) return;
    cache->bytes -= item->bytes;
    entry *last = cache->heap[--cache->count];
    if (last != item) heap_settle(cache, item->heap_index, last);
}

static void unlock_and_free(lin_cache *cache, entry *dead)
{
    pthread_mutex_unlock(&cache->mutex);
    for (entry *next = NULL; dead; dead = next) {
        next = dead->next;
        lin_value_release(dead->result.value);
        free(dead);
    }
}

static lin_event event_of(lin_event_kind kind, lin_side side, const entry *item)
{
    return (lin_event){
        .kind = kind, .side = side, .where = item->where, .bytes = item->bytes - ENTRY_BYTES};
}

static void record(lin_cache *cache, lin_event_kind kind, lin_side side, const entry *item)
{
    lin_events_record(cache->events, event_of(kind, side, item));
}

/* ---- The interface ------------------------------------------------------------------------- */

lin_status lin_cache_new(size_t budget, lin_cache_policy policy, lin_events *events,
                         lin_cache **out, lin_error *err)
{
    lin_cache *cache = *out = calloc(1, sizeof *cache);
    if (!cache) return lin_fail_memory(err);
    pthread_mutex_init(&cache->mutex, NULL);
    pthread_cond_init(&cache->landed, NULL);
    cache->events = events;
    cache->policy = policy;
    cache->budget = budget;
    return LIN_OK;
}

void lin_cache_free(lin_cache *cache)
{
    if (!cache) return;
    lin_cache_clear(cache);
    pthread_cond_destroy(&cache->landed);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

void lin_cache_clear(lin_cache *cache)
{
    entry *dead = NULL;
    pthread_mutex_lock(&cache->mutex);
    while (cache->count > 0)
        take_out(cache, cache->heap[cache->count - 1], &dead);
    unlock_and_free(cache, dead);
}

size_t lin_cache_bytes(lin_cache *cache)
{
    pthread_mutex_lock(&cache->mutex);
    size_t bytes = cache->bytes;
    pthread_mutex_unlock(&cache->mutex);
    return bytes;
}

static bool hit(lin_cache *cache, entry *item, lin_result *out)
{
    if (!item || !item->result.value) return false;
    item->hits++;
    touch(cache, item);
    *out = item->result;
    lin_value_retain(out->value);
    return true;
}

bool lin_cache_get(lin_cache *cache, lin_key key, lin_result *out)
{
    pthread_mutex_lock(&cache->mutex);
    bool found = hit(cache, *link_to(cache, key), out);
    pthread_mutex_unlock(&cache->mutex);
    return found;
}

bool lin_cache_claim(lin_cache *cache, lin_key key, lin_result *out)
{
    pthread_mutex_lock(&cache->mutex);
    entry *item = NULL;
    while ((item = *link_to(cache, key)) && !item->result.value)
        pthread_cond_wait(&cache->landed, &cache->mutex);
    bool found = hit(cache, item, out);
    if (!found) (void)find_or_add(cache, key);
    pthread_mutex_unlock(&cache->mutex);
    return found;
}

static lin_side side_of(const lin_value *value)
{
    return lin_value_bytes_on(value, LIN_DEVICE) > 0 ? LIN_DEVICE : LIN_HOST;
}

void lin_cache_put(lin_cache *cache, lin_key key, const lin_result *result, lin_position where)
{
    size_t bytes = lin_value_bytes_held(result->value) + ENTRY_BYTES;
    if (bytes > cache->budget) {
        lin_cache_abandon(cache, key);
        return;
    }
    entry *dead = NULL;
    pthread_mutex_lock(&cache->mutex);
    entry *item = find_or_add(cache, key);
    if (item && !item->result.value) {
        item->result = *result;
        item->where = where;
        item->bytes = bytes;
        item->heap_index = cache->count++;
        lin_value_retain(result->value);
        cache->bytes += bytes;
        touch(cache, item);
        record(cache, LIN_EVENT_CACHE_PUT, side_of(result->value), item);
    }
    /* The newcomer competes with the rest, and may be the one that leaves. */
    while (cache->bytes > cache->budget || cache->count > MOST_ENTRIES) {
        record(cache, LIN_EVENT_CACHE_EVICT, side_of(cache->heap[0]->result.value), cache->heap[0]);
        take_out(cache, cache->heap[0], &dead);
    }
    pthread_cond_broadcast(&cache->landed);
    unlock_and_free(cache, dead);
}

void lin_cache_abandon(lin_cache *cache, lin_key key)
{
    entry *dead = NULL;
    pthread_mutex_lock(&cache->mutex);
    entry *item = *link_to(cache, key);
    if (item && !item->result.value) take_out(cache, item, &dead);
    pthread_cond_broadcast(&cache->landed);
    unlock_and_free(cache, dead);
}

bool lin_cache_surrender(lin_cache *cache, lin_key key, const lin_value *value)
{
    entry *dead = NULL;
    pthread_mutex_lock(&cache->mutex);
    entry *item = *link_to(cache, key);
    bool yields = item && item->result.value == value && value->owners == 2;
    if (yields) take_out(cache, item, &dead);
    unlock_and_free(cache, dead);
    return yields;
}

bool lin_cache_reclaim(void *opaque, lin_side side)
{
    lin_cache *cache = opaque;
    entry *victim = NULL, *dead = NULL;
    double least = 0, started = lin_clock_seconds();
    pthread_mutex_lock(&cache->mutex);
    for (size_t i = 0; i < cache->count; i++) {
        entry *item = cache->heap[i];
        size_t freed = lin_value_bytes_owned(item->result.value, side);
        if (freed == 0 || (victim && work_per_byte(item, freed) >= least)) continue;
        victim = item;
        least = work_per_byte(item, freed);
    }
    if (!victim) {
        pthread_mutex_unlock(&cache->mutex);
        return false;
    }
    lin_event dropped = event_of(LIN_EVENT_CACHE_DROP, side, victim);
    take_out(cache, victim, &dead);
    unlock_and_free(cache, dead);
    dropped.seconds = lin_clock_seconds() - started;
    lin_events_record(cache->events, dropped);
    return true;
}
