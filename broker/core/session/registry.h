/*
 * registry.h - finding a session by its number, its id or its key.
 *
 * A replaced or kicked session leaves a tombstone under its id. Without it, the old client would
 * come back as a fresh session and replace its successor in turn.
 */
#ifndef CRIER_BROKER_REGISTRY_H
#define CRIER_BROKER_REGISTRY_H

#include "broker/core/auth/users.h"
#include "broker/core/session/accounts.h"

struct tombstone {
    struct index_node by_id;
    struct timer timer;
    enum crier_code code;
    uint8_t id[CRIER_SESSION_ID_SIZE];
};

/* Returns a session that awaits its HELLO, with the next number; or NULL if memory is short. */
struct session *session_new(struct sessions *all);
void session_free(struct session *session);

/* The session takes the reference to `login`, which may be NULL, in place of the one it has. */
void session_set_login(struct session *session, struct login *login);

/* Have the login's expiry and rate take effect in a session that has its account. */
void session_apply_login(struct session *session, const struct broker_desc *clocks);

static inline struct login *session_login(const struct session *session)
{
    return CONTAINER_OR_NULL(session->user, struct login, user);
}

/* Copy in the name and the key, and open the account. Returns false if memory is short. */
bool session_set_name(struct session *session, struct span name, struct span key);

/* Returns the session's extras, which it allocates if need be; or NULL if memory is short. */
struct session_extras *session_open_extras(struct session *session);

/* Returns how much memory a copy of this will takes. */
size_t session_will_size(const struct store_request *message);

/* Replace the will with a copy of this one. If memory is short, keep the old and fail. */
bool session_set_will(struct session *session, const struct store_request *message, bool is_cached);
void session_forget_will(struct session *session);

/* Make the session live. No other may have its key. Returns false if memory is short. */
bool session_register(struct session *session);

/* The session can no longer be resumed. It keeps its key until it is finished or replaced. */
void session_unregister(struct session *session);
void session_release_key(struct session *session);

/* Nobody can resume the live session any more. */
void session_forget_id(struct session *session);

/* Note that the session has lost its connection. */
void session_note_disconnection(struct session *session);

/* These return NULL where there is no such session. */
struct session *session_find_by_id(const struct sessions *all, struct span id);
struct session *session_find_same_key(const struct session *session);
struct session *session_longest_disconnected(const struct account *account);

/* These go through the sessions, in any state, in the order of their numbers. */
struct session *session_first(const struct sessions *all);
struct session *session_next(struct session *session);
struct session *session_at_or_after(const struct sessions *all, struct span number);

/* With max_clients tombstones already, the one that would expire first is forgotten. */
void session_add_tombstone(const struct session *session, enum crier_code code);
void session_add_tombstone_for_id(struct sessions *all, struct span id, enum crier_code code,
                                  uint32_t linger_ms);

/* Add a tombstone for a new id, whatever the limits. Returns false if memory is short. */
bool session_put_tombstone(struct sessions *all, struct span id, enum crier_code code, instant end);

/* Returns the code that the session with this id ended with, or CRIER_CODE_UNKNOWN. */
enum crier_code session_find_tombstone(const struct sessions *all, struct span id);

/* Forget one tombstone that has expired by `now`. Returns false if there is none. */
bool session_expire_tombstone(struct sessions *all, instant now);

/* Call this once no session is left. */
void session_free_registry(struct sessions *all);

#endif
