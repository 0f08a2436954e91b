/* Delimited text, as a training file and then as its own --valid, which must give the same cells.
 */
#include "fuzz/tables.h"

#include <math.h>

static void check_codes(const lin_table *table)
{
    const double *cells = table->cells;
    for (int64_t j = 0; j < table->cols; j++) {
        const lin_column *column = &table->columns[j];
        for (size_t k = 1; k < column->category_count; k++)
            FUZZ_EXPECT(strcmp(column->categories[k - 1], column->categories[k]) < 0);
        for (int64_t i = 0; column->categorical && i < table->rows; i++) {
            double code = cells[i * table->stride + j];
            FUZZ_EXPECT(isnan(code) || (code >= 0 && code < (double)column->category_count));
        }
    }
}

static void check_as_valid(const cli_data *first, cli_command command)
{
    const lin_table *table = &first->set.table;
    cli_schema schema = cli_schema_of_data(first);
    /* The features' names are hints for the second reading, which must not find another header. */
    if (!table->columns[0].name) command.layout.header = LIN_NO;
    cli_data second;
    if (fuzz_read_table(&command, &schema, &second)) {
        FUZZ_EXPECT(second.set.table.rows == table->rows && second.set.table.cols == table->cols);
        const double *a = table->cells, *b = second.set.table.cells;
        for (int64_t i = 0; i < table->rows * table->cols; i++)
            FUZZ_EXPECT(a[i] == b[i] || (isnan(a[i]) && isnan(b[i])));
    }
    cli_data_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *first = "0", *second = " X";
    cli_command command = {.data = fuzz_file("table", data, size)};
    command.columns[CLI_LABEL] = (cli_words){&first, 1, 1};
    /* The length chooses the flags, so that every input is a plain file. */
    command.layout.date_order = size % 3;
    command.layout.decimal_comma = size / 3 % 3;
    if (size % 5 == 1) command.layout.skips = (lin_skips){.starts = {"#", "Total"}, .count = 2};
    if (size % 7 == 1) command.missing = "0";
    if (size % 11 < 3)
        command.columns[(cli_role[]){CLI_GROUP, CLI_WEIGHT, CLI_CATEGORICAL}[size % 11]] =
            (cli_words){&second, 1, 1};

    cli_data table;
    if (fuzz_read_table(&command, NULL, &table) && !table.set.table.row_starts &&
        !table.store.spooled) {
        check_codes(&table.set.table);
        check_as_valid(&table, command);
    }
    cli_data_free(&table);
    return 0;
}
