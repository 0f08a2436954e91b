/* libsvm.h: sparse rows, as lines of `label[:weight] [qid:query] index:value ... [# comment]`. */
#ifndef LIN_IO_LIBSVM_H
#define LIN_IO_LIBSVM_H

#include "base/threads.h"
#include "io/sheet.h"

typedef struct lin_index_limit {
    int32_t most;
    const char *advice; /* a note for the message about an index past it, or NULL */
} lin_index_limit;

typedef struct lin_libsvm {
    int64_t rows, cols; /* indices are as written, so `cols` is the largest plus 1 */
    int64_t *row_starts;
    int32_t *indices; /* ascending within a row */
    double *values;
    double *labels;
    double *weights, *queries; /* NULL if no line has one */
} lin_libsvm;

/* Told from the first lines. */
bool lin_is_libsvm(const lin_source *source);
/* `queries` says whether earlier lines had a qid, if there were any. Free the result whether or not
 * this succeeds. */
LIN_CHECKED lin_status lin_read_libsvm(lin_threads *threads, const lin_source *source,
                                       lin_answer queries, lin_index_limit limit, lin_libsvm *out,
                                       lin_error *err);
void lin_libsvm_free(lin_libsvm *table);

#endif
