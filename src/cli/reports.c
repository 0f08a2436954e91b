#include "cli/reports.h"

#include "base/text.h"
#include "cli/trees.h"

#include <string.h>

enum { LONGEST_WORD = 200 };

/* As a shell would take it, unless it is so long that it is cut. */
static void add_word(lin_text *line, const char *word)
{
    bool quoted = !*word || strpbrk(word, " \t\n\"'`$\\*?[]{}()<>|&;#~!");
    size_t length = strnlen(word, LONGEST_WORD);
    lin_text_add(line, quoted ? " '" : " ");
    for (size_t i = 0; i < length; i++)
        lin_text_append(line, word[i] == '\'' ? "'\\''" : word + i, word[i] == '\'' ? 4 : 1);
    lin_text_printf(line, "%s%s", word[length] ? "..." : "", quoted ? "'" : "");
}

lin_status cli_begin_reports(lin_context *context, const cli_command *command, lin_error *err)
{
    if (!cli_speaks() || (!command->report && !command->trace)) return LIN_OK;
    lin_text line = {0};
    lin_text_add(&line, "lineal");
    for (char **word = command->words + 1; *word; word++)
        add_word(&line, *word);
    lin_status status = lin_text_status(&line, err);
    if (status == LIN_OK) status = lin_context_start_recording(context, line.data, err);
    lin_text_free(&line);
    return status;
}

/* The run may have written a file of its own there. */
static lin_status save(lin_context *context, const cli_command *command, lin_report report,
                       const char *path, lin_error *err)
{
    if (!path) return LIN_OK;
    LIN_TRY(cli_spare_all_but_reports(command, path, err));
    return lin_context_save_report(context, report, path, err);
}

/* One that cannot be written does not keep the others from it. The first failure is the result. */
static lin_status save_after(lin_status so_far, lin_context *context, const cli_command *command,
                             lin_report report, const char *path, lin_error *err)
{
    if (so_far == LIN_OK) return save(context, command, report, path, err);
    lin_error second;
    if (save(context, command, report, path, &second) != LIN_OK)
        cli_note("warning: %s", second.message);
    return so_far;
}

lin_status cli_end_reports(lin_context *context, const cli_command *command, lin_status outcome,
                           lin_error *err)
{
    if (!cli_speaks()) return outcome;
    lin_context_stop_recording(context, outcome, outcome == LIN_OK ? NULL : err->message);
    lin_status status = outcome;
    if (outcome == LIN_OK && command->stats)
        status = cli_print_report(context, LIN_REPORT_STATS, err);
    if (outcome == LIN_OK)
        status =
            save_after(status, context, command, LIN_REPORT_STATS_JSON, command->stats_json, err);
    status = save_after(status, context, command, LIN_REPORT_PAGE, command->report, err);
    return save_after(status, context, command, LIN_REPORT_TIMELINE, command->trace, err);
}
