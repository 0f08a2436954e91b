/* bins_encoding.c: fits cuts to one table, whose codes and commonest cells are its own. */
#include "trees/bins_source.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LEAST_SAMPLED_ROWS = 32 };

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void match_names(const lin_column *own, const lin_column *trained, int32_t *bins)
{
    for (size_t code = 0; code < own->category_count; code++) {
        char **found = bsearch(&own->categories[code], trained->categories, trained->category_count,
                               sizeof(char *), compare_names);
        bins[code] =
            found ? (int32_t)(found - trained->categories) : (int32_t)trained->category_count;
    }
}

static lin_status add_encoder(const lin_raw_table *source, const lin_cuts *cuts, int64_t col,
                              lin_encoding *encoding, lin_error *err)
{
    const lin_feature *feature = &cuts->features[col];
    const lin_column *own = source->table->columns;
    lin_encoder *encoder = &encoding->encoders[col];
    *encoder = (lin_encoder){.first_bin = feature->first_bin,
                             .first_code = -1,
                             .code_count = feature->categorical ? LIN_CATEGORY_NUMBERS : -1,
                             .value_bins = feature->value_bins,
                             .missing_bin =
                                 feature->has_missing ? feature->value_bins : feature->zero_bin};

    if (lin_has_names(cuts->columns, col)) {
        /* A column without names may still be all missing. */
        encoder->first_code = (int64_t)encoding->code_count;
        encoder->code_count = lin_has_names(own, col) ? (int32_t)own[col].category_count : 0;
        if (encoder->code_count > 0)
            match_names(&own[col], &cuts->columns[col], encoding->code_bins + encoder->first_code);
        encoding->code_count += (size_t)encoder->code_count;
    } else if (lin_has_names(own, col) && own[col].category_count > 0) {
        return lin_fail(err, LIN_ERR_TYPE, "%s has named categories, but had numbers in training",
                        lin_raw_column(source, col).text);
    }
    return LIN_OK;
}

/* The implicit bin is that of `common`, which is 0 or NaN. It is -1 if that is a bad code. */
static void set_implicit(const lin_bin_job *job, lin_encoder *encoder, float common)
{
    const float *values = job->values + encoder->first_bin;
    int32_t bin = encoder->implicit_bin = lin_encode_cell(job, encoder, common);
    encoder->implicit_low = bin > 0 ? values[bin] : -INFINITY;
    encoder->implicit_high = bin >= 0 && bin + 1 < encoder->value_bins
                                 ? nextafterf(values[bin + 1], -INFINITY)
                                 : INFINITY;
}

/* A sample is enough, since the layout changes no bin. Its rows are spread by the golden ratio. */
lin_status lin_census_add(lin_census *census, const lin_table *table, int64_t cells, lin_error *err)
{
    if (table->row_starts || table->on_device) return LIN_OK;
    if (!census->columns) census->columns = calloc((size_t)table->cols, sizeof *census->columns);
    if (!census->columns) return lin_fail_memory(err);
    int64_t rows = LIN_MIN(LIN_MAX(cells / table->cols, LEAST_SAMPLED_ROWS), table->rows);
    for (int64_t i = 0; i < rows; i++) {
        int64_t fraction = (uint32_t)(i * INT64_C(0x9E3779B9));
        int64_t row = rows == table->rows ? i : (fraction * table->rows) >> 32;
        for (int64_t col = 0; col < table->cols; col++) {
            float value = lin_training_cell(table, row * table->stride + col);
            census->columns[col].zeros += value == 0;
            census->columns[col].missing += isnan(value) != 0;
        }
    }
    census->rows += rows;
    return LIN_OK;
}

static void follow_census(const lin_census *census, int64_t cols, const lin_bin_job *job,
                          lin_encoding *encoding)
{
    int64_t implicit = 0;
    for (int64_t col = 0; col < cols; col++) {
        int64_t zeros = census->columns ? census->columns[col].zeros : 0;
        int64_t missing = census->columns ? census->columns[col].missing : 0;
        set_implicit(job, &encoding->encoders[col], zeros > missing ? 0 : NAN);
        if (encoding->encoders[col].implicit_bin < 0)
            set_implicit(job, &encoding->encoders[col], NAN);
        implicit += LIN_MAX(zeros, missing);
    }
    encoding->density = 1 - (double)implicit / (double)LIN_MAX(census->rows * cols, 1);
}

static lin_status survey_sparse(lin_raw_table *source, const lin_bin_job *job,
                                lin_encoding *encoding, lin_error *err)
{
    const lin_table *table = source->table;
    for (int64_t col = 0; col < table->cols; col++) {
        lin_encoder *encoder = &encoding->encoders[col];
        set_implicit(job, encoder, lin_absent_cell(table));
        if (encoder->implicit_bin >= 0) continue;
        for (int64_t row = 0; row < table->rows; row++)
            if (lin_find_cell(table, row, col) < 0)
                return lin_fail_bad_code(source, encoding, (uint64_t)(row * table->cols + col),
                                         err);
        set_implicit(job, encoder, NAN);
    }
    double entries = (double)(table->row_starts[table->rows] - table->row_starts[0]);
    encoding->density = entries / (double)LIN_MAX(table->rows * table->cols, 1);
    return LIN_OK;
}

lin_status lin_encoding_new(lin_raw_table *source, const lin_cuts *cuts, const lin_census *census,
                            lin_encoding *out, lin_error *err)
{
    const lin_table *table = source->table;
    size_t codes = lin_count_names(table->columns, table->cols) + 1;
    *out = (lin_encoding){.encoders = calloc((size_t)cuts->feature_count, sizeof *out->encoders),
                          .code_bins = calloc(codes, sizeof *out->code_bins)};
    if (!out->encoders || !out->code_bins) return lin_fail_memory(err);
    for (int64_t col = 0; col < table->cols; col++)
        LIN_TRY(add_encoder(source, cuts, col, out, err));

    lin_bin_job job = {.values = cuts->values, .code_bins = out->code_bins};
    if (table->row_starts) return survey_sparse(source, &job, out, err);
    follow_census(census, table->cols, &job, out);
    return LIN_OK;
}

void lin_encoding_free(lin_encoding *encoding)
{
    free(encoding->encoders);
    free(encoding->code_bins);
}

lin_status lin_fail_bad_code(lin_raw_table *source, const lin_encoding *encoding, uint64_t bad_cell,
                             lin_error *err)
{
    lin_table table;
    LIN_TRY(lin_raw_view(source, LIN_HOST, &table, err));
    int64_t row = (int64_t)bad_cell / table.cols, col = (int64_t)bad_cell % table.cols;
    int64_t index = lin_find_cell(&table, row, col);
    float value = index < 0 ? 0 : lin_training_cell(&table, index);
    const lin_encoder *encoder = &encoding->encoders[col];
    lin_phrase column = lin_raw_column(source, col);
    row += source->first_row;
    if (encoder->first_code < 0)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "row %" PRId64 " has %.9g in the categorical %s\nA category must be a "
                        "whole number from 0 to %d.",
                        row + 1, value, column.text, LIN_CATEGORY_NUMBERS - 1);
    if (!lin_has_names(table.columns, col))
        return lin_fail(err, LIN_ERR_TYPE,
                        "row %" PRId64 " has the number %.9g in %s, which had named categories in "
                        "training",
                        row + 1, value, column.text);
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "row %" PRId64 " has the code %.9g in %s, which names %" PRId32 " categories",
                    row + 1, value, column.text, encoder->code_count);
}
