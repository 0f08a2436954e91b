#include "dml/reference_page.h"

#include "dml/builtins.h"

#include <string.h>

static bool is_other_name(const dml_builtin *row, const dml_builtin *above)
{
    bool same_op = row->op && above->op ? strcmp(row->op, above->op) == 0 : row->op == above->op;
    return row->name && !row->doc && row->signature == above->signature && row->run == above->run &&
           row->fn == above->fn && same_op;
}

static void add_parameters(const dml_signature *signature, lin_text *text)
{
    const char *separator = "";
    for (size_t i = 0; i < DML_MAX_PARAMETERS && signature->parameters[i].name; i++) {
        const dml_parameter *parameter = &signature->parameters[i];
        lin_text_printf(text, parameter->optional ? "%s[%s]" : "%s%s", separator, parameter->name);
        separator = ", ";
    }
    if (signature->further != DML_NO_FURTHER)
        lin_text_printf(text, "%s%s...", separator,
                        signature->further == DML_FURTHER_NAMED ? "name=" : "");
}

static const char *description_of(const lin_registry *registry, const dml_builtin *row)
{
    if (row->doc) return row->doc;
    const char *name = row->op ? row->op : dml_cellwise_name(row->fn);
    const lin_op *op = name ? lin_registry_find(registry, name) : NULL;
    return op ? op->doc : "";
}

/* Returns the row after this one and its other names. */
static const dml_builtin *add_builtin(const lin_registry *registry, const dml_builtin *row,
                                      lin_text *text)
{
    lin_text_printf(text, "| `%s(", row->name);
    add_parameters(row->signature, text);
    lin_text_add(text, ")`");
    const dml_builtin *next = row + 1;
    for (; is_other_name(next, row); next++)
        lin_text_printf(text, ", `%s`", next->name);
    lin_text_printf(text, " | %s |\n", description_of(registry, row));
    return next;
}

void dml_describe_builtins(const lin_registry *registry, lin_text *text)
{
    lin_text_add(text,
                 "# Builtins\n\n"
                 "`lineal info --builtins` writes this page from the interpreter's own table. "
                 "Arguments have\n"
                 "SystemDS's names and defaults, and those in brackets may be left out. Several "
                 "results are taken\n"
                 "as in `[U, S, V] = svd(A)`. [The library](library.md) has the builtins that are "
                 "written in DML,\n"
                 "and [the differences from SystemDS](differences.md) have a page of their own.\n");
    for (const dml_family *family = dml_families; family->rows; family++) {
        lin_text_printf(text, "\n## %s\n\n| Call | Result |\n|---|---|\n", family->title);
        for (const dml_builtin *row = family->rows; row->name;)
            row = add_builtin(registry, row, text);
    }
}
