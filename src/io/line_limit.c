#include "io/line_limit.h"

#include "io/npy.h"
#include "io/source_input.h"

enum { STEP_BYTES = 2 << 20 };

bool lin_has_lines(lin_span start)
{
    return !lin_span_starts_with(start, LIN_SEQUENCE_MAGIC) &&
           !lin_span_starts_with(start, LIN_NPY_MAGIC);
}

/* NULL if no line ends in the text. */
static const char *last_line_start(lin_span text)
{
    const char *lf = memrchr(text.begin, '\n', lin_span_length(text));
    if (lf) text.begin = lf;
    const char *cr = memrchr(text.begin, '\r', lin_span_length(text));
    return cr ? cr + 1 : lf ? lf + 1 : NULL;
}

size_t lin_open_line_bytes(size_t before, lin_span text)
{
    const char *start = last_line_start(text);
    return start ? (size_t)(text.end - start) : before + lin_span_length(text);
}

lin_status lin_check_line_limit(const lin_part *part, lin_error *err)
{
    if (!lin_has_lines(part->text)) return LIN_OK;
    for (lin_span rest = part->text; lin_span_length(rest) > LIN_MOST_READ_LINE_BYTES;) {
        const char *start = NULL, *end = rest.begin + LIN_MOST_READ_LINE_BYTES + 1;
        while (!start && end > rest.begin) {
            lin_span step = {end - LIN_MIN(end - rest.begin, STEP_BYTES), end};
            start = last_line_start(step);
            lin_part_forget(part, step);
            end = step.begin;
        }
        if (!start)
            return lin_fail_at(err, part, rest,
                               "this line is longer than the limit of %d GiB\n"
                               "The formats \"binary\" and \"npy\" have no lines.",
                               LIN_MOST_READ_LINE_BYTES >> 30);
        rest.begin = start;
    }
    return LIN_OK;
}
