/* trial.h: runs commands in this process under a ration, and records what a user would see.
 *
 * The working folder must be empty, and standard output and error files that can be read back.
 * A record is a run of fields, each "NAME SIZE\n" and then that many bytes. */
#ifndef LIN_TESTS_TRIAL_H
#define LIN_TESTS_TRIAL_H

#include "faults/ration.h"

/* `words` are commands with "--then" between them, up to a NULL. One that fails is run again in the
 * same context, with nothing refused. Returns whether anything leaked. */
bool trial_run(char **words, ration plan, lin_text *record);
/* After a trial that ended its process. */
void trial_record_remains(lin_text *record);
void record_field(lin_text *record, const char *name, const char *bytes, size_t size);

/* `lineal` itself, and "api NAME" for what only C and Python reach. Both give an exit status. */
int run_lineal(int argc, char **argv);
int run_api_calls(const char *name);

#endif
