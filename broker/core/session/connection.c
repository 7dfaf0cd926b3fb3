/*
 * connection.c - a session's connection, and the way from its stream to its layers.
 */
#include "broker/core/session/connection.h"

#include "broker/core/session/hold.h"
#include "broker/core/session/memory.h"
#include "broker/core/session/pace.h"
#include "broker/core/session/registry.h"

enum {
    HELLO_WITHIN_MS = 10000,
    HELD_EVERY_MS = 1000,
    CLOSING_STALL_MS = 2000, /* A closing connection may take none of its last frames this long. */
    MAX_PARTS = 256,
    MAX_WRITE = 512 << 10, /* Encrypting and copying this much takes about one turn. */
};

instant session_deadline(const struct connection *connection)
{
    const struct session *session = connection->session;
    if (session->state == SESSION_GREETING)
        return after_ms(connection->timeout_start, HELLO_WITHIN_MS);
    if (session->state == SESSION_ENDED)
        return after_ms(connection->timeout_start, CLOSING_STALL_MS);
    if (connection->is_paused)
        return after_ms(connection->timeout_start, HELD_EVERY_MS);
    return session->idle_ms > 0 ? after_ms(connection->timeout_start, session->idle_ms) : NEVER;
}

void session_restart_timeout(struct connection *connection)
{
    connection->timeout_start = connection->session->all->now;
    session_set_timer(connection->session,
                      earlier(session_deadline(connection), session_expiry(connection->session)));
}

bool session_update_pause(struct connection *connection)
{
    bool must_pause = session_must_pause(connection->session);
    if (must_pause != connection->is_paused) {
        connection->is_paused = must_pause;
        session_restart_timeout(connection);
    }
    return must_pause;
}

void session_count_layer_memory(struct connection *connection)
{
    size_t *standing = &connection->session->all->memory.standing;
    size_t units = connection->layer->ops->memory(connection->layer) / 16;
    *standing -= session_layer_memory(connection);
    connection->layer_memory = units < UINT16_MAX ? (uint16_t)units : UINT16_MAX;
    *standing += session_layer_memory(connection);
}

struct connection *session_open_connection(struct sessions *all, struct layer *layer,
                                           const struct peer_address *address)
{
    struct connection *connection = session_allocate(all, sizeof(*connection));
    struct session *session = connection != NULL ? session_new(all) : NULL;
    if (session == NULL) {
        session_deallocate(all, connection, sizeof(*connection));
        return NULL;
    }
    *connection = (struct connection){.session = session,
                                      .layer = layer,
                                      .is_heavy = true,
                                      .caught_up_ms = session_clock_ms(all)};
    session->connection = connection;
    session->address = *address;
    session_count_layer_memory(connection);
    session_restart_timeout(connection);
    all->total.connections++;
    return connection;
}

void session_close_connection(struct connection *connection, bool gently)
{
    struct sessions *all = connection->session->all;
    session_stop_pacing(connection);
    session_leave_prompt_queue(connection);
    session_leave_slow_queue(connection);
    session_leave_hold(connection);
    session_set_stranger(connection, false);
    crier_chunk_release(&all->pool, connection->input);
    crier_chunk_release(&all->pool, connection->greeting);
    connection->layer->ops->close(connection->layer, gently);
    connection->session->connection = NULL;
    all->memory.standing -= session_layer_memory(connection);
    session_deallocate(all, connection, sizeof(*connection));
}

/* Returns how much of `written` went beyond the greeting. */
static size_t advance_greeting(struct connection *connection, size_t written)
{
    struct crier_chunk *greeting = connection->greeting;
    if (greeting == NULL)
        return written;
    if (written < greeting->size) {
        greeting->size -= (uint32_t)written;
        memmove(greeting->bytes, greeting->bytes + written, greeting->size);
        return 0;
    }
    written -= greeting->size;
    crier_chunk_release(&connection->session->all->pool, greeting);
    connection->greeting = NULL;
    return written;
}

/* Fill `parts` with what is to be written next, and return their number. */
static size_t gather_parts(struct span parts[MAX_PARTS], const struct connection *connection)
{
    size_t count = 0, size = 0;
    if (connection->greeting != NULL)
        parts[count++] = crier_chunk_span(connection->greeting);
    count += crier_stream_peek(parts + count, MAX_PARTS - count, &connection->session->stream);
    for (size_t i = 0; i < count; size += parts[i++].size) {
        if (parts[i].size >= MAX_WRITE - size) {
            parts[i].size = MAX_WRITE - size;
            return i + 1;
        }
    }
    return count;
}

static void write_parts(struct connection *connection, const struct span *parts, size_t count)
{
    struct session *session = connection->session;
    struct sessions *all = session->all;
    struct layer_write result = connection->layer->ops->write(connection->layer, parts, count);
    connection->is_broken = result.has_failed;
    connection->is_blocked = connection->has_unflushed = result.is_blocked || result.has_failed;
    if (result.is_blocked || session_layers_vary(connection))
        session_count_layer_memory(connection);
    all->total.bytes_sent += result.size;
    if (result.size > 0 && session->state == SESSION_ENDED)
        connection->timeout_start = all->now;

    bool may_resume = session->state == SESSION_LIVE && session_is_resumable(session);
    crier_stream_advance(&session->stream, advance_greeting(connection, result.size));
    crier_stream_discard_written(&session->stream, &all->pool,
                                 may_resume ? session_max_backlog(session) : 0);
}

void session_write(struct connection *connection)
{
    struct session *session = connection->session;
    session_queue_due_ack(session);
    if (!connection->is_blocked) {
        struct span parts[MAX_PARTS];
        session_queue_due_messages(session);
        size_t count = gather_parts(parts, connection);
        if (count > 0 || connection->has_unflushed)
            write_parts(connection, parts, count);
        session_queue_due_messages(session);
    }
    connection->wants_write = !connection->is_blocked && crier_stream_has_output(&session->stream);
    session_review_hold(session);
}
