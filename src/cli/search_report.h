/* search_report.h: what `lineal search` shows and writes. */
#ifndef LIN_CLI_SEARCH_REPORT_H
#define LIN_CLI_SEARCH_REPORT_H

#include "search/search.h"

#include <stdio.h>

/* For lin_searching. `user` is a size_t, from 0, for the fits last shown. */
bool cli_report_fits(void *user, size_t fits_done, size_t fits);
/* A line for each candidate, best first. */
void cli_print_ranking(const lin_findings *found, FILE *stream);
/* The same as CSV, with a header and each fold's score. */
LIN_CHECKED lin_status cli_write_ranking(const lin_findings *found, const char *path,
                                         lin_error *err);
/* A line for each row, without a header. */
LIN_CHECKED lin_status cli_write_out_of_fold(const lin_findings *found, int64_t rows,
                                             const char *path, lin_error *err);

#endif
