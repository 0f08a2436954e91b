#include "graph/node.h"

#include "base/clock.h"
#include "base/vector.h"
#include "graph/history.h"
#include "graph/operators.h"
#include "graph/sparsity.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_BUCKETS = 256 };

/* A trip frees more nodes at once than malloc keeps at hand. A sanitizer must see each freed. */
#ifdef __SANITIZE_ADDRESS__
enum { MOST_SPARE_NODES = 0 };
#else
enum { MOST_SPARE_NODES = 256 };
#endif

struct lin_graph {
    lin_graph_settings settings;
    lin_node **buckets; /* every live node but the literals, by key */
    size_t bucket_count, node_count;
    LIN_VECTOR(lin_node *) fallible;
    size_t settled; /* how many at the front of `fallible` no longer count */
    uint64_t serials;
    lin_node *spare;
    int spare_count;
};

lin_status lin_graph_new(lin_graph_settings settings, lin_graph **out, lin_error *err)
{
    lin_graph *graph = *out = calloc(1, sizeof *graph);
    lin_node **buckets = calloc(FIRST_BUCKETS, sizeof(lin_node *));
    if (!graph || !buckets) {
        free(graph);
        free(buckets);
        *out = NULL;
        return lin_fail_memory(err);
    }
    *graph = (lin_graph){.settings = settings, .buckets = buckets, .bucket_count = FIRST_BUCKETS};
    return LIN_OK;
}

void lin_graph_free(lin_graph *graph)
{
    if (!graph) return;
    for (lin_node *doomed; (doomed = graph->spare); free(doomed))
        graph->spare = doomed->next;
    free(graph->buckets);
    free(graph->fallible.items);
    free(graph);
}

uint64_t lin_graph_last_serial(const lin_graph *graph)
{
    return graph->serials;
}

/* ---- The table ----------------------------------------------------------------------------- */

static lin_node **bucket_of(const lin_graph *graph, lin_key key)
{
    return &graph->buckets[key.low & (graph->bucket_count - 1)];
}

static void link_node(lin_graph *graph, lin_node *node)
{
    lin_node **bucket = bucket_of(graph, node->key);
    node->next = *bucket;
    *bucket = node;
}

/* If there is no memory to grow, the chains get longer. */
static void grow_table(lin_graph *graph)
{
    lin_node **old = graph->buckets, **grown = calloc(graph->bucket_count * 2, sizeof(lin_node *));
    if (!grown) return;
    graph->buckets = grown;
    graph->bucket_count *= 2;
    for (size_t i = 0; i < graph->bucket_count / 2; i++) {
        for (lin_node *node = old[i], *next = NULL; node; node = next) {
            next = node->next;
            link_node(graph, node);
        }
    }
    free(old);
}

static void unlink_node(lin_node *node)
{
    lin_node **link = bucket_of(node->graph, node->key);
    while (*link != node)
        link = &(*link)->next;
    *link = node->next;
    node->graph->node_count--;
}

/* An equal node: one that is not finished if there is one, since that can simply be shared. */
static lin_node *find_twin(const lin_graph *graph, lin_key key)
{
    lin_node *finished = NULL;
    for (lin_node *node = *bucket_of(graph, key); node; node = node->next) {
        if (!lin_key_equal(node->key, key)) continue;
        if (node->state != LIN_FINISHED) return node;
        finished = node;
    }
    return graph->settings.reuse ? finished : NULL;
}

lin_node *lin_graph_find(const lin_graph *graph, lin_key key)
{
    return find_twin(graph, key);
}

static bool is_fallible(const lin_node *node)
{
    return node->state == LIN_PENDING && (node->op->flags & LIN_OP_MAY_FAIL);
}

/* Most leave as the oldest or the newest, and a long trace has very many. */
static void forget_fallible(const lin_node *node)
{
    lin_graph *graph = node->graph;
    lin_node **items = graph->fallible.items;
    size_t *count = &graph->fallible.count;
    if (graph->settled < *count && items[graph->settled] == node) {
        if (2 * ++graph->settled < *count) return;
        *count -= graph->settled;
        memmove(items, items + graph->settled, *count * sizeof(lin_node *));
        graph->settled = 0;
        return;
    }
    for (size_t i = *count; i-- > graph->settled;) {
        if (items[i] != node) continue;
        --*count;
        memmove(&items[i], &items[i + 1], (*count - i) * sizeof(lin_node *));
        return;
    }
}

lin_node *const *lin_graph_fallible(const lin_graph *graph, size_t *count)
{
    *count = graph->fallible.count - graph->settled;
    return *count > 0 ? graph->fallible.items + graph->settled : NULL;
}

/* ---- Pending views ------------------------------------------------------------------------- */

static void list_view(lin_node *view)
{
    lin_node **first = &view->inputs[0]->first_view;
    view->next_view = *first;
    view->link_to_view = first;
    if (*first) (*first)->link_to_view = &view->next_view;
    *first = view;
}

static void unlist_view(lin_node *view)
{
    if (!view->link_to_view) return;
    *view->link_to_view = view->next_view;
    if (view->next_view) view->next_view->link_to_view = view->link_to_view;
    view->next_view = NULL;
    view->link_to_view = NULL;
}

/* ---- Pieces -------------------------------------------------------------------------------- */

void lin_node_pieces(const lin_node *node, lin_pieces *out)
{
    int32_t rows = (int32_t)node->shape.rows, cols = (int32_t)node->shape.cols;
    out->count = LIN_MAX(node->piece_count, rows > 0 && cols > 0);
    if (node->piece_count > 1)
        memcpy(out->items, node->pieces, (size_t)node->piece_count * sizeof(lin_view_piece));
    else if (node->piece_count == 1)
        out->items[0] = node->only_piece;
    else
        out->items[0] = (lin_view_piece){node->key, {rows, cols}, {.size = {rows, cols}}, {0}};
}

/* False for a view that is to be a source of its own. */
static bool find_pieces(const lin_node *view, lin_pieces *out)
{
    lin_node_pieces(view->inputs[0], out);
    if (view->op->variant == LIN_VIEW_SLICE) {
        lin_pieces_clip(out, (lin_window){{(int32_t)view->params[LIN_FIRST_ROW].integer - 1,
                                           (int32_t)view->params[LIN_FIRST_COL].integer - 1},
                                          {(int32_t)view->shape.rows, (int32_t)view->shape.cols}});
        return true;
    }
    lin_pieces second;
    lin_node_pieces(view->inputs[1], &second);
    lin_shape first = view->inputs[0]->shape;
    bool below = view->op->variant == LIN_VIEW_BELOW;
    return lin_pieces_append(out, &second, below ? LIN_ROW_AXIS : LIN_COL_AXIS,
                             (int32_t)(below ? first.rows : first.cols)) &&
           out->count > 0;
}

/* ---- Making nodes -------------------------------------------------------------------------- */

static lin_node *allocate_node(lin_graph *graph, size_t extra_bytes)
{
    lin_node *node = graph->spare;
    if (!node || extra_bytes > 0) return malloc(sizeof *node + extra_bytes);
    graph->spare = node->next;
    graph->spare_count--;
    return node;
}

static void free_node(lin_node *node)
{
    lin_graph *graph = node->graph;
    if (graph->spare_count == MOST_SPARE_NODES) {
        free(node);
        return;
    }
    node->next = graph->spare;
    graph->spare = node;
    graph->spare_count++;
}

/* Takes a reference of its own to the inputs and values that `draft` names. */
static lin_status add_node(lin_graph *graph, const lin_node *draft, const char *origin,
                           lin_node **out, lin_error *err)
{
    size_t list_bytes =
        draft->piece_count > 1 ? (size_t)draft->piece_count * sizeof(lin_view_piece) : 0;
    lin_node *node = allocate_node(graph, list_bytes);
    if (!node) return lin_fail_memory(err);
    *node = *draft;
    if (list_bytes) node->pieces = memcpy(node + 1, draft->pieces, list_bytes);
    node->serial = ++graph->serials;
    node->owners = 1;
    node->graph = graph;
    node->first_view = NULL;
    for (int i = 0; i < LIN_MAX_INPUTS && node->inputs[i]; i++)
        lin_node_retain(node->inputs[i]);
    if (node->inputs[0] && !node->inputs[1] && (node->op->flags & LIN_OP_VIEW)) list_view(node);
    if (node->value) lin_value_retain(node->value);
    if (node->whole) lin_value_retain(node->whole);
    if (node->transposed) lin_value_retain(node->transposed);
    if (node->history) node->history->owners++;
    if (!node->is_literal) {
        if (++graph->node_count > graph->bucket_count) grow_table(graph);
        link_node(graph, node);
    }

    lin_status status = LIN_OK;
    if (graph->settings.trace && !node->history)
        status = lin_history_new(node, origin, &node->history, err);
    if (status == LIN_OK && is_fallible(node)) status = LIN_PUSH(&graph->fallible, node, err);
    if (status == LIN_OK)
        *out = node;
    else
        lin_node_release(node);
    return status;
}

/* All that decides a value. It has no padding, so equal recipes are equal bytes. */
typedef struct recipe {
    char name[LIN_OP_NAME_SIZE];
    uint64_t precision; /* bits in a cell */
    /* The inputs' keys, then the parameters. The name says how many of each. */
    char arguments[LIN_MAX_INPUTS * sizeof(lin_key) + LIN_MAX_PARAMS * sizeof(lin_param)];
} recipe;

static lin_key key_of(const lin_graph *graph, const lin_op *op, const lin_key *inputs,
                      const lin_param *params)
{
    recipe made = {.precision = graph->settings.single_precision ? 32 : 64};
    size_t input_bytes = (size_t)op->arity * sizeof *inputs;
    size_t param_bytes = (size_t)lin_op_param_count(op) * sizeof *params;
    memcpy(made.name, op->name, strlen(op->name));
    if (input_bytes > 0) memcpy(made.arguments, inputs, input_bytes);
    if (param_bytes > 0) memcpy(made.arguments + input_bytes, params, param_bytes);
    return lin_hash(&made, offsetof(recipe, arguments) + input_bytes + param_bytes);
}

lin_key lin_graph_key(const lin_graph *graph, const lin_op *op, const lin_key *inputs)
{
    return key_of(graph, op, inputs, (lin_param[LIN_MAX_PARAMS]){0});
}

static lin_key key_like_no_other(const lin_graph *graph, lin_key key)
{
    uint64_t occasion[] = {(uintptr_t)graph, graph->serials, (uint64_t)lin_clock_nanoseconds()};
    return lin_hash_after(key, occasion, sizeof occasion);
}

static lin_status check_shapes(const lin_operation *operation, lin_shape *out, lin_error *err)
{
    const lin_op *op = operation->op;
    lin_signature signature = {.op = op, .params = operation->params};
    for (int i = 0; i < op->arity; i++) {
        signature.inputs[i] = operation->inputs[i]->shape;
        signature.labels[i] = operation->labels[i];
        if (signature.inputs[i].rows == LIN_UNKNOWN && !(op->flags & LIN_OP_ANY_VALUE))
            return lin_fail(err, LIN_ERR_TYPE, "input %d of %s is not a matrix", i + 1, op->name);
    }
    *out = (lin_shape){LIN_UNKNOWN, LIN_UNKNOWN, LIN_UNKNOWN};
    LIN_TRY(op->shape(&signature, out, err));
    return out->rows == LIN_UNKNOWN ? LIN_OK : lin_matrix_check_size(out->rows, out->cols, err);
}

static void take_value_of(const lin_node *twin, lin_node *draft)
{
    lin_node found = *twin;
    found.state = LIN_FOUND;
    found.where = draft->where;
    if (!twin->op) { /* another run computed it */
        found.piece_count = draft->piece_count;
        found.only_piece = draft->only_piece;
        found.pieces = draft->pieces;
        found.op = draft->op;
        memcpy(found.params, draft->params, sizeof found.params);
        memcpy(found.input_keys, draft->input_keys, sizeof found.input_keys);
    }
    *draft = found;
}

lin_status lin_graph_apply(lin_graph *graph, const lin_operation *operation, lin_node **out,
                           lin_error *err)
{
    *out = NULL;
    const lin_op *op = operation->op;
    lin_node draft = {.op = op, .where = operation->where, .state = LIN_PENDING, .height = 1};
    LIN_TRY(check_shapes(operation, &draft.shape, err));
    memcpy(draft.params, operation->params, (size_t)lin_op_param_count(op) * sizeof(lin_param));
    for (int i = 0; i < op->arity; i++) {
        draft.inputs[i] = operation->inputs[i];
        draft.input_keys[i] = operation->inputs[i]->key;
        draft.height = LIN_MAX(draft.height, operation->inputs[i]->height + 1);
    }
    lin_pieces pieces;
    if ((op->flags & LIN_OP_VIEW) && op->variant && find_pieces(&draft, &pieces)) {
        draft.key = lin_pieces_key(&pieces);
        draft.piece_count = lin_pieces_are_whole(&pieces) ? 0 : pieces.count;
        draft.only_piece = pieces.items[0];
        draft.pieces = pieces.items;
    } else {
        draft.key = key_of(graph, op, draft.input_keys, draft.params);
    }
    if (!(op->flags & LIN_OP_PURE)) draft.key = key_like_no_other(graph, draft.key);

    lin_node *twin = find_twin(graph, draft.key);
    if (twin && twin->state != LIN_FINISHED) {
        *out = lin_node_retain(twin);
        return LIN_OK;
    }
    if (twin)
        take_value_of(twin, &draft);
    else if (!graph->settings.dense_only)
        lin_expect_storage(&draft);
    return add_node(graph, &draft, NULL, out, err);
}

lin_status lin_graph_literal(lin_graph *graph, double number, lin_node **out, lin_error *err)
{
    *out = NULL;
    lin_node draft = {.params = {{.real = number}},
                      .shape = {1, 1, number != 0},
                      .state = LIN_FINISHED,
                      .is_literal = true};
    /* Its bits are as good as a hash, and no operator's key is likely to look like this. */
    draft.key = (lin_key){(uint64_t)draft.params[0].integer, 0};
    return add_node(graph, &draft, NULL, out, err);
}

static lin_shape shape_of(const lin_value *value)
{
    if (value->kind != LIN_MATRIX && value->kind != LIN_SPARSE)
        return (lin_shape){LIN_UNKNOWN, LIN_UNKNOWN, LIN_UNKNOWN};
    return (lin_shape){value->rows, value->cols, lin_matrix_nonzeros(value)};
}

lin_status lin_graph_leaf(lin_graph *graph, lin_value *value, lin_key content, const char *origin,
                          lin_position where, lin_node **out, lin_error *err)
{
    *out = NULL;
    /* The copy that is here already may have been uploaded. */
    const lin_node *twin = find_twin(graph, content);
    if (twin && twin->value) value = twin->value;
    lin_node draft = {.key = content,
                      .shape = shape_of(value),
                      .where = where,
                      .state = LIN_FINISHED,
                      .is_sparse = value->kind == LIN_SPARSE,
                      .value = value};
    return add_node(graph, &draft, origin, out, err);
}

/* ---- Changing and freeing them ------------------------------------------------------------- */

/* Without recursion: pending work may be a very long chain. */
void lin_node_release(lin_node *node)
{
    if (!node || --node->owners > 0) return;
    if (!node->is_literal) unlink_node(node);
    node->next = NULL;
    while (node) {
        lin_node *next = node->next;
        unlist_view(node);
        for (int i = 0; i < LIN_MAX_INPUTS; i++) {
            lin_node *input = node->inputs[i];
            if (!input || --input->owners > 0) continue;
            if (!input->is_literal) unlink_node(input);
            input->next = next;
            next = input;
        }
        if (is_fallible(node)) forget_fallible(node);
        lin_value_release(node->value);
        lin_value_release(node->whole);
        lin_value_release(node->transposed);
        lin_history_release(node->history);
        free_node(node);
        node = next;
    }
}

static void replace_inputs(lin_node *node, lin_node *const *inputs)
{
    for (int i = 0; i < LIN_MAX_INPUTS && inputs[i]; i++)
        lin_node_retain(inputs[i]);
    unlist_view(node);
    for (int i = 0; i < LIN_MAX_INPUTS; i++) {
        lin_node_release(node->inputs[i]);
        node->inputs[i] = inputs[i];
    }
}

void lin_node_finish(lin_node *node, lin_value *value)
{
    if (is_fallible(node)) forget_fallible(node);
    node->state = LIN_FINISHED;
    node->value = value;
    node->is_sparse = value->kind == LIN_SPARSE;
    if (node->is_sparse || node->shape.rows == LIN_UNKNOWN) node->shape = shape_of(value);
    replace_inputs(node, (lin_node *[LIN_MAX_INPUTS]){0});
}

void lin_node_exchange_input(lin_node *node, const lin_node *input, lin_node *twin)
{
    lin_node *inputs[LIN_MAX_INPUTS];
    for (int i = 0; i < LIN_MAX_INPUTS; i++)
        inputs[i] = node->inputs[i] == input ? twin : node->inputs[i];
    replace_inputs(node, inputs);
}

static void redefine(lin_node *node, const lin_op *op, lin_node *const *inputs)
{
    node->op = op;
    replace_inputs(node, inputs);
    for (int i = 0; i < LIN_MAX_INPUTS; i++)
        node->input_keys[i] = node->inputs[i] ? node->inputs[i]->key : (lin_key){0};
}

void lin_node_rewrite(lin_node *node, const lin_op *op, lin_node *first, lin_node *second)
{
    redefine(node, op, (lin_node *[LIN_MAX_INPUTS]){first, second});
}

lin_status lin_node_become(lin_node *node, const lin_node *other, lin_error *err)
{
    if (other->piece_count == 1) {
        node->piece_count = 1;
        node->only_piece = other->only_piece;
    }
    if (other->state != LIN_PENDING) {
        node->work = other->work;
        lin_node_finish(node, lin_value_retain(other->value));
        return LIN_OK;
    }
    if (is_fallible(other) && !is_fallible(node))
        LIN_TRY(LIN_PUSH(&node->graph->fallible, node, err));
    if (is_fallible(node) && !is_fallible(other)) forget_fallible(node);
    memcpy(node->params, other->params, sizeof node->params);
    redefine(node, other->op, other->inputs);
    if (other->link_to_view) list_view(node);
    return LIN_OK;
}

void lin_node_rekey(lin_node *node, lin_key key)
{
    unlink_node(node);
    node->key = key;
    node->graph->node_count++;
    link_node(node->graph, node);
}

lin_signature lin_node_signature(const lin_node *node)
{
    lin_signature signature = {.op = node->op, .params = node->params};
    for (int i = 0; i < node->op->arity; i++)
        signature.inputs[i] = node->inputs[i]->shape;
    return signature;
}
