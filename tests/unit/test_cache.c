/* test_cache.c: the cache's budget, policies and ownership. */
#include "cache/cache.h"
#include "support/check.h"

enum { BYTES = 100000, ROOM_FOR_THREE = 350000 };

typedef struct rig {
    lin_events *events;
    lin_cache *cache;
    int destroyed;
} rig;

static rig *open_rig(void **state, lin_cache_policy policy)
{
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    CHECK(lin_events_new(&self->events, &err));
    CHECK(lin_cache_new(ROOM_FOR_THREE, policy, self->events, &self->cache, &err));
    return self;
}

static int close_rig(void **state)
{
    rig *self = *state;
    lin_cache_free(self->cache);
    lin_events_free(self->events);
    free(self);
    return 0;
}

static void count_destruction(void *self)
{
    ((rig *)self)->destroyed++;
}

static lin_key key_of(int name)
{
    return lin_hash(&name, sizeof name);
}

static void put(rig *self, int name, size_t bytes, double work, uint32_t height)
{
    lin_result result = {.work = work, .height = height};
    CHECK(lin_opaque_new(self, bytes, count_destruction, &result.value, &err));
    lin_cache_put(self->cache, key_of(name), &result, LIN_NOWHERE);
    lin_value_release(result.value);
}

static bool has(rig *self, int name)
{
    lin_result result = {0};
    bool found = lin_cache_get(self->cache, key_of(name), &result);
    lin_value_release(result.value);
    return found;
}

/* 'a' is the oldest, 'b' the cheapest and 'c' the highest. */
static int victim_under(void **state, lin_cache_policy policy)
{
    rig *self = open_rig(state, policy);
    put(self, 'a', BYTES, 5, 2);
    put(self, 'b', BYTES, 1, 2);
    put(self, 'c', BYTES, 5, 9);
    put(self, 'd', BYTES, 5, 2);
    assert_int_equal(self->destroyed, 1);
    assert_in_range(lin_cache_bytes(self->cache), 3 * BYTES, ROOM_FOR_THREE);
    int victim = 'a';
    while (has(self, victim))
        victim++;
    return victim;
}

static void lru_drops_the_oldest(void **state)
{
    assert_int_equal(victim_under(state, LIN_POLICY_LEAST_RECENT), 'a');
}

static void costnsize_drops_the_cheapest(void **state)
{
    assert_int_equal(victim_under(state, LIN_POLICY_COST_AND_SIZE), 'b');
}

static void dagheight_drops_the_highest(void **state)
{
    assert_int_equal(victim_under(state, LIN_POLICY_HEIGHT), 'c');
}

static void hits_protect_an_entry(void **state)
{
    rig *self = open_rig(state, LIN_POLICY_COST_AND_SIZE);
    put(self, 'a', BYTES, 1, 0);
    assert_true(has(self, 'a') && has(self, 'a'));
    for (int name = 'b'; name <= 'z'; name++)
        put(self, name, BYTES, 2, 0);
    assert_true(has(self, 'a'));
}

static void what_exceeds_the_budget_displaces_nothing(void **state)
{
    rig *self = open_rig(state, LIN_POLICY_LEAST_RECENT);
    put(self, 'a', BYTES, 1, 0);
    put(self, 'b', ROOM_FOR_THREE + 1, 100, 0);
    assert_true(has(self, 'a') && !has(self, 'b'));
}

static void a_value_in_use_outlives_its_entry(void **state)
{
    rig *self = open_rig(state, LIN_POLICY_LEAST_RECENT);
    put(self, 'a', BYTES, 1, 0);
    lin_result result;
    assert_true(lin_cache_get(self->cache, key_of('a'), &result));
    assert_false(lin_cache_reclaim(self->cache, LIN_HOST)); /* dropping it would free nothing */
    lin_cache_clear(self->cache);
    assert_int_equal(self->destroyed, 0);
    lin_value_release(result.value);
    assert_int_equal(self->destroyed, 1);
}

static void pressure_drops_the_least_work_per_byte(void **state)
{
    rig *self = open_rig(state, LIN_POLICY_LEAST_RECENT);
    put(self, 'a', BYTES / 10, 1, 0);
    put(self, 'b', BYTES, 2, 0);
    assert_false(lin_cache_reclaim(self->cache, LIN_DEVICE));
    assert_true(lin_cache_reclaim(self->cache, LIN_HOST));
    assert_true(has(self, 'a') && !has(self, 'b'));
}

static void only_a_sole_other_owner_takes_an_entry_over(void **state)
{
    rig *self = open_rig(state, LIN_POLICY_LEAST_RECENT);
    put(self, 'a', BYTES, 1, 0);
    lin_result first, second;
    assert_true(lin_cache_get(self->cache, key_of('a'), &first));
    assert_true(lin_cache_get(self->cache, key_of('a'), &second));
    assert_false(lin_cache_surrender(self->cache, key_of('a'), first.value));
    lin_value_release(second.value);
    assert_true(lin_cache_surrender(self->cache, key_of('a'), first.value));
    assert_false(has(self, 'a'));
    lin_value_release(first.value);
}

static void an_abandoned_claim_can_be_made_again(void **state)
{
    rig *self = open_rig(state, LIN_POLICY_LEAST_RECENT);
    lin_result result;
    assert_false(lin_cache_claim(self->cache, key_of('a'), &result));
    assert_false(has(self, 'a'));
    lin_cache_abandon(self->cache, key_of('a'));
    assert_false(lin_cache_claim(self->cache, key_of('a'), &result));
    put(self, 'a', BYTES, 1, 0);
    assert_true(has(self, 'a'));
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(lru_drops_the_oldest, close_rig),
        cmocka_unit_test_teardown(costnsize_drops_the_cheapest, close_rig),
        cmocka_unit_test_teardown(dagheight_drops_the_highest, close_rig),
        cmocka_unit_test_teardown(hits_protect_an_entry, close_rig),
        cmocka_unit_test_teardown(what_exceeds_the_budget_displaces_nothing, close_rig),
        cmocka_unit_test_teardown(a_value_in_use_outlives_its_entry, close_rig),
        cmocka_unit_test_teardown(pressure_drops_the_least_work_per_byte, close_rig),
        cmocka_unit_test_teardown(only_a_sole_other_owner_takes_an_entry_over, close_rig),
        cmocka_unit_test_teardown(an_abandoned_claim_can_be_made_again, close_rig),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
