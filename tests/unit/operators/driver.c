#include "driver.h"

#include "cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

/* ---- An operator with two results ---------------------------------------------------------- */

static lin_status shape_unknown(const lin_signature *signature, lin_shape *out, lin_error *err)
{
    (void)signature, (void)out, (void)err;
    return LIN_OK;
}

static lin_cost cost_nothing(const lin_signature *signature, lin_shape result)
{
    (void)signature, (void)result;
    return (lin_cost){0};
}

static lin_status compose_pair(lin_engine *engine, lin_value *const *inputs,
                               const lin_param *params, lin_value **out, lin_error *err)
{
    (void)engine, (void)params;
    return lin_tuple_new(inputs, 2, out, err);
}

static const lin_op pair = {.name = "pair",
                            .opcode = "pair",
                            .doc = "Both inputs.",
                            .arity = 2,
                            .flags = LIN_OP_PURE,
                            .shape = shape_unknown,
                            .cost = cost_nothing,
                            .compose = compose_pair};

/* ---- Opening ------------------------------------------------------------------------------- */

lin_status driver_open(driver *self, lin_settings settings, lin_plugin_open_fn *open_device,
                       lin_error *err)
{
    *self = (driver){0};
    settings.no_reuse = true;
    lin_backend host;
    LIN_TRY(lin_cpu_open(&host, err));
    LIN_TRY(lin_engine_new(&settings, host, open_device, &self->engine, err));
    self->operator_count = lin_engine_registry(self->engine)->count;
    LIN_TRY(lin_registry_add(lin_engine_registry(self->engine), &pair, 1, err));
    if (settings.device != LIN_DEVICE_NEVER) LIN_TRY(lin_engine_start_device(self->engine, err));
    return lin_run_new(self->engine, &self->run, err);
}

void driver_close(driver *self)
{
    if (self->run) lin_run_free(self->run);
    if (self->engine) lin_engine_free(self->engine);
}

uint64_t driver_device_operators(const driver *self)
{
    return lin_events_total(lin_engine_events(self->engine), LIN_EVENT_OPERATOR, LIN_DEVICE).count;
}

/* ---- Inputs -------------------------------------------------------------------------------- */

/* Applies an operator, by name, and releases its inputs. */
static lin_status consume(driver *self, const char *name, lin_operation operation, lin_node **out,
                          lin_error *err)
{
    operation.op = lin_registry_find(lin_engine_registry(self->engine), name);
    lin_status status = lin_run_apply(self->run, &operation, out, err);
    for (int k = 0; k < LIN_MAX_INPUTS; k++)
        lin_node_release(operation.inputs[k]);
    return status;
}

static lin_status load_plain(driver *self, matrix m, lin_node **out, lin_error *err)
{
    lin_array all = {m.cells, m.rows, m.cols, m.cols, 1};
    return lin_run_array(self->run, &all, LIN_NOWHERE, out, err);
}

/* The margins are odd, to upset alignment, and would spoil any result that read them. */
static lin_status load_strided(driver *self, matrix m, lin_node **out, lin_error *err)
{
    matrix larger = matrix_zeros(m.rows + 2, m.cols + 4);
    for (int64_t i = 0; i < matrix_count(larger); i++)
        larger.cells[i] = i % 2 ? 1e100 : -3e100;
    for (int64_t i = 0; i < m.rows; i++)
        memcpy(at(larger, i + 1, 1), at(m, i, 0), (size_t)m.cols * sizeof(double));

    lin_operation slice = {.params = {{2}, {m.rows + 1}, {2}, {m.cols + 1}}};
    lin_status status = load_plain(self, larger, &slice.inputs[0], err);
    free(larger.cells);
    return status == LIN_OK ? consume(self, "slice", slice, out, err) : status;
}

/* Binds `blocks` parts of nearly equal size, some of which may be empty. */
static lin_status load_bound(driver *self, matrix m, bool below, int64_t blocks, lin_node **out,
                             lin_error *err)
{
    if (blocks == 1) return load_plain(self, m, out, err);
    int64_t extent = below ? m.rows : m.cols;
    int64_t cut = extent - extent / blocks;
    matrix first = matrix_zeros(below ? cut : m.rows, below ? m.cols : cut);
    for (int64_t i = 0; i < first.rows; i++)
        memcpy(at(first, i, 0), at(m, i, 0), (size_t)first.cols * sizeof(double));
    lin_array last = {below ? at(m, cut, 0) : at(m, 0, cut), below ? m.rows - cut : m.rows,
                      below ? m.cols : m.cols - cut, m.cols, 1};

    lin_operation bind = {0};
    lin_status status = load_bound(self, first, below, blocks - 1, &bind.inputs[0], err);
    free(first.cells);
    if (status == LIN_OK)
        status = lin_run_array(self->run, &last, LIN_NOWHERE, &bind.inputs[1], err);
    if (status == LIN_OK) return consume(self, below ? "rbind" : "cbind", bind, out, err);
    lin_node_release(bind.inputs[0]);
    return status;
}

static lin_status load_in_tuple(driver *self, matrix m, int64_t index, lin_node **out,
                                lin_error *err)
{
    matrix other = {1, 2, (double[]){1e100, -3e100}};
    lin_operation both = {0};
    LIN_TRY(load_plain(self, m, &both.inputs[index], err));
    lin_status status = load_plain(self, other, &both.inputs[1 - index], err);
    if (status == LIN_OK) return consume(self, pair.name, both, out, err);
    lin_node_release(both.inputs[index]);
    return status;
}

/* Neighbouring inputs are cut into blocks at different places. */
static lin_status load(driver *self, const trial *plan, int index, matrix m, lin_node **out,
                       lin_error *err)
{
    int64_t blocks = 3 - index % 2;
    switch (plan->operands[index].layout) {
    case PLAIN: break;
    case STRIDED: return (matrix_count(m) > 0 ? load_strided : load_plain)(self, m, out, err);
    case STACKED: return load_bound(self, m, true, blocks, out, err);
    case SIDE_BY_SIDE: return load_bound(self, m, false, blocks, out, err);
    case LITERAL: return lin_graph_literal(lin_run_graph(self->run), m.cells[0], out, err);
    case IN_TUPLE: return load_in_tuple(self, m, plan->params[0].integer, out, err);
    }
    return load_plain(self, m, out, err);
}

/* ---- Results ------------------------------------------------------------------------------- */

static lin_status fetch(driver *self, lin_node *node, matrix *out, lin_error *err)
{
    lin_cells cells;
    LIN_TRY(lin_run_cells(self->run, node, &cells, err));
    lin_tile tile = cells.tile;
    *out = matrix_zeros(tile.rows, tile.cols);
    for (int64_t i = 0; i < tile.rows; i++)
        for (int64_t j = 0; j < tile.cols; j++)
            *at(*out, i, j) = tile.data ? tile.data[i * tile.stride + j] : tile.immediate;
    lin_cells_release(&cells);
    return LIN_OK;
}

static lin_status check_unchanged(driver *self, lin_node *node, matrix before, lin_error *err)
{
    matrix after;
    LIN_TRY(fetch(self, node, &after, err));
    bool same = matrix_identical(before, after);
    free(after.cells);
    return same ? LIN_OK : lin_fail(err, LIN_ERR_ARGUMENT, "an input that was still live changed");
}

lin_status driver_run(driver *self, const lin_op *op, const trial *plan, const matrix *inputs,
                      bool keep_inputs, matrix *out, lin_error *err)
{
    *out = (matrix){0};
    lin_operation operation = {.op = op};
    memcpy(operation.params, plan->params, (size_t)lin_op_param_count(op) * sizeof(lin_param));
    lin_node *result = NULL;
    lin_status status = LIN_OK;
    for (int k = 0; k < op->arity && status == LIN_OK; k++)
        status = load(self, plan, k, inputs[k], &operation.inputs[k], err);
    if (status == LIN_OK) status = lin_run_apply(self->run, &operation, &result, err);

    for (int k = 0; k < op->arity; k++) {
        if (keep_inputs && plan->operands[k].layout != IN_TUPLE) continue;
        lin_node_release(operation.inputs[k]);
        operation.inputs[k] = NULL;
    }
    if (status == LIN_OK) status = fetch(self, result, out, err);
    lin_node_release(result);

    for (int k = 0; k < op->arity; k++) {
        if (status == LIN_OK && operation.inputs[k])
            status = check_unchanged(self, operation.inputs[k], inputs[k], err);
        lin_node_release(operation.inputs[k]);
    }
    return status;
}
