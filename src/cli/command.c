#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct parser {
    char **next; /* ends in NULL, as argv does */
    cli_command *command;
    lin_options *options;
    lin_error *err;
} parser;

typedef struct flag flag;
struct flag {
    const char *name;
    lin_status (*parse)(parser *line, const flag *self);
};

static const flag *find_flag(const char *word);

static bool is_one_of(const char *word, const char *const *choices)
{
    for (; word && *choices; choices++)
        if (strcmp(word, *choices) == 0) return true;
    return false;
}

static lin_status take_value(parser *line, const flag *self, const char **out)
{
    if (!*line->next || find_flag(*line->next))
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "%s needs a value", self->name);
    *out = *line->next++;
    return LIN_OK;
}

static lin_status set(parser *line, const char *key, const char *value)
{
    return lin_options_set(line->options, key, value, line->err);
}

static void warn_no_effect(const char *flag_name, const char *word)
{
    (void)fprintf(stderr, "lineal: warning: %s %s has no effect\n", flag_name, word);
}

/* ---- The script and its arguments ---------------------------------------------------------- */

static lin_status set_file(parser *line, const char *path)
{
    cli_command *command = line->command;
    if (command->file || command->script_text)
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "unexpected '%s'%s", path,
                        command->action == CLI_RUN && strchr(path, '=')
                            ? "; named arguments follow -nvargs"
                            : "");
    command->file = path;
    return LIN_OK;
}

static lin_status only_for_scripts(parser *line, const flag *self)
{
    if (line->command->action == CLI_RUN) return LIN_OK;
    return lin_fail(line->err, LIN_ERR_ARGUMENT, "%s belongs to a script", self->name);
}

static lin_status parse_file(parser *line, const flag *self)
{
    const char *path = NULL;
    LIN_TRY(only_for_scripts(line, self));
    LIN_TRY(take_value(line, self, &path));
    return set_file(line, path);
}

static lin_status parse_text(parser *line, const flag *self)
{
    LIN_TRY(only_for_scripts(line, self));
    if (line->command->file || line->command->script_text)
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "give one script, as a file or with -s");
    return take_value(line, self, &line->command->script_text);
}

/* A word such as -1.5 is a value, and a word such as -statz a mistake. */
static bool ends_arguments(const char *word)
{
    if (!word) return true;
    return word[0] == '-' && word[1] && !strchr("0123456789.", word[1]) &&
           strncmp(word, "-Inf", 4) != 0;
}

static lin_status parse_arguments(parser *line, const flag *self)
{
    cli_command *command = line->command;
    LIN_TRY(only_for_scripts(line, self));
    if (command->arguments)
        return lin_fail(line->err, LIN_ERR_ARGUMENT, "give -args or -nvargs, and only once");
    command->named_arguments = strcmp(self->name, "-nvargs") == 0;
    command->arguments = line->next;
    for (; !ends_arguments(*line->next); line->next++, command->argument_count++) {
        const char *equals = strchr(*line->next, '=');
        if (command->named_arguments && (!equals || equals == *line->next))
            return lin_fail(line->err, LIN_ERR_ARGUMENT, "-nvargs takes name=value, not '%s'",
                            *line->next);
    }
    return LIN_OK;
}

/* ---- SystemDS's flags ---------------------------------------------------------------------- */

static lin_status parse_stats(parser *line, const flag *self)
{
    (void)self;
    line->command->stats = true;
    const char *count = *line->next;
    if (count && *count && !count[strspn(count, "0123456789")])
        LIN_TRY(set(line, "heavy-hitters", *line->next++));
    return set(line, "stats", "true");
}

static lin_status parse_explain(parser *line, const flag *self)
{
    static const char *const levels[] = {"hops",    "runtime",           "recompile_hops",
                                         "codegen", "recompile_runtime", "codegen_recompile",
                                         NULL};
    (void)self;
    if (is_one_of(*line->next, levels)) line->next++;
    return set(line, "explain", "true");
}

static lin_status parse_gpu(parser *line, const flag *self)
{
    (void)self;
    bool force = *line->next && strcmp(*line->next, "force") == 0;
    line->next += force;
    return set(line, "device", force ? "cuda" : "prefer-cuda");
}

static lin_status parse_lineage(parser *line, const flag *self)
{
    static const char *const modes[] = {
        "none", "reuse", "reuse_full", "reuse_partial", "reuse_multilevel", "reuse_hybrid", NULL};
    static const char *const policies[] = {"policy_lru", "policy_costnsize", "policy_dagheight",
                                           NULL};
    static const char *const idle[] = {"dedup", "estimate", "debugger", NULL};
    bool none = false;
    for (const char *word; (word = *line->next) && word[0] != '-'; line->next++) {
        if (is_one_of(word, modes))
            none = strcmp(word, "none") == 0;
        else if (is_one_of(word, policies))
            LIN_TRY(set(line, "cache-policy", word + strlen("policy_")));
        else if (is_one_of(word, idle))
            warn_no_effect(self->name, word);
        else if (line->command->file || line->command->script_text)
            return lin_fail(line->err, LIN_ERR_ARGUMENT,
                            "-lineage takes none, reuse_full, policy_costnsize, policy_lru, "
                            "policy_dagheight and SystemDS's other words, not '%s'",
                            word);
        else
            break;
    }
    LIN_TRY(set(line, "reuse", none ? "false" : "true"));
    return set(line, "trace", none ? "false" : "true");
}

static lin_status parse_exec(parser *line, const flag *self)
{
    static const char *const modes[] = {"singlenode", "hybrid", "spark", NULL};
    const char *mode = NULL;
    LIN_TRY(take_value(line, self, &mode));
    if (!is_one_of(mode, modes))
        return lin_fail(line->err, LIN_ERR_ARGUMENT,
                        "-exec takes singlenode, hybrid or spark, not '%s'", mode);
    if (strcmp(mode, "spark") == 0) warn_no_effect(self->name, mode);
    return LIN_OK;
}

static lin_status skip_flag(parser *line, const flag *self)
{
    (void)line, (void)self;
    return LIN_OK;
}

static lin_status skip_value(parser *line, const flag *self)
{
    const char *value = NULL;
    return take_value(line, self, &value);
}

static lin_status parse_idle_value(parser *line, const flag *self)
{
    const char *value = NULL;
    LIN_TRY(take_value(line, self, &value));
    warn_no_effect(self->name, value);
    return LIN_OK;
}

/* ---- Lineal's own -------------------------------------------------------------------------- */

static lin_status parse_option(parser *line, const flag *self)
{
    const char *value = NULL;
    LIN_TRY(take_value(line, self, &value));
    return set(line, self->name + strlen("--"), value);
}

static lin_status parse_stats_json(parser *line, const flag *self)
{
    LIN_TRY(take_value(line, self, &line->command->stats_json));
    return set(line, "stats", "true");
}

static lin_status parse_report(parser *line, const flag *self)
{
    LIN_TRY(take_value(line, self, &line->command->report));
    return set(line, "stats", "true");
}

static const char *const action_names[CLI_HELP] = {[CLI_REPLAY] = "replay",
                                                   [CLI_INFO] = "info",
                                                   [CLI_TRAIN] = "train",
                                                   [CLI_PREDICT] = "predict",
                                                   [CLI_CONVERT] = "convert"};

enum {
    REPLAY = 1 << CLI_REPLAY,
    INFO = 1 << CLI_INFO,
    TRAIN = 1 << CLI_TRAIN,
    PREDICT = 1 << CLI_PREDICT,
    CONVERT = 1 << CLI_CONVERT
};

static lin_status only_for(parser *line, const flag *self, unsigned actions)
{
    if (actions & 1U << line->command->action) return LIN_OK;
    char names[128] = "";
    for (int action = CLI_REPLAY; action < CLI_HELP; action++)
        if (actions & 1U << action)
            (void)snprintf(names + strlen(names), sizeof names - strlen(names), "%s'lineal %s'",
                           *names ? ", " : "", action_names[action]);
    return lin_fail(line->err, LIN_ERR_ARGUMENT, "%s belongs to %s", self->name, names);
}

static lin_status parse_output(parser *line, const flag *self)
{
    LIN_TRY(only_for(line, self, REPLAY | TRAIN | PREDICT | CONVERT));
    return take_value(line, self, &line->command->output);
}

static lin_status parse_format(parser *line, const flag *self)
{
    LIN_TRY(only_for(line, self, REPLAY));
    return take_value(line, self, &line->command->format);
}

static lin_status parse_operators(parser *line, const flag *self)
{
    line->command->operators = true;
    return only_for(line, self, INFO);
}

/* ---- Trees --------------------------------------------------------------------------------- */

const char *const cli_role_flags[CLI_ROLES] = {
    "--label", "--weight", "--group", "--base-margin", "--drop", "--keep", "--categorical"};

/* `choices` is the words with a bar between each two. */
static lin_status take_choice(parser *line, const flag *self, const char *choices, const char **out)
{
    LIN_TRY(take_value(line, self, out));
    for (const char *at = choices; *at; at += *at == '|') {
        size_t length = strcspn(at, "|");
        if (strlen(*out) == length && strncmp(at, *out, length) == 0) return LIN_OK;
        at += length;
    }
    return lin_fail(line->err, LIN_ERR_ARGUMENT, "%s takes %s, not '%s'", self->name, choices,
                    *out);
}

static lin_status take_another(parser *line, const flag *self, cli_words *words)
{
    const char *value = NULL;
    LIN_TRY(take_value(line, self, &value));
    return LIN_PUSH(words, value, line->err);
}

static lin_status parse_columns(parser *line, const flag *self)
{
    int role = 0;
    while (role < CLI_CATEGORICAL && strcmp(self->name, cli_role_flags[role]) != 0)
        role++;
    LIN_TRY(only_for(line, self, role == CLI_KEEP ? PREDICT : TRAIN | PREDICT));
    return take_another(line, self, &line->command->columns[role]);
}

static lin_status parse_valid(parser *line, const flag *self)
{
    LIN_TRY(only_for(line, self, TRAIN));
    return take_another(line, self, &line->command->valid);
}

static lin_status parse_continue(parser *line, const flag *self)
{
    LIN_TRY(only_for(line, self, TRAIN));
    return take_value(line, self, &line->command->file);
}

static lin_status parse_prediction(parser *line, const flag *self)
{
    LIN_TRY(only_for(line, self, PREDICT));
    return take_choice(line, self, "value|class|margin|shap", &line->command->format);
}

static lin_status parse_target(parser *line, const flag *self)
{
    LIN_TRY(only_for(line, self, CONVERT));
    return take_choice(line, self, "xgboost|lightgbm", &line->command->format);
}

static lin_status parse_layout(parser *line, const flag *self)
{
    lin_sheet_options *layout = &line->command->layout;
    const char *word = NULL;
    LIN_TRY(only_for(line, self, TRAIN | PREDICT));
    if (strcmp(self->name, "--header") == 0) {
        LIN_TRY(take_choice(line, self, "yes|no", &word));
        layout->header = strcmp(word, "yes") == 0 ? LIN_YES : LIN_NO;
    } else if (strcmp(self->name, "--decimal") == 0) {
        LIN_TRY(take_choice(line, self, "point|comma", &word));
        layout->decimal_comma = strcmp(word, "comma") == 0 ? LIN_YES : LIN_NO;
    } else {
        LIN_TRY(take_value(line, self, &word));
        if (strcmp(word, "tab") == 0 || strcmp(word, "\\t") == 0) word = "\t";
        if (strlen(word) != 1 || strchr("\"\r\n", *word))
            return lin_fail(line->err, LIN_ERR_ARGUMENT,
                            "--separator takes one character, or tab, not '%s'", word);
        layout->separator = *word;
    }
    return LIN_OK;
}

/* The value of a word such as eta=0.1 if it has that key, or NULL. */
static const char *value_of(const char *word, const char *key)
{
    size_t length = strlen(key);
    return strncmp(word, key, length) == 0 && word[length] == '=' ? word + length + 1 : NULL;
}

/* XGBoost and LightGBM count among their parameters what is the context's here, or the reader's. */
static lin_status add_parameter(parser *line, const char *word)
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
        return set(line, settings[i][1], strcmp(value, "gpu") == 0 ? "cuda" : value);
    }
    if (value_of(word, "missing")) {
        line->command->missing = value_of(word, "missing");
        return LIN_OK;
    }
    if (line->command->action == CLI_TRAIN)
        return LIN_PUSH(&line->command->parameters, word, line->err);
    return lin_fail(line->err, LIN_ERR_ARGUMENT, "'%s' belongs to 'lineal train'", word);
}

static lin_status add_word(parser *line, const char *word)
{
    cli_command *command = line->command;
    if (command->action != CLI_TRAIN && command->action != CLI_PREDICT) return set_file(line, word);
    if (strchr(word, '=') && (command->data || access(word, F_OK) != 0))
        return add_parameter(line, word);
    if (command->action == CLI_PREDICT && !command->file) return set_file(line, word);
    if (command->data) return lin_fail(line->err, LIN_ERR_ARGUMENT, "unexpected '%s'", word);
    command->data = word;
    return LIN_OK;
}

/* ---- All flags ----------------------------------------------------------------------------- */

static lin_status parse_question(parser *line, const flag *self)
{
    line->command->action = strcmp(self->name, "--version") == 0 ? CLI_VERSION : CLI_HELP;
    while (*line->next)
        line->next++;
    return LIN_OK;
}

static const flag flags[] = {
    {"-f", parse_file},
    {"-s", parse_text},
    {"-args", parse_arguments},
    {"-nvargs", parse_arguments},
    {"-stats", parse_stats},
    {"-explain", parse_explain},
    {"-gpu", parse_gpu},
    {"-lineage", parse_lineage},
    {"-config", skip_value}, /* read before the rest */
    {"-exec", parse_exec},
    {"-debug", skip_flag},
    {"-seed", parse_idle_value},
    {"--device", parse_option},
    {"--threads", parse_option},
    {"--memory", parse_option},
    {"--gpu-memory", parse_option},
    {"--cache-memory", parse_option},
    {"--cache-dir", parse_idle_value},
    {"--stats-json", parse_stats_json},
    {"--report", parse_report},
    {"-o", parse_output},
    {"--format", parse_format},
    {"--operators", parse_operators},
    {"--label", parse_columns},
    {"--weight", parse_columns},
    {"--group", parse_columns},
    {"--base-margin", parse_columns},
    {"--drop", parse_columns},
    {"--keep", parse_columns},
    {"--categorical", parse_columns},
    {"--valid", parse_valid},
    {"--continue", parse_continue},
    {"--output", parse_prediction},
    {"--to", parse_target},
    {"--header", parse_layout},
    {"--decimal", parse_layout},
    {"--separator", parse_layout},
    {"-h", parse_question},
    {"-help", parse_question},
    {"--help", parse_question},
    {"--version", parse_question},
};

static const flag *find_flag(const char *word)
{
    for (size_t i = 0; i < LIN_COUNT(flags); i++)
        if (strcmp(word, flags[i].name) == 0) return &flags[i];
    return NULL;
}

/* ---- The whole line ------------------------------------------------------------------------ */

static lin_status load_config(parser *line)
{
    static const char default_path[] = "SystemDS-config.xml";
    for (char **word = line->next; *word; word++)
        if (strcmp(*word, "-config") == 0 && word[1] && !find_flag(word[1]))
            return lin_options_load(line->options, word[1], line->err);
    if (access(default_path, F_OK) != 0) return LIN_OK;
    return lin_options_load(line->options, default_path, line->err);
}

static lin_status refuse_flag(const char *word, lin_error *err)
{
    /* The usual slip is one dash for two, or two for one. */
    const char *bare = word + strspn(word, "-");
    for (size_t i = 0; i < LIN_COUNT(flags); i++)
        if (strcmp(bare, flags[i].name + strspn(flags[i].name, "-")) == 0)
            return lin_fail(err, LIN_ERR_ARGUMENT, "there is no flag %s; did you mean %s?", word,
                            flags[i].name);
    return lin_fail(err, LIN_ERR_ARGUMENT, "there is no flag %s%s", word,
                    strchr(word, '=') ? "; a value follows its flag after a space" : "");
}

static lin_status check_complete(const cli_command *command, lin_error *err)
{
    if (command->action == CLI_RUN && !command->file && !command->script_text)
        return lin_fail(err, LIN_ERR_ARGUMENT, "give a script, as a file or with -s");
    if (command->action == CLI_REPLAY && (!command->file || !command->output))
        return lin_fail(err, LIN_ERR_ARGUMENT, "replay needs a trace, and -o FILE");
    if (command->action == CLI_INFO && command->file && command->operators)
        return lin_fail(err, LIN_ERR_ARGUMENT, "info takes a model or --operators, not both");
    if (command->action == CLI_TRAIN && !command->data)
        return lin_fail(err, LIN_ERR_ARGUMENT, "train needs a data file");
    if (command->action == CLI_PREDICT && !command->data)
        return lin_fail(err, LIN_ERR_ARGUMENT, "predict needs a model and a data file");
    if (command->action == CLI_CONVERT && (!command->file || !command->format || !command->output))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "convert needs a model, --to xgboost|lightgbm and -o FILE");
    return LIN_OK;
}

lin_status cli_parse(int argc, char **argv, cli_command *command, lin_options *options,
                     lin_error *err)
{
    *command = (cli_command){.action = CLI_RUN};
    if (argc < 2) return check_complete(command, err);
    for (int action = CLI_REPLAY; action < CLI_HELP; action++)
        if (strcmp(argv[1], action_names[action]) == 0) command->action = (cli_action)action;

    parser line = {argv + (command->action == CLI_RUN ? 1 : 2), command, options, err};
    LIN_TRY(load_config(&line));
    while (*line.next) {
        const char *word = *line.next++;
        const flag *known = find_flag(word);
        if (!known && word[0] == '-') return refuse_flag(word, err);
        LIN_TRY(known ? known->parse(&line, known) : add_word(&line, word));
    }
    return check_complete(command, err);
}

void cli_command_free(cli_command *command)
{
    free(command->valid.items);
    free(command->parameters.items);
    for (int role = 0; role < CLI_ROLES; role++)
        free(command->columns[role].items);
}
