/* binned_rows.h: a data set's pages, pinned in a workspace, and its margins there. */
#ifndef LIN_TREES_BINNED_ROWS_H
#define LIN_TREES_BINNED_ROWS_H

#include "trees/bin_tree.h"
#include "trees/bins.h"

/* Start from `{0}`. */
typedef struct lin_binned_rows {
    lin_value *owner; /* of `bins` */
    const lin_bins *bins;
    lin_page *pages;
    const lin_feature *features; /* the workspace's copy */
    float *margins;              /* [output][row] */
} lin_binned_rows;

/* For rows whose `owner` is set. The margins are left undefined. */
LIN_CHECKED lin_status lin_binned_rows_pin(lin_binned_rows *rows, lin_workspace *space, int outputs,
                                           lin_error *err);
void lin_binned_rows_free(lin_binned_rows *rows);

LIN_CHECKED lin_status lin_binned_rows_add_tree(const lin_binned_rows *rows, lin_workspace *space,
                                                const lin_bin_tree *tree, int output,
                                                lin_error *err);

static inline float *lin_margins_of(const lin_binned_rows *rows, int output)
{
    return rows->margins + output * rows->bins->rows;
}

#endif
