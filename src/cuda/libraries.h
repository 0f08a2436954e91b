/* libraries.h: cuBLAS and cuSOLVER, opened at first use because loading them is slow. */
#ifndef LIN_CUDA_LIBRARIES_H
#define LIN_CUDA_LIBRARIES_H

#include "base/status.h"

#include <cublas_v2.h>
#include <cusolverDn.h>

typedef struct lin_blas {
    cublasHandle_t handle; /* NULL until it is open */
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasDgemm_v2) *dgemm;
} lin_blas;

typedef struct lin_solver {
    cusolverDnHandle_t handle; /* NULL until it is open */
    __typeof__(cusolverDnDestroy) *destroy;
    __typeof__(cusolverDnDgetrf_bufferSize) *dgetrf_work_size;
    __typeof__(cusolverDnDgetrf) *dgetrf;
    __typeof__(cusolverDnDgetrs) *dgetrs;
} lin_solver;

/* Both do nothing if the library is open, and else add the time taken to *seconds. */
LIN_CHECKED lin_status lin_blas_open(lin_blas *blas, cudaStream_t stream, double *seconds,
                                     lin_error *err);
LIN_CHECKED lin_status lin_solver_open(lin_solver *solver, cudaStream_t stream, double *seconds,
                                       lin_error *err);
void lin_blas_close(lin_blas *blas);
void lin_solver_close(lin_solver *solver);

LIN_CHECKED lin_status lin_blas_check(cublasStatus_t result, lin_error *err);
LIN_CHECKED lin_status lin_solver_check(cusolverStatus_t result, lin_error *err);

#endif
