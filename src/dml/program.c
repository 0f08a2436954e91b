#include "dml/program.h"

#include "io/whole_file.h"

#include <stdlib.h>
#include <string.h>

static void free_directory(dml_directory *directory)
{
    lin_names_free(&directory->names);
    free(directory->indices.items);
}

void dml_program_free(dml_program *program)
{
    for (size_t i = 0; i < program->files.count; i++) {
        free_directory(&program->files.items[i].functions);
        free_directory(&program->files.items[i].imports);
    }
    for (size_t i = 0; i < program->functions.count; i++) {
        dml_function *function = program->functions.items[i];
        free(function->parameters.items);
        free(function->results.items);
        lin_names_free(&function->variables);
        free(function->code.items);
    }
    for (size_t i = 0; i < program->calls.count; i++)
        free(program->calls.items[i]->arguments.items);
    for (size_t i = 0; i < program->blocks.count; i++)
        free(program->blocks.items[i]);
    free(program->files.items);
    free((void *)program->functions.items);
    free((void *)program->calls.items);
    free((void *)program->blocks.items);
}

lin_status dml_compile(dml_program *program, lin_error *err)
{
    LIN_TRY(dml_parse(program, err));
    if (program->functions_compiled == program->functions.count) return LIN_OK;
    LIN_TRY(dml_check(program, err));
    LIN_TRY(dml_mark_deaths(program, err));
    LIN_TRY(dml_identify_functions(program, err));
    program->functions_compiled = program->functions.count;
    return LIN_OK;
}

/* ---- Making -------------------------------------------------------------------------------- */

void *dml_allocate(dml_program *program, size_t size)
{
    lin_error ignored;
    void *block = calloc(1, size);
    if (block && LIN_PUSH(&program->blocks, block, &ignored) == LIN_OK) return block;
    free(block);
    return NULL;
}

char *dml_copy_text(dml_program *program, const char *text, size_t length)
{
    char *copy = dml_allocate(program, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

/* What a backslash and `c` stand for, or NUL if they stand for themselves. As in SystemDS, a
 * doubled backslash stays doubled. */
static char escaped(char c)
{
    switch (c) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case '"':
    case '\'': return c;
    default: return '\0';
    }
}

dml_string *dml_unescape(dml_program *program, const char *text, size_t length)
{
    dml_string *string = dml_allocate(program, sizeof *string + length + 1);
    if (!string) return NULL;
    atomic_init(&string->owners, 1); /* the program's, which is never released */
    char *out = string->text;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\\' && i + 1 < length && escaped(text[i + 1]))
            *out++ = escaped(text[++i]);
        else
            *out++ = text[i];
    }
    string->length = string->room = (size_t)(out - string->text);
    return string;
}

dml_function *dml_add_function(dml_program *program)
{
    lin_error ignored;
    dml_function *function = dml_allocate(program, sizeof *function);
    if (!function) return NULL;
    function->index = program->functions.count;
    return LIN_PUSH(&program->functions, function, &ignored) == LIN_OK ? function : NULL;
}

dml_call *dml_add_call(dml_program *program)
{
    lin_error ignored;
    dml_call *call = dml_allocate(program, sizeof *call);
    return call && LIN_PUSH(&program->calls, call, &ignored) == LIN_OK ? call : NULL;
}

/* ---- Files --------------------------------------------------------------------------------- */

lin_status dml_add_file(dml_program *program, dml_file file, lin_error *err)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const size_t mark_length = sizeof byte_order_mark - 1;

    if (file.length > DML_MOST_FILE_BYTES)
        return lin_refuse_file_size(file.name, DML_MOST_FILE_BYTES, "a script", err);
    if (program->files.count == DML_MOST_FILES)
        return lin_fail(err, LIN_ERR_SYNTAX, "a script may be made of at most %d files",
                        DML_MOST_FILES);
    if (file.length >= mark_length && memcmp(file.text, byte_order_mark, mark_length) == 0) {
        file.text += mark_length;
        file.length -= mark_length;
    }
    return LIN_PUSH(&program->files, file, err);
}

static lin_status read_file(dml_program *program, const char *path, const char *identity,
                            lin_error *err)
{
    lin_text text = {0};
    lin_status status = lin_read_file_within(path, DML_MOST_FILE_BYTES, "a script", &text, err);
    if (status == LIN_OK) {
        dml_file file = {.name = dml_copy_text(program, path, strlen(path)),
                         .identity = dml_copy_text(program, identity, strlen(identity)),
                         .text = dml_copy_text(program, lin_text_string(&text), text.length),
                         .length = text.length};
        status = file.name && file.identity && file.text ? dml_add_file(program, file, err)
                                                         : lin_fail_memory(err);
    }
    lin_text_free(&text);
    return status;
}

lin_status dml_load_file(dml_program *program, const char *path, uint32_t *file, lin_error *err)
{
    /* Where there is no real path, reading says why. */
    char *real_path = realpath(path, NULL);
    const char *identity = real_path ? real_path : path;

    *file = 1;
    while (*file < program->files.count &&
           strcmp(program->files.items[*file].identity, identity) != 0)
        ++*file;
    lin_status status =
        *file < program->files.count ? LIN_OK : read_file(program, path, identity, err);
    free(real_path);
    return status;
}

/* ---- Finding ------------------------------------------------------------------------------- */

lin_status dml_directory_add(dml_directory *directory, const char *name, size_t index,
                             lin_error *err)
{
    int32_t code;
    LIN_TRY(LIN_PUSH(&directory->indices, (uint32_t)index, err));
    return lin_names_code(&directory->names, name, strlen(name), &code, err);
}

const uint32_t *dml_directory_find(const dml_directory *directory, const char *name, size_t length)
{
    int32_t code = lin_names_find(&directory->names, name, length);
    return code < 0 ? NULL : &directory->indices.items[code];
}

const dml_function *dml_find_function(const dml_program *program, uint32_t file, const char *name)
{
    const uint32_t *index =
        dml_directory_find(&program->files.items[file].functions, name, strlen(name));
    return index ? program->functions.items[*index] : NULL;
}

const char *dml_find_argument(const dml_program *program, const char *name)
{
    for (size_t i = program->job->argument_count; i-- > 0;)
        if (strcmp(program->job->arguments[i].name, name) == 0)
            return program->job->arguments[i].value;
    return NULL;
}
