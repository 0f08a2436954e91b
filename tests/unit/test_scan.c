/* test_scan.c: scans past the budgets, on the test device and on the card.
 *
 * Copies in the main queue stand in for kernels. The test device runs them as late as it may, so
 * a slot that is filled or drained out of turn shows as wrong data. */
#include "cpu/cpu.h"
#include "engine/engine.h"
#include "memory/scan.h"
#include "support/check.h"
#include "support/test_device.h"

#define MIB ((size_t)1 << 20)

enum { PAGES = 16, PAGE_BYTES = 256 << 10, ROOMY = 256 };

typedef struct rig {
    lin_engine *engine;
    lin_engine *scanner; /* the same, or a shard */
    lin_side side;
    lin_buffer *pages[PAGES];
    lin_scan_span spans[PAGES];
    int marks[PAGES]; /* what each page should hold */
    lin_scan *scan;
    unsigned char seen[PAGES][PAGE_BYTES], written[PAGES][PAGE_BYTES];
} rig;

/* Budgets are in pages. Without one for the device, the scans are the host's. */
typedef struct conditions {
    size_t host, device;
    bool foreign, cuda;
} conditions;

static void fill_page(unsigned char *page, int mark)
{
    for (size_t i = 0; i < PAGE_BYTES; i++)
        page[i] = mark == 0 ? 0 : (unsigned char)((size_t)mark * 31 + i * 7 + i / 4099);
}

static void expect_page(const unsigned char *page, int mark)
{
    static unsigned char wanted[PAGE_BYTES];
    fill_page(wanted, mark);
    assert_int_equal(memcmp(page, wanted, PAGE_BYTES), 0);
}

static void write_page(rig *self, size_t page, int mark)
{
    void *address = NULL;
    CHECK(lin_buffer_pin(self->pages[page], LIN_HOST, LIN_WRITE, &address, &err));
    fill_page(address, self->marks[page] = mark);
    lin_buffer_unpin(self->pages[page], LIN_HOST);
}

static void start_device(rig *self, conditions given)
{
    lin_error absent;
    if (lin_engine_start_device(self->engine, &absent) != LIN_OK) {
        if (getenv("LINEAL_REQUIRE_GPU")) fail_msg("%s", absent.message);
        skip();
    }
    if (!given.foreign) return;
    lin_lane_settings lane = {.device = LIN_DEVICE_ALWAYS,
                              .host_budget = ROOMY * PAGE_BYTES,
                              .device_budget = given.device * PAGE_BYTES};
    CHECK(lin_engine_new_lane(self->engine, &lane, &self->scanner, &err));
    CHECK(lin_engine_start_device(self->scanner, &err));
}

static rig *open_rig(void **state, conditions given)
{
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    lin_settings settings = {.threads = 2,
                             .host_budget = given.host * PAGE_BYTES,
                             .device_budget = given.device * PAGE_BYTES};
    lin_backend host;
    CHECK(lin_cpu_open(&host, &err));
    CHECK(
        lin_engine_new(&settings, host, given.cuda ? NULL : test_device_open, &self->engine, &err));
    self->scanner = self->engine;
    self->side = given.device > 0 ? LIN_DEVICE : LIN_HOST;
    if (given.device > 0) start_device(self, given);
    for (size_t i = 0; i < PAGES; i++) {
        CHECK(lin_buffer_new(lin_engine_memory(self->engine), PAGE_BYTES, LIN_NOWHERE,
                             &self->pages[i], &err));
        self->spans[i] = (lin_scan_span){self->pages[i], 0, PAGE_BYTES, LIN_READ};
        write_page(self, i, (int)i + 1);
    }
    return self;
}

static size_t live_bytes(lin_engine *engine)
{
    lin_memory *memory = lin_engine_memory(engine);
    lin_memory_trim(memory);
    return lin_memory_used(memory, LIN_HOST).live + lin_memory_used(memory, LIN_DEVICE).live;
}

static int close_rig(void **state)
{
    rig *self = *state;
    if (!self) return 0;
    lin_scan_close(self->scan);
    for (size_t i = 0; i < PAGES; i++)
        lin_buffer_release(self->pages[i]);
    size_t live = live_bytes(self->engine) + live_bytes(self->scanner);
    if (self->scanner != self->engine) lin_engine_free(self->scanner);
    lin_engine_free(self->engine);
    free(self);
    *state = NULL;
    return live == 0 ? 0 : -1;
}

static void close_scan(rig *self)
{
    lin_scan_close(self->scan);
    self->scan = NULL;
}

static void open_scan(rig *self, lin_access access)
{
    close_scan(self);
    for (size_t i = 0; i < PAGES; i++)
        self->spans[i].access = access;
    lin_scan_plan plan = {self->side, self->spans, PAGES, .width = 1, .repeated = true};
    CHECK(lin_scan_open(lin_engine_memory(self->scanner), &plan, &self->scan, &err));
}

static void run_kernel(rig *self, size_t page, void *address, bool writes)
{
    const lin_device *device = lin_engine_device(self->scanner);
    if (!device) {
        memcpy(self->seen[page], address, PAGE_BYTES);
        if (writes) memcpy(address, self->written[page], PAGE_BYTES);
        return;
    }
    CHECK(device->download(device->state, LIN_QUEUE_MAIN, self->seen[page], address, PAGE_BYTES,
                           &err));
    if (writes)
        CHECK(device->upload(device->state, LIN_QUEUE_MAIN, address, self->written[page],
                             PAGE_BYTES, &err));
}

/* Visits every page, `stride` apart, checks what it held, and adds `change` to its mark. */
static void pass(rig *self, size_t stride, int change)
{
    for (size_t i = 0; i < PAGES; i++) {
        size_t page = i * stride % PAGES;
        void *address = NULL;
        CHECK(lin_scan_step(self->scan, page, &address, &err));
        if (change == 0) lin_scan_unchanged(self->scan);
        if (change != 0) fill_page(self->written[page], self->marks[page] + change);
        run_kernel(self, page, address, change != 0);
    }
    const lin_device *device = lin_engine_device(self->scanner);
    if (device) CHECK(device->wait_all(device->state, &err));
    for (size_t page = 0; page < PAGES; page++) {
        expect_page(self->seen[page], self->marks[page]);
        self->marks[page] += change;
    }
}

static void expect_flushed(rig *self)
{
    CHECK(lin_scan_flush(self->scan, &err));
    for (size_t page = 0; page < PAGES; page++) {
        CHECK(lin_buffer_read(self->pages[page], 0, PAGE_BYTES, self->seen[page], &err));
        expect_page(self->seen[page], self->marks[page]);
    }
}

static size_t pages_moved(const rig *self, lin_event_kind kind, lin_side side)
{
    return lin_events_total(lin_engine_events(self->engine), kind, side).bytes / PAGE_BYTES;
}

static void read_and_write(rig *self)
{
    open_scan(self, LIN_READ);
    pass(self, 1, 0);
    pass(self, 1, 0);
    CHECK(lin_scan_flush(self->scan, &err));
    for (size_t page = 0; page < PAGES; page++)
        write_page(self, page, 20 + (int)page);
    pass(self, 1, 0);

    open_scan(self, LIN_UPDATE);
    pass(self, 1, 1);
    pass(self, 7, 2);
    pass(self, 1, 0);
    expect_flushed(self);
    pass(self, 15, 3);
    expect_flushed(self);

    open_scan(self, LIN_ZERO);
    memset(self->marks, 0, sizeof self->marks);
    pass(self, 1, 0);
    pass(self, 1, 5);
    expect_flushed(self);
    open_scan(self, LIN_READ);
    pass(self, 3, 0);
}

static void try_budgets(void **state, bool cuda)
{
    static const size_t hosts[] = {ROOMY, 8}, devices[] = {0, 1, 2, 3, 10, ROOMY};
    for (size_t i = 0; i < LIN_COUNT(hosts) * LIN_COUNT(devices) * 2; i++) {
        conditions given = {hosts[i % 2], devices[i / 4], i / 2 % 2, cuda};
        if (given.device == 0 && (given.foreign || cuda)) continue;
        rig *self = open_rig(state, given);
        read_and_write(self);
        assert_in_range(lin_memory_used(lin_engine_memory(self->scanner), LIN_DEVICE).peak, 0,
                        given.device * PAGE_BYTES);
        assert_int_equal(close_rig(state), 0);
    }
}

static void every_budget_gives_the_same_pages(void **state)
{
    try_budgets(state, false);
}

static void every_budget_gives_the_same_pages_on_cuda(void **state)
{
    try_budgets(state, true);
}

static void pages_that_cannot_be_locked_are_copied(void **state)
{
    rig *self = open_rig(state, (conditions){.host = ROOMY, .device = 6});
    test_device_controls_of(lin_engine_device(self->engine))->refuse_locks = true;
    read_and_write(self);
    assert_int_equal(pages_moved(self, LIN_EVENT_LOCK, LIN_HOST), 0);
}

static void expect_a_fixed_share(rig *self)
{
    for (int i = 0; i < 3; i++) {
        open_scan(self, LIN_READ);
        assert_false(lin_scan_is_resident(self->scan));
        pass(self, 1, 0);
    }
    close_scan(self);
    assert_int_equal(pages_moved(self, LIN_EVENT_UPLOAD, LIN_DEVICE), 8);
    assert_int_equal(pages_moved(self, LIN_EVENT_STREAM, LIN_DEVICE), 3 * 8);
}

static void the_same_pages_stay_from_scan_to_scan(void **state)
{
    rig *self = open_rig(state, (conditions){.host = ROOMY, .device = 11});
    expect_a_fixed_share(self);
    assert_int_equal(pages_moved(self, LIN_EVENT_LOCK, LIN_HOST), 8);
    for (size_t page = 0; page < PAGES; page++)
        assert_int_equal(lin_buffer_resides(self->pages[page], LIN_DEVICE), page % 2 == 0);
}

static void so_do_those_of_another_manager(void **state)
{
    expect_a_fixed_share(
        open_rig(state, (conditions){.host = ROOMY, .device = 11, .foreign = true}));
}

/* Makes the spans parts of one buffer, which takes the place of the pages. */
static lin_buffer *join_pages(rig *self)
{
    lin_buffer *whole = NULL;
    void *address = NULL;
    CHECK(lin_buffer_new(lin_engine_memory(self->engine), (size_t)PAGES * PAGE_BYTES, LIN_NOWHERE,
                         &whole, &err));
    for (size_t i = 0; i < PAGES; i++) {
        lin_buffer_release(self->pages[i]);
        self->pages[i] = NULL;
    }
    CHECK(lin_buffer_pin(whole, LIN_HOST, LIN_WRITE, &address, &err));
    for (size_t i = 0; i < PAGES; i++) {
        self->spans[i] = (lin_scan_span){whole, i * PAGE_BYTES, PAGE_BYTES, LIN_READ};
        fill_page((unsigned char *)address + i * PAGE_BYTES, self->marks[i]);
    }
    lin_buffer_unpin(whole, LIN_HOST);
    return self->pages[0] = whole;
}

static void so_do_the_parts_of_one_buffer(void **state)
{
    rig *self = open_rig(state, (conditions){.host = ROOMY, .device = 11});
    join_pages(self);
    expect_a_fixed_share(self);
}

static void parts_are_read_from_disk_without_the_whole(void **state)
{
    rig *self = open_rig(state, (conditions){.host = 8});
    lin_buffer *whole = join_pages(self);
    CHECK(lin_buffer_evict(whole, LIN_HOST, &err));
    for (int i = 0; i < 2; i++) {
        open_scan(self, LIN_READ);
        pass(self, 1, 0);
    }
    assert_false(lin_buffer_resides(whole, LIN_HOST));
    assert_int_equal(pages_moved(self, LIN_EVENT_RESTORE, LIN_HOST), PAGES + (PAGES - 5));
}

static void clean_pages_are_not_written_again(void **state)
{
    rig *self = open_rig(state, (conditions){.host = 8});
    for (int i = 0; i < 4; i++) {
        open_scan(self, i % 2 ? LIN_READ : LIN_UPDATE);
        pass(self, 1, 0);
    }
    assert_in_range(pages_moved(self, LIN_EVENT_SPILL, LIN_HOST), 8, PAGES);
    assert_int_equal(lin_memory_used(lin_engine_memory(self->engine), LIN_HOST).peak,
                     8 * PAGE_BYTES);
}

static void a_span_that_a_step_has_twice_travels_once(void **state)
{
    rig *self = open_rig(state, (conditions){.host = ROOMY, .device = 3});
    lin_scan_span spans[PAGES][3] = {0};
    for (size_t i = 0; i < PAGES; i++)
        spans[i][0] = spans[i][2] = self->spans[i];
    lin_scan_plan plan = {LIN_DEVICE, spans[0], PAGES, .width = 3};
    CHECK(lin_scan_open(lin_engine_memory(self->engine), &plan, &self->scan, &err));
    for (size_t i = 0; i < PAGES; i++) {
        void *addresses[3];
        CHECK(lin_scan_step(self->scan, i, addresses, &err));
        assert_true(addresses[0] && addresses[0] == addresses[2] && !addresses[1]);
    }
    close_scan(self);
    assert_int_equal(pages_moved(self, LIN_EVENT_STREAM, LIN_DEVICE), PAGES);
}

static void a_scan_makes_do_with_what_another_process_leaves(void **state)
{
    rig *self = open_rig(state, (conditions){.host = ROOMY, .device = ROOMY});
    lin_memory *memory = lin_engine_memory(self->engine);
    test_device_controls *controls = test_device_controls_of(lin_engine_device(self->engine));
    controls->capacity = (size_t)6 * PAGE_BYTES;
    read_and_write(self);
    assert_in_range(lin_memory_used(memory, LIN_DEVICE).budget, 1, controls->capacity);

    controls->capacity = 1024 * MIB;
    open_scan(self, LIN_READ);
    assert_true(lin_scan_is_resident(self->scan));
    pass(self, 1, 0);
}

static void or_with_what_fragments_allow(void **state)
{
    rig *self = open_rig(state, (conditions){.host = ROOMY, .device = ROOMY});
    test_device_controls_of(lin_engine_device(self->engine))->most_blocks = 5;
    read_and_write(self);
}

static void a_step_that_cannot_fit_is_refused(void **state)
{
    rig *self = open_rig(state, (conditions){.host = ROOMY, .device = 1});
    lin_scan_plan plan = {LIN_DEVICE, self->spans, PAGES / 2, .width = 2};
    CHECK_FAILS(lin_scan_open(lin_engine_memory(self->engine), &plan, &self->scan, &err),
                LIN_ERR_MEMORY, "out of GPU memory");
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_budget_gives_the_same_pages, close_rig),
        cmocka_unit_test_teardown(every_budget_gives_the_same_pages_on_cuda, close_rig),
        cmocka_unit_test_teardown(pages_that_cannot_be_locked_are_copied, close_rig),
        cmocka_unit_test_teardown(the_same_pages_stay_from_scan_to_scan, close_rig),
        cmocka_unit_test_teardown(so_do_those_of_another_manager, close_rig),
        cmocka_unit_test_teardown(so_do_the_parts_of_one_buffer, close_rig),
        cmocka_unit_test_teardown(parts_are_read_from_disk_without_the_whole, close_rig),
        cmocka_unit_test_teardown(clean_pages_are_not_written_again, close_rig),
        cmocka_unit_test_teardown(a_span_that_a_step_has_twice_travels_once, close_rig),
        cmocka_unit_test_teardown(a_scan_makes_do_with_what_another_process_leaves, close_rig),
        cmocka_unit_test_teardown(or_with_what_fragments_allow, close_rig),
        cmocka_unit_test_teardown(a_step_that_cannot_fit_is_refused, close_rig),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
