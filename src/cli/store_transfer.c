/* Rows that go from one rank's store to another's.
 *
 * Each array is a count and then its items, with final codes. Cells travel as float64, and row
 * starts as those after the first. */
#include "cli/store.h"

#include <math.h>
#include <stdlib.h>

static void widen(void *cells, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        float narrow;
        memcpy(&narrow, (char *)cells + i * sizeof narrow, sizeof narrow);
        double wide = narrow;
        memcpy((char *)cells + i * sizeof wide, &wide, sizeof wide);
    }
}

static lin_status pack_array(const cli_store *store, int array, int64_t rows, int64_t first,
                             int64_t count, lin_text *out, lin_error *err)
{
    lin_text_append(out, (const char *)&count, sizeof count);
    if (count == 0) return LIN_OK;
    size_t bytes = (size_t)count * cli_store_item_bytes(array);
    char *items = malloc(bytes);
    if (!items) return lin_fail_memory(err);
    lin_status status = cli_store_copy_out(store, array, rows, first, count, items, err);
    if (status == LIN_OK && array == CLI_CELLS && store->spooled) widen(items, (size_t)count);
    if (status == LIN_OK) lin_text_append(out, items, bytes);
    free(items);
    return status;
}

lin_status cli_store_pack(const cli_store *store, int64_t rows, int64_t first_rows, lin_text *out,
                          lin_error *err)
{
    bool sparse = cli_store_count(store, CLI_ROW_STARTS) > 0;
    int64_t entries = 0;
    if (sparse)
        LIN_TRY(cli_store_copy_out(store, CLI_ROW_STARTS, rows, first_rows, 1, &entries, err));
    /* Row starts go first, since they follow from the cells that the receiver has so far. */
    for (int array = CLI_ARRAYS - 1; array >= 0; array--) {
        int64_t count = cli_store_count(store, array) / rows * first_rows;
        if (sparse && array >= CLI_CELLS) count = array == CLI_ROW_STARTS ? first_rows : entries;
        LIN_TRY(pack_array(store, array, rows, array == CLI_ROW_STARTS, count, out, err));
    }
    return lin_text_status(out, err);
}

/* Gives final codes the store's provisional ones. */
static lin_status decode(cli_recoding by, void *items, size_t count, size_t width, lin_error *err)
{
    uint32_t *provisional = calloc(by.count, sizeof *provisional);
    if (!provisional) return lin_fail_memory(err);
    for (uint32_t code = 0; code < by.count; code++)
        provisional[by.codes[code]] = code;
    double *cells = items;
    float *labels = items;
    for (size_t at = (size_t)by.column; at < count; at += width)
        if (by.array == CLI_CELLS && !isnan(cells[at]))
            cells[at] = provisional[(size_t)cells[at]];
        else if (by.array != CLI_CELLS && !isnan(labels[at]))
            labels[at] = (float)provisional[(size_t)labels[at]];
    free(provisional);
    return LIN_OK;
}

lin_status cli_store_unpack(cli_store *store, const char *packed, int64_t rows, lin_error *err)
{
    for (int array = CLI_ARRAYS - 1; array >= 0; array--) {
        int64_t count = 0;
        memcpy(&count, packed, sizeof count);
        packed += sizeof count;
        if (count == 0) continue;
        void *items = NULL;
        size_t bytes = (size_t)count * cli_store_item_bytes(array);
        LIN_TRY(cli_store_extend(store, array, (size_t)count, &items, err));
        memcpy(items, packed, bytes);
        packed += bytes;
        for (int64_t i = 0; array == CLI_ROW_STARTS && i < count; i++)
            ((int64_t *)items)[i] += cli_store_count(store, CLI_CELLS);
        for (size_t k = 0; k < store->recodings.count; k++)
            if (store->recodings.items[k].array == array)
                LIN_TRY(decode(store->recodings.items[k], items, (size_t)count,
                               (size_t)(count / rows), err));
    }
    return LIN_OK;
}
