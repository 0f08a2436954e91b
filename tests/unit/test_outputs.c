/* test_outputs.c: a write is killed, or refused, at each of the steps that change a folder. */
#include "io/output_folder.h"
#include "support/check.h"
#include "support/scripted.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- The steps, which take the place of the C library's ------------------------------------ */

static int steps_left; /* until the fault; 0 for none */
static bool kills;
static int syncs, syncs_before_commit;

static bool step(void)
{
    if (steps_left == 0 || --steps_left > 0) return true;
    if (kills) raise(SIGKILL);
    errno = EIO;
    return false;
}

/* The headers name the parameters with reserved words. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    if (strcmp(to, "out/x") == 0) syncs_before_commit = syncs;
    return step() ? (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags) : -1;
}

int rename(const char *from, const char *to)
{
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return step() ? (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags) : -1;
}

int unlink(const char *path)
{
    return step() ? (int)syscall(SYS_unlinkat, AT_FDCWD, path, 0) : -1;
}

int fdatasync(int descriptor)
{
    (void)descriptor;
    syncs++;
    return step() ? 0 : -1;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* ---- Cases --------------------------------------------------------------------------------- */

/* With the other's .mtd file, either would be refused or come to another result. */
typedef struct replacement {
    const char *old, *fresh, *check;
    double old_result, fresh_result;
    int files;       /* that must reach the disk first */
    bool into_parts; /* the old file is moved into a folder */
} replacement;

#define OLD_MATRIX "X = matrix(1, 3, 3); write(X, 'out/x'); result = 0"
#define NEW_MATRIX(format) "X = matrix(2, 2, 2); write(X, 'out/x', format='" format "'); result = 0"
#define CHECK_MATRIX "X = read('out/x'); result = 100 * nrow(X) + sum(X)"

static const replacement matrix = {OLD_MATRIX, NEW_MATRIX("text"), CHECK_MATRIX, 309,
                                   208,        .files = 2};
static const replacement market = {OLD_MATRIX, NEW_MATRIX("mm"), CHECK_MATRIX, 309,
                                   208,        .files = 2};
static const replacement parts = {OLD_MATRIX, NEW_MATRIX("text"), CHECK_MATRIX, 309, 208, 2, true};
static const replacement list = {
    "write(list(1, 2, 3), 'out/x'); result = 0",
    "write(list(4, 5), 'out/x'); result = 0",
    "L = read('out/x'); result = 100 * length(L) + as.scalar(L[1]) + as.scalar(L[2])",
    303,
    209,
    .files = 5};

static lin_status run(const char *script, double *result, lin_error *err)
{
    lin_context *context = scripted_context((lin_settings){.threads = 1});
    lin_status status = scripted_run(context, script, result, err);
    lin_context_free(context);
    return status;
}

static double result_of(const char *script)
{
    double result = 0;
    CHECK(run(script, &result, &err));
    return result;
}

static size_t count_hidden(void)
{
    glob_t found = {0};
    size_t count = glob("out/.lineal*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void write_old(const replacement *change)
{
    (void)lin_remove_tree("out");
    result_of(change->old);
    if (!change->into_parts) return;
    assert_true(rename("out/x", "out/part") == 0 && mkdir("out/x", 0777) == 0);
    assert_true(rename("out/part", "out/x/0-m-00000") == 0);
}

static bool is_killed(const char *script, int step_number)
{
    pid_t child = fork();
    if (child == 0) {
        kills = true;
        steps_left = step_number;
        _exit(run(script, &(double){0}, &(lin_error){0}) != LIN_OK);
    }
    int status = 0;
    assert_true(child > 0 && waitpid(child, &status, 0) == child);
    assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    return status != 0;
}

static void a_kill_leaves_the_old_or_the_new(void **state)
{
    const replacement *change = *state;
    int old = 0, fresh = 0;
    for (bool killed = true; killed;) {
        write_old(change);
        killed = is_killed(change->fresh, old + fresh + 1);
        double result = result_of(change->check);
        assert_true(result == change->fresh_result || (result == change->old_result && !fresh));
        *(result == change->old_result ? &old : &fresh) += 1;
        if (!killed) assert_int_equal(count_hidden(), 0);
        result_of(change->old);
        assert_true(result_of(change->check) == change->old_result);
    }
    assert_true(old > 2 && fresh > 1);
}

static void a_refusal_leaves_the_old_or_the_new(void **state)
{
    const replacement *change = *state;
    int refusals = 0;
    for (int step_number = 1, unused = 0; unused == 0; step_number++) {
        write_old(change);
        lin_error err = {0};
        steps_left = step_number;
        lin_status status = run(change->fresh, &(double){0}, &err);
        unused = steps_left;
        steps_left = 0;
        if (status != LIN_OK)
            assert_true(strstr(err.message, "out/x") && strstr(err.message, "Input/output"));
        if (result_of(change->check) == change->fresh_result) continue;
        assert_true(status != LIN_OK && result_of(change->check) == change->old_result);
        assert_int_equal(count_hidden(), 0);
        refusals++;
    }
    assert_true(refusals > 2);
}

static void all_is_on_disk_before_the_rename(void **state)
{
    const replacement *change = *state;
    write_old(change);
    syncs = syncs_before_commit = 0;
    result_of(change->fresh);
    assert_in_range(syncs_before_commit, change->files, change->files + 1);
}

static void the_next_write_clears_what_a_killed_list_left(void **state)
{
    (void)state;
    write_old(&list);
    assert_true(is_killed(list.fresh, 3));
    assert_int_equal(count_hidden(), 1);
    result_of(list.fresh);
    assert_int_equal(count_hidden(), 0);
    assert_true(result_of(list.check) == list.fresh_result);
}

#define CASE(test, change)                                                                         \
    {                                                                                              \
#test "_of_" #change, test, NULL, NULL, (void *)&(change)                                  \
    }
#define CASES(test) CASE(test, matrix), CASE(test, market), CASE(test, parts), CASE(test, list)

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    char scratch[] = "outputs-XXXXXX";
    if (!mkdtemp(scratch) || chdir(scratch) != 0) return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        CASES(a_kill_leaves_the_old_or_the_new),
        CASES(a_refusal_leaves_the_old_or_the_new),
        CASES(all_is_on_disk_before_the_rename),
        cmocka_unit_test(the_next_write_clears_what_a_killed_list_left),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return chdir("..") == 0 && lin_remove_tree(scratch) ? failures : EXIT_FAILURE;
}
