/*
 * lifecycle.c - how a session loses its connection, lingers, resumes and ends.
 */
#include "broker/core/session/lifecycle.h"

#include "broker/core/session/connection.h"
#include "broker/core/session/hold.h"
#include "broker/core/session/pace.h"
#include "broker/core/session/registry.h"
#include "proto/pack.h"

enum {
    KICK_RETRY_MS = 10
};

struct crier_buffer *session_begin_error(struct sessions *all, uint32_t id, enum crier_code code,
                                         const char *cause, size_t extra_fields)
{
    crier_frame_begin(&all->frame, CRIER_OP_ERROR, id, 2 + extra_fields);
    crier_pack_str(&all->frame, span_of(crier_code_name(code)));
    crier_pack_str(&all->frame, span_of(cause));
    return &all->frame;
}

void session_free_if_unused(struct session *session)
{
    if (session->state != SESSION_ENDED || session->connection != NULL)
        return;
    if (session->kept_handles == 0)
        session_free(session);
    else
        crier_stream_reset(&session->stream, &session->all->pool);
}

static void begin_closing(struct connection *connection)
{
    struct session *session = connection->session;
    session_leave_hold(connection);
    crier_chunk_release(&session->all->pool, connection->input);
    connection->input = NULL;
    connection->has_frames = false;
    session_restart_timeout(connection);
    session_wake(session);
}

/* `last_frame` may be empty. */
static void end_with_frame(struct session *session, struct span last_frame)
{
    struct sessions *all = session->all;
    if (session->state == SESSION_LIVE)
        session_unregister(session);
    else
        session_forget_will(session); /* Its HELLO was refused. */
    session_release_senders(session);
    if (session->connection != NULL) {
        session_catch_up_for_good(session);
        if (last_frame.size > 0)
            crier_stream_append(&session->stream, &all->pool, last_frame);
        crier_stream_discard_written(&session->stream, &all->pool, 0);
    }
    session->state = SESSION_ENDED;
    session->kept_handles++; /* The queue keeps the session as a reply handle would. */
    STAILQ_INSERT_TAIL(&all->ended, session, in_ended);

    if (session->connection != NULL)
        begin_closing(session->connection);
    session_free_if_unused(session);
}

void session_end(struct session *session, const char *reason)
{
    if (session->state == SESSION_ENDED)
        return;
    /* A load balancer checks a broker's health by connecting and saying nothing. */
    bool is_health_check = session->state == SESSION_GREETING && session->connection != NULL &&
                           !session->connection->has_spoken;
    if (reason != NULL)
        session_log(session, is_health_check ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO, "closed: %s",
                    reason);
    end_with_frame(session, (struct span){0});
}

void session_fail(struct session *session, uint32_t id, enum crier_code code, const char *cause)
{
    if (session->state == SESSION_ENDED)
        return;
    bool is_routine = code == CRIER_CODE_REPLACED || code == CRIER_CODE_SHUTTING_DOWN;
    session_log(session, is_routine ? LOG_LEVEL_INFO : LOG_LEVEL_WARNING, "closed: %s: %s",
                crier_code_name(code), cause);
    if (!is_routine)
        session_count_refusal(session->all, code);
    end_with_frame(session, crier_frame_end(session_begin_error(session->all, id, code, cause, 0)));
}

void session_fail_for_memory(struct session *session)
{
    session_fail(session, 0, CRIER_CODE_OVERLOADED, "the broker is out of memory");
}

/* Returns the ERROR, in the shared frame buffer. The session's will is never sent after this. */
static struct span prepare_shutdown(struct session *session, bool tell_offset)
{
    static const char cause[] = "the broker is stopping";
    session_log(session, LOG_LEVEL_INFO, "closed: shutting_down: %s", cause);
    session_forget_will(session);
    tell_offset &= session->state == SESSION_LIVE && session_is_resumable(session);

    /* A client of 0.1.0 does not know the ERROR's offset, but learns the same from an ACK. */
    if (tell_offset && session->stream.owes_ack)
        crier_stream_send_ack(&session->stream, &session->all->pool);
    struct crier_buffer *error =
        session_begin_error(session->all, 0, CRIER_CODE_SHUTTING_DOWN, cause, tell_offset);
    if (tell_offset) {
        crier_pack_map(error, 1);
        crier_pack_uint_pair(error, "received", session->stream.received);
    }
    return crier_frame_end(error);
}

void session_shut_down(struct session *session, bool tell_offset)
{
    if (session->state != SESSION_ENDED)
        end_with_frame(session, prepare_shutdown(session, tell_offset));
}

/* A new session takes over the connection and what is still to be written, and ends at once. */
bool session_hand_over(struct session *session, bool tell_offset, uint32_t keep_ms)
{
    struct sessions *all = session->all;
    struct session *closer = session_new(all);
    if (closer == NULL)
        return false;
    session_stop_pacing(session->connection);
    session_release_senders(session);
    session_catch_up_for_good(session);
    struct span last_frame = prepare_shutdown(session, tell_offset);

    closer->address = session->address;
    closer->stream = session->stream;
    closer->connection = session->connection;
    closer->connection->session = closer;
    session->stream = (struct crier_stream){0};
    session->connection = NULL;
    end_with_frame(closer, last_frame);

    session_release_key(session);
    session_forget_id(session);
    timers_cancel(&all->timers, &session->timer);
    session_set_timer(session, after_ms(all->now, session->closes_later ? 0 : keep_ms));
    return true;
}

static void disconnect(struct connection *connection, const char *reason, bool gently)
{
    struct session *session = connection->session;
    bool lingers = session->state == SESSION_LIVE && session_is_resumable(session);
    if (lingers) {
        session_log(session, LOG_LEVEL_INFO, "disconnected: %s; it may resume", reason);
        session_abandon_hold(session);
        session_note_disconnection(session);
        session->is_throttled = false;
        if (!session->closes_later)
            timers_cancel(&session->all->timers, &session->timer);
        session_set_timer(session, after_ms(session->all->now, session->linger_ms));
    } else {
        session_end(session, reason);
    }
    session_close_connection(connection, gently);
    session_free_if_unused(session);
}

void session_drop_connection(struct connection *connection, const char *reason)
{
    disconnect(connection, reason, false);
}

void session_suspend(struct session *session)
{
    if (session->job != NULL && session->job->end_now != NULL)
        session->job->end_now(session->job);
    if (session->connection == NULL)
        return;
    /* With this ACK, little is in doubt even if the session is never restored. */
    session->connection->wants_ack = true;
    session_write(session->connection);
    disconnect(session->connection, "the broker is restarting", true);
}

bool session_on_end_of_input(struct connection *connection, const char *reason)
{
    struct session *session = connection->session;
    if (session_is_resumable(session)) {
        session_write(connection);
        session_drop_connection(connection, reason);
        return false;
    }
    /* The client may have closed only its own side, and still wait for its replies. */
    if (session->kept_handles > 0)
        session->awaits_handles = true;
    else
        session_end(session, reason);
    return true;
}

bool session_close_if_done(struct connection *connection)
{
    struct session *session = connection->session;
    bool has_ended = session->state == SESSION_ENDED;

    /* While the connection is not read, only a write can find out that its peer has gone. */
    bool waits_for_peer = session_has_unread_replies(session) ||
                          (session->job != NULL && session_is_resumable(session));
    if (connection->is_broken && (has_ended || waits_for_peer)) {
        session_drop_connection(connection, "it cannot be written to");
        return false;
    }
    if (has_ended && !connection->is_blocked && !connection->wants_write) {
        session_close_connection(connection, true);
        session_free_if_unused(session);
        return false;
    }
    return true;
}

void session_adopt_connection(struct session *session, struct connection *connection)
{
    session_abandon_hold(session);
    if (session->connection != NULL) {
        session_log(session, LOG_LEVEL_INFO, "disconnected: it resumes on a new connection");
        session_close_connection(session->connection, false);
    }
    struct session *greeter = connection->session;
    session->address = greeter->address;
    session->connection = connection;
    connection->session = session;
    session_free(greeter);
}

static void send_held(struct connection *connection)
{
    if (connection->is_blocked)
        return; /* The client has bytes to read already, and these would only pile up. */
    struct crier_buffer *frame = &connection->session->all->frame;
    crier_frame_begin(frame, CRIER_OP_HELD, 0, 0);
    session_queue_reply(connection->session, crier_frame_end(frame));
}

/* Returns false if the connection is gone, or is closing now. */
static bool on_timeout(struct connection *connection)
{
    struct session *session = connection->session;
    if (session->state == SESSION_GREETING) {
        session_fail(session, 0, CRIER_CODE_BAD_FRAME, "no HELLO came within 10 s");
        return false;
    }
    /* A client is not blamed for the time in which it waits for the broker to get round to it. */
    bool is_at_fault =
        session->state == SESSION_ENDED
            ? connection->is_blocked
            : !connection->is_paused && !connection->is_readable && !connection->has_frames;
    if (is_at_fault) {
        session_drop_connection(connection, "it was silent for its idle_ms");
        return false;
    }
    connection->timeout_start = session->all->now;
    if (connection->is_paused)
        send_held(connection);
    return true;
}

/* One timer serves all deadlines. Each flushes what waits, unless a paced write will do so soon. */
static void on_connection_timer(struct connection *connection)
{
    struct session *session = connection->session;
    if (session_deadline(connection) <= session->all->now && !on_timeout(connection))
        return;
    connection->wants_ack = true;
    if (session->is_throttled || !connection->awaits_moment)
        session_wake(session);
    session->is_throttled = false;
    session_set_timer(session, earlier(session_deadline(connection), session_expiry(session)));
}

/* A client that has kicked itself gets the reply to that first. */
static void end_kicked(struct session *session)
{
    if (session->kept_handles > 0) {
        session_set_timer(session, after_ms(session->all->now, KICK_RETRY_MS));
        return;
    }
    session_add_tombstone(session, CRIER_CODE_KICKED);
    session_fail(session, 0, CRIER_CODE_KICKED, "an administrator has kicked this user");
}

/* A resumable session lingers, so that the client can come back with a new token. */
static void on_token_expired(struct session *session)
{
    if (!session_is_resumable(session)) {
        session_fail(session, 0, CRIER_CODE_EXPIRED, "the token has expired");
        return;
    }
    session_count_refusal(session->all, CRIER_CODE_EXPIRED);
    disconnect(session->connection, "its token has expired", true);
}

void session_on_timer(struct session *session)
{
    bool is_closing = session->closes_later && session->state != SESSION_ENDED;
    if (is_closing && session_is_kicked(session))
        end_kicked(session);
    else if (is_closing)
        session_fail_for_memory(session);
    else if (session->connection != NULL && session_expiry(session) <= session->all->now)
        on_token_expired(session);
    else if (session->connection != NULL)
        on_connection_timer(session->connection);
    else
        session_end(session, session_is_resumable(session) ? "it did not resume in time" : NULL);
}
