/* The flags and words of the subcommands that read a table. */
#include "cli/subcommand.h"

#include <string.h>
#include <unistd.h>

const char *const cli_role_flags[CLI_ROLES] = {
    "--label", "--weight", "--group", "--base-margin", "--drop", "--keep", "--categorical"};

lin_status cli_parse_columns(cli_parser *line, const cli_flag *self)
{
    int role = 0;
    while (role < CLI_CATEGORICAL && strcmp(self->name, cli_role_flags[role]) != 0)
        role++;
    return cli_take_another(line, self, &line->command->columns[role]);
}

static lin_status parse_layout(cli_parser *line, const cli_flag *self)
{
    lin_sheet_options *layout = &line->command->layout;
    const char *word = NULL;
    if (strcmp(self->name, "--header") == 0) {
        LIN_TRY(cli_take_choice(line, self, "yes|no", &word));
        layout->header = strcmp(word, "yes") == 0 ? LIN_YES : LIN_NO;
    } else if (strcmp(self->name, "--decimal") == 0) {
        LIN_TRY(cli_take_choice(line, self, "point|comma", &word));
        layout->decimal_comma = strcmp(word, "comma") == 0 ? LIN_YES : LIN_NO;
    } else if (strcmp(self->name, "--dates") == 0) {
        LIN_TRY(cli_take_choice(line, self, "day-first|month-first", &word));
        layout->date_order = strcmp(word, "day-first") == 0 ? LIN_DAY_FIRST : LIN_MONTH_FIRST;
    } else {
        LIN_TRY(cli_take_value(line, self, &word));
        if (strcmp(word, "tab") == 0 || strcmp(word, "\\t") == 0) word = "\t";
        if (strlen(word) != 1 || strchr("\"\r\n", *word))
            return lin_fail(line->err, LIN_ERR_ARGUMENT,
                            "--separator takes one character, or tab, not '%s'", word);
        layout->separator = *word;
    }
    return LIN_OK;
}

static lin_status parse_skip(cli_parser *line, const cli_flag *self)
{
    lin_skips *skips = &line->command->layout.skips;
    const char *start = NULL;
    LIN_TRY(cli_take_value(line, self, &start));
    if (skips->count == LIN_MOST_SKIPS)
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "--skip may be given %d times at most",
                        LIN_MOST_SKIPS);
    if (*start)
        skips->starts[skips->count++] = start;
    else
        skips->empty_rows = true;
    return LIN_OK;
}

static lin_status parse_encoding(cli_parser *line, const cli_flag *self)
{
    return cli_take_value(line, self, &line->command->encoding);
}

const cli_flag cli_table_flags[] = {
    {"--label", cli_parse_columns},
    {"--weight", cli_parse_columns},
    {"--group", cli_parse_columns},
    {"--base-margin", cli_parse_columns},
    {"--drop", cli_parse_columns},
    {"--categorical", cli_parse_columns},
    {"--header", parse_layout},
    {"--decimal", parse_layout},
    {"--dates", parse_layout},
    {"--skip", parse_skip},
    {"--separator", parse_layout},
    {"--encoding", parse_encoding},
    {0},
};

/* The value of a word such as eta=0.1 if it has that key, or NULL. */
static const char *value_of(const char *word, const char *key)
{
    size_t length = strlen(key);
    return strncmp(word, key, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

/* XGBoost and LightGBM count among their parameters what is the context's here, or the reader's. */
static lin_status add_parameter(cli_parser *line, const char *word)
{
    static const char *const settings[][2] = {{"device", "device"},
                                              {"device_type", "device"},
                                              {"nthread", "threads"},
                                              {"n_jobs", "threads"},
                                              {"num_threads", "threads"}};
    for (size_t i = 0; i < LIN_COUNT(settings); i++) {
        const char *value = value_of(word, settings[i][0]);
        if (!value) continue;
        if (strcmp(value, "-1") == 0 || strcmp(value, "0") == 0) return LIN_OK;
        return cli_set(line, settings[i][1], strcmp(value, "gpu") == 0 ? "cuda" : value);
    }
    if (value_of(word, "missing")) {
        line->command->missing = value_of(word, "missing");
        return LIN_OK;
    }
    return LIN_PUSH(&line->command->parameters, word, line->err);
}

bool cli_is_parameter(const cli_command *command, const char *word)
{
    return word[strcspn(word, "=?/")] == '=' && (command->data || access(word, F_OK) != 0);
}

lin_status cli_add_table_word(cli_parser *line, const char *word)
{
    cli_command *command = line->command;
    if (cli_is_parameter(command, word)) return add_parameter(line, word);
    if (command->data)
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "unexpected '%s'%s", word,
                        access(word, F_OK) == 0
                            ? "; for several files, give their folder, or a pattern in quotes"
                            : "");
    command->data = word;
    return LIN_OK;
}
