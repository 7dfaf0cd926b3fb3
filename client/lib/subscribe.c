/*
 * subscribe.c - the calls that add and remove handlers.
 */
#include "client/lib/client.h"

/* Any one message may be for every handler, and delivering it must not have to allocate. */
static bool make_room_for_one_more(struct crier_audience *audience, size_t handlers)
{
    if (handlers < audience->capacity)
        return true;
    size_t capacity = handlers > 0 ? 2 * handlers : 16;
    void *room = realloc(audience->handlers, capacity * sizeof(struct crier_handler *));
    if (room == NULL)
        return false;
    audience->handlers = room;
    audience->capacity = capacity;
    return true;
}

crier_handle crier_subscribe(crier *client, const char *pattern, crier_handler_fn *handler,
                             void *owner, unsigned flags)
{
    const unsigned known = CRIER_REPLAY | CRIER_LATEST | CRIER_ONCE;
    if (client == NULL || pattern == NULL || handler == NULL || (flags & ~known) != 0)
        return CRIER_EINVAL;
    if (crier_pattern_problem(pattern) != NULL)
        return CRIER_ETOPIC;
    if (client->is_closing)
        return CRIER_ECLOSED;

    struct crier_subscriptions *set = &client->subscriptions;
    if (crier_handlers_count(set) >= CRIER_MAX_HANDLERS)
        return CRIER_EFULL;
    if (!make_room_for_one_more(&client->audience, crier_handlers_count(set)))
        return CRIER_ENOMEM;
    return crier_handler_add(set, span_of(pattern), handler, owner, flags, client->outbox.end);
}

static void remove_handler(crier *client, struct crier_handler *handler)
{
    crier_handler_remove(&client->subscriptions, handler, client->outbox.end);
    if (!client->is_polling)
        crier_handlers_sweep(&client->subscriptions);
}

int crier_unsubscribe(crier *client, crier_handle handle)
{
    if (client == NULL)
        return CRIER_EINVAL;
    struct crier_handler *handler = crier_handler_find(&client->subscriptions, handle);
    if (handler == NULL)
        return 0;
    remove_handler(client, handler);
    return 1;
}

int crier_unsubscribe_pattern(crier *client, const char *pattern)
{
    if (client == NULL || pattern == NULL)
        return CRIER_EINVAL;
    if (crier_pattern_problem(pattern) != NULL)
        return CRIER_ETOPIC;
    const struct crier_subscription *subscription =
        crier_patterns_find(&client->subscriptions.patterns, span_of(pattern));
    int count = subscription != NULL ? (int)subscription->count : 0;
    for (int left = count; left > 0; left--) /* The last removal may free the subscription. */
        remove_handler(client, TAILQ_FIRST(&subscription->handlers));
    return count;
}

int crier_unsubscribe_owner(crier *client, const void *owner)
{
    if (client == NULL)
        return CRIER_EINVAL;
    int count = crier_requests_disown(&client->requests, owner);
    struct crier_handler *handler;
    for (; (handler = crier_handler_of_owner(&client->subscriptions, owner)) != NULL; count++)
        remove_handler(client, handler);
    return count;
}
