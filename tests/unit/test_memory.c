/* test_memory.c: the allocation ladder, rung by rung, on the test device. */
#include "memory/memory.h"
#include "support/check.h"
#include "support/test_device.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef struct rig {
    lin_threads *threads;
    lin_events *events;
    lin_backend backend;
    lin_memory *memory;
    test_device_controls *controls;
    lin_buffer *buffers[16];
    size_t count;
    lin_buffer *cached; /* what the pretended cache holds */
} rig;

static bool drop_cached(void *opaque, lin_side side)
{
    rig *self = opaque;
    if (!self->cached || !lin_buffer_resides(self->cached, side)) return false;
    lin_buffer_release(self->cached);
    self->cached = NULL;
    return true;
}

static rig *open_rig(void **state, size_t device_budget, lin_memory_settings settings)
{
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    if (settings.host_budget == 0) settings.host_budget = 1024 * MIB;
    CHECK(lin_threads_new(2, &self->threads, &err));
    CHECK(lin_events_new(&self->events, &err));
    CHECK(test_device_open(0, &self->backend, &err));
    CHECK(lin_memory_new(&settings, self->threads, self->events, &self->memory, &err));
    lin_memory_attach(self->memory, &self->backend.device, device_budget);
    lin_memory_on_pressure(self->memory, drop_cached, self);
    self->controls = test_device_controls_of(&self->backend.device);
    return self;
}

static int close_rig(void **state)
{
    rig *self = *state;
    for (size_t i = 0; i < self->count; i++)
        lin_buffer_release(self->buffers[i]);
    lin_buffer_release(self->cached);
    size_t live = lin_memory_used(self->memory, LIN_HOST).live +
                  lin_memory_used(self->memory, LIN_DEVICE).live;
    lin_memory_free(self->memory);
    size_t leaked = self->controls->used;
    self->backend.close(self->backend.state);
    lin_events_free(self->events);
    lin_threads_free(self->threads);
    free(self);
    return live == 0 && leaked == 0 ? 0 : -1;
}

static uint64_t count(const rig *self, lin_event_kind kind)
{
    return lin_events_total(self->events, kind, LIN_DEVICE).count;
}

static unsigned char byte_at(size_t buffer, size_t offset)
{
    return (unsigned char)(buffer * 31 + offset * 7 + offset / 4099);
}

/* A buffer with content of its own, made on `side`. Returns its number. */
static size_t make(rig *self, lin_side side, size_t bytes)
{
    size_t number = self->count++;
    void *address = NULL;
    CHECK(lin_buffer_new(self->memory, bytes, LIN_NOWHERE, &self->buffers[number], &err));
    CHECK(lin_buffer_pin(self->buffers[number], side, LIN_WRITE, &address, &err));
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)address)[i] = byte_at(number, i);
    lin_buffer_unpin(self->buffers[number], side);
    return number;
}

static void discard(rig *self, size_t number)
{
    lin_buffer_release(self->buffers[number]);
    self->buffers[number] = NULL;
}

static void expect_intact(rig *self, size_t number, lin_side side)
{
    void *address = NULL;
    CHECK(lin_buffer_pin(self->buffers[number], side, LIN_READ, &address, &err));
    /* On the device, this test reads as a kernel would: after the queue. */
    if (side == LIN_DEVICE) CHECK(self->backend.device.wait_all(self->backend.state, &err));
    size_t wrong = 0;
    for (size_t i = 0; i < lin_buffer_bytes(self->buffers[number]); i++)
        wrong += ((unsigned char *)address)[i] != byte_at(number, i);
    lin_buffer_unpin(self->buffers[number], side);
    assert_int_equal(wrong, 0);
}

static bool on_device(const rig *self, size_t number)
{
    return lin_buffer_resides(self->buffers[number], LIN_DEVICE);
}

static void a_freed_block_is_reused(void **state)
{
    rig *self = open_rig(state, 10 * MIB, (lin_memory_settings){0});
    discard(self, make(self, LIN_DEVICE, MIB));
    make(self, LIN_DEVICE, MIB - KIB);
    assert_int_equal(count(self, LIN_EVENT_POOL_REUSE), 1);
    assert_int_equal(self->controls->allocations, 1);
}

static void eager_release_bypasses_the_pool(void **state)
{
    rig *self = open_rig(state, 10 * MIB, (lin_memory_settings){.eager_release = true});
    discard(self, make(self, LIN_DEVICE, MIB));
    assert_int_equal(self->controls->used, 0);
    assert_int_equal(count(self, LIN_EVENT_RELEASE), 1);
}

static void the_rungs_are_tried_in_order(void **state)
{
    rig *self = open_rig(state, 1000 * KIB, (lin_memory_settings){0});
    size_t live = make(self, LIN_DEVICE, 300 * KIB), cached = make(self, LIN_DEVICE, 300 * KIB);
    self->cached = lin_buffer_retain(self->buffers[cached]);
    discard(self, cached);
    discard(self, make(self, LIN_DEVICE, 400 * KIB));

    make(self, LIN_DEVICE, 250 * KIB);
    assert_int_equal(count(self, LIN_EVENT_POOL_RELEASE), 1);
    assert_non_null(self->cached);

    make(self, LIN_DEVICE, 250 * KIB);
    assert_null(self->cached);
    assert_int_equal(count(self, LIN_EVENT_EVICT), 0);

    make(self, LIN_DEVICE, 480 * KIB);
    assert_int_equal(count(self, LIN_EVENT_EVICT), 1);
    assert_false(on_device(self, live));
    expect_intact(self, live, LIN_DEVICE);
    assert_in_range(lin_memory_used(self->memory, LIN_DEVICE).peak, 1, 1000 * KIB);
}

/* Three buffers: the oldest is often used, the next rarely, and the newest just fits the need. */
static size_t victim_under(void **state, lin_eviction policy)
{
    rig *self = open_rig(state, 1000 * KIB, (lin_memory_settings){.eviction = policy});
    size_t often = make(self, LIN_DEVICE, 400 * KIB);
    for (int i = 0; i < 3; i++)
        expect_intact(self, often, LIN_DEVICE);
    make(self, LIN_DEVICE, 400 * KIB);
    expect_intact(self, make(self, LIN_DEVICE, 150 * KIB), LIN_DEVICE);
    make(self, LIN_DEVICE, 150 * KIB);
    assert_int_equal(count(self, LIN_EVENT_EVICT), 1);
    return !on_device(self, 0) ? 0 : !on_device(self, 1) ? 1 : 2;
}

static void lru_evicts_the_oldest(void **state)
{
    assert_int_equal(victim_under(state, LIN_EVICT_LEAST_RECENT), 0);
}

static void lfu_evicts_the_least_used(void **state)
{
    assert_int_equal(victim_under(state, LIN_EVICT_LEAST_FREQUENT), 1);
}

static void min_evict_evicts_the_smallest_that_suffices(void **state)
{
    assert_int_equal(victim_under(state, LIN_EVICT_FEWEST), 2);
}

static void a_clean_copy_leaves_without_a_download(void **state)
{
    rig *self = open_rig(state, MIB, (lin_memory_settings){0});
    expect_intact(self, make(self, LIN_HOST, MIB), LIN_DEVICE);
    make(self, LIN_DEVICE, MIB);
    assert_int_equal(count(self, LIN_EVENT_EVICT), 1);
    assert_int_equal(count(self, LIN_EVENT_DOWNLOAD), 0);
}

static void a_pinned_buffer_stays(void **state)
{
    rig *self = open_rig(state, MIB, (lin_memory_settings){0});
    size_t pinned = make(self, LIN_DEVICE, 600 * KIB), other = make(self, LIN_HOST, 600 * KIB);
    void *address = NULL;
    CHECK(lin_buffer_pin(self->buffers[pinned], LIN_DEVICE, LIN_READ, &address, &err));
    CHECK_FAILS(lin_buffer_pin(self->buffers[other], LIN_DEVICE, LIN_READ, &address, &err),
                LIN_ERR_MEMORY, "out of GPU memory");
    lin_buffer_unpin(self->buffers[pinned], LIN_DEVICE);
    expect_intact(self, other, LIN_DEVICE);
}

static void fragmentation_first_costs_the_pool(void **state)
{
    rig *self = open_rig(state, 100 * MIB, (lin_memory_settings){0});
    size_t live = make(self, LIN_DEVICE, MIB);
    discard(self, make(self, LIN_DEVICE, MIB));
    self->controls->most_blocks = 1;
    make(self, LIN_DEVICE, 2 * MIB);
    assert_int_equal(count(self, LIN_EVENT_FORCE_POOL), 1);
    assert_int_equal(count(self, LIN_EVENT_FORCE_UNPINNED), 0);
    assert_true(on_device(self, live));
}

static void fragmentation_then_costs_all_that_is_unpinned(void **state)
{
    rig *self = open_rig(state, 100 * MIB, (lin_memory_settings){0});
    size_t pinned = make(self, LIN_DEVICE, MIB), first = make(self, LIN_DEVICE, MIB);
    size_t second = make(self, LIN_DEVICE, MIB);
    discard(self, make(self, LIN_DEVICE, MIB));
    void *address = NULL;
    CHECK(lin_buffer_pin(self->buffers[pinned], LIN_DEVICE, LIN_READ, &address, &err));
    self->controls->most_blocks = 1;
    make(self, LIN_DEVICE, 2 * MIB);
    lin_buffer_unpin(self->buffers[pinned], LIN_DEVICE);

    assert_int_equal(count(self, LIN_EVENT_FORCE_POOL), 1);
    assert_int_equal(count(self, LIN_EVENT_FORCE_UNPINNED), 1);
    assert_int_equal(count(self, LIN_EVENT_ALLOCATE_REFUSED), 2);
    assert_true(on_device(self, pinned) && !on_device(self, first) && !on_device(self, second));
    expect_intact(self, first, LIN_HOST);
    expect_intact(self, second, LIN_HOST);
}

static void another_process_may_take_the_memory(void **state)
{
    rig *self = open_rig(state, 100 * MIB, (lin_memory_settings){0});
    self->controls->capacity = 3 * MIB;
    size_t first = make(self, LIN_DEVICE, 2 * MIB), second = make(self, LIN_DEVICE, 2 * MIB);
    expect_intact(self, first, LIN_DEVICE);
    expect_intact(self, second, LIN_DEVICE);
    assert_int_equal(count(self, LIN_EVENT_FORCE_UNPINNED), 1);
    assert_in_range(lin_memory_used(self->memory, LIN_DEVICE).budget, 2 * MIB, 3 * MIB);
}

static void the_ring_carries_more_than_it_holds(void **state)
{
    rig *self = open_rig(state, 200 * MIB, (lin_memory_settings){0});
    expect_intact(self, make(self, LIN_HOST, 100), LIN_DEVICE);
    expect_intact(self, make(self, LIN_HOST, 43 * MIB + 5), LIN_DEVICE);
    expect_intact(self, make(self, LIN_DEVICE, 43 * MIB + 5), LIN_HOST);
    assert_int_equal(lin_events_total(self->events, LIN_EVENT_UPLOAD, LIN_DEVICE).bytes,
                     43 * MIB + 105);
}

static void an_update_drops_the_other_copy(void **state)
{
    rig *self = open_rig(state, MIB, (lin_memory_settings){0});
    lin_buffer *buffer = self->buffers[make(self, LIN_HOST, KIB)];
    void *address = NULL;
    CHECK(lin_buffer_pin(buffer, LIN_DEVICE, LIN_ZERO, &address, &err));
    lin_buffer_unpin(buffer, LIN_DEVICE);
    assert_false(lin_buffer_resides(buffer, LIN_HOST));
    CHECK(lin_buffer_pin(buffer, LIN_HOST, LIN_UPDATE, &address, &err));
    assert_memory_equal(address, (char[KIB]){0}, KIB);
    lin_buffer_unpin(buffer, LIN_HOST);
    assert_false(lin_buffer_resides(buffer, LIN_DEVICE));
    assert_int_equal(count(self, LIN_EVENT_ZERO), 1);
}

static void values_go_down_to_disk_and_back(void **state)
{
    rig *self = open_rig(state, 2 * MIB, (lin_memory_settings){.host_budget = 2 * MIB});
    for (int i = 0; i < 8; i++)
        make(self, LIN_DEVICE, MIB);
    assert_int_equal(lin_events_total(self->events, LIN_EVENT_EVICT, LIN_HOST).count, 4);
    for (size_t i = 0; i < 8; i++)
        expect_intact(self, i, i % 2 ? LIN_HOST : LIN_DEVICE);
    assert_int_equal(lin_memory_used(self->memory, LIN_HOST).peak, 2 * MIB);
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_freed_block_is_reused, close_rig),
        cmocka_unit_test_teardown(eager_release_bypasses_the_pool, close_rig),
        cmocka_unit_test_teardown(the_rungs_are_tried_in_order, close_rig),
        cmocka_unit_test_teardown(lru_evicts_the_oldest, close_rig),
        cmocka_unit_test_teardown(lfu_evicts_the_least_used, close_rig),
        cmocka_unit_test_teardown(min_evict_evicts_the_smallest_that_suffices, close_rig),
        cmocka_unit_test_teardown(a_clean_copy_leaves_without_a_download, close_rig),
        cmocka_unit_test_teardown(a_pinned_buffer_stays, close_rig),
        cmocka_unit_test_teardown(fragmentation_first_costs_the_pool, close_rig),
        cmocka_unit_test_teardown(fragmentation_then_costs_all_that_is_unpinned, close_rig),
        cmocka_unit_test_teardown(another_process_may_take_the_memory, close_rig),
        cmocka_unit_test_teardown(the_ring_carries_more_than_it_holds, close_rig),
        cmocka_unit_test_teardown(an_update_drops_the_other_copy, close_rig),
        cmocka_unit_test_teardown(values_go_down_to_disk_and_back, close_rig),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
