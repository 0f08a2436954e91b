/* sort.c: a radix sort, from the lowest digit up, that passes over digits which all keys share.
 *
 * Traffic: reads 32 bytes and writes 16 for each item and digit. Whole numbers have two or three
 *   digits, and other doubles six.
 * Limit: the scattered writes. */
#include "cpu/sort.h"

#include "cpu/grid.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW_ITEMS = 192, MOST_PARTS = 64 };

typedef struct pass {
    const lin_sorting *sorting;
    int64_t part_items;
    int shift;
} pass;

static int64_t part_count(int64_t items)
{
    return LIN_MIN(lin_parts(items, LIN_TASK_CELLS), MOST_PARTS);
}

lin_status lin_sorting_new(lin_call *call, int64_t count, lin_sorting *out, lin_error *err)
{
    size_t tally_bytes = (size_t)part_count(count) * DIGITS * sizeof(int64_t);
    void *space;
    LIN_TRY(
        call->scratch(call, 2 * (size_t)count * sizeof(lin_keyed_row) + tally_bytes, &space, err));
    lin_keyed_row *items = space;
    *out =
        (lin_sorting){call->threads, items, items + count, count, (int64_t *)(items + 2 * count)};
    for (int64_t i = 0; i < count; i++)
        items[i] = (lin_keyed_row){0, i};
    return LIN_OK;
}

static void sort_few(lin_keyed_row *items, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        lin_keyed_row item = items[i];
        int64_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static void tally_task(void *shared, size_t part, int worker)
{
    (void)worker;
    const pass job = *(const pass *)shared;
    const lin_keyed_row *items = job.sorting->items;
    int64_t *tallies = memset(job.sorting->tallies + part * DIGITS, 0, DIGITS * sizeof(int64_t));
    int64_t first = (int64_t)part * job.part_items,
            end = LIN_MIN(first + job.part_items, job.sorting->count);
    for (int64_t i = first; i < end; i++)
        tallies[(items[i].key >> job.shift) % DIGITS]++;
}

/* Each tally becomes the place of that part's first item with that digit. */
static void tallies_to_places(int64_t *tallies, int64_t parts)
{
    int64_t place = 0;
    for (int digit = 0; digit < DIGITS; digit++) {
        for (int64_t part = 0; part < parts; part++) {
            int64_t count = tallies[part * DIGITS + digit];
            tallies[part * DIGITS + digit] = place;
            place += count;
        }
    }
}

static void move_task(void *shared, size_t part, int worker)
{
    (void)worker;
    const pass job = *(const pass *)shared;
    const lin_keyed_row *items = job.sorting->items;
    lin_keyed_row *moved = job.sorting->spare;
    int64_t *places = job.sorting->tallies + part * DIGITS;
    int64_t first = (int64_t)part * job.part_items,
            end = LIN_MIN(first + job.part_items, job.sorting->count);
    for (int64_t i = first; i < end; i++)
        moved[places[(items[i].key >> job.shift) % DIGITS]++] = items[i];
}

void lin_sort(lin_sorting *sorting)
{
    if (sorting->count <= FEW_ITEMS) {
        sort_few(sorting->items, sorting->count);
        return;
    }
    uint64_t unsorted_bits = 0;
    for (int64_t i = 1; i < sorting->count; i++)
        unsorted_bits |= sorting->items[i].key ^ sorting->items[0].key;

    int64_t parts = part_count(sorting->count);
    while (unsorted_bits != 0) {
        pass job = {sorting, lin_parts(sorting->count, parts), __builtin_ctzll(unsorted_bits)};
        lin_parallel_for(sorting->threads, (size_t)parts, tally_task, &job);
        tallies_to_places(sorting->tallies, parts);
        lin_parallel_for(sorting->threads, (size_t)parts, move_task, &job);

        lin_keyed_row *moved = sorting->spare;
        sorting->spare = sorting->items;
        sorting->items = moved;
        unsorted_bits &= ~((uint64_t)(DIGITS - 1) << job.shift);
    }
}

/* Negatives are subtracted, and not inverted, so that whole numbers keep their trailing zeros. */
static uint64_t key_of(double cell)
{
    const uint64_t sign = UINT64_C(1) << 63, not_a_number = UINT64_C(0x7FF8) << 48;
    uint64_t size = (uint64_t)(lin_param){.real = cell}.integer & ~sign;
    return cell != cell ? sign + not_a_number : cell < 0 ? sign - size : sign + size;
}

void lin_sort_by(lin_sorting *sorting, lin_tile column, bool decreasing)
{
    for (lin_keyed_row *item = sorting->items; item < sorting->items + sorting->count; item++) {
        uint64_t key = key_of(column.data[item->row * column.stride]);
        item->key = decreasing ? ~key : key;
    }
    lin_sort(sorting);
}
