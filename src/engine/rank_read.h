/* rank_read.h: a large file, of which each rank parses its own rows. */
#ifndef LIN_ENGINE_RANK_READ_H
#define LIN_ENGINE_RANK_READ_H

#include "engine/rank_team.h"

/* Gives the value and the content of the matrix in an open file. That is read by rank 0 alone if it
 * is small, or its format has no way to a given row. The caller releases the value, after a failure
 * too. */
LIN_CHECKED lin_status lin_read_on_ranks(lin_team *team, const lin_reading *reading,
                                         lin_result *out, lin_error *err);

#endif
