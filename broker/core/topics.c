/*
 * topics.c - the topics that are subscribed to by name, or were dispatched to lately.
 */
#include "broker/core/topics.h"

#include <stdlib.h>

/* 64 MiB. Without a bound, many topics and many "#" subscribers would take their product. */
enum {
    MAX_REMEMBERED = 4 << 20
};

void topics_init(struct topics *topics, uint64_t seed)
{
    *topics = (struct topics){.seed = seed};
    TAILQ_INIT(&topics->loose);
}

static void forget_receivers(struct topics *topics, struct topic *topic)
{
    free(topic->receivers);
    topics->remembered -= topic->receiver_count;
    topic->receivers = NULL;
    topic->receiver_count = 0;
    topic->generation = 0;
}

static void destroy(struct topics *topics, struct topic *topic)
{
    forget_receivers(topics, topic);
    table_remove(&topics->by_hash, table_hash(topic->by_name.name, topics->seed), topic);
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

/* The oldest goes, but one that was used again gets a second chance. No list moves per message. */
static void evict_one(struct topics *topics)
{
    for (;;) {
        struct topic *oldest = TAILQ_FIRST(&topics->loose);
        TAILQ_REMOVE(&topics->loose, oldest, loose);
        if (!oldest->used) {
            topics->loose_count--;
            destroy(topics, oldest);
            return;
        }
        oldest->used = false;
        TAILQ_INSERT_TAIL(&topics->loose, oldest, loose);
    }
}

static void loosen(struct topics *topics, struct topic *topic)
{
    if (topics->loose_count == MAX_LOOSE_TOPICS)
        evict_one(topics);
    TAILQ_INSERT_TAIL(&topics->loose, topic, loose);
    topics->loose_count++;
}

struct topic *topics_open(struct topics *topics, struct span name)
{
    struct topic *topic = topics_find(topics, name);
    if (topic != NULL)
        return topic;

    topic = calloc(1, sizeof(*topic) + name.size);
    if (topic == NULL || !table_add(&topics->by_hash, table_hash(name, topics->seed), topic)) {
        free(topic);
        return NULL;
    }
    index_add(&topics->by_name, &topic->by_name, span_copy(topic->name, name));
    loosen(topics, topic);
    return topic;
}

void topics_join(struct topics *topics, struct topic *topic, struct subscription *subscription)
{
    if (LIST_EMPTY(&topic->audience)) {
        TAILQ_REMOVE(&topics->loose, topic, loose);
        topics->loose_count--;
    }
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
    if (count != topic->receiver_count) {
        forget_receivers(topics, topic);
        if (count > 0 && topics->remembered + count <= MAX_REMEMBERED)
            topic->receivers = malloc(count * sizeof(*receivers));
        if (count > 0 && topic->receivers == NULL)
            return;
        topic->receiver_count = (uint32_t)count;
        topics->remembered += count;
    }
    if (count > 0)
        memcpy(topic->receivers, receivers, count * sizeof(*receivers));
    topic->generation = generation;
}
