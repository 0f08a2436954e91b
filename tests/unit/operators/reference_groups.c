/* reference_groups.c: tables, groups, distinct values, quantiles and distributions. */
#include "graph/distributions.h"
#include "graph/groups.h"
#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const int64_t lengths[] = {0, 1, 2, 9, 331};
static const operand one = {1, 1, COUNTS, LITERAL};

static bool named(const question *asked, const char *name)
{
    return !strcmp(asked->reference->name, name);
}

/* Cell `index`, row by row, of a matrix that may be a single cell. */
static double nth(matrix m, int64_t index)
{
    return m.cells[matrix_count(m) == 1 ? 0 : index];
}

/* ---- Tables -------------------------------------------------------------------------------- */

static void table_trials(trial_list *list)
{
    for (size_t i = 0; i < LIN_COUNT(lengths); i++) {
        operand column = {lengths[i], 1, LABELS, STRIDED}, block = {lengths[i], 3, LABELS, STACKED};
        add_trial(list, (trial){{column, column, one}, {{5}, {9}}});
        add_trial(list, (trial){{column, {1, 1, TWOS, LITERAL}, {lengths[i], 1, HOSTILE, PLAIN}},
                                {{7}, {2}}});
        add_trial(list, (trial){{block, block, {lengths[i], 3, HOSTILE, STRIDED}}, {{7}, {4}}});
        add_trial(list, (trial){{column, {lengths[i], 1, HOSTILE, PLAIN}, one}, {{3}, {3}}});
    }
}

static answer table(const question *asked)
{
    bool measures = named(asked, "tableSize");
    answer out = measures ? answer_new(1, 2)
                          : answer_new(asked->params[0].integer, asked->params[1].integer);
    for (int64_t k = 0; k < matrix_count(asked->inputs[0]); k++) {
        double row = floor(nth(asked->inputs[0], k)),
               col = floor(nth(asked->inputs[1], k) + 0x1p-53);
        double weight = nth(asked->inputs[2], k);
        if (isnan(col) || isnan(weight)) continue;
        if (measures) {
            if (col < 1) out.status = LIN_ERR_NUMERIC;
            out.value.cells[0] = fmax(out.value.cells[0], row);
            out.value.cells[1] = fmax(out.value.cells[1], col);
        } else if (row <= (double)out.value.rows && col >= 1 && col <= (double)out.value.cols) {
            *at(out.value, (int64_t)row - 1, (int64_t)col - 1) += weight;
        }
    }
    return out;
}

static void one_hot_trials(trial_list *list)
{
    for (size_t i = 0; i < LIN_COUNT(lengths); i++) {
        add_trial(list, (trial){{{lengths[i], 1, LABELS, STACKED}}, {{5}}});
        add_trial(list, (trial){{{lengths[i], 1, HOSTILE, STRIDED}}, {{263}}});
    }
}

static answer one_hot(const question *asked)
{
    matrix labels = asked->inputs[0];
    answer out = answer_new(labels.rows, asked->params[0].integer);
    for (int64_t i = 0; i < labels.rows; i++)
        for (int64_t j = 0; j < out.value.cols; j++)
            *at(out.value, i, j) = floor(labels.cells[i] + 0x1p-53) == (double)j + 1;
    return out;
}

/* ---- Aggregates of groups ------------------------------------------------------------------ */

static void aggregate_group_trials(trial_list *list)
{
    for (int64_t fn = 0; fn < LIN_GROUP_FNS; fn++) {
        for (size_t i = 0; i < LIN_COUNT(lengths); i++) {
            operand groups = {lengths[i], 1, LABELS, STRIDED};
            add_trial(list,
                      (trial){{{lengths[i], 3, ORDINARY, STRIDED}, groups, one}, {{fn}, {5}}});
            add_trial(list, (trial){{{lengths[i], 1, ORDINARY, PLAIN},
                                     groups,
                                     {lengths[i], 1, COUNTS, STRIDED}},
                                    {{fn}, {8}}});
        }
    }
}

/* The group's sum of weight * (cell - centre)^power. */
static double group_sum(const question *asked, int64_t group, int64_t col, double centre, int power)
{
    double sum = 0;
    for (int64_t i = 0; i < asked->inputs[0].rows; i++)
        if ((int64_t)asked->inputs[1].cells[i] == group)
            sum += nth(asked->inputs[2], i) * pow(*at(asked->inputs[0], i, col) - centre, power);
    return sum;
}

static double of_group(const question *asked, int64_t group, int64_t col)
{
    int fn = (int)asked->params[LIN_AGGREGATE_FN].integer;
    double weight = group_sum(asked, group, col, 0, 0), sum = group_sum(asked, group, col, 0, 1);
    if (fn >= LIN_GROUP_MOMENT_2)
        return group_sum(asked, group, col, sum / weight, fn - LIN_GROUP_MOMENT_2 + 2) / weight;
    if (fn == LIN_GROUP_COUNT || weight == 0) return weight;
    if (fn == LIN_GROUP_SUM || fn == LIN_GROUP_MEAN)
        return fn == LIN_GROUP_SUM ? sum : sum / weight;
    if (fn == LIN_GROUP_VARIANCE)
        return weight == 1 ? 0 : group_sum(asked, group, col, sum / weight, 2) / (weight - 1);

    double extreme = NAN;
    for (int64_t i = 0; i < asked->inputs[0].rows; i++)
        if ((int64_t)asked->inputs[1].cells[i] == group)
            extreme = (fn == LIN_GROUP_MIN ? fmin : fmax)(extreme, *at(asked->inputs[0], i, col));
    return extreme;
}

static answer aggregate(const question *asked)
{
    answer out = answer_new(asked->params[LIN_AGGREGATE_GROUPS].integer, asked->inputs[0].cols);
    for (int64_t i = 0; i < out.value.rows; i++)
        for (int64_t j = 0; j < out.value.cols; j++)
            *at(out.value, i, j) = of_group(asked, i + 1, j);
    return answer_roughly(out, 1e-13);
}

/* ---- Distinct values ----------------------------------------------------------------------- */

static void distinct_trials(trial_list *list)
{
    static const operand tables[] = {{0, 3, ORDINARY, PLAIN},     {3, 0, ORDINARY, PLAIN},
                                     {1, 1, ORDINARY, LITERAL},   {9, 31, HOSTILE, STRIDED},
                                     {331, 5, ORDINARY, STACKED}, {3, 331, COUNTS, SIDE_BY_SIDE}};
    for (size_t i = 0; i < LIN_COUNT(tables); i++) {
        int64_t longest[] = {tables[i].rows * tables[i].cols, tables[i].cols, tables[i].rows};
        for (int64_t line = 0; line < LIN_LINES; line++)
            add_trial(list, (trial){{tables[i]}, {{line}, {longest[line]}}});
    }
}

static int compare_cells(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
}

/* Each line as a row, sorted. */
static matrix sorted_lines(matrix x, int64_t line)
{
    matrix lines = line == LIN_LINE_ALL   ? matrix_zeros(1, matrix_count(x))
                   : line == LIN_LINE_ROW ? matrix_zeros(x.rows, x.cols)
                                          : matrix_zeros(x.cols, x.rows);
    for (int64_t k = 0; k < matrix_count(x); k++)
        lines.cells[k] = line == LIN_LINE_COLUMN ? *at(x, k % x.rows, k / x.rows) : x.cells[k];
    for (int64_t i = 0; i < lines.rows; i++)
        qsort(at(lines, i, 0), (size_t)lines.cols, sizeof(double), compare_cells);
    return lines;
}

static answer count_distinct(const question *asked)
{
    int64_t line = named(asked, "countDistinct")      ? LIN_LINE_ALL
                   : named(asked, "rowCountDistinct") ? LIN_LINE_ROW
                                                      : LIN_LINE_COLUMN;
    matrix lines = sorted_lines(asked->inputs[0], line);
    answer out = line == LIN_LINE_COLUMN ? answer_new(1, lines.rows) : answer_new(lines.rows, 1);
    for (int64_t i = 0; i < lines.rows; i++)
        for (int64_t j = 0; j < lines.cols; j++)
            out.value.cells[i] +=
                j == 0 || compare_cells(at(lines, i, j - 1), at(lines, i, j)) != 0;
    free(lines.cells);
    return out;
}

/* Repeats become the zeros that fill a line. SystemDS's record has the order. */
static answer unique(const question *asked)
{
    matrix lines = sorted_lines(asked->inputs[0], asked->params[0].integer);
    for (int64_t i = 0; i < lines.rows; i++)
        for (int64_t j = lines.cols - 1; j > 0; j--)
            if (compare_cells(at(lines, i, j - 1), at(lines, i, j)) == 0) *at(lines, i, j) = 0;
    answer out = {LIN_OK, sorted_lines(lines, LIN_LINE_ROW), matrix_zeros(lines.rows, lines.cols)};
    free(lines.cells);
    return out;
}

static matrix sort_unique(const question *asked, matrix result)
{
    return sorted_lines(result, asked->params[0].integer);
}

static void class_trials(trial_list *list)
{
    add_trial(list, (trial){.operands = {{5, 33, COUNTS, STRIDED}, {5, 31, COUNTS, STACKED}}});
    add_trial(list, (trial){.operands = {{3, 263, COUNTS, PLAIN}, {1, 265, COUNTS, PLAIN}}});
}

static answer class_meet(const question *asked)
{
    matrix a = asked->inputs[0], b = asked->inputs[1];
    answer out = answer_new(2 * a.rows, LIN_MAX(a.cols, b.cols));
    for (int64_t i = 0; i < a.rows; i++) {
        int counts[16] = {0}, pairs[512] = {0};
        for (int64_t j = 0; j < LIN_MIN(a.cols, b.cols); j++) {
            int first = (int)*at(a, i, j), second = (int)*at(b, i % b.rows, j);
            counts[pairs[j] = first && second ? 4 * first + second : 0]++;
        }
        for (int64_t j = 0; j < LIN_MIN(a.cols, b.cols); j++) {
            for (int pair = 1; pair <= pairs[j]; pair++)
                *at(out.value, i, j) += counts[pair] > 0;
            *at(out.value, a.rows + i, j) = pairs[j] ? counts[pairs[j]] : 0;
        }
    }
    return out;
}

/* ---- Quantiles ----------------------------------------------------------------------------- */

static void rank_trials(trial_list *list)
{
    for (size_t i = 1; i < LIN_COUNT(lengths); i++) {
        operand x = {lengths[i], 1, HOSTILE, STRIDED};
        add_trial(list, (trial){.operands = {x, one}});
        add_trial(list, (trial){.operands = {x, {lengths[i], 1, COUNTS, STRIDED}}});
    }
}

static answer rank(const question *asked)
{
    matrix x = asked->inputs[0];
    answer out = answer_new(x.rows, 2);
    for (int64_t i = 0; i < x.rows; i++) {
        int64_t place = 0;
        double weight = nth(asked->inputs[1], i);
        for (int64_t k = 0; k < x.rows; k++) {
            bool before = compare_cells(&x.cells[k], &x.cells[i]) < (k < i);
            place += before;
            weight += before * nth(asked->inputs[1], k);
        }
        *at(out.value, place, 0) = x.cells[i];
        *at(out.value, place, 1) = weight;
    }
    return out;
}

static void ranked_trials(trial_list *list)
{
    for (size_t i = 1; i < LIN_COUNT(lengths); i++)
        for (int64_t repeat = 0; repeat < 6; repeat++)
            add_trial(list, (trial){{{lengths[i], 2, RANKED, STRIDED}, {7, 3, SHARES, STRIDED}},
                                    {{repeat % 2}}});
}

/* Each value, `copies` times for each unit of its weight. */
static matrix repeated(matrix ranked, int64_t copies)
{
    matrix values = matrix_zeros(copies * (int64_t)*at(ranked, ranked.rows - 1, 1), 1);
    for (int64_t i = 0, place = 0; i < ranked.rows; i++)
        while (place < copies * (int64_t)*at(ranked, i, 1))
            values.cells[place++] = *at(ranked, i, 0);
    return values;
}

static answer quantile(const question *asked)
{
    matrix values = repeated(asked->inputs[0], 1), shares = asked->inputs[1];
    int64_t nonzeros = 0;
    for (int64_t i = 0; i < asked->inputs[0].rows; i++)
        nonzeros += *at(asked->inputs[0], i, 0) != 0;
    answer out = answer_new(shares.rows, shares.cols);
    for (int64_t k = 0; k < matrix_count(shares); k++) {
        int64_t place = (int64_t)ceil(shares.cells[k] * (double)values.rows);
        bool averages = asked->params[0].integer && values.rows % 2 == 0 && place > 0 &&
                        place < LIN_MIN(nonzeros, values.rows);
        out.value.cells[k] = averages ? (values.cells[place - 1] + values.cells[place]) / 2
                                      : values.cells[LIN_MAX(place, 1) - 1];
    }
    free(values.cells);
    return out;
}

static answer middle_mean(const question *asked)
{
    matrix values = repeated(asked->inputs[0], 4);
    answer out = answer_new(1, 1);
    for (int64_t i = values.rows / 4; i < values.rows / 4 * 3; i++)
        out.value.cells[0] += 2 * values.cells[i] / (double)values.rows;
    free(values.cells);
    return answer_roughly(out, 1e-12);
}

/* ---- Distributions, with the parameters that give them closed forms ------------------------- */

static void add_distributions(trial_list *list, flavour kind)
{
    static const double parameters[][2] = {[LIN_FAMILY_NORMAL] = {1, 2},
                                           [LIN_FAMILY_EXPONENTIAL] = {3},
                                           [LIN_FAMILY_CHI_SQUARED] = {4},
                                           [LIN_FAMILY_STUDENT] = {1},
                                           [LIN_FAMILY_FISHER] = {2, 6}};
    for (size_t i = 0; i < LIN_COUNT(parameters); i++)
        add_trial(list,
                  (trial){{{33, 5, kind, i % 2 ? STRIDED : STACKED}},
                          {{(int64_t)i}, {.real = parameters[i][0]}, {.real = parameters[i][1]}}});
}

static void cdf_trials(trial_list *list)
{
    add_distributions(list, HOSTILE);
}

static void icdf_trials(trial_list *list)
{
    add_distributions(list, SHARES);
}

static double probability(int64_t family, double x)
{
    if (family == LIN_FAMILY_NORMAL) return (1 + erf((x - 1) / sqrt(8))) / 2;
    if (family == LIN_FAMILY_STUDENT) return 0.5 + atan(x) / M_PI;
    if (x <= 0 || x == INFINITY) return x > 0;
    if (family == LIN_FAMILY_EXPONENTIAL) return 1 - exp(-3 * x);
    return 1 - (family == LIN_FAMILY_CHI_SQUARED ? exp(-x / 2) * (1 + x / 2) : pow(1 + x / 3, -3));
}

static matrix probabilities(const question *asked, matrix x)
{
    matrix out = matrix_zeros(x.rows, x.cols);
    for (int64_t k = 0; k < matrix_count(x); k++)
        out.cells[k] = probability(asked->params[0].integer, x.cells[k]);
    return out;
}

static answer cdf(const question *asked)
{
    matrix x = asked->inputs[0];
    return answer_roughly((answer){LIN_OK, probabilities(asked, x), matrix_zeros(x.rows, x.cols)},
                          1e-14);
}

static answer same_shares(const question *asked)
{
    matrix p = asked->inputs[0];
    answer out = answer_new(p.rows, p.cols);
    memcpy(out.value.cells, p.cells, (size_t)matrix_count(p) * sizeof(double));
    return answer_roughly(out, 1e-14);
}

const reference group_references[] = {
    {"tableSize", table_trials, table, .host_only = true},
    {"table", table_trials, table, .host_only = true},
    {"oneHot", one_hot_trials, .compute = one_hot},
    {"aggregate", aggregate_group_trials, aggregate, .host_only = true},
    {"countDistinct", distinct_trials, count_distinct, .host_only = true},
    {"rowCountDistinct", distinct_trials, count_distinct, .host_only = true},
    {"colCountDistinct", distinct_trials, count_distinct, .host_only = true},
    {"unique", distinct_trials, unique, .host_only = true, .restate = sort_unique},
    {"rowClassMeet", class_trials, class_meet, .host_only = true},
    {"rank", rank_trials, rank, .host_only = true},
    {"quantile", ranked_trials, quantile, .host_only = true},
    {"interQuartileMean", ranked_trials, middle_mean, .host_only = true},
    {"cdf", cdf_trials, cdf, .host_only = true},
    {"icdf", icdf_trials, same_shares, .host_only = true, .restate = probabilities},
    {0},
};
