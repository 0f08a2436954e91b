/* replay.h: recomputes an output from its trace. */
#ifndef LIN_ENGINE_REPLAY_H
#define LIN_ENGINE_REPLAY_H

#include "base/text.h"
#include "engine/run.h"

typedef struct lin_replay_request {
    const char *trace_path, *output_path;
    const char *format; /* or NULL */
} lin_replay_request;

/* The format that is asked for, or else that the output's name implies. NULL for the original's. */
const char *lin_replay_format(const lin_replay_request *request);

/* `text` is the trace's, and is used up. */
LIN_CHECKED lin_status lin_run_replay(lin_run *run, const lin_replay_request *request,
                                      lin_text *text, lin_error *err);

#endif
