/* api_calls.c: uses of lineal.h that no command makes. Each prints its results. */
#include "api/arrow_abi.h"
#include "faults/trial.h"
#include "lineal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 48, COLS = 3, BATCHES = 3, BATCH_ROWS = ROWS / BATCHES };

/* All that a use makes, so that it may return at any failure. */
typedef struct session {
    lin_context *context, *branch;
    lin_script *script;
    lin_dataset *rows, *batches[BATCHES], *stream;
    lin_trainer *trainer;
    lin_search *search;
    lin_booster *boosters[4];
    char *bytes;
    lin_error err;
    lin_status in_callback;

    double cells[ROWS][COLS];
    float labels[ROWS], weights[ROWS];
    int32_t columns[ROWS], numbers[ROWS];
    int64_t row_starts[ROWS + 1], queries[ROWS];
} session;

static const char *const kinds[] = {"ash", "elm", "oak", "yew"};

static void fill(session *self)
{
    for (int i = 0; i < ROWS; i++) {
        self->cells[i][0] = i * 7 % 11;
        self->cells[i][1] = i * i % 13 / 4.0;
        self->cells[i][2] = self->numbers[i] = i % 4;
        self->labels[i] = (float)((i * 7 % 11 > 5) + (i % 4 == 1));
        self->weights[i] = (float)(1 + i % 3);
        self->columns[i] = i % COLS;
        self->row_starts[i + 1] = i + 1;
        self->queries[i] = i / 6;
    }
}

/* ---- Scripts ------------------------------------------------------------------------------- */

static lin_status run_script(session *self, lin_error *err)
{
    static const char text[] = "B = t(X) %*% (S + G) * n + k; T = S * 2\n"
                               "if (loud) said = word + $name + sum(B)";
    lin_array dense = {self->cells[0], ROWS, COLS, COLS, 1}, product;
    lin_sparse_array sparse = {self->cells[0], self->row_starts, self->columns, ROWS, COLS};
    const char *said = NULL;
    LIN_TRY(lin_context_branch(self->context, NULL, &self->branch, err));
    LIN_TRY(lin_script_from_text(self->branch, text, &self->script, err));
    lin_script *script = self->script;
    LIN_TRY(lin_script_set_matrix(script, "X", &dense, err));
    LIN_TRY(lin_script_set_sparse(script, "S", &sparse, err));
    LIN_TRY(lin_script_set_gpu_matrix(script, "G", self->cells, LIN_ELEMENT_FLOAT64, ROWS, COLS,
                                      sizeof self->cells[0], sizeof(double), err));
    LIN_TRY(lin_script_set_number(script, "n", 0.5, err));
    LIN_TRY(lin_script_set_integer(script, "k", 3, err));
    LIN_TRY(lin_script_set_boolean(script, "loud", 1, err));
    LIN_TRY(lin_script_set_text(script, "word", "sum", err));
    LIN_TRY(lin_script_set_argument(script, "name", " of B: ", err));
    LIN_TRY(lin_script_keep(script, "B", err));
    LIN_TRY(lin_script_keep(script, "said", err));
    LIN_TRY(lin_script_keep_sparse(script, "T", err));
    LIN_TRY(lin_script_run(script, err));
    LIN_TRY(lin_script_get_matrix(script, "B", &product, err));
    LIN_TRY(lin_script_get_sparse(script, "T", &sparse, err));
    LIN_TRY(lin_script_get_text(script, "said", &said, err));
    printf("%s %g %g\n", said, product.data[0], sparse.values[sparse.row_starts[ROWS] - 1]);
    lin_context_clear_cache(self->context);
    return LIN_OK;
}

/* ---- Trees --------------------------------------------------------------------------------- */

static lin_status show_predictions(session *self, const lin_booster *booster, const char *kind,
                                   lin_error *err)
{
    float out[ROWS * (COLS + 1)] = {0};
    LIN_TRY(lin_booster_predict(self->context, booster, self->rows, kind, 0, 0, out, LIN_COUNT(out),
                                LIN_IN_HOST_MEMORY, err));
    for (int i = 0; i < ROWS; i++)
        printf("%a%c", (double)out[i], i + 1 < ROWS ? ' ' : '\n');
    return LIN_OK;
}

static lin_status open_trainer(session *self, lin_error *err)
{
    LIN_TRY(lin_trainer_new(self->context, &self->trainer, err));
    LIN_TRY(lin_trainer_set(self->trainer, "n_estimators", "2", err));
    return lin_trainer_set(self->trainer, "max_depth", "2", err);
}

static lin_status fit_rows(session *self, lin_error *err)
{
    LIN_TRY(lin_dataset_set_labels(self->rows, self->labels, ROWS, 1, err));
    LIN_TRY(lin_trainer_fit(self->trainer, self->rows, &self->boosters[0], err));
    return show_predictions(self, self->boosters[0], "value", err);
}

static lin_status describe_rows(session *self, int first, int count, lin_dataset **out,
                                lin_error *err)
{
    LIN_TRY(lin_dataset_from_dense(self->cells[first], LIN_ELEMENT_FLOAT64, LIN_IN_HOST_MEMORY,
                                   count, COLS, COLS, out, err));
    LIN_TRY(lin_dataset_set_name(*out, 0, "size", err));
    LIN_TRY(lin_dataset_set_name(*out, 1, "age", err));
    LIN_TRY(lin_dataset_set_name(*out, 2, "wood", err));
    LIN_TRY(lin_dataset_set_categories(*out, 2, kinds, LIN_COUNT(kinds), err));
    LIN_TRY(lin_dataset_set_weights(*out, self->weights + first, count, err));
    return lin_dataset_set_labels(*out, self->labels + first, count, 1, err);
}

static int squared_error(void *user, const float *margins, float *gradients, float *hessians)
{
    for (int i = 0; i < ROWS; i++) {
        gradients[i] = margins[i] - ((session *)user)->labels[i];
        hessians[i] = 1;
    }
    return 0;
}

static double halving(void *user, int round)
{
    (void)user;
    return 1.0 / (1 << round);
}

static int look_inside(void *user, const lin_progress *progress)
{
    session *self = user;
    float margins[ROWS];
    lin_booster *so_far = NULL;
    lin_status status = lin_trainer_booster(self->trainer, &so_far, &self->err);
    lin_booster_free(so_far);
    if (status == LIN_OK)
        status = lin_trainer_predictions(self->trainer, 0, "value", margins, ROWS, &self->err);
    if (status == LIN_OK) printf("%a %a\n", progress->scores[0], (double)margins[0]);
    self->in_callback = status;
    return status != LIN_OK;
}

static lin_status use_callbacks(session *self, lin_error *err)
{
    LIN_TRY(open_trainer(self, err));
    LIN_TRY(describe_rows(self, 0, ROWS, &self->rows, err));
    LIN_TRY(lin_trainer_add_validation(self->trainer, self->rows, err));
    lin_trainer_set_objective(self->trainer, squared_error, self);
    lin_trainer_set_schedule(self->trainer, halving, NULL);
    lin_trainer_set_progress(self->trainer, look_inside, self);
    LIN_TRY(lin_trainer_fit(self->trainer, self->rows, &self->boosters[0], err));
    LIN_TRY(self->in_callback);
    return show_predictions(self, self->boosters[0], "margin", err);
}

static lin_status handle_boosters(session *self, lin_error *err)
{
    lin_booster **boosters = self->boosters;
    size_t size = 0;
    double gains[COLS];
    LIN_TRY(open_trainer(self, err));
    LIN_TRY(describe_rows(self, 0, ROWS, &self->rows, err));
    LIN_TRY(lin_trainer_set_checkpoint(self->trainer, "unused", err));
    LIN_TRY(lin_trainer_set_checkpoint(self->trainer, NULL, err));
    LIN_TRY(fit_rows(self, err));
    lin_trainer_set_start(self->trainer, boosters[0]);
    LIN_TRY(lin_trainer_fit(self->trainer, self->rows, &boosters[1], err));
    LIN_TRY(lin_booster_set_attribute(boosters[1], "author", "me", err));
    LIN_TRY(lin_booster_slice(boosters[1], 1, 4, 2, &boosters[2], err));
    LIN_TRY(lin_booster_to_bytes(self->context, boosters[2], "ubjson", &self->bytes, &size, err));
    LIN_TRY(lin_booster_from_bytes(self->bytes, size, &boosters[3], err));
    LIN_TRY(show_predictions(self, boosters[3], "leaf", err));
    LIN_TRY(lin_booster_importance(boosters[3], "gain", gains, COLS, err));
    printf("%a %a %a\n", gains[0], gains[1], gains[2]);
    LIN_TRY(lin_booster_set_feature_name(boosters[3], 0, "height", err));
    return lin_booster_save(self->context, boosters[3], "model.json", NULL, err);
}

static int fetch_batch(void *user, int64_t index, const lin_dataset **batch)
{
    *batch = index < BATCHES ? ((session *)user)->batches[index] : NULL;
    return 0;
}

static lin_status fit_batches(session *self, lin_passes passes, lin_error *err)
{
    LIN_TRY(describe_rows(self, 0, ROWS, &self->rows, err));
    for (int i = 0; i < BATCHES; i++) {
        LIN_TRY(describe_rows(self, i * BATCH_ROWS, BATCH_ROWS, &self->batches[i], err));
        if (passes == LIN_PASSES_ONE) continue;
        LIN_TRY(lin_dataset_set_weights(self->batches[i], NULL, 0, err));
        LIN_TRY(lin_dataset_set_groups(self->batches[i], (int64_t[]){6, BATCH_ROWS - 6}, 2, err));
    }
    LIN_TRY(lin_dataset_from_batches(fetch_batch, self, passes, &self->stream, err));
    LIN_TRY(lin_trainer_fit(self->trainer, self->stream, &self->boosters[0], err));
    return show_predictions(self, self->boosters[0], "margin", err);
}

static lin_status rank_batches(session *self, lin_error *err)
{
    LIN_TRY(open_trainer(self, err));
    LIN_TRY(lin_trainer_set(self->trainer, "objective", "rank:ndcg", err));
    LIN_TRY(lin_trainer_set(self->trainer, "max_bin", "8", err));
    return fit_batches(self, LIN_PASSES_SEVERAL, err);
}

static lin_status fit_single_pass(session *self, lin_error *err)
{
    LIN_TRY(open_trainer(self, err));
    LIN_TRY(lin_trainer_set(self->trainer, "max_bin", "8", err));
    return fit_batches(self, LIN_PASSES_ONE, err);
}

/* ---- Arrow: one batch of a number and a text ----------------------------------------------- */

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    (void)stream;
    static struct ArrowSchema number = {.format = "i", .name = "n"};
    static struct ArrowSchema text = {.format = "u", .name = "letter"};
    static struct ArrowSchema *fields[] = {&number, &text};
    *out = (struct ArrowSchema){
        .format = "+s", .n_children = 2, .children = fields, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static int32_t offsets[ROWS + 1];
    static char letters[ROWS];
    static const void *number_buffers[] = {NULL, offsets};
    static const void *text_buffers[] = {NULL, offsets, letters}, *no_nulls[] = {NULL};
    static struct ArrowArray number = {.length = ROWS, .n_buffers = 2, .buffers = number_buffers};
    static struct ArrowArray text = {.length = ROWS, .n_buffers = 3, .buffers = text_buffers};
    static struct ArrowArray *fields[] = {&number, &text};
    for (int i = 0; i < ROWS; i++) {
        offsets[i + 1] = i + 1;
        letters[i] = (char)('a' + i % 4);
    }
    bool *given = stream->private_data;
    *out = (struct ArrowArray){.length = ROWS,
                               .n_buffers = 1,
                               .buffers = no_nulls,
                               .n_children = 2,
                               .children = fields,
                               .release = *given ? NULL : release_array};
    *given = true;
    return 0;
}

/* ---- Other layouts of rows ----------------------------------------------------------------- */

static void drop_rows(session *self)
{
    lin_booster_free(self->boosters[0]);
    lin_dataset_free(self->rows);
    self->boosters[0] = NULL;
    self->rows = NULL;
}

static lin_status convert_rows(session *self, lin_error *err)
{
    LIN_TRY(open_trainer(self, err));
    LIN_TRY(lin_dataset_from_csr(self->cells, LIN_ELEMENT_FLOAT64, self->row_starts, self->columns,
                                 ROWS, COLS, &self->rows, err));
    LIN_TRY(fit_rows(self, err));
    drop_rows(self);

    lin_column_cells column = {self->numbers, LIN_ELEMENT_INT32, sizeof(int32_t), NULL};
    LIN_TRY(lin_dataset_from_columns(self->context, &column, ROWS, 1, &self->rows, err));
    LIN_TRY(fit_rows(self, err));
    drop_rows(self);

    LIN_TRY(lin_dataset_from_strided(self->context, self->numbers, LIN_ELEMENT_INT32,
                                     LIN_IN_GPU_MEMORY, ROWS, 1, sizeof(int32_t), 0, &self->rows,
                                     err));
    LIN_TRY(fit_rows(self, err));
    drop_rows(self);

    struct ArrowArrayStream stream = {get_schema, get_next, NULL, release_stream, &(bool){false}};
    LIN_TRY(lin_dataset_from_arrow(self->context, &stream, &self->rows, err));
    return fit_rows(self, err);
}

/* ---- Searching ----------------------------------------------------------------------------- */

static int count_trees(void *user, const lin_fold_fit *fit, lin_booster *booster, double *score)
{
    (void)user, (void)fit;
    *score = lin_booster_rounds(booster);
    lin_booster_free(booster);
    return 0;
}

static lin_status search_with_scorer(session *self, lin_error *err)
{
    static const char *const rounds[] = {"1", "2"};
    static const int64_t training[] = {0, 1, 2, 3, 4, 5, 6, 7}, held_out[] = {8, 9, 10};
    const lin_search_result *result = NULL;
    LIN_TRY(describe_rows(self, 0, ROWS, &self->rows, err));
    LIN_TRY(lin_search_new(self->context, &self->search, err));
    LIN_TRY(lin_search_set(self->search, "max_depth", "2", err));
    LIN_TRY(lin_search_vary(self->search, "n_estimators", rounds, LIN_COUNT(rounds), err));
    LIN_TRY(lin_search_set_groups(self->search, self->queries, ROWS, err));
    LIN_TRY(lin_search_set_groups(self->search, NULL, 0, err));
    LIN_TRY(lin_search_add_fold(self->search, training, LIN_COUNT(training), held_out,
                                LIN_COUNT(held_out), err));
    lin_search_set_scorer(self->search, count_trees, NULL);
    LIN_TRY(lin_search_run(self->search, self->rows, &result, &self->boosters[0], err));
    printf("%zu %g %a\n", result->best, result->candidates[0]->mean,
           (double)result->out_of_fold[8]);
    return show_predictions(self, self->boosters[0], "shap", err);
}

/* ---- Sessions ------------------------------------------------------------------------------ */

typedef struct api_use {
    const char *name, *device;
    lin_status (*run)(session *self, lin_error *err);
} api_use;

static const api_use uses[] = {
    {"script", "cuda", run_script},        {"callbacks", "cuda", use_callbacks},
    {"boosters", "cpu", handle_boosters},  {"batches", "cpu", rank_batches},
    {"one-pass", "cuda", fit_single_pass}, {"layouts", "cuda", convert_rows},
    {"scorer", "cpu", search_with_scorer},
};

static lin_status open_context(session *self, const char *device, lin_error *err)
{
    lin_options *options = NULL;
    lin_status status = lin_options_new(&options, err);
    if (status == LIN_OK) status = lin_options_set(options, "device", device, err);
    if (status == LIN_OK) status = lin_options_set(options, "threads", "1", err);
    if (status == LIN_OK) status = lin_options_set(options, "memory", "64M", err);
    if (status == LIN_OK) status = lin_context_new(options, &self->context, err);
    lin_options_free(options);
    return status;
}

static void close_session(session *self)
{
    free(self->bytes);
    lin_search_free(self->search);
    lin_trainer_free(self->trainer);
    lin_script_free(self->script);
    for (size_t i = 0; i < LIN_COUNT(self->boosters); i++)
        lin_booster_free(self->boosters[i]);
    lin_dataset_free(self->stream);
    lin_dataset_free(self->rows);
    for (int i = 0; i < BATCHES; i++)
        lin_dataset_free(self->batches[i]);
    if (self->branch) lin_context_free(self->branch);
    lin_context_free(self->context);
}

int run_api_calls(const char *name)
{
    const api_use *use = uses;
    while (strcmp(use->name, name) != 0)
        if (++use == uses + LIN_COUNT(uses)) abort();
    session self = {0};
    fill(&self);
    lin_status status = open_context(&self, use->device, &self.err);
    if (status == LIN_OK) status = use->run(&self, &self.err);
    if (status != LIN_OK) (void)fprintf(stderr, "error: %s\n", self.err.message);
    close_session(&self);
    return status == LIN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
