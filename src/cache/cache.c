#include "cache/cache.h"

#include "base/clock.h"
#include "cache/folder.h"
#include "cache/worth.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_ENTRIES = 1 << 14, /* so that endless small results take bounded room and time */
    LEAST_SPILLED_BYTES = 4096,
    ENTRY_BYTES = 512 /* the structs behind an entry, charged to the budget */
};

typedef struct ranking ranking;

typedef struct entry {
    lin_key key;
    lin_result result; /* without a value while in flight */
    lin_position where;
    size_t bytes;
    uint64_t hits, last_use;
    double score;   /* the lowest leaves first */
    bool has_moved; /* down a tier */
    ranking *ranked_in;
    size_t heap_index;
    struct entry *next; /* in its bucket, or among those to be freed */
} entry;

/* Entries that have values, and share a budget. */
struct ranking {
    size_t budget, bytes, count;
    entry *heap[MOST_ENTRIES + 1];
};

struct lin_cache {
    pthread_mutex_t mutex;
    pthread_cond_t landed; /* an entry is no longer in flight */
    lin_events *events;
    lin_cache_policy policy;
    lin_cache_backing backing;
    uint64_t uses;
    ranking kept;
    ranking spilled; /* on disk, or bound for it when the memory manager wants their room */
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

static void heap_set(ranking *rank, size_t index, entry *item)
{
    rank->heap[index] = item;
    item->heap_index = index;
}

/* Puts the entry where it belongs, starting from the vacant `index`. */
static void heap_settle(ranking *rank, size_t index, entry *item)
{
    for (; index > 0 && leaves_before(item, rank->heap[(index - 1) / 2]); index = (index - 1) / 2)
        heap_set(rank, index, rank->heap[(index - 1) / 2]);
    for (size_t child; (child = 2 * index + 1) < rank->count; index = child) {
        if (child + 1 < rank->count && leaves_before(rank->heap[child + 1], rank->heap[child]))
            child++;
        if (!leaves_before(rank->heap[child], item)) break;
        heap_set(rank, index, rank->heap[child]);
    }
    heap_set(rank, index, item);
}

static void touch(lin_cache *cache, entry *item)
{
    item->last_use = ++cache->uses;
    item->score = score_of(cache, item);
    heap_settle(item->ranked_in, item->heap_index, item);
}

static void join(lin_cache *cache, ranking *rank, entry *item)
{
    item->ranked_in = rank;
    item->heap_index = rank->count++;
    rank->bytes += item->bytes;
    touch(cache, item);
}

static void leave(entry *item)
{
    ranking *rank = item->ranked_in;
    rank->bytes -= item->bytes;
    entry *last = rank->heap[--rank->count];
    if (last != item) heap_settle(rank, item->heap_index, last);
}

static bool is_overfull(const ranking *rank)
{
    return rank->bytes > rank->budget || rank->count > MOST_ENTRIES;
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
    if (item->result.value) leave(item);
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

/* ---- Keeping the budgets ------------------------------------------------------------------- */

typedef LIN_VECTOR(lin_value *) value_list;

/* Only buffers move, so they must be most of it. */
static bool is_worth_moving(const entry *item, lin_side from)
{
    return !is_doubtful(item) &&
           2 * lin_value_bytes_in_buffers(item->result.value) + ENTRY_BYTES > item->bytes &&
           lin_is_worth_moving_down(&item->result, from);
}

static bool may_spill(const lin_cache *cache, const entry *item)
{
    return item->bytes <= cache->spilled.budget && item->bytes >= LEAST_SPILLED_BYTES &&
           is_worth_moving(item, LIN_HOST);
}

static void evict(lin_cache *cache, entry *item, entry **dead)
{
    record(cache, LIN_EVENT_CACHE_EVICT, lin_result_side(&item->result), item);
    take_out(cache, item, dead);
}

/* A newcomer competes with the rest, and may be the one that leaves. */
static void keep_budgets(lin_cache *cache, value_list *sinking, entry **dead)
{
    while (is_overfull(&cache->kept) || is_overfull(&cache->spilled)) {
        entry *item = is_overfull(&cache->spilled) ? cache->spilled.heap[0] : cache->kept.heap[0];
        lin_value *value = item->result.value;
        if (item->ranked_in == &cache->spilled || !may_spill(cache, item)) {
            evict(cache, item, dead);
            continue;
        }
        leave(item);
        join(cache, &cache->spilled, item);
        item->has_moved = true;
        /* One that is in use stays where it is. */
        if (value->owners == 1 && LIN_PUSH(sinking, value, NULL) == LIN_OK) lin_value_retain(value);
    }
}

/* What the disk refuses stays in memory, for the manager to reclaim. */
static void sink(value_list *values)
{
    for (size_t i = 0; i < values->count; i++) {
        lin_value *value = values->items[i];
        for (int side = LIN_DEVICE; side >= LIN_HOST && value->owners > 1; side--)
            lin_value_evict(value, (lin_side)side);
        lin_value_release(value);
    }
    free(values->items);
}

/* Ends the key's flight. Returns false if the key had a value already. */
static bool insert(lin_cache *cache, lin_key key, const lin_result *result, lin_position where)
{
    entry newcomer = {.result = *result,
                      .bytes = lin_value_bytes_held(result->value) + ENTRY_BYTES};
    bool fits = newcomer.bytes <= cache->kept.budget;
    if (!fits && !may_spill(cache, &newcomer)) {
        lin_cache_abandon(cache, key);
        return true;
    }
    entry *dead = NULL;
    value_list sinking = {0};
    pthread_mutex_lock(&cache->mutex);
    entry *item = find_or_add(cache, key);
    bool is_new = item && !item->result.value;
    if (is_new) {
        item->result = *result;
        item->where = where;
        item->bytes = newcomer.bytes;
        lin_value_retain(result->value);
        join(cache, fits ? &cache->kept : &cache->spilled, item);
        record(cache, LIN_EVENT_CACHE_PUT, lin_result_side(result), item);
        keep_budgets(cache, &sinking, &dead);
    }
    pthread_cond_broadcast(&cache->landed);
    unlock_and_free(cache, dead);
    if (sinking.items) sink(&sinking);
    return is_new;
}

static bool load(lin_cache *cache, lin_key key, lin_result *out)
{
    const lin_cache_backing *backing = &cache->backing;
    if (!backing->folder ||
        !lin_folder_load(backing->folder, key, backing->destination(backing->user), out))
        return false;
    (void)insert(cache, key, out, LIN_NOWHERE);
    return true;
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
    cache->kept.budget = budget;
    return LIN_OK;
}

void lin_cache_set_backing(lin_cache *cache, lin_cache_backing backing)
{
    cache->backing = backing;
    cache->spilled.budget = backing.disk_budget;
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
    while (cache->kept.count > 0)
        take_out(cache, cache->kept.heap[cache->kept.count - 1], &dead);
    while (cache->spilled.count > 0)
        take_out(cache, cache->spilled.heap[cache->spilled.count - 1], &dead);
    unlock_and_free(cache, dead);
}

size_t lin_cache_bytes(lin_cache *cache)
{
    pthread_mutex_lock(&cache->mutex);
    size_t bytes = cache->kept.bytes;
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
    entry *item = *link_to(cache, key);
    bool is_known = item != NULL, found = hit(cache, item, out);
    pthread_mutex_unlock(&cache->mutex);
    return is_known ? found : load(cache, key, out);
}

bool lin_cache_has(lin_cache *cache, lin_key key)
{
    pthread_mutex_lock(&cache->mutex);
    const entry *item = *link_to(cache, key);
    bool found = item && item->result.value;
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
    return found || load(cache, key, out);
}

void lin_cache_put(lin_cache *cache, lin_key key, const lin_result *result, lin_position where)
{
    const lin_cache_backing *backing = &cache->backing;
    if (insert(cache, key, result, where) && backing->folder)
        lin_folder_save(backing->folder, key, result,
                        lin_threads_count(backing->destination(backing->user).threads), where);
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

/* ---- Pressure from the memory manager ------------------------------------------------------ */

typedef struct choice {
    entry *item;
    double work_per_byte;
} choice;

static void choose_among(const ranking *rank, lin_side side, choice *best)
{
    for (size_t i = 0; i < rank->count; i++) {
        entry *item = rank->heap[i];
        size_t freed = lin_value_bytes_owned(item->result.value, side);
        /* The small parts that stay behind when a value moves down are not worth its loss. */
        if (freed == 0 || (item->has_moved && freed < item->bytes / 16)) continue;
        if (!best->item || work_per_byte(item, freed) < best->work_per_byte)
            *best = (choice){item, work_per_byte(item, freed)};
    }
}

/* Takes over the caller's reference. Drops the entry unless `side` gains by the move. */
static void move_down(lin_cache *cache, lin_key key, lin_value *value, lin_side side)
{
    size_t before = lin_value_bytes_on(value, side);
    lin_value_evict(value, side);
    if (lin_value_bytes_on(value, side) >= before) (void)lin_cache_surrender(cache, key, value);
    lin_value_release(value);
}

bool lin_cache_reclaim(void *opaque, lin_side side)
{
    lin_cache *cache = opaque;
    double started = lin_clock_seconds();
    choice best = {0};
    pthread_mutex_lock(&cache->mutex);
    choose_among(&cache->spilled, side, &best);
    if (!best.item) choose_among(&cache->kept, side, &best);
    entry *victim = best.item, *dead = NULL;
    if (!victim) {
        pthread_mutex_unlock(&cache->mutex);
        return false;
    }
    if (is_worth_moving(victim, side)) {
        lin_key key = victim->key;
        lin_value *value = lin_value_retain(victim->result.value);
        victim->has_moved = true;
        pthread_mutex_unlock(&cache->mutex);
        move_down(cache, key, value, side);
        return true;
    }
    lin_event dropped = event_of(LIN_EVENT_CACHE_DROP, side, victim);
    take_out(cache, victim, &dead);
    unlock_and_free(cache, dead);
    dropped.seconds = lin_clock_seconds() - started;
    lin_events_record(cache->events, dropped);
    return true;
}
