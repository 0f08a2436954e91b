/* Each chunk numbers its own words. Those lists are then merged and sorted, and the cells
 * renumbered, so a code depends on nothing but the set of words in its column. */
#include "io/sheet_text.h"

#include "base/hash.h"
#include "io/records.h"

#include <math.h>
#include <stdlib.h>

typedef struct word {
    lin_span text;
    int64_t column;
    uint64_t hash;
    size_t code; /* in a chunk's list, the word's place in the merged one */
} word;

typedef struct word_list {
    LIN_VECTOR(word) words;
    size_t *slots; /* open addressing: 0, or a place in `words` plus 1 */
    size_t slot_count;
} word_list;

static size_t *find_slot(const word_list *list, const word *wanted)
{
    size_t length = lin_span_length(wanted->text);
    for (size_t at = wanted->hash;; at++) {
        size_t *slot = &list->slots[at & (list->slot_count - 1)];
        if (*slot == 0) return slot;
        const word *held = &list->words.items[*slot - 1];
        if (held->hash == wanted->hash && held->column == wanted->column &&
            lin_span_length(held->text) == length &&
            memcmp(held->text.begin, wanted->text.begin, length) == 0)
            return slot;
    }
}

static lin_status intern(word_list *list, word wanted, size_t *place, lin_error *err)
{
    if (list->words.count * 2 >= list->slot_count) {
        free(list->slots);
        list->slot_count = LIN_MAX(list->slot_count * 4, (size_t)64);
        list->slots = calloc(list->slot_count, sizeof *list->slots);
        if (!list->slots) return lin_fail_memory(err);
        for (size_t i = 0; i < list->words.count; i++)
            *find_slot(list, &list->words.items[i]) = i + 1;
    }
    size_t *slot = find_slot(list, &wanted);
    if (*slot == 0) {
        LIN_TRY(LIN_PUSH(&list->words, wanted, err));
        *slot = list->words.count;
    }
    *place = *slot - 1;
    return LIN_OK;
}

static void free_list(word_list *list)
{
    free(list->words.items);
    free(list->slots);
}

typedef struct coding {
    const lin_sheet *sheet;
    lin_sheet_column *columns;
    int64_t width;    /* no later column is text */
    word_list *lists; /* one for each chunk */
    word_list merged;
} coding;

/* A category ends at a NUL, so that must be padding and no more. */
static bool hides_text(lin_span text)
{
    while (!lin_span_is_empty(text) && text.end[-1] == '\0')
        text.end--;
    return memchr(text.begin, '\0', lin_span_length(text)) != NULL;
}

static lin_status list_words(void *job, const lin_chunk *chunk, lin_error *err)
{
    const coding *run = job;
    const lin_sheet *sheet = run->sheet;
    word_list *list = &run->lists[chunk - sheet->chunks.items];
    lin_span rest = chunk->text, row, text;
    for (int64_t i = chunk->first_record; i < chunk->first_record + chunk->records; i++) {
        if (!lin_sheet_next_row(sheet, &rest, &row)) return lin_fail_changed(err, chunk);
        lin_fields fields = lin_record_fields(row, &sheet->separator);
        for (int64_t j = 0; j < run->width; j++) {
            const lin_sheet_column *column = &run->columns[j];
            bool present = lin_next_record_field(&fields, &text);
            if (!column->is_text) continue;
            column->cells[i * column->stride] = NAN;
            if (!present || lin_text_is_missing(&sheet->style, text)) continue;
            uint64_t hash = lin_hash(text.begin, lin_span_length(text)).low + (uint64_t)j;
            size_t place = 0, known = list->words.count;
            LIN_TRY(intern(list, (word){text, j, hash, 0}, &place, err));
            if (place == known && hides_text(text))
                return lin_fail_at(err, chunk->part, text, "%s in %s has a NUL byte within it",
                                   lin_quote(text).text, lin_sheet_title(sheet, j).text);
            column->cells[i * column->stride] = (double)place;
        }
    }
    free(list->slots);
    list->slots = NULL;
    return LIN_OK;
}

static lin_status merge_lists(coding *run, lin_error *err)
{
    for (size_t i = 0; i < run->sheet->chunks.count; i++)
        for (size_t k = 0; k < run->lists[i].words.count; k++) {
            word *found = &run->lists[i].words.items[k];
            LIN_TRY(intern(&run->merged, *found, &found->code, err));
        }
    return LIN_OK;
}

typedef struct category {
    char *name;
    word *source;
} category;

static int compare_categories(const void *first, const void *second)
{
    const category *a = first, *b = second;
    if (a->source->column != b->source->column)
        return a->source->column < b->source->column ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Moves the names to their columns. Two spellings, quoted and not, may give one name. */
static lin_status hand_over(coding *run, category *sorted, size_t count, lin_error *err)
{
    size_t capacity = 0;
    for (size_t i = 0; i < count; i++) {
        lin_column *values = run->columns[sorted[i].source->column].values;
        size_t held = values->category_count;
        if (held == 0) capacity = 0;
        if (held == 0 || strcmp(values->categories[held - 1], sorted[i].name) != 0) {
            LIN_TRY(lin_reserve(&values->categories, &capacity, held + 1, sizeof(char *), err));
            values->categories[values->category_count++] = sorted[i].name;
            sorted[i].name = NULL;
        }
        sorted[i].source->code = values->category_count - 1;
    }
    return LIN_OK;
}

static lin_status name_categories(coding *run, lin_error *err)
{
    size_t count = run->merged.words.count;
    category *sorted = calloc(count + 1, sizeof *sorted);
    if (!sorted) return lin_fail_memory(err);
    lin_status status = LIN_OK;
    for (size_t i = 0; i < count && status == LIN_OK; i++) {
        word *source = &run->merged.words.items[i];
        sorted[i] = (category){lin_copy_field(source->text), source};
        if (!sorted[i].name) status = lin_fail_memory(err);
    }
    if (status == LIN_OK) {
        qsort(sorted, count, sizeof *sorted, compare_categories);
        status = hand_over(run, sorted, count, err);
    }
    for (size_t i = 0; i < count; i++)
        free(sorted[i].name);
    free(sorted);
    return status;
}

static void renumber_cells(void *job, size_t task, int worker)
{
    (void)worker;
    const coding *run = job;
    const lin_chunk *chunk = &run->sheet->chunks.items[task];
    const word *own = run->lists[task].words.items, *merged = run->merged.words.items;
    for (int64_t j = 0; j < run->width; j++) {
        const lin_sheet_column *column = &run->columns[j];
        if (!column->is_text) continue;
        for (int64_t i = chunk->first_record; i < chunk->first_record + chunk->records; i++) {
            double *cell = &column->cells[i * column->stride];
            if (!isnan(*cell)) *cell = (double)merged[own[(size_t)*cell].code].code;
        }
    }
}

lin_status lin_read_categories(lin_threads *threads, const lin_sheet *sheet,
                               lin_sheet_column *columns, lin_error *err)
{
    coding run = {.sheet = sheet, .columns = columns};
    for (int64_t j = 0; j < sheet->cols; j++)
        if (columns[j].is_text) {
            columns[j].values->categorical = true;
            run.width = j + 1;
        }
    size_t chunks = sheet->chunks.count;
    if (run.width == 0 || chunks == 0) return LIN_OK;
    run.lists = calloc(chunks, sizeof *run.lists);
    if (!run.lists) return lin_fail_memory(err);

    lin_status status =
        lin_parse_chunks(threads, sheet->chunks.items, chunks, list_words, &run, err);
    if (status == LIN_OK) status = merge_lists(&run, err);
    if (status == LIN_OK) status = name_categories(&run, err);
    if (status == LIN_OK) lin_parallel_for(threads, chunks, renumber_cells, &run);
    for (size_t i = 0; i < chunks; i++)
        free_list(&run.lists[i]);
    free(run.lists);
    free_list(&run.merged);
    return status;
}
