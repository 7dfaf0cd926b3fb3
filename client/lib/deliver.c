/*
 * deliver.c - from a message to its handlers.
 *
 * The audience is settled before the first handler runs, so a new handler misses the message that
 * is being delivered. A removed one stays in it, marked, until the delivery is over.
 */
#include "client/lib/client.h"

/* Merge from the back: both lists are in the order of their handles. */
static void add_to_audience(const struct crier_subscription *subscription, void *context)
{
    struct crier_audience *audience = context;
    struct crier_handler **handlers = audience->handlers, *handler;
    size_t old = audience->count;
    size_t at = audience->count += subscription->count;

    TAILQ_FOREACH_REVERSE (handler, &subscription->handlers, crier_handler_list, of_subscription) {
        while (old > 0 && handlers[old - 1]->handle > handler->handle)
            handlers[--at] = handlers[--old];
        handlers[--at] = handler;
    }
}

static void gather_audience(crier *client, struct span topic)
{
    struct crier_audience *audience = &client->audience;
    if (audience->version == client->subscriptions.version &&
        span_equal(topic, (struct span){(const uint8_t *)audience->topic, audience->topic_size}))
        return;
    audience->version = client->subscriptions.version;
    audience->topic_size = span_copy(audience->topic, topic).size;
    audience->topic[topic.size] = '\0';
    audience->count = 0;
    crier_patterns_match(&client->subscriptions.patterns, topic, add_to_audience, audience);
}

static void run_handler(crier *client, struct crier_handler *handler, const crier_message *message)
{
    crier_handler_fn *run = handler != NULL ? handler->run : NULL;
    if (run == NULL || client->is_muted)
        return;
    if (handler->flags & CRIER_ONCE)
        crier_handler_remove(&client->subscriptions, handler, client->outbox.end);
    client->callbacks++;
    run(client, message, handler->owner);
}

static void run_audience(crier *client, const crier_message *message)
{
    /* A handler that subscribes may move the array. */
    for (size_t i = 0; i < client->audience.count; i++)
        run_handler(client, client->audience.handlers[i], message);
}

static void run_replay(crier *client, crier_message *message, uint32_t id, struct span rest)
{
    uint64_t ttl_ms;
    if (crier_take_uint(&ttl_ms, &rest))
        message->ttl = (double)ttl_ms / 1000;
    const struct crier_request *request = crier_request_find(&client->requests, id);
    if (request != NULL && request->op == CRIER_OP_SUBSCRIBE)
        run_handler(client, crier_handler_find(&client->subscriptions, request->replay_for),
                    message);
}

struct fields {
    struct span topic, args, rest; /* The topic is empty if they are malformed. */
};

static struct fields read_fields(const struct crier_frame *frame)
{
    struct fields fields = {.rest = frame->fields};
    if (!crier_take_str(&fields.topic, &fields.rest) ||
        !crier_take_value(&fields.args, &fields.rest))
        fields.topic.size = 0;
    return fields;
}

static inline bool deliver(crier *client, const struct crier_frame *frame, crier_origin origin)
{
    /* As a rule the topic is short and the args are all that follows: they need no second scan. */
    struct span topic, args, rest = {0};
    if (frame->count == 2 && crier_is_fixstr(&topic, frame->fields.data)) {
        args = span_between(span_end(topic), span_end(frame->fields));
    } else {
        struct fields fields = read_fields(frame);
        topic = fields.topic;
        args = fields.args;
        rest = fields.rest;
    }
    if (topic.size == 0 || topic.size > CRIER_MAX_TOPIC)
        return false;
    crier_message message;
    if (!crier_message_init(&message, client->audience.topic, args, origin))
        return false;

    gather_audience(client, topic);
    if (origin == CRIER_FROM_REPLAY)
        run_replay(client, &message, frame->id, rest);
    else
        run_audience(client, &message);
    return true;
}

bool crier_deliver(crier *client, const struct crier_frame *frame)
{
    crier_origin origin = frame->op == CRIER_OP_DISPATCH ? CRIER_FROM_DISPATCH
                          : frame->id == 0               ? CRIER_FROM_PULL
                                                         : CRIER_FROM_REPLAY;
    return deliver(client, frame, origin);
}

/* What these handlers send waits for the next poll, so that two cannot keep one going for ever. */
void crier_deliver_local(crier *client)
{
    struct crier_queue *local = &client->local;
    for (uint64_t end = local->end; local->taken < end;) {
        struct crier_frame frame;
        crier_frame_read(&frame, crier_queue_front(local, &client->pool), SIZE_MAX,
                         CRIER_REQUEST_DEPTH);
        deliver(client, &frame, CRIER_FROM_SELF);
        crier_queue_take(local, &client->pool, frame.raw.size);
    }
}
