/* lineal.h: the C interface of Lineal.
 *
 * Failure: a function that can fail returns a status and words the cause in the caller's
 *   lin_error. The library never exits, aborts or prints.
 * Ownership: what a *_new or *_from_* function makes, its *_free frees; each accepts NULL.
 * Threads: any number of threads may run scripts on one context, and they share its cache.
 *   Options and scripts belong to one thread at a time. */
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
/* Free the context's scripts first. */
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
