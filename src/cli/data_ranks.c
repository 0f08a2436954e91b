/* What the ranks must tell each other, once each has read its share of a file. */
#include "cli/data.h"

#include "base/consensus.h"

#include <stdlib.h>

/* ---- Columns ------------------------------------------------------------------------------- */

static lin_status sum_cell_kinds(cli_data *data, lin_error *err)
{
    size_t cols = (size_t)data->sheet.cols;
    int64_t(*seen)[LIN_CELL_KINDS] = calloc(cols, sizeof *seen);
    if (!seen) return lin_fail_memory(err);
    for (size_t j = 0; j < cols; j++)
        memcpy(seen[j], data->plan[j].seen, sizeof *seen);
    lin_status status =
        lin_ranks_reduce(data->ranks, LIN_COMBINE_SUM, *seen, cols * LIN_CELL_KINDS, err);
    for (size_t j = 0; j < cols; j++)
        memcpy(data->plan[j].seen, seen[j], sizeof *seen);
    free(seen);
    return status;
}

lin_status cli_pool_types(cli_data *data, lin_error *err)
{
    if (!data->ranks || !data->sheet.cols) return LIN_OK;
    LIN_TRY(sum_cell_kinds(data, err));
    return lin_sheet_conclude(lin_engine_threads(data->engine), &data->sheet, data->plan, err);
}

/* `words` is `bytes` of them in byte order, each with its NUL. */
static lin_status add_words(cli_vocabulary *vocabulary, char *words, size_t bytes, lin_error *err)
{
    size_t count = 0;
    for (size_t at = 0; at < bytes; at++)
        count += words[at] == '\0';
    lin_column column = {.categories = calloc(count + 1, sizeof(char *)), .category_count = count};
    uint32_t *unused = calloc(count + 1, sizeof *unused);
    lin_status status = column.categories && unused ? LIN_OK : lin_fail_memory(err);
    for (size_t i = 0; status == LIN_OK && i < count; words += strlen(words) + 1)
        column.categories[i++] = words;
    if (status == LIN_OK) status = cli_vocabulary_add(vocabulary, &column, unused, err);
    free(column.categories);
    free(unused);
    return status;
}

lin_status cli_pool_vocabulary(lin_ranks *ranks, cli_vocabulary *vocabulary, lin_error *err)
{
    if (!ranks) return LIN_OK;
    lin_text own = {0};
    for (size_t i = 0; i < vocabulary->count; i++)
        lin_text_append(&own, vocabulary->words[i], strlen(vocabulary->words[i]) + 1);
    lin_gathered all = {0};
    lin_status status = lin_text_status(&own, err);
    if (status == LIN_OK) status = lin_ranks_gather(ranks, own.data, own.length, &all, err);
    for (int rank = 0; status == LIN_OK && rank < lin_rank_count(ranks); rank++)
        status = add_words(vocabulary, all.data + all.starts[rank],
                           all.starts[rank + 1] - all.starts[rank], err);
    lin_gathered_free(&all);
    lin_text_free(&own);
    return status;
}

lin_status cli_pool_rows(cli_data *data, lin_error *err)
{
    cli_pass *pass = &data->pass;
    size_t before = 0, total = 0;
    LIN_TRY(lin_ranks_offset(data->ranks, (size_t)pass->rows_before, &before, &total, err));
    data->first_row = (int64_t)before;
    data->others_rows = (int64_t)total - pass->rows_before;

    int64_t maxima[] = {pass->sparse_cols, pass->has_other_labels, pass->vocabulary_full,
                        cli_store_count(&data->store, CLI_WEIGHT) > 0};
    LIN_TRY(lin_ranks_reduce(data->ranks, LIN_COMBINE_MAX, maxima, LIN_COUNT(maxima), err));
    pass->sparse_cols = maxima[0];
    pass->has_other_labels = maxima[1];
    pass->vocabulary_full = maxima[2];
    return maxima[3] ? cli_pad_weights(data, pass->rows_before, err) : LIN_OK;
}

/* ---- Groups -------------------------------------------------------------------------------- */

/* A rank's head is the rows of its first group. */
typedef struct group_ends {
    int64_t rows, head_rows, first_id, last_id;
} group_ends;

static lin_status find_ends(const cli_data *data, group_ends *out, lin_error *err)
{
    enum { STEP_ROWS = 1024 };
    const cli_store *store = &data->store;
    int64_t rows = cli_store_count(store, CLI_GROUP), ids[STEP_ROWS];
    *out = (group_ends){.rows = rows};
    if (rows == 0) return LIN_OK;
    LIN_TRY(cli_store_copy_out(store, CLI_GROUP, rows, 0, 1, &out->first_id, err));
    LIN_TRY(cli_store_copy_out(store, CLI_GROUP, rows, rows - 1, 1, &out->last_id, err));
    for (int64_t first = 0; first < rows && first == out->head_rows; first += STEP_ROWS) {
        int64_t count = LIN_MIN(rows - first, STEP_ROWS);
        LIN_TRY(cli_store_copy_out(store, CLI_GROUP, rows, first, count, ids, err));
        for (int64_t i = 0; i < count && ids[i] == out->first_id; i++)
            out->head_rows++;
    }
    return LIN_OK;
}

/* The rank on which the first group of `rank` begins. */
static int home_of_head(const group_ends *ends, int rank)
{
    int home = rank;
    for (int earlier = rank - 1; ends[rank].rows > 0 && earlier >= 0; earlier--) {
        if (ends[earlier].rows == 0) continue;
        if (ends[earlier].last_id != ends[rank].first_id) break;
        home = earlier;
        if (ends[earlier].head_rows < ends[earlier].rows) break;
    }
    return home;
}

static lin_status move_heads(cli_data *data, const group_ends *ends, lin_error *err)
{
    int own = lin_own_rank(data->ranks);
    int64_t rows = data->set.table.rows;
    int64_t leaving = home_of_head(ends, own) < own ? ends[own].head_rows : 0;
    lin_text head = {0};
    lin_gathered heads = {0};
    lin_status status = leaving ? cli_store_pack(&data->store, rows, leaving, &head, err) : LIN_OK;
    if (status == LIN_OK)
        status = lin_ranks_gather(data->ranks, head.data, head.length, &heads, err);
    for (int rank = own + 1; status == LIN_OK && rank < lin_rank_count(data->ranks); rank++) {
        if (home_of_head(ends, rank) != own) continue;
        status = cli_store_unpack(&data->store, heads.data + heads.starts[rank],
                                  ends[rank].head_rows, err);
        rows += ends[rank].head_rows;
    }
    lin_gathered_free(&heads);
    lin_text_free(&head);
    data->store.skipped_rows = leaving;
    data->others_rows += data->set.table.rows - (rows - leaving);
    data->set.table.rows = rows - leaving;
    return status == LIN_OK ? cli_relieve_heap(data, err) : status;
}

static int compare_ids(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

/* Each rank has checked its own. `continued` is a group that began on an earlier one, or 0. */
static lin_status check_adjacent(cli_data *data, int64_t continued, lin_error *err)
{
    cli_group_set *set = &data->pass.groups;
    size_t count = 0;
    for (size_t i = 0; i < set->slot_count; i++)
        if (set->slots[i] != 0 && set->slots[i] != continued) set->slots[count++] = set->slots[i];
    lin_gathered all;
    lin_status status =
        lin_ranks_gather(data->ranks, set->slots, count * sizeof(int64_t), &all, err);
    int64_t *ids = (int64_t *)all.data;
    count = status == LIN_OK ? all.starts[lin_rank_count(data->ranks)] / sizeof *ids : 0;
    if (count > 0) qsort(ids, count, sizeof *ids, compare_ids);
    for (size_t i = 1; status == LIN_OK && i < count; i++)
        if (ids[i] == ids[i - 1])
            status = lin_fail(err, LIN_ERR_FORMAT,
                              "%s: the rows of a group lie apart, in the shares of two ranks\n"
                              "Sort the rows by group.",
                              data->path);
    lin_gathered_free(&all);
    return status;
}

lin_status cli_keep_groups_whole(cli_data *data, lin_error *err)
{
    if (!data->ranks) return LIN_OK;
    group_ends own;
    lin_gathered ends;
    LIN_TRY(find_ends(data, &own, err));
    lin_status status = lin_ranks_gather(data->ranks, &own, sizeof own, &ends, err);
    if (status == LIN_OK) status = move_heads(data, (const group_ends *)ends.data, err);
    lin_gathered_free(&ends);
    LIN_TRY(status);
    return check_adjacent(data, data->store.skipped_rows > 0 ? own.first_id : 0, err);
}
