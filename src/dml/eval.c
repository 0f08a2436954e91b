#include "dml/eval.h"

#include "dml/binding.h"
#include "dml/builtins.h"
#include "dml/casts.h"
#include "dml/library.h"
#include "dml/list.h"

#include <stdlib.h>
#include <string.h>

static bool gives_list(const dml_call *site)
{
    return strcmp(site->builtin->name, "evalList") == 0;
}

/* ---- Finding the function. The program's lock is held. ------------------------------------- */

/* SystemDS's own name for a namespace is the path of its file. */
static bool is_path_of(const dml_file *file, const char *space, size_t length)
{
    if (strncmp(space, "./", 2) == 0 && length >= 2) {
        space += 2;
        length -= 2;
    }
    size_t whole = strlen(file->name);
    return whole >= length && strncmp(file->name + whole - length, space, length) == 0 &&
           (whole == length || file->name[whole - length - 1] == '/');
}

static const dml_function *find_imported(const dml_program *program, uint32_t caller,
                                         const char *space, size_t length, const char *name)
{
    const dml_file *files = program->files.items;
    const uint32_t *import = dml_directory_find(&files[caller].imports, space, length);
    if (!import) import = dml_directory_find(&files[0].imports, space, length);
    if (import) return dml_find_function(program, *import, name);
    for (uint32_t file = 1; file < program->files.count; file++)
        if (is_path_of(&files[file], space, length)) return dml_find_function(program, file, name);
    return NULL;
}

static const char *without_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

/* A fault in a file that it compiles has its place already. */
static lin_status find(dml_program *program, const char *name, lin_position caller,
                       const dml_function **out, lin_error *err)
{
    name = without_prefix(without_prefix(name, ".defaultNS::"), ".builtinNS::");
    const char *colons = strstr(name, "::");
    *out = colons ? find_imported(program, caller.file, name, (size_t)(colons - name), colons + 2)
                  : dml_find_function(program, 0, name);
    if (!*out && !colons) *out = dml_find_function(program, caller.file, name);
    if (!*out && !colons) LIN_TRY(dml_find_in_library(program, name, caller, out, err));
    return dml_compile(program, err);
}

static lin_status refuse_name(const dml_program *program, const char *name, lin_error *err)
{
    if (dml_is_lacking(name)) return dml_refuse_lacking(name, err);
    if (dml_find_builtin(name))
        return lin_fail(err, LIN_ERR_ARGUMENT,
                        "eval cannot call %s, which is not written in DML\n%s", name,
                        "Wrap it in a function.");
    lin_guess guess = {.typed = name};
    dml_consider_functions(program, 0, &guess);
    dml_consider_library(&guess);
    return lin_fail(err, LIN_ERR_ARGUMENT, "eval knows no function %.80s%s", name, guess.note);
}

static lin_status find_function(dml_interpreter *in, const char *name, const dml_function **out)
{
    dml_program *program = in->program;
    lin_error *err = in->m.err;
    pthread_mutex_lock(&program->lock);
    /* What failed to compile is left half made, so no other worker may go on with it. */
    if (program->broken.status == LIN_OK && find(program, name, in->m.where, out, err) != LIN_OK)
        program->broken = *err;
    lin_status status = program->broken.status;
    if (status != LIN_OK) *err = program->broken;
    in->located = status != LIN_OK;
    if (status == LIN_OK && !*out) status = refuse_name(program, name, err);
    pthread_mutex_unlock(&program->lock);
    return status;
}

/* ---- The call ------------------------------------------------------------------------------ */

static bool takes_one_list(const dml_function *function)
{
    return function->parameters.count == 1 && function->parameters.items[0].type == DML_LIST;
}

/* list -- items */
static lin_status spread(dml_machine *m, dml_call *made, lin_position *where)
{
    const dml_list *list = dml_top(m, 1)->list;
    LIN_TRY(dml_reserve(m, list->count + DML_HEADROOM));
    made->arguments.count = 0;
    for (size_t i = 0; i < list->count; i++) {
        dml_argument argument = {dml_item_name(&list->items[i]), DML_UNBOUND, *where};
        LIN_TRY(LIN_PUSH(&made->arguments, argument, m->err));
        dml_push_copy(m, &list->items[i].value);
    }
    /* The names are the list's, so they must be used before it goes. */
    LIN_TRY(dml_bind(made, where, m->err));
    dml_remove_beneath(m, list->count, 1);
    return LIN_OK;
}

lin_status dml_open_eval(dml_interpreter *in, const dml_call *site, dml_call **out)
{
    dml_machine *m = &in->m;
    dml_call *made = *out = calloc(1, sizeof *made);
    if (!made) return lin_fail_memory(m->err);
    size_t count = site->arguments.count;
    if (count == 0 || dml_top(m, count)->type != DML_STRING)
        return lin_fail(m->err, LIN_ERR_TYPE, "%s needs a function's name first, as a string",
                        site->name);
    /* The caller's key cannot cover a function that it does not name. */
    m->effects++;
    LIN_TRY(find_function(in, dml_top(m, count)->string->text, &made->function));
    dml_remove_beneath(m, count - 1, 1);
    made->name = made->function->name;
    made->wanted = site->wanted && gives_list(site) ? made->function->results.count : site->wanted;

    if (count == 2 && dml_top(m, 1)->type == DML_LIST && !takes_one_list(made->function))
        return spread(m, made, &m->where);
    for (size_t i = 1; i < count; i++)
        LIN_TRY(LIN_PUSH(&made->arguments, site->arguments.items[i], m->err));
    return dml_bind(made, &m->where, m->err);
}

lin_status dml_close_eval(dml_machine *m, const dml_call *site, const dml_call *made)
{
    if (site->wanted == 0) return LIN_OK;
    LIN_TRY(dml_reserve(m, DML_HEADROOM));
    if (!gives_list(site)) return dml_as_matrix(m);

    const dml_value *results = dml_top(m, made->wanted);
    dml_value list;
    LIN_TRY(dml_list_new(&list, m->err));
    dml_push(m, list);
    for (size_t i = 0; i < made->wanted; i++)
        LIN_TRY(dml_list_add_named(list.list, made->function->results.items[i].name, &results[i],
                                   m->err));
    dml_remove_beneath(m, 1, made->wanted);
    return LIN_OK;
}

void dml_free_eval(dml_call *made)
{
    if (made) free(made->arguments.items);
    free(made);
}
