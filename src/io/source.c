#include "io/source.h"

#include "io/decode.h"
#include "io/line_limit.h"
#include "io/output.h"
#include "io/paths.h"
#include "io/source_input.h"
#include "io/source_parts.h"
#include "memory/spill.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_MAPPED_BYTES = 1 << 20, MOST_HEAP_BYTES = 8 << 20, HUGE_PAGE_BYTES = 2 << 20 };
enum { TELLING_BYTES = 16 }; /* which show a binary format, or UTF-16 without its mark */

static bool map(lin_part *part, int descriptor, size_t least_bytes)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0 || (size_t)info.st_size < least_bytes) return false;
    char *bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) return false;
    part->storage = bytes;
    part->mapped_bytes = (size_t)info.st_size;
    part->text = (lin_span){bytes, bytes + info.st_size};
    return true;
}

bool lin_part_map(lin_part *part, size_t least_bytes)
{
    if (lin_source_is_stream(part->path)) return false;
    int descriptor = open(part->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    char start[2];
    bool mapped = pread(descriptor, start, sizeof start, 0) == sizeof start &&
                  memcmp(start, LIN_GZIP_SIGNATURE, sizeof start) != 0 &&
                  map(part, descriptor, least_bytes);
    close(descriptor);
    return mapped;
}

/* A file that is read in steps, and made UTF-8 if its start shows UTF-16. */
typedef struct intake {
    const char *path;
    lin_input *input;
    lin_decoder decoder;
    bool started, ended;
} intake;

/* `text` arrives empty. */
static lin_status take(intake *in, size_t size, lin_text *text, lin_error *err)
{
    LIN_TRY(lin_input_read(in->input, size, text, &in->ended, err));
    if (!in->started)
        in->decoder.encoding = lin_wide_encoding((lin_span){text->data, text->data + text->length});
    in->started = true;
    lin_status status =
        in->decoder.encoding ? lin_decode(&in->decoder, text, 0, in->ended, err) : LIN_OK;
    if (status != LIN_ERR_FORMAT) return status;
    return lin_fail(err, status,
                    "%s starts as UTF-16 text, but does not go on so\nSave it as UTF-8.", in->path);
}

/* Maps a copy of the text and the rest of the input, up to a line that is too long. */
static lin_status map_copy(lin_part *part, intake *in, lin_text *text, lin_error *err)
{
    const char *folder = lin_temporary_folder();
    int descriptor = lin_open_nameless(folder);

    lin_status status = LIN_OK;
    bool written = descriptor >= 0;
    bool has_lines = lin_has_lines((lin_span){text->data, text->data + text->length});
    size_t line_bytes = 0;
    while (written && status == LIN_OK && (text->length > 0 || !in->ended)) {
        written = lin_write_all(descriptor, text->data, text->length);
        if (has_lines)
            line_bytes =
                lin_open_line_bytes(line_bytes, (lin_span){text->data, text->data + text->length});
        if (line_bytes > LIN_MOST_READ_LINE_BYTES + strlen(LIN_BYTE_ORDER_MARK)) break;
        text->length = 0;
        if (written && !in->ended) status = take(in, LEAST_MAPPED_BYTES, text, err);
    }
    if (status == LIN_OK && !(written && map(part, descriptor, 1))) {
        lin_error_set_system(err, "keep a temporary copy in", folder);
        status = lin_fail(err, LIN_ERR_IO, "%s: %s\nTMPDIR names another folder.", part->path,
                          err->message);
    }
    if (descriptor >= 0) close(descriptor);
    return status;
}

static lin_status load(lin_part *part, size_t *heap_room, lin_error *err)
{
    if (lin_part_map(part, LIN_MIN(*heap_room, (size_t)LEAST_MAPPED_BYTES))) {
        if (!lin_wide_encoding(part->text)) return LIN_OK;
        lin_part_free_text(part);
    }
    intake in = {.path = part->path};
    lin_text text = {0};
    lin_status status = lin_input_open(part->path, &in.input, err);
    if (status == LIN_OK) status = take(&in, *heap_room + TELLING_BYTES, &text, err);
    bool fits = in.ended;
    if (status == LIN_OK && !fits) status = map_copy(part, &in, &text, err);
    lin_input_close(in.input);
    lin_decoder_close(&in.decoder);
    if (status != LIN_OK || !fits) {
        lin_text_free(&text);
        return status;
    }
    char *fitted = realloc(text.data, text.length + 1), *bytes = fitted ? fitted : text.data;
    part->storage = bytes;
    part->text = (lin_span){bytes, bytes + text.length};
    *heap_room -= LIN_MIN(text.length, *heap_room);
    return LIN_OK;
}

void lin_part_free_text(lin_part *part)
{
    if (part->mapped_bytes)
        munmap(part->storage, part->mapped_bytes);
    else
        free(part->storage);
    *part = (lin_part){.path = part->path};
}

static void free_part(lin_part *part)
{
    lin_part_free_text(part);
    free(part->path);
}

void lin_part_forget(const lin_part *part, lin_span text)
{
    if (!part->mapped_bytes) return;
    char *start = part->storage;
    size_t first = (size_t)(text.begin - start) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    size_t end = ((size_t)(text.end - start) / HUGE_PAGE_BYTES + 1) * HUGE_PAGE_BYTES;
    (void)madvise(start + first, LIN_MIN(end, part->mapped_bytes) - first, MADV_DONTNEED);
}

static lin_status add_part(lin_source *source, const char *path, size_t *heap_room, lin_error *err)
{
    lin_part part = {.path = strdup(path)};
    if (!part.path) return lin_fail_memory(err);
    lin_status status = load(&part, heap_room, err);
    if (status == LIN_OK && !lin_span_starts_with(part.text, LIN_SEQUENCE_MAGIC))
        status = lin_check_signature(path, part.text, err);
    if (status == LIN_OK && lin_span_starts_with(part.text, LIN_BYTE_ORDER_MARK))
        part.text.begin += strlen(LIN_BYTE_ORDER_MARK);
    if (status == LIN_OK) status = lin_check_line_limit(&part, err);
    lin_part_forget(&part, (lin_span){part.text.begin, part.text.begin});
    bool wanted = status == LIN_OK && !lin_span_is_empty(part.text);
    if (wanted) status = LIN_PUSH(&source->parts, part, err);
    if (!wanted || status != LIN_OK) free_part(&part);
    return status;
}

bool lin_source_is_stream(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

static lin_key stamp_files(const lin_part_paths *paths)
{
    lin_key stamp = {0};
    for (size_t i = 0; i < paths->count; i++) {
        struct stat info;
        if (stat(paths->items[i], &info) != 0 || !S_ISREG(info.st_mode)) continue;
        int64_t facts[] = {(int64_t)info.st_dev, (int64_t)info.st_ino, info.st_size,
                           info.st_mtim.tv_sec,  info.st_mtim.tv_nsec, info.st_ctim.tv_sec,
                           info.st_ctim.tv_nsec};
        stamp = lin_hash_after(stamp, facts, sizeof facts);
    }
    return stamp;
}

bool lin_source_has_changed(const lin_source *source)
{
    lin_part_paths paths = {0};
    bool same = lin_list_parts(source->path, &paths, &(lin_error){0}) == LIN_OK &&
                lin_key_equal(stamp_files(&paths), source->stamp);
    lin_part_paths_free(&paths);
    return !same;
}

lin_status lin_source_open(const char *path, lin_source *source, lin_error *err)
{
    lin_part_paths paths = {0};
    lin_status status = lin_list_parts(path, &paths, err);
    *source = (lin_source){.path = path};
    if (status == LIN_OK) source->stamp = stamp_files(&paths);
    size_t heap_room = MOST_HEAP_BYTES;
    for (size_t i = 0; status == LIN_OK && i < paths.count; i++)
        status = add_part(source, paths.items[i], &heap_room, err);
    lin_part_paths_free(&paths);
    return status;
}

void lin_source_close(lin_source *source)
{
    for (size_t i = 0; i < source->parts.count; i++)
        free_part(&source->parts.items[i]);
    free(source->parts.items);
    *source = (lin_source){0};
}

lin_cursor lin_cursor_at_start(const lin_source *source)
{
    if (source->parts.count == 0) return (lin_cursor){source, NULL, lin_span_of("")};
    return (lin_cursor){source, source->parts.items, source->parts.items->text};
}

bool lin_cursor_next_part(lin_cursor *cursor)
{
    const lin_source *source = cursor->source;
    if (!cursor->part || cursor->part + 1 == source->parts.items + source->parts.count)
        return false;
    cursor->part++;
    cursor->rest = cursor->part->text;
    return true;
}

bool lin_cursor_next_line(lin_cursor *cursor, lin_span *line)
{
    while (!lin_next_line(&cursor->rest, line))
        if (!lin_cursor_next_part(cursor)) return false;
    return true;
}

bool lin_cursor_next_filled_line(lin_cursor *cursor, lin_span *line)
{
    while (lin_cursor_next_line(cursor, line))
        if (!lin_is_blank(*line)) return true;
    return false;
}

void lin_error_set_at(lin_error *err, const lin_part *part, lin_span place, const char *format, ...)
{
    size_t number = part->lines_before + 1;
    for (lin_span step = {.end = part->text.begin}; step.end < place.begin;) {
        step = (lin_span){step.end, step.end + LIN_MIN(place.begin - step.end, HUGE_PAGE_BYTES)};
        if (step.end < place.begin && step.end[-1] == '\r' && *step.end == '\n') step.end++;
        number += lin_count_line_ends(step);
        lin_part_forget(part, step);
    }

    char cause[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    lin_error_set(err, LIN_ERR_FORMAT, "%s:%zu: %s", part->path, number, cause);
}
