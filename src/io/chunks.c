#include "io/chunks.h"

#include <pthread.h>

enum { CHUNK_BYTES = 128 << 10, WAVE_CHUNKS = 256 };

static void forget(const lin_chunk *chunks, size_t count)
{
    for (size_t first = 0, last = 0; last < count; last++) {
        if (last + 1 < count && chunks[last + 1].part == chunks[first].part) continue;
        lin_part_forget(chunks[first].part,
                        (lin_span){chunks[first].text.begin, chunks[last].text.end});
        first = last + 1;
    }
}

lin_status lin_cut_chunks(lin_cursor cursor, lin_chunks *chunks, lin_error *err)
{
    while (!lin_span_is_empty(cursor.rest) || lin_cursor_next_part(&cursor)) {
        lin_chunk chunk = {.part = cursor.part, .text = cursor.rest};
        lin_span end_of_last_line;
        cursor.rest.begin += LIN_MIN(lin_span_length(cursor.rest), (size_t)CHUNK_BYTES);
        lin_next_line(&cursor.rest, &end_of_last_line);
        chunk.text.end = cursor.rest.begin;
        LIN_TRY(LIN_PUSH(chunks, chunk, err));
        if (chunks->count % WAVE_CHUNKS == 0)
            forget(chunks->items + chunks->count - WAVE_CHUNKS, WAVE_CHUNKS);
    }
    return LIN_OK;
}

typedef struct counting {
    lin_chunk *chunks;
    lin_is_record_fn *is_record;
    const void *format;
} counting;

static void count_records(void *job, size_t task, int worker)
{
    (void)worker;
    const counting *count = job;
    int64_t records = 0;
    for (lin_span rest = count->chunks[task].text, line; lin_next_line(&rest, &line);)
        records += count->is_record(count->format, line);
    count->chunks[task].records = records;
}

int64_t lin_number_records(lin_threads *threads, lin_chunks *chunks, lin_is_record_fn *is_record,
                           const void *format)
{
    for (size_t first = 0; first < chunks->count; first += WAVE_CHUNKS) {
        counting job = {chunks->items + first, is_record, format};
        size_t count = LIN_MIN(chunks->count - first, (size_t)WAVE_CHUNKS);
        lin_parallel_for(threads, count, count_records, &job);
        forget(job.chunks, count);
    }
    int64_t total = 0;
    for (size_t i = 0; i < chunks->count; i++) {
        chunks->items[i].first_record = total;
        total += chunks->items[i].records;
    }
    return total;
}

typedef struct parsing {
    const lin_chunk *chunks;
    lin_chunk_fn *parse;
    void *job;
} parsing;

static lin_status parse_chunk(void *job, size_t task, lin_error *err)
{
    const parsing *run = job;
    return run->parse(run->job, &run->chunks[task], err);
}

lin_status lin_parse_chunks(lin_threads *threads, const lin_chunk *chunks, size_t count,
                            lin_chunk_fn *parse, void *job, lin_error *err)
{
    lin_status status = LIN_OK;
    for (size_t first = 0; first < count && status == LIN_OK; first += WAVE_CHUNKS) {
        size_t wave = LIN_MIN(count - first, (size_t)WAVE_CHUNKS);
        parsing run = {chunks + first, parse, job};
        status = lin_parallel_try(threads, wave, parse_chunk, &run, err);
        forget(run.chunks, wave);
    }
    return status;
}
