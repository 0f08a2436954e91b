/* builtins_lineage.c: lineage(), which shows how a value is made. */
#include "dml/builtins.h"
#include "graph/trace.h"

#include <inttypes.h>

static const dml_signature one_value = {.parameters = {DML_NEEDS("x", DML_ANY)}};

/* A run without traces forgets a value's ancestors, but its key still tells it from all others. */
static lin_status write_lineage(dml_machine *m, const dml_value *x, lin_text *text)
{
    if (x->type > DML_STRING)
        return lin_fail(m->err, LIN_ERR_TYPE, "lineage needs a matrix or a scalar, not %s",
                        dml_type_name(x->type));
    if (!x->node) {
        lin_scalar scalar = dml_value_to_scalar(x);
        return lin_trace_write("lineage", NULL, &scalar, text, m->err);
    }
    if (m->tracing) return lin_trace_write("lineage", x->node, NULL, text, m->err);
    lin_text_printf(text, "key %016" PRIx64 "%016" PRIx64 "\n", x->node->key.high,
                    x->node->key.low);
    return lin_text_status(text, m->err);
}

static lin_status lineage(dml_machine *m, const dml_invocation *in)
{
    lin_text text = {0};
    dml_value string;
    lin_status status = write_lineage(m, in->given[0], &text);
    if (status == LIN_OK) status = dml_string_new(text.data, &string, m->err);
    if (status == LIN_OK) dml_push(m, string);
    lin_text_free(&text);
    return status;
}

const dml_builtin dml_lineage_builtins[] = {
    {"lineage", &one_value, lineage,
     .doc = "A value's trace under `-lineage`, and otherwise the key that stands for it."},
    {0},
};
