/* trial.h: a seeded random fused program, with its inputs and what it must give. */
#ifndef LIN_TESTS_FUSED_TRIAL_H
#define LIN_TESTS_FUSED_TRIAL_H

#include "reference.h"

typedef struct trial {
    int64_t rows;
    lin_fused_program program;
    sheet inputs[LIN_FUSED_INPUTS];
    double numbers[LIN_FUSED_NUMBERS];
    sheet registers[LIN_FUSED_INSTRUCTIONS];
    sheet results[LIN_FUSED_RESULTS];

    int margins[LIN_FUSED_INPUTS]; /* columns on either side of an input, that give it a stride */
    int overwrites[LIN_FUSED_RESULTS]; /* the input whose cells a result takes, or -1 */
} trial;

/* Every register is used, as in a program that the planner makes. */
void trial_make(uint64_t seed, trial *out);
void trial_print(const trial *made);
void trial_free(trial *made);

#endif
