/* machine.h: the stack of values, and what the language's operators do to its top.
 *
 * Operations on matrices only add nodes to the graph. Plain scalars are computed at once.
 *
 * Ownership: the stack owns every value in flight, so a failure has nothing to release.
 * Room: the interpreter keeps DML_HEADROOM free places for each instruction. So pushing cannot
 *   fail, and pointers into the stack last until the instruction ends. */
#ifndef LIN_DML_MACHINE_H
#define LIN_DML_MACHINE_H

#include "base/text.h"
#include "dml/program.h"

#include <assert.h>

enum { DML_HEADROOM = 8 };

typedef struct dml_machine {
    lin_run *run;
    LIN_VECTOR(dml_value) stack; /* each frame's variables, then its operands */
    lin_position where;          /* of the work being done, and so of a failure */
    bool tracing;
    lin_error *err;
    lin_text *printed; /* where a worker's output waits its turn, or NULL */
    uint64_t effects;  /* how often it has touched a file, the output, the clock or chance */
    double work;       /* modelled seconds, beside those of its run */

    /* The operators that the syntax itself needs, and those that several builtins share. */
    struct {
        const lin_op *cellwise[LIN_CELL_FNS];
        const lin_op *product, *transpose, *slice, *assign, *fill, *diagonal_of;
    } ops;
} dml_machine;

/* Free it whatever this returns. */
LIN_CHECKED lin_status dml_machine_init(dml_machine *m, lin_run *run, lin_error *err);
void dml_machine_free(dml_machine *m);
LIN_CHECKED lin_status dml_find_operator(const lin_registry *registry, const char *name,
                                         const lin_op **out, lin_error *err);

/* ---- The stack ----------------------------------------------------------------------------- */

/* Makes room for `count` more values, and may move the others. */
static inline LIN_CHECKED lin_status dml_reserve(dml_machine *m, size_t count)
{
    size_t wanted = m->stack.count + count;
    if (wanted <= m->stack.capacity) return LIN_OK;
    return lin_reserve(&m->stack.items, &m->stack.capacity, wanted, sizeof(dml_value), m->err);
}

/* The first of the top `count` values. */
static inline dml_value *dml_top(const dml_machine *m, size_t count)
{
    return m->stack.items + m->stack.count - count;
}

/* Takes over the caller's reference. */
static inline void dml_push(dml_machine *m, dml_value value)
{
    assert(m->stack.count < m->stack.capacity);
    dml_value_put(&m->stack.items[m->stack.count++], value);
}

static inline void dml_push_copy(dml_machine *m, const dml_value *value)
{
    dml_push(m, dml_value_copy(value));
}

static inline void dml_pop(dml_machine *m, size_t count)
{
    while (count-- > 0)
        dml_value_clear(&m->stack.items[--m->stack.count]);
}

/* Pops `count` values and pushes one. */
static inline void dml_replace(dml_machine *m, size_t count, dml_value value)
{
    dml_pop(m, count);
    dml_push(m, value);
}

/* Removes `count` values from beneath the top `kept`. */
void dml_remove_beneath(dml_machine *m, size_t kept, size_t count);

/* ---- The engine ---------------------------------------------------------------------------- */

/* inputs -- node, as a value of `type`. `params` is NULL, or has LIN_MAX_PARAMS items. */
LIN_CHECKED lin_status dml_apply(dml_machine *m, const lin_op *op, const lin_param *params,
                                 dml_type type);
/* Evaluates what is pending in the `slots` of `values`, in one plan. NULL means all `count`. */
LIN_CHECKED lin_status dml_evaluate(dml_machine *m, const dml_value *values, const uint32_t *slots,
                                    size_t count);

/* Prints whole lines. */
void dml_say(dml_machine *m, const lin_text *lines);

static inline double dml_work(const dml_machine *m)
{
    return m->work + lin_run_work(m->run);
}

/* ---- Types --------------------------------------------------------------------------------- */

/* Makes a scalar plain, which evaluates its node. Leaves a matrix as it is. */
LIN_CHECKED lin_status dml_force(dml_machine *m, dml_value *value);
/* To a scalar type. A double stays pending where it can. `what` names the value in messages. */
LIN_CHECKED lin_status dml_convert(dml_machine *m, dml_value *value, dml_type type,
                                   const char *what);
/* The same, and makes it plain. */
LIN_CHECKED lin_status dml_convert_now(dml_machine *m, dml_value *value, dml_type type,
                                       const char *what);
/* To a plain boolean. Unlike a conversion, it refuses a string. */
LIN_CHECKED lin_status dml_decide(dml_machine *m, dml_value *condition);
LIN_CHECKED lin_status dml_need_matrix(dml_machine *m, const dml_value *value, const char *what);

/* ---- Operators: arithmetic.c and indexing.c ------------------------------------------------ */

/* Each has the effect of the instruction of its name. dml_cellwise takes `ifelse` too. */
LIN_CHECKED lin_status dml_cellwise(dml_machine *m, lin_cell_fn fn);
LIN_CHECKED lin_status dml_product(dml_machine *m);
LIN_CHECKED lin_status dml_slice(dml_machine *m);
LIN_CHECKED lin_status dml_assign(dml_machine *m);

/* a -- fn(a, number) */
LIN_CHECKED lin_status dml_cellwise_with(dml_machine *m, lin_cell_fn fn, double number);
/* The name in the registry, and in scripts; NULL for a function that has no operator. */
const char *dml_cellwise_name(lin_cell_fn fn);

#endif
