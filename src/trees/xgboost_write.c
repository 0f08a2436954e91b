/* xgboost_write.c: a model as XGBoost's JSON or UBJSON. */
#include "base/number.h"
#include "trees/model_document.h"
#include "trees/model_state.h"
#include "trees/objective.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct writer {
    const lin_model *model;
    lin_emitter emitter;
    double leaf_scale;
    double *numbers; /* room for the longest array */
} writer;

typedef enum node_field {
    VALUE,
    MISSING_LEFT,
    LEFT,
    GAIN,
    RIGHT,
    CONDITION,
    FEATURE,
    CATEGORICAL,
    COVER
} node_field;

static void emit_count(writer *w, const char *key, size_t count)
{
    char text[LIN_NUMBER_TEXT_SIZE];
    snprintf(text, sizeof text, "%zu", count);
    lin_emit_string(&w->emitter, key, text);
}

static void emit_float_list(writer *w, const char *key, const float *values, int count)
{
    lin_text list = {0};
    for (int i = 0; i < count; i++) {
        char text[LIN_FLOAT_TEXT_SIZE];
        lin_format_float(values[i], text);
        lin_text_printf(&list, "%c%s", i == 0 ? '[' : ',', text);
    }
    lin_text_add(&list, "]");
    lin_emit_string(&w->emitter, key, lin_text_string(&list));
    w->emitter.out->failed |= list.failed;
    lin_text_free(&list);
}

/* ---- Trees --------------------------------------------------------------------------------- */

static double field_of(const writer *w, const lin_model_node *node, node_field field)
{
    switch (field) {
    case VALUE: return node->value * w->leaf_scale;
    case MISSING_LEFT: return node->missing_left;
    case LEFT: return node->left;
    case GAIN: return node->gain;
    case RIGHT: return node->right;
    case FEATURE: return node->feature;
    case CATEGORICAL: return node->categorical;
    case COVER: return node->cover;
    default:
        return node->left < 0 ? node->value * w->leaf_scale : lin_float_at_least(node->threshold);
    }
}

static void emit_field(writer *w, const lin_model_tree *tree, const char *key,
                       lin_emitted_type type, node_field field)
{
    for (size_t i = 0; i < tree->node_count; i++)
        w->numbers[i] = field_of(w, &tree->nodes[i], field);
    lin_emit_numbers(&w->emitter, key, type, w->numbers, tree->node_count);
}

static void emit_sets(writer *w, const lin_model_tree *tree)
{
    static const char *const keys[] = {"categories_nodes", "categories_segments",
                                       "categories_sizes"};
    for (size_t i = 0; i < tree->category_count; i++)
        w->numbers[i] = tree->categories[i];
    lin_emit_numbers(&w->emitter, "categories", LIN_EMIT_INT32, w->numbers, tree->category_count);
    for (size_t k = 0; k < LIN_COUNT(keys); k++) {
        size_t count = 0;
        for (size_t i = 0; tree->category_count > 0 && i < tree->node_count; i++) {
            const lin_model_node *node = &tree->nodes[i];
            double entries[] = {(double)i, node->set_start, node->set_count};
            if (node->categorical) w->numbers[count++] = entries[k];
        }
        lin_emit_numbers(&w->emitter, keys[k], k == 0 ? LIN_EMIT_INT32 : LIN_EMIT_INT64, w->numbers,
                         count);
    }
}

static void emit_tree(writer *w, size_t id)
{
    const lin_model_tree *tree = &w->model->trees.items[id];
    lin_emit_object(&w->emitter, NULL);
    emit_field(w, tree, "base_weights", LIN_EMIT_FLOAT, VALUE);
    emit_sets(w, tree);
    emit_field(w, tree, "default_left", LIN_EMIT_UINT8, MISSING_LEFT);
    lin_emit_integer(&w->emitter, "id", (int64_t)id);
    emit_field(w, tree, "left_children", LIN_EMIT_INT32, LEFT);
    emit_field(w, tree, "loss_changes", LIN_EMIT_FLOAT, GAIN);
    w->numbers[0] = INT32_MAX;
    for (size_t i = 0; i < tree->node_count; i++)
        if (tree->nodes[i].left >= 0)
            w->numbers[tree->nodes[i].left] = w->numbers[tree->nodes[i].right] = (double)i;
    lin_emit_numbers(&w->emitter, "parents", LIN_EMIT_INT32, w->numbers, tree->node_count);
    emit_field(w, tree, "right_children", LIN_EMIT_INT32, RIGHT);
    emit_field(w, tree, "split_conditions", LIN_EMIT_FLOAT, CONDITION);
    emit_field(w, tree, "split_indices", LIN_EMIT_INT32, FEATURE);
    emit_field(w, tree, "split_type", LIN_EMIT_UINT8, CATEGORICAL);
    emit_field(w, tree, "sum_hessian", LIN_EMIT_FLOAT, COVER);
    lin_emit_object(&w->emitter, "tree_param");
    emit_count(w, "num_deleted", 0);
    emit_count(w, "num_feature", (size_t)w->model->header.feature_count);
    emit_count(w, "num_nodes", tree->node_count);
    emit_count(w, "size_leaf_vector", 1);
    lin_emit_object_end(&w->emitter);
    lin_emit_object_end(&w->emitter);
}

/* ---- Categories ---------------------------------------------------------------------------- */

static void emit_encoding(writer *w, const lin_column *column)
{
    enum { INT64_TYPE = 15 };
    size_t count = column->category_count, bytes = 0;
    lin_emit_object(&w->emitter, NULL);
    if (lin_has_integer_names(column)) {
        for (size_t i = 0; i < count; i++)
            w->numbers[i] = (double)strtoll(column->categories[i], NULL, 10);
        lin_emit_integer(&w->emitter, "type", INT64_TYPE);
        lin_emit_numbers(&w->emitter, "values", LIN_EMIT_INT64, w->numbers, count);
    } else {
        w->numbers[0] = 0;
        for (size_t i = 0; i < count; i++)
            w->numbers[i + 1] = w->numbers[i] + (double)strlen(column->categories[i]);
        lin_emit_numbers(&w->emitter, "offsets", LIN_EMIT_INT32, w->numbers, count + (count > 0));
        for (size_t i = 0; i < count; i++)
            for (const char *at = column->categories[i]; *at; at++)
                w->numbers[bytes++] = (int8_t)*at;
        lin_emit_numbers(&w->emitter, "values", LIN_EMIT_INT8, w->numbers, bytes);
    }
    lin_emit_object_end(&w->emitter);
}

/* Each orders two codes, held as doubles, by the names in `names`. */
static int compare_as_integers(const void *a, const void *b, void *names)
{
    long long x = strtoll(((char **)names)[(size_t) * (const double *)a], NULL, 10);
    long long y = strtoll(((char **)names)[(size_t) * (const double *)b], NULL, 10);
    return (x > y) - (x < y);
}

static int compare_as_signed_bytes(const void *a, const void *b, void *names)
{
    const char *x = ((char **)names)[(size_t) * (const double *)a];
    const char *y = ((char **)names)[(size_t) * (const double *)b];
    for (; *x && *x == *y; x++)
        y++;
    return *x && *y ? (int8_t)*x - (int8_t)*y : (*x != 0) - (*y != 0);
}

static void emit_categories(writer *w)
{
    const lin_column *columns = w->model->columns;
    size_t features = 0, total = 0;
    for (int32_t i = 0; columns && i < w->model->header.feature_count; i++)
        if (columns[i].category_count > 0) features = (size_t)w->model->header.feature_count;

    lin_emit_object(&w->emitter, "cats");
    lin_emit_array(&w->emitter, "enc", features);
    for (size_t i = 0; i < features; i++)
        emit_encoding(w, &columns[i]);
    lin_emit_array_end(&w->emitter);
    w->numbers[0] = 0;
    for (size_t i = 0; i < features; i++)
        w->numbers[i + 1] = w->numbers[i] + (double)columns[i].category_count;
    lin_emit_numbers(&w->emitter, "feature_segments", LIN_EMIT_INT32, w->numbers,
                     features + (features > 0));
    for (size_t i = 0; i < features; i++) {
        size_t count = columns[i].category_count;
        for (size_t code = 0; code < count; code++)
            w->numbers[total + code] = (double)code;
        qsort_r(w->numbers + total, count, sizeof(double),
                lin_has_integer_names(&columns[i]) ? compare_as_integers : compare_as_signed_bytes,
                columns[i].categories);
        total += count;
    }
    lin_emit_numbers(&w->emitter, "sorted_idx", LIN_EMIT_INT32, w->numbers, total);
    lin_emit_object_end(&w->emitter);
}

/* ---- The learner --------------------------------------------------------------------------- */

static void emit_booster(writer *w)
{
    const lin_model *model = w->model;
    size_t trees = model->trees.count, rounds = model->round_ends.count;
    size_t parallel = rounds > 0 ? model->round_ends.items[0] / (size_t)model->header.outputs : 1;
    lin_emit_object(&w->emitter, "gradient_booster");
    lin_emit_object(&w->emitter, "model");
    emit_categories(w);
    lin_emit_object(&w->emitter, "gbtree_model_param");
    emit_count(w, "num_parallel_tree", LIN_MAX(parallel, 1));
    emit_count(w, "num_trees", trees);
    lin_emit_object_end(&w->emitter);
    w->numbers[0] = 0;
    for (size_t i = 0; i < rounds; i++)
        w->numbers[i + 1] = (double)model->round_ends.items[i];
    lin_emit_numbers(&w->emitter, "iteration_indptr", LIN_EMIT_UNTYPED, w->numbers, rounds + 1);
    for (size_t i = 0; i < trees; i++)
        w->numbers[i] = model->trees.items[i].output;
    lin_emit_numbers(&w->emitter, "tree_info", LIN_EMIT_UNTYPED, w->numbers, trees);
    lin_emit_array(&w->emitter, "trees", trees);
    for (size_t i = 0; i < trees; i++)
        emit_tree(w, i);
    lin_emit_array_end(&w->emitter);
    lin_emit_object_end(&w->emitter);
    lin_emit_string(&w->emitter, "name", "gbtree");
    lin_emit_object_end(&w->emitter);
}

/* A value that was never given, and so is 0, becomes XGBoost's default. */
static void emit_setting(writer *w, const char *block, const char *key, double value, double usual)
{
    char text[LIN_FLOAT_TEXT_SIZE];
    lin_format_float((float)(value > 0 ? value : usual), text);
    lin_emit_object(&w->emitter, block);
    lin_emit_string(&w->emitter, key, text);
    lin_emit_object_end(&w->emitter);
}

static void emit_objective(writer *w)
{
    const lin_model *model = w->model;
    const lin_loss *loss = &model->header.loss;
    const char *name = lin_objective_name(loss->objective);
    if (model->peer_objective && model->maker != LIN_BY_LIGHTGBM) name = model->peer_objective;
    lin_emit_object(&w->emitter, "objective");
    lin_emit_string(&w->emitter, "name", name);
    if (!strcmp(name, "survival:aft"))
        emit_setting(w, "aft_loss_param", "aft_loss_distribution_scale", 1, 1);
    switch (loss->objective) {
    case LIN_OBJECTIVE_SQUARED_LOG:
    case LIN_OBJECTIVE_ABSOLUTE: break;
    case LIN_OBJECTIVE_HUBER:
        emit_setting(w, "pseudo_huber_param", "huber_slope", loss->huber_slope, 1);
        break;
    case LIN_OBJECTIVE_POISSON:
        emit_setting(w, "poisson_regression_param", "max_delta_step", loss->poisson_step, 0.7);
        break;
    case LIN_OBJECTIVE_TWEEDIE:
        emit_setting(w, "tweedie_regression_param", "tweedie_variance_power", loss->tweedie_power,
                     1.5);
        break;
    case LIN_OBJECTIVE_QUANTILE:
        lin_emit_object(&w->emitter, "quantile_loss_param");
        emit_float_list(w, "quantile_alpha",
                        loss->quantile_count > 0 ? loss->quantiles : &(float){0.5F},
                        LIN_MAX(loss->quantile_count, 1));
        lin_emit_object_end(&w->emitter);
        break;
    case LIN_OBJECTIVE_SOFTPROB:
    case LIN_OBJECTIVE_SOFTMAX:
        lin_emit_object(&w->emitter, "softmax_multiclass_param");
        emit_count(w, "num_class", (size_t)model->header.outputs);
        lin_emit_object_end(&w->emitter);
        break;
    case LIN_OBJECTIVE_PAIRWISE:
    case LIN_OBJECTIVE_NDCG:
        lin_emit_object(&w->emitter, "lambdarank_param");
        emit_count(w, "lambdarank_num_pair_per_sample",
                   loss->pairs_per_sample > 0 ? (size_t)loss->pairs_per_sample : UINT32_MAX);
        lin_emit_string(&w->emitter, "lambdarank_pair_method", "topk");
        lin_emit_object_end(&w->emitter);
        break;
    default: emit_setting(w, "reg_loss_param", "scale_pos_weight", loss->scale_pos_weight, 1);
    }
    lin_emit_object_end(&w->emitter);
}

static void emit_attributes(writer *w, const char *lightgbm_text)
{
    const lin_model *model = w->model;
    lin_emit_object(&w->emitter, "attributes");
    for (size_t i = 0; i < model->attributes.count; i++)
        lin_emit_string(&w->emitter, model->attributes.items[i].name,
                        model->attributes.items[i].value);
    if (model->maker != LIN_BY_XGBOOST)
        lin_emit_string(&w->emitter, LIN_FORMAT_ATTRIBUTE, LIN_FORMAT_VERSION);
    if (model->maker == LIN_BY_LINEAL && model->xgboost_trees > 0)
        emit_count(w, LIN_XGBOOST_TREES_ATTRIBUTE, model->xgboost_trees);
    if (lightgbm_text) lin_emit_string(&w->emitter, LIN_LIGHTGBM_ATTRIBUTE, lightgbm_text);
    lin_emit_object_end(&w->emitter);
}

static void emit_features(writer *w, lin_text *warnings)
{
    const lin_column *columns = w->model->columns;
    size_t features = (size_t)w->model->header.feature_count, typed = 0;
    size_t named = lin_columns_named(columns, (int64_t)features) ? features : 0;
    const char *refused = NULL;
    lin_emit_array(&w->emitter, "feature_names", named);
    for (size_t i = 0; i < named; i++) {
        lin_emit_string(&w->emitter, NULL, columns[i].name);
        if (!refused && strpbrk(columns[i].name, "[]<")) refused = columns[i].name;
    }
    lin_emit_array_end(&w->emitter);
    if (refused)
        lin_text_printf(warnings,
                        "XGBoost loads this model, but its DMatrix refuses column names "
                        "with [, ] or <, such as '%s'\n",
                        refused);
    for (size_t i = 0; columns && i < features; i++)
        if (columns[i].categorical) typed = features;
    lin_emit_array(&w->emitter, "feature_types", typed);
    for (size_t i = 0; i < typed; i++)
        lin_emit_string(&w->emitter, NULL, columns[i].categorical ? "c" : "float");
    lin_emit_array_end(&w->emitter);
}

/* A reader learns from the version whether quantiles are sorted, and whether XGBoost's categories
 * beyond ASCII can be trusted. */
static bool needs_version_3_4(const lin_model *model)
{
    if (model->maker == LIN_BY_XGBOOST && model->columns)
        for (int32_t i = 0; i < model->header.feature_count; i++)
            if (!lin_has_ascii_names(&model->columns[i])) return true;
    return model->link == LIN_LINK_SORT;
}

static void emit_model(writer *w, const char *lightgbm_text, lin_text *warnings)
{
    const lin_model_header *header = &w->model->header;
    bool classes = w->model->link == LIN_LINK_SOFTMAX;
    lin_emit_object(&w->emitter, NULL);
    lin_emit_object(&w->emitter, "learner");
    emit_attributes(w, lightgbm_text);
    emit_features(w, warnings);
    emit_booster(w);
    lin_emit_object(&w->emitter, "learner_model_param");
    emit_float_list(w, "base_score", header->base_scores, header->outputs);
    emit_count(w, "boost_from_average", 0);
    emit_count(w, "num_class", classes ? (size_t)header->outputs : 0);
    emit_count(w, "num_feature", (size_t)header->feature_count);
    emit_count(w, "num_target", classes ? 1 : (size_t)header->outputs);
    lin_emit_object_end(&w->emitter);
    emit_objective(w);
    lin_emit_object_end(&w->emitter);
    double version[] = {3, needs_version_3_4(w->model) ? 4 : 1, 0};
    lin_emit_numbers(&w->emitter, "version", LIN_EMIT_UNTYPED, version, LIN_COUNT(version));
    lin_emit_object_end(&w->emitter);
}

static size_t longest_array(const lin_model *model)
{
    size_t longest = LIN_MAX(model->trees.count, model->round_ends.count), names = 0;
    for (size_t i = 0; i < model->trees.count; i++) {
        longest = LIN_MAX(longest, model->trees.items[i].node_count);
        longest = LIN_MAX(longest, model->trees.items[i].category_count);
    }
    for (int32_t i = 0; model->columns && i < model->header.feature_count; i++) {
        names++;
        for (size_t code = 0; code < model->columns[i].category_count; code++)
            names += strlen(model->columns[i].categories[code]) + 1;
    }
    return LIN_MAX(longest, names) + 1;
}

static lin_status check_lightgbm_rules(const writer *w, lin_text *warnings, lin_error *err)
{
    const lin_model *model = w->model;
    if (model->link == LIN_LINK_SIGNED_SQUARE || model->link == LIN_LINK_SOFTPLUS)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "XGBoost cannot express the output of LightGBM's objective '%s'",
                        model->peer_objective);
    for (size_t t = 0; t < model->trees.count; t++) {
        const lin_model_tree *tree = &model->trees.items[t];
        for (const lin_model_node *node = tree->nodes; node < tree->nodes + tree->node_count;
             node++)
            if (node->zero_missing && node->missing_left != (0 < node->threshold))
                return lin_fail(err, LIN_ERR_UNSUPPORTED,
                                "XGBoost cannot express zero_as_missing: tree %zu sends a zero of "
                                "feature %d against its threshold",
                                t, node->feature);
    }
    lin_text_add(warnings, "XGBoost compares in float32, so it may send a float64 value that is "
                           "next to one of LightGBM's thresholds the other way\n"
                           "XGBoost reads an absent sparse entry as missing, and LightGBM as 0\n");
    if (w->leaf_scale != 1)
        lin_text_add(warnings, "the leaves are scaled by LightGBM's sigmoid factor or average, so "
                               "XGBoost gives the same values from other margins\n");
    return LIN_OK;
}

lin_status lin_xgboost_write(const lin_model *model, bool binary, lin_text *out, lin_text *warnings,
                             lin_error *err)
{
    writer w = {.model = model, .emitter = {.out = out, .binary = binary}};
    w.leaf_scale = model->link_scale / (model->averaged ? LIN_MAX(lin_model_rounds(model), 1) : 1);
    lin_text exact = {0}, unwanted = {0};
    lin_status status = LIN_OK;
    if (model->maker == LIN_BY_LIGHTGBM) {
        status = check_lightgbm_rules(&w, warnings, err);
        if (status == LIN_OK) status = lin_lightgbm_write(model, &exact, &unwanted, err);
        if (status == LIN_OK) status = lin_text_status(&exact, err);
    }
    w.numbers = malloc(longest_array(model) * sizeof *w.numbers);
    if (status == LIN_OK && !w.numbers) status = lin_fail_memory(err);
    if (status == LIN_OK) emit_model(&w, exact.data, warnings);
    free(w.numbers);
    lin_text_free(&exact);
    lin_text_free(&unwanted);
    return status;
}
