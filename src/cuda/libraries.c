#include "cuda/libraries.h"

#include "base/clock.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { CUDA_MAJOR = CUDA_VERSION / 1000 };

typedef struct symbol {
    const char *name;
    void *function_address; /* of the pointer that receives it */
} symbol;

/* Where pip puts the libraries of lineal[cuda]: nvidia/ beside the package that holds this file. */
static void *open_beside_package(const char *file)
{
    static const char anchor;
    Dl_info self;
    const char *slash = dladdr(&anchor, &self) ? strrchr(self.dli_fname, '/') : NULL;
    if (!slash) return NULL;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%.*s/../nvidia/cu%d/lib/%s", (int)(slash - self.dli_fname),
                   self.dli_fname, CUDA_MAJOR, file);
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

/* Also by the loader's search, and where the toolkit installs itself. It is never unloaded. */
static lin_status load(const char *name, int version, const symbol *symbols, size_t count,
                       lin_error *err)
{
    char path[96];
    (void)snprintf(path, sizeof path, "/usr/local/cuda/lib64/%s.so.%d", name, version);
    const char *file = strrchr(path, '/') + 1;
    void *library = open_beside_package(file);
    if (!library) library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library) library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return lin_fail(
            err, LIN_ERR_DEVICE,
            "cannot load %s: %s\nInstall CUDA's libraries (pip install 'lineal[cuda]'), "
            "add their folder to LD_LIBRARY_PATH, or pass --device cpu.",
            file, dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function) return lin_fail(err, LIN_ERR_DEVICE, "%s lacks %s", file, symbols[i].name);
        memcpy(symbols[i].function_address, &function, sizeof function);
    }
    return LIN_OK;
}

lin_status lin_driver_check(CUresult result, lin_error *err)
{
    if (result == CUDA_SUCCESS) return LIN_OK;
    return lin_fail(err, result == CUDA_ERROR_OUT_OF_MEMORY ? LIN_ERR_MEMORY : LIN_ERR_DEVICE,
                    "the GPU's driver failed on a fused kernel, with status %d", (int)result);
}

lin_status lin_blas_check(cublasStatus_t result, lin_error *err)
{
    if (result == CUBLAS_STATUS_SUCCESS) return LIN_OK;
    if (result == CUBLAS_STATUS_ALLOC_FAILED)
        return lin_fail(err, LIN_ERR_MEMORY, "cuBLAS is out of GPU memory");
    return lin_fail(err, LIN_ERR_DEVICE, "cuBLAS failed with status %d", (int)result);
}

lin_status lin_solver_check(cusolverStatus_t result, lin_error *err)
{
    if (result == CUSOLVER_STATUS_SUCCESS) return LIN_OK;
    if (result == CUSOLVER_STATUS_ALLOC_FAILED)
        return lin_fail(err, LIN_ERR_MEMORY, "cuSOLVER is out of GPU memory");
    return lin_fail(err, LIN_ERR_DEVICE, "cuSOLVER failed with status %d", (int)result);
}

lin_status lin_cusparse_check(cusparseStatus_t result, lin_error *err)
{
    if (result == CUSPARSE_STATUS_SUCCESS) return LIN_OK;
    if (result == CUSPARSE_STATUS_ALLOC_FAILED)
        return lin_fail(err, LIN_ERR_MEMORY, "cuSPARSE is out of GPU memory");
    bool declines =
        result == CUSPARSE_STATUS_NOT_SUPPORTED || result == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES;
    return lin_fail(err, declines ? LIN_ERR_UNSUPPORTED : LIN_ERR_DEVICE,
                    "cuSPARSE failed with status %d", (int)result);
}

lin_status lin_driver_open(lin_driver *driver, lin_error *err)
{
    if (driver->open) return LIN_OK;
    const symbol symbols[] = {{"cuModuleLoadData", &driver->load},
                              {"cuModuleUnload", &driver->unload},
                              {"cuModuleGetFunction", &driver->find},
                              {"cuFuncSetAttribute", &driver->set},
                              {"cuOccupancyMaxActiveBlocksPerMultiprocessor", &driver->occupancy},
                              {"cuLaunchKernel", &driver->launch}};
    LIN_TRY(load("libcuda", 1, symbols, LIN_COUNT(symbols), err));
    driver->open = true;
    return LIN_OK;
}

lin_status lin_nvrtc_open(lin_nvrtc *nvrtc, lin_error *err)
{
    const symbol symbols[] = {
        {"nvrtcCreateProgram", &nvrtc->create},   {"nvrtcDestroyProgram", &nvrtc->destroy},
        {"nvrtcCompileProgram", &nvrtc->compile}, {"nvrtcGetCUBINSize", &nvrtc->code_size},
        {"nvrtcGetCUBIN", &nvrtc->code},          {"nvrtcGetProgramLogSize", &nvrtc->log_size},
        {"nvrtcGetProgramLog", &nvrtc->log}};
    if (!nvrtc->tried)
        nvrtc->open = load("libnvrtc", CUDA_MAJOR, symbols, LIN_COUNT(symbols), NULL) == LIN_OK;
    nvrtc->tried = true;
    return nvrtc->open ? LIN_OK : lin_fail(err, LIN_ERR_UNSUPPORTED, "NVRTC is not installed");
}

lin_status lin_blas_open(lin_blas *blas, cudaStream_t stream, double *seconds, lin_error *err)
{
    if (blas->handle) return LIN_OK;
    double started = lin_clock_seconds();
    __typeof__(cublasCreate_v2) *create = NULL;
    __typeof__(cublasSetStream_v2) *set_stream = NULL;
    const symbol symbols[] = {{"cublasCreate_v2", &create},
                              {"cublasSetStream_v2", &set_stream},
                              {"cublasDestroy_v2", &blas->destroy},
                              {"cublasDgemm_v2", &blas->dgemm},
                              {"cublasSgemm_v2", &blas->sgemm}};
    LIN_TRY(load("libcublas", CUBLAS_VER_MAJOR, symbols, LIN_COUNT(symbols), err));

    cublasHandle_t handle = NULL;
    LIN_TRY(lin_blas_check(create(&handle), err));
    blas->handle = handle;
    lin_status status = lin_blas_check(set_stream(handle, stream), err);
    if (status != LIN_OK) lin_blas_close(blas);
    *seconds += lin_clock_seconds() - started;
    return status;
}

lin_status lin_solver_open(lin_solver *solver, cudaStream_t stream, double *seconds, lin_error *err)
{
    if (solver->handle) return LIN_OK;
    double started = lin_clock_seconds();
    __typeof__(cusolverDnCreate) *create = NULL;
    __typeof__(cusolverDnSetStream) *set_stream = NULL;
    const symbol symbols[] = {{"cusolverDnCreate", &create},
                              {"cusolverDnSetStream", &set_stream},
                              {"cusolverDnDestroy", &solver->destroy},
                              {"cusolverDnDgetrf_bufferSize", &solver->dgetrf_work_size},
                              {"cusolverDnDgetrf", &solver->dgetrf},
                              {"cusolverDnDgetrs", &solver->dgetrs}};
    LIN_TRY(load("libcusolver", CUSOLVER_VER_MAJOR, symbols, LIN_COUNT(symbols), err));

    cusolverDnHandle_t handle = NULL;
    LIN_TRY(lin_solver_check(create(&handle), err));
    solver->handle = handle;
    lin_status status = lin_solver_check(set_stream(handle, stream), err);
    if (status != LIN_OK) lin_solver_close(solver);
    *seconds += lin_clock_seconds() - started;
    return status;
}

lin_status lin_cusparse_open(lin_cusparse *library, cudaStream_t stream, double *seconds,
                             lin_error *err)
{
    if (library->handle) return LIN_OK;
    double started = lin_clock_seconds();
    __typeof__(cusparseCreate) *create = NULL;
    __typeof__(cusparseSetStream) *set_stream = NULL;
    const symbol symbols[] = {{"cusparseCreate", &create},
                              {"cusparseSetStream", &set_stream},
                              {"cusparseDestroy", &library->destroy},
                              {"cusparseCreateCsr", &library->new_csr},
                              {"cusparseCreateDnVec", &library->new_vector},
                              {"cusparseCreateDnMat", &library->new_matrix},
                              {"cusparseDestroySpMat", &library->free_csr},
                              {"cusparseDestroyDnVec", &library->free_vector},
                              {"cusparseDestroyDnMat", &library->free_matrix},
                              {"cusparseSpMV_bufferSize", &library->spmv_work_size},
                              {"cusparseSpMV", &library->spmv},
                              {"cusparseSpMM_bufferSize", &library->spmm_work_size},
                              {"cusparseSpMM", &library->spmm}};
    if (library->is_missing ||
        load("libcusparse", CUSPARSE_VER_MAJOR, symbols, LIN_COUNT(symbols), NULL) != LIN_OK) {
        library->is_missing = true;
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "cuSPARSE is not installed");
    }

    cusparseHandle_t handle = NULL;
    LIN_TRY(lin_cusparse_check(create(&handle), err));
    library->handle = handle;
    lin_status status = lin_cusparse_check(set_stream(handle, stream), err);
    if (status != LIN_OK) lin_cusparse_close(library);
    *seconds += lin_clock_seconds() - started;
    return status;
}

void lin_cusparse_close(lin_cusparse *library)
{
    if (library->handle) library->destroy(library->handle);
    library->handle = NULL;
}

void lin_blas_close(lin_blas *blas)
{
    if (blas->handle) blas->destroy(blas->handle);
    blas->handle = NULL;
}

void lin_solver_close(lin_solver *solver)
{
    if (solver->handle) solver->destroy(solver->handle);
    solver->handle = NULL;
}
