/* binning.h: the CPU's kernels for the jobs of trees/bins_jobs.h. */
#ifndef LIN_CPU_TREES_BINNING_H
#define LIN_CPU_TREES_BINNING_H

#include "graph/backend.h"
#include "trees/bins_jobs.h"

/* binning_convert.c */
lin_kernel_fn lin_cpu_convert_cells;
/* binning_count.c */
lin_kernel_fn lin_cpu_count_cells;
/* binning_cuts.c */
lin_kernel_fn lin_cpu_cut_columns;
/* binning_hash.c */
lin_kernel_fn lin_cpu_hash_rows;
/* binning_pages.c */
lin_kernel_fn lin_cpu_bin_dense, lin_cpu_count_entries, lin_cpu_bin_sparse;

/* binning_sort.c */
typedef struct lin_sort_items {
    uint32_t *orders;
    uint32_t *rows; /* move with their orders; or NULL */
} lin_sort_items;

/* Returns whichever of the two ends up with the items in rising order. */
lin_sort_items lin_radix_sort(lin_sort_items items, lin_sort_items spare, size_t count);

#endif
