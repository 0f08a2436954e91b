/* frame_files.h: frames in SystemDS's CSV and text formats.
 *
 * As in SystemDS, a string keeps the quotes that it has in a CSV file. */
#ifndef LIN_IO_FRAME_FILES_H
#define LIN_IO_FRAME_FILES_H

#include "data/frame.h"
#include "io/output.h"
#include "io/source.h"
#include "io/spec.h"

/* Refuses a frame that would take more than `room` bytes, before it takes them. */
LIN_CHECKED lin_status lin_read_frame(const lin_file *file, size_t room, lin_warner warner,
                                      lin_frame **out, lin_error *err);
LIN_CHECKED lin_status lin_write_frame(const lin_file *file, const lin_frame *frame,
                                       lin_error *err);

/* ---- What reading and writing share -------------------------------------------------------- */

/* The columns' `imputed` and `distinct` stand in CSV lines that start so, and in these text rows.
 */
#define LIN_IMPUTED_LINE "#Meta·MV"
#define LIN_DISTINCT_LINE "#Meta·ND"
enum { LIN_DISTINCT_ROW = -1, LIN_IMPUTED_ROW = -2 };

static inline bool lin_is_annotation(lin_span record)
{
    return lin_span_starts_with(record, LIN_IMPUTED_LINE) ||
           lin_span_starts_with(record, LIN_DISTINCT_LINE);
}

/* A file of a few bytes may promise any size. */
LIN_CHECKED lin_status lin_check_frame_room(const lin_source *source, int64_t rows, int64_t cols,
                                            size_t room, lin_error *err);
LIN_CHECKED lin_status lin_check_frame_format(const char *path, lin_format format, lin_error *err);

/* Completes a spec that has the options of write(). */
LIN_CHECKED lin_status lin_describe_frame(const char *path, const lin_frame *frame, lin_spec *spec,
                                          lin_error *err);
LIN_CHECKED lin_status lin_put_frame_text(const lin_spec *spec, const lin_frame *frame,
                                          lin_output *output, lin_error *err);

#endif
