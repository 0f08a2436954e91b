/* test_dataset.c: data sets from foreign cells, Arrow streams and batches. */
#include "api/arrow_abi.h"
#include "api/context.h"
#include "api/dataset.h"
#include "cpu/cpu.h"
#include "support/check.h"
#include "support/test_device.h"
#include "trees/workspace.h"

typedef struct rig {
    lin_context context;
    lin_dataset *dataset;
} rig;

static rig *rig_new(lin_plugin_open_fn *open_device)
{
    rig *self = calloc(1, sizeof *self);
    if (!self) abort();
    lin_backend host;
    CHECK(lin_cpu_open(&host, &err));
    CHECK(lin_engine_new(&(lin_settings){.threads = 2}, host, open_device, &self->context.engine,
                         &err));
    return self;
}

static int open_rig(void **state)
{
    *state = rig_new(test_device_open);
    return 0;
}

static int open_cuda_rig(void **state)
{
    *state = rig_new(NULL);
    return 0;
}

static int close_rig(void **state)
{
    rig *self = *state;
    lin_dataset_free(self->dataset);
    lin_engine_free(self->context.engine);
    free(self);
    return 0;
}

static lin_dataset **fresh(rig *self)
{
    lin_dataset_free(self->dataset);
    self->dataset = NULL;
    return &self->dataset;
}

static void expect_cells(rig *self, lin_cell_type type, const double *wanted, int64_t count)
{
    const lin_table *table = &self->dataset->data.table;
    assert_int_equal(table->type, type);
    assert_int_equal(table->rows * table->cols, count);
    void *cells = calloc((size_t)count, sizeof(double));
    lin_workspace space = lin_workspace_open(self->context.engine, table->on_device);
    CHECK(
        lin_workspace_get(&space, cells, table->cells, (size_t)count * lin_cell_bytes(type), &err));
    for (int64_t i = 0; i < count; i++) {
        double got = type == LIN_FLOAT32 ? ((float *)cells)[i] : ((double *)cells)[i];
        if (got != wanted[i] && !(isnan(got) && isnan(wanted[i])))
            fail_msg("cell %ld is %.17g for %.17g", (long)i, got, wanted[i]);
    }
    free(cells);
}

/* ---- Strides and columns ------------------------------------------------------------------- */

static void expect_elements_converted(rig *self, lin_location location)
{
    const struct {
        lin_element element;
        int64_t bytes;
        const void *cells;
        double wanted[4];
    } cases[] = {
        {LIN_ELEMENT_FLOAT32, 4, (float[]){1, NAN, -3, 0.5F}, {1, NAN, -3, 0.5}},
        {LIN_ELEMENT_FLOAT64, 8, (double[]){1, NAN, 0.1, 1e300}, {1, NAN, 0.1, 1e300}},
        {LIN_ELEMENT_FLOAT16,
         2,
         (uint16_t[]){0xC100, 1, 0x7C00, 0x7E00},
         {-2.5, 0x1p-24, INFINITY, NAN}},
        {LIN_ELEMENT_BFLOAT16, 2, (uint16_t[]){0x3F80, 0xC020, 0, 0x7FC0}, {1, -2.5, 0, NAN}},
        {LIN_ELEMENT_BOOL, 1, (uint8_t[]){0, 1, 255, 0}, {0, 1, 1, 0}},
        {LIN_ELEMENT_INT8, 1, (int8_t[]){-128, 127, 0, 1}, {-128, 127, 0, 1}},
        {LIN_ELEMENT_INT16, 2, (int16_t[]){-32768, 7, 0, 1}, {-32768, 7, 0, 1}},
        {LIN_ELEMENT_INT32, 4, (int32_t[]){-5, 16777217, 0, 1}, {-5, 16777217, 0, 1}},
        {LIN_ELEMENT_INT64, 8, (int64_t[]){INT64_MIN, 7, 0, 1}, {-0x1p63, 7, 0, 1}},
        {LIN_ELEMENT_UINT8, 1, (uint8_t[]){255, 7, 0, 1}, {255, 7, 0, 1}},
        {LIN_ELEMENT_UINT16, 2, (uint16_t[]){65535, 7, 0, 1}, {65535, 7, 0, 1}},
        {LIN_ELEMENT_UINT32, 4, (uint32_t[]){1U << 31, 7, 0, 1}, {0x1p31, 7, 0, 1}},
        {LIN_ELEMENT_UINT64, 8, (uint64_t[]){UINT64_MAX, 7, 0, 1}, {0x1p64, 7, 0, 1}}};
    for (size_t i = 0; i < LIN_COUNT(cases); i++) {
        int64_t bytes = cases[i].bytes;
        const double *wanted = cases[i].wanted;
        const char *cells = NULL;
        lin_workspace space = lin_workspace_open(self->context.engine, (lin_side)location);
        CHECK(lin_workspace_share(&space, cases[i].cells, 4 * (size_t)bytes, &cells, &err));
        /* By columns, with the rows reversed. */
        CHECK(lin_dataset_from_strided(&self->context, cells + bytes, cases[i].element, location, 2,
                                       2, -bytes, 2 * bytes, fresh(self), &err));
        lin_workspace_release(&space, 0);
        bool rounds =
            cases[i].element == LIN_ELEMENT_FLOAT64 || cases[i].element == LIN_ELEMENT_INT32;
        expect_cells(self, rounds ? LIN_FLOAT64 : LIN_FLOAT32,
                     (double[]){wanted[1], wanted[3], wanted[0], wanted[2]}, 4);
    }

    enum { ROWS = 70001, COLS = 33, CELLS = ROWS * COLS };
    static int32_t by_columns[CELLS];
    static double wanted[CELLS];
    for (int i = 0; i < CELLS; i++) {
        int row = i / COLS, col = i % COLS;
        wanted[i] = by_columns[col * ROWS + row] = i < CELLS - 1 ? i : INT32_MAX;
    }
    const void *cells = NULL;
    lin_workspace space = lin_workspace_open(self->context.engine, (lin_side)location);
    CHECK(lin_workspace_share(&space, by_columns, sizeof by_columns, &cells, &err));
    CHECK(lin_dataset_from_strided(&self->context, cells, LIN_ELEMENT_INT32, location, ROWS, COLS,
                                   4, 4 * ROWS, fresh(self), &err));
    lin_workspace_release(&space, 0);
    expect_cells(self, LIN_FLOAT64, wanted, CELLS);
}

static void every_element_is_converted(void **state)
{
    rig *self = *state;
    expect_elements_converted(self, LIN_IN_HOST_MEMORY);
    CHECK(lin_engine_start_device(self->context.engine, &err));
    expect_elements_converted(self, LIN_IN_GPU_MEMORY);
}

static void cuda_converts_every_element(void **state)
{
    rig *self = *state;
    lin_error why;
    if (lin_engine_start_device(self->context.engine, &why) != LIN_OK) skip();
    expect_elements_converted(self, LIN_IN_GPU_MEMORY);
}

static void rows_of_floats_are_borrowed(void **state)
{
    rig *self = *state;
    const double cells[] = {1, 2, 9, 3, 4};
    CHECK(lin_dataset_from_strided(&self->context, cells, LIN_ELEMENT_FLOAT64, LIN_IN_HOST_MEMORY,
                                   2, 2, 24, 8, fresh(self), &err));
    assert_ptr_equal(self->dataset->data.table.cells, cells);
    assert_int_equal(self->dataset->data.table.stride, 3);
    CHECK(lin_dataset_from_strided(&self->context, cells, LIN_ELEMENT_FLOAT64, LIN_IN_HOST_MEMORY,
                                   2, 2, 0, 8, fresh(self), &err));
    expect_cells(self, LIN_FLOAT32, (double[]){1, 2, 1, 2}, 4);
}

static void columns_have_their_own_types_and_masks(void **state)
{
    rig *self = *state;
    lin_column_cells columns[] = {{(int8_t[]){1, 2}, LIN_ELEMENT_INT8, 1, (uint8_t[]){0, 1}},
                                  {(double[]){0.1, 9, 0.2}, LIN_ELEMENT_FLOAT64, 16, NULL}};
    CHECK(lin_dataset_from_columns(&self->context, columns, 2, 2, fresh(self), &err));
    expect_cells(self, LIN_FLOAT64, (double[]){1, 0.1, NAN, 0.2}, 4);

    CHECK(lin_dataset_set_queries(self->dataset, (int64_t[]){7, 3}, 2, &err));
    assert_memory_equal(self->dataset->data.targets.group_starts, ((int64_t[]){0, 1, 2}), 24);
    columns[1].cells = NULL;
    CHECK_FAILS(lin_dataset_from_columns(&self->context, columns, 2, 2, fresh(self), &err),
                LIN_ERR_ARGUMENT, "column 2: the cells are NULL");
    assert_null(self->dataset);
}

/* ---- Arrow --------------------------------------------------------------------------------- */

typedef struct arrow_source {
    struct ArrowSchema **fields;
    struct ArrowArray **arrays;
    int cols, given, releases;
} arrow_source;

static void release_chunk(struct ArrowArray *array)
{
    ((arrow_source *)array->private_data)->releases++;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    ((arrow_source *)stream->private_data)->releases++;
}

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    arrow_source *source = stream->private_data;
    *out = (struct ArrowSchema){"+s", .n_children = source->cols, .children = source->fields};
    return 0;
}

/* The arrays' last two rows, and then their first. */
static int give_chunk(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    arrow_source *source = stream->private_data;
    int left = 2 - source->given++;
    *out = (struct ArrowArray){.length = left,
                               .offset = left - 1,
                               .n_children = source->cols,
                               .children = source->arrays,
                               .release = left > 0 ? release_chunk : NULL,
                               .private_data = source};
    return 0;
}

static lin_status read_arrow(rig *self, arrow_source source, lin_error *err)
{
    struct ArrowArrayStream stream = {give_schema, give_chunk, NULL, release_stream, &source};
    lin_status status = lin_dataset_from_arrow(&self->context, &stream, fresh(self), err);
    assert_int_equal(source.releases, 3);
    return status;
}

#define FIELD(...) (&(struct ArrowSchema){.format = __VA_ARGS__})
#define ARRAY(present, ...)                                                                        \
    (&(struct ArrowArray){3, -1, .buffers = (const void *[]){(uint8_t[]){present}, __VA_ARGS__}})

static void arrow_columns_of_every_kind_are_read(void **state)
{
    rig *self = *state;
    const int32_t views[] = {1, 'x', 0, 0, 13, 0, 0, 2, 1, 'x', 0, 0};
    struct ArrowSchema *fields[] = {FIELD("s", .name = "age"),
                                    FIELD("b"),
                                    FIELD("n"),
                                    FIELD("d:9,2"),
                                    FIELD("u"),
                                    FIELD("vu"),
                                    FIELD("c", .dictionary = FIELD("l"))};
    struct ArrowArray *arrays[] = {ARRAY(0xA, (int16_t[]){9, 1, 2, 3}),
                                   ARRAY(7, (uint8_t[]){5}),
                                   &(struct ArrowArray){.length = 3, .null_count = 3},
                                   ARRAY(7, (__int128[]){150, -25, 0}),
                                   ARRAY(3, (int32_t[]){0, 3, 6, 6}, "ashelm"),
                                   ARRAY(7, views, "..thirteen long"),
                                   ARRAY(7, (int8_t[]){2, 0, 1})};
    arrays[0]->offset = 1;
    arrays[6]->dictionary = ARRAY(5, (int64_t[]){-4, 0, 9007199254740993});
    arrow_source source = {fields, arrays, .cols = LIN_COUNT(fields)};
    CHECK(read_arrow(self, source, &err));
    const double wanted[3][7] = {
        {NAN, 0, NAN, -0.25, 0, 0, 0}, {3, 1, NAN, 0, NAN, 1, NAN}, {1, 1, NAN, 1.5, 1, 1, 1}};
    expect_cells(self, LIN_FLOAT32, (const double *)wanted, 21);
    assert_string_equal(lin_dataset_name(self->dataset, 0), "age");
    assert_false(lin_dataset_is_categorical(self->dataset, 3));
    assert_string_equal(self->dataset->columns[4].categories[0], "elm");
    assert_string_equal(self->dataset->columns[5].categories[0], "thirteen long");
    assert_string_equal(self->dataset->columns[6].categories[1], "9007199254740993");

    arrays[6]->dictionary->length = 2;
    CHECK_FAILS(read_arrow(self, source, &err), LIN_ERR_ARGUMENT, "outside a dictionary of 2");
    fields[0]->format = "tdD";
    CHECK_FAILS(read_arrow(self, source, &err), LIN_ERR_TYPE, "column 'age': cells of the Arrow");
}

/* ---- Batches ------------------------------------------------------------------------------- */

static int give_batch(void *user, int64_t index, const lin_dataset **batch)
{
    *batch = index < 3 ? ((lin_dataset **)user)[index > 0] : NULL;
    return 0;
}

static void batches_keep_their_columns_and_groups(void **state)
{
    rig *self = *state;
    const float cells[] = {1, 2, 3};
    lin_dataset *parts[2];
    for (int i = 0; i < 2; i++)
        CHECK(lin_dataset_from_dense(cells, LIN_ELEMENT_FLOAT32, LIN_IN_HOST_MEMORY, 3 * i, i, 1,
                                     &parts[i], &err));
    CHECK(lin_dataset_set_name(parts[1], 0, "age", &err));
    CHECK_FAILS(lin_dataset_set_queries(parts[1], (int64_t[]){4, 5, 4}, 3, &err), LIN_ERR_ARGUMENT,
                "query 4 are not consecutive");
    CHECK(lin_dataset_set_groups(parts[1], (int64_t[]){2, 1}, 2, &err));
    CHECK(lin_dataset_from_batches(give_batch, parts, LIN_PASSES_SEVERAL, fresh(self), &err));
    assert_int_equal(lin_dataset_rows(self->dataset), -1);
    assert_string_equal(lin_dataset_name(self->dataset, 0), "age");
    CHECK_FAILS(lin_dataset_set_labels(self->dataset, cells, 3, 1, &err), LIN_ERR_ARGUMENT,
                "on each batch");

    const lin_batches *batches = self->dataset->data.batches;
    lin_batch batch;
    bool more = false;
    CHECK(batches->rewind(batches->state, &err));
    for (int i = 0; i < 3; i++)
        CHECK(batches->next(batches->state, &batch, &more, &err));
    assert_memory_equal(batch.queries, ((int64_t[]){2, 2, 3}), 24);
    lin_dataset_free(parts[0]);
    lin_dataset_free(parts[1]);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_rig, close_rig)

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        CASE(every_element_is_converted),
        cmocka_unit_test_setup_teardown(cuda_converts_every_element, open_cuda_rig, close_rig),
        CASE(rows_of_floats_are_borrowed),
        CASE(columns_have_their_own_types_and_masks),
        CASE(arrow_columns_of_every_kind_are_read),
        CASE(batches_keep_their_columns_and_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
