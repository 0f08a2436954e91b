#include "dml/parfor.h"

#include "dml/parcel.h"
#include "engine/mailbox.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    TRIPS_AHEAD = 4,             /* for each worker: how many may wait for an earlier one to end */
    LARGE_MATRIX_BYTES = 8 << 20 /* from here one operator keeps all cores busy */
};

/* A DML_ASSIGN or DML_ADD_TO, with its operands but for the variable. */
typedef struct update {
    const dml_instruction *instruction;
    dml_parcel operands[DML_RANGE + 1];
} update;

/* What a trip hands in. */
typedef struct outcome {
    bool ended;
    lin_status status;
    lin_error *failure; /* its worker's */
    lin_text printed;
    LIN_VECTOR(update) updates;
} outcome;

typedef struct crew {
    dml_interpreter *lead;
    const dml_parfor *parfor;
    const dml_function *function;
    dml_loop loop;
    const unsigned char *uses;
    dml_parcel *variables; /* as the loop found them */
    dml_worker *workers;
    size_t worker_count;
    lin_mailbox said;

    pthread_mutex_t mutex; /* held to use what follows, and the lead */
    pthread_cond_t merged_one;
    uint64_t taken, merged; /* counts of trips */
    outcome *outcomes;      /* a ring, by trip */
    bool failing;           /* some trip has failed, so no more begin */
    lin_status status;
} crew;

struct dml_worker {
    crew *crew;
    lin_run *run;
    dml_interpreter in;
    lin_error err;
    outcome *outcome;
    LIN_VECTOR(dml_value) pending; /* the operands of its last updates, not yet packed */
    size_t packed;                 /* how many updates come before those */
};

static size_t operand_count(const dml_instruction *instruction)
{
    return instruction->opcode == DML_ASSIGN ? DML_RANGE + 1 : 1;
}

static lin_status apply(dml_machine *m, const dml_instruction *instruction)
{
    return instruction->opcode == DML_ASSIGN ? dml_assign(m) : dml_cellwise(m, LIN_CELL_ADD);
}

static int compare_slots(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static bool has_slot(dml_slots slots, uint32_t slot)
{
    return slots.count > 0 && bsearch(&slot, slots.items, slots.count, sizeof slot, compare_slots);
}

/* ---- A worker's trips --------------------------------------------------------------------------
 */

lin_status dml_worker_update(dml_interpreter *in, const dml_instruction *instruction)
{
    dml_worker *self = in->worker;
    dml_machine *m = &in->m;
    uint32_t slot = instruction[1].variable.slot;
    if (in->callers.count > 0 || !has_slot(self->crew->parfor->results, slot))
        return apply(m, instruction);

    size_t count = operand_count(instruction);
    bool assigns = instruction->opcode == DML_ASSIGN;
    const dml_value *operands = dml_top(m, assigns ? count + 1 : 1);
    LIN_TRY(lin_reserve(&self->pending.items, &self->pending.capacity, self->pending.count + count,
                        sizeof(dml_value), m->err));
    LIN_TRY(LIN_PUSH(&self->outcome->updates, (update){.instruction = instruction}, m->err));
    for (size_t i = 0; i < count; i++)
        self->pending.items[self->pending.count++] = dml_value_copy(&operands[i]);
    if ((self->crew->uses[slot] & DML_IS_READ) || (assigns && dml_top(m, 1)->type != DML_MATRIX))
        return apply(m, instruction);

    /* Only the lead need compute it. Adding the node checks its shapes, in the trip's own order. */
    dml_value unchanged = dml_value_copy(dml_top(m, assigns ? 1 : 2));
    lin_status status = apply(m, instruction);
    dml_replace(m, 1, unchanged);
    return status;
}

lin_status dml_worker_flush(dml_interpreter *in)
{
    dml_worker *self = in->worker;
    dml_value *next = self->pending.items;
    lin_status status = dml_evaluate(&in->m, next, NULL, self->pending.count);
    for (; status == LIN_OK && self->packed < self->outcome->updates.count; self->packed++) {
        update *noted = &self->outcome->updates.items[self->packed];
        for (size_t i = 0; status == LIN_OK && i < operand_count(noted->instruction); i++)
            status = dml_pack(&in->m, next++, &noted->operands[i]);
    }
    while (self->pending.count > 0)
        dml_value_clear(&self->pending.items[--self->pending.count]);
    return status;
}

static lin_status run_trip(dml_worker *self, uint64_t trip)
{
    const crew *all = self->crew;
    dml_interpreter *in = &self->in;
    const dml_instruction *code = all->function->code.items;
    dml_loop *loop = dml_innermost(in);
    loop->started = false;
    loop->counter = dml_counter_of(&all->loop, trip);
    loop->left = all->loop.trips - trip;
    self->packed = 0;
    in->m.printed = &self->outcome->printed;
    in->frame.next = code + all->parfor->first;
    /* The last instruction jumps back to the first. */
    lin_status status = dml_execute(in, code + all->parfor->end - 1);
    if (status == LIN_OK) status = lin_run_settle(self->run, &self->err);
    if (status != LIN_OK) dml_report(in);
    return status;
}

/* ---- Merging, in the order of the trips ------------------------------------------------------ */

static lin_status push_operands(dml_machine *m, const update *noted)
{
    for (size_t i = 0; i < operand_count(noted->instruction); i++) {
        dml_value operand;
        LIN_TRY(dml_unpack(m, &noted->operands[i], &operand));
        dml_push(m, operand);
    }
    return LIN_OK;
}

static lin_status repeat_update(dml_interpreter *lead, const update *noted)
{
    dml_machine *m = &lead->m;
    bool assigns = noted->instruction->opcode == DML_ASSIGN;
    dml_value *variable = &dml_variables(lead)[noted->instruction[1].variable.slot];
    m->where = noted->instruction->where;
    if (assigns) LIN_TRY(push_operands(m, noted));
    dml_push(m, dml_value_take(variable));
    if (!assigns) LIN_TRY(push_operands(m, noted));
    LIN_TRY(apply(m, noted->instruction));
    *variable = dml_value_take(dml_top(m, 1));
    dml_pop(m, 1);
    return LIN_OK;
}

static lin_status merge(const crew *all, const outcome *ended)
{
    dml_interpreter *lead = all->lead;
    LIN_TRY(lin_text_status(&ended->printed, lead->m.err));
    if (ended->printed.length > 0) dml_say(&lead->m, &ended->printed);
    if (ended->status != LIN_OK) {
        *lead->m.err = *ended->failure;
        lead->located = true;
        return ended->status;
    }
    for (size_t i = 0; i < ended->updates.count; i++)
        LIN_TRY(repeat_update(lead, &ended->updates.items[i]));
    dml_slots results = all->parfor->results;
    return dml_evaluate(&lead->m, dml_variables(lead), results.items, results.count);
}

static void clear_outcome(outcome *spent)
{
    for (size_t i = 0; i < spent->updates.count; i++)
        for (size_t k = 0; k < LIN_COUNT(spent->updates.items[i].operands); k++)
            dml_parcel_clear(&spent->updates.items[i].operands[k]);
    free(spent->updates.items);
    lin_text_free(&spent->printed);
    *spent = (outcome){0};
}

static outcome *outcome_of(const crew *all, uint64_t trip)
{
    return &all->outcomes[trip % (all->worker_count * TRIPS_AHEAD)];
}

/* Whoever ends the oldest open trip merges it, and those after it that have ended. */
static void hand_in(dml_worker *self, lin_status status)
{
    crew *all = self->crew;
    self->outcome->ended = true;
    self->outcome->status = status;
    self->outcome->failure = &self->err;
    for (outcome *oldest; (oldest = outcome_of(all, all->merged))->ended; all->merged++) {
        if (all->status == LIN_OK) all->status = merge(all, oldest);
        clear_outcome(oldest);
    }
    if (status != LIN_OK || all->status != LIN_OK) all->failing = true;
    pthread_cond_broadcast(&all->merged_one);
}

static void pass_on_output(crew *all, lin_mailbox *onward)
{
    lin_mailbox_deliver(&all->said, lin_engine_settings(lin_run_engine(all->workers[0].run)),
                        onward);
}

/* Thread 0 is the one that runs the script. */
static void work(void *job, size_t task, int thread)
{
    crew *all = job;
    dml_worker *self = &all->workers[task];
    lin_mailbox *before = lin_mailbox_redirect(&all->said);
    pthread_mutex_lock(&all->mutex);
    while (!all->failing && all->taken < all->loop.trips) {
        if (all->taken - all->merged == all->worker_count * TRIPS_AHEAD) {
            pthread_cond_wait(&all->merged_one, &all->mutex);
            continue;
        }
        uint64_t trip = all->taken++;
        self->outcome = outcome_of(all, trip);
        pthread_mutex_unlock(&all->mutex);
        if (thread == 0) pass_on_output(all, before);
        lin_status status = run_trip(self, trip);
        pthread_mutex_lock(&all->mutex);
        hand_in(self, status);
    }
    pthread_mutex_unlock(&all->mutex);
    lin_mailbox_redirect(before);
}

/* ---- The crew ----------------------------------------------------------------------------------
 */

static lin_status hire(crew *all, dml_worker *self, lin_error *err)
{
    const dml_interpreter *lead = all->lead;
    self->crew = all;
    LIN_TRY(lin_run_new_worker(lead->m.run, &self->run, err));
    LIN_TRY(dml_interpreter_open(&self->in, lead->program, all->function, self->run, err));
    self->in.worker = self;
    self->in.m.where = lead->m.where;
    LIN_TRY(LIN_PUSH(&self->in.loops, all->loop, err));
    for (size_t slot = 0; slot < dml_variable_count(all->function); slot++)
        LIN_TRY(dml_unpack(&self->in.m, &all->variables[slot], &dml_variables(&self->in)[slot]));
    self->in.m.err = &self->err;
    return LIN_OK;
}

static void dismiss(const crew *all, dml_worker *self)
{
    if (!self->run) return;
    all->lead->m.effects += self->in.m.effects;
    all->lead->m.work += dml_work(&self->in.m);
    while (self->pending.count > 0)
        dml_value_clear(&self->pending.items[--self->pending.count]);
    free(self->pending.items);
    dml_interpreter_close(&self->in);
    lin_run_free(self->run);
}

/* Gives the workers the variables that the body mentions. */
static lin_status pack_variables(crew *all)
{
    dml_machine *m = &all->lead->m;
    LIN_TRY(lin_run_settle(m->run, m->err));
    dml_slots needed = all->parfor->needed;
    LIN_TRY(dml_evaluate(m, dml_variables(all->lead), needed.items, needed.count));
    for (size_t i = 0; i < needed.count; i++)
        LIN_TRY(dml_pack(m, &dml_variables(all->lead)[needed.items[i]],
                         &all->variables[needed.items[i]]));
    return LIN_OK;
}

static lin_status run_crew(crew *all)
{
    dml_machine *m = &all->lead->m;
    if (!all->variables || !all->workers || !all->outcomes) return lin_fail_memory(m->err);
    LIN_TRY(pack_variables(all));
    for (size_t i = 0; i < all->worker_count; i++)
        LIN_TRY(hire(all, &all->workers[i], m->err));
    lin_parallel_for(lin_engine_threads(lin_run_engine(m->run)), all->worker_count, work, all);
    pass_on_output(all, lin_mailbox_own());
    return all->status != LIN_OK ? all->status : lin_mailbox_status(&all->said, m->err);
}

/* Leaves the lead as the last trip would have. */
static void end_loop(const crew *all)
{
    dml_loop *loop = dml_innermost(all->lead);
    loop->left = 0;
    if (!all->parfor->counter_outlives) return;
    dml_value *counter = &dml_variables(all->lead)[all->parfor->counter];
    dml_value_clear(counter);
    *counter = dml_integer(dml_counter_of(loop, loop->trips - 1));
}

static lin_status run_side_by_side(dml_interpreter *in, const dml_parfor *parfor,
                                   const unsigned char *uses, size_t workers)
{
    size_t slots = dml_variable_count(in->frame.function);
    crew all = {.lead = in,
                .parfor = parfor,
                .function = in->frame.function,
                .loop = *dml_innermost(in),
                .uses = uses,
                .variables = calloc(slots, sizeof(dml_parcel)),
                .workers = calloc(workers, sizeof(dml_worker)),
                .worker_count = workers,
                .said = LIN_EMPTY_MAILBOX,
                .mutex = PTHREAD_MUTEX_INITIALIZER,
                .merged_one = PTHREAD_COND_INITIALIZER,
                .outcomes = calloc(workers * TRIPS_AHEAD, sizeof(outcome))};
    lin_status status = run_crew(&all);
    if (status == LIN_OK) end_loop(&all);
    for (size_t i = 0; all.workers && i < workers; i++)
        dismiss(&all, &all.workers[i]);
    for (size_t i = 0; all.variables && i < slots; i++)
        dml_parcel_clear(&all.variables[i]);
    free(all.variables);
    free(all.workers);
    free(all.outcomes);
    return status;
}

/* ---- Choosing ----------------------------------------------------------------------------------
 */

/* Whether repeating the trips' updates gives all that outlives them. */
static bool can_merge(const dml_interpreter *in, const dml_parfor *parfor,
                      const unsigned char *uses)
{
    for (size_t i = 0; i < parfor->results.count; i++) {
        uint32_t slot = parfor->results.items[i];
        dml_type type = dml_variables(in)[slot].type;
        bool sums = type == DML_MATRIX && uses[slot] == DML_IS_ADDED_TO;
        bool has_parts = type == DML_MATRIX || type == DML_LIST || type == DML_FRAME;
        if (!sums && !(has_parts && (uses[slot] & ~DML_IS_READ) == DML_IS_INDEXED)) return false;
    }
    return !parfor->leaks;
}

static size_t count_workers(const dml_interpreter *in, const dml_parfor *parfor,
                            const unsigned char *uses)
{
    /* A trace is one history, and a worker's operators have one thread. */
    if (in->m.tracing || in->worker || !can_merge(in, parfor, uses)) return 1;
    const lin_settings *settings = lin_engine_settings(lin_run_engine(in->m.run));
    const dml_loop *loop = dml_innermost(in);
    double largest = 1;
    for (size_t i = 0; i < parfor->needed.count; i++) {
        const dml_value *value = &dml_variables(in)[parfor->needed.items[i]];
        if (value->type == DML_MATRIX && (uses[parfor->needed.items[i]] & DML_IS_READ))
            largest = fmax(largest, lin_shape_cells(value->node->shape) * sizeof(double));
    }
    /* Each worker may make a few values as large as the largest that it reads. */
    double workers = fmin(fmin(settings->threads, (double)loop->trips),
                          (double)settings->host_budget / (3 * largest));
    if (workers < settings->threads && largest >= LARGE_MATRIX_BYTES) return 1;
    return (size_t)(loop->most_workers > 0 ? fmin(workers, (double)loop->most_workers) : workers);
}

lin_status dml_run_parfor(dml_interpreter *in, const dml_parfor *parfor)
{
    unsigned char *uses = calloc(dml_variable_count(in->frame.function), 1);
    if (!uses) return lin_fail_memory(in->m.err);
    lin_status status = dml_check_trips(in, parfor, uses);
    size_t workers = status == LIN_OK ? count_workers(in, parfor, uses) : 0;
    if (workers > 1) status = run_side_by_side(in, parfor, uses, workers);
    free(uses);
    return status;
}
