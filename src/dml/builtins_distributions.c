/* builtins_distributions.c: cdf(), icdf() and their short forms. */
#include "dml/operations.h"
#include "graph/distributions.h"

#include <string.h>

#define TARGET DML_NEEDS("target", DML_ANY)
#define TAIL DML_TAKES("lower.tail", DML_BOOLEAN)
#define NORMAL DML_TAKES("mean", DML_DOUBLE), DML_TAKES("sd", DML_DOUBLE)
#define RATE DML_TAKES("rate", DML_DOUBLE)
#define FREEDOM DML_NEEDS("df", DML_DOUBLE)
#define FREEDOMS DML_NEEDS("df1", DML_DOUBLE), DML_NEEDS("df2", DML_DOUBLE)
#define ANY                                                                                        \
    DML_NEEDS("dist", DML_STRING), NORMAL, RATE, DML_TAKES("df", DML_DOUBLE),                      \
        DML_TAKES("df1", DML_DOUBLE), DML_TAKES("df2", DML_DOUBLE)

static const dml_signature cdf = {.parameters = {TARGET, ANY, TAIL}};
static const dml_signature icdf = {.parameters = {TARGET, ANY}};
static const dml_signature p_normal = {.parameters = {TARGET, NORMAL, TAIL}};
static const dml_signature q_normal = {.parameters = {TARGET, NORMAL}};
static const dml_signature p_rate = {.parameters = {TARGET, RATE, TAIL}};
static const dml_signature q_rate = {.parameters = {TARGET, RATE}};
static const dml_signature p_freedom = {.parameters = {TARGET, FREEDOM, TAIL}};
static const dml_signature q_freedom = {.parameters = {TARGET, FREEDOM}};
static const dml_signature p_freedoms = {.parameters = {TARGET, FREEDOMS, TAIL}};
static const dml_signature q_freedoms = {.parameters = {TARGET, FREEDOMS}};

/* NULL if it was left out, or is not a parameter. */
static const dml_value *named(const dml_invocation *in, const char *name)
{
    const dml_parameter *parameters = in->call->builtin->signature->parameters;
    for (int i = 0; parameters[i].name; i++)
        if (strcmp(parameters[i].name, name) == 0) return in->given[i];
    return NULL;
}

static lin_status read_scale(dml_machine *m, const dml_invocation *in, const char *name,
                             double *out)
{
    *out = dml_double_or(named(in, name), 1);
    if (*out > 0 && *out < INFINITY) return LIN_OK;
    return lin_fail(m->err, LIN_ERR_ARGUMENT, "%s: %s must be positive and finite, not %g",
                    in->call->name, name, *out);
}

/* SystemDS drops the fraction. */
static lin_status read_freedom(dml_machine *m, const dml_invocation *in, const char *name,
                               double *out)
{
    const dml_value *given = named(in, name);
    if (!given)
        return lin_fail(m->err, LIN_ERR_ARGUMENT, "%s needs a value for %s", in->call->name, name);
    *out = lin_truncate(given->real);
    if (*out >= 1 && *out <= INT32_MAX) return LIN_OK;
    return lin_fail(m->err, LIN_ERR_ARGUMENT, "%s: %s must be from 1 to %d, not %g", in->call->name,
                    name, INT32_MAX, given->real);
}

/* A short form's name is a letter and the start of its family's. */
static lin_status read_distribution(dml_machine *m, const dml_invocation *in, lin_distribution *out)
{
    static const char *const names[] = {[LIN_FAMILY_NORMAL] = "normal",
                                        [LIN_FAMILY_EXPONENTIAL] = "exp",
                                        [LIN_FAMILY_CHI_SQUARED] = "chisq",
                                        [LIN_FAMILY_STUDENT] = "t",
                                        [LIN_FAMILY_FISHER] = "f"};
    int family = 0;
    while (family < LIN_FAMILY_FISHER && names[family][0] != in->call->builtin->name[1])
        family++;
    LIN_TRY(dml_choose(m, named(in, "dist"), "dist", names, LIN_COUNT(names), &family));

    *out = (lin_distribution){(lin_family)family, .first = dml_double_or(named(in, "mean"), 0)};
    if (family == LIN_FAMILY_NORMAL) return read_scale(m, in, "sd", &out->second);
    if (family == LIN_FAMILY_EXPONENTIAL) return read_scale(m, in, "rate", &out->first);
    if (family != LIN_FAMILY_FISHER) return read_freedom(m, in, "df", &out->first);
    LIN_TRY(read_freedom(m, in, "df1", &out->first));
    return read_freedom(m, in, "df2", &out->second);
}

/* -- the function of the target, at once if that is a scalar */
static lin_status look_up(dml_machine *m, const dml_invocation *in, bool inverse)
{
    lin_distribution of;
    LIN_TRY(read_distribution(m, in, &of));
    dml_value *target = in->given[0];
    if (target->type == DML_MATRIX) {
        const lin_param params[LIN_MAX_PARAMS] = {
            {.integer = of.family}, {.real = of.first}, {.real = of.second}};
        dml_push_copy(m, target);
        return dml_apply(m, in->call->op, params, DML_MATRIX);
    }
    LIN_TRY(dml_convert_now(m, target, DML_DOUBLE, "target"));
    if (inverse && (target->real < 0 || target->real > 1))
        return lin_fail(m->err, LIN_ERR_ARGUMENT,
                        "%s: target must be a probability, from 0 to 1, not %g", in->call->name,
                        target->real);
    dml_push(m, dml_double((inverse ? lin_inverse_cdf : lin_cdf)(of, target->real)));
    return LIN_OK;
}

static lin_status probability(dml_machine *m, const dml_invocation *in)
{
    bool upper = !dml_boolean_or(named(in, "lower.tail"), true);
    if (upper) dml_push(m, dml_double(1));
    LIN_TRY(look_up(m, in, false));
    return upper ? dml_cellwise(m, LIN_CELL_SUBTRACT) : LIN_OK;
}

static lin_status quantile(dml_machine *m, const dml_invocation *in)
{
    return look_up(m, in, true);
}

const dml_builtin dml_distribution_builtins[] = {
    {"cdf", &cdf, probability, .op = "cdf",
     .doc = "The probability of at most `target`, where `dist` is \"normal\", \"exp\", \"chisq\", "
            "\"t\" or \"f\"."},
    {"icdf", &icdf, quantile, .op = "icdf", .doc = "The inverse of `cdf`."},
    {"pnorm", &p_normal, probability, .op = "cdf", .doc = "`cdf` of the normal distribution."},
    {"qnorm", &q_normal, quantile, .op = "icdf", .doc = "`icdf` of the normal distribution."},
    {"pexp", &p_rate, probability, .op = "cdf", .doc = "`cdf` of the exponential distribution."},
    {"qexp", &q_rate, quantile, .op = "icdf", .doc = "`icdf` of the exponential distribution."},
    {"pchisq", &p_freedom, probability, .op = "cdf",
     .doc = "`cdf` of the chi-squared distribution."},
    {"qchisq", &q_freedom, quantile, .op = "icdf",
     .doc = "`icdf` of the chi-squared distribution."},
    {"pt", &p_freedom, probability, .op = "cdf", .doc = "`cdf` of Student's distribution."},
    {"qt", &q_freedom, quantile, .op = "icdf", .doc = "`icdf` of Student's distribution."},
    {"pf", &p_freedoms, probability, .op = "cdf", .doc = "`cdf` of the F distribution."},
    {"qf", &q_freedoms, quantile, .op = "icdf", .doc = "`icdf` of the F distribution."},
    {0},
};
