/* mailbox.h: holds what worker threads say, since the user's output function may be called only on
 * the thread that called the library.
 *
 * Threads: any may post; one delivers.
 * Failure: a letter that finds no memory is lost with all after it, and the status then says so. */
#ifndef LIN_ENGINE_MAILBOX_H
#define LIN_ENGINE_MAILBOX_H

#include "engine/settings.h"

#include <pthread.h>

typedef struct lin_letter lin_letter;

typedef struct lin_mailbox {
    pthread_mutex_t mutex;
    lin_letter *newest;
    bool has_lost;
} lin_mailbox;

#define LIN_EMPTY_MAILBOX                                                                          \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER                                                         \
    }

/* From now on what this thread says goes there, or straight out for NULL. Returns where it went. */
lin_mailbox *lin_mailbox_redirect(lin_mailbox *mailbox);
lin_mailbox *lin_mailbox_own(void);
/* Passes the text to the settings' output function, or to this thread's mailbox. */
void lin_mailbox_say(const lin_settings *settings, lin_channel channel, const char *text,
                     size_t length);
/* Says all that is there, in order, as a thread whose own mailbox is `onward`. */
void lin_mailbox_deliver(lin_mailbox *mailbox, const lin_settings *settings, lin_mailbox *onward);
/* Once no thread posts any more. */
LIN_CHECKED lin_status lin_mailbox_status(const lin_mailbox *mailbox, lin_error *err);

#endif
