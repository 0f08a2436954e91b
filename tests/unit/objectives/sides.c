/* sides.c: compares the bits of every objective and metric in two places. */
#include "known.h"

#include "trees/portable_math.h"

#include <inttypes.h>
#include <stdio.h>

typedef enum variant { WEIGHTED, UNWEIGHTED, EXTREME, VARIANTS } variant;

static const char *const variant_names[] = {"weighted, with ties", "unweighted", "extreme"};

static void vary(sample *data, variant kind)
{
    static const float sizes[] = {1, 0, -0.0F, 1e-40F, 30, -100, 1e20F, -3e38F};
    if (kind == WEIGHTED) return;
    for (int64_t i = 0; i < data->targets.rows * data->outputs; i++) {
        data->margins[i] += sample_draw(5, i) * sample_draw(6, i) / 3;
        if (kind == EXTREME) data->margins[i] *= sizes[(int)(sample_draw(7, i) * 8)];
    }
    for (int64_t row = 0; row < data->targets.rows; row++)
        data->weights[row] *= 0.1F + 1000 * sample_draw(8, row);
    if (kind == UNWEIGHTED) data->targets.weights = NULL;
}

static bool same_bits(double a, double b)
{
    return lin_bits_of_f64(a) == lin_bits_of_f64(b) || (isnan(a) && isnan(b));
}

static int compare_gradients(place first, place second, const sample *data, const char *title)
{
    lin_gradient *a = gradients_at(first, data), *b = gradients_at(second, data);
    int64_t differing = 0;
    for (int64_t i = 0; i < data->targets.rows * data->outputs; i++) {
        if (same_bits(a[i].g, b[i].g) && same_bits(a[i].h, b[i].h)) continue;
        if (differing++ == 0)
            print_message("%s: gradient %" PRId64
                          " at margin %.9g is (%.9g, %.9g) and (%.9g, %.9g)\n",
                          title, i, data->margins[i], a[i].g, a[i].h, b[i].g, b[i].h);
    }
    if (differing) print_message("%s: %" PRId64 " gradients differ\n", title, differing);
    free(a);
    free(b);
    return differing > 0;
}

int count_differences(place first, place second, int64_t rows)
{
    int differences = 0;
    for (const known_case *known = known_cases; known < known_cases + known_count; known++) {
        for (int kind = 0; kind < VARIANTS; kind++) {
            sample data = sample_new(known->plan, rows);
            vary(&data, (variant)kind);
            char title[128];
            snprintf(title, sizeof title, "%s, %" PRId64 " x %d, %s",
                     lin_objective_name(data.loss.objective), rows, data.outputs,
                     variant_names[kind]);
            differences += compare_gradients(first, second, &data, title);
            for (const known_metric *metric = known->metrics; metric->name; metric++) {
                double a = metric_at(first, &data, metric->name);
                double b = metric_at(second, &data, metric->name);
                if (same_bits(a, b)) continue;
                print_message("%s: %s is %.17g and %.17g\n", title, metric->name, a, b);
                differences++;
            }
            sample_free(&data);
        }
    }
    return differences;
}
