/* model_file.c: tells a model's format by its first bytes, and reads or writes it. */
#include "io/decode.h"
#include "io/paths.h"
#include "trees/model_state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_GIGABYTES = 16 };

typedef lin_status model_reader(const char *bytes, size_t size, lin_model **out, lin_error *err);

/* What people take for a model. */
static const struct {
    const char *start, *words;
} lookalikes[] = {
    {"\x1f\x8b", "is compressed with gzip\nUnpack it first."},
    {"PK\x03\x04", "is a zip archive\nUnpack it first."},
    {"\x80", "looks like a Python pickle\nUnpickle it in Python, and call save_model."},
    {"binf", "is in XGBoost's old binary format\nLoad it with XGBoost 3.0 or earlier, and save it "
             "as JSON."},
    {"booster[", "is a dump for people to read\nSave the model with save_model, not dump_model."},
    {"[", "is a JSON array, such as a dump\nSave the model with save_model, not dump_model."},
    {"LINEALCK", "is a checkpoint\nFinish its training, with --checkpoint, to get the model."},
    {"version https://git-lfs", "is a Git LFS pointer\nFetch the file with 'git lfs pull'."},
};

/* Takes a byte-order mark and space off the text. *out is NULL if nothing is left. */
static lin_status choose_reader(lin_span *text, model_reader **out, lin_error *err)
{
    *out = NULL;
    if (lin_span_starts_with(*text, "\xEF\xBB\xBF")) text->begin += 3;
    while (text->begin < text->end && *text->begin && strchr(" \t\r\n", *text->begin))
        text->begin++;
    if (lin_span_starts_with(*text, "{")) *out = lin_xgboost_read;
    if (lin_span_starts_with(*text, "tree")) *out = lin_lightgbm_read;
    if (*out || lin_span_is_empty(*text)) return LIN_OK;
    for (size_t i = 0; i < LIN_COUNT(lookalikes); i++)
        if (lin_span_starts_with(*text, lookalikes[i].start))
            return lin_fail(err, LIN_ERR_FORMAT, "this %s", lookalikes[i].words);
    return lin_fail(err, LIN_ERR_FORMAT,
                    "this is not a model in XGBoost's JSON or UBJSON, or LightGBM's text");
}

/* Text in UTF-16, as PowerShell and Notepad can save it, is decoded into `room`. */
static lin_status make_utf8(lin_span *text, bool whole, lin_text *room, lin_error *err)
{
    lin_decoder decoder = {.encoding = lin_wide_encoding(*text)};
    if (!decoder.encoding) return LIN_OK;
    lin_text_append(room, text->begin, lin_span_length(*text));
    LIN_TRY(lin_text_status(room, err));
    lin_status status = lin_decode(&decoder, room, 0, whole, err);
    if (status == LIN_ERR_FORMAT)
        lin_error_set(err, status, "this starts as %s text, but does not go on so",
                      decoder.encoding);
    lin_decoder_close(&decoder);
    *text = (lin_span){room->data, room->data + room->length};
    return status;
}

static lin_status check_size(uint64_t bytes, lin_error *err)
{
    if (bytes <= (uint64_t)MOST_GIGABYTES << 30) return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED, "a model file has at most %d GiB", MOST_GIGABYTES);
}

static lin_status blame(const char *name, lin_status status, lin_error *err)
{
    if (status == LIN_OK) return status;
    if (status == LIN_ERR_ARGUMENT) status = LIN_ERR_FORMAT;
    return lin_fail(err, status, "%s: %s", name, err->message);
}

static lin_status parse(lin_span text, lin_text *room, lin_model **out, lin_error *err)
{
    model_reader *reader = NULL;
    LIN_TRY(check_size(lin_span_length(text), err));
    LIN_TRY(make_utf8(&text, true, room, err));
    LIN_TRY(choose_reader(&text, &reader, err));
    if (!reader) return lin_fail(err, LIN_ERR_FORMAT, "the model is empty");
    LIN_TRY(reader(text.begin, lin_span_length(text), out, err));
    return lin_model_check_header(*out, err);
}

lin_status lin_model_parse(const char *bytes, size_t size, const char *name, lin_model **out,
                           lin_error *err)
{
    *out = NULL;
    lin_text room = {0};
    lin_status status =
        parse(size > 0 ? (lin_span){bytes, bytes + size} : lin_span_of(""), &room, out, err);
    lin_text_free(&room);
    if (status != LIN_OK) {
        lin_model_free(*out);
        *out = NULL;
    }
    return blame(name, status, err);
}

static lin_status check_start(const lin_text *bytes, lin_error *err)
{
    lin_span text = {bytes->data, bytes->data + bytes->length};
    lin_text room = {0};
    model_reader *reader = NULL;
    lin_status status = make_utf8(&text, false, &room, err);
    if (status == LIN_OK) status = choose_reader(&text, &reader, err);
    lin_text_free(&room);
    return status;
}

/* Data in the model's place may be far larger than memory, or endless. */
static lin_status read_bytes(int descriptor, const char *path, lin_text *bytes, lin_error *err)
{
    struct stat about;
    if (fstat(descriptor, &about) != 0) return lin_fail_system(err, "read", path);
    char piece[1 << 16];
    for (bool started = false;;) {
        ssize_t size = read(descriptor, piece, sizeof piece);
        if (size == 0) return LIN_OK;
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) return lin_fail_system(err, "read", path);
        lin_text_append(bytes, piece, (size_t)size);
        LIN_TRY(blame(path, lin_text_status(bytes, err), err));
        if (bytes->length < sizeof piece) continue;
        if (!started) LIN_TRY(blame(path, check_start(bytes, err), err));
        started = true;
        LIN_TRY(blame(path, check_size(LIN_MAX((uint64_t)about.st_size, bytes->length), err), err));
    }
}

lin_status lin_model_load(const char *path, lin_model **out, lin_error *err)
{
    *out = NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return lin_fail_system(err, "read", path);
    lin_text bytes = {0};
    lin_status status = read_bytes(descriptor, path, &bytes, err);
    close(descriptor);
    if (status == LIN_OK) status = lin_model_parse(bytes.data, bytes.length, path, out, err);
    lin_text_free(&bytes);
    return status;
}

lin_status lin_model_write(const lin_model *model, lin_model_format format, lin_text *out,
                           lin_text *warnings, lin_error *err)
{
    lin_text unwanted = {0};
    if (!warnings) warnings = &unwanted;
    lin_status status =
        format == LIN_LIGHTGBM_TEXT
            ? lin_lightgbm_write(model, out, warnings, err)
            : lin_xgboost_write(model, format == LIN_XGBOOST_UBJSON, out, warnings, err);
    lin_text_free(&unwanted);
    LIN_TRY(status);
    LIN_TRY(lin_text_status(warnings, err));
    return lin_text_status(out, err);
}
