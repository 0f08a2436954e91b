/* page.h: binned rows, as kernels see them. */
#ifndef LIN_TREES_PAGE_H
#define LIN_TREES_PAGE_H

#include "base/portable.h"

#include <stdbool.h>
#include <stdint.h>

enum { LIN_GROUP_FEATURES = 32, LIN_MOST_BINS = 65536 };

/* A feature's bins are numbered from 0 by rising value, or by category; then comes one for missing
 * values, if it has any. A categorical feature always has that one, for unseen categories too. In
 * a numeric one without it, a missing value goes to zero's bin. */
typedef struct lin_feature {
    int64_t first_bin;    /* among the bins of all features */
    int32_t value_bins;   /* 0 if every value is missing */
    int32_t zero_bin;     /* where the value 0 falls */
    int32_t implicit_bin; /* of a row for which a sparse page has no entry; -1 if there is none */
    bool has_missing, categorical;
} lin_feature;

typedef enum lin_page_layout {
    LIN_PAGE_BYTES,  /* uint8_t [group][row][LIN_GROUP_FEATURES]; lanes past the last feature are 0
                      */
    LIN_PAGE_SHORTS, /* the same in uint16_t, if a feature has over 256 bins */
    LIN_PAGE_SPARSE  /* uint32_t first_bin + bin, ascending in each row; never an implicit bin */
} lin_page_layout;

typedef struct lin_page {
    lin_page_layout layout;
    int64_t first_row; /* in its block */
    int32_t rows;
    const void *cells;
    const int64_t *row_starts; /* rows + 1 offsets into a sparse page's cells */
} lin_page;

LIN_PORTABLE int32_t lin_feature_bins(const lin_feature *feature)
{
    return feature->value_bins + feature->has_missing;
}

LIN_PORTABLE int64_t lin_dense_index(const lin_page *page, int64_t row, int32_t feature)
{
    return ((int64_t)(feature / LIN_GROUP_FEATURES) * page->rows + row) * LIN_GROUP_FEATURES +
           feature % LIN_GROUP_FEATURES;
}

/* `row` counts from the page's first. */
LIN_PORTABLE int32_t lin_page_bin(const lin_page *page, const lin_feature *features, int64_t row,
                                  int32_t feature)
{
    if (page->layout == LIN_PAGE_BYTES)
        return ((const uint8_t *)page->cells)[lin_dense_index(page, row, feature)];
    if (page->layout == LIN_PAGE_SHORTS)
        return ((const uint16_t *)page->cells)[lin_dense_index(page, row, feature)];

    const uint32_t *entries = (const uint32_t *)page->cells;
    const lin_feature *wanted = &features[feature];
    int64_t low = page->row_starts[row], end = page->row_starts[row + 1];
    for (int64_t high = end; low < high;) {
        int64_t middle = (low + high) / 2;
        if (entries[middle] < wanted->first_bin)
            low = middle + 1;
        else
            high = middle;
    }
    bool stored = low < end && entries[low] < wanted->first_bin + lin_feature_bins(wanted);
    return stored ? (int32_t)(entries[low] - wanted->first_bin) : wanted->implicit_bin;
}

#endif
