/* write_binary.h: a matrix as one file of SystemDS's binary blocks. */
#ifndef LIN_IO_WRITE_BINARY_H
#define LIN_IO_WRITE_BINARY_H

#include "io/output.h"
#include "io/spec.h"

/* Sets the spec's count of non-zeros and its block size. */
LIN_CHECKED lin_status lin_put_matrix_binary(const lin_io *io, lin_spec *spec,
                                             const lin_rows *matrix, lin_output *output,
                                             lin_error *err);

#endif
