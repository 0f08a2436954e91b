/* random_bits.h: the two generators beneath rand(), as Java and Commons Math define them. */
#ifndef LIN_GRAPH_RANDOM_BITS_H
#define LIN_GRAPH_RANDOM_BITS_H

#include "base/portable.h"

#include <stdint.h>

#define LIN_PI 3.141592653589793

/* ---- java.util.Random: a linear congruential generator ------------------------------------- */

/* Only the low 48 bits count. The rest are left to overflow, and are masked when read. */
typedef uint64_t lin_lcg;

#define LIN_LCG_MULTIPLIER UINT64_C(0x5DEECE66D)
#define LIN_LCG_INCREMENT UINT64_C(11)

/* Any number of steps at once: state -> state * multiplier + increment. */
typedef struct lin_lcg_jump {
    uint64_t multiplier, increment;
} lin_lcg_jump;

LIN_PORTABLE lin_lcg lin_lcg_seed(uint64_t seed)
{
    return seed ^ LIN_LCG_MULTIPLIER;
}

LIN_PORTABLE lin_lcg lin_lcg_step(lin_lcg state)
{
    return state * LIN_LCG_MULTIPLIER + LIN_LCG_INCREMENT;
}

/* Takes O(log steps). */
LIN_PORTABLE lin_lcg_jump lin_lcg_jump_of(uint64_t steps)
{
    lin_lcg_jump total = {1, 0};
    lin_lcg_jump power = {LIN_LCG_MULTIPLIER, LIN_LCG_INCREMENT};
    for (; steps != 0; steps >>= 1) {
        if (steps & 1) {
            total.multiplier *= power.multiplier;
            total.increment = total.increment * power.multiplier + power.increment;
        }
        power.increment *= power.multiplier + 1;
        power.multiplier *= power.multiplier;
    }
    return total;
}

LIN_PORTABLE lin_lcg lin_lcg_advance(lin_lcg state, lin_lcg_jump jump)
{
    return state * jump.multiplier + jump.increment;
}

/* The top `count` of the state's 48 bits, at most 32. */
LIN_PORTABLE uint32_t lin_lcg_bits(lin_lcg state, int count)
{
    return (uint32_t)(state << 16 >> (64 - count));
}

/* The number in [0, 1) that two successive states give. */
LIN_PORTABLE double lin_lcg_fraction(lin_lcg first, lin_lcg second)
{
    return (int32_t)lin_lcg_bits(first, 26) * 0x1p-26 + (int32_t)lin_lcg_bits(second, 27) * 0x1p-53;
}

/* The one that the next two steps give. */
LIN_PORTABLE double lin_lcg_peek(lin_lcg state)
{
    lin_lcg first = lin_lcg_step(state);
    return lin_lcg_fraction(first, lin_lcg_step(first));
}

LIN_PORTABLE double lin_lcg_uniform(lin_lcg *state)
{
    double uniform = lin_lcg_peek(*state);
    *state = lin_lcg_step(lin_lcg_step(*state));
    return uniform;
}

/* ---- WELL1024a (Panneton, L'Ecuyer and Matsumoto) ------------------------------------------ */

enum { LIN_WELL_WORDS = 32 };

typedef struct lin_well {
    uint32_t words[LIN_WELL_WORDS];
    uint32_t index;
} lin_well;

/* Spreads a 64-bit seed over the state. */
LIN_PORTABLE void lin_well_seed(lin_well *well, uint64_t seed)
{
    well->index = 0;
    well->words[0] = (uint32_t)(seed >> 32);
    well->words[1] = (uint32_t)seed;
    for (uint32_t i = 2; i < LIN_WELL_WORDS; i++) {
        uint32_t word = well->words[i - 2];
        well->words[i] = 1812433253U * (word ^ (uint32_t)((int32_t)word >> 30)) + i;
    }
}

LIN_PORTABLE uint32_t lin_well_next(lin_well *well)
{
    uint32_t here = well->index;
    uint32_t before = (here + LIN_WELL_WORDS - 1) % LIN_WELL_WORDS;
    uint32_t a = well->words[(here + 3) % LIN_WELL_WORDS];
    uint32_t b = well->words[(here + 24) % LIN_WELL_WORDS];
    uint32_t c = well->words[(here + 10) % LIN_WELL_WORDS];
    uint32_t x = well->words[here] ^ a ^ (a >> 8);
    uint32_t y = b ^ (b << 19) ^ c ^ (c << 14);
    uint32_t z = well->words[before];

    well->words[here] = x ^ y;
    well->words[before] = z ^ (z << 11) ^ x ^ (x << 7) ^ y ^ (y << 13);
    well->index = before;
    return well->words[before];
}

LIN_PORTABLE uint64_t lin_well_next64(lin_well *well)
{
    uint64_t high = lin_well_next(well);
    return high << 32 | lin_well_next(well);
}

/* In [0, 1), with 52 bits. */
LIN_PORTABLE double lin_well_uniform(lin_well *well)
{
    uint32_t high = lin_well_next(well) >> 6;
    uint32_t low = lin_well_next(well) >> 6;
    return high * 0x1p-26 + low * 0x1p-52;
}

#endif
