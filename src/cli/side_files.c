/* DATA.weight and DATA.query, which stand in for columns that the data lack. */
#include "cli/data.h"

#include "base/consensus.h"
#include "io/fields.h"
#include "io/paths.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

typedef struct side_file {
    cli_data *data;
    cli_role role;
    int64_t rows; /* that its lines cover so far */
} side_file;

static lin_status add_line(side_file *self, const lin_part *part, lin_span line, lin_error *err)
{
    cli_data *data = self->data;
    bool counts = self->role == CLI_GROUP;
    double value;
    if (!lin_parse_cell(lin_trim(line), &value) ||
        (counts && !(value >= 1 && value <= INT32_MAX && value == floor(value))))
        return lin_fail_at(err, part, line, "%s is not %s", lin_quote(line).text,
                           counts ? "a number of rows" : "a number");
    float weight = (float)value;
    const char *fault = cli_target_fault(self->role, weight);
    if (fault)
        return lin_fail_at(err, part, line, "the weight of row %" PRId64 " %s", self->rows + 1,
                           fault);

    int64_t first = self->rows;
    self->rows += counts ? (int64_t)value : 1;
    int64_t end = LIN_MIN(self->rows, data->first_row + data->set.table.rows);
    for (int64_t i = LIN_MAX(first, data->first_row); i < end; i++) {
        LIN_TRY(cli_store_append(&data->store, self->role,
                                 counts ? (void *)&first : (void *)&weight, 1, err));
        if (i % (1 << 16) == 0) LIN_TRY(cli_relieve_heap(data, err));
    }
    return LIN_OK;
}

static lin_status add_lines(side_file *self, lin_feed *feed, lin_error *err)
{
    for (;;) {
        lin_cursor cursor = lin_cursor_at_start(&feed->window);
        for (lin_span line; lin_cursor_next_filled_line(&cursor, &line);)
            LIN_TRY(add_line(self, cursor.part, line, err));
        if (feed->last) return cli_relieve_heap(self->data, err);
        LIN_TRY(lin_feed_next(feed, err));
    }
}

lin_status cli_find_side_file(const char *data, cli_role role, lin_path *out, lin_error *err)
{
    const char *ending = role == CLI_GROUP ? "query" : "weight", *dot = strrchr(data, '.');
    LIN_TRY(lin_path_format(out, err, "%.*s.%s", lin_path_length(data), data, ending));
    if (access(out->text, F_OK) == 0 || !dot || strcmp(dot, ".gz") != 0) return LIN_OK;
    return lin_path_format(out, err, "%.*s.%s", (int)(dot - data), data, ending);
}

static lin_status read_side_file(cli_data *data, cli_role role, lin_error *err)
{
    lin_path path;
    LIN_TRY(cli_find_side_file(data->path, role, &path, err));
    bool has_column = cli_store_count(&data->store, role) > 0,
         exists = access(path.text, F_OK) == 0;
    LIN_TRY(lin_ranks_any(data->ranks, &has_column, err));
    LIN_TRY(lin_ranks_any(data->ranks, &exists, err));
    if (has_column || !exists) return LIN_OK;

    side_file self = {data, role, 0};
    lin_feed feed;
    lin_feed_options options = cli_feed_options(data);
    options.encoding = NULL;
    lin_status status = lin_feed_open(path.text, &options, &feed, err);
    if (status == LIN_OK) status = add_lines(&self, &feed, err);
    lin_feed_close(&feed);
    LIN_TRY(status);
    if (self.rows != cli_total_rows(data))
        return lin_fail(err, LIN_ERR_SHAPE, "%s covers %" PRId64 " rows, but %s has %" PRId64,
                        path.text, self.rows, data->path, cli_total_rows(data));
    cli_note("%s are read from %s", role == CLI_GROUP ? "groups" : "weights", path.text);
    return LIN_OK;
}

lin_status cli_read_side_files(cli_data *data, lin_error *err)
{
    LIN_TRY(read_side_file(data, CLI_WEIGHT, err));
    return read_side_file(data, CLI_GROUP, err);
}
