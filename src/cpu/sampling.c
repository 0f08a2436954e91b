/* sampling.c: sample(), with the draws that SystemDS makes from java.util.Random. */
#include "cpu/kernels.h"
#include "graph/random_bits.h"
#include "graph/reordering.h"

static uint32_t next_bits(lin_lcg *state, int count)
{
    *state = lin_lcg_step(*state);
    return lin_lcg_bits(*state, count);
}

/* Java's nextInt. A draw from the last, partial run of `bound` numbers would be biased. */
static uint32_t next_below(lin_lcg *state, uint32_t bound)
{
    uint32_t bits = next_bits(state, 31);
    if ((bound & (bound - 1)) == 0) return (uint32_t)((uint64_t)bound * bits >> 31);
    while (bits - bits % bound + (bound - 1) > INT32_MAX)
        bits = next_bits(state, 31);
    return bits % bound;
}

/* The same from the low 63 bits of Java's nextLong, whose lower half is signed. */
static uint64_t next_below_long(lin_lcg *state, uint64_t bound)
{
    for (;;) {
        uint64_t high = (uint64_t)next_bits(state, 32) << 32;
        uint64_t bits = (high + (uint64_t)(int32_t)next_bits(state, 32)) & INT64_MAX;
        if (bits - bits % bound + (bound - 1) <= INT64_MAX) return bits % bound;
    }
}

/* Without repeats it keeps a reservoir, and then shuffles that. */
static lin_status sample(lin_call *call, lin_error *err)
{
    (void)err;
    uint64_t range = (uint64_t)call->params[LIN_SAMPLE_RANGE].integer;
    uint32_t size = (uint32_t)call->output.rows;
    lin_lcg state = lin_lcg_seed((uint64_t)call->params[LIN_SAMPLE_SEED].integer);
    double *chosen = call->output.data;
    if (call->params[LIN_SAMPLE_REPLACE].integer) {
        for (uint32_t i = 0; i < size; i++)
            chosen[i] = (double)(1 + next_below_long(&state, range));
        return LIN_OK;
    }

    for (uint32_t i = 0; i < size; i++)
        chosen[i] = i + 1;
    for (uint32_t candidate = size + 1; candidate <= range; candidate++)
        if (next_below(&state, candidate) < size) chosen[next_below(&state, size)] = candidate;
    for (uint32_t i = 0; i + 1 < size; i++) {
        uint32_t other = i + next_below(&state, size - i);
        double held = chosen[i];
        chosen[i] = chosen[other];
        chosen[other] = held;
    }
    return LIN_OK;
}

const lin_kernel lin_cpu_sampling_kernels[] = {{"sample", sample}, {0}};
