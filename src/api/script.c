/* script.c: a script's text, and the values that go in and come out. */
#include "api/context.h"
#include "api/gpu_matrix.h"
#include "api/sparse_array.h"
#include "base/number.h"
#include "base/vector.h"
#include "dml/dml.h"
#include "dml/limits.h"
#include "io/whole_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A name, and whatever the caller has tied to it. */
typedef struct binding {
    char *name;
    char *text;        /* of an argument, a string input, or a scalar result */
    lin_value *matrix; /* an input, or NULL for a scalar */
    lin_key content;   /* of `matrix`, if it is `hashed` */
    bool hashed;
    lin_cells cells;       /* a matrix result */
    lin_nonzeros nonzeros; /* in place of `cells`, if it `is_sparse` */
    bool is_sparse;
    lin_scalar scalar; /* a string is `text` */
    enum { UNSET, SCALAR, MATRIX } result;
} binding;

typedef LIN_VECTOR(binding) bindings;

struct lin_script {
    lin_engine *engine;
    char *name;
    lin_text text;
    bindings arguments, inputs, outputs;
};

/* ---- Bindings ------------------------------------------------------------------------------ */

static void clear(binding *bound)
{
    free(bound->text);
    lin_value_release(bound->matrix);
    lin_cells_release(&bound->cells);
    lin_nonzeros_release(&bound->nonzeros);
    *bound = (binding){.name = bound->name, .is_sparse = bound->is_sparse};
}

static void free_bindings(bindings *list)
{
    for (size_t i = 0; i < list->count; i++) {
        clear(&list->items[i]);
        free(list->items[i].name);
    }
    free(list->items);
}

static binding *find(const bindings *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0) return &list->items[i];
    return NULL;
}

/* Takes over what `value` holds, on failure too. */
static lin_status bind(bindings *list, const char *name, binding value, lin_error *err)
{
    binding *known = find(list, name);
    if (known) {
        clear(known);
        value.name = known->name;
        *known = value;
        return LIN_OK;
    }
    value.name = strdup(name);
    lin_status status = value.name ? LIN_PUSH(list, value, err) : lin_fail_memory(err);
    if (status != LIN_OK) {
        clear(&value);
        free(value.name);
    }
    return status;
}

/* ---- Making and filling a script ----------------------------------------------------------- */

/* Takes over the text. */
static lin_status script_new(lin_context *context, const char *name, lin_text text,
                             lin_script **out, lin_error *err)
{
    lin_script *script = calloc(1, sizeof *script);
    char *copy = strdup(name);
    if (!script || !copy || text.failed) {
        free(script);
        free(copy);
        lin_text_free(&text);
        return lin_fail_memory(err);
    }
    *script = (lin_script){.engine = context->engine, .name = copy, .text = text};
    *out = script;
    return LIN_OK;
}

lin_status lin_script_from_file(lin_context *context, const char *path, lin_script **out,
                                lin_error *err)
{
    *out = NULL;
    lin_text text = {0};
    lin_status status = lin_read_file_within(path, DML_MOST_FILE_BYTES, "a script", &text, err);
    if (status == LIN_OK) return script_new(context, path, text, out, err);
    lin_text_free(&text);
    return status;
}

lin_status lin_script_from_text(lin_context *context, const char *text, lin_script **out,
                                lin_error *err)
{
    *out = NULL;
    lin_text copy = {0};
    lin_text_add(&copy, text);
    return script_new(context, "<script>", copy, out, err);
}

void lin_script_free(lin_script *script)
{
    if (!script) return;
    free_bindings(&script->arguments);
    free_bindings(&script->inputs);
    free_bindings(&script->outputs);
    lin_text_free(&script->text);
    free(script->name);
    free(script);
}

lin_status lin_script_set_argument(lin_script *script, const char *name, const char *value,
                                   lin_error *err)
{
    binding argument = {.text = strdup(value)};
    return argument.text ? bind(&script->arguments, name, argument, err) : lin_fail_memory(err);
}

lin_status lin_script_set_matrix(lin_script *script, const char *name, const lin_array *array,
                                 lin_error *err)
{
    if (!array->data && array->rows > 0 && array->cols > 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the matrix %s has no data", name);
    binding input = {0};
    LIN_TRY(lin_matrix_from_array(script->engine, array, LIN_NOWHERE, &input.matrix, err));
    return bind(&script->inputs, name, input, err);
}

lin_status lin_script_set_gpu_matrix(lin_script *script, const char *name, const void *cells,
                                     lin_element element, int64_t rows, int64_t cols,
                                     int64_t row_bytes, int64_t col_bytes, lin_error *err)
{
    if ((unsigned)element > LIN_ELEMENT_UINT64)
        return lin_fail(err, LIN_ERR_ARGUMENT, "there is no element type number %d", (int)element);
    if (!cells && rows > 0 && cols > 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "the matrix %s has no data", name);
    lin_foreign_column first = {.cells = cells, .element = (int)element, .row_bytes = row_bytes};
    binding input = {.hashed = true};
    LIN_TRY(lin_matrix_from_gpu(script->engine, first, rows, cols, col_bytes, &input.matrix,
                                &input.content, err));
    return bind(&script->inputs, name, input, err);
}

lin_status lin_script_set_sparse(lin_script *script, const char *name,
                                 const lin_sparse_array *array, lin_error *err)
{
    binding input = {0};
    LIN_TRY(lin_matrix_from_sparse_array(script->engine, name, array, &input.matrix, err));
    return bind(&script->inputs, name, input, err);
}

lin_status lin_script_set_number(lin_script *script, const char *name, double value, lin_error *err)
{
    return bind(&script->inputs, name, (binding){.scalar = {LIN_DOUBLE, .real = value}}, err);
}

lin_status lin_script_set_integer(lin_script *script, const char *name, int64_t value,
                                  lin_error *err)
{
    return bind(&script->inputs, name, (binding){.scalar = {LIN_INTEGER, .integer = value}}, err);
}

lin_status lin_script_set_boolean(lin_script *script, const char *name, int value, lin_error *err)
{
    return bind(&script->inputs, name, (binding){.scalar = {LIN_BOOLEAN, .boolean = value}}, err);
}

lin_status lin_script_set_text(lin_script *script, const char *name, const char *value,
                               lin_error *err)
{
    char *copy = strdup(value);
    binding input = {.text = copy, .scalar = {LIN_STRING, .string = copy}};
    return copy ? bind(&script->inputs, name, input, err) : lin_fail_memory(err);
}

lin_status lin_script_keep(lin_script *script, const char *name, lin_error *err)
{
    return bind(&script->outputs, name, (binding){0}, err);
}

lin_status lin_script_keep_sparse(lin_script *script, const char *name, lin_error *err)
{
    return bind(&script->outputs, name, (binding){.is_sparse = true}, err);
}

/* ---- Running it ---------------------------------------------------------------------------- */

static lin_status keep_scalar(binding *output, lin_scalar scalar, lin_error *err)
{
    char digits[LIN_NUMBER_TEXT_SIZE];
    const char *text = digits;
    switch (scalar.type) {
    case LIN_BOOLEAN: text = scalar.boolean ? "TRUE" : "FALSE"; break;
    case LIN_INTEGER: (void)snprintf(digits, sizeof digits, "%" PRId64, scalar.integer); break;
    case LIN_DOUBLE: lin_format_double(scalar.real, digits); break;
    case LIN_STRING: text = scalar.string; break;
    }
    output->text = strdup(text);
    if (!output->text) return lin_fail_memory(err);
    output->scalar = scalar;
    if (scalar.type == LIN_STRING) output->scalar.string = output->text;
    output->result = SCALAR;
    return LIN_OK;
}

static lin_status keep_results(lin_script *script, lin_run *run, const lin_dml_variable *results,
                               lin_error *err)
{
    for (size_t i = 0; i < script->outputs.count; i++) {
        binding *output = &script->outputs.items[i];
        if (!results[i].matrix) {
            LIN_TRY(keep_scalar(output, results[i].scalar, err));
            continue;
        }
        LIN_TRY(output->is_sparse ? lin_run_nonzeros(run, results[i].matrix, &output->nonzeros, err)
                                  : lin_run_cells(run, results[i].matrix, &output->cells, err));
        output->result = MATRIX;
    }
    return LIN_OK;
}

/* `variables` has room for the inputs and then the outputs. */
static lin_status run_with(lin_script *script, lin_run *run, lin_dml_argument *arguments,
                           lin_dml_variable *variables, lin_error *err)
{
    for (size_t i = 0; i < script->arguments.count; i++)
        arguments[i] =
            (lin_dml_argument){script->arguments.items[i].name, script->arguments.items[i].text};
    for (size_t i = 0; i < script->inputs.count; i++) {
        const binding *input = &script->inputs.items[i];
        variables[i].name = input->name;
        variables[i].scalar = input->scalar;
        if (input->hashed)
            LIN_TRY(lin_run_hashed_matrix(run, input->matrix, input->content, LIN_NOWHERE,
                                          &variables[i].matrix, err));
        else if (input->matrix)
            LIN_TRY(lin_run_matrix(run, input->matrix, LIN_NOWHERE, &variables[i].matrix, err));
    }
    lin_dml_variable *results = variables + script->inputs.count;
    for (size_t i = 0; i < script->outputs.count; i++)
        results[i].name = script->outputs.items[i].name;

    lin_dml_job job = {.name = script->name,
                       .text = lin_text_string(&script->text),
                       .length = script->text.length,
                       .arguments = arguments,
                       .argument_count = script->arguments.count,
                       .inputs = variables,
                       .input_count = script->inputs.count,
                       .outputs = results,
                       .output_count = script->outputs.count};
    LIN_TRY(lin_dml_run(run, &job, err));
    LIN_TRY(keep_results(script, run, results, err));
    return lin_run_wait(run, err);
}

lin_status lin_script_run(lin_script *script, lin_error *err)
{
    for (size_t i = 0; i < script->outputs.count; i++)
        clear(&script->outputs.items[i]);
    lin_run *run = NULL;
    LIN_TRY(lin_run_new(script->engine, &run, err));

    size_t count = script->inputs.count + script->outputs.count;
    lin_dml_argument *arguments = calloc(script->arguments.count + 1, sizeof *arguments);
    lin_dml_variable *variables = calloc(count + 1, sizeof *variables);
    lin_status status = arguments && variables ? run_with(script, run, arguments, variables, err)
                                               : lin_fail_memory(err);
    for (size_t i = 0; variables && i < count; i++) {
        lin_node_release(variables[i].matrix);
        bool is_output = i >= script->inputs.count;
        if (is_output && !variables[i].matrix && variables[i].scalar.type == LIN_STRING)
            free(variables[i].scalar.string);
    }
    free(variables);
    free(arguments);
    lin_run_free(run);
    return status;
}

/* ---- Results ------------------------------------------------------------------------------- */

static lin_status find_kept(const lin_script *script, const char *name, const binding **out,
                            lin_error *err)
{
    *out = find(&script->outputs, name);
    if (!*out || (*out)->result == UNSET)
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "%s was not kept: call lin_script_keep, and then run the script", name);
    return LIN_OK;
}

lin_status lin_script_get_type(lin_script *script, const char *name, const char **out,
                               lin_error *err)
{
    static const char *const types[] = {[LIN_BOOLEAN] = "boolean",
                                        [LIN_INTEGER] = "integer",
                                        [LIN_DOUBLE] = "double",
                                        [LIN_STRING] = "string"};
    const binding *result = NULL;
    LIN_TRY(find_kept(script, name, &result, err));
    *out = result->result == MATRIX ? "matrix" : types[result->scalar.type];
    return LIN_OK;
}

static lin_status find_result(const lin_script *script, const char *name, bool matrix,
                              const binding **out, lin_error *err)
{
    LIN_TRY(find_kept(script, name, out, err));
    if (((*out)->result == MATRIX) != matrix)
        return lin_fail(err, LIN_ERR_TYPE, "%s is a %s", name, matrix ? "scalar" : "matrix");
    return LIN_OK;
}

lin_status lin_script_get_matrix(lin_script *script, const char *name, lin_array *out,
                                 lin_error *err)
{
    const binding *result = NULL;
    LIN_TRY(find_result(script, name, true, &result, err));
    if (result->is_sparse)
        return lin_fail(err, LIN_ERR_TYPE, "%s was kept as sparse: call lin_script_get_sparse",
                        name);
    lin_tile tile = result->cells.tile;
    *out = (lin_array){tile.data, tile.rows, tile.cols, tile.stride, 1};
    return LIN_OK;
}

lin_status lin_script_get_sparse(lin_script *script, const char *name, lin_sparse_array *out,
                                 lin_error *err)
{
    const binding *result = NULL;
    LIN_TRY(find_result(script, name, true, &result, err));
    if (!result->is_sparse)
        return lin_fail(err, LIN_ERR_TYPE, "%s was kept as dense: call lin_script_keep_sparse",
                        name);
    *out = result->nonzeros.array;
    return LIN_OK;
}

lin_status lin_script_get_number(lin_script *script, const char *name, double *out, lin_error *err)
{
    const binding *result = NULL;
    LIN_TRY(find_result(script, name, false, &result, err));
    switch (result->scalar.type) {
    case LIN_BOOLEAN: *out = result->scalar.boolean; break;
    case LIN_INTEGER: *out = (double)result->scalar.integer; break;
    case LIN_DOUBLE: *out = result->scalar.real; break;
    case LIN_STRING: return lin_fail(err, LIN_ERR_TYPE, "%s is a string", name);
    }
    return LIN_OK;
}

lin_status lin_script_get_text(lin_script *script, const char *name, const char **out,
                               lin_error *err)
{
    const binding *result = NULL;
    LIN_TRY(find_result(script, name, false, &result, err));
    *out = result->text;
    return LIN_OK;
}
