#include "dml/recall.h"

#include "dml/parcel.h"

#include <stdlib.h>

/* After this many cheap calls of a function in a row, even looking would slow a loop down. */
enum { MOST_CHEAP_CALLS = 16, MOST_RESULTS = 16 };
static const double worth_keeping_seconds = 50e-6;

/* ---- Keys ---------------------------------------------------------------------------------- */

static lin_key key_of_call(const dml_machine *m, const dml_call *call)
{
    uint64_t request[] = {call->wanted,
                          lin_engine_settings(lin_run_engine(m->run))->single_precision};
    lin_key key = lin_hash_after(call->function->key, request, sizeof request);
    size_t count = call->arguments.count;
    /* In the order of the parameters, however the call names them. */
    for (int parameter = 0; parameter < (int)call->function->parameters.count; parameter++) {
        dml_value given = dml_nothing();
        for (size_t i = 0; i < count; i++)
            if (call->arguments.items[i].parameter == parameter) given = *dml_top(m, count - i);
        key = dml_hash_value(key, &given);
    }
    return key;
}

static lin_key key_of_result(lin_key call, size_t index)
{
    return lin_hash_after(call, &index, sizeof index);
}

/* ---- Entries: one for each result ------------------------------------------------------------ */

/* An entry's content is the matrix's own key. That of a number is its bits and its type, which no
 * hash is likely to look like, and its value is an empty matrix. */
static dml_parcel parcel_of(lin_result entry)
{
    if (entry.content.high >= DML_STRING)
        return (dml_parcel){dml_matrix(NULL), entry.value, entry.content};
    lin_value_release(entry.value);
    return (dml_parcel){.plain = dml_value_of((dml_type)entry.content.high, NULL,
                                              (int64_t)entry.content.low, NULL)};
}

static lin_status keep(dml_machine *m, dml_value *result, lin_key key, double work)
{
    lin_engine *engine = lin_run_engine(m->run);
    dml_parcel parcel;
    LIN_TRY(dml_pack(m, result, &parcel));
    if (result->type != DML_MATRIX) {
        parcel.key = (lin_key){(uint64_t)result->integer, result->type};
        LIN_TRY(lin_matrix_new(lin_engine_memory(engine), 0, 0, m->where, &parcel.cells, m->err));
    }
    lin_result entry = {.value = parcel.cells, .work = work, .height = 1, .content = parcel.key};
    lin_cache_put(lin_engine_cache(engine), key, &entry, m->where);
    dml_parcel_clear(&parcel);
    return LIN_OK;
}

static lin_status look_up(dml_machine *m, const dml_call *call, lin_key key, bool *found)
{
    lin_engine *engine = lin_run_engine(m->run);
    dml_parcel parcels[MOST_RESULTS];
    lin_result entry = {0};
    size_t count = 0;
    while (count < call->wanted &&
           lin_cache_get(lin_engine_cache(engine), key_of_result(key, count), &entry))
        parcels[count++] = parcel_of(entry);

    *found = count == call->wanted;
    lin_status status = *found ? dml_reserve(m, count) : LIN_OK;
    if (*found) dml_pop(m, call->arguments.count);
    for (size_t i = 0; i < count; i++) {
        dml_value result;
        if (*found && status == LIN_OK) status = dml_unpack(m, &parcels[i], &result);
        if (*found && status == LIN_OK) dml_push(m, result);
        dml_parcel_clear(&parcels[i]);
    }
    if (!*found) return LIN_OK;
    m->work += entry.work;
    lin_events_record(
        lin_engine_events(engine),
        (lin_event){.kind = LIN_EVENT_FUNCTION_HIT, .where = m->where, .seconds = entry.work});
    return status;
}

/* ---- Calls --------------------------------------------------------------------------------- */

lin_status dml_recall_call(dml_recall *recall, dml_machine *m, const dml_call *call, size_t depth,
                           bool *found)
{
    *found = false;
    /* A trace needs the operations themselves. */
    if (!call->function->iterates || call->wanted == 0 || call->wanted > MOST_RESULTS ||
        m->tracing || lin_engine_settings(lin_run_engine(m->run))->no_reuse)
        return LIN_OK;
    while (recall->cheap_calls.count <= call->function->index)
        LIN_TRY(LIN_PUSH(&recall->cheap_calls, 0, m->err));

    dml_open_call opened = {.depth = depth, .effects = m->effects, .work = dml_work(m)};
    opened.has_key = recall->cheap_calls.items[call->function->index] < MOST_CHEAP_CALLS;
    if (opened.has_key) {
        opened.key = key_of_call(m, call);
        LIN_TRY(look_up(m, call, opened.key, found));
    }
    return *found ? LIN_OK : LIN_PUSH(&recall->open, opened, m->err);
}

lin_status dml_remember_call(dml_recall *recall, dml_machine *m, const dml_call *call, size_t depth)
{
    if (recall->open.count == 0 || recall->open.items[recall->open.count - 1].depth != depth)
        return LIN_OK;
    dml_open_call opened = recall->open.items[--recall->open.count];
    double work = dml_work(m) - opened.work;
    unsigned *cheap_calls = &recall->cheap_calls.items[call->function->index];
    *cheap_calls = work < worth_keeping_seconds ? LIN_MIN(*cheap_calls + 1, MOST_CHEAP_CALLS) : 0;
    if (*cheap_calls > 0 || !opened.has_key || m->effects != opened.effects) return LIN_OK;

    dml_value *results = dml_top(m, call->wanted);
    for (size_t i = 0; i < call->wanted; i++)
        if (results[i].type == DML_STRING) return LIN_OK;
    LIN_TRY(dml_evaluate(m, results, NULL, call->wanted));
    for (size_t i = 0; i < call->wanted; i++) {
        /* A copy, so that a number that is a node stays one, whether or not reuse is on. */
        dml_push_copy(m, &results[i]);
        LIN_TRY(keep(m, dml_top(m, 1), key_of_result(opened.key, i), work));
        dml_pop(m, 1);
    }
    return LIN_OK;
}

void dml_recall_free(dml_recall *recall)
{
    free(recall->open.items);
    free(recall->cheap_calls.items);
}
