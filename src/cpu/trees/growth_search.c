/* The search for a node's best split.
 *
 * Nearly all candidates are far from the best so far, so a screen without a division rejects them,
 * and only the rest reach lin_gain. With l and r for the children's hessians plus lambda, s = l +
 * r, and g for the node's gradient, a split's score is at most
 *
 *     g^2 / s + s (g_left - l g / s)^2 / (l r)
 *
 * since alpha and clipping only lower it. */
#include "cpu/simd.h"
#include "cpu/trees/growth.h"

enum { SCREEN_BINS = 4 };

/* In the units of the sums. */
typedef struct screen {
    double lambda, mean; /* g / s */
    double span;         /* s, less a margin for rounding */
    double bar;          /* what (g_left - l g / s)^2 / (l r) must reach */
    int64_t least_h, most_h;
    bool small_sums; /* they are all below 2^51 */
    bool vectors;
} screen;

typedef struct searching {
    lin_search search;
    screen screen;
    lin_tree_split *best;
} searching;

/* The margins are far above any rounding, here or in lin_gain. */
static void raise_bar(searching *state)
{
    const lin_search *search = &state->search;
    double gain = LIN_MAX(state->best->gain, search->rules->gamma);
    double score = search->score + gain - 1e-9 * (fabs(search->score) + gain);
    double s = (double)search->total.h + 2 * state->screen.lambda;
    double unsplit = (double)search->total.g * state->screen.mean * (1 + 1e-9);
    double bar = (score * search->h_unit / (search->g_unit * search->g_unit) - unsplit) / s;
    state->screen.bar = bar > 0 && bar < INFINITY ? bar : 0;
}

/* For unweighted rows. A node's own count may leave out those of other shards. */
static double most_rows(const lin_growth *job, const lin_grown_node *node)
{
    return job->only_page ? (double)node->rows : job->total_weight;
}

static screen screen_of(const lin_growth *job, const lin_scale *scale, const lin_grown_node *node,
                        const lin_search *search)
{
    /* The cap only loosens the bound, and keeps its products finite. */
    double lambda = LIN_MIN(job->rules.lambda / scale->h_unit, 0x1p200);
    double s = (double)node->sums.h + 2 * lambda;
    double least = LIN_MIN(search->least_h / scale->h_unit * (1 - 1e-9), 0x1p62);
    int64_t least_h = least > 1 ? (int64_t)least : 1;
    screen made = {.lambda = lambda,
                   .mean = (double)node->sums.g / s,
                   .span = s * (1 - 1e-12),
                   .least_h = least_h,
                   .most_h = node->sums.h - least_h,
                   .small_sums = !job->weighted && most_rows(job, node) * scale->most < 0x1p49};
#ifdef __x86_64__
    made.vectors = lin_has_avx2();
#endif
    return made;
}

static inline bool passes(const screen *test, lin_sums left)
{
    double l = (double)left.h + test->lambda, excess = (double)left.g - test->mean * l;
    return (excess * excess >= test->bar * l * (test->span - l)) & (left.h >= test->least_h) &
           (left.h <= test->most_h);
}

#ifdef __x86_64__
/* AVX2 has no such conversion, so the integer is put in the mantissa of a power of two. */
LIN_WITH_AVX2 static inline __m256d to_doubles(__m256i x, bool small)
{
    if (small) {
        __m256d bias = _mm256_set1_pd(0x1.8p52);
        return _mm256_castsi256_pd(_mm256_add_epi64(x, _mm256_castpd_si256(bias))) - bias;
    }
    __m256i high = _mm256_srli_epi64(x, 32) ^ _mm256_castpd_si256(_mm256_set1_pd(0x1p84 + 0x1p63));
    __m256i low = _mm256_blend_epi32(x, _mm256_castpd_si256(_mm256_set1_pd(0x1p52)), 0xAA);
    return _mm256_castsi256_pd(high) - _mm256_set1_pd(0x1p84 + 0x1p63 + 0x1p52) +
           _mm256_castsi256_pd(low);
}

LIN_WITH_AVX2 LIN_SPECIALISED int32_t skip_as(const screen *test, const lin_sums *bins, int32_t bin,
                                              int32_t end, lin_sums *left, bool small)
{
    __m256d lambda = _mm256_set1_pd(test->lambda), mean = _mm256_set1_pd(test->mean);
    __m256d bar = _mm256_set1_pd(test->bar), bar_span = _mm256_set1_pd(test->bar * test->span);
    __m128i sum = _mm_load_si128((const __m128i *)left);
    for (; bin + SCREEN_BINS <= end; bin += SCREEN_BINS) {
        const __m128i *next = (const __m128i *)&bins[bin];
        __m128i a = sum + next[0], b = a + next[1], c = b + next[2], d = c + next[3];
        __m256i ac = _mm256_set_m128i(c, a), bd = _mm256_set_m128i(d, b);
        __m256i h = _mm256_unpackhi_epi64(ac, bd);
        __m256d l = to_doubles(h, small) + lambda;
        __m256d excess =
            _mm256_fnmadd_pd(mean, l, to_doubles(_mm256_unpacklo_epi64(ac, bd), small));
        __m256d over = _mm256_fmsub_pd(excess, excess, _mm256_fnmadd_pd(bar, l, bar_span) * l);
        int failed = _mm256_movemask_pd(over);
        if (__builtin_expect(failed != 0xF, 0)) {
            __m256i light = _mm256_cmpgt_epi64(_mm256_set1_epi64x(test->least_h), h) |
                            _mm256_cmpgt_epi64(h, _mm256_set1_epi64x(test->most_h));
            if ((failed | _mm256_movemask_pd(_mm256_castsi256_pd(light))) != 0xF) break;
        }
        sum = d;
    }
    _mm_store_si128((__m128i *)left, sum);
    return bin;
}

/* Adds bins to *left, four at a time, while none of the four passes. Returns the next bin. */
LIN_WITH_AVX2 static int32_t skip_failures(const screen *test, const lin_sums *bins, int32_t bin,
                                           int32_t end, lin_sums *left)
{
    return test->small_sums ? skip_as(test, bins, bin, end, left, true)
                            : skip_as(test, bins, bin, end, left, false);
}
#endif

/* ---- Numeric features ---------------------------------------------------------------------- */

typedef struct numeric {
    int32_t index, direction;
    const lin_feature *feature;
    const lin_sums *bins;
    lin_sums missing;
} numeric;

static void try_value(searching *state, const numeric *column, int32_t bin, lin_sums below)
{
    double gain = state->best->gain;
    lin_try_value(&state->search, column->index, column->feature->zero_bin, bin, below,
                  column->missing, column->direction, state->best);
    if (state->best->gain != gain) raise_bar(state);
}

/* Screens the splits whose left side is `start` and the bins up to each. The last bin is screened
 * too, to fill a vector, but not tried. */
static inline void scan(searching *state, const numeric *column, lin_sums start)
{
    const lin_sums *bins = column->bins;
    int32_t end = column->feature->value_bins;
    lin_sums left = start;
    for (int32_t bin = 0; bin < end - 1;) {
#ifdef __x86_64__
        if (state->screen.vectors && bin + SCREEN_BINS <= end)
            bin = skip_failures(&state->screen, bins, bin, end, &left);
#endif
        for (int32_t stop = LIN_MIN(bin + SCREEN_BINS, end - 1); bin < stop; bin++) {
            left = lin_sums_add(left, bins[bin]);
            if (passes(&state->screen, left) && !lin_sums_empty(bins[bin]))
                try_value(state, column, bin, lin_sums_less(left, start));
        }
    }
}

static void search_numeric(searching *state, const lin_growth *job, int32_t index,
                           const lin_sums *bins)
{
    const lin_feature *feature = &job->features[index];
    const lin_sums none = {0, 0};
    numeric column = {index, job->monotone ? job->monotone[index] : 0, feature, bins,
                      feature->has_missing ? bins[feature->value_bins] : none};
    scan(state, &column, none);
    if (lin_sums_empty(column.missing)) return;
    if (passes(&state->screen, column.missing)) try_value(state, &column, -1, none);
    scan(state, &column, column.missing);
}

/* ---- Categorical features ------------------------------------------------------------------ */

/* Restores a heap whose root ranks first. */
static void sift_down(lin_rank *heap, int32_t count, int32_t at)
{
    lin_rank moved = heap[at];
    for (int32_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && lin_rank_before(heap[child + 1], heap[child]);
        if (!lin_rank_before(heap[child], moved)) break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void search_sets(searching *state, int32_t index, lin_split_kind kind, const lin_sums *bins,
                        int32_t value_bins, lin_rank *heap)
{
    const lin_search *search = &state->search;
    int32_t count = 0;
    for (int32_t bin = 0; bin < value_bins; bin++)
        if (!lin_sums_empty(bins[bin]))
            heap[count++] = lin_category_rank(search, kind, bins[bin], bin);
    for (int32_t at = count / 2 - 1; at >= 0; at--)
        sift_down(heap, count, at);

    lin_sums right = {0, 0};
    for (int32_t taken = 0; count > 0 && taken < search->rules->max_cat_threshold; taken++) {
        right = lin_sums_add(right, bins[heap[0].bin]);
        lin_try_set(search, index, kind, heap[0].bin, right, state->best);
        heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
}

static void search_categories(searching *state, const lin_growth *job, int32_t index,
                              const lin_sums *bins, lin_finding finding)
{
    int32_t value_bins = job->features[index].value_bins;
    if (value_bins < job->rules.max_cat_to_onehot) {
        for (int32_t bin = 0; bin < value_bins; bin++)
            lin_try_set(&state->search, index, LIN_SPLIT_ONE_CATEGORY, bin, bins[bin], state->best);
    } else {
        search_sets(state, index, LIN_SPLIT_LOW_SET, bins, value_bins, finding.ranks);
        search_sets(state, index, LIN_SPLIT_HIGH_SET, bins, value_bins, finding.ranks);
    }
    if (state->best->gain == 0 || state->best->feature != index) return;
    for (int32_t word = 0; word < job->set_words; word++)
        finding.set[word] = lin_set_word(&state->search, state->best, bins, value_bins, word);
    raise_bar(state);
}

void lin_search_block(const lin_growth *job, const lin_scale *scale, const lin_grown_node *node,
                      const lin_feature_block *block, const lin_sums *bins, lin_finding finding)
{
    if (node->sums.h <= 0) return;
    searching state = {.search = lin_search_of(job, scale, node), .best = finding.best};
    state.screen = screen_of(job, scale, node, &state.search);
    if (state.screen.least_h > state.screen.most_h) return;
    raise_bar(&state);
    for (int32_t index = block->first; index < block->end; index++) {
        const lin_feature *feature = &job->features[index];
        const lin_sums *own = bins + (feature->first_bin - block->first_bin);
        /* In sparse data, most features have too little outside one bin to make a child of. */
        if (lin_feature_bins(feature) < 2 ||
            (lin_has_implicit_bin(feature) && own[feature->implicit_bin].h > state.screen.most_h) ||
            !lin_may_split_on(job, node, index))
            continue;
        if (feature->categorical)
            search_categories(&state, job, index, own, finding);
        else
            search_numeric(&state, job, index, own);
    }
}
