/* metadata.h: the .mtd file that lies beside a data file and describes it in JSON. */
#ifndef LIN_IO_METADATA_H
#define LIN_IO_METADATA_H

#include "io/paths.h"
#include "io/spec.h"

LIN_CHECKED lin_status lin_metadata_path(const char *data_path, lin_path *out, lin_error *err);

/* The file's options, completed by its .mtd file if it has one; where they disagree, that is an
 * error. Free the spec whether or not this succeeds. */
LIN_CHECKED lin_status lin_spec_for_reading(const lin_file *file, lin_spec *spec, lin_error *err);

/* Appends the JSON that describes a file written to `spec`. */
LIN_CHECKED lin_status lin_metadata_text(const lin_spec *spec, lin_text *text, lin_error *err);

#endif
