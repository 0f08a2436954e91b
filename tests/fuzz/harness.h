/* harness.h: what the fuzz targets share. Each fuzz_NAME.c gives one parser its input, and aborts
 * if anything but a result or a worded error comes back. */
#ifndef LIN_FUZZ_HARNESS_H
#define LIN_FUZZ_HARNESS_H

#include "lineal.h"

#define FUZZ_EXPECT(condition) ((condition) ? (void)0 : fuzz_abort(__FILE__, __LINE__, #condition))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_abort(const char *file, int line, const char *condition);

/* Whether `status` is LIN_OK. A failure must come with a message. */
int fuzz_succeeded(lin_status status, const lin_error *err);

/* The process's one context: on the CPU, with one thread, 64 MiB and no reuse between inputs. */
lin_context *fuzz_context(void);

/* Makes a scratch folder the working directory, once. It is removed at exit. */
void fuzz_enter_scratch(void);
/* Writes a file in that folder, and returns `name`. */
const char *fuzz_file(const char *name, const void *data, size_t size);

/* The input as a string, which the caller frees. */
char *fuzz_text(const uint8_t *data, size_t size);

#endif
