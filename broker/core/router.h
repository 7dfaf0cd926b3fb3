/*
 * router.h - who receives a topic.
 *
 * A topic remembers its receivers, so a message costs one hash lookup. A change to an exact
 * subscription makes that topic forget them; a change to a wildcard makes every topic forget, by
 * moving `generation` on.
 */
#ifndef CRIER_BROKER_ROUTER_H
#define CRIER_BROKER_ROUTER_H

#include "broker/core/topics.h"
#include "broker/core/wildcards.h"

struct router {
    struct topics topics;
    struct wildcards wildcards;
    uint64_t generation;
    size_t subscription_count;
    struct receiver *found; /* Has room for every session, so that routing cannot fail. */
    size_t found_count, found_capacity;
};

/* Valid until the router is next called. */
struct receivers {
    const struct receiver *list;
    size_t count;
};

void router_init(struct router *router, uint64_t seed); /* Of a zeroed one. */
void router_free(struct router *router);                /* Once it has no subscription. */

/* Make room for this many sessions. False if memory is short. */
bool router_reserve(struct router *router, size_t sessions);

struct subscription *router_find(const struct session *session, struct span pattern);

/* Subscribe to a valid pattern that the session does not have. NULL if memory is short. */
struct subscription *router_add(struct router *router, struct session *session,
                                struct span pattern);

void router_set_latest(struct router *router, struct subscription *subscription, bool latest);
void router_remove(struct router *router, struct subscription *subscription);

/* Search for the receivers of `name`. `topic` is its record, or NULL if it has none. */
struct receivers router_search(struct router *router, struct span name, struct topic *topic);

static inline struct receivers router_receivers(struct router *router, struct span name,
                                                struct topic *topic)
{
    if (topic == NULL || topic->generation != router->generation)
        return router_search(router, name, topic);
    if (topic->receiver_count != 1)
        return (struct receivers){topic->receivers, topic->receiver_count};
    router->found[0] = (struct receiver){topic->sole_receiver, topic->sole_is_latest};
    return (struct receivers){router->found, 1};
}

#endif
