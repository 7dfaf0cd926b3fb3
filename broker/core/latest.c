/*
 * latest.c - the newest message of each topic, for a client that is behind.
 */
#include "broker/core/latest.h"

#include "broker/core/outbox.h"

#include <stdlib.h>

struct slot {
    struct index_node by_topic;
    TAILQ_ENTRY(slot) in_order;
    size_t frame_size;
    uint8_t bytes[]; /* The topic, then the frame. */
};

static size_t footprint(size_t topic_size, size_t frame_size)
{
    return sizeof(struct slot) + topic_size + frame_size;
}

static struct slot *find(const struct session *session, struct span topic)
{
    if (session->latest == NULL)
        return NULL;
    return CONTAINER_OR_NULL(index_find(&session->latest->by_topic, topic), struct slot, by_topic);
}

bool latest_has(const struct session *session, struct span topic)
{
    return find(session, topic) != NULL;
}

static bool begin(struct session *session)
{
    if (session->latest != NULL)
        return true;
    session->latest = calloc(1, sizeof(*session->latest));
    if (session->latest == NULL)
        return false;
    TAILQ_INIT(&session->latest->in_order);
    session->latest->due_offset = session->stream.end;
    return true;
}

static void free_slot(struct broker *broker, struct slot *slot)
{
    broker->latest_bytes -= footprint(slot->by_topic.name.size, slot->frame_size);
    free(slot);
}

bool latest_put(struct broker *broker, struct session *session, struct span topic,
                struct span frame)
{
    struct slot *old = find(session, topic), *slot = old;
    if (old == NULL || old->frame_size != frame.size) {
        slot = begin(session) ? malloc(footprint(topic.size, frame.size)) : NULL;
        if (slot == NULL)
            return false;
    }
    struct latest *latest = session->latest;
    if (old != NULL)
        TAILQ_REMOVE(&latest->in_order, old, in_order);
    if (old != NULL && old != slot) {
        index_remove(&latest->by_topic, &old->by_topic);
        latest->backlog -= old->frame_size;
        free_slot(broker, old);
    }
    if (slot != old) {
        index_add(&latest->by_topic, &slot->by_topic, span_copy(slot->bytes, topic));
        latest->backlog += frame.size;
        broker->latest_bytes += footprint(topic.size, frame.size);
    }
    slot->frame_size = span_copy(slot->bytes + topic.size, frame).size;
    TAILQ_INSERT_TAIL(&latest->in_order, slot, in_order);
    return true;
}

static void empty(struct broker *broker, struct session *session, bool into_stream)
{
    struct latest *latest = session->latest;
    if (latest == NULL)
        return;
    session->latest = NULL;
    for (struct slot *slot = TAILQ_FIRST(&latest->in_order), *next; slot != NULL; slot = next) {
        struct span frame = {span_end(slot->by_topic.name), slot->frame_size};
        if (into_stream && !crier_stream_append(&session->stream, &broker->pool, frame))
            outbox_drop(broker, session, 1);
        next = TAILQ_NEXT(slot, in_order);
        free_slot(broker, slot);
    }
    free(latest);
}

void latest_flush(struct broker *broker, struct session *session)
{
    empty(broker, session, true);
}

void latest_discard(struct broker *broker, struct session *session)
{
    empty(broker, session, false);
}
