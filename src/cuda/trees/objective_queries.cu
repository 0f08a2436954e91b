/* objective_queries.cu: the gradients and metrics of queries whose rows are in order. */
#include "cuda/trees/objective.cuh"

namespace
{

constexpr int QUERY_THREADS = 128;

static_assert(LIN_PAIR_LANES == WARP, "a warp adds in the order that ranking.h sets");

/* Lane 0 has the sum. */
__device__ float fold_lanes(float value)
{
    for (int half = WARP / 2; half > 0; half /= 2)
        value += __shfl_down_sync(ALL_LANES, value, half);
    return value;
}

__device__ void sum_pairs_above(lin_pairing pairing, const lin_ranked &ranked,
                                const float *discounts, int64_t lower)
{
    float g = 0, h = 0;
    int above = (int)(lower < ranked.top ? lower : ranked.top);
    for (int upper = 0; upper < above; upper++) {
        lin_gradient pair = lin_pair_gradient(pairing, &ranked, discounts, upper, lower);
        g -= pair.g;
        h += pair.h;
    }
    ranked.g[lower] = g;
    ranked.h[lower] = h;
}

/* By a whole warp. */
__device__ void add_pairs_below(lin_pairing pairing, const lin_ranked &ranked,
                                const float *discounts, int64_t upper)
{
    int lane = threadIdx.x % WARP;
    float g = 0, h = 0, pull = 0;
    for (int64_t lower = upper + 1 + lane; lower < ranked.count; lower += WARP) {
        lin_gradient pair = lin_pair_gradient(pairing, &ranked, discounts, upper, lower);
        g += pair.g;
        h += pair.h;
        pull += fabsf(pair.g);
    }
    g = fold_lanes(g);
    h = fold_lanes(h);
    pull = fold_lanes(pull);
    if (lane > 0) return;
    ranked.g[upper] += g;
    ranked.h[upper] += h;
    ranked.pulls[upper] = pull;
}

/* A block for each query. Each of a pair's rows works the pair out, so nothing needs an atomic.
 * Traffic: about 40 bytes a row. Limit: arithmetic, 2 * top pairs a row; a few very long queries
 *   leave most of the GPU unused. */
__global__ void pair_gradients(lin_pair_job job, float *work)
{
    __shared__ lin_pairing shared_pairing;
    __shared__ float factor;
    lin_ranked ranked = lin_ranked_of(&job, work, blockIdx.x);
    if (ranked.count == 0) return;

    for (int64_t rank = threadIdx.x; rank < ranked.count; rank += QUERY_THREADS)
        lin_gather_rank(&job, &ranked, rank);
    __syncthreads();
    if (threadIdx.x == 0) shared_pairing = lin_pairing_of(&job, &ranked);
    __syncthreads();

    lin_pairing pairing = shared_pairing;
    for (int64_t rank = threadIdx.x; rank < ranked.count; rank += QUERY_THREADS)
        sum_pairs_above(pairing, ranked, job.queries.discounts, rank);
    __syncthreads();
    for (int64_t rank = threadIdx.x / WARP; rank < ranked.top; rank += QUERY_THREADS / WARP)
        add_pairs_below(pairing, ranked, job.queries.discounts, rank);
    __syncthreads();

    if (threadIdx.x == 0) factor = lin_query_factor(&job, &ranked);
    __syncthreads();
    for (int64_t rank = threadIdx.x; rank < ranked.count; rank += QUERY_THREADS)
        lin_scatter_rank(&job, &ranked, factor, rank);
}

/* A thread for each query. Limit: the latency of the longest query's loads. */
__global__ void query_metrics(lin_query_job job)
{
    int64_t query = (int64_t)blockIdx.x * WARP + threadIdx.x;
    if (query < job.queries.count) lin_score_query(&job, query);
}

} // namespace

cudaError_t lin_launch_score_pairs(cudaStream_t stream, const lin_pair_job *job, float *work)
{
    pair_gradients<<<(unsigned)job->queries.count, QUERY_THREADS, 0, stream>>>(*job, work);
    return cudaGetLastError();
}

cudaError_t lin_launch_score_queries(cudaStream_t stream, const lin_query_job *job)
{
    query_metrics<<<blocks_for(job->queries.count, WARP), WARP, 0, stream>>>(*job);
    return cudaGetLastError();
}
