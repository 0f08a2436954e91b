#include "cli/subcommand.h"

#include <stdio.h>

static const char common_help[] =
    "Where it runs:\n"
    "  --device auto|cpu|cuda[:N]         auto starts the GPU when the work repays that\n"
    "  --device cuda:0,1                  share the rows among several GPUs\n"
    "  -gpu [force]                       all that fits goes to the GPU; with force, no GPU is\n"
    "                                     an error\n"
    "  --threads N\n"
    "  --memory SIZE                      budgets, such as 512M or 2G\n"
    "  --gpu-memory SIZE\n"
    "  --cache-memory SIZE\n"
    "  --shard-size SIZE                  ranks share a script's matrices from this size (16M)\n"
    "  -config FILE                       a SystemDS configuration\n"
    "\n"
    "Reuse:\n"
    "  --cache-dir DIR                    keep costly results there, for later runs\n"
    "  --cache-dir-size SIZE              its limit (10G)\n"
    "  -lineage none                      compute everything anew\n"
    "  -lineage [reuse_full] [POLICY]     write a trace beside each output; POLICY is\n"
    "                                     policy_costnsize, policy_lru or policy_dagheight\n"
    "  -lineage dedup                     write a loop's steps once in a trace\n"
    "  --no-fusion, --no-rewrites, --no-partial-reuse, --no-sparse\n"
    "                                     switch one optimisation off, to compare\n"
    "\n"
    "What happened:\n"
    "  -explain                           each operator's device, and the reason\n"
    "  -stats [N]                         times, transfers, hits and the N slowest operators\n"
    "  --stats-json FILE                  the same as JSON\n"
    "  --report FILE.html                 the same as a page, by line of the script\n"
    "\n"
    "Examples:\n"
    "  lineal train wine.csv --label quality -o wine.json n_estimators=200 learning_rate=0.1\n"
    "  lineal predict wine.json new.csv -o quality.csv\n"
    "  lineal -s 'X = rand(rows=$n, cols=9, seed=1); print(sum(t(X) %*% X))' -nvargs n=1000\n";

void cli_print_help(void)
{
    (void)puts(
        "Lineal runs DML scripts and trains boosted trees, on the CPU and the GPU.\n\nUsage:");
    for (const cli_subcommand *const *each = cli_subcommands; *each; each++)
        (void)fputs((*each)->usage, stdout);
    for (const cli_subcommand *const *each = cli_subcommands; *each; each++)
        if ((*each)->help) printf("\n%s", (*each)->help);
    printf("\n%s", common_help);
}
