/* test_kernel_folder.c: compiled kernels on disk. */
#include "cache/folder.h"
#include "cache/kernel_folder.h"
#include "support/check.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CODE_BYTES = 8000, FILE_BYTES = 8192, LIMIT = 10 * FILE_BYTES };

static const char folder[] = "lineal/kernels";

static int enter_scratch_home(void **state)
{
    char *home = *state = strdup("/tmp/lineal-kernels-XXXXXX");
    return !home || !mkdtemp(home) || chdir(home) != 0 || setenv("XDG_CACHE_HOME", home, 1) != 0;
}

static int remove_scratch_home(void **state)
{
    CHECK(lin_folder_clear(folder, &err));
    bool removed =
        rmdir(folder) == 0 && rmdir("lineal") == 0 && chdir("/") == 0 && rmdir(*state) == 0;
    free(*state);
    return !removed;
}

/* Each byte of a kernel is its number. */
static void keep(int number)
{
    char bytes[CODE_BYTES];
    memset(bytes, number, sizeof bytes);
    lin_kernel_folder_keep((lin_key){.low = (uint64_t)number},
                           &(lin_text){.data = bytes, .length = sizeof bytes}, LIMIT);
}

static bool find(int number)
{
    lin_text code = {0};
    bool found = lin_kernel_folder_find((lin_key){.low = (uint64_t)number}, &code);
    assert_int_equal(code.length, found ? CODE_BYTES : 0);
    for (size_t i = 0; i < code.length; i++)
        assert_int_equal(code.data[i], number);
    lin_text_free(&code);
    return found;
}

static int open_file_of(int number)
{
    char path[sizeof folder + 48];
    (void)snprintf(path, sizeof path, "%s/%032x.lineal", folder, (unsigned)number);
    int file = open(path, O_RDWR | O_CLOEXEC);
    assert_true(file >= 0);
    return file;
}

/* The clock of a file system is too coarse to order what a test writes. */
static void keep_long_ago(int number)
{
    keep(number);
    int file = open_file_of(number);
    assert_int_equal(futimens(file, (struct timespec[]){{.tv_sec = number}, {.tv_sec = number}}),
                     0);
    close(file);
}

static void the_kernels_used_longest_ago_make_room(void **state)
{
    (void)state;
    assert_false(find(1));
    keep_long_ago(1);
    assert_true(find(1));
    for (int number = 2; number <= 40; number++) {
        keep_long_ago(number);
        lin_folder_usage usage;
        CHECK(lin_folder_measure(folder, &usage, &err));
        assert_in_range(usage.bytes, 2 * FILE_BYTES, LIMIT);
    }
    assert_true(find(1));
    assert_false(find(2));
    assert_true(find(40));
}

static void a_damaged_kernel_is_a_miss_until_it_is_kept_again(void **state)
{
    (void)state;
    keep(7);
    int file = open_file_of(7);
    assert_int_equal(pwrite(file, "x", 1, CODE_BYTES / 2), 1);
    assert_false(find(7));
    assert_int_equal(ftruncate(file, 3), 0);
    assert_false(find(7));
    close(file);
    keep(7);
    assert_true(find(7));
}

#define IN_SCRATCH_HOME(test)                                                                      \
    cmocka_unit_test_setup_teardown(test, enter_scratch_home, remove_scratch_home)

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_HOME(the_kernels_used_longest_ago_make_room),
        IN_SCRATCH_HOME(a_damaged_kernel_is_a_miss_until_it_is_kept_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
