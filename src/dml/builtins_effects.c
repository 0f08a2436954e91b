/* builtins_effects.c: text, files, the clock and stopping.
 *
 * An effect first settles the run, so that it never happens after work that should have failed. */
#include "base/clock.h"
#include "dml/builtins.h"
#include "dml/list.h"
#include "dml/show.h"
#include "dml/value_files.h"

#include <stdlib.h>
#include <string.h>

/* ---- Text ---------------------------------------------------------------------------------- */

enum { SHOWN, SHOWN_ROWS, SHOWN_COLS, SHOWN_DECIMALS, SHOWN_SPARSE, SHOWN_SEP, SHOWN_LINE_SEP };
static const dml_signature to_string_signature = {
    .parameters = {DML_NEEDS("target", DML_ANY), DML_TAKES("rows", DML_INTEGER),
                   DML_TAKES("cols", DML_INTEGER), DML_TAKES("decimal", DML_INTEGER),
                   DML_TAKES("sparse", DML_BOOLEAN), DML_TAKES("sep", DML_STRING),
                   DML_TAKES("linesep", DML_STRING)}};

enum { USUAL_LIMIT = 100, USUAL_DECIMALS = 3 };

/* Pushes the text, and frees it whatever `status` is. */
static lin_status push_text(dml_machine *m, lin_text *text, lin_status status)
{
    dml_value string;
    if (status == LIN_OK) status = lin_text_status(text, m->err);
    if (status == LIN_OK) status = dml_string_new(lin_text_string(text), &string, m->err);
    if (status == LIN_OK) dml_push(m, string);
    lin_text_free(text);
    return status;
}

/* Pushes the text of given[SHOWN]. */
static lin_status show(dml_machine *m, dml_value *const *given)
{
    dml_layout layout = {.rows = dml_integer_or(given[SHOWN_ROWS], USUAL_LIMIT),
                         .cols = dml_integer_or(given[SHOWN_COLS], USUAL_LIMIT),
                         .decimals = dml_integer_or(given[SHOWN_DECIMALS], USUAL_DECIMALS),
                         .sparse = dml_boolean_or(given[SHOWN_SPARSE], false),
                         .separator = dml_string_or(given[SHOWN_SEP], " "),
                         .line_end = dml_string_or(given[SHOWN_LINE_SEP], "\n")};
    lin_text text = {0};
    return push_text(m, &text, dml_show(m, given[SHOWN], &layout, &text));
}

static lin_status to_string(dml_machine *m, const dml_invocation *in)
{
    return show(m, in->given);
}

static const dml_signature print_signature = {
    .parameters = {DML_NEEDS("x", DML_ANY)}, .further = DML_FURTHER_UNNAMED, .no_result = true};

static lin_status show_formatted(dml_machine *m, const dml_invocation *in)
{
    if (in->values[0].type != DML_STRING)
        return lin_fail(m->err, LIN_ERR_TYPE, "with several arguments, the first is a format\n%s",
                        "For example, print(\"%s of %s\", i, n).");
    LIN_TRY(dml_evaluate(m, in->values, NULL, in->count));
    for (size_t i = 1; i < in->count; i++) {
        if (!dml_is_scalar(in->values[i].type))
            return lin_fail(m->err, LIN_ERR_TYPE, "a format takes scalars, not %s\n%s",
                            dml_type_name(in->values[i].type), "toString() gives its text.");
        LIN_TRY(dml_force(m, &in->values[i]));
    }
    lin_text text = {0};
    lin_status status =
        dml_format_values(&text, in->values[0].string->text, in->values + 1, in->count - 1, m->err);
    return push_text(m, &text, status);
}

static lin_status print(dml_machine *m, const dml_invocation *in)
{
    LIN_TRY(lin_run_settle(m->run, m->err));
    LIN_TRY(in->count > 1 ? show_formatted(m, in) : show(m, in->given));

    lin_text line = {0};
    lin_text_add(&line, dml_top(m, 1)->string->text);
    lin_text_add(&line, "\n");
    dml_pop(m, 1);
    lin_status status = lin_text_status(&line, m->err);
    if (status == LIN_OK) dml_say(m, &line);
    lin_text_free(&line);
    return status;
}

/* ---- Stopping ------------------------------------------------------------------------------ */

static const dml_signature stop_signature = {.parameters = {DML_TAKES("message", DML_STRING)},
                                             .no_result = true};

static lin_status stop(dml_machine *m, const dml_invocation *in)
{
    const char *message = dml_string_or(in->given[0], "");
    LIN_TRY(lin_run_settle(m->run, m->err));
    return lin_fail(m->err, LIN_ERR_STOPPED, "%s", *message ? message : "the script stopped");
}

static const dml_signature assert_signature = {.parameters = {DML_NEEDS("condition", DML_ANY)},
                                               .no_result = true};

static lin_status require(dml_machine *m, const dml_invocation *in)
{
    m->where = in->call->arguments.items[0].where;
    LIN_TRY(dml_decide(m, in->given[0]));
    if (in->given[0]->boolean) return LIN_OK;
    LIN_TRY(lin_run_settle(m->run, m->err));
    return lin_fail(m->err, LIN_ERR_STOPPED, "assertion failed");
}

/* ---- The clock ----------------------------------------------------------------------------- */

static const dml_signature no_parameters = {0};

/* All that is live is on the stack, whichever frame it belongs to. */
static lin_status now(dml_machine *m, const dml_invocation *in)
{
    (void)in;
    LIN_TRY(dml_evaluate(m, m->stack.items, NULL, m->stack.count));
    LIN_TRY(lin_run_wait(m->run, m->err));
    dml_push(m, dml_integer(lin_clock_nanoseconds()));
    return LIN_OK;
}

/* ---- Files --------------------------------------------------------------------------------- */

typedef lin_status file_fn(dml_machine *m, const dml_invocation *in, const lin_file *file);

enum { WRITE_FORMAT = 2 }; /* the one option that may go by position */

/* A list, such as naStrings, gives an option for each of its items. */
static lin_status gather_options(dml_machine *m, const dml_invocation *in, dml_list *options)
{
    for (size_t i = 0; i < in->count; i++) {
        const dml_argument *argument = &in->call->arguments.items[i];
        const dml_value *value = &in->values[i];
        const char *name = value == in->given[WRITE_FORMAT] ? "format" : argument->name;
        if (argument->parameter != DML_UNBOUND && argument->parameter != WRITE_FORMAT) continue;
        bool is_list = value->type == DML_LIST;
        for (size_t k = 0; k < (is_list ? value->list->count : 1); k++) {
            dml_push_copy(m, is_list ? &value->list->items[k].value : value);
            LIN_TRY(dml_convert(m, dml_top(m, 1), DML_STRING, name));
            LIN_TRY(dml_list_add_named(options, name, dml_top(m, 1), m->err));
            dml_pop(m, 1);
        }
    }
    return LIN_OK;
}

/* SystemDS's paths are Hadoop's URIs. Taken as local, hdfs:/x would make a folder "hdfs:". */
static lin_status find_local_path(const char *uri, const char **path, lin_error *err)
{
    size_t scheme = strspn(uri, "abcdefghijklmnopqrstuvwxyz0123456789");
    *path = uri;
    if (scheme == 0 || strncmp(uri + scheme, ":/", 2) != 0) return LIN_OK;
    *path = uri + scheme + 1;
    bool names_host = (*path)[1] == '/' && (*path)[2] != '/';
    if (strncmp(uri, "file:", scheme + 1) == 0 && !names_host) return LIN_OK;
    return lin_fail(err, LIN_ERR_UNSUPPORTED,
                    "%s: remote file systems are not supported\nWrite ./%s for a local path.", uri,
                    uri);
}

/* Calls `use` on the file whose options are the call's further arguments. */
static lin_status with_file(dml_machine *m, const dml_invocation *in, const dml_value *path,
                            file_fn *use)
{
    const char *local;
    LIN_TRY(find_local_path(path->string->text, &local, m->err));
    dml_value gathered;
    LIN_TRY(dml_list_new(&gathered, m->err));
    const dml_list *list = gathered.list;
    lin_status status = gather_options(m, in, gathered.list);
    lin_file_option *options = calloc(list->count + 1, sizeof *options);
    if (!options) status = lin_fail_memory(m->err);
    if (status == LIN_OK) {
        for (size_t i = 0; i < list->count; i++)
            options[i] = (lin_file_option){dml_item_name(&list->items[i]),
                                           list->items[i].value.string->text};
        lin_file file = {.path = local, .options = options, .option_count = list->count};
        status = use(m, in, &file);
    }
    free(options);
    dml_value_clear(&gathered);
    return status;
}

static lin_status read_from(dml_machine *m, const dml_invocation *in, const lin_file *file)
{
    (void)in;
    return dml_read_file(m, file);
}

static lin_status write_to(dml_machine *m, const dml_invocation *in, const lin_file *file)
{
    return dml_write_file(m, in->given[0], file);
}

static const dml_signature read_signature = {.parameters = {DML_NEEDS("path", DML_STRING)},
                                             .further = DML_FURTHER_NAMED};

static lin_status read_value(dml_machine *m, const dml_invocation *in)
{
    return with_file(m, in, in->given[0], read_from);
}

static const dml_signature write_signature = {.parameters = {DML_NEEDS("x", DML_ANY),
                                                             DML_NEEDS("path", DML_STRING),
                                                             DML_TAKES("format", DML_STRING)},
                                              .further = DML_FURTHER_NAMED,
                                              .no_result = true};

static lin_status write_value(dml_machine *m, const dml_invocation *in)
{
    return with_file(m, in, in->given[1], write_to);
}

const dml_builtin dml_effect_builtins[] = {
    {"toString", &to_string_signature, .run = to_string, .doc = "Any value as text."},
    {"print", &print_signature, .run = print, .has_effect = true,
     .doc = "Prints a value, or a format of Java's with its values."},
    {"stop", &stop_signature, .run = stop, .doc = "Ends the run with an error."},
    {"assert", &assert_signature, .run = require, .doc = "Ends the run unless it holds."},
    {"time", &no_parameters, .run = now, .has_effect = true,
     .doc = "Nanoseconds from an arbitrary start."},
    {"read", &read_signature, .run = read_value, .has_effect = true,
     .doc = "The value in [a file](files.md)."},
    {"write", &write_signature, .run = write_value, .has_effect = true,
     .doc = "Puts a value in [a file](files.md)."},
    {0},
};
