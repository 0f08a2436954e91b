#include "fuzz/harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static lin_context *context;
static char scratch[PATH_MAX];

void fuzz_abort(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

int fuzz_succeeded(lin_status status, const lin_error *err)
{
    FUZZ_EXPECT(status == LIN_OK || err->message[0] != '\0');
    return status == LIN_OK;
}

static void free_context(void)
{
    lin_context_free(context);
}

lin_context *fuzz_context(void)
{
    if (context) return context;
    static const char *const settings[][2] = {
        {"device", "cpu"}, {"threads", "1"}, {"memory", "64M"}, {"reuse", "false"}};
    lin_error err;
    lin_options *options;
    FUZZ_EXPECT(lin_options_new(&options, &err) == LIN_OK);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        FUZZ_EXPECT(lin_options_set(options, settings[i][0], settings[i][1], &err) == LIN_OK);
    FUZZ_EXPECT(lin_context_new(options, &context, &err) == LIN_OK);
    lin_options_free(options);
    FUZZ_EXPECT(atexit(free_context) == 0);
    return context;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void fuzz_enter_scratch(void)
{
    if (scratch[0]) return;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/lineal-fuzz-XXXXXX", parent ? parent : "/tmp");
    FUZZ_EXPECT(mkdtemp(scratch) && chdir(scratch) == 0 && atexit(remove_scratch) == 0);
}

const char *fuzz_file(const char *name, const void *data, size_t size)
{
    fuzz_enter_scratch();
    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    FUZZ_EXPECT(file >= 0 && write(file, data, size) == (ssize_t)size && close(file) == 0);
    return name;
}

char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    FUZZ_EXPECT(text);
    if (size) memcpy(text, data, size);
    return text;
}
