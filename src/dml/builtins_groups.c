/* builtins_groups.c: tables, aggregates of groups, and distinct values. */
#include "dml/operations.h"
#include "graph/groups.h"

#include <string.h>

/* ---- table() ------------------------------------------------------------------------------- */

/* Further arguments are the weights, the result's rows and columns, or both. */
static const dml_signature table_signature = {
    .parameters = {DML_NEEDS("A", DML_MATRIX), DML_NEEDS("B", DML_ANY)},
    .further = DML_FURTHER_UNNAMED,
    .any_names = true};

typedef struct table_call {
    const dml_value *a, *b, *weights;
    int64_t rows, cols; /* both LIN_UNKNOWN unless both were given */
} table_call;

/* SystemDS pairs a row with a sequence, which is a column, and its km relies on that. */
static lin_status stand_row_up(dml_machine *m, dml_value *row, const dml_value *column)
{
    if (row->type != DML_MATRIX || column->type != DML_MATRIX) return LIN_OK;
    lin_shape across = row->node->shape, down = column->node->shape;
    if (across.rows != 1 || down.cols != 1 || across.cols != down.rows || down.rows == 1)
        return LIN_OK;
    dml_push_copy(m, row);
    LIN_TRY(dml_apply(m, m->ops.transpose, NULL, DML_MATRIX));
    dml_value_clear(row);
    *row = dml_value_take(dml_top(m, 1));
    dml_pop(m, 1);
    return LIN_OK;
}

static lin_status read_table_call(dml_machine *m, const dml_invocation *in, table_call *out)
{
    /* A sixth only tells Spark whether to write empty blocks. */
    if (in->count > 6)
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "%s takes 2 to 6 arguments, not %zu",
                        in->call->name, in->count);
    dml_value *further[4] = {0};
    for (size_t i = 0, count = 0; i < in->count; i++)
        if (in->call->arguments.items[i].parameter == DML_UNBOUND)
            further[count++] = &in->values[i];

    bool weighted = in->count != 2 && in->count != 4;
    *out = (table_call){in->given[0], in->given[1], weighted ? further[0] : NULL, LIN_UNKNOWN,
                        LIN_UNKNOWN};
    dml_value *rows = further[weighted], *cols = further[weighted + 1];
    if (!rows || !cols) return LIN_OK;
    LIN_TRY(dml_convert_now(m, rows, DML_INTEGER, "the number of rows"));
    LIN_TRY(dml_convert_now(m, cols, DML_INTEGER, "the number of columns"));
    if (rows->integer == LIN_UNKNOWN || cols->integer == LIN_UNKNOWN) return LIN_OK;
    out->rows = rows->integer;
    out->cols = cols->integer;
    return lin_matrix_check_size(out->rows, out->cols, m->err);
}

/* Whether it is table(seq(1, n), y), with n rows. */
static bool is_one_hot(const table_call *call)
{
    const lin_node *a = call->a->node;
    const dml_value *weights = call->weights;
    return a->op && strcmp(a->op->name, "seq") == 0 && a->params[LIN_SEQ_FROM].real == 1 &&
           a->params[LIN_SEQ_STEP].real == 1 && call->b->type == DML_MATRIX &&
           call->b->node->shape.rows == a->shape.rows && call->b->node->shape.cols == 1 &&
           (call->rows == LIN_UNKNOWN || call->rows == a->shape.rows) &&
           (!weights ||
            (!weights->node && (weights->type == DML_INTEGER || weights->type == DML_DOUBLE) &&
             dml_value_number(weights) == 1));
}

/* A B weights --    Runs even if the size was given, since it is what refuses a value below 1. */
static lin_status measure_table(dml_machine *m, double size[2])
{
    LIN_TRY(dml_apply_named(m, "tableSize", NULL, DML_MATRIX));
    lin_cells cells;
    LIN_TRY(lin_run_cells(m->run, dml_top(m, 1)->node, &cells, m->err));
    memcpy(size, cells.tile.data, 2 * sizeof *size);
    lin_cells_release(&cells);
    dml_pop(m, 1);
    return LIN_OK;
}

static void push_entries(dml_machine *m, const dml_value *a, const dml_value *b,
                         const dml_value *weights)
{
    dml_push_copy(m, a);
    dml_push_or(m, b, 1);
    dml_push_or(m, weights, 1);
}

static lin_status table(dml_machine *m, const dml_invocation *in)
{
    table_call call;
    LIN_TRY(read_table_call(m, in, &call));
    LIN_TRY(stand_row_up(m, in->given[0], in->given[1]));
    bool one_hot = is_one_hot(&call);
    double size[2];
    if (one_hot)
        push_entries(m, call.b, NULL, NULL);
    else
        push_entries(m, call.a, call.b, call.weights);
    LIN_TRY(measure_table(m, size));

    if (call.rows == LIN_UNKNOWN) {
        if (fmax(size[0], size[1]) > LIN_MAX_EXTENT)
            return lin_fail(m->err, LIN_ERR_SHAPE,
                            "%s: %.15g is too large for a row or column number", in->call->name,
                            fmax(size[0], size[1]));
        call.rows = (int64_t)size[0];
        call.cols = (int64_t)size[one_hot ? 0 : 1];
    }
    if (one_hot) {
        const lin_param cols[LIN_MAX_PARAMS] = {{.integer = call.cols}};
        dml_push_copy(m, call.b);
        return dml_apply_named(m, "oneHot", cols, DML_MATRIX);
    }
    const lin_param shape[LIN_MAX_PARAMS] = {{.integer = call.rows}, {.integer = call.cols}};
    push_entries(m, call.a, call.b, call.weights);
    return dml_apply(m, in->call->op, shape, DML_MATRIX);
}

/* ---- aggregate() --------------------------------------------------------------------------- */

enum { TARGET, GROUPS, FN, WEIGHTS, GROUP_COUNT, ORDER };
static const dml_signature aggregate_signature = {
    .parameters = {DML_NEEDS("target", DML_MATRIX), DML_NEEDS("groups", DML_MATRIX),
                   DML_NEEDS("fn", DML_STRING), DML_TAKES("weights", DML_MATRIX),
                   DML_TAKES("ngroups", DML_INTEGER), DML_TAKES("order", DML_INTEGER)}};

static lin_status choose_group_fn(dml_machine *m, const dml_invocation *in, int *fn)
{
    static const char *const names[] = {[LIN_GROUP_COUNT] = "count",
                                        [LIN_GROUP_SUM] = "sum",
                                        [LIN_GROUP_MEAN] = "mean",
                                        [LIN_GROUP_MIN] = "min",
                                        [LIN_GROUP_MAX] = "max",
                                        [LIN_GROUP_VARIANCE] = "variance",
                                        [LIN_GROUP_MOMENT_2] = "centralmoment"};
    LIN_TRY(dml_choose(m, in->given[FN], "fn", names, LIN_COUNT(names), fn));
    if (*fn != LIN_GROUP_MOMENT_2) return LIN_OK;
    int64_t order = dml_integer_or(in->given[ORDER], 0);
    if (order < 2 || order > 4)
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "a central moment needs order=2, 3 or 4");
    *fn += (int)order - 2;
    return LIN_OK;
}

static lin_status aggregate(dml_machine *m, const dml_invocation *in)
{
    int fn = 0;
    LIN_TRY(choose_group_fn(m, in, &fn));
    int64_t groups = dml_integer_or(in->given[GROUP_COUNT], 0);
    if (groups <= 0) {
        double last;
        dml_push_copy(m, in->given[GROUPS]);
        LIN_TRY(dml_measure(m, "allMax", &last));
        /* At least one, so that the kernel runs and names a group that is NaN or too small. */
        groups = in->given[GROUPS]->node->shape.rows == 0 ? 0 : LIN_MAX(dml_truncate(last), 1);
    }
    const lin_param params[LIN_MAX_PARAMS] = {
        [LIN_AGGREGATE_FN] = {.integer = fn}, [LIN_AGGREGATE_GROUPS] = {.integer = groups}};
    dml_push_copy(m, in->given[TARGET]);
    dml_push_copy(m, in->given[GROUPS]);
    dml_push_or(m, in->given[WEIGHTS], 1);
    return dml_apply(m, in->call->op, params, DML_MATRIX);
}

/* ---- Distinct values ----------------------------------------------------------------------- */

static const dml_signature data_alone = {.parameters = {DML_NEEDS("data", DML_MATRIX)}};
static const dml_signature data_and_direction = {
    .parameters = {DML_NEEDS("data", DML_MATRIX), DML_TAKES("dir", DML_STRING)}};
/* Lineal counts exactly, so it needs no `type` of sketch. */
static const dml_signature data_and_sketch = {
    .parameters = {DML_NEEDS("data", DML_MATRIX), DML_TAKES("type", DML_STRING)}};
static const dml_signature data_direction_and_sketch = {
    .parameters = {DML_NEEDS("data", DML_MATRIX), DML_TAKES("dir", DML_STRING),
                   DML_TAKES("type", DML_STRING)}};

/* -- the count for each line */
static lin_status push_counts(dml_machine *m, const dml_invocation *in, int *line)
{
    static const char *const directions[] = {
        [LIN_LINE_ALL] = "rc", [LIN_LINE_ROW] = "r", [LIN_LINE_COLUMN] = "c"};
    static const char *const counters[] = {[LIN_LINE_ALL] = "countDistinct",
                                           [LIN_LINE_ROW] = "rowCountDistinct",
                                           [LIN_LINE_COLUMN] = "colCountDistinct"};
    *line = LIN_LINE_ALL;
    LIN_TRY(dml_choose(m, in->given[1], "dir", directions, LIN_LINES, line));
    dml_push_copy(m, in->given[0]);
    return dml_apply_named(m, counters[*line], NULL, DML_MATRIX);
}

static lin_status count_distinct(dml_machine *m, const dml_invocation *in)
{
    int line;
    LIN_TRY(push_counts(m, in, &line));
    if (line != LIN_LINE_ALL) return LIN_OK;
    dml_top(m, 1)->type = DML_DOUBLE;
    return dml_convert_now(m, dml_top(m, 1), DML_INTEGER, "the count");
}

static lin_status unique(dml_machine *m, const dml_invocation *in)
{
    int line;
    double longest;
    LIN_TRY(push_counts(m, in, &line));
    LIN_TRY(dml_measure(m, "allMax", &longest));
    const lin_param params[LIN_MAX_PARAMS] = {{.integer = line},
                                              {.integer = (int64_t)fmax(longest, 0)}};
    dml_push_copy(m, in->given[0]);
    return dml_apply(m, in->call->op, params, DML_MATRIX);
}

static const dml_signature two_classings = {
    .parameters = {DML_NEEDS("A", DML_MATRIX), DML_NEEDS("B", DML_MATRIX)}, .results = 2};

static lin_status class_meet(dml_machine *m, const dml_invocation *in)
{
    int64_t rows = in->given[0]->node->shape.rows;
    LIN_TRY(dml_run_operator(m, in));
    return dml_unstack(m, 2, (const int64_t[]){rows, rows});
}

const dml_builtin dml_group_builtins[] = {
    {"table", &table_signature, table, .op = "table",
     .doc = "How often each pair of whole numbers occurs. Weights, or the result's rows and "
            "columns, or both may follow."},
    {"ctable", &table_signature, table, .op = "table"},
    {"aggregate", &aggregate_signature, aggregate, .op = "aggregate",
     .doc = "A row for each group, from 1. `fn` is `\"count\"`, `\"sum\"`, `\"mean\"`, `\"min\"`, "
            "`\"max\"`, `\"variance\"` or `\"centralmoment\"`."},
    {"groupedAggregate", &aggregate_signature, aggregate, .op = "aggregate"},
    {"countDistinct", &data_and_direction, count_distinct, .op = "countDistinct",
     .doc = "How many different values there are: in all, or in each row or column for `dir=\"r\"` "
            "or `\"c\"`."},
    {"countDistinctApprox", &data_direction_and_sketch, count_distinct, .op = "countDistinct"},
    {"rowCountDistinct", &data_alone, dml_run_operator, .op = "rowCountDistinct"},
    {"rowCountDistinctApprox", &data_and_sketch, dml_run_operator, .op = "rowCountDistinct"},
    {"colCountDistinct", &data_alone, dml_run_operator, .op = "colCountDistinct"},
    {"colCountDistinctApprox", &data_and_sketch, dml_run_operator, .op = "colCountDistinct"},
    {"unique", &data_and_direction, unique, .op = "unique"},
    {"rowClassMeet", &two_classings, class_meet, .op = "rowClassMeet"},
    {"rcm", &two_classings, class_meet, .op = "rowClassMeet"},
    {0},
};
