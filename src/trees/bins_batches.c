/* bins_batches.c: cuts and bins of rows that come in batches. */
#include "trees/bins.h"

#include <stdlib.h>

lin_status lin_bin_batches(lin_run *run, const lin_binning *binning, lin_value **out,
                           lin_stored_targets *targets, lin_error *err)
{
    (void)run, (void)binning, (void)out, (void)targets;
    return lin_fail(err, LIN_ERR_UNSUPPORTED, "trees cannot train on batches");
}

void lin_stored_targets_free(lin_stored_targets *targets)
{
    lin_strip_free(targets->labels);
    lin_strip_free(targets->weights);
    lin_strip_free(targets->base_margins);
    free(targets->group_starts);
    *targets = (lin_stored_targets){0};
}
