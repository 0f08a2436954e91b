/* read_scalar.c: files that hold one plain value. */
#include "io/fields.h"
#include "io/metadata.h"
#include "io/source.h"

lin_status lin_file_data_type(const lin_file *file, lin_data_type *out, lin_error *err)
{
    lin_spec spec;
    lin_status status = lin_spec_for_reading(file, &spec, err);
    *out = spec.data_type;
    lin_spec_free(&spec);
    return status;
}

/* All the lines, with LF between them and none after the last. */
static lin_status join_lines(lin_cursor cursor, char **out, lin_error *err)
{
    lin_text text = {0};
    const char *between = "";
    for (lin_span line; lin_cursor_next_line(&cursor, &line); between = "\n") {
        lin_text_add(&text, between);
        lin_text_append(&text, line.begin, lin_span_length(line));
    }
    *out = text.failed ? NULL : strdup(lin_text_string(&text));
    lin_text_free(&text);
    return *out ? LIN_OK : lin_fail_memory(err);
}

static lin_status parse_scalar(const lin_source *source, lin_scalar *out, lin_error *err)
{
    lin_cursor cursor = lin_cursor_at_start(source);
    if (out->type == LIN_STRING) return join_lines(cursor, &out->string, err);

    lin_span line;
    if (!lin_cursor_next_filled_line(&cursor, &line))
        return lin_fail(err, LIN_ERR_FORMAT, "%s is empty", source->path);
    line = lin_trim(line);
    if (out->type == LIN_BOOLEAN && lin_parse_boolean(line, &out->boolean)) return LIN_OK;
    if (out->type == LIN_INTEGER && lin_parse_whole(line, &out->integer)) return LIN_OK;
    if (out->type == LIN_DOUBLE && lin_parse_cell(line, &out->real)) return LIN_OK;
    return lin_fail_at(err, cursor.part, line,
                       "%s is not of the type %s\nPass the value_type that the file has.",
                       lin_quote(line).text, lin_value_type_name(out->type));
}

lin_status lin_read_scalar(const lin_file *file, lin_scalar *out, lin_error *err)
{
    lin_spec spec;
    lin_source source = {0};
    lin_status status = lin_spec_for_reading(file, &spec, err);
    *out = (lin_scalar){.type = spec.value_type, .string = NULL};
    if (status == LIN_OK) status = lin_source_open(file->path, &source, err);
    if (status == LIN_OK) status = parse_scalar(&source, out, err);
    lin_source_close(&source);
    lin_spec_free(&spec);
    return status;
}
