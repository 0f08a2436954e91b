#include "dml/systemds_original.h"

#include "io/metadata.h"

#include <string.h>
#include <unistd.h>

lin_status sds_find_original(const char *trace_path, sds_original *out, lin_error *err)
{
    *out = (sds_original){0};
    const char *dot = strrchr(trace_path, '.');
    if (!dot || strcmp(dot, ".lineage") != 0)
        return lin_spec_from_options(&(lin_file){.path = trace_path}, &out->spec, err);
    LIN_TRY(lin_path_format(&out->path, err, "%.*s", (int)(dot - trace_path), trace_path));
    out->exists = access(out->path.text, F_OK) == 0;
    return lin_spec_for_reading(&(lin_file){.path = out->path.text}, &out->spec, err);
}

/* Zeros stay zeros throughout, so that sparse matrices stay sparse. */
static const char compare_numbers[] =
    "finite = function(Matrix[Double] X) return (Matrix[Double] Y) {\n"
    "  Y = replace(target=X, pattern=NaN, replacement=0)\n"
    "  Y = replace(target=Y, pattern=Inf, replacement=0)\n"
    "  Y = replace(target=Y, pattern=-Inf, replacement=0)\n"
    "}\n"
    "infinite = function(Matrix[Double] X) return (Matrix[Double] Y) {\n"
    "  Y = replace(target=X - finite(X), pattern=NaN, replacement=1)\n"
    "}\n"
    "A = as.matrix(found); B = as.matrix(read(path))\n"
    "equal = nrow(A) == nrow(B) & ncol(A) == ncol(B)\n"
    "if (equal & length(A) > 0)\n"
    "  equal = sum(infinite(A) != infinite(B)) == 0 &\n"
    "    max(abs(finite(A) - finite(B))) <= 1e-6 * max(abs(finite(B))) + 1e-12\n";

static const char compare_texts[] = "equal = found == read(path)";

lin_status sds_equals_original(lin_run *run, const sds_original *original, lin_dml_variable value,
                               bool *out, lin_error *err)
{
    bool is_text = !value.matrix && value.scalar.type == LIN_STRING;
    const char *script = is_text ? compare_texts : compare_numbers;
    lin_dml_variable inputs[] = {
        {"found", value.matrix, value.scalar},
        {"path", NULL, {LIN_STRING, .string = (char *)original->path.text}}};
    lin_dml_variable equal = {.name = "equal"};
    lin_dml_job job = {.name = "<comparison with the original>",
                       .text = script,
                       .length = strlen(script),
                       .inputs = inputs,
                       .input_count = LIN_COUNT(inputs),
                       .outputs = &equal,
                       .output_count = 1};
    LIN_TRY(lin_dml_run(run, &job, err));
    *out = equal.scalar.boolean;
    return LIN_OK;
}
