/* coder.c: metadata, parsed for looking things up. */
#include "io/fields.h"
#include "transform/transform.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static lin_span unquoted(lin_span text)
{
    bool quoted = lin_span_length(text) >= 2 && (*text.begin == '"' || *text.begin == '\'') &&
                  text.end[-1] == *text.begin;
    return (lin_span){text.begin + quoted, text.end - quoted};
}

/* At the last dot. A file puts a whole entry in quotes if its token holds the separator. */
static bool split_entry(const char *entry, lin_span *first, lin_span *second)
{
    const size_t dot = strlen(LIN_ENTRY_DOT);
    lin_span whole = unquoted(lin_span_of(entry));
    for (size_t end = lin_span_length(whole); end >= dot; end--) {
        if (memcmp(whole.begin + end - dot, LIN_ENTRY_DOT, dot) != 0) continue;
        *first = (lin_span){whole.begin, whole.begin + end - dot};
        *second = (lin_span){whole.begin + end, whole.end};
        return true;
    }
    return false;
}

/* LIN_ERR_FORMAT comes without a message. */
static lin_status add_entry(lin_column_coder *column, const char *entry, lin_error *err)
{
    lin_span first, second = lin_span_of(entry);
    lin_coding coding = column->recipe->coding;
    if (coding != LIN_CODING_HASH && !split_entry(entry, &first, &second)) return LIN_ERR_FORMAT;
    if (coding == LIN_CODING_BIN) {
        lin_bin bin;
        if (!lin_parse_cell(first, &bin.low) || !lin_parse_cell(second, &bin.high))
            return LIN_ERR_FORMAT;
        column->range++;
        return LIN_PUSH(&column->bins, bin, err);
    }
    int64_t code;
    if (!lin_parse_whole(second, &code) || code < 1 || code > INT32_MAX) return LIN_ERR_FORMAT;
    column->range = LIN_MAX(column->range, code);
    if (coding == LIN_CODING_HASH) return LIN_OK;

    int32_t index;
    LIN_TRY(lin_names_code(&column->tokens, first.begin, lin_span_length(first), &index, err));
    if ((size_t)index >= column->codes.count) return LIN_PUSH(&column->codes, (int32_t)code, err);
    column->codes.items[index] = (int32_t)code;
    return LIN_OK;
}

static lin_status add_entries(lin_column_coder *column, const lin_frame *metadata, int64_t col,
                              lin_error *err)
{
    lin_coding coding = column->recipe->coding;
    const char *form = coding == LIN_CODING_HASH  ? "the number of codes"
                       : coding == LIN_CODING_BIN ? "a bin, such as 0.0" LIN_ENTRY_DOT "2.5"
                                                  : "a token and its code, such as a" LIN_ENTRY_DOT
                                                    "1";
    for (int64_t i = 0; i < metadata->rows; i++) {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        const char *entry = lin_token_at(metadata, i, col, buffer);
        lin_status status = entry ? add_entry(column, entry, err) : LIN_OK;
        if (status == LIN_ERR_FORMAT)
            return lin_fail(err, status,
                            "row %" PRId64 ", column %" PRId64 " of the metadata is \"%.40s\", "
                            "not %s\nUse the spec that the metadata was made with.",
                            i + 1, col + 1, entry, form);
        LIN_TRY(status);
    }
    if (column->range > 0 || (coding != LIN_CODING_HASH && coding != LIN_CODING_BIN)) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT, "column %" PRId64 " of the metadata lacks %s\n%s", col + 1,
                    form, "Use the spec that the metadata was made with.");
}

/* A token gives its code. As in SystemDS, a number stands in as it is, even for a bin. */
static lin_status find_stand_in(lin_column_coder *column, const lin_frame *metadata, int64_t col,
                                lin_error *err)
{
    const char *imputed = metadata->columns[col]->imputed;
    if (!imputed)
        return lin_fail(err, LIN_ERR_FORMAT,
                        "the metadata has no value to impute in column %" PRId64 "\n"
                        "It must be learnt with impute, from a column that has values.",
                        col + 1);
    lin_span text = lin_span_of(imputed), bare = unquoted(text);
    bool recoded = column->recipe->coding == LIN_CODING_RECODE;
    if (!recoded && lin_parse_cell(bare, &column->stand_in)) return LIN_OK;
    int32_t index = lin_names_find(&column->tokens, text.begin, lin_span_length(text));
    if (index < 0) index = lin_names_find(&column->tokens, bare.begin, lin_span_length(bare));
    if (index < 0 || !column->codes.items)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "cannot impute \"%.40s\" in column %" PRId64 ": it is not %s", imputed,
                        col + 1, recoded ? "among the column's values" : "a number");
    column->stand_in = column->codes.items[index];
    return LIN_OK;
}

static lin_status match_column(const lin_coder *coder, const lin_frame *like,
                               const lin_frame *metadata, int64_t col, int64_t *out, lin_error *err)
{
    char buffer[LIN_NUMBER_TEXT_SIZE], other[LIN_NUMBER_TEXT_SIZE];
    const char *name = lin_frame_name(like, col, buffer);
    *out = col;
    if (col < metadata->cols &&
        (coder->recipe.by_ids || strcmp(name, lin_frame_name(metadata, col, other)) == 0))
        return LIN_OK;
    if (coder->recipe.by_ids)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the metadata has %" PRId64 " columns, so none for column %" PRId64,
                        metadata->cols, col + 1);
    *out = lin_find_column(metadata, name);
    if (*out >= 0) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "the metadata has no column \"%.40s\"\n%s", name,
                    "To keep its names in a CSV file, write it with header=TRUE.");
}

static lin_status measure(const lin_coder *coder, lin_column_coder *column, bool has_embedding,
                          lin_error *err)
{
    const lin_column_recipe *recipe = column->recipe;
    column->width = recipe->coding == LIN_CODING_WORDS ? column->range
                    : recipe->dummy                    ? LIN_MAX(column->range, 1)
                                                       : 1;
    if (recipe->coding != LIN_CODING_EMBEDDING) return LIN_OK;
    if (!has_embedding)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "word_embedding needs transformapply's argument embedding");
    if (coder->embedding.rows < column->range)
        return lin_fail(err, LIN_ERR_SHAPE,
                        "the embedding has %" PRId64 " rows, but the codes go up to %" PRId64,
                        coder->embedding.rows, column->range);
    column->width = coder->embedding.cols;
    return LIN_OK;
}

lin_status lin_coder_init(lin_coder *coder, const char *spec, const lin_frame *like,
                          const lin_frame *metadata, const lin_tile *embedding, lin_error *err)
{
    *coder = (lin_coder){.columns = calloc((size_t)like->cols + 1, sizeof *coder->columns)};
    if (!coder->columns) return lin_fail_memory(err);
    coder->cols = like->cols;
    if (embedding) coder->embedding = *embedding;
    LIN_TRY(lin_frame_recipe_parse(spec, like, &coder->recipe, err));
    for (int64_t j = 0; j < like->cols; j++) {
        const lin_column_recipe *recipe = &coder->recipe.columns[j];
        lin_column_coder *column = &coder->columns[j];
        *column = (lin_column_coder){.recipe = recipe, .stand_in = NAN, .first = coder->width};
        bool coded = recipe->coding != LIN_CODING_PASS;
        bool imputed = recipe->imputing != LIN_IMPUTE_NOTHING;
        int64_t col = j;
        if (coded || imputed) LIN_TRY(match_column(coder, like, metadata, j, &col, err));
        if (coded) LIN_TRY(add_entries(column, metadata, col, err));
        if (imputed) LIN_TRY(find_stand_in(column, metadata, col, err));
        LIN_TRY(measure(coder, column, embedding != NULL, err));
        coder->width += column->width;
    }
    return LIN_OK;
}

void lin_coder_free(lin_coder *coder)
{
    for (int64_t j = 0; j < coder->cols; j++) {
        lin_names_free(&coder->columns[j].tokens);
        free(coder->columns[j].codes.items);
        free(coder->columns[j].bins.items);
    }
    free(coder->columns);
    lin_frame_recipe_free(&coder->recipe);
}
