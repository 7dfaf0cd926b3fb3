/*
 * subscriptions.c - the patterns that have handlers, and the changes that the broker is owed.
 */
#include "client/lib/subscriptions.h"

void crier_subscriptions_init(struct crier_subscriptions *set, uint64_t seed)
{
    *set = (struct crier_subscriptions){.patterns.seed = seed};
    TAILQ_INIT(&set->changes);
}

static void free_subscription(struct crier_subscriptions *set,
                              struct crier_subscription *subscription)
{
    crier_change_cancel(set, &subscription->change);
    crier_patterns_remove(subscription->node);
    LIST_REMOVE(subscription, link);
    free(subscription);
}

void crier_subscriptions_free(struct crier_subscriptions *set)
{
    while (set->by_handle != NULL)
        crier_handler_remove(set, set->by_handle, 0);
    crier_handlers_sweep(set);
    crier_subscriptions_renew(set); /* Which frees those that have no handler: all. */
}

struct crier_subscription *crier_subscription_get(struct crier_subscriptions *set,
                                                  struct span pattern)
{
    struct crier_pattern_node *node = crier_patterns_add(&set->patterns, pattern);
    if (node == NULL || node->subscription != NULL)
        return node != NULL ? node->subscription : NULL;

    struct crier_subscription *subscription = calloc(1, sizeof(*subscription) + pattern.size + 1);
    if (subscription == NULL) {
        crier_patterns_remove(node);
        return NULL;
    }
    TAILQ_INIT(&subscription->handlers);
    span_copy(subscription->pattern, pattern);
    subscription->node = node;
    node->subscription = subscription;
    LIST_INSERT_HEAD(&set->all, subscription, link);
    return subscription;
}

void crier_subscription_changed(struct crier_subscriptions *set,
                                struct crier_subscription *subscription, uint64_t mark)
{
    if (subscription->count == 0 && !subscription->told)
        free_subscription(set, subscription);
    else
        crier_change_add(set, &subscription->change, subscription, mark);
}

void crier_change_add(struct crier_subscriptions *set, struct crier_change *change,
                      struct crier_subscription *subscription, uint64_t mark)
{
    if (change->subscription != NULL)
        return;
    change->subscription = subscription;
    change->mark = mark;
    TAILQ_INSERT_TAIL(&set->changes, change, link);
}

void crier_change_cancel(struct crier_subscriptions *set, struct crier_change *change)
{
    if (change->subscription != NULL)
        TAILQ_REMOVE(&set->changes, change, link);
    change->subscription = NULL;
}

void crier_change_done(struct crier_subscriptions *set, struct crier_change *change)
{
    struct crier_subscription *subscription = change->subscription;
    crier_change_cancel(set, change);
    if (subscription->count == 0) {
        free_subscription(set, subscription);
        return;
    }
    subscription->told = true;
    subscription->told_latest = crier_subscription_is_latest(subscription);
    subscription->refused = false;
}

/* Put a change ahead of every other, and of every message. */
static void hurry(struct crier_subscriptions *set, struct crier_change *change,
                  struct crier_subscription *subscription)
{
    crier_change_cancel(set, change);
    change->subscription = subscription;
    change->mark = 0;
    TAILQ_INSERT_HEAD(&set->changes, change, link);
}

/* A replay that is still waiting keeps its place: it is to see what was cached before it. */
static void hurry_replays(struct crier_subscriptions *set, struct crier_subscription *subscription)
{
    struct crier_handler *handler;
    TAILQ_FOREACH_REVERSE (handler, &subscription->handlers, crier_handler_list, of_subscription)
        if ((handler->flags & CRIER_REPLAY) && handler->replay.subscription == NULL)
            hurry(set, &handler->replay, subscription);
}

/* `all` runs from newest to oldest, so in both of these the oldest ends up first. */

void crier_subscriptions_renew(struct crier_subscriptions *set)
{
    struct crier_subscription *subscription, *next;
    for (subscription = LIST_FIRST(&set->all); subscription != NULL; subscription = next) {
        next = LIST_NEXT(subscription, link);
        if (subscription->count == 0) {
            free_subscription(set, subscription);
        } else if (subscription->told) {
            subscription->told = false;
            hurry(set, &subscription->change, subscription);
            hurry_replays(set, subscription);
        }
    }
}

void crier_subscriptions_replay(struct crier_subscriptions *set)
{
    struct crier_subscription *subscription;
    LIST_FOREACH (subscription, &set->all, link)
        hurry_replays(set, subscription);
}
