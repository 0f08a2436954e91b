/* rank_serve.c: the life of a rank other than 0. */
#include "engine/rank_orders.h"
#include "engine/ranks.h"

#include <assert.h>
#include <stdlib.h>

typedef struct server {
    lin_engine *engine;
    lin_ranks *ranks;
    lin_share *share;
    lin_value *arriving; /* a shard that lacks some bands */
    lin_status status;
    lin_error *err;
} server;

static void answer(const server *self, lin_answer news)
{
    news.failed = self->status != LIN_OK;
    lin_ranks_send(self->ranks, 0, &news, sizeof news);
    self->err->status = self->status;
    if (news.failed) lin_ranks_send(self->ranks, 0, self->err, sizeof *self->err);
}

/* ---- Cells --------------------------------------------------------------------------------- */

static lin_status make_band(server *self, const lin_order *order, lin_loan *out)
{
    int64_t first = order->window.first[LIN_ROW_AXIS], rows = order->window.size[LIN_ROW_AXIS];
    if (first == 0) {
        lin_value_release(self->arriving);
        LIN_TRY(lin_matrix_with_room(order->rows, order->window.size[LIN_COL_AXIS],
                                     (size_t)(order->rows / rows + 1), &self->arriving, self->err));
    }
    lin_value *shard = self->arriving;
    assert(shard);
    LIN_TRY(
        lin_matrix_add_rows(shard, self->engine->memory, first, rows, 0, LIN_NOWHERE, self->err));
    lin_task task = {.engine = self->engine, .side = LIN_HOST};
    return lin_task_hold(&task, &shard->blocks[shard->count - 1], LIN_WRITE, out, self->err);
}

static void put(server *self, const lin_order *order)
{
    lin_loan band = {0};
    if (self->status == LIN_OK) self->status = make_band(self, order, &band);
    lin_ranks_receive(self->ranks, 0, band.tile.data, order->bytes);
    lin_loan_release(&band);
    if (self->status != LIN_OK ||
        order->window.first[LIN_ROW_AXIS] + order->window.size[LIN_ROW_AXIS] < order->rows)
        return;
    self->status = lin_share_keep(self->share, order->slot, self->arriving, self->err);
    lin_value_release(self->arriving);
    self->arriving = NULL;
}

static void get(server *self, const lin_order *order)
{
    lin_value *part = NULL;
    lin_loan cells = {0};
    if (self->status == LIN_OK)
        self->status = lin_share_window(self->share, order->slot, order->window, &part, self->err);
    if (self->status == LIN_OK)
        self->status = lin_borrow_packed(self->engine, part, &cells, self->err);
    answer(self, (lin_answer){0});
    if (self->status == LIN_OK)
        lin_ranks_send(self->ranks, 0, cells.tile.data, lin_value_bytes(part));
    lin_loan_release(&cells);
    lin_value_release(part);
}

/* ---- Work ---------------------------------------------------------------------------------- */

static lin_status carry_out(server *self, const lin_order *order, const void *details,
                            lin_answer *news)
{
    if (!details) return lin_fail_memory(self->err);
    if (order->kind == LIN_ORDER_COMPUTE)
        return lin_share_compute(self->share, details, order->bytes / sizeof(lin_instruction),
                                 order->progress, &news->used_device, self->err);
    lin_result rows = {0};
    lin_status status = lin_read_as_ordered(self->engine, order, details, &rows, self->err);
    if (status == LIN_OK) status = lin_share_keep(self->share, order->slot, rows.value, self->err);
    news->content = rows.content;
    lin_value_release(rows.value);
    return status;
}

static void work(server *self, const lin_order *order)
{
    lin_answer news = {0};
    void *details = malloc(order->bytes);
    lin_ranks_receive(self->ranks, 0, details, order->bytes);
    if (self->status == LIN_OK) self->status = carry_out(self, order, details, &news);
    free(details);
    answer(self, news);
}

static lin_status serve(server *self)
{
    for (;;) {
        lin_order order;
        lin_ranks_receive(self->ranks, 0, &order, sizeof order);
        switch (order.kind) {
        case LIN_ORDER_DROP: lin_share_drop(self->share, order.slot); break;
        case LIN_ORDER_PUT: put(self, &order); break;
        case LIN_ORDER_GET: get(self, &order); break;
        case LIN_ORDER_COMPUTE:
        case LIN_ORDER_READ: work(self, &order); break;
        case LIN_ORDER_END:
            lin_ranks_receive(self->ranks, 0, self->err, sizeof *self->err);
            return self->err->status;
        }
    }
}

lin_status lin_serve_rank_0(lin_engine *engine, lin_error *err)
{
    server self = {.engine = engine, .ranks = lin_engine_ranks(engine), .err = err};
    lin_status status = lin_greet_ranks(engine, lin_share_new(engine, &self.share, err), err);
    if (status == LIN_OK) status = serve(&self);
    lin_value_release(self.arriving);
    lin_share_free(self.share);
    return status;
}
