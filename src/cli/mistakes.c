/* What to say of a word that the line cannot take. */
#include "base/guess.h"
#include "cli/subcommand.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *bare(const char *word)
{
    return word + strspn(word, "-");
}

/* The usual slip is one dash for two, so flags are compared without them. */
static const cli_flag *nearest_flag(const cli_subcommand *subcommand, const char *word)
{
    lin_guess guess = {.typed = bare(word)};
    const cli_flag *nearest = NULL;
    for (size_t i = 0; i <= LIN_COUNT(subcommand->flags); i++)
        for (const cli_flag *flag = i ? subcommand->flags[i - 1] : cli_common_flags;
             flag && flag->name; flag++) {
            size_t before = guess.distance;
            lin_consider(&guess, bare(flag->name));
            if (guess.note[0] && (!nearest || guess.distance < before)) nearest = flag;
        }
    return nearest;
}

static lin_status refuse_if_anothers(const char *word, lin_error *err)
{
    char owners[128] = "";
    for (const cli_subcommand *const *each = cli_subcommands; *each; each++) {
        if (!cli_find_flag(*each, word)) continue;
        if (!(*each)->name) return lin_fail(err, LIN_ERR_ARGUMENT, "%s belongs to a script", word);
        (void)snprintf(owners + strlen(owners), sizeof owners - strlen(owners), "%s'lineal %s'",
                       *owners ? ", " : "", (*each)->name);
    }
    return *owners ? lin_fail(err, LIN_ERR_ARGUMENT, "%s belongs to %s", word, owners) : LIN_OK;
}

lin_status cli_refuse_flag(const cli_subcommand *subcommand, const char *word, lin_error *err)
{
    if (cli_find_flag(subcommand, "-o") && lin_is_among("output out model save", bare(word)))
        return lin_fail(err, LIN_ERR_ARGUMENT, "%s has no flag %s; -o names what it writes",
                        subcommand->name, word);

    char key[64];
    (void)snprintf(key, sizeof key, "%.*s", (int)strcspn(bare(word), "="), bare(word));
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    bool has_value = strchr(word, '=');
    const cli_flag *near = has_value ? NULL : nearest_flag(subcommand, word);
    if (subcommand->word == cli_add_table_word && lin_parameter_name(key) && word[1] == '-')
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "there is no flag %s; a parameter is written %s=VALUE", word, key);
    LIN_TRY(refuse_if_anothers(word, err));
    if (near)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no flag %s; did you mean %s?", word,
                        near->name);
    return lin_fail(err, LIN_ERR_ARGUMENT, "there is no flag %s%s", word,
                    has_value ? "; a value follows its flag after a space" : "");
}

static lin_status refuse_command(const char *word, lin_error *err)
{
    lin_guess guess = {.typed = word};
    for (const cli_subcommand *const *each = cli_subcommands + 1; *each; each++)
        lin_consider(&guess, (*each)->name);
    return lin_fail(err, LIN_ERR_ARGUMENT, "there is no command or script '%s'%s", word,
                    guess.note[0] ? guess.note : "\n" CLI_WAYS_TO_START);
}

lin_status cli_check_script_name(const char *word, lin_error *err)
{
    const char *ending = strrchr(word, '.');
    if (ending && lin_is_among(".csv .tsv .libsvm .gz .json .ubj .conf", ending))
        return lin_fail(
            err, LIN_ERR_ARGUMENT,
            "%s does not look like a script; if it is one, write -f before it\n" CLI_WAYS_TO_START,
            word);
    /* Only rank 0 need have the script. */
    if (ending || strchr(word, '/') || !cli_speaks() || access(word, F_OK) == 0) return LIN_OK;
    if (cli_find_subcommand(word))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the command comes first: lineal %s ...", word);
    return refuse_command(word, err);
}
