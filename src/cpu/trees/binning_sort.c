/* binning_sort.c: sorts one column, least significant digit first. */
#include "cpu/simd.h"
#include "cpu/trees/binning.h"

enum { FEW_ITEMS = 48, MANY_ITEMS = 2048, SHORT_DIGIT = 8, LONG_DIGIT = 11 };
enum { MOST_COUNTERS = 3 << LONG_DIGIT };

static void insertion_sort(lin_sort_items items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t order = items.orders[i], row = items.rows ? items.rows[i] : 0;
        size_t place = i;
        for (; place > 0 && items.orders[place - 1] > order; place--) {
            items.orders[place] = items.orders[place - 1];
            if (items.rows) items.rows[place] = items.rows[place - 1];
        }
        items.orders[place] = order;
        if (items.rows) items.rows[place] = row;
    }
}

LIN_SPECIALISED void scatter(lin_sort_items from, lin_sort_items to, size_t count, int shift,
                             uint32_t mask, uint32_t *places)
{
    if (!from.rows) {
        for (size_t i = 0; i < count; i++) {
            uint32_t order = from.orders[i];
            to.orders[places[order >> shift & mask]++] = order;
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t order = from.orders[i], place = places[order >> shift & mask]++;
        to.orders[place] = order;
        to.rows[place] = from.rows[i];
    }
}

LIN_SPECIALISED lin_sort_items sort_by_digits(lin_sort_items items, lin_sort_items spare,
                                              size_t count, int bits)
{
    const int digits = (32 + bits - 1) / bits;
    const uint32_t mask = (1U << bits) - 1;
    uint32_t counters[MOST_COUNTERS];
    memset(counters, 0, ((size_t)digits << bits) * sizeof *counters);
    for (size_t i = 0; i < count; i++) {
        uint32_t order = items.orders[i];
        LIN_ACROSS_LANES
        for (int digit = 0; digit < digits; digit++)
            counters[(digit << bits) + (order >> (digit * bits) & mask)]++;
    }
    for (int digit = 0; digit < digits; digit++) {
        uint32_t *places = counters + (digit << bits), before = 0;
        if (places[items.orders[0] >> (digit * bits) & mask] == count) continue;
        for (uint32_t i = 0; i <= mask; i++) {
            uint32_t here = places[i];
            places[i] = before;
            before += here;
        }
        scatter(items, spare, count, digit * bits, mask, places);
        lin_sort_items sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

lin_sort_items lin_radix_sort(lin_sort_items items, lin_sort_items spare, size_t count)
{
    if (count >= MANY_ITEMS) return sort_by_digits(items, spare, count, LONG_DIGIT);
    if (count > FEW_ITEMS) return sort_by_digits(items, spare, count, SHORT_DIGIT);
    insertion_sort(items, count);
    return items;
}
