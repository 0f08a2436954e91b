/* learn.c: the metadata of a frame: its tokens, its bins and what stands in for missing values. */
#include "transform/java_text.h"
#include "transform/transform.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* One column's lesson. */
typedef struct lesson {
    const lin_frame *data;
    int64_t col;
    lin_frame *entries; /* its column of metadata, until the longest is known */
    lin_error *err;
} lesson;

static lin_status set_entry(lesson *l, int64_t row, const char *first, const char *second)
{
    lin_text entry = {0};
    lin_text_printf(&entry, "%s" LIN_ENTRY_DOT "%s", first, second);
    lin_status status = lin_text_status(&entry, l->err);
    if (status == LIN_OK) status = lin_frame_set_text(l->entries, row, 0, entry.data, l->err);
    lin_text_free(&entry);
    return status;
}

/* ---- Tokens -------------------------------------------------------------------------------- */

typedef struct tally {
    lin_names tokens;
    LIN_VECTOR(int64_t) counts;
    int32_t *order; /* as SystemDS lists them */
} tally;

static lin_status count_token(tally *t, lin_span token, lin_error *err)
{
    int32_t code;
    LIN_TRY(lin_names_code(&t->tokens, token.begin, lin_span_length(token), &code, err));
    if ((size_t)code >= t->counts.count) return LIN_PUSH(&t->counts, 1, err);
    t->counts.items[code]++;
    return LIN_OK;
}

/* `words` is NULL if each cell is one token. */
static lin_status count_tokens(const lesson *l, lin_words *words, tally *t)
{
    for (int64_t i = 0; i < l->data->rows; i++) {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        const char *text = lin_token_at(l->data, i, l->col, buffer);
        if (!text) continue;
        LIN_TRY(words ? lin_words_find(words, text, l->err)
                      : count_token(t, lin_span_of(text), l->err));
        for (size_t k = 0; words && k < words->list.count; k++)
            LIN_TRY(count_token(t, words->list.items[k], l->err));
    }
    return lin_java_map_order(&t->tokens, &t->order, l->err);
}

static lin_status list_tokens(lesson *l, const tally *t)
{
    int64_t count = (int64_t)t->tokens.list.count;
    LIN_TRY(lin_frame_new(count, 1, NULL, &l->entries, l->err));
    for (int64_t i = 0; i < count; i++) {
        char code[LIN_NUMBER_TEXT_SIZE];
        (void)snprintf(code, sizeof code, "%" PRId32, t->order[i] + 1);
        LIN_TRY(set_entry(l, i, t->tokens.list.items[t->order[i]], code));
    }
    return LIN_OK;
}

static lin_status impute_mode(lesson *l, const tally *t)
{
    const char *mode = NULL;
    int64_t most = 0;
    for (size_t i = 0; i < t->counts.count; i++) {
        if (t->counts.items[t->order[i]] <= most) continue;
        most = t->counts.items[t->order[i]];
        mode = t->tokens.list.items[t->order[i]];
    }
    return lin_frame_set_imputed(l->entries, 0, mode, l->err);
}

static lin_status with_tally(lesson *l, bool of_words, lin_status (*use)(lesson *, const tally *))
{
    tally t = {0};
    lin_words words = {0};
    lin_status status = count_tokens(l, of_words ? &words : NULL, &t);
    if (status == LIN_OK) status = use(l, &t);
    lin_words_free(&words);
    lin_names_free(&t.tokens);
    free(t.counts.items);
    free(t.order);
    return status;
}

/* ---- Numbers ------------------------------------------------------------------------------- */

static int by_value(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* As in SystemDS, a missing cell counts as 0 here. */
static lin_status gather_numbers(const lesson *l, double *numbers, int64_t *count)
{
    for (int64_t i = 0; i < l->data->rows; i++) {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        double number;
        LIN_TRY(lin_feature_at(l->data, i, l->col, &number, l->err));
        if (isnan(number) && !lin_token_at(l->data, i, l->col, buffer)) number = 0;
        if (!isnan(number)) numbers[(*count)++] = number;
    }
    if (*count > 0) return LIN_OK;
    return lin_fail(l->err, LIN_ERR_ARGUMENT, "column %" PRId64 " has no numbers to bin",
                    l->col + 1);
}

static lin_status list_bins(lesson *l, const lin_column_recipe *recipe, double *numbers)
{
    int64_t count = 0;
    LIN_TRY(gather_numbers(l, numbers, &count));
    double least = INFINITY, most = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        least = fmin(least, numbers[i]);
        most = fmax(most, numbers[i]);
    }
    if (recipe->equal_heights) qsort(numbers, (size_t)count, sizeof *numbers, by_value);

    int64_t bins = recipe->equal_heights || least < most ? recipe->bins : 1;
    LIN_TRY(lin_frame_new(bins, 1, NULL, &l->entries, l->err));
    char low[LIN_NUMBER_TEXT_SIZE], high[LIN_NUMBER_TEXT_SIZE];
    lin_format_double(least, low);
    for (int64_t i = 1; i <= bins; i++) {
        lin_format_double(recipe->equal_heights ? numbers[(count * i - 1) / bins]
                                                : least + (double)i * (most - least) / (double)bins,
                          high);
        LIN_TRY(set_entry(l, i - 1, low, high));
        memcpy(low, high, sizeof low);
    }
    return LIN_OK;
}

static lin_status learn_bins(lesson *l, const lin_column_recipe *recipe)
{
    double *numbers = calloc((size_t)l->data->rows + 1, sizeof *numbers);
    lin_status status = numbers ? list_bins(l, recipe, numbers) : lin_fail_memory(l->err);
    free(numbers);
    return status;
}

/* A running mean with Kahan's correction, which gives SystemDS's digits. */
static lin_status impute_mean(lesson *l)
{
    double mean = 0, lost = 0, count = 0;
    for (int64_t i = 0; i < l->data->rows; i++) {
        double number;
        LIN_TRY(lin_frame_number(l->data, i, l->col, &number, l->err));
        if (isnan(number)) continue;
        double step = (number - mean) / ++count + lost, next = mean + step;
        lost = step - (next - mean);
        mean = next;
    }
    char text[LIN_NUMBER_TEXT_SIZE];
    lin_format_double(mean, text);
    return lin_frame_set_imputed(l->entries, 0, text, l->err);
}

/* ---- Columns ------------------------------------------------------------------------------- */

static lin_status learn_coding(lesson *l, const lin_frame_recipe *recipe)
{
    const lin_column_recipe *column = &recipe->columns[l->col];
    switch (column->coding) {
    case LIN_CODING_RECODE: return with_tally(l, false, list_tokens);
    case LIN_CODING_WORDS: return with_tally(l, true, list_tokens);
    case LIN_CODING_BIN: return learn_bins(l, column);
    case LIN_CODING_HASH:
        if (recipe->hash_range == 0)
            return lin_fail(l->err, LIN_ERR_ARGUMENT,
                            "the spec asks for hash, but lacks K, the number of codes");
        LIN_TRY(lin_frame_new(1, 1, NULL, &l->entries, l->err));
        return lin_frame_set(l->entries, 0, 0,
                             &(lin_scalar){LIN_INTEGER, .integer = recipe->hash_range}, l->err);
    case LIN_CODING_EMBEDDING:
        return lin_fail(l->err, LIN_ERR_ARGUMENT, "word_embedding is only for transformapply\n%s",
                        "Learn the words' codes with recode.");
    default: return lin_frame_new(0, 1, NULL, &l->entries, l->err);
    }
}

static lin_status learn_column(lesson *l, const lin_frame_recipe *recipe)
{
    const lin_column_recipe *column = &recipe->columns[l->col];
    LIN_TRY(learn_coding(l, recipe));
    if (column->coding == LIN_CODING_RECODE || column->coding == LIN_CODING_BIN)
        l->entries->columns[0]->distinct = l->entries->rows;
    switch (column->imputing) {
    case LIN_IMPUTE_MEAN: return impute_mean(l);
    case LIN_IMPUTE_MODE: return with_tally(l, false, impute_mode);
    case LIN_IMPUTE_CONSTANT: return lin_frame_set_imputed(l->entries, 0, column->constant, l->err);
    default: return LIN_OK;
    }
}

static lin_status learn_all(const lin_frame_recipe *recipe, const lin_frame *data, lesson *lessons,
                            lin_frame **metadata, lin_error *err)
{
    int64_t rows = 0;
    for (int64_t j = 0; j < data->cols; j++) {
        lessons[j] = (lesson){.data = data, .col = j, .err = err};
        LIN_TRY(learn_column(&lessons[j], recipe));
        rows = LIN_MAX(rows, lessons[j].entries->rows);
    }
    LIN_TRY(lin_frame_new(rows, data->cols, NULL, metadata, err));
    for (int64_t j = 0; j < data->cols; j++) {
        const lin_frame_column *learnt = lessons[j].entries->columns[0];
        LIN_TRY(lin_frame_assign(*metadata, 0, j, lessons[j].entries, err));
        LIN_TRY(lin_frame_set_name(*metadata, j, data->names[j], err));
        LIN_TRY(lin_frame_set_imputed(*metadata, j, learnt->imputed, err));
        (*metadata)->columns[j]->distinct = learnt->distinct;
    }
    return LIN_OK;
}

lin_status lin_transform_learn(const char *spec, const lin_frame *data, lin_frame **metadata,
                               lin_error *err)
{
    lin_frame_recipe recipe;
    lin_frame *learnt = NULL;
    lesson *lessons = calloc((size_t)data->cols + 1, sizeof *lessons);
    lin_status status = lin_frame_recipe_parse(spec, data, &recipe, err);
    if (!lessons) status = lin_fail_memory(err);
    if (status == LIN_OK) status = learn_all(&recipe, data, lessons, &learnt, err);
    for (int64_t j = 0; lessons && j < data->cols; j++)
        lin_frame_release(lessons[j].entries);
    free(lessons);
    lin_frame_recipe_free(&recipe);
    return lin_frame_deliver(learnt, status, metadata);
}
