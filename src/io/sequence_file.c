#include "io/sequence_file.h"

#include "io/big_endian.h"
#include "io/source_input.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    SYNC_BYTES = 16,
    SYNC_FOLLOWS = -1,
    SYNC_INTERVAL = 100 << 10, /* Spark splits a file only at a sync mark */
    FORGET_BYTES = 8 << 20
};

static const struct {
    const char *key_class, *value_class, *noun;
    int32_t key_bytes;
} kinds[] = {[LIN_MATRIX_RECORDS] = {"org.apache.sysds.runtime.matrix.data.MatrixIndexes",
                                     "org.apache.sysds.runtime.matrix.data.MatrixBlock", "matrix",
                                     16},
             [LIN_FRAME_RECORDS] = {"org.apache.hadoop.io.LongWritable",
                                    "org.apache.sysds.runtime.frame.data.FrameBlock", "frame", 8}};

/* Hadoop draws one at random. A fixed one lets equal runs write equal bytes. */
static const unsigned char our_sync[SYNC_BYTES] = {0x9d, 0x3e, 0xc1, 0x57, 0x08, 0xfa, 0x6b, 0xe2,
                                                   0x74, 0xb9, 0x15, 0xac, 0x4f, 0xd0, 0x83, 0x26};

void lin_error_set_at_byte(lin_error *err, const lin_part *part, const char *place,
                           const char *format, ...)
{
    char cause[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    lin_error_set(err, LIN_ERR_FORMAT, "%s: damaged at byte %td: %s", part->path,
                  place - part->text.begin, cause);
}

/* ---- Reading ------------------------------------------------------------------------------- */

/* Its length is one byte up to 127. Otherwise that byte says how many more hold it. */
static lin_span take_string(lin_bytes *bytes)
{
    int64_t length = lin_take_integer(bytes, 1);
    if (length < -112 && length >= -116) {
        int size = (int)(-112 - length);
        length = lin_take_integer(bytes, size) & ((INT64_C(1) << 8 * size) - 1);
    }
    return lin_take_bytes(bytes, length, 1);
}

static bool is_class(lin_span name, const char *wanted)
{
    return lin_span_length(name) == strlen(wanted) && lin_span_starts_with(name, wanted);
}

static lin_status check_classes(const lin_part *part, lin_record_kind kind, lin_span key_class,
                                lin_span value_class, lin_error *err)
{
    for (size_t i = 0; i < LIN_COUNT(kinds); i++) {
        if (!is_class(key_class, kinds[i].key_class) ||
            !is_class(value_class, kinds[i].value_class))
            continue;
        if (i == kind) return LIN_OK;
        return lin_fail(err, LIN_ERR_TYPE, "%s holds a %s, not a %s\nPass data_type=\"%s\".",
                        part->path, kinds[i].noun, kinds[kind].noun, kinds[i].noun);
    }
    const char *dot = memrchr(value_class.begin, '.', lin_span_length(value_class));
    if (dot) value_class.begin = dot + 1;
    return lin_fail(err, LIN_ERR_UNSUPPORTED,
                    "%s is a SequenceFile of %s records, which is not supported", part->path,
                    lin_quote(value_class).text);
}

static lin_status take_header(const lin_part *part, lin_record_kind kind, lin_bytes *bytes,
                              lin_span *sync, lin_error *err)
{
    if (!lin_span_starts_with(bytes->rest, LIN_SEQUENCE_MAGIC))
        return lin_fail_at_byte(err, part, part->text.begin,
                                "it does not start as SystemDS's binary format does");
    (void)lin_take_bytes(bytes, sizeof LIN_SEQUENCE_MAGIC - 1, 1);
    lin_span key_class = take_string(bytes), value_class = take_string(bytes);
    if (lin_take_integer(bytes, 2) != 0)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "%s is a compressed SequenceFile, which is not supported\n"
                        "Write it with sysds.io.compression.encoding set to none.",
                        part->path);
    for (int64_t left = 2 * lin_take_integer(bytes, 4); left > 0 && !bytes->ran_short; left--)
        (void)take_string(bytes);
    *sync = lin_take_bytes(bytes, SYNC_BYTES, 1);
    if (bytes->ran_short)
        return lin_fail_at_byte(err, part, bytes->rest.begin, "the file ends within its header");
    return check_classes(part, kind, key_class, value_class, err);
}

/* Leaves *record empty after a sync mark. */
static lin_status take_record(const lin_part *part, lin_record_kind kind, lin_span sync,
                              lin_bytes *bytes, lin_span *record, lin_error *err)
{
    const char *start = bytes->rest.begin;
    int64_t size = lin_take_integer(bytes, 4);
    *record = (lin_span){start, start};
    if (size == SYNC_FOLLOWS) {
        lin_span mark = lin_take_bytes(bytes, SYNC_BYTES, 1);
        if (!bytes->ran_short && memcmp(mark.begin, sync.begin, SYNC_BYTES) != 0)
            return lin_fail_at_byte(err, part, start, "a sync mark differs from the header's");
    } else {
        int64_t key_bytes = lin_take_integer(bytes, 4);
        if (!bytes->ran_short && (key_bytes != kinds[kind].key_bytes || size < key_bytes))
            return lin_fail_at_byte(err, part, start, "no record starts here");
        *record = lin_take_bytes(bytes, size, 1);
    }
    if (!bytes->ran_short) return LIN_OK;
    return lin_fail_at_byte(err, part, start, "the file ends within this record, at byte %zu",
                            lin_span_length(part->text));
}

static lin_status walk_part(const lin_part *part, lin_record_kind kind, lin_keyed_record_fn *visit,
                            void *job, lin_error *err)
{
    lin_bytes bytes = {.rest = part->text};
    lin_span sync = {0}, seen = {part->text.begin, part->text.begin};
    LIN_TRY(take_header(part, kind, &bytes, &sync, err));
    while (!lin_span_is_empty(bytes.rest)) {
        lin_keyed_record record = {.part = part};
        LIN_TRY(take_record(part, kind, sync, &bytes, &record.bytes, err));
        if (!lin_span_is_empty(record.bytes)) LIN_TRY(visit(job, record, err));
        seen.end = bytes.rest.begin;
        if (lin_span_length(seen) < FORGET_BYTES) continue;
        lin_part_forget(part, seen);
        seen.begin = seen.end;
    }
    lin_part_forget(part, part->text);
    return LIN_OK;
}

bool lin_is_sequence_file(const lin_source *source)
{
    return source->parts.count > 0 &&
           lin_span_starts_with(source->parts.items->text, LIN_SEQUENCE_MAGIC);
}

lin_status lin_sequence_walk(const lin_source *source, lin_record_kind kind,
                             lin_keyed_record_fn *visit, void *job, lin_error *err)
{
    for (size_t i = 0; i < source->parts.count; i++)
        LIN_TRY(walk_part(&source->parts.items[i], kind, visit, job, err));
    return LIN_OK;
}

/* ---- Writing ------------------------------------------------------------------------------- */

static char *store_short_string(char *at, const char *string)
{
    *at = (char)strlen(string);
    return stpcpy(at + 1, string);
}

lin_status lin_sequence_put_header(lin_sequence_writer *writer, lin_error *err)
{
    enum { FLAGS_AND_PROPERTY_COUNT = 6 }; /* all zeros */
    char header[256] = LIN_SEQUENCE_MAGIC;
    char *at = store_short_string(header + strlen(header), kinds[writer->kind].key_class);
    at = store_short_string(at, kinds[writer->kind].value_class);
    at = mempcpy(at + FLAGS_AND_PROPERTY_COUNT, our_sync, SYNC_BYTES);
    return lin_output_write(writer->output, header, (size_t)(at - header), err);
}

lin_status lin_sequence_put_record(lin_sequence_writer *writer, char *record, size_t size,
                                   lin_error *err)
{
    if (size > INT32_MAX)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "cannot write %s: a block of %zu bytes exceeds the binary format's 2 GiB",
                        writer->output->path, size);
    if (writer->bytes_since_sync >= SYNC_INTERVAL) {
        char mark[4 + SYNC_BYTES];
        memcpy(lin_store_int32(mark, SYNC_FOLLOWS), our_sync, SYNC_BYTES);
        LIN_TRY(lin_output_write(writer->output, mark, sizeof mark, err));
        writer->bytes_since_sync = 0;
    }
    lin_store_int32(lin_store_int32(record, (int32_t)(size - LIN_RECORD_HEAD_BYTES)),
                    kinds[writer->kind].key_bytes);
    writer->bytes_since_sync += size;
    return lin_output_write(writer->output, record, size, err);
}
