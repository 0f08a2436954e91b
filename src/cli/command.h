/* command.h: what the command line asks for. Strings point into argv. */
#ifndef LIN_CLI_COMMAND_H
#define LIN_CLI_COMMAND_H

#include "base/vector.h"
#include "io/sheet.h"
#include "lineal.h"

typedef struct cli_subcommand cli_subcommand;

typedef LIN_VECTOR(const char *) cli_words;

/* What a flag makes of the columns that it names. */
typedef enum cli_role {
    CLI_LABEL,
    CLI_WEIGHT,
    CLI_GROUP,
    CLI_BASE_MARGIN,
    CLI_DROP,
    CLI_KEEP,
    CLI_CATEGORICAL,
    CLI_ROLES
} cli_role;

extern const char *const cli_role_flags[CLI_ROLES];

typedef struct cli_command {
    const cli_subcommand *subcommand;
    void *own; /* the subcommand's `own_bytes`, zeroed, for flags that it shares with no other */
    enum { CLI_ACT, CLI_HELP, CLI_VERSION } request;

    const char *file; /* the script, the trace or the model */
    const char *script_text;
    char **arguments; /* of -args or -nvargs */
    int argument_count;
    bool named_arguments;

    const char *output;
    const char *format; /* of replay's --format, predict's --output or convert's --to */

    const char *data; /* of train and predict */
    cli_words valid, parameters, columns[CLI_ROLES];
    const char *missing; /* a number or a word, or NULL */
    const char *encoding;
    lin_sheet_options layout;

    const char *cache_folder;
    bool stats;
    const char *stats_json, *report, *trace;
    char **words; /* the whole line, up to a NULL */
} cli_command;

/* Settings go to `options`: first the configuration file's, then the flags'.
 * Free the command whether or not this succeeds. */
LIN_CHECKED lin_status cli_parse(int argc, char **argv, cli_command *command, lin_options *options,
                                 lin_error *err);

void cli_command_free(cli_command *command);
void cli_print_help(const cli_subcommand *subcommand);
/* Fails once Ctrl-C has been pressed. */
LIN_CHECKED lin_status cli_check_interrupt(lin_error *err);
/* Whether this is the process that prints: a lone one, or rank 0. */
bool cli_speaks(void);
/* One line on standard error. */
void cli_note(const char *format, ...) LIN_PRINTF(1, 2);
LIN_CHECKED lin_status cli_print_report(lin_context *context, lin_report report, lin_error *err);

#endif
