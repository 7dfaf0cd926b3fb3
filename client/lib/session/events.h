/*
 * events.h - the queue of events that wait for crier_next_event().
 *
 * A record holds an event and all that the event points to, and never moves. The queue takes any
 * record, so no event is refused. Instead, the engine stops making events while the queue is full.
 */
#ifndef CRIER_SESSION_EVENTS_H
#define CRIER_SESSION_EVENTS_H

#include "client/lib/handlers/message.h"
#include "client/lib/session/state.h"

struct crier_record {
    crier_event event;
    union {
        crier_message message;
        crier_status status;
    };
    size_t size;                       /* This counts the bytes behind the struct too. */
    struct crier_chunk *message_chunk; /* If not NULL, an earlier record here has the message. */
    struct crier_update *update;       /* The update that waits for this event, or NULL. */
    struct crier_list reply_link;      /* Only a reply is in a list, and only until cancelled. */
    bool is_cancelled;
};

void crier_events_init(struct crier_events *events);

/* Discard every event, the one that the program holds included. */
void crier_events_clear(struct crier_engine *engine);

/*
 * Queue a copy of the event, with copies of its message, status and failure text. Returns NULL if
 * memory is short, or if the client is closing and so has no use for events.
 */
struct crier_record *crier_events_add(struct crier_engine *engine, const crier_event *event);

/* The same for the message that is being delivered, which is copied once for all its handlers. */
struct crier_record *crier_events_add_delivery(struct crier_engine *engine,
                                               const crier_event *event);

/* Free the record that was taken last, and take the oldest. Returns NULL if there is none. */
struct crier_record *crier_events_take(struct crier_engine *engine);

/* Cancel the queued replies of this owner, and return how many there were. */
int crier_events_remove_owner(struct crier_events *events, const void *owner);

/* A loop that may make an event in each turn ends when this returns true. */
static inline bool crier_must_pause(const struct crier_engine *engine, double deadline)
{
    return engine->events.is_full || engine->environment.now() >= deadline;
}

#endif
