#include "cli/progress.h"

#include "base/clock.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PLAIN_LINES = 10, BAR_WIDTH = 20, USUAL_WIDTH = 80, ROUNDS_PER_SCORING_TIME = 20 };
static const double least_pause = 0.1;

const char *cli_clear_line(void)
{
    const char *kind = getenv("TERM");
    bool draws = isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0) && cli_speaks();
    return draws ? "\r\033[K" : "";
}

void cli_note(const char *format, ...)
{
    if (!cli_speaks()) return;
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%slineal: ", cli_clear_line());
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
}

static bool is_due(const cli_progress *progress, int round)
{
    if (round == progress->rounds) return true;
    if (*cli_clear_line()) return lin_clock_seconds() >= progress->next_drawing;
    return round % ((progress->rounds - 1) / PLAIN_LINES + 1) == 0;
}

bool cli_wants_scores(void *user, int round)
{
    cli_progress *progress = user;
    progress->scoring_started = lin_clock_seconds();
    return is_due(progress, round);
}

static void word_scores(cli_progress *progress, const lin_round_report *report)
{
    const cli_words *valid = progress->valid;
    const double *score = report->scores;
    progress->scores.length = 0;
    for (size_t set = 0; set < LIN_MAX(valid->count, (size_t)1); set++) {
        lin_text_printf(&progress->scores, "%s%s", set ? "; " : "",
                        valid->count ? "valid" : "train");
        if (valid->count > 1) lin_text_printf(&progress->scores, "%zu", set + 1);
        for (int i = 0; i < report->metric_count; i++)
            lin_text_printf(&progress->scores, " %s %.6g", report->metrics[i], *score++);
    }
}

static void draw_bar(cli_progress *progress)
{
    double now = lin_clock_seconds();
    char bar[BAR_WIDTH + 1] = "", left[48] = "", line[512];
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int64_t)progress->round * BAR_WIDTH / progress->rounds ? '#' : '-';
    int timed = progress->round - progress->resumed - 1;
    if (timed > 0) {
        double pace = (now - progress->first_round_ended) / timed;
        long seconds = lround(pace * (progress->rounds - progress->round));
        (void)snprintf(left, sizeof left, "%ld:%02ld left  ", seconds / 60, seconds % 60);
    }
    (void)snprintf(line, sizeof line, "[%s] %d/%d  %s%s", bar, progress->round, progress->rounds,
                   left, lin_text_string(&progress->scores));
    struct winsize size = {0};
    int width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
    (void)fprintf(stderr, "%s%.*s", cli_clear_line(), width - 1, line);

    double cost = progress->scoring_started > 0 ? now - progress->scoring_started : 0;
    progress->next_drawing = now + fmax(least_pause, fmin(cost * ROUNDS_PER_SCORING_TIME, 2));
}

bool cli_report_round(void *user, const lin_round_report *report)
{
    cli_progress *progress = user;
    progress->round = report->round;
    progress->resumed = report->resumed;
    if (report->round == 1 && report->resumed > 0)
        cli_note("the checkpoint has %d round%s", report->resumed, report->resumed > 1 ? "s" : "");
    if (report->round <= report->resumed + 1) progress->first_round_ended = lin_clock_seconds();
    if (report->scores && is_due(progress, report->round)) {
        word_scores(progress, report);
        if (*cli_clear_line())
            draw_bar(progress);
        else
            cli_note("round %d of %d: %s", report->round, report->rounds,
                     lin_text_string(&progress->scores));
    }
    return cli_check_interrupt(NULL) == LIN_OK;
}
