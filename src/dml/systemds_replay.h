/* systemds_replay.h: recomputes an output from a trace that SystemDS wrote.
 *
 * Where steps have several meanings, it takes those that reproduce the original, or else the only
 * ones whose shapes fit. */
#ifndef LIN_DML_SYSTEMDS_REPLAY_H
#define LIN_DML_SYSTEMDS_REPLAY_H

#include "dml/systemds_trace.h"
#include "engine/replay.h"

LIN_CHECKED lin_status sds_replay(lin_run *run, const lin_replay_request *request, lin_span text,
                                  lin_error *err);

#endif
