/* libsvm lines, as a training file and then for a model with half as many features. */
#include "fuzz/tables.h"

#include <math.h>

static void check_rows(const lin_data_set *set)
{
    const lin_table *table = &set->table;
    FUZZ_EXPECT(table->row_starts[0] == 0);
    for (int64_t i = 0; i < table->rows; i++) {
        FUZZ_EXPECT(isfinite(set->targets.labels[i]));
        FUZZ_EXPECT(!set->targets.weights || set->targets.weights[i] >= 0);
        FUZZ_EXPECT(table->row_starts[i] <= table->row_starts[i + 1]);
        int32_t previous = -1;
        for (int64_t at = table->row_starts[i]; at < table->row_starts[i + 1]; at++) {
            FUZZ_EXPECT(table->indices[at] > previous && table->indices[at] < table->cols);
            previous = table->indices[at];
        }
    }
    if (set->targets.group_starts)
        FUZZ_EXPECT(set->targets.group_starts[set->targets.group_count] == table->rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *dropped = "1";
    cli_command command = {.data = fuzz_file("table", data, size)};
    if (size % 4 == 1) command.columns[CLI_DROP] = (cli_words){&dropped, 1, 1};

    cli_data whole, narrow;
    if (fuzz_read_table(&command, NULL, &whole) && whole.set.table.row_starts) {
        check_rows(&whole.set);
        cli_schema schema = cli_schema_of_data(&whole);
        schema.feature_count /= 2;
        FUZZ_EXPECT(fuzz_read_table(&command, &schema, &narrow));
        FUZZ_EXPECT(narrow.set.table.rows == whole.set.table.rows);
        check_rows(&narrow.set);
        cli_data_free(&narrow);
    }
    cli_data_free(&whole);
    return 0;
}
