/*
 * session_keys.h - one session for each key, on all brokers together.
 *
 * Redis has a record of the session that holds each key (lua_session_keys.h). A new session writes
 * itself there, which tells the old holder's broker. The new one is paused until that broker has
 * ended the old one and sent its will, or for two seconds if the broker does not answer. Redis
 * checks each will against the record, so a will that comes too late is not sent at all.
 *
 * A session that begins during an outage is not paused, and acquires its key afterwards. Of two
 * sessions with one key, the one that began later then stays, and the other ends without its will.
 */
#ifndef CRIER_BACKPLANE_SESSION_KEYS_H
#define CRIER_BACKPLANE_SESSION_KEYS_H

#include "broker/backplane/notice.h"

void session_keys_init(struct backplane *backplane);
void session_keys_free(struct backplane *backplane); /* Call this once the pipeline is empty. */

bool session_keys_acquire(struct backend *backend, struct reply_handle handle, struct span key,
                          struct span resumed_id);
void session_keys_release(struct backend *backend, struct reply_handle handle,
                          struct span replaced_id, uint32_t linger_ms);

/* Begin to acquire every key again, because Redis may have lost records or missed changes. */
void session_keys_restore(struct backplane *backplane);

/* Queue the next script that is due. Returns false if there is none, or if it has to wait. */
bool session_keys_renew_one(struct backplane *backplane);

/* Call this when the back plane has gone down. No session waits for its key during an outage. */
void session_keys_resume_all(struct backplane *backplane);

/* These act on a peer's notice of the same name. */
void session_keys_on_taken(struct backplane *backplane, const struct notice *notice);
void session_keys_on_released(struct backplane *backplane, const struct notice *notice);

/* This is what a script needs to check a will. */
struct will_check {
    struct span record; /* This Redis key is empty if the session has no key. */
    char since[NUMBER_TEXT_SIZE], age[NUMBER_TEXT_SIZE];
};

/* Returns false if it is known already that the will of this ended session is not to be sent. */
bool session_keys_allow_will(struct will_check *out, const struct backplane *backplane,
                             struct reply_handle handle);

#endif
