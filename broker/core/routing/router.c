/*
 * router.c - subscriptions, and the search for a topic's receivers.
 */
#include "broker/core/routing/router.h"

#include "broker/core/session/memory.h"
#include "proto/topic.h"

#include <stdlib.h>

/* These are all the subscriptions to one pattern that has a wildcard. */
struct wildcard {
    struct pattern_group group;
    struct subscription_list subscriptions;
};

void routing_init(struct router *router, struct sessions *all, uint64_t seed)
{
    router->all = router->topics.all = all;
    router->topics.seed = router->wildcards.seed = router->watches.seed = seed;
    router->generation = 1;
}

void routing_free(struct router *router)
{
    routing_free_topics(&router->topics);
    crier_buffer_free(&router->message);
    crier_buffer_free(&router->stamped);
    free(router->found);
}

bool routing_reserve_receiver(struct router *router)
{
    size_t wanted = router->all->registry.live_count + 1;
    if (wanted <= router->found_capacity)
        return true;
    struct receiver *found = realloc(router->found, 2 * wanted * sizeof(*found));
    if (found == NULL)
        return false;
    router->found = found;
    router->found_capacity = 2 * wanted;
    return true;
}

struct subscription *routing_find_subscription(const struct session *session, struct span pattern)
{
    struct index_node *node = index_find(&session->subscriptions, pattern);
    return CONTAINER_OR_NULL(node, struct subscription, by_pattern);
}

struct subscription *routing_first_subscription(const struct session *session)
{
    return CONTAINER_OR_NULL(index_first(&session->subscriptions), struct subscription, by_pattern);
}

/* A subscription has no copy of its pattern: it points at its topic's name or its node's path. */
static struct topic *topic_of(const struct subscription *subscription)
{
    return CONTAINER_OF(subscription->by_pattern.name.data, struct topic, name);
}

static struct crier_pattern_node *node_of(const struct subscription *subscription)
{
    return CONTAINER_OF(subscription->by_pattern.name.data, struct crier_pattern_node, path);
}

static bool join_topic(struct router *router, struct subscription *subscription, struct span name)
{
    struct topic *topic = routing_open_topic(&router->topics, name);
    if (topic == NULL)
        return false;
    if (LIST_EMPTY(&topic->subscriptions))
        routing_pin_topic(&router->topics, topic);
    subscription->by_pattern.name = topic->by_name.name;
    LIST_INSERT_HEAD(&topic->subscriptions, subscription, in_list);
    return true;
}

static void leave_topic(struct router *router, struct subscription *subscription)
{
    struct topic *topic = topic_of(subscription);
    LIST_REMOVE(subscription, in_list);
    if (LIST_EMPTY(&topic->subscriptions))
        routing_unpin_topic(&router->topics, topic);
}

static bool join_wildcard(struct router *router, struct subscription *subscription,
                          struct span pattern)
{
    struct wildcard *wildcard =
        routing_open_group(router->all, &router->wildcards, pattern, sizeof(*wildcard));
    if (wildcard == NULL)
        return false;
    subscription->by_pattern.name = routing_group_pattern(&wildcard->group);
    LIST_INSERT_HEAD(&wildcard->subscriptions, subscription, in_list);
    return true;
}

static void leave_wildcard(struct router *router, struct subscription *subscription)
{
    struct wildcard *wildcard = node_of(subscription)->value;
    LIST_REMOVE(subscription, in_list);
    if (!LIST_EMPTY(&wildcard->subscriptions))
        return;
    routing_remove_group(router->all, &router->wildcards, &wildcard->group);
    session_deallocate(router->all, wildcard, sizeof(*wildcard));
}

static void clear_cached_receivers(struct router *router, const struct subscription *subscription)
{
    if (subscription->has_wildcard)
        router->generation++;
    else
        routing_forget_receivers(&router->topics, topic_of(subscription));
}

static void count_subscription(struct router *router, const struct subscription *subscription,
                               int sign)
{
    router->subscription_count += (size_t)sign;
    routing_count_pattern(&router->patterns, subscription->session, subscription->by_pattern.name,
                          sign);
}

static struct subscription *add_subscription(struct router *router, struct session *session,
                                             struct span pattern)
{
    struct subscription *subscription = session_allocate(router->all, sizeof(*subscription));
    if (subscription == NULL)
        return NULL;
    subscription->session = session;
    subscription->has_wildcard = crier_pattern_has_wildcard(pattern);
    if (!(subscription->has_wildcard ? join_wildcard : join_topic)(router, subscription, pattern)) {
        session_deallocate(router->all, subscription, sizeof(*subscription));
        return NULL;
    }
    index_add(&session->subscriptions, &subscription->by_pattern, subscription->by_pattern.name);
    count_subscription(router, subscription, 1);
    clear_cached_receivers(router, subscription);
    return subscription;
}

static void remove_subscription(struct router *router, struct subscription *subscription)
{
    clear_cached_receivers(router, subscription);
    count_subscription(router, subscription, -1);
    index_remove(&subscription->session->subscriptions, &subscription->by_pattern);
    (subscription->has_wildcard ? leave_wildcard : leave_topic)(router, subscription);
    session_deallocate(router->all, subscription, sizeof(*subscription));
}

struct subscription *routing_subscribe(struct router *router, struct reply_handle handle,
                                       struct span pattern)
{
    if (!routing_admit_pattern(&router->patterns, handle, pattern))
        return NULL;
    struct backend *backend = routing_backend_of(router, pattern);
    struct subscription *subscription = add_subscription(router, handle.session, pattern);
    if (subscription != NULL && (backend->add_interest == NULL ||
                                 backend->add_interest(backend, INTEREST_MESSAGES, pattern)))
        return subscription;
    if (subscription != NULL)
        remove_subscription(router, subscription);
    broker_refuse_for_memory(handle);
    return NULL;
}

void routing_unsubscribe(struct router *router, struct subscription *subscription)
{
    struct backend *backend = routing_backend_of(router, subscription->by_pattern.name);
    if (backend->remove_interest != NULL)
        backend->remove_interest(backend, INTEREST_MESSAGES, subscription->by_pattern.name);
    remove_subscription(router, subscription);
}

void routing_set_options(struct router *router, struct subscription *subscription,
                         struct subscription_options options)
{
    if (memcmp(&subscription->options, &options, sizeof(options)) != 0)
        clear_cached_receivers(router, subscription);
    subscription->options = options;
}

/* Merge a list of subscriptions into `found`, which has each session once. */
static void collect_receivers(struct router *router, const struct subscription_list *list)
{
    const struct subscription *subscription;
    LIST_FOREACH (subscription, list, in_list) {
        struct session *session = subscription->session;
        session_spend_work(router->all, 2);
        if (session->state != SESSION_LIVE)
            continue;
        /* `found_at` may be left over from another search. It counts if it points back here. */
        if (session->found_at >= router->found_count ||
            router->found[session->found_at].session != session) {
            session->found_at = (uint32_t)router->found_count++;
            router->found[session->found_at] =
                (struct receiver){session, .latest = true, .awaits_snapshot = true};
        }
        struct receiver *receiver = &router->found[session->found_at];
        receiver->with_meta |= subscription->options.with_meta;
        receiver->latest &= subscription->options.latest;
        receiver->awaits_snapshot &= subscription->options.awaits_snapshot;
    }
}

static void collect_wildcard(void *wildcard, void *router)
{
    collect_receivers(router, &((struct wildcard *)wildcard)->subscriptions);
}

struct receivers routing_search(struct router *router, struct span name, struct topic *topic)
{
    router->found_count = 0;
    routing_match(router->all, &router->wildcards, name, collect_wildcard, router);
    if (topic != NULL) {
        collect_receivers(router, &topic->subscriptions);
        routing_cache_receivers(&router->topics, topic, router->found, router->found_count,
                                router->generation);
    }
    return (struct receivers){router->found, router->found_count};
}
