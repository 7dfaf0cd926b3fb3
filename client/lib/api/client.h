/*
 * client.h - the client behind the public handle, which is an engine and the state of its caller.
 */
#ifndef CRIER_API_CLIENT_H
#define CRIER_API_CLIENT_H

#include "client/lib/platform/system.h"
#include "client/lib/session/engine.h"
#include "client/lib/session/updates.h"

struct crier {
    struct crier_engine engine;
    bool is_polling; /* A call that runs callbacks is under way. */
    double close_timeout;
    int *owner; /* The process that last sent or polled. See crier_owner_new(). */
    char checked_topic[CRIER_MAX_TOPIC + 1]; /* The last valid topic that was sent to. */
    size_t checked_size;

    crier_draft draft;   /* This is zeroed unless the program has just taken an update's event. */
    int64_t lost_events; /* Memory was short for these, and the program has not been told. */
    crier_event loss_event;
    crier_status loss_status;
};

/* Copy the program's options, check them and fill in the defaults. Returns 0 or a negative code. */
int crier_options_complete(crier_options *out, const crier_options *given);

/*
 * Make a client that runs in this environment, with options from crier_options_complete().
 * The transport is destroyed with the client, or at once if this fails. Returns 0 or CRIER_ENOMEM.
 */
int crier_client_new(crier **out, const struct crier_addresses *servers,
                     const crier_options *options, const struct crier_environment *environment);
void crier_client_free(crier *client);

/* Queue a copy of the event, or count it as lost if memory is short. */
void crier_client_queue_event(crier *client, const crier_event *event);

/*
 * Every call that sends or polls begins with this. A child process that does either has taken the
 * connection over, as a daemon does. One that only closes the client must leave it to its parent.
 */
static inline void crier_client_claim(crier *client)
{
    *client->owner = CRIER_THIS_PROCESS;
}

#endif
