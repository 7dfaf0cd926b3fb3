/*
 * takeover.h - a key passes from one session to a newer one, on this broker or on another.
 */
#ifndef CRIER_BROKER_TAKEOVER_H
#define CRIER_BROKER_TAKEOVER_H

#include "broker/core/state.h"

#define REPLACED_CAUSE "a newer session has this one's key"

/* Replaced sessions finish one by one, and with a back plane each takes round trips to Redis. */
enum {
    MAX_PREDECESSORS = 100
};

/*
 * End `old`, unless it has ended already, and give its key to `session`. None of the new session's
 * requests takes effect before the old one's owned entries have gone and its will has been sent.
 */
void ops_replace_session(struct session *session, struct session *old);

/* Take a new session's key, if it has one, from the other brokers. `resumed_id` may be empty. */
void ops_acquire_key(struct backend *backend, struct session *session, struct span resumed_id);

/* Give up the key of an ended session whose will has been sent, and let any successor go on. */
void ops_pass_key_on(struct backend *backend, struct session *session);

#endif
