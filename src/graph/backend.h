/* backend.h: what a back end gives the engine, and what its kernels are given.
 *
 * A back end binds functions to the kernel names that the registry's rows mention:
 *
 *   kernel        variant        result
 *   cellwise      lin_cell_fn    fn of 1 to 3 inputs. An input with one row or one column is
 *                                stretched, and may be immediate. The output may have any stride,
 *                                and may be the very cells of an input.
 *   reduce_all    lin_cell_fn    1 x 1: every cell folded by ADD, MULTIPLY, MIN or MAX
 *   reduce_rows   the same       rows x 1
 *   reduce_cols   the same       1 x cols
 *   row_index     MIN or MAX     rows x 1: the column, from 1, of each row's extreme
 *   product       lin_product    a matrix product
 *   transpose
 *   solve                        x of a * x = b; LIN_ERR_NUMERIC if `a` is singular
 *   seq                          rows x 1 from params lin_seq_param, the step added repeatedly
 *   rand                         from params lin_rand_param
 *
 * Those two make the rows from `first_row`, with the cells that the whole would have there.
 *
 * Inputs may have any stride, and may be empty. Outputs are never empty, hold garbage on entry,
 * and are contiguous except for `cellwise`. The order of a sum may depend on shapes alone. */
#ifndef LIN_GRAPH_BACKEND_H
#define LIN_GRAPH_BACKEND_H

#include "base/threads.h"
#include "data/tile.h"
#include "graph/recorder.h"
#include "memory/device.h"

#include <string.h>

enum { LIN_MAX_INPUTS = 3, LIN_MAX_PARAMS = 8 };

/* A literal argument of an operator, such as a bound of a slice. */
typedef union lin_param {
    int64_t integer;
    double real;
} lin_param;

typedef enum lin_product {
    LIN_PRODUCT_AB,  /* A %*% B */
    LIN_PRODUCT_ATB, /* t(A) %*% B */
    LIN_PRODUCT_ABT, /* A %*% t(B) */
    LIN_PRODUCT_ATA  /* t(A) %*% A, from one input, and exactly symmetric */
} lin_product;

/* ROWS is an integer, the others are real. */
typedef enum lin_seq_param { LIN_SEQ_ROWS, LIN_SEQ_FROM, LIN_SEQ_STEP } lin_seq_param;

/* ROWS, COLS, PDF and SEED are integers, the others are real. */
typedef enum lin_rand_param {
    LIN_RAND_ROWS,
    LIN_RAND_COLS,
    LIN_RAND_MIN,
    LIN_RAND_MAX,
    LIN_RAND_SPARSITY,
    LIN_RAND_PDF,
    LIN_RAND_LAMBDA,
    LIN_RAND_SEED
} lin_rand_param;

typedef enum lin_pdf { LIN_PDF_UNIFORM, LIN_PDF_NORMAL, LIN_PDF_POISSON } lin_pdf;

typedef struct lin_call lin_call;
struct lin_call {
    void *state; /* the back end's own */
    const char *kernel;
    const void *job; /* all the arguments of a kernel that does not work on tiles */
    int variant;
    int input_count;
    lin_tile inputs[LIN_MAX_INPUTS];
    lin_tile output;
    int64_t first_row;     /* of the range that the call is for, if the work is split by rows */
    bool single_precision; /* a device's arithmetic may be float32 */
    const lin_param *params;
    lin_threads *threads;
    /* Work space on the kernel's side, from the memory manager, that lasts for this call.
     * A kernel may ask four times. */
    lin_status (*scratch)(lin_call *call, size_t bytes, void **out, lin_error *err);
    /* A kernel adds what it spent on opening a library, which is start-up and not its own time. */
    double library_seconds;
    double compile_seconds; /* the same, for compiling a kernel */
};

typedef lin_status lin_kernel_fn(lin_call *call, lin_error *err);

typedef struct lin_kernel {
    const char *name;
    lin_kernel_fn *run;
} lin_kernel;

/* What a side does in a second, by its data sheet. Zero leaves the cost model's own figure. */
typedef struct lin_rates {
    double bytes, cell_flops, product_flops;
} lin_rates;

typedef struct lin_backend {
    void *state;
    const lin_kernel *const
        *kernels;      /* tables, up to a NULL; each ends in a kernel without a name */
    lin_device device; /* these two are unused by the host's back end */
    lin_rates rates;
    lin_recorder *recorder; /* of its launches, or NULL */
    void (*close)(void *state);
} lin_backend;

/* NULL if the back end has not bound the name. */
static inline lin_kernel_fn *lin_backend_find(const lin_backend *backend, const char *name)
{
    for (const lin_kernel *const *table = backend->kernels; *table; table++)
        for (const lin_kernel *kernel = *table; kernel->name; kernel++)
            if (kernel->name[0] == name[0] && strcmp(kernel->name, name) == 0) return kernel->run;
    return NULL;
}

/* A device plug-in exports one function of this type under this name. The name's number changes
 * with these structs, so that a stale plug-in is refused. */
typedef lin_status lin_plugin_open_fn(int ordinal, lin_backend *out, lin_error *err);
#define LIN_PLUGIN_OPEN lin_plugin_open_3

#endif
