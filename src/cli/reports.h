/* reports.h: what -stats, --stats-json, --report and --trace ask for. Rank 0 alone gives them. */
#ifndef LIN_CLI_REPORTS_H
#define LIN_CLI_REPORTS_H

#include "cli/command.h"

LIN_CHECKED lin_status cli_begin_reports(lin_context *context, const cli_command *command,
                                         lin_error *err);
/* After work that came to `outcome`, with its message in `err`. The page and the trace are written
 * after a failure too, and that failure is then the result. */
LIN_CHECKED lin_status cli_end_reports(lin_context *context, const cli_command *command,
                                       lin_status outcome, lin_error *err);

#endif
