#include "graph/sparsity.h"

#include "graph/cell_math.h"
#include "graph/operators.h"

/* Zeros, diagonals and tables are cheap to make dense on either side, and mostly meet dense
 * matrices next. They are sparse only if that saves much. */
enum { LEAST_MADE_CELLS = 1 << 22, LEAST_MADE_SAVING = 64 };

typedef struct named_form {
    const char *name;
    lin_sparse_form form;
} named_form;

static const named_form by_operator[] = {
    {"zeros", LIN_SPARSE_ZEROS},         {"rand", LIN_SPARSE_RAND},
    {"diagMatrix", LIN_SPARSE_DIAGONAL}, {"table", LIN_SPARSE_TABLE},
    {"oneHot", LIN_SPARSE_ONE_HOT},      {"rbind", LIN_SPARSE_BIND},
    {"cbind", LIN_SPARSE_BIND},          {"assign", LIN_SPARSE_ASSIGN},
    {"slice", LIN_SPARSE_SLICE},         {"reshape", LIN_SPARSE_RESHAPE},
    {"t", LIN_SPARSE_TRANSPOSE},         {"diagOf", LIN_SPARSE_DIAGONAL_OF},
    {"rev", LIN_SPARSE_ROTATE},          {"roll", LIN_SPARSE_ROTATE},
    {"takeRows", LIN_SPARSE_TAKE_ROWS},  {"removeEmpty", LIN_SPARSE_COMPACT}};

static const named_form by_kernel[] = {
    {"cellwise", LIN_SPARSE_CELLWISE},     {"product", LIN_SPARSE_PRODUCT},
    {"reduce_all", LIN_SPARSE_FOLD_ALL},   {"reduce_rows", LIN_SPARSE_FOLD_ROWS},
    {"reduce_cols", LIN_SPARSE_FOLD_COLS}, {"row_index", LIN_SPARSE_ROW_INDEX}};

static lin_sparse_form find_form(const named_form *forms, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(forms[i].name, name) == 0) return forms[i].form;
    return LIN_NO_SPARSE_FORM;
}

lin_sparse_form lin_sparse_form_of(const lin_node *node)
{
    const lin_op *op = node->op;
    if (strcmp(op->name, "fill") == 0) {
        const lin_node *cell = node->inputs[0];
        return cell->is_literal && cell->params[0].integer == 0 ? LIN_SPARSE_ZEROS
                                                                : LIN_NO_SPARSE_FORM;
    }
    if (op->kernel && !op->params && !op->aim) {
        lin_sparse_form form = find_form(by_kernel, LIN_COUNT(by_kernel), op->kernel);
        if (form != LIN_NO_SPARSE_FORM) return form;
    }
    lin_sparse_form form = find_form(by_operator, LIN_COUNT(by_operator), op->name);
    bool chooses = form == LIN_SPARSE_TAKE_ROWS || form == LIN_SPARSE_COMPACT;
    return chooses && !node->inputs[form == LIN_SPARSE_TAKE_ROWS]->is_sparse ? LIN_NO_SPARSE_FORM
                                                                             : form;
}

/* ---- Estimates ----------------------------------------------------------------------------- */

static double nonzeros_of(const lin_node *node)
{
    lin_shape shape = node->shape;
    return shape.nonzeros == LIN_UNKNOWN ? lin_shape_cells(shape) : (double)shape.nonzeros;
}

static double density_of(const lin_node *node)
{
    return nonzeros_of(node) / fmax(lin_shape_cells(node->shape), 1);
}

/* Tries a cell where the sparse inputs have nothing. What is not yet known is taken to be 1. */
static double nonzeros_of_cells(const lin_node *node)
{
    lin_cell_fn fn = (lin_cell_fn)node->op->variant;
    double probe[LIN_MAX_INPUTS] = {0}, any = 0, all = 1;
    for (int i = 0; i < node->op->arity; i++) {
        const lin_node *input = node->inputs[i];
        probe[i] = input->is_literal ? input->params[0].real : !input->is_sparse;
        if (!input->is_sparse) continue;
        any += density_of(input);
        all = fmin(all, density_of(input));
    }
    double density = lin_cell(fn, probe[0], probe[1], probe[2]) != 0 ? 1
                     : fn == LIN_CELL_MULTIPLY || fn == LIN_CELL_AND ? all
                                                                     : any;
    return density * lin_shape_cells(node->shape);
}

/* The products of two non-zeros that it sums, were they spread evenly. */
static double terms_of_product(const lin_node *node)
{
    const lin_node *left = node->inputs[0], *right = node->inputs[node->op->arity - 1];
    bool across_rows = node->op->variant == LIN_PRODUCT_ATB || node->op->variant == LIN_PRODUCT_ATA;
    return lin_shape_cells(node->shape) *
           (double)(across_rows ? left->shape.rows : left->shape.cols) *
           (left->is_sparse ? density_of(left) : 1) * (right->is_sparse ? density_of(right) : 1);
}

static double nonzeros_after_assign(const lin_node *node)
{
    const lin_param *range = node->params;
    double window = (double)(range[LIN_LAST_ROW].integer - range[LIN_FIRST_ROW].integer + 1) *
                    (double)(range[LIN_LAST_COL].integer - range[LIN_FIRST_COL].integer + 1);
    return (lin_shape_cells(node->shape) - window) * density_of(node->inputs[0]) +
           window * density_of(node->inputs[1]);
}

static double expected_nonzeros(const lin_node *node, lin_sparse_form form)
{
    const lin_node *first = node->inputs[0], *second = node->inputs[1];
    double cells = lin_shape_cells(node->shape);
    switch (form) {
    case LIN_SPARSE_ZEROS: return 0;
    case LIN_SPARSE_RAND: return node->params[LIN_RAND_SPARSITY].real * cells;
    case LIN_SPARSE_DIAGONAL:
    case LIN_SPARSE_TABLE:
    case LIN_SPARSE_ONE_HOT: return lin_shape_cells(first->shape);
    case LIN_SPARSE_CELLWISE: return nonzeros_of_cells(node);
    case LIN_SPARSE_BIND: return nonzeros_of(first) + nonzeros_of(second);
    case LIN_SPARSE_ASSIGN: return first->is_sparse ? nonzeros_after_assign(node) : cells;
    case LIN_SPARSE_SLICE:
    case LIN_SPARSE_RESHAPE:
    case LIN_SPARSE_ROTATE:
    case LIN_SPARSE_COMPACT:
    case LIN_SPARSE_TRANSPOSE: return density_of(first) * cells;
    case LIN_SPARSE_TAKE_ROWS: return density_of(second) * cells;
    case LIN_SPARSE_PRODUCT:
        return first->is_sparse && (!second || second->is_sparse) ? terms_of_product(node) : cells;
    default: return cells;
    }
}

static bool is_worth_making_sparse(lin_shape shape, double nonzeros)
{
    double cells = lin_shape_cells(shape);
    return cells >= LEAST_MADE_CELLS &&
           LEAST_MADE_SAVING * lin_sparse_bytes(shape.rows, nonzeros) <= cells * sizeof(double);
}

void lin_expect_storage(lin_node *node)
{
    lin_shape shape = node->shape;
    node->is_sparse = false;
    if (shape.rows * shape.cols < LIN_LEAST_SPARSE_CELLS) return;
    lin_sparse_form form = lin_sparse_form_of(node);
    bool is_made = form != LIN_NO_SPARSE_FORM && form < LIN_SPARSE_CELLWISE;
    if (!is_made && !lin_has_sparse_input(node)) return;
    double nonzeros = expected_nonzeros(node, form);
    node->is_sparse = is_made && form != LIN_SPARSE_RAND
                          ? is_worth_making_sparse(shape, nonzeros)
                          : lin_is_worth_sparse(shape.rows, shape.cols, nonzeros);
    if (node->is_sparse) node->shape.nonzeros = (int64_t)nonzeros;
}

/* ---- Costs --------------------------------------------------------------------------------- */

static double bytes_of(const lin_node *node)
{
    return node->is_sparse ? lin_sparse_bytes(node->shape.rows, nonzeros_of(node))
                           : lin_shape_cells(node->shape) * sizeof(double);
}

lin_cost lin_sparse_cost(const lin_node *node)
{
    /* A result is counted and then filled, by loops that take a branch for each cell. */
    const double flops_of_a_cell = 8, flops_of_a_draw = 150;
    lin_sparse_form form = lin_sparse_form_of(node);
    double bytes = bytes_of(node);
    bool reads_a_part = form == LIN_SPARSE_SLICE || form == LIN_SPARSE_TAKE_ROWS;
    for (int i = 0; !reads_a_part && i < node->op->arity; i++)
        bytes += bytes_of(node->inputs[i]);
    lin_cost cost = {.bytes = bytes, .cell_flops = flops_of_a_cell * bytes / sizeof(double)};
    if (form == LIN_SPARSE_RAND) cost.cell_flops += flops_of_a_draw * nonzeros_of(node);
    if (form != LIN_SPARSE_PRODUCT) return cost;

    double terms = terms_of_product(node);
    bool both = node->inputs[0]->is_sparse && node->inputs[node->op->arity - 1]->is_sparse;
    /* Each term reads a cell from wherever its column says. */
    return (lin_cost){.bytes = bytes + terms * sizeof(double),
                      .cell_flops =
                          both ? cost.cell_flops + 2 * flops_of_a_cell * terms : 2 * terms};
}
