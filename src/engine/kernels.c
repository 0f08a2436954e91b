#include "engine/kernels.h"

#include "base/clock.h"
#include "engine/cost.h"
#include "graph/cell_math.h"

enum { MOST_SCRATCH = 4, CACHE_LINE_BYTES = 64 };

/* Statistics wait for a device only after kernels so long that the pause does not show. */
static const double worth_waiting_seconds = 100e-6;

/* What the host may take beyond its budget, so that a tiny budget does not refuse small work. */
static const double host_allowance_bytes = 64 << 20;

size_t lin_engine_budget(const lin_engine *engine, lin_side side)
{
    const lin_settings *settings = &engine->settings;
    if (side == LIN_HOST) return settings->host_budget;
    if (engine->device_state == LIN_DEVICE_READY) return engine->device_budget;
    bool awaited =
        engine->device_state == LIN_DEVICE_UNTRIED && settings->device != LIN_DEVICE_NEVER;
    return awaited && settings->device_budget ? settings->device_budget : SIZE_MAX;
}

lin_blocking lin_engine_blocking(const lin_engine *engine)
{
    size_t device = lin_engine_budget(engine, LIN_DEVICE);
    return (lin_blocking){LIN_MIN(engine->settings.host_budget, device),
                          engine->settings.device_count};
}

double lin_bytes_past_device(const lin_engine *engine, double bytes)
{
    const double resident_share = 0.8; /* the rest is a scan's slots and work space */
    double room = (double)lin_engine_budget(engine, LIN_DEVICE) * engine->settings.device_count;
    return bytes > room ? bytes - resident_share * room : 0;
}

double lin_seconds_on(const lin_engine *engine, lin_side side, lin_cost cost)
{
    if (side == LIN_HOST) return lin_host_seconds(cost, engine->settings.threads);
    bool ready = engine->device_state == LIN_DEVICE_READY;
    return lin_device_seconds(cost, ready ? engine->backends[LIN_DEVICE].rates : (lin_rates){0}) +
           lin_streaming_seconds(lin_bytes_past_device(engine, cost.bytes));
}

/* ---- Tasks --------------------------------------------------------------------------------- */

lin_task lin_task_begin(lin_engine *engine, lin_side side, lin_position where)
{
    return (lin_task){
        .engine = engine, .side = side, .where = where, .started = lin_clock_seconds()};
}

lin_status lin_task_end(lin_task *task, const char *opcode, lin_cost cost, lin_error *err)
{
    lin_engine *engine = task->engine;
    if (task->side == LIN_DEVICE) {
        const lin_backend *backend = &engine->backends[LIN_DEVICE];
        bool timed = engine->settings.timed || lin_events_recording(engine->events);
        if (engine->settings.wait_for_kernels ||
            (timed && lin_device_seconds(cost, backend->rates) > worth_waiting_seconds))
            LIN_TRY(backend->device.wait_all(backend->device.state, err));
    }
    double seconds =
        lin_clock_seconds() - task->started - task->library_seconds - task->compile_seconds;
    lin_events_record(engine->events, (lin_event){.kind = LIN_EVENT_OPERATOR,
                                                  .side = task->side,
                                                  .where = task->where,
                                                  .opcode = opcode,
                                                  .seconds = seconds,
                                                  .bytes = (size_t)cost.bytes,
                                                  .started = task->started,
                                                  .parts = task->parts,
                                                  .part_count = task->part_count});
    return LIN_OK;
}

lin_status lin_task_check_room(const lin_task *task, double bytes, lin_error *err)
{
    bool host = task->side == LIN_HOST;
    double budget = (double)lin_engine_budget(task->engine, task->side), mebibyte = 1 << 20;
    if (bytes <= budget + (host ? host_allowance_bytes : 0)) return LIN_OK;
    return lin_fail(err, LIN_ERR_MEMORY,
                    "out of memory: this needs %.1f MiB at once, and the budget is %.1f MiB\n"
                    "It cannot be split into smaller blocks of rows. Raise %s.",
                    bytes / mebibyte, budget / mebibyte, host ? "--memory" : "--gpu-memory");
}

bool lin_task_is_foreign(const lin_task *task, const lin_buffer *buffer)
{
    return task->side == LIN_DEVICE && lin_buffer_manager(buffer) != task->engine->memory;
}

void lin_task_note_in_place(const lin_task *task)
{
    lin_events_record(
        task->engine->events,
        (lin_event){.kind = LIN_EVENT_IN_PLACE, .side = task->side, .where = task->where});
}

/* ---- Calls --------------------------------------------------------------------------------- */

typedef struct served_call {
    lin_call call; /* first, so that a kernel's pointer leads back here */
    lin_task *task;
    lin_loan scratch[MOST_SCRATCH];
    int scratch_count;
} served_call;

lin_status lin_task_hold(const lin_task *task, const lin_block *block, lin_access access,
                         lin_loan *out, lin_error *err)
{
    LIN_TRY(lin_block_pin(block, task->side, access, &out->tile, err));
    out->buffer = lin_buffer_retain(block->buffer);
    out->side = task->side;
    return LIN_OK;
}

lin_status lin_task_scratch(const lin_task *task, int64_t rows, int64_t cols, lin_loan *out,
                            lin_error *err)
{
    lin_block block = {.rows = rows, .cols = cols, .stride = cols};
    LIN_TRY(lin_buffer_new(task->engine->memory, lin_block_reach(&block), task->where,
                           &block.buffer, err));
    lin_status status = lin_task_hold(task, &block, LIN_WRITE, out, err);
    lin_buffer_release(block.buffer);
    return status;
}

void lin_loan_release(lin_loan *loan)
{
    if (!loan->buffer) return;
    lin_buffer_unpin(loan->buffer, loan->side);
    lin_buffer_release(loan->buffer);
    loan->buffer = NULL;
}

static lin_status serve_scratch(lin_call *call, size_t bytes, void **out, lin_error *err)
{
    served_call *served = (served_call *)call;
    if (served->scratch_count == MOST_SCRATCH)
        return lin_fail(err, LIN_ERR_ARGUMENT, "a kernel asked for work space too often");
    lin_loan *loan = &served->scratch[served->scratch_count];
    int64_t cells = (int64_t)((bytes + sizeof(double) - 1) / sizeof(double));
    LIN_TRY(lin_task_scratch(served->task, 1, cells, loan, err));
    served->scratch_count++;
    *out = loan->tile.data;
    return LIN_OK;
}

/* NVIDIA's libraries report a want of memory under many statuses. It is the likely cause if little
 * is free, and the device still works. */
static bool is_starved(const lin_device *device)
{
    return device->wait_all(device->state, NULL) == LIN_OK &&
           device->free_bytes_now(device->state) < LIN_LIBRARY_BYTES;
}

static void record_start_up(const lin_task *task, lin_event_kind kind, double started,
                            double seconds)
{
    if (seconds <= 0) return;
    lin_events_record(task->engine->events, (lin_event){.kind = kind,
                                                        .side = task->side,
                                                        .where = task->where,
                                                        .seconds = seconds,
                                                        .started = started});
}

lin_status lin_task_call(lin_task *task, const char *kernel, const lin_call *call, lin_error *err)
{
    lin_engine *engine = task->engine;
    lin_kernel_fn *run = lin_backend_find(&engine->backends[task->side], kernel);
    if (!run) return lin_fail(err, LIN_ERR_UNSUPPORTED, "there is no kernel named %s", kernel);

    served_call served;
    served.call = *call;
    served.call.state = engine->backends[task->side].state;
    served.call.kernel = kernel;
    served.call.threads = engine->threads;
    served.call.single_precision = engine->settings.single_precision;
    served.call.scratch = serve_scratch;
    served.task = task;
    served.scratch_count = 0;

    if (task->side == LIN_DEVICE) pthread_mutex_lock(&lin_trunk_of(engine)->device_mutex);
    double started = lin_events_recording(engine->events) ? lin_clock_seconds() : 0;
    lin_status status = run(&served.call, err);
    if (task->side == LIN_DEVICE) pthread_mutex_unlock(&lin_trunk_of(engine)->device_mutex);

    record_start_up(task, LIN_EVENT_LIBRARY_START, started, served.call.library_seconds);
    record_start_up(task, LIN_EVENT_KERNEL_COMPILE, started + served.call.library_seconds,
                    served.call.compile_seconds);
    task->library_seconds += served.call.library_seconds;
    task->compile_seconds += served.call.compile_seconds;
    for (int i = 0; i < served.scratch_count; i++)
        lin_loan_release(&served.scratch[i]);
    if (status == LIN_ERR_DEVICE && task->side == LIN_DEVICE &&
        is_starved(lin_engine_device(engine)))
        return lin_fail(err, LIN_ERR_MEMORY, "out of GPU memory: %s", err->message);
    return status;
}

/* ---- Blocks -------------------------------------------------------------------------------- */

/* Devices exchange cells through the host. */
static lin_status borrow_foreign(lin_task *task, const lin_block *block, lin_loan *out,
                                 lin_error *err)
{
    lin_tile from;
    size_t bytes = lin_block_reach(block);
    LIN_TRY(lin_block_pin(block, LIN_HOST, LIN_READ, &from, err));
    lin_status status = lin_task_scratch(task, 1, (int64_t)(bytes / sizeof(double)), out, err);
    if (status == LIN_OK)
        status = lin_memory_send(task->engine->memory, LIN_DEVICE, out->tile.data, from.data, bytes,
                                 task->where, err);
    lin_buffer_unpin(block->buffer, LIN_HOST);
    from.data = out->tile.data;
    out->tile = from;
    if (status != LIN_OK) lin_loan_release(out);
    return status;
}

/* Copies the block out on the side where it is, and sends the copy. */
static lin_status borrow_copy(lin_task *task, const lin_block *block, lin_loan *out, lin_error *err)
{
    lin_block copy = *block;
    lin_buffer_retain(copy.buffer);
    lin_status status =
        lin_block_detach(task->engine, &copy, lin_other_side(task->side), task->where, err);
    if (status == LIN_OK) status = lin_task_hold(task, &copy, LIN_READ, out, err);
    lin_buffer_release(copy.buffer);
    return status;
}

/* In bytes. To send a few columns, the host reads a cache line of every row. */
static size_t effort_of_part(const lin_block *block, lin_side side)
{
    size_t bytes = (size_t)(block->rows * block->cols) * sizeof(double);
    if (side == LIN_HOST) return bytes;
    size_t gaps = (lin_block_reach(block) - bytes) / 2;
    return bytes + LIN_MIN(gaps, (size_t)block->rows * (CACHE_LINE_BYTES - sizeof(double)));
}

lin_status lin_task_borrow(lin_task *task, const lin_block *block, lin_loan *out, lin_error *err)
{
    size_t bytes = (size_t)(block->rows * block->cols) * sizeof(double);
    bool own = lin_buffer_manager(block->buffer) == task->engine->memory;
    bool compacts =
        own ? lin_buffer_prefers_part(block->buffer, task->side, effort_of_part(block, task->side))
            : task->side == LIN_DEVICE && 2 * bytes < lin_block_reach(block);
    if (compacts) {
        lin_status status = borrow_copy(task, block, out, err);
        /* A device too full to make the copy can still send the whole. */
        if (status != LIN_ERR_MEMORY || task->side == LIN_DEVICE) return status;
    }
    if (lin_task_is_foreign(task, block->buffer)) return borrow_foreign(task, block, out, err);
    return lin_task_hold(task, block, LIN_READ, out, err);
}

lin_status lin_task_borrow_whole(lin_task *task, const lin_value *matrix, lin_loan *out,
                                 lin_error *err)
{
    if (matrix->count > 0) return lin_task_borrow(task, matrix->blocks, out, err);
    *out = (lin_loan){0};
    return lin_value_pin(matrix, task->side, LIN_READ, &out->tile, err);
}

lin_status lin_task_copy(lin_task *task, lin_tile from, lin_tile to, lin_error *err)
{
    lin_call copy = {.variant = LIN_CELL_COPY, .input_count = 1, .inputs = {from}, .output = to};
    return lin_task_call(task, "cellwise", &copy, err);
}

lin_status lin_task_copy_blocks(lin_task *task, const lin_value *matrix, lin_tile to,
                                lin_error *err)
{
    for (size_t i = 0; i < matrix->count; i++) {
        const lin_block *block = &matrix->blocks[i];
        lin_loan loan = {0};
        LIN_TRY(lin_task_borrow(task, block, &loan, err));
        lin_status status =
            lin_task_copy(task, loan.tile,
                          lin_tile_part(to, block->row, block->col, block->rows, block->cols), err);
        lin_loan_release(&loan);
        if (status != LIN_OK) return status;
    }
    return LIN_OK;
}

lin_status lin_gather(lin_engine *engine, const lin_value *matrix, lin_side side,
                      lin_position where, lin_value **out, lin_error *err)
{
    *out = NULL;
    lin_task task = lin_task_begin(engine, side, where);
    lin_value *copy = NULL;
    lin_tile tile;
    LIN_TRY(lin_matrix_new(engine->memory, matrix->rows, matrix->cols, where, &copy, err));
    lin_status status = lin_value_pin(copy, side, LIN_WRITE, &tile, err);
    if (status != LIN_OK) goto done;
    status = lin_task_copy_blocks(&task, matrix, tile, err);
    lin_value_unpin(copy, side);
    if (status != LIN_OK) goto done;

    lin_cost cost = {.bytes = 2 * (double)lin_value_bytes(matrix)};
    status = lin_task_end(&task, "copy", cost, err);
    if (status != LIN_OK) goto done;
    if (copy->count > 0) copy->blocks[0].nonzeros = lin_matrix_nonzeros(matrix);
    *out = lin_value_retain(copy);
done:
    lin_value_release(copy);
    return status;
}

lin_status lin_block_detach(lin_engine *engine, lin_block *block, lin_side side, lin_position where,
                            lin_error *err)
{
    lin_value *part = NULL, *copy = NULL;
    LIN_TRY(lin_matrix_of_block(*block, &part, err));
    lin_status status = lin_gather(engine, part, side, where, &copy, err);
    if (status == LIN_OK) {
        lin_buffer_release(block->buffer);
        block->buffer = lin_buffer_retain(copy->blocks[0].buffer);
        block->offset = 0;
        block->stride = block->cols;
    }
    lin_value_release(part);
    lin_value_release(copy);
    return status;
}
