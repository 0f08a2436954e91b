/* reference_reordering.c: operators that choose rows, columns or cells, and running results. */
#include "graph/reordering.h"
#include "reference.h"

#include <stdlib.h>
#include <string.h>

/* Those of 1057 cells and more take several levels of a GPU's running sums, and the last of them
 * several tasks of a sort. */
static const operand shapes[] = {
    {0, 4, ORDINARY, PLAIN},     {4, 0, ORDINARY, PLAIN},        {1, 1, ORDINARY, LITERAL},
    {7, 3, HOSTILE, STRIDED},    {33, 31, HOSTILE, STACKED},     {65, 263, ORDINARY, SIDE_BY_SIDE},
    {1057, 2, SPRINKLED, PLAIN}, {2, 33001, SPRINKLED, STRIDED}, {40001, 1, ORDINARY, STRIDED}};

static bool named(const question *asked, const char *name)
{
    return !strcmp(asked->reference->name, name);
}

static void copy_row(matrix from, int64_t row, matrix to, int64_t place)
{
    memcpy(at(to, place, 0), at(from, row, 0), (size_t)from.cols * sizeof(double));
}

/* Each shape with each pair of flags. */
static void flag_trials(trial_list *list)
{
    for (size_t i = 0; i < LIN_COUNT(shapes); i++)
        for (int64_t flags = 0; flags < 4; flags++)
            add_trial(list, (trial){{shapes[i]}, {{flags % 2}, {flags / 2}}});
}

/* ---- Rows and columns ---------------------------------------------------------------------- */

static void roll_trials(trial_list *list)
{
    static const int64_t shifts[] = {0, 5, -1, INT64_MIN};
    for (size_t i = 0; i < LIN_COUNT(shapes); i++)
        for (size_t k = 0; k < LIN_COUNT(shifts); k++)
            add_trial(list, (trial){{shapes[i]}, {{shifts[k]}}});
}

static answer rotate(const question *asked)
{
    matrix x = asked->inputs[0];
    answer out = answer_new(x.rows, x.cols);
    for (int64_t i = 0; i < x.rows; i++)
        copy_row(x, i, out.value,
                 named(asked, "rev") ? x.rows - 1 - i
                                     : (i + asked->params[0].integer % x.rows + x.rows) % x.rows);
    return out;
}

static void take_trials(trial_list *list)
{
    for (size_t i = 0; i < LIN_COUNT(shapes); i++) {
        add_trial(list, (trial){.operands = {{7, 1, HOSTILE, STRIDED}, shapes[i]}});
        add_trial(list, (trial){.operands = {{shapes[i].rows, 1, LABELS, STACKED}, shapes[i]}});
    }
}

static answer take_rows(const question *asked)
{
    matrix places = asked->inputs[0], x = asked->inputs[1];
    answer out = answer_new(places.rows, x.cols);
    for (int64_t i = 0; i < places.rows; i++) {
        double place = floor(places.cells[i] + 0x1p-53);
        if (place >= 1 && place <= (double)x.rows) copy_row(x, (int64_t)place - 1, out.value, i);
    }
    return out;
}

static void remove_trials(trial_list *list)
{
    for (size_t i = 0; i < LIN_COUNT(shapes); i++) {
        operand x = shapes[i];
        add_trial(list, (trial){{x, {x.rows, 1, HOSTILE, STRIDED}}, {{false}, {x.rows + 1}}});
        add_trial(list, (trial){{x, {1, x.rows, COUNTS, PLAIN}}, {{false}, {x.rows / 2}}});
        add_trial(list, (trial){{x, {1, x.cols, HOSTILE, STRIDED}}, {{true}, {x.cols}}});
    }
}

static answer remove_empty(const question *asked)
{
    matrix x = asked->inputs[0], select = asked->inputs[1];
    bool columns = asked->params[LIN_COMPACT_COLUMNS].integer;
    int64_t kept = asked->params[LIN_COMPACT_KEPT].integer;
    answer out = columns ? answer_new(x.rows, kept) : answer_new(kept, x.cols);
    for (int64_t k = 0, found = 0; k < matrix_count(select) && found < kept; k++) {
        if (select.cells[k] == 0) continue;
        for (int64_t i = 0; columns && i < x.rows; i++)
            *at(out.value, i, found) = *at(x, i, k);
        if (!columns) copy_row(x, k, out.value, found);
        found++;
    }
    return out;
}

static answer triangle(const question *asked)
{
    matrix x = asked->inputs[0];
    answer out = answer_new(x.rows, x.cols);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.cols; j++) {
            int64_t depth = named(asked, "lower.tri") ? i - j : j - i;
            if (depth + asked->params[LIN_TRIANGLE_DIAGONAL].integer > 0)
                *at(out.value, i, j) =
                    asked->params[LIN_TRIANGLE_VALUES].integer ? *at(x, i, j) : 1;
        }
    }
    return out;
}

/* ---- Sorting and sampling ------------------------------------------------------------------ */

static void order_trials(trial_list *list)
{
    static const operand sorted[] = {{0, 7, ORDINARY, PLAIN},
                                     {1, 7, ORDINARY, PLAIN},
                                     {33, 7, HOSTILE, STRIDED},
                                     {1031, 7, HOSTILE, STACKED},
                                     {1031, 7, COUNTS, PLAIN}};
    for (int64_t flags = 0; flags < 4; flags++) {
        for (size_t i = 0; i < LIN_COUNT(sorted); i++) {
            add_trial(list,
                      (trial){{sorted[i], {1, 1, LABELS, LITERAL}}, {{flags % 2}, {flags / 2}}});
            add_trial(list,
                      (trial){{sorted[i], {3, 1, LABELS, STRIDED}}, {{flags % 2}, {flags / 2}}});
        }
    }
    add_trial(list, (trial){{{70001, 2, ORDINARY, PLAIN}, {1, 1, TWOS, PLAIN}}, {{true}, {true}}});
    add_trial(list, (trial){.operands = {{5, 1, ORDINARY, PLAIN}, {1, 1, TWOS, PLAIN}}});
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const question *asked = context;
    int64_t a = (int64_t) * (const double *)left, b = (int64_t) * (const double *)right;
    matrix x = asked->inputs[0], by = asked->inputs[1];
    for (int64_t k = 0; k < matrix_count(by); k++) {
        double first = *at(x, a - 1, (int64_t)by.cells[k] - 1),
               second = *at(x, b - 1, (int64_t)by.cells[k] - 1);
        int order = isnan(first) || isnan(second) ? !isnan(second) - !isnan(first)
                                                  : (first > second) - (first < second);
        if (order != 0) return asked->params[LIN_ORDER_DECREASING].integer ? -order : order;
    }
    return (a > b) - (a < b);
}

static answer order(const question *asked)
{
    matrix x = asked->inputs[0];
    if (asked->inputs[1].cells[0] >= (double)x.cols + 1) return (answer){.status = LIN_ERR_SHAPE};
    answer places = answer_new(x.rows, 1);
    for (int64_t i = 0; i < x.rows; i++)
        places.value.cells[i] = (double)i + 1;
    qsort_r(places.value.cells, (size_t)x.rows, sizeof(double), compare_rows, (void *)asked);
    if (asked->params[LIN_ORDER_INDEXES].integer) return places;
    answer out = take_rows(&(question){.inputs = (matrix[]){places.value, x}});
    answer_free(&places);
    return out;
}

static void sample_trials(trial_list *list)
{
    static const int64_t draws[][2] = {{1, 0}, {1, 1}, {64, 64}, {1000, 333}};
    for (size_t i = 0; i < LIN_COUNT(draws); i++)
        for (int64_t repeats = 0; repeats < 2; repeats++)
            add_trial(list, (trial){.params = {{draws[i][0]}, {draws[i][1]}, {repeats}, {7}}});
}

static answer no_faults(const question *asked)
{
    return answer_new(asked->params[LIN_SAMPLE_SIZE].integer, 1);
}

/* SystemDS's record has the numbers themselves. */
static matrix faults_of_sample(const question *asked, matrix drawn)
{
    matrix faults = matrix_zeros(drawn.rows, drawn.cols);
    for (int64_t i = 0; i < drawn.rows; i++) {
        double number = drawn.cells[i];
        faults.cells[i] = number < 1 || number > (double)asked->params[LIN_SAMPLE_RANGE].integer ||
                          number != floor(number);
        for (int64_t k = 0; k < i && !asked->params[LIN_SAMPLE_REPLACE].integer; k++)
            faults.cells[i] += drawn.cells[k] == number;
    }
    return faults;
}

/* ---- Running results ----------------------------------------------------------------------- */

static void running_trials(trial_list *list)
{
    for (size_t i = 0; i < LIN_COUNT(shapes); i++)
        add_trial(list, (trial){.operands = {shapes[i]}});
}

/* Sums of the largest numbers overflow in one order and not in another. */
static void sum_trials(trial_list *list)
{
    running_trials(list);
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].operands[0].flavour == HOSTILE)
            list->items[i].operands[0].flavour = SPRINKLED;
}

static answer running(const question *asked)
{
    matrix x = asked->inputs[0];
    answer out = answer_new(x.rows, x.cols);
    bool along_rows = named(asked, "rowcumsum");
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < x.cols; j++) {
            double *cell = at(out.value, i, j);
            *cell = *at(x, i, j);
            if ((along_rows ? j : i) > 0)
                *cell = asked->reference->binary(cell[along_rows ? -1 : -x.cols], *cell);
        }
    }
    return asked->reference->binary == reference_add ? answer_roughly(out, 1e-12) : out;
}

static void sum_product_trials(trial_list *list)
{
    for (size_t i = 0; i < LIN_COUNT(shapes); i++)
        add_trial(list, (trial){.operands = {{shapes[i].rows, 2, shapes[i].flavour, STRIDED}}});
}

static answer sum_product(const question *asked)
{
    matrix x = asked->inputs[0];
    answer out = answer_new(x.rows, 1);
    for (int64_t i = 0; i < x.rows; i++)
        out.value.cells[i] = *at(x, i, 0) + *at(x, i, 1) * (i > 0 ? out.value.cells[i - 1] : 0);
    return out;
}

const reference reordering_references[] = {
    {"rev", running_trials, .compute = rotate},
    {"roll", roll_trials, .compute = rotate},
    {"takeRows", take_trials, .compute = take_rows},
    {"removeEmpty", remove_trials, .compute = remove_empty},
    {"lower.tri", flag_trials, .compute = triangle},
    {"upper.tri", flag_trials, .compute = triangle},
    {"order", order_trials, order, .host_only = true},
    {"sample", sample_trials, no_faults, .host_only = true, .restate = faults_of_sample},
    {"cumsum", sum_trials, running, .binary = reference_add},
    {"rowcumsum", sum_trials, running, .binary = reference_add},
    {"cummin", running_trials, running, .binary = reference_min},
    {"cummax", running_trials, running, .binary = reference_max},
    {"cumprod", running_trials, running, .binary = reference_multiply, .host_only = true},
    {"cumsumprod", sum_product_trials, sum_product, .host_only = true},
    {0},
};
