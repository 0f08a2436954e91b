/* `--help`. Tests run each example from the checkout's root, and look for every flag. */
#include "cli/subcommand.h"

#include <stdio.h>
#include <string.h>

static const char commands[] =
    "Commands, each with its own --help (also -h, -help, or 'lineal help COMMAND'):\n"
    "  train      fit boosted trees to a table\n"
    "  predict    apply a model to new rows\n"
    "  search     choose parameters by cross-validation\n"
    "  convert    write a model in XGBoost's or LightGBM's format\n"
    "  replay     recompute a script's output from its trace\n"
    "  cache      show a cache folder, or empty it\n"
    "  info       describe this machine, a model, or the functions of DML\n";

static const char script_flags[] =
    "Scripts:\n"
    "  -f FILE, -s TEXT           the script\n"
    "  -nvargs NAME=VALUE ...     set $NAME\n"
    "  -args VALUE ...            set $1, $2, ...\n"
    "  --builtin-path DIR         SystemDS's scripts, for its other builtins and nn/\n"
    "  --shard-size SIZE          ranks share matrices from this size (16M)\n"
    "  -lineage none              compute everything anew\n"
    "  -lineage [dedup] [POLICY]  write a trace beside each output; dedup shortens loops\n"
    "                             POLICY: policy_costnsize, policy_lru or policy_dagheight\n"
    "  --no-fusion, --no-rewrites, --no-partial-reuse, --no-sparse\n"
    "                             switch one optimisation off, to compare\n"
    "  -config FILE               a SystemDS configuration\n"
    "  -exec MODE, -seed N, -debug\n"
    "                             SystemDS's, which change nothing\n";

static const char train_flags[] =
    "Training:\n"
    "  key=value                  XGBoost's or LightGBM's, such as max_depth=8\n"
    "  -o MODEL                   XGBoost's JSON, or UBJSON if it ends in .ubj\n"
    "  --valid DATA               score each; early_stopping_rounds=N watches the last\n"
    "  --continue MODEL           add rounds to a model\n"
    "  --checkpoint FILE          save as rounds finish; the same command resumes\n";

static const char predict_flags[] =
    "Predicting (MODEL is Lineal's, XGBoost's or LightGBM's):\n"
    "  -o FILE                    instead of standard output\n"
    "  --output value|class|margin|shap\n"
    "                             a value is the number, or the probabilities\n"
    "  --keep COLUMN              put that column first on each line\n";

static const char search_flags[] =
    "Searching:\n"
    "  key=v1,v2                  values to try, of any parameter of train\n"
    "  key=LOW..HIGH[:log]        a range, for --draws\n"
    "  --draws N                  N candidates at random, and not the whole grid\n"
    "  --folds N                  (5)\n"
    "  --split plain|stratified|grouped|time\n"
    "  --shuffle                  deal the rows at random\n"
    "  --seed N                   of the shuffle and the draws\n"
    "  --scoring METRIC           r2, accuracy or any eval_metric\n"
    "  --jobs N                   fits at once; it changes no result\n"
    "  -o MODEL                   the best candidate, fitted to all rows\n"
    "  --out-of-fold FILE         its held-out predictions\n"
    "  --ranking FILE.csv         the ranked table, with each fold's score\n";

static const char convert_flags[] =
    "Converting:\n"
    "  --to xgboost|lightgbm      XGBoost's JSON, or LightGBM's text\n"
    "  -o FILE                    for XGBoost, UBJSON if it ends in .ubj\n";

static const char replay_flags[] =
    "Replaying (TRACE is Lineal's or SystemDS's):\n"
    "  -o FILE                    where the value goes\n"
    "  --format csv|text|mm|binary|npy\n"
    "                             if neither the name's ending nor the original's\n";

static const char cache_flags[] =
    "The folder:\n"
    "  --cache-dir DIR            as given to the runs that filled it\n"
    "  show                       count its entries (the default)\n"
    "  clear, --clear             remove them, and no other file\n";

static const char info_flags[] =
    "Alone it shows the budgets and the GPU. Otherwise:\n"
    "  MODEL                      its objective, and the importance of its features\n"
    "  --builtins                 the functions of DML\n"
    "  --operators                the engine's operators\n";

static const char table_flags[] =
    "DATA is a file, a folder or a quoted pattern, of delimited text or libsvm, gzipped or not.\n"
    "A COLUMN is a name, or an index from 0:\n"
    "  --label COLUMN             what is predicted; without a header, the first column\n"
    "  --drop COLUMN              leave it out\n"
    "  --categorical COLUMN       its numbers name categories\n"
    "  --weight COLUMN            each row's weight\n"
    "  --group COLUMN             each row's query or group\n"
    "  --base-margin COLUMN       each row's starting score\n"
    "  missing=VALUE              one more number or word that means missing\n"
    "  --skip TEXT                pass over lines that start so, such as Total or '#'\n"
    "  --dates day-first|month-first\n"
    "                             how to read 01/02/2024; dates become numeric features\n"
    "  --separator CHAR|tab, --header yes|no, --decimal point|comma, --encoding NAME\n"
    "                             where detection is not enough; --decimal also reads $1,234.5\n";

static const char running_flags[] =
    "Where it runs:\n"
    "  --device auto|cpu|cuda[:0,1]\n"
    "                             auto starts the GPU when the work repays that\n"
    "  -gpu [force]               all that fits goes to the GPU; with force, there must be one\n"
    "  --threads N\n"
    "  --memory SIZE, --gpu-memory SIZE, --cache-memory SIZE\n"
    "                             budgets, such as 512M or 2G\n"
    "  --cache-dir DIR            keep costly results there, for later runs\n"
    "  --cache-dir-size SIZE      its limit (10G)\n"
    "\n"
    "What happened:\n"
    "  -explain                   each operator's device, and the reason\n"
    "  -stats [N]                 times, transfers, hits and the N slowest operators\n"
    "  --stats-json FILE          the same as JSON\n"
    "  --report FILE.html         where the time went and what was saved, as one page\n"
    "  --trace FILE.json          the timeline, for Perfetto\n";

#define HOUSES "examples/houses.csv --label price"
#define TRAIN "  lineal train " HOUSES " -o model.json\n"

typedef struct page {
    const char *name, *purpose, *usage;
    const char *sections[3];
    const char *examples;
} page;

/* The first is for scripts, and for the program as a whole. */
static const page pages[] = {
    {"",
     "Lineal runs DML scripts and trains boosted trees, on the CPU and the GPU.",
     "SCRIPT.dml [flags]\n  lineal COMMAND [arguments]\n  lineal --version",
     {commands, script_flags, running_flags},
     "  lineal -s 'X = rand(rows=$n, cols=9, seed=1); print(sum(t(X) %*% X))' -nvargs n=1000\n"
     "  lineal examples/houses.dml -nvargs out=prices.csv -stats\n" TRAIN},
    {"replay",
     "Recomputes an output from the trace that a script left under -lineage.",
     "replay TRACE -o FILE [flags]",
     {replay_flags, running_flags},
     "  lineal -s 'write(rand(rows=3, cols=3), \"X.csv\", format=\"csv\")' -lineage\n"
     "  lineal replay X.csv.lineage -o again.csv\n"},
    {"train",
     "Fits boosted trees to a table. docs/trees.md lists the parameters.",
     "train DATA [--label COLUMN] [-o MODEL] [key=value ...] [flags]",
     {train_flags, table_flags, running_flags},
     "  lineal train " HOUSES " -o model.json n_estimators=50 max_depth=3\n"
     "  lineal train " HOUSES " --continue model.json -o longer.json max_depth=3\n"},
    {"predict",
     "Writes a line of predictions for each row. Columns are matched by name, if they have names.",
     "predict MODEL DATA [-o FILE] [flags]",
     {predict_flags, table_flags, running_flags},
     TRAIN "  lineal predict model.json examples/new_houses.csv --keep id\n"},
    {"search",
     "Cross-validates candidates for train's parameters, and ranks them.",
     "search DATA [--label COLUMN] [-o MODEL] key=v1,v2 ... [flags]",
     {search_flags, table_flags, running_flags},
     "  lineal search " HOUSES " -o best.json max_depth=2,4 n_estimators=20,50\n"
     "  lineal search " HOUSES " --draws 4 eta=0.05..0.5:log max_depth=2..4\n"},
    {"convert",
     "Writes a model in XGBoost's or LightGBM's format, or says what that cannot express.",
     "convert MODEL --to xgboost|lightgbm -o FILE",
     {convert_flags},
     TRAIN "  lineal convert model.json --to lightgbm -o model.txt\n"},
    {"cache",
     "Shows or empties a folder of results that were kept between runs.",
     "cache [show|clear] --cache-dir DIR",
     {cache_flags},
     "  lineal examples/houses.dml --cache-dir kept\n"
     "  lineal cache --cache-dir kept\n"
     "  lineal cache clear --cache-dir kept\n"},
    {"info",
     "Describes this machine, a model, or what scripts can call.",
     "info [MODEL | --builtins | --operators]",
     {info_flags},
     "  lineal info\n" TRAIN "  lineal info model.json\n"},
};

static bool explains(const page *self, const char *flag)
{
    for (size_t i = 0; i < LIN_COUNT(self->sections) && self->sections[i]; i++)
        for (const char *at = self->sections[i]; (at = strstr(at + 1, flag));)
            if (at[-1] == ' ' && strchr(" ,\n", at[strlen(flag)])) return true;
    return false;
}

static void print_other_flags(const page *self)
{
    enum { WIDTH = 88 };
    int column = WIDTH;
    (void)fputs("\nAlso, as 'lineal --help' explains:", stdout);
    for (const cli_flag *flag = cli_common_flags; flag->name; flag++) {
        if (explains(self, flag->name)) continue;
        if (column + (int)strlen(flag->name) >= WIDTH) column = printf("\n ");
        column += printf(" %s", flag->name);
    }
    (void)putchar('\n');
}

void cli_print_help(const cli_subcommand *subcommand)
{
    const page *self = pages;
    for (size_t i = 0; subcommand->name && i < LIN_COUNT(pages); i++)
        if (strcmp(subcommand->name, pages[i].name) == 0) self = &pages[i];
    printf("%s\n\nUsage:\n  lineal %s\n", self->purpose, self->usage);
    for (size_t i = 0; i < LIN_COUNT(self->sections) && self->sections[i]; i++)
        printf("\n%s", self->sections[i]);
    if (self != pages) print_other_flags(self);
    printf("\nExamples:\n%s", self->examples);
}
