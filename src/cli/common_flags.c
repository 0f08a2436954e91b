/* The flags that every subcommand takes. */
#include "cli/subcommand.h"

#include <string.h>

static bool is_one_of(const char *word, const char *const *choices)
{
    for (; word && *choices; choices++)
        if (strcmp(word, *choices) == 0) return true;
    return false;
}

static void warn_no_effect(const char *flag_name, const char *word)
{
    cli_note("warning: %s %s has no effect", flag_name, word);
}

/* ---- SystemDS's flags ---------------------------------------------------------------------- */

static lin_status parse_stats(cli_parser *line, const cli_flag *self)
{
    (void)self;
    line->command->stats = true;
    const char *count = *line->next;
    if (count && *count && !count[strspn(count, "0123456789")])
        LIN_TRY(cli_set(line, "heavy-hitters", *line->next++));
    return cli_set(line, "stats", "true");
}

static lin_status parse_explain(cli_parser *line, const cli_flag *self)
{
    static const char *const levels[] = {"hops",    "runtime",           "recompile_hops",
                                         "codegen", "recompile_runtime", "codegen_recompile",
                                         NULL};
    (void)self;
    if (is_one_of(*line->next, levels)) line->next++;
    return cli_set(line, "explain", "true");
}

static lin_status parse_gpu(cli_parser *line, const cli_flag *self)
{
    (void)self;
    bool force = *line->next && strcmp(*line->next, "force") == 0;
    line->next += force;
    return cli_set(line, "device", force ? "cuda" : "prefer-cuda");
}

static lin_status parse_lineage(cli_parser *line, const cli_flag *self)
{
    static const char *const modes[] = {
        "none", "reuse", "reuse_full", "reuse_partial", "reuse_multilevel", "reuse_hybrid", NULL};
    static const char *const policies[] = {"policy_lru", "policy_costnsize", "policy_dagheight",
                                           NULL};
    static const char *const idle[] = {"estimate", "debugger", NULL};
    bool none = false;
    for (const char *word; (word = *line->next) && word[0] != '-'; line->next++) {
        if (is_one_of(word, modes))
            none = strcmp(word, "none") == 0;
        else if (is_one_of(word, policies))
            LIN_TRY(cli_set(line, "cache-policy", word + strlen("policy_")));
        else if (strcmp(word, "dedup") == 0)
            LIN_TRY(cli_set(line, "compact-traces", "true"));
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
    LIN_TRY(cli_set(line, "reuse", none ? "false" : "true"));
    return cli_set(line, "trace", none ? "false" : "true");
}

static lin_status parse_exec(cli_parser *line, const cli_flag *self)
{
    static const char *const modes[] = {"singlenode", "hybrid", "spark", NULL};
    const char *mode = NULL;
    LIN_TRY(cli_take_value(line, self, &mode));
    if (!is_one_of(mode, modes))
        return lin_fail(line->err, LIN_ERR_ARGUMENT,
                        "-exec takes singlenode, hybrid or spark, not '%s'", mode);
    if (strcmp(mode, "spark") == 0) warn_no_effect(self->name, mode);
    return LIN_OK;
}

static lin_status skip_flag(cli_parser *line, const cli_flag *self)
{
    (void)line, (void)self;
    return LIN_OK;
}

static lin_status skip_value(cli_parser *line, const cli_flag *self)
{
    const char *value = NULL;
    return cli_take_value(line, self, &value);
}

static lin_status parse_idle_value(cli_parser *line, const cli_flag *self)
{
    const char *value = NULL;
    LIN_TRY(cli_take_value(line, self, &value));
    warn_no_effect(self->name, value);
    return LIN_OK;
}

/* ---- Lineal's own -------------------------------------------------------------------------- */

static lin_status parse_option(cli_parser *line, const cli_flag *self)
{
    const char *value = NULL;
    LIN_TRY(cli_take_value(line, self, &value));
    return cli_set(line, self->name + strlen("--"), value);
}

static lin_status parse_cache_folder(cli_parser *line, const cli_flag *self)
{
    cli_command *command = line->command;
    LIN_TRY(cli_take_value(line, self, &command->cache_folder));
    if (command->subcommand->opens_no_cache_folder) return LIN_OK;
    return cli_set(line, "cache-dir", command->cache_folder);
}

static lin_status parse_switch_off(cli_parser *line, const cli_flag *self)
{
    return cli_set(line, self->name + strlen("--no-"), "false");
}

static lin_status parse_stats_json(cli_parser *line, const cli_flag *self)
{
    LIN_TRY(cli_take_value(line, self, &line->command->stats_json));
    return cli_set(line, "stats", "true");
}

static lin_status parse_report(cli_parser *line, const cli_flag *self)
{
    return cli_take_value(line, self, &line->command->report);
}

static lin_status parse_trace(cli_parser *line, const cli_flag *self)
{
    return cli_take_value(line, self, &line->command->trace);
}

static lin_status parse_question(cli_parser *line, const cli_flag *self)
{
    line->command->request = strcmp(self->name, "--version") == 0 ? CLI_VERSION : CLI_HELP;
    return LIN_OK;
}

const cli_flag cli_common_flags[] = {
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
    {"--shard-size", parse_option},
    {"--cache-dir", parse_cache_folder},
    {"--cache-dir-size", parse_option},
    {"--builtin-path", parse_option},
    {"--no-fusion", parse_switch_off},
    {"--no-sparse", parse_switch_off},
    {"--no-rewrites", parse_switch_off},
    {"--no-partial-reuse", parse_switch_off},
    {"--stats-json", parse_stats_json},
    {"--report", parse_report},
    {"--trace", parse_trace},
    {"-h", parse_question},
    {"-help", parse_question},
    {"--help", parse_question},
    {"--version", parse_question},
    {0},
};
