#include "cli/column_names.h"

#include <errno.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

enum { NO_BREAK_SPACE = 0xa0, ZERO_WIDTH_SPACE = 0x200b, BYTE_ORDER_MARK = 0xfeff };

/* In the thread's locale. A byte that is no character stands for itself. */
static wint_t take_character(lin_span *rest)
{
    wchar_t wide = (unsigned char)*rest->begin;
    size_t most = lin_span_length(*rest);
    size_t length = wide < 0x80 ? 1 : mbrtowc(&wide, rest->begin, most, &(mbstate_t){0});
    rest->begin += length <= most ? length : 1;
    return (wint_t)wide;
}

static bool is_space(wint_t c)
{
    return iswspace(c) || c == NO_BREAK_SPACE || c == ZERO_WIDTH_SPACE || c == BYTE_ORDER_MARK;
}

typedef struct spelling {
    lin_key key;
    wint_t block[64], last; /* what the key has yet to take in */
    size_t count;
} spelling;

static void add_character(spelling *self, wint_t c)
{
    if (self->count == LIN_COUNT(self->block)) {
        self->key = lin_hash_after(self->key, self->block, sizeof self->block);
        self->count = 0;
    }
    self->last = self->block[self->count++] = c;
}

static lin_key loose_key(const cli_name_index *index, lin_span name)
{
    locale_t earlier = uselocale(index->letters);
    spelling loose = {0};
    for (bool in_gap = false; !lin_span_is_empty(name);) {
        wint_t c = take_character(&name);
        bool is_gap = is_space(c) || (c == '_' && loose.count > 0);
        if (in_gap && iswdigit(loose.last) && iswdigit(c)) add_character(&loose, '_');
        if (!is_gap) add_character(&loose, towlower(towupper(c)));
        in_gap = is_gap;
    }
    uselocale(earlier);
    return lin_hash_after(loose.key, loose.block, loose.count * sizeof *loose.block);
}

static int compare_entries(const void *first, const void *second)
{
    const cli_name *a = first, *b = second;
    int order = memcmp(&a->loose, &b->loose, sizeof a->loose);
    if (order == 0) order = strcmp(a->name, b->name);
    return order != 0 ? order : (a->column > b->column) - (a->column < b->column);
}

lin_status cli_index_names(const lin_sheet *sheet, cli_name_index *out, lin_error *err)
{
    if (!sheet->names) return LIN_OK;
    out->letters = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!out->letters && errno == ENOMEM) return lin_fail_memory(err);
    out->entries = calloc((size_t)sheet->cols, sizeof *out->entries);
    if (!out->entries) return lin_fail_memory(err);
    for (int64_t j = 0; j < sheet->cols; j++)
        out->entries[out->count++] =
            (cli_name){loose_key(out, lin_span_of(sheet->names[j])), sheet->names[j], j};
    qsort(out->entries, out->count, sizeof *out->entries, compare_entries);
    return LIN_OK;
}

/* The first entry that does not come before the key and the name, or the end. */
static const cli_name *first_from(const cli_name_index *index, lin_key loose, lin_span name)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const cli_name *entry = &index->entries[middle];
        int order = memcmp(&entry->loose, &loose, sizeof loose);
        if (order == 0) order = strncmp(entry->name, name.begin, lin_span_length(name));
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return index->entries + low;
}

cli_name_match cli_find_name(const cli_name_index *index, lin_span name)
{
    cli_name_match none = {.column = CLI_NO_COLUMN};
    if (index->count == 0) return none;
    name = lin_trim(name);
    lin_key loose = loose_key(index, name);
    const cli_name *end = index->entries + index->count, *exact = first_from(index, loose, name);
    if (exact < end && strlen(exact->name) == lin_span_length(name) &&
        lin_span_starts_with(name, exact->name))
        return (cli_name_match){.column = exact->column};

    const cli_name *alike = first_from(index, loose, lin_span_of(""));
    if (alike == end || !lin_key_equal(alike->loose, loose)) return none;
    if (alike + 1 == end || !lin_key_equal(alike[1].loose, loose))
        return (cli_name_match){.column = alike->column};
    return (cli_name_match){CLI_NO_COLUMN, {alike[0].name, alike[1].name}};
}

void cli_name_index_free(cli_name_index *index)
{
    if (index->letters) freelocale(index->letters);
    free(index->entries);
    *index = (cli_name_index){0};
}
