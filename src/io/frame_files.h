/* frame_files.h: frames in SystemDS's CSV and text formats.
 *
 * As in SystemDS, a string keeps the quotes that it has in a CSV file. */
#ifndef LIN_IO_FRAME_FILES_H
#define LIN_IO_FRAME_FILES_H

#include "data/frame.h"
#include "io/output.h"
#include "io/spec.h"

LIN_CHECKED lin_status lin_read_frame(const lin_file *file, lin_frame **out, lin_error *err);
LIN_CHECKED lin_status lin_write_frame(const lin_file *file, const lin_frame *frame,
                                       lin_error *err);

/* ---- What reading and writing share -------------------------------------------------------- */

/* The columns' `imputed` and `distinct` stand in CSV lines that start so, and in these text rows.
 */
#define LIN_IMPUTED_LINE "#Meta·MV"
#define LIN_DISTINCT_LINE "#Meta·ND"
enum { LIN_DISTINCT_ROW = -1, LIN_IMPUTED_ROW = -2 };

LIN_CHECKED lin_status lin_check_frame_format(const char *path, lin_format format, lin_error *err);

/* Completes a spec that has the options of write(). */
LIN_CHECKED lin_status lin_describe_frame(const char *path, const lin_frame *frame, lin_spec *spec,
                                          lin_error *err);
LIN_CHECKED lin_status lin_put_frame_text(const lin_spec *spec, const lin_frame *frame,
                                          lin_output *output, lin_error *err);

#endif
