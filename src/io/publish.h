/* publish.h: written data, their .mtd file and their trace replace the old ones together. */
#ifndef LIN_IO_PUBLISH_H
#define LIN_IO_PUBLISH_H

#include "io/output.h"
#include "io/spec.h"

/* Finishes and commits `data`. The trace may be NULL. */
LIN_CHECKED lin_status lin_publish(lin_output *data, const lin_spec *spec, const char *trace,
                                   lin_error *err);

#endif
