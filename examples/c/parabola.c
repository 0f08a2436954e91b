/* Learns y = x * x twice, with boosted trees and with a script, and asks both for x = 3.
 *
 *   cc parabola.c $(pkg-config --cflags --libs lineal) -o parabola
 */
#include <lineal.h>
#include <stdio.h>

enum { ROWS = 101 };

static const double question = 3;

static int ask_trees(lin_context *context, const double *x, const double *y, lin_error *err)
{
    float labels[ROWS], answer = 0;
    for (int i = 0; i < ROWS; i++)
        labels[i] = (float)y[i];

    const lin_location host = LIN_IN_HOST_MEMORY;
    lin_dataset *known = NULL, *asked = NULL;
    lin_trainer *trainer = NULL;
    lin_booster *trees = NULL;
    int failed =
        lin_dataset_from_dense(x, LIN_ELEMENT_FLOAT64, host, ROWS, 1, 1, &known, err) ||
        lin_dataset_set_labels(known, labels, ROWS, 1, err) ||
        lin_trainer_new(context, &trainer, err) ||
        lin_trainer_set(trainer, "max_depth", "8", err) ||
        lin_trainer_fit(trainer, known, &trees, err) ||
        lin_dataset_from_dense(&question, LIN_ELEMENT_FLOAT64, host, 1, 1, 1, &asked, err) ||
        lin_booster_predict(context, trees, asked, "value", 0, 0, &answer, 1, host, err);
    if (!failed) printf("%d trees say %.1f\n", lin_booster_rounds(trees), answer);

    lin_booster_free(trees);
    lin_trainer_free(trainer);
    lin_dataset_free(asked);
    lin_dataset_free(known);
    return failed;
}

static int ask_script(lin_context *context, const double *x, const double *y, lin_error *err)
{
    static const char text[] = "B = lm(X=cbind(x, x^2), y=y, verbose=FALSE)\n"
                               "answer = as.scalar(B[1] * question + B[2] * question^2)";
    const lin_array xs = {x, ROWS, 1, 1, 1}, ys = {y, ROWS, 1, 1, 1};
    lin_script *script = NULL;
    double answer = 0;
    int failed = lin_script_from_text(context, text, &script, err) ||
                 lin_script_set_matrix(script, "x", &xs, err) ||
                 lin_script_set_matrix(script, "y", &ys, err) ||
                 lin_script_set_number(script, "question", question, err) ||
                 lin_script_keep(script, "answer", err) || lin_script_run(script, err) ||
                 lin_script_get_number(script, "answer", &answer, err);
    if (!failed) printf("least squares says %.1f\n", answer);

    lin_script_free(script);
    return failed;
}

int main(void)
{
    double x[ROWS], y[ROWS];
    for (int i = 0; i < ROWS; i++) {
        x[i] = i / 10.0;
        y[i] = x[i] * x[i];
    }

    lin_context *context = NULL;
    lin_error err;
    int failed = lin_context_new(NULL, &context, &err) || ask_trees(context, x, y, &err) ||
                 ask_script(context, x, y, &err);
    if (failed) (void)fprintf(stderr, "%s\n", err.message);
    lin_context_free(context);
    return failed;
}
