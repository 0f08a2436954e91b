/* scripted.h: runs scripts on a context whose GPU is the test device. */
#ifndef LIN_TESTS_SCRIPTED_H
#define LIN_TESTS_SCRIPTED_H

#include "api/context.h"

/* Free it with lin_context_free. */
lin_context *scripted_context(lin_settings settings);
/* Runs the text and gives its variable `result`. Safe on any thread. */
lin_status scripted_run(lin_context *context, const char *text, double *result, lin_error *err);
/* How often the operator has run, on either side. */
uint64_t scripted_runs(lin_context *context, const char *opcode);

#endif
