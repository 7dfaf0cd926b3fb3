/*
 * takeover.c - a key passes from one session to a newer one, on this broker or on another.
 *
 * A session that replaces one on its own broker acquires the key from the back end only after the
 * old session has released it there.
 */
#include "broker/core/ops/takeover.h"

#include "broker/base/minmax.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/registry.h"

static void end_as_replaced(struct session *session)
{
    session_add_tombstone(session, CRIER_CODE_REPLACED);
    session_fail(session, 0, CRIER_CODE_REPLACED, REPLACED_CAUSE);
}

void ops_replace_session(struct session *session, struct session *old)
{
    struct reply_handle handle = {session, 0};
    end_as_replaced(old);
    session_release_key(old);
    old->extras->successor = session;
    session->extras->predecessor_count = (uint8_t)(old->extras->predecessor_count + 1);
    broker_delay_ending(handle);
    broker_keep_handle(handle);
    broker_pause_session(handle);
}

void ops_acquire_key(struct backend *backend, struct session *session, struct span resumed_id)
{
    if (backend->acquire_key == NULL || session_key(session).size == 0)
        return;
    if (resumed_id.size != CRIER_SESSION_ID_SIZE)
        resumed_id.size = 0;
    if (!backend->acquire_key(backend, (struct reply_handle){session, 0}, session_key(session),
                              resumed_id))
        session_close_later(session);
}

void ops_pass_key_on(struct backend *backend, struct session *session)
{
    struct span id = session_id(session);
    session_release_key(session);
    if (backend->release_key != NULL && session_key(session).size > 0) {
        bool was_replaced = session_find_tombstone(session->all, id) == CRIER_CODE_REPLACED;
        backend->release_key(backend, (struct reply_handle){session, 0},
                             was_replaced ? id : span_of(""), session->linger_ms);
    }
    struct reply_handle successor = {session->extras->successor, 0};
    if (successor.session == NULL)
        return;
    for (struct session *later = successor.session; later != NULL; later = later->extras->successor)
        later->extras->predecessor_count--;
    session->extras->successor = NULL;
    ops_acquire_key(backend, successor.session, span_of(""));
    broker_resume_ending(successor);
    broker_release_handle(successor);
}

/*
 * A client that has moved is treated as if it had resumed: its old connection closes with no ERROR,
 * and no tombstone is left. So a stale HELLO that arrives late cannot lock the client out.
 */
enum takeover broker_end_for_successor(struct reply_handle handle, struct span resumed_id)
{
    struct session *session = handle.session;
    if (session->state == SESSION_ENDED)
        return TAKEOVER_ENDING;
    if (session_find_same_key(session) != session)
        return TAKEOVER_NONE;
    if (session_find_by_id(session->all, resumed_id) != session) {
        end_as_replaced(session);
        return TAKEOVER_REPLACED;
    }
    session_end(session, "its client has moved to another broker");
    return TAKEOVER_MOVED;
}

void broker_note_replaced(struct broker *broker, struct span id, uint64_t linger_ms)
{
    struct sessions *all = &broker->all;
    if (session_find_tombstone(all, id) == CRIER_CODE_UNKNOWN)
        session_add_tombstone_for_id(all, id, CRIER_CODE_REPLACED,
                                     (uint32_t)MIN(linger_ms, all->limits.max_linger_ms));
}
