/* model_uses.h: does all that can be done with a model, and checks that the answers agree. */
#ifndef LIN_FUZZ_MODEL_USES_H
#define LIN_FUZZ_MODEL_USES_H

#include "api/context.h"
#include "fuzz/harness.h"
#include "trees/model_state.h"

#include <float.h>
#include <stdlib.h>

enum { ROWS = 9, MOST_COLUMNS = 24, MOST_OUTPUTS = 64, MOST_FEATURES = 1 << 16 };

/* Sparse rows, with an entry for each feature or else for the first that are used. */
typedef struct sample_rows {
    double cells[ROWS * MOST_COLUMNS];
    int32_t indices[ROWS * MOST_COLUMNS];
    int64_t starts[ROWS + 1];
    lin_table table;
} sample_rows;

static void make_rows(const lin_model *model, sample_rows *out)
{
    static const double cells[] = {NAN,  0,   1,     2,        3,         -1,   0.5, 31,      32,
                                   -0.5, 2.5, 1e300, INFINITY, -INFINITY, 1e-9, 3e9, 16777215};
    lin_error err;
    lin_feature_use *uses = NULL;
    size_t used = 0, features = (size_t)model->header.feature_count;
    FUZZ_EXPECT(lin_model_feature_uses(model, &uses, &used, &err) == LIN_OK);
    size_t width = features <= MOST_COLUMNS ? features : LIN_MIN(used, MOST_COLUMNS);
    for (size_t row = 0; row <= ROWS; row++)
        out->starts[row] = (int64_t)(row * width);
    for (size_t i = 0; i < ROWS * width; i++) {
        out->cells[i] = cells[(2 * (i / width) + i % width * 5) % LIN_COUNT(cells)];
        out->indices[i] = width == features ? (int32_t)(i % width) : uses[i % width].feature;
    }
    out->table = (lin_table){.rows = ROWS,
                             .cols = (int64_t)features,
                             .type = LIN_FLOAT64,
                             .cells = out->cells,
                             .stride = (int64_t)width,
                             .row_starts = out->starts,
                             .indices = out->indices,
                             .missing = NAN};
    free(uses);
}

static size_t result_count(const lin_model *model, lin_prediction kind)
{
    size_t each = kind == LIN_PREDICT_SHAP ? (size_t)model->header.feature_count + 1 : 1;
    return ROWS *
           (kind == LIN_PREDICT_LEAF ? model->trees.count : (size_t)model->header.outputs * each);
}

/* NULL after a refusal. The caller frees them. */
static float *predicted(const lin_model *model, const lin_table *table, lin_prediction kind)
{
    lin_error err;
    lin_predicting request = {.table = table,
                              .kind = kind,
                              .out = calloc(LIN_MAX(result_count(model, kind), 1), sizeof(float))};
    FUZZ_EXPECT(request.out);
    if (fuzz_succeeded(lin_model_predict(fuzz_context()->engine, model, &request, &err), &err))
        return request.out;
    free(request.out);
    return NULL;
}

static void expect_margins(const lin_model *model, const lin_table *table, const float *wanted,
                           double tolerance)
{
    float *got = predicted(model, table, LIN_PREDICT_MARGIN);
    FUZZ_EXPECT(got);
    for (size_t i = 0; i < result_count(model, LIN_PREDICT_MARGIN); i++)
        FUZZ_EXPECT(got[i] == wanted[i] || (isnan(got[i]) && isnan(wanted[i])) ||
                    fabs((double)got[i] - wanted[i]) <= tolerance);
    free(got);
}

/* What rounding can do to a margin. Infinite if sums may overflow. */
static double rounding_of(const lin_model *model)
{
    double total = 1;
    for (int output = 0; output < model->header.outputs; output++)
        total += fabsf(lin_model_base_margin(model, output));
    for (size_t t = 0; t < model->trees.count; t++)
        for (size_t i = 0; i < model->trees.items[t].node_count; i++)
            total += fabs(model->trees.items[t].nodes[i].value);
    return total < FLT_MAX / 4 ? 1e-4 * total : INFINITY;
}

/* Leaves are found by one walker, and the margins of most models by another. */
static void check_leaves(const lin_model *model, const lin_table *table, const float *margins)
{
    float *leaves = predicted(model, table, LIN_PREDICT_LEAF);
    FUZZ_EXPECT(leaves);
    for (size_t i = 0; i < result_count(model, LIN_PREDICT_MARGIN); i++) {
        size_t row = i / (size_t)model->header.outputs;
        int output = (int)(i % (size_t)model->header.outputs);
        double sum = lin_model_base_margin(model, output);
        for (size_t t = 0; t < model->trees.count; t++) {
            const lin_model_tree *tree = &model->trees.items[t];
            size_t leaf = (size_t)leaves[row * model->trees.count + t];
            FUZZ_EXPECT(leaf < tree->node_count && tree->nodes[leaf].left == -1);
            if (tree->output == output) sum += tree->nodes[leaf].value;
            if (model->maker != LIN_BY_LIGHTGBM) sum = (float)sum;
        }
        FUZZ_EXPECT((float)sum == margins[i] || (isnan(sum) && isnan(margins[i])));
    }
    free(leaves);
}

static void check_shap(const lin_model *model, const lin_table *table, const float *margins)
{
    size_t width = (size_t)model->header.feature_count + 1;
    float *shares = predicted(model, table, LIN_PREDICT_SHAP);
    double tolerance = rounding_of(model);
    for (size_t i = 0; shares && i < result_count(model, LIN_PREDICT_MARGIN); i++) {
        double sum = 0;
        for (size_t feature = 0; feature < width; feature++)
            sum += shares[i * width + feature];
        FUZZ_EXPECT(isinf(tolerance) || fabs(sum - margins[i]) <= tolerance);
    }
    free(shares);
}

static void check_dense_rows(const lin_model *model, lin_table table, const float *margins)
{
    table.row_starts = NULL;
    table.indices = NULL;
    expect_margins(model, &table, margins, 0);
    check_shap(model, &table, margins);
    table.columns = model->columns;
    free(predicted(model, &table, LIN_PREDICT_VALUE));
}

static bool has_sets(const lin_model *model)
{
    for (size_t t = 0; t < model->trees.count; t++)
        if (model->trees.items[t].category_count > 0) return true;
    return false;
}

/* A bare array holds codes for one maker, and may hold categories for another. */
static bool converts_exactly(const lin_model *model, const lin_text *warnings)
{
    for (int32_t i = 0; model->columns && i < model->header.feature_count; i++)
        if (model->columns[i].categories) return false;
    return !has_sets(model) && !strstr(lin_text_string(warnings), "1e-35") &&
           model->attributes.count == 0 && isfinite(rounding_of(model));
}

static void check_saving(const lin_model *model, lin_model_format format, const lin_table *table,
                         const float *margins)
{
    lin_error err;
    lin_text text = {0}, warnings = {0};
    lin_model *copy = NULL;
    if (fuzz_succeeded(lin_model_write(model, format, &text, &warnings, &err), &err)) {
        FUZZ_EXPECT(lin_model_parse(text.data, text.length, "copy", &copy, &err) == LIN_OK);
        FUZZ_EXPECT(copy->trees.count == model->trees.count);
        if (format != LIN_LIGHTGBM_TEXT ||
            (model->maker == LIN_BY_LIGHTGBM && !lin_model_attribute(model, LIN_MISSING_ATTRIBUTE)))
            expect_margins(copy, table, margins, 0);
        else if (converts_exactly(model, &warnings) && table->stride == table->cols)
            expect_margins(copy, table, margins, rounding_of(model));
    }
    lin_model_free(copy);
    lin_text_free(&text);
    lin_text_free(&warnings);
}

static void check_copies(const lin_model *model, const lin_table *table, const float *margins)
{
    lin_error err;
    lin_model *copy = NULL, *later = NULL, *joint = NULL;
    int rounds = lin_model_rounds(model);
    FUZZ_EXPECT(lin_model_slice(model, (lin_rounds){0, rounds, 1}, &copy, &err) == LIN_OK);
    expect_margins(copy, table, margins, 0);
    FUZZ_EXPECT(lin_model_slice(model, (lin_rounds){rounds / 2, rounds, 2}, &later, &err) ==
                LIN_OK);
    if (fuzz_succeeded(lin_model_extend(model, later, &joint, &err), &err))
        free(predicted(joint, table, LIN_PREDICT_VALUE));
    lin_model_free(copy);
    lin_model_free(later);
    lin_model_free(joint);
}

static void use_model(const lin_model *model)
{
    sample_rows rows;
    make_rows(model, &rows);
    float *margins = predicted(model, &rows.table, LIN_PREDICT_MARGIN);
    FUZZ_EXPECT(margins);
    check_leaves(model, &rows.table, margins);
    check_copies(model, &rows.table, margins);
    if (rows.table.stride == rows.table.cols) check_dense_rows(model, rows.table, margins);
    for (int format = 0; format <= LIN_LIGHTGBM_TEXT; format++)
        if (format != LIN_LIGHTGBM_TEXT || rows.table.stride == rows.table.cols)
            check_saving(model, (lin_model_format)format, &rows.table, margins);
    free(margins);

    for (size_t row = 0; row <= ROWS; row++) /* all entries but the first row's are absent */
        rows.starts[row] = row > 0 ? rows.table.stride : 0;
    margins = predicted(model, &rows.table, LIN_PREDICT_MARGIN);
    FUZZ_EXPECT(margins);
    check_leaves(model, &rows.table, margins);
    free(margins);
}

/* Models of vast width only load, or they would take most of the time. */
static void fuzz_model(const uint8_t *data, size_t size)
{
    lin_error err;
    lin_model *model = NULL;
    lin_status status = lin_model_parse((const char *)data, size, "input", &model, &err);
    FUZZ_EXPECT(status == LIN_OK || status == LIN_ERR_FORMAT || status == LIN_ERR_UNSUPPORTED);
    if (fuzz_succeeded(status, &err) && model->header.outputs <= MOST_OUTPUTS &&
        model->header.feature_count <= MOST_FEATURES)
        use_model(model);
    lin_model_free(model);
}

#endif
