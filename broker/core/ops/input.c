/*
 * input.c - from the bytes of a connection to its requests.
 *
 * All connections read into one buffer of the broker's. A connection has a buffer of its own only
 * for what is left over: half a frame, or whole ones if its turn ended. That buffer grows with the
 * bytes that arrive, never with the length that a frame declares.
 */
#include "broker/core/ops/input.h"

#include "broker/core/ops/foreign.h"
#include "broker/core/ops/table.h"
#include "broker/core/session/accounts.h"
#include "broker/core/session/connection.h"
#include "broker/core/session/lifecycle.h"
#include "broker/core/session/memory.h"

#include <stdio.h>

enum {
    SHORT_READ_SIZE = 16 << 10,
    USUAL_READ_SIZE = READ_SIZE / 2,
    LARGE_LEFTOVER = 512,

    /* A leftover up to this size is copied into the shared buffer; a larger one is read onto. */
    MAX_CARRIED = READ_SIZE / 8,
};

static bool job_is_due(const struct session *session)
{
    return session->job != NULL && session->state == SESSION_LIVE && !session->awaits_handles &&
           !session->all->is_stopping &&
           (session->stream.sent >= session->job->due_offset || session->connection->is_broken);
}

bool ops_has_work(const struct connection *connection)
{
    return job_is_due(connection->session) ||
           ((connection->has_frames || connection->is_readable) &&
            !session_must_pause(connection->session));
}

static void refuse_frame(struct session *session, enum crier_frame_status status, size_t limit)
{
    char cause[128];
    if (status == CRIER_FRAME_TOO_LONG)
        snprintf(cause, sizeof(cause), "%s of %zu bytes", crier_frame_problem(status), limit);
    else
        snprintf(cause, sizeof(cause), "%s", crier_frame_problem(status));
    bool is_large = status == CRIER_FRAME_TOO_LONG || status == CRIER_FRAME_TOO_DEEP;
    session_fail(session, 0, is_large ? CRIER_CODE_TOO_LARGE : CRIER_CODE_BAD_FRAME, cause);
}

/* Find and check the frame at the front of `bytes`. Returns false if there is none to carry out. */
static inline bool read_frame(struct crier_frame *out, struct session *session, struct span bytes)
{
    size_t limit = session_max_frame(session);
    if (session->state == SESSION_GREETING) {
        const char *foreign = ops_name_foreign_protocol(bytes);
        if (foreign != NULL) {
            session_fail(session, 0, CRIER_CODE_BAD_FRAME, foreign);
            return false;
        }
        limit = limit < CRIER_MAX_HELLO ? limit : CRIER_MAX_HELLO;
    }
    enum crier_frame_status status = crier_frame_read(out, bytes, limit, CRIER_REQUEST_DEPTH);
    if (status != CRIER_FRAME_OK && status != CRIER_FRAME_PARTIAL)
        refuse_frame(session, status, limit);
    return status == CRIER_FRAME_OK;
}

/* Carry out the whole frames in `bytes`, for as long as the session may go on. Returns the rest. */
static struct span run_frames(struct broker *broker, struct connection *connection,
                              struct span bytes)
{
    struct crier_frame frame;
    connection->has_frames = false;
    while (read_frame(&frame, connection->session, bytes)) {
        bytes = span_skip(bytes, ops_run(broker, connection->session, &frame, span_end(bytes)));

        /* A HELLO may have moved the connection to another session. A short job is done at once. */
        struct session *session = connection->session;
        if (session->job != NULL && job_is_due(session) && !session_turn_is_over(&broker->all))
            session->job->step(session->job);
        if (session_must_pause(session) || session_turn_is_over(&broker->all)) {
            connection->has_frames = bytes.size > 0 && session->state != SESSION_ENDED;
            break;
        }
    }
    return bytes;
}

/* `owner` holds `bytes`, or is NULL if they are in the shared buffer. */
static void handle_input(struct broker *broker, struct connection *connection, struct span bytes,
                         struct crier_chunk *owner)
{
    struct sessions *all = &broker->all;
    connection->input = NULL; /* A request that ends the session must not free these bytes. */
    struct span rest = run_frames(broker, connection, bytes);
    struct session *session = connection->session;

    if (rest.size > 0 && session->state != SESSION_ENDED) {
        if (owner != NULL && rest.size == bytes.size) {
            connection->input = owner;
            owner = NULL;
        } else if ((connection->input = crier_chunk_copy(&all->pool, rest)) == NULL) {
            session_fail_for_memory(session);
        }
    }
    if (rest.size < bytes.size && !connection->has_unflushed)
        connection->caught_up_ms = session_clock_ms(all);
    crier_chunk_release(&all->pool, owner);
    session_plan_ack(session);
}

/* Make space behind a large leftover. Returns false if memory is short. */
static bool grow_input(struct connection *connection)
{
    struct crier_pool *pool = &connection->session->all->pool;
    struct crier_chunk *input = connection->input;
    if (input->size < input->capacity)
        return true;
    struct crier_chunk *grown = crier_chunk_new(pool, 2 * (size_t)input->size);
    if (grown == NULL)
        return false;
    grown->size = (uint32_t)span_copy(grown->bytes, crier_chunk_span(input)).size;
    crier_chunk_release(pool, input);
    connection->input = grown;
    return true;
}

static struct layer_read read_layer(struct connection *connection, uint8_t *space, size_t size,
                                    size_t most)
{
    struct session *session = connection->session;
    struct layer_read result =
        connection->layer->ops->read(connection->layer, space, size < most ? size : most);
    connection->is_readable = result.has_more || result.ended != NULL;
    connection->has_spoken |= result.size > 0 || result.has_failed;
    connection->has_unflushed |= result.has_unflushed;
    if (result.address != NULL)
        session->address = *result.address;
    session->all->total.bytes_received += result.size;
    if (result.size > 0 && session->state == SESSION_LIVE)
        connection->timeout_start = session->all->now;
    if (session->state == SESSION_GREETING || session_layers_vary(connection))
        session_count_layer_memory(connection);
    if (result.overhead > 0 && session->has_rate) {
        session_count_against_rate(session, 0, result.overhead);
        if (result.size == 0)
            session_check_rate(session);
    }
    return result;
}

/* Read at most `most` bytes behind the leftover, and handle them together. */
static struct layer_read read_and_handle(struct broker *broker, struct connection *connection,
                                         size_t most)
{
    size_t kept = connection->input != NULL ? connection->input->size : 0;
    bool reads_in_place = kept > MAX_CARRIED;
    if (reads_in_place && !grow_input(connection)) {
        session_fail_for_memory(connection->session);
        return (struct layer_read){0};
    }
    struct crier_chunk *input = connection->input;
    uint8_t *start = reads_in_place ? input->bytes : broker->input;
    size_t capacity = reads_in_place ? input->capacity : sizeof(broker->input);
    struct layer_read result = read_layer(connection, start + kept, capacity - kept, most);
    if (result.size == 0)
        return result;

    if (reads_in_place) {
        input->size += (uint32_t)result.size;
    } else if (input != NULL) {
        span_copy(start, crier_chunk_span(input));
        crier_chunk_release(&broker->all.pool, input);
    }
    handle_input(broker, connection, (struct span){start, kept + result.size},
                 reads_in_place ? input : NULL);
    return result;
}

/*
 * Each receiver gets one write for one read, so a longer read is cheaper. With small frames it
 * would also keep other clients waiting longer, so it is used only after part of a large frame.
 * The leftover counts, because a write of just over 128 KiB would take the kernel a third segment.
 */
static size_t choose_read_size(const struct connection *connection, bool is_prompt)
{
    if (is_prompt || session_memory_is_over(connection->session->all))
        return SHORT_READ_SIZE;
    size_t kept = connection->input != NULL ? connection->input->size : 0;
    return kept >= LARGE_LEFTOVER ? READ_SIZE : USUAL_READ_SIZE - kept;
}

bool ops_do_work(struct broker *broker, struct connection *connection, bool is_prompt)
{
    struct session *session = connection->session;
    struct layer_read result = {0};
    if (job_is_due(session))
        session->job->step(session->job);
    else if (connection->has_frames)
        handle_input(broker, connection, crier_chunk_span(connection->input), connection->input);
    else
        result = read_and_handle(broker, connection, choose_read_size(connection, is_prompt));

    /* Closing a connection is slow work, so a prompt turn leaves the end to be read again. */
    int64_t work = (is_prompt ? WORK_OF_PROMPT_TURN : WORK_OF_TURN) - broker->all.work_left;
    connection->is_heavy = work >= WORK_OF_PROMPT_TURN ||
                           result.size + result.overhead >= SHORT_READ_SIZE ||
                           result.ended != NULL || connection->session->state != SESSION_LIVE;
    if (result.refusal != NULL)
        session_fail(connection->session, 0, CRIER_CODE_UNSUPPORTED, result.refusal);
    else if (result.ended != NULL && !is_prompt)
        return session_on_end_of_input(connection, result.ended);
    return true;
}
