#include "transform/java_text.h"

#include <stdlib.h>

enum { FIRST_PAIR = 0x10000, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00 };

uint32_t lin_next_character(lin_span *rest)
{
    uint32_t character = (unsigned char)*rest->begin++;
    int more = character >= 0xf0 ? 3 : character >= 0xe0 ? 2 : character >= 0xc0;
    if (more == 0 || rest->end - rest->begin < more) return character;
    character &= 0x3fU >> more;
    for (; more > 0; more--)
        character = character << 6 | (*rest->begin++ & 0x3f);
    return character;
}

void lin_text_add_character(lin_text *text, uint32_t character)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= FIRST_PAIR);
    char bytes[4] = {(char)(leads[more] | character >> 6 * more)};
    for (int i = 1; i <= more; i++)
        bytes[i] = (char)(0x80 | (character >> 6 * (more - i) & 0x3f));
    lin_text_append(text, bytes, (size_t)more + 1);
}

int64_t lin_java_length(lin_span text)
{
    int64_t length = 0;
    while (!lin_span_is_empty(text))
        length += 1 + (lin_next_character(&text) >= FIRST_PAIR);
    return length;
}

const char *lin_java_unit_at(lin_span text, int64_t index)
{
    while (index > 0 && !lin_span_is_empty(text))
        index -= 1 + (lin_next_character(&text) >= FIRST_PAIR);
    return text.begin;
}

int32_t lin_java_hash(lin_span text)
{
    uint32_t hash = 0;
    while (!lin_span_is_empty(text)) {
        uint32_t character = lin_next_character(&text);
        if (character >= FIRST_PAIR) {
            hash = 31 * hash + HIGH_SURROGATE + ((character - FIRST_PAIR) >> 10);
            character = LOW_SURROGATE + (character & 0x3ff);
        }
        hash = 31 * hash + character;
    }
    return (int32_t)hash;
}

static size_t bucket_of(const char *name, size_t buckets)
{
    uint32_t hash = (uint32_t)lin_java_hash(lin_span_of(name));
    return (hash ^ hash >> 16) & (buckets - 1);
}

/* A stable counting sort by bucket. */
lin_status lin_java_map_order(const lin_names *names, int32_t **out, lin_error *err)
{
    size_t count = names->list.count, buckets = 16;
    while (4 * count > 3 * buckets)
        buckets *= 2;
    size_t *starts = calloc(buckets + 1, sizeof *starts);
    *out = starts ? calloc(count + 1, sizeof **out) : NULL;
    if (*out) {
        for (size_t i = 0; i < count; i++)
            starts[bucket_of(names->list.items[i], buckets) + 1]++;
        for (size_t i = 1; i < buckets; i++)
            starts[i] += starts[i - 1];
        for (size_t i = 0; i < count; i++)
            (*out)[starts[bucket_of(names->list.items[i], buckets)]++] = (int32_t)i;
    }
    free(starts);
    return *out ? LIN_OK : lin_fail_memory(err);
}
