#include "search/scoreboard.h"

#include <math.h>
#include <stdlib.h>

lin_status lin_scoreboard_open(lin_scoreboard *board, size_t count, int folds, bool maximise,
                               lin_error *err)
{
    size_t fits = count * (size_t)folds;
    *board = (lin_scoreboard){.count = count,
                              .folds = folds,
                              .maximise = maximise,
                              .standings = calloc(count, sizeof(lin_standing)),
                              .best = count,
                              .order = calloc(count, sizeof(size_t)),
                              .scores = calloc(fits, sizeof(double)),
                              .rounds = calloc(fits, sizeof(int)),
                              .predictions = calloc(fits, sizeof(lin_buffer *))};
    bool whole = board->standings && board->order && board->scores && board->rounds;
    return whole && board->predictions ? LIN_OK : lin_fail_memory(err);
}

static void drop_predictions_of(lin_scoreboard *board, size_t candidate)
{
    lin_buffer **own = board->predictions + candidate * (size_t)board->folds;
    for (int fold = 0; fold < board->folds; fold++) {
        lin_buffer_release(own[fold]);
        own[fold] = NULL;
    }
}

void lin_scoreboard_drop_predictions(lin_scoreboard *board)
{
    for (size_t i = 0; board->predictions && i < board->count; i++)
        drop_predictions_of(board, i);
}

void lin_scoreboard_free(lin_scoreboard *board)
{
    lin_scoreboard_drop_predictions(board);
    free(board->standings);
    free(board->order);
    free(board->scores);
    free(board->rounds);
    free(board->predictions);
}

/* Below 0 if `a` has the better mean. */
static int compare_means(const lin_scoreboard *board, size_t a, size_t b)
{
    double first = board->standings[a].mean, second = board->standings[b].mean;
    if (isnan(first) || isnan(second)) return !isnan(second) - !isnan(first);
    return ((first > second) - (first < second)) * (board->maximise ? -1 : 1);
}

static int by_merit(const void *first, const void *second, void *board)
{
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    int order = compare_means(board, a, b);
    return order ? order : (a > b) - (a < b);
}

static void complete(lin_scoreboard *board, size_t candidate)
{
    lin_standing *standing = &board->standings[candidate];
    size_t first = candidate * (size_t)board->folds, end = first + (size_t)board->folds;
    double sum = 0, squares = 0, rounds = 0;
    for (size_t at = first; at < end; at++) {
        sum += board->scores[at];
        rounds += board->rounds[at];
    }
    standing->mean = sum / board->folds;
    standing->rounds = (int)round(rounds / board->folds);
    for (size_t at = first; at < end; at++)
        squares += (board->scores[at] - standing->mean) * (board->scores[at] - standing->mean);
    standing->deviation = sqrt(squares / board->folds);

    size_t loser = candidate;
    if (board->best == board->count || by_merit(&candidate, &board->best, board) < 0) {
        loser = board->best;
        board->best = candidate;
    }
    if (loser < board->count) drop_predictions_of(board, loser);
}

lin_status lin_keep_predictions(lin_memory *memory, const void *predictions, size_t bytes,
                                lin_buffer **out, lin_error *err)
{
    void *kept = NULL;
    LIN_TRY(lin_buffer_new(memory, bytes, LIN_NOWHERE, out, err));
    LIN_TRY(lin_buffer_pin(*out, LIN_HOST, LIN_WRITE, &kept, err));
    memcpy(kept, predictions, bytes);
    lin_buffer_unpin(*out, LIN_HOST);
    return LIN_OK;
}

lin_status lin_scoreboard_add(lin_scoreboard *board, lin_memory *memory, const lin_fit *fit,
                              lin_error *err)
{
    size_t at = fit->candidate * (size_t)board->folds + (size_t)fit->fold;
    board->scores[at] = fit->score;
    board->rounds[at] = fit->rounds;
    if (fit->predictions)
        LIN_TRY(lin_keep_predictions(memory, fit->predictions, fit->bytes, &board->predictions[at],
                                     err));
    if (++board->standings[fit->candidate].folds_done == board->folds)
        complete(board, fit->candidate);
    return LIN_OK;
}

void lin_scoreboard_rank(lin_scoreboard *board)
{
    size_t *order = board->order;
    for (size_t i = 0; i < board->count; i++)
        order[i] = i;
    qsort_r(order, board->count, sizeof *order, by_merit, board);
    for (size_t i = 0; i < board->count; i++) {
        bool tied = i > 0 && compare_means(board, order[i - 1], order[i]) == 0;
        board->standings[order[i]].rank = tied ? board->standings[order[i - 1]].rank : i + 1;
    }
}

static lin_status add_fold(lin_buffer *predictions, const lin_row_list *rows, int outputs,
                           int32_t *times, float *means, lin_error *err)
{
    void *address = NULL;
    LIN_TRY(lin_buffer_pin(predictions, LIN_HOST, LIN_READ, &address, err));
    const float *value = address;
    for (size_t i = 0; i < rows->count; i++) {
        int32_t seen = ++times[rows->items[i]];
        float *mean = means + (int64_t)rows->items[i] * outputs;
        for (int k = 0; k < outputs; k++, value++)
            mean[k] = seen == 1 ? *value : mean[k] + (*value - mean[k]) / (float)seen;
    }
    lin_buffer_unpin(predictions, LIN_HOST);
    return LIN_OK;
}

lin_status lin_scoreboard_out_of_fold(const lin_scoreboard *board, const lin_folds *folds,
                                      int64_t rows, int outputs, float **out, lin_error *err)
{
    float *means = *out = malloc((size_t)(rows * outputs) * sizeof *means);
    int32_t *times = means ? calloc((size_t)rows, sizeof *times) : NULL;
    if (!times) return lin_fail_memory(err);
    for (int64_t i = 0; i < rows * outputs; i++)
        means[i] = NAN;
    lin_buffer *const *best = board->predictions + board->best * (size_t)board->folds;
    lin_row_list list = {0};
    lin_status status = LIN_OK;
    for (int fold = 0; status == LIN_OK && fold < folds->count; fold++) {
        status = lin_folds_list(folds, fold, LIN_HELD_OUT_ROWS, &list, err);
        if (status == LIN_OK) status = add_fold(best[fold], &list, outputs, times, means, err);
    }
    free(list.items);
    free(times);
    return status;
}
