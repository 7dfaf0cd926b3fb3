/*
 * topics.h - the topics that are subscribed to by name, or were dispatched to lately.
 *
 * A topic that nobody names is "loose". Only so many loose topics are kept, for their counts and
 * their remembered receivers, so that a million used once leave nothing behind. Zeroed but for
 * its seed, the set is empty.
 */
#ifndef CRIER_BROKER_TOPICS_H
#define CRIER_BROKER_TOPICS_H

#include "broker/core/subscription.h"
#include "broker/core/table.h"

enum {
    MAX_LOOSE_TOPICS = 65536
};

struct receiver {
    struct session *session;
    bool latest; /* All of its matching patterns ask for it. */
};

struct topic {
    struct index_node by_name;
    struct audience audience;
    uint64_t unheard;
    /* What each message touches is together, next to the name that its lookup compares. */
    uint64_t dispatched, bytes;
    uint64_t generation; /* The router's, when the receivers were found; 0: they are not known. */
    union {
        struct receiver *receivers;
        struct session *sole_receiver; /* Most topics have one: no array, and no cache miss. */
    };
    uint32_t receiver_count;
    uint16_t loose_at;
    uint16_t name_size : 14;
    bool sole_is_latest : 1;
    bool used : 1; /* Since it last came up for eviction. */
    uint8_t name[];
};

struct topics {
    struct table by_hash;
    struct index by_name;
    struct topic *loose[MAX_LOOSE_TOPICS];
    size_t loose_count;
    size_t hand;       /* The next of them to come up for eviction. */
    size_t remembered; /* Receivers, in all topics. */
    uint64_t seed;
};

void topics_free(struct topics *topics); /* Once all are loose. */

static inline bool topic_is_named(const void *topic, const void *name)
{
    const struct topic *candidate = topic;
    struct span own = {candidate->name, candidate->name_size};
    return span_equal(own, *(const struct span *)name);
}

static inline uint64_t topics_hash(const struct topics *topics, struct span name)
{
    return table_hash(name, topics->seed);
}

static inline struct topic *topics_find(const struct topics *topics, struct span name)
{
    return table_find(&topics->by_hash, topics_hash(topics, name), topic_is_named, &name);
}

/* The topic of this valid name, made if need be; NULL if memory is short. May free a loose one. */
struct topic *topics_open(struct topics *topics, struct span name);

void topics_join(struct topics *topics, struct topic *topic, struct subscription *subscription);

/* May free this or another loose topic. */
void topics_leave(struct topics *topics, struct topic *topic, struct subscription *subscription);

/* Keep a copy of the receivers with the topic, if there is room for it. */
void topics_remember(struct topics *topics, struct topic *topic, const struct receiver *receivers,
                     size_t count, uint64_t generation);

#endif
