/* command.h: what the command line asks for. Strings point into argv. */
#ifndef LIN_CLI_COMMAND_H
#define LIN_CLI_COMMAND_H

#include "base/status.h"

typedef enum cli_action { CLI_RUN, CLI_REPLAY, CLI_INFO, CLI_HELP, CLI_VERSION } cli_action;

typedef struct cli_command {
    cli_action action;
    const char *file; /* the script, or the trace */
    const char *script_text;
    char **arguments; /* of -args or -nvargs */
    int argument_count;
    bool named_arguments;

    const char *output, *format; /* of replay */
    bool operators;              /* of info */

    bool stats;
    const char *stats_json, *report;
} cli_command;

/* Settings go to `options`: first the configuration file's, then the flags'. */
LIN_CHECKED lin_status cli_parse(int argc, char **argv, cli_command *command, lin_options *options,
                                 lin_error *err);

extern const char cli_help[];

#endif
