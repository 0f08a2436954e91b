/* matrix_text.h: a matrix as the text of a csv, text or Matrix Market file. */
#ifndef LIN_IO_MATRIX_TEXT_H
#define LIN_IO_MATRIX_TEXT_H

#include "io/output.h"
#include "io/spec.h"

/* `spec` gives the format, and the matrix's count of non-zeros. */
LIN_CHECKED lin_status lin_put_matrix_text(lin_threads *threads, const lin_spec *spec,
                                           const lin_tile *cells, lin_output *output,
                                           lin_error *err);

#endif
