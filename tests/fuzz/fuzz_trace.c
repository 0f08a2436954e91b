/* Replays a trace, ours or SystemDS's. One of ours that replays must also fold and unfold. */
#include "dml/systemds_trace.h"
#include "fuzz/bounded.h"
#include "graph/trace_loops.h"

enum { MOST_LINES = 2000 };

static const char input[] = "1,2\n3,5\n";

/* A slash passes only as an operator's name. "%2" may spell a slash or a dot. */
/* A slash passes only as an operator's name. "%2" may spell a slash or a dot. */
static bool may_leave_scratch(lin_span text)
{
    for (const char *at = text.begin; at < text.end; at++) {
        lin_span before = {at - LIN_MIN(at - text.begin, 5), at};
        if (*at == '/' && !lin_span_spells(before, " (I) ") && !lin_span_spells(before, "(I) %"))
            return true;
    }
    return lin_span_contains(text, "%2") || lin_span_contains(text, "..");
}

static lin_status unfold(lin_text *trace)
{
    lin_error err = {0};
    lin_unfolding how = {.path = "trace", .most_lines = MOST_LINES};
    lin_status status = lin_trace_unfold(trace, &how, &err);
    free(how.folds.items);
    fuzz_succeeded(status, &err);
    return status;
}

static void check_folding(const lin_text *whole)
{
    lin_error err;
    lin_text again = {0};
    lin_text_add(&again, whole->data);
    FUZZ_EXPECT(lin_trace_fold(&again, &err) == LIN_OK && unfold(&again) == LIN_OK);
    FUZZ_EXPECT(strcmp(again.data, whole->data) == 0);
    lin_text_free(&again);
}

static bool replays(const uint8_t *data, size_t size)
{
    lin_error err = {0};
    if (!bounded) fuzz_file("in.csv", input, strlen(input));
    const char *path = fuzz_file("trace", data, size);
    lin_status status = lin_replay(begin_bounded(), path, "out", NULL, &err);
    end_bounded();
    return fuzz_succeeded(status, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lin_span text = {(const char *)data, (const char *)data + size};
    if (may_leave_scratch(text)) return 0;
    lin_text whole = {0};
    lin_text_append(&whole, text.begin, size);
    if (unfold(&whole) != LIN_ERR_UNSUPPORTED && replays(data, size) && !sds_is_trace(text) &&
        !strchr(whole.data, '\r'))
        check_folding(&whole);
    lin_text_free(&whole);
    return 0;
}
