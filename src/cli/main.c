/* main.c: the `lineal` command. */
#include "api/context.h"
#include "api/options.h"
#include "base/clock.h"
#include "cli/reports.h"
#include "cli/subcommand.h"
#include "cli/trees.h"
#include "io/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_INTERRUPTED = 128 + SIGINT, SECONDS_FOR_RANK_0 = 3 };

/* A signal handler has no other way to reach it. */
static lin_context *_Atomic interruptible;
static _Atomic bool interrupted;

static void interrupt(int signal_number)
{
    (void)signal_number;
    lin_context *context = interruptible;
    interrupted = true;
    if (context) lin_context_cancel(context);
}

lin_status cli_check_interrupt(lin_error *err)
{
    return interrupted ? lin_fail(err, LIN_ERR_CANCELLED, "interrupted") : LIN_OK;
}

/* The first Ctrl-C stops between operators, and leaves no stray file. A second one kills. */
static void cancel_on_interrupt(lin_context *context)
{
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND}, inherited;
    interruptible = context;
    if (sigaction(SIGINT, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaction(SIGINT, &action, NULL);
}

bool cli_speaks(void)
{
    int rank = 0, count = 1;
    lin_ranks_launched(&rank, &count);
    return rank == 0;
}

/* Why standard output first refused a write, or 0. */
static _Atomic int output_failure;

/* A full disk is reported at the end, so the other outputs are still made. Once the reader of a
 * pipe has gone, the run stops, as SIGPIPE would have had it if that were not ignored. */
static void flush_output(void)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || output_failure) return;
    output_failure = errno ? errno : EIO;
    lin_context *context = interruptible;
    if (output_failure == EPIPE && context) lin_context_cancel(context);
}

static lin_status check_output(lin_status status, lin_error *err)
{
    flush_output();
    int cause = atomic_exchange(&output_failure, 0);
    bool stopped_by_it = status == LIN_ERR_CANCELLED && !interrupted;
    if (!cause || (status != LIN_OK && !stopped_by_it)) return status;
    *err = (lin_error){0};
    errno = cause;
    return lin_fail_system(err, "write to", "standard output");
}

/* Otherwise an output file would get a closed stream's number, and with it all that is printed.
 * Each is opened the wrong way round, so that using it still fails. */
static void occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static void show(void *user, lin_channel channel, const char *text, size_t length)
{
    (void)user;
    if (!cli_speaks()) return;
    if (channel == LIN_CHANNEL_WARNING) {
        (void)fprintf(stderr, "%slineal: warning: %.*s", cli_clear_line(), (int)length, text);
        return;
    }
    (void)fwrite(text, 1, length, stdout);
    flush_output();
}

lin_status cli_print_report(lin_context *context, lin_report report, lin_error *err)
{
    char *text = NULL;
    LIN_TRY(lin_context_report(context, report, &text, err));
    show(NULL, LIN_CHANNEL_PRINT, text, strlen(text));
    free(text);
    return LIN_OK;
}

static lin_status act(lin_context *context, const cli_command *command, lin_error *err)
{
    lin_ranks *ranks = lin_engine_ranks(context->engine);
    LIN_TRY(lin_ranks_settle(ranks, cli_begin_reports(context, command, err), err));
    double started = lin_clock_seconds();
    lin_status status =
        lin_ranks_settle(ranks, command->subcommand->run(context, command, err), err);
    if (!command->subcommand->times_itself)
        lin_events_record(
            lin_engine_events(context->engine),
            (lin_event){.kind = LIN_EVENT_EXECUTE, .seconds = lin_clock_seconds() - started});
    return cli_end_reports(context, command, status, err);
}

static lin_status carry_out(const cli_command *command, lin_options *options, lin_error *err)
{
    bool acts = command->request == CLI_ACT && command->subcommand;
    if (!acts || !command->subcommand->runs_on_all_ranks) {
        if (!cli_speaks()) return LIN_OK;
        options->settings.ranks = NULL;
    }
    if (command->request == CLI_HELP) cli_print_help(command->subcommand);
    if (command->request == CLI_VERSION) (void)puts("lineal " LIN_VERSION);
    if (!acts) return LIN_OK;
    lin_context *context = NULL;
    lin_options_set_output(options, show, NULL);
    lin_status status = cli_speaks() ? cli_check_reports(command, err) : LIN_OK;
    LIN_TRY(lin_ranks_settle(options->settings.ranks, status, err));
    status = lin_context_new(options, &context, err);
    status = lin_ranks_settle(options->settings.ranks, status, err);
    if (status == LIN_OK) {
        cancel_on_interrupt(context);
        status = act(context, command, err);
    }
    interruptible = NULL;
    lin_context_free(context);
    return status;
}

static void print_error(const lin_error *err)
{
    /* A fault in a script names its own place. */
    (void)fprintf(stderr, "%s%s\n", err->line > 0 ? "" : "lineal: error: ", err->message);
}

static void point_to_help(const cli_subcommand *subcommand)
{
    if (subcommand)
        (void)fprintf(stderr, "'lineal %s --help' lists the flags.\n", subcommand->name);
    else
        (void)fputs("'lineal --help' lists the commands and flags.\n", stderr);
}

static lin_status run(int argc, char **argv, lin_ranks *ranks, bool *misused, lin_error *err)
{
    lin_options *options = NULL;
    cli_command command = {0};
    lin_status status = lin_options_new(&options, err);
    if (status == LIN_OK) status = cli_parse(argc, argv, &command, options, err);
    status = lin_ranks_settle(ranks, status, err);
    *misused = status == LIN_ERR_ARGUMENT;
    if (status == LIN_OK) {
        options->settings.ranks = ranks;
        status = carry_out(&command, options, err);
    }
    lin_options_free(options);
    cli_command_free(&command);
    return lin_ranks_settle(ranks, check_output(status, err), err);
}

int main(int argc, char **argv)
{
    occupy_closed_streams();
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then a message */
    lin_error err = {0};
    lin_ranks *ranks = NULL;
    if (lin_ranks_join_launcher(&ranks, &err) != LIN_OK) {
        /* Rank 0 most likely fails alike, and the launcher then ends the others before they speak.
         */
        if (!cli_speaks()) sleep(SECONDS_FOR_RANK_0);
        print_error(&err);
        return EXIT_FAILURE;
    }
    lin_ranks_allow_abort(ranks, print_error);

    bool misused = false;
    lin_status status = run(argc, argv, ranks, &misused, &err);
    if (status != LIN_OK && cli_speaks()) {
        print_error(&err);
        if (misused) point_to_help(argc > 1 ? cli_find_subcommand(argv[1]) : NULL);
    }
    lin_ranks_leave(ranks);
    if (status == LIN_OK) return EXIT_SUCCESS;
    if (status == LIN_ERR_CANCELLED) return EXIT_INTERRUPTED;
    return misused ? EXIT_USAGE : EXIT_FAILURE;
}
