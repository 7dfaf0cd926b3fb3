/*
 * router.c - who receives a topic.
 */
#include "broker/core/router.h"

#include "broker/core/session.h"
#include "proto/topic.h"

#include <stdlib.h>

void router_init(struct router *router, uint64_t seed)
{
    router->topics.seed = router->wildcards.seed = seed;
    router->generation = 1;
}

void router_free(struct router *router)
{
    topics_free(&router->topics);
    free(router->found);
}

bool router_reserve(struct router *router, size_t sessions)
{
    if (sessions <= router->found_capacity)
        return true;
    struct receiver *found = reallocarray(router->found, 2 * sessions, sizeof(*found));
    if (found == NULL)
        return false;
    router->found = found;
    router->found_capacity = 2 * sessions;
    return true;
}

struct subscription *router_find(const struct session *session, struct span pattern)
{
    struct index_node *node = index_find(&session->subscriptions, pattern);
    return CONTAINER_OR_NULL(node, struct subscription, by_pattern);
}

/* The topic that an exact subscription names; NULL for a wildcard. */
static struct topic *topic_of(const struct subscription *subscription)
{
    const uint8_t *pattern = subscription->by_pattern.name.data;
    bool own_copy = pattern == (const uint8_t *)subscription->wildcard_pattern;
    return own_copy ? NULL : CONTAINER_OF(pattern, struct topic, name);
}

static struct subscription *add_exact(struct router *router, struct span name)
{
    struct subscription *subscription = calloc(1, sizeof(*subscription));
    struct topic *topic = subscription != NULL ? topics_open(&router->topics, name) : NULL;
    if (topic == NULL) {
        free(subscription);
        return NULL;
    }
    subscription->by_pattern.name = topic->by_name.name;
    topics_join(&router->topics, topic, subscription);
    return subscription;
}

static struct subscription *add_wildcard(struct router *router, struct span pattern)
{
    struct subscription *subscription = calloc(1, sizeof(*subscription) + pattern.size);
    struct audience *audience =
        subscription != NULL ? wildcards_open(&router->wildcards, pattern) : NULL;
    if (audience == NULL) {
        free(subscription);
        return NULL;
    }
    subscription->by_pattern.name = span_copy(subscription->wildcard_pattern, pattern);
    LIST_INSERT_HEAD(audience, subscription, peers);
    router->generation++;
    return subscription;
}

struct subscription *router_add(struct router *router, struct session *session, struct span pattern)
{
    struct subscription *subscription = crier_pattern_has_wildcard(pattern)
                                            ? add_wildcard(router, pattern)
                                            : add_exact(router, pattern);
    if (subscription == NULL)
        return NULL;
    subscription->session = session;
    index_add(&session->subscriptions, &subscription->by_pattern, subscription->by_pattern.name);
    session->subscription_count++;
    router->subscription_count++;
    return subscription;
}

void router_set_latest(struct router *router, struct subscription *subscription, bool latest)
{
    if (subscription->latest == latest)
        return;
    subscription->latest = latest;
    struct topic *topic = topic_of(subscription);
    if (topic != NULL)
        topic->generation = 0;
    else
        router->generation++;
}

void router_remove(struct router *router, struct subscription *subscription)
{
    index_remove(&subscription->session->subscriptions, &subscription->by_pattern);
    subscription->session->subscription_count--;
    router->subscription_count--;

    struct topic *topic = topic_of(subscription);
    if (topic != NULL) {
        topics_leave(&router->topics, topic, subscription);
    } else {
        LIST_REMOVE(subscription, peers);
        wildcards_prune(&router->wildcards, subscription->by_pattern.name);
        router->generation++;
    }
    free(subscription);
}

static void collect(const struct audience *audience, void *context)
{
    struct router *router = context;
    const struct subscription *subscription;
    LIST_FOREACH (subscription, audience, peers) {
        /* `found_at` may be left from another search: it counts only if it points back here. */
        struct session *session = subscription->session;
        if (session->found_at >= router->found_count ||
            router->found[session->found_at].session != session) {
            session->found_at = (uint32_t)router->found_count++;
            router->found[session->found_at] = (struct receiver){session, true};
        }
        router->found[session->found_at].latest &= subscription->latest;
    }
}

struct receivers router_search(struct router *router, struct span name, struct topic *topic)
{
    router->found_count = 0;
    wildcards_match(&router->wildcards, name, collect, router);
    if (topic != NULL) {
        collect(&topic->audience, router);
        topics_remember(&router->topics, topic, router->found, router->found_count,
                        router->generation);
    }
    return (struct receivers){router->found, router->found_count};
}
