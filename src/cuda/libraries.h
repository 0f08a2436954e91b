/* libraries.h: NVIDIA's libraries, each opened at first use because loading them is slow. */
#ifndef LIN_CUDA_LIBRARIES_H
#define LIN_CUDA_LIBRARIES_H

#include "base/status.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <nvrtc.h>

typedef struct lin_blas {
    cublasHandle_t handle; /* NULL until it is open */
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasDgemm_v2) *dgemm;
    __typeof__(cublasSgemm_v2) *sgemm;
} lin_blas;

typedef struct lin_solver {
    cusolverDnHandle_t handle; /* NULL until it is open */
    __typeof__(cusolverDnDestroy) *destroy;
    __typeof__(cusolverDnDgetrf_bufferSize) *dgetrf_work_size;
    __typeof__(cusolverDnDgetrf) *dgetrf;
    __typeof__(cusolverDnDgetrs) *dgetrs;
} lin_solver;

typedef struct lin_cusparse {
    cusparseHandle_t handle; /* NULL until it is open */
    bool is_missing;
    __typeof__(cusparseDestroy) *destroy;
    __typeof__(cusparseCreateCsr) *new_csr;
    __typeof__(cusparseCreateDnVec) *new_vector;
    __typeof__(cusparseCreateDnMat) *new_matrix;
    __typeof__(cusparseDestroySpMat) *free_csr;
    __typeof__(cusparseDestroyDnVec) *free_vector;
    __typeof__(cusparseDestroyDnMat) *free_matrix;
    __typeof__(cusparseSpMV_bufferSize) *spmv_work_size;
    __typeof__(cusparseSpMV) *spmv;
    __typeof__(cusparseSpMM_bufferSize) *spmm_work_size;
    __typeof__(cusparseSpMM) *spmm;
} lin_cusparse;

/* What the runtime lacks for loading machine code. */
typedef struct lin_driver {
    bool open;
    __typeof__(cuModuleLoadData) *load;
    __typeof__(cuModuleUnload) *unload;
    __typeof__(cuModuleGetFunction) *find;
    __typeof__(cuFuncSetAttribute) *set;
    __typeof__(cuOccupancyMaxActiveBlocksPerMultiprocessor) *occupancy;
    __typeof__(cuLaunchKernel) *launch;
} lin_driver;

typedef struct lin_nvrtc {
    bool tried, open;
    __typeof__(nvrtcCreateProgram) *create;
    __typeof__(nvrtcDestroyProgram) *destroy;
    __typeof__(nvrtcCompileProgram) *compile;
    __typeof__(nvrtcGetCUBINSize) *code_size;
    __typeof__(nvrtcGetCUBIN) *code;
    __typeof__(nvrtcGetProgramLogSize) *log_size;
    __typeof__(nvrtcGetProgramLog) *log;
} lin_nvrtc;

LIN_CHECKED lin_status lin_driver_open(lin_driver *driver, lin_error *err);
/* LIN_ERR_UNSUPPORTED if it is not installed. */
LIN_CHECKED lin_status lin_nvrtc_open(lin_nvrtc *nvrtc, lin_error *err);

/* These do nothing if the library is open, and else add the time taken to *seconds. */
LIN_CHECKED lin_status lin_blas_open(lin_blas *blas, cudaStream_t stream, double *seconds,
                                     lin_error *err);
LIN_CHECKED lin_status lin_solver_open(lin_solver *solver, cudaStream_t stream, double *seconds,
                                       lin_error *err);
/* LIN_ERR_UNSUPPORTED if it is not installed. */
LIN_CHECKED lin_status lin_cusparse_open(lin_cusparse *library, cudaStream_t stream,
                                         double *seconds, lin_error *err);
void lin_cusparse_close(lin_cusparse *library);
void lin_blas_close(lin_blas *blas);
void lin_solver_close(lin_solver *solver);

LIN_CHECKED lin_status lin_driver_check(CUresult result, lin_error *err);
LIN_CHECKED lin_status lin_blas_check(cublasStatus_t result, lin_error *err);
LIN_CHECKED lin_status lin_solver_check(cusolverStatus_t result, lin_error *err);
LIN_CHECKED lin_status lin_cusparse_check(cusparseStatus_t result, lin_error *err);

#endif
