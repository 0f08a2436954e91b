#include "cpu/vector_math.h"

#include <stdio.h>
#include <string.h>

enum { MOST_LANES = 8 };

/* pow is left out: scripts count on whole powers being exact. */
static const char *const names[LIN_CELL_FNS] = {
    [LIN_CELL_EXP] = "exp",   [LIN_CELL_LOG] = "log",   [LIN_CELL_SIN] = "sin",
    [LIN_CELL_COS] = "cos",   [LIN_CELL_TAN] = "tan",   [LIN_CELL_ASIN] = "asin",
    [LIN_CELL_ACOS] = "acos", [LIN_CELL_ATAN] = "atan", [LIN_CELL_SINH] = "sinh",
    [LIN_CELL_COSH] = "cosh", [LIN_CELL_TANH] = "tanh",
};

#ifdef __x86_64__
#include <immintrin.h>

static int widest_lanes(void)
{
    if (__builtin_cpu_supports("avx512dq")) return 8;
    return __builtin_cpu_supports("avx2") ? 4 : 0;
}

__attribute__((target("avx2"))) static void apply_4(lin_vector_fn *function, const double *in,
                                                    double *out, int64_t count)
{
    __m256d (*typed)(__m256d) = (__m256d(*)(__m256d))function;
    for (int64_t i = 0; i < count; i += 4)
        _mm256_storeu_pd(out + i, typed(_mm256_loadu_pd(in + i)));
}

__attribute__((target("avx512f"))) static void apply_8(lin_vector_fn *function, const double *in,
                                                       double *out, int64_t count)
{
    __m512d (*typed)(__m512d) = (__m512d(*)(__m512d))function;
    for (int64_t i = 0; i < count; i += 8)
        _mm512_storeu_pd(out + i, typed(_mm512_loadu_pd(in + i)));
}

static void apply_vectors(int lanes, lin_vector_fn *function, const double *in, double *out,
                          int64_t count)
{
    (lanes == 8 ? apply_8 : apply_4)(function, in, out, count);
}
#else
static int widest_lanes(void)
{
    return 0;
}

/* Never reached: without lanes, no function is found. */
static void apply_vectors(int lanes, lin_vector_fn *function, const double *in, double *out,
                          int64_t count)
{
    (void)lanes, (void)function, (void)in, (void)out, (void)count;
}
#endif

static lin_status load(void *owner, lin_error *err)
{
    (void)err;
    lin_vector_math *math = owner;
    math->lanes = widest_lanes();
    if (math->lanes == 0 || !lin_library_open(&math->library, "libmvec.so.1")) return LIN_OK;

    for (int fn = 0; fn < LIN_CELL_FNS; fn++) {
        if (!names[fn]) continue;
        char symbol[32]; /* as the x86-64 vector function ABI spells it */
        snprintf(symbol, sizeof symbol, "_ZGV%sv_%s", math->lanes == 8 ? "eN8" : "dN4", names[fn]);
        lin_library_find(&math->library, symbol, &math->functions[fn]);
    }
    return LIN_OK;
}

lin_status lin_vector_math_find(lin_vector_math *math, lin_cell_fn fn, lin_vector_fn **out,
                                double *seconds, lin_error *err)
{
    *out = NULL;
    if (!names[fn]) return LIN_OK;
    LIN_TRY(lin_library_require(&math->library, load, math, seconds, err));
    *out = math->functions[fn];
    return LIN_OK;
}

void lin_vector_math_apply(const lin_vector_math *math, lin_vector_fn *function, const double *in,
                           double *out, int64_t count)
{
    int64_t rest = count & (math->lanes - 1);
    int64_t whole = count - rest;
    apply_vectors(math->lanes, function, in, out, whole);
    if (rest == 0) return;

    /* The scalar function would round the last cells differently, so they get a vector too. The
     * padding lies on every function's fast path. */
    double last[MOST_LANES] = {0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5};
    memcpy(last, in + whole, (size_t)rest * sizeof *last);
    apply_vectors(math->lanes, function, last, last, math->lanes);
    memcpy(out + whole, last, (size_t)rest * sizeof *last);
}
