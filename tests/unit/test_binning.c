/* test_binning.c: cuts and bins. */
#include "support/tables.h"
#include "support/test_device.h"
#include "trees/bins_jobs.h"

#include <math.h>
#include <stdio.h>

static int open_rig(void **state)
{
    *state = rig_new((lin_settings){.threads = 2}, test_device_open);
    return 0;
}

static int close_rig(void **state)
{
    rig_free(*state);
    return 0;
}

#define REFUSES(self, wanted, words, ...)                                                          \
    do {                                                                                           \
        lin_value *none = NULL;                                                                    \
        lin_binning request = {__VA_ARGS__};                                                       \
        if (request.max_bin == 0) request.max_bin = 256;                                           \
        CHECK_FAILS(lin_bin_table((self)->run, &request, &none, &err), (wanted), (words));         \
        assert_null(none);                                                                         \
    } while (0)

static void expect_cuts(const lin_bins *bins, const float *values, int count, bool has_missing)
{
    assert_int_equal(bins->features[0].value_bins, count);
    assert_int_equal(bins->features[0].has_missing, has_missing);
    assert_memory_equal(bins->cuts->values, values, (size_t)count * sizeof(float));
}

/* ---- The rule ------------------------------------------------------------------------------ */

static void few_values_get_a_bin_each(void **state)
{
    const float cells[] = {2, INFINITY, -0.0F, NAN, -INFINITY, 0, 2, 3e38F};
    lin_table table = dense_table(cells, 8, 1);
    const lin_bins *bins = rig_bin(*state, (lin_binning){.table = &table, .max_bin = 6});
    expect_cuts(bins, (float[]){-INFINITY, 0, 2, 3e38F, INFINITY}, 5, true);
    assert_int_equal(bins->features[0].zero_bin, 1);
    const int32_t wanted[] = {2, 4, 1, 5, 0, 1, 2, 3};
    assert_memory_equal(all_bins(*state, bins), wanted, sizeof wanted);

    table.missing = 2;
    expect_cuts(rig_bin(*state, (lin_binning){.table = &table}),
                (float[]){-INFINITY, 0, 3e38F, INFINITY}, 4, true);
}

static void many_values_get_even_quantiles(void **state)
{
    float cells[1001] = {[1000] = NAN};
    for (int i = 0; i < 1000; i++)
        cells[i] = (float)(i * 377 % 1000);
    lin_table table = dense_table(cells, 1000, 1);
    lin_binning binning = {.table = &table, .max_bin = 5};
    expect_cuts(rig_bin(*state, binning), (float[]){0, 200, 400, 600, 800}, 5, false);
    table.rows++;
    expect_cuts(rig_bin(*state, binning), (float[]){0, 250, 500, 750}, 4, true);
}

static void heavy_values_get_their_own_bins(void **state)
{
    /* 99 % are 0, and 500 is heavy only among the rest. */
    enum { ROWS = 100000 };
    float *cells = rig_array(*state, ROWS, sizeof *cells);
    for (int i = 0; i < 200; i++)
        cells[i] = (float)(-1 - i);
    for (int i = 0; i < 400; i++) {
        cells[200 + i] = (float)(1 + i);
        cells[600 + i] = 500;
    }
    lin_table table = dense_table(cells, ROWS, 1);
    expect_cuts(rig_bin(*state, (lin_binning){.table = &table, .max_bin = 8}),
                (float[]){-200, -100, 0, 1, 101, 201, 301, 500}, 8, false);
    expect_cuts(rig_bin(*state, (lin_binning){.table = &table, .max_bin = 3}),
                (float[]){-200, 0, 1}, 3, false);
    expect_cuts(rig_bin(*state, (lin_binning){.table = &table, .max_bin = 2}), (float[]){-200, 1},
                2, false);
}

static void cuts_rise_and_start_their_bins(void **state)
{
    const int max_bins[] = {2, 3, 4, 7, 16, 255, 256, 257, 65536};
    lin_table table = mixed_table(*state, 1500, COLUMN_KINDS);
    const float *cells = table.cells;
    for (size_t i = 0; i < LIN_COUNT(max_bins); i++) {
        const lin_bins *bins = rig_bin(*state, (lin_binning){&table, .max_bin = max_bins[i]});
        assert_int_equal(bins->layout, max_bins[i] > 256 ? LIN_PAGE_SHORTS : LIN_PAGE_BYTES);
        assert_int_equal(lin_feature_bins(&bins->features[0]), LIN_MIN(max_bins[i], 1500));
        expect_bins_of(*state, bins, &table);

        const int32_t *all = all_bins(*state, bins);
        bool *met = rig_array(*state, bins->cuts->total_bins, sizeof *met);
        for (int64_t cell = 0; cell < table.rows * table.cols; cell++) {
            const lin_feature *feature = &bins->features[cell % table.cols];
            int64_t bin = feature->first_bin + all[cell];
            float least = bins->cuts->values[bin];
            assert_true(feature->categorical || lin_feature_bins(feature) <= max_bins[i]);
            assert_true(feature->categorical || !(cells[cell] < least));
            met[bin] |= least == cells[cell] || isnan(cells[cell]);
        }
        for (int32_t col = 0; col < table.cols; col++)
            for (int32_t bin = 0; bin < lin_feature_bins(&bins->features[col]); bin++)
                assert_true(bins->features[col].categorical ||
                            met[bins->features[col].first_bin + bin]);
    }
}

static void whole_weights_equal_repeated_rows(void **state)
{
    enum { ROWS = 3000, COLS = COLUMN_KINDS };
    lin_table table = mixed_table(*state, ROWS, COLS), repeated = table;
    float *weights = some_weights(*state, ROWS, true);
    float *cells = rig_array(*state, 3 * ROWS * COLS, sizeof *cells);
    repeated.cells = cells;
    repeated.rows = 0;
    for (int row = ROWS; row-- > 0;)
        for (int copy = 0; copy < (int)weights[row]; copy++)
            memcpy(cells + repeated.rows++ * COLS, (const float *)table.cells + row * COLS,
                   COLS * sizeof *cells);
    for (int max_bin = 2; max_bin < 600; max_bin += 1 + max_bin / 2)
        expect_same_cuts("weighted",
                         rig_bin(*state, (lin_binning){&table, weights, .max_bin = max_bin})->cuts,
                         rig_bin(*state, (lin_binning){&repeated, .max_bin = max_bin})->cuts);
}

static void only_a_weight_of_zero_drops_a_row(void **state)
{
    const float cells[] = {1, 2, 5, NAN, 10}, weights[] = {1e30F, 1e-40F, 0, 0, 1};
    lin_table table = dense_table(cells, 5, 1);
    lin_binning binning = {.table = &table, .weights = weights};
    const lin_bins *bins = rig_bin(*state, binning);
    expect_cuts(bins, (float[]){1, 2, 10}, 3, false);
    expect_bins_of(*state, bins, &table);
    table.columns = &(lin_column){.categorical = true};
    bins = rig_bin(*state, binning);
    expect_cuts(bins, (float[]){1, 2, 10}, 3, true);
    expect_bins_of(*state, bins, &table);
}

/* ---- Forms and layouts --------------------------------------------------------------------- */

static void expect_one_result(rig *self, rig *other, const lin_table *table, const float *weights)
{
    lin_binning binning = {.table = table, .weights = weights, .max_bin = 32};
    const lin_bins *wanted = rig_bin(self, binning);
    expect_bins_of(self, wanted, table);
    lin_table forms[] = {*table, as_sparse(self, table), as_doubles(self, table)};
    for (size_t i = 0; i < 2 * LIN_COUNT(forms); i++) {
        binning.table = &forms[i / 2];
        binning.side = i % 2 ? LIN_DEVICE : LIN_HOST;
        binning.page_rows = i % 2 ? 600 : 0;
        lin_engine_clear_cache(other->engine);
        expect_same_bins(self, "another form", rig_bin(other, binning), wanted);
    }
    assert_int_equal(other->warnings, 0);
}

static void every_form_of_a_table_has_the_same_bins(void **state)
{
    rig *other = rig_new((lin_settings){.threads = 1}, test_device_open);
    lin_table full = mixed_table(*state, 2100, 37);
    lin_table tables[] = {full, thinned(*state, &full, 5, NAN), thinned(*state, &full, 5, 0),
                          thinned(*state, &full, 60, 0), thinned(*state, &full, 5, 0)};
    tables[4].missing = 0;
    for (size_t i = 0; i < LIN_COUNT(tables); i++) {
        expect_one_result(*state, other, &tables[i], NULL);
        expect_one_result(*state, other, &tables[i], some_weights(*state, full.rows, false));
    }
    rig_free(other);
}

static void the_layout_follows_density_and_side(void **state)
{
    lin_table full = mixed_table(*state, 2000, 20);
    lin_table holes = thinned(*state, &full, 5, NAN), rare = thinned(*state, &full, 60, 0);
    const lin_table *tables[] = {&full, &holes, &rare};
    for (int i = 0; i < 3; i++) {
        for (int side = 0; side < LIN_SIDES; side++) {
            const lin_bins *bins = rig_bin(*state, (lin_binning){tables[i], .side = side});
            assert_int_equal(bins->layout, i > side ? LIN_PAGE_SPARSE : LIN_PAGE_BYTES);
            assert_int_equal(bins->page_count, 1);
            assert_true(lin_buffer_resides(bins->pages[0].cells, side));
        }
    }
}

static void a_sparse_table_takes_room_by_its_entries(void **state)
{
    enum { ROWS = 100000, COLS = 200000 };
    rig *self = *state;
    int64_t *starts = rig_array(self, ROWS + 1, sizeof *starts);
    int32_t *indices = rig_array(self, ROWS, sizeof *indices);
    float *cells = rig_array(self, ROWS, sizeof *cells);
    for (int row = 0; row < ROWS; row++) {
        starts[row + 1] = row + 1;
        indices[row] = 2 * row;
        cells[row] = 1;
    }
    lin_table table = {ROWS, COLS, .cells = cells, .row_starts = starts, indices, NAN};
    const lin_bins *bins = rig_bin(self, (lin_binning){.table = &table});
    assert_int_equal(bins->entries, ROWS);
    assert_int_equal(bins->cuts->total_bins, ROWS + COLS);
    assert_true(lin_memory_used(lin_engine_memory(self->engine), LIN_HOST).peak < 32 << 20);
}

/* ---- Categories and references ------------------------------------------------------------- */

static void categories_are_matched_by_name(void **state)
{
    char *trained[] = {"oak", "fir", "\xC3\xA9rable", "ash", "elm", "oak"};
    const float cells[] = {0, 2, 3, 4, 5}, later_cells[] = {0, 1, 2, 3, NAN};
    lin_table table = dense_table(cells, 5, 1), later = dense_table(later_cells, 5, 1);
    table.columns = &(lin_column){"tree", true, trained, 6};
    later.columns = &(lin_column){"tree", true, (char *[]){"oak", "elm", "yew", "fir"}, 4};
    const lin_bins *bins = rig_bin(*state, (lin_binning){.table = &table, .max_bin = 2});
    expect_cuts(bins, (float[]){0, 1, 2, 3}, 4, true);
    const int32_t wanted[] = {2, 3, 0, 1, 2}, later_wanted[] = {2, 1, 4, 4, 4};
    assert_memory_equal(all_bins(*state, bins), wanted, sizeof wanted);
    assert_string_equal(bins->cuts->columns[0].categories[3], trained[2]);
    assert_memory_equal(all_bins(*state, rig_bin(*state, (lin_binning){&later, .reference = bins})),
                        later_wanted, sizeof later_wanted);

    lin_table numbers = dense_table(cells, 5, 1);
    REFUSES(*(rig **)state, LIN_ERR_TYPE, "row 1 has the number 0", &numbers, .reference = bins);
    REFUSES(*(rig **)state, LIN_ERR_TYPE, "had numbers in training", &later,
            .reference = rig_bin(*state, (lin_binning){.table = &numbers}));
}

static void a_reference_lends_its_cuts(void **state)
{
    lin_table table = mixed_table(*state, 20, 33), full = mixed_table(*state, 900, 33);
    const lin_bins *trained = rig_bin(*state, (lin_binning){.table = &table});
    lin_table later[] = {full, thinned(*state, &full, 8, NAN), thinned(*state, &full, 8, 0), full};
    later[3].rows = 0;
    for (size_t i = 0; i < LIN_COUNT(later); i++) {
        lin_table sparse = as_sparse(*state, &later[i]);
        const lin_bins *bins = rig_bin(*state, (lin_binning){&later[i], .reference = trained});
        assert_ptr_equal(bins->cuts, trained->cuts);
        expect_bins_of(*state, bins, &later[i]);
        lin_engine_clear_cache((*(rig **)state)->engine);
        expect_bins_of(*state, rig_bin(*state, (lin_binning){&sparse, .reference = trained}),
                       &later[i]);
    }
    full.cols--;
    REFUSES(*(rig **)state, LIN_ERR_SHAPE, "has 32 columns", &full, .reference = trained);
}

static void a_column_has_at_most_65535_categories(void **state)
{
    rig *self = *state;
    float *cells = rig_array(self, 65536, sizeof *cells);
    for (int i = 0; i < 65536; i++)
        cells[i] = (float)(3 * i);
    lin_table table = dense_table(cells, 65535, 1);
    table.columns = &(lin_column){.name = "id", .categorical = true};
    const lin_bins *bins = rig_bin(self, (lin_binning){.table = &table});
    expect_cuts(bins, cells, 65535, true);
    assert_int_equal(all_bins(self, bins)[65534], 65534);
    table.rows++;
    REFUSES(self, LIN_ERR_ARGUMENT, "column 'id' has over 65535 categories", .table = &table);
}

/* ---- Faults -------------------------------------------------------------------------------- */

static void expect_bad_codes_named(rig *self, lin_side side)
{
    const float bad[] = {-1, 0.5F, 16777216, INFINITY};
    lin_column columns[] = {{0}, {.categorical = true}};
    for (size_t i = 0; i < LIN_COUNT(bad); i++) {
        const float cells[] = {-1, 1, 0, 2, 0.5F, bad[i], 0, bad[i]};
        lin_table table = dense_table(cells, 4, 2);
        table.columns = columns;
        REFUSES(self, LIN_ERR_ARGUMENT, "row 3 has", &table, .page_rows = 2, .side = side);
        table = as_sparse(self, &table);
        REFUSES(self, LIN_ERR_ARGUMENT, "in the categorical column 2", &table, .side = side);
    }
    const float codes[] = {1, 2};
    lin_table table = dense_table(codes, 2, 1);
    table.columns = &(lin_column){"tree", true, (char *[]){"ash", "elm"}, 2};
    REFUSES(self, LIN_ERR_ARGUMENT, "row 2 has the code 2 in column 'tree'", &table, .side = side);
}

static void a_bad_code_is_named(void **state)
{
    expect_bad_codes_named(*state, LIN_HOST);
    expect_bad_codes_named(*state, LIN_DEVICE);
}

static void bad_arguments_are_refused(void **state)
{
    rig *self = *state;
    const float cells[] = {1, 2, 3, 4};
    lin_table table = dense_table(cells, 2, 2);
    REFUSES(self, LIN_ERR_ARGUMENT, "max_bin is 1", &table, .max_bin = 1);
    REFUSES(self, LIN_ERR_ARGUMENT, "max_bin is 65537", &table, .max_bin = 65537);
    REFUSES(self, LIN_ERR_ARGUMENT, "all weights are zero", &table, .weights = (float[]){0, 0});
    REFUSES(self, LIN_ERR_ARGUMENT, "row 2 has the weight -1", &table, .weights = (float[]){1, -1});
    REFUSES(self, LIN_ERR_ARGUMENT, "row 1 has the weight", &table, .weights = (float[]){NAN, 1});
    table.stride = 1;
    REFUSES(self, LIN_ERR_ARGUMENT, "1 cells apart", .table = &table);

    table.row_starts = (int64_t[]){0, 1, 3};
    table.indices = (int32_t[]){0, 1, 2};
    REFUSES(self, LIN_ERR_ARGUMENT, "row 2 of the sparse table has the index 2", .table = &table);
    table.indices = (int32_t[]){0, 1, 1};
    REFUSES(self, LIN_ERR_ARGUMENT, "index 1 after 1", .table = &table);
    table.row_starts = (int64_t[]){0, 900, 3};
    REFUSES(self, LIN_ERR_ARGUMENT, "row 2 of the sparse table ends before", .table = &table);
    table = dense_table(cells, 0, 2);
    REFUSES(self, LIN_ERR_SHAPE, "no rows", .table = &table);
    table = dense_table(cells, 2, 0);
    REFUSES(self, LIN_ERR_SHAPE, "no feature columns", .table = &table);
}

static void values_that_collapse_get_one_warning(void **state)
{
    rig *self = *state;
    const double cells[] = {0.1, 1e9, 0.2, 1e9 + 1, 0.1, 1e9 + 2, -0.0, 1e9, 0, 1e9};
    lin_table table = {5, 2, LIN_FLOAT64, cells, 2, .missing = NAN};
    rig_bin(self, (lin_binning){&table, .weights = (float[]){1, 0, 0, 1, 1}});
    assert_int_equal(self->warnings, 0);
    rig_bin(self, (lin_binning){.table = &table});
    assert_int_equal(self->warnings, 1);
    assert_non_null(strstr(self->warning, "column 2 has distinct values"));
}

/* ---- The cache and the device -------------------------------------------------------------- */

static lin_key key_of(rig *self, const lin_table *table)
{
    lin_key key;
    CHECK(lin_table_key(self->engine, table, &key, &err));
    return key;
}

static void a_key_ignores_the_form_of_a_table(void **state)
{
    lin_table full = mixed_table(*state, 5000, 37), table = thinned(*state, &full, 2, 0);
    lin_table sparse = as_sparse(*state, &table), doubles = as_doubles(*state, &table);
    assert_true(lin_key_equal(key_of(*state, &sparse), key_of(*state, &table)));
    assert_true(lin_key_equal(key_of(*state, &doubles), key_of(*state, &table)));
    /* The first rows of a dense table are hashed by vectors, and sparse ones never are. */
    double thirds[24];
    int32_t indices[24];
    for (int i = 0; i < 24; i++) {
        thirds[i] = i == 5 ? -NAN : ldexp((i - 9) / 3.0, i * 17 % 300 - 150);
        indices[i] = i % 12;
    }
    doubles = sparse = (lin_table){2, 12, LIN_FLOAT64, thirds, 12, .missing = NAN};
    sparse.row_starts = (int64_t[]){0, 12, 24};
    sparse.indices = indices;
    assert_true(lin_key_equal(key_of(*state, &doubles), key_of(*state, &sparse)));

    lin_table one = dense_table((float[]){0, 1, NAN}, 3, 1);
    lin_table other = dense_table((float[]){2, 0, NAN}, 3, 1);
    one.columns = &(lin_column){"tree", true, (char *[]){"ash", "elm"}, 2};
    other.columns = &(lin_column){"tree", true, (char *[]){"elm", "yew", "ash"}, 3};
    assert_true(lin_key_equal(key_of(*state, &one), key_of(*state, &other)));
}

static void a_key_notices_any_change(void **state)
{
    enum { ROWS = 12, COLS = 5, CELLS = ROWS * COLS };
    double cells[CELLS];
    for (int i = 0; i < CELLS; i++)
        cells[i] = (i - 20) / 3.0;
    lin_table table = {ROWS, COLS, LIN_FLOAT64, cells, COLS, .missing = NAN};
    lin_key before = key_of(*state, &table);
    for (int i = 0; i < CELLS; i++) {
        const double was = cells[i], others[] = {nextafter(was, 99), was - 1, NAN};
        for (size_t j = 0; j < LIN_COUNT(others); j++) {
            cells[i] = others[j];
            assert_false(lin_key_equal(key_of(*state, &table), before));
        }
        for (int j = 0; j < i; j++) {
            cells[i] = cells[j];
            cells[j] = was;
            assert_false(lin_key_equal(key_of(*state, &table), before));
            cells[j] = cells[i];
        }
        cells[i] = was;
    }
    lin_table rows = dense_table((float[]){1, 2, 3, 4}, 2, 2);
    lin_table swapped = dense_table((float[]){3, 4, 1, 2}, 2, 2);
    assert_false(lin_key_equal(key_of(*state, &rows), key_of(*state, &swapped)));
}

static void equal_content_is_binned_once(void **state)
{
    rig *self = *state;
    float cells[] = {0, 2, 1, 4}, spaced[] = {0, 2, 9, 1, 4};
    char name[] = "ash";
    lin_column columns[] = {{"tree", true, (char *[]){name, "elm"}, 2}, {0}};
    lin_table table = dense_table(cells, 2, 2);
    table.columns = columns;
    lin_table same = table;
    same.cells = spaced;
    same.stride = 3;
    const lin_bins *first = rig_bin(self, (lin_binning){.table = &table});
    assert_ptr_equal(rig_bin(self, (lin_binning){.table = &same}), first);
    assert_int_equal(rig_events(self, LIN_EVENT_HIT, LIN_HOST), 2);
    assert_ptr_equal(rig_bin(self, (lin_binning){&same, .reference = first}), first);
    assert_ptr_equal(rig_bin(self, (lin_binning){&table, .page_rows = 1})->cuts, first->cuts);

    assert_ptr_not_equal(rig_bin(self, (lin_binning){&table, .max_bin = 9})->cuts, first->cuts);
    assert_ptr_not_equal(rig_bin(self, (lin_binning){&table, .weights = (float[]){1, 0}}), first);
    same.missing = 2;
    assert_ptr_not_equal(rig_bin(self, (lin_binning){.table = &same}), first);
    cells[3] = 5;
    assert_ptr_not_equal(rig_bin(self, (lin_binning){.table = &table}), first);
    cells[3] = 4;
    name[0] = 'A';
    assert_ptr_not_equal(rig_bin(self, (lin_binning){.table = &table}), first);
    assert_string_equal(first->cuts->columns[0].categories[0], "ash");
}

static bool reads_flag(const void *flag)
{
    return *(const bool *)flag;
}

static void a_cancelled_sort_leaves_its_columns(void **state)
{
    rig *self = *state;
    lin_table dense = dense_table((float[]){3, 1, 2}, 3, 1);
    const lin_table forms[] = {dense, as_sparse(self, &dense)};
    for (int i = 0; i < 4; i++) {
        bool cancelled = i % 2;
        lin_column_cuts column = {.room = 4};
        lin_cut_job job = {.table = forms[i / 2],
                           .column_starts = (int64_t[]){0, 3},
                           .max_bin = 4,
                           .columns = &column,
                           .values = (float[4]){0},
                           .is_cancelled = reads_flag,
                           .source = &cancelled};
        lin_workspace host = lin_workspace_open(self->engine, LIN_HOST);
        CHECK(lin_workspace_run(&host, "cut_columns", &job, &err));
        assert_int_equal(column.count, cancelled ? 0 : 3);
    }
}

static void a_full_device_leaves_the_work_to_the_host(void **state)
{
    lin_table table = mixed_table(*state, 3000, COLUMN_KINDS);
    lin_binning binning = {&table, some_weights(*state, table.rows, true), .page_rows = 1000};
    const lin_bins *wanted = rig_bin(*state, binning);
    binning.side = LIN_DEVICE;
    for (size_t capacity = 1000; capacity < 1000000; capacity += capacity / 3) {
        rig *other = rig_new((lin_settings){.threads = 1}, test_device_open);
        CHECK(lin_engine_start_device(other->engine, &err));
        test_device_controls_of(lin_engine_device(other->engine))->capacity = capacity;
        expect_same_bins(*state, "a full device", rig_bin(other, binning), wanted);
        rig_free(other);
    }
}

static void expect_device_table_binned(rig *self, rig *device)
{
    lin_table table = mixed_table(self, 700, 35), there = table;
    there.on_device = true;
    CHECK(lin_engine_start_device(device->engine, &err));
    lin_workspace space = lin_workspace_open(device->engine, LIN_DEVICE);
    CHECK(lin_workspace_share(&space, table.cells, 700 * 35 * sizeof(float), &there.cells, &err));
    const lin_bins *wanted = rig_bin(self, (lin_binning){.table = &table});
    for (int side = 0; side < LIN_SIDES; side++) {
        lin_engine_clear_cache(device->engine);
        expect_same_bins(self, "a table on the device",
                         rig_bin(device, (lin_binning){&there, .side = side}), wanted);
    }
    assert_true(lin_key_equal(key_of(device, &there), key_of(self, &table)));

    lin_table doubles = as_doubles(self, &table);
    for (int i = 0; i < 700; i++)
        ((double *)doubles.cells)[i * doubles.stride] /= 3;
    there = doubles;
    there.on_device = true;
    CHECK(lin_workspace_share(&space, doubles.cells, 700 * (size_t)doubles.stride * sizeof(double),
                              &there.cells, &err));
    assert_true(lin_key_equal(key_of(device, &there), key_of(self, &doubles)));
    lin_workspace_release(&space, 0);
}

static void a_table_may_be_on_the_device(void **state)
{
    expect_device_table_binned(*state, *state);
}

static void compare_with_gpu(rig *self, rig *gpu, lin_binning binning)
{
    const lin_table *table = binning.table;
    char what[128];
    snprintf(what, sizeof what, "%ld x %ld, float%d, %s, max_bin %d, page_rows %ld",
             (long)table->rows, (long)table->cols, table->type == LIN_FLOAT32 ? 32 : 64,
             binning.weights ? "weighted" : "unweighted", binning.max_bin, (long)binning.page_rows);
    const lin_bins *wanted = rig_bin(self, binning);
    binning.side = LIN_DEVICE;
    lin_engine_clear_cache(gpu->engine);
    const lin_bins *got = rig_bin(gpu, binning);
    assert_true(lin_buffer_resides(got->pages[0].cells, LIN_DEVICE));
    expect_same_bins(self, what, got, wanted);
}

static void cuda_cuts_and_bins_equal_the_hosts(void **state)
{
    rig *self = *state, *gpu = rig_new((lin_settings){0}, NULL);
    lin_error why = {0};
    if (lin_engine_start_device(gpu->engine, &why) != LIN_OK) {
        print_message("skipped: %s\n", why.message);
        rig_free(gpu);
        skip();
        return;
    }
    const int64_t shapes[][2] = {{1, 1}, {1, 16}, {33, 17}, {5000, 1}, {257, 700}, {30011, 33}};
    const int max_bins[] = {256, 2, 17, 3000};
    for (size_t i = 0; i < LIN_COUNT(shapes); i++) {
        lin_table table = mixed_table(self, shapes[i][0], shapes[i][1]);
        lin_table doubles = as_doubles(self, &table), holes = thinned(self, &table, 5, 0);
        holes.missing = 0;
        float *weights = some_weights(self, table.rows, i % 2);
        for (size_t j = 0; j < LIN_COUNT(max_bins); j++) {
            compare_with_gpu(self, gpu, (lin_binning){&table, .max_bin = max_bins[j]});
            compare_with_gpu(self, gpu, (lin_binning){&table, weights, .max_bin = max_bins[j]});
        }
        compare_with_gpu(self, gpu, (lin_binning){&doubles, .max_bin = 256, .page_rows = 1001});
        compare_with_gpu(self, gpu, (lin_binning){&holes, .max_bin = 256});
    }
    /* With weights, this takes two sorts of unequal size. */
    lin_table large = mixed_table(self, 600000, 48);
    compare_with_gpu(self, gpu,
                     (lin_binning){&large, some_weights(self, large.rows, false), .max_bin = 256});
    expect_device_table_binned(self, gpu);
    expect_bad_codes_named(gpu, LIN_DEVICE);
    assert_int_equal(rig_events(gpu, LIN_EVENT_ALLOCATE_REFUSED, LIN_DEVICE), 0);
    rig_free(gpu);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_rig, close_rig)

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        CASE(few_values_get_a_bin_each),
        CASE(many_values_get_even_quantiles),
        CASE(heavy_values_get_their_own_bins),
        CASE(cuts_rise_and_start_their_bins),
        CASE(whole_weights_equal_repeated_rows),
        CASE(only_a_weight_of_zero_drops_a_row),
        CASE(every_form_of_a_table_has_the_same_bins),
        CASE(the_layout_follows_density_and_side),
        CASE(a_sparse_table_takes_room_by_its_entries),
        CASE(categories_are_matched_by_name),
        CASE(a_reference_lends_its_cuts),
        CASE(a_column_has_at_most_65535_categories),
        CASE(a_bad_code_is_named),
        CASE(bad_arguments_are_refused),
        CASE(values_that_collapse_get_one_warning),
        CASE(a_key_ignores_the_form_of_a_table),
        CASE(a_key_notices_any_change),
        CASE(equal_content_is_binned_once),
        CASE(a_cancelled_sort_leaves_its_columns),
        CASE(a_full_device_leaves_the_work_to_the_host),
        CASE(a_table_may_be_on_the_device),
        CASE(cuda_cuts_and_bins_equal_the_hosts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
