#include "transform/recipe.h"

#include "base/guess.h"
#include "transform/loose_json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The codings come first, by their numbers. */
enum { DUMMYCODE = LIN_CODING_EMBEDDING + 1, OMIT, IMPUTE, METHODS };
static const char *const methods[METHODS] = {[LIN_CODING_RECODE] = "recode",
                                             [LIN_CODING_HASH] = "hash",
                                             [LIN_CODING_BIN] = "bin",
                                             [LIN_CODING_WORDS] = "bag_of_words",
                                             [LIN_CODING_EMBEDDING] = "word_embedding",
                                             [DUMMYCODE] = "dummycode",
                                             [OMIT] = "omit",
                                             [IMPUTE] = "impute"};

static bool is_quoted(const char *quoted, const char *name)
{
    size_t length = strlen(name);
    return *quoted == '"' && strncmp(quoted + 1, name, length) == 0 &&
           strcmp(quoted + 1 + length, "\"") == 0;
}

int64_t lin_find_column(const lin_frame *frame, const char *name)
{
    for (int64_t j = 0; j < frame->cols; j++) {
        char buffer[LIN_NUMBER_TEXT_SIZE];
        const char *own = lin_frame_name(frame, j, buffer);
        if (strcmp(own, name) == 0 || is_quoted(own, name) || is_quoted(name, own)) return j;
    }
    return -1;
}

static const char *advise(const lin_frame *frame, const lin_guess *guess)
{
    if (*guess->typed >= '0' && *guess->typed <= '9')
        return "\nTo give ids in place of names, add \"ids\": true.";
    if (*guess->note || frame->cols == 0) return guess->note;
    if (!frame->names[0]) return "\nIts columns have no names: read it with header=TRUE.";
    if (frame->cols == 1 && strpbrk(frame->names[0], ",;|\t"))
        return "\nIt has one column, whose name holds a separator: read it with that as sep.";
    return "";
}

static lin_status find_column(const lin_frame *frame, json_object *item, bool by_id, int64_t *col,
                              lin_error *err)
{
    if (by_id) {
        LIN_TRY(lin_spec_as_count(item, "a column's id", col, err));
        --*col;
        return LIN_OK;
    }
    if (!item)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the spec lacks a column's name\n%s",
                        "To give ids in place of names, add \"ids\": true.");
    lin_guess guess = {.typed = lin_spec_as_text(item)};
    *col = lin_find_column(frame, guess.typed);
    if (*col >= 0) return LIN_OK;
    char buffer[LIN_NUMBER_TEXT_SIZE];
    for (int64_t j = 0; j < frame->cols; j++)
        lin_consider(&guess, lin_frame_name(frame, j, buffer));
    return lin_fail(err, LIN_ERR_ARGUMENT,
                    "the spec names a column \"%.40s\", which the frame does not have%s",
                    guess.typed, advise(frame, &guess));
}

static lin_status parse_bins(const json_object *item, lin_column_recipe *column, lin_error *err)
{
    static const char *const ways[] = {"equi-width", "equi-height", "equi-height-approx", NULL};
    int way = -1;
    LIN_TRY(lin_spec_choice(item, "method", ways, &way, err));
    column->equal_heights = way > 0;
    column->bins = 1;
    return lin_spec_count(item, "numbins", &column->bins, err);
}

static lin_status parse_imputing(const json_object *item, lin_column_recipe *column, lin_error *err)
{
    static const char *const ways[] = {"global_mean", "global_mode", "constant", NULL};
    int way = -1;
    LIN_TRY(lin_spec_choice(item, "method", ways, &way, err));
    column->imputing = (lin_imputing)(LIN_IMPUTE_MEAN + way);
    column->constant = json_object_get_string(json_object_object_get(item, "value"));
    if (column->constant || column->imputing != LIN_IMPUTE_CONSTANT) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "the spec imputes a constant, but lacks its value");
}

static lin_status apply_item(int method, const json_object *item, int64_t col,
                             lin_frame_recipe *recipe, lin_error *err)
{
    lin_column_recipe *column = &recipe->columns[col];
    if (method == IMPUTE) return parse_imputing(item, column, err);
    if (method == OMIT) {
        column->omit = true;
        return LIN_OK;
    }
    if (method == DUMMYCODE) {
        column->dummy = true;
        if (column->coding == LIN_CODING_PASS) column->coding = LIN_CODING_RECODE;
        if (column->coding < LIN_CODING_WORDS) return LIN_OK;
    }
    if (column->coding != LIN_CODING_PASS && (int)column->coding != method)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "the spec asks for both %s and %s of column %" PRId64,
                        methods[column->coding], methods[method], col + 1);
    column->coding = (lin_coding)method;
    return method == LIN_CODING_BIN ? parse_bins(item, column, err) : LIN_OK;
}

static lin_status apply_method(int method, const lin_frame *frame, lin_frame_recipe *recipe,
                               lin_error *err)
{
    json_object *list = json_object_object_get(recipe->spec, methods[method]);
    if (!list) return LIN_OK;
    bool by_id = recipe->by_ids || json_object_is_type(list, json_type_object);
    if (json_object_is_type(list, json_type_object))
        list = json_object_object_get(list, "attributes");
    if (!json_object_is_type(list, json_type_array))
        return lin_fail(err, LIN_ERR_ARGUMENT, "in the spec, %s must list columns, in brackets",
                        methods[method]);

    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i), *name = item;
        if (method == LIN_CODING_BIN || method == IMPUTE) {
            if (!json_object_is_type(item, json_type_object))
                return lin_fail(err, LIN_ERR_ARGUMENT,
                                "in the spec, %s must list objects with %s and a method",
                                methods[method], by_id ? "an id" : "a name");
            name = json_object_object_get(item, by_id ? "id" : "name");
        }
        int64_t col;
        LIN_TRY(find_column(frame, name, by_id, &col, err));
        /* As in SystemDS, a spec may serve a frame that has only its first columns. */
        if (col < frame->cols) LIN_TRY(apply_item(method, item, col, recipe, err));
    }
    return LIN_OK;
}

static lin_status check_key(const char *key, lin_error *err)
{
    /* SystemDS knows "scale", and does nothing with it. */
    if (!strcmp(key, "ids") || !strcmp(key, "K") || !strcmp(key, "scale")) return LIN_OK;
    if (!strcmp(key, "udf"))
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "the spec's method \"udf\" is not supported\n%s",
                        "Call the function on the encoded columns.");
    lin_guess guess = {.typed = key};
    for (int method = LIN_CODING_RECODE; method < METHODS; method++) {
        if (!strcmp(key, methods[method])) return LIN_OK;
        lin_consider(&guess, methods[method]);
    }
    return lin_fail(err, LIN_ERR_ARGUMENT, "the spec has an unknown method \"%.40s\"%s", key,
                    guess.note);
}

lin_status lin_frame_recipe_parse(const char *spec, const lin_frame *frame, lin_frame_recipe *out,
                                  lin_error *err)
{
    *out = (lin_frame_recipe){.columns = calloc((size_t)frame->cols + 1, sizeof *out->columns)};
    if (!out->columns) return lin_fail_memory(err);
    LIN_TRY(lin_parse_spec(spec, &out->spec, err));
    for (struct lh_entry *entry = lh_table_head(json_object_get_object(out->spec)); entry;
         entry = lh_entry_next(entry))
        LIN_TRY(check_key(lh_entry_k(entry), err));
    LIN_TRY(lin_spec_flag(out->spec, "ids", &out->by_ids, err));
    for (int method = LIN_CODING_RECODE; method < METHODS; method++)
        LIN_TRY(apply_method(method, frame, out, err));
    return lin_spec_count(out->spec, "K", &out->hash_range, err);
}

void lin_frame_recipe_free(lin_frame_recipe *recipe)
{
    json_object_put(recipe->spec);
    free(recipe->columns);
}
