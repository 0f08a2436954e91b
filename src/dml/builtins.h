/* builtins.h: one row for each builtin function.
 *
 * The checker matches a call to the row's signature. When the call runs, its arguments are
 * converted to the declared types, and the row's function pushes the result. To offer an operator
 * of the registry to scripts, add a row that names it. */
#ifndef LIN_DML_BUILTINS_H
#define LIN_DML_BUILTINS_H

#include "dml/machine.h"
#include "dml/report.h"

enum { DML_MAX_PARAMETERS = 16 };

/* What a builtin takes beyond its parameters. */
typedef enum dml_further {
    DML_NO_FURTHER,
    DML_FURTHER_UNNAMED,
    DML_FURTHER_NAMED,
    DML_FURTHER_ANY /* both bits */
} dml_further;

typedef struct dml_signature {
    /* An argument of a scalar type arrives plain; one of DML_ANY arrives as it is. */
    dml_parameter parameters[DML_MAX_PARAMETERS];
    dml_further further;
    bool any_names; /* an argument whose name is no parameter's goes by its position */
    bool no_result;
    size_t results; /* if there are several; `run` pushes all of them, in order */
} dml_signature;

static inline size_t dml_result_count(const dml_signature *signature)
{
    return signature->no_result ? 0 : LIN_MAX(signature->results, 1);
}

#define DML_NEEDS(name_, type_)                                                                    \
    {                                                                                              \
        .name = (name_), .type = (type_)                                                           \
    }
#define DML_TAKES(name_, type_)                                                                    \
    {                                                                                              \
        .name = (name_), .type = (type_), .optional = true                                         \
    }

/* A call in progress. The values are on the stack, which keeps owning them. */
typedef struct dml_invocation {
    const dml_call *call;
    dml_value *given[DML_MAX_PARAMETERS]; /* by parameter; NULL for one that was left out */
    dml_value *values;                    /* by argument, further ones included */
    size_t count;
} dml_invocation;

struct dml_builtin {
    const char *name;
    const dml_signature *signature;
    lin_status (*run)(dml_machine *m, const dml_invocation *in); /* NULL for an eval */
    const char *op;  /* an operator for `run` to find in call->op, or NULL */
    lin_cell_fn fn;  /* for a `run` that serves several */
    bool has_effect; /* or its result depends on more than its arguments */
    const char *doc; /* NULL if that of its operator or `fn` serves, or it repeats the row above */
};

/* The families. Each ends in a row without a name. */
extern const dml_builtin dml_math_builtins[], dml_matrix_builtins[], dml_effect_builtins[],
    dml_tree_builtins[], dml_value_builtins[], dml_list_builtins[], dml_frame_builtins[],
    dml_transform_builtins[], dml_cleaning_builtins[], dml_idle_builtins[];
extern const dml_builtin dml_cell_builtins[], dml_reordering_builtins[], dml_group_builtins[],
    dml_statistics_builtins[], dml_distribution_builtins[], dml_algebra_builtins[],
    dml_image_builtins[], dml_lineage_builtins[];

typedef struct dml_family {
    const char *title;
    const dml_builtin *rows;
} dml_family;

/* All of them, up to one without rows. */
extern const dml_family dml_families[];

/* NULL for a stranger. */
const dml_builtin *dml_find_builtin(const char *name);
void dml_consider_builtins(lin_guess *guess);
/* Whether SystemDS has a builtin of this name that Lineal may not. */
bool dml_is_lacking(const char *name);
/* The failure of a call of one. */
LIN_CHECKED lin_status dml_refuse_lacking(const char *name, lin_error *err);

/* arguments -- the results that the caller wants */
LIN_CHECKED lin_status dml_call_builtin(dml_machine *m, const dml_call *call);

/* A `run` that applies the row's operator to the arguments, and gives a matrix. */
LIN_CHECKED lin_status dml_run_operator(dml_machine *m, const dml_invocation *in);

/* ---- Optional arguments -------------------------------------------------------------------- */

static inline bool dml_boolean_or(const dml_value *given, bool otherwise)
{
    return given ? given->boolean : otherwise;
}

static inline int64_t dml_integer_or(const dml_value *given, int64_t otherwise)
{
    return given ? given->integer : otherwise;
}

static inline double dml_double_or(const dml_value *given, double otherwise)
{
    return given ? given->real : otherwise;
}

static inline const char *dml_string_or(const dml_value *given, const char *otherwise)
{
    return given ? given->string->text : otherwise;
}

/* A seed that is -1, or is left out, is drawn by chance. */
LIN_CHECKED lin_status dml_seed(dml_machine *m, const dml_value *given, int64_t *seed);

/* The `count` integers of a list such as stride=[1, 1]. Leaves `out` alone if `given` is NULL. */
LIN_CHECKED lin_status dml_integers(dml_machine *m, const dml_value *given, const char *name,
                                    size_t count, int64_t *out);

#endif
