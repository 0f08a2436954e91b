/* graphs.c: a recorder's recordings, as CUDA graphs. */
#include "cuda/gpu.h"

static bool worked(cudaError_t result)
{
    return lin_gpu_check(result, "recording", NULL) == LIN_OK;
}

static void *main_queue(void *state)
{
    const lin_gpu *gpu = state;
    (void)cudaSetDevice(gpu->ordinal);
    return gpu->stream;
}

/* On a stream of its own, since another thread may be setting a fence in the main one. */
static void *begin(void *state)
{
    (void)state;
    cudaStream_t stream = NULL;
    if (!worked(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking))) return NULL;
    if (worked(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed))) return stream;
    (void)cudaStreamDestroy(stream);
    return NULL;
}

static void *finish(void *state, void *queue)
{
    (void)state;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    bool made = worked(cudaStreamEndCapture(queue, &graph)) &&
                worked(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    if (graph) (void)cudaGraphDestroy(graph);
    (void)cudaStreamDestroy(queue);
    return made ? runnable : NULL;
}

static lin_status replay(void *state, void *recording, lin_error *err)
{
    const lin_gpu *gpu = state;
    return lin_gpu_check(cudaGraphLaunch(recording, gpu->stream), "launching a graph", err);
}

static void discard(void *state, void *recording)
{
    (void)state;
    (void)cudaGraphExecDestroy(recording);
}

lin_status lin_gpu_open_recorder(lin_gpu *gpu, lin_error *err)
{
    return lin_recorder_new((lin_recording_device){gpu, main_queue, begin, finish, replay, discard},
                            &gpu->recorder, err);
}
