#include "dml/outline.h"

#include "base/journal.h"
#include "base/json_builder.h"

#include <string.h>

enum { MOST_TEXT_BYTES = 1 << 20 };

dml_outline dml_outline_begin(const dml_program *program, lin_engine *engine)
{
    dml_outline outline = {.journal = lin_events_recording(lin_engine_events(engine))};
    for (size_t i = 0; outline.journal && i < program->files.count; i++) {
        const dml_file *file = &program->files.items[i];
        outline.key = lin_hash_after(outline.key, file->name, strlen(file->name));
        outline.key = lin_hash_after(outline.key, file->text, file->length);
    }
    lin_journal_begin_script(outline.journal, outline.key);
    return outline;
}

static void add_file(lin_json_builder *json, json_object *files, const dml_file *file)
{
    json_object *entry = lin_json_add_object(json, files, NULL);
    lin_json_add_string(json, entry, "name", file->name);
    lin_json_add(
        json, entry, "text",
        json_object_new_string_len(file->text, (int)LIN_MIN(file->length, MOST_TEXT_BYTES)));
    lin_json_add_boolean(json, entry, "is_cut", file->length > MOST_TEXT_BYTES);
}

static void add_function(lin_json_builder *json, json_object *functions,
                         const dml_function *function)
{
    json_object *entry = lin_json_add_object(json, functions, NULL);
    json_object *calls = lin_json_add_array(json, entry, "calls");
    uint32_t last_line = function->where.line;
    for (size_t i = 0; i < function->code.count; i++) {
        const dml_instruction *instruction = &function->code.items[i];
        if (instruction->where.file == function->where.file)
            last_line = LIN_MAX(last_line, instruction->where.line);
        if (instruction->opcode != DML_CALL || !instruction->call->function) continue;
        json_object *call = lin_json_add_object(json, calls, NULL);
        lin_json_add_integer(json, call, "file", instruction->where.file);
        lin_json_add_integer(json, call, "line", instruction->where.line);
        lin_json_add_integer(json, call, "callee", (int64_t)instruction->call->function->index);
    }
    lin_json_add_string(json, entry, "name", function->name);
    lin_json_add_integer(json, entry, "file", function->where.file);
    lin_json_add_integer(json, entry, "first_line", function->where.line);
    lin_json_add_integer(json, entry, "last_line", last_line);
}

void dml_outline_end(dml_outline outline, const dml_program *program)
{
    if (!outline.journal) return;
    lin_json_builder json = lin_json_begin();
    json_object *files = lin_json_add_array(&json, json.root, "files");
    for (size_t i = 0; i < program->files.count; i++)
        add_file(&json, files, &program->files.items[i]);
    json_object *functions = lin_json_add_array(&json, json.root, "functions");
    for (size_t i = 0; i < program->functions_compiled; i++)
        add_function(&json, functions, program->functions.items[i]);
    lin_journal_end_script(outline.journal, outline.key, lin_json_end(&json));
}
