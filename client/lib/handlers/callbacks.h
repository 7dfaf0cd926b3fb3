/*
 * callbacks.h - what every call into the program's handlers and reply callbacks goes through.
 *
 * A function that runs a callback may find afterwards that handlers have come or gone, that frames
 * were queued or written, or that the client is closing. The connection and the session do not
 * change, because a callback cannot poll.
 */
#ifndef CRIER_HANDLERS_CALLBACKS_H
#define CRIER_HANDLERS_CALLBACKS_H

#include <crier/crier.h>

struct crier_callbacks {
    crier *client;            /* This is only passed on to the program. */
    unsigned count;           /* This many have run in the current call of the program's. */
    crier_handle handle;      /* The handler, service or watch whose callback ran last. */
    bool is_muted;            /* A callback closed the client, and may have freed the owners. */
    const char *failure_text; /* This is NULL unless a reply callback is hearing of a failure. */
};

/* Returns whether a callback of the program's may run now, and if so counts it. */
static inline bool crier_callback_begin(struct crier_callbacks *callbacks)
{
    callbacks->count += !callbacks->is_muted;
    return !callbacks->is_muted;
}

/* The same, for the callback of a handler, service or watch. */
static inline bool crier_callback_begin_for(struct crier_callbacks *callbacks, crier_handle handle)
{
    callbacks->handle = handle;
    return crier_callback_begin(callbacks);
}

/* What a request came to: a message, or a negative result and perhaps the reason in words. */
struct crier_outcome {
    int result;
    const crier_message *message;
    const char *reason;
};

static inline const char *crier_outcome_reason(struct crier_outcome outcome)
{
    return outcome.reason != NULL ? outcome.reason : crier_strerror(outcome.result);
}

/* Accepts a NULL `on_reply`. */
static inline void crier_call_reply(struct crier_callbacks *callbacks, crier_reply_fn *on_reply,
                                    struct crier_outcome outcome, void *owner)
{
    if (on_reply == NULL || !crier_callback_begin(callbacks))
        return;
    const char *outer_text = callbacks->failure_text; /* crier_close() nests callbacks. */
    callbacks->failure_text = outcome.result < 0 ? crier_outcome_reason(outcome) : NULL;
    on_reply(callbacks->client, outcome.result, outcome.message, owner);
    callbacks->failure_text = outer_text;
}

#endif
