/*
 * outbox.c - what goes into a session's stream, and what does not fit.
 *
 * A batch is queued whole or dropped whole, so a receiver costs the same however many messages the
 * batch has.
 */
#include "broker/core/session/outbox.h"

#include "broker/core/session/hold.h"
#include "broker/core/session/pace.h"
#include "proto/pack.h"

#include <inttypes.h>

enum {
    GAP_SPACE = 32,          /* This holds a GAP with a count and one with nil. */
    MAX_GATHERED = 16 << 10, /* A write of this size is worth making at once. */
    MAX_COPIED_PART = 1024,
    ACK_DELAY_MS = CRIER_ACK_WITHIN_MS / 2,
};

/* Have what was queued written soon, or at the next moment of a pace, or within gather_ms. */
static inline void schedule_write(struct session *session)
{
    struct connection *connection = session->connection;
    struct sessions *all = session->all;
    if (connection == NULL || connection->is_blocked ||
        (connection->wants_write && all->defers_wakes))
        return;
    if ((session->gather_ms == 0 && !connection->is_paced) ||
        session_backlog(session) >= MAX_GATHERED ||
        session_backlog(session) >= session_high_water(session))
        session_wake(session);
    else if (!connection->is_paced)
        session_set_timer(session, after_ms(all->now, session->gather_ms));
    else if (!connection->awaits_moment)
        session_await_moment(connection);
}

/* A count of 0 stands for nil. */
static bool append_gap(struct session *session, uint64_t count)
{
    uint8_t space[GAP_SPACE];
    struct crier_buffer frame = {.data = space, .capacity = sizeof(space)};
    crier_frame_begin(&frame, CRIER_OP_GAP, 0, 1);
    crier_pack_uint_or_nil(&frame, count);
    return crier_stream_append(&session->stream, &session->all->pool, crier_frame_end(&frame));
}

static inline bool owes_gap(const struct session *session)
{
    return session->gap > 0 || session->has_unknown_gap;
}

/* Queue the GAPs that are due. Returns false if memory is short; then nothing may follow. */
static bool append_gaps(struct session *session)
{
    if (session->gap > 0 && append_gap(session, session->gap)) {
        session_log(session, LOG_LEVEL_WARNING, "was too slow, and missed %" PRIu64 " messages",
                    session->gap);
        session->gap = 0;
    }
    if (session->has_unknown_gap && append_gap(session, 0))
        session->has_unknown_gap = false;
    if (owes_gap(session))
        session_close_later(session);
    return !owes_gap(session);
}

static void count_as_dropped(struct session *session, size_t count)
{
    session->gap += count;
    session->dropped += count;
    session->all->total.dropped += count;
}

/* An empty backlog takes any frame, or a limit equal to max_frame would never pass the largest. */
static inline bool fits(const struct session *session, size_t size, size_t replaced_size)
{
    size_t backlog = session_backlog(session) - replaced_size;
    return backlog == 0 || backlog + size + GAP_SPACE <= session_max_backlog(session);
}

static bool is_behind(const struct session *session)
{
    return session->connection == NULL || session->connection->is_blocked ||
           session_backlog(session) > session_high_water(session);
}

/* Append a frame that is `head`, which may be empty, and then `rest`. False if memory is short. */
static bool append_parts(struct session *session, struct span head, struct crier_chunk *rest)
{
    struct crier_pool *pool = &session->all->pool;
    if (owes_gap(session) && !append_gaps(session))
        return false;
    if (rest->size > MAX_COPIED_PART)
        return crier_stream_share_after(&session->stream, pool, head, rest);
    uint8_t *space = crier_stream_reserve(&session->stream, pool, head.size + rest->size);
    if (space == NULL)
        return false;
    span_append(&space, head);
    span_append(&space, crier_chunk_span(rest));
    crier_stream_commit(&session->stream, head.size + rest->size);
    return true;
}

static void move_latest_into_stream(struct session *session, struct latest_slot *slot)
{
    if (!append_parts(session, (struct span){slot->head, slot->head_size}, slot->frame))
        count_as_dropped(session, 1);
    session_remove_latest(session, slot);
    session_spend_work(session->all, WORK_OF_UPDATE / 2);
}

/* Whatever is appended on this topic next must not overtake its waiting `latest` message. */
static void move_topic_into_stream(struct session *session, struct span topic)
{
    struct latest_slot *slot = session_find_latest(session, topic);
    if (slot != NULL)
        move_latest_into_stream(session, slot);
}

static struct span find_last_frame(struct span frames)
{
    struct span body;
    while (crier_frame_split(&body, frames, SIZE_MAX) == CRIER_FRAME_OK &&
           span_end(body) < span_end(frames))
        frames = span_between(span_end(body), span_end(frames));
    return frames;
}

/* Keep a frame in place of the one in `slot`, if any. `rest` is NULL if memory was short. */
static bool keep_latest(struct session *session, struct latest_slot *slot, struct span key,
                        struct span head, struct crier_chunk *rest)
{
    session_spend_work(session->all, WORK_OF_UPDATE);
    if (rest != NULL && fits(session, head.size + rest->size, session_latest_size(slot)) &&
        session_put_latest(session, slot, key, head, crier_chunk_retain(rest)))
        return true;
    /* The message that this one would have replaced is out of date, so it is dropped too. */
    if (slot != NULL) {
        count_as_dropped(session, 1);
        session_remove_latest(session, slot);
    }
    return false;
}

/* Only the batch's last message is kept, since it replaces the others. */
static void keep_last_of_batch(struct session *session, struct delivery *delivery,
                               struct latest_slot *slot)
{
    const struct message_batch *batch = delivery->batch;
    struct sessions *all = session->all;
    if (delivery->last_frame == NULL && batch->frames.size > 0)
        delivery->last_frame = crier_chunk_copy(&all->pool, find_last_frame(batch->frames));
    if (keep_latest(session, slot, batch->topic, span_of(""), delivery->last_frame))
        all->total.delivered += slot == NULL;
    else
        count_as_dropped(session, batch->count);
}

static inline bool append_batch(struct session *session, const struct delivery *delivery)
{
    struct span frames = delivery->batch->frames;
    struct crier_pool *pool = &session->all->pool;
    if (frames.size == 0 || !fits(session, frames.size, 0) ||
        (owes_gap(session) && !append_gaps(session)))
        return false;
    return delivery->frames != NULL ? crier_stream_share(&session->stream, pool, delivery->frames)
                                    : crier_stream_append(&session->stream, pool, frames);
}

void session_queue_messages(struct session *session, struct delivery *delivery, bool latest)
{
    const struct message_batch *batch = delivery->batch;
    struct latest_slot *waiting =
        session->latest != NULL ? session_find_latest(session, batch->topic) : NULL;

    if (latest && (waiting != NULL || is_behind(session))) {
        keep_last_of_batch(session, delivery, waiting);
    } else {
        if (waiting != NULL)
            move_latest_into_stream(session, waiting);
        if (append_batch(session, delivery))
            session->all->total.delivered += batch->count;
        else
            count_as_dropped(session, batch->count);
    }
    if (!latest && delivery->sender != NULL &&
        session_backlog(session) > session_high_water(session))
        session_hold_sender(session, delivery->sender);
    schedule_write(session);
}

bool session_queue_if_keeping_up(struct session *session, const struct message_batch *batch)
{
    const struct connection *connection = session->connection;
    if (connection == NULL || connection->is_blocked || session->latest != NULL ||
        owes_gap(session) || batch->frames.size == 0 ||
        crier_stream_backlog(&session->stream) + batch->frames.size > session_high_water(session) ||
        !crier_stream_append(&session->stream, &session->all->pool, batch->frames))
        return false;
    session->all->total.delivered += batch->count;
    schedule_write(session);
    return true;
}

void session_queue_change(struct session *session, struct span key, struct span head,
                          struct crier_chunk *rest)
{
    struct latest_slot *waiting = session_find_latest(session, key);
    bool is_queued = waiting != NULL || is_behind(session)
                         ? keep_latest(session, waiting, key, head, rest)
                         : rest != NULL && fits(session, head.size + rest->size, 0) &&
                               append_parts(session, head, rest);
    if (!is_queued)
        count_as_dropped(session, 1);
    schedule_write(session);
}

void session_queue_reply(struct session *session, struct span frame)
{
    if (session->state == SESSION_ENDED || !append_gaps(session))
        return;
    if (frame.size == 0 || !crier_stream_append(&session->stream, &session->all->pool, frame))
        session_close_later(session);
    session_spend_work(session->all, frame.size / BYTES_COPIED_PER_WORK);

    /* The client acknowledges the reply and the ACK with it, so an idle session holds no bytes. */
    if (session->connection != NULL)
        session->connection->wants_ack = true;
    session_wake(session);
}

void session_queue_snapshot_frame(struct session *session, struct span topic, struct span frame)
{
    move_topic_into_stream(session, topic);
    session_queue_reply(session, frame);
}

void session_queue_unknown_gap(struct session *session)
{
    session->has_unknown_gap = true;
    session_wake(session);
}

/* Move the oldest `latest` messages into the stream, at least one and at most `work`'s worth. */
static void move_oldest_into_stream(struct session *session, int64_t work)
{
    int64_t stop_at = session->all->work_left - work;
    do
        move_latest_into_stream(session, session_oldest_latest(session));
    while (session->latest != NULL && session->all->work_left > stop_at);
    if (session->latest != NULL)
        session->latest->due_offset = session->stream.end;
    schedule_write(session);
}

bool session_catch_up(struct session *session)
{
    if (session->latest != NULL)
        move_oldest_into_stream(session, session->all->work_left);
    return session->latest == NULL;
}

void session_catch_up_for_good(struct session *session)
{
    if (session->latest != NULL)
        move_oldest_into_stream(session, 4 * WORK_OF_TURN);
    if (session->latest != NULL)
        count_as_dropped(session, session->latest->count);
    append_gaps(session);
}

void session_queue_due_messages(struct session *session)
{
    if (session->state != SESSION_LIVE)
        return;
    if (session->latest != NULL && session->stream.written >= session->latest->due_offset)
        move_oldest_into_stream(session, WORK_OF_TURN);
    if (owes_gap(session) && fits(session, 0, 0))
        append_gaps(session);
}

static bool sends_acks(const struct session *session)
{
    return session->state == SESSION_LIVE && session_is_resumable(session);
}

void session_queue_due_ack(struct session *session)
{
    struct crier_stream *stream = &session->stream;
    bool is_due =
        (session->connection->wants_ack && stream->owes_ack) || crier_stream_ack_is_urgent(stream);
    session->connection->wants_ack = false;
    if (is_due && sends_acks(session) && !crier_stream_send_ack(stream, &session->all->pool))
        session_close_later(session);
}

void session_plan_ack(struct session *session)
{
    if (!sends_acks(session))
        return;
    if (crier_stream_ack_is_urgent(&session->stream))
        session_wake(session);
    else if (session->stream.owes_ack)
        session_set_timer(session, after_ms(session->all->now, ACK_DELAY_MS));
}
