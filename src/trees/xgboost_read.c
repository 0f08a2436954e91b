/* xgboost_read.c: a model from XGBoost's JSON or UBJSON. */
#include "base/number.h"
#include "base/number_scan.h"
#include "trees/model_document.h"
#include "trees/model_state.h"
#include "trees/objective.h"

#include <stdlib.h>

enum { MOST_SET_COPIES = 256 };

static const char *string_at(const lin_doc *object, const char *key)
{
    const lin_doc *member = lin_doc_get(object, key);
    return member ? member->string : NULL;
}

/* An index, or -2 (which nothing accepts) for a number that is none. */
static int32_t as_index(double number)
{
    return number >= -1 && number <= INT32_MAX && number == (int32_t)number ? (int32_t)number : -2;
}

/* XGBoost writes parameters as strings. NaN for one that is no number. */
static double setting(const lin_doc *block, const char *key, double usual)
{
    const lin_doc *member = lin_doc_get(block, key);
    if (!member) return usual;
    if (member->kind == LIN_DOC_NUMBER) return member->number;
    const char *text = member->string;
    double value;
    return text && lin_parse_double(text, text + strlen(text), &value) ? value : NAN;
}

/* A count that the file states need not be there, but must not contradict the content. */
static lin_status check_count(const lin_doc *block, const char *key, size_t count, const char *what,
                              lin_error *err)
{
    double stated = setting(block, key, (double)count);
    if (stated == (double)count) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT, "%s is %.15g, but there are %zu %s", key, stated, count,
                    what);
}

static lin_status read_count(const lin_doc *block, const char *key, double usual, int32_t least,
                             int32_t most, int32_t *out, lin_error *err)
{
    *out = as_index(setting(block, key, usual));
    if (*out >= least && *out <= most) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT, "%s is not a whole number from %d to %d", key, least,
                    most);
}

/* Reads "[1,2]", "(1, 2)" or "1". Returns the count, or -1. */
static int parse_floats(const char *text, float *out, int room)
{
    const char *end = text + strlen(text);
    for (int count = 0;; count++) {
        text += strspn(text, "[](), ");
        if (text == end) return count;
        double value;
        text = lin_scan_decimal(text, end, &value);
        if (!text || count == room) return -1;
        out[count] = (float)value;
    }
}

/* ---- The header ---------------------------------------------------------------------------- */

/* Objectives that Lineal applies but does not train, each with ours that starts alike. */
static const struct peer_objective {
    const char *name;
    lin_objective nearest;
    lin_link link;
} peer_objectives[] = {
    {"binary:hinge", LIN_OBJECTIVE_LOGIT_RAW, LIN_LINK_STEP},
    {"rank:map", LIN_OBJECTIVE_NDCG, LIN_LINK_NONE},
    {"survival:aft", LIN_OBJECTIVE_GAMMA, LIN_LINK_EXP},
    {"survival:cox", LIN_OBJECTIVE_GAMMA, LIN_LINK_EXP},
};

static lin_status read_loss(const lin_doc *objective, lin_loss *loss,
                            const struct peer_objective **peer, lin_error *err)
{
    const char *name = string_at(objective, "name");
    if (!name) return lin_fail(err, LIN_ERR_FORMAT, "learner.objective has no name");
    for (size_t i = 0; i < LIN_COUNT(peer_objectives); i++)
        if (!strcmp(name, peer_objectives[i].name)) *peer = &peer_objectives[i];
    if (*peer)
        loss->objective = (*peer)->nearest;
    else if (!lin_objective_find(name, &loss->objective))
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "the objective '%s' is not supported", name);

    loss->scale_pos_weight =
        setting(lin_doc_get(objective, "reg_loss_param"), "scale_pos_weight", 1);
    loss->huber_slope = setting(lin_doc_get(objective, "pseudo_huber_param"), "huber_slope", 1);
    loss->poisson_step =
        setting(lin_doc_get(objective, "poisson_regression_param"), "max_delta_step", 0.7);
    loss->tweedie_power =
        setting(lin_doc_get(objective, "tweedie_regression_param"), "tweedie_variance_power", 1.5);
    int32_t pairs = as_index(
        setting(lin_doc_get(objective, "lambdarank_param"), "lambdarank_num_pair_per_sample", 0));
    loss->pairs_per_sample = LIN_MAX(pairs, 0);
    const char *alphas = string_at(lin_doc_get(objective, "quantile_loss_param"), "quantile_alpha");
    if (alphas) loss->quantile_count = parse_floats(alphas, loss->quantiles, LIN_MOST_QUANTILES);
    if (loss->quantile_count < 0)
        return lin_fail(err, LIN_ERR_FORMAT, "quantile_alpha is not a list of at most %d numbers",
                        LIN_MOST_QUANTILES);
    return LIN_OK;
}

static lin_status read_header(const lin_doc *learner, lin_model **out, lin_error *err)
{
    const lin_doc *params = lin_doc_get(learner, "learner_model_param");
    const char *base = string_at(params, "base_score");
    if (!base)
        return lin_fail(
            err, LIN_ERR_FORMAT,
            "this is not an XGBoost model: it has no learner.learner_model_param.base_score");
    lin_model_header header = {0};
    int32_t classes, targets;
    LIN_TRY(read_count(params, "num_feature", NAN, 0, LIN_MOST_MODEL_FEATURES,
                       &header.feature_count, err));
    LIN_TRY(read_count(params, "num_class", 0, 0, LIN_MOST_MODEL_OUTPUTS, &classes, err));
    LIN_TRY(read_count(params, "num_target", 1, 1, LIN_MOST_MODEL_OUTPUTS, &targets, err));
    if (classes > 1 && targets > 1)
        return lin_fail(err, LIN_ERR_FORMAT, "num_class and num_target are both above 1");
    header.outputs = LIN_MAX(classes, targets);
    const lin_doc *objective = lin_doc_get(learner, "objective");
    const struct peer_objective *peer = NULL;
    LIN_TRY(read_loss(objective, &header.loss, &peer, err));
    if (lin_link_of(&header.loss) == LIN_LINK_SOFTMAX) {
        header.loss.classes = header.outputs;
        LIN_TRY(check_count(lin_doc_get(objective, "softmax_multiclass_param"), "num_class",
                            (size_t)header.outputs, "outputs", err));
    }

    float *scores = calloc((size_t)header.outputs, sizeof *scores);
    if (!scores) return lin_fail_memory(err);
    int count = parse_floats(base, scores, header.outputs);
    for (int i = 1; count == 1 && i < header.outputs; i++)
        scores[i] = scores[0];
    header.base_scores = scores;
    lin_status status =
        count == 1 || count == header.outputs
            ? lin_model_new(&header, out, err)
            : lin_fail(err, LIN_ERR_FORMAT, "base_score '%.80s' does not suit %d outputs", base,
                       header.outputs);
    free(scores);
    if (status != LIN_OK || !peer) return status;
    (*out)->link = peer->link;
    (*out)->peer_objective = strdup(peer->name);
    return (*out)->peer_objective ? LIN_OK : lin_fail_memory(err);
}

/* Comes first, since a later format may differ in anything else. */
static lin_status check_attributes(const lin_doc *attributes, lin_error *err)
{
    if (!attributes) return LIN_OK;
    const char *format = string_at(attributes, LIN_FORMAT_ATTRIBUTE);
    if (format && strcmp(format, LIN_FORMAT_VERSION) != 0)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "the model has format %.20s, which needs a later Lineal\n"
                        "This one reads format " LIN_FORMAT_VERSION ".",
                        format);
    if (attributes->kind != LIN_DOC_OBJECT)
        return lin_fail(err, LIN_ERR_FORMAT, "learner.attributes is not an object");
    for (size_t i = 0; i < attributes->count; i++)
        if (!attributes->items[i].string)
            return lin_fail(err, LIN_ERR_FORMAT, "the attribute '%.80s' is not a string",
                            attributes->items[i].key);
    return LIN_OK;
}

static lin_status read_attributes(const lin_doc *attributes, lin_model *model, lin_error *err)
{
    for (size_t i = 0; attributes && i < attributes->count; i++) {
        const lin_doc *item = &attributes->items[i];
        if (!lin_attribute_is_reserved(item->key))
            LIN_TRY(lin_model_set_attribute(model, item->key, item->string, err));
    }
    return LIN_OK;
}

/* An array with an item of this kind for each feature. It may also be absent or empty: NULL. */
static lin_status per_feature(const lin_doc *object, const char *key, lin_doc_kind kind,
                              lin_model *model, const lin_doc **out, lin_error *err)
{
    const lin_doc *array = lin_doc_get(object, key);
    *out = NULL;
    if (!array || array->count == 0) return LIN_OK;
    bool sound =
        array->kind == LIN_DOC_ARRAY && array->count == (size_t)model->header.feature_count;
    for (size_t i = 0; sound && i < array->count; i++)
        sound = array->items[i].kind == kind;
    if (!sound)
        return lin_fail(err, LIN_ERR_FORMAT, "%s does not describe the model's %d features", key,
                        model->header.feature_count);
    *out = array->items;
    return lin_model_need_columns(model, err);
}

static lin_status read_text_categories(const lin_doc *offsets, const lin_doc *values,
                                       lin_column *column, lin_error *err)
{
    char *bytes = calloc(values->count + 1, 1);
    if (!bytes) return lin_fail_memory(err);
    lin_status status = LIN_OK;
    for (size_t i = 0; i < values->count && status == LIN_OK; i++) {
        int32_t byte = as_index(values->numbers[i] + 256);
        if (byte < 128 || byte >= 512)
            status = lin_fail(err, LIN_ERR_FORMAT, "values[%zu] is not a byte", i);
        bytes[i] = (char)byte;
    }
    for (size_t i = 1, capacity = 0; i < offsets->count && status == LIN_OK; i++) {
        int32_t start = as_index(offsets->numbers[i - 1]), end = as_index(offsets->numbers[i]);
        status = start >= 0 && start <= end && (size_t)end <= values->count
                     ? lin_model_add_category(column, &capacity, bytes + start,
                                              (size_t)(end - start), err)
                     : lin_fail(err, LIN_ERR_FORMAT, "an offset is outside the values");
    }
    free(bytes);
    return status;
}

static lin_status read_categories(const lin_doc *encoding, lin_column *column, lin_error *err)
{
    const lin_doc *offsets = lin_doc_get(encoding, "offsets"),
                  *values = lin_doc_get(encoding, "values");
    if (!values || values->kind != LIN_DOC_NUMBERS || (offsets && offsets->kind != LIN_DOC_NUMBERS))
        return lin_fail(err, LIN_ERR_FORMAT, "its offsets and values are not arrays of numbers");
    if (offsets) return read_text_categories(offsets, values, column, err);
    for (size_t i = 0, capacity = 0; i < values->count; i++) {
        char name[LIN_NUMBER_TEXT_SIZE];
        lin_number_as_name(values->numbers[i], name);
        LIN_TRY(lin_model_add_category(column, &capacity, name, strlen(name), err));
    }
    return LIN_OK;
}

/* Before 3.4, XGBoost may measure a pandas category in characters and then cut it in bytes. Names
 * beyond ASCII are then garbled or lost, though they may look sound, and only the codes hold. */
static void forget_garbled_categories(lin_column *column)
{
    if (lin_has_ascii_names(column)) return;
    while (column->category_count > 0)
        free(column->categories[--column->category_count]);
    free(column->categories);
    column->categories = NULL;
}

static lin_status read_columns(const lin_doc *learner, const lin_doc *forest, bool may_be_garbled,
                               lin_model *model, lin_error *err)
{
    const lin_doc *names, *types, *encodings;
    LIN_TRY(per_feature(learner, "feature_names", LIN_DOC_STRING, model, &names, err));
    LIN_TRY(per_feature(learner, "feature_types", LIN_DOC_STRING, model, &types, err));
    LIN_TRY(
        per_feature(lin_doc_get(forest, "cats"), "enc", LIN_DOC_OBJECT, model, &encodings, err));
    for (int32_t i = 0; model->columns && i < model->header.feature_count; i++) {
        lin_column *column = &model->columns[i];
        column->name = names ? strdup(names[i].string) : NULL;
        if (names && !column->name) return lin_fail_memory(err);
        lin_status status = encodings ? read_categories(&encodings[i], column, err) : LIN_OK;
        if (status != LIN_OK) return lin_fail(err, status, "cats.enc[%d]: %s", i, err->message);
        column->categorical = column->categories || (types && !strcmp(types[i].string, "c"));
        if (may_be_garbled) forget_garbled_categories(column);
    }
    return LIN_OK;
}

/* ---- Trees --------------------------------------------------------------------------------- */

typedef struct tree_reader {
    const lin_doc *doc;
    lin_tree_label label;
    lin_model_tree tree;
    lin_status status; /* the first failure of `numbers` */
    lin_error *err;
} tree_reader;

static size_t length_of(const lin_doc *object, const char *key)
{
    const lin_doc *array = lin_doc_get(object, key);
    return array ? array->count : 0;
}

/* `count` numbers. NULL if there are none, which is a failure unless they are optional. */
static const double *numbers(tree_reader *in, const char *key, size_t count, bool optional)
{
    const lin_doc *array = lin_doc_get(in->doc, key);
    if (array && array->kind == LIN_DOC_NUMBERS && array->count == count) return array->numbers;
    if (in->status == LIN_OK && (array || !optional))
        in->status =
            lin_fail(in->err, LIN_ERR_FORMAT, "tree %zu: %s is not an array of %zu numbers",
                     in->label.number, key, count);
    return NULL;
}

static lin_status read_sets(tree_reader *in)
{
    lin_model_tree *tree = &in->tree;
    size_t sets = length_of(in->doc, "categories_nodes");
    if (sets == 0) return LIN_OK;
    tree->category_count = length_of(in->doc, "categories");
    const double *codes = numbers(in, "categories", tree->category_count, false);
    const double *owners = numbers(in, "categories_nodes", sets, false);
    const double *starts = numbers(in, "categories_segments", sets, false);
    const double *sizes = numbers(in, "categories_sizes", sets, false);
    if (!owners || !starts || !sizes || in->status != LIN_OK) return in->status;
    tree->categories = malloc((tree->category_count + 1) * sizeof *tree->categories);
    if (!tree->categories) return lin_fail_memory(in->err);
    for (size_t i = 0; codes && i < tree->category_count; i++)
        tree->categories[i] = as_index(codes[i]);
    for (size_t i = 0; i < sets; i++) {
        int32_t owner = as_index(owners[i]);
        if (owner < 0 || (size_t)owner >= tree->node_count)
            return lin_fail(in->err, LIN_ERR_FORMAT,
                            "tree %zu: categories_nodes[%zu] is not a node", in->label.number, i);
        tree->nodes[owner].set_start = (uint32_t)as_index(starts[i]);
        tree->nodes[owner].set_count = (uint32_t)as_index(sizes[i]);
    }
    return LIN_OK;
}

/* `weight` is DART's. */
static lin_status read_nodes(tree_reader *in, bool vector_leaves, float weight)
{
    size_t count = in->tree.node_count = length_of(in->doc, "left_children");
    if (count == 0)
        return lin_fail(in->err, LIN_ERR_FORMAT, "tree %zu has no left_children", in->label.number);
    const double *left = numbers(in, "left_children", count, false);
    const double *right = numbers(in, "right_children", count, false);
    const double *features = numbers(in, "split_indices", count, false);
    const double *conditions = numbers(in, "split_conditions", count, false);
    const double *missing_left = numbers(in, "default_left", count, false);
    const double *types = numbers(in, "split_type", count, true);
    const double *gains = numbers(in, "loss_changes", count, true);
    const double *covers = numbers(in, "sum_hessian", count, true);
    const double *values = vector_leaves ? NULL : numbers(in, "base_weights", count, true);
    if (!left || !right || !features || !conditions || !missing_left || in->status != LIN_OK)
        return in->status;
    in->tree.nodes = calloc(count, sizeof *in->tree.nodes);
    if (!in->tree.nodes) return lin_fail_memory(in->err);
    for (size_t i = 0; i < count; i++) {
        if (types && types[i] != 0 && types[i] != 1)
            return lin_fail(in->err, LIN_ERR_FORMAT,
                            "tree %zu, node %zu: its split_type is unknown", in->label.number, i);
        double inner_value = values ? values[i] : 0;
        in->tree.nodes[i] =
            (lin_model_node){.left = as_index(left[i]),
                             .right = as_index(right[i]),
                             .feature = as_index(features[i]),
                             .missing_left = missing_left[i] != 0,
                             .categorical = types && types[i] == 1,
                             .threshold = (float)conditions[i],
                             .value = (float)(left[i] == -1 ? conditions[i] : inner_value) * weight,
                             .gain = gains ? gains[i] : 0,
                             .cover = covers ? covers[i] : 0};
    }
    LIN_TRY(read_sets(in));
    for (size_t i = 0; i < count; i++) {
        const lin_model_node *node = &in->tree.nodes[i];
        if (node->left != -1 && node->categorical && node->set_count == 0)
            return lin_fail(in->err, LIN_ERR_FORMAT,
                            "tree %zu, node %zu: it is categorical, but has no set",
                            in->label.number, i);
    }
    return LIN_OK;
}

/* A tree with a vector in each leaf becomes a tree for each output. */
static lin_status append_vector_tree(tree_reader *in, lin_model *model, float weight)
{
    size_t outputs = (size_t)model->header.outputs;
    /* Older files keep a row of base_weights for every node. */
    bool by_leaf = lin_doc_get(in->doc, "leaf_weights") != NULL;
    const char *key = by_leaf ? "leaf_weights" : "base_weights";
    size_t rows = length_of(in->doc, key) / outputs;
    const double *values = numbers(in, key, rows * outputs, false);
    LIN_TRY(in->status);
    /* Nodes and sets are copied for each output, which the file's size must justify. */
    if (in->tree.node_count > 2 * rows)
        return lin_fail(in->err, LIN_ERR_FORMAT, "tree %zu: %s has too few values for %zu nodes",
                        in->label.number, key, in->tree.node_count);
    if (outputs > MOST_SET_COPIES && in->tree.category_count > MOST_SET_COPIES * rows)
        return lin_fail(in->err, LIN_ERR_UNSUPPORTED,
                        "tree %zu has over %d outputs, and as many categories for each leaf",
                        in->label.number, MOST_SET_COPIES);
    for (size_t output = 0; output < outputs; output++) {
        for (size_t i = 0; i < in->tree.node_count; i++) {
            lin_model_node *node = &in->tree.nodes[i];
            if (output == 0) node->gain /= (double)outputs;
            if (node->left != -1) continue;
            size_t row = by_leaf ? (size_t)node->right : i;
            if (!values || row >= rows)
                return lin_fail(in->err, LIN_ERR_FORMAT,
                                "tree %zu, node %zu: its values are outside %s", in->label.number,
                                i, key);
            node->value = (float)values[row * outputs + output] * weight;
        }
        in->tree.output = (int)output;
        LIN_TRY(lin_model_append_labelled(model, &in->tree, in->label, in->err));
    }
    return LIN_OK;
}

static lin_status check_tree_counts(const lin_doc *doc, const lin_model *model,
                                    lin_tree_label *label, bool *vector_leaves, lin_error *err)
{
    const lin_doc *params = lin_doc_get(doc, "tree_param");
    if (setting(doc, "id", (double)label->number) != (double)label->number)
        return lin_fail(err, LIN_ERR_FORMAT, "its id is not its place among the trees");
    int32_t deleted, leaf_size;
    LIN_TRY(read_count(params, "num_deleted", 0, 0, INT32_MAX, &deleted, err));
    LIN_TRY(read_count(params, "size_leaf_vector", 1, 0, LIN_MOST_MODEL_OUTPUTS, &leaf_size, err));
    label->deleted_nodes = (size_t)deleted;
    *vector_leaves = leaf_size > 1;
    if (*vector_leaves)
        LIN_TRY(
            check_count(params, "size_leaf_vector", (size_t)model->header.outputs, "outputs", err));
    return check_count(params, "num_nodes", length_of(doc, "left_children"), "left_children", err);
}

static lin_status read_tree(const lin_doc *doc, size_t number, double output, float weight,
                            lin_model *model, lin_error *err)
{
    tree_reader in = {
        .doc = doc, .label.number = number, .tree.output = as_index(output), .err = err};
    bool vector_leaves = false;
    if (check_tree_counts(doc, model, &in.label, &vector_leaves, err) != LIN_OK)
        return lin_fail(err, LIN_ERR_FORMAT, "tree %zu: %s", number, err->message);
    if (!isfinite(weight))
        return lin_fail(err, LIN_ERR_FORMAT, "tree %zu: its weight_drop is not finite", number);
    if (in.tree.output < 0)
        return lin_fail(err, LIN_ERR_FORMAT, "tree %zu: its tree_info is not an output's number",
                        number);
    lin_status status = read_nodes(&in, vector_leaves, weight);
    if (status == LIN_OK && in.tree.nodes)
        status = vector_leaves ? append_vector_tree(&in, model, weight)
                               : lin_model_append_labelled(model, &in.tree, in.label, err);
    lin_model_tree_free(&in.tree);
    return status;
}

static bool has_numbers(const lin_doc *array, size_t count)
{
    return array && array->kind == LIN_DOC_NUMBERS && array->count == count;
}

static lin_status read_trees(const lin_doc *forest, const lin_doc *weights, lin_model *model,
                             lin_error *err)
{
    const lin_doc *trees = lin_doc_get(forest, "trees"),
                  *outputs = lin_doc_get(forest, "tree_info");
    const lin_doc *ends = lin_doc_get(forest, "iteration_indptr");
    if (!trees || (trees->kind != LIN_DOC_ARRAY && !has_numbers(trees, 0)))
        return lin_fail(err, LIN_ERR_FORMAT, "gradient_booster.model has no array of trees");
    if (!has_numbers(outputs, trees->count) || (weights && !has_numbers(weights, trees->count)))
        return lin_fail(err, LIN_ERR_FORMAT, "%s does not have a number for each of the %zu trees",
                        has_numbers(outputs, trees->count) ? "weight_drop" : "tree_info",
                        trees->count);
    if (ends && (ends->kind != LIN_DOC_NUMBERS || ends->count == 0))
        return lin_fail(err, LIN_ERR_FORMAT, "iteration_indptr is not an array of numbers");
    const lin_doc *params = lin_doc_get(forest, "gbtree_model_param");
    int32_t parallel;
    LIN_TRY(check_count(params, "num_trees", trees->count, "trees", err));
    LIN_TRY(read_count(params, "num_parallel_tree", 1, 0, LIN_MOST_MODEL_TREES, &parallel, err));
    size_t round_size = (size_t)LIN_MAX(parallel, 1) * (size_t)model->header.outputs;

    for (size_t i = 0; i < trees->count; i++) {
        LIN_TRY(read_tree(&trees->items[i], i, outputs->numbers[i],
                          weights ? (float)weights->numbers[i] : 1, model, err));
        size_t next = model->round_ends.count + 1;
        bool ended = ends ? next < ends->count && ends->numbers[next] == (double)(i + 1)
                          : model->trees.count % round_size == 0;
        if (ended || i + 1 == trees->count) LIN_TRY(lin_model_end_round(model, err));
    }
    if (ends && (ends->count != model->round_ends.count + 1 || ends->numbers[0] != 0 ||
                 ends->numbers[ends->count - 1] != (double)trees->count))
        return lin_fail(err, LIN_ERR_FORMAT,
                        "iteration_indptr does not divide the %zu trees into rounds", trees->count);
    return LIN_OK;
}

/* 304 for 3.4, or 0 if the file does not say. */
static double version_of(const lin_doc *root)
{
    const lin_doc *version = lin_doc_get(root, "version");
    return has_numbers(version, 3) ? version->numbers[0] * 100 + version->numbers[1] : 0;
}

/* A converted LightGBM model holds its original, which counts unless XGBoost changed the trees. */
static lin_status prefer_original(const char *text, lin_model **model, lin_error *err)
{
    lin_model *original = NULL;
    lin_status status = lin_lightgbm_read(text, strlen(text), &original, err);
    if (status != LIN_OK)
        return lin_fail(err, status, "%s: %s", LIN_LIGHTGBM_ATTRIBUTE, err->message);
    bool unchanged = original->trees.count == (*model)->trees.count;
    /* The text holds no parameters, such as the quantile, which more training needs. */
    if (original->header.loss.objective == (*model)->header.loss.objective &&
        original->header.outputs == (*model)->header.outputs)
        original->header.loss = (*model)->header.loss;
    lin_model_free(unchanged ? *model : original);
    if (unchanged) *model = original;
    return LIN_OK;
}

static lin_status read_model(const lin_doc *root, lin_model **out, lin_error *err)
{
    const lin_doc *learner = lin_doc_get(root, "learner");
    const lin_doc *attributes = lin_doc_get(learner, "attributes");
    if (!learner && lin_doc_get(root, "tree_info"))
        return lin_fail(err, LIN_ERR_FORMAT,
                        "this is LightGBM's dump, which LightGBM does not load either\n"
                        "Save the model with save_model, not dump_model.");
    LIN_TRY(check_attributes(attributes, err));
    const char *format = string_at(attributes, LIN_FORMAT_ATTRIBUTE);
    const lin_doc *booster = lin_doc_get(learner, "gradient_booster");
    const char *kind = string_at(booster, "name");
    if (kind && strcmp(kind, "gbtree") != 0 && strcmp(kind, "dart") != 0)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "the booster is '%s', and only trees are supported", kind);
    const lin_doc *wrapped = lin_doc_get(booster, "gbtree");
    const lin_doc *forest = lin_doc_get(wrapped ? wrapped : booster, "model");

    LIN_TRY(read_header(learner, out, err));
    lin_model *model = *out;
    model->maker = LIN_BY_XGBOOST;
    double version = version_of(root);
    bool is_before_3_4 = !format && version < 304;
    if (is_before_3_4 && model->link == LIN_LINK_SORT) model->link = LIN_LINK_NONE;
    LIN_TRY(read_columns(learner, forest, is_before_3_4 && version > 0, model, err));
    LIN_TRY(read_trees(forest, lin_doc_get(wrapped ? booster : forest, "weight_drop"), model, err));
    model->xgboost_trees = model->trees.count;
    if (format) {
        int32_t inherited;
        LIN_TRY(read_count(attributes, LIN_XGBOOST_TREES_ATTRIBUTE, 0, 0, LIN_MOST_MODEL_TREES,
                           &inherited, err));
        /* XGBoost may have sliced the model since. */
        model->xgboost_trees = LIN_MIN(model->trees.count, (size_t)inherited);
        model->maker = LIN_BY_LINEAL;
    }
    const char *original = string_at(attributes, LIN_LIGHTGBM_ATTRIBUTE);
    if (original) LIN_TRY(prefer_original(original, out, err));
    return read_attributes(attributes, *out, err);
}

lin_status lin_xgboost_read(const char *bytes, size_t size, lin_model **out, lin_error *err)
{
    lin_doc root;
    *out = NULL;
    lin_status status = lin_doc_parse(bytes, size, &root, err);
    if (status == LIN_OK) status = read_model(&root, out, err);
    lin_doc_free(&root);
    if (status != LIN_OK) {
        lin_model_free(*out);
        *out = NULL;
    }
    return status;
}
