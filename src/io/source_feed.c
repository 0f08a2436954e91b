#include "io/source_feed.h"

#include <stdlib.h>

/* A layout is told from the first window, however long the lines are. */
enum { LEAST_LINES = 4 };
enum { LEAST_MAPPED_BYTES = 128 << 10 };

static lin_part *last_piece(const lin_feed *feed)
{
    return &feed->window.parts.items[feed->window.parts.count - 1];
}

static lin_span bytes_from(const lin_feed *feed, size_t start)
{
    const char *bytes = lin_text_string(&feed->bytes);
    return (lin_span){bytes + start, bytes + feed->bytes.length};
}

static lin_span open_text(const lin_feed *feed)
{
    return bytes_from(feed, feed->starts.items[feed->starts.count - 1]);
}

static lin_status add_piece(lin_feed *feed, size_t start, size_t lines_before, lin_error *err)
{
    lin_part piece = {.path = feed->paths.items[feed->opened - 1], .lines_before = lines_before};
    LIN_TRY(LIN_PUSH(&feed->starts, start, err));
    return LIN_PUSH(&feed->window.parts, piece, err);
}

static void close_file(lin_feed *feed)
{
    lin_input_close(feed->input);
    feed->input = NULL;
    lin_decoder_close(&feed->decoder);
}

/* Puts the place where the text now ends before the message. */
static lin_status fail_at_end(const lin_feed *feed, lin_error *err)
{
    lin_part piece = *last_piece(feed);
    piece.text = open_text(feed);
    return lin_fail_at(err, &piece, ((lin_span){piece.text.end, piece.text.end}), "%s",
                       err->message);
}

static lin_status read_more(lin_feed *feed, size_t size, bool first, lin_error *err)
{
    lin_decoder *decoder = &feed->decoder;
    size_t from = feed->bytes.length;
    bool ended = false;
    LIN_TRY(lin_input_read(feed->input, size, &feed->bytes, &ended, err));
    if (first) {
        const char *wide = lin_wide_encoding(bytes_from(feed, from));
        if (!wide)
            LIN_TRY(lin_check_signature(last_piece(feed)->path, bytes_from(feed, from), err));
        decoder->encoding = feed->options.encoding ? feed->options.encoding : wide;
    }
    lin_status status = lin_decode(decoder, &feed->bytes, from, ended, err);
    if (status != LIN_OK) return status == LIN_ERR_FORMAT ? fail_at_end(feed, err) : status;
    if (decoder->converts && !feed->options.encoding) feed->converted = decoder->encoding;
    if (ended) close_file(feed);
    return LIN_OK;
}

static lin_status open_file(lin_feed *feed, lin_error *err)
{
    size_t start = feed->bytes.length;
    const lin_feed_range *range = &feed->range;
    size_t part = feed->opened++, from = part == range->first.part ? range->first.byte : 0;
    size_t end = part == range->end.part ? range->end.byte : SIZE_MAX;
    LIN_TRY(lin_input_open(feed->paths.items[part], &feed->input, err));
    if (from > 0 || end < SIZE_MAX) LIN_TRY(lin_input_confine(feed->input, from, end, err));
    if (from > 0) feed->decoder.encoding = feed->options.encoding;
    LIN_TRY(add_piece(feed, start, from > 0 ? range->lines_before : 0, err));
    LIN_TRY(read_more(feed, feed->options.window_bytes - start, from == 0, err));
    lin_span text = open_text(feed);
    if (from == 0 && lin_span_starts_with(text, LIN_BYTE_ORDER_MARK)) {
        text.begin += strlen(LIN_BYTE_ORDER_MARK);
        memmove(feed->bytes.data + start, text.begin, lin_span_length(text));
        feed->bytes.length = start + lin_span_length(text);
    }
    if (!feed->input && lin_span_is_empty(open_text(feed))) {
        feed->starts.count--;
        feed->window.parts.count--;
    }
    return LIN_OK;
}

/* The text without a last line that may go on. A CR at the end may be half of a CRLF. */
static lin_span whole_lines(lin_span text)
{
    if (!lin_span_is_empty(text) && text.end[-1] == '\r') text.end--;
    while (!lin_span_is_empty(text) && text.end[-1] != '\n' && text.end[-1] != '\r')
        text.end--;
    return text;
}

static bool has_enough_lines(lin_span text)
{
    int count = 0;
    for (lin_span line; count < LEAST_LINES && lin_next_line(&text, &line);)
        count++;
    return count == LEAST_LINES;
}

static bool has_more_files(const lin_feed *feed)
{
    return feed->opened < feed->range.end.part + (feed->range.end.byte > 0);
}

static lin_status check_line_lengths(const lin_feed *feed, lin_error *err)
{
    lin_part piece = *last_piece(feed);
    lin_span rest = piece.text = open_text(feed), line;
    while (lin_span_length(rest) > LIN_MOST_LINE_BYTES && lin_next_line(&rest, &line))
        if (lin_span_length(line) > LIN_MOST_LINE_BYTES)
            return lin_fail_at(err, &piece, line, "this line is longer than the limit of %d MiB",
                               LIN_MOST_LINE_BYTES >> 20);
    return LIN_OK;
}

/* The steps grow with the window, since each is followed by a look at all of it. */
static lin_status stretch(lin_feed *feed, lin_error *err)
{
    size_t step = LIN_MAX(feed->options.window_bytes, feed->bytes.length / 2);
    size_t room = feed->options.most_bytes - feed->bytes.length;
    LIN_TRY(read_more(feed, LIN_MIN(step, room + 1), false, err));
    return check_line_lengths(feed, err);
}

static lin_status fill(lin_feed *feed, lin_error *err)
{
    while (!feed->input && has_more_files(feed) &&
           feed->bytes.length <= feed->options.window_bytes / 2)
        LIN_TRY(open_file(feed, err));
    while (feed->input && !has_enough_lines(whole_lines(open_text(feed))) &&
           feed->bytes.length < feed->options.most_bytes)
        LIN_TRY(stretch(feed, err));
    if (feed->input && feed->bytes.length >= feed->options.most_bytes) {
        lin_error_set(
            err, LIN_ERR_FORMAT,
            "a few lines here take more than %zu MiB\nA larger --memory allows longer lines.",
            feed->options.most_bytes >> 20);
        return fail_at_end(feed, err);
    }

    lin_part *pieces = feed->window.parts.items;
    for (size_t i = 0; i < feed->starts.count; i++) {
        pieces[i].text = bytes_from(feed, feed->starts.items[i]);
        if (i > 0) pieces[i - 1].text.end = pieces[i].text.begin;
    }
    feed->unread = NULL;
    if (feed->input) feed->unread = last_piece(feed)->text.end = whole_lines(open_text(feed)).end;
    feed->last = !feed->input && !has_more_files(feed);
    return LIN_OK;
}

/* A lone file that makes one window as it stands need not be copied. */
static bool map_whole(lin_feed *feed)
{
    lin_part *file = &feed->mapped;
    if (feed->paths.count != 1 || feed->options.encoding) return false;
    file->path = feed->paths.items[0];
    if (!lin_part_map(file, LEAST_MAPPED_BYTES)) return false;
    feed->last = file->mapped_bytes <= feed->options.window_bytes && lin_is_utf8(file->text) &&
                 !lin_span_starts_with(file->text, LIN_BYTE_ORDER_MARK);
    if (!feed->last) lin_part_free_text(file);
    return feed->last;
}

lin_status lin_feed_open(const char *path, const lin_feed_options *options, lin_feed *feed,
                         lin_error *err)
{
    *feed = (lin_feed){.window = {.path = path}, .options = *options};
    LIN_TRY(lin_list_parts(path, &feed->paths, err));
    feed->range.end.part = feed->paths.count;
    if (!map_whole(feed)) return fill(feed, err);
    LIN_TRY(lin_check_signature(feed->mapped.path, feed->mapped.text, err));
    return LIN_PUSH(&feed->window.parts, feed->mapped, err);
}

lin_status lin_feed_next(lin_feed *feed, lin_error *err)
{
    size_t lines = 0, kept = 0;
    if (feed->unread) {
        const lin_part *piece = last_piece(feed);
        lines =
            piece->lines_before + lin_count_line_ends((lin_span){piece->text.begin, feed->unread});
        kept = (size_t)(open_text(feed).end - feed->unread);
        memmove(feed->bytes.data, feed->unread, kept);
    }
    feed->bytes.length = kept;
    feed->starts.count = feed->window.parts.count = 0;
    if (feed->input) {
        LIN_TRY(add_piece(feed, 0, lines, err));
        LIN_TRY(read_more(feed, feed->options.window_bytes, false, err));
        LIN_TRY(check_line_lengths(feed, err));
    }
    /* The file may have ended just where the last window did. */
    if (!feed->input && feed->bytes.length == 0) feed->starts.count = feed->window.parts.count = 0;
    return fill(feed, err);
}

lin_status lin_feed_restart(lin_feed *feed, lin_feed_range range, lin_error *err)
{
    close_file(feed);
    lin_part_free_text(&feed->mapped);
    feed->range = range;
    feed->partial = true;
    feed->opened = range.first.part;
    feed->bytes.length = feed->starts.count = feed->window.parts.count = 0;
    return fill(feed, err);
}

bool lin_feed_has_stream(const lin_feed *feed)
{
    for (size_t i = 0; i < feed->paths.count; i++)
        if (lin_source_is_stream(feed->paths.items[i])) return true;
    return false;
}

void lin_feed_close(lin_feed *feed)
{
    close_file(feed);
    lin_part_free_text(&feed->mapped);
    lin_part_paths_free(&feed->paths);
    lin_text_free(&feed->bytes);
    free(feed->starts.items);
    free(feed->window.parts.items);
    *feed = (lin_feed){0};
}
