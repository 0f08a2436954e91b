#include "io/source_share.h"

#include "base/consensus.h"
#include "io/paths.h"
#include "io/records.h"
#include "io/sheet_parts.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

enum { STEP_BYTES = 4 << 20 };

lin_status lin_check_shareable(const char *path, lin_error *err)
{
    lin_part_paths paths = {0};
    lin_status status = lin_list_parts(path, &paths, err);
    for (size_t i = 0; status == LIN_OK && i < paths.count; i++)
        if (lin_source_is_stream(paths.items[i]))
            status = lin_fail(err, LIN_ERR_UNSUPPORTED,
                              "%s is a pipe or a device, which several ranks cannot read\n"
                              "Save the data to a file that all of them see.",
                              paths.items[i]);
    lin_part_paths_free(&paths);
    return status;
}

/* ---- Cutting one file ---------------------------------------------------------------------- */

/* The first line that starts after `at`, or the end. */
static const char *next_line_start(lin_span text, const char *at)
{
    lin_span rest = {at, text.end}, line;
    lin_next_line(&rest, &line);
    return rest.begin;
}

static bool may_be_within_quotes(lin_span text, char separator, const char *cut)
{
    const char *from = cut - LIN_MIN(cut - text.begin, LIN_QUOTE_REACH + 2);
    while (from > text.begin && from[-1] != '\n' && from[-1] != '\r')
        from--;
    lin_span rest = {from, cut}, line;
    if (!memchr(from, '"', lin_span_length(rest))) return false;
    while (lin_next_line(&rest, &line))
        if (lin_may_end_within_quotes(line, separator)) return true;
    return false;
}

static const char *next_record_start(const lin_part *file, lin_span body, char separator,
                                     const char *cut)
{
    if (!may_be_within_quotes(body, separator, cut)) return cut;
    const char *kept = body.begin;
    for (lin_span record; body.begin < cut && lin_next_record(&body, separator, &record);) {
        if (body.begin - kept < STEP_BYTES) continue;
        lin_part_forget(file, (lin_span){kept, body.begin});
        kept = body.begin;
    }
    return body.begin;
}

static size_t cut_near(const lin_part *file, const lin_sheet *sheet, size_t byte)
{
    lin_span body = file->text;
    if (lin_span_starts_with(body, LIN_BYTE_ORDER_MARK)) body.begin += strlen(LIN_BYTE_ORDER_MARK);
    /* The rank that reads a wrong header reports it. */
    if (sheet && lin_skip_header(sheet, file, &body, &(lin_error){0}) != LIN_OK) return 0;
    const char *cut = next_line_start(file->text, file->text.begin + byte - 1);
    if (cut <= body.begin) return 0;
    if (sheet) cut = next_record_start(file, body, sheet->separator, cut);
    return (size_t)(cut - file->text.begin);
}

static lin_feed_place place_near(const lin_feed *feed, const lin_sheet *sheet,
                                 lin_feed_place wanted, size_t size)
{
    const char *encoding = feed->options.encoding;
    lin_part file = {.path = feed->paths.items[wanted.part]};
    if (wanted.byte == 0) return wanted;
    bool plain = (!encoding || strcasecmp(encoding, "UTF-8") == 0) && lin_part_map(&file, 1) &&
                 file.mapped_bytes == size && !lin_wide_encoding(file.text);
    size_t byte = plain ? cut_near(&file, sheet, wanted.byte) : wanted.byte > size / 2 ? size : 0;
    lin_part_free_text(&file);
    return byte < size ? (lin_feed_place){wanted.part, byte} : (lin_feed_place){wanted.part + 1, 0};
}

/* ---- Dividing all -------------------------------------------------------------------------- */

static lin_status measure_parts(const lin_feed *feed, lin_ranks *ranks, size_t *sizes,
                                lin_error *err)
{
    for (size_t i = 0; i < feed->paths.count; i++) {
        struct stat info;
        if (stat(feed->paths.items[i], &info) != 0)
            return lin_fail_system(err, "read", feed->paths.items[i]);
        sizes[i] = (size_t)info.st_size;
    }
    int64_t key = (int64_t)lin_hash(sizes, feed->paths.count * sizeof *sizes).low;
    size_t disputed = 0;
    LIN_TRY(lin_ranks_compare(ranks, true, &key, 1, &disputed, err));
    if (disputed > 0) return LIN_OK;
    return lin_fail(err, LIN_ERR_IO,
                    "%s stands for other files on some ranks than on others\n"
                    "Every rank must see all the files, though it reads only its share.",
                    feed->window.path);
}

static lin_feed_place own_start(const lin_feed *feed, const lin_ranks *ranks,
                                const lin_sheet *sheet, const size_t *sizes)
{
    size_t total = 0, rank = (size_t)lin_own_rank(ranks), count = (size_t)lin_rank_count(ranks);
    for (size_t i = 0; i < feed->paths.count; i++)
        total += sizes[i];
    lin_feed_place wanted = {0, total / count * rank + total % count * rank / count};
    while (wanted.byte > 0 && wanted.byte >= sizes[wanted.part])
        wanted.byte -= sizes[wanted.part++];
    return wanted.byte > 0 ? place_near(feed, sheet, wanted, sizes[wanted.part]) : wanted;
}

/* Of the file that the share ends within. */
static lin_status count_lines(const lin_feed *feed, lin_feed_range share, size_t *lines,
                              lin_error *err)
{
    *lines = 0;
    if (share.end.byte == 0) return LIN_OK;
    lin_part file = {.path = feed->paths.items[share.end.part]};
    bool sound = lin_part_map(&file, share.end.byte);
    size_t at = share.first.part == share.end.part ? share.first.byte : 0;
    while (sound && at < share.end.byte) {
        lin_span rest = {file.text.begin + at, file.text.begin + share.end.byte};
        if (lin_span_length(rest) > STEP_BYTES)
            rest.end = next_line_start(rest, rest.begin + STEP_BYTES);
        *lines += lin_count_line_ends(rest);
        lin_part_forget(&file, rest);
        at += lin_span_length(rest);
    }
    lin_part_free_text(&file);
    return sound ? LIN_OK : lin_fail(err, LIN_ERR_IO, "%s changed while it was read", file.path);
}

static lin_status find_lines_before(const lin_feed *feed, lin_ranks *ranks,
                                    const lin_feed_place *starts, lin_feed_range *share,
                                    lin_error *err)
{
    size_t own = 0;
    LIN_TRY(count_lines(feed, *share, &own, err));
    lin_gathered lines;
    lin_status status = lin_ranks_gather(ranks, &own, sizeof own, &lines, err);
    for (int rank = 0; status == LIN_OK && rank < lin_own_rank(ranks); rank++)
        if (starts[rank + 1].part == share->first.part)
            share->lines_before += ((const size_t *)lines.data)[rank];
    lin_gathered_free(&lines);
    return status;
}

static lin_status take_share(lin_feed *feed, lin_ranks *ranks, lin_feed_place first, lin_error *err)
{
    lin_gathered all;
    lin_feed_range share = {.first = first, .end = {feed->paths.count, 0}};
    lin_status status = lin_ranks_gather(ranks, &first, sizeof first, &all, err);
    if (status == LIN_OK) {
        const lin_feed_place *starts = (const lin_feed_place *)all.data;
        int next = lin_own_rank(ranks) + 1;
        if (next < lin_rank_count(ranks)) share.end = starts[next];
        status = find_lines_before(feed, ranks, starts, &share, err);
    }
    lin_gathered_free(&all);
    return status == LIN_OK ? lin_feed_restart(feed, share, err) : status;
}

lin_status lin_feed_take_share(lin_feed *feed, lin_ranks *ranks, const lin_sheet *sheet,
                               lin_error *err)
{
    size_t *sizes = calloc(feed->paths.count + 1, sizeof *sizes);
    if (!sizes) return lin_fail_memory(err);
    lin_status status = measure_parts(feed, ranks, sizes, err);
    if (status == LIN_OK)
        status = take_share(feed, ranks, own_start(feed, ranks, sheet, sizes), err);
    free(sizes);
    return status;
}
