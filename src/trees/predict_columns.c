/* predict_columns.c: which column feeds each of a model's slots, and how its cells are recoded. */
#include "trees/predict.h"

#include <stdlib.h>

void lin_column_match_free(lin_column_match *match)
{
    free(match->sources);
    free(match->recodings.items);
    *match = (lin_column_match){0};
}

static lin_status refuse_text(const lin_column *wanted, const lin_column *given, int32_t column,
                              const char *text, lin_error *err)
{
    const char *advice = wanted && wanted->categorical
                             ? "\nIt has no usable names for those categories, so give their codes."
                             : "";
    if (given->name)
        return lin_fail(err, LIN_ERR_TYPE,
                        "column '%s' holds the text '%s', but the model takes numbers there%s",
                        given->name, text, advice);
    return lin_fail(err, LIN_ERR_TYPE,
                    "column %d (from 0) holds the text '%s', but the model takes numbers there%s",
                    column, text, advice);
}

/* The table has names where the model has numbers or bare codes. */
static lin_status names_to_numbers(const lin_model *model, const lin_column *wanted,
                                   const lin_column *given, int32_t column, lin_column_match *match,
                                   lin_error *err)
{
    /* XGBoost trains on a category's place in a data frame, but on its value in an array. */
    bool may_be_places = model->maker == LIN_BY_XGBOOST && wanted && wanted->categorical;
    for (size_t code = 0; code < given->category_count; code++) {
        lin_recoding recoding = {.from = (double)code};
        const char *name = given->categories[code];
        if (!lin_name_as_number(name, &recoding.to))
            return refuse_text(wanted, given, column, name, err);
        if (may_be_places && recoding.to != recoding.from)
            return lin_fail(err, LIN_ERR_TYPE,
                            "the category %s in column %d (from 0) could have the code %s or %zu\n"
                            "The model has no usable names for those categories, so give their "
                            "codes as plain numbers.",
                            name, column, name, code);
        LIN_TRY(LIN_PUSH(&match->recodings, recoding, err));
    }
    return LIN_OK;
}

static lin_status names_to_codes(const lin_model *model, const lin_name_index *known,
                                 const lin_column *given, lin_column_match *match, lin_error *err)
{
    double unseen = model->xgboost_trees > 0 ? -1 : NAN;
    for (size_t code = 0; code < given->category_count; code++) {
        const char *name = given->categories[code];
        int64_t found = model->maker == LIN_BY_LINEAL ? lin_category_find(known, name)
                                                      : lin_peer_category_find(known, name);
        lin_recoding recoding = {(double)code, found < 0 ? unseen : (double)found};
        LIN_TRY(LIN_PUSH(&match->recodings, recoding, err));
    }
    return LIN_OK;
}

static lin_status match_categories(const lin_model *model, const lin_column *wanted,
                                   const lin_column *given, lin_slot_source *source,
                                   lin_column_match *match, lin_error *err)
{
    bool given_names = given && given->categories, recoded = true;
    lin_status status = LIN_OK;
    if (!wanted || !wanted->categories) {
        if (!given_names) return LIN_OK;
        status = names_to_numbers(model, wanted, given, source->column, match, err);
    } else {
        lin_name_index known;
        LIN_TRY(lin_name_index_new(wanted->categories, wanted->category_count, &known, err));
        /* A bare array holds codes, as the peers have it, unless our categories are numbers. */
        recoded = given_names || (given && given->name) ||
                  (model->maker == LIN_BY_LINEAL && known.number_count > 0);
        if (given_names) status = names_to_codes(model, &known, given, match, err);
        for (size_t i = 0; !given_names && recoded && i < known.number_count && status == LIN_OK;
             i++)
            status = LIN_PUSH(&match->recodings, known.numbers[i], err);
        lin_name_index_free(&known);
    }
    if (recoded)
        source->recoding_count =
            (int32_t)((int64_t)match->recodings.count - source->first_recoding);
    return status;
}

/* `columns` has each feature's column, or is NULL if they are in the same places. */
static lin_status match_slots(const lin_model *model, const lin_flat_model *flat,
                              const lin_table *table, const int32_t *columns, lin_column_match *out,
                              lin_error *err)
{
    for (int32_t slot = 0; slot < flat->slots; slot++) {
        int32_t feature = flat->slot_features[slot], column = columns ? columns[feature] : feature;
        out->sources[slot] = (lin_slot_source){column, -1, (int64_t)out->recodings.count};
        LIN_TRY(match_categories(model, model->columns ? &model->columns[feature] : NULL,
                                 table->columns && column < table->cols ? &table->columns[column]
                                                                        : NULL,
                                 &out->sources[slot], out, err));
    }
    return LIN_OK;
}

lin_status lin_match_columns(const lin_model *model, const lin_flat_model *flat,
                             const lin_table *table, lin_column_match *out, lin_error *err)
{
    int32_t features = model->header.feature_count;
    *out = (lin_column_match){.sources = calloc((size_t)flat->slots + 1, sizeof *out->sources)};
    if (!out->sources) return lin_fail_memory(err);
    if (!lin_columns_named(model->columns, features) ||
        !lin_columns_named(table->columns, table->cols)) {
        /* A sparse table is only as wide as its last entry. */
        if (!table->row_starts && table->cols != features)
            return lin_fail(err, LIN_ERR_SHAPE,
                            "the model has %d features, but the data has %lld columns", features,
                            (long long)table->cols);
        return match_slots(model, flat, table, NULL, out, err);
    }
    int32_t *columns = malloc((size_t)features * sizeof *columns);
    if (!columns) return lin_fail_memory(err);
    lin_status status = lin_model_match_names(model, table->columns, table->cols, columns, err);
    if (status == LIN_OK) status = match_slots(model, flat, table, columns, out, err);
    free(columns);
    return status;
}
