/*
 * router.h - subscriptions, and who receives a topic.
 *
 * A topic caches its receivers, so a message costs one hash lookup. A change to an exact
 * subscription clears that topic's cache; a change to a wildcard clears every topic's, by moving
 * `generation` on.
 */
#ifndef CRIER_BROKER_ROUTER_H
#define CRIER_BROKER_ROUTER_H

#include "broker/core/routing/patterns.h"
#include "broker/core/routing/topics.h"

struct subscription_options {
    bool latest, with_meta;

    /* It is in force only for the topics up to the cursor of its session's job. */
    bool awaits_snapshot;
};

struct subscription {
    struct index_node by_pattern; /* This is its place among its session's subscriptions. */
    struct subscription_options options;
    bool has_wildcard;
    LIST_ENTRY(subscription) in_list;
    struct session *session;
};

struct router {
    struct sessions *all;
    struct backend *backend;
    struct backend *local_backend; /* This is the core's own, and may be `backend` too. */
    struct patterns patterns;
    struct crier_pattern_tree wildcards; /* Its values are lists of subscriptions. */
    struct crier_pattern_tree watches;   /* Its values are lists of watches. */
    uint64_t generation;
    size_t subscription_count;
    struct receiver *found; /* This has a place for every session, so a search cannot fail. */
    size_t found_count, found_capacity;
    struct crier_buffer message; /* A message is built here, unless it is passed on as it came. */
    struct crier_buffer stamped; /* A batch is built again here, with `meta`. */
    struct topics topics;
};

/* The list is valid until the router is next called. It may include sessions that have ended. */
struct receivers {
    const struct receiver *list;
    size_t count;
};

static inline bool routing_is_local(const struct router *router, struct span name)
{
    return backend_is_local(router->backend, name);
}

/* Returns the back end that is concerned with this topic or pattern. */
static inline struct backend *routing_backend_of(const struct router *router, struct span name)
{
    return routing_is_local(router, name) ? router->local_backend : router->backend;
}

/* The router must be zeroed. */
void routing_init(struct router *router, struct sessions *all, uint64_t seed);

/* Call this once no subscription is left. */
void routing_free(struct router *router);

/* Prepare for one more live session. Returns false if memory is short. */
bool routing_reserve_receiver(struct router *router);

struct subscription *routing_find_subscription(const struct session *session, struct span pattern);
struct subscription *routing_first_subscription(const struct session *session);

/* Subscribe to a valid pattern that the session does not have; or refuse, and return NULL. */
struct subscription *routing_subscribe(struct router *router, struct reply_handle handle,
                                       struct span pattern);

void routing_set_options(struct router *router, struct subscription *subscription,
                         struct subscription_options options);
void routing_unsubscribe(struct router *router, struct subscription *subscription);

/* `topic` is the record of `name`, or NULL if it has none. */
struct receivers routing_search(struct router *router, struct span name, struct topic *topic);

static inline bool routing_has_receivers_cached(const struct router *router,
                                                const struct topic *topic)
{
    return topic != NULL && topic->generation == router->generation;
}

static inline struct receivers routing_find_receivers(struct router *router, struct span name,
                                                      struct topic *topic)
{
    if (!routing_has_receivers_cached(router, topic))
        return routing_search(router, name, topic);
    size_t count = topic->receiver_count;
    return (struct receivers){count == 1 ? &topic->receivers.one : topic->receivers.many, count};
}

#endif
