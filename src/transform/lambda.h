/* lambda.h: map(), for the Java expressions on strings and numbers that scripts commonly give it.
 */
#ifndef LIN_TRANSFORM_LAMBDA_H
#define LIN_TRANSFORM_LAMBDA_H

#include "data/frame.h"

/* A frame of strings. The lambda takes each cell that is present (margin 0), row (1) or column (2).
 * One of two parameters takes each pair from the first column, and fills an upper triangle. */
LIN_CHECKED lin_status lin_frame_map(const lin_frame *frame, const char *lambda, int64_t margin,
                                     lin_frame **out, lin_error *err);

#endif
