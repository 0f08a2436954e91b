/* read.c: settles what a file holds, and hands it to the reader of that format. */
#include "io/fields.h"
#include "io/metadata.h"
#include "io/npy.h"
#include "io/readers.h"
#include "io/sequence_file.h"

#include <stdlib.h>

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
    lin_format marked = lin_span_starts_with(line, LIN_NPY_MAGIC) ? LIN_FORMAT_NPY
                        : lin_is_sequence_file(&reading->source)  ? LIN_FORMAT_BINARY
                        : is_market_banner(line)                  ? LIN_FORMAT_MM
                                                                  : LIN_FORMAT_UNSTATED;
    if (spec->format == LIN_FORMAT_UNSTATED) spec->format = marked;
    if (marked != LIN_FORMAT_UNSTATED && marked != spec->format)
        return lin_fail_at(err, cursor.part, line,
                           "this is a %s file, but the format is given as \"%s\"\n"
                           "Pass format=\"%s\".",
                           marked == LIN_FORMAT_MM    ? "Matrix Market"
                           : marked == LIN_FORMAT_NPY ? "NumPy"
                                                      : "binary",
                           lin_format_name(spec->format), lin_format_name(marked));
    if (spec->format != LIN_FORMAT_UNSTATED) return LIN_OK;

    /* SystemDS takes whatever has a size for text, under any name. */
    bool sized = spec->rows != LIN_UNKNOWN && spec->cols != LIN_UNKNOWN;
    if (lin_is_named_as(path, LIN_FORMAT_CSV) && !(sized && is_three_numbers(line)))
        spec->format = LIN_FORMAT_CSV;
    else if (lin_is_named_as(path, LIN_FORMAT_LIBSVM) && !(sized && is_three_numbers(line)))
        spec->format = LIN_FORMAT_LIBSVM;
    else if (sized)
        spec->format = LIN_FORMAT_TEXT;
    else
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "cannot tell the format of %s\n"
                        "Pass format=\"csv\", or format=\"text\" with rows and cols.",
                        path);
    return LIN_OK;
}

lin_status lin_reading_open(const lin_io *io, const lin_file *file, lin_reading **out,
                            lin_error *err)
{
    lin_reading *reading = *out = malloc(sizeof *reading);
    if (!reading) return lin_fail_memory(err);
    *reading = (lin_reading){.io = io, .file = file};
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

void lin_reading_close(lin_reading *reading)
{
    if (!reading) return;
    lin_source_close(&reading->source);
    lin_spec_free(&reading->spec);
    free(reading);
}

static lin_status read_format(const lin_reading *reading, lin_value **out, lin_error *err)
{
    switch (reading->spec.format) {
    case LIN_FORMAT_CSV: return lin_read_csv(reading, out, err);
    case LIN_FORMAT_MM: return lin_read_market(reading, out, err);
    case LIN_FORMAT_BINARY: return lin_read_binary(reading, out, err);
    case LIN_FORMAT_NPY: return lin_read_npy(reading, out, err);
    case LIN_FORMAT_LIBSVM: return lin_read_libsvm_matrix(reading, out, err);
    default: return lin_read_text(reading, out, err);
    }
}

lin_status lin_read_matrix(const lin_reading *reading, lin_value **out, lin_error *err)
{
    *out = NULL;
    LIN_TRY(read_format(reading, out, err));
    lin_builder builder = lin_builder_of(reading->io);
    lin_status status =
        reading->io->dense_only ? LIN_OK : lin_compress_if_sparse(&builder, out, err);
    if (status == LIN_OK) return LIN_OK;
    lin_value_release(*out);
    *out = NULL;
    return lin_fail(err, status, "%s: %s", reading->source.path, err->message);
}

typedef struct narrowing {
    lin_row_chooser chooser;
    lin_io io;
} narrowing;

static lin_status narrow(void *user, int64_t rows, int64_t cols, int64_t *first, int64_t *end,
                         lin_error *err)
{
    narrowing *self = user;
    LIN_TRY(self->chooser.choose(self->chooser.user, rows, cols, first, end, err));
    self->io.dense_only |= *end - *first < rows;
    return LIN_OK;
}

lin_status lin_read_chosen_rows(const lin_reading *reading, lin_row_chooser chooser,
                                lin_value **out, lin_error *err)
{
    narrowing job = {chooser, *reading->io};
    lin_reading choosing = *reading;
    choosing.io = &job.io;
    if (chooser.choose) choosing.chooser = (lin_row_chooser){narrow, &job};
    return lin_read_matrix(&choosing, out, err);
}

const lin_file *lin_reading_file(const lin_reading *reading)
{
    return reading->file;
}

/* ---- Knowing a file again ------------------------------------------------------------------ */

bool lin_reading_is_costly(const lin_reading *reading)
{
    return reading->spec.format != LIN_FORMAT_NPY && reading->spec.format != LIN_FORMAT_BINARY;
}

bool lin_reading_is_stale(const lin_reading *reading)
{
    return lin_source_has_changed(&reading->source);
}

static lin_key hash_spec(const lin_spec *spec)
{
    const lin_csv_dialect *csv = &spec->csv;
    const int64_t numbers[] = {spec->format, spec->rows, spec->cols, csv->header, csv->fill};
    lin_key key = lin_hash(numbers, sizeof numbers);
    key = lin_hash_after(key, &csv->fill_value, sizeof csv->fill_value);
    key = lin_hash_after(key, csv->separator, strlen(csv->separator));
    if (spec->format == LIN_FORMAT_LIBSVM)
        key = lin_hash_after(key, spec->index_separator, sizeof spec->index_separator);
    return lin_hash_after(key, lin_text_string(&csv->na_strings), csv->na_strings.length);
}

static lin_status hash_part(const lin_part *part, lin_hasher *hasher, lin_error *err)
{
    const size_t wave_bytes = 32 << 20;
    for (lin_span rest = part->text, wave; !lin_span_is_empty(rest); rest.begin = wave.end) {
        wave = (lin_span){rest.begin, rest.begin + LIN_MIN(lin_span_length(rest), wave_bytes)};
        LIN_TRY(lin_hasher_add(hasher, wave.begin, lin_span_length(wave), err));
        lin_part_forget(part, wave);
    }
    return LIN_OK;
}

lin_status lin_reading_fingerprint(const lin_reading *reading, lin_key *out, lin_error *err)
{
    *out = hash_spec(&reading->spec);
    if (reading->io->dense_only) *out = lin_hash_after(*out, "dense", sizeof "dense");
    lin_status status = LIN_OK;
    for (size_t i = 0; i < reading->source.parts.count && status == LIN_OK; i++) {
        lin_hasher hasher = {.threads = reading->io->threads};
        status = hash_part(&reading->source.parts.items[i], &hasher, err);
        lin_key part = lin_hasher_finish(&hasher);
        *out = lin_hash_after(*out, &part, sizeof part);
    }
    return status;
}
