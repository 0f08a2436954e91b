#include "graph/history.h"

#include <stdlib.h>
#include <string.h>

lin_status lin_history_new(const lin_node *node, const char *origin, lin_history **out,
                           lin_error *err)
{
    size_t length = origin ? strlen(origin) : 0;
    lin_history *history = *out = calloc(1, sizeof *history + length + 1);
    if (!history) return lin_fail_memory(err);
    history->owners = 1;
    history->key = node->key;
    history->serial = node->serial;
    history->op = node->op;
    memcpy(history->params, node->params, sizeof node->params);
    if (origin) memcpy(history->origin, origin, length + 1);
    for (int i = 0; i < LIN_MAX_INPUTS && node->inputs[i]; i++) {
        history->inputs[i] = node->inputs[i]->history;
        history->inputs[i]->owners++;
        history->key = lin_hash_after(history->inputs[i]->key, &history->key, sizeof(lin_key));
    }
    return LIN_OK;
}

/* Without recursion: a history is as deep as its loop was long. */
void lin_history_release(lin_history *history)
{
    if (!history || --history->owners > 0) return;
    while (history) {
        lin_history *next = history->next_dead;
        for (int i = 0; i < LIN_MAX_INPUTS; i++) {
            lin_history *input = history->inputs[i];
            if (!input || --input->owners > 0) continue;
            input->next_dead = next;
            next = input;
        }
        free(history);
        history = next;
    }
}
