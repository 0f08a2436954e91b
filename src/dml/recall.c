#include "dml/recall.h"

#include "dml/list.h"
#include "dml/parcel.h"

#include <stdlib.h>

/* After this many cheap calls of a function in a row, even looking would slow a loop down. */
enum { MOST_CHEAP_CALLS = 16, MOST_RESULTS = 16 };
enum { LIST_ITEM_BYTES = 2048 }; /* its two entries take as long to make as so many would */
static const double worth_keeping_seconds = 50e-6;

/* ---- Keys ---------------------------------------------------------------------------------- */

static lin_key key_of_call(const dml_machine *m, const dml_call *call)
{
    uint64_t request[] = {call->wanted,
                          lin_engine_settings(lin_run_engine(m->run))->single_precision};
    lin_key key = lin_hash_after(call->function->key, request, sizeof request);
    size_t count = call->arguments.count;
    /* In the order of the parameters, however the call names them. */
    const dml_value *given[DML_MOST_DECLARED], left_out = dml_nothing();
    for (size_t i = 0; i < call->function->parameters.count; i++)
        given[i] = &left_out;
    for (size_t i = 0; i < count; i++)
        given[call->arguments.items[i].parameter] = dml_top(m, count - i);
    for (size_t i = 0; i < call->function->parameters.count; i++)
        key = dml_hash_value(key, given[i]);
    return key;
}

static lin_key key_of_result(lin_key call, size_t index)
{
    return lin_hash_after(call, &index, sizeof index);
}

/* ---- Entries: one for each result, and for each part of a list ------------------------------ */

/* The content of a matrix's entry is its own key. That of any other is some bits and a type, which
 * no hash is likely to look like: a number's bits or a list's length. Its value is opaque for a
 * string or a frame, and otherwise an empty matrix. */

static void release_object(void *object)
{
    dml_value_clear(object);
    free(object);
}

/* A string is copied, since it may be a constant of a program that the cache outlives. */
static lin_status wrap_object(const dml_value *plain, lin_value **out, lin_error *err)
{
    dml_value *object = malloc(sizeof *object);
    if (!object) return lin_fail_memory(err);
    if (plain->type == DML_FRAME) {
        *object = dml_value_copy(plain);
        return lin_opaque_new(object, lin_frame_bytes(plain->frame), release_object, out, err);
    }
    lin_status status = dml_string_new(plain->string->text, object, err);
    if (status == LIN_OK)
        return lin_opaque_new(object, plain->string->length, release_object, out, err);
    free(object);
    return status;
}

static double bytes_of(const dml_value *value)
{
    if (value->type == DML_MATRIX) return lin_shape_cells(value->node->shape) * sizeof(double);
    if (value->type == DML_FRAME) return (double)lin_frame_bytes(value->frame);
    if (value->type == DML_STRING) return (double)value->string->length;
    double bytes = 0;
    for (size_t i = 0; value->type == DML_LIST && i < value->list->count; i++)
        bytes += LIST_ITEM_BYTES + bytes_of(&value->list->items[i].value);
    return bytes;
}

static lin_status keep(dml_machine *m, const dml_parcel *parcel, lin_key key, double work)
{
    lin_engine *engine = lin_run_engine(m->run);
    const dml_value *plain = &parcel->plain;
    lin_result entry = {.work = work, .height = 1, .content = parcel->key};
    if (parcel->cells) {
        entry.value = lin_value_retain(parcel->cells);
    } else if (plain->type >= DML_STRING) {
        entry.content = (lin_key){0, plain->type};
        LIN_TRY(wrap_object(plain, &entry.value, m->err));
    } else {
        entry.content = parcel->parts ? (lin_key){parcel->part_count / 2, DML_LIST}
                                      : (lin_key){(uint64_t)plain->integer, plain->type};
        LIN_TRY(lin_matrix_new(lin_engine_memory(engine), 0, 0, m->where, &entry.value, m->err));
    }
    lin_cache_put(lin_engine_cache(engine), key, &entry, m->where);
    lin_value_release(entry.value);
    for (size_t i = 0; parcel->parts && i < parcel->part_count; i++)
        LIN_TRY(keep(m, &parcel->parts[i], key_of_result(key, i), work));
    return LIN_OK;
}

/* Whether `keep` could have made it. One from the cache folder may be anything. */
static bool is_sound(const lin_result *entry, int depth)
{
    const lin_value *value = entry->value;
    uint64_t type = entry->content.high;
    if (type >= DML_ANY) return value->kind == LIN_MATRIX || value->kind == LIN_SPARSE;
    if (type == DML_LIST)
        return depth < DML_MOST_LIST_DEPTH && entry->content.low <= DML_MOST_LIST_ITEMS;
    if (type < DML_STRING) return type != DML_MATRIX;
    return value->kind == LIN_OPAQUE && value->opaque.destroy == release_object;
}

/* Whether all of it was there. The caller clears the parcel either way. */
static bool fetch(dml_machine *m, lin_key key, int depth, dml_parcel *out, double *work)
{
    lin_result entry = {0};
    if (!lin_cache_get(lin_engine_cache(lin_run_engine(m->run)), key, &entry)) return false;
    if (!is_sound(&entry, depth)) {
        lin_value_release(entry.value);
        return false;
    }
    *work = entry.work;
    if (entry.content.high >= DML_ANY) {
        *out = (dml_parcel){.cells = entry.value, .key = entry.content};
        return true;
    }
    dml_type type = (dml_type)entry.content.high;
    if (type != DML_LIST)
        out->plain = type >= DML_STRING
                         ? dml_value_copy(entry.value->opaque.object)
                         : dml_value_of(type, NULL, (int64_t)entry.content.low, NULL);
    lin_value_release(entry.value);

    lin_error ignored;
    bool whole = type != DML_LIST || dml_parcel_of_list(entry.content.low, out, &ignored) == LIN_OK;
    for (size_t i = 0; whole && i < out->part_count; i++)
        whole = fetch(m, key_of_result(key, i), depth + 1, &out->parts[i], work);
    return whole;
}

static lin_status look_up(dml_machine *m, const dml_call *call, lin_key key, bool *found)
{
    lin_engine *engine = lin_run_engine(m->run);
    dml_parcel parcels[MOST_RESULTS] = {0};
    double work = 0;
    *found = true;
    for (size_t i = 0; *found && i < call->wanted; i++)
        *found = fetch(m, key_of_result(key, i), 0, &parcels[i], &work);

    lin_status status = *found ? dml_reserve(m, call->wanted) : LIN_OK;
    if (*found) dml_pop(m, call->arguments.count);
    for (size_t i = 0; i < call->wanted; i++) {
        dml_value result;
        if (*found && status == LIN_OK) status = dml_unpack(m, &parcels[i], &result);
        if (*found && status == LIN_OK) dml_push(m, result);
        dml_parcel_clear(&parcels[i]);
    }
    if (!*found) return LIN_OK;
    m->work += work;
    lin_events_record(
        lin_engine_events(engine),
        (lin_event){.kind = LIN_EVENT_FUNCTION_HIT, .where = m->where, .seconds = work});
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
    while (recall->callees.count <= call->function->index)
        LIN_TRY(LIN_PUSH(&recall->callees, (dml_callee){0}, m->err));
    dml_callee *callee = &recall->callees.items[call->function->index];

    dml_open_call opened = {.depth = depth, .effects = m->effects, .work = dml_work(m)};
    opened.has_key = callee->cheap_calls < MOST_CHEAP_CALLS;
    if (opened.has_key) {
        opened.key = key_of_call(m, call);
        LIN_TRY(look_up(m, call, opened.key, found));
    }
    if (*found) callee->gamble = (lin_gamble){0};
    return *found ? LIN_OK : LIN_PUSH(&recall->open, opened, m->err);
}

lin_status dml_remember_call(dml_recall *recall, dml_machine *m, const dml_call *call, size_t depth)
{
    if (recall->open.count == 0 || recall->open.items[recall->open.count - 1].depth != depth)
        return LIN_OK;
    dml_open_call opened = recall->open.items[--recall->open.count];
    double work = dml_work(m) - opened.work;
    dml_callee *callee = &recall->callees.items[call->function->index];
    unsigned *cheap_calls = &callee->cheap_calls;
    *cheap_calls = work < worth_keeping_seconds ? LIN_MIN(*cheap_calls + 1, MOST_CHEAP_CALLS) : 0;
    if (*cheap_calls > 0 || !opened.has_key || m->effects != opened.effects) return LIN_OK;

    dml_value *results = dml_top(m, call->wanted);
    /* A matrix that the cache holds must be copied before the next call can assign into it. */
    double bytes = 0;
    for (size_t i = 0; i < call->wanted; i++)
        bytes += bytes_of(&results[i]);
    if (!lin_run_admits_call(m->run, &callee->gamble, opened.key, bytes, work)) return LIN_OK;
    lin_status status = dml_evaluate(m, results, NULL, call->wanted);
    for (size_t i = 0; status == LIN_OK && i < call->wanted; i++) {
        dml_parcel parcel;
        status = dml_pack(m, &results[i], &parcel);
        if (status == LIN_OK) status = keep(m, &parcel, key_of_result(opened.key, i), work);
        dml_parcel_clear(&parcel);
    }
    return status;
}

void dml_recall_free(dml_recall *recall)
{
    free(recall->open.items);
    free(recall->callees.items);
}
