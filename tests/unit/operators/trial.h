/* trial.h: one run of one operator, and the lists of them that each kind of operator must pass. */
#ifndef LIN_TESTS_OPERATORS_TRIAL_H
#define LIN_TESTS_OPERATORS_TRIAL_H

#include "base/vector.h"
#include "graph/backend.h"
#include "matrix.h"

/* How an input reaches the engine. */
typedef enum layout {
    PLAIN,
    STRIDED,      /* a slice of a larger matrix */
    STACKED,      /* row blocks, bound by rbind */
    SIDE_BY_SIDE, /* column blocks, bound by cbind */
    LITERAL,
    IN_TUPLE /* result number params[0] of an operator that has two */
} layout;

typedef struct operand {
    int64_t rows, cols;
    flavour flavour;
    layout layout;
} operand;

/* Operands beyond the operator's arity are ignored. */
typedef struct trial {
    operand operands[LIN_MAX_INPUTS];
    lin_param params[LIN_MAX_PARAMS];
} trial;

typedef LIN_VECTOR(trial) trial_list;
typedef void list_trials_fn(trial_list *list);

void add_trial(trial_list *list, trial item);

list_trials_fn unary_trials, binary_trials, ternary_trials;
list_trials_fn aggregate_trials, prod_trials, row_index_trials;
list_trials_fn product_trials, crossprod_trials, tcrossprod_trials, gram_trials, solve_trials;
list_trials_fn transpose_trials, slice_trials, assign_trials, rbind_trials, cbind_trials;
list_trials_fn reshape_trials, diag_matrix_trials, diag_of_trials, result_trials;
list_trials_fn fill_trials, seq_trials, rand_trials;

#endif
