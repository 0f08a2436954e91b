#include "transform/tokenize.h"

#include "transform/java_text.h"
#include "transform/loose_json.h"
#include "transform/pattern.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SPLIT, NGRAM };
enum { OF_DOCUMENT, OF_TOKEN };
enum { COUNT, POSITION, HASH };

typedef struct options {
    int algorithm, grams_of, output;
    int64_t least_gram, most_gram, features, column;
    bool sorted, wide, padded;
    LIN_VECTOR(int64_t) keys; /* columns, from 1 */
    lin_pattern *gaps;
} options;

/* What is said of a token: its position, its count, or the count of its hash. */
typedef struct finding {
    int64_t document;
    const char *token; /* in the vocabulary; NULL for a hash */
    int64_t hash, number;
} finding;

typedef LIN_VECTOR(finding) findings;

typedef struct tokenizer {
    options asked;
    int64_t most, document;
    lin_spans words;
    lin_text gram;
    lin_names vocabulary;
    findings tokens; /* of the document in hand */
    findings kept;
    lin_error *err;
} tokenizer;

/* ---- The spec ------------------------------------------------------------------------------ */

static lin_status parse_column(json_object *value, const char *what, int64_t cols, int64_t *out,
                               lin_error *err)
{
    LIN_TRY(lin_spec_as_count(value, what, out, err));
    if (*out <= cols) return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE,
                    "in the spec, %s is %" PRId64 ", but the frame has %" PRId64 " columns", what,
                    *out, cols);
}

static lin_status parse_columns(const json_object *spec, int64_t cols, options *o, lin_error *err)
{
    json_object *keys = json_object_object_get(spec, "id_cols");
    if (!json_object_is_type(keys, json_type_array))
        return lin_fail(err, LIN_ERR_ARGUMENT, "the spec must list id_cols, in brackets");
    for (size_t i = 0; i < json_object_array_length(keys); i++) {
        int64_t key;
        LIN_TRY(
            parse_column(json_object_array_get_idx(keys, i), "one of id_cols", cols, &key, err));
        LIN_TRY(LIN_PUSH(&o->keys, key, err));
    }
    return parse_column(json_object_object_get(spec, "tokenize_col"), "tokenize_col", cols,
                        &o->column, err);
}

static lin_status parse_options(const json_object *spec, options *o, lin_error *err)
{
    static const char *const algorithms[] = {"split", "ngram", NULL};
    static const char *const grams[] = {"document", "token", NULL};
    static const char *const outputs[] = {"count", "position", "hash", NULL};
    const json_object *of_algorithm = json_object_object_get(spec, "algo_params");
    const json_object *of_output = json_object_object_get(spec, "out_params");
    *o = (options){
        .algorithm = -1, .output = -1, .least_gram = 1, .most_gram = 2, .features = 1 << 20};
    LIN_TRY(lin_spec_choice(spec, "algo", algorithms, &o->algorithm, err));
    LIN_TRY(lin_spec_choice(spec, "out", outputs, &o->output, err));
    LIN_TRY(lin_spec_flag(spec, "format_wide", &o->wide, err));
    LIN_TRY(lin_spec_flag(spec, "apply_padding", &o->padded, err));
    LIN_TRY(lin_spec_choice(of_algorithm, "ngram_type", grams, &o->grams_of, err));
    LIN_TRY(lin_spec_count(of_algorithm, "min_gram", &o->least_gram, err));
    LIN_TRY(lin_spec_count(of_algorithm, "max_gram", &o->most_gram, err));
    LIN_TRY(lin_spec_flag(of_output, "sort_alpha", &o->sorted, err));
    LIN_TRY(lin_spec_count(of_output, "num_features", &o->features, err));
    if (o->wide && o->output == COUNT)
        return lin_fail(err, LIN_ERR_ARGUMENT, "format_wide is for position and hash, not count");
    json_object *gaps = json_object_object_get(of_algorithm, "regex");
    return lin_pattern_new(gaps ? lin_spec_as_text(gaps) : "\\s+", &o->gaps, err);
}

/* ---- One document -------------------------------------------------------------------------- */

static lin_status add_token(tokenizer *t, lin_span text, int64_t position)
{
    int32_t code;
    LIN_TRY(lin_names_code(&t->vocabulary, text.begin, lin_span_length(text), &code, t->err));
    finding token = {t->document, t->vocabulary.list.items[code], .number = position};
    return LIN_PUSH(&t->tokens, token, t->err);
}

static lin_status add_letter_grams(tokenizer *t, lin_span word, int64_t position)
{
    int64_t length = lin_java_length(word);
    for (int64_t n = t->asked.least_gram; n <= LIN_MIN(t->asked.most_gram, length); n++) {
        for (int64_t i = 0; i + n <= length; i++) {
            lin_span gram = {lin_java_unit_at(word, i), lin_java_unit_at(word, i + n)};
            LIN_TRY(add_token(t, gram, position + i));
        }
    }
    return LIN_OK;
}

/* Several words are spelled "('a', 'b')", with all those quotes. */
static lin_status add_word_gram(tokenizer *t, const lin_span *words, size_t count, int64_t position)
{
    if (count == 1) return add_token(t, *words, position);
    t->gram.length = 0;
    for (size_t i = 0; i < count; i++) {
        lin_text_add(&t->gram, i == 0 ? "\"('" : "', '");
        lin_text_append(&t->gram, words[i].begin, lin_span_length(words[i]));
    }
    lin_text_add(&t->gram, "')\"");
    LIN_TRY(lin_text_status(&t->gram, t->err));
    return add_token(t, lin_span_of(t->gram.data), position);
}

/* Runs of `count` words, or each word's letters. */
static lin_status add_runs(tokenizer *t, const char *text, size_t count, bool of_letters)
{
    int64_t position = 1;
    for (size_t i = 0; i + count <= t->words.count; i++) {
        const lin_span *word = &t->words.items[i];
        /* As in SystemDS, a word is placed where it first occurs from the last word's start. */
        const char *place =
            memmem(text, (size_t)(word->end - text), word->begin, lin_span_length(*word));
        position += lin_java_length((lin_span){text, place});
        text = place;
        LIN_TRY(of_letters ? add_letter_grams(t, *word, position)
                           : add_word_gram(t, word, count, position));
    }
    return LIN_OK;
}

static lin_status find_tokens(tokenizer *t, const char *text)
{
    const options *asked = &t->asked;
    LIN_TRY(lin_pattern_split(asked->gaps, text, &t->words, t->err));
    size_t count = 0;
    for (size_t i = 0; i < t->words.count; i++)
        if (!lin_span_is_empty(t->words.items[i])) t->words.items[count++] = t->words.items[i];
    t->words.count = count;
    if (asked->algorithm == SPLIT || asked->grams_of == OF_TOKEN)
        return add_runs(t, text, 1, asked->algorithm == NGRAM);
    for (size_t n = (size_t)asked->least_gram; n <= LIN_MIN((size_t)asked->most_gram, count); n++)
        LIN_TRY(add_runs(t, text, n, false));
    return LIN_OK;
}

static int by_hash_and_token(const void *first, const void *second)
{
    const finding *a = first, *b = second;
    if (a->hash != b->hash) return a->hash < b->hash ? -1 : 1;
    return a->token && b->token ? strcmp(a->token, b->token) : 0;
}

/* Puts each token's place in a HashMap of the document's tokens where its hash would be. */
static lin_status rank_as_java(findings *tokens, lin_error *err)
{
    lin_names distinct = {0};
    int32_t *order = NULL, *ranks = calloc(tokens->count, sizeof *ranks);
    lin_status status = ranks ? LIN_OK : lin_fail_memory(err);
    for (size_t i = 0; status == LIN_OK && i < tokens->count; i++) {
        const char *token = tokens->items[i].token;
        int32_t code = 0;
        status = lin_names_code(&distinct, token, strlen(token), &code, err);
        tokens->items[i].hash = code;
    }
    if (status == LIN_OK) status = lin_java_map_order(&distinct, &order, err);
    for (size_t i = 0; status == LIN_OK && i < distinct.list.count; i++)
        ranks[order[i]] = (int32_t)i;
    for (size_t i = 0; status == LIN_OK && i < tokens->count; i++)
        tokens->items[i].hash = ranks[tokens->items[i].hash];
    free(order);
    free(ranks);
    lin_names_free(&distinct);
    return status;
}

static lin_status count_tokens(tokenizer *t)
{
    findings *tokens = &t->tokens;
    if (t->asked.output == COUNT && !t->asked.sorted) LIN_TRY(rank_as_java(tokens, t->err));
    for (size_t i = 0; t->asked.output == HASH && i < tokens->count; i++) {
        finding *token = &tokens->items[i];
        int64_t hash = lin_java_hash(lin_span_of(token->token)) % t->asked.features;
        token->hash = 1 + (hash < 0 ? hash + t->asked.features : hash);
        token->token = NULL;
    }
    qsort(tokens->items, tokens->count, sizeof *tokens->items, by_hash_and_token);
    size_t count = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        if (count == 0 || by_hash_and_token(&tokens->items[count - 1], &tokens->items[i]) != 0) {
            tokens->items[count] = tokens->items[i];
            tokens->items[count++].number = 0;
        }
        tokens->items[count - 1].number++;
    }
    tokens->count = count;
    return LIN_OK;
}

static lin_status add_document(tokenizer *t, const char *text)
{
    const options *asked = &t->asked;
    t->tokens.count = 0;
    if (text) LIN_TRY(find_tokens(t, text));
    if (asked->output != POSITION && t->tokens.count > 0) LIN_TRY(count_tokens(t));
    bool hashed = asked->output == HASH;
    finding padding = {t->document, hashed ? NULL : "", .number = hashed ? 0 : -1};
    size_t count = asked->padded ? (size_t)t->most : LIN_MIN((size_t)t->most, t->tokens.count);
    for (size_t i = 0; i < count; i++)
        LIN_TRY(LIN_PUSH(&t->kept, i < t->tokens.count ? t->tokens.items[i] : padding, t->err));
    return LIN_OK;
}

/* ---- The frame ----------------------------------------------------------------------------- */

static lin_status set_keys(const tokenizer *t, const lin_frame *documents, int64_t document,
                           lin_frame *frame, int64_t row)
{
    for (size_t k = 0; k < t->asked.keys.count; k++) {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        const char *key = lin_frame_text(documents, document, t->asked.keys.items[k] - 1, buffer);
        LIN_TRY(lin_frame_set_text(frame, row, (int64_t)k, key, t->err));
    }
    return LIN_OK;
}

static void make_integers(lin_frame *frame, int64_t col)
{
    frame->columns[col]->type = LIN_FRAME_INT64;
    memset(frame->columns[col]->present, true, (size_t)frame->rows);
}

static lin_status fill_long(const tokenizer *t, const lin_frame *documents, lin_frame **out)
{
    int64_t keys = (int64_t)t->asked.keys.count;
    int64_t numbers = keys + (t->asked.output != POSITION), tokens = 2 * keys + 1 - numbers;
    LIN_TRY(lin_frame_new((int64_t)t->kept.count, keys + 2, NULL, out, t->err));
    lin_frame *frame = *out;
    make_integers(frame, numbers);
    if (t->asked.output == HASH) make_integers(frame, tokens);
    for (int64_t i = 0; i < frame->rows; i++) {
        const finding *found = &t->kept.items[i];
        LIN_TRY(set_keys(t, documents, found->document, frame, i));
        frame->columns[numbers]->cells[i].integer = found->number;
        if (found->token)
            LIN_TRY(lin_frame_set_text(frame, i, tokens, found->token, t->err));
        else
            frame->columns[tokens]->cells[i].integer = found->hash;
    }
    return LIN_OK;
}

static lin_status fill_wide(const tokenizer *t, const lin_frame *documents, lin_frame **out)
{
    int64_t keys = (int64_t)t->asked.keys.count;
    LIN_TRY(lin_frame_new(documents->rows, keys + t->most, NULL, out, t->err));
    lin_frame *frame = *out;
    for (int64_t j = keys; t->asked.output == HASH && j < frame->cols; j++)
        make_integers(frame, j);
    size_t next = 0;
    for (int64_t i = 0; i < frame->rows; i++) {
        LIN_TRY(set_keys(t, documents, i, frame, i));
        for (int64_t j = keys; next < t->kept.count && t->kept.items[next].document == i; j++) {
            const finding *found = &t->kept.items[next++];
            if (found->token)
                LIN_TRY(lin_frame_set_text(frame, i, j, found->token, t->err));
            else if (found->hash >= 1 && found->hash <= t->most)
                frame->columns[keys + found->hash - 1]->cells[i].integer = found->number;
        }
    }
    return LIN_OK;
}

static lin_status tokenize(tokenizer *t, const json_object *spec, const lin_frame *documents,
                           lin_frame **out)
{
    if (t->most < 1 || t->most > INT32_MAX)
        return lin_fail(t->err, LIN_ERR_ARGUMENT, "max_tokens cannot be %" PRId64, t->most);
    LIN_TRY(parse_options(spec, &t->asked, t->err));
    LIN_TRY(parse_columns(spec, documents->cols, &t->asked, t->err));
    for (; t->document < documents->rows; t->document++) {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        LIN_TRY(
            add_document(t, lin_frame_text(documents, t->document, t->asked.column - 1, buffer)));
    }
    return (t->asked.wide ? fill_wide : fill_long)(t, documents, out);
}

lin_status lin_tokenize(const char *spec, const lin_frame *documents, int64_t most, lin_frame **out,
                        lin_error *err)
{
    tokenizer t = {.most = most, .err = err};
    json_object *parsed;
    lin_frame *frame = NULL;
    lin_status status = lin_parse_spec(spec, &parsed, err);
    if (status == LIN_OK) status = tokenize(&t, parsed, documents, &frame);
    json_object_put(parsed);
    lin_pattern_free(t.asked.gaps);
    free(t.asked.keys.items);
    free(t.words.items);
    free(t.tokens.items);
    free(t.kept.items);
    lin_text_free(&t.gram);
    lin_names_free(&t.vocabulary);
    return lin_frame_deliver(frame, status, out);
}
