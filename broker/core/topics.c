/*
 * topics.c - the topics that are subscribed to by name, or were dispatched to lately.
 */
#include "broker/core/topics.h"

#include <stdlib.h>

/* 64 MiB. Without a bound, many topics and many "#" subscribers would take their product. */
enum {
    MAX_REMEMBERED = 4 << 20
};

static void forget_receivers(struct topics *topics, struct topic *topic)
{
    if (topic->receiver_count > 1) {
        free(topic->receivers);
        topics->remembered -= topic->receiver_count;
    }
    topic->receiver_count = 0;
    topic->generation = 0;
}

static void destroy(struct topics *topics, struct topic *topic)
{
    forget_receivers(topics, topic);
    table_remove(&topics->by_hash, topics_hash(topics, topic->by_name.name), topic);
    index_remove(&topics->by_name, &topic->by_name);
    free(topic);
}

void topics_free(struct topics *topics)
{
    struct index_node *node;
    while ((node = index_first(&topics->by_name)) != NULL)
        destroy(topics, CONTAINER_OF(node, struct topic, by_name));
    table_free(&topics->by_hash);
}

/* They go in turn, but one that was used again is passed over once. Returns the place that is free.
 */
static size_t evict_one(struct topics *topics)
{
    for (;;) {
        size_t at = topics->hand++ % MAX_LOOSE_TOPICS;
        if (!topics->loose[at]->used) {
            destroy(topics, topics->loose[at]);
            return at;
        }
        topics->loose[at]->used = false;
    }
}

static void place_loose(struct topics *topics, struct topic *topic, size_t at)
{
    topics->loose[at] = topic;
    topic->loose_at = (uint16_t)at;
}

static void loosen(struct topics *topics, struct topic *topic)
{
    bool full = topics->loose_count == MAX_LOOSE_TOPICS;
    place_loose(topics, topic, full ? evict_one(topics) : topics->loose_count++);
}

struct topic *topics_open(struct topics *topics, struct span name)
{
    struct topic *topic = topics_find(topics, name);
    if (topic != NULL)
        return topic;

    topic = calloc(1, sizeof(*topic) + name.size);
    if (topic == NULL || !table_add(&topics->by_hash, topics_hash(topics, name), topic)) {
        free(topic);
        return NULL;
    }
    topic->name_size = name.size & 0x3fff;
    index_add(&topics->by_name, &topic->by_name, span_copy(topic->name, name));
    loosen(topics, topic);
    return topic;
}

void topics_join(struct topics *topics, struct topic *topic, struct subscription *subscription)
{
    if (LIST_EMPTY(&topic->audience))
        place_loose(topics, topics->loose[--topics->loose_count], topic->loose_at);
    LIST_INSERT_HEAD(&topic->audience, subscription, peers);
    forget_receivers(topics, topic);
}

void topics_leave(struct topics *topics, struct topic *topic, struct subscription *subscription)
{
    LIST_REMOVE(subscription, peers);
    forget_receivers(topics, topic);
    if (!LIST_EMPTY(&topic->audience))
        return;
    if (topic->dispatched > 0)
        loosen(topics, topic);
    else
        destroy(topics, topic);
}

void topics_remember(struct topics *topics, struct topic *topic, const struct receiver *receivers,
                     size_t count, uint64_t generation)
{
    forget_receivers(topics, topic);
    if (count == 1) {
        topic->sole_receiver = receivers->session;
        topic->sole_is_latest = receivers->latest;
    } else if (count > 1) {
        bool has_room = topics->remembered + count <= MAX_REMEMBERED;
        topic->receivers = has_room ? malloc(count * sizeof(*receivers)) : NULL;
        if (topic->receivers == NULL)
            return;
        memcpy(topic->receivers, receivers, count * sizeof(*receivers));
        topics->remembered += count;
    }
    topic->receiver_count = (uint32_t)count;
    topic->generation = generation;
}
