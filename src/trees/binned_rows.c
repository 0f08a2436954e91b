#include "trees/binned_rows.h"

#include <stdlib.h>

enum { MOST_WALKED_TREES = 256 };
enum { CELLS, ROW_STARTS, PAGE_SPANS };

/* ---- Dealing ------------------------------------------------------------------------------- */

static lin_scan_span span_of(lin_buffer *buffer)
{
    if (!buffer) return (lin_scan_span){0};
    return (lin_scan_span){lin_buffer_retain(buffer), 0, lin_buffer_bytes(buffer), LIN_READ};
}

/* Each shard has a run of pages, and the first shards have the longer runs. */
static size_t first_page_of(const lin_binned_rows *rows, int shard)
{
    size_t pages = rows->bins->page_count, shards = (size_t)rows->state.shards->count;
    return pages / shards * (size_t)shard + LIN_MIN((size_t)shard, pages % shards);
}

static lin_status deal_to(lin_binned_rows *rows, int index, int claim, lin_error *err)
{
    const lin_bins *bins = rows->bins;
    lin_shards *shards = rows->state.shards;
    size_t first = first_page_of(rows, index), steps = first_page_of(rows, index + 1) - first;
    if (steps == 0) return LIN_OK;
    lin_dealt_pages *own = &rows->shards[index];
    LIN_TRY(lin_shard_plan_feed(&shards->items[index], claim, steps, PAGE_SPANS, &own->cells, err));
    for (size_t step = 0; step < steps; step++) {
        const lin_stored_page *page = &bins->pages[first + step];
        own->cells->spans[step * PAGE_SPANS + CELLS] = span_of(page->cells);
        own->cells->spans[step * PAGE_SPANS + ROW_STARTS] = span_of(page->row_starts);
        own->rows += page->rows;
        own->longest_page = LIN_MAX(own->longest_page, page->rows);
        rows->pages[step * (size_t)shards->count + (size_t)index] =
            (lin_row_range){page->first_row, page->rows, index, step};
    }
    return lin_workspace_share(&shards->items[index].space, bins->features,
                               (size_t)bins->cuts->feature_count * sizeof(lin_feature),
                               &own->features, err);
}

lin_status lin_binned_rows_deal(lin_binned_rows *rows, int claim, lin_error *err)
{
    rows->pages = calloc(rows->bins->page_count + 1, sizeof *rows->pages);
    if (!rows->pages) return lin_fail_memory(err);
    for (int shard = 0; shard < rows->state.shards->count; shard++)
        LIN_TRY(deal_to(rows, shard, claim, err));
    return LIN_OK;
}

void lin_binned_rows_free(lin_binned_rows *rows)
{
    lin_row_state_free(&rows->state);
    free(rows->pages);
    *rows = (lin_binned_rows){0};
}

bool lin_binned_rows_stream(const lin_binned_rows *rows)
{
    for (int shard = 0; shard < rows->state.shards->count; shard++)
        if (rows->shards[shard].cells && !lin_scan_is_resident(rows->shards[shard].cells->scan))
            return true;
    return false;
}

/* ---- Passes -------------------------------------------------------------------------------- */

lin_status lin_binned_rows_visit(lin_binned_rows *rows, size_t index, unsigned reads,
                                 unsigned writes, lin_page_visit *out, lin_error *err)
{
    const lin_row_range *range = &rows->pages[index];
    lin_row_block *block = &rows->state.blocks[rows->state.paged ? index : (size_t)range->shard];
    void *spans[PAGE_SPANS] = {0};
    LIN_TRY(lin_row_state_visit(&rows->state, block, reads, writes, err));
    if (reads & LIN_CELLS)
        LIN_TRY(lin_scan_step(rows->shards[range->shard].cells->scan, range->step, spans, err));
    *out = (lin_page_visit){block,
                            {rows->bins->layout, range->first_row - block->range.first_row,
                             (int32_t)range->rows, spans[CELLS], spans[ROW_STARTS]},
                            (int32_t)range->step};
    return LIN_OK;
}

/* Trees that follow those applied, as each shard has them. */
typedef struct backlog {
    size_t count;
    lin_walk *walks; /* [shard][tree] */
} backlog;

static size_t walked_bytes(const lin_bin_tree *tree)
{
    return tree->node_count * sizeof *tree->nodes + tree->set_word_count * sizeof *tree->sets;
}

/* As many as the room for scratch allows. */
static size_t trees_in_reach(const lin_binned_rows *rows, size_t end)
{
    size_t count = 0, bytes = 0;
    for (; rows->applied + count < end && count < MOST_WALKED_TREES; count++) {
        bytes += walked_bytes(lin_forest_tree(rows->forest, rows->applied + count));
        if (count > 0 && bytes > rows->state.shards->items[0].scratch / 2) break;
    }
    return count;
}

static lin_status share_trees(const lin_binned_rows *rows, int shard, const backlog *trees,
                              lin_error *err)
{
    lin_workspace *space = &rows->state.shards->items[shard].space;
    for (size_t i = 0; rows->shards[shard].cells && i < trees->count; i++) {
        const lin_bin_tree *tree = lin_forest_tree(rows->forest, rows->applied + i);
        lin_walk *job = &trees->walks[(size_t)shard * trees->count + i];
        job->features = rows->shards[shard].features;
        LIN_TRY(lin_workspace_share(space, tree->nodes, tree->node_count * sizeof *tree->nodes,
                                    &job->nodes, err));
        LIN_TRY(lin_workspace_share(space, tree->set_word_count ? tree->sets : NULL,
                                    tree->set_word_count * sizeof *tree->sets, &job->sets, err));
    }
    return LIN_OK;
}

static lin_status walk_pages(lin_binned_rows *rows, const backlog *trees, lin_page_pass pass,
                             lin_error *err)
{
    for (int shard = 0; shard < rows->state.shards->count; shard++)
        LIN_TRY(share_trees(rows, shard, trees, err));
    for (size_t index = 0; index < rows->bins->page_count; index++) {
        lin_page_visit at;
        LIN_TRY(lin_binned_rows_visit(rows, index, pass.reads | LIN_CELLS,
                                      pass.writes | (trees->count ? LIN_MARGINS : 0), &at, err));
        for (size_t i = 0; i < trees->count; i++) {
            lin_walk *job = &trees->walks[(size_t)at.block->range.shard * trees->count + i];
            job->page = at.page;
            job->margins = lin_block_margins(
                at.block, (int)((rows->applied + i) % (size_t)rows->state.outputs));
            LIN_TRY(lin_workspace_run(at.block->space, "tree_walk", job, err));
        }
        if (pass.then) LIN_TRY(pass.then(pass.user, &at, err));
    }
    rows->applied += trees->count;
    return LIN_OK;
}

lin_status lin_binned_rows_pass(lin_binned_rows *rows, size_t end, lin_page_pass pass,
                                lin_error *err)
{
    lin_shards *shards = rows->state.shards;
    backlog trees = {.count = trees_in_reach(rows, end)};
    if (trees.count == 0) return walk_pages(rows, &trees, pass, err);
    trees.walks = calloc((size_t)shards->count * trees.count, sizeof *trees.walks);
    if (!trees.walks) return lin_fail_memory(err);

    size_t kept[LIN_MOST_DEVICES] = {0};
    for (int shard = 0; shard < shards->count; shard++)
        kept[shard] = shards->items[shard].space.loans.count;
    lin_status status = walk_pages(rows, &trees, pass, err);
    for (int shard = 0; shard < shards->count; shard++)
        lin_workspace_release(&shards->items[shard].space, kept[shard]);
    free(trees.walks);
    return status;
}

lin_status lin_binned_rows_catch_up(lin_binned_rows *rows, size_t end, lin_error *err)
{
    while (rows->applied < end)
        LIN_TRY(lin_binned_rows_pass(rows, end, (lin_page_pass){0}, err));
    return LIN_OK;
}
