/* matrix_text.h: a matrix as the text of a csv, text, libsvm or Matrix Market file. */
#ifndef LIN_IO_MATRIX_TEXT_H
#define LIN_IO_MATRIX_TEXT_H

#include "io/output.h"
#include "io/spec.h"

/* `spec` gives the format and the shape, and gets the count of non-zeros. */
LIN_CHECKED lin_status lin_put_matrix_text(lin_threads *threads, lin_spec *spec,
                                           const lin_rows *matrix, lin_output *output,
                                           lin_error *err);

#endif
