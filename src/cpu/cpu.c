#include "cpu/cpu.h"

#include "cpu/kernels.h"
#include "cpu/take_rows.h"
#include "cpu/trees/tables.h"

#include <stdlib.h>

static const lin_kernel kernels[] = {
    {"cellwise", lin_cpu_cellwise},
    {"reduce_all", lin_cpu_reduce_all},
    {"reduce_rows", lin_cpu_reduce_rows},
    {"reduce_cols", lin_cpu_reduce_cols},
    {"row_index", lin_cpu_row_index},
    {"product", lin_cpu_product},
    {"transpose", lin_cpu_transpose},
    {"take_rows", lin_cpu_take_rows},
    {"solve", lin_cpu_solve},
    {"seq", lin_cpu_seq},
    {"rand", lin_cpu_rand},
    {"fused", lin_cpu_fused},
    {0},
};

static const lin_kernel *const tables[] = {kernels,
                                           lin_cpu_reordering_kernels,
                                           lin_cpu_sampling_kernels,
                                           lin_cpu_cumulative_kernels,
                                           lin_cpu_group_kernels,
                                           lin_cpu_distinct_kernels,
                                           lin_cpu_quantile_kernels,
                                           lin_cpu_factor_kernels,
                                           lin_cpu_spectrum_kernels,
                                           lin_cpu_fourier_kernels,
                                           lin_cpu_convolution_kernels,
                                           lin_cpu_pooling_kernels,
                                           lin_cpu_sparse_kernels,

                                           lin_cpu_binning_kernels,
                                           lin_cpu_objective_kernels,
                                           lin_cpu_growth_kernels,
                                           lin_cpu_predict_kernels,
                                           NULL};

static void close_cpu(void *state)
{
    lin_cpu *cpu = state;
    lin_blas_destroy(&cpu->blas);
    lin_library_destroy(&cpu->vector_math.library);
    free(cpu);
}

lin_status lin_cpu_open(lin_backend *out, lin_error *err)
{
    *out = (lin_backend){0};
    lin_cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu) return lin_fail_memory(err);

    lin_library_init(&cpu->blas.library);
    lin_library_init(&cpu->vector_math.library);
    *out = (lin_backend){.state = cpu, .kernels = tables, .close = close_cpu};
    return LIN_OK;
}
