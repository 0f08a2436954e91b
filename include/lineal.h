/* lineal.h: the C interface of Lineal.
 *
 * Failure: a function that can fail returns a status and words the cause in the caller's
 *   lin_error. The library never exits, aborts or prints.
 * Ownership: what a *_new or *_from_* function makes, its *_free frees; each accepts NULL.
 * Threads: any number of threads may work on one context, and they share its cache. Options,
 *   scripts and trainers belong to one thread at a time. Any may read a data set or a booster. */
#ifndef LINEAL_H
#define LINEAL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LIN_VERSION "0.1.0"
#define LIN_API __attribute__((visibility("default")))
#define LIN_CHECKED __attribute__((warn_unused_result))

typedef enum lin_status {
    LIN_OK = 0,
    LIN_ERR_ARGUMENT = 1,    /* a bad option or argument */
    LIN_ERR_SYNTAX = 2,      /* a script that does not parse, or names what does not exist */
    LIN_ERR_TYPE = 3,        /* a value of the wrong type */
    LIN_ERR_SHAPE = 4,       /* dimensions that do not agree, or an index out of range */
    LIN_ERR_NUMERIC = 5,     /* a singular system, an integer overflow */
    LIN_ERR_IO = 6,          /* a file that cannot be opened, read or written */
    LIN_ERR_FORMAT = 7,      /* a file whose content is wrong */
    LIN_ERR_MEMORY = 8,      /* an allocation was refused */
    LIN_ERR_DEVICE = 9,      /* no usable GPU, or a fault on it */
    LIN_ERR_STOPPED = 10,    /* the script called stop() or failed an assert() */
    LIN_ERR_CANCELLED = 11,  /* lin_context_cancel was called */
    LIN_ERR_UNSUPPORTED = 12 /* a feature of SystemDS that Lineal lacks */
} lin_status;

typedef struct lin_error {
    lin_status status;
    uint32_t line, column; /* in the script, from 1; 0 when the fault is not in a script */
    char message[2048];    /* ready to show; may span lines */
} lin_error;

/* The version of the library in use, which may be newer than LIN_VERSION. */
LIN_API const char *lin_version(void);

/* ---- Options ------------------------------------------------------------------------------- */

typedef enum lin_channel {
    LIN_CHANNEL_PRINT = 0,   /* the script's print() */
    LIN_CHANNEL_WARNING = 1, /* one warning a call */
    LIN_CHANNEL_EXPLAIN = 2  /* one operator a call: its device and the reason */
} lin_channel;

/* Receives text that ends in a newline. It is called on the thread that runs the script. */
typedef void lin_output_fn(void *user, lin_channel channel, const char *text, size_t length);

typedef struct lin_options lin_options;

LIN_API LIN_CHECKED lin_status lin_options_new(lin_options **out, lin_error *err);
LIN_API void lin_options_free(lin_options *options);
/* docs/c-api.md lists the keys. SystemDS's own ("sysds.*") are accepted too. */
LIN_API LIN_CHECKED lin_status lin_options_set(lin_options *options, const char *key,
                                               const char *value, lin_error *err);
/* Sets every key of a SystemDS configuration file (XML). */
LIN_API LIN_CHECKED lin_status lin_options_load(lin_options *options, const char *path,
                                                lin_error *err);
/* Without a receiver, output is dropped. */
LIN_API void lin_options_set_output(lin_options *options, lin_output_fn *output, void *user);

/* ---- Contexts: threads, memory, devices and the cache -------------------------------------- */

typedef struct lin_context lin_context;

typedef enum lin_report {
    LIN_REPORT_STATS = 0,      /* what ran where, in SystemDS's layout */
    LIN_REPORT_STATS_JSON = 1, /* the same figures as JSON */
    LIN_REPORT_MACHINE = 2,    /* version, budgets and devices; starts the GPU */
    LIN_REPORT_OPERATORS = 3,  /* the operator registry, as Markdown */
    LIN_REPORT_PAGE = 4        /* the statistics and each line's share, as one HTML page */
} lin_report;

/* `options` may be NULL for the defaults, and may be freed afterwards. */
LIN_API LIN_CHECKED lin_status lin_context_new(const lin_options *options, lin_context **out,
                                               lin_error *err);
/* Free the context's scripts and trainers first. */
LIN_API void lin_context_free(lin_context *context);
/* Makes the runs in progress end with LIN_ERR_CANCELLED. Safe in a signal handler. */
LIN_API void lin_context_cancel(lin_context *context);
/* Forgets all cached results, and gives their memory back. */
LIN_API void lin_context_clear_cache(lin_context *context);
/* The caller passes *text to free(). */
LIN_API LIN_CHECKED lin_status lin_context_report(lin_context *context, lin_report report,
                                                  char **text, lin_error *err);
/* Writes the report to a file, whole or not at all. */
LIN_API LIN_CHECKED lin_status lin_context_save_report(lin_context *context, lin_report report,
                                                       const char *path, lin_error *err);

/* ---- Scripts ------------------------------------------------------------------------------- */

typedef struct lin_script lin_script;

/* Cell (i, j), from 0, is data[i * row_stride + j * col_stride]. */
typedef struct lin_array {
    const double *data;
    int64_t rows, cols;
    int64_t row_stride, col_stride;
} lin_array;

LIN_API LIN_CHECKED lin_status lin_script_from_file(lin_context *context, const char *path,
                                                    lin_script **out, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_from_text(lin_context *context, const char *text,
                                                    lin_script **out, lin_error *err);
LIN_API void lin_script_free(lin_script *script);

/* Gives `$name` its text; the names "1", "2", ... are the positional arguments. */
LIN_API LIN_CHECKED lin_status lin_script_set_argument(lin_script *script, const char *name,
                                                       const char *value, lin_error *err);
/* Defines a variable before the first statement. The cells are copied. */
LIN_API LIN_CHECKED lin_status lin_script_set_matrix(lin_script *script, const char *name,
                                                     const lin_array *array, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_set_number(lin_script *script, const char *name,
                                                     double value, lin_error *err);
/* Asks for a variable's last value to be computed and kept. */
LIN_API LIN_CHECKED lin_status lin_script_keep(lin_script *script, const char *name,
                                               lin_error *err);

/* A script may be run again, with other arguments and inputs. */
LIN_API LIN_CHECKED lin_status lin_script_run(lin_script *script, lin_error *err);

/* Kept variables. What they point to lasts until the script is run again or freed. */
LIN_API LIN_CHECKED lin_status lin_script_get_matrix(lin_script *script, const char *name,
                                                     lin_array *out, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_script_get_number(lin_script *script, const char *name,
                                                     double *out, lin_error *err);
/* Any scalar, as print() shows it. */
LIN_API LIN_CHECKED lin_status lin_script_get_text(lin_script *script, const char *name,
                                                   const char **out, lin_error *err);

/* ---- Data sets: rows for boosted trees ----------------------------------------------------- */

/* It borrows cells, labels, weights and margins, which must not change while a call reads them.
 * It copies names, categories and groups. */
typedef struct lin_dataset lin_dataset;

typedef enum lin_element { LIN_ELEMENT_FLOAT32 = 0, LIN_ELEMENT_FLOAT64 = 1 } lin_element;

/* GPU memory is that of the context's device. Work that writes it must have finished. */
typedef enum lin_location { LIN_IN_HOST_MEMORY = 0, LIN_IN_GPU_MEMORY = 1 } lin_location;

/* Cell (i, j), from 0, is cells[i * row_stride + j]. NaN is a missing value. */
LIN_API LIN_CHECKED lin_status lin_dataset_from_dense(const void *cells, lin_element element,
                                                      lin_location location, int64_t rows,
                                                      int64_t cols, int64_t row_stride,
                                                      lin_dataset **out, lin_error *err);
/* On the host, with rows + 1 starts and indices that ascend in each row. An absent entry is 0. */
LIN_API LIN_CHECKED lin_status lin_dataset_from_csr(const void *values, lin_element element,
                                                    const int64_t *row_starts,
                                                    const int32_t *indices, int64_t rows,
                                                    int64_t cols, lin_dataset **out,
                                                    lin_error *err);
LIN_API void lin_dataset_free(lin_dataset *dataset);

/* One more value that is read as missing. 0 gives XGBoost's reading of absent entries. */
LIN_API void lin_dataset_set_missing(lin_dataset *dataset, float missing);
/* Columns count from 0. Where a data set and a booster both have names, they are matched by name.
 */
LIN_API LIN_CHECKED lin_status lin_dataset_set_name(lin_dataset *dataset, int64_t column,
                                                    const char *name, lin_error *err);
/* Makes the column categorical. Its cells index `names` or, if that is NULL, are the categories
 * themselves: whole numbers below 2^24. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_categories(lin_dataset *dataset, int64_t column,
                                                          const char *const *names, size_t count,
                                                          lin_error *err);

/* These four are on the host, row by row. NULL takes them away again. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_labels(lin_dataset *dataset, const float *labels,
                                                      int64_t rows, int targets, lin_error *err);
LIN_API LIN_CHECKED lin_status lin_dataset_set_weights(lin_dataset *dataset, const float *weights,
                                                       int64_t rows, lin_error *err);
/* They replace the base score, in training and in prediction. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_base_margins(lin_dataset *dataset,
                                                            const float *margins, int64_t rows,
                                                            int outputs, lin_error *err);
/* For ranking: the number of consecutive rows in each query. */
LIN_API LIN_CHECKED lin_status lin_dataset_set_groups(lin_dataset *dataset, const int64_t *sizes,
                                                      int64_t count, lin_error *err);

/* ---- Boosters: trained trees --------------------------------------------------------------- */

/* It never changes, and belongs to no context. */
typedef struct lin_booster lin_booster;

/* XGBoost's JSON or UBJSON, or LightGBM's text, told by content. */
LIN_API LIN_CHECKED lin_status lin_booster_from_file(const char *path, lin_booster **out,
                                                     lin_error *err);
LIN_API LIN_CHECKED lin_status lin_booster_from_bytes(const void *bytes, size_t size,
                                                      lin_booster **out, lin_error *err);
LIN_API void lin_booster_free(lin_booster *booster);

/* `format` is "json", "ubjson" or "lightgbm". The context gets a warning for each thing that the
 * format changes. The caller passes *bytes to free(). */
LIN_API LIN_CHECKED lin_status lin_booster_to_bytes(lin_context *context,
                                                    const lin_booster *booster, const char *format,
                                                    char **bytes, size_t *size, lin_error *err);
/* Whole or not at all. A NULL `format` is "ubjson" for a path that ends in .ubj, and else "json".
 */
LIN_API LIN_CHECKED lin_status lin_booster_save(lin_context *context, const lin_booster *booster,
                                                const char *path, const char *format,
                                                lin_error *err);

LIN_API int64_t lin_booster_features(const lin_booster *booster);
LIN_API int lin_booster_outputs(const lin_booster *booster);
LIN_API int lin_booster_rounds(const lin_booster *booster);
/* These last as long as the booster. A name or an attribute that it lacks is NULL. */
LIN_API const char *lin_booster_objective(const lin_booster *booster);
LIN_API const char *lin_booster_feature_name(const lin_booster *booster, int64_t feature);
LIN_API const char *lin_booster_attribute(const lin_booster *booster, const char *name);

/* `kind` is "value" or "margin", as [row][output], or "shap", as [row][output][features + 1] with
 * the bias last. It uses the rounds from `first_round` to before `end_round`; 0 and 0 mean all.
 * `out` has room for `capacity` floats, and may be in GPU memory if the cells are. */
LIN_API LIN_CHECKED lin_status lin_booster_predict(lin_context *context, const lin_booster *booster,
                                                   const lin_dataset *dataset, const char *kind,
                                                   int first_round, int end_round, float *out,
                                                   size_t capacity, lin_location location,
                                                   lin_error *err);
/* One number for each feature. `kind` is "gain", "total_gain", "cover", "total_cover" or "weight".
 */
LIN_API LIN_CHECKED lin_status lin_booster_importance(const lin_booster *booster, const char *kind,
                                                      double *out, size_t capacity, lin_error *err);

/* ---- Trainers ------------------------------------------------------------------------------ */

/* Parameters and all else that a fit needs. It borrows the data sets and boosters it is given. */
typedef struct lin_trainer lin_trainer;

/* Later versions may add members at the end. */
typedef struct lin_progress {
    int round, rounds;           /* `round` counts from 1 */
    int set_count, metric_count; /* both 0 without validation sets */
    const char *const *metrics;
    const double *scores; /* [validation set][metric] */
} lin_progress;

/* Both are called on the thread that fits. A result other than 0 from the first stops the fit
 * with the trees so far; from the second, it fails the fit. */
typedef int lin_progress_fn(void *user, const lin_progress *progress);
/* All three arrays are [row][output], on the host. The rows' weights are applied afterwards. */
typedef int lin_objective_fn(void *user, const float *margins, float *gradients, float *hessians);

LIN_API LIN_CHECKED lin_status lin_trainer_new(lin_context *context, lin_trainer **out,
                                               lin_error *err);
LIN_API void lin_trainer_free(lin_trainer *trainer);

/* docs/trees.md lists the keys: XGBoost's, with LightGBM's as aliases. */
LIN_API LIN_CHECKED lin_status lin_trainer_set(lin_trainer *trainer, const char *key,
                                               const char *value, lin_error *err);
/* Early stopping watches the last one added. */
LIN_API LIN_CHECKED lin_status lin_trainer_add_validation(lin_trainer *trainer,
                                                          const lin_dataset *dataset,
                                                          lin_error *err);
/* A fit then yields the trees of `start` followed by its own. In these three, NULL means none. */
LIN_API void lin_trainer_set_start(lin_trainer *trainer, const lin_booster *start);
LIN_API void lin_trainer_set_progress(lin_trainer *trainer, lin_progress_fn *progress, void *user);
LIN_API void lin_trainer_set_objective(lin_trainer *trainer, lin_objective_fn *objective,
                                       void *user);

/* A trainer may fit again, with other parameters or rows. Free *out with lin_booster_free. */
LIN_API LIN_CHECKED lin_status lin_trainer_fit(lin_trainer *trainer, const lin_dataset *dataset,
                                               lin_booster **out, lin_error *err);

/* ---- Traces -------------------------------------------------------------------------------- */

/* Recomputes the value that a .lineage file describes, and writes it to `output_path`.
 * `format` is "csv", "text" or "mm"; NULL picks it as docs/reuse.md says. */
LIN_API LIN_CHECKED lin_status lin_replay(lin_context *context, const char *trace_path,
                                          const char *output_path, const char *format,
                                          lin_error *err);

#ifdef __cplusplus
}
#endif

#endif
