/* test_journal.c: what reports are made of, on made-up times. It is also run under TSan. */
#include "base/nesting.h"
#include "base/timeline.h"
#include "lineal.h"
#include "report/csv_cell.h"
#include "support/check.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void inner_events_are_counted_once(void **state)
{
    (void)state;
    lin_nesting *nesting = calloc(1, sizeof *nesting);
    assert_true(lin_nesting_add(nesting, 0, 1, false).all == 0);
    assert_true(lin_nesting_add(nesting, 3, 4, true).all == 0);
    assert_true(lin_nesting_add(nesting, 2, 5, false).all == 1);
    assert_true(lin_nesting_add(nesting, 6, 8, false).all == 0);
    lin_cover inner = lin_nesting_add(nesting, 1.5, 9, true);
    assert_true(inner.all == 5 && inner.charged == 1);
    inner = lin_nesting_add(nesting, 0, 10, false);
    assert_true(inner.all == 8.5 && inner.charged == 7.5);
    free(nesting);
}

static void very_many_inner_events_are_counted_closely(void **state)
{
    (void)state;
    enum { EVENTS = 100000, OUTER_START = 30000 };
    lin_nesting *nesting = calloc(1, sizeof *nesting);
    for (int i = 0; i < EVENTS; i++)
        lin_nesting_add(nesting, i, i + (i < OUTER_START ? 1 : 0.25), false);
    double inner = lin_nesting_add(nesting, OUTER_START, EVENTS, false).all;
    assert_true(fabs(inner - 0.25 * (EVENTS - OUTER_START)) < 0.01 * EVENTS);
    free(nesting);
}

static void a_full_timeline_keeps_its_sums_and_its_long_slices(void **state)
{
    (void)state;
    enum { EVENTS = 1000000, LONG_ONE = 1234 };
    lin_timeline *timeline = calloc(1, sizeof *timeline);
    double now = 0;
    for (uint32_t i = 0; i < EVENTS; i++) {
        double seconds = i == LONG_ONE ? 1 : 1e-6;
        lin_timeline_add(timeline, (lin_slice){now, now + seconds, seconds, 1, 8, (float)seconds, i,
                                               .track = (uint8_t)(i % 3)});
        now += seconds;
    }
    uint64_t events = 0, bytes = 0, long_ones = 0;
    for (const lin_slice *each = timeline->slices; each < timeline->slices + timeline->count;
         each++) {
        events += each->count;
        bytes += each->bytes;
        long_ones += each->site == LONG_ONE && each->count == 1;
        assert_true(each->count == 1 || each->end - each->start < timeline->grain);
    }
    assert_int_equal(events, EVENTS);
    assert_int_equal(bytes, 8 * EVENTS);
    assert_int_equal(long_ones, 1);
    assert_in_range(timeline->count, LIN_MOST_SLICES / 8, LIN_MOST_SLICES);
    free(timeline);
}

static void levels_keep_a_brief_peak(void **state)
{
    (void)state;
    lin_levels *levels = calloc(1, sizeof *levels);
    lin_levels_set(levels, 0, 10);
    lin_levels_set(levels, 100, 999);
    lin_levels_set(levels, 100.001, 20);
    lin_levels_set(levels, 86400, 30);
    size_t at_peak = (size_t)(100 / levels->width);
    assert_int_equal(levels->buckets[at_peak - 1].most, 10);
    assert_int_equal(levels->buckets[at_peak].most, 999);
    assert_int_equal(levels->buckets[at_peak + 1].most, 20);
    assert_int_equal(levels->buckets[levels->count - 1].most, 30);
    free(levels);
}

static void cells_are_quoted_and_never_formulas(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"", ""},
                                           {"plain", "plain"},
                                           {"-1.5", "-1.5"},
                                           {"+2e3", "+2e3"},
                                           {"[1,0]", "\"[1,0]\""},
                                           {"a;=1", "\"a;=1\""},
                                           {"a\nb", "\"a\nb\""},
                                           {"-1+2", "'-1+2"},
                                           {"+a", "'+a"},
                                           {"@SUM(1)", "'@SUM(1)"},
                                           {"\t=1", "\"'\t=1\""},
                                           {"=F(\"x\")", "\"'=F(\"\"x\"\")\""}};
    for (size_t i = 0; i < LIN_COUNT(cases); i++) {
        lin_text text = {0};
        lin_add_report_cell(&text, cases[i][0]);
        assert_string_equal(lin_text_string(&text), cases[i][1]);
        lin_text_free(&text);
    }
}

/* ---- The C interface ----------------------------------------------------------------------- */

static void *run_loop(void *context)
{
    lin_error err;
    lin_script *script = NULL;
    lin_status status = lin_script_from_text(
        context, "x = seq(1, 9); for (i in 1:500) x = x + 1; print(sum(x))", &script, &err);
    if (status == LIN_OK) status = lin_script_run(script, &err);
    lin_script_free(script);
    return status == LIN_OK ? context : NULL;
}

static void expect_in_report(lin_context *context, lin_report report, const char *part)
{
    char *text = NULL;
    CHECK(lin_context_report(context, report, &text, &err));
    assert_non_null(strstr(text, part));
    free(text);
}

static void recordings_come_and_go_while_others_work(void **state)
{
    (void)state;
    lin_error refusal;
    lin_context *context = NULL;
    char *text = NULL;
    CHECK(lin_context_new(NULL, &context, &err));
    assert_int_equal(lin_context_report(context, LIN_REPORT_PAGE, &text, &refusal),
                     LIN_ERR_ARGUMENT);
    assert_non_null(strstr(refusal.message, "lin_context_start_recording"));

    pthread_t threads[2];
    for (size_t i = 0; i < LIN_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_loop, context), 0);
    for (int i = 0; i < 10; i++) {
        CHECK(lin_context_start_recording(context, NULL, &err));
        assert_int_equal(lin_context_start_recording(context, "again", &refusal), LIN_ERR_ARGUMENT);
        expect_in_report(context, LIN_REPORT_PAGE, "\"outcome\":\"running\"");
        lin_context_stop_recording(context, LIN_ERR_IO, "my own fault");
        expect_in_report(context, LIN_REPORT_TIMELINE, "my own fault");
    }
    for (size_t i = 0; i < LIN_COUNT(threads); i++) {
        void *succeeded = NULL;
        pthread_join(threads[i], &succeeded);
        assert_non_null(succeeded);
    }
    lin_context_free(context);
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inner_events_are_counted_once),
        cmocka_unit_test(very_many_inner_events_are_counted_closely),
        cmocka_unit_test(a_full_timeline_keeps_its_sums_and_its_long_slices),
        cmocka_unit_test(levels_keep_a_brief_peak),
        cmocka_unit_test(cells_are_quoted_and_never_formulas),
        cmocka_unit_test(recordings_come_and_go_while_others_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
