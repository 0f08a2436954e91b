/* bins_jobs.h: what the kernels that cut and bin a table are given.
 *
 *   kernel          job           result
 *   cut_columns     lin_cut_job   each column's cuts
 *   bin_dense       lin_bin_job   a dense page
 *   count_entries   lin_bin_job   a sparse page's row_starts
 *   bin_sparse      lin_bin_job   its cells, given its row_starts
 *
 * Addresses are those of the kernel's side. A device has the first two, for dense tables. */
#ifndef LIN_TREES_BINS_JOBS_H
#define LIN_TREES_BINS_JOBS_H

#include "data/table.h"
#include "trees/page.h"

#include <math.h>
#include <string.h>

enum { LIN_MOST_CATEGORIES = LIN_MOST_BINS - 1 };

/* A cell as training sees it, by its index in table->cells. */
LIN_PORTABLE float lin_training_cell(const lin_table *table, int64_t index)
{
    float value = table->type == LIN_FLOAT32 ? ((const float *)table->cells)[index]
                                             : (float)((const double *)table->cells)[index];
    /* By bits, since compilers branch on this comparison, and NaNs come unpredictably. */
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits |= (0U - (value == table->missing)) & UINT32_C(0x7FC00000);
    memcpy(&value, &bits, sizeof value);
    return value;
}

LIN_PORTABLE float lin_absent_cell(const lin_table *table)
{
    return table->absent_missing || table->missing == 0 ? NAN : 0.0F;
}

LIN_PORTABLE int64_t lin_stored_cells(const lin_table *table)
{
    const int64_t *starts = table->row_starts;
    return starts ? starts[table->rows] - starts[0] : table->rows * table->cols;
}

typedef struct lin_column_cuts {
    int64_t first_value; /* its place in the job's `values` */
    int32_t room;
    bool categorical; /* then it gets its smallest distinct values, as many as there is room for */
    bool has_missing; /* these two are results */
    int32_t count;
} lin_column_cuts;

typedef struct lin_cut_job {
    lin_table table;
    const uint64_t *weights;      /* for each row, under 2^62 in all; or NULL */
    const int64_t *column_starts; /* cols + 1 running counts of a sparse table's entries */
    int32_t max_bin;
    lin_column_cuts *columns;
    float *values;
    /* Or NULL. Any thread of the host may ask, and then leaves the results undefined. */
    bool (*is_cancelled)(const void *source);
    const void *source;
} lin_cut_job;

/* How one column of one table becomes bins. */
typedef struct lin_encoder {
    int64_t first_bin;
    int64_t first_code; /* its place in `code_bins`; -1 unless its categories have names */
    int32_t code_count; /* codes must be below this; -1 for a numeric column */
    int32_t value_bins, missing_bin, implicit_bin;
    float implicit_low, implicit_high; /* the numbers that fall in the implicit bin, inclusive */
} lin_encoder;

#define LIN_NO_BAD_CELL UINT64_MAX

typedef struct lin_bin_job {
    lin_table table;
    const lin_encoder *encoders;
    const float *values;
    const int32_t *code_bins;
    lin_page_layout layout;
    int64_t first_row;
    int32_t rows, page_rows; /* the job may fill a part of a page */
    void *cells;             /* at the job's first row */
    int64_t *row_starts;
    uint64_t *bad_cell; /* is lowered to row * cols + col by each cell that is no valid code */
} lin_bin_job;

/* The last of `count` rising values that is at most `value`, or else 0. */
LIN_PORTABLE int32_t lin_search_cuts(const float *values, int32_t count, float value)
{
    int32_t bin = 0;
    while (count > 1) {
        int32_t half = count / 2;
        bin += half & -(int32_t)(values[bin + half] <= value);
        count -= half;
    }
    return bin;
}

LIN_PORTABLE bool lin_is_code(float value, int32_t code_count)
{
    return value >= 0 && value < (float)code_count && value == (float)(int32_t)value;
}

/* -1 for a bad code. */
LIN_PORTABLE int32_t lin_encode_cell(const lin_bin_job *job, const lin_encoder *encoder,
                                     float value)
{
    if (isnan(value)) return encoder->missing_bin;
    const float *values = job->values + encoder->first_bin;
    if (encoder->code_count < 0) return lin_search_cuts(values, encoder->value_bins, value);
    if (!lin_is_code(value, encoder->code_count)) return -1;
    if (encoder->first_code >= 0) return job->code_bins[encoder->first_code + (int32_t)value];
    int32_t bin = lin_search_cuts(values, encoder->value_bins, value);
    return values[bin] == value ? bin : encoder->missing_bin;
}

LIN_PORTABLE int64_t lin_feature_groups(int64_t features)
{
    return (features + LIN_GROUP_FEATURES - 1) / LIN_GROUP_FEATURES;
}

#endif
