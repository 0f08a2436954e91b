/* report_page.c: --report, one page that needs nothing else. */
#include "api/reports.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_escaped(lin_text *page, const char *text)
{
    for (; *text; text++) {
        if (*text == '<' || *text == '>' || *text == '&')
            lin_text_printf(page, "&#%d;", *text);
        else
            lin_text_append(page, text, 1);
    }
}

static void add_row(lin_text *page, const lin_hitter *hitter)
{
    lin_text_printf(page, "<tr><td>%" PRIu32 ":%" PRIu32 "%s<td>", hitter->where.line,
                    hitter->where.column, hitter->where.file > 0 ? " (sourced)" : "");
    add_escaped(page, hitter->opcode);
    lin_text_printf(page, "<td>%s<td>%.3f<td>%" PRIu64 "<td>%" PRIu64 "\n",
                    hitter->side == LIN_HOST ? "CPU" : "GPU", hitter->seconds, hitter->count,
                    hitter->hits);
}

lin_status lin_report_page(lin_engine *engine, int heavy_hitters, lin_text *page, lin_error *err)
{
    lin_hitter *hitters = NULL;
    size_t count = 0;
    LIN_TRY(lin_heavy_hitters(engine, true, &hitters, &count, err));
    lin_text_add(page, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                       "<title>Lineal run</title>\n"
                       "<style>body{font:15px system-ui;margin:2em}"
                       "td,th{padding:.2em 1em;text-align:right}</style>\n"
                       "<h1>Where the time went</h1>\n<table>\n"
                       "<tr><th>Line:column<th>Operator<th>Device<th>Seconds<th>Runs<th>Hits\n");
    for (size_t i = 0; i < count; i++)
        add_row(page, &hitters[i]);
    free(hitters);

    lin_text stats = {0};
    lin_status status = lin_report_stats(engine, heavy_hitters, &stats, err);
    lin_text_add(page, "</table>\n<h1>Statistics</h1>\n<pre>");
    add_escaped(page, lin_text_string(&stats));
    lin_text_add(page, "</pre>\n</html>\n");
    page->failed |= stats.failed;
    lin_text_free(&stats);
    return status;
}
