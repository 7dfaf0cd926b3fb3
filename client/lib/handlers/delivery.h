/*
 * delivery.h - from a message's frame to its handlers.
 */
#ifndef CRIER_HANDLERS_DELIVERY_H
#define CRIER_HANDLERS_DELIVERY_H

#include "client/lib/handlers/callbacks.h"
#include "client/lib/handlers/handlers.h"
#include "proto/frame.h"
#include "proto/topic.h"

struct crier_delivery {
    struct crier_handlers *handlers;
    struct crier_callbacks *callbacks;
    bool trusts_meta; /* Only a broker that writes meta is sure to drop what a sender forged. */
    uint64_t serial;  /* This counts the messages, the one that is being delivered included. */

    /* The handlers that match the last topic are kept, since the next message often has it too. */
    char topic[CRIER_MAX_TOPIC + 1];
    size_t topic_size;
    uint64_t version;               /* The matches are for this version of the handlers. */
    struct crier_handler **matches; /* In the order of their handles. */
    size_t match_count, capacity;
};

void crier_delivery_free(struct crier_delivery *delivery);

/*
 * Call this before adding a handler: any message may match them all, and delivering it must not
 * have to allocate. Returns false if memory is short.
 */
bool crier_delivery_reserve(struct crier_delivery *delivery);

/*
 * Run the handlers that match a DISPATCH or CACHE frame. A replayed message goes only to the
 * handler `replay_for`. Returns false if the frame lacks a topic or args.
 */
bool crier_deliver(struct crier_delivery *delivery, const struct crier_frame *frame,
                   crier_origin origin, crier_handle replay_for);

#endif
