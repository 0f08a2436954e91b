#include "dml/slot_set.h"

#include <stdlib.h>

enum { LEAF_BITS = 6, BRANCH_BITS = 2, BRANCHES = 1 << BRANCH_BITS, CHUNK_NODES = 256 };

struct dml_slot_set {
    uint64_t epoch;
    union {
        uint64_t members; /* of a leaf, a bit each */
        dml_slot_set *parts[BRANCHES];
    };
};

/* A tree of this height has room for 2 to this power. */
static int span_bits(int height)
{
    return LEAF_BITS + BRANCH_BITS * height;
}

static int part_of(uint32_t slot, int height)
{
    return (int)(slot >> span_bits(height - 1)) % BRANCHES;
}

static uint64_t bit_of(uint32_t slot)
{
    return (uint64_t)1 << slot % (1 << LEAF_BITS);
}

dml_set_store dml_set_store_for(size_t slots)
{
    dml_set_store store = {.used = CHUNK_NODES};
    while (slots > (size_t)1 << span_bits(store.height))
        store.height++;
    return store;
}

void dml_set_store_free(dml_set_store *store)
{
    for (size_t i = 0; i < store->chunks.count; i++)
        free(store->chunks.items[i]);
    free((void *)store->chunks.items);
}

/* The node itself if it may change, or else a copy that may. NULL on failure. */
static dml_slot_set *changeable(dml_set_store *store, dml_slot_set *node)
{
    if (node && node->epoch == store->epoch) return node;
    if (store->used == CHUNK_NODES) {
        dml_slot_set *chunk = calloc(CHUNK_NODES, sizeof *chunk);
        if (!chunk || LIN_PUSH(&store->chunks, chunk, NULL) != LIN_OK) {
            free(chunk);
            store->failed = true;
            return NULL;
        }
        store->used = 0;
    }
    dml_slot_set *copy = &store->chunks.items[store->chunks.count - 1][store->used++];
    if (node) *copy = *node;
    copy->epoch = store->epoch;
    return copy;
}

dml_slot_set *dml_set_keep(dml_set_store *store, dml_slot_set *set)
{
    store->epoch++;
    return set;
}

bool dml_set_has(const dml_set_store *store, const dml_slot_set *set, uint32_t slot)
{
    for (int height = store->height; set && height > 0; height--)
        set = set->parts[part_of(slot, height)];
    return set && (set->members & bit_of(slot));
}

dml_slot_set *dml_set_put(dml_set_store *store, dml_slot_set *set, uint32_t slot, bool member)
{
    if (dml_set_has(store, set, slot) == member) return set;
    dml_slot_set **link = &set;
    for (int height = store->height; (*link = changeable(store, *link)); height--) {
        if (height == 0) {
            (*link)->members ^= bit_of(slot);
            break;
        }
        link = &(*link)->parts[part_of(slot, height)];
    }
    return set;
}

/* A result that equals `kept` is `kept`, so that later comparisons with it end at once. */
static dml_slot_set *unite(dml_set_store *store, dml_slot_set *set, dml_slot_set *kept, int height)
{
    if (!set || !kept || set == kept) return set ? set : kept;
    dml_slot_set both = {.epoch = store->epoch};
    bool is_set = true, is_kept = true;
    if (height == 0) {
        both.members = set->members | kept->members;
        is_set = both.members == set->members;
        is_kept = both.members == kept->members;
    }
    for (int i = 0; height > 0 && i < BRANCHES; i++) {
        both.parts[i] = unite(store, set->parts[i], kept->parts[i], height - 1);
        is_set &= both.parts[i] == set->parts[i];
        is_kept &= both.parts[i] == kept->parts[i];
    }
    if (is_kept || is_set) return is_kept ? kept : set;
    set = changeable(store, set);
    if (set) *set = both;
    return set;
}

dml_slot_set *dml_set_unite(dml_set_store *store, dml_slot_set *set, dml_slot_set *kept)
{
    return unite(store, set, kept, store->height);
}

static void list(dml_set_store *store, const dml_slot_set *set, const dml_slot_set *without,
                 int height, uint32_t first, dml_slot_list *out)
{
    if (!set || set == without) return;
    for (uint32_t i = 0; height > 0 && i < BRANCHES; i++)
        list(store, set->parts[i], without ? without->parts[i] : NULL, height - 1,
             first + (i << span_bits(height - 1)), out);
    if (height > 0) return;
    for (uint64_t rest = set->members & ~(without ? without->members : 0); rest; rest &= rest - 1)
        if (LIN_PUSH(out, first + (uint32_t)__builtin_ctzll(rest), NULL) != LIN_OK)
            store->failed = true;
}

void dml_set_list(dml_set_store *store, const dml_slot_set *set, const dml_slot_set *without,
                  dml_slot_list *out)
{
    list(store, set, without, store->height, 0, out);
}
