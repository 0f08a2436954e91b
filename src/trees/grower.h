/* grower.h: the one driver of both back ends' growth kernels. growth.h has the sequence. */
#ifndef LIN_TREES_GROWER_H
#define LIN_TREES_GROWER_H

#include "trees/binned_rows.h"

/* Start from `{0}`. */
typedef struct lin_grower {
    lin_workspace *space;
    const lin_binned_rows *rows;
    lin_growth job;
    int32_t most_nodes;  /* that any tree could have */
    bool level_by_level; /* each pass is one level, so the passes are known beforehand */
    int32_t last_passes; /* of the last tree, which is the best guess for the next */

    /* The host's copies. The nodes follow the header, so that one transfer brings both. */
    lin_tree_header *header;
    uint32_t *sets;
    int8_t *monotone;
    uint64_t *groups;
} lin_grower;

/* `weights` is on the host, or NULL. All must outlive the grower. */
LIN_CHECKED lin_status lin_grower_open(lin_grower *grower, lin_workspace *space,
                                       const lin_binned_rows *rows, const lin_tree_params *params,
                                       const float *weights, lin_error *err);
void lin_grower_close(lin_grower *grower);

/* Grows a tree from one output's gradients and adds it to that output's margins. `round` counts
 * from 0. *out is as from lin_bin_tree_new. */
LIN_CHECKED lin_status lin_grow_tree(lin_grower *grower, int round, int output,
                                     const lin_gradient *gradients, lin_value **out,
                                     lin_error *err);

#endif
