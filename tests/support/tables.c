#include "support/tables.h"

#include "cpu/cpu.h"

#include <math.h>
#include <stdio.h>

static void note_warning(void *user, lin_channel channel, const char *text, size_t length)
{
    (void)channel;
    rig *self = user;
    self->warnings++;
    snprintf(self->warning, sizeof self->warning, "%.*s", (int)length, text);
}

rig *rig_new(lin_settings settings, lin_plugin_open_fn *open_device)
{
    rig *self = calloc(1, sizeof *self);
    if (!self) abort();
    settings.output = note_warning;
    settings.output_user = self;
    lin_backend host;
    CHECK(lin_cpu_open(&host, &err));
    CHECK(lin_engine_new(&settings, host, open_device, &self->engine, &err));
    CHECK(lin_register_binning(lin_engine_registry(self->engine), &err));
    CHECK(lin_run_new(self->engine, &self->run, &err));
    return self;
}

void rig_free(rig *self)
{
    for (size_t i = 0; i < self->values.count; i++)
        lin_value_release(self->values.items[i]);
    for (size_t i = 0; i < self->blocks.count; i++)
        free(self->blocks.items[i]);
    free(self->values.items);
    free(self->blocks.items);
    lin_run_free(self->run);
    lin_engine_free(self->engine);
    free(self);
}

void *rig_array(rig *self, int64_t count, size_t item_bytes)
{
    void *block = calloc((size_t)count + 1, item_bytes);
    if (!block) abort();
    CHECK(LIN_PUSH(&self->blocks, block, &err));
    return block;
}

const lin_bins *rig_bin(rig *self, lin_binning binning)
{
    lin_value *value = NULL;
    if (binning.max_bin == 0) binning.max_bin = 256;
    CHECK(lin_bin_table(self->run, &binning, &value, &err));
    CHECK(LIN_PUSH(&self->values, value, &err));
    return value->opaque.object;
}

uint64_t rig_events(rig *self, lin_event_kind kind, lin_side side)
{
    return lin_events_total(lin_engine_events(self->engine), kind, side).count;
}

/* ---- Tables -------------------------------------------------------------------------------- */

static uint32_t scramble(int64_t number)
{
    uint64_t bits = (uint64_t)(number + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93U;
    return (uint32_t)((bits ^ bits >> 29) * 0x9E3779B97F4A7C15U >> 32);
}

lin_table dense_table(const float *cells, int64_t rows, int64_t cols)
{
    return (lin_table){.rows = rows, .cols = cols, .cells = cells, .stride = cols, .missing = NAN};
}

enum { NUMBERED_KIND = 14, NAMED_KIND = 15 };

static float cell_of_kind(int kind, int64_t row, uint32_t bits, uint32_t choice)
{
    const float extremes[] = {-INFINITY, -3e38F, -1e-45F, -0.0F, 0, 1e-45F, 3e38F, INFINITY, -NAN};
    float spread = (float)(int32_t)bits / 1e9F, any = 0;
    memcpy(&any, &bits, sizeof any);
    switch (kind) {
    case 0: return spread;
    case 1: return (float)(bits % 2);
    case 2: return choice % 5 ? NAN : spread;
    case 3: return choice % 50 ? 0 : spread;
    case 4: return extremes[bits % LIN_COUNT(extremes)];
    case 5: return NAN;
    case 6: return 7;
    case 7: return (float)row;
    case 8: return floorf(3000.0F / (float)(bits % 3000 + 1));
    case 9: return choice % 3 ? (float)(bits % 12) / 4 - 1 : spread;
    case 10: return any;
    case 11: return (float)(bits % 256);
    case 12: return choice % 9 ? (float)(bits % 256) : NAN;
    case 13: return -(float)(bits % 257);
    case NUMBERED_KIND: return choice % 7 ? (float)(bits % 40 * 1000) : NAN;
    default: return (float)(bits % 4);
    }
}

lin_table mixed_table(rig *self, int64_t rows, int64_t cols)
{
    static char *trees[] = {"oak", "ash", "\xC3\xA9rable", "Elm", "unseen"};
    float *cells = rig_array(self, rows * cols, sizeof *cells);
    lin_column *columns = rig_array(self, cols, sizeof *columns);
    for (int64_t i = 0; i < rows * cols; i++)
        cells[i] = cell_of_kind((int)(i % cols % COLUMN_KINDS), i / cols, scramble(2 * i),
                                scramble(2 * i + 1));
    for (int64_t col = 0; col < cols; col++) {
        if (col % COLUMN_KINDS == NUMBERED_KIND) columns[col].categorical = true;
        if (col % COLUMN_KINDS == NAMED_KIND)
            columns[col] = (lin_column){"tree", true, trees, LIN_COUNT(trees)};
    }
    lin_table table = dense_table(cells, rows, cols);
    table.columns = columns;
    return table;
}

lin_table thinned(rig *self, const lin_table *table, unsigned one_in, float filler)
{
    float *cells = rig_array(self, table->rows * table->cols, sizeof *cells);
    for (int64_t i = 0; i < table->rows * table->cols; i++)
        cells[i] = scramble(-i - 2) % one_in ? filler : ((const float *)table->cells)[i];
    lin_table thin = *table;
    thin.cells = cells;
    return thin;
}

lin_table as_sparse(rig *self, const lin_table *table)
{
    int64_t *starts = rig_array(self, table->rows + 1, sizeof *starts), count = 0;
    int32_t *indices = rig_array(self, table->rows * table->cols, sizeof *indices);
    float *cells = rig_array(self, table->rows * table->cols, sizeof *cells);
    for (int64_t i = 0; i < table->rows * table->cols; i++) {
        indices[count] = (int32_t)(i % table->cols);
        cells[count] = ((const float *)table->cells)[i];
        count += cells[count] != 0 || i % 997 == 0; /* a few zeros are stored */
        starts[i / table->cols + 1] = count;
    }
    lin_table sparse = *table;
    sparse.cells = cells;
    sparse.indices = indices;
    sparse.row_starts = starts;
    return sparse;
}

lin_table as_doubles(rig *self, const lin_table *table)
{
    lin_table wide = *table;
    wide.type = LIN_FLOAT64;
    wide.stride = table->cols + 3;
    double *cells = rig_array(self, table->rows * wide.stride, sizeof *cells);
    for (int64_t i = 0; i < table->rows * table->cols; i++)
        cells[i / table->cols * wide.stride + i % table->cols] = ((const float *)table->cells)[i];
    wide.cells = cells;
    return wide;
}

float *some_weights(rig *self, int64_t rows, bool whole)
{
    float *weights = rig_array(self, rows, sizeof *weights);
    for (int64_t row = 0; row < rows; row++) {
        uint32_t bits = scramble(row * 31 + 5);
        weights[row] = (float)(row == 0 ? 1 : bits % 4);
        if (!whole) weights[row] *= ldexpf(0.1F, (int)(bits / 4 % 12) * (row % 100 ? 1 : -9));
    }
    return weights;
}

/* ---- Checks -------------------------------------------------------------------------------- */

static void check_structure(const lin_bins *bins, const lin_page *page, int32_t row,
                            const int32_t *found)
{
    int32_t features = bins->cuts->feature_count;
    if (page->layout != LIN_PAGE_SPARSE) {
        for (int32_t lane = features; lane % LIN_GROUP_FEATURES; lane++)
            assert_int_equal(lin_page_bin(page, bins->features, row, lane), 0);
        return;
    }
    int64_t entries = 0;
    for (int32_t col = 0; col < features; col++)
        entries += found[col] != bins->features[col].implicit_bin;
    assert_int_equal(page->row_starts[row + 1] - page->row_starts[row], entries);
}

int32_t *all_bins(rig *self, const lin_bins *bins)
{
    int32_t features = bins->cuts->feature_count;
    int32_t *all = rig_array(self, bins->rows * features, sizeof *all);
    int64_t rows = 0;
    for (size_t i = 0; i < bins->page_count; i++) {
        const lin_stored_page *stored = &bins->pages[i];
        assert_int_equal(stored->first_row, rows);
        lin_page page = {.layout = bins->layout, .first_row = rows, .rows = stored->rows};
        lin_workspace space = lin_workspace_open(self->engine, LIN_HOST);
        CHECK(lin_workspace_pin(&space, stored->cells, LIN_READ, &page.cells, &err));
        if (page.layout == LIN_PAGE_SPARSE)
            CHECK(lin_workspace_pin(&space, stored->row_starts, LIN_READ, &page.row_starts, &err));
        for (int32_t row = 0; row < page.rows; row++, rows++) {
            for (int32_t col = 0; col < features; col++)
                all[rows * features + col] = lin_page_bin(&page, bins->features, row, col);
            check_structure(bins, &page, row, all + rows * features);
        }
        lin_workspace_release(&space, 0);
    }
    assert_int_equal(rows, bins->rows);
    return all;
}

void expect_same_cuts(const char *what, const lin_cuts *got, const lin_cuts *wanted)
{
    int wrong = 0;
    assert_int_equal(got->feature_count, wanted->feature_count);
    for (int32_t col = 0; col < wanted->feature_count; col++) {
        const lin_feature *a = &got->features[col], *b = &wanted->features[col];
        const float *x = got->values + a->first_bin, *y = wanted->values + b->first_bin;
        int32_t bin = 0, common = LIN_MIN(a->value_bins, b->value_bins);
        while (bin < common && x[bin] == y[bin] && !signbit(x[bin]) == !signbit(y[bin]))
            bin++;
        if (bin == common && a->value_bins == b->value_bins && a->has_missing == b->has_missing &&
            a->zero_bin == b->zero_bin)
            continue;
        if (wrong++ < COLUMN_KINDS)
            print_error("%s: column %d has %d + %d bins for %d + %d; cut %d is %.9g for %.9g\n",
                        what, col, a->value_bins, a->has_missing, b->value_bins, b->has_missing,
                        bin, bin < common ? x[bin] : NAN, bin < common ? y[bin] : NAN);
    }
    if (wrong > 0) fail_msg("%s: the cuts of %d columns differ", what, wrong);
}

void expect_same_bins(rig *self, const char *what, const lin_bins *got, const lin_bins *wanted)
{
    expect_same_cuts(what, got->cuts, wanted->cuts);
    assert_int_equal(got->rows, wanted->rows);
    const int32_t *a = all_bins(self, got), *b = all_bins(self, wanted);
    long cols = wanted->cuts->feature_count, wrong = 0;
    for (long i = 0; i < wanted->rows * cols; i++)
        if (a[i] != b[i] && wrong++ < COLUMN_KINDS)
            print_error("%s: cell (%ld, %ld) is in bin %d for %d\n", what, i / cols, i % cols, a[i],
                        b[i]);
    if (wrong > 0) fail_msg("%s: %ld cells differ, in layout %d", what, wrong, got->layout);
}

static int32_t plain_bin(const lin_cuts *cuts, const lin_table *table, int64_t col, float value)
{
    const lin_feature *feature = &cuts->features[col];
    const float *values = cuts->values + feature->first_bin;
    if (isnan(value) || value == table->missing)
        return feature->has_missing ? feature->value_bins : feature->zero_bin;
    int32_t bin = 0;
    if (!feature->categorical) {
        while (bin + 1 < feature->value_bins && values[bin + 1] <= value)
            bin++;
        return bin;
    }
    char **names = cuts->columns[col].categories;
    for (; bin < feature->value_bins; bin++)
        if (names ? !strcmp(names[bin], table->columns[col].categories[(int)value])
                  : values[bin] == value)
            break;
    return bin;
}

void expect_bins_of(rig *self, const lin_bins *bins, const lin_table *table)
{
    const int32_t *got = all_bins(self, bins);
    const float *cells = table->cells;
    for (long i = 0; i < table->rows * table->cols; i++) {
        int32_t wanted = plain_bin(bins->cuts, table, i % table->cols, cells[i]);
        if (got[i] != wanted)
            fail_msg("cell %ld, %g, is in bin %d for %d", i, cells[i], got[i], wanted);
    }
}
