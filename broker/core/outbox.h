/*
 * outbox.h - what goes into a session's stream, and what does not fit.
 *
 * A message that does not fit is counted, and a GAP takes its place. A reply is never dropped.
 * Nothing here ends a session, since the caller may be walking a topic's receivers.
 */
#ifndef CRIER_BROKER_OUTBOX_H
#define CRIER_BROKER_OUTBOX_H

#include "broker/core/broker.h"
#include "broker/core/latest.h"

static inline size_t outbox_backlog(const struct session *session)
{
    return crier_stream_backlog(&session->stream) + latest_backlog(session);
}

/* Messages stop at the limit, so only replies that it leaves unread take a backlog past it. */
static inline bool outbox_is_clogged(const struct broker *broker, const struct session *session)
{
    return outbox_backlog(session) > broker->limits.max_backlog;
}

/* Past this a client is behind, and holds its senders. */
static inline size_t outbox_high_water(const struct broker *broker)
{
    return broker->limits.max_backlog / 4;
}

/* How many bytes of messages it can take with no further thought. */
static inline size_t outbox_headroom(const struct broker *broker, const struct receiver *receiver)
{
    const struct session *session = receiver->session;
    if (session->gap > 0 || session->unknown_gap)
        return 0;
    if (receiver->latest &&
        (session->latest != NULL || session->link == NULL || session->link->blocked))
        return 0;
    size_t backlog = outbox_backlog(session), high_water = outbox_high_water(broker);
    return backlog < high_water ? high_water - backlog : 0;
}

/* Messages were queued: write them in this pass, or by the end of the session's gather_ms. */
void outbox_schedule(struct broker *broker, struct session *session);

/* Queue one message for a receiver that has no headroom. `sender` may be NULL. */
void outbox_offer(struct broker *broker, const struct receiver *receiver, struct span topic,
                  struct span frame, struct session *sender);

void outbox_drop(struct broker *broker, struct session *session, size_t count);

/* Tell it that an unknown number of messages is missing. */
void outbox_report_unknown_gap(struct broker *broker, struct session *session);

/* Queue frames that may not be dropped. An empty span is a frame that could not be allocated. */
void outbox_reply(struct broker *broker, struct session *session, struct span frames);

/* Move all that is due to the session into its stream, so that what follows comes after it. */
void outbox_catch_up(struct broker *broker, struct session *session);

/* Before a write: add the GAP and `latest` messages, or the ACK, whose time has come. */
void outbox_top_up(struct broker *broker, struct session *session);
void outbox_queue_ack(struct broker *broker, struct session *session);

/* After input: acknowledge it now if there is much of it, else before long. */
void outbox_plan_ack(struct broker *broker, struct session *session);

#endif
