/*
 * events.h - the callbacks that queue an event.
 *
 * With the option `events`, the public calls put one of these in place of a NULL callback. So the
 * engine knows only callbacks, and an event says exactly what a callback would have heard.
 */
#ifndef CRIER_API_EVENTS_H
#define CRIER_API_EVENTS_H

#include "client/lib/api/client.h"

enum {
    /* This handler flag replaces CRIER_ONCE. The handler goes when its first event is taken. */
    CRIER_ONCE_TAKEN = 1 << 30
};

crier_handler_fn crier_queue_message;
crier_reply_fn crier_queue_reply;
crier_call_fn crier_queue_call;
crier_watch_fn crier_queue_change;
crier_update_fn crier_queue_update;

/* Gives the callback, or `stand_in` if the callback is NULL and the client takes events. */
#define CRIER_OR_EVENT(client, callback, stand_in)                                          \
    ((callback) == NULL && (client) != NULL && (client)->engine.options.events ? (stand_in) \
                                                                               : (callback))

/* Let the update of the event that was taken last go on. The client must have such a draft. */
void crier_submit_draft(crier *client);

#endif
