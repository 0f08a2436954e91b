/* encode.c: a frame's cells as features. */
#include "transform/java_text.h"
#include "transform/transform.h"

#include <math.h>
#include <stdlib.h>

lin_status lin_feature_at(const lin_frame *data, int64_t row, int64_t col, double *out,
                          lin_error *err)
{
    lin_status status = lin_frame_number(data, row, col, out, err);
    if (status == LIN_OK) return LIN_OK;
    return lin_fail(err, status, "%s\n%s", err->message,
                    "Recode the column, or read the frame with the header or naStrings it needs.");
}

static double code_of_token(const lin_column_coder *column, lin_span token)
{
    int32_t index = lin_names_find(&column->tokens, token.begin, lin_span_length(token));
    return index < 0 ? NAN : (double)column->codes.items[index];
}

/* Java's hashCode for the column's type. */
static int32_t hash_of(const lin_frame_column *column, int64_t row)
{
    lin_frame_cell cell = column->cells[row];
    if (column->type == LIN_FRAME_STRING) return lin_java_hash(lin_span_of(cell.text));
    if (column->type == LIN_FRAME_FP32) {
        union {
            float real;
            int32_t bits;
        } single = {(float)cell.real};
        return single.bits;
    }
    uint64_t bits = (uint64_t)cell.integer;
    return (int32_t)(column->type <= LIN_FRAME_INT32 ? bits : bits ^ bits >> 32);
}

static double bin_by_width(const lin_column_coder *column, double number)
{
    double low = column->bins.items[0].low, high = column->bins.items[column->range - 1].high;
    double bins = (double)column->range;
    return low == high ? 1 : fmin(fmax(ceil((number - low) / (high - low) * bins), 1), bins);
}

/* Where bins share an end, SystemDS takes the first of a few, and else the one that it meets. */
static double bin_by_height(const lin_column_coder *column, double number)
{
    enum { FEW = 10 };
    int64_t low = 0, high = column->range - 1;
    while (low <= high) {
        int64_t middle = (low + high) / 2;
        double end = column->bins.items[middle].high;
        if (end == number && column->range > FEW) return (double)middle + 1;
        if (end < number)
            low = middle + 1;
        else
            high = middle - 1;
    }
    return (double)LIN_MIN(low + 1, column->range);
}

/* NaN if the cell has none. */
static lin_status find_code(const lin_column_coder *column, const lin_frame *data, int64_t row,
                            int64_t col, double *code, lin_error *err)
{
    const lin_column_recipe *recipe = column->recipe;
    *code = NAN;
    if (!data->columns[col]->present[row]) return LIN_OK;
    if (recipe->coding == LIN_CODING_HASH) {
        *code = fmod(fabs((double)hash_of(data->columns[col], row)), (double)column->range) + 1;
    } else if (recipe->coding == LIN_CODING_PASS || recipe->coding == LIN_CODING_BIN) {
        LIN_TRY(lin_feature_at(data, row, col, code, err));
        if (recipe->coding == LIN_CODING_BIN && !isnan(*code))
            *code = (recipe->equal_heights ? bin_by_height : bin_by_width)(column, *code);
    } else {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        const char *token = lin_token_at(data, row, col, buffer);
        if (token) *code = code_of_token(column, lin_span_of(token));
    }
    return LIN_OK;
}

/* ---- First the codes, which can fail ------------------------------------------------------- */

typedef struct encoding {
    const lin_coder *coder;
    int64_t rows;
    double *codes;            /* by row and column. A bag of words has its start in `bags` */
    LIN_VECTOR(int32_t) bags; /* the words' codes, ascending, with a 0 after each bag */
    lin_words words;
} encoding;

static int by_code(const void *first, const void *second)
{
    return *(const int32_t *)first - *(const int32_t *)second;
}

static lin_status add_bag(encoding *e, const lin_column_coder *column, const char *text,
                          lin_error *err)
{
    size_t start = e->bags.count;
    LIN_TRY(lin_words_find(&e->words, text ? text : "", err));
    for (size_t i = 0; i < e->words.list.count; i++) {
        double code = code_of_token(column, e->words.list.items[i]);
        if (!isnan(code)) LIN_TRY(LIN_PUSH(&e->bags, (int32_t)code, err));
    }
    LIN_TRY(LIN_PUSH(&e->bags, 0, err));
    qsort(e->bags.items + start, e->bags.count - start - 1, sizeof *e->bags.items, by_code);
    return LIN_OK;
}

static lin_status add_row(encoding *e, const lin_frame *data, int64_t row, lin_error *err)
{
    double *codes = e->codes + e->rows++ * data->cols;
    for (int64_t j = 0; j < data->cols; j++) {
        const lin_column_coder *column = &e->coder->columns[j];
        if (column->recipe->coding == LIN_CODING_WORDS) {
            char buffer[LIN_NUMBER_TEXT_SIZE];
            codes[j] = (double)e->bags.count;
            LIN_TRY(add_bag(e, column, lin_token_at(data, row, j, buffer), err));
        } else {
            LIN_TRY(find_code(column, data, row, j, &codes[j], err));
            if (isnan(codes[j])) codes[j] = column->stand_in;
        }
    }
    return LIN_OK;
}

static bool is_omitted(const lin_coder *coder, const lin_frame *data, int64_t row)
{
    char buffer[LIN_NUMBER_TEXT_SIZE];
    for (int64_t j = 0; j < coder->cols; j++)
        if (coder->columns[j].recipe->omit && !lin_token_at(data, row, j, buffer)) return true;
    return false;
}

/* ---- Then the features --------------------------------------------------------------------- */

static void put_bag(const int32_t *codes, const lin_sink *to, int64_t row, int64_t first)
{
    for (int64_t count; *codes; codes += count) {
        for (count = 1; codes[count] == *codes;)
            count++;
        lin_put(to, row, first + *codes - 1, (double)count);
    }
}

static void put_features(const encoding *e, const lin_column_coder *column, double code,
                         const lin_sink *to, int64_t row)
{
    bool known = code >= 1 && code <= (double)column->range;
    if (column->recipe->coding == LIN_CODING_WORDS) {
        put_bag(e->bags.items + (size_t)code, to, row, column->first);
    } else if (column->recipe->coding == LIN_CODING_EMBEDDING) {
        for (int64_t k = 0; known && k < column->width; k++)
            lin_put(to, row, column->first + k,
                    lin_tile_cell(&e->coder->embedding, (int64_t)code - 1, k));
    } else if (column->recipe->dummy) {
        if (known) lin_put(to, row, column->first + (int64_t)code - 1, 1);
    } else {
        lin_put(to, row, column->first, code);
    }
}

static void put_rows(const void *job, lin_band band, const lin_sink *to)
{
    const encoding *e = job;
    for (int64_t i = band.first, cols = e->coder->cols; i < band.end; i++)
        for (int64_t j = 0; j < cols; j++)
            put_features(e, &e->coder->columns[j], e->codes[i * cols + j], to, i);
}

lin_status lin_coder_encode(const lin_coder *coder, const lin_frame *data,
                            const lin_builder *builder, lin_value **out, lin_error *err)
{
    *out = NULL;
    size_t cells = (size_t)(data->rows * data->cols);
    encoding e = {coder, .codes = calloc(cells + 1, sizeof *e.codes)};
    lin_status status = e.codes ? LIN_OK : lin_fail_memory(err);
    for (int64_t i = 0; status == LIN_OK && i < data->rows; i++)
        if (!is_omitted(coder, data, i)) status = add_row(&e, data, i, err);
    lin_recipe features = {e.rows, coder->width, put_rows, &e, .work = (double)cells};
    if (status == LIN_OK) status = lin_build(builder, features, out, err);
    lin_words_free(&e.words);
    free(e.bags.items);
    free(e.codes);
    return status;
}
