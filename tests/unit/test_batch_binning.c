/* test_batch_binning.c: rows that come in batches get the cuts and bins of the whole table. */
#include "support/batches.h"
#include "support/tables.h"
#include "support/test_device.h"

#include <math.h>
#include <stdio.h>

static int open_rig(void **state)
{
    *state = rig_new((lin_settings){.threads = 2, .no_reuse = true}, test_device_open);
    return 0;
}

static int close_rig(void **state)
{
    rig_free(*state);
    return 0;
}

static test_batches batches_of(rig *self, const lin_table *table, const float *weights,
                               int64_t rows)
{
    lin_targets targets = {
        .columns = 1, .labels = rig_array(self, table->rows, sizeof(float)), .weights = weights};
    return (test_batches){.table = *table, .targets = targets, .sizes = {rows}};
}

static lin_status try_binning(rig *self, test_batches *source, lin_binning binning,
                              const lin_bins **out, lin_error *err)
{
    const lin_table described = {.cols = source->table.cols, .columns = source->table.columns};
    binning.table = &described;
    binning.batches = test_batches_open(source);
    if (binning.max_bin == 0) binning.max_bin = 256;
    lin_value *bins = NULL;
    lin_stored_targets targets;
    lin_status status = lin_bin_batches(self->run, &binning, &bins, &targets, err);
    lin_stored_targets_free(&targets);
    test_batches_close(source);
    LIN_TRY(status);
    *out = bins->opaque.object;
    return LIN_PUSH(&self->values, bins, err);
}

/* `whole` bins the table at once, and `self` in batches. Returns the number of passes. */
static int expect_alike(rig *whole, rig *self, const char *what, test_batches source,
                        lin_binning binning)
{
    const lin_bins *got = NULL;
    CHECK(try_binning(self, &source, binning, &got, &err));
    const lin_binning at_once = {.table = &source.table,
                                 .weights = source.targets.weights,
                                 .max_bin = binning.max_bin,
                                 .reference = binning.reference};
    expect_same_bins(self, what, got, rig_bin(whole, at_once));
    return source.passes;
}

static void check_forms(rig *whole, rig *self, lin_side side, int64_t rows, int64_t batch_rows)
{
    lin_table dense = mixed_table(whole, rows, COLUMN_KINDS + 18);
    lin_table zeros = thinned(whole, &dense, 50, 0), holes = thinned(whole, &dense, 50, NAN);
    lin_table sparse = as_sparse(whole, &zeros), absent_missing = sparse, zero_missing = sparse;
    absent_missing.absent_missing = true;
    zero_missing.missing = 0;
    const struct {
        const char *name;
        lin_table table;
        const float *weights;
        int max_bin;
    } forms[] = {{"dense", dense, NULL, 0},
                 {"7 bins", dense, NULL, 7},
                 {"1000 bins", dense, NULL, 1000},
                 {"doubles", as_doubles(whole, &dense), some_weights(whole, rows, true), 0},
                 {"uneven weights", dense, some_weights(whole, rows, false), 40},
                 {"mostly zeros", zeros, NULL, 0},
                 {"mostly missing", holes, NULL, 16},
                 {"sparse", sparse, some_weights(whole, rows, false), 16},
                 {"full but sparse", as_sparse(whole, &dense), NULL, 0},
                 {"absent is missing", absent_missing, NULL, 16},
                 {"zero is missing", zero_missing, NULL, 16}};
    for (size_t i = 0; i < LIN_COUNT(forms); i++) {
        test_batches source = batches_of(whole, &forms[i].table, forms[i].weights, batch_rows);
        if (batch_rows > 1) {
            source.sizes[2] = 3;
            source.sizes[3] = batch_rows / 3;
        }
        source.rereading = (lin_rereading)((i + (size_t)batch_rows) % 3);
        lin_binning binning = {.max_bin = forms[i].max_bin, .page_rows = rows / 3, .side = side};
        int passes = expect_alike(whole, self, forms[i].name, source, binning);
        if (source.rereading == LIN_REREAD_NEVER) assert_int_equal(passes, 1);
    }
}

static void batches_of_any_size_give_the_bins_of_the_whole(void **state)
{
    check_forms(*state, *state, LIN_HOST, 300, 1);
    check_forms(*state, *state, LIN_HOST, 6000, 2500);
    check_forms(*state, *state, LIN_DEVICE, 2000, 701);
}

static void small_budgets_only_take_more_passes(void **state)
{
    lin_settings settings = {.threads = 2, .host_budget = 1 << 20, .device_budget = 400 << 10};
    rig *lean = rig_new(settings, test_device_open);
    check_forms(*state, lean, LIN_DEVICE, 3000, 1000);
    assert_true(rig_events(lean, LIN_EVENT_SPILL, LIN_HOST) > 0);
    rig_free(lean);
}

static void a_table_too_large_to_sort_keeps_to_the_budget(void **state)
{
    const lin_settings settings = {.threads = 2, .host_budget = 4 << 20, .device_budget = 4 << 20};
    lin_table table = mixed_table(*state, 80000, COLUMN_KINDS);
    for (int side = 0; side < LIN_SIDES; side++) {
        rig *lean = rig_new(settings, test_device_open);
        lin_binning binning = {.table = &table,
                               .weights = some_weights(*state, table.rows, true),
                               .page_rows = 1000,
                               .side = (lin_side)side};
        const lin_bins *got = rig_bin(lean, binning);
        assert_in_range(lin_memory_used(lin_engine_memory(lean->engine), LIN_HOST).peak, 1,
                        settings.host_budget);
        assert_int_equal(rig_events(lean, LIN_EVENT_OPERATOR, (lin_side)side), 2);
        expect_same_bins(lean, "a large table", got, rig_bin(*state, binning));
        rig_free(lean);
    }
}

static lin_table bell_curves(rig *self, int64_t rows, int64_t cols)
{
    float *cells = rig_array(self, rows * cols, sizeof *cells);
    uint64_t bits = 1;
    for (int64_t i = 0; i < rows * cols; i++) {
        bits = bits * UINT64_C(6364136223846793005) + 1;
        double share = ((double)(bits >> 11) + 0.5) * 0x1p-53, x = log(share / (1 - share));
        cells[i] = (float)(i % cols % 2 ? x : round(x * 1000));
    }
    return dense_table(cells, rows, cols);
}

static void cuts_take_two_passes_and_pages_one(void **state)
{
    lin_table table = bell_curves(*state, 400000, 2);
    test_batches source = batches_of(*state, &table, NULL, 50000);
    assert_int_equal(expect_alike(*state, *state, "bell curves", source, (lin_binning){0}), 3);

    lin_binning validation = {.reference = rig_bin(*state, (lin_binning){.table = &table})};
    source.table.rows = 1000;
    assert_int_equal(expect_alike(*state, *state, "another's cuts", source, validation), 2);
}

static void cuda_bins_batches_as_the_host_does(void **state)
{
    rig *card = rig_new((lin_settings){.no_reuse = true}, NULL);
    lin_error err = {0};
    if (lin_engine_start_device(card->engine, &err) != LIN_OK) {
        rig_free(card);
        print_message("skipped: %s\n", err.message);
        skip();
    }
    check_forms(*state, card, LIN_DEVICE, 300, 1);
    check_forms(*state, card, LIN_DEVICE, 100000, 30001);
    lin_table table = bell_curves(*state, 3000000, 2);
    expect_alike(*state, card, "bell curves", batches_of(*state, &table, NULL, 400000),
                 (lin_binning){.side = LIN_DEVICE});
    rig_free(card);
}

/* ---- Batches that differ ------------------------------------------------------------------- */

static char *woods[] = {"oak", "ash", "elm"}, *other_woods[] = {"fir", "elm", "unseen", "oak"};

static void give_own_categories(test_batches *source, lin_batch *batch)
{
    static const lin_column second = {"wood", true, other_woods, LIN_COUNT(other_woods)};
    static const double cells[] = {3, 1, NAN};
    static const int64_t starts[] = {0, 1, 1, 2};
    if (source->given == 1) return;
    batch->table.columns = &second;
    batch->table.type = LIN_FLOAT64;
    batch->table.cells = cells;
    batch->table.row_starts = source->given == 3 ? starts : NULL;
    batch->table.indices = (const int32_t *)source->user;
}

static void each_batch_has_its_own_form_and_categories(void **state)
{
    const float cells[9] = {0, 1, 0};
    const lin_column first = {"wood", true, woods, LIN_COUNT(woods)};
    lin_table table = dense_table(cells, 9, 1);
    table.columns = &first;
    for (int rereading = LIN_REREAD_CHECKED; rereading <= LIN_REREAD_NEVER; rereading++) {
        test_batches source = batches_of(*state, &table, NULL, 3);
        source.alter = give_own_categories;
        source.user = (int32_t[]){0, 0};
        source.rereading = (lin_rereading)rereading;
        const lin_bins *bins = NULL;
        CHECK(try_binning(*state, &source, (lin_binning){.page_rows = 4}, &bins, &err));
        assert_int_equal(bins->cuts->columns->category_count, 4);
        assert_string_equal(bins->cuts->columns->categories[2], "fir");
        enum { ASH, ELM, FIR, OAK, MISSING };
        const int32_t wanted[] = {OAK, ASH, OAK, OAK, ELM, MISSING, OAK, FIR, ELM};
        assert_memory_equal(all_bins(*state, bins), wanted, sizeof wanted);
    }
}

typedef enum fault {
    OTHER_CELLS,
    OTHER_LABELS,
    OTHER_WEIGHTS,
    FEWER_ROWS,
    MORE_ROWS,
    FEWER_COLUMNS,
    OTHER_NAME,
    NOT_CATEGORICAL,
    OTHER_MISSING,
    NO_WEIGHTS,
    BAD_WEIGHT,
    BAD_CODE,
    FAULTS
} fault;

/* Of ten rows and two columns, in the third batch. */
static void make_fault(test_batches *source, lin_batch *batch)
{
    static const float others[20] = {1, 2, -3, 4, 0, 0.5F}, twos[10] = {2, 2, 2};
    static const lin_column renamed[] = {{.name = "z"}, {.name = "y", .categorical = true}};
    static const lin_column numeric[] = {{.name = "x"}, {.name = "y"}};
    fault kind = *(const fault *)source->user;
    if (source->given != 3 || (kind <= MORE_ROWS && source->passes == 1)) return;
    switch (kind) {
    case OTHER_CELLS: batch->table.cells = others; break;
    case OTHER_LABELS: batch->targets.labels = twos; break;
    case OTHER_WEIGHTS: batch->targets.weights = others; break;
    case FEWER_ROWS: batch->table.rows--; break;
    case MORE_ROWS: batch->table.rows++; break;
    case FEWER_COLUMNS: batch->table.cols--; break;
    case OTHER_NAME: batch->table.columns = renamed; break;
    case NOT_CATEGORICAL: batch->table.columns = numeric; break;
    case OTHER_MISSING: batch->table.missing = -1; break;
    case NO_WEIGHTS: batch->targets.weights = NULL; break;
    case BAD_WEIGHT: batch->targets.weights = others; break;
    default: batch->table.cells = others; break;
    }
}

static void a_fault_names_its_batch_or_row(void **state)
{
    static const char *const messages[FAULTS] = {
        [OTHER_CELLS] = "gave other features on pass 2",
        [OTHER_LABELS] = "gave other labels",
        [OTHER_WEIGHTS] = "gave other weights",
        [FEWER_ROWS] = "gave fewer rows",
        [MORE_ROWS] = "gave more rows",
        [FEWER_COLUMNS] = "batch 3: it has 1 columns, not 2",
        [OTHER_NAME] = "batch 3: its column 1 is 'z', not 'x'",
        [NOT_CATEGORICAL] = "batch 3: its column 'y' is numeric",
        [OTHER_MISSING] = "batch 3: it takes -1 for missing",
        [NO_WEIGHTS] = "batch 3: it has no weights",
        [BAD_WEIGHT] = "row 23 has the weight -3",
        [BAD_CODE] = "row 23 has 0.5 in the categorical column 'y'"};
    const lin_column columns[] = {{.name = "x"}, {.name = "y", .categorical = true}};
    float cells[80];
    for (int i = 0; i < 80; i++)
        cells[i] = (float)i;
    lin_table table = dense_table(cells, 40, 2);
    table.columns = columns;
    const lin_bins *bins = NULL;
    for (fault kind = 0; kind < FAULTS; kind++) {
        test_batches source = batches_of(*state, &table, some_weights(*state, 40, true), 10);
        source.alter = make_fault;
        source.user = &kind;
        lin_error err = {0};
        assert_int_not_equal(try_binning(*state, &source, (lin_binning){0}, &bins, &err), LIN_OK);
        if (!strstr(err.message, messages[kind])) fail_msg("%d: %s", kind, err.message);
    }
    test_batches weightless = batches_of(*state, &table, rig_array(*state, 40, sizeof(float)), 10);
    CHECK_FAILS(try_binning(*state, &weightless, (lin_binning){0}, &bins, &err), LIN_ERR_ARGUMENT,
                "all weights are zero");
    weightless.table.rows = 0;
    CHECK_FAILS(try_binning(*state, &weightless, (lin_binning){0}, &bins, &err), LIN_ERR_SHAPE,
                "no rows");
}

static void values_that_collapse_across_batches_get_a_warning(void **state)
{
    rig *self = *state;
    const double cells[] = {1e9, 5, 1e9 + 1};
    const lin_table table = {
        .rows = 3, .cols = 1, .type = LIN_FLOAT64, .cells = cells, .stride = 1, .missing = NAN};
    test_batches source = batches_of(self, &table, NULL, 1);
    const lin_bins *bins = NULL;
    CHECK(try_binning(self, &source, (lin_binning){0}, &bins, &err));
    assert_int_equal(self->warnings, 1);
}

static void the_same_batches_are_binned_once(void **state)
{
    rig *caching = rig_new((lin_settings){.threads = 2}, test_device_open);
    lin_table table = mixed_table(*state, 5000, COLUMN_KINDS);
    test_batches first = batches_of(*state, &table, NULL, 1000);
    test_batches second = batches_of(*state, &table, NULL, 777);
    const lin_bins *made = NULL, *found = NULL;
    CHECK(try_binning(caching, &first, (lin_binning){0}, &made, &err));
    CHECK(try_binning(caching, &second, (lin_binning){0}, &found, &err));
    assert_ptr_equal(found, made);
    assert_int_equal(second.passes, 1);
    rig_free(caching);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, open_rig, close_rig)

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        CASE(batches_of_any_size_give_the_bins_of_the_whole),
        CASE(small_budgets_only_take_more_passes),
        CASE(a_table_too_large_to_sort_keeps_to_the_budget),
        CASE(cuts_take_two_passes_and_pages_one),
        CASE(cuda_bins_batches_as_the_host_does),
        CASE(each_batch_has_its_own_form_and_categories),
        CASE(a_fault_names_its_batch_or_row),
        CASE(values_that_collapse_across_batches_get_a_warning),
        CASE(the_same_batches_are_binned_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
