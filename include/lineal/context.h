/* context.h: options, and the context that owns threads, memory, devices and the cache.
 * Programs include lineal.h. */
#ifndef LINEAL_CONTEXT_H
#define LINEAL_CONTEXT_H

#include "lineal/status.h"
#include "lineal/types.h"

LIN_BEGIN_C

#define LIN_VERSION "0.1.0"

/* The version of the library in use, which may be newer than LIN_VERSION. */
LIN_API const char *lin_version(void);

/* ---- Options ------------------------------------------------------------------------------- */

typedef struct lin_options lin_options;

LIN_API LIN_CHECKED lin_status lin_options_new(lin_options **out, lin_error *err);
LIN_API void lin_options_free(lin_options *options);
/* docs/reference/c-api.md lists the keys. SystemDS's own ("sysds.*") are accepted too. */
LIN_API LIN_CHECKED lin_status lin_options_set(lin_options *options, const char *key,
                                               const char *value, lin_error *err);
/* Sets every key of a SystemDS configuration file (XML). */
LIN_API LIN_CHECKED lin_status lin_options_load(lin_options *options, const char *path,
                                                lin_error *err);
/* Makes a context for fits on several ranks: each gives its own rows, and all get the model of all
 * rows. `communicator` is what MPI_Comm_c2f gives. Making and freeing the context, and each
 * lin_trainer_fit, are then collective calls. See docs/clusters.md. */
LIN_API void lin_options_set_communicator(lin_options *options, int64_t communicator);
/* Without a receiver, output is dropped. */
LIN_API void lin_options_set_output(lin_options *options, lin_output_fn *output, void *user);

/* ---- Contexts: threads, memory, devices and the cache -------------------------------------- */

typedef struct lin_context lin_context;

typedef enum lin_report {
    LIN_REPORT_STATS = 0,      /* what ran where, in SystemDS's layout */
    LIN_REPORT_STATS_JSON = 1, /* the same figures as JSON */
    LIN_REPORT_MACHINE = 2,    /* version, budgets and devices; starts the GPU */
    LIN_REPORT_OPERATORS = 3,  /* the operator registry, as Markdown */
    LIN_REPORT_PAGE = 4,       /* the latest recording, as one HTML page */
    LIN_REPORT_BUILTINS = 5,   /* the functions that scripts may call, as Markdown */
    LIN_REPORT_TIMELINE = 6    /* the latest recording's timeline, as JSON for Perfetto */
} lin_report;

/* `options` may be NULL for the defaults, and may be freed afterwards. */
LIN_API LIN_CHECKED lin_status lin_context_new(const lin_options *options, lin_context **out,
                                               lin_error *err);
/* A context that shares the cache, budgets, GPUs and statistics of `trunk`, but is cancelled by
 * itself. Of `options` it takes the output, `explain`, `threads` and `device` (without a list of
 * GPUs); NULL keeps the trunk's. It is cheap enough to make for a single call. */
LIN_API LIN_CHECKED lin_status lin_context_branch(lin_context *trunk, const lin_options *options,
                                                  lin_context **out, lin_error *err);
/* Free the context's scripts, trainers and branches first. */
LIN_API void lin_context_free(lin_context *context);
/* Makes the runs in progress end with LIN_ERR_CANCELLED. Safe in a signal handler. */
LIN_API void lin_context_cancel(lin_context *context);
/* Forgets all cached results, and gives their memory back. */
LIN_API void lin_context_clear_cache(lin_context *context);
/* Records when and where the context and its branches spend their time, for LIN_REPORT_PAGE and
 * LIN_REPORT_TIMELINE. It replaces an earlier recording, which must have stopped. `title` heads the
 * page, and may be NULL. See docs/reference/reports.md. */
LIN_API LIN_CHECKED lin_status lin_context_start_recording(lin_context *context, const char *title,
                                                           lin_error *err);
/* The reports then say how the work ended: `outcome`, with `message` unless that is NULL. */
LIN_API void lin_context_stop_recording(lin_context *context, lin_status outcome,
                                        const char *message);
/* The caller passes *text to free(). */
LIN_API LIN_CHECKED lin_status lin_context_report(lin_context *context, lin_report report,
                                                  char **text, lin_error *err);
/* Writes the report to a file, whole or not at all. */
LIN_API LIN_CHECKED lin_status lin_context_save_report(lin_context *context, lin_report report,
                                                       const char *path, lin_error *err);

LIN_END_C

#endif
