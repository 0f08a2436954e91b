/* tables.h: reads a file as `lineal train` does, for the one source file of a fuzz target. */
#ifndef LIN_FUZZ_TABLES_H
#define LIN_FUZZ_TABLES_H

#include "api/context.h"
#include "cli/data.h"
#include "fuzz/harness.h"

/* In place of main.c's. */
bool cli_speaks(void)
{
    return false;
}

lin_status cli_check_interrupt(lin_error *err)
{
    (void)err;
    return LIN_OK;
}

lin_status cli_print_report(lin_context *context, lin_report report, lin_error *err)
{
    (void)context, (void)report;
    return lin_fail(err, LIN_ERR_UNSUPPORTED, "a fuzz target prints no reports");
}

/* Free the data whether or not this succeeds. */
static inline bool fuzz_read_table(const cli_command *command, const cli_schema *schema,
                                   cli_data *out)
{
    lin_error err = {0};
    *out = (cli_data){.engine = fuzz_context()->engine,
                      .command = command,
                      .path = command->data,
                      .missing = command->missing,
                      .schema = schema};
    return fuzz_succeeded(cli_read_data(out, &err), &err);
}

#endif
