/*
 * subscribe.c - making and removing subscriptions, and the replay that may come with one.
 *
 * Any change may turn `latest` off for a topic, and then a newer message would overtake the one
 * that waits beside the stream. So each change first moves those into the stream.
 */
#include "broker/core/subscribe.h"

#include "broker/core/outbox.h"
#include "proto/pack.h"

struct subscription *subscribe_add(struct broker *broker, struct session *session,
                                   struct span pattern)
{
    struct subscription *subscription = router_add(&broker->router, session, pattern);
    if (subscription == NULL || broker->backend->want == NULL ||
        broker->backend->want(broker, pattern))
        return subscription;
    router_remove(&broker->router, subscription);
    return NULL;
}

void subscribe_remove(struct broker *broker, struct subscription *subscription)
{
    outbox_catch_up(broker, subscription->session);
    if (broker->backend->unwant != NULL)
        broker->backend->unwant(broker, subscription->by_pattern.name);
    router_remove(&broker->router, subscription);
}

void subscribe_remove_all(struct broker *broker, struct session *session)
{
    struct index_node *node;
    while ((node = index_first(&session->subscriptions)) != NULL)
        subscribe_remove(broker, CONTAINER_OF(node, struct subscription, by_pattern));
}

void subscribe_undo(struct ticket ticket, const struct subscribe_request *request)
{
    struct subscription *subscription = router_find(ticket.session, request->pattern);
    if (subscription == NULL)
        return;
    if (request->was_subscribed) {
        outbox_catch_up(ticket.broker, ticket.session);
        router_set_latest(&ticket.broker->router, subscription, request->was_latest);
    } else {
        subscribe_remove(ticket.broker, subscription);
    }
}

bool replay_add(struct replay *replay, struct ticket ticket, struct span topic, struct span args,
                uint64_t ttl_ms)
{
    struct crier_buffer *frame = &ticket.broker->frame;
    crier_frame_begin(frame, CRIER_OP_CACHE, ticket.id, ttl_ms > 0 ? 3 : 2);
    crier_pack_str(frame, topic);
    crier_buffer_append(frame, args);
    if (ttl_ms > 0)
        crier_pack_uint(frame, ttl_ms);

    crier_buffer_append(&replay->frames, crier_frame_end(frame));
    replay->frames.failed |= frame->failed;
    replay->count++;
    if (outbox_backlog(ticket.session) + replay->frames.size > ticket.broker->limits.max_backlog)
        replay->too_large = true;
    return !replay->too_large && !replay->frames.failed;
}

void subscribe_finish(struct ticket ticket, const struct subscribe_request *request,
                      struct replay *replay)
{
    if (replay->too_large || replay->frames.failed)
        subscribe_undo(ticket, request);

    if (replay->too_large) {
        refuse(ticket, FAULT_TOO_LARGE,
               "what is cached under %.*s does not fit this client's backlog of %zu bytes",
               SPAN_ARG(request->pattern), ticket.broker->limits.max_backlog);
    } else if (replay->frames.failed) {
        refuse_for_memory(ticket);
    } else {
        if (replay->count > 0)
            outbox_reply(ticket.broker, ticket.session, crier_buffer_span(&replay->frames));
        reply_count(ticket, replay->count);
    }
    crier_buffer_free(&replay->frames);
}
