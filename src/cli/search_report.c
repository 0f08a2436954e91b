#include "cli/search_report.h"

#include "base/number.h"
#include "cli/trees.h"
#include "io/output.h"
#include "io/whole_file.h"
#include "report/csv_cell.h"

#include <math.h>

enum { PLAIN_LINES = 10, BYTES_PER_WRITE = 1 << 20 };

bool cli_report_fits(void *user, size_t fits_done, size_t fits)
{
    size_t *shown = user;
    if (*cli_clear_line())
        (void)fprintf(stderr, "%s%zu of %zu fits", cli_clear_line(), fits_done, fits);
    else if (fits_done * PLAIN_LINES / fits > *shown * PLAIN_LINES / fits)
        cli_note("%zu of %zu fits", fits_done, fits);
    *shown = fits_done;
    return cli_check_interrupt(NULL) == LIN_OK;
}

void cli_print_ranking(const lin_findings *found, FILE *stream)
{
    const lin_scoreboard *board = &found->board;
    (void)fprintf(stream, "%4s %12s %12s %6s  parameters\n", "rank", found->scoring, "deviation",
                  "rounds");
    for (size_t i = 0; i < board->count; i++) {
        const lin_standing *standing = &board->standings[board->order[i]];
        const lin_candidate *candidate = &found->candidates.items[board->order[i]];
        bool scored = !isnan(standing->mean); /* and printf would show a NaN's sign */
        (void)fprintf(stream, "%4zu %12.6g %12.3g %6d", standing->rank,
                      scored ? standing->mean : NAN, scored ? standing->deviation : NAN,
                      standing->rounds);
        for (size_t k = 0; k < candidate->count; k++)
            (void)fprintf(stream, "%s%s=%s", k ? " " : "  ", candidate->keys[k],
                          candidate->values[k]);
        (void)fputc('\n', stream);
    }
}

static void add_score(lin_text *text, double score)
{
    char digits[LIN_NUMBER_TEXT_SIZE] = "";
    if (isfinite(score)) lin_format_double(score, digits);
    lin_text_printf(text, ",%s", digits);
}

/* All candidates of a command vary the same keys. */
static void add_heading(lin_text *text, const lin_findings *found)
{
    const lin_candidate *first = found->candidates.items;
    lin_text_add(text, "rank,");
    lin_add_report_cell(text, found->scoring);
    lin_text_add(text, ",deviation,rounds");
    for (size_t k = 0; k < first->count; k++) {
        lin_text_add(text, ",");
        lin_add_report_cell(text, first->keys[k]);
    }
    for (int fold = 1; fold <= found->board.folds; fold++)
        lin_text_printf(text, ",fold_%d", fold);
    lin_text_add(text, "\n");
}

static void add_standing(lin_text *text, const lin_findings *found, size_t index)
{
    const lin_scoreboard *board = &found->board;
    const lin_standing *standing = &board->standings[index];
    const lin_candidate *candidate = &found->candidates.items[index];
    lin_text_printf(text, "%zu", standing->rank);
    add_score(text, standing->mean);
    add_score(text, standing->deviation);
    lin_text_printf(text, ",%d", standing->rounds);
    for (size_t k = 0; k < candidate->count; k++) {
        lin_text_add(text, ",");
        lin_add_report_cell(text, candidate->values[k]);
    }
    for (size_t fold = 0; fold < (size_t)board->folds; fold++)
        add_score(text, board->scores[index * (size_t)board->folds + fold]);
    lin_text_add(text, "\n");
}

lin_status cli_write_ranking(const lin_findings *found, const char *path, lin_error *err)
{
    lin_text text = {0};
    add_heading(&text, found);
    for (size_t i = 0; i < found->board.count; i++)
        add_standing(&text, found, found->board.order[i]);
    lin_status status = lin_text_status(&text, err);
    if (status == LIN_OK) status = lin_write_whole_file(path, text.data, text.length, err);
    lin_text_free(&text);
    return status;
}

static lin_status write_rows(const lin_findings *found, int64_t rows, lin_output *output,
                             lin_text *text, lin_error *err)
{
    const float *value = found->out_of_fold;
    for (int64_t row = 0; row < rows; row++) {
        for (int k = 1; k <= found->outputs; k++) {
            cli_add_float(text, *value++);
            lin_text_add(text, k < found->outputs ? "," : "\n");
        }
        LIN_TRY(lin_text_status(text, err));
        if (text->length < BYTES_PER_WRITE && row + 1 < rows) continue;
        LIN_TRY(cli_check_interrupt(err));
        LIN_TRY(lin_output_write(output, text->data, text->length, err));
        text->length = 0;
    }
    LIN_TRY(lin_output_finish(output, err));
    return lin_output_commit(output, err);
}

lin_status cli_write_out_of_fold(const lin_findings *found, int64_t rows, const char *path,
                                 lin_error *err)
{
    lin_output output;
    lin_text text = {0};
    lin_status status = lin_output_open(path, LIN_REPLACE_FILE, &output, err);
    if (status == LIN_OK) status = write_rows(found, rows, &output, &text, err);
    lin_output_close(&output);
    lin_text_free(&text);
    return status;
}
