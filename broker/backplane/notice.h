/*
 * notice.h - what brokers tell each other about themselves, calls, kicks and sessions' keys.
 *
 * A notice is an envelope of kind NOTICE. Every type has the same MessagePack values, back to back,
 * in the order of struct notice; the body is all that is left. A type that is not known is ignored.
 * A notice goes to one broker's inbox or to all brokers, and never through a key, so calls go on
 * while Redis refuses writes.
 */
#ifndef CRIER_BACKPLANE_NOTICE_H
#define CRIER_BACKPLANE_NOTICE_H

#include "broker/backplane/pipeline.h"

/* These values are sent between brokers, so they never change. */
enum notice_type {
    NOTICE_HEARTBEAT,
    NOTICE_LIST, /* The receiver is to send SERVED for each of its patterns, and then LISTED. */
    NOTICE_LISTED,
    NOTICE_SERVED,    /* The sender serves the pattern `name`, and can take `amount` calls. */
    NOTICE_UNSERVED,  /* The sender no longer serves the pattern `name`. */
    NOTICE_CALL,      /* `name` is the served pattern, `amount` the timeout, and `body` the args. */
    NOTICE_LAST_CALL, /* This is a CALL after which the sender waits for another SERVED. */
    NOTICE_OUTCOME,   /* `amount` is an enum call_result. A call that is returned has its `name`. */
    NOTICE_KICK,      /* `name` is the user, and `amount` the ban in ms. */

    /*
     * Format 3 adds the rest. The sender's session `serial` has taken the key of the receiver's
     * session whose number is `body`, and waits if `amount` is 1. Its HELLO named the id `name`.
     */
    NOTICE_KEY_TAKEN,
    NOTICE_KEY_RELEASED, /* The receiver's session `serial` need wait no longer. */
    NOTICE_REPLACED,     /* For `amount` ms, resuming the session with the id `name` is refused. */
};

struct notice {
    uint64_t type;
    uint64_t inbox;  /* This is the number of the sender's inbox, which notice_send() fills in. */
    uint64_t serial; /* This names a call on its caller's broker, or a session. */
    uint64_t amount;
    struct span name, topic, sender, body;
};

/* No inbox has this number. */
#define ALL_PEERS 0

/* Returns false if the bytes are not a notice that a broker could have sent. */
bool notice_read(struct notice *out, struct span bytes);

/* Append the notice's envelope, for a script that chooses who gets it. */
void notice_pack(struct crier_buffer *out, struct backplane *backplane,
                 const struct notice *notice);

/*
 * Queue a notice for the broker with this inbox, or for ALL_PEERS. During an outage it is dropped.
 * If it cannot be queued, the uplink fails, so a peer that misses a notice always loses this
 * broker.
 */
void notice_send(struct backplane *backplane, uint64_t inbox, const struct notice *notice);

/*
 * Queue a notice for all peers; `done` gets [the number of brokers that were sent it, this one
 * included]. The back plane must be up. Returns false, and the uplink fails, if memory is short.
 */
bool notice_broadcast(struct backplane *backplane, const struct notice *notice, command_done *done,
                      void *context);

#endif
