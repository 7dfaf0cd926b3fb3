/*
 * writer.c - filling the session's stream, and writing it to the transport.
 */
#include "client/lib/session/writer.h"

#include "client/lib/session/calls.h"
#include "client/lib/session/control.h"
#include "client/lib/session/deferred.h"
#include "client/lib/session/encode.h"
#include "client/lib/session/events.h"
#include "client/lib/session/outbox.h"
#include "client/lib/session/recovery.h"
#include "client/lib/session/replies.h"
#include "client/lib/session/report.h"
#include "proto/text.h"

enum {
    BATCH_SIZE = 128 << 10, /* One write moves about this much in a tenth of a millisecond. */
    CONFIRM_EVERY = 256 << 10,
    STEPS_PER_CLOCK_READ = 64
};

/* ---- The program's frames ---- */

static void move_requests_to_session(struct crier_engine *engine, struct span frames)
{
    struct crier_own_frame frame;
    while (crier_own_frame_take(&frame, &frames, SIZE_MAX)) {
        struct crier_request *request =
            crier_request_find(&engine->requests, crier_own_frame_take_id(&frame));
        crier_request_move(&engine->requests, request, CRIER_REQUEST_IN_SESSION);
    }
}

/* Returns why a frame at this position in the outbox must not be sent, or 0 if it may be. */
static int find_obstacle(const struct crier_engine *engine, const struct crier_own_frame *frame,
                         const struct crier_request *request, uint64_t position)
{
    if (request != NULL && request->is_withdrawn)
        return CRIER_ETIMEDOUT;
    if (engine->phase != CRIER_PHASE_ONLINE)
        return 0;
    if (frame->op == CRIER_OP_ANSWER && position < engine->worker.stale_before)
        return CRIER_ELATE;
    if (request != NULL && crier_session_lacks(&engine->session, request->features))
        return CRIER_EOLDBROKER;
    struct span body;
    bool fits = crier_frame_split(&body, frame->raw, engine->session.max_send) == CRIER_FRAME_OK;
    return fits ? 0 : CRIER_ETOOLARGE;
}

/* Returns false if the frame must be dropped. */
static bool prepare_frame(struct crier_engine *engine, struct crier_own_frame *frame,
                          uint64_t position)
{
    const struct crier_request *request =
        crier_request_find(&engine->requests, crier_own_frame_take_id(frame));
    if (request != NULL && frame->op == CRIER_OP_CALL)
        crier_call_stamp(frame->raw, request, engine->environment.now());
    return find_obstacle(engine, frame, request, position) == 0;
}

/* Move the frames before `position`. Fails if the first must be dropped, or memory is short. */
static bool send_from_outbox(struct crier_engine *engine, uint64_t position)
{
    struct crier_queue *outbox = &engine->outbox;
    struct span front = crier_queue_front(outbox, &engine->pool), rest = front;
    struct crier_own_frame frame;
    bool has_ids = false;
    size_t size = 0;
    while (size < position - outbox->taken &&
           crier_own_frame_take(&frame, &rest, engine->session.max_send) &&
           (frame.op == CRIER_OP_DISPATCH || prepare_frame(engine, &frame, outbox->taken + size))) {
        has_ids |= !crier_op_has_no_request(frame.op);
        size += frame.raw.size;
    }

    struct span frames = {front.data, size};
    engine->has_more |= size == 0; /* The next step drops the frame. */
    if (size == 0 || !crier_append_to_stream(engine, frames))
        return false;
    if (has_ids)
        move_requests_to_session(engine, frames);
    crier_queue_take(outbox, &engine->pool, size);
    return true;
}

/* ---- Frames that this session cannot take ---- */

static void report_oversized(struct crier_engine *engine, const char *topic, size_t size)
{
    crier_record_failure(engine, CRIER_ETOOLARGE, 1);
    crier_report(engine,
                 (crier_status){.kind = CRIER_ERROR, .error = CRIER_ETOOLARGE, .topic = topic},
                 "cannot send to %s: the message has %zu bytes, and the broker takes %zu", topic,
                 size, engine->session.max_send);
}

/* Returns false if the first frame of the outbox may be sent, or if there is none. */
static bool drop_first_frame(struct crier_engine *engine)
{
    if (crier_queue_size(&engine->outbox) == 0)
        return false;
    struct span front = crier_queue_front(&engine->outbox, &engine->pool), name = span_of("");
    struct crier_own_frame frame;
    if (!crier_own_frame_take(&frame, &front, SIZE_MAX))
        return false;
    struct crier_request *request =
        crier_request_find(&engine->requests, crier_own_frame_take_id(&frame));
    int error = find_obstacle(engine, &frame, request, engine->outbox.taken);
    if (error == 0)
        return false;
    char topic[CRIER_MAX_TOPIC + 1];
    crier_take_str(&name, &frame.rest);
    crier_text_copy(topic, sizeof(topic), name);
    crier_queue_take(&engine->outbox, &engine->pool, frame.raw.size);

    if (error == CRIER_EOLDBROKER) {
        struct crier_fault reason;
        crier_fault_set(&reason, error, "%s", crier_strerror(error));
        crier_refuse_request(engine, request, &reason);
        return true;
    }
    if (error == CRIER_ELATE)
        crier_report_failure(engine, "answer a call", "", crier_failure(error));
    else if (error == CRIER_ETOOLARGE && (request == NULL || !request->is_quiet))
        report_oversized(engine, topic, frame.raw.size);
    if (request != NULL)
        crier_complete_request(engine, request, crier_failure(error));
    return true;
}

static int find_deferred_obstacle(const struct crier_engine *engine,
                                  const struct crier_deferred *deferred)
{
    if (crier_session_lacks(&engine->session, deferred->ops->features))
        return CRIER_EOLDBROKER;
    return deferred->max_size > engine->session.max_send ? CRIER_ETOOLARGE : 0;
}

/* Returns false if the first deferred frame may be sent, or if there is none. */
static bool drop_first_deferred(struct crier_engine *engine)
{
    struct crier_deferred *deferred = crier_deferred_first(engine);
    bool is_due = deferred != NULL && engine->phase == CRIER_PHASE_ONLINE;
    int error = is_due ? find_deferred_obstacle(engine, deferred) : 0;
    if (error == 0)
        return false;
    crier_deferred_cancel(deferred);
    deferred->ops->fail(engine, deferred, error);
    return true;
}

void crier_drop_unsendable(struct crier_engine *engine, double deadline)
{
    while (crier_recovery_is_done(engine) &&
           (drop_first_deferred(engine) || drop_first_frame(engine)) &&
           !crier_must_pause(engine, deadline))
        continue;
}

/* ---- Filling the stream ---- */

static inline bool has_work_for_stream(const struct crier_engine *engine)
{
    if (engine->is_closing && engine->barrier.state == CRIER_BARRIER_SENT)
        return false; /* The broker reads nothing after BYE. */
    return crier_queue_size(&engine->outbox) > 0 || engine->barrier.state == CRIER_BARRIER_WANTED ||
           crier_change_first(&engine->handlers.subscriptions) != NULL ||
           crier_deferred_first(engine) != NULL || crier_handlers_are_renewing(&engine->handlers);
}

/* Sending may free what the frame was for, so the frame leaves the list first. */
static bool send_deferred(struct crier_engine *engine, struct crier_deferred *deferred)
{
    if (find_deferred_obstacle(engine, deferred) < 0) {
        engine->has_more = true; /* The next step drops the frame. */
        return false;
    }
    crier_deferred_cancel(deferred);
    if (deferred->ops->send(engine, deferred))
        return true;
    crier_defer_first(engine, deferred);
    return false;
}

/* Do the one thing that is due first. Returns false if that is not possible now. */
static bool send_next(struct crier_engine *engine)
{
    if (crier_handlers_are_renewing(&engine->handlers)) {
        crier_handlers_renew_next(&engine->handlers);
        return true;
    }
    uint64_t position = engine->outbox.end;
    struct crier_change *change = crier_change_first(&engine->handlers.subscriptions);
    struct crier_deferred *deferred = crier_deferred_first(engine);
    if (engine->barrier.state == CRIER_BARRIER_WANTED)
        position = engine->barrier.position;
    if (change != NULL && change->position <= position)
        position = change->position;
    else
        change = NULL;
    /* A deferred frame wins a tie, so that a new token applies to the subscriptions beside it. */
    if (deferred != NULL && deferred->position <= position)
        position = deferred->position;
    else
        deferred = NULL;

    if (engine->outbox.taken < position)
        return send_from_outbox(engine, position);
    if (deferred != NULL)
        return send_deferred(engine, deferred);
    if (change == NULL)
        return crier_send_barrier(engine);
    if (!crier_send_change(engine, change))
        return false;
    crier_change_finish(&engine->handlers.subscriptions, change);
    return true;
}

/* A small queue fills before an ACK is due, and a session that is not resumable has no ACKs. */
static bool needs_confirming(const struct crier_engine *engine)
{
    const struct crier_stream *stream = &engine->session.stream;
    uint64_t unconfirmed = stream->end - stream->acknowledged;
    return unconfirmed >= engine->options.max_queue / 4 ||
           (!engine->session.is_resumable && unconfirmed >= CONFIRM_EVERY);
}

/* Returns false if the deadline passed first. */
static bool fill_stream(struct crier_engine *engine, double deadline)
{
    struct crier_stream *stream = &engine->session.stream;
    if (crier_stream_ack_is_urgent(stream))
        crier_send_ack(engine);

    bool is_in_time = true;
    engine->is_writer_stuck = false;
    for (unsigned steps = 1;
         is_in_time && !engine->is_writer_stuck && has_work_for_stream(engine) &&
         stream->end - stream->written < BATCH_SIZE;
         steps++) {
        engine->is_writer_stuck = !send_next(engine);
        is_in_time = steps % STEPS_PER_CLOCK_READ != 0 || engine->environment.now() <= deadline;
    }
    if (engine->heartbeat.ping_id == 0 && needs_confirming(engine))
        crier_send_ping(engine);
    if (crier_stream_ack_is_useful(stream) && crier_stream_has_output(stream))
        crier_send_ack(engine);
    return is_in_time;
}

/* ---- Writing ---- */

/* Returns how many bytes the transport took. */
static size_t write_stream(struct crier_engine *engine)
{
    struct crier_transport *transport = engine->environment.transport;
    struct span spans[CRIER_MAX_SPANS];
    size_t count = crier_stream_peek(spans, CRIER_MAX_SPANS, &engine->session.stream);
    /* One large message must not use up the game's whole frame. */
    for (size_t i = 0, left = 2 * BATCH_SIZE; i < count; left -= spans[i++].size)
        if (spans[i].size > left)
            spans[i].size = left;

    bool was_blocked = transport->is_blocked;
    size_t size = transport->ops->write(transport, spans, count);
    crier_stream_advance(&engine->session.stream, size);
    /* On a slow network our PING may be far from arriving, but the broker is clearly reading. */
    if (was_blocked && size > 0)
        engine->heartbeat.silence = 0;
    return size;
}

static void write_hello(struct crier_engine *engine)
{
    struct crier_transport *transport = engine->environment.transport;
    struct span *unwritten = &engine->hello.unwritten;
    for (size_t size = 1; unwritten->size > 0 && size > 0;) {
        size = transport->ops->write(transport, unwritten, 1);
        *unwritten = span_skip(*unwritten, size);
    }
}

void crier_write_frames(struct crier_engine *engine, double deadline)
{
    if (engine->phase == CRIER_PHASE_HELLO)
        write_hello(engine);
    /* However late it is, one batch goes out: a flood of input must not stop the output. */
    for (size_t total = 0; engine->phase == CRIER_PHASE_ONLINE;) {
        bool is_in_time = fill_stream(engine, deadline);
        size_t size = crier_stream_has_output(&engine->session.stream) ? write_stream(engine) : 0;
        total += size;
        if (size == 0 || !is_in_time ||
            (total >= BATCH_SIZE / 2 && engine->environment.now() > deadline))
            return;
    }
}

bool crier_writer_is_idle(const struct crier_engine *engine)
{
    const struct crier_stream *stream = &engine->session.stream;
    return engine->phase == CRIER_PHASE_ONLINE && !engine->is_closing && !engine->is_writer_stuck &&
           !crier_stream_has_output(stream) && !crier_stream_ack_is_urgent(stream) &&
           !needs_confirming(engine) && !has_work_for_stream(engine);
}

bool crier_writer_has_work(const struct crier_engine *engine)
{
    if (engine->phase != CRIER_PHASE_ONLINE || engine->environment.transport->is_blocked)
        return false;
    return crier_stream_has_output(&engine->session.stream) ||
           (has_work_for_stream(engine) && !engine->is_writer_stuck);
}
