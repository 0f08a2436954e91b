/* frame_operations.c: frames made from matrices and from other frames. */
#include "data/frame.h"
#include "data/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Matrices ------------------------------------------------------------------------------ */

static void fill_column(lin_frame_column *column, const lin_tile *cells, int64_t col)
{
    /* A type need not hold all that a narrower one does, so a change starts the search again. */
    lin_frame_type type = LIN_FRAME_BOOLEAN;
    for (int64_t i = 0; i < cells->rows && type != LIN_FRAME_FP64;) {
        lin_frame_type needed = lin_frame_type_for(lin_tile_cell(cells, i, col), type);
        i = needed == type ? i + 1 : 0;
        type = needed;
    }
    column->type = type;
    for (int64_t i = 0; i < cells->rows; i++) {
        double number = lin_tile_cell(cells, i, col);
        column->present[i] = true;
        if (type >= LIN_FRAME_FP32)
            column->cells[i].real = number;
        else
            column->cells[i].integer = (int64_t)number;
    }
}

lin_status lin_frame_from_tile(const lin_tile *cells, lin_frame **out, lin_error *err)
{
    LIN_TRY(lin_frame_new(cells->rows, cells->cols, NULL, out, err));
    for (int64_t j = 0; j < cells->cols; j++)
        fill_column((*out)->columns[j], cells, j);
    return LIN_OK;
}

lin_status lin_frame_to_tile(const lin_frame *frame, const lin_tile *cells, lin_error *err)
{
    for (int64_t i = 0; i < frame->rows; i++)
        for (int64_t j = 0; j < frame->cols; j++)
            LIN_TRY(lin_frame_number(frame, i, j, &cells->data[i * cells->stride + j], err));
    return LIN_OK;
}

/* ---- Parts --------------------------------------------------------------------------------- */

typedef struct place {
    int64_t row, col;
} place;

static lin_status copy_cells(lin_frame *frame, place to, const lin_frame *source, place from,
                             int64_t rows, lin_error *err)
{
    if (rows == frame->rows && rows == source->rows &&
        frame->columns[to.col]->type == source->columns[from.col]->type) {
        lin_frame_share_column(frame, to.col, source, from.col);
        return LIN_OK;
    }
    for (int64_t i = 0; i < rows; i++) {
        lin_scalar value;
        bool present = lin_frame_get(source, from.row + i, from.col, &value);
        LIN_TRY(lin_frame_set(frame, to.row + i, to.col, present ? &value : NULL, err));
    }
    return LIN_OK;
}

/* A new column has no cells yet, so it may take any type. */
static lin_status start_column(lin_frame *frame, int64_t col, const lin_frame *like,
                               int64_t like_col, lin_error *err)
{
    frame->columns[col]->type = like->columns[like_col]->type;
    return lin_frame_set_name(frame, col, like->names[like_col], err);
}

lin_status lin_frame_slice(const lin_frame *frame, int64_t row, int64_t col, int64_t rows,
                           int64_t cols, lin_frame **out, lin_error *err)
{
    lin_frame *part = NULL;
    lin_status status = lin_frame_new(rows, cols, NULL, &part, err);
    for (int64_t j = 0; status == LIN_OK && j < cols; j++) {
        status = start_column(part, j, frame, col + j, err);
        if (status == LIN_OK)
            status = copy_cells(part, (place){0, j}, frame, (place){row, col + j}, rows, err);
    }
    return lin_frame_deliver(part, status, out);
}

lin_status lin_frame_assign(lin_frame *frame, int64_t row, int64_t col, const lin_frame *source,
                            lin_error *err)
{
    for (int64_t j = 0; j < source->cols; j++)
        LIN_TRY(copy_cells(frame, (place){row, col + j}, source, (place){0, j}, source->rows, err));
    return LIN_OK;
}

/* ---- Binding ----------------------------------------------------------------------------------
 *
 * Many parts give what binding them two at a time from the left would, without its copies. */

/* Converts the first `rows` cells, which are all that the column has so far. */
static lin_status widen_column(lin_frame *frame, int64_t col, int64_t rows, lin_frame_type type,
                               lin_error *err)
{
    lin_frame *wider = NULL;
    LIN_TRY(lin_frame_new(frame->rows, 1, &type, &wider, err));
    lin_status status = copy_cells(wider, (place){0, 0}, frame, (place){0, col}, rows, err);
    if (status == LIN_OK) lin_frame_share_column(frame, col, wider, 0);
    lin_frame_release(wider);
    return status;
}

/* A cell passes through each type that its column takes later: 1 may become 1.0, and then "1.0". */
static lin_status fill_below(lin_frame *all, lin_frame *const *parts, size_t count, lin_error *err)
{
    for (int64_t j = 0; j < all->cols; j++)
        LIN_TRY(start_column(all, j, parts[0], j, err));
    for (int64_t row = 0; count > 0; row += (*parts++)->rows, count--) {
        const lin_frame *part = *parts;
        if (part->rows == 0) continue;
        for (int64_t j = 0; j < all->cols; j++)
            if (part->columns[j]->type > all->columns[j]->type)
                LIN_TRY(widen_column(all, j, row, part->columns[j]->type, err));
        LIN_TRY(lin_frame_assign(all, row, 0, part, err));
    }
    return LIN_OK;
}

static lin_status add_names(lin_names *names, const lin_frame *frame, int64_t first, int64_t end,
                            lin_error *err)
{
    char buffer[LIN_NUMBER_TEXT_SIZE];
    for (int64_t j = first; j < end; j++) {
        const char *name = lin_frame_name(frame, j, buffer);
        LIN_TRY(lin_names_code(names, name, strlen(name), &(int32_t){0}, err));
    }
    return LIN_OK;
}

static bool has_any_name(const lin_names *names, const lin_frame *frame)
{
    char buffer[LIN_NUMBER_TEXT_SIZE];
    for (int64_t j = 0; j < frame->cols; j++) {
        const char *name = lin_frame_name(frame, j, buffer);
        if (lin_names_find(names, name, strlen(name)) >= 0) return true;
    }
    return false;
}

/* How many parts lose their names: all up to the last that repeats one. Those that have lost them
 * go by their places, which a later part may repeat too. `all` has no names yet. */
static lin_status count_nameless(const lin_frame *all, lin_frame *const *parts, size_t count,
                                 size_t *out, lin_error *err)
{
    lin_names places = {0}, kept = {0};
    lin_status status = LIN_OK;
    int64_t nameless_cols = 0, cols = 0;
    *out = 0;
    for (size_t k = 0; status == LIN_OK && k < count; k++) {
        cols += parts[k]->cols;
        if (!has_any_name(&places, parts[k]) && !has_any_name(&kept, parts[k])) {
            status = add_names(&kept, parts[k], 0, parts[k]->cols, err);
            continue;
        }
        lin_names_free(&kept);
        status = add_names(&places, all, nameless_cols, cols, err);
        nameless_cols = cols;
        *out = k + 1;
    }
    lin_names_free(&places);
    lin_names_free(&kept);
    return status;
}

static lin_status fill_beside(lin_frame *all, lin_frame *const *parts, size_t count, lin_error *err)
{
    size_t nameless;
    LIN_TRY(count_nameless(all, parts, count, &nameless, err));
    int64_t col = 0;
    for (size_t k = 0; k < count; k++)
        for (int64_t j = 0; j < parts[k]->cols; j++, col++) {
            lin_frame_share_column(all, col, parts[k], j);
            if (nameless == count) continue;
            char buffer[LIN_NUMBER_TEXT_SIZE];
            const char *name = k < nameless ? lin_frame_name(all, col, buffer)
                                            : lin_frame_name(parts[k], j, buffer);
            LIN_TRY(lin_frame_set_name(all, col, name, err));
        }
    return LIN_OK;
}

static lin_status refuse_shapes(const char *verb, int64_t rows, int64_t cols,
                                const lin_frame *other, lin_error *err)
{
    return lin_fail(err, LIN_ERR_SHAPE,
                    "cannot %s a %" PRId64 " x %" PRId64 " frame and a %" PRId64 " x %" PRId64
                    " frame",
                    verb, rows, cols, other->rows, other->cols);
}

lin_status lin_frame_bind(lin_frame *const *parts, size_t count, bool below, lin_frame **out,
                          lin_error *err)
{
    *out = NULL;
    int64_t rows = parts[0]->rows, cols = parts[0]->cols;
    for (size_t k = 1; k < count; k++) {
        if (below ? parts[k]->cols != cols : parts[k]->rows != rows)
            return refuse_shapes(below ? "rbind" : "cbind", rows, cols, parts[k], err);
        rows += below ? parts[k]->rows : 0;
        cols += below ? 0 : parts[k]->cols;
    }
    /* A part without rows has no say in names or types. */
    for (; below && count > 1 && parts[0]->rows == 0; count--)
        parts++;
    if (count == 1 || (below && parts[0]->rows == rows)) {
        *out = lin_frame_retain(parts[0]);
        return LIN_OK;
    }
    lin_frame *all = NULL;
    LIN_TRY(lin_frame_new(rows, cols, NULL, &all, err));
    return lin_frame_deliver(all, (below ? fill_below : fill_beside)(all, parts, count, err), out);
}

/* ---- Comparing ----------------------------------------------------------------------------- */

#define OUTCOME(a, b)                                                                              \
    ((a) < (b)    ? LIN_IF_LESS                                                                    \
     : (a) > (b)  ? LIN_IF_GREATER                                                                 \
     : (a) == (b) ? LIN_IF_EQUAL                                                                   \
                  : LIN_IF_UNORDERED)

static double real_of(const lin_frame_column *column, int64_t row)
{
    return column->type >= LIN_FRAME_FP32 ? column->cells[row].real
                                          : (double)column->cells[row].integer;
}

/* Of two cells that are present. */
static unsigned outcome_at(const lin_frame *a, const lin_frame *b, int64_t row, int64_t col)
{
    const lin_frame_column *x = a->columns[col], *y = b->columns[col];
    lin_frame_type type = LIN_MAX(x->type, y->type);
    if (type < LIN_FRAME_FP32) return OUTCOME(x->cells[row].integer, y->cells[row].integer);
    if (type < LIN_FRAME_STRING) return OUTCOME(real_of(x, row), real_of(y, row));
    char one[LIN_NUMBER_TEXT_SIZE], other[LIN_NUMBER_TEXT_SIZE];
    int order = strcmp(lin_frame_text(a, row, col, one), lin_frame_text(b, row, col, other));
    return OUTCOME(order, 0);
}

lin_status lin_frame_compare(const lin_frame *a, const lin_frame *b, unsigned outcomes,
                             lin_frame **out, lin_error *err)
{
    *out = NULL;
    if (a->rows != b->rows || a->cols != b->cols)
        return refuse_shapes("compare", a->rows, a->cols, b, err);
    LIN_TRY(lin_frame_new(a->rows, a->cols, NULL, out, err));
    for (int64_t j = 0; j < a->cols; j++) {
        lin_frame_column *truths = (*out)->columns[j];
        truths->type = LIN_FRAME_BOOLEAN;
        for (int64_t i = 0; i < a->rows; i++) {
            bool has_a = a->columns[j]->present[i], has_b = b->columns[j]->present[i];
            truths->present[i] = true;
            truths->cells[i].integer =
                has_a && has_b ? (outcome_at(a, b, i, j) & outcomes) != 0 : has_a == has_b;
        }
    }
    return LIN_OK;
}

/* ---- Measuring ----------------------------------------------------------------------------- */

static lin_key with_text(lin_key key, const char *text)
{
    return lin_hash_after(key, text ? text : "", text ? strlen(text) + 1 : 0);
}

lin_key lin_frame_key(const lin_frame *frame)
{
    size_t rows = (size_t)frame->rows;
    lin_key key = lin_hash(&rows, sizeof rows);
    for (int64_t j = 0; j < frame->cols; j++) {
        const lin_frame_column *column = frame->columns[j];
        key = with_text(with_text(key, frame->names[j]), lin_frame_type_name(column->type));
        key = with_text(key, column->imputed);
        key = lin_hash_after(key, &column->distinct, sizeof column->distinct);
        key = lin_hash_after(key, column->present, rows * sizeof(bool));
        if (column->type != LIN_FRAME_STRING)
            key = lin_hash_after(key, column->cells, rows * sizeof(lin_frame_cell));
        for (size_t i = 0; column->type == LIN_FRAME_STRING && i < rows; i++)
            key = with_text(key, column->cells[i].text);
    }
    return key;
}

size_t lin_frame_bytes(const lin_frame *frame)
{
    size_t bytes = sizeof *frame;
    for (int64_t j = 0; j < frame->cols; j++) {
        const lin_frame_column *column = frame->columns[j];
        bytes += sizeof *column + (size_t)frame->rows * (sizeof(lin_frame_cell) + sizeof(bool));
        for (int64_t i = 0; column->type == LIN_FRAME_STRING && i < frame->rows; i++)
            if (column->present[i]) bytes += strlen(column->cells[i].text) + 1;
    }
    return bytes;
}
