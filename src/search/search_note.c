#include "search/search_note.h"

#include "base/journal.h"
#include "base/json_builder.h"

enum { MOST_CANDIDATES = 500, MOST_FOLDS = 20 };

static void add_candidate(lin_json_builder *json, json_object *list, const lin_findings *found,
                          size_t index)
{
    const lin_scoreboard *board = &found->board;
    const lin_standing *standing = &board->standings[index];
    const lin_candidate *candidate = &found->candidates.items[index];
    json_object *row = lin_json_add_object(json, list, NULL);
    lin_json_add_integer(json, row, "rank", (int64_t)standing->rank);
    lin_json_add_number(json, row, "mean", standing->mean);
    lin_json_add_number(json, row, "deviation", standing->deviation);
    lin_json_add_integer(json, row, "rounds", standing->rounds);
    json_object *parameters = lin_json_add_object(json, row, "parameters");
    for (size_t k = 0; k < candidate->count; k++)
        lin_json_add_string(json, parameters, candidate->keys[k], candidate->values[k]);
    json_object *scores = lin_json_add_array(json, row, "scores");
    for (int fold = 0; board->folds <= MOST_FOLDS && fold < board->folds; fold++)
        lin_json_add_number(json, scores, NULL,
                            board->scores[index * (size_t)board->folds + (size_t)fold]);
}

void lin_note_findings(lin_engine *engine, const lin_findings *found)
{
    lin_journal *journal = lin_events_recording(lin_engine_events(engine));
    if (!journal) return;
    const lin_scoreboard *board = &found->board;
    lin_json_builder json = lin_json_begin();
    lin_json_add_string(&json, json.root, "scoring", *found->scoring ? found->scoring : "score");
    lin_json_add_boolean(&json, json.root, "higher_is_better", board->maximise);
    lin_json_add_integer(&json, json.root, "folds", board->folds);
    lin_json_add_integer(&json, json.root, "count", (int64_t)board->count);
    json_object *list = lin_json_add_array(&json, json.root, "candidates");
    for (size_t i = 0; i < LIN_MIN(board->count, MOST_CANDIDATES); i++)
        add_candidate(&json, list, found, board->order[i]);
    lin_journal_add_note(journal, LIN_TOPIC_SEARCHES, lin_json_end(&json));
}
