/* scorer.h: what the host files behind objective.h share. */
#ifndef LIN_TREES_SCORER_H
#define LIN_TREES_SCORER_H

#include "trees/metric_terms.h"
#include "trees/objective.h"
#include "trees/ranking.h"

/* objective_names.c */
typedef enum lin_label_range {
    LIN_LABELS_ANY,
    LIN_LABELS_ABOVE_MINUS_ONE,
    LIN_LABELS_UNIT,
    LIN_LABELS_NOT_NEGATIVE,
    LIN_LABELS_POSITIVE,
    LIN_LABELS_GRADES,
    LIN_LABELS_CLASSES
} lin_label_range;

typedef struct lin_objective_row {
    const char *name;
    const char *aliases; /* separated by spaces */
    const char *metric;
    lin_objective formula; /* the objective whose gradients it shares */
    lin_score_link link;   /* for metrics */
    lin_label_range labels;
} lin_objective_row;

const lin_objective_row *lin_objective_row_of(lin_objective objective);
bool lin_loss_has_classes(const lin_loss *loss);
bool lin_loss_has_queries(const lin_loss *loss);
int lin_loss_top_ranks(const lin_loss *loss);
int lin_loss_outputs(const lin_loss *loss, int columns);

typedef enum lin_metric_family {
    LIN_METRIC_MEAN,
    LIN_METRIC_ROOT_MEAN,
    LIN_METRIC_CURVE,
    LIN_METRIC_QUERIES
} lin_metric_family;

typedef struct lin_metric {
    const char *name;
    const char *aliases;
    lin_metric_family family;
    lin_label_range labels;
    lin_term term;           /* of a mean */
    lin_query_metric ranked; /* of the others */
    double parameter;        /* what follows the @ */
    bool strict;             /* a final "-": a query with no relevant row scores 0, and not 1 */
} lin_metric;

LIN_CHECKED lin_status lin_metric_parse(const lin_loss *loss, const char *name, lin_metric *out,
                                        lin_error *err);

/* objective_targets.c. `user` names the objective or metric. */
LIN_CHECKED lin_status lin_labels_check(const lin_targets *targets, lin_label_range range,
                                        int classes, const char *user, lin_error *err);
LIN_CHECKED lin_status lin_sortable_check(int64_t rows, lin_error *err);
/* Of valid weights on the host, or NULL. */
lin_weighting lin_weighting_of(const float *weights, int64_t count);

/* objective_queries.c */
typedef struct lin_query_set {
    lin_queries queries;
    lin_weighting weighting; /* a query weighs the mean of its rows */
    double mean_weight;      /* of those that weigh anything */
    uint32_t *order;         /* work space */
} lin_query_set;

struct lin_scorer {
    lin_workspace *space;
    lin_loss loss;
    lin_targets targets;     /* on the host */
    lin_scored_rows rows;    /* without margins */
    lin_exact_sum *totals;   /* one for each output, and at least two */
    lin_query_set ranking;   /* if the objective ranks */
    unsigned checked_ranges; /* a bit for each lin_label_range that a metric has found to hold */
};

/* Its memory is the workspace's latest loans. */
LIN_CHECKED lin_status lin_query_set_open(lin_scorer *scorer, lin_query_set *out, lin_error *err);
LIN_CHECKED lin_status lin_rank_gradients(lin_scorer *scorer, const float *margins,
                                          lin_gradient *out, lin_error *err);
/* Leaves loans for the caller to release. */
LIN_CHECKED lin_status lin_rank_metric(lin_scorer *scorer, const lin_metric *metric,
                                       const float *margins, double *out, lin_error *err);

/* objective.c: runs the job on the scorer's totals, and reads back job.means means. */
LIN_CHECKED lin_status lin_scorer_means(lin_scorer *scorer, lin_mean_job job, double *means,
                                        lin_error *err);

#endif
