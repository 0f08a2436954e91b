/* test_recorder.c: what a recorder gives a device, and when. */
#include "graph/recorder.h"
#include "support/check.h"

/* A launch is a letter, and a queue is the text that it has been given. */
typedef struct queue {
    char text[1 << 14];
    size_t length;
} queue;

typedef struct rig {
    lin_recorder *recorder;
    queue main;
    int begun, alive;
    bool refuses;
    uint64_t replays;
} rig;

static lin_status write_letter(void *opaque, const void *letter, lin_error *err)
{
    queue *to = opaque;
    if (*(const char *)letter == '!') return lin_fail(err, LIN_ERR_DEVICE, "a bad launch");
    to->text[to->length++] = *(const char *)letter;
    to->text[to->length] = 0;
    return LIN_OK;
}

static void *main_queue(void *state)
{
    return &((rig *)state)->main;
}

static void *begin(void *state)
{
    rig *self = state;
    self->begun++;
    return self->refuses ? NULL : calloc(1, sizeof(queue));
}

static void *finish(void *state, void *recording)
{
    ((rig *)state)->alive++;
    return recording;
}

static lin_status replay(void *state, void *recording, lin_error *err)
{
    for (const char *letter = ((queue *)recording)->text; *letter; letter++)
        LIN_TRY(write_letter(main_queue(state), letter, err));
    return LIN_OK;
}

static void discard(void *state, void *recording)
{
    ((rig *)state)->alive--;
    free(recording);
}

static int open_rig(void **state)
{
    rig *self = *state = calloc(1, sizeof *self);
    if (!self) abort();
    CHECK(lin_recorder_new((lin_recording_device){self, main_queue, begin, finish, replay, discard},
                           &self->recorder, &err));
    return 0;
}

static int close_rig(void **state)
{
    rig *self = *state;
    lin_recorder_free(self->recorder);
    int alive = self->alive;
    free(self);
    return alive;
}

static void launch(rig *self, const char *letters)
{
    for (; *letters; letters++)
        CHECK(lin_recorder_launch(self->recorder, write_letter, letters, 1, &err));
}

/* However it gets there, the device must be given these letters. */
static void trips(rig *self, const char *letters, int count)
{
    for (int i = 0; i < count; i++) {
        self->main.length = 0;
        lin_recorder_hold(self->recorder);
        launch(self, letters);
        CHECK(lin_recorder_release(self->recorder, &self->replays, &err));
        assert_int_equal(self->main.length, strlen(letters));
        assert_string_equal(self->main.text, letters);
    }
}

static void launches_wait_only_while_it_is_held(void **state)
{
    rig *self = *state;
    launch(self, "a");
    lin_recorder_hold(self->recorder);
    launch(self, "bc");
    assert_string_equal(self->main.text, "a");
    lin_recorder_flush(self->recorder);
    launch(self, "d");
    assert_string_equal(self->main.text, "abc");
    CHECK(lin_recorder_release(self->recorder, &self->replays, &err));
    assert_string_equal(self->main.text, "abcd");
}

static void a_list_that_keeps_coming_is_recorded_once(void **state)
{
    rig *self = *state;
    trips(self, "abc", LIN_RECORD_AFTER - 1);
    assert_int_equal(self->begun, 0);
    trips(self, "abc", 10);
    trips(self, "abd", 1);
    trips(self, "abc", 1);
    assert_int_equal(self->begun, 1);
    assert_int_equal(self->replays, 11);
}

static void a_short_list_is_not_recorded(void **state)
{
    rig *self = *state;
    trips(self, "ab", 100);
    assert_int_equal(self->begun, 0);
}

static void lists_that_come_once_displace_only_idle_recordings(void **state)
{
    rig *self = *state;
    trips(self, "abc", LIN_RECORD_AFTER);
    for (int i = 0; i < 20000; i++) {
        char other[] = {(char)('A' + i % 50), (char)('A' + i / 50 % 50), (char)('A' + i / 2500),
                        'z', 0};
        trips(self, other, 1);
        if (i < 5000) trips(self, "abc", 1);
    }
    assert_int_equal(self->replays, 5001);
    assert_int_equal(self->begun, 1);
    assert_int_equal(self->alive, 0);
}

static void a_very_long_list_goes_in_parts(void **state)
{
    char letters[10000] = {0};
    for (size_t i = 0; i + 1 < sizeof letters; i++)
        letters[i] = (char)('a' + i % 23);
    trips(*state, letters, 2 * LIN_RECORD_AFTER);
}

static void a_device_that_cannot_record_is_asked_once(void **state)
{
    rig *self = *state;
    self->refuses = true;
    trips(self, "abc", 100);
    assert_int_equal(self->begun, 1);
    assert_int_equal(self->replays, 0);
}

static void each_holder_hears_of_a_late_failure(void **state)
{
    rig *self = *state;
    lin_recorder_hold(self->recorder);
    lin_recorder_hold(self->recorder);
    launch(self, "a!b");
    for (int i = 0; i < 2; i++)
        CHECK_FAILS(lin_recorder_release(self->recorder, &self->replays, &err), LIN_ERR_DEVICE,
                    "a bad launch");
    assert_string_equal(self->main.text, "a");
    trips(self, "abc", 1);
}

#define WITH_RIG(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        WITH_RIG(launches_wait_only_while_it_is_held),
        WITH_RIG(a_list_that_keeps_coming_is_recorded_once),
        WITH_RIG(a_short_list_is_not_recorded),
        WITH_RIG(lists_that_come_once_displace_only_idle_recordings),
        WITH_RIG(a_very_long_list_goes_in_parts),
        WITH_RIG(a_device_that_cannot_record_is_asked_once),
        WITH_RIG(each_holder_hears_of_a_late_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
