/* predict_walk.h: a model laid out for prediction, and the arithmetic that both back ends share.
 *
 *   kernel          job              result
 *   predict_packed  lin_walk_job   margins from packed nodes; on the GPU, of dense rows only
 *   predict_exact   lin_walk_job   margins from exact nodes, by any maker's rules
 *   predict_link    lin_link_job     margins become values, in place
 *
 * A slot is a feature that some split uses. Every address in a job is on the kernel's side. */
#ifndef LIN_TREES_PREDICT_WALK_H
#define LIN_TREES_PREDICT_WALK_H

#include "base/portable.h"
#include "trees/portable_math.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum lin_walk_form { LIN_PACKED, LIN_EXACT, LIN_WALK_FORMS } lin_walk_form;

enum { LIN_CATEGORY_CODES = 1 << 24 };
/* So that one row's keys fit a GPU's shared memory. */
enum { LIN_MOST_PACKED_SLOTS = 14000 };
enum { LIN_NODE_MISSING_LEFT = 1, LIN_NODE_SET = 2, LIN_NODE_ZERO_MISSING = 4 };

/* `word` is, from the top: the distance to the left child, the slot, LIN_NODE_SET and
 * LIN_NODE_MISSING_LEFT. `test` is the greatest key that goes left, or the place of a set, or a
 * leaf's value. A leaf has distance 0 and reads a spare slot whose key is 0, so it leads to itself.
 */
typedef struct __attribute__((aligned(8))) lin_packed_node {
    uint32_t test, word;
} lin_packed_node;

typedef struct lin_exact_node {
    double number;     /* the threshold, or a leaf's value */
    uint32_t distance; /* to the left child; 0 at a leaf */
    uint32_t slot, set, flags;
} lin_exact_node;

typedef struct lin_tree_entry {
    uint32_t root;
    uint32_t depth : 31, absent_missing : 1;
} lin_tree_entry;

typedef struct lin_recoding {
    double from, to;
} lin_recoding;

/* Where a slot's values come from. */
typedef struct lin_slot_source {
    int32_t column;
    int32_t recoding_count; /* -1 if cells are taken as they are */
    int64_t first_recoding;
} lin_slot_source;

typedef struct lin_walk_rows {
    int64_t count, stride;
    const void *cells;
    const int64_t *row_starts; /* NULL if dense */
    const int32_t *indices;
    int64_t first_entry; /* the offset that cells[0] and indices[0] stand for */
    bool doubles;
    bool lightgbm; /* cells and sums are doubles, and tiny cells are zero */
    bool absent_missing;
    float missing;
    float unseen; /* what a category without a recoding becomes */
    int32_t slots;
    const lin_slot_source *sources; /* one for each slot */
    const lin_recoding *recodings;
    const int32_t *column_slots; /* predict_packed of sparse rows: each column's slot, or -1 */
} lin_walk_rows;

typedef struct lin_walk_job {
    lin_walk_rows rows;
    const void *nodes;
    const uint32_t *sets;
    int distance_shift; /* of a packed word */
    bool has_sets;
    bool absent_missing; /* predict_packed: of all trees alike */
    int outputs;
    const lin_tree_entry *trees;  /* by output, then in the model's order */
    const int32_t *output_starts; /* outputs + 1 places in `trees` */
    const float *starts;          /* [row * start_stride + output] */
    int start_stride;
    float *out; /* [row][output] */
} lin_walk_job;

/* ---- Cells --------------------------------------------------------------------------------- */

#define LIN_LIGHTGBM_ZERO 1e-35F

/* `recodings` ascend by `from`. */
LIN_PORTABLE double lin_recode(const lin_recoding *recodings, int32_t count, double cell,
                               double otherwise)
{
    if (cell >= 0 && cell < count && recodings[(int32_t)cell].from == cell)
        return recodings[(int32_t)cell].to;
    for (int32_t low = 0, high = count; low < high;) {
        int32_t middle = low + (high - low) / 2;
        if (recodings[middle].from == cell) return recodings[middle].to;
        if (recodings[middle].from < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return otherwise;
}

LIN_PORTABLE double lin_stored_cell(const lin_walk_rows *rows, int64_t place)
{
    return rows->doubles ? ((const double *)rows->cells)[place]
                         : (double)((const float *)rows->cells)[place];
}

/* A cell as the model's maker sees it. */
LIN_PORTABLE double lin_cell_value(const lin_walk_rows *rows, lin_slot_source source, double cell)
{
    if (isnan(cell) || (float)cell == rows->missing) return NAN;
    if (source.recoding_count == 0) return rows->unseen;
    if (source.recoding_count > 0)
        cell = lin_recode(rows->recodings + source.first_recoding, source.recoding_count, cell,
                          rows->unseen);
    if (!rows->lightgbm) return (float)cell;
    return fabs(cell) <= (double)LIN_LIGHTGBM_ZERO ? 0 : cell;
}

LIN_PORTABLE double lin_slot_value(const lin_walk_rows *rows, int64_t row, uint32_t slot,
                                   bool absent_missing)
{
    lin_slot_source source = rows->sources[slot];
    if (!rows->row_starts)
        return lin_cell_value(rows, source,
                              lin_stored_cell(rows, row * rows->stride + source.column));
    int64_t low = rows->row_starts[row] - rows->first_entry;
    int64_t high = rows->row_starts[row + 1] - rows->first_entry;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (rows->indices[middle] == source.column)
            return lin_cell_value(rows, source, lin_stored_cell(rows, middle));
        if (rows->indices[middle] < source.column)
            low = middle + 1;
        else
            high = middle;
    }
    return absent_missing || rows->absent_missing ? (double)NAN : lin_cell_value(rows, source, 0);
}

/* ---- Sets ---------------------------------------------------------------------------------- */

/* A set is a count, then that many words of bits or, with this flag, that many ascending codes. */
#define LIN_SET_IS_LIST 0x80000000U

LIN_PORTABLE bool lin_set_holds(const uint32_t *set, uint32_t code)
{
    uint32_t count = *set++;
    if (!(count & LIN_SET_IS_LIST)) return code / 32 < count && (set[code / 32] >> code % 32 & 1);
    for (uint32_t low = 0, high = count - LIN_SET_IS_LIST; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (set[middle] == code) return true;
        if (set[middle] < code)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

/* ---- Packed nodes -------------------------------------------------------------------------- */

/* Keys compare as their floats do. Adding LIN_NODE_MISSING_LEFT wraps this one round to 0. */
#define LIN_MISSING_KEY 0xFFFFFFFFU
#define LIN_ZERO_KEY 0x80000000U

LIN_PORTABLE uint32_t lin_cell_key(float cell)
{
    uint32_t bits = lin_bits_of_f32(cell);
    uint32_t size = bits & ~LIN_ZERO_KEY;
    uint32_t key = bits & LIN_ZERO_KEY ? LIN_ZERO_KEY - size : LIN_ZERO_KEY + size;
    return size > 0x7F800000U ? LIN_MISSING_KEY : key;
}

LIN_PORTABLE uint32_t lin_packed_goes_right(lin_packed_node node, uint32_t key, bool has_sets,
                                            const uint32_t *sets)
{
    if (!has_sets || !(node.word & LIN_NODE_SET))
        return key + (node.word & LIN_NODE_MISSING_LEFT) > node.test;
    if (key == LIN_MISSING_KEY) return !(node.word & LIN_NODE_MISSING_LEFT);
    if (key < LIN_ZERO_KEY) return 0;
    float code = lin_f32_of_bits(key - LIN_ZERO_KEY);
    return code < (float)LIN_CATEGORY_CODES && lin_set_holds(sets + node.test, (uint32_t)code);
}

/* ---- Exact nodes --------------------------------------------------------------------------- */

LIN_PORTABLE bool lin_exact_goes_right(const lin_walk_job *job, const lin_exact_node *node,
                                       double value)
{
    if (isnan(value) || (value == 0 && (node->flags & LIN_NODE_ZERO_MISSING)))
        return !(node->flags & LIN_NODE_MISSING_LEFT);
    if (!(node->flags & LIN_NODE_SET)) return value >= node->number;
    /* LightGBM truncates before it looks at the sign. */
    bool is_code = (job->rows.lightgbm ? value > -1 : value >= 0) && value < LIN_CATEGORY_CODES;
    return is_code && lin_set_holds(job->sets + node->set, (uint32_t)(int32_t)value);
}

LIN_PORTABLE const lin_exact_node *lin_exact_leaf(const lin_walk_job *job, lin_tree_entry tree,
                                                  int64_t row)
{
    const lin_exact_node *node = (const lin_exact_node *)job->nodes + tree.root;
    while (node->distance) {
        double value = lin_slot_value(&job->rows, row, node->slot, tree.absent_missing);
        node += node->distance + lin_exact_goes_right(job, node, value);
    }
    return node;
}

/* Adds the row's leaf to `sum`, in the maker's precision. */
LIN_PORTABLE double lin_exact_add(const lin_walk_job *job, lin_tree_entry tree, int64_t row,
                                  double sum)
{
    double value = lin_exact_leaf(job, tree, row)->number;
    return job->rows.lightgbm ? sum + value : (double)((float)sum + (float)value);
}

/* ---- From margins to values ---------------------------------------------------------------- */

typedef enum lin_link {
    LIN_LINK_NONE,
    LIN_LINK_SIGMOID,
    LIN_LINK_EXP,
    LIN_LINK_SOFTMAX,
    LIN_LINK_SORT, /* several quantiles, which must not cross */
    LIN_LINK_STEP,
    LIN_LINK_SIGNED_SQUARE,
    LIN_LINK_SOFTPLUS
} lin_link;

typedef struct lin_link_job {
    lin_link link;
    double scale;
    int outputs;
    int64_t rows;
    float *values;
} lin_link_job;

LIN_PORTABLE double lin_link_one(lin_link link, double margin)
{
    switch (link) {
    case LIN_LINK_SIGMOID: return lin_sigmoid_f64(margin);
    case LIN_LINK_EXP: return lin_exp_f64(margin);
    case LIN_LINK_STEP: return margin > 0;
    case LIN_LINK_SIGNED_SQUARE: return margin * fabs(margin);
    case LIN_LINK_SOFTPLUS: return margin > 40 ? margin : lin_log1p_f64(lin_exp_f64(margin));
    default: return margin;
    }
}

LIN_PORTABLE void lin_link_softmax(float *values, int count)
{
    float greatest = values[0];
    for (int i = 1; i < count; i++)
        if (values[i] > greatest) greatest = values[i];
    double sum = 0;
    for (int i = 0; i < count; i++) {
        values[i] = (float)lin_exp_f64((double)values[i] - greatest);
        sum += values[i];
    }
    for (int i = 0; i < count; i++)
        values[i] = (float)(values[i] / sum);
}

LIN_PORTABLE void lin_link_sort(float *values, int count)
{
    for (int i = 1; i < count; i++) {
        float value = values[i];
        int place = i;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
}

LIN_PORTABLE void lin_link_row(const lin_link_job *job, int64_t row)
{
    float *values = job->values + row * job->outputs;
    for (int i = 0; i < job->outputs; i++)
        values[i] = (float)lin_link_one(job->link, values[i] * job->scale);
    if (job->link == LIN_LINK_SOFTMAX) lin_link_softmax(values, job->outputs);
    if (job->link == LIN_LINK_SORT) lin_link_sort(values, job->outputs);
}

#endif
