/* data_precision.c: warns of values that meet in float32, before the spool rounds them.
 *
 * The trees do that for rows that stay float64. Here a sample decides, so that spooling stays as
 * fast as parsing. As there, a column that has enough values to fill its bins loses nothing. */
#include "cli/data.h"
#include "trees/bins.h"

#include <math.h>

enum { SAMPLED_ROWS = 8192, ENOUGH_VALUES = 256, MOST_WARNINGS = 10 };

/* Where a value belongs among ascending ones, as float32. */
static size_t place_of(const double *values, size_t count, double value)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if ((float)values[middle] < (float)value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool loses_values(const lin_table *table, int64_t col)
{
    const double *cells = table->cells;
    double seen[ENOUGH_VALUES];
    size_t count = 0;
    bool met = false;
    int64_t samples = LIN_MIN(table->rows, (int64_t)SAMPLED_ROWS);
    for (int64_t i = 0; i < samples && count < ENOUGH_VALUES; i++) {
        double value = cells[i * table->rows / samples * table->stride + col];
        if (isnan(value) || (float)value == table->missing) continue;
        size_t place = place_of(seen, count, value);
        if (place < count && (float)seen[place] == (float)value) {
            met |= seen[place] != value;
            continue;
        }
        memmove(seen + place + 1, seen + place, (count++ - place) * sizeof *seen);
        seen[place] = value;
    }
    return met && count < ENOUGH_VALUES;
}

void cli_warn_of_rounding(cli_data *data)
{
    if (data->rounding_checked || data->schema || !data->sheet.cols) return;
    data->rounding_checked = true;
    lin_table table = cli_store_view(&data->store, data->set.table).table;
    table.rows = cli_store_count(&data->store, CLI_CELLS) / LIN_MAX(table.cols, 1);
    for (int64_t col = 0, warnings = 0; col < table.cols && warnings < MOST_WARNINGS; col++) {
        if (!loses_values(&table, col)) continue;
        warnings++;
        lin_warn_of_collapse(data->engine, &table, col);
    }
}
