#include "search/scoring.h"

#include "trees/objective.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

lin_status lin_scoring_check(const char *name, const lin_loss *loss, bool *maximise, lin_error *err)
{
    bool is_r2 = strcmp(name, "r2") == 0;
    if (!is_r2 && strcmp(name, "accuracy") != 0) return lin_metric_check(loss, name, maximise, err);
    *maximise = true;
    if (is_r2 ? loss->classes == 0 : lin_loss_classifies(loss)) return LIN_OK;
    return lin_fail(err, LIN_ERR_ARGUMENT, "%s does not suit the objective %s", name,
                    lin_objective_name(loss->objective));
}

bool lin_loss_classifies(const lin_loss *loss)
{
    return loss->classes > 0 || loss->objective == LIN_OBJECTIVE_BINARY ||
           loss->objective == LIN_OBJECTIVE_LOGISTIC || loss->objective == LIN_OBJECTIVE_LOGIT_RAW;
}

static bool is_right(const lin_loss *loss, const float *labels, const float *values, int outputs)
{
    float threshold = loss->objective == LIN_OBJECTIVE_LOGIT_RAW ? 0 : 0.5F;
    int likeliest = 0;
    for (int k = 0; k < outputs; k++) {
        if (values[k] > values[likeliest]) likeliest = k;
        if (loss->classes == 0 && (values[k] > threshold) != (labels[k] > 0.5F)) return false;
    }
    return loss->classes == 0 || likeliest == (int)*labels;
}

static double accuracy(const lin_loss *loss, const lin_targets *targets, const float *values,
                       int outputs)
{
    double total = 0, right = 0;
    for (int64_t i = 0; i < targets->rows; i++) {
        double weight = targets->weights ? targets->weights[i] : 1;
        total += weight;
        if (is_right(loss, targets->labels + i * targets->columns, values + i * outputs, outputs))
            right += weight;
    }
    return right / total;
}

/* As scikit-learn has it, constant labels score 1 if they are hit, and else 0. */
static double r2_of_output(const lin_targets *targets, const float *values, int outputs, int output)
{
    const float *labels = targets->labels + output % targets->columns;
    double total = 0, sum = 0, spread = 0, missed = 0;
    for (int64_t i = 0; i < targets->rows; i++) {
        double weight = targets->weights ? targets->weights[i] : 1;
        total += weight;
        sum += weight * labels[i * targets->columns];
    }
    double mean = sum / total;
    for (int64_t i = 0; i < targets->rows; i++) {
        double weight = targets->weights ? targets->weights[i] : 1;
        double label = labels[i * targets->columns], error = label - values[i * outputs + output];
        spread += weight * (label - mean) * (label - mean);
        missed += weight * error * error;
    }
    return spread > 0 ? 1 - missed / spread : missed == 0;
}

static double r2(const lin_targets *targets, const float *values, int outputs)
{
    double sum = 0;
    for (int output = 0; output < outputs; output++)
        sum += r2_of_output(targets, values, outputs, output);
    return targets->rows > 1 ? sum / outputs : NAN;
}

lin_status lin_score_model(const char *name, const lin_loss *loss, const lin_model *model,
                           lin_subset *rows, const float *values, double *out, lin_error *err)
{
    const lin_targets *targets = &rows->data.targets;
    int outputs = lin_model_describe(model)->outputs;
    if (strcmp(name, "r2") == 0 || strcmp(name, "accuracy") == 0) {
        *out =
            *name == 'r' ? r2(targets, values, outputs) : accuracy(loss, targets, values, outputs);
        return LIN_OK;
    }
    float *margins = malloc((size_t)(targets->rows * outputs) * sizeof *margins);
    if (!margins) return lin_fail_memory(err);
    lin_targets judged = *targets;
    judged.base_margins = margins;
    judged.margin_columns = outputs;
    lin_status status = lin_subset_predict(rows, model, LIN_PREDICT_MARGIN, margins, err);
    if (status == LIN_OK) status = lin_score_margins(rows->engine, loss, &judged, name, out, err);
    free(margins);
    return status;
}
