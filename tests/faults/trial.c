#include "faults/trial.h"

#include "faults/wraps.h"
#include "io/whole_file.h"
#include "lineal.h"

#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_WORDS = 64, WATCHED_DESCRIPTORS = 64, OPEN_FOLDERS = 8 };

void record_field(lin_text *record, const char *name, const char *bytes, size_t size)
{
    lin_text_printf(record, "%s %zu\n", name, size);
    lin_text_append(record, bytes, size);
}

/* ---- A command's context outlives it ------------------------------------------------------- */

static lin_context *kept;

WRAP(lin_status, lin_context_new, (const lin_options *options, lin_context **out, lin_error *err))
{
    lin_status status = kept ? LIN_OK : REAL(lin_context_new)(options, &kept, err);
    *out = kept;
    return status;
}

WRAP(void, lin_context_free, (lin_context * context))
{
    if (context != kept) REAL(lin_context_free)(context);
}

/* ---- What a user would see ----------------------------------------------------------------- */

static void take_stream(lin_text *record, const char *name, int stream)
{
    char piece[4096];
    off_t size = lseek(stream, 0, SEEK_END);
    lin_text_printf(record, "%s %zu\n", name, (size_t)size);
    for (ssize_t at = 0, got; at < size && (got = pread(stream, piece, sizeof piece, at)) > 0;
         at += got)
        lin_text_append(record, piece, (size_t)got);
    if (size > 0 && ftruncate(stream, 0) == 0) lseek(stream, 0, SEEK_SET);
}

/* nftw passes nothing along. */
static lin_text *listing;

static int record_file(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)place;
    if (kind != FTW_F) return 0;
    lin_text content = {0};
    /* A cache folder's bytes differ from run to run. A later command shows if they are right. */
    if (strncmp(path, "./cache/", 8) != 0 && lin_read_whole_file(path, &content, NULL) != LIN_OK)
        listing->failed = true;
    record_field(listing, path, content.data, content.length);
    lin_text_free(&content);
    return 0;
}

static int remove_file(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind;
    return place->level > 0 ? remove(path) : 0;
}

static void empty_folder(void)
{
    (void)nftw(".", remove_file, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static int open_descriptors(void)
{
    struct pollfd all[WATCHED_DESCRIPTORS];
    for (int i = 0; i < WATCHED_DESCRIPTORS; i++)
        all[i] = (struct pollfd){.fd = i};
    (void)poll(all, WATCHED_DESCRIPTORS, 0);
    int count = 0;
    for (int i = 0; i < WATCHED_DESCRIPTORS; i++)
        count += all[i].revents != POLLNVAL;
    return count;
}

void trial_record_remains(lin_text *record)
{
    take_stream(record, "crash", STDERR_FILENO);
    lin_text unwanted = {0};
    take_stream(&unwanted, "stdout", STDOUT_FILENO);
    lin_text_free(&unwanted);
    empty_folder();
}

/* ---- Running ------------------------------------------------------------------------------- */

static int run_recorded(int argc, char **words, lin_text *record)
{
    char *argv[MOST_WORDS + 1] = {0}; /* copied, since a command may write in them */
    for (int i = 0; i < argc; i++)
        argv[i] = strdup(words[i]);
    ration_watch(true);
    int status = argc == 3 && strcmp(words[1], "api") == 0 ? run_api_calls(words[2])
                                                           : run_lineal(argc, argv);
    ration_watch(false);
    (void)fflush(stdout);
    for (int i = 0; i < argc; i++)
        free(argv[i]);

    char number[16];
    record_field(record, "status", number, (size_t)snprintf(number, sizeof number, "%d", status));
    take_stream(record, "stdout", STDOUT_FILENO);
    take_stream(record, "stderr", STDERR_FILENO);
    listing = record;
    (void)nftw(".", record_file, OPEN_FOLDERS, FTW_PHYS);
    return status;
}

/* Returns whether it succeeded at once. */
static bool run_command(int argc, char **argv, bool lifted, lin_text *record)
{
    bool succeeded = run_recorded(argc, argv, record) == 0;
    if (!succeeded) {
        ration_lift(true);
        run_recorded(argc, argv, record);
        ration_lift(lifted);
    }
    ration_watch(true);
    REAL(lin_context_free)(kept);
    ration_watch(false);
    kept = NULL;
    return succeeded;
}

bool trial_run(char **words, ration plan, lin_text *record)
{
    int descriptors = open_descriptors();
    ration_begin(plan);
    for (bool lifted = false; *words; words += *words != NULL) {
        char *argv[MOST_WORDS] = {"lineal"};
        int argc = 1;
        while (*words && strcmp(*words, "--then") != 0 && argc < MOST_WORDS)
            argv[argc++] = *words++;
        lifted |= !run_command(argc, argv, lifted, record);
        ration_lift(lifted);
    }

    lin_text leaks = {0};
    ration_end(&leaks);
    descriptors = open_descriptors() - descriptors;
    if (descriptors != 0) lin_text_printf(&leaks, "%d descriptors\n", descriptors);
    bool leaked = leaks.length > 0;
    if (leaked) record_field(record, "leaks", leaks.data, leaks.length);
    lin_text_free(&leaks);
    empty_folder();
    return leaked;
}
