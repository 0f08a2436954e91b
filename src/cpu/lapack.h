/* lapack.h: LAPACK's factorisations, from the OpenBLAS that blas.h opens.
 *
 * These are Fortran's interfaces: matrices lie by columns, every argument is an address, and the
 * length of each string follows the last. */
#ifndef LIN_CPU_LAPACK_H
#define LIN_CPU_LAPACK_H

#include "graph/backend.h"

typedef struct lin_lapack {
    void (*dgemm)(const char *trans_a, const char *trans_b, const int *m, const int *n,
                  const int *k, const double *alpha, const double *a, const int *lda,
                  const double *b, const int *ldb, const double *beta, double *c, const int *ldc,
                  size_t, size_t);
    void (*dgetrf)(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
    void (*dpotrf)(const char *uplo, const int *n, double *a, const int *lda, int *info, size_t);
    void (*dgeqrf)(const int *m, const int *n, double *a, const int *lda, double *tau, double *work,
                   const int *work_cells, int *info);
    void (*dlarfg)(const int *n, double *first, double *rest, const int *step, double *tau);
    void (*dlarf)(const char *side, const int *m, const int *n, const double *v, const int *step,
                  const double *tau, double *c, const int *ldc, double *work, size_t);
    void (*dsytrd)(const char *uplo, const int *n, double *a, const int *lda, double *d, double *e,
                   double *tau, double *work, const int *work_cells, int *info, size_t);
    void (*dstedc)(const char *vectors, const int *n, double *d, double *e, double *z,
                   const int *ldz, double *work, const int *work_cells, int *iwork,
                   const int *iwork_cells, int *info, size_t);
    void (*dormtr)(const char *side, const char *uplo, const char *trans, const int *m,
                   const int *n, double *a, const int *lda, const double *tau, double *c,
                   const int *ldc, double *work, const int *work_cells, int *info, size_t, size_t,
                   size_t);
    void (*dgeev)(const char *left, const char *right, const int *n, double *a, const int *lda,
                  double *re, double *im, double *vl, const int *ldvl, double *vr, const int *ldvr,
                  double *work, const int *work_cells, int *info, size_t, size_t);
    void (*dgebrd)(const int *m, const int *n, double *a, const int *lda, double *d, double *e,
                   double *tauq, double *taup, double *work, const int *work_cells, int *info);
    void (*dbdsdc)(const char *uplo, const char *vectors, const int *n, double *d, double *e,
                   double *u, const int *ldu, double *vt, const int *ldvt, double *q, int *iq,
                   double *work, int *iwork, int *info, size_t, size_t);
    void (*dormbr)(const char *which, const char *side, const char *trans, const int *m,
                   const int *n, const int *k, double *a, const int *lda, const double *tau,
                   double *c, const int *ldc, double *work, const int *work_cells, int *info,
                   size_t, size_t, size_t);
} lin_lapack;

/* A kernel's use of LAPACK. Its space lasts for the kernel's call. */
typedef struct lin_factoring {
    lin_lapack lapack;
    lin_tile
        a; /* a copy of the input, to be overwritten; each of its rows is a column of LAPACK's */
    int rows, cols; /* as LAPACK sees it */
    double *work;
    int work_cells;
    int *integers; /* 8 for each row */
    double *spare; /* the cells that have not been taken yet */
} lin_factoring;

typedef struct lin_factoring_plan {
    bool transposed;   /* LAPACK is to see the input's transpose */
    double work_cells; /* beyond those that blocked reflections need */
    double spare_cells;
    lin_status (*run)(lin_call *call, lin_factoring *job, lin_error *err);
    /* A reflection takes its sign from one cell, and LAPACK goes by the sign bit of a zero. */
    bool negative_zeros;
} lin_factoring_plan;

/* Prepares a job on the call's first input, and runs the plan on it once OpenBLAS has room.
 * LAPACK cannot be trusted with NaN or infinity, so those give a result of NaN alone. */
LIN_CHECKED lin_status lin_factor_input(lin_call *call, lin_factoring_plan plan, lin_error *err);

static inline double *lin_factoring_take(lin_factoring *job, int64_t cells)
{
    job->spare += cells;
    return job->spare - cells;
}

/* Whether no two mirrored cells differ by more than a share of the larger. */
bool lin_is_symmetric(lin_tile square, double tolerance);

#endif
