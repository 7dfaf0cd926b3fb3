/*
 * delivery.c - from a message's frame to its handlers.
 *
 * The matches are fixed before the first handler runs, so a new handler misses the message that is
 * being delivered. A removed handler stays among them, marked, until the delivery is over.
 */
#include "client/lib/handlers/delivery.h"

#include "client/lib/handlers/message.h"

#include <stdlib.h>

void crier_delivery_free(struct crier_delivery *delivery)
{
    free(delivery->matches);
}

bool crier_delivery_reserve(struct crier_delivery *delivery)
{
    size_t count = crier_handlers_count(delivery->handlers);
    if (count < delivery->capacity)
        return true;
    size_t capacity = count > 0 ? 2 * count : 16;
    void *matches = realloc(delivery->matches, capacity * sizeof(struct crier_handler *));
    if (matches == NULL)
        return false;
    delivery->matches = matches;
    delivery->capacity = capacity;
    return true;
}

/* Both the matches and the subscription's handlers are ordered by handle. Merge from the back. */
static void add_matches(void *value, void *context)
{
    const struct crier_subscription *subscription = value;
    struct crier_delivery *delivery = context;
    struct crier_handler **matches = delivery->matches;
    size_t old = delivery->match_count;
    size_t at = delivery->match_count += subscription->count;

    const struct crier_list *list = &subscription->handlers;
    for (struct crier_list *node = list->previous; node != list; node = node->previous) {
        struct crier_handler *handler = CRIER_ITEM(node, struct crier_handler, subscription_link);
        while (old > 0 && matches[old - 1]->handle > handler->handle)
            matches[--at] = matches[--old];
        matches[--at] = handler;
    }
}

static void find_matches(struct crier_delivery *delivery, struct span topic)
{
    struct span last = {(const uint8_t *)delivery->topic, delivery->topic_size};
    if (delivery->version == delivery->handlers->version && span_equal(topic, last))
        return;
    delivery->version = delivery->handlers->version;
    delivery->topic_size = span_copy(delivery->topic, topic).size;
    delivery->topic[topic.size] = '\0';
    delivery->match_count = 0;
    crier_pattern_tree_match(&delivery->handlers->subscriptions.patterns, topic, add_matches,
                             delivery);
}

static void run_handler(struct crier_delivery *delivery, struct crier_handler *handler,
                        const crier_message *message)
{
    crier_handler_fn *run = handler != NULL ? handler->run : NULL;
    if (run == NULL)
        return;
    if (handler->flags & CRIER_ONCE)
        crier_handler_remove(delivery->handlers, handler);
    if (crier_callback_begin_for(delivery->callbacks, handler->handle))
        run(delivery->callbacks->client, message, handler->owner);
}

bool crier_deliver(struct crier_delivery *delivery, const struct crier_frame *frame,
                   crier_origin origin, crier_handle replay_for)
{
    struct span topic, rest = frame->fields;
    if (!crier_take_str(&topic, &rest) || topic.size == 0 || topic.size > CRIER_MAX_TOPIC)
        return false;
    /* The frame was scanned on arrival, so args that are its last field need no second scan. */
    struct span args = rest;
    if (frame->count == 2)
        rest.size = 0;
    else if (!crier_take_value(&args, &rest))
        return false;
    crier_message message;
    if (!crier_message_init(&message, delivery->topic, args, origin))
        return false;

    struct crier_sender sender;
    if (rest.size > 0 && origin != CRIER_FROM_SELF) {
        uint64_t ttl_ms;
        if (!crier_take_nil(&rest) && crier_take_uint(&ttl_ms, &rest) &&
            origin == CRIER_FROM_REPLAY)
            message.ttl = (double)ttl_ms / 1000;
        if (delivery->trusts_meta)
            crier_message_read_meta(&message, &sender, rest);
    }

    delivery->serial++;
    find_matches(delivery, topic);
    if (origin == CRIER_FROM_REPLAY) {
        run_handler(delivery, crier_handler_by_handle(delivery->handlers, replay_for), &message);
        return true;
    }
    /* A handler that subscribes may move the array, so we keep no pointer into it. */
    for (size_t i = 0; i < delivery->match_count; i++)
        run_handler(delivery, delivery->matches[i], &message);
    return true;
}
