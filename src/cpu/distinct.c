/* distinct.c: the different values among cells. */
#include "cpu/kernels.h"
#include "cpu/sort.h"
#include "graph/cell_math.h"
#include "graph/groups.h"

enum { FIRST_SLOT_BITS = 4 };

/* Open addressing. It has room for every cell, but spreads over no more than it needs, so a few
 * values among many cells stay in the processor's cache. */
typedef struct value_set {
    uint64_t *members; /* the values' bits, in the order in which they came */
    int64_t count;
    uint64_t *slots;
    int slot_bits;
} value_set;

/* These are the bits of a NaN, which bits_of never gives. */
static const uint64_t free_slot = UINT64_MAX;

static uint64_t bits_of(double cell)
{
    return (uint64_t)(lin_param){.real = isnan(cell) ? NAN : cell + 0}.integer;
}

static uint64_t *slot_for(const value_set *set, uint64_t bits)
{
    uint64_t place = (bits ^ bits >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - set->slot_bits);
    while (set->slots[place] != bits && set->slots[place] != free_slot)
        place = (place + 1) & ((UINT64_C(1) << set->slot_bits) - 1);
    return &set->slots[place];
}

static void spread(value_set *set, int slot_bits)
{
    set->slot_bits = slot_bits;
    memset(set->slots, 0xFF, sizeof(uint64_t) << slot_bits);
    for (int64_t i = 0; i < set->count; i++)
        *slot_for(set, set->members[i]) = set->members[i];
}

/* Forgets what it held. */
static void collect(value_set *set, lin_tile cells)
{
    set->count = 0;
    spread(set, FIRST_SLOT_BITS);
    for (int64_t i = 0; i < cells.rows; i++) {
        for (int64_t j = 0; j < cells.cols; j++) {
            uint64_t bits = bits_of(cells.data[i * cells.stride + j]), *slot = slot_for(set, bits);
            if (*slot == bits) continue;
            *slot = set->members[set->count++] = bits;
            if (4 * set->count > INT64_C(3) << set->slot_bits) spread(set, set->slot_bits + 1);
        }
    }
}

/* How many bits address a table that is at most three quarters full. Java's sets agree. */
static int slot_bits_for(int64_t count)
{
    int bits = FIRST_SLOT_BITS;
    while (4 * count > INT64_C(3) << bits)
        bits++;
    return bits;
}

static int64_t line_count(lin_tile x, lin_line line)
{
    return line == LIN_LINE_ROW ? x.rows : line == LIN_LINE_COLUMN ? x.cols : 1;
}

static lin_tile line_at(lin_tile x, lin_line line, int64_t index)
{
    if (line == LIN_LINE_ROW) return lin_tile_part(x, index, 0, 1, x.cols);
    return line == LIN_LINE_COLUMN ? lin_tile_part(x, 0, index, x.rows, 1) : x;
}

static lin_status make_set(lin_call *call, lin_tile line, value_set *out, lin_error *err)
{
    size_t cells = (size_t)(line.rows * line.cols),
           slots = (size_t)1 << slot_bits_for((int64_t)cells);
    void *space;
    LIN_TRY(call->scratch(call, (cells + slots) * sizeof(uint64_t), &space, err));
    *out = (value_set){.members = space, .slots = (uint64_t *)space + cells};
    return LIN_OK;
}

static lin_status count_distinct(lin_call *call, lin_error *err)
{
    lin_tile x = call->inputs[0];
    lin_line line = (lin_line)call->variant;
    value_set set;
    LIN_TRY(make_set(call, line_at(x, line, 0), &set, err));
    for (int64_t i = 0; i < line_count(x, line); i++) {
        collect(&set, line_at(x, line, i));
        call->output.data[i] = (double)set.count;
    }
    return LIN_OK;
}

/* SystemDS lists values as a java.util.HashSet holds them: by bucket, and then as they came. */
static uint64_t java_bucket(uint64_t bits, int slot_bits)
{
    uint32_t hash = (uint32_t)(bits ^ bits >> 32);
    return (hash ^ hash >> 16) & ((UINT64_C(1) << slot_bits) - 1);
}

static lin_status unique(lin_call *call, lin_error *err)
{
    lin_tile x = call->inputs[0];
    lin_line line = (lin_line)call->params[0].integer;
    int64_t length = call->params[1].integer;
    int slot_bits = slot_bits_for(length);
    value_set set;
    lin_sorting sorting;
    LIN_TRY(make_set(call, line_at(x, line, 0), &set, err));
    LIN_TRY(lin_sorting_new(call, length, &sorting, err));
    for (int64_t i = 0; i < line_count(x, line); i++) {
        collect(&set, line_at(x, line, i));
        sorting.count = LIN_MIN(set.count, length);
        for (int64_t k = 0; k < sorting.count; k++)
            sorting.items[k] = (lin_keyed_row){java_bucket(set.members[k], slot_bits), k};
        lin_sort(&sorting);

        lin_tile out = line_at(call->output, line, i);
        for (int64_t k = 0; k < sorting.count; k++)
            memcpy(&out.data[line == LIN_LINE_ROW ? k : k * out.stride],
                   &set.members[sorting.items[k].row], sizeof(double));
    }
    return LIN_OK;
}

/* Labels follow the order of the pairs. */
static void label_runs(const lin_sorting *pairs, double *labels, double *sizes)
{
    for (int64_t first = 0, end = 0, label = 1; first < pairs->count; first = end, label++) {
        while (end < pairs->count && pairs->items[end].key == pairs->items[first].key)
            end++;
        for (int64_t k = first; k < end; k++) {
            labels[pairs->items[k].row] = (double)label;
            sizes[pairs->items[k].row] = (double)(end - first);
        }
    }
}

static lin_status class_meet(lin_call *call, lin_error *err)
{
    lin_tile a = lin_cpu_input(call, 0), b = lin_cpu_input(call, 1), out = call->output;
    int64_t cols = LIN_MIN(a.cols, b.cols);
    lin_sorting pairs;
    LIN_TRY(lin_sorting_new(call, cols, &pairs, err));
    for (int64_t i = 0; i < a.rows; i++) {
        pairs.count = 0;
        for (int64_t j = 0; j < cols; j++) {
            uint32_t first = (uint32_t)lin_int32(a.data[i * a.stride + j]);
            uint32_t second = (uint32_t)lin_int32(b.data[(b.rows == 1 ? 0 : i) * b.stride + j]);
            if (first != 0 && second != 0)
                pairs.items[pairs.count++] = (lin_keyed_row){(uint64_t)first << 32 | second, j};
        }
        lin_sort(&pairs);
        label_runs(&pairs, out.data + i * out.stride, out.data + (a.rows + i) * out.stride);
    }
    return LIN_OK;
}

const lin_kernel lin_cpu_distinct_kernels[] = {
    {"count_distinct", count_distinct},
    {"unique", unique},
    {"class_meet", class_meet},
    {0},
};
