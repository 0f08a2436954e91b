/* main.c: the `lineal` command. */
#include "api/context.h"
#include "base/clock.h"
#include "cli/trees.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, EXIT_INTERRUPTED = 128 + SIGINT };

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

static void show(void *user, lin_channel channel, const char *text, size_t length)
{
    (void)user;
    if (channel == LIN_CHANNEL_WARNING) {
        (void)fprintf(stderr, "%slineal: warning: %.*s", cli_clear_line(), (int)length, text);
        return;
    }
    /* A failure stays on the stream, and is reported at the end. */
    (void)fwrite(text, 1, length, stdout);
    (void)fflush(stdout);
}

static lin_status print_report(lin_context *context, lin_report report, lin_error *err)
{
    char *text = NULL;
    LIN_TRY(lin_context_report(context, report, &text, err));
    show(NULL, LIN_CHANNEL_PRINT, text, strlen(text));
    free(text);
    return LIN_OK;
}

static lin_status set_arguments(lin_script *script, const cli_command *command, lin_error *err)
{
    for (int i = 0; i < command->argument_count; i++) {
        const char *word = command->arguments[i];
        if (command->named_arguments) {
            char *name = strndup(word, strcspn(word, "="));
            if (!name) return lin_fail_memory(err);
            lin_status status = lin_script_set_argument(script, name, word + strlen(name) + 1, err);
            free(name);
            if (status != LIN_OK) return status;
        } else {
            char position[16];
            (void)snprintf(position, sizeof position, "%d", i + 1);
            LIN_TRY(lin_script_set_argument(script, position, word, err));
        }
    }
    return LIN_OK;
}

static lin_status run_script(lin_context *context, const cli_command *command, lin_error *err)
{
    lin_script *script = NULL;
    LIN_TRY(command->file ? lin_script_from_file(context, command->file, &script, err)
                          : lin_script_from_text(context, command->script_text, &script, err));
    lin_status status = set_arguments(script, command, err);
    if (status == LIN_OK) status = lin_script_run(script, err);
    lin_script_free(script);
    return status;
}

static lin_status work_on_trees(lin_engine *engine, const cli_command *command, lin_error *err)
{
    double started = lin_clock_seconds();
    lin_status status = command->action == CLI_TRAIN     ? cli_train(engine, command, err)
                        : command->action == CLI_PREDICT ? cli_predict(engine, command, err)
                        : command->action == CLI_CONVERT ? cli_convert(engine, command, err)
                                                         : cli_describe_model(command, err);
    lin_events_record(
        lin_engine_events(engine),
        (lin_event){.kind = LIN_EVENT_EXECUTE, .seconds = lin_clock_seconds() - started});
    return status;
}

static lin_status act(lin_context *context, const cli_command *command, lin_error *err)
{
    if (command->action == CLI_RUN)
        LIN_TRY(run_script(context, command, err));
    else if (command->action == CLI_REPLAY)
        LIN_TRY(lin_replay(context, command->file, command->output, command->format, err));
    else if (command->action != CLI_INFO || command->file)
        LIN_TRY(work_on_trees(context->engine, command, err));
    else
        LIN_TRY(print_report(context,
                             command->operators ? LIN_REPORT_OPERATORS : LIN_REPORT_MACHINE, err));

    if (command->stats) LIN_TRY(print_report(context, LIN_REPORT_STATS, err));
    if (command->stats_json)
        LIN_TRY(lin_context_save_report(context, LIN_REPORT_STATS_JSON, command->stats_json, err));
    if (command->report)
        LIN_TRY(lin_context_save_report(context, LIN_REPORT_PAGE, command->report, err));
    return LIN_OK;
}

static lin_status carry_out(const cli_command *command, lin_options *options, lin_error *err)
{
    if (command->action == CLI_HELP || command->action == CLI_VERSION) {
        (void)fputs(command->action == CLI_HELP ? cli_help : "lineal " LIN_VERSION "\n", stdout);
        return LIN_OK;
    }
    lin_context *context = NULL;
    lin_options_set_output(options, show, NULL);
    LIN_TRY(lin_context_new(options, &context, err));
    cancel_on_interrupt(context);
    lin_status status = act(context, command, err);
    interruptible = NULL;
    lin_context_free(context);
    return status;
}

int main(int argc, char **argv)
{
    lin_error err = {0};
    lin_options *options = NULL;
    cli_command command = {0};
    lin_status status = lin_options_new(&options, &err);
    if (status == LIN_OK) status = cli_parse(argc, argv, &command, options, &err);
    bool misused = status == LIN_ERR_ARGUMENT;
    if (status == LIN_OK) status = carry_out(&command, options, &err);
    lin_options_free(options);
    cli_command_free(&command);

    if (status == LIN_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = lin_fail(&err, LIN_ERR_IO, "cannot write to standard output");
    if (status == LIN_OK) return EXIT_SUCCESS;

    /* A fault in a script names its own place. */
    (void)fprintf(stderr, "%s%s\n%s", err.line > 0 ? "" : "lineal: error: ", err.message,
                  misused ? "'lineal --help' lists the flags.\n" : "");
    if (status == LIN_ERR_CANCELLED) return EXIT_INTERRUPTED;
    return misused ? EXIT_USAGE : EXIT_FAILURE;
}
