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
};

/* All three return NULL for a stranger. */
const reference *reference_find(const char *name);
const reference *reference_find_cellwise(const char *name);
const reference *reference_search(const reference *table, size_t count, const char *name);

/* Zeros, with no slack. */
answer answer_new(int64_t rows, int64_t cols);
void answer_free(answer *expected);

/* NaN if either is. */
double reference_min(double a, double b);
double reference_max(double a, double b);
double reference_add(double a, double b);
double reference_multiply(double a, double b);

#endif
