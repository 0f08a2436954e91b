#include "engine/mailbox.h"

#include <stdlib.h>
#include <string.h>

struct lin_letter {
    lin_letter *next;
    lin_channel channel;
    size_t length;
    char text[];
};

static _Thread_local lin_mailbox *own_mailbox;

lin_mailbox *lin_mailbox_redirect(lin_mailbox *mailbox)
{
    lin_mailbox *before = own_mailbox;
    own_mailbox = mailbox;
    return before;
}

lin_mailbox *lin_mailbox_own(void)
{
    return own_mailbox;
}

void lin_mailbox_say(const lin_settings *settings, lin_channel channel, const char *text,
                     size_t length)
{
    if (!settings->output) return;
    if (!own_mailbox) {
        settings->output(settings->output_user, channel, text, length);
        return;
    }
    lin_letter *letter = calloc(1, sizeof *letter + length + 1);
    pthread_mutex_lock(&own_mailbox->mutex);
    if (letter && !own_mailbox->has_lost) {
        *letter = (lin_letter){own_mailbox->newest, channel, length};
        memcpy(letter->text, text, length);
        own_mailbox->newest = letter;
    } else {
        own_mailbox->has_lost = true;
        free(letter);
    }
    pthread_mutex_unlock(&own_mailbox->mutex);
}

void lin_mailbox_deliver(lin_mailbox *mailbox, const lin_settings *settings, lin_mailbox *onward)
{
    lin_letter *oldest = NULL;
    pthread_mutex_lock(&mailbox->mutex);
    for (lin_letter *letter; (letter = mailbox->newest); oldest = letter) {
        mailbox->newest = letter->next;
        letter->next = oldest;
    }
    pthread_mutex_unlock(&mailbox->mutex);

    lin_mailbox *before = lin_mailbox_redirect(onward);
    for (lin_letter *letter; (letter = oldest); free(letter)) {
        oldest = letter->next;
        lin_mailbox_say(settings, letter->channel, letter->text, letter->length);
    }
    lin_mailbox_redirect(before);
}

lin_status lin_mailbox_status(const lin_mailbox *mailbox, lin_error *err)
{
    return mailbox->has_lost ? lin_fail_memory(err) : LIN_OK;
}
