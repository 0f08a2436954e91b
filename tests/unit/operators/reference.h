/* reference.h: what each operator must give, in the plainest code that says so.
 *
 * It shares no arithmetic with the kernels, except for rand: that is the serial definition, which
 * test_random.c holds to SystemDS's numbers. */
#ifndef LIN_TESTS_OPERATORS_REFERENCE_H
#define LIN_TESTS_OPERATORS_REFERENCE_H

#include "trial.h"

typedef struct answer {
    lin_status status;
    matrix value;
    matrix slack; /* how far rounding may move each cell */
} answer;

typedef struct reference reference;

typedef struct question {
    const reference *reference;
    int arity;
    const matrix *inputs;
    const lin_param *params;
} question;

struct reference {
    const char *name;
    list_trials_fn *list_trials;
    answer (*compute)(const question *asked);
    /* The arithmetic, for operators that share `compute`. */
    double (*unary)(double);
    double (*binary)(double, double);
    bool rounds; /* its last few bits may differ */
    bool host_only;
    /* For a result that is not unique: a new matrix, made from it, that is. May be NULL. */
    matrix (*restate)(const question *asked, matrix result);
};

/* The families. Each ends in a row without a name. */
extern const reference cellwise_references[], reordering_references[], group_references[],
    factor_references[], image_references[];

/* NULL for a stranger. */
const reference *reference_find(const char *name);

/* Zeros, with no slack. */
answer answer_new(int64_t rows, int64_t cols);
/* Lets each cell be off by `share` of the largest finite one, or of 1. */
answer answer_roughly(answer expected, double share);
void answer_free(answer *expected);

/* NaN if either is. */
double reference_min(double a, double b);
double reference_max(double a, double b);
double reference_add(double a, double b);
double reference_multiply(double a, double b);

#endif
