/* test_cpu.c: what the host's kernels promise beyond the values that test_operators.c checks. */
#include "cpu/cpu.h"
#include "graph/cell_math.h"

#include <dirent.h>
#include <dlfcn.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

typedef struct fixture {
    lin_call call; /* first, so that scratch can find the rest */
    lin_backend cpu;
    lin_threads *threads;
    void *blocks[8]; /* freed at the end of the test */
    size_t block_count;
    bool refuse_scratch;
    lin_error err;
} fixture;

static void *allocate(fixture *self, size_t bytes)
{
    void *block = malloc(bytes);
    if (!block || self->block_count == LIN_COUNT(self->blocks)) abort();
    return self->blocks[self->block_count++] = block;
}

static lin_status scratch(lin_call *call, size_t bytes, void **out, lin_error *err)
{
    fixture *self = (fixture *)call;
    if (self->refuse_scratch) return lin_fail_memory(err);
    *out = allocate(self, bytes);
    return LIN_OK;
}

static lin_tile filled(fixture *self, int64_t rows, int64_t cols, double first, double step)
{
    double *cells = allocate(self, (size_t)(rows * cols) * sizeof *cells);
    for (int64_t i = 0; i < rows * cols; i++)
        cells[i] = first + step * (double)i;
    return (lin_tile){cells, rows, cols, cols, 0};
}

static lin_status run(fixture *self, const char *kernel, int variant, lin_tile a, lin_tile b,
                      lin_tile out)
{
    self->call = (lin_call){.state = self->cpu.state,
                            .variant = variant,
                            .input_count = b.data ? 2 : 1,
                            .inputs = {a, b},
                            .output = out,
                            .threads = self->threads,
                            .scratch = scratch};
    return lin_backend_find(&self->cpu, kernel)(&self->call, &self->err);
}

static const lin_tile none = {0};

static int set_up(void **state)
{
    fixture *self = *state = calloc(1, sizeof *self);
    return !self || lin_cpu_open(&self->cpu, &self->err) != LIN_OK ||
           lin_threads_new(1, &self->threads, &self->err) != LIN_OK;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    while (self->block_count > 0)
        free(self->blocks[--self->block_count]);
    lin_threads_free(self->threads);
    self->cpu.close(self->cpu.state);
    free(self);
    return 0;
}

static bool openblas_is_loaded(void)
{
    void *handle = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (handle) dlclose(handle);
    return handle != NULL;
}

static int count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) abort();
    int count = 0;
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

/* It must run first, since OpenBLAS stays loaded. */
static void openblas_loads_late_and_quietly(void **state)
{
    fixture *self = *state;
    lin_tile a = filled(self, 100, 100, 0, 1);
    lin_tile out = filled(self, 100, 100, 0, 0);
    lin_tile corner = lin_tile_part(a, 0, 0, 4, 4);
    lin_tile column = lin_tile_part(a, 0, 0, 100, 1);
    assert_int_equal(run(self, "product", LIN_PRODUCT_AB, corner, corner, filled(self, 4, 4, 0, 0)),
                     LIN_OK);
    assert_int_equal(run(self, "product", LIN_PRODUCT_AB, a, column, filled(self, 100, 1, 0, 0)),
                     LIN_OK);
    assert_false(openblas_is_loaded());

    int threads = count_threads();
    cpu_set_t before;
    cpu_set_t after;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_int_equal(run(self, "product", LIN_PRODUCT_AB, a, a, out), LIN_OK);
    assert_true(openblas_is_loaded());
    assert_true(self->call.library_seconds > 0);
    assert_int_equal(count_threads(), threads);
    assert_int_equal(sched_getaffinity(0, sizeof after, &after), 0);
    assert_true(CPU_EQUAL(&before, &after));
}

static void a_cell_rounds_alike_anywhere(void **state)
{
    fixture *self = *state;
    lin_tile x = filled(self, 1, 1003, -0.99, 0.0037);
    lin_tile together = filled(self, 1, 1003, 0, 0);
    lin_tile alone = filled(self, 1, 1003, 0, 0);
    /* These send their neighbours' vectors down the slow path. */
    for (int64_t j = 0; j < x.cols; j += 13)
        x.data[j] = j % 2 ? 1e22 : -INFINITY;

    for (int fn = LIN_CELL_SQRT; fn <= LIN_CELL_TANH; fn++) {
        assert_int_equal(run(self, "cellwise", fn, x, none, together), LIN_OK);
        for (int64_t j = 0; j < x.cols; j++)
            assert_int_equal(run(self, "cellwise", fn, lin_tile_part(x, 0, j, 1, 1), none,
                                 lin_tile_part(alone, 0, j, 1, 1)),
                             LIN_OK);
        assert_memory_equal(together.data, alone.data, (size_t)x.cols * sizeof(double));
    }
}

static void sums_ignore_strides(void **state)
{
    fixture *self = *state;
    lin_tile strided = lin_tile_part(filled(self, 3001, 40, -7, 0.001), 0, 1, 3001, 37);
    lin_tile packed = filled(self, 3001, 37, 0, 0);
    lin_tile sums = filled(self, 2, 1, 0, 1);
    assert_int_equal(run(self, "cellwise", LIN_CELL_COPY, strided, none, packed), LIN_OK);
    for (int64_t i = 0; i < 2; i++)
        assert_int_equal(run(self, "reduce_all", LIN_CELL_ADD, i ? packed : strided, none,
                             lin_tile_part(sums, i, 0, 1, 1)),
                         LIN_OK);
    assert_true(sums.data[0] == sums.data[1]);
}

/* A plain loop would be off by 6e-11 here, and by 4e-11 for each half. */
static void long_sums_are_accurate(void **state)
{
    fixture *self = *state;
    const int64_t half = 1 << 21;
    const double want = 0.1 * (double)half;
    lin_tile tall = filled(self, half, 2, 0.1, 0);
    lin_tile wide = {tall.data, 2, half, half, 0};
    double sums[2];
    assert_int_equal(
        run(self, "reduce_all", LIN_CELL_ADD, tall, none, (lin_tile){sums, 1, 1, 1, 0}), LIN_OK);
    assert_true(fabs(sums[0] / (2 * want) - 1) < 1e-14);
    assert_int_equal(
        run(self, "reduce_rows", LIN_CELL_ADD, wide, none, (lin_tile){sums, 2, 1, 1, 0}), LIN_OK);
    assert_true(fabs(sums[1] / want - 1) < 1e-14);
    assert_int_equal(
        run(self, "reduce_cols", LIN_CELL_ADD, tall, none, (lin_tile){sums, 1, 2, 2, 0}), LIN_OK);
    assert_true(fabs(sums[1] / want - 1) < 1e-13);
}

/* Rows lie far apart in a mapping that is hardly touched, so offsets pass 2^32 cells for free. */
static void offsets_beyond_32_bits(void **state)
{
    fixture *self = *state;
    const int64_t size = 40;
    const int64_t stride = 1 << 27;
    size_t bytes = (size_t)(size * stride) * sizeof(double);
    void *space = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (space == MAP_FAILED) skip();
    madvise(space, bytes, MADV_NOHUGEPAGE);

    lin_tile far = {space, size, size, stride, 0};
    lin_tile near = filled(self, size, size, 1, 1);
    lin_tile want = filled(self, size, size, 0, 0);
    lin_tile got = filled(self, size, size, 0, 0);
    assert_int_equal(run(self, "cellwise", LIN_CELL_COPY, near, none, far), LIN_OK);
    static const struct {
        const char *kernel;
        int variant;
        int64_t rows, cols;
    } calls[] = {{"product", LIN_PRODUCT_AB, 40, 40},
                 {"product", LIN_PRODUCT_ATA, 40, 40},
                 {"transpose", 0, 40, 40},
                 {"reduce_all", LIN_CELL_ADD, 1, 1},
                 {"reduce_rows", LIN_CELL_ADD, 40, 1},
                 {"reduce_cols", LIN_CELL_ADD, 1, 40}};
    for (size_t i = 0; i < LIN_COUNT(calls); i++) {
        want.rows = got.rows = calls[i].rows;
        want.cols = got.cols = want.stride = got.stride = calls[i].cols;
        assert_int_equal(run(self, calls[i].kernel, calls[i].variant, near, near, want), LIN_OK);
        assert_int_equal(run(self, calls[i].kernel, calls[i].variant, far, far, got), LIN_OK);
        assert_memory_equal(got.data, want.data, (size_t)(got.rows * got.cols) * sizeof(double));
    }
    munmap(space, bytes);
}

static void refused_scratch_is_an_error(void **state)
{
    fixture *self = *state;
    self->refuse_scratch = true;
    lin_tile tall = filled(self, 20000, 20, 0, 1);
    lin_tile square = lin_tile_part(tall, 0, 0, 20, 20);
    lin_tile out = filled(self, 20, 20, 0, 0);
    assert_int_equal(run(self, "product", LIN_PRODUCT_ATA, tall, none, out), LIN_ERR_MEMORY);
    assert_int_equal(run(self, "solve", 0, square, square, out), LIN_ERR_MEMORY);
    assert_int_equal(
        run(self, "reduce_cols", LIN_CELL_ADD, tall, none, lin_tile_part(out, 0, 0, 1, 20)),
        LIN_ERR_MEMORY);
}

static void singular_matrix_is_named(void **state)
{
    fixture *self = *state;
    lin_tile b = filled(self, 3, 1, 1, 1);
    assert_int_equal(run(self, "solve", 0, filled(self, 3, 3, 1, 0), b, filled(self, 3, 1, 0, 0)),
                     LIN_ERR_NUMERIC);
    assert_string_equal(self->err.message, "solve: the matrix (3 x 3) is singular");
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(openblas_loads_late_and_quietly, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_cell_rounds_alike_anywhere, set_up, tear_down),
        cmocka_unit_test_setup_teardown(sums_ignore_strides, set_up, tear_down),
        cmocka_unit_test_setup_teardown(long_sums_are_accurate, set_up, tear_down),
        cmocka_unit_test_setup_teardown(offsets_beyond_32_bits, set_up, tear_down),
        cmocka_unit_test_setup_teardown(refused_scratch_is_an_error, set_up, tear_down),
        cmocka_unit_test_setup_teardown(singular_matrix_is_named, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
