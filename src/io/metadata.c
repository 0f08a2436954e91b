#include "io/metadata.h"

#include "base/json.h"
#include "io/decode.h"
#include "io/fields.h"
#include "io/output.h"
#include "io/source_input.h"
#include "io/whole_file.h"

#include <unistd.h>

enum { MOST_BYTES = 16 << 20, MOST_BRACKETS = 10000 };

lin_status lin_metadata_path(const char *data_path, lin_path *out, lin_error *err)
{
    return lin_path_format(out, err, "%.*s.mtd", lin_path_length(data_path), data_path);
}

/* ---- Reading ------------------------------------------------------------------------------- */

/* The length of the string, the bare word or the single character at `at`. */
static size_t token_length(const char *at, bool *bare)
{
    size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    *bare = length > 0;
    if (*bare) return length;
    if (*at != '"' && *at != '\'') return 1;
    for (length = 1; at[length] && at[length] != *at; length++)
        length += at[length] == '\\' && at[length + 1];
    return length + (at[length] != '\0');
}

/* SystemDS takes keys without quotes, and files written by hand have them so. */
static void quote_bare_keys(const char *at, lin_text *json)
{
    while (*at) {
        bool bare;
        size_t length = token_length(at, &bare);
        bool bare_key = bare && at[length + strspn(at + length, " \t")] == ':';
        if (bare_key) lin_text_add(json, "\"");
        lin_text_append(json, at, length);
        if (bare_key) lin_text_add(json, "\"");
        at += length;
    }
}

static lin_status parse_object(const char *path, const char *text, json_object **out,
                               lin_error *err)
{
    lin_json json;
    LIN_TRY(lin_json_parse(text, &json, err));
    *out = json.value;
    if (json_object_is_type(*out, json_type_object)) return LIN_OK;

    size_t line = 1;
    for (size_t i = 0; i < json.parsed && text[i]; i++)
        line += text[i] == '\n';
    return lin_fail(err, LIN_ERR_FORMAT, "%s:%zu: not valid metadata: %s", path, line,
                    json.fault ? json.fault : "a JSON object is expected");
}

/* An object costs json-c hundreds of times the bytes that it has in the text. */
static size_t count_brackets(const lin_text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < text->length; i++)
        count += text->data[i] == '{' || text->data[i] == '[';
    return count;
}

static lin_status load_text(const char *path, lin_text *text, lin_error *err)
{
    LIN_TRY(lin_read_file_within(path, MOST_BYTES, "a .mtd file", text, err));
    if (count_brackets(text) > MOST_BRACKETS)
        return lin_fail(err, LIN_ERR_FORMAT,
                        "%s is too large: a .mtd file may have at most %d objects and arrays", path,
                        MOST_BRACKETS);
    if (text->length == 0) return LIN_OK;
    lin_decoder decoder = {
        .encoding = lin_wide_encoding((lin_span){text->data, text->data + text->length})};
    lin_status status = decoder.encoding ? lin_decode(&decoder, text, 0, true, err) : LIN_OK;
    lin_decoder_close(&decoder);
    if (status != LIN_ERR_FORMAT) return status;
    return lin_fail(err, status, "%s: not valid metadata: its UTF-16 is damaged", path);
}

/* The caller releases *out, even after a failure. */
static lin_status load_object(const char *path, json_object **out, lin_error *err)
{
    lin_text text = {0}, json = {0};
    lin_status status = load_text(path, &text, err);
    if (status == LIN_OK) {
        const char *start = lin_text_string(&text);
        bool marked = lin_span_starts_with(lin_span_of(start), LIN_BYTE_ORDER_MARK);
        quote_bare_keys(start + (marked ? strlen(LIN_BYTE_ORDER_MARK) : 0), &json);
        status = lin_text_status(&json, err);
    }
    if (status == LIN_OK) status = parse_object(path, lin_text_string(&json), out, err);
    lin_text_free(&text);
    lin_text_free(&json);
    return status;
}

static const char *find_option(const lin_file *file, const char *name)
{
    for (size_t i = 0; i < file->option_count; i++)
        if (!strcmp(file->options[i].name, name)) return file->options[i].value;
    return NULL;
}

static bool same_value(const char *a, const char *b)
{
    double x, y;
    return lin_span_spells(lin_span_of(a), b) ||
           (lin_parse_cell(lin_span_of(a), &x) && lin_parse_cell(lin_span_of(b), &y) && x == y);
}

static lin_status apply_value(const lin_file *file, const char *key, json_object *value,
                              lin_spec *spec, lin_error *err)
{
    if (!value) return LIN_OK; /* JSON's null */
    lin_file_option entry = {key, json_object_get_string(value)};
    if (!entry.value) return lin_fail_memory(err);
    const char *option = find_option(file, key);
    if (!option) return lin_spec_set(spec, entry, err);
    if (!strcmp(key, "naStrings") || !strcmp(key, "schema") || same_value(option, entry.value))
        return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "%s is %s here, but read() gives %s\n"
                    "Leave the option out, or correct the .mtd file.",
                    key, lin_quote(lin_span_of(entry.value)).text,
                    lin_quote(lin_span_of(option)).text);
}

static lin_status apply_object(const lin_file *file, json_object *object, lin_spec *spec,
                               lin_error *err)
{
    for (struct lh_entry *entry = lh_table_head(json_object_get_object(object)); entry;
         entry = lh_entry_next(entry)) {
        const char *key = lh_entry_k(entry);
        json_object *value = lh_entry_v(entry);
        if (strcmp(key, "naStrings") != 0 || !json_object_is_type(value, json_type_array)) {
            LIN_TRY(apply_value(file, key, value, spec, err));
            continue;
        }
        for (size_t i = 0; i < json_object_array_length(value); i++)
            LIN_TRY(apply_value(file, key, json_object_array_get_idx(value, i), spec, err));
    }
    return LIN_OK;
}

lin_status lin_spec_for_reading(const lin_file *file, lin_spec *spec, lin_error *err)
{
    LIN_TRY(lin_spec_from_options(file, spec, err));
    /* In these two cases nothing is left to say, and SystemDS does not look either. */
    if (lin_describes_itself(spec->format)) return LIN_OK;
    if (spec->data_type == LIN_DATA_SCALAR && find_option(file, "value_type")) return LIN_OK;

    lin_path path;
    LIN_TRY(lin_metadata_path(file->path, &path, err));
    lin_find_companion(file->path, &path);
    if (access(path.text, F_OK) != 0) return LIN_OK;

    json_object *object = NULL;
    lin_status status = load_object(path.text, &object, err);
    if (status == LIN_OK) {
        status = apply_object(file, object, spec, err);
        if (status != LIN_OK) lin_error_set(err, status, "%s: %s", path.text, err->message);
    }
    json_object_put(object);
    return status;
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* Takes the value over. Returns false if memory ran out. */
static bool put(json_object *object, const char *key, json_object *value)
{
    if (value && json_object_object_add(object, key, value) == 0) return true;
    json_object_put(value);
    return false;
}

static bool put_string(json_object *object, const char *key, const char *value)
{
    return put(object, key, json_object_new_string(value));
}

/* SystemDS's keys in its order, less the author and the date, so that equal runs write equal
 * files. */
static bool describe(const lin_spec *spec, json_object *object)
{
    lin_data_type type = spec->data_type;
    const char *values = type == LIN_DATA_LIST ? "unknown" : lin_value_type_name(spec->value_type);
    int64_t cols = spec->cols - (spec->format == LIN_FORMAT_LIBSVM); /* less its label */
    bool ok = put_string(object, "data_type", lin_data_type_name(type)) &&
              (type == LIN_DATA_FRAME ? put_string(object, "schema", lin_text_string(&spec->schema))
                                      : put_string(object, "value_type", values));
    if (type != LIN_DATA_SCALAR)
        ok = ok && put(object, "rows", json_object_new_int64(spec->rows)) &&
             put(object, "cols", json_object_new_int64(cols));
    if (type == LIN_DATA_MATRIX && spec->format == LIN_FORMAT_BINARY)
        ok = ok && put(object, "rows_in_block", json_object_new_int64(spec->block_size)) &&
             put(object, "cols_in_block", json_object_new_int64(spec->block_size));
    if (type == LIN_DATA_MATRIX)
        ok = ok && put(object, "nnz", json_object_new_int64(spec->nonzeros));
    ok = ok && put_string(object, "format", lin_format_name(spec->format));
    if (spec->description.length > 0)
        ok = ok && put_string(object, "description", spec->description.data);
    if (spec->format == LIN_FORMAT_LIBSVM)
        ok = ok && put_string(object, "sep", spec->csv.separator) &&
             put_string(object, "indSep", spec->index_separator);
    if (spec->format == LIN_FORMAT_CSV)
        ok = ok && put(object, "header", json_object_new_boolean(spec->csv.header)) &&
             put_string(object, "sep", spec->csv.separator);
    return ok;
}

lin_status lin_metadata_text(const lin_spec *spec, lin_text *text, lin_error *err)
{
    const int style =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    json_object *object = json_object_new_object();
    lin_json_write(object && describe(spec, object) ? object : NULL, style, text);
    lin_text_add(text, "\n");
    lin_status status = lin_text_status(text, err);
    json_object_put(object);
    return status;
}
