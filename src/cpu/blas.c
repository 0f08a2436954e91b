#include "cpu/blas.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* CBLAS's constants and prototypes, so that building needs no OpenBLAS. */
enum { ROW_MAJOR = 101, COL_MAJOR = 102, PLAIN = 111, TRANSPOSED = 112 };
enum { UPPER = 121, LOWER = 122, NON_UNIT = 131, UNIT = 132, LEFT = 141 };

struct lin_blas_routines {
    void (*dgemm)(int order, int trans_a, int trans_b, int m, int n, int k, double alpha,
                  const double *a, int lda, const double *b, int ldb, double beta, double *c,
                  int ldc);
    void (*dsyrk)(int order, int uplo, int trans, int n, int k, double alpha, const double *a,
                  int lda, double beta, double *c, int ldc);
    void (*dtrsm)(int order, int side, int uplo, int trans, int diag, int m, int n, double alpha,
                  const double *a, int lda, double *b, int ldb);
    int (*dgetrf)(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
    int (*dlaswp)(const int *n, double *a, const int *lda, const int *first, const int *last,
                  const int *pivots, const int *step);
    void (*set_num_threads)(int count);
    const char *(*get_config)(void);
};

/* ---- Loading ------------------------------------------------------------------------------- */

/* As it loads, OpenBLAS starts a spinning thread for each further CPU that the loading thread may
 * use. So this thread keeps to one CPU meanwhile, which unlike setenv disturbs no other. */
static bool open_without_threads(lin_library *library)
{
    cpu_set_t allowed;
    int current = sched_getcpu();
    bool confined = current >= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    if (confined) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(current, &one);
        confined = sched_setaffinity(0, sizeof one, &one) == 0;
    }
    /* The Python package carries the first. */
    bool opened = lin_library_open(library, "liblineal_blas.so") ||
                  lin_library_open(library, "libopenblas.so.0");
    if (confined) sched_setaffinity(0, sizeof allowed, &allowed);
    return opened;
}

static bool find_routines(const lin_library *library, lin_blas_routines *out)
{
    return lin_library_find(library, "cblas_dgemm", &out->dgemm) &&
           lin_library_find(library, "cblas_dsyrk", &out->dsyrk) &&
           lin_library_find(library, "cblas_dtrsm", &out->dtrsm) &&
           lin_library_find(library, "dgetrf_", &out->dgetrf) &&
           lin_library_find(library, "dlaswp_", &out->dlaswp) &&
           lin_library_find(library, "openblas_set_num_threads", &out->set_num_threads) &&
           lin_library_find(library, "openblas_get_config", &out->get_config);
}

/* OpenBLAS has work space for a fixed number of callers, and complains or crashes beyond it.
 * A build without threads names no number, and may have no locks either. */
static unsigned most_callers(const char *config)
{
    static const char key[] = "MAX_THREADS=";
    const char *found = strstr(config, key);
    long count = found ? strtol(found + strlen(key), NULL, 10) : 1;
    return (unsigned)LIN_MAX(count, 1);
}

static lin_status load(void *owner, lin_error *err)
{
    lin_blas *blas = owner;
    lin_blas_routines found;
    if (!open_without_threads(&blas->library) || !find_routines(&blas->library, &found)) {
        const char *reason = dlerror();
        return lin_fail(err, LIN_ERR_IO,
                        "cannot load OpenBLAS, which matrix products and solve need: %s\n"
                        "On Debian and Ubuntu it is in the package libopenblas0-pthread.",
                        reason ? reason : "no reason given");
    }
    blas->routines = malloc(sizeof found);
    if (!blas->routines) return lin_fail_memory(err);

    *blas->routines = found;
    found.set_num_threads(1);
    sem_init(&blas->seats, 0, most_callers(found.get_config()));
    return LIN_OK;
}

lin_status lin_blas_require(lin_blas *blas, double *seconds, lin_error *err)
{
    return lin_library_require(&blas->library, load, blas, seconds, err);
}

void lin_blas_destroy(lin_blas *blas)
{
    if (blas->routines) sem_destroy(&blas->seats);
    free(blas->routines);
    lin_library_destroy(&blas->library);
}

/* ---- Routines ------------------------------------------------------------------------------ */

void lin_blas_enter(lin_blas *blas)
{
    while (sem_wait(&blas->seats) != 0 && errno == EINTR)
        continue;
}

void lin_blas_leave(lin_blas *blas)
{
    sem_post(&blas->seats);
}

/* Extents fit an int, and OpenBLAS multiplies them in 64 bits. A lone row's stride may be
 * anything, which it would refuse. */
static int stride_of(lin_tile tile)
{
    return (int)(tile.rows > 1 ? tile.stride : tile.cols);
}

static void multiply_add(lin_blas *blas, double alpha, lin_factor left, lin_factor right,
                         double beta, lin_tile out)
{
    int64_t depth = left.transposed ? left.tile.rows : left.tile.cols;
    lin_blas_enter(blas);
    blas->routines->dgemm(ROW_MAJOR, left.transposed ? TRANSPOSED : PLAIN,
                          right.transposed ? TRANSPOSED : PLAIN, (int)out.rows, (int)out.cols,
                          (int)depth, alpha, left.tile.data, stride_of(left.tile), right.tile.data,
                          stride_of(right.tile), beta, out.data, stride_of(out));
    lin_blas_leave(blas);
}

void lin_blas_multiply(lin_blas *blas, lin_factor left, lin_factor right, lin_tile out)
{
    multiply_add(blas, 1, left, right, 0, out);
}

void lin_blas_add_product(lin_blas *blas, lin_factor left, lin_factor right, lin_tile out)
{
    multiply_add(blas, 1, left, right, 1, out);
}

void lin_blas_subtract_product(lin_blas *blas, lin_tile left, lin_tile right, lin_tile out)
{
    multiply_add(blas, -1, (lin_factor){left, false}, (lin_factor){right, false}, 1, out);
}

void lin_blas_gram(lin_blas *blas, lin_tile a, lin_tile out)
{
    lin_blas_enter(blas);
    blas->routines->dsyrk(ROW_MAJOR, UPPER, TRANSPOSED, (int)a.cols, (int)a.rows, 1, a.data,
                          stride_of(a), 0, out.data, stride_of(out));
    lin_blas_leave(blas);
}

bool lin_blas_factor(lin_blas *blas, lin_tile columns, int *pivots)
{
    int rows = (int)columns.cols;
    int cols = (int)columns.rows;
    int stride = stride_of(columns);
    int zero_pivot = 0;
    lin_blas_enter(blas);
    blas->routines->dgetrf(&rows, &cols, columns.data, &stride, pivots, &zero_pivot);
    lin_blas_leave(blas);
    return zero_pivot == 0;
}

void lin_blas_swap_rows(lin_blas *blas, lin_tile columns, const int *pivots, int64_t count)
{
    int cols = (int)columns.rows;
    int stride = stride_of(columns);
    int last = (int)count;
    int one = 1;
    blas->routines->dlaswp(&cols, columns.data, &stride, &one, &last, pivots, &one);
}

void lin_blas_substitute(lin_blas *blas, lin_triangle triangle, lin_tile factors, lin_tile b)
{
    bool lower = triangle == LIN_TRIANGLE_L;
    lin_blas_enter(blas);
    blas->routines->dtrsm(COL_MAJOR, LEFT, lower ? LOWER : UPPER, PLAIN, lower ? UNIT : NON_UNIT,
                          (int)b.cols, (int)b.rows, 1, factors.data, stride_of(factors), b.data,
                          stride_of(b));
    lin_blas_leave(blas);
}
