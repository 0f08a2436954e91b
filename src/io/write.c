/* write.c: a value goes to the writer of its format, and is then published. */
#include "base/number.h"
#include "io/frame_binary.h"
#include "io/frame_files.h"
#include "io/matrix_text.h"
#include "io/npy.h"
#include "io/publish.h"
#include "io/write_binary.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool could_be_part_of_a_number(const char *separator)
{
    return separator[strspn(separator, "0123456789.E-")] == '\0';
}

/* Free the spec whether or not this succeeds. */
static lin_status describe_matrix(const lin_file *file, const lin_rows *matrix, lin_spec *spec,
                                  lin_error *err)
{
    LIN_TRY(lin_spec_from_options(file, spec, err));
    LIN_TRY(lin_spec_check_supported(spec, file->path, err));
    bool is_libsvm = spec->format == LIN_FORMAT_LIBSVM;
    if (is_libsvm && could_be_part_of_a_number(spec->index_separator))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s: with indSep=\"%s\", the numbers could not be told apart again",
                        file->path, spec->index_separator);
    if (is_libsvm && matrix->cols == 0)
        return lin_fail(err, LIN_ERR_SHAPE, "%s: libsvm needs a column for the labels", file->path);
    if ((is_libsvm || spec->format == LIN_FORMAT_CSV) &&
        could_be_part_of_a_number(spec->csv.separator))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s: with sep=\"%s\", the numbers could not be told apart again",
                        file->path, spec->csv.separator);
    if (spec->format == LIN_FORMAT_UNSTATED)
        spec->format =
            lin_is_named_as(file->path, LIN_FORMAT_NPY) ? LIN_FORMAT_NPY : LIN_FORMAT_TEXT;
    spec->data_type = LIN_DATA_MATRIX;
    spec->value_type = LIN_DOUBLE;
    spec->rows = matrix->rows;
    spec->cols = matrix->cols;
    return LIN_OK;
}

static lin_status put_matrix(const lin_io *io, lin_spec *spec, const lin_rows *matrix,
                             lin_output *data, lin_error *err)
{
    switch (spec->format) {
    case LIN_FORMAT_NPY: return lin_npy_put(matrix, data, err);
    case LIN_FORMAT_BINARY: return lin_put_matrix_binary(io, spec, matrix, data, err);
    default: return lin_put_matrix_text(io->threads, spec, matrix, data, err);
    }
}

lin_status lin_write_matrix(const lin_io *io, const lin_file *file, const lin_rows *matrix,
                            const char *trace, lin_error *err)
{
    lin_spec spec;
    lin_output data = LIN_OUTPUT_CLOSED;
    lin_status status = describe_matrix(file, matrix, &spec, err);
    if (status == LIN_OK)
        status = lin_output_open(file->path, LIN_REPLACE_FILE_OR_PARTS, &data, err);
    if (status == LIN_OK) status = put_matrix(io, &spec, matrix, &data, err);
    if (status == LIN_OK) status = lin_publish(&data, &spec, trace, err);
    lin_output_close(&data);
    lin_spec_free(&spec);
    return status;
}

lin_status lin_write_frame(const lin_file *file, const lin_frame *frame, lin_error *err)
{
    lin_spec spec;
    lin_output data = LIN_OUTPUT_CLOSED;
    lin_status status = lin_spec_from_options(file, &spec, err);
    if (status == LIN_OK) status = lin_describe_frame(file->path, frame, &spec, err);
    if (status == LIN_OK)
        status = lin_output_open(file->path, LIN_REPLACE_FILE_OR_PARTS, &data, err);
    if (status == LIN_OK)
        status = spec.format == LIN_FORMAT_BINARY ? lin_put_frame_binary(frame, &data, err)
                                                  : lin_put_frame_text(&spec, frame, &data, err);
    if (status == LIN_OK) status = lin_publish(&data, &spec, NULL, err);
    lin_output_close(&data);
    lin_spec_free(&spec);
    return status;
}

static const char *scalar_text(const lin_scalar *scalar, char buffer[LIN_NUMBER_TEXT_SIZE])
{
    switch (scalar->type) {
    case LIN_BOOLEAN: return scalar->boolean ? "true" : "false";
    case LIN_STRING: return scalar->string;
    case LIN_INTEGER: snprintf(buffer, LIN_NUMBER_TEXT_SIZE, "%" PRId64, scalar->integer); break;
    case LIN_DOUBLE: lin_format_double(scalar->real, buffer); break;
    }
    return buffer;
}

lin_status lin_write_scalar(const lin_file *file, const lin_scalar *scalar, const char *trace,
                            lin_error *err)
{
    char buffer[LIN_NUMBER_TEXT_SIZE];
    const char *text = scalar_text(scalar, buffer);

    lin_spec spec;
    lin_status status = lin_spec_from_options(file, &spec, err);
    spec.format = LIN_FORMAT_TEXT; /* whatever was asked for, as in SystemDS */
    spec.data_type = LIN_DATA_SCALAR;
    spec.value_type = scalar->type;

    lin_output data = LIN_OUTPUT_CLOSED;
    if (status == LIN_OK)
        status = lin_output_open(file->path, LIN_REPLACE_FILE_OR_PARTS, &data, err);
    if (status == LIN_OK) status = lin_output_write(&data, text, strlen(text), err);
    if (status == LIN_OK) status = lin_publish(&data, &spec, trace, err);
    lin_output_close(&data);
    lin_spec_free(&spec);
    return status;
}
