/*
 * deliver.h - from a batch of messages to the outboxes of its receivers.
 */
#ifndef CRIER_BROKER_DELIVER_H
#define CRIER_BROKER_DELIVER_H

#include "broker/core/routing/router.h"

/*
 * Deliver live messages to this broker's receivers, count them as dispatched, and return the number
 * of receivers. `topic` is the record of the batch's topic, and may be NULL, as may the sender.
 */
size_t routing_deliver(struct router *router, struct session *sender,
                       const struct message_batch *batch, struct topic *topic);

/* Deliver live messages as routing_deliver() does, and have the back end forward them too. */
static inline size_t routing_dispatch(struct router *router, struct reply_handle from,
                                      const struct message_batch *batch, struct topic *topic)
{
    if (router->backend->forward != NULL && !routing_is_local(router, batch->topic))
        router->backend->forward(router->backend, from, batch);
    return routing_deliver(router, from.session, batch, topic);
}

/* Build the frame of one message with this op. The batch lasts until the next one is built. */
struct message_batch routing_build_message(struct router *router, enum crier_op op,
                                           const struct cached_message *message);

/* Build one live message and dispatch it. */
size_t routing_dispatch_one(struct router *router, struct reply_handle from, struct span topic,
                            struct span args, struct span sender);

/* Deliver a message that was pulled from the cache. It is no dispatch, and ignores `echo`. */
size_t routing_deliver_pulled(struct router *router, struct session *puller,
                              const struct cached_message *message);

struct batch_limit {
    size_t bytes;    /* A batch of this size takes no receiver far past where it would hold. */
    bool gains_meta; /* Some receiver gets the batch with a stamp on each message. */
};

struct batch_limit routing_batch_limit(struct router *router, struct span name,
                                       struct topic *topic);

#endif
