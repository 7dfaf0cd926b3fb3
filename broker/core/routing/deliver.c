/*
 * deliver.c - from a batch of messages to the outboxes of its receivers.
 */
#include "broker/core/routing/deliver.h"

#include "broker/core/session/hold.h"
#include "broker/core/session/outbox.h"
#include "broker/core/session/reply.h"
#include "proto/pack.h"

enum {
    MIN_SHARED = 1024,          /* From this size, receivers share one reference-counted copy. */
    MAX_COPIED_IN_ALL = 1 << 20 /* A smaller batch is shared too if its copies would exceed this. */
};

static bool is_worth_sharing(size_t size, size_t receivers)
{
    return receivers > 1 && (size >= MIN_SHARED || (size > sizeof(struct crier_chunk) * 4 &&
                                                    size * receivers > MAX_COPIED_IN_ALL));
}

/* Build the batch again, with its stamp as `meta` on each message. */
static struct message_batch stamp_batch(struct router *router, const struct message_batch *batch)
{
    struct crier_buffer *out = &router->stamped, *scratch = &router->all->frame;
    struct crier_frame frame;
    crier_buffer_clear(out);
    for (struct span rest = batch->frames;
         crier_frame_read(&frame, rest, SIZE_MAX, CRIER_REPLY_DEPTH) == CRIER_FRAME_OK;
         rest = span_skip(rest, frame.raw.size)) {
        bool is_pulled = frame.op == CRIER_OP_CACHE;
        crier_frame_begin(scratch, (enum crier_op)frame.op, 0, 3 + is_pulled);
        crier_buffer_append(scratch, frame.fields);
        if (is_pulled)
            crier_pack_nil(scratch);
        session_pack_stamp(scratch, &batch->stamp, 0);
        crier_buffer_append(out, crier_frame_end(scratch));
        out->failed |= scratch->failed;
    }
    session_spend_work(router->all, 4 * batch->count);
    struct message_batch stamped = *batch;
    stamped.frames = out->failed ? (struct span){0} : crier_buffer_span(out);
    return stamped;
}

static inline bool is_due_to(const struct receiver *receiver, struct span topic,
                             const struct session *excluded)
{
    const struct session *session = receiver->session;
    return session != excluded && session->state == SESSION_LIVE &&
           !(receiver->awaits_snapshot && session_has_yet_to_reach(session, topic));
}

/* Queue the batch for each receiver but `excluded`, and return how many that was. */
static CRIER_NOINLINE size_t fan_out(struct router *router, struct session *sender,
                                     const struct message_batch *batch, struct topic *topic,
                                     const struct session *excluded)
{
    struct crier_pool *pool = &router->all->pool;
    struct receivers receivers = routing_find_receivers(router, batch->topic, topic);
    struct delivery deliveries[2] = {{.sender = sender},
                                     {.sender = sender}}; /* The second has meta. */
    struct message_batch stamped;
    size_t count = 0, growths = pool->growths;
    for (size_t i = 0; i < receivers.count; i++) {
        const struct receiver *receiver = &receivers.list[i];
        struct delivery *delivery = &deliveries[receiver->with_meta];
        if (!is_due_to(receiver, batch->topic, excluded))
            continue;
        if (delivery->batch == NULL) {
            if (receiver->with_meta)
                stamped = stamp_batch(router, batch);
            delivery->batch = receiver->with_meta ? &stamped : batch;
            if (is_worth_sharing(delivery->batch->frames.size, receivers.count))
                delivery->frames = crier_chunk_copy(pool, delivery->batch->frames);
        }
        session_queue_messages(receiver->session, delivery, receiver->latest);
        count++;
    }
    for (size_t i = 0; i < 2 && count > 0; i++) {
        crier_chunk_release(pool, deliveries[i].frames);
        crier_chunk_release(pool, deliveries[i].last_frame);
    }
    session_spend_work(router->all, receivers.count + (pool->growths - growths) * WORK_OF_UPDATE);
    return count;
}

/*
 * Queue the batch if its topic has one receiver, which keeps up. Setting up fan_out() for that
 * would add a tenth to the instructions of a delivery among 110,000 subscriptions.
 */
static inline bool queue_for_sole_receiver(const struct router *router,
                                           const struct message_batch *batch,
                                           const struct topic *topic,
                                           const struct session *excluded)
{
    if (!routing_has_receivers_cached(router, topic) || topic->receiver_count != 1)
        return false;
    const struct receiver *receiver = &topic->receivers.one;
    return !receiver->with_meta && is_due_to(receiver, batch->topic, excluded) &&
           session_queue_if_keeping_up(receiver->session, batch);
}

size_t routing_deliver(struct router *router, struct session *sender,
                       const struct message_batch *batch, struct topic *topic)
{
    const struct session *excluded = sender != NULL && !sender->echo ? sender : NULL;
    size_t receivers = queue_for_sole_receiver(router, batch, topic, excluded)
                           ? 1
                           : fan_out(router, sender, batch, topic, excluded);

    router->all->total.dispatched += batch->count;
    if (receivers == 0)
        router->all->total.unheard += batch->count;
    if (topic != NULL) {
        topic->was_used = topic->dispatched > 0;
        topic->dispatched += batch->count;
        topic->bytes += batch->frames.size;
        if (receivers == 0) /* `unheard` is on a cold cache line, so write it only when needed. */
            topic->unheard += batch->count;
    }
    return receivers;
}

struct message_batch routing_build_message(struct router *router, enum crier_op op,
                                           const struct cached_message *message)
{
    struct crier_buffer *frame = &router->message;
    crier_frame_begin(frame, op, 0, 2);
    crier_pack_str(frame, message->topic);
    crier_buffer_append(frame, message->args);
    frame->failed |= message->args.size == 0; /* A back end could not keep the args. */
    session_spend_work(router->all, 2 + frame->size / BYTES_COPIED_PER_WORK);
    return (struct message_batch){message->topic, crier_frame_end(frame), 1, message->stamp};
}

size_t routing_dispatch_one(struct router *router, struct reply_handle from, struct span topic,
                            struct span args, struct span sender)
{
    struct cached_message message = {.topic = topic, .args = args, .stamp.sender = sender};
    struct message_batch batch = routing_build_message(router, CRIER_OP_DISPATCH, &message);
    return routing_dispatch(router, from, &batch, routing_open_topic(&router->topics, topic));
}

size_t routing_deliver_pulled(struct router *router, struct session *puller,
                              const struct cached_message *message)
{
    struct message_batch batch = routing_build_message(router, CRIER_OP_CACHE, message);
    return fan_out(router, puller, &batch, routing_find_topic(&router->topics, batch.topic), NULL);
}

struct batch_limit routing_batch_limit(struct router *router, struct span name, struct topic *topic)
{
    struct receivers receivers = routing_find_receivers(router, name, topic);
    struct batch_limit limit = {.bytes = router->all->limits.max_backlog / 8};
    for (size_t i = 0; i < receivers.count; i++) {
        const struct receiver *receiver = &receivers.list[i];
        size_t high_water = session_high_water(receiver->session), taken = high_water / 2;
        size_t backlog = session_backlog(receiver->session);
        if (backlog > taken && !receiver->latest && session_may_hold(receiver->session))
            taken = backlog < high_water ? backlog : high_water;
        if (limit.bytes > high_water - taken)
            limit.bytes = high_water - taken;
        limit.gains_meta |= receiver->with_meta;
    }
    session_spend_work(router->all, receivers.count);
    return limit;
}
