#include "dml/systemds_replay.h"

#include "dml/systemds_original.h"
#include "dml/systemds_script.h"

#include <stdlib.h>

/* Past this many readings, the steps of one opcode are all read alike. */
enum { MOST_READINGS = 256 };

/* A reading is a number with a digit for each doubt, which picks one of its meanings. */
typedef struct step_choice {
    sds_meanings meanings;
    size_t digit_value;
} step_choice;

typedef struct replay {
    lin_run *run;
    const lin_replay_request *request;
    sds_trace trace;
    sds_original original;
    step_choice *choices;       /* by step */
    const sds_meaning **chosen; /* by step, for the reading in hand */
    size_t reading_count;
} replay;

/* ---- Readings ------------------------------------------------------------------------------ */

static size_t count_readings(replay *r, bool alike)
{
    size_t count = 1, doubt_count = 0;
    const step_choice *doubts[16];
    for (step_choice *step = r->choices; step < r->choices + r->trace.steps.count; step++) {
        step->digit_value = count;
        if (step->meanings.count == 1) continue;
        size_t doubt = alike ? 0 : doubt_count;
        while (doubt < doubt_count && doubts[doubt]->meanings.first != step->meanings.first)
            doubt++;
        if (doubt < doubt_count) {
            step->digit_value = doubts[doubt]->digit_value;
            continue;
        }
        doubts[doubt_count++] = step;
        count *= step->meanings.count;
        if (count > MOST_READINGS) break;
    }
    return count;
}

static const sds_meaning *meaning_in(const replay *r, size_t reading, size_t step)
{
    const step_choice *choice = &r->choices[step];
    return &choice->meanings.first[reading / choice->digit_value % choice->meanings.count];
}

/* The first step on which two different readings disagree. */
static size_t first_difference(const replay *r, size_t one, size_t other)
{
    size_t step = 0;
    while (meaning_in(r, one, step) == meaning_in(r, other, step))
        step++;
    return step;
}

static lin_status list_readings(replay *r, lin_error *err)
{
    const sds_trace *trace = &r->trace;
    r->choices = calloc(trace->steps.count, sizeof *r->choices);
    r->chosen = calloc(trace->steps.count, sizeof(const sds_meaning *));
    if (!r->choices || !r->chosen) return lin_fail_memory(err);
    for (size_t i = 0; i < trace->steps.count; i++)
        LIN_TRY(sds_meanings_of(trace, &trace->steps.items[i], &r->choices[i].meanings, err));
    r->reading_count = count_readings(r, false);
    if (r->reading_count > MOST_READINGS) r->reading_count = count_readings(r, true);
    if (r->reading_count <= MOST_READINGS) return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED,
                    "%s: the trace leaves out the arguments of too many operators", trace->path);
}

/* ---- Running one --------------------------------------------------------------------------- */

/* A trace does not tell a scalar from a 1 x 1 matrix. */
static const char *cast_as(const lin_spec *original)
{
    static const char *const casts[] = {[LIN_BOOLEAN] = "result = as.logical(as.scalar(result))",
                                        [LIN_INTEGER] = "result = as.integer(as.scalar(result))",
                                        [LIN_DOUBLE] = "result = as.double(as.scalar(result))",
                                        [LIN_STRING] = ""};
    if (original->data_type == LIN_DATA_SCALAR) return casts[original->value_type];
    return original->data_type == LIN_DATA_MATRIX ? "result = as.matrix(result)" : "";
}

static lin_status run_reading(replay *r, lin_run *run, size_t reading, const char *ending,
                              lin_dml_variable *outputs, size_t output_count, lin_error *err)
{
    for (size_t i = 0; i < r->trace.steps.count; i++)
        r->chosen[i] = meaning_in(r, reading, i);
    sds_script script;
    lin_status status = sds_script_write(&r->trace, r->chosen, &script, err);
    lin_text_add(&script.text, ending);
    if (status == LIN_OK) status = lin_text_status(&script.text, err);
    lin_dml_job job = {.name = r->trace.path,
                       .text = script.text.data,
                       .length = script.text.length,
                       .inputs = script.inputs.items,
                       .input_count = script.inputs.count,
                       .outputs = outputs,
                       .output_count = output_count};
    if (status == LIN_OK) status = lin_dml_run(run, &job, err);
    sds_script_free(&script);
    return status;
}

/* Costs little, since work that nothing asks for is never run. */
static lin_status check_shapes(replay *r, size_t reading, lin_error *err)
{
    const lin_spec *spec = &r->original.spec;
    bool sized = spec->data_type == LIN_DATA_MATRIX && spec->rows >= 0 && spec->cols >= 0;
    lin_dml_variable shape[] = {{.name = "rows"}, {.name = "cols"}};
    const char *ending =
        sized ? "rows = nrow(as.matrix(result)); cols = ncol(as.matrix(result))" : cast_as(spec);
    lin_run *run = NULL;
    LIN_TRY(lin_run_new_worker(r->run, &run, err));
    lin_status status = run_reading(r, run, reading, ending, shape, sized ? 2 : 0, err);
    lin_run_free(run);
    if (status != LIN_OK || !sized) return status;
    if (shape[0].scalar.integer == spec->rows && shape[1].scalar.integer == spec->cols)
        return LIN_OK;
    return lin_fail(err, LIN_ERR_SHAPE, "%s does not give a matrix of the size in %s.mtd",
                    r->trace.path, r->original.path.text);
}

static lin_status write_result(const replay *r, lin_run *run, const lin_dml_variable *result,
                               lin_error *err)
{
    const lin_spec *original = &r->original.spec;
    const char *format = lin_replay_format(r->request);
    bool as_before = original->format != LIN_FORMAT_UNSTATED &&
                     (!format || strcmp(format, lin_format_name(original->format)) == 0);
    lin_file_option options[] = {{"format", as_before ? lin_format_name(original->format) : format},
                                 {"header", original->csv.header ? "TRUE" : "FALSE"},
                                 {"sep", original->csv.separator}};
    bool has_dialect = as_before && original->format == LIN_FORMAT_CSV;
    lin_file file = {r->request->output_path, options,
                     has_dialect ? LIN_COUNT(options) : options[0].value != NULL};
    return result->matrix ? lin_run_write(run, result->matrix, &file, LIN_NOWHERE, err)
                          : lin_run_write_scalar(run, &result->scalar, NULL, &file, err);
}

typedef enum outcome { FAILED, DIFFERS, ACCEPTED } outcome;

/* Writes the output, unless the original shows that it is wrong. */
static lin_status try_reading(replay *r, size_t reading, outcome *out, lin_error *err)
{
    lin_run *run = NULL;
    lin_dml_variable result = {.name = "result"};
    *out = FAILED;
    LIN_TRY(lin_run_new_worker(r->run, &run, err));
    lin_status status = run_reading(r, run, reading, cast_as(&r->original.spec), &result, 1, err);
    bool equal = true;
    if (status == LIN_OK && r->original.exists)
        status = sds_equals_original(run, &r->original, result, &equal, err);
    if (status == LIN_OK) *out = equal ? ACCEPTED : DIFFERS;
    if (*out == ACCEPTED) status = write_result(r, run, &result, err);
    if (result.matrix)
        lin_node_release(result.matrix);
    else if (result.scalar.type == LIN_STRING)
        free(result.scalar.string);
    lin_run_free(run);
    return status;
}

/* ---- Choosing one -------------------------------------------------------------------------- */

static lin_status refuse_other_result(const replay *r, lin_error *err)
{
    lin_error_set(
        err, LIN_ERR_FORMAT,
        "%s does not reproduce %s\n"
        "That file or an input may have changed. Move it away to replay without the check.",
        r->trace.path, r->original.path.text);
    if (r->trace.has_patches)
        return lin_fail(err, LIN_ERR_FORMAT,
                        "%s\nUnder dedup, SystemDS does not record all that changes from trip to "
                        "trip. Trace without it.",
                        err->message);
    if (r->reading_count == 1) return LIN_ERR_FORMAT;
    const sds_step *step = &r->trace.steps.items[first_difference(r, 0, 1)];
    return lin_fail(err, LIN_ERR_FORMAT,
                    "%s\nOr %s on line %u had arguments that the trace does not record.",
                    err->message, lin_quote(step->opcode).text, step->line);
}

/* Such a failure says nothing of whether the reading was right. */
static bool ends_search(lin_status status)
{
    return status == LIN_ERR_CANCELLED || status == LIN_ERR_MEMORY;
}

static lin_status replay_by_original(replay *r, lin_error *err)
{
    lin_status first_fault = LIN_OK;
    bool any_differs = false;
    for (size_t reading = 0; reading < r->reading_count; reading++) {
        lin_error fault = {0};
        outcome result = FAILED;
        lin_status status = r->reading_count > 1 ? check_shapes(r, reading, &fault) : LIN_OK;
        if (status == LIN_OK) status = try_reading(r, reading, &result, &fault);
        bool is_final = result == ACCEPTED || ends_search(status);
        if (status != LIN_OK && (reading == 0 || is_final))
            first_fault = lin_fail(err, status, "%s", fault.message);
        if (is_final) return status;
        any_differs |= result == DIFFERS;
    }
    return any_differs ? refuse_other_result(r, err) : first_fault;
}

static lin_status refuse_doubt(const replay *r, size_t one, size_t other, lin_error *err)
{
    size_t index = first_difference(r, one, other);
    const sds_step *step = &r->trace.steps.items[index];
    return lin_fail(err, LIN_ERR_UNSUPPORTED,
                    "%s:%u: the trace does not record whether %s is %s or %s\n"
                    "Keep SystemDS's output beside it: OUT beside OUT.lineage.",
                    r->trace.path, step->line, lin_quote(step->opcode).text,
                    meaning_in(r, one, index)->dml, meaning_in(r, other, index)->dml);
}

static lin_status replay_by_shapes(replay *r, lin_error *err)
{
    /* If none fits, the likeliest is run for its fault. */
    size_t fitting = 0;
    bool found = false;
    for (size_t reading = 0; r->reading_count > 1 && reading < r->reading_count; reading++) {
        LIN_TRY(lin_run_check_cancel(r->run, err));
        lin_error fault = {0};
        lin_status status = check_shapes(r, reading, &fault);
        if (ends_search(status)) return lin_fail(err, status, "%s", fault.message);
        if (status != LIN_OK) continue;
        if (found) return refuse_doubt(r, fitting, reading, err);
        fitting = reading;
        found = true;
    }
    if (!found && r->reading_count > 1) LIN_TRY(check_shapes(r, 0, err));
    if (r->trace.has_patches)
        lin_engine_warn(lin_run_engine(r->run),
                        "under dedup, SystemDS does not record all that changes from trip to trip, "
                        "and its output is not beside %s to check the result",
                        r->trace.path);
    return try_reading(r, fitting, &(outcome){FAILED}, err);
}

lin_status sds_replay(lin_run *run, const lin_replay_request *request, lin_span text,
                      lin_error *err)
{
    replay r = {.run = run, .request = request};
    lin_status status = sds_trace_parse(request->trace_path, text, &r.trace, err);
    if (status == LIN_OK) status = list_readings(&r, err);
    if (status == LIN_OK) status = sds_find_original(request->trace_path, &r.original, err);
    if (status == LIN_OK)
        status = r.original.exists ? replay_by_original(&r, err) : replay_by_shapes(&r, err);
    lin_spec_free(&r.original.spec);
    free(r.choices);
    free(r.chosen);
    sds_trace_free(&r.trace);
    return status;
}
