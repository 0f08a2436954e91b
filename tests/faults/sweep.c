/* sweep.c: fails each allocation of some commands in turn. tests/cli/test_allocations.py judges
 * the records.
 *
 *     fail_allocations RECORDS STACKS FRAMES COMMAND [--then COMMAND ...]
 *
 * A request is tried if the hash of its innermost FRAMES calls is not yet in the file STACKS, which
 * sweeps may share. With 0 frames, all are.
 * The first record is of a run that is refused nothing, and the last counts the trials. Between
 * them, a record that repeats an earlier one is left out. */
#include "base/hash.h"
#include "faults/trial.h"
#include "faults/wraps.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_REQUESTS = 1 << 17, OWN_FRAMES = 3, PATIENCE_SECONDS = 30, MOST_CRASHES = 20 };

typedef struct request {
    uint64_t stack;
    bool on_device, is_chosen;
} request;

/* Shared with the process that runs the trials, so that another can go on after a crash. */
typedef struct progress {
    size_t number;
    refusal refusal;
    size_t trials, tried, tried_on_device;
    call_stack refused_stack, crash_stack;
} progress;

static request requests[MOST_REQUESTS]; /* from 1 */
static size_t request_count;
static int frames_compared, records;
static progress *shared;

/* ---- Choosing ------------------------------------------------------------------------------ */

static void observe(size_t number, bool on_device, const call_stack *stack)
{
    if (number >= MOST_REQUESTS) abort();
    uintptr_t offsets[STACK_FRAMES] = {0};
    for (int i = 0; i < LIN_MIN(stack->depth, OWN_FRAMES + frames_compared); i++)
        offsets[i] = ration_offset(stack->frames[i]);
    requests[number] = (request){lin_hash(offsets, sizeof offsets).low, on_device, true};
    request_count = number;
}

static bool choose_new_stacks(const char *path)
{
    static uint64_t known[MOST_REQUESTS];
    FILE *file = fopen(path, "a+");
    if (!file) return false;
    size_t old = fread(known, sizeof *known, MOST_REQUESTS, file), count = old;
    for (request *next = requests + 1; next <= requests + request_count; next++) {
        for (size_t i = 0; i < count && next->is_chosen; i++)
            next->is_chosen = known[i] != next->stack;
        if (next->is_chosen && count < MOST_REQUESTS) known[count++] = next->stack;
    }
    bool written = fwrite(known + old, sizeof *known, count - old, file) == count - old;
    return fclose(file) == 0 && written;
}

/* ---- Records ------------------------------------------------------------------------------- */

static void record_stack(lin_text *record, const char *name, const call_stack *stack)
{
    lin_text offsets = {0};
    for (int i = 0; i < stack->depth; i++)
        if (ration_offset(stack->frames[i]))
            lin_text_printf(&offsets, "@%zx ", ration_offset(stack->frames[i]));
    record_field(record, name, offsets.data, offsets.length);
    lin_text_free(&offsets);
}

static void finish_record(lin_text *record, const char *title)
{
    record_field(record, "end", title, strlen(title));
    if (record->failed || write(records, record->data, record->length) != (ssize_t)record->length)
        _exit(EXIT_FAILURE);
}

static void finish_trial_record(lin_text *record)
{
    static const char *const refused[] = {"", " and all after", " and all after on the device"};
    char title[64];
    (void)snprintf(title, sizeof title, "request %zu%s", shared->number, refused[shared->refusal]);
    record_stack(record, "refused", &shared->refused_stack);
    finish_record(record, title);
}

static bool is_new(const lin_text *record)
{
    static lin_key seen[MOST_REQUESTS * REFUSALS];
    static size_t seen_count;
    lin_key key = lin_hash(record->data, record->length);
    for (size_t i = seen_count; i-- > 0;)
        if (lin_key_equal(seen[i], key)) return false;
    seen[seen_count++] = key;
    return true;
}

/* ---- Trials -------------------------------------------------------------------------------- */

static void note_crash(int signal_number)
{
    shared->crash_stack.depth = backtrace(shared->crash_stack.frames, STACK_FRAMES);
    _exit(128 + signal_number);
}

static void run_trial(char **words, refusal how)
{
    shared->refusal = how;
    shared->trials++;
    shared->refused_stack.depth = shared->crash_stack.depth = 0;
    alarm(PATIENCE_SECONDS);
    lin_text record = {0};
    ration plan = {shared->number, how, &shared->refused_stack, NULL};
    if (trial_run(words, plan, &record) || is_new(&record)) finish_trial_record(&record);
    lin_text_free(&record);
}

static void run_remaining_trials(char **words)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM};
    for (size_t i = 0; i < LIN_COUNT(fatal); i++)
        sigaction(fatal[i], &(struct sigaction){.sa_handler = note_crash}, NULL);
    while (++shared->number <= request_count) {
        if (!requests[shared->number].is_chosen) continue;
        bool on_device = requests[shared->number].on_device;
        shared->tried++;
        shared->tried_on_device += on_device;
        run_trial(words, REFUSE_ONE);
        /* If that was the last request, refusing later ones would change nothing. */
        if (ration_requests() <= shared->number) continue;
        run_trial(words, REFUSE_ALL_AFTER);
        if (on_device) run_trial(words, REFUSE_DEVICE_AFTER);
    }
}

static bool run_trials_to_the_end(char **words)
{
    pid_t child = fork();
    if (child == 0) {
        run_remaining_trials(words);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0) return true;
    lin_text record = {0};
    trial_record_remains(&record);
    record_stack(&record, "crashed", &shared->crash_stack);
    finish_trial_record(&record);
    lin_text_free(&record);
    return false;
}

static void run_unrefused(char **words)
{
    lin_text record = {0};
    /* Libraries load, and the C library makes its buffers. */
    trial_run(words, (ration){0}, &record);
    lin_text_free(&record);
    ration_survey();
    trial_run(words, (ration){.observe = observe}, &record);
    finish_record(&record, "nothing");
    lin_text_free(&record);
}

WRAP(int, main, (int argc, char **argv))
{
    if (argc < 5) {
        (void)fputs("usage: fail_allocations RECORDS STACKS FRAMES COMMAND...\n", stderr);
        return EXIT_FAILURE;
    }
    records = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    frames_compared = (int)strtol(argv[3], NULL, 10);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (records < 0 || shared == MAP_FAILED) {
        perror("fail_allocations");
        return EXIT_FAILURE;
    }
    run_unrefused(argv + 4);
    if (frames_compared > 0 && !choose_new_stacks(argv[2])) return EXIT_FAILURE;
    for (int crashes = 0; crashes < MOST_CRASHES && !run_trials_to_the_end(argv + 4);)
        crashes++;

    char counts[128];
    (void)snprintf(counts, sizeof counts, "%zu %zu %zu %zu", request_count, shared->tried,
                   shared->tried_on_device, shared->trials);
    lin_text record = {0};
    finish_record(&record, counts);
    lin_text_free(&record);
    /* Behind this allocator, LeakSanitizer would take the loader's blocks for leaks. */
    _exit(EXIT_SUCCESS);
}

int run_lineal(int argc, char **argv)
{
    return REAL(main)(argc, argv);
}
