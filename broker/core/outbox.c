/*
 * outbox.c - what goes into a session's stream, and what does not fit.
 */
#include "broker/core/outbox.h"

#include "broker/core/hold.h"
#include "proto/pack.h"

#include <inttypes.h>

enum {
    GAP_ROOM = 32,           /* For a GAP with a count and one with nil. */
    MAX_GATHERED = 16 << 10, /* A write of this size is worth making at once. */
    ACK_DELAY_MS = CRIER_ACK_WITHIN_MS / 2,
};

static void wake(struct broker *broker, struct session *session)
{
    if (session->link != NULL)
        link_wake(broker, session->link);
}

void outbox_schedule(struct broker *broker, struct session *session)
{
    struct link *link = session->link;
    if (link == NULL || link->blocked)
        return;
    size_t backlog = outbox_backlog(session);
    if (session->gather_ms == 0 || backlog >= MAX_GATHERED || backlog >= outbox_high_water(broker))
        link_wake(broker, link);
    else
        session_wake_at(broker, session, after_ms(broker->now, session->gather_ms));
}

/* A count of 0 stands for nil. */
static bool append_gap(struct broker *broker, struct session *session, uint64_t count)
{
    uint8_t room[GAP_ROOM];
    struct crier_buffer frame = {.data = room, .capacity = sizeof(room)};
    crier_frame_begin(&frame, CRIER_OP_GAP, 0, 1);
    if (count > 0)
        crier_pack_uint(&frame, count);
    else
        crier_pack_nil(&frame);
    return crier_stream_append(&session->stream, &broker->pool, crier_frame_end(&frame));
}

/* Queue the GAPs that are due. False if memory is short; then nothing may follow. */
static bool report_gaps(struct broker *broker, struct session *session)
{
    if (session->gap > 0 && append_gap(broker, session, session->gap)) {
        session_log(broker, session, LOG_LEVEL_WARNING,
                    "was too slow, and missed %" PRIu64 " messages", session->gap);
        session->gap = 0;
    }
    if (session->unknown_gap && append_gap(broker, session, 0))
        session->unknown_gap = false;
    if (session->gap > 0 || session->unknown_gap)
        session_doom(broker, session);
    return !session->doomed;
}

void outbox_drop(struct broker *broker, struct session *session, size_t count)
{
    session->gap += count;
    session->dropped += count;
    broker->total.dropped += count;
    outbox_schedule(broker, session);
}

void outbox_report_unknown_gap(struct broker *broker, struct session *session)
{
    session->unknown_gap = true;
    wake(broker, session);
}

static bool has_room(const struct broker *broker, const struct session *session, size_t size)
{
    /* An empty backlog takes any frame, or a limit equal to max_frame would never pass the largest.
     */
    size_t backlog = outbox_backlog(session);
    return backlog == 0 || backlog + size + GAP_ROOM <= broker->limits.max_backlog;
}

static bool is_behind(const struct broker *broker, const struct session *session)
{
    return session->link == NULL || session->link->blocked ||
           outbox_backlog(session) > outbox_high_water(broker);
}

void outbox_offer(struct broker *broker, const struct receiver *receiver, struct span topic,
                  struct span frame, struct session *sender)
{
    struct session *session = receiver->session;
    bool replaces = receiver->latest && latest_has(session, topic);
    bool queued = false;

    if (replaces || has_room(broker, session, frame.size)) {
        if (replaces || (receiver->latest && is_behind(broker, session)))
            queued = latest_put(broker, session, topic, frame);
        else
            queued = report_gaps(broker, session) &&
                     crier_stream_append(&session->stream, &broker->pool, frame);
    }
    if (!queued) {
        outbox_drop(broker, session, 1);
    } else {
        broker->total.delivered += !replaces;
        outbox_schedule(broker, session);
    }
    if (!receiver->latest && sender != NULL && outbox_backlog(session) > outbox_high_water(broker))
        hold_sender(broker, session, sender);
}

void outbox_reply(struct broker *broker, struct session *session, struct span frames)
{
    if (session->state == SESSION_ENDED || !report_gaps(broker, session))
        return;
    if (frames.size == 0 || !crier_stream_append(&session->stream, &broker->pool, frames))
        session_doom(broker, session);
    /* The client acknowledges the reply and the ACK with it, so an idle session holds no bytes. */
    if (session->link != NULL)
        session->link->ack_wanted = true;
    wake(broker, session);
}

void outbox_catch_up(struct broker *broker, struct session *session)
{
    latest_flush(broker, session);
    report_gaps(broker, session);
    if (crier_stream_has_output(&session->stream))
        outbox_schedule(broker, session);
}

void outbox_top_up(struct broker *broker, struct session *session)
{
    if (session->state != SESSION_LIVE)
        return;
    if (latest_is_due(session))
        latest_flush(broker, session);
    if (has_room(broker, session, 0))
        report_gaps(broker, session);
}

void outbox_queue_ack(struct broker *broker, struct session *session)
{
    if (session->state != SESSION_LIVE || !session_is_resumable(session))
        return;
    struct crier_stream *stream = &session->stream;
    bool ack_is_due =
        (session->link->ack_wanted && stream->owes_ack) || crier_stream_ack_is_urgent(stream);
    session->link->ack_wanted = false;
    if (ack_is_due && !crier_stream_send_ack(stream, &broker->pool))
        session_doom(broker, session);
}

void outbox_plan_ack(struct broker *broker, struct session *session)
{
    if (session->state != SESSION_LIVE || !session_is_resumable(session))
        return;
    if (crier_stream_ack_is_urgent(&session->stream))
        wake(broker, session);
    else if (session->stream.owes_ack)
        session_wake_at(broker, session, after_ms(broker->now, ACK_DELAY_MS));
}
