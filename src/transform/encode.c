/* encode.c: a frame's cells as features. */
#include "transform/java_text.h"
#include "transform/transform.h"

#include <math.h>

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

static lin_status count_words(const lin_column_coder *column, const char *text, lin_words *words,
                              double *counts, lin_error *err)
{
    if (!text) return LIN_OK;
    LIN_TRY(lin_words_find(words, text, err));
    for (size_t i = 0; i < words->list.count; i++) {
        double code = code_of_token(column, words->list.items[i]);
        if (!isnan(code)) counts[(int64_t)code - 1]++;
    }
    return LIN_OK;
}

static void copy_embedding(const lin_tile *embedding, int64_t row, double *features)
{
    const double *from =
        embedding->data ? embedding->data + row * embedding->stride : &embedding->immediate;
    memcpy(features, from, (size_t)embedding->cols * sizeof *features);
}

static lin_status encode_row(const lin_coder *coder, const lin_frame *data, int64_t row,
                             lin_words *words, double *out, lin_error *err)
{
    for (int64_t j = 0; j < coder->cols; j++) {
        const lin_column_coder *column = &coder->columns[j];
        double *features = out + column->first, code;
        if (column->recipe->coding == LIN_CODING_WORDS) {
            char buffer[LIN_NUMBER_TEXT_SIZE];
            LIN_TRY(count_words(column, lin_token_at(data, row, j, buffer), words, features, err));
            continue;
        }
        LIN_TRY(find_code(column, data, row, j, &code, err));
        if (isnan(code)) code = column->stand_in;
        bool known = code >= 1 && code <= (double)column->range;
        if (column->recipe->coding == LIN_CODING_EMBEDDING) {
            if (known) copy_embedding(&coder->embedding, (int64_t)code - 1, features);
        } else if (column->recipe->dummy) {
            if (known) features[(int64_t)code - 1] = 1;
        } else {
            *features = code;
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

int64_t lin_coder_count_rows(const lin_coder *coder, const lin_frame *data)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < data->rows; i++)
        kept += !is_omitted(coder, data, i);
    return kept;
}

lin_status lin_coder_encode(const lin_coder *coder, const lin_frame *data, const lin_tile *matrix,
                            lin_error *err)
{
    lin_words words = {0};
    lin_status status = LIN_OK;
    for (int64_t i = 0, kept = 0; status == LIN_OK && matrix->data && i < data->rows; i++)
        if (!is_omitted(coder, data, i))
            status =
                encode_row(coder, data, i, &words, matrix->data + kept++ * matrix->stride, err);
    lin_words_free(&words);
    return status;
}
