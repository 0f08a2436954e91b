#include "cpu/trees/binning.h"

#include "cpu/trees/tables.h"

const lin_kernel lin_cpu_binning_kernels[] = {
    {"cut_columns", lin_cpu_cut_columns},     {"count_cells", lin_cpu_count_cells},
    {"bin_dense", lin_cpu_bin_dense},         {"count_entries", lin_cpu_count_entries},
    {"bin_sparse", lin_cpu_bin_sparse},       {"hash_rows", lin_cpu_hash_rows},
    {"convert_cells", lin_cpu_convert_cells}, {0},
};
