/*
 * handlers.c - handlers, found by handle, by owner and by subscription.
 */
#include "client/lib/subscriptions.h"

/* The handlers of one owner, so that ending one of 100,000 objects does not search them all. */
struct crier_owner {
    const void *owner;
    LIST_HEAD(, crier_handler) handlers;
    UT_hash_handle hh;
};

static struct crier_owner *find_group(const struct crier_subscriptions *set, const void *owner)
{
    struct crier_owner *group;
    HASH_FIND_PTR(set->by_owner, &owner, group);
    return group;
}

static struct crier_owner *add_group(struct crier_subscriptions *set, const void *owner)
{
    struct crier_owner *group = calloc(1, sizeof(*group));
    if (group == NULL)
        return NULL;
    group->owner = owner;
    HASH_ADD_PTR(set->by_owner, owner, group);
    if (CRIER_TABLE_HOLDS(group))
        return group;
    free(group);
    return NULL;
}

static bool join_group(struct crier_subscriptions *set, struct crier_handler *handler)
{
    handler->group = find_group(set, handler->owner);
    if (handler->group == NULL)
        handler->group = add_group(set, handler->owner);
    if (handler->group != NULL)
        LIST_INSERT_HEAD(&handler->group->handlers, handler, of_owner);
    return handler->group != NULL;
}

static void leave_group(struct crier_subscriptions *set, struct crier_handler *handler)
{
    LIST_REMOVE(handler, of_owner);
    if (LIST_EMPTY(&handler->group->handlers)) {
        HASH_DEL(set->by_owner, handler->group);
        free(handler->group);
    }
}

static bool join_subscription(struct crier_subscriptions *set, struct crier_handler *handler,
                              struct span pattern, uint64_t mark)
{
    struct crier_subscription *subscription = crier_subscription_get(set, pattern);
    if (subscription == NULL)
        return false;
    handler->subscription = subscription;
    TAILQ_INSERT_TAIL(&subscription->handlers, handler, of_subscription);
    subscription->count++;
    subscription->latest_count += (handler->flags & CRIER_LATEST) != 0;
    if (handler->flags & CRIER_REPLAY)
        crier_change_add(set, &handler->replay, subscription, mark);
    crier_subscription_changed(set, subscription, mark);
    return true;
}

static void leave_subscription(struct crier_subscriptions *set, struct crier_handler *handler,
                               uint64_t mark)
{
    struct crier_subscription *subscription = handler->subscription;
    TAILQ_REMOVE(&subscription->handlers, handler, of_subscription);
    subscription->count--;
    subscription->latest_count -= (handler->flags & CRIER_LATEST) != 0;
    crier_change_cancel(set, &handler->replay);
    crier_subscription_changed(set, subscription, mark);
}

crier_handle crier_handler_add(struct crier_subscriptions *set, struct span pattern,
                               crier_handler_fn *run, void *owner, unsigned flags, uint64_t mark)
{
    struct crier_handler *handler = malloc(sizeof(*handler));
    if (handler == NULL)
        return CRIER_ENOMEM;
    *handler = (struct crier_handler){.run = run, .owner = owner, .flags = flags};
    handler->handle = handler->replay.replay_for = ++set->last_handle;

    HASH_ADD(hh, set->by_handle, handle, sizeof(handler->handle), handler);
    if (!CRIER_TABLE_HOLDS(handler))
        goto no_table;
    if (!join_group(set, handler))
        goto no_group;
    if (!join_subscription(set, handler, pattern, mark))
        goto no_subscription;
    set->version++;
    return handler->handle;

no_subscription:
    leave_group(set, handler);
no_group:
    HASH_DEL(set->by_handle, handler);
no_table:
    free(handler);
    return CRIER_ENOMEM;
}

void crier_handler_remove(struct crier_subscriptions *set, struct crier_handler *handler,
                          uint64_t mark)
{
    HASH_DEL(set->by_handle, handler);
    leave_subscription(set, handler, mark);
    leave_group(set, handler);
    handler->run = NULL;
    LIST_INSERT_HEAD(&set->removed, handler, of_owner);
    set->version++;
}

void crier_handlers_sweep(struct crier_subscriptions *set)
{
    struct crier_handler *handler, *next;
    for (handler = LIST_FIRST(&set->removed); handler != NULL; handler = next) {
        next = LIST_NEXT(handler, of_owner);
        free(handler);
    }
    LIST_INIT(&set->removed);
}

size_t crier_handlers_count(const struct crier_subscriptions *set)
{
    return HASH_COUNT(set->by_handle);
}

struct crier_handler *crier_handler_find(const struct crier_subscriptions *set, crier_handle handle)
{
    struct crier_handler *handler;
    HASH_FIND(hh, set->by_handle, &handle, sizeof(handle), handler);
    return handler;
}

struct crier_handler *crier_handler_of_owner(const struct crier_subscriptions *set,
                                             const void *owner)
{
    const struct crier_owner *group = find_group(set, owner);
    return group != NULL ? LIST_FIRST(&group->handlers) : NULL;
}
