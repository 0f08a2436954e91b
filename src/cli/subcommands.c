#include "cli/subcommand.h"

#define SUBCOMMANDS(X)                                                                             \
    X(cli_script_subcommand)                                                                       \
    X(cli_replay_subcommand)                                                                       \
    X(cli_train_subcommand)                                                                        \
    X(cli_predict_subcommand)                                                                      \
    X(cli_search_subcommand)                                                                       \
    X(cli_convert_subcommand)                                                                      \
    X(cli_cache_subcommand)                                                                        \
    X(cli_info_subcommand)

#define DECLARE(name) extern const cli_subcommand name;
SUBCOMMANDS(DECLARE)

#define LIST(name) &(name),
const cli_subcommand *const cli_subcommands[] = {SUBCOMMANDS(LIST) NULL};
