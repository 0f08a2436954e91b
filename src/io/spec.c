#include "io/spec.h"

#include "io/fields.h"
#include "io/paths.h"

enum { MOST_NA_BYTES = 4096 }; /* each field is compared with them all */

static const char *const formats[] = {[LIN_FORMAT_TEXT] = "text",
                                      [LIN_FORMAT_CSV] = "csv",
                                      [LIN_FORMAT_MM] = "mm",
                                      [LIN_FORMAT_BINARY] = "binary",
                                      [LIN_FORMAT_NPY] = "npy",
                                      [LIN_FORMAT_LIBSVM] = "libsvm",
                                      "compressed",
                                      "jsonl",
                                      "hdf5",
                                      "parquet",
                                      "proto",
                                      "cog",
                                      "delta",
                                      "federated"};

static const char *const data_types[] = {[LIN_DATA_MATRIX] = "matrix",
                                         [LIN_DATA_SCALAR] = "scalar",
                                         [LIN_DATA_FRAME] = "frame",
                                         [LIN_DATA_LIST] = "list"};

static const char *const value_types[] = {[LIN_BOOLEAN] = "boolean",
                                          [LIN_INTEGER] = "int",
                                          [LIN_DOUBLE] = "double",
                                          [LIN_STRING] = "string"};

/* SystemDS knows these, but they say nothing about the formats read here. */
static const char *const idle_options[] = {
    "cols_in_block",       "dataset", "author", "created", "privacy", "iofilename",
    "fine_grained_privacy"};

/* The index of `name` among the names, or -1. */
static int find_name(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] && lin_span_spells(lin_span_of(name), names[i])) return (int)i;
    return -1;
}

static lin_status refuse(lin_file_option option, const char *wanted, lin_error *err)
{
    return lin_fail(err, LIN_ERR_ARGUMENT, "%s must be %s, not %s", option.name, wanted,
                    lin_quote(lin_span_of(option.value)).text);
}

static lin_status set_format(lin_spec *spec, lin_file_option option, lin_error *err)
{
    int index = find_name(formats, LIN_COUNT(formats), option.value);
    if (index < 0)
        return refuse(option, "\"csv\", \"text\", \"mm\", \"binary\", \"libsvm\" or \"npy\"", err);
    spec->format = (lin_format)index;
    return LIN_OK;
}

static lin_status set_data_type(lin_spec *spec, lin_file_option option, lin_error *err)
{
    int index = find_name(data_types, LIN_COUNT(data_types), option.value);
    if (index < 0) return refuse(option, "\"matrix\", \"frame\", \"list\" or \"scalar\"", err);
    spec->data_type = (lin_data_type)index;
    return LIN_OK;
}

static lin_status set_value_type(lin_spec *spec, lin_file_option option, lin_error *err)
{
    if (lin_span_spells(lin_span_of(option.value), "unknown")) return LIN_OK;
    int index = find_name(value_types, LIN_COUNT(value_types), option.value);
    if (index < 0) return refuse(option, "\"double\", \"int\", \"boolean\" or \"string\"", err);
    spec->value_type = (lin_scalar_type)index;
    return LIN_OK;
}

static lin_status set_count(int64_t *count, lin_file_option option, lin_error *err)
{
    if (lin_parse_whole(lin_span_of(option.value), count) && *count >= LIN_UNKNOWN) return LIN_OK;
    return refuse(option, "a count", err);
}

static lin_status set_flag(bool *flag, lin_file_option option, lin_error *err)
{
    if (lin_parse_boolean(lin_span_of(option.value), flag)) return LIN_OK;
    return refuse(option, "TRUE or FALSE", err);
}

static lin_status set_number(double *number, lin_file_option option, lin_error *err)
{
    if (lin_parse_cell(lin_span_of(option.value), number)) return LIN_OK;
    return refuse(option, "a number", err);
}

static lin_status set_separator(char separator[LIN_SEPARATOR_SIZE], lin_file_option option,
                                lin_error *err)
{
    size_t length = strlen(option.value);
    if (length == 0 || length >= LIN_SEPARATOR_SIZE || strpbrk(option.value, "\r\n"))
        return refuse(option, "1 to 31 bytes without a line break", err);
    memcpy(separator, option.value, length + 1);
    return LIN_OK;
}

/* SystemDS also takes several in one string, with middle dots between them. */
static lin_status add_na_strings(lin_text *list, const char *strings, lin_error *err)
{
    lin_fields fields = lin_fields_of(lin_span_of(strings), lin_span_of("\xc2\xb7"));
    for (lin_span string; lin_next_field(&fields, &string);) {
        lin_text_append(list, string.begin, lin_span_length(string));
        lin_text_append(list, "", 1);
        if (list->length > MOST_NA_BYTES)
            return lin_fail(err, LIN_ERR_ARGUMENT, "naStrings exceeds the limit of %d bytes in all",
                            MOST_NA_BYTES);
    }
    return lin_text_status(list, err);
}

lin_status lin_spec_set(lin_spec *spec, lin_file_option option, lin_error *err)
{
    const char *name = option.name;
    if (!strcmp(name, "format")) return set_format(spec, option, err);
    if (!strcmp(name, "data_type")) return set_data_type(spec, option, err);
    if (!strcmp(name, "value_type")) return set_value_type(spec, option, err);
    if (!strcmp(name, "rows")) return set_count(&spec->rows, option, err);
    if (!strcmp(name, "cols")) return set_count(&spec->cols, option, err);
    if (!strcmp(name, "nnz")) return set_count(&spec->nonzeros, option, err);
    if (!strcmp(name, "rows_in_block")) return set_count(&spec->block_size, option, err);
    if (!strcmp(name, "sep")) return set_separator(spec->csv.separator, option, err);
    if (!strcmp(name, "indSep")) return set_separator(spec->index_separator, option, err);
    if (!strcmp(name, "header")) return set_flag(&spec->csv.header, option, err);
    if (!strcmp(name, "fill")) return set_flag(&spec->csv.fill, option, err);
    if (!strcmp(name, "sparse")) return set_flag(&spec->csv.sparse, option, err);
    if (!strcmp(name, "default")) return set_number(&spec->csv.fill_value, option, err);
    if (!strcmp(name, "naStrings")) return add_na_strings(&spec->csv.na_strings, option.value, err);
    if (!strcmp(name, "description")) {
        lin_text_add(&spec->description, option.value);
        return lin_text_status(&spec->description, err);
    }
    if (!strcmp(name, "schema")) {
        lin_text_printf(&spec->schema, "%s,", option.value);
        return lin_text_status(&spec->schema, err);
    }
    if (find_name(idle_options, LIN_COUNT(idle_options), name) >= 0) return LIN_OK;
    return lin_fail(
        err, LIN_ERR_ARGUMENT,
        "unknown option %s\nThe options are format, data_type, value_type, rows, cols, "
        "nnz, header, sep, indSep, fill, default, naStrings, schema, sparse and description.",
        lin_quote(lin_span_of(name)).text);
}

lin_status lin_spec_from_options(const lin_file *file, lin_spec *spec, lin_error *err)
{
    *spec = (lin_spec){.value_type = LIN_DOUBLE,
                       .rows = LIN_UNKNOWN,
                       .cols = LIN_UNKNOWN,
                       .nonzeros = LIN_UNKNOWN,
                       .block_size = LIN_UNKNOWN,
                       .csv = {.separator = ",", .fill = true},
                       .index_separator = ":"};
    for (size_t i = 0; i < file->option_count; i++) {
        lin_status status = lin_spec_set(spec, file->options[i], err);
        if (status != LIN_OK) return lin_fail(err, status, "%s: %s", file->path, err->message);
    }
    return LIN_OK;
}

void lin_spec_free(lin_spec *spec)
{
    lin_text_free(&spec->csv.na_strings);
    lin_text_free(&spec->description);
    lin_text_free(&spec->schema);
}

lin_status lin_spec_check_supported(const lin_spec *spec, const char *path, lin_error *err)
{
    if (spec->data_type > LIN_DATA_SCALAR)
        return lin_fail(err, LIN_ERR_TYPE, "%s: the data type must be \"matrix\" here, not \"%s\"",
                        path, data_types[spec->data_type]);
    if (spec->format > LIN_FORMAT_LIBSVM)
        return lin_fail(
            err, LIN_ERR_UNSUPPORTED,
            "%s: the format \"%s\" is not supported\n"
            "The formats are \"csv\", \"text\", \"mm\", \"binary\", \"libsvm\" and \"npy\".",
            path, formats[spec->format]);
    return LIN_OK;
}

bool lin_is_na_string(const lin_csv_dialect *csv, lin_span field)
{
    const lin_text *strings = &csv->na_strings;
    for (size_t at = 0, length; at < strings->length; at += length + 1) {
        length = strlen(strings->data + at);
        if (length == lin_span_length(field) && !memcmp(strings->data + at, field.begin, length))
            return true;
    }
    return false;
}

bool lin_is_named_as(const char *path, lin_format format)
{
    int length = lin_path_length(path);
    const char *dot = memrchr(path, '.', (size_t)length);
    return dot && lin_span_spells((lin_span){dot + 1, path + length}, formats[format]);
}

const char *lin_format_name(lin_format format)
{
    return formats[format];
}

const char *lin_data_type_name(lin_data_type type)
{
    return data_types[type];
}

const char *lin_value_type_name(lin_scalar_type type)
{
    return value_types[type];
}
