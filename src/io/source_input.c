#include "io/source_input.h"

#include "base/vector.h"
#include "io/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

/* The text grows by steps, so that a small file takes little memory. */
enum { BUFFER_BYTES = 1 << 16, STEP_BYTES = 1 << 18, GZIP_WINDOW = MAX_WBITS + 16 };

struct lin_input {
    const char *path;
    int descriptor;
    bool exhausted; /* a terminal would wait, were it read again */
    size_t left;    /* the most that may yet be read */
    bool packed, within_member;
    z_stream stream;
    lin_span waiting; /* in `buffer` */
    char buffer[BUFFER_BYTES];
};

/* Gives less than `room` only at the end. */
static lin_status read_bytes(lin_input *input, char *to, size_t room, size_t *size, lin_error *err)
{
    for (*size = 0; *size < room && !input->exhausted;) {
        ssize_t got = read(input->descriptor, to + *size, LIN_MIN(room - *size, input->left));
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return lin_fail_system(err, "read", input->path);
        input->exhausted = got == 0;
        input->left -= (size_t)got;
        *size += (size_t)got;
    }
    return LIN_OK;
}

static lin_status refill(lin_input *input, size_t room, lin_error *err)
{
    size_t size;
    LIN_TRY(read_bytes(input, input->buffer, room, &size, err));
    input->waiting = (lin_span){input->buffer, input->buffer + size};
    return LIN_OK;
}

lin_status lin_input_open(const char *path, lin_input **out, lin_error *err)
{
    lin_input *input = *out = malloc(sizeof *input);
    if (!input) return lin_fail_memory(err);
    memset(input, 0, offsetof(lin_input, buffer));
    input->path = path;
    input->left = SIZE_MAX;
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (input->descriptor < 0) return lin_fail_system(err, "read", path);
    LIN_TRY(refill(input, strlen(LIN_GZIP_SIGNATURE), err));
    if (!lin_span_starts_with(input->waiting, LIN_GZIP_SIGNATURE)) return LIN_OK;
    input->packed = inflateInit2(&input->stream, GZIP_WINDOW) == Z_OK;
    return input->packed ? LIN_OK : lin_fail_memory(err);
}

lin_status lin_input_confine(lin_input *input, size_t first, size_t end, lin_error *err)
{
    if (lseek(input->descriptor, (off_t)first, SEEK_SET) < 0)
        return lin_fail_system(err, "read", input->path);
    input->waiting.end = input->waiting.begin;
    input->exhausted = false;
    input->left = end - first;
    return LIN_OK;
}

void lin_input_close(lin_input *input)
{
    if (!input) return;
    if (input->packed) inflateEnd(&input->stream);
    if (input->descriptor >= 0) close(input->descriptor);
    free(input);
}

static lin_status read_plain(lin_input *input, char *to, size_t room, size_t *size, lin_error *err)
{
    size_t held = LIN_MIN(lin_span_length(input->waiting), room);
    memcpy(to, input->waiting.begin, held);
    input->waiting.begin += held;
    LIN_TRY(read_bytes(input, to + held, room - held, size, err));
    *size += held;
    return LIN_OK;
}

/* Takes one gzip member, or several in a row. */
static lin_status read_packed(lin_input *input, char *to, size_t room, size_t *size, lin_error *err)
{
    z_stream *stream = &input->stream;
    stream->next_out = (Bytef *)to;
    stream->avail_out = (uInt)room;
    while (stream->avail_out > 0) {
        if (lin_span_is_empty(input->waiting)) LIN_TRY(refill(input, BUFFER_BYTES, err));
        if (lin_span_is_empty(input->waiting) && !input->within_member) break;
        stream->next_in = (const Bytef *)input->waiting.begin;
        stream->avail_in = (uInt)lin_span_length(input->waiting);
        int result = inflate(stream, Z_NO_FLUSH);
        input->waiting.begin = (const char *)stream->next_in;
        input->within_member = result != Z_STREAM_END;
        if (result == Z_STREAM_END) result = inflateReset(stream);
        if (result == Z_MEM_ERROR) return lin_fail_memory(err);
        if (result != Z_OK)
            return lin_fail(err, LIN_ERR_FORMAT, "%s is a damaged gzip file: %s", input->path,
                            stream->msg ? stream->msg : "it is cut short");
    }
    *size = room - stream->avail_out;
    return LIN_OK;
}

lin_status lin_input_read(lin_input *input, size_t size, lin_text *out, bool *ended, lin_error *err)
{
    for (*ended = false; size > 0 && !*ended;) {
        size_t room = LIN_MIN(size, (size_t)STEP_BYTES), got = 0;
        LIN_TRY(lin_reserve(&out->data, &out->capacity, out->length + room + 1, 1, err));
        char *to = out->data + out->length;
        LIN_TRY(input->packed ? read_packed(input, to, room, &got, err)
                              : read_plain(input, to, room, &got, err));
        to[got] = '\0';
        out->length += got;
        size -= got;
        *ended = got < room;
    }
    return LIN_OK;
}

lin_status lin_check_signature(const char *path, lin_span start, lin_error *err)
{
    static const struct {
        const char *signature, *name, *advice;
    } foreign[] = {
        {"\xff\xfe", "UTF-16 text", "Save it as UTF-8."},
        {"\xfe\xff", "UTF-16 text", "Save it as UTF-8."},
        {LIN_GZIP_SIGNATURE, "gzipped twice", "Unpack it once."},
        {"\xd0\xcf\x11\xe0", "an Excel workbook or another Office file", "Save it as csv."},
        {"\x28\xb5\x2f\xfd", "compressed with zstd", "Unpack it, or use gzip."},
        {"\xfd\x37zXZ", "compressed with xz", "Unpack it, or use gzip."},
        {"PAR1\x15", "a Parquet file", "Save it as csv."},
        {"PK\x03\x04", "a zip archive or a workbook", "Unpack it, or save it as csv."},
        {"\x89HDF\r\n", "an HDF5 file", "Save it as csv or npy."},
        {LIN_SEQUENCE_MAGIC, "a table in SystemDS's binary format",
         "Have a script write it as csv."},
    };
    for (size_t i = 0; i < LIN_COUNT(foreign); i++)
        if (lin_span_starts_with(start, foreign[i].signature))
            return lin_fail(err, LIN_ERR_UNSUPPORTED, "%s is %s, which is not supported\n%s", path,
                            foreign[i].name, foreign[i].advice);
    return LIN_OK;
}
