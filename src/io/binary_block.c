#include "io/binary_block.h"

#include "io/big_endian.h"

enum { HEAD_BYTES = 9, INDEX = 4, VALUE = 8, PAIR = INDEX + VALUE };

static const char misplaced[] = "a cell lies outside its block, or is out of order";

static size_t triple_bytes(const lin_binary_block *block)
{
    return block->cols > 1 ? INDEX + PAIR : PAIR;
}

/* ---- Opening ------------------------------------------------------------------------------- */

static void take_runs(lin_bytes *bytes, lin_binary_block *block)
{
    int64_t per_row = lin_take_integer(bytes, 4), length = lin_take_integer(bytes, 4);
    bytes->ran_short |= length < 1 || per_row * length != block->cols;
    if (bytes->ran_short) return;
    block->run_length = (int32_t)length;
    block->cells = bytes->rest;
    (void)lin_take_bytes(bytes, block->rows * per_row, INDEX);
    size_t run_bytes = (size_t)length * VALUE;
    (void)lin_take_bytes(bytes, (int64_t)(lin_span_length(bytes->rest) / run_bytes), run_bytes);
}

const char *lin_binary_block_open(lin_span record, lin_binary_block *out)
{
    lin_bytes bytes = {.rest = record};
    int64_t rows = lin_take_integer(&bytes, 4), cols = lin_take_integer(&bytes, 4);
    int64_t layout = lin_take_integer(&bytes, 1);
    if (rows < 0 || cols < 0) return "a block has a negative size";
    if (layout < 0 || layout > LIN_BINARY_DEDUPLICATED) return "a block has an unknown layout";
    *out = (lin_binary_block){.layout = (lin_binary_layout)layout,
                              .rows = (int32_t)rows,
                              .cols = (int32_t)cols,
                              .stored = rows * cols,
                              .cells = bytes.rest};
    switch (out->layout) {
    case LIN_BINARY_EMPTY: out->stored = 0; break;
    case LIN_BINARY_ULTRA_SPARSE:
        out->stored = lin_take_integer(&bytes, 4);
        out->cells = lin_take_bytes(&bytes, out->stored, triple_bytes(out));
        break;
    case LIN_BINARY_SPARSE:
        out->stored = lin_take_integer(&bytes, rows * cols > INT32_MAX ? 8 : 4);
        out->cells = bytes.rest;
        (void)lin_take_bytes(&bytes, rows, INDEX);
        (void)lin_take_bytes(&bytes, out->stored, PAIR);
        break;
    case LIN_BINARY_DENSE: (void)lin_take_bytes(&bytes, rows * cols, VALUE); break;
    case LIN_BINARY_DEDUPLICATED: take_runs(&bytes, out); break;
    }
    bool fits = !bytes.ran_short && lin_span_is_empty(bytes.rest);
    return fits ? NULL : "a block's counts do not fit the length of its record";
}

/* ---- Decoding ------------------------------------------------------------------------------ */

typedef struct decoding {
    lin_binary_block *block;
    lin_binary_rows rows;
    const lin_sink *to;
    int64_t nonzeros;
} decoding;

static void put_cell(decoding *d, int64_t i, int64_t j, const char *from)
{
    double value = lin_load_double(from);
    d->nonzeros += value != 0;
    lin_put(d->to, d->rows.top + i, d->rows.left + j, value);
}

static void put_run(decoding *d, int64_t i, int64_t first_col, const char *from, int64_t count)
{
    const lin_sink *to = d->to;
    if (to->next) {
        for (int64_t j = 0; j < count; j++)
            put_cell(d, i, first_col + j, from + j * VALUE);
        return;
    }
    double *cells =
        to->values + (d->rows.top + i - to->first_row) * to->stride + d->rows.left + first_col;
    int64_t nonzeros = 0;
    for (int64_t j = 0; j < count; j++) {
        cells[j] = lin_load_double(from + j * VALUE);
        nonzeros += cells[j] != 0;
    }
    d->nonzeros += nonzeros;
}

static const char *decode_triples(decoding *d)
{
    const lin_binary_block *block = d->block;
    size_t size = triple_bytes(block);
    int64_t last_place = -1;
    for (const char *at = block->cells.begin; at < block->cells.end; at += size) {
        int64_t i = lin_load_int32(at), j = block->cols > 1 ? lin_load_int32(at + INDEX) : 0;
        int64_t place = i * block->cols + j;
        if (i >= block->rows || j < 0 || j >= block->cols || place <= last_place) return misplaced;
        last_place = place;
        if (i >= d->rows.first && i < d->rows.end) put_cell(d, i, j, at + size - VALUE);
    }
    return NULL;
}

static const char *decode_sparse(decoding *d)
{
    lin_binary_block *block = d->block;
    lin_bytes bytes = {.rest = block->cells};
    for (int64_t i = block->next_row; i < d->rows.end; i++) {
        lin_span pairs = lin_take_bytes(&bytes, lin_take_integer(&bytes, INDEX), PAIR);
        if (i < d->rows.first) continue;
        int64_t last_col = -1;
        for (const char *at = pairs.begin; at < pairs.end; at += PAIR) {
            int64_t j = lin_load_int32(at);
            if (j <= last_col || j >= block->cols) return misplaced;
            last_col = j;
            put_cell(d, i, j, at + INDEX);
        }
    }
    block->cells = bytes.rest;
    block->next_row = d->rows.end;
    if (bytes.ran_short || (d->rows.end == block->rows && !lin_span_is_empty(bytes.rest)))
        return "a sparse block's rows do not have as many cells as it announces";
    return NULL;
}

static const char *decode_runs(decoding *d)
{
    const lin_binary_block *block = d->block;
    int64_t length = block->run_length, per_row = block->cols / length;
    const char *runs = block->cells.begin + block->rows * per_row * INDEX;
    const char *index = block->cells.begin + d->rows.first * per_row * INDEX;
    int64_t run_count = (block->cells.end - runs) / (length * VALUE);
    for (int64_t i = d->rows.first; i < d->rows.end; i++) {
        for (int64_t j = 0; j < block->cols; j += length, index += INDEX) {
            int64_t run = lin_load_int32(index);
            if (run < 0 || run >= run_count) return "a deduplicated block lacks one of its rows";
            put_run(d, i, j, runs + run * length * VALUE, length);
        }
    }
    return NULL;
}

const char *lin_binary_block_decode(lin_binary_block *block, lin_binary_rows rows,
                                    const lin_sink *to, int64_t *nonzeros)
{
    decoding d = {block, rows, to, 0};
    const char *fault = NULL;
    switch (block->layout) {
    case LIN_BINARY_EMPTY: break;
    case LIN_BINARY_ULTRA_SPARSE: fault = decode_triples(&d); break;
    case LIN_BINARY_SPARSE: fault = decode_sparse(&d); break;
    case LIN_BINARY_DEDUPLICATED: fault = decode_runs(&d); break;
    case LIN_BINARY_DENSE:
        for (int64_t i = rows.first; i < rows.end; i++)
            put_run(&d, i, 0, block->cells.begin + i * block->cols * VALUE, block->cols);
        break;
    }
    *nonzeros = d.nonzeros;
    return fault;
}

/* ---- Encoding ------------------------------------------------------------------------------ */

size_t lin_binary_block_bytes(const lin_binary_block *plan)
{
    size_t rows = (size_t)plan->rows, stored = (size_t)plan->stored;
    switch (plan->layout) {
    case LIN_BINARY_EMPTY: return HEAD_BYTES;
    case LIN_BINARY_ULTRA_SPARSE: return HEAD_BYTES + INDEX + stored * triple_bytes(plan);
    case LIN_BINARY_SPARSE: return HEAD_BYTES + INDEX + rows * INDEX + stored * PAIR;
    default: return HEAD_BYTES + rows * (size_t)plan->cols * VALUE;
    }
}

lin_binary_block lin_binary_block_plan(int64_t rows, int64_t cols, int64_t nonzeros)
{
    lin_binary_block listed = {.layout = nonzeros == 0     ? LIN_BINARY_EMPTY
                                         : nonzeros < rows ? LIN_BINARY_ULTRA_SPARSE
                                                           : LIN_BINARY_SPARSE,
                               .rows = (int32_t)rows,
                               .cols = (int32_t)cols,
                               .stored = nonzeros};
    lin_binary_block dense = listed;
    dense.layout = LIN_BINARY_DENSE;
    return lin_binary_block_bytes(&listed) < lin_binary_block_bytes(&dense) ? listed : dense;
}

static char *store_head(const lin_binary_block *plan, char *to)
{
    to = lin_store_int32(lin_store_int32(to, plan->rows), plan->cols);
    *to++ = (char)plan->layout;
    bool counted = plan->layout == LIN_BINARY_ULTRA_SPARSE || plan->layout == LIN_BINARY_SPARSE;
    return counted ? lin_store_int32(to, (int32_t)plan->stored) : to;
}

static char *store_listed(const lin_binary_block *plan, lin_entry cell, char *to)
{
    if (plan->layout == LIN_BINARY_ULTRA_SPARSE) to = lin_store_int32(to, cell.row);
    if (plan->layout == LIN_BINARY_SPARSE || plan->cols > 1) to = lin_store_int32(to, cell.col);
    return lin_store_double(to, cell.value);
}

/* A sparse row starts with its count, which is known last. */
static char *begin_row(const lin_binary_block *plan, char *start)
{
    return plan->layout == LIN_BINARY_SPARSE ? start + INDEX : start;
}

static void end_row(const lin_binary_block *plan, char *start, const char *end)
{
    if (plan->layout == LIN_BINARY_SPARSE) lin_store_int32(start, (int32_t)((end - start) / PAIR));
}

void lin_binary_block_encode(const lin_binary_block *plan, lin_tile cells, char *to)
{
    to = store_head(plan, to);
    for (int32_t i = 0; i < plan->rows && plan->stored > 0; i++) {
        const double *row = &cells.data[i * cells.stride];
        if (plan->layout == LIN_BINARY_DENSE) {
            for (int64_t j = 0; j < cells.cols; j++)
                to = lin_store_double(to, row[j]);
            continue;
        }
        char *start = to;
        to = begin_row(plan, start);
        for (int32_t j = 0; j < plan->cols; j++)
            if (row[j] != 0) to = store_listed(plan, (lin_entry){i, j, row[j]}, to);
        end_row(plan, start, to);
    }
}

void lin_binary_block_encode_entries(const lin_binary_block *plan, const lin_entry *entries,
                                     char *to)
{
    const lin_entry *next = entries, *end = entries + plan->stored;
    to = store_head(plan, to);
    if (plan->layout == LIN_BINARY_DENSE) {
        memset(to, 0, lin_binary_block_bytes(plan) - HEAD_BYTES);
        for (; next < end; next++)
            lin_store_double(to + ((int64_t)next->row * plan->cols + next->col) * VALUE,
                             next->value);
        return;
    }
    for (int32_t i = 0; i < plan->rows && plan->stored > 0; i++) {
        char *start = to;
        for (to = begin_row(plan, start); next < end && next->row == i; next++)
            to = store_listed(plan, *next, to);
        end_row(plan, start, to);
    }
}
