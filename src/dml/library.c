#include "dml/library.h"

#include "base/text.h"
#include "dml/report.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_NAME = 64 };

/* ---- stdlib/ ------------------------------------------------------------------------------- */

/* The names on the line "# Builtins: a b c", from the space before the first. */
static const char *offered_by(const dml_embedded_file *file)
{
    static const char heading[] = "# Builtins:";
    const char *line = strstr(file->text, heading);
    return line ? line + strlen(heading) : "";
}

/* Copies the name after a space, and passes it. False at the end of the line. */
static bool take_name(const char **at, char name[LONGEST_NAME])
{
    if (**at != ' ') return false;
    size_t length = strcspn(*at + 1, " \n");
    (void)snprintf(name, LONGEST_NAME, "%.*s", (int)length, *at + 1);
    *at += length + 1;
    return true;
}

static const dml_embedded_file *embedded_file_of(const char *wanted)
{
    char name[LONGEST_NAME];
    for (const dml_embedded_file *file = dml_stdlib; file->name; file++)
        for (const char *at = offered_by(file); take_name(&at, name);)
            if (strcmp(name, wanted) == 0) return file;
    return NULL;
}

void dml_consider_library(lin_guess *guess)
{
    char name[LONGEST_NAME];
    for (const dml_embedded_file *file = dml_stdlib; file->name; file++)
        for (const char *at = offered_by(file); take_name(&at, name);)
            lin_consider(guess, name);
}

static lin_status load_embedded(dml_program *program, const dml_embedded_file *embedded,
                                uint32_t *file, lin_error *err)
{
    for (*file = 0; *file < program->files.count; ++*file)
        if (program->files.items[*file].text == embedded->text) return LIN_OK;
    return dml_add_file(program,
                        (dml_file){.name = embedded->name,
                                   .identity = "",
                                   .text = embedded->text,
                                   .length = strlen(embedded->text),
                                   .embedded = true},
                        err);
}

/* ---- SystemDS's scripts -------------------------------------------------------------------- */

/* Tries `path` beneath each of `places`, which start at the builtin path. That may be an
 * installation, its scripts/, or its scripts/builtin/. */
static bool find_installed(const dml_program *program, const char *const *places, const char *path,
                           const char *ending, lin_text *out)
{
    for (; program->builtin_path[0] && *places; places++) {
        out->length = 0;
        lin_text_printf(out, "%s/%s%s%s", program->builtin_path, *places, path, ending);
        if (access(lin_text_string(out), F_OK) == 0) return true;
    }
    return false;
}

static void find_source(const dml_program *program, const char *path, lin_text *out)
{
    static const char *const places[] = {"", "scripts/", "../", "../../", NULL};
    if (path[0] != '/' && access(path, F_OK) != 0) {
        lin_text_printf(out, "scripts/%s", path);
        if (access(lin_text_string(out), F_OK) == 0) return;
        if (find_installed(program, places, path, "", out)) return;
    }
    out->length = 0;
    lin_text_add(out, path);
}

lin_status dml_load_source(dml_program *program, const char *path, uint32_t from, uint32_t *file,
                           lin_error *err)
{
    for (const dml_embedded_file *embedded = dml_stdlib; embedded->name; embedded++)
        if (program->files.items[from].embedded && strcmp(embedded->name, path) == 0)
            return load_embedded(program, embedded, file, err);
    lin_text found = {0};
    find_source(program, path, &found);
    lin_status status = lin_text_status(&found, err);
    if (status == LIN_OK) status = dml_load_file(program, lin_text_string(&found), file, err);
    lin_text_free(&found);
    return status;
}

/* The prefix tells the kind of the first argument: matrix, frame or scalar. Where there are
 * several, that for matrices serves scalars too. */
static const dml_function *find_prefixed(const dml_program *program, uint32_t file,
                                         const char *name)
{
    const dml_function *found = NULL;
    for (const char *prefix = "mfs"; *prefix && !found; prefix++) {
        char prefixed[LONGEST_NAME + 2];
        (void)snprintf(prefixed, sizeof prefixed, "%c_%s", *prefix, name);
        found = dml_find_function(program, file, prefixed);
    }
    return found;
}

lin_status dml_find_in_library(dml_program *program, const char *name, lin_position caller,
                               const dml_function **out, lin_error *err)
{
    static const char *const places[] = {"scripts/builtin/", "builtin/", "", NULL};
    const dml_embedded_file *embedded = embedded_file_of(name);
    uint32_t file = 0;
    lin_text path = {0};
    lin_status status = LIN_OK;
    if (embedded)
        status = load_embedded(program, embedded, &file, err);
    else if (!strchr(name, '/') && find_installed(program, places, name, ".dml", &path))
        status = dml_load_file(program, path.data, &file, err);
    if (status == LIN_OK) status = lin_text_status(&path, err);
    lin_text_free(&path);
    if (status != LIN_OK) dml_locate(program, caller, err);

    *out = NULL;
    if (status != LIN_OK || file == 0) return status;
    LIN_TRY(dml_parse(program, err));
    if (!embedded) *out = find_prefixed(program, file, name);
    if (!*out) *out = dml_find_function(program, file, name);
    return LIN_OK;
}
