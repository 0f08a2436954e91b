/* objective_ranks.c: the kernels that take rows in the order of their scores. */
#include "cpu/trees/objective_kernels.h"
#include "trees/ranking.h"

enum { TASK_ROWS = 2048, MOST_COUNTED = 256, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

_Static_assert(MOST_COUNTED % LIN_PAIR_LANES == 0, "keys are padded to whole lanes");

typedef void query_fn(const void *job, void *work, int64_t query);

typedef struct query_loop {
    int64_t count, per_task;
    query_fn *run;
    const void *job;
    void *work;
} query_loop;

static void query_task(void *data, size_t task, int worker)
{
    (void)worker;
    const query_loop *loop = data;
    int64_t first = (int64_t)task * loop->per_task;
    for (int64_t query = first; query < LIN_MIN(first + loop->per_task, loop->count); query++)
        loop->run(loop->job, loop->work, query);
}

static void for_each_query(lin_call *call, const lin_queries *queries, query_fn *run, void *work)
{
    query_loop loop = {.count = queries->count,
                       .per_task = 1 + queries->count * TASK_ROWS / queries->rows,
                       .run = run,
                       .job = call->job,
                       .work = work};
    lin_parallel_for(call->threads, (size_t)((loop.count + loop.per_task - 1) / loop.per_task),
                     query_task, &loop);
}

/* ---- Sorting -------------------------------------------------------------------------------- */

/* A row's rank is the number of rows before it: quadratic, but without a branch. */
LIN_VECTORISED static void sort_by_counting(const float *scores, int count, uint32_t start,
                                            uint32_t *order)
{
    int32_t keys[MOST_COUNTED] = {0};
    int padded = (count + LIN_PAIR_LANES - 1) / LIN_PAIR_LANES * LIN_PAIR_LANES;
    for (int i = 0; i < padded; i++)
        keys[i] = i < count ? (int32_t)(lin_falling_key(scores[i]) ^ 0x80000000U) : INT32_MAX;
    uint16_t ties[MOST_COUNTED] = {0};
    for (int i = 0; i < count; i++) {
        int before = 0;
        for (int j = 0; j < padded; j++)
            before += keys[j] < keys[i];
        order[before + ties[before]++] = start + (uint32_t)i;
    }
}

/* `items` has room for twice `count`. An item is a key above a row's number. */
static void sort_by_digits(const float *scores, int64_t count, uint32_t start, uint64_t *items,
                           uint32_t *order)
{
    uint32_t places[32 / DIGIT_BITS][DIGITS] = {0};
    uint64_t *from = items, *to = items + count;
    for (int64_t i = 0; i < count; i++) {
        uint32_t key = lin_falling_key(scores[i]);
        from[i] = (uint64_t)key << 32 | (start + (uint32_t)i);
        for (size_t pass = 0; pass < LIN_COUNT(places); pass++)
            places[pass][(key >> (pass * DIGIT_BITS)) % DIGITS]++;
    }
    for (size_t pass = 0; pass < LIN_COUNT(places); pass++) {
        uint32_t *place = places[pass], next = 0;
        for (int digit = 0; digit < DIGITS; digit++) {
            next += place[digit];
            place[digit] = next - place[digit];
        }
        for (int64_t i = 0; i < count; i++)
            to[place[(from[i] >> (32 + pass * DIGIT_BITS)) % DIGITS]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    for (int64_t i = 0; i < count; i++)
        order[i] = (uint32_t)from[i];
}

static void sort_query(const void *data, void *work, int64_t query)
{
    const lin_sort_job *job = data;
    const int64_t *starts = job->queries.starts;
    int64_t start = starts ? starts[query] : 0;
    int64_t count = starts ? starts[query + 1] - start : job->queries.rows;
    if (count <= MOST_COUNTED)
        sort_by_counting(job->scores + start, (int)count, (uint32_t)start, job->order + start);
    else
        sort_by_digits(job->scores + start, count, (uint32_t)start, (uint64_t *)work + 2 * start,
                       job->order + start);
}

lin_status lin_cpu_score_sort(lin_call *call, lin_error *err)
{
    const lin_sort_job *job = call->job;
    void *items = NULL;
    LIN_TRY(call->scratch(call, (size_t)job->queries.rows * 2 * sizeof(uint64_t), &items, err));
    for_each_query(call, &job->queries, sort_query, items);
    return LIN_OK;
}

/* ---- Gradients ------------------------------------------------------------------------------ */

LIN_SPECIALISED float fold_lanes(float *lanes)
{
    for (int half = LIN_PAIR_LANES / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++)
            lanes[lane] += lanes[lane + half];
    return lanes[0];
}

LIN_SPECIALISED void add_pairs_below(lin_pairing pairing, lin_ranked ranked, const float *discounts,
                                     int64_t upper)
{
    float g[LIN_PAIR_LANES] = {0}, h[LIN_PAIR_LANES] = {0}, pulls[LIN_PAIR_LANES] = {0};
    for (int64_t first = upper + 1; first < ranked.count; first += LIN_PAIR_LANES) {
        int64_t lanes = LIN_MIN(LIN_PAIR_LANES, ranked.count - first);
        LIN_INDEPENDENT
        for (int64_t lane = 0; lane < lanes; lane++) {
            lin_gradient pair = lin_pair_gradient(pairing, &ranked, discounts, upper, first + lane);
            ranked.g[first + lane] -= pair.g;
            ranked.h[first + lane] += pair.h;
            g[lane] += pair.g;
            h[lane] += pair.h;
            pulls[lane] += fabsf(pair.g);
        }
    }
    ranked.g[upper] += fold_lanes(g);
    ranked.h[upper] += fold_lanes(h);
    ranked.pulls[upper] = fold_lanes(pulls);
}

LIN_VECTORISED static void add_pairs(lin_pairing pairing, const lin_ranked *ranked,
                                     const float *discounts)
{
    lin_pairing by_ndcg = pairing, plain = pairing;
    by_ndcg.by_ndcg = true;
    plain.by_ndcg = false;
    for (int64_t upper = 0; upper < ranked->top; upper++) {
        if (pairing.by_ndcg)
            add_pairs_below(by_ndcg, *ranked, discounts, upper);
        else
            add_pairs_below(plain, *ranked, discounts, upper);
    }
}

static void pair_query(const void *data, void *work, int64_t query)
{
    const lin_pair_job *job = data;
    lin_ranked ranked = lin_ranked_of(job, work, query);
    if (ranked.count == 0) return;
    for (int64_t rank = 0; rank < ranked.count; rank++) {
        lin_gather_rank(job, &ranked, rank);
        ranked.g[rank] = ranked.h[rank] = 0;
    }
    add_pairs(lin_pairing_of(job, &ranked), &ranked, job->queries.discounts);
    float factor = lin_query_factor(job, &ranked);
    for (int64_t rank = 0; rank < ranked.count; rank++)
        lin_scatter_rank(job, &ranked, factor, rank);
}

lin_status lin_cpu_score_pairs(lin_call *call, lin_error *err)
{
    const lin_pair_job *job = call->job;
    void *work = NULL;
    LIN_TRY(
        call->scratch(call, (size_t)job->queries.rows * LIN_PAIR_WORK * sizeof(float), &work, err));
    for_each_query(call, &job->queries, pair_query, work);
    return LIN_OK;
}

/* ---- Metrics -------------------------------------------------------------------------------- */

static void score_query(const void *job, void *work, int64_t query)
{
    (void)work;
    lin_score_query(job, query);
}

lin_status lin_cpu_score_queries(lin_call *call, lin_error *err)
{
    (void)err;
    const lin_query_job *job = call->job;
    for_each_query(call, &job->queries, score_query, NULL);
    return LIN_OK;
}

lin_status lin_cpu_score_curve(lin_call *call, lin_error *err)
{
    (void)err;
    const lin_curve_job *job = call->job;
    int64_t rows = job->rows.count;
    lin_curve curve = {0};
    for (int64_t row = 0; row < rows; row++)
        curve.all = lin_balance_add(curve.all, lin_balance_of(job, row));

    lin_balance from = {0}, to = {0};
    for (int64_t rank = 0; rank < rows; rank++) {
        to = lin_balance_add(to, lin_balance_of(job, job->order[rank]));
        if (rank + 1 < rows && lin_rank_key(job, rank) == lin_rank_key(job, rank + 1)) continue;
        curve.area += lin_step_area(job->precision, from, to, curve.all);
        from = to;
    }
    *job->out = curve;
    return LIN_OK;
}
