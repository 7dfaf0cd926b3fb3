/*
 * roster.h - every session, by number; the live ones also by id and by key. Zeroed, it is empty.
 *
 * A replaced session leaves a grave under its id. Without it, the old client would come back as
 * a fresh session and replace its successor in turn.
 */
#ifndef CRIER_BROKER_ROSTER_H
#define CRIER_BROKER_ROSTER_H

#include "broker/core/session.h"
#include "broker/core/table.h"

struct roster {
    struct index by_number, by_key;
    struct table by_id;
    size_t live_count;
    uint64_t last_number;

    struct index graves;
    struct timers grave_timers;
    size_t grave_count;
};

/* Once it has no session. */
void roster_free(struct roster *roster);

/* Gives the session its number. */
void roster_add(struct roster *roster, struct session *session);
void roster_remove(struct roster *roster, struct session *session);

/* The session becomes live, and no other has its key. False if memory is short. */
bool roster_admit(struct roster *roster, struct session *session);
void roster_retire(struct roster *roster, struct session *session);

struct session *roster_find_id(const struct roster *roster, struct span id);
struct session *roster_find_key(const struct roster *roster, struct span key);

/* In the order of their numbers, in any state. */
struct session *roster_first(const struct roster *roster);
struct session *roster_next(struct session *session);

/* Past `limit` graves, the one that would be forgotten first makes room. */
void roster_bury(struct roster *roster, const struct session *session, instant until, size_t limit);
bool roster_is_buried(const struct roster *roster, struct span id);

/* Forget up to `count` of the graves whose time is over. */
void roster_expire(struct roster *roster, instant now, size_t count);

#endif
