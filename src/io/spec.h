/* spec.h: what the options of read() or write(), and a .mtd file, say about a file. */
#ifndef LIN_IO_SPEC_H
#define LIN_IO_SPEC_H

#include "base/text.h"
#include "io/files.h"
#include "io/lines.h"

/* Those after LIN_FORMAT_LIBSVM are SystemDS's other formats, known only by name. */
typedef enum lin_format {
    LIN_FORMAT_UNSTATED,
    LIN_FORMAT_TEXT,
    LIN_FORMAT_CSV,
    LIN_FORMAT_MM,
    LIN_FORMAT_BINARY,
    LIN_FORMAT_NPY,
    LIN_FORMAT_LIBSVM
} lin_format;

enum { LIN_SEPARATOR_SIZE = 32, LIN_USUAL_BLOCK_SIZE = 1000 };

typedef struct lin_csv_dialect {
    char separator[LIN_SEPARATOR_SIZE];
    bool header;
    bool fill; /* whether an empty field is read as `fill_value`, or refused */
    double fill_value;
    lin_text na_strings; /* each ends in a NUL */
    bool sparse;         /* whether zeros are written as empty fields */
} lin_csv_dialect;

typedef struct lin_spec {
    lin_format format;
    lin_data_type data_type;
    lin_scalar_type value_type;
    int64_t rows, cols, nonzeros; /* or LIN_UNKNOWN */
    int64_t block_size;           /* of the binary format, or LIN_UNKNOWN */
    lin_csv_dialect csv;
    char index_separator[LIN_SEPARATOR_SIZE]; /* of libsvm, whose other separator is csv's */
    lin_text description;
    lin_text schema; /* a frame's types, with commas between or after them */
} lin_spec;

/* The defaults, then the options. Free the spec whether or not this succeeds. */
LIN_CHECKED lin_status lin_spec_from_options(const lin_file *file, lin_spec *spec, lin_error *err);
/* The message of a failure names no file. */
LIN_CHECKED lin_status lin_spec_set(lin_spec *spec, lin_file_option option, lin_error *err);
void lin_spec_free(lin_spec *spec);

/* Refuses, by name, a format or a data type that Lineal lacks. */
LIN_CHECKED lin_status lin_spec_check_supported(const lin_spec *spec, const char *path,
                                                lin_error *err);

bool lin_is_na_string(const lin_csv_dialect *csv, lin_span field);

/* Such a file has no .mtd file. */
static inline bool lin_describes_itself(lin_format format)
{
    return format == LIN_FORMAT_MM || format == LIN_FORMAT_NPY;
}

/* Whether the path ends in a dot and the format's name. */
bool lin_is_named_as(const char *path, lin_format format);
const char *lin_format_name(lin_format format);
const char *lin_data_type_name(lin_data_type type);
const char *lin_value_type_name(lin_scalar_type type);

#endif
