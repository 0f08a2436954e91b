#include "io/source.h"

#include "io/decode.h"
#include "io/paths.h"
#include "io/whole_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_MAPPED_BYTES = 1 << 20 };

/* Leaves the part as it is if the file is small or cannot be mapped. */
static void try_to_map(lin_part *part)
{
    struct stat info;
    if (stat(part->path, &info) != 0 || !S_ISREG(info.st_mode)) return;
    int descriptor = open(part->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    if (fstat(descriptor, &info) == 0 && info.st_size >= LEAST_MAPPED_BYTES) {
        char *bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes != MAP_FAILED) {
            part->storage = bytes;
            part->mapped_bytes = (size_t)info.st_size;
            part->text = (lin_span){bytes, bytes + info.st_size};
        }
    }
    close(descriptor);
}

static lin_status load(lin_part *part, lin_error *err)
{
    try_to_map(part);
    if (part->storage) return LIN_OK;
    lin_text text = {0};
    lin_status status = lin_read_whole_file(part->path, &text, err);
    const char *bytes = lin_text_string(&text);
    part->storage = text.data;
    part->text = (lin_span){bytes, bytes + text.length};
    return status;
}

static lin_status check_encoding(lin_part *part, lin_error *err)
{
    static const struct {
        const char *signature, *name, *advice;
    } foreign[] = {
        {"\xff\xfe", "UTF-16 text", "Save it as UTF-8."},
        {"\xfe\xff", "UTF-16 text", "Save it as UTF-8."},
        {"\x28\xb5\x2f\xfd", "compressed with zstd", "Unpack it, or use gzip."},
        {"\xfd\x37zXZ", "compressed with xz", "Unpack it, or use gzip."},
        {"PAR1\x15", "a Parquet file", "Save it as csv."},
        {"PK\x03\x04", "a zip archive or a workbook", "Unpack it, or save it as csv."},
        {"SEQ\x06", "in SystemDS's binary format", "Write it as csv, text or mm."},
    };
    for (size_t i = 0; i < LIN_COUNT(foreign); i++)
        if (lin_span_starts_with(part->text, foreign[i].signature))
            return lin_fail(err, LIN_ERR_UNSUPPORTED, "%s is %s, which is not supported\n%s",
                            part->path, foreign[i].name, foreign[i].advice);
    if (lin_span_starts_with(part->text, "\xef\xbb\xbf")) part->text.begin += 3;
    return LIN_OK;
}

static void free_storage(lin_part *part)
{
    if (part->mapped_bytes)
        munmap(part->storage, part->mapped_bytes);
    else
        free(part->storage);
}

static void free_part(lin_part *part)
{
    free_storage(part);
    free(part->path);
}

static void replace_text(lin_part *part, lin_text text)
{
    free_storage(part);
    const char *bytes = lin_text_string(&text);
    *part = (lin_part){part->path, {bytes, bytes + text.length}, text.data, 0};
}

static lin_status unpack(lin_part *part, lin_error *err)
{
    if (!lin_span_starts_with(part->text, "\x1f\x8b")) return LIN_OK;
    lin_text text = {0};
    lin_status status = lin_gunzip(part->text, part->path, &text, err);
    replace_text(part, text);
    return status;
}

static lin_status recode(lin_source *source, lin_part *part, lin_error *err)
{
    const char *encoding = lin_foreign_encoding(part->text);
    if (!encoding) return LIN_OK;
    if (!strstr(encoding, "UTF-16")) LIN_TRY(check_encoding(part, err));
    source->encoding = encoding;
    lin_text text = {0};
    lin_status status = lin_recode(part->text, encoding, part->path, &text, err);
    replace_text(part, text);
    return status;
}

static lin_status add_part(lin_source *source, const char *path, lin_error *err)
{
    lin_part part = {.path = strdup(path)};
    if (!part.path) return lin_fail_memory(err);
    lin_status status = load(&part, err);
    if (status == LIN_OK) status = unpack(&part, err);
    if (status == LIN_OK && source->recodes) status = recode(source, &part, err);
    if (status == LIN_OK) status = check_encoding(&part, err);
    bool wanted = status == LIN_OK && !lin_span_is_empty(part.text);
    if (wanted) status = LIN_PUSH(&source->parts, part, err);
    if (!wanted || status != LIN_OK) free_part(&part);
    return status;
}

static int holds_data(const struct dirent *entry)
{
    static const char *const companions[] = {"[._]*", "*.crc", "*.mtd"};
    for (size_t i = 0; i < LIN_COUNT(companions); i++)
        if (fnmatch(companions[i], entry->d_name, 0) == 0) return false;
    return true;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static lin_status add_folder(lin_source *source, const char *folder, lin_error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, holds_data, compare_names);
    if (count < 0) return lin_fail_system(err, "read", folder);

    lin_status status = LIN_OK;
    for (int i = 0; i < count; i++) {
        lin_path path;
        if (status == LIN_OK)
            status = lin_path_format(&path, err, "%.*s/%s", lin_path_length(folder), folder,
                                     entries[i]->d_name);
        if (status == LIN_OK) status = add_part(source, path.text, err);
        free(entries[i]);
    }
    free(entries);
    return status;
}

bool lin_source_is_stream(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

static lin_status add_all(lin_source *source, lin_error *err)
{
    const char *path = source->path;
    struct stat info;
    if (stat(path, &info) != 0) return lin_fail_system(err, "read", path);
    return S_ISDIR(info.st_mode) ? add_folder(source, path, err) : add_part(source, path, err);
}

lin_status lin_source_open(const char *path, lin_source *source, lin_error *err)
{
    *source = (lin_source){.path = path};
    return add_all(source, err);
}

lin_status lin_source_open_as_utf8(const char *path, lin_source *source, lin_error *err)
{
    *source = (lin_source){.path = path, .recodes = true};
    return add_all(source, err);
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
    size_t number = 1;
    for (lin_span rest = part->text, line; lin_next_line(&rest, &line) && line.end < place.begin;)
        number++;

    char cause[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    lin_error_set(err, LIN_ERR_FORMAT, "%s:%zu: %s", part->path, number, cause);
}
