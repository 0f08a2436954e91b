/* replay.h: recomputes an output from its trace. */
#ifndef LIN_ENGINE_REPLAY_H
#define LIN_ENGINE_REPLAY_H

#include "engine/run.h"

/* A NULL `format` means the one that the output's name implies, or else the original's. */
LIN_CHECKED lin_status lin_run_replay(lin_run *run, const char *trace_path, const char *output_path,
                                      const char *format, lin_error *err);

#endif
