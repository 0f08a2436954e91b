#include "trial.h"

#include <stdlib.h>

typedef struct extent {
    int64_t rows, cols;
} extent;

/* Empty, single, narrow, either side of a warp, tall and wide. */
static const extent small[] = {{0, 4},  {4, 0},   {1, 1},    {7, 3},   {5, 31},
                               {33, 5}, {31, 33}, {4099, 2}, {2, 4099}};
/* Several tasks each, and enough cells for three blocks that the engine will not gather. */
static const extent large[] = {{70001, 1}, {1, 70001}, {23003, 3}, {1101, 65},
                               {263, 259}, {69, 1027}, {3, 33001}};
/* The one large shape for operators too many to try them all. */
static const extent roomy = {1101, 65};

static const layout views[] = {STRIDED, STACKED, SIDE_BY_SIDE};

void add_trial(trial_list *list, trial item)
{
    lin_error err;
    if (LIN_PUSH(list, item, &err) != LIN_OK) abort();
}

static operand shaped(extent shape, flavour kind, layout how)
{
    return (operand){shape.rows, shape.cols, kind, how};
}

static void add_pair(trial_list *list, operand first, operand second)
{
    add_trial(list, (trial){.operands = {first, second}});
}

static void add_alike(trial_list *list, extent shape, flavour kind, layout how)
{
    operand each = shaped(shape, kind, how);
    add_trial(list, (trial){.operands = {each, each, each}});
}

/* ---- Cell-wise operators ------------------------------------------------------------------- */

static void add_small_shapes(trial_list *list, flavour usual, flavour unusual)
{
    for (size_t i = 0; i < LIN_COUNT(small); i++) {
        add_alike(list, small[i], usual, PLAIN);
        add_alike(list, small[i], unusual, PLAIN);
    }
    add_alike(list, (extent){1, 1}, usual, LITERAL);
}

void unary_trials(trial_list *list)
{
    add_small_shapes(list, ORDINARY, HOSTILE);
    add_alike(list, (extent){AWKWARD_NUMBERS, 1}, EACH_AWKWARD, PLAIN);
    add_alike(list, (extent){1031, 1}, HOSTILE, STRIDED);
    add_alike(list, (extent){5, 515}, HOSTILE, STRIDED);
    for (size_t i = 0; i < LIN_COUNT(views); i++)
        add_alike(list, roomy, ORDINARY, views[i]);
}

void binary_trials(trial_list *list)
{
    unary_trials(list);
    operand column = {AWKWARD_NUMBERS, 1, EACH_AWKWARD, PLAIN};
    operand row = {1, AWKWARD_NUMBERS, EACH_AWKWARD, PLAIN};
    add_pair(list, column, row);
    add_pair(list, row, (operand){1, 1, TWOS, LITERAL});
    add_pair(list, (operand){0, 4, ORDINARY, PLAIN}, (operand){1, 4, ORDINARY, PLAIN});

    static const extent shapes[] = {{1031, 3}, {33, 31}, {3, 515}};
    for (size_t i = 0; i < LIN_COUNT(shapes); i++) {
        operand whole = shaped(shapes[i], HOSTILE, PLAIN);
        operand stretched[] = {{whole.rows, 1, HOSTILE, i == 1 ? STRIDED : PLAIN},
                               {1, whole.cols, HOSTILE, PLAIN},
                               {1, 1, ORDINARY, i == 1 ? PLAIN : LITERAL}};
        for (size_t k = 0; k < LIN_COUNT(stretched); k++)
            add_pair(list, (i + k) % 2 ? whole : stretched[k], (i + k) % 2 ? stretched[k] : whole);
    }
    add_pair(list, shaped(roomy, ORDINARY, STACKED), (operand){roomy.rows, 1, ORDINARY, PLAIN});
    add_pair(list, (operand){1, roomy.cols, ORDINARY, PLAIN}, shaped(roomy, ORDINARY, STACKED));
}

void ternary_trials(trial_list *list)
{
    unary_trials(list);
    static const operand forms[] = {{67, 19, HOSTILE, PLAIN},
                                    {67, 1, HOSTILE, STRIDED},
                                    {1, 19, HOSTILE, PLAIN},
                                    {1, 1, ORDINARY, LITERAL}};
    for (size_t a = 0; a < LIN_COUNT(forms); a++)
        for (size_t b = 0; b < LIN_COUNT(forms); b++)
            for (size_t c = 0; c < LIN_COUNT(forms); c++)
                add_trial(list, (trial){.operands = {forms[a], forms[b], forms[c]}});
}

/* ---- Aggregates and the transpose ---------------------------------------------------------- */

static void add_every_shape(trial_list *list, flavour usual, flavour unusual)
{
    add_small_shapes(list, usual, unusual);
    for (size_t i = 0; i < LIN_COUNT(large); i++) {
        add_alike(list, large[i], usual, PLAIN);
        add_alike(list, large[i], unusual, PLAIN);
        add_alike(list, large[i], usual, STRIDED);
        add_alike(list, large[i], usual, i == 4 ? SIDE_BY_SIDE : STACKED);
    }
}

void aggregate_trials(trial_list *list)
{
    add_every_shape(list, ORDINARY, SPRINKLED);
}

void prod_trials(trial_list *list)
{
    add_every_shape(list, NEAR_ONE, NEAR_ONE_SPRINKLED);
    add_alike(list, (extent){5, 7}, SPRINKLED, PLAIN);
}

void row_index_trials(trial_list *list)
{
    add_every_shape(list, ORDINARY, HOSTILE);
    add_alike(list, (extent){9, 131}, TWOS, PLAIN);
}

void transpose_trials(trial_list *list)
{
    add_every_shape(list, ORDINARY, HOSTILE);
}

/* ---- Algebra ------------------------------------------------------------------------------- */

static const struct {
    int64_t rows, depth, cols;
} products[] = {
    /* Empty, and small. */
    {0, 3, 2},
    {3, 0, 2},
    {3, 2, 0},
    {3, 0, 1},
    {1, 1, 1},
    {2, 3, 4},
    {5, 31, 7},
    {33, 65, 31},
    /* With a vector. */
    {1, 33, 1},
    {1, 70001, 1},
    {33, 31, 1},
    {1, 31, 33},
    {2003, 33, 1},
    {1, 2003, 33},
    {33, 2003, 1},
    {1, 33, 2003},
    {3, 23003, 1},
    {23003, 3, 1},
    {2, 70001, 1},
    /* Outer, deep, tall, wide, and large in every way. */
    {67, 1, 1},
    {263, 1, 259},
    {3, 23003, 2},
    {65, 1101, 33},
    {23003, 3, 2},
    {2, 3, 4099},
    {1101, 65, 33},
    {131, 129, 263},
    {141, 601, 67}};

static operand factor(int64_t rows, int64_t cols, bool transposed)
{
    return (operand){transposed ? cols : rows, transposed ? rows : cols, ORDINARY, PLAIN};
}

static void add_products(trial_list *list, lin_product kind)
{
    for (size_t i = 0; i < LIN_COUNT(products); i++) {
        if (kind == LIN_PRODUCT_ATA && products[i].rows > 300) continue;
        operand a = factor(products[i].rows, products[i].depth,
                           kind == LIN_PRODUCT_ATB || kind == LIN_PRODUCT_ATA);
        operand b = factor(products[i].depth, products[i].cols, kind == LIN_PRODUCT_ABT);
        add_pair(list, a, b);

        a.layout = b.layout = STRIDED;
        add_pair(list, a, b);
        a.layout = b.layout = i % 4 ? STACKED : SIDE_BY_SIDE;
        add_pair(list, a, b);
        a.layout = b.layout = PLAIN;
        a.flavour = b.flavour = SPRINKLED;
        add_pair(list, a, b);
    }
}

void product_trials(trial_list *list)
{
    add_products(list, LIN_PRODUCT_AB);
}

void crossprod_trials(trial_list *list)
{
    add_products(list, LIN_PRODUCT_ATB);
}

void tcrossprod_trials(trial_list *list)
{
    add_products(list, LIN_PRODUCT_ABT);
}

void gram_trials(trial_list *list)
{
    add_products(list, LIN_PRODUCT_ATA);
}

void solve_trials(trial_list *list)
{
    static const extent sides[] = {{0, 1},  {3, 0},   {1, 1},   {2, 1},   {5, 3},
                                   {31, 1}, {33, 35}, {192, 2}, {193, 1}, {256, 67}};
    for (size_t i = 0; i < LIN_COUNT(sides); i++) {
        extent square = {sides[i].rows, sides[i].rows};
        operand b = shaped(sides[i], ORDINARY, PLAIN);
        add_pair(list, shaped(square, REGULAR, PLAIN), b);
        if (b.rows * b.cols == 0) continue;
        layout view = views[i % LIN_COUNT(views)];
        add_pair(list, shaped(square, REGULAR, view), shaped(sides[i], ORDINARY, view));
        if (b.rows > 33 && b.cols > 1) continue;
        add_pair(list, shaped(square, REGULAR_WITH_NAN, PLAIN), b);
        add_pair(list, shaped(square, SINGULAR, PLAIN), b);
    }
}

/* ---- Structure ----------------------------------------------------------------------------- */

static void add_windows(trial_list *list, operand whole, bool assigned)
{
    int64_t m = whole.rows;
    int64_t n = whole.cols;
    const int64_t windows[][4] = {
        {1, m, 1, n}, {m, m, n, n},         {1, m, n, n},
        {m, m, 1, n}, {m / 4 + 1, m, 1, n}, {m / 3 + 1, m - m / 5, n / 2 + 1, n - n / 7}};
    for (size_t i = 0; i < LIN_COUNT(windows); i++) {
        const int64_t *w = windows[i];
        trial item = {
            .operands = {whole, {w[1] - w[0] + 1, w[3] - w[2] + 1, HOSTILE, whole.layout}},
            .params = {{w[0]}, {w[1]}, {w[2]}, {w[3]}}};
        add_trial(list, item);
        item.operands[1] = (operand){1, 1, ORDINARY, i % 2 ? LITERAL : PLAIN};
        if (assigned) add_trial(list, item);
    }
}

static void add_indexing(trial_list *list, bool assigned)
{
    for (size_t i = 0; i < LIN_COUNT(small); i++)
        if (small[i].rows * small[i].cols > 0)
            add_windows(list, shaped(small[i], HOSTILE, PLAIN), assigned);
    for (size_t i = 0; i < LIN_COUNT(views); i++)
        add_windows(list, shaped(roomy, ORDINARY, views[i]), assigned);
}

void slice_trials(trial_list *list)
{
    add_indexing(list, false);
}

void assign_trials(trial_list *list)
{
    add_indexing(list, true);
}

static void add_binds(trial_list *list, bool below)
{
    unary_trials(list);
    static const int64_t others[] = {0, 1, 35};
    for (size_t i = 0; i < LIN_COUNT(others); i++) {
        operand one = shaped(roomy, HOSTILE, views[i]);
        operand other = {below ? others[i] : one.rows, below ? one.cols : others[i], HOSTILE,
                         PLAIN};
        add_pair(list, one, other);
        add_pair(list, other, one);
    }
}

void rbind_trials(trial_list *list)
{
    add_binds(list, true);
}

void cbind_trials(trial_list *list)
{
    add_binds(list, false);
}

void reshape_trials(trial_list *list)
{
    unary_trials(list);
    for (size_t i = 0; i < list->count; i++) {
        trial *item = &list->items[i];
        operand in = item->operands[0];
        item->params[0].integer = i % 3 ? in.cols : 1;
        item->params[1].integer = i % 3 ? in.rows : in.rows * in.cols;
    }
}

static void add_diagonals(trial_list *list, bool from_square)
{
    static const int64_t sizes[] = {0, 1, 2, 31, 33, 263};
    for (size_t i = 0; i < LIN_COUNT(sizes); i++) {
        extent shape = {sizes[i], from_square ? sizes[i] : 1};
        add_alike(list, shape, HOSTILE, PLAIN);
        for (size_t k = 0; k < LIN_COUNT(views); k++)
            add_alike(list, shape, ORDINARY, views[k]);
    }
}

void diag_matrix_trials(trial_list *list)
{
    add_diagonals(list, false);
}

void diag_of_trials(trial_list *list)
{
    add_diagonals(list, true);
}

void result_trials(trial_list *list)
{
    for (size_t i = 0; i < LIN_COUNT(small); i++)
        for (int64_t index = 0; index < 2; index++)
            add_trial(list, (trial){{shaped(small[i], HOSTILE, IN_TUPLE)}, {{index}}});
}

/* ---- Generators ---------------------------------------------------------------------------- */

void fill_trials(trial_list *list)
{
    for (size_t i = 0; i <= LIN_COUNT(small); i++) {
        extent shape = i < LIN_COUNT(small) ? small[i] : roomy;
        add_trial(list, (trial){{{1, 1, ORDINARY, LITERAL}}, {{shape.rows}, {shape.cols}}});
        add_trial(list, (trial){{{1, 1, SPRINKLED, PLAIN}}, {{shape.rows}, {shape.cols}}});
    }
}

void seq_trials(trial_list *list)
{
    static const int64_t lengths[] = {0, 1, 31, 33, 70001};
    /* The last two are sums that round. */
    static const double starts_and_steps[][2] = {{1, 1}, {7.5, -0.25}, {0, 0.1}, {0x1p53 - 9, 3}};
    for (size_t i = 0; i < LIN_COUNT(lengths); i++)
        for (size_t k = 0; k < LIN_COUNT(starts_and_steps); k++)
            add_trial(list, (trial){.params = {[LIN_SEQ_ROWS].integer = lengths[i],
                                               [LIN_SEQ_FROM].real = starts_and_steps[k][0],
                                               [LIN_SEQ_STEP].real = starts_and_steps[k][1]}});
}

static void add_rand(trial_list *list, extent shape, lin_pdf pdf, double lambda, double sparsity)
{
    add_trial(list, (trial){.params = {[LIN_RAND_ROWS].integer = shape.rows,
                                       [LIN_RAND_COLS].integer = shape.cols,
                                       [LIN_RAND_MIN].real = -0.3,
                                       [LIN_RAND_MAX].real = 1.7,
                                       [LIN_RAND_SPARSITY].real = sparsity,
                                       [LIN_RAND_PDF].integer = pdf,
                                       [LIN_RAND_LAMBDA].real = lambda,
                                       [LIN_RAND_SEED].integer = (int64_t)list->count - 20}});
}

void rand_trials(trial_list *list)
{
    static const double sparsities[] = {1, 0.7, 0.05, 0};
    static const extent blocked[] = {{0, 4}, {1, 1}, {33, 31}, {2003, 3}, {3, 2003}};
    for (size_t i = 0; i < LIN_COUNT(blocked); i++) {
        for (size_t k = 0; k < LIN_COUNT(sparsities); k++) {
            add_rand(list, blocked[i], LIN_PDF_UNIFORM, 1, sparsities[k]);
            add_rand(list, blocked[i], LIN_PDF_NORMAL, 1, sparsities[k]);
            add_rand(list, blocked[i], LIN_PDF_POISSON, k % 2 ? 3.5 : 123.25, sparsities[k]);
        }
    }
    /* Dense blocks are shared among threads, so these are worth their size. */
    for (size_t i = 0; i <= LIN_COUNT(large); i++) {
        extent shape = i < LIN_COUNT(large) ? large[i] : (extent){1003, 1071};
        add_rand(list, shape, LIN_PDF_UNIFORM, 1, 1);
        add_rand(list, shape, LIN_PDF_NORMAL, 1, 1);
    }
    /* Here the CPU's tasks part in the middle of a normal pair, and between two. */
    add_rand(list, (extent){1003, 67}, LIN_PDF_NORMAL, 1, 1);
}
