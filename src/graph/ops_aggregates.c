/* ops_aggregates.c: operators that fold a matrix, its rows or its columns. */
#include "graph/cell_math.h"
#include "graph/operators.h"

static lin_status shape_one_cell(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)signature, (void)err;
    out->rows = out->cols = 1;
    return LIN_OK;
}

static lin_status shape_each_row(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)err;
    out->rows = signature->inputs[0].rows;
    out->cols = 1;
    return LIN_OK;
}

static lin_status shape_each_col(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)err;
    out->rows = 1;
    out->cols = signature->inputs[0].cols;
    return LIN_OK;
}

#define AGGREGATE(name_, opcode_, fn, shape_, split_, kernel_, doc_)                               \
    {                                                                                              \
        .name = (name_), .opcode = (opcode_), .doc = (doc_), .arity = 1,                           \
        .flags = LIN_OP_PURE | ((fn) == LIN_CELL_MIN || (fn) == LIN_CELL_MAX ? 0 : LIN_OP_ROUNDS), \
        .shape = (shape_), .cost = lin_cost_one_pass, .split = (split_), .fold = (fn),             \
        .kernel = (kernel_), .variant = (fn)                                                       \
    }
#define OF_ALL(name, opcode, fn, doc)                                                              \
    AGGREGATE(name, opcode, fn, shape_one_cell, LIN_SPLIT_FOLD_ROWS, "reduce_all", doc)
#define OF_ROWS(name, opcode, fn, doc)                                                             \
    AGGREGATE(name, opcode, fn, shape_each_row, LIN_SPLIT_MAP_ROWS, "reduce_rows", doc)
#define OF_COLS(name, opcode, fn, doc)                                                             \
    AGGREGATE(name, opcode, fn, shape_each_col, LIN_SPLIT_FOLD_ROWS, "reduce_cols", doc)
#define INDEX_IN_ROWS(name, opcode, fn, doc)                                                       \
    AGGREGATE(name, opcode, fn, shape_each_row, LIN_SPLIT_MAP_ROWS, "row_index", doc)

static const lin_op rows[] = {
    OF_ALL("sum", "uak+", LIN_CELL_ADD, "Sum of all cells."),
    OF_ALL("prod", "ua*", LIN_CELL_MULTIPLY, "Product of all cells."),
    OF_ALL("allMin", "uamin", LIN_CELL_MIN, "The smallest cell."),
    OF_ALL("allMax", "uamax", LIN_CELL_MAX, "The largest cell."),
    OF_ROWS("rowSums", "uark+", LIN_CELL_ADD, "Sum of each row, as a column."),
    OF_ROWS("rowProds", "uar*", LIN_CELL_MULTIPLY, "Product of each row."),
    OF_ROWS("rowMins", "uarmin", LIN_CELL_MIN, "The smallest cell of each row."),
    OF_ROWS("rowMaxs", "uarmax", LIN_CELL_MAX, "The largest cell of each row."),
    OF_COLS("colSums", "uack+", LIN_CELL_ADD, "Sum of each column, as a row."),
    OF_COLS("colProds", "uac*", LIN_CELL_MULTIPLY, "Product of each column."),
    OF_COLS("colMins", "uacmin", LIN_CELL_MIN, "The smallest cell of each column."),
    OF_COLS("colMaxs", "uacmax", LIN_CELL_MAX, "The largest cell of each column."),
    INDEX_IN_ROWS("rowIndexMin", "uarimin", LIN_CELL_MIN,
                  "The column of each row's smallest cell."),
    INDEX_IN_ROWS("rowIndexMax", "uarimax", LIN_CELL_MAX, "The column of each row's largest cell."),
};

lin_status lin_register_aggregates(lin_registry *registry, lin_error *err)
{
    return lin_registry_add(registry, rows, LIN_COUNT(rows), err);
}
