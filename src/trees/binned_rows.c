#include "trees/binned_rows.h"

#include <stdlib.h>

lin_status lin_binned_rows_pin(lin_binned_rows *rows, lin_workspace *space, int outputs,
                               lin_error *err)
{
    const lin_bins *bins = rows->bins = rows->owner->opaque.object;
    rows->pages = calloc(bins->page_count + 1, sizeof *rows->pages);
    if (!rows->pages) return lin_fail_memory(err);
    for (size_t i = 0; i < bins->page_count; i++) {
        const lin_stored_page *stored = &bins->pages[i];
        lin_page *page = &rows->pages[i];
        *page = (lin_page){.layout = bins->layout, stored->first_row, stored->rows};
        LIN_TRY(lin_workspace_pin(space, stored->cells, LIN_READ, &page->cells, err));
        if (stored->row_starts)
            LIN_TRY(lin_workspace_pin(space, stored->row_starts, LIN_READ, &page->row_starts, err));
    }
    LIN_TRY(lin_workspace_share(space, bins->features,
                                (size_t)bins->cuts->feature_count * sizeof(lin_feature),
                                &rows->features, err));
    return lin_workspace_take(space, (size_t)(bins->rows * outputs) * sizeof(float), &rows->margins,
                              err);
}

void lin_binned_rows_free(lin_binned_rows *rows)
{
    lin_value_release(rows->owner);
    free(rows->pages);
    *rows = (lin_binned_rows){0};
}

lin_status lin_binned_rows_add_tree(const lin_binned_rows *rows, lin_workspace *space,
                                    const lin_bin_tree *tree, int output, lin_error *err)
{
    size_t kept = space->loans.count;
    lin_walk job = {.features = rows->features, .margins = lin_margins_of(rows, output)};
    lin_status status = lin_workspace_share(
        space, tree->nodes, tree->node_count * sizeof *tree->nodes, &job.nodes, err);
    if (status == LIN_OK && tree->set_word_count > 0)
        status = lin_workspace_share(space, tree->sets, tree->set_word_count * sizeof *tree->sets,
                                     &job.sets, err);
    for (size_t i = 0; status == LIN_OK && i < rows->bins->page_count; i++) {
        job.page = rows->pages[i];
        status = lin_workspace_run(space, "tree_walk", &job, err);
    }
    lin_workspace_release(space, kept);
    return status;
}
