/* subcommand.h: a word after `lineal`, with its flags and its work. help.c has its help. */
#ifndef LIN_CLI_SUBCOMMAND_H
#define LIN_CLI_SUBCOMMAND_H

#include "cli/command.h"

typedef struct cli_parser {
    char **next; /* ends in NULL, as argv does */
    cli_command *command;
    lin_options *options;
    lin_error *err;
} cli_parser;

/* A list of these ends with one that has no name. */
typedef struct cli_flag cli_flag;
struct cli_flag {
    const char *name;
    lin_status (*parse)(cli_parser *line, const cli_flag *self);
};

struct cli_subcommand {
    const char *name;         /* NULL for the one that runs a script */
    const cli_flag *flags[3]; /* lists, or NULL; cli_common_flags come with them */
    size_t own_bytes;
    void (*free_own)(void *own); /* frees what that points to; may be NULL */

    /* Takes a word that is no flag. If NULL, one such word is allowed, as the command's `file`. */
    lin_status (*word)(cli_parser *line, const char *word);
    /* Refuses an incomplete line, with LIN_ERR_ARGUMENT. */
    lin_status (*check)(const cli_command *command, lin_error *err);
    lin_status (*run)(lin_context *context, const cli_command *command, lin_error *err);
    bool runs_on_all_ranks;     /* and not on rank 0 alone */
    bool times_itself;          /* `run` records its own LIN_EVENT_EXECUTE */
    bool opens_no_cache_folder; /* so --cache-dir only names one */
};

/* Ends in NULL. The first runs scripts. */
extern const cli_subcommand *const cli_subcommands[];

/* Those of every subcommand, and those of the ones that read a table. */
extern const cli_flag cli_common_flags[], cli_table_flags[];

/* These two give NULL if there is none. */
const cli_subcommand *cli_find_subcommand(const char *word);
const cli_flag *cli_find_flag(const cli_subcommand *subcommand, const char *word);
/* In any subcommand. */
bool cli_is_flag(const char *word);

LIN_CHECKED lin_status cli_take_value(cli_parser *line, const cli_flag *self, const char **out);
/* `choices` is the words with a bar between each two. */
LIN_CHECKED lin_status cli_take_choice(cli_parser *line, const cli_flag *self, const char *choices,
                                       const char **out);
LIN_CHECKED lin_status cli_take_another(cli_parser *line, const cli_flag *self, cli_words *words);
LIN_CHECKED lin_status cli_set(cli_parser *line, const char *key, const char *value);
LIN_CHECKED lin_status cli_set_file(cli_parser *line, const char *path);
/* For -o. */
LIN_CHECKED lin_status cli_parse_output(cli_parser *line, const cli_flag *self);
/* For the flags in cli_role_flags. */
LIN_CHECKED lin_status cli_parse_columns(cli_parser *line, const cli_flag *self);
/* Takes the data's path, a setting such as nthread=4, or one of the command's `parameters`. */
LIN_CHECKED lin_status cli_add_table_word(cli_parser *line, const char *word);
bool cli_is_parameter(const cli_command *command, const char *word);

#define CLI_WAYS_TO_START                                                                          \
    "'lineal SCRIPT.dml' runs a script, and 'lineal train DATA --label COLUMN' fits trees."

LIN_CHECKED lin_status cli_refuse_flag(const cli_subcommand *subcommand, const char *word,
                                       lin_error *err);
/* Refuses a word that stands where a script would, but is more likely a command or data. */
LIN_CHECKED lin_status cli_check_script_name(const char *word, lin_error *err);

#endif
