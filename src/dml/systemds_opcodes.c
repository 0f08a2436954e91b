#include "dml/systemds_opcodes.h"

/* These mean what they say. */
static const char *const infix[] = {"+",  "-",  "*", "/",  "^", "%%", "%/%",
                                    "==", "!=", "<", "<=", ">", ">="};
static const char *const functions[] = {
    "abs",        "sign",   "round",    "floor", "ceil",    "sqrt",   "exp",     "log",
    "sin",        "cos",    "tan",      "asin",  "acos",    "atan",   "sinh",    "cosh",
    "tanh",       "min",    "max",      "xor",   "bitwAnd", "bitwOr", "bitwXor", "bitwShiftL",
    "bitwShiftR", "ifelse", "nrow",     "ncol",  "length",  "cov",    "unique",  "solve",
    "inverse",    "det",    "cholesky", "rev",   "rbind",   "cbind",  "append"};

/* The last twelve operands of an operator on images, by the number of matrices before them. */
#define POOL_1                                                                                     \
    "input_shape=[#2, #3, #4, #5], pool_size=[#8, #9], stride=[#10, #11], padding=[#12, #13])"
#define POOL_2                                                                                     \
    "input_shape=[#3, #4, #5, #6], pool_size=[#9, #10], stride=[#11, #12], padding=[#13, #14])"
#define FILTER_2                                                                                   \
    "input_shape=[#3, #4, #5, #6], filter_shape=[#7, #8, #9, #10], stride=[#11, #12], "            \
    "padding=[#13, #14])"
#define FILTER_3                                                                                   \
    "input_shape=[#4, #5, #6, #7], filter_shape=[#8, #9, #10, #11], stride=[#12, #13], "           \
    "padding=[#14, #15])"

/* The meanings of one step are neighbours. */
static const sds_meaning meanings[] = {
    /* Creations */
    {"rand", 0, "rand(rows=$1, cols=$2, min=$4, max=$5, sparsity=$6, seed=$7, pdf=@8, lambda=$9)",
     NULL},
    {"rand", 0, "matrix($4, rows=$1, cols=$2)", "constant"},
    {"seq", 0, "seq($4, $5, $6)", NULL},
    {"sample", 0, "sample($1, $2, $3, $4)", NULL},
    {"sinit", 3, "matrix($3, rows=#1, cols=#2)", NULL},
    {"createvar", 15,
     "read(@2, format=@5, rows=$6, cols=$7, header=$11, sep=@12, fill=$13, "
     "default=$14, naStrings=@15)",
     "csv"},
    {"createvar", 14,
     "read(@2, format=@5, rows=$6, cols=$7, header=$11, sep=@12, fill=$13, default=$14)", "csv"},
    {"createvar", 0, "read(@2, format=@5, rows=$6, cols=$7 - 1, sep=@11, indSep=@12)", "libsvm"},
    {"createvar", 0, "read(@2, format=@5, rows=$6, cols=$7, rows_in_block=$8, nnz=$9)", "binary"},
    {"createvar", 0, "read(@2, format=@5, rows=$6, cols=$7)", NULL},
    {"read", 2, "read(@2, data_type=\"scalar\", value_type=\"double\")", "FP64"},
    {"read", 2, "read(@2, data_type=\"scalar\", value_type=\"int\")", "INT64"},
    {"read", 2, "read(@2, data_type=\"scalar\", value_type=\"boolean\")", "BOOLEAN"},
    {"read", 2, "read(@2, data_type=\"scalar\", value_type=\"string\")", "STRING"},

    /* Casts and sizes */
    {"cpvar", 1, "$1", NULL},
    {"castdts", 1, "#1", NULL},
    {"castdtm", 1, "as.matrix($1)", NULL},
    {"castvtd", 1, "as.double(#1)", NULL},
    {"castvti", 1, "as.integer(#1)", NULL},
    {"castvtb", 1, "as.logical(#1)", NULL},

    /* Cell by cell */
    {"!", 1, "!$1", NULL},
    {"isna", 1, "is.na($1)", NULL},
    {"isnan", 1, "is.nan($1)", NULL},
    {"isinf", 1, "is.infinite($1)", NULL},
    {"sigmoid", 1, "1 / (1 + exp(-$1))", NULL},
    {"sprop", 1, "$1 * (1 - $1)", NULL},
    {"log_nz", 1, "ifelse($1 != 0, log($1), 0)", NULL},
    {"log_nz", 2, "ifelse($1 != 0, log($1, #2), 0)", NULL},
    {"log", 2, "log($1, #2)", NULL},
    {"*2", 0, "$1 * 2", NULL},
    {"^2", 0, "$1 ^ 2", NULL},
    {"&&", 2, "$1 & $2", NULL},
    {"||", 2, "$1 | $2", NULL},
    {"1-*", 2, "1 - $1 * $2", NULL},
    {"-nz", 2, "$1 - ($1 != 0) * $2", NULL},
    {"+*", 3, "$1 + $2 * $3", NULL},
    {"-*", 3, "$1 - $2 * $3", NULL},
    {"n+", 0, "${ + }", NULL},
    {"n*", 0, "${ * }", NULL},
    {"nmin", 0, "min(${, })", NULL},
    {"nmax", 0, "max(${, })", NULL},
    {"replace", 3, "replace(target=$1, pattern=#2, replacement=#3)", NULL},
    {"contains", 2, "contains(target=$1, pattern=$2)", NULL},

    /* Aggregates */
    {"uak+", 1, "sum($1)", NULL},
    {"uark+", 1, "rowSums($1)", NULL},
    {"uack+", 1, "colSums($1)", NULL},
    {"uamean", 1, "mean($1)", NULL},
    {"uarmean", 1, "rowMeans($1)", NULL},
    {"uacmean", 1, "colMeans($1)", NULL},
    {"uavar", 1, "var($1)", NULL},
    {"uarvar", 1, "rowVars($1)", NULL},
    {"uacvar", 1, "colVars($1)", NULL},
    {"uamin", 1, "min($1)", NULL},
    {"uarmin", 1, "rowMins($1)", NULL},
    {"uacmin", 1, "colMins($1)", NULL},
    {"uamax", 1, "max($1)", NULL},
    {"uarmax", 1, "rowMaxs($1)", NULL},
    {"uacmax", 1, "colMaxs($1)", NULL},
    {"ua*", 1, "prod($1)", NULL},
    {"uar*", 1, "rowProds($1)", NULL},
    {"uac*", 1, "colProds($1)", NULL},
    {"uarimin", 1, "rowIndexMin($1)", NULL},
    {"uarimax", 1, "rowIndexMax($1)", NULL},
    {"uaktrace", 1, "trace($1)", NULL},
    {"uacd", 1, "countDistinct($1)", NULL},
    {"uacdr", 1, "rowCountDistinct($1)", NULL},
    {"uacdc", 1, "colCountDistinct($1)", NULL},
    {"ucumk+", 1, "cumsum($1)", NULL},
    {"ucum*", 1, "cumprod($1)", NULL},
    {"ucummin", 1, "cummin($1)", NULL},
    {"ucummax", 1, "cummax($1)", NULL},
    {"ucumk+*", 1, "cumsumprod($1)", NULL},
    {"urowcumk+", 1, "rowcumsum($1)", NULL},
    {"uasqk+", 1, "sum($1 ^ 2)", NULL},
    {"uarsqk+", 1, "rowSums($1 ^ 2)", NULL},
    {"uacsqk+", 1, "colSums($1 ^ 2)", NULL},
    {"tak+*", 3, "sum($1 * $2 * $3)", NULL},
    {"tack+*", 3, "colSums($1 * $2 * $3)", NULL},

    /* Statistics and groups */
    {"cm", 2, "ifelse(#2 == 0, mean($1), moment($1, max(#2, 2)))", NULL},
    {"cm", 3, "ifelse(#3 == 0, mean($1, $2), moment($1, $2, max(#3, 2)))", NULL},
    {"qsort", 0, "$1", NULL},
    {"qpick", 1, "median($1)", NULL},
    {"qpick", 1, "interQuartileMean($1)", NULL},
    {"qpick", 2, "quantile($1, $2)", NULL},
    {"qpick", 2, "median($1, $2)", "weighted"},
    {"qpick", 2, "interQuartileMean($1, $2)", "weighted"},
    {"qpick", 3, "quantile($1, $2, $3)", "weighted"},
    {"ctable", 3, "table($1, $2, $3)", NULL},
    {"ctable", 5, "table($1, $2, $3, #4, #5)", NULL},
    {"ctableexpand", 3, "table(seq(1, nrow($2)), $2, $3)", NULL},
    {"ctableexpand", 5, "table(seq(1, nrow($2)), $2, $3, #4, #5)", NULL},
    {"rexpand", 5, "outer(ifelse($4, floor($1), $1), t(seq(1, #2, 1)), \"==\")", "cols"},
    {"rexpand", 5, "outer(seq(1, #2, 1), t(ifelse($4, floor($1), $1)), \"==\")", "rows"},
    {"groupedagg", 4, "aggregate(target=$1, groups=$2, fn=$3, ngroups=#4)", NULL},
    {"groupedagg", 5, "aggregate(target=$1, groups=$2, weights=$3, fn=$4, ngroups=#5)", NULL},
    {"uniquer", 1, "unique($1, dir=\"r\")", NULL},
    {"uniquec", 1, "unique($1, dir=\"c\")", NULL},

    /* Products and factors */
    {"ba+*", 2, "$1 %*% $2", NULL},
    {"tsmm", 1, "t($1) %*% $1", NULL},
    {"tsmm", 1, "$1 %*% t($1)", NULL},
    {"mmchain", 2, "t($1) %*% ($1 %*% $2)", NULL},
    {"mmchain", 3, "t($1) %*% ($1 %*% $2 - $3)", NULL},
    {"mmchain", 3, "t($1) %*% ($3 * ($1 %*% $2))", NULL},
    {"wsloss", 3, "sum(($1 != 0) * ($1 - $2 %*% t($3)) ^ 2)", NULL},
    {"wsloss", 3, "sum(($1 - $2 %*% t($3)) ^ 2)", NULL},
    {"wsigmoid", 3, "$1 / (1 + exp(-($2 %*% t($3))))", NULL},
    {"wsigmoid", 3, "$1 / (1 + exp($2 %*% t($3)))", NULL},
    {"wsigmoid", 3, "-$1 * log(1 + exp(-($2 %*% t($3))))", NULL},
    {"wsigmoid", 3, "-$1 * log(1 + exp($2 %*% t($3)))", NULL},
    {"wdivmm", 3, "($1 / ($2 %*% t($3))) %*% $3", NULL},
    {"wdivmm", 3, "t($1 / ($2 %*% t($3))) %*% $2", NULL},
    {"wdivmm", 3, "($1 * ($2 %*% t($3))) %*% $3", NULL},
    {"wdivmm", 3, "t($1 * ($2 %*% t($3))) %*% $2", NULL},
    {"wdivmm", 3, "$1 * ($2 %*% t($3))", NULL},
    {"sqrt_matrix_java", 1, "sqrtMatrixJava($1)", NULL},
    {"eigen", 1, "[$0, b] = eigen($1)", NULL},
    {"eigen", 1, "[a, $0] = eigen($1)", NULL},
    {"qr", 1, "[$0, b] = qr($1)", NULL},
    {"qr", 1, "[a, $0] = qr($1)", NULL},
    {"lu", 1, "[$0, b, c] = lu($1)", NULL},
    {"lu", 1, "[a, $0, c] = lu($1)", NULL},
    {"lu", 1, "[a, b, $0] = lu($1)", NULL},
    {"svd", 1, "[$0, b, c] = svd($1)", NULL},
    {"svd", 1, "[a, $0, c] = svd($1)", NULL},
    {"svd", 1, "[a, b, $0] = svd($1)", NULL},

    /* Rearranging */
    {"r'", 1, "t($1)", NULL},
    {"rdiag", 1, "diag($1)", NULL},
    {"roll", 2, "roll($1, #2)", NULL},
    {"rshape", 5, "matrix($1, rows=#2, cols=#3, byrow=#5)", NULL},
    {"rightIndex", 5, "$1[#2:#3, #4:#5]", NULL},
    {"leftIndex", 6, "$0 = $1; $0[#3:#4, #5:#6] = $2", NULL},
    {"rmempty", 2, "removeEmpty(target=$1, margin=$2)", NULL},
    {"rmempty", 3, "removeEmpty(target=$1, margin=$2, select=$3)", NULL},
    {"lowertri", 4, "lower.tri(target=$1, diag=$3, values=$4)", NULL},
    {"uppertri", 4, "upper.tri(target=$1, diag=$3, values=$4)", NULL},
    {"rsort", 1, "order(target=$1)", NULL},
    {"rsort", 1, "order(target=$1, decreasing=TRUE)", NULL},
    {"rsort", 1, "order(target=$1, index.return=TRUE)", NULL},
    {"rsort", 1, "order(target=$1, decreasing=TRUE, index.return=TRUE)", NULL},

    /* Images */
    {"conv2d", 14, "conv2d($1, $2, " FILTER_2, NULL},
    {"conv2d_bias_add", 15, "bias_add(conv2d($1, $3, " FILTER_3 ", $2)", NULL},
    {"conv2d_backward_filter", 14, "conv2d_backward_filter($1, $2, " FILTER_2, NULL},
    {"conv2d_backward_data", 14, "conv2d_backward_data($1, $2, " FILTER_2, NULL},
    {"maxpooling", 13, "max_pool($1, " POOL_1, NULL},
    {"relu_maxpooling", 13, "max_pool(max($1, 0), " POOL_1, NULL},
    {"avgpooling", 13, "avg_pool($1, " POOL_1, NULL},
    {"maxpooling_backward", 14, "max_pool_backward($1, $2, " POOL_2, NULL},
    {"avgpooling_backward", 14, "avg_pool_backward($1, $2, " POOL_2, NULL},
};

static bool is_among(lin_span opcode, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (lin_span_spells(opcode, names[i])) return true;
    return false;
}

static bool is_number(sds_operand operand, double number)
{
    return (operand.kind == SDS_INTEGER && (double)operand.integer == number) ||
           (operand.kind == SDS_DOUBLE && operand.real == number);
}

static const char *variant_of_rand(const sds_operand *fields)
{
    lin_span low = fields[3].text, high = fields[4].text;
    bool one_value = lin_span_length(low) == lin_span_length(high) &&
                     memcmp(low.begin, high.begin, lin_span_length(low)) == 0;
    if (one_value && is_number(fields[5], 1) && lin_span_spells(fields[7].text, "uniform"))
        return "constant";
    return is_number(fields[6], -1) ? "without a seed" : "";
}

/* What else, beside its opcode and its number of operands, decides a step's meaning. */
static lin_span variant_of(const sds_step *step, const sds_operand *operands)
{
    static const char *const formats_with_options[] = {"csv", "libsvm", "binary"};
    lin_span opcode = step->opcode;
    size_t count = step->operand_count;
    if (step->has_weights) return lin_span_of("weighted");
    if (lin_span_spells(opcode, "rand") && count > 7) return lin_span_of(variant_of_rand(operands));
    if (lin_span_spells(opcode, "sample") && count > 3 && is_number(operands[3], -1))
        return lin_span_of("without a seed");
    if (lin_span_spells(opcode, "rexpand") && count > 2) return operands[2].text;
    if (lin_span_spells(opcode, "read") && count > 0) return operands[0].type;
    if (lin_span_spells(opcode, "createvar") && count > 4) {
        if (!lin_span_spells(operands[3].text, "MATRIX")) return operands[3].text;
        if (is_among(operands[4].text, formats_with_options, LIN_COUNT(formats_with_options)))
            return operands[4].text;
    }
    return lin_span_of("");
}

static bool applies(const sds_meaning *meaning, const sds_step *step, lin_span variant)
{
    return lin_span_spells(step->opcode, meaning->opcode) &&
           (meaning->operands == 0 || (size_t)meaning->operands == step->operand_count) &&
           lin_span_spells(variant, meaning->variant ? meaning->variant : "");
}

lin_status sds_meanings_of(const sds_trace *trace, const sds_step *step, sds_meanings *out,
                           lin_error *err)
{
    static const sds_meaning as_infix = {NULL, 2, "$1 $? $2", NULL};
    static const sds_meaning as_function = {NULL, 0, "$?(${, })", NULL};
    size_t count = step->operand_count;
    if (count == 2 && is_among(step->opcode, infix, LIN_COUNT(infix))) {
        *out = (sds_meanings){&as_infix, 1};
        return LIN_OK;
    }
    *out = (sds_meanings){0};
    lin_span variant = variant_of(step, sds_operands(trace, step));
    for (size_t i = 0; i < LIN_COUNT(meanings); i++)
        if (applies(&meanings[i], step, variant) && out->count++ == 0) out->first = &meanings[i];
    if (!out->first && is_among(step->opcode, functions, LIN_COUNT(functions)))
        *out = (sds_meanings){&as_function, 1};
    if (out->first) return LIN_OK;

    bool has_variant = !lin_span_is_empty(variant);
    return lin_fail(
        err, LIN_ERR_UNSUPPORTED, "%s:%u: the opcode %s with %zu operand%s%s%s cannot be replayed",
        trace->path, step->line, lin_quote(step->opcode).text, count, count == 1 ? "" : "s",
        has_variant ? " and the form " : "", has_variant ? lin_quote(variant).text : "");
}
