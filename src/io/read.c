/* read.c: settles what a file holds, and hands it to the reader of that format. */
#include "io/fields.h"
#include "io/metadata.h"
#include "io/readers.h"

static bool has_csv_name(const char *path)
{
    const char *end = path + lin_path_length(path);
    return end - path >= 4 && lin_span_spells((lin_span){end - 4, end}, ".csv");
}

static bool is_market_banner(lin_span line)
{
    return lin_span_spells(lin_next_word(&line), "%%MatrixMarket");
}

static bool is_three_numbers(lin_span line)
{
    double number;
    for (int i = 0; i < 3; i++)
        if (!lin_parse_cell(lin_next_word(&line), &number)) return false;
    return lin_is_blank(line);
}

static lin_status settle_format(lin_reading *reading, lin_error *err)
{
    lin_spec *spec = &reading->spec;
    const char *path = reading->source.path;
    lin_cursor cursor = lin_cursor_at_start(&reading->source);
    lin_span line;
    if (!lin_cursor_next_filled_line(&cursor, &line)) line = lin_span_of("");
    bool banner = is_market_banner(line);
    if (banner && spec->format != LIN_FORMAT_UNSTATED && spec->format != LIN_FORMAT_MM)
        return lin_fail_at(err, cursor.part, line,
                           "this is a Matrix Market file, but the format is given as \"%s\"\n"
                           "Pass format=\"mm\".",
                           lin_format_name(spec->format));
    if (spec->format != LIN_FORMAT_UNSTATED) return LIN_OK;

    /* SystemDS takes whatever has a size for text, under any name. */
    bool sized = spec->rows != LIN_UNKNOWN && spec->cols != LIN_UNKNOWN;
    if (banner)
        spec->format = LIN_FORMAT_MM;
    else if (has_csv_name(path) && !(sized && is_three_numbers(line)))
        spec->format = LIN_FORMAT_CSV;
    else if (sized)
        spec->format = LIN_FORMAT_TEXT;
    else
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "cannot tell the format of %s\n"
                        "Pass format=\"csv\", or format=\"text\" with rows and cols.",
                        path);
    return LIN_OK;
}

/* Close the reading whether or not this succeeds. */
static lin_status open_matrix(const lin_io *io, const lin_file *file, lin_reading *reading,
                              lin_error *err)
{
    *reading = (lin_reading){.io = io};
    const lin_spec *spec = &reading->spec;
    LIN_TRY(lin_spec_for_reading(file, &reading->spec, err));
    LIN_TRY(lin_spec_check_supported(spec, file->path, err));
    if (spec->data_type == LIN_DATA_SCALAR)
        return lin_fail(err, LIN_ERR_TYPE, "%s holds a scalar, not a matrix", file->path);
    LIN_TRY(lin_source_open(file->path, &reading->source, err));
    if (reading->source.parts.count == 0 && spec->rows != 0 && spec->cols != 0)
        return lin_fail(err, LIN_ERR_FORMAT, "%s is empty", file->path);
    return settle_format(reading, err);
}

static void close_reading(lin_reading *reading)
{
    lin_source_close(&reading->source);
    lin_spec_free(&reading->spec);
}

lin_status lin_read_matrix(const lin_io *io, const lin_file *file, lin_value **out, lin_error *err)
{
    *out = NULL;
    lin_reading reading;
    lin_status status = open_matrix(io, file, &reading, err);
    if (status == LIN_OK) {
        switch (reading.spec.format) {
        case LIN_FORMAT_CSV: status = lin_read_csv(&reading, out, err); break;
        case LIN_FORMAT_MM: status = lin_read_market(&reading, out, err); break;
        default: status = lin_read_text(&reading, out, err); break;
        }
    }
    close_reading(&reading);
    return status;
}

static lin_key hash_spec(const lin_spec *spec)
{
    const lin_csv_dialect *csv = &spec->csv;
    const int64_t numbers[] = {spec->format, spec->rows, spec->cols, csv->header, csv->fill};
    lin_key key = lin_hash(numbers, sizeof numbers);
    key = lin_hash_after(key, &csv->fill_value, sizeof csv->fill_value);
    key = lin_hash_after(key, csv->separator, strlen(csv->separator));
    return lin_hash_after(key, lin_text_string(&csv->na_strings), csv->na_strings.length);
}

static lin_status hash_reading(const lin_reading *reading, lin_key *out, lin_error *err)
{
    *out = hash_spec(&reading->spec);
    for (size_t i = 0; i < reading->source.parts.count; i++) {
        lin_span text = reading->source.parts.items[i].text;
        lin_key part;
        LIN_TRY(
            lin_hash_parallel(reading->io->threads, text.begin, lin_span_length(text), &part, err));
        *out = lin_hash_after(*out, &part, sizeof part);
    }
    return LIN_OK;
}

lin_status lin_file_fingerprint(const lin_io *io, const lin_file *file, lin_key *out,
                                bool *repeatable, lin_error *err)
{
    *out = (lin_key){0};
    *repeatable = !lin_source_is_stream(file->path);
    if (!*repeatable) return LIN_OK;
    lin_reading reading;
    lin_status status = open_matrix(io, file, &reading, err);
    if (status == LIN_OK) status = hash_reading(&reading, out, err);
    close_reading(&reading);
    return status;
}
