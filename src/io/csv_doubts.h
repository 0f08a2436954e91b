/* csv_doubts.h: warnings about a csv file that has been read as SystemDS reads it, but was probably
 * meant otherwise. */
#ifndef LIN_IO_CSV_DOUBTS_H
#define LIN_IO_CSV_DOUBTS_H

#include "io/source.h"
#include "io/spec.h"

/* Looks at the first few megabytes and the last line, and warns once of each kind of doubt. Whoever
 * gave both rows and cols knows the file, and is not warned. */
void lin_warn_of_csv(lin_warner warner, const lin_source *source, const lin_spec *spec,
                     int64_t cols);

#endif
