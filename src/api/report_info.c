/* report_info.c: `lineal info`, on the machine and on the operators. */
#include "api/reports.h"

void lin_report_machine(lin_engine *engine, lin_text *text)
{
    const lin_settings *settings = lin_engine_settings(engine);
    lin_text_printf(text, "Lineal   %s\nThreads  %d\nMemory   %.0f MiB\nCache    %.0f MiB\n",
                    LIN_VERSION, settings->threads, lin_mebibytes(settings->host_budget),
                    lin_mebibytes(settings->cache_budget));
    lin_error absent;
    if (lin_engine_start_device(engine, &absent) != LIN_OK) {
        lin_text_printf(text, "GPU      %s\n", absent.message);
        return;
    }
    const lin_device *device = lin_engine_device(engine);
    lin_text_printf(text, "GPU      %s: a budget of %.0f of its %.0f MiB\n", device->name,
                    lin_mebibytes(lin_memory_used(lin_engine_memory(engine), LIN_DEVICE).budget),
                    lin_mebibytes(device->total_bytes));
}

/* A bar would end a table's cell. */
static void add_code_cell(lin_text *text, const char *code)
{
    lin_text_add(text, "| `");
    for (; *code; code++)
        lin_text_printf(text, *code == '|' ? "\\%c" : "%c", *code);
    lin_text_add(text, "` ");
}

static const char *on_row_blocks(const lin_op *op)
{
    if (op->flags & LIN_OP_VIEW) return "view";
    if (op->split == LIN_SPLIT_NONE) return "whole";
    return op->split == LIN_SPLIT_MAP_ROWS ? "map" : "fold";
}

void lin_report_operators(lin_engine *engine, lin_text *text)
{
    lin_text_add(text,
                 "# Operators\n\n"
                 "`lineal info --operators` writes this page from the engine's registry.\n"
                 "`-explain` shows an operator's name; `-stats` and traces show its opcode.\n"
                 "Given several blocks of rows, a *map* or a *fold* runs block by block, *whole*\n"
                 "gathers them first, and a *view* copies nothing.\n\n"
                 "| Name | Opcode | Inputs | Blocks | Result |\n|---|---|---|---|---|\n");
    const lin_registry *registry = lin_engine_registry(engine);
    for (size_t i = 0; i < registry->count; i++) {
        const lin_op *op = registry->ops[i];
        add_code_cell(text, op->name);
        add_code_cell(text, op->opcode);
        lin_text_printf(text, "| %d | %s | %s |\n", op->arity, on_row_blocks(op), op->doc);
    }
}
