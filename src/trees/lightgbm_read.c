/* lightgbm_read.c: a model from LightGBM's text. */
#include "base/number.h"
#include "trees/lightgbm.h"
#include "trees/model_document.h"
#include "trees/model_state.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { LATEST_VERSION = 4 };

typedef struct span {
    const char *begin, *end; /* both NULL for what is absent */
} span;

static bool is(span text, const char *word)
{
    return text.begin && (size_t)(text.end - text.begin) == strlen(word) &&
           !memcmp(text.begin, word, strlen(word));
}

/* The first line that starts with `prefix`, less that and the space at its end. */
static span line_after(span text, const char *prefix)
{
    size_t length = strlen(prefix);
    for (const char *at = text.begin; at && at < text.end;) {
        const char *end = memchr(at, '\n', (size_t)(text.end - at)), *stop = end ? end : text.end;
        while (stop > at && (stop[-1] == '\r' || stop[-1] == ' ' || stop[-1] == '\t'))
            stop--;
        if ((size_t)(stop - at) >= length && !memcmp(at, prefix, length))
            return (span){at + length, stop};
        at = end ? end + 1 : NULL;
    }
    return (span){0};
}

static bool take_word(span *text, char separator, span *word)
{
    while (text->begin != text->end && *text->begin == separator)
        text->begin++;
    word->begin = text->begin;
    while (text->begin != text->end && *text->begin != separator)
        text->begin++;
    word->end = text->begin;
    return word->begin != word->end;
}

/* NaN if it is none. */
static double number_of(span word)
{
    double value;
    if (is(word, "inf") || is(word, "-inf")) return *word.begin == '-' ? -INFINITY : INFINITY;
    return word.begin && lin_parse_double(word.begin, word.end, &value) ? value : NAN;
}

static bool is_whole(double value, double least, double most)
{
    return value >= least && value <= most && value == floor(value);
}

/* ---- The header ---------------------------------------------------------------------------- */

static const struct objective_row {
    const char *name;
    lin_objective nearest;
    lin_link link;
} objectives[] = {
    {"regression", LIN_OBJECTIVE_SQUARED, LIN_LINK_NONE},
    {"custom", LIN_OBJECTIVE_SQUARED, LIN_LINK_NONE},
    {"regression_l1", LIN_OBJECTIVE_ABSOLUTE, LIN_LINK_NONE},
    {"mape", LIN_OBJECTIVE_ABSOLUTE, LIN_LINK_NONE},
    {"huber", LIN_OBJECTIVE_HUBER, LIN_LINK_NONE},
    {"fair", LIN_OBJECTIVE_HUBER, LIN_LINK_NONE},
    {"quantile", LIN_OBJECTIVE_QUANTILE, LIN_LINK_NONE},
    {"poisson", LIN_OBJECTIVE_POISSON, LIN_LINK_EXP},
    {"gamma", LIN_OBJECTIVE_GAMMA, LIN_LINK_EXP},
    {"tweedie", LIN_OBJECTIVE_TWEEDIE, LIN_LINK_EXP},
    {"binary", LIN_OBJECTIVE_BINARY, LIN_LINK_SIGMOID},
    {"multiclass", LIN_OBJECTIVE_SOFTPROB, LIN_LINK_SOFTMAX},
    {"multiclassova", LIN_OBJECTIVE_BINARY, LIN_LINK_SIGMOID},
    {"cross_entropy", LIN_OBJECTIVE_LOGISTIC, LIN_LINK_SIGMOID},
    {"cross_entropy_lambda", LIN_OBJECTIVE_LOGISTIC, LIN_LINK_SOFTPLUS},
    {"lambdarank", LIN_OBJECTIVE_NDCG, LIN_LINK_NONE},
    {"rank_xendcg", LIN_OBJECTIVE_NDCG, LIN_LINK_NONE},
};

/* A line of the parameters, such as [alpha: 0.9], from its value on. */
static span parameter(span tail, const char *prefix)
{
    span value = line_after(tail, prefix);
    if (value.begin != value.end) value.end--;
    return value;
}

static double parameter_or(span tail, const char *prefix, double usual)
{
    double value = number_of(parameter(tail, prefix));
    return isfinite(value) ? value : usual;
}

static lin_status new_model(lin_model_header header, const struct objective_row *row, span tail,
                            lin_model **out, lin_error *err)
{
    header.loss = (lin_loss){.objective = row->nearest,
                             .classes = row->link == LIN_LINK_SOFTMAX ? header.outputs : 0,
                             .huber_slope = 1,
                             .tweedie_power = parameter_or(tail, "[tweedie_variance_power: ", 1.5),
                             .scale_pos_weight = 1,
                             .poisson_step = parameter_or(tail, "[poisson_max_delta_step: ", 0.7),
                             .quantile_count = row->nearest == LIN_OBJECTIVE_QUANTILE,
                             .quantiles = {(float)parameter_or(tail, "[alpha: ", 0.9)}};
    /* The first trees hold the starting point, so the base is that of a margin of 0. */
    float *scores = malloc((size_t)header.outputs * sizeof *scores);
    if (!scores) return lin_fail_memory(err);
    for (int i = 0; i < header.outputs; i++)
        scores[i] = (float)lin_link_one(lin_link_of(&header.loss), 0);
    header.base_scores = scores;
    lin_status status = lin_model_new(&header, out, err);
    free(scores);
    return status;
}

static lin_status read_options(span options, lin_model *model, lin_error *err)
{
    for (span word; take_word(&options, ' ', &word);) {
        span factor = line_after(word, "sigmoid:"), classes = line_after(word, "num_class:");
        if (factor.begin && model->link == LIN_LINK_SIGMOID) model->link_scale = number_of(factor);
        if (is(word, "sqrt") && model->link == LIN_LINK_NONE) model->link = LIN_LINK_SIGNED_SQUARE;
        if (classes.begin && number_of(classes) != model->header.outputs)
            return lin_fail(err, LIN_ERR_FORMAT,
                            "the objective's num_class is not the %d of num_tree_per_iteration",
                            model->header.outputs);
    }
    if (model->link_scale >= FLT_MIN && model->link_scale <= FLT_MAX) return LIN_OK;
    return lin_fail(err, LIN_ERR_FORMAT, "the objective's sigmoid is not a number above 0");
}

static lin_status read_header(span head, span tail, lin_model **out, lin_error *err)
{
    double version = number_of(line_after(head, "version=v"));
    if (version > LATEST_VERSION)
        return lin_fail(err, LIN_ERR_UNSUPPORTED,
                        "the model has LightGBM's format v%g, which needs a later Lineal\n"
                        "This one reads up to v%d.",
                        version, LATEST_VERSION);
    double last_feature = number_of(line_after(head, "max_feature_idx="));
    span per_round = line_after(head, "num_tree_per_iteration=");
    double outputs = number_of(per_round.begin ? per_round : line_after(head, "num_class="));
    if (!is_whole(last_feature, -1, LIN_MOST_MODEL_FEATURES - 1))
        return lin_fail(err, LIN_ERR_FORMAT, "max_feature_idx is not a whole number below %d",
                        LIN_MOST_MODEL_FEATURES);
    if (!is_whole(outputs, 1, LIN_MOST_MODEL_OUTPUTS))
        return lin_fail(err, LIN_ERR_FORMAT,
                        "num_tree_per_iteration is not a whole number from 1 to %d",
                        LIN_MOST_MODEL_OUTPUTS);

    span objective = line_after(head, "objective="), options = objective, word;
    const struct objective_row *row = take_word(&options, ' ', &word) ? NULL : &objectives[0];
    for (size_t i = 0; i < LIN_COUNT(objectives); i++)
        if (is(word, objectives[i].name)) row = &objectives[i];
    if (!row)
        return lin_fail(err, LIN_ERR_UNSUPPORTED, "the objective '%.*s' is not supported",
                        (int)LIN_MIN(word.end - word.begin, 80), word.begin);
    lin_model_header header = {.outputs = (int)outputs, .feature_count = (int32_t)last_feature + 1};
    LIN_TRY(new_model(header, row, tail, out, err));

    lin_model *model = *out;
    model->maker = LIN_BY_LIGHTGBM;
    model->link = row->link;
    model->averaged = line_after(head, "average_output").begin != NULL;
    LIN_TRY(read_options(options, model, err));
    model->peer_objective =
        objective.begin ? strndup(objective.begin, (size_t)(objective.end - objective.begin))
                        : strdup("");
    return model->peer_objective ? LIN_OK : lin_fail_memory(err);
}

static lin_status read_names(span names, lin_model *model, lin_error *err)
{
    span word, rest = names;
    int64_t count = 0;
    bool made_up = true;
    for (; take_word(&rest, ' ', &word); count++) {
        char usual[LIN_NUMBER_TEXT_SIZE];
        snprintf(usual, sizeof usual, "Column_%lld", (long long)count);
        made_up = made_up && is(word, usual);
    }
    if (count != model->header.feature_count)
        return lin_fail(err, LIN_ERR_FORMAT, "feature_names has %lld names for %d features",
                        (long long)count, model->header.feature_count);
    LIN_TRY(lin_model_need_columns(model, err));
    for (int32_t i = 0; !made_up && take_word(&names, ' ', &word); i++) {
        model->columns[i].name = strndup(word.begin, (size_t)(word.end - word.begin));
        if (!model->columns[i].name) return lin_fail_memory(err);
    }
    return LIN_OK;
}

/* A constant column's description does not tell its kind, so the parameters are asked too. */
static void mark_categorical(span head, span tail, lin_model *model)
{
    span word, infos = line_after(head, "feature_infos="),
               listed = parameter(tail, "[categorical_feature: ");
    for (int32_t i = 0; i < model->header.feature_count && take_word(&infos, ' ', &word); i++)
        model->columns[i].categorical = *word.begin != '[' && !is(word, "none");
    while (take_word(&listed, ',', &word))
        if (is_whole(number_of(word), 0, model->header.feature_count - 1))
            model->columns[(int32_t)number_of(word)].categorical = true;
}

static lin_status read_levels(const lin_doc *levels, lin_column *column, lin_error *err)
{
    for (size_t i = 0, capacity = 0; i < levels->count; i++) {
        char printed[LIN_NUMBER_TEXT_SIZE];
        const char *name = levels->kind == LIN_DOC_NUMBERS ? NULL : levels->items[i].string;
        if (!name) {
            lin_number_as_name(levels->kind == LIN_DOC_NUMBERS ? levels->numbers[i]
                                                               : levels->items[i].number,
                               printed);
            name = printed;
        }
        LIN_TRY(lin_model_add_category(column, &capacity, name, strlen(name), err));
    }
    return LIN_OK;
}

/* Whether the trees use no code beyond the lists, if the categorical columns take these in turn. */
static lin_status have_all_codes(const lin_doc *lists, const lin_model *model, bool *out,
                                 lin_error *err)
{
    size_t *counts = calloc((size_t)model->header.feature_count + 1, sizeof *counts), next = 0;
    if (!counts) return lin_fail_memory(err);
    for (int32_t i = 0; i < model->header.feature_count; i++)
        if (model->columns[i].categorical) counts[i] = lists->items[next++].count;
    *out = true;
    for (size_t t = 0; t < model->trees.count; t++) {
        const lin_model_tree *tree = &model->trees.items[t];
        for (const lin_model_node *node = tree->nodes; node < tree->nodes + tree->node_count;
             node++)
            if (node->categorical && counts[node->feature] > 0 &&
                (size_t)tree->categories[node->set_start + node->set_count - 1] >=
                    counts[node->feature])
                *out = false;
    }
    free(counts);
    return LIN_OK;
}

/* The lists do not say whose they are. Unless they pair up with the categorical columns, the model
 * takes codes, and refuses text. */
static lin_status read_pandas_categories(span line, lin_model *model, lin_error *err)
{
    if (!line.begin) return LIN_OK;
    lin_doc lists;
    lin_status status = lin_doc_parse(line.begin, (size_t)(line.end - line.begin), &lists, err);
    size_t wanted = 0, next = 0;
    for (int32_t i = 0; i < model->header.feature_count; i++)
        wanted += model->columns[i].categorical;
    bool paired = status == LIN_OK && lists.kind == LIN_DOC_ARRAY && lists.count == wanted;
    if (paired) status = have_all_codes(&lists, model, &paired, err);
    for (int32_t i = 0; paired && status == LIN_OK && i < model->header.feature_count; i++)
        if (model->columns[i].categorical)
            status = read_levels(&lists.items[next++], &model->columns[i], err);
    lin_doc_free(&lists);
    return status == LIN_OK ? status
                            : lin_fail(err, status, "pandas_categorical: %s", err->message);
}

/* ---- Trees --------------------------------------------------------------------------------- */

typedef enum field {
    FEATURE,
    THRESHOLD,
    DECISION,
    LEFT,
    RIGHT,
    LEAF_VALUE, /* these must be there */
    GAIN,
    INNER_VALUE,
    INNER_COUNT,
    LEAF_COUNT,
    FIELDS
} field;

typedef struct tree_reader {
    span text;
    size_t id, splits;
    double *fields[FIELDS];
    LIN_VECTOR(double) boundaries, words;
    lin_model_tree tree;
    size_t category_capacity, words_used;
    lin_error *err;
} tree_reader;

static lin_status read_fields(tree_reader *in)
{
    static const char *const keys[FIELDS] = {
        "split_feature=", "threshold=",  "decision_type=",  "left_child=",     "right_child=",
        "leaf_value=",    "split_gain=", "internal_value=", "internal_count=", "leaf_count="};
    for (int f = 0; f < FIELDS; f++) {
        size_t wanted = in->splits + (f == LEAF_VALUE || f == LEAF_COUNT), count = 0;
        in->fields[f] = calloc(wanted + 1, sizeof(double));
        if (!in->fields[f]) return lin_fail_memory(in->err);
        span line = line_after(in->text, keys[f]), word;
        bool sound = true;
        for (; count <= wanted && take_word(&line, ' ', &word); count++) {
            in->fields[f][count] = number_of(word);
            sound = sound && (f >= GAIN || !isnan(in->fields[f][count]));
        }
        if (!sound || (count != wanted && (count > 0 || f < GAIN)))
            return lin_fail(in->err, LIN_ERR_FORMAT, "tree %zu: %.*s does not have %zu numbers",
                            in->id, (int)strlen(keys[f]) - 1, keys[f], wanted);
    }
    span boundaries = line_after(in->text, "cat_boundaries="),
         words = line_after(in->text, "cat_threshold="), word;
    while (take_word(&boundaries, ' ', &word))
        LIN_TRY(LIN_PUSH(&in->boundaries, number_of(word), in->err));
    while (take_word(&words, ' ', &word))
        LIN_TRY(LIN_PUSH(&in->words, number_of(word), in->err));
    return LIN_OK;
}

static lin_status read_set(tree_reader *in, size_t split, lin_model_node *node)
{
    lin_model_tree *tree = &in->tree;
    double set = in->fields[THRESHOLD][split];
    bool sound = is_whole(set, 0, (double)in->boundaries.count - 2);
    double first = sound ? in->boundaries.items[(size_t)set] : 0;
    double end = sound ? in->boundaries.items[(size_t)set + 1] : 0;
    sound = sound && is_whole(end, 0, (double)in->words.count) && is_whole(first, 0, end) &&
            (end - first) * 32 <= LIN_CATEGORY_CODES;
    if (sound) in->words_used += (size_t)(end - first);
    if (in->words_used > in->words.count)
        return lin_fail(in->err, LIN_ERR_FORMAT,
                        "tree %zu, node %zu: its set overlaps another node's", in->id, split);
    node->set_start = (uint32_t)tree->category_count;
    for (size_t i = 0; sound && i < (size_t)(end - first); i++) {
        double word = in->words.items[(size_t)first + i];
        sound = is_whole(word, 0, UINT32_MAX);
        LIN_TRY(lin_reserve(&tree->categories, &in->category_capacity, tree->category_count + 32,
                            sizeof(int32_t), in->err));
        for (uint32_t bits = sound ? (uint32_t)word : 0; bits; bits &= bits - 1)
            tree->categories[tree->category_count++] = (int32_t)i * 32 + __builtin_ctz(bits);
    }
    node->set_count = (uint32_t)tree->category_count - node->set_start;
    return sound
               ? LIN_OK
               : lin_fail(in->err, LIN_ERR_FORMAT,
                          "tree %zu, node %zu: its set is not in cat_boundaries and cat_threshold",
                          in->id, split);
}

/* Leaves are numbered after the splits. Anything else becomes -2, which the model refuses. */
static int32_t child_of(const tree_reader *in, double child)
{
    double splits = (double)in->splits;
    if (!is_whole(child, -splits - 1, splits - 1)) return -2;
    return (int32_t)(child < 0 ? splits - child - 1 : child);
}

static lin_status read_split(tree_reader *in, size_t i)
{
    double feature = in->fields[FEATURE][i], threshold = in->fields[THRESHOLD][i];
    if (!is_whole(in->fields[DECISION][i], 0, 11))
        return lin_fail(in->err, LIN_ERR_FORMAT, "tree %zu, node %zu: its decision_type is unknown",
                        in->id, i);
    int decision = (int)in->fields[DECISION][i],
        missing = decision & (LIN_LIGHTGBM_ZERO_MISSING | LIN_LIGHTGBM_NAN_MISSING);
    lin_model_node *node = &in->tree.nodes[i];
    *node = (lin_model_node){.left = child_of(in, in->fields[LEFT][i]),
                             .right = child_of(in, in->fields[RIGHT][i]),
                             .feature = is_whole(feature, 0, INT32_MAX) ? (int32_t)feature : -1,
                             .categorical = decision & LIN_LIGHTGBM_CATEGORICAL,
                             .value = in->fields[INNER_VALUE][i],
                             .gain = in->fields[GAIN][i],
                             .cover = in->fields[INNER_COUNT][i]};
    if (!node->categorical) {
        node->threshold = nextafter(threshold, INFINITY);
        node->missing_left = missing ? decision & LIN_LIGHTGBM_DEFAULT_LEFT : 0 <= threshold;
        node->zero_missing = missing == LIN_LIGHTGBM_ZERO_MISSING;
        if (threshold < INFINITY) return LIN_OK;
        node->threshold = -INFINITY; /* every number goes one way, infinity too */
    }
    int32_t left = node->left;
    node->left = node->right;
    node->right = left;
    node->missing_left = !node->missing_left;
    return node->categorical ? read_set(in, i, node) : LIN_OK;
}

static lin_status read_nodes(tree_reader *in)
{
    double leaves = number_of(line_after(in->text, "num_leaves="));
    if (!is_whole(leaves, 1, fmin((double)(in->text.end - in->text.begin), 1 << 30)))
        return lin_fail(in->err, LIN_ERR_FORMAT, "tree %zu has no valid num_leaves", in->id);
    if (is(line_after(in->text, "is_linear="), "1"))
        return lin_fail(in->err, LIN_ERR_UNSUPPORTED,
                        "tree %zu has linear models in its leaves, which are not supported",
                        in->id);
    in->splits = (size_t)leaves - 1;
    LIN_TRY(read_fields(in));
    in->tree.node_count = 2 * in->splits + 1;
    in->tree.nodes = calloc(in->tree.node_count, sizeof *in->tree.nodes);
    if (!in->tree.nodes) return lin_fail_memory(in->err);
    for (size_t i = 0; i < in->splits; i++)
        LIN_TRY(read_split(in, i));
    for (size_t i = 0; i <= in->splits; i++)
        in->tree.nodes[in->splits + i] = (lin_model_node){.left = -1,
                                                          .right = -1,
                                                          .value = in->fields[LEAF_VALUE][i],
                                                          .cover = in->fields[LEAF_COUNT][i]};
    return LIN_OK;
}

static lin_status read_tree(span text, lin_model *model, lin_error *err)
{
    tree_reader in = {.text = text, .id = model->trees.count, .err = err};
    in.tree.output = (int)(in.id % (size_t)model->header.outputs);
    lin_status status = read_nodes(&in);
    if (status == LIN_OK) status = lin_model_add_tree(model, &in.tree, err);
    for (int f = 0; f < FIELDS; f++)
        free(in.fields[f]);
    free(in.boundaries.items);
    free(in.words.items);
    lin_model_tree_free(&in.tree);
    return status;
}

static lin_status read_model(span text, lin_model **out, lin_error *err)
{
    span last = line_after(text, "end of trees");
    if (!last.begin)
        return lin_fail(err, LIN_ERR_FORMAT,
                        "the model is cut short: it has no line 'end of trees'");
    const char *nul = memchr(text.begin, '\0', (size_t)(last.begin - text.begin));
    if (nul)
        return lin_fail(err, LIN_ERR_FORMAT, "byte %td is NUL, so the text is damaged",
                        nul - text.begin + 1);
    span tail = {last.end, text.end}, mark = line_after((span){text.begin, last.begin}, "Tree=");
    span head = {text.begin, mark.begin ? mark.begin : last.begin};
    LIN_TRY(read_header(head, tail, out, err));
    lin_model *model = *out;
    LIN_TRY(read_names(line_after(head, "feature_names="), model, err));
    mark_categorical(head, tail, model);
    while (mark.begin) {
        if (number_of(mark) != (double)model->trees.count)
            return lin_fail(err, LIN_ERR_FORMAT, "the line 'Tree=%zu' is missing",
                            model->trees.count);
        span next = line_after((span){mark.end, last.begin}, "Tree=");
        LIN_TRY(read_tree((span){mark.end, next.begin ? next.begin : last.begin}, model, err));
        mark = next;
    }
    if (model->trees.count % (size_t)model->header.outputs != 0)
        return lin_fail(err, LIN_ERR_FORMAT, "%zu trees do not make rounds of %d",
                        model->trees.count, model->header.outputs);
    size_t listed = 0;
    for (span sizes = line_after(head, "tree_sizes="), word; take_word(&sizes, ' ', &word);)
        listed++;
    if (listed > 0 && listed != model->trees.count)
        return lin_fail(err, LIN_ERR_FORMAT, "tree_sizes lists %zu trees, but there are %zu",
                        listed, model->trees.count);
    return read_pandas_categories(line_after(tail, "pandas_categorical:"), model, err);
}

lin_status lin_lightgbm_read(const char *bytes, size_t size, lin_model **out, lin_error *err)
{
    *out = NULL;
    /* LightGBM also takes lines that end in a bare CR. */
    char *copy = NULL;
    if (size > 0 && !memchr(bytes, '\n', size)) {
        copy = malloc(size);
        if (!copy) return lin_fail_memory(err);
        for (size_t i = 0; i < size; i++)
            copy[i] = (char)(bytes[i] == '\r' ? '\n' : bytes[i]);
        bytes = copy;
    }
    lin_status status = read_model((span){bytes, bytes + size}, out, err);
    free(copy);
    if (status != LIN_OK) {
        lin_model_free(*out);
        *out = NULL;
    }
    return status;
}
