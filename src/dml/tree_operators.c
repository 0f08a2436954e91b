#include "dml/tree_operators.h"

#include "trees/boost.h"
#include "trees/params_text.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Matrices as bytes and floats ---------------------------------------------------------- */

lin_status dml_column_of_bytes(lin_engine *engine, const lin_text *bytes, lin_value **out,
                               lin_error *err)
{
    lin_tile tile;
    LIN_TRY(lin_text_status(bytes, err));
    LIN_TRY(lin_matrix_new(lin_engine_memory(engine), (int64_t)bytes->length, 1, LIN_NOWHERE, out,
                           err));
    LIN_TRY(lin_value_pin(*out, LIN_HOST, LIN_WRITE, &tile, err));
    for (size_t i = 0; i < bytes->length; i++)
        tile.data[i] = (unsigned char)bytes->data[i];
    lin_value_unpin(*out, LIN_HOST);
    return LIN_OK;
}

static lin_status bytes_of_column(const lin_value *column, const char *what, lin_text *out,
                                  lin_error *err)
{
    lin_tile tile;
    LIN_TRY(lin_value_pin(column, LIN_HOST, LIN_READ, &tile, err));
    for (int64_t i = 0; tile.cols == 1 && i < tile.rows; i++) {
        double cell = tile.data[i * tile.stride];
        if (!(cell >= 0 && cell <= UCHAR_MAX) || cell != floor(cell)) break;
        unsigned char byte = (unsigned char)cell;
        lin_text_append(out, (const char *)&byte, 1);
    }
    lin_value_unpin(column, LIN_HOST);
    LIN_TRY(lin_text_status(out, err));
    if (column->cols == 1 && (int64_t)out->length == column->rows) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT, "%s must be a column of bytes, as gbdt makes it", what);
}

/* Columns [first, first + count). The caller frees *out, on failure too. */
static lin_status floats_of(const lin_value *matrix, int64_t first, int64_t count, float **out,
                            lin_error *err)
{
    lin_tile tile;
    float *floats = *out = calloc((size_t)(matrix->rows * count) + 1, sizeof *floats);
    if (!floats) return lin_fail_memory(err);
    LIN_TRY(lin_value_pin(matrix, LIN_HOST, LIN_READ, &tile, err));
    for (int64_t i = 0; i < tile.rows; i++)
        for (int64_t j = 0; j < count; j++)
            *floats++ = (float)tile.data[i * tile.stride + first + j];
    lin_value_unpin(matrix, LIN_HOST);
    return LIN_OK;
}

/* The caller unpins the matrix. */
static lin_status pin_table(const lin_value *matrix, lin_table *out, lin_error *err)
{
    lin_tile tile;
    LIN_TRY(lin_value_pin(matrix, LIN_HOST, LIN_READ, &tile, err));
    *out = (lin_table){tile.rows, tile.cols, LIN_FLOAT64, tile.data, tile.stride, .missing = NAN};
    return LIN_OK;
}

/* ---- Training ------------------------------------------------------------------------------ */

static lin_status read_params(const lin_value *column, int64_t features, lin_tree_params *params,
                              lin_error *err)
{
    lin_text text = {0};
    lin_status status = bytes_of_column(column, "the parameters", &text, err);
    for (size_t at = 0; status == LIN_OK && at < text.length;) {
        const char *key = text.data + at;
        at = LIN_MIN(at + strlen(key) + 1, text.length);
        status = lin_tree_params_set(params, key, text.data + at, err);
        at += strlen(text.data + at) + 1;
    }
    lin_text_free(&text);
    return status == LIN_OK ? lin_tree_params_finish(params, NULL, features, err) : status;
}

static lin_status boost(lin_engine *engine, const lin_value *x, lin_targets targets,
                        const lin_tree_params *params, lin_model **out, lin_error *err)
{
    lin_data_set data = {.targets = targets};
    LIN_TRY(pin_table(x, &data.table, err));
    lin_status status =
        lin_boost(engine, &(lin_training){.params = params, .train = &data}, out, err);
    lin_value_unpin(x, LIN_HOST);
    return status;
}

static lin_status train(lin_engine *engine, lin_value *const *inputs, const lin_param *literals,
                        lin_value **out, lin_error *err)
{
    const lin_value *x = inputs[0], *y = inputs[1];
    bool weighted = literals[0].integer != 0;
    int columns = (int)(y->cols - weighted);
    lin_tree_params params = lin_tree_params_default();
    float *labels = NULL, *weights = NULL;
    lin_model *model = NULL;
    lin_text bytes = {0}, warnings = {0};

    lin_status status = read_params(inputs[2], x->cols, &params, err);
    if (status == LIN_OK) status = floats_of(y, 0, columns, &labels, err);
    if (status == LIN_OK && weighted) status = floats_of(y, columns, 1, &weights, err);
    lin_targets targets = {
        .rows = y->rows, .columns = columns, .labels = labels, .weights = weights};
    if (status == LIN_OK) status = boost(engine, x, targets, &params, &model, err);
    if (status == LIN_OK)
        status = lin_model_write(model, LIN_XGBOOST_UBJSON, &bytes, &warnings, err);
    if (status == LIN_OK) status = dml_column_of_bytes(engine, &bytes, out, err);

    lin_text_free(&warnings);
    lin_text_free(&bytes);
    lin_model_free(model);
    free(weights);
    free(labels);
    lin_tree_params_free(&params);
    return status;
}

static lin_status shape_of_training(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)out;
    lin_shape x = signature->inputs[0], y = signature->inputs[1];
    if (x.rows != y.rows)
        return lin_fail(err, LIN_ERR_SHAPE, "gbdt: %s needs %" PRId64 " labels, not %" PRId64,
                        lin_describe_input(signature, 0).text, x.rows, y.rows);
    if (y.cols <= (signature->params[0].integer != 0))
        return lin_fail(err, LIN_ERR_SHAPE, "gbdt: the labels have no columns");
    return LIN_OK;
}

/* A cost rule cannot see the parameters, so it takes the default rounds and depth. */
static double typical_levels(void)
{
    lin_tree_params params = lin_tree_params_default();
    return (double)params.rounds * params.growth.max_depth;
}

static lin_cost cost_of_training(const lin_signature *signature, lin_shape result)
{
    (void)result;
    return (lin_cost){.cell_flops = typical_levels() * lin_shape_cells(signature->inputs[0])};
}

/* ---- Prediction ---------------------------------------------------------------------------- */

static lin_status matrix_of_floats(lin_engine *engine, const float *floats, int64_t rows,
                                   int64_t cols, lin_value **out, lin_error *err)
{
    lin_tile tile;
    LIN_TRY(lin_matrix_new(lin_engine_memory(engine), rows, cols, LIN_NOWHERE, out, err));
    LIN_TRY(lin_value_pin(*out, LIN_HOST, LIN_WRITE, &tile, err));
    for (int64_t i = 0; i < rows * cols; i++)
        tile.data[i] = floats[i];
    lin_value_unpin(*out, LIN_HOST);
    return LIN_OK;
}

static lin_status apply(lin_engine *engine, const lin_model *model, const lin_value *x,
                        lin_prediction kind, lin_value **out, lin_error *err)
{
    const lin_model_header *header = lin_model_describe(model);
    int64_t cols = header->outputs;
    if (kind == LIN_PREDICT_SHAP) cols *= (int64_t)header->feature_count + 1;
    LIN_TRY(lin_matrix_check_size(x->rows, cols, err));

    lin_table table;
    LIN_TRY(pin_table(x, &table, err));
    float *floats = calloc((size_t)(x->rows * cols) + 1, sizeof *floats);
    lin_predicting request = {.table = &table, .kind = kind, .out = floats};
    lin_status status =
        floats ? lin_model_predict(engine, model, &request, err) : lin_fail_memory(err);
    lin_value_unpin(x, LIN_HOST);
    if (status == LIN_OK) status = matrix_of_floats(engine, floats, x->rows, cols, out, err);
    free(floats);
    return status;
}

static lin_status predict(lin_engine *engine, lin_value *const *inputs, const lin_param *literals,
                          lin_value **out, lin_error *err)
{
    lin_text bytes = {0};
    lin_model *model = NULL;
    lin_status status = bytes_of_column(inputs[1], "the model", &bytes, err);
    if (status == LIN_OK)
        status = lin_model_parse(lin_text_string(&bytes), bytes.length, "the model", &model, err);
    lin_text_free(&bytes);
    if (status == LIN_OK)
        status = apply(engine, model, inputs[0], (lin_prediction)literals[0].integer, out, err);
    lin_model_free(model);
    return status;
}

static lin_status shape_of_prediction(const lin_signature *signature, lin_shape *out,
                                      lin_error *err)
{
    (void)out;
    int64_t kind = signature->params[0].integer;
    if (kind >= LIN_PREDICT_VALUE && kind <= LIN_PREDICT_SHAP) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "there is no kind of prediction number %" PRId64, kind);
}

static lin_cost cost_of_prediction(const lin_signature *signature, lin_shape result)
{
    (void)result;
    return (lin_cost){.cell_flops = typical_levels() * (double)signature->inputs[0].rows};
}

lin_status lin_register_tree_operators(lin_registry *registry, lin_error *err)
{
    static const lin_op rows[] = {
        {.name = "gbdt",
         .opcode = "gbdt",
         .doc = "Boosted trees, as a column of the model file's bytes.",
         .arity = 3,
         .params = "i",
         .flags = LIN_OP_PURE,
         .shape = shape_of_training,
         .cost = cost_of_training,
         .compose = train},
        {.name = "gbdtPredict",
         .opcode = "gbdtPredict",
         .doc = "What boosted trees predict for each row.",
         .arity = 2,
         .params = "i",
         .flags = LIN_OP_PURE,
         .shape = shape_of_prediction,
         .cost = cost_of_prediction,
         .compose = predict},
    };
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
