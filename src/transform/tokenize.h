/* tokenize.h: a column of documents as tokens, with their counts, positions or hashes. */
#ifndef LIN_TRANSFORM_TOKENIZE_H
#define LIN_TRANSFORM_TOKENIZE_H

#include "data/frame.h"

/* Lists at most `most` tokens for each document. */
LIN_CHECKED lin_status lin_tokenize(const char *spec, const lin_frame *documents, int64_t most,
                                    lin_frame **out, lin_error *err);

#endif
