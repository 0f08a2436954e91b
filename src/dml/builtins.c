#include "dml/builtins.h"

#include "dml/list.h"

#include <string.h>

const dml_family dml_families[] = {
    {"Cells and aggregates", dml_math_builtins},
    {"Sizes, conversions and binds", dml_value_builtins},
    {"Making matrices", dml_matrix_builtins},
    {"Bits, patterns and running results", dml_cell_builtins},
    {"Sorting and selecting", dml_reordering_builtins},
    {"Tables and groups", dml_group_builtins},
    {"Quantiles and moments", dml_statistics_builtins},
    {"Distributions", dml_distribution_builtins},
    {"Factorisations and transforms", dml_algebra_builtins},
    {"Convolutional networks", dml_image_builtins},
    {"Boosted trees", dml_tree_builtins},
    {"Lists", dml_list_builtins},
    {"Frames", dml_frame_builtins},
    {"Cleaning frames", dml_cleaning_builtins},
    {"Features from frames", dml_transform_builtins},
    {"Output, files and time", dml_effect_builtins},
    {"Lineage", dml_lineage_builtins},
    {"Hints to SystemDS", dml_idle_builtins},
    {0},
};

const dml_builtin *dml_find_builtin(const char *name)
{
    for (const dml_family *family = dml_families; family->rows; family++)
        for (const dml_builtin *builtin = family->rows; builtin->name; builtin++)
            if (strcmp(builtin->name, name) == 0) return builtin;
    return NULL;
}

void dml_consider_builtins(lin_guess *guess)
{
    for (const dml_family *family = dml_families; family->rows; family++)
        for (const dml_builtin *builtin = family->rows; builtin->name; builtin++)
            lin_consider(guess, builtin->name);
}

static lin_status prepare(dml_machine *m, const dml_call *call, dml_value *value,
                          const dml_parameter *declared)
{
    if (declared->type == DML_ANY) return LIN_OK;
    if (declared->type == DML_MATRIX) return dml_need_matrix(m, value, call->name);
    return dml_convert_now(m, value, declared->type, declared->name);
}

lin_status dml_call_builtin(dml_machine *m, const dml_call *call)
{
    const dml_signature *signature = call->builtin->signature;
    size_t count = call->arguments.count;
    LIN_TRY(dml_reserve(m, signature->results + DML_HEADROOM));
    dml_invocation in = {.call = call, .values = dml_top(m, count), .count = count};

    lin_position where = m->where;
    for (size_t i = 0; i < count; i++) {
        const dml_argument *argument = &call->arguments.items[i];
        if (argument->parameter == DML_UNBOUND) continue;
        m->where = argument->where;
        LIN_TRY(prepare(m, call, &in.values[i], &signature->parameters[argument->parameter]));
        in.given[argument->parameter] = &in.values[i];
    }
    m->where = where;

    m->effects += call->builtin->has_effect;
    LIN_TRY(call->builtin->run(m, &in));
    dml_pop(m, dml_result_count(signature) - call->wanted);
    for (size_t i = 1; i <= call->wanted; i++)
        dml_top(m, i)->label = NULL;
    dml_remove_beneath(m, call->wanted, count);
    return LIN_OK;
}

lin_status dml_run_operator(dml_machine *m, const dml_invocation *in)
{
    for (int i = 0; i < in->call->op->arity; i++)
        dml_push_copy(m, in->given[i]);
    return dml_apply(m, in->call->op, NULL, DML_MATRIX);
}

lin_status dml_integers(dml_machine *m, const dml_value *given, const char *name, size_t count,
                        int64_t *out)
{
    if (!given) return LIN_OK;
    if (given->list->count != count)
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "%s must list %zu integers, not %zu", name, count,
                        given->list->count);
    for (size_t i = 0; i < count; i++) {
        dml_push_copy(m, &given->list->items[i].value);
        LIN_TRY(dml_convert_now(m, dml_top(m, 1), DML_INTEGER, name));
        out[i] = dml_top(m, 1)->integer;
        dml_pop(m, 1);
    }
    return LIN_OK;
}
