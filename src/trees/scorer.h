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
LIN_CHECKED lin_status lin_labels_check(const lin_target_set *targets, lin_label_range range,
                                        int classes, const char *user, lin_error *err);
LIN_CHECKED lin_status lin_sortable_check(int64_t rows, lin_error *err);

/* objective_queries.c */
typedef struct lin_query_set {
    lin_queries queries;
    lin_weighting weighting;
    double mean_weight; /* of those that weigh anything */
    uint32_t *order;    /* work space */
} lin_query_set;

/* A scorer with a state of its own, on the host. */
typedef struct lin_host_scorer {
    lin_shards host;
    lin_row_state state; /* set its targets, outputs and fields, and leave the rest zero */
    lin_scorer *scorer;
} lin_host_scorer;

struct lin_scorer {
    lin_row_state *state;
    lin_loss loss;
    const float *quantiles[LIN_MOST_DEVICES];
    void *totals[LIN_MOST_DEVICES]; /* a lin_exact_sum for each output, and at least two */
    unsigned checked_ranges;   /* a bit for each lin_label_range that a metric has found to hold */
    lin_host_scorer *gathered; /* a copy of the state in one block, or NULL */

    /* If the state is one block. */
    lin_workspace *space;
    lin_scored_rows rows;
    lin_query_set ranking; /* if the objective ranks */
};

/* These three are for one block. A set's memory is the workspace's latest loans. */
LIN_CHECKED lin_status lin_query_set_open(lin_scorer *scorer, lin_query_set *out, lin_error *err);
LIN_CHECKED lin_status lin_rank_gradients(lin_scorer *scorer, lin_error *err);
/* Leaves loans for the caller to release. */
LIN_CHECKED lin_status lin_rank_metric(lin_scorer *scorer, const lin_metric *metric, double *out,
                                       lin_error *err);

/* Their steps. `starts` is on the host and counts from 0; the other arrays are on the space's side.
 */
LIN_CHECKED lin_status lin_query_set_weigh(lin_scorer *scorer, const int64_t *starts, int64_t count,
                                           lin_query_set *set, lin_error *err);
LIN_CHECKED lin_status lin_query_set_list(lin_workspace *space, const int64_t *starts,
                                          int64_t count, const float *labels, lin_query_set *set,
                                          lin_error *err);
LIN_CHECKED lin_status lin_pair_queries(lin_workspace *space, const lin_query_set *set,
                                        const lin_loss *loss, const float *margins,
                                        lin_gradient *out, lin_error *err);
LIN_CHECKED lin_status lin_score_queries(lin_workspace *space, const lin_query_set *set,
                                         const lin_metric *metric, const float *margins,
                                         double *out, lin_error *err);
LIN_CHECKED lin_status lin_mean_of_queries(lin_scorer *scorer, const lin_weighting *weighting,
                                           int64_t count, const double *values, double *out,
                                           lin_error *err);

/* objective_runs.c: for queries in several blocks, whose copy in one would crowd the host. */
bool lin_scorer_needs_runs(const lin_scorer *scorer);
/* Gives that metric of queries, or with NULL sets the state's gradients. */
LIN_CHECKED lin_status lin_rank_runs(lin_scorer *scorer, const lin_metric *metric, double *out,
                                     lin_error *err);

/* objective.c. `block_rows` is as for lin_row_state_open_alone. Close it on failure too. */
LIN_CHECKED lin_status lin_host_scorer_open(lin_host_scorer *self, lin_engine *engine,
                                            const lin_loss *loss, int64_t block_rows,
                                            lin_error *err);
void lin_host_scorer_close(lin_host_scorer *self);
lin_scored_rows lin_scorer_rows(const lin_scorer *scorer, const lin_row_block *block);
/* A scorer of the same margins in one block: this one, if it is such. */
LIN_CHECKED lin_status lin_scorer_whole(lin_scorer *scorer, lin_scorer **out, lin_error *err);

/* objective_means.c */
typedef struct lin_averaging {
    lin_mean_job job; /* without its step, rows, values and totals */
    /* LIN_TERM_FLOAT's values are the labels, or else this output's gradients. */
    bool of_labels;
    int output;
} lin_averaging;

/* Leaves the sums over all rows in each shard's totals. Unless `means` is NULL, it reads them. */
LIN_CHECKED lin_status lin_scorer_means(lin_scorer *scorer, lin_averaging request, double *means,
                                        lin_error *err);
/* The same for a job that has its rows and values, on the shard of the one block. */
LIN_CHECKED lin_status lin_whole_means(lin_scorer *scorer, lin_mean_job job, double *means,
                                       lin_error *err);

#endif
