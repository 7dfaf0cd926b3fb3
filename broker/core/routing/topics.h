/*
 * topics.h - a record for each topic that is subscribed to by name, or was dispatched to lately.
 *
 * A topic that no subscription names is "idle". Only so many idle topics are kept, for their counts
 * and their cached receivers, so that a million topics that are used once leave nothing behind.
 */
#ifndef CRIER_BROKER_TOPICS_H
#define CRIER_BROKER_TOPICS_H

#include "broker/core/session/session.h"

enum {
    MAX_IDLE_TOPICS = 65536
};

LIST_HEAD(subscription_list, subscription);

/* These two are packed, so that a topic's one receiver shares a word with the count. */
#pragma pack(push, 4)
struct receiver {
    struct session *session;
    bool with_meta;       /* One of its matching subscriptions asks for `meta`. */
    bool latest;          /* All of its matching subscriptions ask for `latest`. */
    bool awaits_snapshot; /* Its only matching subscription is one whose snapshot is under way. */
};

union cached_receivers {
    struct receiver one; /* Most topics have one receiver, which then needs no allocation. */
    struct receiver *many;
};
#pragma pack(pop)

struct topic {
    struct index_node by_name;
    struct subscription_list subscriptions;
    uint64_t unheard;

    /* What each message touches is together, next to the name that its lookup compares. */
    uint64_t dispatched, bytes;
    uint64_t generation; /* The router's, when the receivers were cached; 0 if they are not. */
    union cached_receivers receivers;
    uint32_t receiver_count;
    uint16_t idle_at;
    uint16_t name_size : 15;
    bool was_used : 1; /* It was dispatched to again since it last came up for eviction. */
    uint8_t name[];
};

struct topics {
    struct sessions *all;
    struct crier_table by_hash;
    struct index by_name;
    uint64_t seed;
    size_t idle_count, idle_bytes;
    size_t hand;           /* The idle topic at this place comes up for eviction next. */
    size_t receiver_bytes; /* The cached receivers of all topics take this much. */
    struct topic *idle[MAX_IDLE_TOPICS];
};

/* Call this once no subscription is left. */
void routing_free_topics(struct topics *topics);

static inline bool routing_topic_is_named(const void *topic, const void *name)
{
    const struct topic *candidate = topic;
    struct span own = {candidate->name, candidate->name_size};
    return span_equal(own, *(const struct span *)name);
}

static inline uint64_t routing_hash_topic(const struct topics *topics, struct span name)
{
    return crier_hash(name, topics->seed);
}

static inline struct topic *routing_find_hashed(const struct topics *topics, struct span name,
                                                uint64_t hash)
{
    return crier_table_find(&topics->by_hash, hash, routing_topic_is_named, &name);
}

static inline struct topic *routing_find_topic(const struct topics *topics, struct span name)
{
    return routing_find_hashed(topics, name, routing_hash_topic(topics, name));
}

/*
 * Returns the record of this valid name, which it makes if need be; or NULL if memory is short.
 * Making one may free idle topics.
 */
struct topic *routing_open_topic(struct topics *topics, struct span name);

/* Call these before the first subscription is added, and after the last one is removed. */
void routing_pin_topic(struct topics *topics, struct topic *topic);
void routing_unpin_topic(struct topics *topics, struct topic *topic); /* It may free the topic. */

/* Keep a copy of the receivers with the topic, if there is space for it. */
void routing_cache_receivers(struct topics *topics, struct topic *topic,
                             const struct receiver *receivers, size_t count, uint64_t generation);
void routing_forget_receivers(struct topics *topics, struct topic *topic);

#endif
