/*
 * latest.h - the newest message of each topic, for a client that is behind.
 *
 * Bytes in a stream have offsets and cannot be replaced, so these wait beside it. They move into
 * it once all that was ahead of the first of them is written.
 */
#ifndef CRIER_BROKER_LATEST_H
#define CRIER_BROKER_LATEST_H

#include "broker/core/session.h"

#include <sys/queue.h>

struct latest {
    struct index by_topic;
    TAILQ_HEAD(, slot) in_order; /* Of the messages that they now hold. */
    size_t backlog;
    uint64_t due_offset;
};

static inline size_t latest_backlog(const struct session *session)
{
    return session->latest != NULL ? session->latest->backlog : 0;
}

static inline bool latest_is_due(const struct session *session)
{
    return session->latest != NULL && session->stream.written >= session->latest->due_offset;
}

bool latest_has(const struct session *session, struct span topic);

/* Keep this in the place of the topic's waiting message. False if memory is short. */
bool latest_put(struct broker *broker, struct session *session, struct span topic,
                struct span frame);

/* Move them all into the stream, or throw them away. */
void latest_flush(struct broker *broker, struct session *session);
void latest_discard(struct broker *broker, struct session *session);

#endif
