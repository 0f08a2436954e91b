/* test_random.c: the serial definition of rand(), against what SystemDS 3.4.0 gave.
 *
 * test_operators.c holds each back end's kernel to this definition. */
#include "graph/random.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct request {
    int64_t rows, cols, seed;
    double sparsity, min, max, lambda;
    lin_pdf pdf;
} request;

/* The caller frees the cells. */
static double *generate(request asked)
{
    const lin_param params[LIN_MAX_PARAMS] = {
        [LIN_RAND_MIN].real = asked.min,           [LIN_RAND_MAX].real = asked.max,
        [LIN_RAND_SPARSITY].real = asked.sparsity, [LIN_RAND_PDF].integer = asked.pdf,
        [LIN_RAND_LAMBDA].real = asked.lambda,     [LIN_RAND_SEED].integer = asked.seed};
    lin_rand spec = lin_rand_of(params);
    double *cells = calloc((size_t)(asked.rows * asked.cols), sizeof *cells);
    if (!cells) abort();

    lin_rand_range all = {{cells, asked.rows, asked.cols, asked.cols, 0}, 0, asked.rows};
    lin_well seeds;
    lin_rand_block_seeds(&seeds, spec.seed, all);
    for (int64_t i = 0; i < lin_rand_part_count(all); i++)
        lin_rand_fill_part(&spec, lin_well_next64(&seeds), lin_rand_part_at(all, i));
    return cells;
}

/* ---- Bit for bit --------------------------------------------------------------------------- */

typedef struct exact_case {
    request asked;
    int64_t nonzeros;
    uint64_t digest; /* changes with any bit of any cell, and with their order */
} exact_case;

static void check_exact(const exact_case *cases, size_t count)
{
    for (const exact_case *want = cases; want < cases + count; want++) {
        double *cells = generate(want->asked);
        int64_t nonzeros = 0;
        uint64_t digest = 0;
        for (int64_t i = 0; i < want->asked.rows * want->asked.cols; i++) {
            uint64_t bits;
            memcpy(&bits, &cells[i], sizeof bits);
            digest += (bits ^ bits >> 32) * (2 * (uint64_t)i + 1);
            nonzeros += cells[i] != 0;
        }
        free(cells);
        if (nonzeros != want->nonzeros || digest != want->digest)
            fail_msg("case %td has %" PRId64 " non-zeros and the digest 0x%016" PRIX64,
                     want - cases, nonzeros, digest);
    }
}

static void first_cells_of_seed_42(void **state)
{
    (void)state;
    static const double want[] = {0.15115960081840563, 0.5928143554598188, 0.3930138394558711,
                                  0.020729818969376423};
    double *cells = generate((request){1, 4, 42, 1, .max = 1});
    assert_memory_equal(cells, want, sizeof want);
    free(cells);
}

static void dense_uniform(void **state)
{
    (void)state;
    static const exact_case cases[] = {
        {{3, 4, 42, 1, .min = 0, .max = 1}, 12, 0xE87AAC4CF23C8D15},
        {{2100, 2050, 1, 1, .min = -1, .max = 1}, 4305000, 0xC620D1333445B078},
        {{2500, 1, -7, 1, .min = -3, .max = 7}, 2500, 0xA94BA7B954CF4370},
        {{1, 2500, 9007199254740993, 1, .min = 0, .max = 1}, 2500, 0x196EBB9893BC304A},
        {{7, 5, 0, 1, .min = 0, .max = 1}, 35, 0x8E07863B4126EB4D},
        {{5, 5, -9007199254740993, 1, .min = 0, .max = 1}, 25, 0xDE966B0A1EB0708E},
        {{30, 30, 8, 1, .min = 3, .max = 3}, 900, 0xE0831766E0800000},
    };
    check_exact(cases, LIN_COUNT(cases));
}

static void masked_uniform(void **state)
{
    (void)state;
    static const exact_case cases[] = {
        {{1500, 1200, 5, 0.7, .min = 1, .max = 2}, 1259207, 0x80FBC3B7B9EB608E},
        {{1500, 1200, 5, 0.1, .min = 1, .max = 2}, 179828, 0x8A25AE9A9CF06A1B},
        {{2500, 1, 6, 0.1, .min = 1, .max = 2}, 226, 0x6D272810C85C14B5},
        {{1, 2500, 6, 0.1, .min = 1, .max = 2}, 259, 0x1012B236F5C74052},
        {{500, 10, 6, 0.3, .min = 1, .max = 2}, 1480, 0xED43DDBC4420AB69},
        {{500, 10, 6, 0.05, .min = 1, .max = 2}, 247, 0xAE611B8D11824713},
        {{500, 40, 6, 0.39, .min = 1, .max = 2}, 7890, 0x76C1580E71631E59},
        {{1500, 1002, 7, 0.2, .min = 1, .max = 2}, 299756, 0x666F4D578ACDC2C1},
        {{2500, 2500, 8, 0.000002, .min = 1, .max = 2}, 17, 0x75D69CB21F1BDE16},
        {{30, 30, 8, 0, .min = 1, .max = 2}, 0, 0x0000000000000000},
        {{30, 30, 8, 0.5, .min = 3, .max = 3}, 433, 0x40D97C3640D80000},
    };
    check_exact(cases, LIN_COUNT(cases));
}

static void poisson(void **state)
{
    (void)state;
    static const exact_case cases[] = {
        {{1100, 33, 14, 1, .pdf = LIN_PDF_POISSON, .lambda = 3.5}, 35261, 0xAC0F4B0898F80000},
        {{200, 100, 15, 0.5, .pdf = LIN_PDF_POISSON, .lambda = 39.9}, 9990, 0x9F37EE1E9C3A4000},
        {{200, 100, 16, 1, .pdf = LIN_PDF_POISSON, .lambda = 40}, 20000, 0x7CCE740E76D24000},
        {{1200, 100, 17, 1, .pdf = LIN_PDF_POISSON, .lambda = 123.25}, 120000, 0x29F5CBED52254000},
        {{200, 100, 18, 0.2, .pdf = LIN_PDF_POISSON, .lambda = 20000}, 4040, 0xF9F642F6F8BA9C80},
        {{200, 100, 19, 1, .pdf = LIN_PDF_POISSON, .lambda = 0.001}, 16, 0xF2816BDAF2800000},
    };
    check_exact(cases, LIN_COUNT(cases));
}

static void equal_infinite_bounds(void **state)
{
    (void)state;
    double *cells = generate((request){1, 1, 3, 1, .min = INFINITY, .max = INFINITY});
    assert_true(cells[0] == INFINITY);
    free(cells);
}

/* ---- Up to the last bits of log, sin and cos ----------------------------------------------- */

static void normal(void **state)
{
    (void)state;
    static const struct {
        request asked;
        int64_t nonzeros;
        double weighted_sum;
    } cases[] = {
        {{1100, 1003, 11, 1, .pdf = LIN_PDF_NORMAL}, 1103300, 4519.701586014449},
        {{200, 100, 12, 0.6, .pdf = LIN_PDF_NORMAL}, 11967, -353.5944069307998},
        {{200, 100, 13, 0.1, .pdf = LIN_PDF_NORMAL}, 1976, 318.5658088103388},
    };
    for (size_t k = 0; k < LIN_COUNT(cases); k++) {
        double *cells = generate(cases[k].asked);
        int64_t nonzeros = 0;
        double sum = 0;
        for (int64_t i = 0; i < cases[k].asked.rows * cases[k].asked.cols; i++) {
            sum += cells[i] * (double)(i % 7 + 1);
            nonzeros += cells[i] != 0;
        }
        free(cells);
        assert_int_equal(nonzeros, cases[k].nonzeros);
        assert_true(fabs(sum - cases[k].weighted_sum) < 1e-8);
    }
}

/* ---- The parts ----------------------------------------------------------------------------- */

static void jumps_equal_steps(void **state)
{
    (void)state;
    const lin_lcg start = lin_lcg_seed(7);
    lin_lcg stepped = start;
    for (uint64_t steps = 0; steps < 5000; steps++) {
        assert_int_equal(lin_lcg_advance(start, lin_lcg_jump_of(steps)), stepped);
        stepped = lin_lcg_step(stepped);
    }
    lin_lcg after_period = lin_lcg_advance(start, lin_lcg_jump_of(UINT64_C(1) << 48));
    assert_true(lin_lcg_peek(after_period) == lin_lcg_peek(start));
}

static void sparse_rule(void **state)
{
    (void)state;
    assert_true(lin_is_sparse(1000, 1000, 399999));
    assert_false(lin_is_sparse(1000, 1000, 400000));
    assert_false(lin_is_sparse(1000, 1, 1));
    assert_true(lin_is_sparse(1000, 2, 0));
    /* These would be sparse, had SystemDS not rounded their counts up by one. */
    assert_false(lin_is_sparse(60, 5, 14));
    assert_false(lin_is_sparse(5, 7, 2));
}

/* Within half an ulp of a result that has eleven more bits, or more. */
static bool is_rounded(double got, long double want)
{
    return fabsl(got - want) <= 0.502 * (nextafter(fabs(got), INFINITY) - fabs(got));
}

static void precise_functions_round_once(void **state)
{
    (void)state;
    lin_lcg generator = lin_lcg_seed(1);
    for (int i = 0; i < 20000; i++) {
        double x = lin_lcg_uniform(&generator);
        assert_true(is_rounded(lin_precise_log(x), logl(x)));
        double angle = 2 * LIN_PI * x;
        assert_true(is_rounded(lin_precise_cos(angle), cosl(angle)));
    }
}

int main(int argc, char **argv)
{
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_cells_of_seed_42),
        cmocka_unit_test(dense_uniform),
        cmocka_unit_test(masked_uniform),
        cmocka_unit_test(poisson),
        cmocka_unit_test(equal_infinite_bounds),
        cmocka_unit_test(normal),
        cmocka_unit_test(jumps_equal_steps),
        cmocka_unit_test(sparse_rule),
        cmocka_unit_test(precise_functions_round_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
