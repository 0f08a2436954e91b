#include "search/scoring.h"

#include "trees/objective.h"

#include <math.h>
#include <string.h>

static const char *metric_behind(const char *name, const lin_loss *loss)
{
    if (strcmp(name, "r2") == 0) return "mse";
    if (strcmp(name, "accuracy") == 0) return loss->classes ? "merror" : "error";
    return name;
}

lin_status lin_scoring_check(const char *name, const lin_loss *loss, bool *maximise, lin_error *err)
{
    const char *metric = metric_behind(name, loss);
    if (loss->classes && strcmp(name, "r2") == 0)
        return lin_fail(err, LIN_ERR_ARGUMENT, "r2 does not suit the objective %s",
                        lin_objective_name(loss->objective));
    LIN_TRY(lin_metric_check(loss, metric, maximise, err));
    *maximise |= metric != name;
    return LIN_OK;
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

/* As [output][row]. */
static lin_status predict_margins(lin_workspace *space, const lin_model *model,
                                  const lin_data_set *rows, float **out, lin_error *err)
{
    int64_t count = rows->table.rows, outputs = lin_model_describe(model)->outputs;
    lin_predicting request = {.table = &rows->table,
                              .kind = LIN_PREDICT_MARGIN,
                              .base_margins = rows->targets.base_margins};
    size_t bytes = (size_t)(count * outputs) * sizeof(float);
    LIN_TRY(lin_workspace_take(space, bytes, &request.out, err));
    LIN_TRY(lin_workspace_take(space, bytes, out, err));
    LIN_TRY(lin_model_predict(space->task.engine, model, &request, err));
    for (int64_t row = 0; row < count; row++)
        for (int64_t output = 0; output < outputs; output++)
            (*out)[output * count + row] = request.out[row * outputs + output];
    return LIN_OK;
}

lin_status lin_score_model(lin_engine *engine, const char *name, const lin_loss *loss,
                           const lin_model *model, const lin_data_set *rows, const float *values,
                           double *out, lin_error *err)
{
    if (strcmp(name, "r2") == 0) {
        *out = r2(&rows->targets, values, lin_model_describe(model)->outputs);
        return LIN_OK;
    }
    lin_workspace space = lin_workspace_open(engine, LIN_HOST);
    lin_scorer *scorer = NULL;
    float *margins = NULL;
    const char *metric = metric_behind(name, loss);
    lin_status status = predict_margins(&space, model, rows, &margins, err);
    if (status == LIN_OK) status = lin_scorer_new(&space, loss, &rows->targets, &scorer, err);
    if (status == LIN_OK) status = lin_scorer_metric(scorer, metric, margins, out, err);
    if (status == LIN_OK && metric != name) *out = 1 - *out;
    lin_scorer_free(scorer);
    lin_workspace_release(&space, 0);
    return status;
}
